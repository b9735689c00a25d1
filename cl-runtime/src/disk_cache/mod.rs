//! What is remembered on disk between runs, and where.
//!
//! Everything here is disposable: an entry that cannot be used is a miss, and one that cannot be
//! written is left out.

pub(crate) mod entry;
pub(crate) mod folder;

use std::env;
use std::path::PathBuf;

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};

/// The folder that `CL_CACHE` names, or ours in the platform's cache folder. `None` if there is
/// none, or `CL_CACHE` is `off`.
pub(crate) fn default_root() -> Option<PathBuf> {
    if let Some(chosen) = env::var_os("CL_CACHE").filter(|chosen| !chosen.is_empty()) {
        return (chosen != "off").then(|| chosen.into());
    }
    let platform = choose_native_strategy().ok()?.cache_dir();
    // A relative `HOME` would put a cache in each working directory.
    platform.is_absolute().then(|| platform.join("cl-runtime"))
}
