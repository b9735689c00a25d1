//! A quick slice of the differential test. It needs Oclgrind from scripts/install-drivers.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use cl_tests::require;

/// The folder that selects Oclgrind, as scripts/common.sh has it.
fn vendors() -> PathBuf {
    let home_cache = || env::home_dir().unwrap_or_default().join(".cache");
    let cache = env::var_os("XDG_CACHE_HOME").map_or_else(home_cache, PathBuf::from);
    cache.join("cl-runtime-drivers/oclgrind/etc/OpenCL/vendors")
}

/// Runs the tool, which fails if an admitted launch draws a report, and returns what it prints.
#[track_caller]
fn soundness(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_soundness"))
        .args(arguments)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env("OCL_ICD_VENDORS", vendors())
        .env_remove("CL_DEVICE")
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{stdout}\n{stderr}");
    stdout.into_owned()
}

#[test]
fn admitted_launches_of_random_kernels_draw_no_report() {
    require!(vendors().is_dir(), "Oclgrind");
    let summary = soundness(&["run", "0", "100"]);
    let count = |what: &str| -> usize {
        let number = summary.lines().find_map(|line| line.strip_suffix(what));
        number.map_or(0, |number| number.trim().parse().unwrap())
    };
    // An idle test would pass too: launches must be admitted, at an edge that Oclgrind can see.
    assert_eq!(count("kernels that do not build"), 0, "{summary}");
    assert!(count("kernels with an admitted launch") >= 65, "{summary}");
    assert!(count("runs admitted, clean") >= 800, "{summary}");
    assert!(
        count("runs refused by one element, reported") >= 100,
        "{summary}"
    );
}

#[test]
fn admitted_launches_of_tricky_kernels_draw_no_report() {
    require!(vendors().is_dir(), "Oclgrind");
    for file in ["kernels/types.cl", "kernels/state.cl"] {
        let outcomes = soundness(&["file", file]);
        assert!(!outcomes.contains(": invalid"), "{outcomes}");
        assert!(outcomes.matches(": clean").count() >= 25, "{outcomes}");
    }
}
