//! What the tools that judge kernels against Oclgrind share: this package's, and that of `cl-races`.

pub mod children;
pub mod log;

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// The folder that selects a driver, as scripts/common.sh has it.
pub fn vendors(driver: &str) -> PathBuf {
    let home_cache = || env::home_dir().unwrap_or_default().join(".cache");
    let cache = env::var_os("XDG_CACHE_HOME").map_or_else(home_cache, PathBuf::from);
    cache.join(format!("cl-runtime-drivers/{driver}/etc/OpenCL/vendors"))
}

/// What `command` prints on `driver`, or else on the system's. A test fails if the command does.
#[track_caller]
pub fn output_on(driver: Option<&str>, command: &mut Command) -> String {
    let output = command
        .envs(driver.map(|driver| ("OCL_ICD_VENDORS", vendors(driver))))
        .env_remove("CL_DEVICE")
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{stdout}\n{stderr}");
    stdout.into_owned()
}
