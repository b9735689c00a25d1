//! The macros and enumerators that are numbers, and whether every driver has the same.

use crate::lex::symbol::Symbol;
use crate::lex::token::TokenRange;
use crate::model::expr::Value;
use crate::model::types::{EnumId, Scalar};
use crate::source::Span;

/// A macro without parameters whose expansion is a constant number.
#[derive(Clone, Debug)]
pub struct Constant {
    /// Its name.
    pub name: Symbol,
    /// Its name in the `#define`.
    pub span: Span,
    /// Its value, which also `varies` if the compiler, the device or a `param` selects any of it.
    pub value: Value,
    /// The comment above it, or else the one after it on its line.
    pub doc: String,
    /// The macros that a driver must define to evaluate it, such as `cl_khr_fp64`.
    pub(crate) needs: Vec<Symbol>,
}

/// A constant of an [`Enum`](crate::Enum).
#[derive(Clone, Debug)]
pub struct Enumerator {
    /// Its name.
    pub name: Symbol,
    /// Its value.
    pub value: i128,
    /// Its type in expressions: `int` if the value fits.
    pub ty: Scalar,
    /// Whether the value depends on a run-time `param` or on the device.
    pub varies: bool,
    /// The enum that it belongs to.
    pub owner: EnumId,
    /// Its name.
    pub span: Span,
    /// The comment above it, or else the one after it on its line.
    pub doc: String,
    /// From its name to the `,` or `}` after it.
    pub(crate) tokens: TokenRange,
    /// Known only at program scope.
    pub(crate) portability: Portability,
}

impl Enumerator {
    /// Whether no compiler, device or `param` is known to give it another value.
    pub fn is_portable(&self) -> bool {
        self.portability != Portability::Varying
    }
}

/// What the compiler, the device or a `param` can do to a declaration, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Portability {
    Fixed,
    /// Leave it out, but not change it.
    Optional,
    Varying,
}
