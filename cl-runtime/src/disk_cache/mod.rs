//! What is remembered on disk between runs, and where.
//!
//! Everything here is disposable: an entry that cannot be used is a miss, and one that cannot be
//! written is left out.

pub(crate) mod entry;
pub(crate) mod folder;

use std::env;
use std::path::PathBuf;

/// The folder that `CL_CACHE` names, or ours in the platform's cache folder. `None` if there is
/// none, or `CL_CACHE` is `off`.
pub(crate) fn default_root() -> Option<PathBuf> {
    let absolute = |name| Some(PathBuf::from(env::var_os(name)?)).filter(|path| path.is_absolute());
    if let Some(chosen) = env::var_os("CL_CACHE").filter(|chosen| !chosen.is_empty()) {
        return (chosen != "off").then(|| chosen.into());
    }
    let platform = if cfg!(windows) {
        absolute("LOCALAPPDATA")?
    } else if cfg!(target_os = "macos") {
        absolute("HOME")?.join("Library/Caches")
    } else {
        absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?
    };
    Some(platform.join("cl-runtime"))
}
