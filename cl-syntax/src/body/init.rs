//! Describes variables, and types their initialisers (C99 6.7.8).

use super::ir::{Expr, Int, Item, Kind, Shape, Variable};
use super::{Result, Typer, refuse};
use crate::table::{Interval, Operator};
use crate::{
    AddressSpace, Designator, ExprId, ExprKind, Initializer, Number, RecordId, Span, Symbol, Type,
    TypeKind,
};

impl Typer<'_> {
    pub(super) fn variable(
        &mut self,
        name: Symbol,
        ty: Type,
        span: Span,
        init: Option<ExprId>,
    ) -> Result<Variable> {
        let shape = self.shape(ty, span)?;
        let space = ty.qualifiers.space.unwrap_or(AddressSpace::Private);
        let is_const = ty.qualifiers.is_const || space == AddressSpace::Constant;
        let element = self.unit().types.innermost(ty);
        let (size, element_size) = match ty.kind {
            TypeKind::Image(_) | TypeKind::Sampler => (0.into(), 1),
            _ => (self.size(ty, span)?, self.fixed_size(element, span)?),
        };
        let elements = match (shape, init, self.shape(element, span)?) {
            (Shape::Array, Some(init), Shape::Int(int, 1)) if is_const => {
                let mut count = 0;
                let range = self.constant_range(init, int, &mut count);
                let is_full = size.factors.is_empty() && count * element_size >= size.fixed;
                let rest = if is_full {
                    Interval::EMPTY
                } else {
                    Interval::ZERO
                };
                range.map(|range| (int, Operator::Join.apply(range, rest)))
            }
            _ => None,
        };
        Ok(Variable {
            name,
            shape,
            space,
            is_const,
            size,
            align: self.align(ty),
            element_size,
            elements: elements.filter(|(_, range)| !range.is_empty()),
        })
    }

    /// The range of the integers in an initialiser, if they are all constant. Counts them.
    fn constant_range(&self, id: ExprId, int: Int, count: &mut u64) -> Option<Interval> {
        let ExprKind::List(items) = &self.unit()[id].kind else {
            let value = self.unit().evaluate(id).ok()?;
            *count += 1;
            return match value.number {
                Number::Int(number) if !value.varies => {
                    Some(Interval::point(number)).filter(|point| point.within(int.range()))
                }
                _ => None,
            };
        };
        let mut range = Interval::EMPTY;
        for item in items {
            // A nested list may leave elements zero, however many items there are in all.
            if let ExprKind::List(_) = self.unit()[item.value].kind {
                range = Operator::Join.apply(range, Interval::ZERO);
            }
            let part = self.constant_range(item.value, int, count);
            range = Operator::Join.apply(range, part.filter(|_| item.designators.is_empty())?);
        }
        Some(range)
    }

    /// The value that `id` gives an object of type `ty`.
    pub(super) fn initializer(&mut self, id: ExprId, ty: Type) -> Result<Expr> {
        let span = self.unit()[id].span;
        let shape = self.shape(ty, span)?;
        let items = match &self.unit()[id].kind {
            ExprKind::List(items) => items.clone(),
            ExprKind::String(_) if shape == Shape::Array => Vec::new(),
            _ => {
                let value = self.value(id)?;
                return Ok(self.convert(value, ty)?.expr);
            }
        };
        let is_plain = |item: &Initializer| item.designators.is_empty();
        let mut leaves = Vec::new();
        let kind = match (shape, ty.kind) {
            (_, TypeKind::Record(record)) => {
                self.members(record, &items, &mut leaves)?;
                Kind::Aggregate(leaves)
            }
            (Shape::Array, _) => {
                self.leaves(&items, &mut leaves)?;
                Kind::Aggregate(leaves)
            }
            (_, TypeKind::Vector(..)) if items.iter().all(is_plain) => {
                self.leaves(&items, &mut leaves)?;
                let lanes = leaves
                    .iter()
                    .map(|(_, leaf)| usize::from(leaf.shape.lanes()));
                let count = lanes.sum::<usize>();
                if count > shape.lanes().into() || leaves.len() != items.len() {
                    return refuse(span, "this initialiser is not understood");
                } else if count == shape.lanes().into() {
                    let parts: Vec<_> = items.iter().map(|item| item.value).collect();
                    return Ok(self.vector(ty, &parts, span)?.expr);
                }
                Kind::Opaque(leaves.into_iter().map(|(_, leaf)| leaf).collect(), None)
            }
            _ => match &items[..] {
                [item] if is_plain(item) => return self.initializer(item.value, ty),
                _ => return refuse(span, "this initialiser is not understood"),
            },
        };
        Ok(Expr { kind, shape, span })
    }

    /// Types the items of a record, placing them for as long as each is one whole member.
    fn members(
        &mut self,
        record: RecordId,
        items: &[Initializer],
        out: &mut Vec<Item>,
    ) -> Result<()> {
        let fields = self.unit().types[record].fields.clone();
        let mut next = 0;
        for (index, item) in items.iter().enumerate() {
            let position = match item.designators[..] {
                [] => Some(next),
                [Designator::Field(name)] => fields.iter().position(|f| f.name == Some(name)),
                _ => None,
            };
            let is_list = matches!(self.unit()[item.value].kind, ExprKind::List(_));
            let is_scalar = |ty| self.number(ty).is_some_and(|(_, lanes)| lanes == 1);
            let field = position
                .filter(|&position| position >= next && !self.unit().types[record].is_union)
                .and_then(|position| fields.get(position))
                .filter(|field| is_list || is_scalar(field.ty) || self.pointee(field.ty).is_some());
            let (Some(field), Some(position)) = (field, position) else {
                // What follows might overwrite a member that has been placed.
                if items[index..]
                    .iter()
                    .any(|item| !item.designators.is_empty())
                {
                    out.iter_mut().for_each(|(offset, _)| *offset = None);
                }
                return self.leaves(&items[index..], out);
            };
            let place = (field.offset, self.fixed_size(field.ty, field.span)?);
            out.push((Some(place), self.initializer(item.value, field.ty)?));
            next = position + 1;
        }
        Ok(())
    }

    /// Types the expressions in a list without finding out where each goes.
    fn leaves(&mut self, items: &[Initializer], out: &mut Vec<Item>) -> Result<()> {
        for item in items {
            match &self.unit()[item.value].kind {
                ExprKind::List(inner) => self.leaves(&inner.clone(), out)?,
                _ => out.push((None, self.value(item.value)?.expr)),
            }
        }
        Ok(())
    }
}
