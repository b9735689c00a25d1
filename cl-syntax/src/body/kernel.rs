//! A kernel with every function that it reaches: all that the analysis and the printer read.

use std::collections::HashMap;
use std::sync::Arc;

use super::tree::{Expr, Function, Global, Habits, Kind, Root, Rule, Stmt};
use super::ty::Ty;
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
        // Bytes that are read as a pointer may be those of any other, as if by a cast.
        if functions.iter().any(|function| loads_pointers(function)) {
            habits.puns = true;
            let strictest = functions
                .iter()
                .map(|function| strictest_alignment(function));
            habits.cast_alignment = strictest.fold(habits.cast_alignment, u64::max);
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

    /// Every statement, with the position of its function.
    pub fn statements(&self) -> impl Iterator<Item = (usize, &Stmt)> {
        let mut all = Vec::new();
        for (position, function) in self.functions.iter().enumerate() {
            walk(&function.body, &mut |statement| {
                all.push((position, statement))
            });
        }
        all.into_iter()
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

/// Whether it reads a pointer that is kept in memory.
fn loads_pointers(function: &Function) -> bool {
    let is_loaded = |expr: &Expr| match (&expr.kind, &expr.ty) {
        (Kind::Read(place), Ty::Pointer(_)) => {
            place.whole_variable().is_none_or(|id| function[id].escapes)
        }
        _ => false,
    };
    let loads = |statement: &Stmt| {
        matches!(statement, Stmt::Load(_, place) if matches!(place.ty, Ty::Pointer(_)))
            || statement.exprs().iter().any(|expr| expr.any(is_loaded))
    };
    function.body.iter().any(|statement| statement.any(loads))
}

/// The most that any of its accesses through a pointer must be aligned to.
fn strictest_alignment(function: &Function) -> u64 {
    let mut strictest = 0;
    walk(&function.body, &mut |statement| {
        if let Stmt::Check(check) = statement
            && let Rule::Aligned(place) = &check.rule
            && let Root::Pointer(pointee) = &place.root
        {
            strictest = pointee.align.max(strictest);
        }
    });
    strictest
}
