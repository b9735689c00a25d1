//! A kernel with every function that it reaches: all that the analysis and the printer read.

use std::collections::HashMap;
use std::sync::Arc;

use super::tree::{Function, Global, Habits, Kind, Root};
use super::walk::walk;
use crate::model::types::AddressSpace;
use crate::model::unit::FunctionId;
use crate::source::{Sources, Span};

/// A kernel whose every construct is understood.
#[derive(Debug)]
pub(crate) struct Body {
    /// Each function comes after all that it calls, so the kernel is last.
    pub functions: Vec<Arc<Function>>,
    positions: HashMap<FunctionId, usize>,
    /// What any of the functions does.
    pub habits: Habits,
    /// The globals that they name, in order of first mention.
    pub globals: Vec<Arc<Global>>,
    pub sources: Arc<Sources>,
}

impl Body {
    pub fn new(functions: Vec<Arc<Function>>, sources: Arc<Sources>) -> Body {
        let mut habits = Habits::default();
        let (mut globals, mut seen) = (Vec::new(), std::collections::HashSet::new());
        let mut note = |root: &Root| {
            if let Root::Global(global) = root
                && seen.insert(global.id)
            {
                globals.push(global.clone());
            }
        };
        for function in &functions {
            let own = function.habits;
            habits.puns |= own.puns;
            habits.mixes_spaces |= own.mixes_spaces;
            habits.has_labels |= own.has_labels;
            habits.cast_alignment = habits.cast_alignment.max(own.cast_alignment);
            walk(&function.body, &mut |statement| {
                for (place, _) in statement.accesses() {
                    note(&place.root);
                }
                for expr in statement.exprs() {
                    expr.walk(&mut |expr| match &expr.kind {
                        Kind::Read(place) => note(&place.root),
                        Kind::Address(root) => note(root),
                        _ => {}
                    });
                }
            });
        }
        let ids = functions.iter().map(|function| function.id);
        Body {
            positions: ids.zip(0..).collect(),
            functions,
            habits,
            globals,
            sources,
        }
    }

    pub fn entry(&self) -> &Function {
        &self.functions[self.functions.len() - 1]
    }

    /// The index of a function in `functions`.
    pub fn position(&self, id: FunctionId) -> usize {
        self.positions[&id]
    }

    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[self.position(id)]
    }

    /// The address space that a pointer of `space` is printed in. A device without generic pointers
    /// reads an unqualified one as private, and then no kernel mixes spaces.
    pub fn space(&self, space: AddressSpace) -> AddressSpace {
        match space {
            AddressSpace::Generic if !self.habits.mixes_spaces => AddressSpace::Private,
            _ => space,
        }
    }

    /// Whether a pointer of one address space can lead to an object in the other.
    pub fn reaches(&self, pointer: AddressSpace, object: AddressSpace) -> bool {
        match self.space(pointer) {
            AddressSpace::Generic => object != AddressSpace::Constant,
            space => space == object,
        }
    }

    /// The least alignment of `local` arguments, and of variables whose address is taken. Whether a
    /// cast is aligned then depends on its offset alone, not on where a driver put the object.
    pub fn variable_alignment(&self) -> u64 {
        self.habits.cast_alignment.clamp(1, 128)
    }

    /// Whether it uses a variable at program scope that can be written.
    pub fn has_state(&self) -> bool {
        let mut globals = self.globals.iter();
        globals.any(|global| global.variable.space == AddressSpace::Global)
    }

    /// The file and the line on which `span` starts.
    pub fn line(&self, span: Span) -> (&str, u32) {
        (&self.sources.file(span).name, self.sources.line(span))
    }
}
