//! Typed bodies: the small language that the analysis interprets.
//!
//! Every conversion is explicit, pointer arithmetic is in bytes, and built-in functions are
//! spelled with the few operations here. Floats have no value, since they never establish a bound.

use crate::table::{Channels, Interval, Property, WorkItem};
use crate::{AddressSpace, FunctionId, Scalar, Span, Symbol, VariableId};

/// An integer type. `bool` has one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Int {
    pub bits: u8,
    pub signed: bool,
}

impl Int {
    pub const BOOL: Int = Int::new(1, false);
    pub const INT: Int = Int::new(32, true);
    pub const ULONG: Int = Int::new(64, false);

    pub const fn new(bits: u8, signed: bool) -> Int {
        Int { bits, signed }
    }

    /// The type of `scalar` on a device with 64-bit addresses, unless it is a float.
    pub fn of(scalar: Scalar) -> Option<Int> {
        match scalar {
            Scalar::Bool => Some(Int::BOOL),
            Scalar::Half | Scalar::Float | Scalar::Double => None,
            _ => Some(Int::new(scalar.size() as u8 * 8, scalar.is_signed())),
        }
    }

    pub fn range(self) -> Interval {
        Interval::of_type(self.bits.into(), self.signed)
    }

    pub fn name(self) -> &'static str {
        let index = self.bits.max(8).ilog2() as usize - 3;
        match self.signed {
            true => ["char", "short", "int", "long"][index],
            false => ["uchar", "ushort", "uint", "ulong"][index],
        }
    }
}

/// What the analysis needs to know of a type. A scalar has one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Void,
    /// Integers, enums, and samplers as [`crate::table::sampler`] numbers them.
    Int(Int, u8),
    Float(u8),
    Pointer,
    Record,
    Array,
    Image,
}

impl Shape {
    pub fn lanes(self) -> u8 {
        match self {
            Shape::Int(_, lanes) | Shape::Float(lanes) => lanes,
            _ => 1,
        }
    }
}

/// A function or kernel whose every construct is understood.
#[derive(Debug)]
pub(crate) struct Function {
    pub name: Symbol,
    /// They are its first variables.
    pub params: Vec<Variable>,
    pub result: Shape,
    pub body: Stmt,
    /// Its closing brace.
    pub end: Span,
    pub callees: Vec<FunctionId>,
    pub has_barrier: bool,
}

/// A named object.
#[derive(Debug)]
pub(crate) struct Variable {
    pub name: Symbol,
    pub shape: Shape,
    pub space: AddressSpace,
    pub is_const: bool,
    pub size: Size,
    pub align: u64,
    /// The size of what errors count in it: an array's innermost element.
    pub element_size: u64,
    /// For a constant array of integers, their type and the range that they span.
    pub elements: Option<(Int, Interval)>,
}

/// A number of bytes or elements: `fixed` times each of `factors`, which depend on `param`s.
#[derive(Debug)]
pub(crate) struct Size {
    pub fixed: u64,
    pub factors: Vec<Expr>,
}

impl From<u64> for Size {
    fn from(fixed: u64) -> Size {
        Size {
            fixed,
            factors: Vec::new(),
        }
    }
}

#[derive(Debug)]
pub(crate) enum Stmt {
    /// Ends the life of the variables that it declares.
    Block(Vec<Stmt>),
    /// Brings a variable to life in a slot. Slots count a function's live variables.
    Declare(usize, Box<Variable>, Option<Expr>),
    Expr(Expr),
    If(Expr, Box<Stmt>, Box<Stmt>),
    Loop(Box<Loop>),
    Switch(Expr, Vec<Arm>),
    Break,
    Continue,
    Return(Option<Expr>),
}

/// Any of C's loops: `test`, `body`, `step` and `last_test`, again and again.
#[derive(Debug)]
pub(crate) struct Loop {
    pub span: Span,
    pub test: Option<Expr>,
    pub body: Stmt,
    pub step: Option<Expr>,
    pub last_test: Option<Expr>,
    /// The slots that it assigns by name. This only saves the analysis from finding out.
    pub assigned: Vec<usize>,
}

/// A label of a `switch`, which is `default` if it has no value, and what follows it.
#[derive(Debug)]
pub(crate) struct Arm {
    pub value: Option<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub shape: Shape,
    pub span: Span,
}

/// Unless a form says otherwise, C leaves the order of its operands open, and a vector's lanes
/// are treated one by one.
#[derive(Debug)]
pub(crate) enum Kind {
    Int(i128),
    /// A run-time `param`, and the values for which it has this type.
    Param(u16, Interval),
    /// A work-item function, and its dimension.
    WorkItem(WorkItem, Box<Expr>),
    Null,
    /// Some value that depends only on the operands, within the range if it is an integer.
    Opaque(Vec<Expr>, Option<Interval>),
    /// Any integer, which may differ between work-items, after evaluating the operand.
    Unpredictable(Box<Expr>),
    Load(Box<Place>),
    Address(Box<Place>),
    Assign(Box<Place>, Box<Expr>),
    /// Stores `value`, in which [`Kind::Current`] is what the place held.
    Update {
        place: Box<Place>,
        value: Box<Expr>,
        yields_old: bool,
    },
    Current,
    /// From one integer type to another, wrapping. A scalar fills every lane.
    Convert(Box<Expr>),
    /// From one integer type to another, to the nearest value.
    Saturate(Box<Expr>),
    /// An operand whose function is undefined outside its low 24 bits.
    Narrow(Box<Expr>),
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    Clamp(Box<[Expr; 3]>),
    /// Of integers of one type, or of pointers.
    Compare(Comparison, Box<[Expr; 2]>),
    /// Whether the sign bit is set in all lanes, or else in any.
    Signs {
        all: bool,
        operand: Box<Expr>,
    },
    /// `select(no, yes, test)`
    Select(Box<[Expr; 3]>),
    Not(Box<Expr>),
    /// In order, and the second only if needed.
    And(Box<[Expr; 2]>),
    /// In order, and the second only if needed.
    Or(Box<[Expr; 2]>),
    /// The first, and then one of the others.
    Conditional(Box<[Expr; 3]>),
    /// In order.
    Comma(Box<[Expr; 2]>),
    /// A pointer moved by a count of elements of this size.
    Offset {
        operands: Box<[Expr; 2]>,
        stride: Size,
        backwards: bool,
    },
    /// How many elements of this size lie between two pointers.
    Distance(Box<[Expr; 2]>, Size),
    /// A pointer that must be this well aligned, and in this address space.
    Cast {
        pointer: Box<Expr>,
        align: u64,
        space: Option<AddressSpace>,
    },
    /// An integer vector made of scalars and shorter vectors.
    Vector(Vec<Expr>),
    Swizzle(Box<Expr>, Vec<u8>),
    /// An array or record that is written in full.
    Aggregate(Vec<Item>),
    /// The bytes at an offset, and of a size, in a record that is not in a variable.
    Field(Box<Expr>, u64, u64),
    Call(FunctionId, Vec<Expr>),
    /// Every work-item of a group must get here. The result may differ between them.
    Barrier(Vec<Expr>),
    /// These sizes of an image, and zero in any further lane.
    ImageSize(Box<Expr>, Vec<Property>),
    Image(Box<ImageAccess>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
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

/// A part of an initialiser, with its offset and size if those are plain.
pub(crate) type Item = (Option<(u64, u64)>, Expr);

/// A call of `read_image*` or `write_image*`.
#[derive(Debug)]
pub(crate) struct ImageAccess {
    /// The image, the coordinates, and then the sampler or the colour if there is one.
    pub operands: Vec<Expr>,
    pub writes: bool,
    pub channels: Channels,
    /// What limits each coordinate.
    pub axes: &'static [Property],
    pub function: Symbol,
}

/// An lvalue.
#[derive(Debug)]
pub(crate) struct Place {
    pub path: Path,
    /// The shape and size of what is there, before `lanes` picks from it.
    pub shape: Shape,
    pub size: u64,
    /// The lanes that a swizzle names. Empty for the whole.
    pub lanes: Vec<u8>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Path {
    Slot(usize),
    Global(VariableId, Box<Variable>),
    Deref(Expr),
    /// A member, and the padding that follows it up to the next one or the record's end.
    Member {
        record: Box<Path>,
        offset: u64,
        padding: u64,
        is_last: bool,
    },
    Element {
        array: Box<Path>,
        index: Expr,
        length: Size,
        stride: Size,
    },
}
