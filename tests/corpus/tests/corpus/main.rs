//! The front end against clang: on other projects' kernels, and on random programs.

mod builtins;
mod checks;
mod constants;
mod headers;
mod layouts;
mod macros;
mod mistakes;
mod mutate;
mod packages;
mod printed;
mod reach;

use std::path::PathBuf;

use cl_syntax::{Disk, Input, Options, TokenKind, Unit};

/// Parses a source that must have no errors.
#[track_caller]
fn parse_with(source: &str, options: &Options) -> Unit {
    let unit = cl_syntax::parse(&[Input::text("main.cl", source)], options, &Disk);
    assert!(unit.errors.is_empty(), "{}\nin\n{source}", errors(&unit));
    unit
}

#[track_caller]
fn parse(source: &str) -> Unit {
    parse_with(source, &Options::default())
}

fn errors(unit: &Unit) -> String {
    unit.errors
        .iter()
        .map(|error| error.render(&unit.sources))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The spelling of each token after preprocessing.
fn spellings(unit: &Unit) -> Vec<String> {
    let tokens = unit
        .tokens
        .iter()
        .filter(|token| token.kind != TokenKind::End);
    tokens
        .map(|token| token.spelling(&unit.symbols).to_owned())
        .collect()
}

/// The spelling of each token that clang's preprocessor printed.
fn relex(output: &str) -> Vec<String> {
    spellings(&cl_syntax::parse(
        &[Input::text("clang", output)],
        &Options::default(),
        &Disk,
    ))
}

/// An empty folder for one test.
fn scratch(name: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// The seeds of a property test: `quick` of them, times the `SEEDS` variable if it is set.
fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..quick
        * std::env::var("SEEDS").map_or(1, |factor| factor.parse().expect("`SEEDS` is a number"))
}

fn pick<T: Copy>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
