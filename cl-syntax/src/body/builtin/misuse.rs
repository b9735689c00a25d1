//! Mistakes in the calls of built-in functions.
//!
//! Extensions add overloads, so only the core functions are held to the types that we know.

use std::ops::RangeInclusive;

use super::table::Row;
use super::{Family, conversion, image, instantiate, memory};
use crate::body::call::{Cost, number_cost};
use crate::body::mistake::{Basis, Conversion};
use crate::body::query::WorkItem;
use crate::body::ty::{Ty, named_number, number_name};
use crate::body::types::vector;
use crate::body::{Typed, Typer};
use crate::lex::symbol::Symbol;
use crate::model::types::{Access, Scalar};
use crate::source::Span;

/// How many arguments the overloads of a function take, unless that is up to a vendor.
fn counts(family: Family, name: &str) -> Option<RangeInclusive<usize>> {
    let count = match family {
        _ if name.starts_with("__") => return None,
        Family::Table(rows) => rows.first()?.signature.split(' ').count() - 1,
        Family::WorkItem(WorkItem::Dimensions) | Family::LinearId => 0,
        Family::Barrier(_) => match name {
            "work_group_barrier" | "sub_group_barrier" => return Some(1..=2),
            "wait_group_events" => 2,
            "atomic_work_item_fence" => 3,
            _ => 1,
        },
        Family::WorkItem(_) | Family::Convert | Family::Reinterpret | Family::Rebase(_) => 1,
        Family::Broadcast => return Some(2..=4),
        Family::Shuffle => 2 + usize::from(name == "shuffle2"),
        Family::VectorAccess => 2 + usize::from(name.starts_with("vstore")),
        Family::Atomic => return Some(memory::atomic(name)?.counts()),
        Family::Copy => 4 + usize::from(name.contains("strided")),
        Family::Hint => 2,
        // Mipmaps add a level, or two gradients.
        Family::Image if name.starts_with("read") => return Some(2..=5),
        Family::Image if name.starts_with("write") => return Some(3..=4),
        Family::Image => 1,
        Family::None | Family::Expect | Family::Printf => return None,
    };
    Some(count..=count)
}

/// Whether no overload on scalars suits `given` better than all others do, as C++ would judge.
fn is_ambiguous(rows: &[&Row], given: &[Scalar]) -> bool {
    let costs = |row: &Row, element: Scalar| -> Option<Vec<Cost>> {
        let params = row.signature.split(' ').skip(1).zip(given);
        let cost = |(word, &from)| number_cost((from, 1), instantiate(word, element, 1)?);
        params.map(cost).collect()
    };
    let mut overloads = Vec::new();
    for row in rows {
        let elements = row.elements.iter().filter(|&&own| own != Scalar::Half);
        overloads.extend(elements.filter_map(|&element| costs(row, element)));
    }
    let beats = |a: &[Cost], b: &[Cost]| a != b && a.iter().zip(b).all(|(a, b)| a <= b);
    let is_best = |own: &Vec<Cost>| {
        overloads.iter().filter(|other| beats(own, other)).count() + 1 == overloads.len()
    };
    !overloads.is_empty() && !overloads.iter().any(is_best)
}

/// Whether a call is ambiguous on every device: with `given`, then any reading of the `rest`.
fn is_always_ambiguous(rows: &[&Row], given: &[Scalar], rest: &[Typed]) -> bool {
    let [next, rest @ ..] = rest else {
        return is_ambiguous(rows, given);
    };
    let readings = next.readings();
    let holds = |&own: &Scalar| {
        own != Scalar::Half && is_always_ambiguous(rows, &[given, &[own]].concat(), rest)
    };
    !readings.is_empty() && readings.iter().all(holds)
}

impl Typer<'_> {
    pub(in crate::body) fn vet_builtin(
        &mut self,
        family: Family,
        callee: Symbol,
        values: &[Typed],
        span: Span,
    ) {
        let name = &self.unit()[callee].to_owned();
        let is_vendors = ["amd_", "arm_", "intel_"]
            .iter()
            .any(|own| name.starts_with(own));
        let Some(counts) = counts(family, name).filter(|_| !is_vendors) else {
            return;
        };
        if !counts.contains(&values.len()) {
            let error = Self::miscount(name, counts, values.len(), span);
            return self.note(Basis::Callee(callee), error);
        }
        match (family, values) {
            (Family::Table(rows), _) => self.vet_overloads(rows, name, values, span),
            (Family::WorkItem(_) | Family::Barrier(_), [first, ..]) => {
                self.vet_argument(name, first, Scalar::Uint, 1);
            }
            (Family::Convert | Family::Reinterpret, [value]) => self.vet_source(name, value),
            (Family::VectorAccess, [data @ .., index, pointer]) => {
                if let Ty::Pointer(_) = index.expr.ty {
                    self.unwanted(name, index, "an offset", "pass the pointer last");
                }
                self.vet_argument(name, index, Scalar::Ulong, 1);
                self.vet_pointer(name, pointer);
                if let ([data], Some(packing)) = (data, memory::packing(name)) {
                    // A pointer to another type only draws a warning, so the data picks the overload.
                    let element = data.expr.ty.number().map_or(Scalar::Float, |own| own.0);
                    self.vet_argument(name, data, element, packing.lanes);
                }
            }
            (Family::Atomic, [pointer, ..]) => self.vet_pointer(name, pointer),
            (Family::Image, [image, rest @ ..]) => self.vet_image(name, image, rest),
            _ => {}
        }
    }

    fn vet_overloads(&mut self, rows: &[&'static Row], name: &str, values: &[Typed], span: Span) {
        let Row {
            elements,
            signature,
            party,
            ..
        } = *rows[0];
        let numbers = Vec::from_iter(values.iter().filter_map(|value| value.expr.ty.number()));
        // Vendors have the fast functions for other floats too.
        let is_extended = elements == [Scalar::Float]
            && (numbers.iter()).any(|own| matches!(own.0, Scalar::Double | Scalar::Half));
        if party.is_some() || is_extended || signature.contains('*') {
            return;
        }
        let lanes = numbers.iter().map(|own| own.1).max().unwrap_or(1);
        let suitable = numbers
            .iter()
            .filter(|own| own.1 == lanes && elements.contains(&own.0));
        let widest = suitable
            .map(|own| own.0)
            .max_by_key(|own| (own.is_float(), own.size()));
        let best = number_name(widest.unwrap_or(elements[0]), lanes);
        let is_exact = |overload: &super::Overload| overload.cost == 0;
        let (problem, fix) = match self.overload(rows, values) {
            Some(overload) if is_exact(&overload) || !is_always_ambiguous(rows, &[], values) => {
                return;
            }
            Some(_) => (
                "is ambiguous",
                format!("choose a type with a cast, such as `({best})`"),
            ),
            None if numbers.len() < values.len() => {
                ("does not exist", "it takes numbers and vectors".into())
            }
            None if numbers.iter().any(|own| own.1 != 1 && own.1 != lanes) => (
                "does not exist",
                "give the vectors the same number of components".into(),
            ),
            None => (
                "does not exist",
                format!("convert a vector, as with `convert_{best}(..)`"),
            ),
        };
        let types = Vec::from_iter(values.iter().map(|value| self.shown(value.ty)));
        self.mistake(
            span,
            format!("`{name}({})` {problem}", types.join(", ")),
            fix,
        );
    }

    /// An argument for a parameter that is a number or a vector in every overload.
    fn vet_argument(&mut self, name: &str, value: &Typed, scalar: Scalar, lanes: u8) {
        if let Some(fix) = self.conversion_fix(value, vector(scalar, lanes), Conversion::Implicit) {
            self.unwanted(
                name,
                value,
                &format!("`{}`", number_name(scalar, lanes)),
                fix,
            );
        }
    }

    fn vet_pointer(&mut self, name: &str, value: &Typed) {
        if !matches!(value.expr.ty, Ty::Pointer(_)) && value.expr.as_int().is_none() {
            self.unwanted(name, value, "a pointer", "take an address with `&`");
        }
    }

    /// The argument of `convert_*` or `as_*`.
    fn vet_source(&mut self, name: &str, value: &Typed) {
        let Some((element, lanes)) = value.expr.ty.number() else {
            return;
        };
        if let Some(((_, wanted), ..)) = conversion(name) {
            if lanes > 1 && lanes != wanted {
                let fix = format!("use the conversion whose name has {lanes}");
                self.unwanted(name, value, &format!("a length of {wanted}"), fix);
            }
        } else if let Some((scalar, count)) = named_number(&name["as_".len()..]) {
            let size = Ty::Number(scalar, count).size();
            // Where `as_*` is a function, a scalar converts to its parameter.
            if lanes > 1 && Ty::Number(element, lanes).size() != size {
                let fix = "use `convert_` to change values, and `as_` to keep their bits";
                self.unwanted(name, value, &format!("{size} bytes"), fix);
            }
        }
    }

    fn vet_image(&mut self, name: &str, image: &Typed, rest: &[Typed]) {
        let Ty::Image(kind, _) = image.expr.ty else {
            return self.unwanted(name, image, "an image", "pass the image first");
        };
        let (Some((writes, channel, _)), Some(axes)) = (image::access(name), image::axes(kind))
        else {
            return;
        };
        // Only what is written out counts, since older compilers keep no access in the type.
        let (forbidden, needed) = match writes {
            true => (Access::ReadOnly, Access::WriteOnly),
            false => (Access::WriteOnly, Access::ReadOnly),
        };
        if image.ty.qualifiers.access == Some(forbidden) {
            let message = format!("`{name}` does not take a `{}` image", forbidden.name());
            self.mistake(
                image.expr.span,
                message,
                format!("declare it `{}`", needed.name()),
            );
        }
        let lanes = axes.len().next_power_of_two() as u8;
        match (writes, rest) {
            (false, [sampler, at]) if sampler.expr.ty == Ty::Sampler => {
                let element = if at.expr.ty.is_float() {
                    Scalar::Float
                } else {
                    Scalar::Int
                };
                self.vet_argument(name, at, element, lanes);
            }
            (false, [sampler]) if sampler.expr.ty == Ty::Sampler => {
                let message = format!("`{name}` is given no coordinates");
                self.mistake(sampler.expr.span, message, "add them after this");
            }
            (false, [at]) => self.vet_argument(name, at, Scalar::Int, lanes),
            (true, [at, colour]) => {
                self.vet_argument(name, at, Scalar::Int, lanes);
                if !kind.name().contains("depth") {
                    self.vet_argument(name, colour, channel, 4);
                }
            }
            _ => {}
        }
    }

    /// Notes that `name` takes something `wanted` in the place of `value`.
    fn unwanted(&mut self, name: &str, value: &Typed, wanted: &str, fix: impl Into<String>) {
        let message = format!(
            "`{name}` takes {wanted} here, not `{}`",
            self.shown(value.ty)
        );
        self.mistake(value.expr.span, message, fix);
    }
}
