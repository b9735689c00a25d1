//! Writes what only the kernel's own function has: its hidden parameters, the context, and the
//! objects that all its functions share.

use super::function::Writer;
use super::memory::qualifier;
use super::{Hidden, Printed};
use crate::analysis::pointers::Object;
use crate::body::tree::{Buffer, VarId};
use crate::body::ty::Ty;
use crate::model::types::AddressSpace;

/// A stretch of local memory to clear: its start, its size in bytes, and what both are multiples of.
pub(super) struct Stretch {
    pub start: String,
    pub bytes: String,
    pub unit: u64,
}

impl Writer<'_, '_> {
    /// Writes the start of the kernel, and returns its signature.
    pub(super) fn entry(&mut self) -> String {
        let (function, mut stretches) = (self.function, Vec::new());
        self.line("k_context k_own = {0};");
        self.line("private k_context *k_c = &k_own;");
        if self.printer.has_record() {
            self.line("k_c->record = k_ring + 16 * (size_t)k_slot;");
        }
        if self.printer.has_ballots {
            self.line("local uint k_ballots[3];");
            self.line("k_c->ballots = k_ballots;");
            let (start, bytes) = ("k_ballots".into(), "4".into());
            stretches.push(Stretch {
                start,
                bytes,
                unit: 4,
            });
        }
        for number in self.printer.lifted.clone() {
            stretches.extend(self.lift(number));
        }
        let mut params = Vec::new();
        for (id, param) in function.variables().take(function.params) {
            params.push(match (&param.ty, param.buffer) {
                (&Ty::Pointer(space), Some(buffer)) => {
                    self.pointer_parameter(id, space, buffer, &mut stretches)
                }
                _ => self.value_parameter(id),
            });
            let is_given = self.printer.hidden.contains(&Hidden::Format(id.0 as u16));
            if matches!(param.ty, Ty::Image(..) | Ty::Sampler) && !is_given {
                self.line(format!("uint k_format{} = 0;", id.0));
            }
        }
        params.extend(self.begin_sanitizing(&mut stretches));
        self.clear_local_memory(&stretches);
        params.extend(self.printer.hidden.iter().map(|hidden| match hidden {
            Hidden::Size(index) => format!("ulong k_size{index}"),
            Hidden::Start(index) => format!("ulong k_start{index}"),
            Hidden::Format(index) => format!("uint k_format{index}"),
            Hidden::State => "global char *k_state".into(),
        }));
        if self.printer.has_record() {
            params.extend(["global uint *k_ring".into(), "uint k_slot".into()]);
        }
        let params = if params.is_empty() {
            "void".into()
        } else {
            params.join(", ")
        };
        format!(
            "kernel {}void {}({params})",
            self.attributes(),
            Printed::ENTRY
        )
    }

    /// Declares an object for all functions. Returns its memory if that is local.
    fn lift(&mut self, number: u32) -> Option<Stretch> {
        let (body, object) = (
            self.printer.body,
            self.printer.kernel.pointers.object(number),
        );
        let (variable, name) = (object.variable(body), format!("k_o{number}"));
        match object {
            Object::Argument(index) => drop(self.printer.hidden.insert(Hidden::Size(index))),
            Object::Global(position) => {
                let state = self.printer.target.state.as_ref();
                let offset = state
                    .expect("a kernel with state is given its layout")
                    .offsets[&body.globals[position].id];
                self.printer.hidden.insert(Hidden::State);
                self.line(format!("k_c->base{number} = k_state + {offset}UL;"));
            }
            Object::Variable(..) => {
                let (declarator, space) =
                    (self.declarator(&name, variable), qualifier(variable.space));
                let is_local = variable.space == AddressSpace::Local;
                self.line(format!(
                    "{space}{declarator}{};",
                    if is_local { "" } else { " = {0}" }
                ));
                self.line(format!("k_c->base{number} = ({space}char *)&{name};"));
                return is_local.then(|| Stretch {
                    start: format!("&{name}"),
                    bytes: variable.size.to_string(),
                    unit: variable.ty.align(),
                });
            }
        }
        None
    }

    fn pointer_parameter(
        &mut self,
        id: VarId,
        space: AddressSpace,
        buffer: Buffer,
        stretches: &mut Vec<Stretch>,
    ) -> String {
        let (index, name) = (id.0 as u16, format!("k_p{}", id.0));
        let number = self
            .printer
            .kernel
            .pointers
            .id(Object::Argument(index))
            .unwrap_or(0);
        let (mut base, mut element) = (format!("({}char *){name}", qualifier(space)), "char");
        if space == AddressSpace::Local {
            self.printer.hidden.insert(Hidden::Size(index));
            let unit = buffer
                .align
                .min(1 << buffer.element_size.trailing_zeros().min(7));
            let (start, bytes) = (name.clone(), format!("k_size{index}"));
            stretches.push(Stretch { start, bytes, unit });
            // A driver aligns local memory for the type of the parameter.
            let align = buffer
                .align
                .max(self.printer.body.variable_alignment())
                .min(128);
            element = [
                "char", "short", "int", "int2", "int4", "int8", "int16", "long16",
            ][align.ilog2() as usize];
        } else if space == AddressSpace::Global && self.printer.target.has_views {
            self.printer.hidden.insert(Hidden::Start(index));
            base = format!("{base} + k_start{index}");
        }
        let size = match self.printer.hidden.contains(&Hidden::Size(index)) {
            true => format!("k_size{index}"),
            false => "0".into(),
        };
        if self.printer.lifted.contains(&number) {
            self.line(format!(
                "k_c->base{number} = {base}, k_c->size{number} = {size};"
            ));
        }
        let pointer = format!(
            "(({}){})",
            self.pointer_type(space),
            self.pointer_to(number, &base, &size)
        );
        self.assign(id, pointer);
        let constness = if buffer.is_const && space == AddressSpace::Global {
            "const "
        } else {
            ""
        };
        let restrict = if buffer.is_restrict { "restrict " } else { "" };
        format!("{}{constness}{element} *{restrict}{name}", qualifier(space))
    }

    /// A GPU shares the work out. A CPU runs its work-items in turn, so the first does it all.
    fn clear_local_memory(&mut self, stretches: &[Stretch]) {
        if stretches.is_empty() {
            return;
        }
        self.line("uint k_item = (uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0));");
        let is_shared_out = self.printer.target.is_gpu;
        let (first, stride) = match is_shared_out {
            true => (
                "k_item",
                "(uint)(get_local_size(0) * get_local_size(1) * get_local_size(2))",
            ),
            false => ("0", "1"),
        };
        let loops = self.nested(|writer| {
            for Stretch { start, bytes, unit } in stretches {
                let unit = (*unit).min(16);
                let ty = ["uchar", "ushort", "uint", "uint2", "uint4"][unit.ilog2() as usize];
                let word = writer.printer.definitions.add(format!("k_word{unit}"), |_| {
                    format!("typedef {ty} __attribute__((may_alias)) k_word{unit};\n")
                });
                writer.line(format!(
                    "for (uint k_i = {first} * {unit}; k_i < (uint){bytes} / {unit} * {unit}; k_i += {stride} * {unit}) \
                     *(local {word} *)((local char *){start} + k_i) = 0;"
                ));
            }
        });
        self.braced(
            if is_shared_out {
                ""
            } else {
                "if (k_item == 0)"
            },
            &loops,
        );
        self.line("barrier(CLK_LOCAL_MEM_FENCE);");
    }
}
