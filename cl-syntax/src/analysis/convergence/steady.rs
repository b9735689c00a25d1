//! Finds the variables that are the same in all work-items of a group, and makes group statements
//! of the assignments that a barrier depends on.

use std::collections::HashSet;

use super::outline::Item;
use crate::body::kernel::Body;
use crate::body::query::WorkItem;
use crate::body::tree::{Expr, Function, Kind, Place, Root, Rule, Stmt, VarId};
use crate::body::ty::Ty;
use crate::model::types::AddressSpace;

/// Passes over the kernel before every variable is taken to vary, or to be needed.
const PASSES: usize = 32;

pub(super) struct Steadiness<'a> {
    body: &'a Body,
    /// See [`Plan::is_steady`](super::Plan::is_steady).
    pub functions: Vec<bool>,
    /// Variables, with the position of their function, that may differ between work-items.
    varying: HashSet<(usize, VarId)>,
    is_all_varying: bool,
    /// The other variables that group statements read.
    needed: HashSet<(usize, VarId)>,
}

/// Whether `expr` is defined for any values of its variables, and gives all of a group one value if
/// they do. `is_uniform` tells that of a variable.
fn is_steady(expr: &Expr, is_uniform: impl Fn(VarId) -> bool) -> bool {
    !expr.any(|part| match &part.kind {
        Kind::WorkItem(query, _) => matches!(query, WorkItem::GlobalId | WorkItem::LocalId),
        Kind::Read(place) => !is_fixed(place) || place.variable().is_some_and(|id| !is_uniform(id)),
        Kind::Address(root) => !matches!(root, Root::Global(_)),
        _ => false,
    })
}

fn is_fixed(place: &Place) -> bool {
    place.exprs().all(|index| index.as_int().is_some())
}

impl<'a> Steadiness<'a> {
    pub fn new(body: &'a Body, outlines: &mut [Option<Vec<Item>>]) -> Steadiness<'a> {
        let mut steadiness = Steadiness {
            body,
            functions: Vec::new(),
            varying: HashSet::new(),
            is_all_varying: false,
            needed: HashSet::new(),
        };
        for function in &body.functions {
            let is_steady = steadiness.is_steady_function(function);
            steadiness.functions.push(is_steady);
        }
        for pass in 0.. {
            steadiness.is_all_varying = pass == PASSES;
            let known = steadiness.varying.len();
            for (position, items) in outlines.iter_mut().enumerate().rev() {
                // A label may be reached from anywhere.
                let is_divergent = body.functions[position].habits.has_labels;
                steadiness.spread(
                    position,
                    items.as_deref_mut().unwrap_or_default(),
                    is_divergent,
                );
            }
            if steadiness.varying.len() == known || steadiness.is_all_varying {
                break;
            }
        }
        for pass in 0.. {
            if pass == PASSES {
                steadiness.need_all();
            }
            let known = steadiness.needed.len();
            for (position, items) in outlines.iter_mut().enumerate() {
                steadiness.gather(position, items.as_deref_mut().unwrap_or_default());
            }
            if steadiness.needed.len() == known {
                break;
            }
        }
        steadiness
    }

    fn need_all(&mut self) {
        for (position, function) in self.body.functions.iter().enumerate() {
            for (id, _) in function.variables() {
                if self.is_uniform_variable(position, id) {
                    self.needed.insert((position, id));
                }
            }
        }
    }

    fn is_steady_function(&self, function: &Function) -> bool {
        let is_plain = |id: VarId| {
            let variable = &function[id];
            !variable.escapes
                && variable.space == AddressSpace::Private
                && !matches!(variable.ty, Ty::Pointer(_))
        };
        let is_unsteady = |statement: &Stmt| {
            let is_simple = match statement {
                Stmt::Load(..) | Stmt::Effect(_) | Stmt::Loop(_) | Stmt::Label(_) => false,
                Stmt::Store(place, _) => is_fixed(place) && place.variable().is_some_and(is_plain),
                Stmt::Check(check) => matches!(check.rule, Rule::Holds(..)),
                Stmt::Call(_, callee, ..) => self.functions[self.body.position(*callee)],
                _ => true,
            };
            !is_simple
                || !statement
                    .exprs()
                    .iter()
                    .all(|expr| is_steady(expr, is_plain))
        };
        !function
            .body
            .iter()
            .any(|statement| statement.any(is_unsteady))
    }

    fn is_uniform_variable(&self, position: usize, id: VarId) -> bool {
        let variable = &self.body.functions[position][id];
        !self.is_all_varying
            && !variable.escapes
            && variable.space == AddressSpace::Private
            && !self.varying.contains(&(position, id))
    }

    pub fn is_uniform(&self, position: usize, expr: &Expr) -> bool {
        is_steady(expr, |id| self.is_uniform_variable(position, id))
    }

    /// Marks what varies in `items`, which only some work-items get to if `is_divergent`.
    fn spread(&mut self, position: usize, items: &mut [Item], mut is_divergent: bool) {
        for item in items {
            item.is_divergent = is_divergent;
            let statement = item.statement;
            let is_uniform = statement
                .exprs()
                .iter()
                .all(|expr| self.is_uniform(position, expr));
            let is_same_in_all = match statement {
                Stmt::Declare(..) | Stmt::Let(..) | Stmt::If(..) => is_uniform,
                Stmt::Store(place, _) => is_uniform && is_fixed(place),
                Stmt::Loop(_) => is_uniform && !item.has_jump,
                Stmt::Call(_, callee, arguments) => {
                    let callee = self.body.position(*callee);
                    for (id, argument) in
                        (0..).map(VarId).zip(arguments).filter(|_| item.has_barrier)
                    {
                        if !self.is_uniform(position, argument) {
                            self.varying.insert((callee, id));
                        }
                    }
                    is_uniform && self.functions[callee]
                }
                _ => false,
            };
            if is_divergent || !is_same_in_all {
                self.varying
                    .extend(statement.assigned().into_iter().map(|id| (position, id)));
            }
            // A vote keeps the group together through a statement with a barrier.
            let inside = is_divergent || !(is_same_in_all || item.has_barrier);
            item.lists
                .iter_mut()
                .for_each(|list| self.spread(position, list, inside));
            is_divergent |= item.jumps.iter().any(|jump| !jump.decides_barrier);
        }
    }

    /// Marks the group statements among `items`, and what they need.
    fn gather(&mut self, position: usize, items: &mut [Item]) {
        for item in items.iter_mut().rev() {
            item.lists
                .iter_mut()
                .for_each(|list| self.gather(position, list));
            let statement = item.statement;
            let is_jump =
                item.lists.is_empty() && item.jumps.iter().any(|jump| jump.decides_barrier);
            item.is_group = item.has_barrier
                || (is_jump && !item.is_divergent)
                || item.lists.iter().flatten().any(|inner| inner.is_group)
                || statement
                    .assigned()
                    .iter()
                    .any(|&id| self.needed.contains(&(position, id)));
            let inputs = match statement {
                _ if !item.is_group || item.is_divergent && !item.has_barrier => Vec::new(),
                Stmt::Effect(_) | Stmt::Return(..) => Vec::new(),
                Stmt::Call(_, callee, arguments) if item.has_barrier => {
                    let callee = self.body.position(*callee);
                    let arguments = (0..).map(VarId).zip(arguments);
                    arguments
                        .filter(|(id, _)| self.needed.contains(&(callee, *id)))
                        .map(|(_, value)| value)
                        .collect()
                }
                _ => statement.exprs(),
            };
            for input in inputs {
                if self.is_uniform(position, input) {
                    input.walk(&mut |part| {
                        self.needed
                            .extend(part.read_variable().map(|id| (position, id)))
                    });
                }
            }
        }
    }
}
