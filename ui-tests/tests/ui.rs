//! Compiles each file under `cases`, which holds one mistake, and compares the errors with the
//! `.stderr` file beside it. `TRYBUILD=overwrite` records new ones.

use std::io::{self, Write};
use std::process::Command;
use std::{env, fs};

/// The compiler whose wording and layout the `.stderr` files record.
const RECORDED_WITH: &str = "rustc 1.95.";

#[test]
fn each_mistake_gets_its_message() {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let version = Command::new(rustc)
        .arg("--version")
        .output()
        .unwrap()
        .stdout;
    // CI does not skip, so a new compiler there makes someone read the new messages.
    if version.starts_with(RECORDED_WITH.as_bytes()) || env::var_os("CI").is_some() {
        trybuild::TestCases::new().compile_fail("cases/*/*.rs");
    } else {
        // Unlike `eprintln!`, this is not captured, so a passing run shows it.
        let _ = writeln!(
            io::stderr(),
            "skipped the compile errors: they need {RECORDED_WITH}x"
        );
    }
}

#[test]
fn each_mistake_gets_one_error() {
    let folders = fs::read_dir("cases")
        .unwrap()
        .map(|folder| folder.unwrap().path());
    for file in folders.flat_map(|folder| fs::read_dir(folder).unwrap()) {
        let path = file.unwrap().path().with_extension("stderr");
        let text = fs::read_to_string(&path).unwrap();
        let is_report = |line: &&str| line.starts_with("error") || line.starts_with("warning");
        assert_eq!(
            text.lines().filter(is_report).count(),
            1,
            "{}",
            path.display()
        );
    }
}
