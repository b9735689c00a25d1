//! Writes one function: its signature, its variables, and its one exit.
//!
//! Every variable is declared at the top, so no jump can pass a declaration and no pointer can
//! outlive a block.

use std::collections::HashSet;

use super::Printer;
use super::group::Stops;
use crate::analysis::pointers::Object;
use crate::body::tree::{Function, LabelId, VarId, Variable};
use crate::body::ty::Ty;
use crate::body::walk::walk;

/// Where the jumps of the statement at hand lead.
#[derive(Clone, Copy, Default)]
pub(super) struct Targets {
    /// The end of the leaf, in a function with barriers. A fault leads there too.
    pub leaf: Option<usize>,
    /// Whether a `break` stays within the leaf.
    pub breaks_within: bool,
    /// The step of the innermost loop, if that is within the leaf.
    pub step: Option<usize>,
}

pub(super) struct Writer<'w, 'a> {
    pub printer: &'w mut Printer<'a>,
    pub position: usize,
    pub function: &'a Function,
    pub text: String,
    pub depth: usize,
    pub targets: Targets,
    pub stops: Stops,
    /// For each label of ours, whether some jump leads to it.
    labels: Vec<bool>,
    /// Whether a work-item runs what is being written though it skips or has faulted. No proof covers that.
    pub is_wary: bool,
    /// The labels that a whole group jumps to.
    pub far_labels: HashSet<LabelId>,
    /// Whether a work-item can jump out of a leaf.
    pub has_jumps: bool,
    /// The kernel's parameters that nothing assigns.
    pub unmoved: HashSet<VarId>,
    /// While this holds, the load that is being written reads spare memory instead.
    pub diverted: Option<&'static str>,
}

/// The label before a function's `return`.
pub(super) const EXIT: usize = 0;

impl<'w, 'a> Writer<'w, 'a> {
    pub fn new(printer: &'w mut Printer<'a>, position: usize) -> Writer<'w, 'a> {
        let has_barriers = printer.plan.has_barriers();
        let (function, mut unmoved) = (&printer.body.functions[position], HashSet::new());
        if position + 1 == printer.body.functions.len() {
            let params = function.variables().take(function.params);
            unmoved.extend(params.filter(|param| !param.1.escapes).map(|param| param.0));
            walk(&function.body, &mut |statement| {
                for id in statement.assigned() {
                    unmoved.remove(&id);
                }
            });
        }
        Writer {
            function,
            unmoved,
            diverted: None,
            is_wary: printer.plan.is_steady[position] && has_barriers && printer.is_mortal(),
            printer,
            position,
            text: String::new(),
            depth: 1,
            targets: Targets::default(),
            stops: Stops::default(),
            labels: vec![false],
            far_labels: HashSet::new(),
            has_jumps: false,
        }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text
            .extend(std::iter::repeat_n("    ", self.depth.min(16)));
        self.text += line.as_ref();
        self.text.push('\n');
    }

    /// The text that `write` adds, one level further in.
    pub fn nested(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let outer = std::mem::take(&mut self.text);
        self.depth += 1;
        write(self);
        self.depth -= 1;
        std::mem::replace(&mut self.text, outer)
    }

    /// `head { inner }`
    pub fn braced(&mut self, head: &str, inner: &str) {
        self.line(format!("{head} {{").trim_start());
        self.text += inner;
        self.line("}");
    }

    pub fn new_label(&mut self) -> usize {
        self.labels.push(false);
        self.labels.len() - 1
    }

    /// The statement that jumps to a label.
    pub fn goto(&mut self, label: usize) -> String {
        self.labels[label] = true;
        format!("goto k_l{label};")
    }

    /// Writes a label, if the text so far jumps to it.
    pub fn place_label(&mut self, label: usize) {
        if self.labels[label] {
            self.line(format!("k_l{label}:;"));
        }
    }

    /// The statement by which a work-item that has faulted skips what is left.
    pub fn leave(&mut self) -> String {
        self.goto(self.targets.leaf.unwrap_or(EXIT))
    }

    pub fn is_entry(&self) -> bool {
        self.position + 1 == self.printer.body.functions.len()
    }

    pub fn function(mut self) -> String {
        let (function, plan) = (self.function, self.printer.plan);
        match &plan.functions[self.position] {
            Some(nodes) => self.group_body(nodes),
            None if self.is_entry() && self.printer.kernel.has_local_memory => {
                self.apart(&Vec::from_iter(&function.body))
            }
            None => self.statements(&function.body),
        }
        self.place_label(EXIT);
        let body = std::mem::take(&mut self.text);

        if !function.contracts {
            self.line("#pragma OPENCL FP_CONTRACT OFF");
        }
        self.declare_variables();
        let signature = if self.is_entry() {
            self.entry()
        } else {
            self.helper()
        };
        self.text += &body;
        if function.result != Ty::Void {
            self.line("return k_result;");
        } else if self.is_entry() && self.printer.has_record() {
            self.tell_findings();
            self.line("k_record(k_c);");
        }
        format!("{signature} {{\n{}}}\n", self.text)
    }

    /// The attributes of the function that suit a kernel, or else a helper.
    pub fn attributes(&self) -> String {
        let suits = |attribute: &&String| attribute.contains("inline") != self.is_entry();
        let attributes = self.function.attributes.iter().filter(suits);
        attributes
            .map(|attribute| format!("__attribute__(({attribute})) "))
            .collect()
    }

    /// Whether a parameter is its own variable, and needs no copy. PoCL gives all work-items the
    /// same memory for a kernel's struct, so each would see the others' changes to it.
    pub fn is_direct(&self, id: VarId) -> bool {
        let is_copied =
            self.is_entry() && matches!(self.function[id].ty, Ty::Pointer(_) | Ty::Record(_));
        (id.0 as usize) < self.function.params && !self.is_in_memory(id) && !is_copied
    }

    /// The type and the name of a variable in memory, with its alignment.
    pub fn declarator(&mut self, name: &str, variable: &Variable) -> String {
        let ty = self.printer.definitions.stored_type(&variable.ty);
        let align = variable.align.max(self.printer.body.variable_alignment());
        format!("{ty} {name} __attribute__((aligned({align})))")
    }

    fn declare_variables(&mut self) {
        let function = self.function;
        for (id, variable) in function.variables() {
            let number = self
                .printer
                .kernel
                .pointers
                .id(Object::Variable(self.position, id));
            if self.is_direct(id)
                || number.is_some_and(|number| self.printer.lifted.contains(&number))
            {
                continue;
            }
            let name = format!("k_v{}", id.0);
            let declarator = match variable.escapes {
                true => self.declarator(&name, variable),
                false => format!("{} {name}", self.value_type(&variable.ty)),
            };
            self.line(match variable.ty {
                // Its declaration clears it if need be, unless a `goto` passes that.
                Ty::Array(..) | Ty::Record(_) if !function.habits.has_labels => {
                    format!("{declarator};")
                }
                Ty::Number(..) => format!("{declarator} = 0;"),
                _ => format!("{declarator} = {{0}};"),
            });
        }
        if function.result != Ty::Void {
            let (ty, zero) = (
                self.value_type(&function.result),
                self.zero(&function.result),
            );
            self.line(format!("{ty} k_result = {zero};"));
        }
        if self.printer.plan.functions[self.position].is_some() {
            self.line("uint k_jump = 0, k_choice = 0;");
        }
    }

    /// The declaration of a parameter that is passed as a value. Writes the copy that it may need.
    pub fn value_parameter(&mut self, id: VarId) -> String {
        let ty = self.value_type(&self.function[id].ty);
        if self.is_direct(id) {
            return format!("{ty} k_v{}", id.0);
        }
        self.assign(id, format!("k_p{}", id.0));
        format!("{ty} k_p{}", id.0)
    }

    fn helper(&mut self) -> String {
        let (function, mut params) = (self.function, vec!["private k_context *k_c".to_owned()]);
        for (id, param) in function.variables().take(function.params) {
            params.push(self.value_parameter(id));
            if matches!(param.ty, Ty::Image(..) | Ty::Sampler) {
                params.push(format!("uint k_format{}", id.0));
            }
        }
        let result = self.value_type(&function.result);
        format!(
            "static {}{result} k_f{}({})",
            self.attributes(),
            self.position,
            params.join(", ")
        )
    }

    /// Gives a variable a value.
    pub fn assign(&mut self, id: VarId, value: String) {
        let statement = self.write(
            &self.function.place(id, crate::Span::default()),
            value,
            false,
        );
        self.line(statement);
    }
}
