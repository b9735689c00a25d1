//! What the macro knows of a module, as constant data.
//!
//! Anyone can write these tables, but only an `unsafe impl` of [`Module`](super::Module) can put
//! them to use.

use super::members::TypeTable;
use super::param::ParamValue;

/// One `#[kernels]` module.
pub struct ModuleTable {
    /// The module's name.
    pub name: &'static str,
    /// The language version, as `-cl-std=` takes it.
    pub std: &'static str,
    /// The macros whose values are chosen at run time.
    pub params: &'static [ParamTable],
    /// The kernels that any variant has.
    pub kernels: &'static [KernelTable],
    /// The structs, unions and enums, each after those that it contains.
    pub types: &'static [TypeTable],
    /// One for each combination of generic types and values that have variants, in row-major order.
    pub variants: &'static [VariantTable],
}

/// One `param` or `flag`.
pub struct ParamTable {
    /// The macro's name.
    pub name: &'static str,
    /// The default, then any other listed values.
    pub values: &'static [ParamValue],
    /// Whether no other value is allowed.
    pub listed: bool,
    /// Whether each of its values has variants of its own, since some change a signature.
    pub has_variants: bool,
}

/// One kernel.
pub struct KernelTable {
    /// Its name in C.
    pub name: &'static str,
    /// Its parameters' names in C.
    pub parameters: &'static [&'static str],
    /// The positions of the parameters that point to `constant` memory.
    pub constant: &'static [usize],
    /// The positions of the `restrict` pointers.
    pub restrict: &'static [usize],
    /// The positions of the `read_write` images.
    pub read_write: &'static [usize],
    /// The macros that decide whether a build has it.
    pub depends_on: &'static [&'static str],
}

/// A module with one choice of generic types and listed values.
pub struct VariantTable {
    /// The source with its headers inlined. It does not define the `param`s.
    pub text: &'static str,
    /// Where its lines came from, in order.
    pub lines: &'static [LineRun],
    /// What follows it, and compiles only if the driver reads it as the macro did.
    pub checks: &'static str,
    /// The line of each check among those, with what to say if it fails, in order.
    pub messages: &'static [(u32, &'static str)],
    /// Why it cannot be built.
    pub refusal: Option<&'static str>,
    /// The names that an `#if` tests and that the source leaves to the driver.
    pub tested: &'static [&'static str],
    /// For each kernel of the module that this variant has, a fingerprint of its signature.
    pub signatures: &'static [Option<u64>],
}

/// Consecutive lines of one file: where they start in the text, the file, the line in the file,
/// and what to add to a column on the first of them.
pub struct LineRun(pub u32, pub &'static str, pub u32, pub u32);
