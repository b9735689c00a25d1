//! What a source declares: types and their layout, declarations, expressions and constant values.

mod comment;
pub(crate) mod constant;
mod display;
mod evaluate;
pub(crate) mod expr;
mod fingerprint;
pub(crate) mod types;
pub(crate) mod unit;
