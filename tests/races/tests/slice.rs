//! A quick slice of the comparison with Oclgrind. It needs the drivers from scripts/install-drivers.

use std::fs;
use std::path::Path;
use std::process::Command;

use cl_soundness::{output_on, vendors};
use cl_tests::require;

/// Runs the tool, which must succeed, on `driver` or else on the system's.
#[track_caller]
fn races(driver: Option<&str>, arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_races"));
    output_on(driver, command.args(arguments))
}

/// Records `cases` and replays them on `driver`, which fails if the sanitizer misses a target.
///
/// So that an idle run fails too, Oclgrind must have found at least `least` races.
#[track_caller]
fn check(driver: Option<&str>, cases: &[&str], least: usize) {
    let name = format!("races-{}-{}", driver.unwrap_or("system"), cases.join("-"));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&folder);
    let folder = folder.to_str().unwrap();
    races(Some("oclgrind"), &[&["record", folder], cases].concat());
    let report = races(driver, &["replay", folder]);
    let mut lines = report.lines();
    let share = lines.find_map(|line| line.strip_suffix(" races found: all that Oclgrind reports"));
    let (_, total) = share.unwrap().split_once(" of ").unwrap();
    assert!(total.parse::<usize>().unwrap() >= least, "{report}");
}

#[test]
fn random_kernels_on_the_systems_driver() {
    require!(vendors("oclgrind").is_dir(), "Oclgrind");
    check(None, &["0", "25"], 9);
}

#[test]
fn random_kernels_on_pocl_7() {
    require!(vendors("oclgrind").is_dir(), "Oclgrind");
    require!(vendors("pocl").is_dir(), "PoCL 7.1");
    check(Some("pocl"), &["25", "35"], 3);
}

#[test]
fn random_kernels_on_intel() {
    require!(vendors("oclgrind").is_dir(), "Oclgrind");
    require!(vendors("intel").is_dir(), "Intel's runtime");
    check(Some("intel"), &["35", "50"], 5);
}

#[test]
fn real_kernels_on_the_systems_driver() {
    require!(vendors("oclgrind").is_dir(), "Oclgrind");
    let packages = ["darktable", "python3-silx", "ufo-filters-data"];
    if packages.map(cl_packages::package_or_skip).contains(&None) {
        return;
    }
    let names = [
        "darktable.splat",
        "darktable.pixelmax_second",
        "silx.densify_csr",
        "ufo.transpose_shared",
        "ufo.reduce_M_SUM",
    ];
    check(None, &[&["0", "0"], &names[..]].concat(), 8);
}
