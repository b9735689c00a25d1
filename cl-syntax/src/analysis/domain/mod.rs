//! The abstract values: intervals, symbolic terms over a launch's inputs, and conditions on them.

pub(crate) mod input;
pub(crate) mod int;
pub(crate) mod interval;
pub(crate) mod logic;
pub(crate) mod term;
#[cfg(test)]
mod tests;
