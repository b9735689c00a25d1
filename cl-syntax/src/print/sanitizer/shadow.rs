//! Writes the stamps that an access leaves in shadow memory, and its checks against those of others.

use super::legend::Access;
use super::{Sanitizing, bare};
use crate::analysis::sanitizer::runs;
use crate::analysis::sanitizer::shadow::{Extent, Shadow, Use};
use crate::body::tree::{Expr, Place, Root, Stmt};
use crate::body::ty::Ty;
use crate::model::types::Scalar;
use crate::print::Hidden;
use crate::print::entry::Stretch;
use crate::print::function::Writer;

/// How much of what an access reads from local memory must have been set.
#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    /// A struct may be copied with some members unset.
    Some,
    All,
}

impl Needs {
    fn of(statement: &Stmt, place: &Place) -> Needs {
        let only_sets = |name: &str| {
            let words = ["_store", "_init", "_clear", "_xchg", "atomic_exchange"];
            words.iter().any(|word| name.contains(word))
        };
        match statement {
            Stmt::Effect(effect) if only_sets(&effect.name) => Needs::Nothing,
            _ if place.ty.is_aggregate() => Needs::Some,
            _ => Needs::All,
        }
    }
}

impl Sanitizing {
    /// The address space that a shadow lies in.
    pub(super) fn space_of(&self, shadow: &Shadow) -> &'static str {
        match shadow.is_local && self.fits_local {
            true => "local",
            false => "global",
        }
    }

    /// The function, after its name, that checks some cells of `shadow` for one use.
    fn checker(&self, shadow: &Shadow, own: Use) -> String {
        let (space, number, size) = (self.space_of(shadow), shadow.object, shadow.cell);
        let now = if shadow.is_local { "local" } else { "global" };
        let stamps = shadow.stamps();
        let mut cell = String::new();
        let mut line = |text: &str| cell.extend(["        ", text, "\n"]);
        let seeks_unset = shadow.is_local && own != Use::Write;
        let writers = [Use::Write, Use::Update].into_iter();
        let writers = writers.filter_map(|writer| shadow.pair(writer));
        let writers: String = writers.map(|pair| format!(" | k_cell[{pair}]")).collect();
        let look = format!("if ((0UL{writers}) == 0 && k_unsets++ == 0) k_first = k_at;");
        // An update sets the cell, so it must look first.
        if seeks_unset && own == Use::Update {
            line(&look);
        }
        match shadow.pair(own) {
            Some(pair) if own == Use::Write => line(&format!(
                "k_other = k_claim_{space}(k_c, k_cell + {pair}, k_me | k_hash(k_value + k_i * {size}, {size}));"
            )),
            // What was in order for the work-items that the pair names may not be for this one.
            Some(pair) if self.plan.has_other_order => {
                line(&format!("k_share_{space}(k_c, k_cell + {pair}, k_me);"))
            }
            Some(pair) => line(&format!(
                "if (!k_share_{space}(k_c, k_cell + {pair}, k_me)) continue;"
            )),
            None => {}
        }
        if seeks_unset && own != Use::Update {
            line(&look);
        }
        for (index, &other) in shadow.pairs.iter().enumerate() {
            if other != own && own.conflicts(other) {
                line(&format!(
                    "if (k_other == 0) k_other = k_clash_{space}(k_c, k_cell + {}, k_me);",
                    2 * index
                ));
            }
        }
        let (start, end) = match (seeks_unset, shadow.is_local) {
            (true, _) => (
                "uint k_unsets = 0;\n    ulong k_first = 0;".to_owned(),
                format!(
                    "    if (k_rarely(k_unsets >= k_value)) k_unset(k_c, k_me, {number}, k_first);\n"
                ),
            ),
            (_, true) => Default::default(),
            (_, false) => (format!("if (!k_c->shadow{number}) return;"), String::new()),
        };
        // A write is given its bytes. Any other use is told how many unset cells are a finding.
        let value = match own {
            Use::Write => "private const char *",
            _ => "uint ",
        };
        format!(
            "(private k_context *k_c, uint k_access, ulong k_at, uint k_count, {value}k_value) {{\n    \
                 {start}\n    \
                 ulong k_me = k_c->now_{now} | k_access;\n    \
                 for (uint k_i = 0; k_i < k_count; k_i++, k_at += {size}) {{\n        \
                     volatile {space} ulong *k_cell = k_c->shadow{number} + k_at / {size} * {stamps};\n        \
                     ulong k_other = 0;\n\
                     {cell}        \
                     if (k_rarely(k_other)) k_race(k_c, k_me, k_other, {number}, k_at);\n    \
                 }}\n\
                 {end}\
             }}\n"
        )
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
        self.line("k_all_marks k_own_marks = {0};");
        self.line("k_c->marks = &k_own_marks;");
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
                "k_c->shadow{number} = ({space} ulong *)k_shadows + k_stamps, k_stamps += {bytes} / {size} * {stamps};"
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
        let Some(widest) = shadows.iter().map(|shadow| shadow.cell).max() else {
            return;
        };
        let only = objects.first().copied().filter(|_| objects.len() == 1);
        let number = self.printer.legend.access(Access {
            span: place.span,
            writes,
            is_atomic: matches!(statement, Stmt::Effect(_)),
            object: only,
        });
        let inner = self.nested(|writer| {
            if let Stmt::Store(_, value) = statement
                && place.size > 0
            {
                writer.copy_value(place, value, widest);
            }
            for shadow in shadows {
                let calls = writer.checks(sanitizing, shadow, statement, place, number);
                match only {
                    Some(_) => writer.line(calls),
                    None => {
                        let is_there = writer.is_in_object(place, shadow.object);
                        writer.line(format!("if ({is_there}) {{ {calls} }}"));
                    }
                }
            }
        });
        self.braced("", &inner);
    }

    /// Declares `k_value`, with the bytes that a store is about to write.
    fn copy_value(&mut self, place: &Place, value: &Expr, align: u64) {
        let text = self.expr(value);
        let packing = match &place.root {
            Root::Pointer(pointee) => pointee.packing.as_ref(),
            _ => None,
        };
        let (ty, text) = match packing {
            Some((Scalar::Half, suffix)) => {
                self.line("ushort16 k_value = 0;");
                return self.line(format!(
                    "vstore{suffix}({text}, 0, (private half *)&k_value);"
                ));
            }
            None if place.lanes.is_empty() => (
                self.printer.definitions.stored_type(&place.ty),
                self.stored_value(place, text),
            ),
            _ => (self.value_type(&value.ty), text),
        };
        let align = align.max(Ty::align(&value.ty));
        self.line(format!(
            "{ty} k_value __attribute__((aligned({align}))) = {text};"
        ));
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
        let (own, space) = (shadow.use_by(statement, place), sanitizing.space_of(shadow));
        let definitions = &mut self.printer.definitions;
        definitions.add(format!("k_share_{space}"), |_| {
            bare(include_str!("pairs.cl")).replace("SPACE", space)
        });
        let name = format!("k_{own:?}{}", shadow.object).to_lowercase();
        definitions.add(name.clone(), |_| {
            format!("static void {name}{}", sanitizing.checker(shadow, own))
        });
        let (offset, mut copied) = (self.offset(place, true), 0);
        let call = |(start, size): (u64, u64)| {
            let count = size.div_ceil(shadow.cell);
            let value = match (own, Needs::of(statement, place)) {
                (Use::Write, _) => format!("(private const char *)&k_value + {copied}"),
                (_, Needs::Nothing) => format!("{}", count + 1),
                (_, Needs::Some) => format!("{count}"),
                (_, Needs::All) => "1".into(),
            };
            copied += size;
            format!("{name}(k_c, {number}, {offset} + {start}, {count}, {value});")
        };
        Vec::from_iter(runs(place, own.writes()).into_iter().map(call)).join(" ")
    }
}
