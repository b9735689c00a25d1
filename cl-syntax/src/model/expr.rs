//! The syntax tree of expressions and initialisers.
//!
//! Names are resolved, but nothing is typed. Nodes live in the unit: index it with an [`ExprId`].
//! Invariant: no tree is deeper than [`EXPRESSION_DEPTH`](crate::limits::EXPRESSION_DEPTH).

use crate::lex::symbol::Symbol;
use crate::lex::token::{Origin, Punct, TokenKind};
use crate::model::types::{EnumeratorId, Scalar, Type, TypedefId};
use crate::model::unit::{FunctionId, VariableId};
use crate::source::Span;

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
    /// `a ?: b`
    OrElse(ExprId, ExprId),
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
    /// `({ .. })`: the tokens of the block, with its braces.
    Statements(crate::TokenRange),
    /// `sizeof(T)` and its kin.
    OfType(Query, Type),
    /// `sizeof a` and its kin. The operand is not evaluated.
    OfExpr(Query, ExprId),
    /// `__builtin_offsetof(T, a.b[1])`
    OffsetOf(Type, Vec<Designator>),
}

impl ExprKind {
    /// Calls `visit` with each expression directly within this one, from left to right.
    pub fn for_each_operand(&self, mut visit: impl FnMut(ExprId)) {
        use ExprKind::*;
        let indices = |path: &[Designator], visit: &mut dyn FnMut(ExprId)| {
            for step in path {
                if let Designator::Index(index) = *step {
                    visit(index);
                }
            }
        };
        match *self {
            Int(..) | Float(..) | String(_) | Name(..) | OfType(..) | Statements(_) => {}
            Unary(_, a) | Member(a, _) | Cast(_, a) | Compound(_, a) | OfExpr(_, a) => visit(a),
            Binary(_, a, b) | Assign(_, a, b) | OrElse(a, b) | Comma(a, b) | Index(a, b) => {
                visit(a);
                visit(b);
            }
            Conditional(a, b, c) => [a, b, c].into_iter().for_each(visit),
            Call(callee, ref arguments) => {
                visit(callee);
                arguments.iter().copied().for_each(visit);
            }
            Vector(_, ref parts) => parts.iter().copied().for_each(visit),
            List(ref items) => {
                for item in items {
                    indices(&item.designators, &mut visit);
                    visit(item.value);
                }
            }
            OffsetOf(_, ref path) => indices(path, &mut visit),
        }
    }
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

impl BinaryOp {
    /// The operator that a token is, and how tightly it binds.
    pub(crate) fn of(kind: TokenKind) -> Option<(BinaryOp, u8)> {
        let TokenKind::Punct(punct) = kind else {
            return None;
        };
        Some(match punct {
            Punct::Star => (BinaryOp::Mul, 10),
            Punct::Slash => (BinaryOp::Div, 10),
            Punct::Percent => (BinaryOp::Rem, 10),
            Punct::Plus => (BinaryOp::Add, 9),
            Punct::Minus => (BinaryOp::Sub, 9),
            Punct::Shl => (BinaryOp::Shl, 8),
            Punct::Shr => (BinaryOp::Shr, 8),
            Punct::Lt => (BinaryOp::Lt, 7),
            Punct::Gt => (BinaryOp::Gt, 7),
            Punct::Le => (BinaryOp::Le, 7),
            Punct::Ge => (BinaryOp::Ge, 7),
            Punct::EqEq => (BinaryOp::Eq, 6),
            Punct::Ne => (BinaryOp::Ne, 6),
            Punct::Amp => (BinaryOp::BitAnd, 5),
            Punct::Caret => (BinaryOp::BitXor, 4),
            Punct::Pipe => (BinaryOp::BitOr, 3),
            Punct::AmpAmp => (BinaryOp::And, 2),
            Punct::PipePipe => (BinaryOp::Or, 1),
            _ => return None,
        })
    }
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

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Number::Int(value) => write!(f, "{value}"),
            Number::Float(value) => write!(f, "{value:?}"),
        }
    }
}
