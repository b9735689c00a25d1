//! Says what the sanitizer has found.

use std::fmt;

use crate::body::kernel::Body;
use crate::source::Span;
use crate::violation::work_item;

/// A line of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The file that holds it.
    pub file: String,
    /// Counted from 1.
    pub number: u32,
}

/// Something that a work-item did which makes its kernel's result unreliable.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Where it did so.
    pub line: Line,
    /// Its global ids.
    pub work_item: [u64; 3],
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Race {
        /// What it did, and what the other work-item did.
        deeds: [Deed; 2],
        element: String,
        other_line: Line,
        other_item: [u64; 3],
        /// The argument by which the other reached the memory, if that is another.
        alias: Option<String>,
        cause: &'static str,
    },
    /// It used local memory that was never set.
    Unset { deed: Deed, element: String },
    /// "An index" or "a branch" depends on this variable, which was never set.
    UnsetValue(&'static str, String),
    /// One depends on a signed operation that wrapped.
    Wrapped(&'static str, Line),
    /// Its group passed more barriers than this, which is as many as a stamp can count.
    Barriers(i64),
}

/// What was done to memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Deed {
    Read,
    Write,
    Update,
}

impl Line {
    pub(crate) fn new(body: &Body, span: Span) -> Line {
        let (file, number) = body.line(span);
        let file = file.into();
        Line { file, number }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.number)
    }
}

impl fmt::Display for Deed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Deed::Read => "read",
            Deed::Write => "wrote",
            Deed::Update => "atomically changed",
        })
    }
}

impl Finding {
    /// Every line that it names.
    pub fn lines_mut(&mut self) -> impl Iterator<Item = &mut Line> {
        let other = match &mut self.kind {
            Kind::Race { other_line, .. } | Kind::Wrapped(_, other_line) => Some(other_line),
            _ => None,
        };
        std::iter::once(&mut self.line).chain(other)
    }

    /// The error's message, for `kernel` over a range of this many dimensions.
    pub fn message(&self, kernel: &str, dimensions: usize) -> String {
        let (line, item) = (&self.line, work_item(self.work_item, dimensions));
        match &self.kind {
            Kind::Race {
                deeds: [own, other],
                element,
                other_line,
                other_item,
                alias,
                cause,
            } => format!(
                "data race in kernel `{kernel}`: work-item {item} {own} `{element}` ({line}), \
                 which work-item {} {other}{} ({other_line}) {cause}",
                work_item(*other_item, dimensions),
                (alias.as_ref()).map_or(String::new(), |alias| format!(" through `{alias}`"))
            ),
            Kind::Unset { deed, element } => format!(
                "kernel `{kernel}` {deed} `{element}` ({line}) in work-item {item}, which was never set"
            ),
            Kind::UnsetValue(what, name) => format!(
                "kernel `{kernel}` has {what} ({line}) that depends on `{name}` in work-item {item}, \
                 which was never set"
            ),
            Kind::Wrapped(what, origin) => format!(
                "kernel `{kernel}` has {what} ({line}) that depends on a signed result which wrapped \
                 ({origin}) in work-item {item}; use a wider type, or an unsigned one if it should wrap"
            ),
            Kind::Barriers(most) => format!(
                "kernel `{kernel}` passed more than {most} barriers ({line}) in work-item {item}, \
                 which is all that the sanitizer can count in so large a range; check a smaller one"
            ),
        }
    }
}
