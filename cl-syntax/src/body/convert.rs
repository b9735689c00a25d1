//! C's conversions between types (C99 6.3, OpenCL C 6.4).

use super::builder::int;
use super::builtin::constant::sampler_modes;
use super::tree::{Arithmetic, Comparison, Expr, Kind};
use super::ty::Ty;
use super::{Typed, Typer, refuse};
use crate::model::expr::{Number, Value};
use crate::model::types::{AddressSpace, Scalar, Type};
use crate::source::Span;
use crate::source::diagnostic::Result;

pub(super) fn number_of(expr: &Expr) -> Result<(Scalar, u8)> {
    match expr.ty.number() {
        Some(number) => Ok(number),
        None => refuse(expr.span, "expected a number or a vector"),
    }
}

/// The type that both operands of an arithmetic operator take.
pub(super) fn common_type(a: &Expr, b: &Expr, span: Span) -> Result<Ty> {
    let (scalar, lanes) = match (number_of(a)?, number_of(b)?) {
        ((a, 1), (b, 1)) => (Scalar::common(a, b), 1),
        (vector, (_, 1)) | ((_, 1), vector) => vector,
        (a, b) if a == b => a,
        _ => return refuse(span, "these vectors have different types"),
    };
    Ok(Ty::Number(scalar, lanes))
}

/// The literal for a constant.
pub(super) fn literal(number: Number, scalar: Scalar, span: Span) -> Expr {
    let kind = match number {
        Number::Int(value) => Kind::Int(value),
        Number::Float(value) => Kind::Float(value),
    };
    Expr::new(kind, Ty::scalar(scalar), span)
}

/// Whether `expr` is a null pointer constant.
pub(super) fn is_null(expr: &Expr) -> bool {
    matches!(
        (&expr.kind, &expr.ty),
        (Kind::Int(0), Ty::Number(..)) | (Kind::Zero, Ty::Pointer(_))
    )
}

impl Typer<'_> {
    /// `operand` as a value of type `to`, by a cast or as if by assignment.
    pub(super) fn convert(&mut self, operand: Typed, to: Type) -> Result<Typed> {
        let span = operand.expr.span;
        let ty = self.ty(to, span)?;
        let expr = match (&operand.expr.ty, &ty) {
            (_, Ty::Void) => Expr::new(Kind::Zero, ty, span),
            (_, Ty::Pointer(_)) if is_null(&operand.expr) => Expr::new(Kind::Zero, ty, span),
            (Ty::Pointer(_), &Ty::Pointer(space)) => {
                self.note_cast(operand.ty, to);
                self.rebase(operand.expr, space)?
            }
            (Ty::Number(..), Ty::Pointer(_)) => {
                return refuse(
                    span,
                    "a pointer made from an integer has no object to stay within",
                );
            }
            // `true` fills a vector with -1 here, but with 1 as an operand or in a literal.
            (Ty::Number(Scalar::Bool, 1), Ty::Number(_, 2..)) => {
                let one = self.cast(operand.expr, Ty::INT)?;
                let lane = self.arithmetic(Arithmetic::Sub, [int(0, span), one], span);
                self.cast(lane, ty)?
            }
            (Ty::Pointer(_), Ty::Number(Scalar::Bool, 1)) => {
                let test = self.truth(operand.expr)?;
                self.cast(test, ty)?
            }
            (Ty::Pointer(_), Ty::Number(_, 1)) if !ty.is_float() => {
                let bits = Kind::Bits(Box::new(operand.expr));
                let bits = self.node(bits, Ty::scalar(Scalar::Ulong), span);
                self.cast(bits, ty)?
            }
            (Ty::Number(_, 1), Ty::Sampler) => {
                match operand.expr.as_int().and_then(sampler_modes) {
                    Some(modes) => Expr::new(Kind::Int(modes), ty, span),
                    None => return refuse(span, "a sampler must be made of `CLK_` constants"),
                }
            }
            (&Ty::Number(_, from), &Ty::Number(_, lanes)) if from == 1 || from == lanes => {
                self.cast(operand.expr, ty)?
            }
            (from, _) if *from == ty => operand.expr,
            _ => {
                let [from, to] = [operand.ty, to].map(|ty| self.unit().type_name(ty));
                return refuse(span, format!("`{from}` does not convert to `{to}`"));
            }
        };
        Ok(Typed { expr, ty: to })
    }

    /// A number or a vector as one of type `to`. A scalar fills every lane.
    pub(super) fn cast(&mut self, expr: Expr, to: Ty) -> Result<Expr> {
        let ((from, from_lanes), span) = (number_of(&expr)?, expr.span);
        let Ty::Number(scalar, lanes) = to else {
            return refuse(span, "expected a number or a vector");
        };
        let constant = match expr.kind {
            Kind::Int(value) => Some(Number::Int(value)),
            Kind::Float(value) => Some(Number::Float(value)),
            _ => None,
        };
        if expr.ty == to {
            return Ok(expr);
        } else if from_lanes != lanes && from_lanes != 1 {
            return refuse(span, "these vectors have different lengths");
        } else if from_lanes != lanes {
            let lane = self.cast(expr, Ty::scalar(scalar))?;
            return Ok(self.node(Kind::Splat(Box::new(lane)), to, span));
        }
        let value = constant.map(|number| Value {
            number,
            ty: from,
            varies: false,
        });
        // A `half` constant is not rounded until the driver reads it.
        if let Some(value) = value
            .filter(|_| from != Scalar::Half)
            .and_then(|v| v.convert(scalar))
        {
            return Ok(literal(value.number, scalar, span));
        }
        let operand = match scalar {
            Scalar::Bool => self.is_non_zero(expr)?,
            _ => expr,
        };
        let kind = Kind::Convert(Box::new(operand), self.site());
        Ok(self.node(kind, to, span))
    }

    /// A scalar as a condition.
    pub(super) fn truth(&mut self, expr: Expr) -> Result<Expr> {
        let span = expr.span;
        match expr.ty {
            Ty::Pointer(_) => {
                let is_null = self.node(Kind::IsNull(Box::new(expr)), Ty::INT, span);
                Ok(self.not(is_null))
            }
            Ty::Number(scalar, 1) if scalar.is_float() => self.is_non_zero(expr),
            Ty::Number(_, 1) => Ok(expr),
            _ => refuse(span, "a condition must be a scalar"),
        }
    }

    /// `expr != 0`
    pub(super) fn is_non_zero(&mut self, expr: Expr) -> Result<Expr> {
        let span = expr.span;
        self.compare(Comparison::Ne, expr, int(0, span), span)
    }

    /// A pointer as one into `space`.
    pub(super) fn rebase(&mut self, pointer: Expr, space: AddressSpace) -> Result<Expr> {
        use AddressSpace::{Constant, Generic, Private};
        let span = pointer.span;
        let named = match (pointer.ty.clone(), space) {
            (Ty::Pointer(from), to) if from == to => return Ok(pointer),
            (Ty::Pointer(Generic), named) | (Ty::Pointer(named), Generic) if named != Constant => {
                named
            }
            _ => return refuse(span, "a pointer cannot move to this address space"),
        };
        self.out.habits.mixes_spaces |= named != Private;
        let kind = Kind::Rebase(Box::new(pointer));
        Ok(self.node(kind, Ty::Pointer(space), span))
    }

    /// A pointer as one to a number of type `to`, in the same address space.
    pub(super) fn repoint(&mut self, pointer: Typed, to: &Ty) -> Result<Typed> {
        let (Some(mut pointee), &Ty::Number(scalar, lanes)) = (self.pointee(pointer.ty), to) else {
            return refuse(pointer.expr.span, "expected a pointer");
        };
        pointee.kind = super::types::vector(scalar, lanes).kind;
        let ty = self.pointer_to(pointee);
        self.convert(pointer, ty)
    }

    /// Records what a conversion between pointers means for the memory behind them.
    fn note_cast(&mut self, from: Type, to: Type) {
        let (Some(from), Some(to)) = (self.pointee(from), self.pointee(to)) else {
            return;
        };
        let [a, b] = [from, to].map(|ty| self.unit().types.innermost(ty));
        let is_same = a.kind == b.kind || self.number(a).is_some_and(|a| Some(a) == self.number(b));
        self.out.habits.puns |= !is_same;
        if self.align(to) > self.align(from) {
            self.may_misalign(self.align(to));
        }
    }

    /// Records that a pointer which must have this alignment may lack it.
    pub(super) fn may_misalign(&mut self, align: u64) {
        let strictest = &mut self.out.habits.cast_alignment;
        *strictest = align.max(*strictest);
    }
}
