//! What is remembered on disk between runs, and where.
//!
//! Everything here is disposable: an entry that cannot be used is a miss, and one that cannot be
//! written is left out.

mod entry;
mod folder;

use std::env;
use std::path::PathBuf;

pub(crate) use entry::{join, split};
pub(crate) use folder::Folder;

use crate::Context;
use crate::sync::lock;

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

impl Context {
    /// The folder in which built programs are kept for later runs, if any.
    ///
    /// It starts as `cl-runtime` in the platform's cache folder. The environment variable `CL_CACHE`
    /// names another, or is `off`.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        lock(self.cache_root()).clone()
    }

    /// Moves this context's cache, or with `None` turns it off.
    pub fn set_cache_folder(&self, folder: Option<PathBuf>) {
        *lock(self.cache_root()) = folder;
    }
}
