//! The syntax tree of expressions and initialisers.
//!
//! Names are resolved, but nothing is typed. Nodes live in the unit: index it with an [`ExprId`].
//! Invariant: no tree is deeper than [`EXPRESSION_DEPTH`](crate::limits::EXPRESSION_DEPTH).

use crate::{EnumeratorId, FunctionId, Origin, Scalar, Span, Symbol, Type, TypedefId, VariableId};

/// The index of an [`Expr`] in a [`Unit`](crate::Unit).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExprId(pub(crate) u32);

/// An expression. Parentheses leave no node.
#[derive(Clone, Debug)]
pub struct Expr {
    /// What it is.
    pub kind: ExprKind,
    /// Its text, or the macro call that produced it.
    pub span: Span,
    pub(crate) depth: u16,
}

/// The forms of an [`Expr`].
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// An integer or character constant, `true` or `false`, with the type that C gives it.
    /// Unless the origin is the source, value and type may differ on the device.
    Int(i128, Scalar, Origin),
    /// A floating constant.
    Float(f64, Scalar, Origin),
    /// Adjacent string literals, joined and unescaped, without the final NUL.
    String(Vec<u8>),
    /// A name, and what it means here. Built-in functions and `CLK_*` constants have no binding.
    Name(Symbol, Option<Binding>),
    /// An operator with one operand.
    Unary(UnaryOp, ExprId),
    /// An operator with two operands.
    Binary(BinaryOp, ExprId, ExprId),
    /// `a = b`, or `a op= b`.
    Assign(Option<BinaryOp>, ExprId, ExprId),
    /// `a ? b : c`
    Conditional(ExprId, ExprId, ExprId),
    /// `a, b`
    Comma(ExprId, ExprId),
    /// `f(a, b)`
    Call(ExprId, Vec<ExprId>),
    /// `a[i]`
    Index(ExprId, ExprId),
    /// `a.name`, which may be a swizzle. `p->name` is this around a dereference.
    Member(ExprId, Symbol),
    /// `(T)a`
    Cast(Type, ExprId),
    /// `(float4)(a, b)`, with one operand or more.
    Vector(Type, Vec<ExprId>),
    /// `(T){ .. }`, around a [`List`](Self::List).
    Compound(Type, ExprId),
    /// `{ a, .x = b }`, only as an initialiser.
    List(Vec<Initializer>),
    /// `sizeof(T)` and its kin.
    OfType(Query, Type),
    /// `sizeof a` and its kin. The operand is not evaluated.
    OfExpr(Query, ExprId),
    /// `__builtin_offsetof(T, a.b[1])`
    OffsetOf(Type, Vec<Designator>),
}

/// What a name means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// A type of the source.
    Typedef(TypedefId),
    /// A type of the language that is not a keyword, such as `uint` or `float4`.
    BuiltinType(crate::TypeKind),
    /// A constant of an enum.
    Enumerator(EnumeratorId),
    /// A function or kernel: the first declaration of that name. See
    /// [`Unit::overloads`](crate::Unit::overloads).
    Function(FunctionId),
    /// A variable at program scope.
    Variable(VariableId),
    /// A parameter or a variable in a block, numbered by whoever parses the body.
    Local(u32, Type),
}

/// One item of an initialiser list.
#[derive(Clone, Debug)]
pub struct Initializer {
    /// The path before `=`, if any.
    pub designators: Vec<Designator>,
    /// An expression, or another list.
    pub value: ExprId,
}

/// A step into an aggregate.
#[derive(Clone, Copy, Debug)]
pub enum Designator {
    /// `.name`
    Field(Symbol),
    /// `[index]`
    Index(ExprId),
}

/// A question about a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// `sizeof`
    Size,
    /// `_Alignof`
    Align,
    /// `vec_step`
    VecStep,
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `+a`
    Plus,
    /// `-a`
    Neg,
    /// `!a`
    Not,
    /// `~a`
    BitNot,
    /// `*a`
    Deref,
    /// `&a`
    AddressOf,
    /// `++a`
    PreIncrement,
    /// `--a`
    PreDecrement,
    /// `a++`
    PostIncrement,
    /// `a--`
    PostDecrement,
}

/// An operator with two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the C operator of that name")]
pub enum BinaryOp {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    Lt,
    Gt,
    Le,
    Ge,
    Eq,
    Ne,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

/// The value of a constant expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    /// The number, within the range of `ty`.
    pub number: Number,
    /// Its type.
    pub ty: Scalar,
    /// Whether it depends on a run-time `param` or on the device.
    pub varies: bool,
}

/// An integer or floating number of any width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An integer or `bool`.
    Int(i128),
    /// A floating number, which may be infinite or NaN.
    Float(f64),
}
