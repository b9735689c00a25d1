//! A quick slice of the random test. It needs the drivers from scripts/install-drivers.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use cl_soundness::{output_on, vendors};
use cl_tests::require;

/// How many seeds are judged on Oclgrind, and how many of those the other drivers repeat.
const JUDGED: &str = "50";
const REPLAYED: &str = "3";

/// What the tool has counted.
struct Summary(String);

impl Summary {
    /// Runs the tool, which must find nothing wrong, on `driver` or else on the system's.
    #[track_caller]
    fn of(driver: Option<&str>, arguments: &[&str]) -> Self {
        Self::with_sanitizer("0", driver, arguments)
    }

    #[track_caller]
    fn with_sanitizer(setting: &str, driver: Option<&str>, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_soundness"));
        command
            .args(arguments)
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .env("CL_SANITIZE", setting);
        Self(output_on(driver, &mut command))
    }

    /// An idle run finds nothing wrong either.
    #[track_caller]
    fn has(&self, least: usize, what: &str) {
        let number = self.0.lines().find_map(|line| line.strip_suffix(what));
        let number = number.map_or(0, |number| number.trim().parse().unwrap());
        assert!(number >= least, "fewer than {least} {what}:\n{}", self.0);
    }
}

#[test]
fn random_kernels_do_what_their_originals_do() {
    require!(vendors("oclgrind").is_dir(), "Oclgrind");
    let summary = Summary::of(Some("oclgrind"), &["run", REPLAYED, JUDGED]);
    summary.has(250, "launches with the original's results");
    summary.has(100, "launches that fail as the original does");
    summary.has(50, "launches that are refused");
    summary.has(20, "launches that fault");
}

#[test]
fn tricky_kernels_do_what_their_originals_do() {
    require!(vendors("oclgrind").is_dir(), "Oclgrind");
    for (file, least) in [("types", 700), ("state", 600), ("found", 50)] {
        let summary = Summary::of(Some("oclgrind"), &["file", &format!("kernels/{file}.cl")]);
        summary.has(least, "launches with the original's results");
        assert!(!summary.0.contains("cannot simulate"), "{}", summary.0);
    }
}

#[test]
fn sanitized_kernels_stay_within_their_shadows_and_give_the_same_results() {
    require!(vendors("oclgrind").is_dir(), "Oclgrind");
    let summary = Summary::with_sanitizer("1", Some("oclgrind"), &["run", "0", "12"]);
    summary.has(150, "launches");
    let summary = Summary::with_sanitizer("1", None, &["replay", &RECORDED]);
    summary.has(20, "launches with Oclgrind's outcome");
}

/// The folder in which Oclgrind's outcomes are recorded.
static RECORDED: LazyLock<String> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("soundness");
    let _ = fs::remove_dir_all(&folder);
    let folder = folder.to_str().unwrap();
    Summary::of(Some("oclgrind"), &["run", "0", REPLAYED, folder]);
    Summary::of(Some("oclgrind"), &["file", "kernels/drivers.cl", folder]);
    folder.to_owned()
});

#[track_caller]
fn replay(driver: Option<&str>) {
    Summary::of(driver, &["replay", &RECORDED]).has(20, "launches with Oclgrind's outcome");
}

#[test]
fn the_systems_driver_agrees_with_oclgrind() {
    require!(vendors("oclgrind").is_dir(), "Oclgrind");
    replay(None);
}

#[test]
fn pocl_7_agrees_with_oclgrind() {
    require!(vendors("oclgrind").is_dir(), "Oclgrind");
    require!(vendors("pocl").is_dir(), "PoCL 7.1");
    replay(Some("pocl"));
}

#[test]
fn intel_agrees_with_oclgrind() {
    require!(vendors("oclgrind").is_dir(), "Oclgrind");
    require!(vendors("intel").is_dir(), "Intel's runtime");
    replay(Some("intel"));
}
