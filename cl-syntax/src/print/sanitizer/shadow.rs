//! Writes the stamps that an access leaves in shadow memory, and its checks against those of others.

use super::Sanitizing;
use super::legend::Access;
use crate::analysis::sanitizer::shadow::{Extent, Shadow, Use};
use crate::analysis::sanitizer::{LARGEST_CELL, runs};
use crate::body::tree::{Expr, Place, Root, Stmt, Wanted};
use crate::model::types::Scalar;
use crate::print::Hidden;
use crate::print::entry::Stretch;
use crate::print::function::Writer;

/// How many of the `count` cells that a statement reads from local memory may be unset.
fn allowed_unset(statement: &Stmt, place: &Place, count: u64) -> u64 {
    match statement {
        Stmt::Effect(effect) if effect.replaces() => count,
        // A struct may be copied with some members unset.
        _ if place.ty.is_aggregate() => count - 1,
        _ => 0,
    }
}

impl Writer<'_, '_> {
    /// Writes the start of the kernel, and returns the parameters that it needs. Adds the memory
    /// that must be cleared to `stretches`.
    pub(in crate::print) fn begin_sanitizing(
        &mut self,
        stretches: &mut Vec<Stretch>,
    ) -> Vec<String> {
        let Some(sanitizing @ Sanitizing { plan, .. }) = self.printer.sanitizing() else {
            return Vec::new();
        };
        self.declare_marks();
        let bytes = plan.largest_store.max(1);
        self.line(format!(
            "char k_own_copy[{bytes}] __attribute__((aligned({LARGEST_CELL})));"
        ));
        self.line("k_c->copy = k_own_copy;");
        self.line("k_begin(k_c);");
        let mut params = Vec::new();
        for Shadow { object, .. } in plan.global() {
            params.push(format!("global ulong *k_shadow{object}"));
            self.line(format!("k_c->shadow{object} = k_shadow{object};"));
        }
        let Some(space) = plan.local().next().map(|own| sanitizing.space_of(own)) else {
            return params;
        };
        params.push(format!("{space} ulong2 *k_shadows"));
        self.line("ulong k_stamps = 0;");
        for shadow in plan.local() {
            let bytes = match shadow.extent {
                Extent::Argument(index) => {
                    self.printer.hidden.insert(Hidden::Size(index as u16));
                    format!("k_size{index}")
                }
                Extent::Bytes(bytes) => format!("{bytes}UL"),
            };
            let (number, size, stamps) = (shadow.object, shadow.cell, shadow.stamps());
            self.line(format!(
                "k_c->shadow{number} = ({space} ulong *)k_shadows + k_stamps, \
                 k_stamps += ({bytes} / {size} + k_BLOCK - 1) / k_BLOCK * k_BLOCK * {stamps};"
            ));
        }
        if sanitizing.fits_local {
            let (start, bytes) = ("k_shadows".into(), "(k_stamps * 8)".into());
            stretches.push(Stretch {
                start,
                bytes,
                unit: 16,
            });
            return params;
        }
        for Shadow { object, .. } in plan.local() {
            self.line(format!("k_c->shadow{object} += k_group() * k_stamps;"));
        }
        params
    }

    /// Writes the checks of a statement that uses shared memory. Its guards have passed.
    pub(super) fn stamp(&mut self, statement: &Stmt) {
        let (Some(sanitizing), &[(place, writes)]) =
            (self.printer.sanitizing(), &statement.accesses()[..])
        else {
            return;
        };
        let (body, pointers) = (self.printer.body, &self.printer.kernel.pointers);
        let objects = pointers.of_place(body, self.position, place);
        let shadows = objects.iter().filter_map(|&n| sanitizing.plan.shadow(n));
        let shadows: Vec<&Shadow> = shadows.collect();
        if shadows.is_empty() || place.size == 0 {
            return;
        }
        let only = objects.first().copied().filter(|_| objects.len() == 1);
        let number = self.printer.legend.access(Access {
            span: place.span,
            writes,
            is_atomic: matches!(statement, Stmt::Effect(_)) && statement.stored().is_none(),
            object: only,
        });
        if let Some(value) = statement.stored() {
            self.copy_value(place, value);
        }
        for shadow in shadows {
            let calls = self.checks(sanitizing, shadow, statement, place, number);
            match only {
                Some(_) => self.line(calls),
                None => {
                    let is_there = self.is_in_object(place, shadow.object);
                    self.line(format!("if ({is_there}) {{ {calls} }}"));
                }
            }
        }
    }

    /// Puts the bytes that a store is about to write in the work-item's place for a copy.
    fn copy_value(&mut self, place: &Place, value: &Expr) {
        let text = self.expr(value);
        let packing = match &place.root {
            Root::Pointer(pointee) => pointee.packing.as_ref(),
            _ => None,
        };
        let (ty, text) = match packing {
            Some((Scalar::Half, suffix)) => {
                return self.line(format!(
                    "vstore{suffix}({text}, 0, (private half *)k_c->copy);"
                ));
            }
            None if place.lanes.is_empty() => (
                self.printer.definitions.stored_type(&place.ty),
                self.stored_value(place, text),
            ),
            _ => (self.value_type(&value.ty), text),
        };
        let name = format!("k_copy_{ty}");
        let definition = format!("typedef {ty} __attribute__((may_alias)) {name};\n");
        let name = self.printer.definitions.add(name, |_| definition);
        self.line(format!("*(private {name} *)k_c->copy = {text};"));
    }

    /// The offset in its object that the [`runs`] of a place are counted from.
    pub(super) fn wanted_offset(&mut self, place: &Place) -> String {
        let offset = self.offset(place, true);
        match (&place.wanted, place.ty.number()) {
            (Some(Wanted::Lane(index)), Some((scalar, _))) => {
                format!("{offset} + (ulong){} * {}", self.expr(index), scalar.size())
            }
            _ => offset,
        }
    }

    /// The calls that check access `number`, if it is in the memory of `shadow`.
    fn checks(
        &mut self,
        sanitizing: &Sanitizing,
        shadow: &Shadow,
        statement: &Stmt,
        place: &Place,
        number: u32,
    ) -> String {
        let own = shadow.use_by(statement, place);
        let is_calm = shadow.calm.contains(&(self.position, place.span));
        let name = self.define_checker(sanitizing, shadow, own, is_calm);
        let (offset, mut copied) = (self.wanted_offset(place), 0);
        let call = |(start, size): (u64, u64)| {
            let count = size.div_ceil(shadow.cell);
            let value = match own {
                Use::Write => format!("k_c->copy + {copied}"),
                _ => allowed_unset(statement, place, count).to_string(),
            };
            copied += size;
            format!("{name}(k_c, {number}, {offset} + {start}, {count}, {value});")
        };
        Vec::from_iter(runs(place, own.writes()).into_iter().map(call)).join(" ")
    }
}
