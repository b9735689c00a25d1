//! The text that the driver compiles: the source with its headers inlined, then our checks.

use crate::Unit;

/// A self-contained source for the driver, and how to read its build log.
///
/// Lines count from 1 in `text`. Whoever puts lines before it, as for run-time `param`s,
/// subtracts them from the log's numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Embedded {
    /// The options' macros, the source and the checks. It ends with a newline and has no NUL.
    pub text: String,
    /// The length in bytes of `text` without the checks.
    pub source_len: usize,
    /// Where the lines came from, in order. A run lasts until the next one or the checks.
    pub lines: Vec<LineRun>,
    /// The checks, in order. Of those that a log mentions, the first says the most.
    pub checks: Vec<Check>,
}

/// Consecutive lines of [`Embedded::text`] that are consecutive in a user's file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineRun {
    /// The first line in the embedded text.
    pub start: u32,
    /// The file's name.
    pub file: String,
    /// The first line in the file.
    pub line: u32,
    /// What to add to a column on the first line, where a string starts within a Rust line.
    pub column_offset: u32,
}

/// One line of the embedded text that compiles only if the driver agrees with us.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// Its line.
    pub line: u32,
    /// The kernel that it protects.
    pub kernel: String,
    /// The parameter that it protects, if it is about one.
    pub parameter: Option<String>,
    /// What to tell the user when it fails. It names the kernel and the parameter.
    pub message: String,
}

impl Unit {
    /// The text for the driver. The unit must have no errors.
    pub fn embed(&self) -> Embedded {
        Embedded::default()
    }
}
