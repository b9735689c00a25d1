//! The work-item functions, fences and barriers, and what work-items of a group do together.

use super::constant::{FENCES, ORDERS, SCOPES};
use super::{exactly, mismatch};
use crate::body::builder::{int, read};
use crate::body::convert::number_of;
use crate::body::place::Operand;
use crate::body::query::WorkItem;
use crate::body::tree::{
    Argument, Arithmetic, Comparison, Expr, Kind, Loop, Party, Rule, Stmt, Subject, Wanted,
};
use crate::body::ty::Ty;
use crate::body::{Typed, Typer};
use crate::model::types::TypeKind;
use crate::source::Span;
use crate::source::diagnostic::Result;

/// The name of the constant that `value` is, or else of the last in `choices`.
pub(super) fn choice(choices: &[(&str, i128)], value: &Typed) -> Argument {
    let mut named = choices
        .iter()
        .filter(|choice| Some(choice.1) == value.expr.as_int());
    let chosen = named.next().or(choices.last());
    Argument::Text(chosen.map_or("", |choice| choice.0).into())
}

/// The flags of a fence. Those that are not constant order both local and global memory.
fn fence_flags(flags: Option<i128>) -> Argument {
    let set = FENCES
        .iter()
        .filter(|fence| flags.unwrap_or(3) & fence.1 != 0);
    let names: Vec<&str> = set.map(|fence| fence.0).collect();
    Argument::Text(if names.is_empty() {
        "0".into()
    } else {
        names.join(" | ")
    })
}

impl Typer<'_> {
    fn size_t(&self) -> Ty {
        Ty::scalar(self.address_sized(false))
    }

    fn ask(&self, query: WorkItem, axis: u8, span: Span) -> Expr {
        Expr::new(Kind::WorkItem(query, axis), self.size_t(), span)
    }

    pub(super) fn work_item(
        &mut self,
        query: WorkItem,
        values: Vec<Typed>,
        span: Span,
    ) -> Result<Expr> {
        if query == WorkItem::Dimensions {
            let [] = exactly(values, span)?;
            return Ok(Expr::new(Kind::WorkItem(query, 0), Ty::UINT, span));
        }
        let [dimension] = exactly(values, span)?;
        let dimension = self.cast(dimension.expr, Ty::UINT)?;
        let is_count = matches!(
            query,
            WorkItem::GlobalSize | WorkItem::LocalSize | WorkItem::Groups
        );
        let mut answer = Expr::new(Kind::Int(is_count.into()), self.size_t(), span);
        match dimension.as_int() {
            Some(axis @ 0..3) => return Ok(self.ask(query, axis as u8, span)),
            Some(_) => return Ok(answer),
            None => {}
        }
        let dimension = self.out.simple(dimension);
        for axis in (0..3).rev() {
            let test = self.compare(
                Comparison::Eq,
                dimension.clone(),
                int(axis.into(), span),
                span,
            )?;
            let operands = Box::new([test, self.ask(query, axis, span), answer]);
            answer = self.node(Kind::Conditional(operands), self.size_t(), span);
        }
        Ok(answer)
    }

    pub(super) fn linear_id(&mut self, is_global: bool, span: Span) -> Expr {
        let mut linear = None;
        for axis in (0..3).rev() {
            let (id, size) = match is_global {
                true => {
                    let parts = [WorkItem::GlobalId, WorkItem::GlobalOffset]
                        .map(|q| self.ask(q, axis, span));
                    (
                        self.arithmetic(Arithmetic::Sub, parts, span),
                        WorkItem::GlobalSize,
                    )
                }
                false => (self.ask(WorkItem::LocalId, axis, span), WorkItem::LocalSize),
            };
            linear = Some(match linear {
                None => id,
                Some(outer) => {
                    let rows =
                        self.arithmetic(Arithmetic::Mul, [outer, self.ask(size, axis, span)], span);
                    self.arithmetic(Arithmetic::Add, [rows, id], span)
                }
            });
        }
        linear.unwrap_or(int(0, span))
    }

    /// A fence or a barrier. Waiting for copies is a barrier, since each work-item has done its share.
    pub(super) fn barrier(
        &mut self,
        name: &str,
        party: Party,
        values: &[Typed],
        span: Span,
    ) -> Result<Expr> {
        let flags = fence_flags(values.first().and_then(|flags| flags.expr.as_int()));
        let (name, arguments) = match (name, values) {
            ("wait_group_events", [_, _]) => ("barrier", vec![fence_flags(None)]),
            ("atomic_work_item_fence", [_, order, scope]) => (
                name,
                vec![flags, choice(&ORDERS, order), choice(&SCOPES, scope)],
            ),
            ("work_group_barrier" | "sub_group_barrier", [_, scope]) => {
                (name, vec![flags, choice(&SCOPES, scope)])
            }
            (_, [_]) => (name, vec![flags]),
            _ => return mismatch(span),
        };
        Ok(self.effect(name, arguments, Ty::Void, party, span))
    }

    /// `work_group_broadcast`, whose work-items must all name the same one among them.
    pub(super) fn broadcast(&mut self, mut values: Vec<Typed>, span: Span) -> Result<Expr> {
        if !(2..=4).contains(&values.len()) {
            return mismatch(span);
        }
        let value = values.remove(0).expr;
        let ty = Ty::scalar(number_of(&value)?.0.promote());
        let mut arguments = vec![Argument::Value(self.cast(value, ty.clone())?)];
        for (axis, id) in (0..).zip(values) {
            let own = self.cast(id.expr, self.size_t())?;
            let mut agreed = self.out.simple(own);
            if agreed.as_int().is_none() {
                let own = agreed.clone();
                let candidate = vec![Argument::Value(own.clone())];
                agreed = self.effect(
                    "work_group_reduce_min",
                    candidate,
                    self.size_t(),
                    Party::Group,
                    span,
                );
                let test = self.compare(Comparison::Eq, own, agreed.clone(), span)?;
                let object = "from another work-item than the rest of its group";
                self.require(test, ["broadcast", "broadcast"], object, "");
            }
            let (index, length) = (agreed.clone(), self.ask(WorkItem::LocalSize, axis, span));
            let subject = Subject::Other("a group");
            self.check(
                Rule::Index {
                    index,
                    length,
                    subject,
                },
                span,
            );
            arguments.push(Argument::LocalId(agreed, axis));
        }
        Ok(self.effect("work_group_broadcast", arguments, ty, Party::Group, span))
    }

    /// `id`, or the last in a sub-group if it is larger.
    pub(super) fn within_sub_group(&mut self, id: Expr) -> Result<Expr> {
        let span = id.span;
        let size = self.effect(
            "get_max_sub_group_size",
            Vec::new(),
            Ty::UINT,
            Party::Item,
            span,
        );
        let one = self.cast(int(1, span), Ty::UINT)?;
        let last = self.arithmetic(Arithmetic::Sub, [size, one], span);
        Ok(self.arithmetic(Arithmetic::Min, [id, last], span))
    }

    /// An asynchronous copy, as a loop in which each work-item moves its share at once.
    pub(super) fn copy(&mut self, name: &str, mut values: Vec<Typed>, span: Span) -> Result<Expr> {
        let stride = match (name.contains("strided"), values.len()) {
            (true, 5) => values.remove(3).expr,
            (false, 4) => int(1, span),
            _ => return mismatch(span),
        };
        let [mut to, mut from, count, _] = exactly(values, span)?;
        let mut wanted = None;
        for pointer in [&mut to, &mut from] {
            // A 3-vector is copied as a 4-vector.
            if let Some(mut pointee) = self.pointee(pointer.ty)
                && let TypeKind::Vector(scalar, 3) = pointee.kind
            {
                wanted = Some(Wanted::Three);
                pointee.kind = TypeKind::Vector(scalar, 4);
                pointer.ty = self.pointer_to(pointee);
            }
            pointer.expr = self.out.simple(pointer.expr.clone());
        }
        let [count, stride] = [
            self.cast(count.expr, self.size_t())?,
            self.cast(stride, self.size_t())?,
        ];
        let [count, stride] = [count, stride].map(|value| self.out.simple(value));
        let first = self.linear_id(false, span);
        let index = self.out.temporary(self.size_t());
        self.out.push(Stmt::Let(index, first));
        let index = self.out.place(index, span);
        let (body, ()) = self.aside(|typer| {
            let far = typer.arithmetic(Arithmetic::Mul, [read(index.clone()), stride], span);
            let mut indices = [read(index.clone()), far];
            if to.expr.ty != Ty::Pointer(crate::AddressSpace::Local) {
                indices.reverse();
            }
            let [target, source] = indices.map(Some);
            let mut source = typer.dereference(from, source, span)?;
            source.place.wanted = wanted;
            let value = typer.load(Operand::Place(source))?;
            let target = typer.dereference(to, target, span)?;
            let value = typer.convert(value, target.ty)?;
            typer.store(&target, value.expr)
        })?;
        let [x, y, z] = [0, 1, 2].map(|axis| self.ask(WorkItem::LocalSize, axis, span));
        let rows = self.arithmetic(Arithmetic::Mul, [x, y], span);
        let items = self.arithmetic(Arithmetic::Mul, [rows, z], span);
        let next = self.arithmetic(Arithmetic::Add, [read(index.clone()), items], span);
        let each = Loop {
            prelude: Vec::new(),
            test: Some(self.compare(Comparison::Lt, read(index.clone()), count, span)?),
            body,
            step: vec![Stmt::Store(index, next)],
            unroll: None,
            site: self.site(),
        };
        self.out.push(Stmt::Loop(Box::new(each)));
        self.cast(int(0, span), Ty::UINT)
    }
}
