//! Types unary and binary operators, on numbers, vectors and pointers (OpenCL C 6.5).

use super::ir::{Arithmetic, Comparison, Expr, Kind, Shape};
use super::place::Operand;
use super::types::{integer, promote, vector};
use super::{Result, Typed, Typer, refuse};
use crate::table::{Interval, sampler};
use crate::{BinaryOp, ExprId, Scalar, Span, Type, TypeKind, UnaryOp};

impl Typer<'_> {
    pub(super) fn int(&self, value: i128, span: Span) -> Result<Typed> {
        self.typed(Kind::Int(value), Scalar::Int.into(), span)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: ExprId, span: Span) -> Result<Typed> {
        let (step, yields_old) = match op {
            UnaryOp::PreIncrement => (BinaryOp::Add, false),
            UnaryOp::PreDecrement => (BinaryOp::Sub, false),
            UnaryOp::PostIncrement => (BinaryOp::Add, true),
            UnaryOp::PostDecrement => (BinaryOp::Sub, true),
            UnaryOp::AddressOf | UnaryOp::Deref => {
                return match self.operand(operand)? {
                    Operand::Place(located) if op == UnaryOp::AddressOf => self.address(located),
                    _ => refuse(span, "the address of this is not understood"),
                };
            }
            UnaryOp::Plus | UnaryOp::Neg | UnaryOp::Not | UnaryOp::BitNot => {
                let value = self.value(operand)?;
                let [zero, ones] = [self.int(0, span)?, self.int(-1, span)?];
                return match op {
                    UnaryOp::Plus => self.binary(BinaryOp::Add, zero, value, span),
                    UnaryOp::Neg => self.binary(BinaryOp::Sub, zero, value, span),
                    UnaryOp::BitNot => self.binary(BinaryOp::Sub, ones, value, span),
                    _ if value.expr.shape.lanes() > 1 => {
                        self.binary(BinaryOp::Eq, value, zero, span)
                    }
                    _ => {
                        let test = Box::new(self.expect_test(value)?);
                        self.typed(Kind::Not(test), Scalar::Int.into(), span)
                    }
                };
            }
        };
        self.update(step, operand, self.int(1, span)?, yields_old, span)
    }

    /// `target op= value`
    pub(super) fn update(
        &mut self,
        op: BinaryOp,
        target: ExprId,
        value: Typed,
        yields_old: bool,
        span: Span,
    ) -> Result<Typed> {
        let target = self.target(target)?;
        let current = self.typed(Kind::Current, target.ty, span)?;
        let value = self.binary(op, current, value, span)?;
        let kind = Kind::Update {
            place: Box::new(target.place),
            value: Box::new(self.convert(value, target.ty)?.expr),
            yields_old,
        };
        self.typed(kind, target.ty, span)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: Typed, b: Typed, span: Span) -> Result<Typed> {
        let has_pointer = a.expr.shape == Shape::Pointer || b.expr.shape == Shape::Pointer;
        let arithmetic = match op {
            BinaryOp::And | BinaryOp::Or => return self.logical(op, a, b, span),
            BinaryOp::Lt => return self.compare(Comparison::Lt, a, b, span),
            BinaryOp::Le => return self.compare(Comparison::Le, a, b, span),
            BinaryOp::Gt => return self.compare(Comparison::Gt, a, b, span),
            BinaryOp::Ge => return self.compare(Comparison::Ge, a, b, span),
            BinaryOp::Eq => return self.compare(Comparison::Eq, a, b, span),
            BinaryOp::Ne => return self.compare(Comparison::Ne, a, b, span),
            BinaryOp::Add if b.expr.shape == Shape::Pointer => {
                return self.offset(b, a, false, span);
            }
            BinaryOp::Add | BinaryOp::Sub if has_pointer => {
                return self.offset(a, b, op == BinaryOp::Sub, span);
            }
            BinaryOp::BitOr if a.ty.kind == TypeKind::Sampler && a.ty.kind == b.ty.kind => {
                return self.sampler_modes(&a.expr, &b.expr, span);
            }
            BinaryOp::Shl => return self.shift(Arithmetic::Shl, a, b, span),
            BinaryOp::Shr => return self.shift(Arithmetic::Shr, a, b, span),
            BinaryOp::Add => Arithmetic::Add,
            BinaryOp::Sub => Arithmetic::Sub,
            BinaryOp::Mul => Arithmetic::Mul,
            BinaryOp::Div => Arithmetic::Div,
            BinaryOp::Rem => Arithmetic::Rem,
            BinaryOp::BitAnd => Arithmetic::And,
            BinaryOp::BitOr => Arithmetic::Or,
            BinaryOp::BitXor => Arithmetic::Xor,
        };
        let ty = self.common_type(&a, &b, span)?;
        self.arithmetic(arithmetic, [a, b], ty, span)
    }

    /// Converts both operands to `ty`, and applies `op` there.
    pub(super) fn arithmetic(
        &mut self,
        op: Arithmetic,
        [a, b]: [Typed; 2],
        ty: Type,
        span: Span,
    ) -> Result<Typed> {
        if let Shape::Float(_) = self.shape(ty, span)? {
            return self.opaque(vec![a.expr, b.expr], ty, span);
        }
        let operands = [self.convert(a, ty)?.expr, self.convert(b, ty)?.expr];
        self.typed(Kind::Arithmetic(op, Box::new(operands)), ty, span)
    }

    /// Only the low bits of a count matter, so it may take the type of what is shifted.
    fn shift(&mut self, op: Arithmetic, a: Typed, b: Typed, span: Span) -> Result<Typed> {
        let ((scalar, lanes), (count, count_lanes)) =
            (self.expect_number(&a)?, self.expect_number(&b)?);
        if scalar.is_float() || count.is_float() || (count_lanes > 1 && count_lanes != lanes) {
            return refuse(span, "this shift is not understood");
        }
        let ty = vector(if lanes == 1 { promote(scalar) } else { scalar }, lanes);
        let b = self.typed(Kind::Convert(Box::new(b.expr)), ty, span)?;
        self.arithmetic(op, [a, b], ty, span)
    }

    fn sampler_modes(&self, a: &Expr, b: &Expr, span: Span) -> Result<Typed> {
        match (&a.kind, &b.kind) {
            (Kind::Int(a), Kind::Int(b))
                if a & sampler::ADDRESSING == 0 || b & sampler::ADDRESSING == 0 =>
            {
                self.typed(Kind::Int(a | b), TypeKind::Sampler.into(), span)
            }
            _ => refuse(span, "this sampler is not understood"),
        }
    }

    /// The result of a test on values of type `ty`, after evaluating `operands`.
    pub(super) fn opaque_test(&self, operands: Vec<Expr>, ty: Type, span: Span) -> Result<Typed> {
        let (ty, range) = self.test_type(ty);
        self.typed(Kind::Opaque(operands, Some(range)), ty, span)
    }

    fn test_type(&self, operand: Type) -> (Type, Interval) {
        match self.number(operand) {
            Some((scalar, lanes @ 2..)) => (
                vector(integer(scalar.size(), true), lanes),
                Interval::new(-1, 0),
            ),
            _ => (Scalar::Int.into(), Interval::new(0, 1)),
        }
    }

    fn compare(&mut self, op: Comparison, a: Typed, b: Typed, span: Span) -> Result<Typed> {
        let (operands, ty) = match (a.expr.shape, b.expr.shape) {
            (Shape::Pointer, Shape::Pointer) => ([a.expr, b.expr], a.ty),
            (Shape::Pointer, _) => ([a.expr, self.convert(b, a.ty)?.expr], a.ty),
            (_, Shape::Pointer) => ([self.convert(a, b.ty)?.expr, b.expr], b.ty),
            _ => {
                let ty = self.common_type(&a, &b, span)?;
                if let Shape::Float(_) = self.shape(ty, span)? {
                    return self.opaque_test(vec![a.expr, b.expr], ty, span);
                }
                ([self.convert(a, ty)?.expr, self.convert(b, ty)?.expr], ty)
            }
        };
        let ty = self.test_type(ty).0;
        self.typed(Kind::Compare(op, Box::new(operands)), ty, span)
    }

    fn logical(&mut self, op: BinaryOp, a: Typed, b: Typed, span: Span) -> Result<Typed> {
        let is_and = op == BinaryOp::And;
        if a.expr.shape.lanes() == 1 && b.expr.shape.lanes() == 1 {
            let operands = Box::new([self.expect_test(a)?, self.expect_test(b)?]);
            let kind = if is_and { Kind::And } else { Kind::Or };
            return self.typed(kind(operands), Scalar::Int.into(), span);
        }
        // Vectors do not short-circuit.
        let ty = self.common_type(&a, &b, span)?;
        let (a, b) = (self.convert(a, ty)?, self.convert(b, ty)?);
        let a = self.compare(Comparison::Ne, a, self.int(0, span)?, span)?;
        let b = self.compare(Comparison::Ne, b, self.int(0, span)?, span)?;
        let op = if is_and {
            Arithmetic::And
        } else {
            Arithmetic::Or
        };
        self.arithmetic(op, [a, b], self.test_type(ty).0, span)
    }

    /// `pointer + count`, `pointer - count` or `pointer - pointer`.
    fn offset(&mut self, pointer: Typed, b: Typed, backwards: bool, span: Span) -> Result<Typed> {
        let stride = match self.pointee(pointer.ty) {
            Some(pointee) if pointee.kind == TypeKind::Void => 1.into(),
            Some(pointee) => {
                let stride = self.size(pointee, span)?;
                if stride.factors.is_empty() && stride.fixed % self.align(pointee) != 0 {
                    return refuse(span, "stepping over this type would misalign the pointer");
                }
                stride
            }
            None => return refuse(span, "expected a pointer"),
        };
        let count = b.expr.shape;
        let operands = Box::new([pointer.expr, b.expr]);
        match count {
            Shape::Pointer if backwards => {
                self.typed(Kind::Distance(operands, stride), Scalar::Long.into(), span)
            }
            Shape::Int(_, 1) if b.ty.kind != TypeKind::Sampler => {
                let kind = Kind::Offset {
                    operands,
                    stride,
                    backwards,
                };
                self.typed(kind, pointer.ty, span)
            }
            _ => refuse(span, "an index must be an integer"),
        }
    }
}
