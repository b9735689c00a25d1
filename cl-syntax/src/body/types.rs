//! Shapes and sizes of types, and C's conversions between them (C99 6.3, OpenCL C 6.4).

use super::ir::{Expr, Int, Kind, Shape, Size};
use super::{Result, Typed, Typer, refuse};
use crate::table::Interval;
use crate::{AddressSpace, Extent, Scalar, Span, Std, Type, TypeKind};

/// A scalar, or a vector of `lanes`.
pub(super) fn vector(scalar: Scalar, lanes: u8) -> Type {
    match lanes {
        1 => scalar.into(),
        _ => TypeKind::Vector(scalar, lanes).into(),
    }
}

/// The integer type of `size` bytes.
pub(super) fn integer(size: u64, signed: bool) -> Scalar {
    Scalar::ELEMENTS[size.ilog2() as usize * 2 + usize::from(!signed)]
}

/// The integer promotions.
pub(super) fn promote(scalar: Scalar) -> Scalar {
    if scalar.is_float() || scalar.size() >= 4 {
        scalar
    } else {
        Scalar::Int
    }
}

/// The usual arithmetic conversions.
fn common(a: Scalar, b: Scalar) -> Scalar {
    let rank = |s: Scalar| (s.is_float(), s.size(), !s.is_signed());
    std::cmp::max_by_key(promote(a), promote(b), |&scalar| rank(scalar))
}

impl Typer<'_> {
    pub(super) fn shape(&self, ty: Type, span: Span) -> Result<Shape> {
        if let Some((scalar, lanes)) = self.number(ty) {
            return Ok(Int::of(scalar).map_or(Shape::Float(lanes), |int| Shape::Int(int, lanes)));
        }
        Ok(match ty.kind {
            TypeKind::Void => Shape::Void,
            TypeKind::Pointer(_) => Shape::Pointer,
            TypeKind::Array(..) => Shape::Array,
            TypeKind::Record(_) => Shape::Record,
            TypeKind::Image(_) => Shape::Image,
            TypeKind::Sampler => Shape::Int(Int::INT, 1),
            _ => return self.strange_type(ty, span),
        })
    }

    fn strange_type<T>(&self, ty: Type, span: Span) -> Result<T> {
        let name = self.unit().type_name(ty);
        refuse(span, format!("the type `{name}` is not understood"))
    }

    /// The element and lane count of an arithmetic type, with `size_t` and its kin as 64 bits.
    pub(super) fn number(&self, ty: Type) -> Option<(Scalar, u8)> {
        match ty.kind {
            TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) if scalar.is_address_sized() => {
                Some((integer(8, scalar.is_signed()), 1))
            }
            TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) => Some((scalar, 1)),
            TypeKind::Vector(scalar, lanes) => Some((scalar, lanes)),
            TypeKind::Enum(id) => {
                let types = &self.unit().types;
                let varies = types[id].enumerators.iter().any(|&e| types[e].varies);
                types[id].repr.filter(|_| !varies).map(|repr| (repr, 1))
            }
            _ => None,
        }
    }

    pub(super) fn expect_number(&self, operand: &Typed) -> Result<(Scalar, u8)> {
        match self.number(operand.ty) {
            Some(number) => Ok(number),
            None => refuse(operand.expr.span, "expected a number or a vector"),
        }
    }

    pub(super) fn pointee(&self, ty: Type) -> Option<Type> {
        match ty.kind {
            TypeKind::Pointer(pointee) => Some(self.unit().types[pointee]),
            _ => None,
        }
    }

    pub(super) fn pointer_to(&mut self, ty: Type) -> Type {
        TypeKind::Pointer(self.parser.unit.types.add(ty)).into()
    }

    /// The size of `ty` in bytes.
    pub(super) fn size(&mut self, ty: Type, span: Span) -> Result<Size> {
        let TypeKind::Array(element, Some(length)) = ty.kind else {
            return Ok(self.fixed_size(ty, span)?.into());
        };
        let mut size = self.size(self.unit().types[element], span)?;
        let length = self.length(length)?;
        size.factors.extend(length.factors);
        match size.fixed.checked_mul(length.fixed) {
            Some(fixed) => Ok(Size { fixed, ..size }),
            None => self.strange_type(ty, span),
        }
    }

    pub(super) fn length(&mut self, length: Extent) -> Result<Size> {
        Ok(match length.varying {
            None => length.value.into(),
            Some(expr) => Size {
                fixed: 1,
                factors: vec![self.constant(|typer| typer.integer(expr))?.expr],
            },
        })
    }

    /// The size of a type that no `param` changes.
    pub(super) fn fixed_size(&self, ty: Type, span: Span) -> Result<u64> {
        match self.unit().types.layout(ty) {
            Some(layout) if self.is_settled(ty, &mut 10_000) => Ok(layout.size),
            Some(_) => refuse(span, "the size of this type depends on a `param`"),
            None => self.strange_type(ty, span),
        }
    }

    /// Whether the width of addresses is all that the layout of `ty` depends on.
    fn is_settled(&self, ty: Type, budget: &mut u32) -> bool {
        let types = &self.unit().types;
        let varies = |ty| types.layout(ty).is_none_or(|layout| layout.varies);
        *budget = budget.saturating_sub(1);
        match ty.kind {
            _ if !varies(ty) => true,
            _ if *budget == 0 => false,
            TypeKind::Array(element, Some(length)) => {
                length.varying.is_none() && self.is_settled(types[element], budget)
            }
            TypeKind::Record(id) => {
                let mut fields = types[id].fields.iter();
                fields.clone().any(|field| varies(field.ty))
                    && fields.all(|field| self.is_settled(field.ty, budget))
            }
            _ => true,
        }
    }

    pub(super) fn align(&self, ty: Type) -> u64 {
        let types = &self.unit().types;
        let layout = types.layout(ty).or(types.layout(types.innermost(ty)));
        layout.map_or(1, |layout| layout.align)
    }

    /// The type that both operands of an arithmetic operator take.
    pub(super) fn common_type(&self, a: &Typed, b: &Typed, span: Span) -> Result<Type> {
        match (self.expect_number(a)?, self.expect_number(b)?) {
            ((a, 1), (b, 1)) => Ok(common(a, b).into()),
            ((scalar, lanes), (_, 1)) | ((_, 1), (scalar, lanes)) => Ok(vector(scalar, lanes)),
            (a, b) if a == b || (a.0.is_float() && b.0.is_float() && a.1 == b.1) => {
                Ok(vector(a.0, a.1))
            }
            _ => refuse(span, "these vectors have different types"),
        }
    }

    /// `operand` as a value of type `to`, by a cast or as if by assignment.
    pub(super) fn convert(&mut self, operand: Typed, to: Type) -> Result<Typed> {
        let span = operand.expr.span;
        let (from, shape) = (operand.expr.shape, self.shape(to, span)?);
        let is_sampler = |ty: Type| matches!(ty.kind, TypeKind::Sampler);
        let lanes_fit = from.lanes() == 1 || from.lanes() == shape.lanes();
        let kind = match (from, shape) {
            (_, Shape::Void) => Kind::Opaque(vec![operand.expr], None),
            _ if is_sampler(operand.ty) != is_sampler(to) || !lanes_fit => {
                return self.no_conversion(&operand, to);
            }
            (Shape::Pointer, Shape::Pointer) => return self.convert_pointer(operand, to),
            (Shape::Int(..), Shape::Pointer) => match operand.expr.kind {
                Kind::Int(0) => Kind::Null,
                _ => return refuse(span, "a pointer made from an integer is not understood"),
            },
            (Shape::Record | Shape::Image, _) if operand.ty.kind != to.kind => {
                return self.no_conversion(&operand, to);
            }
            // A scalar `true` fills a vector with -1.
            (Shape::Int(Int::BOOL, _), Shape::Int(_, 2..)) => {
                Kind::Opaque(vec![operand.expr], None)
            }
            _ if from == shape => operand.expr.kind,
            (Shape::Float(_), Shape::Float(_)) => return Ok(retyped(operand, shape, to)),
            (Shape::Int(..) | Shape::Float(_) | Shape::Pointer, Shape::Int(Int::BOOL, _)) => {
                Kind::Not(Box::new(Expr {
                    kind: Kind::Not(Box::new(operand.expr)),
                    shape,
                    span,
                }))
            }
            (Shape::Int(_, lanes), Shape::Int(int, _)) => match operand.expr.kind {
                Kind::Int(value)
                    if shape.lanes() == 1 && Interval::point(value).within(int.range()) =>
                {
                    Kind::Int(value)
                }
                _ if lanes == 1 => Kind::Convert(Box::new(operand.expr)),
                _ => return self.no_conversion(&operand, to),
            },
            (Shape::Int(..), Shape::Float(_))
            | (Shape::Float(_) | Shape::Pointer, Shape::Int(..)) => {
                Kind::Opaque(vec![operand.expr], None)
            }
            _ => return self.no_conversion(&operand, to),
        };
        let expr = Expr { kind, shape, span };
        Ok(Typed { expr, ty: to })
    }

    fn no_conversion<T>(&self, operand: &Typed, to: Type) -> Result<T> {
        let [from, to] = [operand.ty, to].map(|ty| self.unit().type_name(ty));
        let message = format!("the conversion from `{from}` to `{to}` is not understood");
        refuse(operand.expr.span, message)
    }

    fn convert_pointer(&mut self, operand: Typed, to: Type) -> Result<Typed> {
        let span = operand.expr.span;
        let (Some(source), Some(target)) = (self.pointee(operand.ty), self.pointee(to)) else {
            return self.no_conversion(&operand, to);
        };
        let is_fixed = |ty: Type| {
            ty.qualifiers.is_const || ty.qualifiers.space == Some(AddressSpace::Constant)
        };
        if is_fixed(source) && !is_fixed(target) {
            return refuse(span, "casting away `const` is not understood");
        }
        let space = match target.qualifiers.space {
            None if self.unit().std < Std::Cl20 => Some(AddressSpace::Private),
            Some(AddressSpace::Generic) => None,
            space => space,
        };
        let align = Some(self.align(target)).filter(|&align| align > self.align(source));
        let kind = Kind::Cast {
            pointer: Box::new(operand.expr),
            align: align.unwrap_or(1),
            space,
        };
        self.typed(kind, to, span)
    }
}

/// A float as one of another width, or in every lane of a vector.
fn retyped(operand: Typed, shape: Shape, ty: Type) -> Typed {
    let span = operand.expr.span;
    let kind = Kind::Opaque(vec![operand.expr], None);
    let expr = Expr { kind, shape, span };
    Typed { expr, ty }
}
