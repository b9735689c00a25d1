//! Types initialisers, with their designators and the braces that they leave out (C99 6.7.8).

use std::collections::BTreeMap;

use super::builder::int;
use super::convert::literal;
use super::mistake::Conversion;
use super::place::Located;
use super::tree::{Expr, Kind, Root, Step, Stmt};
use super::ty::Ty;
use super::types::plain;
use super::{Typed, Typer, refuse};
use crate::model::expr::{Designator, ExprId, ExprKind, Initializer, Number};
use crate::model::types::{Extent, Scalar, Type, TypeKind};
use crate::source::Span;
use crate::source::diagnostic::Result;

/// What an initialiser gives an object.
enum Init {
    Value(Expr),
    /// Its elements, members or lanes by their index. The rest is zero.
    Parts(BTreeMap<u64, Init>),
}

/// The items of one list that are still to be placed.
struct Items<'a> {
    rest: &'a [Initializer],
    /// What is left of the first one's designators, as indices.
    path: Option<Vec<u64>>,
    /// The first one's value, if it has been typed.
    value: Option<Typed>,
    /// Whether each value must be a constant.
    is_static: bool,
}

impl Items<'_> {
    fn advance(&mut self) {
        (self.rest, self.path, self.value) = (&self.rest[1..], None, None);
    }

    /// Whether the first item starts again from the list's own object.
    fn is_designated(&self) -> bool {
        self.path.is_none() && !self.rest[0].designators.is_empty()
    }
}

impl Typer<'_> {
    /// `ty` with the length that `init` gives it, if it is an array without one.
    pub(super) fn completed(&mut self, ty: Type, init: Option<ExprId>) -> Result<Type> {
        let Some(init) = init else {
            return Ok(ty);
        };
        let ty = self.parser.complete_array(ty, init);
        let TypeKind::Array(element, None) = ty.kind else {
            return Ok(ty);
        };
        let calls = self.out.calls.len();
        let value = match self.aside(|typer| typer.whole(ty, init, false))?.1 {
            Init::Parts(parts) => parts.last_key_value().map_or(0, |last| last.0 + 1),
            Init::Value(_) => 0,
        };
        self.out.calls.truncate(calls);
        let length = Extent {
            value,
            varying: None,
        };
        let kind = TypeKind::Array(element, Some(length));
        Ok(Type { kind, ..ty })
    }

    /// Stores what `init` says in a variable that is zero.
    pub(super) fn fill(&mut self, located: &Located, init: ExprId) -> Result<()> {
        let init = self.whole(located.ty, init, false)?;
        self.place_parts(located.clone(), init)
    }

    /// The value of an object that outlives every call.
    pub(super) fn literal_initializer(&mut self, ty: Type, init: ExprId) -> Result<Expr> {
        let span = self.unit()[init].span;
        let (statements, value) = self.aside(|typer| {
            let (init, ty) = (typer.whole(ty, init, true)?, typer.ty(ty, span)?);
            typer.gather(init, &ty, span)
        })?;
        let mut is_constant = statements.is_empty();
        visit_parts(&value, &mut |part| {
            is_constant &= !part.any(|part| {
                matches!(part.ty, Ty::Pointer(_)) && !matches!(part.kind, Kind::Zero)
                    || !matches!(
                        part.kind,
                        Kind::Int(_)
                            | Kind::Float(_)
                            | Kind::Zero
                            | Kind::Named(_)
                            | Kind::Splat(_)
                            | Kind::Vector(_)
                    )
            });
        });
        match is_constant {
            true => Ok(value),
            false => refuse(
                span,
                "this initialiser is not made of numbers that are constant",
            ),
        }
    }

    /// What one initialiser gives an object of type `ty`.
    fn whole(&mut self, ty: Type, id: ExprId, is_static: bool) -> Result<Init> {
        let (mut init, span) = (None, self.unit()[id].span);
        let only = [Initializer {
            designators: Vec::new(),
            value: id,
        }];
        let (is_list, list) = match &self.unit()[id].kind {
            ExprKind::List(items) => (true, items.clone()),
            _ => (false, only.to_vec()),
        };
        let mut items = Items {
            rest: &list,
            path: None,
            value: None,
            is_static,
        };
        let is_text = matches!(&list[..], [only] if self.is_text_for(ty, only.value));
        let has_parts = matches!(
            ty.kind,
            TypeKind::Array(..) | TypeKind::Record(_) | TypeKind::Vector(..)
        );
        if is_list && has_parts && !is_text {
            self.parts(ty, &mut init, &mut items, true)?;
        } else if !list.is_empty() {
            items.path = Some(Vec::new());
            self.one(ty, &mut init, &mut items, is_list)?;
        }
        match init {
            Some(init) => Ok(init),
            None => Ok(Init::Value(Expr::new(Kind::Zero, self.ty(ty, span)?, span))),
        }
    }

    fn is_text_for(&self, ty: Type, id: ExprId) -> bool {
        let TypeKind::Array(element, _) = ty.kind else {
            return false;
        };
        let element = self.number(self.unit().types[element]);
        matches!(element, Some((Scalar::Char | Scalar::Uchar, 1)))
            && matches!(self.unit()[id].kind, ExprKind::String(_))
    }

    /// The type of a part of `ty`, unless it has no such part.
    fn part_type(&self, ty: Type, index: u64) -> Option<Type> {
        let types = &self.unit().types;
        match ty.kind {
            TypeKind::Array(element, length) => {
                let most = length.map_or(u32::MAX.into(), |length| length.value);
                (index < most).then(|| types[element])
            }
            TypeKind::Record(id) => Some(types[id].fields.get(usize::try_from(index).ok()?)?.ty),
            TypeKind::Vector(scalar, lanes) => (index < lanes.into()).then(|| scalar.into()),
            _ => None,
        }
    }

    /// Places items in the parts of an object. Unless the list `is_own`, it stops when that is full.
    fn parts(
        &mut self,
        ty: Type,
        init: &mut Option<Init>,
        items: &mut Items,
        is_own: bool,
    ) -> Result<()> {
        let mut parts = match init.take() {
            Some(Init::Parts(parts)) => parts,
            _ => BTreeMap::new(),
        };
        let is_union = matches!(ty.kind, TypeKind::Record(id) if self.unit().types[id].is_union);
        let mut next = 0;
        while let Some(item) = items.rest.first() {
            if items.is_designated() && !is_own {
                break;
            } else if items.is_designated() {
                items.path = Some(self.indices(ty, &item.designators, item.value)?);
            }
            let path = items.path.get_or_insert_default();
            next = path.pop().unwrap_or(next);
            let Some(part_type) = self.part_type(ty, next) else {
                if !is_own {
                    break;
                }
                // Drivers only warn of an item that is one too many.
                items.advance();
                continue;
            };
            if let (TypeKind::Vector(scalar, _), Some(vector)) = (ty.kind, self.vector_item(items)?)
            {
                for lane in 0..vector.ty.lanes() {
                    let lane = self.lane(&vector, lane);
                    parts.insert(next, Init::Value(self.cast(lane, Ty::scalar(scalar))?));
                    next += 1;
                }
                items.advance();
                continue;
            }
            let mut part = parts.remove(&next);
            self.one(part_type, &mut part, items, true)?;
            if is_union {
                parts.clear();
            }
            parts.extend(part.map(|part| (next, part)));
            next = if is_union { u64::MAX } else { next + 1 };
        }
        *init = Some(Init::Parts(parts));
        Ok(())
    }

    /// The first item, if it is a vector.
    fn vector_item(&mut self, items: &mut Items) -> Result<Option<Expr>> {
        let id = items.rest[0].value;
        if matches!(
            self.unit()[id].kind,
            ExprKind::List(_) | ExprKind::String(_)
        ) {
            return Ok(None);
        }
        let value = self.item_value(items)?.expr;
        Ok((value.ty.lanes() > 1).then_some(value))
    }

    fn item_value(&mut self, items: &mut Items) -> Result<Typed> {
        if let Some(value) = &items.value {
            return Ok(value.clone());
        }
        let id = items.rest[0].value;
        let (changes, span) = (self.out.changes, self.unit()[id].span);
        let mut value = match items.is_static.then(|| self.unit().evaluate(id)) {
            Some(Ok(value)) => {
                let scalar = self
                    .number(value.ty.into())
                    .map_or(value.ty, |number| number.0);
                plain(literal(value.number, scalar, span))
            }
            _ => self.value(id)?,
        };
        // A later item may change what this one reads.
        let later_may_change =
            items.rest.len() > 1 && value.expr.any(|e| e.read_variable().is_some());
        if later_may_change || (self.out.changes != changes && items.rest.len() > 1) {
            value.expr = self.out.save(value.expr);
        }
        Ok(items.value.insert(value).clone())
    }

    /// Places the first item in an object of type `ty`, and if `may_spread`, as many more as it takes.
    fn one(
        &mut self,
        ty: Type,
        init: &mut Option<Init>,
        items: &mut Items,
        may_spread: bool,
    ) -> Result<()> {
        let id = items.rest[0].value;
        let span = self.unit()[id].span;
        let has_parts = self.part_type(ty, 0).is_some() && may_spread;
        if items.path.as_ref().is_some_and(|path| !path.is_empty()) {
            return self.parts(ty, init, items, false);
        }
        *init = Some(match &self.unit()[id].kind {
            ExprKind::List(_) => self.whole(ty, id, items.is_static)?,
            ExprKind::String(bytes) if self.is_text_for(ty, id) => {
                let bytes = bytes.clone().into_iter().chain([0]);
                let mut parts = BTreeMap::new();
                for (index, byte) in (0..).zip(bytes) {
                    if let Some(element) = self.part_type(ty, index) {
                        let value = self.convert(plain(int(byte.into(), span)), element)?;
                        parts.insert(index, Init::Value(value.expr));
                    }
                }
                Init::Parts(parts)
            }
            ExprKind::String(_) if has_parts => return self.parts(ty, init, items, false),
            _ => {
                let value = self.item_value(items)?;
                // A scalar fills a whole vector, and leaves the next item to the next object.
                let fills = matches!(ty.kind, TypeKind::Vector(..)) && value.expr.ty.lanes() == 1;
                let spreads = has_parts && !fills && value.expr.ty != self.ty(ty, span)?;
                if !spreads || matches!(ty.kind, TypeKind::Vector(..)) {
                    self.vet_conversion(&value, ty, Conversion::Implicit);
                }
                if spreads {
                    return self.parts(ty, init, items, false);
                }
                Init::Value(self.convert(value, ty)?.expr)
            }
        });
        items.advance();
        Ok(())
    }

    /// The indices that designators stand for, last first.
    fn indices(
        &mut self,
        mut ty: Type,
        designators: &[Designator],
        item: ExprId,
    ) -> Result<Vec<u64>> {
        let mut path = Vec::new();
        for designator in designators {
            let steps = match (*designator, ty.kind) {
                (Designator::Field(name), TypeKind::Record(record)) => {
                    self.member_path(record, name)
                }
                (Designator::Index(index), TypeKind::Array(..)) => {
                    match self.unit().evaluate(index)?.number {
                        Number::Int(index) => usize::try_from(index).ok().map(|index| vec![index]),
                        Number::Float(_) => None,
                    }
                }
                _ => None,
            };
            for index in steps.unwrap_or(vec![usize::MAX]) {
                let Some(part) = self.part_type(ty, index as u64) else {
                    return refuse(self.unit()[item].span, "this designator names nothing");
                };
                ty = part;
                path.push(index as u64);
            }
        }
        path.reverse();
        Ok(path)
    }

    /// `init` as one expression.
    fn gather(&mut self, init: Init, ty: &Ty, span: Span) -> Result<Expr> {
        let mut parts = match init {
            Init::Value(value) => return Ok(value),
            Init::Parts(parts) => parts,
        };
        if let Ty::Number(scalar, lanes) = *ty {
            let mut values = Vec::new();
            for lane in 0..lanes.into() {
                let part = parts.remove(&lane).unwrap_or(Init::Value(int(0, span)));
                values.push(self.gather(part, &Ty::scalar(scalar), span)?);
            }
            return self.vector(ty.clone(), values, span);
        }
        let mut values = Vec::new();
        for (index, part) in parts {
            let part_type = match ty {
                Ty::Record(record) => &record.members[index as usize].1,
                Ty::Array(element, _) => element,
                _ => return refuse(span, "this initialiser is not understood"),
            };
            values.push((index, self.gather(part, part_type, span)?));
        }
        Ok(Expr::new(Kind::Aggregate(values), ty.clone(), span))
    }

    fn place_parts(&mut self, located: Located, init: Init) -> Result<()> {
        let (ty, span) = (located.place.ty.clone(), located.place.span);
        let is_table = matches!(ty, Ty::Array(..)) && init.is_literal();
        if ty.is_aggregate() && init.is_address_table() {
            self.out.habits.address_table = Some(span);
        }
        let parts = match init {
            Init::Parts(parts) if ty.is_aggregate() && !is_table => parts,
            init => {
                let value = self.gather(init, &ty, span)?;
                self.out.push(Stmt::Store(located.place, value));
                return Ok(());
            }
        };
        for (index, part) in parts {
            let mut inner = located.clone();
            match (&ty, self.part_type(located.ty, index)) {
                (Ty::Array(element, _), Some(part_type)) => {
                    let step = Step::Element {
                        index: Expr::new(Kind::Int(index.into()), Ty::LONG, span),
                        stride: element.size(),
                    };
                    inner.enter(step, (**element).clone(), part_type);
                }
                _ => self.enter_member(&mut inner, index as usize),
            }
            self.place_parts(inner, part)?;
        }
        Ok(())
    }
}

impl Init {
    /// Whether it has the address of a constant, and reads nothing.
    fn is_address_table(&self) -> bool {
        let varies = |part: &Expr| {
            matches!(
                part.kind,
                Kind::Read(_) | Kind::WorkItem(..) | Kind::Address(Root::Variable(_))
            )
        };
        self.any(&|part| matches!(part.kind, Kind::Address(Root::Global(_)))) && !self.any(&varies)
    }

    fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        match self {
            Init::Value(value) => value.any(test),
            Init::Parts(parts) => parts.values().any(|part| part.any(test)),
        }
    }

    fn is_literal(&self) -> bool {
        match self {
            Init::Value(value) => !value.any(|part| {
                !matches!(
                    part.kind,
                    Kind::Int(_) | Kind::Float(_) | Kind::Splat(_) | Kind::Vector(_)
                )
            }),
            Init::Parts(parts) => parts.values().all(Init::is_literal),
        }
    }
}

/// Calls `visit` with each part of a literal that is not an aggregate.
fn visit_parts(value: &Expr, visit: &mut impl FnMut(&Expr)) {
    match &value.kind {
        Kind::Aggregate(parts) => parts.iter().for_each(|part| visit_parts(&part.1, visit)),
        _ => visit(value),
    }
}
