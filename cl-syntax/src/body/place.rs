//! Types lvalues: variables, dereferences, elements, members and swizzles.

use super::builder::{int, read};
use super::declare::Local;
use super::mistake::Basis;
use super::operator::index;
use super::tree::{Expr, Kind, Place, Pointee, Root, Step, Stmt};
use super::ty::Ty;
use super::types::{inherit, vector};
use super::{Typed, Typer, refuse};
use crate::lex::symbol::Symbol;
use crate::model::expr::{Binding, ExprId, ExprKind, UnaryOp};
use crate::model::types::{RecordId, Type, TypeKind};
use crate::source::Span;
use crate::source::diagnostic::Result;

/// An lvalue with its type in the source. Nothing about it has been checked yet.
#[derive(Clone)]
pub(super) struct Located {
    pub place: Place,
    pub ty: Type,
    /// The index of one of the place's lanes, if that is not a constant.
    pub lane: Option<Expr>,
    /// Whether packing may have left it misaligned for its type.
    pub packed: bool,
}

impl Located {
    pub fn new(mut place: Place, ty: Type) -> Located {
        place.is_volatile = ty.qualifiers.is_volatile;
        Located {
            place,
            ty,
            lane: None,
            packed: false,
        }
    }

    /// Moves to a part of it.
    pub fn enter(&mut self, step: Step, lowered: Ty, ty: Type) {
        self.ty = inherit(ty, self.ty.qualifiers);
        self.place.steps.push(step);
        self.place.is_volatile = self.ty.qualifiers.is_volatile;
        (self.place.size, self.place.ty) = (lowered.size(), lowered);
    }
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
        let named = match expr.kind {
            ExprKind::Name(_, Some(Binding::Local(number, _))) => {
                match self.locals.get(number as usize) {
                    Some(local) => local.clone(),
                    None => return refuse(span, "this name is not understood"),
                }
            }
            ExprKind::Name(_, Some(Binding::Variable(id))) => self.global(id, span)?,
            ExprKind::String(ref bytes) => self.string(&bytes.clone(), span),
            ExprKind::Compound(ty, list) => self.compound_literal(ty, list, span)?,
            ExprKind::Unary(UnaryOp::Deref, pointer) => {
                let pointer = self.value(pointer)?;
                self.vet_base(&pointer, span);
                return self.dereference(pointer, None, span).map(Operand::Place);
            }
            ExprKind::Index(base, index) => return self.subscript(base, index, span),
            ExprKind::Member(base, name) => return self.member(base, name, span),
            _ => return self.rvalue(id).map(Operand::Value),
        };
        Ok(match named {
            Local::Object(mut located) => {
                located.place.span = span;
                Operand::Place(*located)
            }
            Local::Alias(value) if value.expr.ty == Ty::Void => {
                return refuse(span, "this variable is defined through itself");
            }
            Local::Alias(mut value) => {
                value.expr.span = span;
                Operand::Value(value)
            }
        })
    }

    /// `pointer[index]`
    pub(super) fn dereference(
        &mut self,
        pointer: Typed,
        index: Option<Expr>,
        span: Span,
    ) -> Result<Located> {
        let Some(ty) = self.pointee(pointer.ty) else {
            return refuse(span, "this is not a pointer or an array");
        };
        let (lowered, stride) = (self.ty(ty, span)?, self.stride(pointer.ty, span)?);
        let pointee = Pointee {
            pointer: self.out.simple(pointer.expr),
            index: index.map(|index| self.out.simple(index)),
            ty: lowered.clone(),
            stride,
            align: self.align(ty).min(lowered.align()),
            packing: None,
        };
        let place = Place {
            root: Root::Pointer(Box::new(pointee)),
            steps: Vec::new(),
            size: lowered.size(),
            ty: lowered,
            lanes: Vec::new(),
            wanted: None,
            is_volatile: false,
            span,
        };
        Ok(Located::new(place, ty))
    }

    /// A value as a place that holds it.
    fn materialize(&mut self, operand: Operand) -> Located {
        match operand {
            Operand::Place(located) => located,
            Operand::Value(Typed { expr, ty }) => {
                let (id, span) = (self.out.temporary(expr.ty.clone()), expr.span);
                self.out.push(Stmt::Let(id, expr));
                Located::new(self.out.place(id, span), ty)
            }
        }
    }

    fn subscript(&mut self, base: ExprId, subscript: ExprId, span: Span) -> Result<Operand> {
        let base = self.operand(base)?;
        let outer = base.ty();
        let mut located = match outer.kind {
            TypeKind::Vector(..) => self.materialize(base),
            TypeKind::Array(_, Some(length)) if length.value > 0 => self.materialize(base),
            _ => {
                let (mut base, mark) = (self.load(base)?, self.out.mark());
                let mut other = self.value(subscript)?;
                self.out.protect(&mut base.expr, mark);
                if matches!(other.expr.ty, Ty::Pointer(_)) {
                    std::mem::swap(&mut base, &mut other);
                }
                self.vet_base(&base, span);
                self.vet_integer(&other, "an index");
                let element = self.dereference(base, Some(index(other.expr)?), span);
                return element.map(Operand::Place);
            }
        };
        let position = self.value(subscript)?;
        self.vet_integer(&position, "an index");
        let position = index(position.expr)?;
        // A constant index is always within its array, so that reading there needs no check.
        let position = match (&located.place.ty, position.as_int()) {
            (&Ty::Array(_, length), Some(at)) if !(0..length.into()).contains(&at) => {
                self.out.save(position)
            }
            _ => self.out.simple(position),
        };
        located.place.span = span;
        match (outer.kind, located.place.ty.clone()) {
            (TypeKind::Array(element, _), Ty::Array(lowered, _)) => {
                let (index, stride) = (position, lowered.size());
                let element = self.unit().types[element];
                located.enter(Step::Element { index, stride }, (*lowered).clone(), element);
            }
            (TypeKind::Vector(scalar, count), _) => {
                located.ty = inherit(scalar.into(), outer.qualifiers);
                match position
                    .as_int()
                    .filter(|lane| (0..count.into()).contains(lane))
                {
                    Some(lane) => pick(&mut located.place, &[lane as u8]),
                    None => located.lane = Some(position),
                }
            }
            _ => return refuse(span, "this is not a pointer or an array"),
        }
        Ok(Operand::Place(located))
    }

    fn member(&mut self, base: ExprId, name: Symbol, span: Span) -> Result<Operand> {
        let base = self.operand(base)?;
        let outer = base.ty();
        match outer.kind {
            TypeKind::Vector(scalar, count) => {
                if let Some(lanes) = swizzle(&self.unit()[name], count) {
                    let ty = inherit(vector(scalar, lanes.len() as u8), outer.qualifiers);
                    return self.pick_lanes(base, &lanes, ty, span);
                }
            }
            TypeKind::Record(record) => {
                if let Some(path) = self.member_path(record, name) {
                    let mut located = self.materialize(base);
                    located.place.span = span;
                    for index in path {
                        self.enter_member(&mut located, index);
                    }
                    return Ok(Operand::Place(located));
                }
            }
            _ => {}
        }
        self.no_member(outer, name, span)
    }

    /// A swizzle. The fourth lane of a 3-vector, which `.hi` and `.odd` name, reads as zero and
    /// ignores stores.
    fn pick_lanes(&mut self, base: Operand, lanes: &[u8], ty: Type, span: Span) -> Result<Operand> {
        let is_past_end = matches!(base.ty().kind, TypeKind::Vector(_, 3)) && lanes.contains(&3);
        let mut whole = match base {
            Operand::Place(mut located) => {
                pick(&mut located.place, lanes);
                located.place.span = span;
                return Ok(Operand::Place(Located { ty, ..located }));
            }
            base => self.load(base)?.expr,
        };
        if is_past_end {
            whole = self.widen(whole)?;
        }
        let kind = Kind::Swizzle(Box::new(whole), lanes.to_vec());
        self.typed(kind, ty, span).map(Operand::Value)
    }

    /// A 3-vector with a fourth lane of zero. Any other value is returned as it is.
    pub(super) fn widen(&mut self, expr: Expr) -> Result<Expr> {
        let (Ty::Number(scalar, 3), span) = (expr.ty.clone(), expr.span) else {
            return Ok(expr);
        };
        self.vector(Ty::Number(scalar, 4), vec![expr, int(0, span)], span)
    }

    /// The indices that lead to the member `name`, through anonymous members.
    pub(super) fn member_path(&self, record: RecordId, name: Symbol) -> Option<Vec<usize>> {
        let mut fields = self.unit().types[record].fields.iter().enumerate();
        fields.find_map(|(index, field)| match (field.name, field.ty.kind) {
            (None, TypeKind::Record(inner)) => {
                let rest = self.member_path(inner, name)?;
                Some([index].into_iter().chain(rest).collect())
            }
            _ => (field.name == Some(name)).then(|| vec![index]),
        })
    }

    /// Moves from a record to its member with this index.
    pub(super) fn enter_member(&mut self, located: &mut Located, index: usize) {
        let Ty::Record(record) = located.place.ty.clone() else {
            return;
        };
        let ty = self.unit().types[record.id].fields[index].ty;
        let (offset, lowered) = record.members[index].clone();
        let end = offset + lowered.size();
        let next = match record.is_union {
            true => Some(end),
            false => record.members.get(index + 1).map(|next| next.0),
        };
        let step = Step::Member {
            index,
            offset,
            padding: next.unwrap_or(record.size).saturating_sub(end),
            is_last: next.is_none(),
        };
        self.out.habits.puns |= record.is_union && located.place.pointer().is_some();
        let align = self.align(ty);
        located.packed |= offset % align != 0 || self.align(located.ty) < align;
        located.enter(step, lowered, ty);
    }

    /// `&located`
    pub(super) fn address(&mut self, located: Located) -> Result<Typed> {
        let Located { place, mut ty, .. } = located;
        if !place.lanes.is_empty() || located.lane.is_some() {
            let message = "a vector's component has no address";
            return self.reject(Basis::Types, place.span, message, "copy it to a variable");
        }
        let mut object = place.root.clone();
        let (mut pointer, mut outer) = match &mut object {
            Root::Pointer(pointee) => {
                let index = pointee.index.take().unwrap_or(int(0, place.span));
                let pointer = self.offset(pointee.pointer.clone(), index, pointee.stride as i64)?;
                (pointer, pointee.ty.clone())
            }
            root => {
                let variable = self.variable_of(root).clone();
                if let Root::Variable(id) = root {
                    self.out.variables[id.0 as usize].escapes = true;
                }
                if matches!(variable.ty, Ty::Image(..) | Ty::Sampler) {
                    return refuse(place.span, "this has no address");
                }
                let kind = Kind::Address(root.clone());
                (
                    Expr::new(kind, Ty::Pointer(variable.space), place.span),
                    variable.ty,
                )
            }
        };
        for step in place.steps {
            let (count, stride, inner) = match (step, &outer) {
                (Step::Member { index, offset, .. }, Ty::Record(record)) => {
                    self.out.habits.puns |= record.is_union;
                    let count = int((offset != 0).into(), place.span);
                    (count, offset, record.members[index].1.clone())
                }
                (Step::Element { index, stride }, Ty::Array(element, _)) => {
                    (index, stride, (**element).clone())
                }
                _ => return refuse(place.span, "this has no address"),
            };
            (pointer, outer) = (self.offset(pointer, count, stride as i64)?, inner);
        }
        if located.packed {
            self.may_misalign(self.align(ty));
        }
        if let Ty::Pointer(space) = pointer.ty {
            ty.qualifiers.space = Some(space);
        }
        let ty = self.pointer_to(ty);
        Ok(Typed { expr: pointer, ty })
    }

    /// One lane of a vector.
    pub(super) fn lane(&mut self, vector: &Expr, lane: u8) -> Expr {
        let (Ty::Number(scalar, 2..), span) = (vector.ty.clone(), vector.span) else {
            return vector.clone();
        };
        match vector.kind.clone() {
            Kind::Read(mut place) => {
                pick(&mut place, &[lane]);
                read(*place)
            }
            _ => {
                let kind = Kind::Swizzle(Box::new(vector.clone()), vec![lane]);
                self.node(kind, Ty::scalar(scalar), span)
            }
        }
    }
}

impl Operand {
    pub fn ty(&self) -> Type {
        match self {
            Operand::Place(located) => located.ty,
            Operand::Value(value) => value.ty,
        }
    }
}

/// Narrows a place to these of its lanes.
pub(super) fn pick(place: &mut Place, lanes: &[u8]) {
    let through = |&lane: &u8| *place.lanes.get(usize::from(lane)).unwrap_or(&lane);
    place.lanes = lanes.iter().map(through).collect();
}

/// The lanes that `name` picks from a vector of `count` (OpenCL C 6.3.7).
fn swizzle(name: &str, count: u8) -> Option<Vec<u8>> {
    let half = count.next_power_of_two() / 2;
    let letters =
        |set: &str| -> Option<Vec<u8>> { name.chars().map(|c| Some(set.find(c)? as u8)).collect() };
    let lanes: Vec<u8> = match name {
        "lo" => return Some((0..half).collect()),
        "hi" => return Some((half..2 * half).collect()),
        "even" => return Some((0..half).map(|lane| 2 * lane).collect()),
        "odd" => return Some((0..half).map(|lane| 2 * lane + 1).collect()),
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
