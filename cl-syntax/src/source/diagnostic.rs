//! Errors as data, and the one place that renders them.

use std::fmt::Write;

use crate::lex::token::Token;
use crate::source::{Sources, Span};

/// A diagnostic is boxed to keep the frames of recursive functions small.
pub(crate) type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// A mistake in the source, or a reason why part of it is not understood.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// What is wrong: lower case, with no final period.
    pub message: String,
    /// The places to show, the main one first.
    pub labels: Vec<Label>,
    /// Lines to add at the end.
    pub notes: Vec<String>,
}

/// A place in the source, and the text beside its carets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// What to underline.
    pub span: Span,
    /// The fix, or the place's part in the mistake. May be empty.
    pub text: String,
}

/// How many characters of a long line are shown on each side of the carets' start.
const CONTEXT: usize = 100;

impl Diagnostic {
    /// A diagnostic with no place yet.
    pub fn new(message: impl Into<String>) -> Self {
        Diagnostic {
            message: message.into(),
            labels: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Adds a place.
    #[must_use]
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push(Label {
            span,
            text: text.into(),
        });
        self
    }

    /// Adds a token's place and, if it is spelled in a macro, that macro's call.
    #[must_use]
    pub fn at(self, token: &Token, text: impl Into<String>) -> Self {
        let labelled = self.label(token.span, text);
        if token.site.contains(token.span) {
            return labelled;
        }
        labelled.label(token.site, "in this macro call")
    }

    /// Adds a closing line.
    #[must_use]
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    /// The text for `compile_error!`, without `error: ` or a final newline. rustc indents the
    /// lines after the first.
    pub fn render(&self, sources: &Sources) -> String {
        let lines = self
            .labels
            .iter()
            .map(|label| sources.locate(label.span).line);
        let gutter = " ".repeat(lines.max().unwrap_or(0).to_string().len());
        let mut out = self.message.clone();
        for (index, label) in self.labels.iter().enumerate() {
            let location = sources.locate(label.span);
            let (line, indent, width) = excerpt(sources, label.span);
            let (arrow, mark) = if index == 0 {
                ("-->", "^")
            } else {
                (":::", "-")
            };
            let (number, digits) = (location.line, gutter.len());
            let _ = write!(
                out,
                "\n{gutter}{arrow} {location}\n{gutter} |\n{number:>digits$} | {line}"
            );
            out.truncate(out.trim_end().len());
            let _ = write!(
                out,
                "\n{gutter} | {}{} {}",
                " ".repeat(indent),
                mark.repeat(width),
                label.text
            );
            out.truncate(out.trim_end().len());
        }
        for note in &self.notes {
            let _ = write!(out, "\n{gutter} = note: {note}");
        }
        out
    }
}

/// The line on which `span` starts as it is shown, and the indent and width of the carets.
fn excerpt(sources: &Sources, span: Span) -> (String, usize, usize) {
    let file = sources.file(span);
    let before = file.before(span);
    let rest = &file.line(file.line_index(span.start))[before.len()..];
    let marked = &rest[..rest.len().min(sources.text(span).len())];

    let hidden = before.chars().count().saturating_sub(CONTEXT);
    let mut line = String::from(if hidden > 0 { "..." } else { "" });
    line += &printable(before.chars().skip(hidden));
    let indent = line.chars().count();
    line += &printable(rest.chars().take(CONTEXT));
    if rest.chars().nth(CONTEXT).is_some() {
        line += "...";
    }
    let width = printable(marked.chars().take(CONTEXT)).chars().count();
    (line, indent, width.max(1))
}

fn printable(text: impl Iterator<Item = char>) -> String {
    let mut shown = String::new();
    for c in text {
        match c {
            '\t' => shown.push_str("    "),
            _ if c.is_control() => shown.push(char::REPLACEMENT_CHARACTER),
            _ => shown.push(c),
        }
    }
    shown
}
