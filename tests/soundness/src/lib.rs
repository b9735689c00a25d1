//! What the tools that judge kernels against Oclgrind share: this package's, and that of `cl-races`.

pub mod children;
pub mod log;

use std::env;
use std::path::PathBuf;

/// The folder that selects a driver, as scripts/common.sh has it.
pub fn vendors(driver: &str) -> PathBuf {
    let home_cache = || env::home_dir().unwrap_or_default().join(".cache");
    let cache = env::var_os("XDG_CACHE_HOME").map_or_else(home_cache, PathBuf::from);
    cache.join(format!("cl-runtime-drivers/{driver}/etc/OpenCL/vendors"))
}
