//! Source files, and positions in them.
//!
//! The files of a unit share one range of offsets, so a [`Span`] is two integers. Invariant: a
//! file's text is UTF-8, ends every line with `\n` alone and holds no NUL, whatever was on disk.

pub(crate) mod clean;
pub(crate) mod diagnostic;
pub mod limits;
pub(crate) mod options;
pub(crate) mod suggest;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

/// A range of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    /// From the start of `self` to the end of `last`, or `self` if `last` comes before it.
    pub fn to(self, last: Span) -> Span {
        Span {
            start: self.start,
            end: if last.end > self.end {
                last.end
            } else {
                self.end
            },
        }
    }

    /// Whether `inner` lies within `self`.
    pub fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }
}

/// One text that was read: a file, a string in Rust source, or the options' macros.
#[derive(Clone, Debug)]
pub struct File {
    /// The name shown to users: relative to [`Options::root`](crate::Options::root) if under it.
    pub name: String,
    /// Where it was read from, unless it is inline.
    pub path: Option<PathBuf>,
    /// The decoded text.
    pub text: Arc<str>,
    /// The offset of the text's first byte.
    pub(crate) base: u32,
    /// The line and column in `name` at which the text starts.
    pub(crate) origin: (u32, u32),
    line_starts: Vec<u32>,
}

impl File {
    /// The line, counted from zero in the text, that holds the unit-wide `offset`.
    pub(crate) fn line_index(&self, offset: u32) -> usize {
        self.line_starts
            .partition_point(|&start| start + self.base <= offset)
            - 1
    }

    /// The text of a line, counted from zero, without its newline.
    pub(crate) fn line(&self, index: usize) -> &str {
        let rest = &self.text[self.line_starts[index] as usize..];
        rest.split('\n').next().unwrap_or(rest)
    }

    /// The text of `span` that lies before it on its first line.
    pub(crate) fn before(&self, span: Span) -> &str {
        let start = self.line_starts[self.line_index(span.start)];
        &self.text[start as usize..(span.start - self.base) as usize]
    }
}

/// A position as an editor shows it. Displays as `file:line:column`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The file's [name](File::name).
    pub file: &'a str,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Every text that a unit was read from.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub(crate) files: Vec<File>,
}

impl Sources {
    /// The files on disk that were read, each once. Editing one must trigger a rebuild.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter_map(|file| file.path.as_ref())
    }

    /// The file in which `span` starts.
    pub fn file(&self, span: Span) -> &File {
        &self.files[self.files.partition_point(|file| file.base <= span.start) - 1]
    }

    /// The text of `span`, as far as it lies in the file where it starts.
    pub fn text(&self, span: Span) -> &str {
        let file = self.file(span);
        let end = ((span.end - file.base) as usize).min(file.text.len());
        &file.text[(span.start - file.base) as usize..end]
    }

    /// Where `span` starts.
    pub fn locate(&self, span: Span) -> Location<'_> {
        let file = self.file(span);
        let index = file.line_index(span.start) as u32;
        let first_column = if index == 0 { file.origin.1 } else { 1 };
        Location {
            file: &file.name,
            line: self.line(span),
            column: first_column.saturating_add(file.before(span).chars().count() as u32),
        }
    }

    /// The line on which `span` starts.
    pub(crate) fn line(&self, span: Span) -> u32 {
        let file = self.file(span);
        file.origin
            .0
            .saturating_add(file.line_index(span.start) as u32)
    }

    /// The offset at which the next file will start.
    pub(crate) fn end(&self) -> u32 {
        self.files
            .last()
            .map_or(0, |file| file.base + file.text.len() as u32 + 1)
    }

    /// Adds a text that upholds the module's invariant, and returns its index.
    pub(crate) fn add(
        &mut self,
        name: String,
        path: Option<PathBuf>,
        text: &str,
        origin: (u32, u32),
    ) -> usize {
        let mut line_starts = vec![0];
        line_starts.extend(text.match_indices('\n').map(|(at, _)| at as u32 + 1));
        let base = self.end();
        self.files.push(File {
            name,
            path,
            text: text.into(),
            base,
            origin,
            line_starts,
        });
        self.files.len() - 1
    }
}
