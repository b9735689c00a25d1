//! Turns the types of the source into those of the tree.

use std::sync::Arc;

use super::tree::Expr;
use super::ty::{Record, Ty, integer};
use super::{Typed, Typer, refuse};
use crate::model::types::{Access, AddressSpace, Qualifiers, RecordId, Scalar, Type, TypeKind};
use crate::source::Span;
use crate::source::diagnostic::Result;
use crate::source::options::Std;

/// A scalar, or a vector of `lanes`.
pub(super) fn vector(scalar: Scalar, lanes: u8) -> Type {
    match lanes {
        1 => scalar.into(),
        _ => TypeKind::Vector(scalar, lanes).into(),
    }
}

/// A number or a vector with the type that it has in the tree, or else nothing.
pub(super) fn plain(expr: Expr) -> Typed {
    let number = expr.ty.number();
    let ty = number.map_or(TypeKind::Void.into(), |(scalar, lanes)| {
        vector(scalar, lanes)
    });
    Typed { expr, ty }
}

/// The type of a part of an object with these qualifiers.
pub(super) fn inherit(mut ty: Type, outer: Qualifiers) -> Type {
    ty.qualifiers.is_const |= outer.is_const;
    ty.qualifiers.is_volatile |= outer.is_volatile;
    ty.qualifiers.space = outer.space.or(ty.qualifiers.space);
    ty
}

impl Typer<'_> {
    pub(super) fn ty(&mut self, ty: Type, span: Span) -> Result<Ty> {
        if let Some((scalar, lanes)) = self.number(ty) {
            return Ok(Ty::Number(scalar, lanes));
        }
        Ok(match ty.kind {
            TypeKind::Void => Ty::Void,
            TypeKind::Pointer(pointee) => Ty::Pointer(self.space(self.unit().types[pointee])),
            TypeKind::Array(element, length) => {
                let element = self.unit().types[element];
                let lowered = self.ty(element, span)?;
                let layout = self.unit().types.layout(element);
                if layout.is_some_and(|layout| layout.size % layout.align != 0) {
                    return self.strange_type(ty, span);
                }
                Ty::Array(Arc::new(lowered), length.map_or(0, |length| length.value))
            }
            TypeKind::Record(id) => Ty::Record(self.record(id, ty, span)?),
            TypeKind::Image(kind) => {
                Ty::Image(kind, ty.qualifiers.access.unwrap_or(Access::ReadOnly))
            }
            TypeKind::Sampler => Ty::Sampler,
            _ => return self.strange_type(ty, span),
        })
    }

    fn record(&mut self, id: RecordId, ty: Type, span: Span) -> Result<Arc<Record>> {
        if let Some(known) = self.bodies.records.get(&id) {
            return Ok(known.clone());
        }
        let source = self.unit().types[id].clone();
        let Some(layout) = source.layout else {
            return self.strange_type(ty, span);
        };
        let mut members = Vec::new();
        for field in &source.fields {
            members.push((field.offset, self.ty(field.ty, field.span)?));
        }
        let record = Arc::new(Record {
            id,
            is_union: source.is_union,
            size: layout.size,
            align: layout.align,
            members,
        });
        self.bodies.records.insert(id, record.clone());
        Ok(record)
    }

    fn strange_type<T>(&self, ty: Type, span: Span) -> Result<T> {
        let name = self.unit().type_name(ty);
        refuse(span, format!("the type `{name}` is not understood"))
    }

    /// The address space of a pointer to `pointee`.
    pub(super) fn space(&self, pointee: Type) -> AddressSpace {
        match pointee.qualifiers.space {
            None if self.unit().std < Std::Cl20 => AddressSpace::Private,
            space => space.unwrap_or(AddressSpace::Generic),
        }
    }

    /// The element and lane count of a type that is a number in the tree. So are events, which
    /// hold nothing since a copy is done at once, and the orders and scopes of atomics.
    pub(super) fn number(&self, ty: Type) -> Option<(Scalar, u8)> {
        match ty.kind {
            TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) if scalar.is_address_sized() => {
                Some((integer(8, scalar.is_signed()), 1))
            }
            TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) => Some((scalar, 1)),
            TypeKind::Vector(scalar, lanes) => Some((scalar, lanes)),
            TypeKind::Enum(id) => self.unit().types[id].repr.map(|repr| (repr, 1)),
            TypeKind::Event => Some((Scalar::Uint, 1)),
            TypeKind::Opaque(name) if self.unit()[name].starts_with("memory_") => {
                Some((Scalar::Uint, 1))
            }
            _ => None,
        }
    }

    /// `size_t`, or else `ptrdiff_t`.
    pub(super) fn address_sized(&self, signed: bool) -> Scalar {
        integer(self.unit().on_device(Scalar::SizeT).size(), signed)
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

    /// The alignment of `ty`, which a typedef may have changed.
    pub(super) fn align(&self, ty: Type) -> u64 {
        let types = &self.unit().types;
        let layout = types.layout(ty).or(types.layout(types.innermost(ty)));
        let number = self.number(types.innermost(ty));
        layout.map_or(number.map_or(1, |number| number.0.size()), |layout| {
            layout.align
        })
    }
}
