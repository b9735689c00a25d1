//! The OpenCL C front end behind `#[kernels]`.
//!
//! [`parse`] lexes, preprocesses and parses a source into a [`Unit`]: its kernels, types and
//! constants. [`Unit::embed`] gives the text for the driver. The crate has no global state, reads
//! files only through [`Includes`], and stays within its [`limits`] on any input.
//!
//! This is an implementation detail of `cl-runtime`, and changes with it.

#![forbid(unsafe_code)]

mod analysis;
mod body;
mod comment;
mod decode;
mod diagnostic;
mod display;
mod embed;
mod evaluate;
mod expr;
mod lex;
pub mod limits;
mod literal;
mod options;
mod parse;
mod preprocess;
mod source;
mod suggest;
mod symbol;
pub mod table;
mod token;
mod types;
mod unit;
mod valid;

pub use analysis::{Analysis, KernelAnalysis, Reason, analyze};
pub use diagnostic::{Diagnostic, Label};
pub use embed::{Check, Embedded, LineRun};
pub use expr::{
    BinaryOp, Binding, Designator, Expr, ExprId, ExprKind, Initializer, Number, Query, UnaryOp,
    Value,
};
pub use options::{Define, Disk, Includes, Input, Memory, Options, Std};
pub use source::{File, Location, Sources, Span};
pub use symbol::{Symbol, Symbols, kw};
pub use token::{Origin, Punct, Token, TokenKind, TokenRange};
pub use types::{
    Access, AddressSpace, Enum, EnumId, Enumerator, EnumeratorId, Extent, Field, ImageKind, Layout,
    Param, Qualifiers, Record, RecordId, Scalar, Signature, SignatureId, Type, TypeId, TypeKind,
    Typedef, TypedefId, Types,
};
pub use unit::{
    Attribute, Conditional, Constant, Dependency, DependencyKind, Function, FunctionId, Kernel,
    Skipped, Unit, Variable, VariableId,
};

/// Reads `inputs` as one source. Mistakes are in [`Unit::errors`].
pub fn parse(inputs: &[Input], options: &Options, includes: &dyn Includes) -> Unit {
    let mut unit = Unit {
        std: options.std,
        ..Unit::default()
    };
    match preprocess::preprocess(&mut unit, inputs, options, includes) {
        Ok(expansions) => {
            parse::program(&mut unit, expansions);
            valid::check_kernels(&mut unit);
        }
        Err(error) => unit.errors.push(*error),
    }
    unit
}

/// A diagnostic is boxed to keep the frames of recursive functions small.
pub(crate) type Result<T> = std::result::Result<T, Box<Diagnostic>>;
