//! The limits that keep time, memory and stack bounded on any input.
//!
//! Each is far above what real files need. Passing one gives an error that names it.

use crate::source::Span;
use crate::source::diagnostic::Diagnostic;

/// Bytes in one file.
pub const FILE_BYTES: usize = 8 << 20;

/// Bytes in the whole source, counting a header each time that it is included.
pub const SOURCE_BYTES: usize = 32 << 20;

/// Headers that are open at once.
pub const INCLUDE_DEPTH: usize = 64;

/// `#include` directives that are followed, in all.
pub const INCLUDES: usize = 20_000;

/// Tokens that macros read or produce, in all.
pub const EXPANDED_TOKENS: usize = 4_000_000;

/// Levels of brackets, operators, declarators, types, conditionals or macro arguments.
pub const NESTING: usize = 256;

/// Levels in the tree of one expression, where `a + b + c` has three.
pub const EXPRESSION_DEPTH: usize = 1024;

/// Bytes in one type.
pub const TYPE_BYTES: u64 = 1 << 40;

/// Parameters of one macro.
pub const MACRO_PARAMETERS: usize = 1024;

/// Attributes on one declarator.
pub const ATTRIBUTES: usize = 64;

/// Declarations that are not understood and skipped.
pub const SKIPPED: usize = 10_000;

/// Errors that are reported for one source.
pub const ERRORS: usize = 20;

pub(crate) fn too_deep(what: &str, span: Span) -> Box<Diagnostic> {
    let message = format!("{what} are nested deeper than the limit of {NESTING}");
    Diagnostic::new(message)
        .label(span, "the limit is reached here")
        .into()
}

pub(crate) fn too_large(span: Span) -> Box<Diagnostic> {
    let message = format!(
        "this type is larger than the limit of {} GiB",
        TYPE_BYTES >> 30
    );
    Diagnostic::new(message)
        .label(span, "make it smaller")
        .into()
}
