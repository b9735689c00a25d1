//! Evaluates constant expressions with C's types (C99 6.3, 6.6).
//!
//! Integers wrap and shift counts are masked, as clang folds them for OpenCL C.

use std::cmp::Ordering;

use crate::lex::token::Origin;
use crate::model::expr::{
    BinaryOp, Binding, Designator, ExprId, ExprKind, Number, Query, UnaryOp, Value,
};
use crate::model::types::{Scalar, Type, TypeKind};
use crate::model::unit::Unit;
use crate::source::diagnostic::{Diagnostic, Result};

impl Scalar {
    /// `value` converted to this integer type.
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - 8 * self.size() as u32;
        match self {
            Scalar::Bool => (value != 0).into(),
            _ if self.is_signed() => (value << unused) >> unused,
            _ => ((value as u128) << unused >> unused) as i128,
        }
    }

    /// The value of this integer type that is nearest to `value`.
    pub(crate) fn saturate(self, value: i128) -> i128 {
        let values = 1 << (8 * self.size());
        let least = if self.is_signed() { -values / 2 } else { 0 };
        value.clamp(least, least + values - 1)
    }

    /// The type that an operand of this type has after the integer promotions.
    pub fn promote(self) -> Scalar {
        if !self.is_float() && self.size() < 4 {
            Scalar::Int
        } else {
            self
        }
    }

    /// The type in which C's usual arithmetic conversions combine `a` and `b`.
    pub fn common(a: Scalar, b: Scalar) -> Scalar {
        let rank = |ty: Scalar| {
            (
                ty.is_float(),
                ty.size(),
                !ty.is_signed(),
                !ty.is_address_sized(),
            )
        };
        let (a, b) = (a.promote(), b.promote());
        if rank(a) >= rank(b) { a } else { b }
    }

    /// The unsigned integer as wide as this signed one.
    pub(crate) fn unsigned(self) -> Scalar {
        match self {
            Scalar::Char => Scalar::Uchar,
            Scalar::Short => Scalar::Ushort,
            Scalar::Int => Scalar::Uint,
            Scalar::Long => Scalar::Ulong,
            other => other,
        }
    }

    /// `value` rounded to this floating type.
    pub(crate) fn round(self, value: f64) -> f64 {
        match self {
            Scalar::Double => value,
            Scalar::Half if value.abs() >= 65520.0 => f64::INFINITY.copysign(value),
            Scalar::Half => {
                // Ten bits after the leading one, and fewer below 2^-14.
                let leading = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
                let step = leading.max(1.0 / 16384.0) / 1024.0;
                (value / step).round_ties_even() * step
            }
            _ => (value as f32).into(),
        }
    }
}

impl Value {
    fn is_true(self) -> bool {
        self.number != Number::Int(0) && self.number != Number::Float(0.0)
    }

    /// This value as a `ty`, unless it is a floating number outside that integer's range.
    pub(crate) fn convert(self, ty: Scalar) -> Option<Value> {
        let number = match self.number {
            _ if ty == Scalar::Bool => Number::Int(self.is_true().into()),
            Number::Int(value) if ty == Scalar::Double => Number::Float(value as f64),
            Number::Int(value) if ty.is_float() => Number::Float(ty.round((value as f32).into())),
            Number::Int(value) => Number::Int(ty.wrap(value)),
            Number::Float(value) if ty.is_float() => Number::Float(ty.round(value)),
            Number::Float(value) => Number::Int(
                Some(value as i128).filter(|&whole| ty.wrap(whole) == whole && !value.is_nan())?,
            ),
        };
        Some(Value { number, ty, ..self })
    }
}

impl BinaryOp {
    /// Whether this comparison holds for operands in the given order. NaN is in none.
    pub(crate) fn accepts(self, order: Option<Ordering>) -> bool {
        match order {
            Some(Ordering::Less) => matches!(self, BinaryOp::Lt | BinaryOp::Le | BinaryOp::Ne),
            Some(Ordering::Equal) => matches!(self, BinaryOp::Le | BinaryOp::Ge | BinaryOp::Eq),
            Some(Ordering::Greater) => matches!(self, BinaryOp::Gt | BinaryOp::Ge | BinaryOp::Ne),
            None => self == BinaryOp::Ne,
        }
    }
}

impl Unit {
    /// The value of a constant expression.
    pub fn evaluate(&self, id: ExprId) -> std::result::Result<Value, Box<Diagnostic>> {
        self.fold(id, true)
    }

    /// The value of a variable of type `ty` that `init` initialises, if it can never have another.
    pub(crate) fn initial_value(&self, ty: Type, init: ExprId) -> Option<Value> {
        let scalar = self
            .scalar_of(ty)
            .filter(|_| ty.qualifiers.is_read_only() && !ty.qualifiers.is_volatile)?;
        self.evaluate(init).ok()?.convert(scalar)
    }

    fn scalar_of(&self, ty: Type) -> Option<Scalar> {
        match ty.kind {
            TypeKind::Scalar(scalar) => Some(scalar),
            TypeKind::Enum(id) => self.types[id].repr,
            _ => None,
        }
    }

    /// An operand that is not `used` matters only for its type, and may divide by zero.
    fn fold(&self, id: ExprId, used: bool) -> Result<Value> {
        let value = match self[id].kind {
            ExprKind::Unary(op, operand) => unary(op, self.fold(operand, used)?),
            ExprKind::Cast(ty, operand) => self
                .fold(operand, used)
                .map(|value| value.convert(self.scalar_of(ty)?))?,
            ExprKind::Binary(op, left, right) => {
                return self.fold_binary(op, self.fold(left, used)?, right, used);
            }
            ExprKind::Conditional(condition, yes, no) => {
                self.fold_choice(self.fold(condition, used)?, yes, no, used)?
            }
            _ => self.fold_leaf(id)?,
        };
        value.ok_or_else(|| self.not_constant(id))
    }

    fn fold_binary(&self, op: BinaryOp, left: Value, right: ExprId, used: bool) -> Result<Value> {
        let is_cut_short = matches!(
            (op, left.is_true()),
            (BinaryOp::And, false) | (BinaryOp::Or, true)
        );
        let mut value = self.fold(right, used && !is_cut_short)?;
        if matches!(op, BinaryOp::Div | BinaryOp::Rem)
            && value.number == Number::Int(0)
            && !left.ty.is_float()
        {
            if used {
                return Err(Diagnostic::new("division by zero in a constant")
                    .label(self[right].span, "this is 0")
                    .into());
            }
            value.number = Number::Int(1);
        }
        binary(op, left, value).ok_or_else(|| self.not_constant(right))
    }

    fn fold_choice(
        &self,
        condition: Value,
        yes: ExprId,
        no: ExprId,
        used: bool,
    ) -> Result<Option<Value>> {
        let holds = condition.is_true();
        let (yes, no) = (
            self.fold(yes, used && holds)?,
            self.fold(no, used && !holds)?,
        );
        let chosen = Value {
            varies: condition.varies || yes.varies || no.varies,
            ..if holds { yes } else { no }
        };
        Ok(chosen.convert(Scalar::common(yes.ty, no.ty)))
    }

    fn fold_leaf(&self, id: ExprId) -> Result<Option<Value>> {
        Ok(match self[id].kind {
            ExprKind::Int(value, ty, origin) => Some(Value {
                number: Number::Int(value),
                ty,
                varies: origin != Origin::Source,
            }),
            ExprKind::Float(value, ty, origin) => Some(Value {
                number: Number::Float(value),
                ty,
                varies: origin != Origin::Source,
            }),
            ExprKind::Name(_, Some(Binding::Enumerator(id))) => {
                let enumerator = &self.types[id];
                Some(Value {
                    number: Number::Int(enumerator.value),
                    ty: enumerator.ty,
                    varies: enumerator.varies,
                })
            }
            ExprKind::Name(_, Some(Binding::Variable(id))) => self[id].value,
            ExprKind::Name(_, Some(Binding::Local(..))) => self.local_constants.get(&id).copied(),
            ExprKind::OfType(query, ty) => Some(self.answer(query, ty, id)?),
            ExprKind::OfExpr(query, operand) => {
                // The width of a `param`'s literal may change with its value.
                let varies = matches!(self[operand].kind, ExprKind::Int(_, _, origin) if origin != Origin::Source);
                let value = self.answer(query, self.type_of(operand)?, id)?;
                Some(Value {
                    varies: varies || value.varies,
                    ..value
                })
            }
            ExprKind::OffsetOf(ty, ref path) => self.offset_of(ty, path),
            _ => None,
        })
    }

    fn answer(&self, query: Query, ty: Type, id: ExprId) -> Result<Value> {
        let layout = self
            .types
            .layout(ty)
            .ok_or_else(|| self.incomplete(ty, "an operand of `sizeof`", self[id].span))?;
        let number = match (query, ty.kind) {
            (Query::Size, TypeKind::Pointer(_)) => self.on_device(Scalar::SizeT).size(),
            (Query::Size, _) => layout.size,
            (Query::Align, _) => layout.align,
            (Query::VecStep, TypeKind::Vector(_, lanes)) => u64::from(lanes).next_power_of_two(),
            (Query::VecStep, _) => 1,
        };
        // The standard makes `vec_step` an `int`, but clang does not.
        Ok(Value {
            number: Number::Int(number.into()),
            ty: self.on_device(Scalar::SizeT),
            varies: layout.varies,
        })
    }

    fn offset_of(&self, mut ty: Type, path: &[Designator]) -> Option<Value> {
        let (mut offset, mut varies) = (0_i128, self.types.layout(ty)?.varies);
        for step in path {
            match (*step, ty.kind) {
                (Designator::Field(name), TypeKind::Record(record)) => {
                    let (field, within) = self.types.member(record, name)?;
                    (ty, offset) = (field.ty, offset + i128::from(within));
                }
                (Designator::Index(index), TypeKind::Array(element, _)) => {
                    let index = self.evaluate(index).ok()?;
                    let Number::Int(count) = index.number else {
                        return None;
                    };
                    ty = self.types[element];
                    offset += count * i128::from(self.types.layout(ty)?.size);
                    varies |= index.varies;
                }
                _ => return None,
            }
        }
        Some(Value {
            number: Number::Int(self.on_device(Scalar::SizeT).wrap(offset)),
            ty: self.on_device(Scalar::SizeT),
            varies,
        })
    }

    /// The type of a constant, or of an expression that names an object.
    pub(crate) fn type_of(&self, id: ExprId) -> Result<Type> {
        let ty = match self[id].kind {
            ExprKind::Name(_, Some(Binding::Variable(variable))) => Some(self[variable].ty),
            ExprKind::Name(_, Some(Binding::Local(_, ty)))
            | ExprKind::Cast(ty, _)
            | ExprKind::Vector(ty, _)
            | ExprKind::Compound(ty, _) => Some(ty),
            ExprKind::Index(base, _) | ExprKind::Unary(UnaryOp::Deref, base) => {
                match self.type_of(base)?.kind {
                    TypeKind::Array(element, _) | TypeKind::Pointer(element) => {
                        Some(self.types[element])
                    }
                    _ => None,
                }
            }
            ExprKind::Member(base, name) => match self.type_of(base)?.kind {
                TypeKind::Record(record) => {
                    self.types.member(record, name).map(|(field, _)| field.ty)
                }
                TypeKind::Vector(scalar, _)
                    if self[name].trim_start_matches(['s', 'S']).len() == 1 =>
                {
                    Some(scalar.into())
                }
                _ => None,
            },
            _ => Some(self.fold(id, false)?.ty.into()),
        };
        ty.ok_or_else(|| {
            Diagnostic::new("cannot tell the type of this expression")
                .label(self[id].span, "name the type instead")
                .into()
        })
    }

    fn not_constant(&self, id: ExprId) -> Box<Diagnostic> {
        let span = self[id].span;
        let ExprKind::Name(name, None) = self[id].kind else {
            return Diagnostic::new("expected a constant")
                .label(span, "use numbers, macros, enumerators and `sizeof`")
                .into();
        };
        let name = &self[name];
        let fix = format!(
            "define it above, or set it with `define({name} = ..)` or `param({name}: u32 = ..)`"
        );
        Diagnostic::new(format!("`{name}` is not defined"))
            .label(span, fix)
            .into()
    }
}

fn unary(op: UnaryOp, operand: Value) -> Option<Value> {
    let value = operand.convert(operand.ty.promote())?;
    let number = match (op, value.number) {
        (UnaryOp::Not, _) => {
            return Some(Value {
                number: Number::Int((!value.is_true()).into()),
                ty: Scalar::Int,
                ..value
            });
        }
        (UnaryOp::Plus, number) => number,
        (UnaryOp::Neg, Number::Float(float)) => Number::Float(-float),
        (UnaryOp::Neg, Number::Int(int)) => Number::Int(value.ty.wrap(-int)),
        (UnaryOp::BitNot, Number::Int(int)) => Number::Int(value.ty.wrap(!int)),
        _ => return None,
    };
    Some(Value { number, ..value })
}

/// `left op right`, unless the operator takes no such operands. An integer divisor is not zero.
fn binary(op: BinaryOp, left: Value, right: Value) -> Option<Value> {
    use BinaryOp::*;
    let varies = left.varies || right.varies;
    let truth = |holds: bool| {
        Some(Value {
            number: Number::Int(holds.into()),
            ty: Scalar::Int,
            varies,
        })
    };
    let ty = if matches!(op, Shl | Shr) && !right.ty.is_float() {
        left.ty.promote()
    } else {
        Scalar::common(left.ty, right.ty)
    };
    let number = match (op, left.convert(ty)?.number, right.convert(ty)?.number) {
        (And, ..) => return truth(left.is_true() && right.is_true()),
        (Or, ..) => return truth(left.is_true() || right.is_true()),
        (Lt | Gt | Le | Ge | Eq | Ne, Number::Int(a), Number::Int(b)) => {
            return truth(op.accepts(Some(a.cmp(&b))));
        }
        (Lt | Gt | Le | Ge | Eq | Ne, Number::Float(a), Number::Float(b)) => {
            return truth(op.accepts(a.partial_cmp(&b)));
        }
        (_, Number::Int(a), Number::Int(b)) => Number::Int(ty.wrap(match op {
            Mul => a.wrapping_mul(b),
            Div => a.checked_div(b)?,
            Rem => a.checked_rem(b)?,
            Add => a + b,
            Sub => a - b,
            Shl => a << (b & (8 * i128::from(ty.size()) - 1)),
            Shr => a >> (b & (8 * i128::from(ty.size()) - 1)),
            BitAnd => a & b,
            BitXor => a ^ b,
            _ => a | b,
        })),
        (Mul, Number::Float(a), Number::Float(b)) => Number::Float(ty.round(a * b)),
        (Div, Number::Float(a), Number::Float(b)) => Number::Float(ty.round(a / b)),
        (Add, Number::Float(a), Number::Float(b)) => Number::Float(ty.round(a + b)),
        (Sub, Number::Float(a), Number::Float(b)) => Number::Float(ty.round(a - b)),
        _ => return None,
    };
    Some(Value { number, ty, varies })
}
