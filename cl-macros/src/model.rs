//! What to generate for a module: every name is chosen and every layout is settled.

use std::path::PathBuf;

use cl_syntax::{Embedded, ImageKind, Number, Scalar, Std};
use proc_macro2::Ident;

use crate::number::Numeric;
use crate::options::Value;

pub struct Module {
    pub name: String,
    pub std: Std,
    /// The `crate = ..` option.
    pub runtime: Option<syn::Path>,
    pub names: OwnNames,
    pub generics: Vec<Generic>,
    pub params: Vec<Param>,
    pub kernels: Vec<Kernel>,
    /// Each comes after those that it contains.
    pub definitions: Vec<Definition>,
    pub selections: Vec<Selection>,
    pub constants: Vec<Constant>,
    pub variants: Vec<Variant>,
    /// The files whose change must trigger a rebuild.
    pub files: Vec<PathBuf>,
}

/// The names that are ours rather than C's, after any trailing underscores.
pub struct OwnNames {
    pub program: Ident,
    pub build: Ident,
    pub build_with: Ident,
    pub config: Ident,
    /// The field of `config` that holds the build options.
    pub options: Ident,
    /// The private module that holds the impls and tables.
    pub inner: Ident,
    /// A launcher's state parameter.
    pub state: Ident,
}

pub struct Generic {
    pub c_name: String,
    pub name: Ident,
    /// The trait that the listed types implement.
    pub bound: Ident,
    pub types: Vec<Numeric>,
}

pub struct Param {
    pub c_name: String,
    pub name: Ident,
    /// The first is the default.
    pub values: Vec<Value>,
    pub listed: bool,
    /// Whether the variants differ in it.
    pub has_variants: bool,
}

pub struct Kernel {
    /// The launch function.
    pub function: Ident,
    pub launcher: Ident,
    pub interface: Interface,
}

/// A kernel as all variants have it.
pub struct Interface {
    pub c_name: String,
    pub comment: String,
    pub signature: String,
    pub parameters: Vec<Parameter>,
    /// The most bytes that its by-value arguments take in any variant.
    pub value_bytes: u64,
    /// The device macros and `param`s that the `#if`s around it test.
    pub depends_on: Vec<String>,
    /// Why it has no `launch`, as a rendered diagnostic.
    pub unchecked_because: Option<String>,
}

pub struct Parameter {
    pub c_name: String,
    pub name: Ident,
    pub setter: Ident,
    /// As written in the signature.
    pub declaration: String,
    pub passing: Passing,
    /// Whether it points to `constant` memory.
    pub is_constant: bool,
    pub is_restrict: bool,
    /// Whether it is a `read_write` image.
    pub is_read_write: bool,
    /// What is passed, or pointed to. Images, samplers and queues have none.
    pub data: Option<Data>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    Read,
    Write,
    Local,
    Image { kind: ImageKind, written: bool },
    Sampler,
    Pipe,
    Queue,
}

/// A type whose values are plain bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Data {
    Numeric(Numeric),
    Array(Box<Data>, u64),
    /// An index into [`Module::definitions`].
    Defined(usize),
    /// An index into [`Module::generics`].
    Generic(usize),
    /// An index into [`Module::selections`].
    Selected(usize),
}

/// A type that depends on generics without being one of them, such as a struct that holds a `T`.
pub struct Selection {
    /// The name of the associated types that select it.
    pub name: Ident,
    /// Whether it is a C type, whose name the module also has as an alias.
    pub is_alias: bool,
    pub choices: Choices,
}

#[derive(PartialEq)]
pub struct Choices {
    /// The generics that it depends on: at least one.
    pub generics: Vec<usize>,
    /// The type for each combination of those generics, in row-major order.
    pub types: Vec<Data>,
}

/// A struct, union or enum.
pub struct Definition {
    pub name: Ident,
    pub shape: Shape,
    /// Where to import it from, instead of defining it.
    pub shared: Option<syn::Path>,
}

pub struct Shape {
    pub c_name: String,
    pub comment: String,
    pub size: u64,
    pub align: u64,
    /// Equal for two types exactly if their members' names, types and offsets are.
    pub fingerprint: u64,
    pub kind: ShapeKind,
}

pub enum ShapeKind {
    Record(Record),
    Enum(Enum),
}

pub struct Record {
    pub is_union: bool,
    pub repr: Repr,
    /// Whether it, or any field within it, has `repr(align)`. Rust cannot pack such a type.
    pub holds_aligned: bool,
    /// The Rust struct's fields, which cover every byte.
    pub fields: Vec<Field>,
    /// The members that overlap others, or that Rust cannot place, with methods to reach them.
    pub accessors: Vec<Accessor>,
    /// The constructor, if the members are all fields.
    pub new: Option<Ident>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repr {
    Natural,
    Aligned,
    Packed,
}

pub struct Field {
    pub name: Ident,
    pub role: Role,
    pub comment: String,
    pub offset: u64,
    pub data: Data,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Member,
    /// The bytes behind [`Accessor`]s.
    Storage,
    Padding,
}

pub struct Accessor {
    pub getter: Ident,
    pub setter: Ident,
    /// A union's constructor from this member.
    pub from: Option<Ident>,
    pub comment: String,
    pub offset: u64,
    pub data: Data,
}

pub struct Enum {
    pub repr: Scalar,
    pub enumerators: Vec<Enumerator>,
}

pub struct Enumerator {
    pub name: Ident,
    pub comment: String,
    pub value: i128,
}

/// A `#define` or an enumerator.
pub struct Constant {
    pub name: Ident,
    pub comment: String,
    pub value: Number,
    pub ty: Scalar,
    /// The definition of the enum that it belongs to, if that has a Rust type.
    pub owner: Option<usize>,
}

/// The module with one choice of generic types and listed values.
pub struct Variant {
    pub source: Embedded,
    /// Why it cannot be built: its values change a signature.
    pub refusal: Option<String>,
    /// The names that an `#if` tests and that the source leaves to the driver.
    pub tested: Vec<String>,
    /// For each of [`Module::kernels`] that it has, a fingerprint of the signature.
    pub signatures: Vec<Option<u64>>,
}
