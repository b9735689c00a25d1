//! Typed bodies: the small language that the analysis interprets and the printer writes out.
//!
//! Invariants:
//! - An [`Expr`] has no effect and cannot fail, so the order of evaluation is that of statements.
//! - Every conversion is explicit, and both operands of an operator have its type.
//! - Whatever C could leave undefined has a meaning here, or follows a [`Check`] that rules it out.

use std::sync::Arc;

use super::query::{Property, WorkItem};
use super::ty::Ty;
use crate::model::types::AddressSpace;
use crate::model::unit::FunctionId;
use crate::source::Span;

/// A place in the source where a proof can save work: a guard, a repair or a wrapping operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(pub(crate) u32);

/// The index of a [`Variable`] in its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct VarId(pub u32);

/// The number of a label in its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LabelId(pub u32);

/// A function or kernel whose every construct is understood.
#[derive(Debug)]
pub(crate) struct Function {
    pub id: FunctionId,
    /// Its parameters, then its other variables and temporaries.
    pub variables: Vec<Variable>,
    pub params: usize,
    pub result: Ty,
    pub body: Vec<Stmt>,
    /// Each call in it.
    pub calls: Vec<(FunctionId, Span)>,
    /// The attributes that its printed form keeps.
    pub attributes: Vec<String>,
    /// Whether `a * b + c` may become one operation.
    pub contracts: bool,
    pub habits: Habits,
}

impl std::ops::Index<VarId> for Function {
    type Output = Variable;

    fn index(&self, id: VarId) -> &Variable {
        &self.variables[id.0 as usize]
    }
}

impl Function {
    /// All of a variable.
    pub fn place(&self, id: VarId, span: Span) -> Place {
        super::builder::whole(Root::Variable(id), &self[id], span)
    }

    pub fn variables(&self) -> impl Iterator<Item = (VarId, &Variable)> {
        (0..).map(VarId).zip(&self.variables)
    }
}

/// What a function does somewhere in its body, of the things that most kernels never do.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Habits {
    /// It views memory as another type.
    pub puns: bool,
    /// The strictest alignment of a pointer that it makes and that may lack it. Zero if none.
    pub cast_alignment: u64,
    /// It makes a generic pointer to `global` or `local` memory.
    pub mixes_spaces: bool,
    pub has_labels: bool,
    /// Where it initialises an array or a struct from nothing but constants, some of them addresses.
    pub address_table: Option<Span>,
}

/// A named object, or a temporary.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    /// Empty for a temporary.
    pub name: Arc<str>,
    pub ty: Ty,
    pub space: AddressSpace,
    /// Whether a write to it through a pointer is a fault.
    pub is_const: bool,
    pub size: u64,
    pub align: u64,
    /// Whether its address is taken.
    pub escapes: bool,
    /// Whether it is declared with no initialiser.
    pub starts_unset: bool,
    /// For a parameter that is a pointer, what it points to.
    pub buffer: Option<Buffer>,
}

/// What the declaration of a pointer says of the memory behind it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    pub element_size: u64,
    pub align: u64,
    pub is_const: bool,
    pub is_restrict: bool,
}

/// An object that outlives every call: a variable at program scope, a `static` one or a string.
#[derive(Debug)]
pub(crate) struct Global {
    pub id: u32,
    pub variable: Variable,
    /// A literal. Without one it is zero.
    pub init: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Stmt {
    /// Ends the life of the variables that it declares.
    Block(Vec<Stmt>),
    /// Brings a variable to life as zero. With a site, it is an array or record that need not be
    /// cleared if it is written before it is read.
    Declare(VarId, Option<Site>),
    /// Brings a variable to life with a value.
    Let(VarId, Expr),
    Store(Place, Expr),
    /// Brings a variable to life with what shared memory, or a pointer's target, holds now.
    Load(VarId, Place),
    Check(Box<Check>),
    /// Calls a function, and brings a variable to life with its result.
    Call(Option<VarId>, FunctionId, Vec<Expr>),
    Effect(Box<Effect>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Loop(Box<Loop>),
    Switch(Expr, Vec<Arm>),
    Jump(Jump, Span),
    Return(Option<Expr>, Span),
    Label(LabelId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Jump {
    Break,
    Continue,
    Goto(LabelId),
}

/// Any of C's loops: `prelude`, `test`, `body` and `step`, again and again.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    /// What the test needs.
    pub prelude: Vec<Stmt>,
    pub test: Option<Expr>,
    pub body: Vec<Stmt>,
    /// Where `continue` leads. That of a `do` loop ends in its test and a `break`.
    pub step: Vec<Stmt>,
    /// `#pragma unroll`, and its count.
    pub unroll: Option<Option<u32>>,
    /// Stands for the assumption that its counters do not wrap.
    pub site: Site,
}

/// A label of a `switch`, which is `default` if it has no value, and what follows it.
#[derive(Clone, Debug)]
pub(crate) struct Arm {
    pub value: Option<i128>,
    pub body: Vec<Stmt>,
}

/// A condition without which the work-item faults.
#[derive(Clone, Debug)]
pub(crate) struct Check {
    pub rule: Rule,
    pub site: Site,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Rule {
    /// A place behind a pointer lies within the pointer's object, which allows the access.
    Access { place: Place, writes: bool },
    /// The pointer that a place is behind is aligned for its type.
    Aligned(Place),
    /// `0 <= index < length`
    Index {
        index: Expr,
        length: Expr,
        subject: Subject,
    },
    /// The integer is not zero. The complaint says what the kernel did otherwise.
    Holds(Expr, Complaint),
}

/// What an index counts in, for the error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    /// A variable that is an array of one dimension.
    Array { name: Arc<str>, writes: bool },
    /// Any other array, or else what the word names.
    Other(&'static str),
    Image {
        name: Arc<str>,
        axis: Property,
        writes: bool,
    },
}

/// What a kernel did wrong, as in "divide" or "divided", then "by zero", and how to prevent it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Complaint {
    pub verb: [&'static str; 2],
    pub object: String,
    pub advice: &'static str,
}

/// A call of a built-in function that is more than a function of its operands.
#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub name: String,
    pub arguments: Vec<Argument>,
    /// Brought to life with the result.
    pub result: Option<VarId>,
    pub party: Party,
    pub span: Span,
}

/// Who must make a call together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Party {
    Item,
    SubGroup,
    Group,
}

#[derive(Clone, Debug)]
pub(crate) enum Argument {
    Value(Expr),
    /// A local id on this axis. Work-items that have faulted pass it too, so it is kept in range.
    LocalId(Expr, u8),
    /// A built-in constant or a string, as it is written.
    Text(String),
    /// The address of a temporary, which the function may change.
    Output(VarId),
    /// The address of a place, as a pointer to the type of this name.
    Atomic {
        place: Place,
        pointee: String,
        writes: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub ty: Ty,
    pub span: Span,
    /// How many levels it nests.
    pub depth: u8,
}

/// Unless a form says otherwise, a vector's lanes are treated one by one. A condition is a scalar
/// integer.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// A scalar integer, or a sampler as [`sampler`](super::query::sampler) numbers it.
    Int(i128),
    Float(f64),
    /// A null pointer, or zero in every part.
    Zero,
    /// A constant whose value is the driver's.
    Named(&'static str),
    WorkItem(WorkItem, u8),
    /// Of an image or a sampler.
    Property(Box<Expr>, Property),
    /// Of a private variable or a constant, and not through a pointer.
    Read(Box<Place>),
    /// Of a whole variable.
    Address(Root),
    /// Between numbers: integers wrap, and floats saturate. The site is for the assumption that an
    /// integer keeps its value.
    Convert(Box<Expr>, Site),
    /// From one integer type to another, to the nearest value.
    Saturate(Box<Expr>),
    /// A scalar in every lane.
    Splat(Box<Expr>),
    /// Of floats.
    Negate(Box<Expr>),
    /// Integers wrap. The site is for the assumption that they do not.
    Arithmetic(Arithmetic, Box<[Expr; 2]>, Site),
    /// Of integers, after a check of the divisor.
    Divide {
        operands: Box<[Expr; 2]>,
        is_remainder: bool,
        /// For the proof that the driver's own operator is defined here.
        repair: Site,
        /// For the assumption that the quotient does not wrap.
        exact: Site,
    },
    Compare(Comparison, Box<[Expr; 2]>),
    /// Whether the sign bit is set in all lanes, or else in any.
    Signs {
        all: bool,
        operand: Box<Expr>,
    },
    /// `select(no, yes, test)` of vectors.
    Select(Box<[Expr; 3]>),
    Not(Box<Expr>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    /// A pointer moved by a count of steps of this many bytes.
    Offset(Box<[Expr; 2]>, i64),
    /// How many steps of this many bytes lie between two pointers. The site is for the assumption
    /// that their offsets do not wrap.
    Distance(Box<[Expr; 2]>, u64, Site),
    IsNull(Box<Expr>),
    /// A pointer in another address space, or null if its object is not there.
    Rebase(Box<Expr>),
    /// A pointer's address, as an integer.
    Bits(Box<Expr>),
    /// A vector made of scalars and shorter vectors.
    Vector(Vec<Expr>),
    Swizzle(Box<Expr>, Vec<u8>),
    /// The parts of a literal array or record by their index, in order. The rest is zero.
    Aggregate(Vec<(u64, Expr)>),
    /// A built-in function that is defined for all operands, and the range of its integers.
    Builtin(String, Vec<Expr>, Option<(i128, i128)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Sub,
    Mul,
    /// Of floats.
    Div,
    Shl,
    Shr,
    And,
    Or,
    Xor,
    Min,
    Max,
    /// `abs_diff`, whose result has the unsigned type.
    Distance,
    SaturatingAdd,
    SaturatingSub,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
}

/// An lvalue. Its pointer and its indices are constants or whole variables.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub root: Root,
    pub steps: Vec<Step>,
    /// The type and size of what is there, before `lanes` picks from it.
    pub ty: Ty,
    pub size: u64,
    /// The lanes that a swizzle names. Empty for the whole.
    pub lanes: Vec<u8>,
    /// What the source reads of it, if a load takes more. Only the sanitizer cares.
    pub wanted: Option<Wanted>,
    pub is_volatile: bool,
    pub span: Span,
}

/// A part of a vector that is loaded whole.
#[derive(Clone, Debug)]
pub(crate) enum Wanted {
    /// The lane with this index, which has been checked.
    Lane(Box<Expr>),
    /// The first three lanes: it stands for a 3-vector.
    Three,
}

#[derive(Clone, Debug)]
pub(crate) enum Root {
    Variable(VarId),
    Global(Arc<Global>),
    Pointer(Box<Pointee>),
}

/// `pointer[index]`
#[derive(Clone, Debug)]
pub(crate) struct Pointee {
    pub pointer: Expr,
    pub index: Option<Expr>,
    pub ty: Ty,
    pub stride: u64,
    pub align: u64,
    /// If it is moved as by `vloadn` and `vstoren`: the type of its elements in memory, and what
    /// follows `vload` or `vstore` in the function's name.
    pub packing: Option<(crate::Scalar, String)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Member {
        index: usize,
        offset: u64,
        /// The bytes that follow it up to the next member, or else to the record's end.
        padding: u64,
        is_last: bool,
    },
    /// A constant index is within the array.
    Element { index: Expr, stride: u64 },
}
