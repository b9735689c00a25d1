//! Types binary operators, on numbers, vectors and pointers (OpenCL C 6.5), and folds constants.

use super::builder::int;
use super::convert::{common_type, is_null, number_of};
use super::tree::{Arithmetic, Comparison, Expr, Kind};
use super::ty::{Ty, integer};
use super::types::plain;
use super::{Typed, Typer, refuse};
use crate::model::expr::BinaryOp;
use crate::model::types::{Scalar, Type};
use crate::source::Span;
use crate::source::diagnostic::Result;

impl Comparison {
    pub(crate) fn holds(self, a: i128, b: i128) -> bool {
        match self {
            Comparison::Lt => a < b,
            Comparison::Le => a <= b,
            Comparison::Gt => a > b,
            Comparison::Ge => a >= b,
            Comparison::Eq => a == b,
            Comparison::Ne => a != b,
        }
    }
}

impl Arithmetic {
    /// The result for two integers, as one of type `ty`.
    pub(crate) fn fold(self, a: i128, b: i128, ty: Scalar) -> i128 {
        let count = b & (8 * i128::from(ty.size()) - 1);
        ty.wrap(match self {
            Arithmetic::Add => a + b,
            Arithmetic::Sub => a - b,
            Arithmetic::Mul => a.wrapping_mul(b),
            Arithmetic::Div => a.checked_div(b).unwrap_or(0),
            Arithmetic::Shl => a << count,
            Arithmetic::Shr => a >> count,
            Arithmetic::And => a & b,
            Arithmetic::Or => a | b,
            Arithmetic::Xor => a ^ b,
            Arithmetic::Min => a.min(b),
            Arithmetic::Max => a.max(b),
            Arithmetic::Distance => (a - b).abs(),
            Arithmetic::SaturatingAdd => ty.saturate(a + b),
            Arithmetic::SaturatingSub => ty.saturate(a - b),
        })
    }
}

impl Typer<'_> {
    /// `a op b`, with both evaluated.
    pub(super) fn binary(&mut self, op: BinaryOp, a: Typed, b: Typed, span: Span) -> Result<Typed> {
        let is_pointer = |value: &Typed| matches!(value.expr.ty, Ty::Pointer(_));
        let comparison = match op {
            BinaryOp::Lt => Comparison::Lt,
            BinaryOp::Le => Comparison::Le,
            BinaryOp::Gt => Comparison::Gt,
            BinaryOp::Ge => Comparison::Ge,
            BinaryOp::Eq => Comparison::Eq,
            BinaryOp::Ne => Comparison::Ne,
            BinaryOp::Sub if is_pointer(&b) => {
                let stride = self.stride(a.ty, span)?;
                let distance = self.distance(a.expr, b.expr, stride.max(1), span)?;
                let ptrdiff_t = Ty::scalar(self.address_sized(true));
                return self.cast(distance, ptrdiff_t).map(plain);
            }
            BinaryOp::Add if is_pointer(&b) => return self.advance(b, a.expr, 1, span),
            BinaryOp::Add if is_pointer(&a) => return self.advance(a, b.expr, 1, span),
            BinaryOp::Sub if is_pointer(&a) => return self.advance(a, b.expr, -1, span),
            _ => return self.operate(op, a.expr, b.expr, span).map(plain),
        };
        match is_pointer(&a) || is_pointer(&b) {
            true => self.compare_pointers(comparison, a.expr, b.expr, span),
            false => self.compare(comparison, a.expr, b.expr, span),
        }
        .map(plain)
    }

    /// An operator on numbers that is not a comparison. `&&` and `||` are those on vectors.
    pub(super) fn operate(&mut self, op: BinaryOp, a: Expr, b: Expr, span: Span) -> Result<Expr> {
        let ty = match (op, number_of(&a)?) {
            // Only the low bits of a count matter, so it may take the type of what is shifted.
            (BinaryOp::Shl | BinaryOp::Shr, _) if b.ty.is_float() => b.ty.clone(),
            (BinaryOp::Shl | BinaryOp::Shr, (scalar, 1)) => Ty::scalar(scalar.promote()),
            (BinaryOp::Shl | BinaryOp::Shr, _) => a.ty.clone(),
            _ => common_type(&a, &b, span)?,
        };
        let [a, b] = [self.cast(a, ty.clone())?, self.cast(b, ty.clone())?];
        let op = match op {
            BinaryOp::Add => Arithmetic::Add,
            BinaryOp::Sub => Arithmetic::Sub,
            BinaryOp::Mul => Arithmetic::Mul,
            BinaryOp::Div if ty.is_float() => Arithmetic::Div,
            BinaryOp::And | BinaryOp::Or => {
                let tests = [self.is_non_zero(a)?, self.is_non_zero(b)?];
                let op = match op {
                    BinaryOp::And => Arithmetic::And,
                    _ => Arithmetic::Or,
                };
                return Ok(self.arithmetic(op, tests, span));
            }
            _ if ty.is_float() => return refuse(span, "this operator takes integers"),
            BinaryOp::Div | BinaryOp::Rem => return self.divide([a, b], op == BinaryOp::Rem, span),
            BinaryOp::Shl => Arithmetic::Shl,
            BinaryOp::Shr => Arithmetic::Shr,
            BinaryOp::BitAnd => Arithmetic::And,
            BinaryOp::BitOr => Arithmetic::Or,
            _ => Arithmetic::Xor,
        };
        Ok(self.arithmetic(op, [a, b], span))
    }

    /// `op` on two operands of one type.
    pub(super) fn arithmetic(&mut self, op: Arithmetic, operands: [Expr; 2], span: Span) -> Expr {
        let ty = match (op, &operands[0].ty) {
            (Arithmetic::Distance, &Ty::Number(scalar, lanes)) => {
                Ty::Number(scalar.unsigned(), lanes)
            }
            (_, ty) => ty.clone(),
        };
        let kind = match (operands[0].as_int(), operands[1].as_int(), ty.integer()) {
            (Some(a), Some(b), Some(scalar)) => Kind::Int(op.fold(a, b, scalar)),
            _ => match (op, &operands[0].kind, &operands[1].kind) {
                // This is how `INFINITY` and `NAN` are spelled.
                (Arithmetic::Div, Kind::Float(a), Kind::Float(b)) if *b == 0.0 => {
                    Kind::Float(a / b)
                }
                _ => Kind::Arithmetic(op, Box::new(operands), self.site()),
            },
        };
        self.node(kind, ty, span)
    }

    fn divide(&mut self, [a, mut b]: [Expr; 2], is_remainder: bool, span: Span) -> Result<Expr> {
        let ((scalar, lanes), ty) = (number_of(&a)?, a.ty.clone());
        let divisor = match &b.kind {
            Kind::Splat(lane) => lane.as_int(),
            _ => b.as_int(),
        };
        match (a.as_int(), divisor) {
            (_, None | Some(0)) => {
                b = self.out.simple(b);
                let mut test = self.is_non_zero(b.clone())?;
                if lanes > 1 {
                    let operand = Box::new(test);
                    test = Expr::new(Kind::Signs { all: true, operand }, Ty::INT, span);
                }
                test.span = span;
                self.require(test, ["divide", "divided"], "by zero", "");
            }
            (Some(a), Some(b)) => {
                let value = if is_remainder { a % b } else { a / b };
                return Ok(Expr::new(Kind::Int(scalar.wrap(value)), ty, span));
            }
            (None, Some(_)) => {}
        }
        let kind = Kind::Divide {
            operands: Box::new([a, b]),
            is_remainder,
            repair: self.site(),
            exact: self.site(),
        };
        Ok(self.node(kind, ty, span))
    }

    /// A comparison of numbers, in their common type.
    pub(super) fn compare(&mut self, op: Comparison, a: Expr, b: Expr, span: Span) -> Result<Expr> {
        let ty = common_type(&a, &b, span)?;
        let operands = [self.cast(a, ty.clone())?, self.cast(b, ty)?];
        let result = match number_of(&operands[0])? {
            (_, 1) => Ty::INT,
            (scalar, lanes) => Ty::Number(integer(scalar.size(), true), lanes),
        };
        Ok(match (operands[0].as_int(), operands[1].as_int()) {
            (Some(a), Some(b)) => int(op.holds(a, b).into(), span),
            _ => self.node(Kind::Compare(op, Box::new(operands)), result, span),
        })
    }

    /// The opposite of a condition.
    pub(super) fn not(&mut self, test: Expr) -> Expr {
        let span = test.span;
        match test.as_int() {
            Some(value) => int((value == 0).into(), span),
            None => self.node(Kind::Not(Box::new(test)), Ty::INT, span),
        }
    }

    /// `a && b`, or else `a || b`, of conditions that are both evaluated.
    pub(super) fn connect(&mut self, is_and: bool, [a, b]: [Expr; 2], span: Span) -> Expr {
        let kind = match (a.as_int().map(|a| a != 0), b.as_int()) {
            (Some(a), _) if a != is_and => Kind::Int(a.into()),
            (Some(_), Some(b)) => Kind::Int((b != 0).into()),
            _ if is_and => Kind::And(Box::new([a, b])),
            _ => Kind::Or(Box::new([a, b])),
        };
        self.node(kind, Ty::INT, span)
    }

    fn compare_pointers(&mut self, op: Comparison, a: Expr, b: Expr, span: Span) -> Result<Expr> {
        let (pointer, other) = if is_null(&a) { (&b, &a) } else { (&a, &b) };
        let is_equality = matches!(op, Comparison::Eq | Comparison::Ne);
        if is_equality && is_null(other) {
            let test = self.truth(pointer.clone())?;
            return Ok(if op == Comparison::Ne {
                test
            } else {
                self.not(test)
            });
        }
        let distance = self.distance(a, b, 1, span)?;
        self.compare(op, distance, int(0, span), span)
    }

    fn distance(&mut self, a: Expr, b: Expr, stride: u64, span: Span) -> Result<Expr> {
        let operands = match (a.ty.clone(), b.ty.clone()) {
            (Ty::Pointer(from), Ty::Pointer(to)) if from == to => [a, b],
            (Ty::Pointer(_), Ty::Pointer(_)) => {
                let generic = crate::AddressSpace::Generic;
                [self.rebase(a, generic)?, self.rebase(b, generic)?]
            }
            _ => return refuse(span, "expected two pointers"),
        };
        let kind = Kind::Distance(Box::new(operands), stride, self.site());
        Ok(self.node(kind, Ty::LONG, span))
    }

    /// The bytes by which one step moves a pointer of type `ty`.
    pub(super) fn stride(&mut self, ty: Type, span: Span) -> Result<u64> {
        let Some(pointee) = self.pointee(ty) else {
            return refuse(span, "expected a pointer");
        };
        let stride = match self.ty(pointee, span)? {
            Ty::Void => 1,
            ty => ty.size(),
        };
        if stride % self.align(pointee) != 0 {
            self.may_misalign(self.align(pointee));
        }
        Ok(stride)
    }

    /// `pointer + sign * count`
    fn advance(&mut self, pointer: Typed, count: Expr, sign: i64, span: Span) -> Result<Typed> {
        let stride = sign * self.stride(pointer.ty, span)? as i64;
        let expr = self.offset(pointer.expr, count, stride)?;
        Ok(Typed { expr, ..pointer })
    }

    /// A pointer moved by `count` steps of `stride` bytes.
    pub(super) fn offset(&mut self, pointer: Expr, count: Expr, stride: i64) -> Result<Expr> {
        let (ty, span) = (pointer.ty.clone(), pointer.span);
        let count = index(count)?;
        Ok(match count.as_int() {
            Some(0) => pointer,
            _ => self.node(Kind::Offset(Box::new([pointer, count]), stride), ty, span),
        })
    }
}

/// `expr`, which must be a scalar integer.
pub(super) fn index(expr: Expr) -> Result<Expr> {
    match expr.ty {
        Ty::Number(scalar, 1) if !scalar.is_float() => Ok(expr),
        _ => refuse(expr.span, "expected an integer"),
    }
}
