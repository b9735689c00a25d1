//! Types lvalues: variables, dereferences, elements, members and swizzles.

use super::ir::{Kind, Path, Place, Shape};
use super::types::vector;
use super::{Result, Typed, Typer, refuse};
use crate::{
    AddressSpace, BinaryOp, Binding, ExprId, ExprKind, Qualifiers, RecordId, Span, Symbol, Type,
    TypeKind, UnaryOp, VariableId,
};

/// The largest record outside a variable. Only variables count towards the limit on private memory.
const TEMPORARY_BYTES: u64 = 4096;

/// An lvalue with its type in the source.
pub(super) struct Located {
    pub place: Place,
    pub ty: Type,
    /// Whether packing may have left it misaligned for its type.
    pub packed: bool,
}

/// What an expression is before its context asks for a value.
pub(super) enum Operand {
    Place(Located),
    Value(Typed),
}

impl Typer<'_> {
    pub(super) fn operand(&mut self, id: ExprId) -> Result<Operand> {
        let expr = &self.parser.unit[id];
        let span = expr.span;
        let located = match expr.kind {
            ExprKind::Name(_, Some(Binding::Local(number, ty))) => {
                match self.slot_of.get(number as usize) {
                    Some(&slot) => self.located(Path::Slot(slot), ty, span)?,
                    None => return refuse(span, "this name is not understood"),
                }
            }
            ExprKind::Name(_, Some(Binding::Variable(id))) => self.global(id, span)?,
            ExprKind::Unary(UnaryOp::Deref, pointer) => {
                let pointer = self.value(pointer)?;
                self.dereference(pointer, span)?
            }
            ExprKind::Index(base, index) => return self.index(base, index, span),
            ExprKind::Member(base, name) => return self.member(base, name, span),
            _ => {
                let value = self.rvalue(id)?;
                let is_temporary = value.expr.shape == Shape::Record
                    && !matches!(value.expr.kind, Kind::Assign(..));
                if is_temporary && self.fixed_size(value.ty, span)? > TEMPORARY_BYTES {
                    return refuse(
                        span,
                        format!("this temporary takes over {TEMPORARY_BYTES} bytes"),
                    );
                }
                return Ok(Operand::Value(value));
            }
        };
        Ok(Operand::Place(located))
    }

    /// An lvalue that is about to be stored to.
    pub(super) fn target(&mut self, id: ExprId) -> Result<Located> {
        match self.operand(id)? {
            Operand::Place(target) if target.ty.qualifiers.is_const => {
                refuse(target.place.span, "this is `const`, and cannot be assigned")
            }
            Operand::Place(target) if target.place.shape != Shape::Array => {
                if let Path::Slot(slot) = target.place.path {
                    self.assigned.push(slot);
                }
                Ok(target)
            }
            _ => refuse(self.unit()[id].span, "this cannot be assigned"),
        }
    }

    /// The value of an operand, with an array as a pointer to its start.
    pub(super) fn load(&mut self, operand: Operand) -> Result<Typed> {
        let located = match operand {
            Operand::Value(value) => return Ok(value),
            Operand::Place(located) => located,
        };
        if let TypeKind::Array(element, _) = located.ty.kind {
            let ty = inherit(self.unit().types[element], located.ty.qualifiers);
            return self.address(Located { ty, ..located });
        }
        let span = located.place.span;
        self.typed(Kind::Load(Box::new(located.place)), located.ty, span)
    }

    pub(super) fn address(&mut self, located: Located) -> Result<Typed> {
        let (span, align) = (located.place.span, self.align(located.ty));
        if !located.place.lanes.is_empty() {
            return refuse(span, "a vector's component has no address");
        }
        let ty = self.pointer_to(located.ty);
        let address = self.typed(Kind::Address(Box::new(located.place)), ty, span)?;
        if !located.packed {
            return Ok(address);
        }
        let (pointer, space) = (Box::new(address.expr), None);
        self.typed(
            Kind::Cast {
                pointer,
                align,
                space,
            },
            ty,
            span,
        )
    }

    pub(super) fn dereference(&mut self, pointer: Typed, span: Span) -> Result<Located> {
        match self.pointee(pointer.ty) {
            Some(ty) => self.located(Path::Deref(pointer.expr), ty, span),
            None => refuse(span, "this is not a pointer or an array"),
        }
    }

    fn located(&self, path: Path, ty: Type, span: Span) -> Result<Located> {
        let size = match ty.kind {
            TypeKind::Array(..) | TypeKind::Image(_) | TypeKind::Sampler => 0,
            _ => self.fixed_size(ty, span)?,
        };
        let place = Place {
            path,
            shape: self.shape(ty, span)?,
            size,
            lanes: Vec::new(),
            span,
        };
        let packed = false;
        Ok(Located { place, ty, packed })
    }

    fn global(&mut self, id: VariableId, span: Span) -> Result<Located> {
        let global = self.unit()[id].clone();
        self.allow_attributes(&global.attributes)?;
        let mut variable = self.variable(global.name, global.ty, global.span, global.init)?;
        variable.elements = variable.elements.filter(|_| !self.has_long_long(id));
        if variable.space == AddressSpace::Private {
            variable.space = match variable.is_const {
                true => AddressSpace::Constant,
                false => AddressSpace::Global,
            };
        }
        let name = global.name;
        let declarations = self.unit().variables.iter().filter(|v| v.name == name);
        let is_extern = self.unit().tokens[global.tokens.start..global.tokens.end]
            .iter()
            .take_while(|token| !token.is_word(name))
            .any(|token| token.is_word(crate::kw::EXTERN));
        if is_extern || declarations.count() > 1 || global.ty.kind == TypeKind::Sampler {
            return refuse(span, "this variable's definition is not understood");
        }
        self.located(Path::Global(id, Box::new(variable)), global.ty, span)
    }

    fn index(&mut self, base: ExprId, index: ExprId, span: Span) -> Result<Operand> {
        let base = match self.operand(base)? {
            Operand::Place(array) => match array.ty.kind {
                TypeKind::Array(element, Some(length)) => {
                    let ty = inherit(self.unit().types[element], array.ty.qualifiers);
                    let path = Path::Element {
                        array: Box::new(array.place.path),
                        index: self.integer(index)?.expr,
                        length: self.length(length)?,
                        stride: self.size(ty, span)?,
                    };
                    let mut element = self.located(path, ty, span)?;
                    element.packed = array.packed;
                    return Ok(Operand::Place(element));
                }
                _ => Operand::Place(array),
            },
            value => value,
        };
        let (base, index) = (self.load(base)?, self.value(index)?);
        if base.expr.shape != Shape::Pointer && index.expr.shape != Shape::Pointer {
            return refuse(span, "only pointers and arrays can be indexed");
        }
        let pointer = self.binary(BinaryOp::Add, base, index, span)?;
        self.dereference(pointer, span).map(Operand::Place)
    }

    fn member(&mut self, base: ExprId, name: Symbol, span: Span) -> Result<Operand> {
        let base = self.operand(base)?;
        let outer = match &base {
            Operand::Place(located) => located.ty,
            Operand::Value(value) => value.ty,
        };
        let missing = |typer: &Self| {
            let (ty, name) = (typer.unit().type_name(outer), &typer.unit()[name]);
            refuse(span, format!("`{ty}` has no member `{name}`"))
        };
        match outer.kind {
            TypeKind::Vector(scalar, count) => {
                let Some(lanes) = swizzle(&self.unit()[name], count) else {
                    return missing(self);
                };
                let ty = inherit(vector(scalar, lanes.len() as u8), outer.qualifiers);
                match base {
                    Operand::Place(mut located) => {
                        let earlier = &located.place.lanes;
                        let through = |&lane: &u8| *earlier.get(lane as usize).unwrap_or(&lane);
                        located.place.lanes = lanes.iter().map(through).collect();
                        Ok(Operand::Place(Located { ty, ..located }))
                    }
                    Operand::Value(value) => {
                        let kind = Kind::Swizzle(Box::new(value.expr), lanes);
                        self.typed(kind, ty, span).map(Operand::Value)
                    }
                }
            }
            TypeKind::Record(record) => {
                let Some((field, offset)) = self.unit().types.member(record, name) else {
                    return missing(self);
                };
                let ty = inherit(field.ty, outer.qualifiers);
                let (record_size, size) =
                    (self.fixed_size(outer, span)?, self.fixed_size(ty, span)?);
                let located = match base {
                    Operand::Place(located) => located,
                    Operand::Value(_) if matches!(ty.kind, TypeKind::Array(..)) => {
                        return refuse(span, "an array in a temporary is not understood");
                    }
                    Operand::Value(value) => {
                        let kind = Kind::Field(Box::new(value.expr), offset, size);
                        return self.typed(kind, ty, span).map(Operand::Value);
                    }
                };
                let next = self.next_member(record, name, offset + size);
                let path = Path::Member {
                    record: Box::new(located.place.path),
                    offset,
                    padding: next.unwrap_or(record_size).saturating_sub(offset + size),
                    is_last: next.is_none(),
                };
                let mut member = self.located(path, ty, span)?;
                let align = self.align(ty);
                member.packed = located.packed || offset % align != 0 || self.align(outer) < align;
                Ok(Operand::Place(member))
            }
            _ => missing(self),
        }
    }

    /// Where the padding stops that follows the member `name`, which ends at `end`. `None` if
    /// it lasts to the end of the record.
    fn next_member(&self, record: RecordId, name: Symbol, end: u64) -> Option<u64> {
        let record = &self.unit().types[record];
        match record.fields.iter().position(|f| f.name == Some(name)) {
            Some(index) if !record.is_union => record.fields.get(index + 1).map(|f| f.offset),
            _ => Some(end),
        }
    }
}

/// The type of a part of an object with these qualifiers.
fn inherit(mut ty: Type, outer: Qualifiers) -> Type {
    ty.qualifiers.is_const |= outer.is_const;
    ty.qualifiers.space = outer.space.or(ty.qualifiers.space);
    ty
}

/// The lanes that `name` picks from a vector of `count` (OpenCL C 6.3.7).
fn swizzle(name: &str, count: u8) -> Option<Vec<u8>> {
    let half = count.next_power_of_two() / 2;
    let letters =
        |set: &str| -> Option<Vec<u8>> { name.chars().map(|c| Some(set.find(c)? as u8)).collect() };
    let lanes: Vec<u8> = match name {
        "lo" => (0..half).collect(),
        "hi" => (half..2 * half).collect(),
        "even" => (0..half).map(|lane| 2 * lane).collect(),
        "odd" => (0..half).map(|lane| 2 * lane + 1).collect(),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => {
                let lanes = digits.chars().map(|c| Some(c.to_digit(16)? as u8));
                lanes.collect::<Option<_>>()?
            }
            None => letters("xyzw").or_else(|| letters("rgba"))?,
        },
    };
    let is_valid = matches!(lanes.len(), 1..=4 | 8 | 16) && lanes.iter().all(|&lane| lane < count);
    is_valid.then_some(lanes)
}
