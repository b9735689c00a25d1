//! The OpenCL C front end behind `#[kernels]` and its safe `launch`.
//!
//! [`parse`] lexes, preprocesses and parses a source into a [`Unit`]: its kernels, types and
//! constants. [`Unit::embed`] gives the text for the driver. A [`Module`] types the bodies, and
//! gives each as a [`Checked`] kernel, which can be proved for a launch and printed with guards on
//! what stays open. The crate has no global state, reads files only through [`Includes`], and stays
//! within its [`limits`] on any input.
//!
//! This is an implementation detail of `cl-runtime`, and changes with it.

#![forbid(unsafe_code)]

mod analysis;
mod body;
mod embed;
mod finding;
mod lex;
mod model;
mod module;
mod parse;
mod preprocess;
mod print;
mod source;
mod violation;

pub use analysis::domain::input::Input as LaunchInput;
pub use analysis::domain::interval::Interval;
pub use analysis::prove::{Launch, Prover, Verdict};
pub use analysis::sanitizer::Sanitizer;
pub use analysis::sanitizer::shadow::{Extent as ShadowExtent, Shadow};
pub use analysis::{Checked, PrivateMemory};
pub use body::query::{Channels, Property, WorkItem, sampler};
pub use embed::{Check, Embedded, LineRun, unchanged_marker};
pub use finding::{Finding, Line};
pub use lex::respell::respell;
pub use lex::symbol::{Symbol, Symbols, kw};
pub use lex::token::{Origin, Punct, Token, TokenKind, TokenRange};
pub use model::constant::{Constant, Enumerator};
pub use model::expr::{
    BinaryOp, Binding, Designator, Expr, ExprId, ExprKind, Initializer, Number, Query, UnaryOp,
    Value,
};
pub use model::types::{
    Access, AddressSpace, Enum, EnumId, EnumeratorId, Extent, Field, ImageKind, Layout, Param,
    Qualifiers, Record, RecordId, Scalar, Signature, SignatureId, Type, TypeId, TypeKind, Typedef,
    TypedefId, Types,
};
pub use model::unit::{
    Attribute, Conditional, Dependency, DependencyKind, Function, FunctionId, Kernel, Skipped,
    Unit, Variable, VariableId,
};
pub use module::{Module, Reason};
pub use preprocess::stays_on_its_line;
pub use print::record::{Explanation, Record as FaultRecord};
pub use print::sanitizer::{MOST_SANITIZED_ITEMS, Sanitizing};
pub use print::{Guards, Hidden, Printed, State, Target};
pub use source::clean::clean;
pub use source::diagnostic::{Diagnostic, Label};
pub use source::limits;
pub use source::options::{Define, Disk, Includes, Input, Memory, Options, Setting, Std};
pub use source::{File, Location, Sources, Span};
pub use violation::Violation;

/// Reads `inputs` as one source. Mistakes are in [`Unit::errors`].
pub fn parse(inputs: &[Input], options: &Options, includes: &dyn Includes) -> Unit {
    let mut unit = Unit::new(options);
    match preprocess::preprocess(&mut unit, inputs, options, includes) {
        Ok(expansions) => {
            parse::program(&mut unit, expansions);
            parse::valid::check_kernels(&mut unit, options.is_for_launch);
        }
        Err(error) => unit.errors.push(*error),
    }
    unit
}

/// The first part of [`parse`], which is enough for [`Unit::tested_names`], and for [`Unit::embed`]
/// without its checks.
pub fn preprocess(inputs: &[Input], options: &Options, includes: &dyn Includes) -> Unit {
    let mut unit = Unit::new(options);
    if let Err(error) = preprocess::preprocess(&mut unit, inputs, options, includes) {
        unit.errors.push(*error);
    }
    unit
}

impl Unit {
    fn new(options: &Options) -> Unit {
        Unit {
            std: options.std,
            narrow_addresses: options.narrow_addresses,
            lacks_double: options.lacks_double(),
            ..Unit::default()
        }
    }
}
