//! The limits that keep time, memory and stack bounded on any input.
//!
//! Each is far above what real files need. Passing one gives an error that names it.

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
