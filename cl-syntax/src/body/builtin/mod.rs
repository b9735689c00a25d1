//! The built-in functions (OpenCL C 6.15), in terms of the typed tree.
//!
//! Most are rows of one [`table`]. Each argument is cast to the chosen overload's type, so a driver
//! has no choice left. Those that are undefined for some operands are spelled with ones that are not.

pub(super) mod constant;
mod group;
mod image;
mod memory;
mod misuse;
mod printf;
mod table;

use super::builder::{int, read};
use super::call::{Cost, number_cost};
use super::convert::number_of;
use super::query::WorkItem;
use super::tree::{Argument, Arithmetic, Effect, Expr, Kind, Party, Stmt};
use super::ty::{Ty, integer, named_number, number_name};
use super::types::plain;
use super::{Typed, Typer, refuse};
use crate::model::types::{AddressSpace, Scalar};
use crate::source::Span;
use crate::source::diagnostic::Result;
use table::Row;

/// Built-in functions that are typed by the same code.
#[derive(Clone, Copy)]
pub(super) enum Family {
    /// Not a built-in.
    None,
    Table(&'static [&'static Row]),
    WorkItem(WorkItem),
    LinearId,
    Barrier(Party),
    Broadcast,
    Shuffle,
    Convert,
    Reinterpret,
    VectorAccess,
    Atomic,
    Copy,
    /// A hint that changes no result.
    Hint,
    /// A hint that gives its first argument, as a `long`.
    Expect,
    Rebase(AddressSpace),
    Image,
    Printf,
}

#[rustfmt::skip]
pub(super) fn family(name: &str) -> Option<Family> {
    Some(match name {
        _ if !table::rows(name).is_empty() => Family::Table(table::rows(name)),
        "get_global_id" => Family::WorkItem(WorkItem::GlobalId),
        "get_global_size" => Family::WorkItem(WorkItem::GlobalSize),
        "get_global_offset" => Family::WorkItem(WorkItem::GlobalOffset),
        "get_work_dim" => Family::WorkItem(WorkItem::Dimensions),
        "get_local_id" => Family::WorkItem(WorkItem::LocalId),
        "get_local_size" | "get_enqueued_local_size" => Family::WorkItem(WorkItem::LocalSize),
        "get_group_id" => Family::WorkItem(WorkItem::GroupId),
        "get_num_groups" => Family::WorkItem(WorkItem::Groups),
        "get_global_linear_id" | "get_local_linear_id" => Family::LinearId,
        "mem_fence" | "read_mem_fence" | "write_mem_fence" | "atomic_work_item_fence" => Family::Barrier(Party::Item),
        "sub_group_barrier" => Family::Barrier(Party::SubGroup),
        "barrier" | "work_group_barrier" | "wait_group_events" => Family::Barrier(Party::Group),
        "work_group_broadcast" => Family::Broadcast,
        "shuffle" | "shuffle2" => Family::Shuffle,
        "async_work_group_copy" | "async_work_group_strided_copy" => Family::Copy,
        "prefetch" | "__builtin_prefetch" | "__builtin_unreachable" => Family::Hint,
        "__builtin_expect" => Family::Expect,
        "to_global" => Family::Rebase(AddressSpace::Global),
        "to_local" => Family::Rebase(AddressSpace::Local),
        "to_private" => Family::Rebase(AddressSpace::Private),
        "get_fence" => Family::Rebase(AddressSpace::Generic),
        "printf" => Family::Printf,
        _ if conversion(name).is_some() => Family::Convert,
        _ if name.strip_prefix("as_").is_some_and(|ty| named_number(ty).is_some() || is_address_sized(ty)) => {
            Family::Reinterpret
        }
        _ if memory::packing(name).is_some() => Family::VectorAccess,
        _ if memory::atomic(name).is_some() => Family::Atomic,
        _ if image::exists(name) => Family::Image,
        _ => return None,
    })
}

fn is_address_sized(name: &str) -> bool {
    matches!(name, "size_t" | "uintptr_t" | "ptrdiff_t" | "intptr_t")
}

/// A name without its rounding mode, and that mode.
fn split_rounding(name: &str) -> (&str, &str) {
    let mut modes = ["_rte", "_rtz", "_rtp", "_rtn"].into_iter();
    modes
        .find_map(|mode| Some((name.strip_suffix(mode)?, mode)))
        .unwrap_or((name, ""))
}

/// The type that a `convert_` function gives, whether it saturates, and its rounding mode.
fn conversion(name: &str) -> Option<((Scalar, u8), bool, &str)> {
    let (rest, mode) = split_rounding(name.strip_prefix("convert_")?);
    let saturated = rest.strip_suffix("_sat");
    Some((
        named_number(saturated.unwrap_or(rest))?,
        saturated.is_some(),
        mode,
    ))
}

/// The error for a call that matches no overload that we know.
fn mismatch<T>(span: Span) -> Result<T> {
    refuse(span, "the arguments of this call are not understood")
}

fn exactly<const N: usize>(values: Vec<Typed>, span: Span) -> Result<[Typed; N]> {
    values.try_into().or_else(|_| mismatch(span))
}

/// One overload of a row.
struct Overload {
    row: &'static Row,
    /// Its result, then its parameters.
    types: Vec<(Scalar, u8)>,
    cost: Cost,
}

/// The type that a word of a signature stands for.
fn instantiate(word: &str, element: Scalar, lanes: u8) -> Option<(Scalar, u8)> {
    let size = element.size();
    Some(match word.trim_start_matches('*') {
        "T" => (element, lanes),
        "S" => (element, 1),
        "I" => (Scalar::Int, lanes),
        "U" => (integer(size, false), lanes),
        "R" if lanes == 1 => (Scalar::Int, 1),
        "G" | "R" => (integer(size, true), lanes),
        "W" => (integer(2 * size, element.is_signed()), lanes),
        "F" => (
            [Scalar::Half, Scalar::Float, Scalar::Double][size.ilog2() as usize - 1],
            lanes,
        ),
        "L" => (Scalar::Uint, 1),
        name => named_number(name)?,
    })
}

impl Typer<'_> {
    /// How well a built-in takes `values`, to weigh it against a function of the same name.
    pub(super) fn builtin_cost(&self, family: Family, values: &[Typed]) -> Option<Cost> {
        match family {
            Family::Table(rows) => self.overload(rows, values).map(|overload| overload.cost),
            _ => None,
        }
    }

    pub(super) fn builtin(
        &mut self,
        family: Family,
        name: &str,
        values: Vec<Typed>,
        span: Span,
    ) -> Result<Typed> {
        match family {
            Family::Table(rows) => match self.overload(rows, &values) {
                Some(overload) => self.tabled(name, &overload, values, span),
                None => mismatch(span),
            },
            Family::WorkItem(query) => self.work_item(query, values, span),
            Family::LinearId if values.is_empty() => {
                Ok(self.linear_id(name.contains("global"), span))
            }
            Family::Barrier(party) => self.barrier(name, party, &values, span),
            Family::Broadcast => self.broadcast(values, span),
            Family::Shuffle => self.shuffle(name, values, span),
            Family::Convert => self.conversion(name, exactly(values, span)?, span),
            Family::Reinterpret => {
                self.reinterpret(&name["as_".len()..], exactly(values, span)?, span)
            }
            Family::VectorAccess => self.vector_access(name, values, span),
            Family::Atomic => self.atomic(name, values, span),
            Family::Copy => self.copy(name, values, span),
            Family::Hint => Ok(super::expr::nothing(span).expr),
            Family::Expect => {
                let [value, _] = exactly(values, span)?;
                self.cast(value.expr, Ty::LONG)
            }
            Family::Rebase(space) => return self.in_space(space, exactly(values, span)?, span),
            Family::Image => self.image(name, values, span),
            _ => mismatch(span),
        }
        .map(plain)
    }

    fn overload(&self, rows: &[&'static Row], values: &[Typed]) -> Option<Overload> {
        let number = |value: &Typed| self.number(self.pointee(value.ty).unwrap_or(value.ty));
        let given: Vec<_> = values.iter().map(number).collect::<Option<_>>()?;
        let lanes = given.iter().map(|number| number.1).max().unwrap_or(1);
        let is_available = |element: Scalar| match element {
            Scalar::Half => given.iter().any(|own| own.0 == Scalar::Half),
            Scalar::Double => !self.unit().lacks_double,
            _ => true,
        };
        let overload = |row: &'static Row, element: Scalar| {
            let words: Vec<&str> = row.signature.split(' ').collect();
            if words.len() != values.len() + 1 || !is_available(element) {
                return None;
            }
            let types = words.iter().map(|word| instantiate(word, element, lanes));
            let (types, mut cost) = (types.collect::<Option<Vec<_>>>()?, 0);
            for (index, value) in values.iter().enumerate() {
                let (from, to) = (given[index], types[index + 1]);
                cost += match (words[index + 1].starts_with('*'), &value.expr.ty) {
                    (true, Ty::Pointer(_)) if from == to => 0,
                    // C only warns of a pointer to another type.
                    (true, Ty::Pointer(_)) => 8,
                    (false, Ty::Number(..)) => number_cost(from, to)?,
                    _ => return None,
                };
            }
            Some(Overload { row, types, cost })
        };
        let all = rows.iter().flat_map(|row| {
            row.elements
                .iter()
                .filter_map(|&element| overload(row, element))
        });
        all.min_by_key(|overload| overload.cost)
    }

    fn tabled(
        &mut self,
        name: &str,
        overload: &Overload,
        values: Vec<Typed>,
        span: Span,
    ) -> Result<Expr> {
        let mut types = overload
            .types
            .iter()
            .map(|&(scalar, lanes)| Ty::Number(scalar, lanes));
        let result = types.next().unwrap_or(Ty::Void);
        let words = overload.row.signature.split(' ').skip(1);
        let (mut operands, mut second) = (Vec::new(), None);
        for ((value, ty), word) in values.into_iter().zip(types).zip(words) {
            if word.starts_with('*') {
                let target = self.repoint(value, &ty)?;
                second = Some((
                    self.dereference(target, None, span)?,
                    self.out.zeroed(ty, span),
                ));
                continue;
            }
            let operand = self.cast(value.expr, ty)?;
            operands.push(if word == "L" {
                self.within_sub_group(operand)?
            } else {
                operand
            });
        }
        match (second, overload.row.party) {
            (Some((target, temporary)), _) => {
                let mut arguments: Vec<_> = operands.into_iter().map(Argument::Value).collect();
                arguments.extend(temporary.variable().map(Argument::Output));
                let first = self.effect(name, arguments, result, Party::Item, span);
                self.store(&target, read(temporary)).map(|()| first)
            }
            (None, Some(party)) => {
                let arguments = operands.into_iter().map(Argument::Value).collect();
                Ok(self.effect(name, arguments, result, party, span))
            }
            (None, None) => self.function_of(name, operands, result, span),
        }
    }

    /// A call that is more than a function of its operands.
    fn effect(
        &mut self,
        name: &str,
        mut arguments: Vec<Argument>,
        result: Ty,
        party: Party,
        span: Span,
    ) -> Expr {
        for argument in &mut arguments {
            // A work-item that has faulted still joins its group, and must evaluate nothing then.
            if let (Argument::Value(value), Party::Group | Party::SubGroup) = (argument, party) {
                *value = self.out.simple(value.clone());
            }
        }
        let result = (result != Ty::Void).then(|| self.out.temporary(result));
        let name = name.into();
        self.out.push(Stmt::Effect(Box::new(Effect {
            name,
            arguments,
            result,
            party,
            span,
        })));
        result.map_or(super::expr::nothing(span).expr, |id| {
            self.out.read(id, span)
        })
    }

    /// A function of operands that have their overload's types.
    fn function_of(
        &mut self,
        name: &str,
        mut operands: Vec<Expr>,
        ty: Ty,
        span: Span,
    ) -> Result<Expr> {
        use Arithmetic::*;
        let (element, lanes) = number_of(&operands[0])?;
        let bits = 8 * i128::from(element.size());
        let mut chain = |typer: &mut Self, ops: &[Arithmetic]| {
            let mut operands = std::mem::take(&mut operands).into_iter();
            let first = operands.next().unwrap_or(int(0, span));
            let apply = |value, (&op, operand)| typer.arithmetic(op, [value, operand], span);
            Ok(ops.iter().zip(operands).fold(first, apply))
        };
        let mut range = None;
        match name {
            "select" => {
                let [no, yes, test] = operands.try_into().or_else(|_| mismatch(span))?;
                return match lanes {
                    1 => Ok(self.node(Kind::Conditional(Box::new([test, yes, no])), ty, span)),
                    _ => self.select(no, yes, test, span),
                };
            }
            _ if name.starts_with("is") || name == "signbit" => {
                range = Some(if lanes == 1 { (0, 1) } else { (-1, 0) });
            }
            _ if element.is_float() => {}
            "min" => return chain(self, &[Min]),
            "max" => return chain(self, &[Max]),
            "clamp" => return chain(self, &[Max, Min]),
            "abs_diff" => return chain(self, &[Distance]),
            "add_sat" => return chain(self, &[SaturatingAdd]),
            "sub_sat" => return chain(self, &[SaturatingSub]),
            "mul24" => return chain(self, &[Mul]),
            "mad24" => return chain(self, &[Mul, Add]),
            "abs" => {
                let zero = self.cast(int(0, span), Ty::Number(element, lanes))?;
                return Ok(self.arithmetic(Distance, [operands.remove(0), zero], span));
            }
            "any" | "all" => {
                let (all, operand) = (name == "all", Box::new(operands.remove(0)));
                return Ok(self.node(Kind::Signs { all, operand }, ty, span));
            }
            "clz" | "ctz" | "popcount" => range = Some((0, bits)),
            _ if name.starts_with("bitfield_") => {
                self.keep_field_inside(&mut operands, bits, span)?
            }
            _ => {}
        }
        Ok(self.node(Kind::Builtin(name.into(), operands, range), ty, span))
    }

    /// Cuts the offset and the count that end `operands` down to a field within `bits`.
    fn keep_field_inside(
        &mut self,
        operands: &mut Vec<Expr>,
        bits: i128,
        span: Span,
    ) -> Result<()> {
        let (Some(count), Some(offset)) = (operands.pop(), operands.pop()) else {
            return mismatch(span);
        };
        let bits = self.cast(int(bits, span), Ty::UINT)?;
        let offset = self.arithmetic(Arithmetic::Min, [offset, bits.clone()], span);
        let offset = self.out.simple(offset);
        let room = self.arithmetic(Arithmetic::Sub, [bits, offset.clone()], span);
        operands.extend([
            offset,
            self.arithmetic(Arithmetic::Min, [count, room], span),
        ]);
        Ok(())
    }

    fn shuffle(&mut self, name: &str, values: Vec<Typed>, span: Span) -> Result<Expr> {
        let operands: Vec<Expr> = values.into_iter().map(|value| value.expr).collect();
        let ([first, mask] | [first, _, mask]) = &operands[..] else {
            return mismatch(span);
        };
        let ((scalar, sources), lanes) = (number_of(first)?, mask.ty.lanes());
        let is_regular = operands.len() == 2 + usize::from(name == "shuffle2")
            && operands[operands.len() - 2].ty == first.ty
            && mask.ty == Ty::Number(integer(scalar.size(), false), lanes)
            && ![sources, lanes].iter().any(|count| matches!(count, 1 | 3));
        match is_regular {
            true => Ok(self.node(
                Kind::Builtin(name.into(), operands, None),
                Ty::Number(scalar, lanes),
                span,
            )),
            false => mismatch(span),
        }
    }

    /// `convert_*`. From a float to an integer it always saturates, or else it would be undefined.
    fn conversion(&mut self, name: &str, [value]: [Typed; 1], span: Span) -> Result<Expr> {
        let Some(((scalar, lanes), saturates, mode)) = conversion(name) else {
            return mismatch(span);
        };
        let from = match number_of(&value.expr)?.0 {
            Scalar::Bool => Scalar::Int,
            from => from,
        };
        let (value, to) = (
            self.cast(value.expr, Ty::Number(from, lanes))?,
            Ty::Number(scalar, lanes),
        );
        let kind = match (from.is_float(), scalar.is_float()) {
            (false, false) if saturates => Kind::Saturate(Box::new(value)),
            (false, false) => return self.cast(value, to),
            _ if mode.is_empty() => return self.cast(value, to),
            (_, to_float) => {
                let saturation = if to_float { "" } else { "_sat" };
                let name = format!("convert_{}{saturation}{mode}", number_name(scalar, lanes));
                Kind::Builtin(name, vec![value], None)
            }
        };
        Ok(self.node(kind, to, span))
    }

    /// `as_*`
    fn reinterpret(&mut self, target: &str, [value]: [Typed; 1], span: Span) -> Result<Expr> {
        let address_sized = (self.address_sized(target.starts_with(['p', 'i'])), 1);
        let (scalar, lanes) = named_number(target).unwrap_or(address_sized);
        let (value, to) = (value.expr, Ty::Number(scalar, lanes));
        match number_of(&value)? {
            (from, _) if from == Scalar::Bool || value.ty.size() != to.size() => mismatch(span),
            _ if value.ty == to => Ok(value),
            (from, count) if count == lanes && !from.is_float() && !scalar.is_float() => {
                self.cast(value, to)
            }
            _ => {
                let (name, value) = (
                    format!("as_{}", number_name(scalar, lanes)),
                    self.widen(value)?,
                );
                Ok(self.node(Kind::Builtin(name, vec![value], None), to, span))
            }
        }
    }
}
