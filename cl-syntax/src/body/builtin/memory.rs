//! The built-in functions that take pointers: vector loads and stores, atomics, and `to_global`.

use std::ops::RangeInclusive;

use super::constant::{ORDERS, SCOPES};
use super::group::choice;
use super::{exactly, mismatch, split_rounding};
use crate::body::builder::{int, read};
use crate::body::convert::number_of;
use crate::body::expr::nothing;
use crate::body::place::Operand;
use crate::body::tree::{Argument, Expr, Kind, Party, Root, Stmt};
use crate::body::ty::{Ty, lane_count};
use crate::body::types::{plain, vector};
use crate::body::{Typed, Typer};
use crate::model::types::{AddressSpace, Scalar, TypeKind};
use crate::source::Span;
use crate::source::diagnostic::Result;

/// How `vload` and `vstore` lay out a vector.
pub(super) struct Packing<'a> {
    stores: bool,
    /// What follows `vload` or `vstore` in the name.
    suffix: &'a str,
    pub lanes: u8,
    /// Floats are kept as `half`.
    is_half: bool,
    /// The vector is as aligned as it is large.
    is_aligned: bool,
}

pub(super) fn packing(name: &str) -> Option<Packing<'_>> {
    let stored = name.strip_prefix("vstore");
    let suffix = stored.or(name.strip_prefix("vload"))?;
    let (layout, mode) = split_rounding(suffix);
    let aligned = layout.strip_prefix("a_half");
    let half = aligned.or(layout.strip_prefix("_half"));
    let lanes = lane_count(half.unwrap_or(layout))?;
    let exists = (half.is_some() || lanes > 1) && (mode.is_empty() || stored.and(half).is_some());
    exists.then_some(Packing {
        stores: stored.is_some(),
        // The aligned form of a scalar is the plain one, and not every driver has it. That of a
        // 3-vector may touch a fourth lane, which a buffer need not hold.
        suffix: suffix
            .strip_prefix('a')
            .filter(|_| matches!(lanes, 1 | 3))
            .unwrap_or(suffix),
        lanes,
        is_half: half.is_some(),
        is_aligned: aligned.is_some(),
    })
}

/// What an atomic function takes after its pointer, and what it gives.
pub(super) struct Atomic {
    /// Whether it is of C11, and so takes a pointer to an atomic type.
    is_c11: bool,
    /// Whether a pointer to the expected value comes first.
    expects: bool,
    values: usize,
    /// How many orders come before the scope, if it is explicit.
    orders: usize,
    result: Option<Ty>,
}

impl Atomic {
    /// How many arguments it takes. One with orders may take a scope as well.
    pub fn counts(&self) -> RangeInclusive<usize> {
        let least = 1 + usize::from(self.expects) + self.values + self.orders;
        least..=least + usize::from(self.orders > 0)
    }
}

#[rustfmt::skip]
pub(super) fn atomic(name: &str) -> Option<Atomic> {
    let (prefix, rest) = name.split_once('_')?;
    let explicit = rest.strip_suffix("_explicit");
    let (truth, void) = (Some(Ty::scalar(Scalar::Bool)), Some(Ty::Void));
    let (is_c11, values, result) = match (prefix, explicit.unwrap_or(rest)) {
        ("atomic" | "atom", "inc" | "dec") => (false, 0, None),
        ("atomic" | "atom", "add" | "sub" | "xchg" | "min" | "max" | "and" | "or" | "xor") => (false, 1, None),
        ("atomic" | "atom", "cmpxchg") => (false, 2, None),
        ("atomic", "load") => (true, 0, None),
        ("atomic", "init" | "store") => (true, 1, void),
        ("atomic", "exchange" | "fetch_add" | "fetch_sub" | "fetch_min" | "fetch_max" | "fetch_and"
            | "fetch_or" | "fetch_xor") => (true, 1, None),
        ("atomic", "compare_exchange_strong" | "compare_exchange_weak") => (true, 1, truth),
        ("atomic", "flag_test_and_set") => (true, 0, truth),
        ("atomic", "flag_clear") => (true, 0, void),
        _ => return None,
    };
    let expects = rest.starts_with("compare_");
    let orders = explicit.map_or(0, |_| 1 + usize::from(expects));
    (is_c11 || explicit.is_none()).then_some(Atomic { is_c11, expects, values, orders, result })
}

impl Typer<'_> {
    /// `vloadn(index, pointer)` or `vstoren(data, index, pointer)`, and their kin.
    pub(super) fn vector_access(
        &mut self,
        name: &str,
        mut values: Vec<Typed>,
        span: Span,
    ) -> Result<Expr> {
        let Some(packing) = packing(name).filter(|_| !values.is_empty()) else {
            return mismatch(span);
        };
        let data = packing.stores.then(|| values.remove(0).expr);
        let [index, mut pointer] = exactly(values, span)?;
        let Some(mut pointee) = self.pointee(pointer.ty) else {
            return mismatch(span);
        };
        let given = data.as_ref().map(number_of).transpose()?;
        let element = match (self.number(pointee), given) {
            _ if packing.is_half => Scalar::Half,
            (Some((element, 1)), _) | (_, Some((element, _))) if element != Scalar::Bool => element,
            _ => return mismatch(span),
        };
        let lane = match given {
            _ if !packing.is_half => element,
            Some((Scalar::Double, _)) => Scalar::Double,
            _ => Scalar::Float,
        };
        let size = u64::from(packing.lanes) * element.size();
        let (stride, align) = match packing.is_aligned {
            true => (size.next_power_of_two(), size.next_power_of_two()),
            false => (size, element.size()),
        };
        if align > self.align(pointee) {
            self.may_misalign(align);
        }
        self.out.habits.puns |= self.number(pointee) != Some((element, 1));

        pointee.kind = vector(lane, packing.lanes).kind;
        pointer.ty = self.pointer_to(pointee);
        let index = self.cast(index.expr, Ty::scalar(self.address_sized(false)))?;
        let mut located = self.dereference(pointer, Some(index), span)?;
        (located.place.size, located.place.is_volatile) = (size, false);
        if let Root::Pointer(target) = &mut located.place.root {
            (target.stride, target.align) = (stride, align);
            target.packing = Some((element, packing.suffix.into()));
        }
        let Some(data) = data else {
            return Ok(self.load(Operand::Place(located))?.expr);
        };
        let data = self.cast(data, located.place.ty.clone())?;
        self.store(&located, data).map(|()| nothing(span).expr)
    }

    pub(super) fn atomic(&mut self, name: &str, values: Vec<Typed>, span: Span) -> Result<Expr> {
        let (Some(form), count) = (atomic(name), values.len()) else {
            return mismatch(span);
        };
        let mut values = values.into_iter();
        let Some(pointer) = values.next().filter(|_| form.counts().contains(&count)) else {
            return mismatch(span);
        };
        let target = self.dereference(pointer, None, span)?;
        let ty = target.place.ty.clone();
        let pointee = match ty {
            Ty::Number(Scalar::Int, 1) if name.starts_with("atomic_flag") => "atomic_flag".into(),
            Ty::Number(scalar, 1) if form.is_c11 => format!("atomic_{}", scalar.name()),
            Ty::Number(scalar, 1) if scalar.size() >= 4 => scalar.name().into(),
            _ => return mismatch(span),
        };
        let (place, writes) = (target.place.clone(), !name.starts_with("atomic_load"));
        let mut arguments = vec![Argument::Atomic {
            place,
            pointee,
            writes,
        }];
        let mut expected = None;
        if let Some(pointer) = form.expects.then(|| values.next()).flatten() {
            let located = self.dereference(pointer, None, span)?;
            let value = self.load(Operand::Place(located.clone()))?.expr;
            let (value, copy) = (
                self.cast(value, ty.clone())?,
                self.out.temporary(ty.clone()),
            );
            self.out.push(Stmt::Let(copy, value));
            arguments.push(Argument::Output(copy));
            expected = Some((located, copy));
        }
        for value in values.by_ref().take(form.values) {
            arguments.push(Argument::Value(self.cast(value.expr, ty.clone())?));
        }
        arguments.extend(
            values
                .by_ref()
                .take(form.orders)
                .map(|order| choice(&ORDERS, &order)),
        );
        arguments.extend(values.map(|scope| choice(&SCOPES, &scope)));
        self.check_access(&target, writes)?;
        let result = self.effect(
            name,
            arguments,
            form.result.unwrap_or(ty),
            Party::Item,
            span,
        );
        if let Some((located, copy)) = expected {
            let found = read(self.out.place(copy, span));
            let (report, ()) = self.aside(|typer| {
                let found = typer.cast(found, located.place.ty.clone())?;
                typer.store(&located, found)
            })?;
            self.out.push(Stmt::If(result.clone(), Vec::new(), report));
        }
        Ok(result)
    }

    /// `to_global` and its kin, or for the generic space, `get_fence`.
    pub(super) fn in_space(
        &mut self,
        space: AddressSpace,
        [pointer]: [Typed; 1],
        span: Span,
    ) -> Result<Typed> {
        let Some(mut pointee) = self.pointee(pointer.ty) else {
            return mismatch(span);
        };
        let generic = match pointer.expr.kind {
            Kind::Zero => Expr::new(Kind::Zero, Ty::Pointer(AddressSpace::Generic), span),
            _ => self.rebase(pointer.expr, AddressSpace::Generic)?,
        };
        if space == AddressSpace::Generic {
            let local = self.rebase(generic, AddressSpace::Local)?;
            let operands = Box::new([self.truth(local)?, int(1, span), int(2, span)]);
            let fence = self.node(Kind::Conditional(operands), Ty::INT, span);
            return self.cast(fence, Ty::UINT).map(plain);
        }
        pointee.qualifiers.space = Some(space);
        let ty = TypeKind::Pointer(self.parser.unit.types.add(pointee)).into();
        self.rebase(generic, space).map(|expr| Typed { expr, ty })
    }
}
