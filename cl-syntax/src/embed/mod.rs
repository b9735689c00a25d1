//! The text that the driver compiles: the source with its headers inlined, then our checks.

mod checks;
mod constants;
mod guards;
mod text;

use crate::lex::symbol::Symbol;
use crate::lex::symbol::SymbolMap;
use crate::model::unit::Unit;
use crate::source::Span;

/// What every name that we add to the source starts with.
pub(crate) const PREFIX: &str = "cl_runtime__";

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
    /// An identifier that is on its line and on no other check's. A kernel's own prototype
    /// fails under the kernel's name instead, so only the line tells that one.
    pub name: String,
    /// The kernel or constant that it protects.
    pub subject: String,
    /// The parameter that it protects, if it is about one.
    pub parameter: Option<String>,
    /// What to tell the user when it fails. It names the subject and the parameter.
    pub message: String,
}

/// How to put the embedded text together, as the preprocessor found it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) pieces: Vec<Piece>,
    /// The guards of headers, which must start undefined.
    pub(crate) guards: Vec<Symbol>,
    /// Every macro that the source may define or undefine, with the index of the token before
    /// which we first saw it do so.
    pub(crate) macros: SymbolMap<Option<usize>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Piece {
    /// Text of the source.
    Text(Span),
    /// A directive of ours.
    Line(String),
    /// The answer to a `__has_include`.
    Digit(bool),
    /// `__LINE__` and `__FILE__`, defined as this place.
    Position(Span),
    /// The start of the arm that we took of a conditional.
    Arm(usize),
    /// An `#error`, unless there are conditionals and the driver takes our arm of each.
    Require(Vec<usize>, String),
}

impl Unit {
    /// Whether [`embed`](Self::embed) has every header that any driver could include.
    pub fn embeds_all_headers(&self) -> bool {
        !(self.plan.pieces.iter()).any(|piece| matches!(piece, Piece::Require(..)))
    }

    /// The text for the driver. The unit must have no errors.
    pub fn embed(&self) -> Embedded {
        let checks = checks::write(self);
        let mut writer = text::write(self, &checks);
        let source_len = writer.text.len();
        let first_line = writer.line();
        writer.text += &checks.text;
        let placed = checks.checks.into_iter().map(|check| Check {
            line: first_line + check.line,
            ..check
        });
        Embedded {
            text: writer.text,
            source_len,
            lines: writer.runs,
            checks: placed.collect(),
        }
    }
}

/// The macro that must be defined before the embedded text if the `param` `name` has the
/// [text](crate::Setting::Text) that the source was read with.
pub fn unchanged_marker(name: &str) -> String {
    format!("{PREFIX}unchanged_{name}")
}

/// The macro that is defined if the driver takes our arm of a conditional.
fn marker(conditional: usize) -> String {
    format!("{PREFIX}arm_{conditional}")
}

/// The terms of an `#if` for the driver taking our arm of all these conditionals.
fn all_taken<'a>(conditionals: impl IntoIterator<Item = &'a usize>) -> Vec<String> {
    conditionals
        .into_iter()
        .map(|&index| format!("defined({})", marker(index)))
        .collect()
}
