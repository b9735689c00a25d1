//! Cuts a kernel into *phases* at its barriers for local memory.
//!
//! Two points are in one phase if control leads from one to the other, forwards or backwards, without
//! such a barrier. A group passes each barrier together, so accesses in different phases cannot race.

use std::collections::HashMap;

use crate::analysis::Checked;
use crate::body::tree::{Jump, LabelId, Party, Stmt};
use crate::model::types::AddressSpace::Local;

/// The number of a phase, or of a point in the kernel.
pub(super) type Phase = usize;

/// Each statement that loads or stores, with the position of its function and its phase.
pub(super) fn of_accesses(kernel: &Checked) -> Vec<(usize, &Stmt, Phase)> {
    let mut cutter = Cutter {
        kernel,
        parents: Vec::new(),
        functions: Vec::new(),
        labels: HashMap::new(),
        accesses: Vec::new(),
        matters: false,
    };
    for function in &kernel.body.functions {
        let [start, end] = [(); 2].map(|()| cutter.point());
        // Nothing follows the kernel, so its returns have nothing to do with each other.
        let is_kernel = cutter.functions.len() + 1 == kernel.body.functions.len();
        let targets = Targets {
            on_return: (!is_kernel).then_some(end),
            ..Targets::default()
        };
        let last = cutter.list(&function.body, start, targets);
        cutter.join(last, end);
        cutter.labels.clear();
        let matters = std::mem::take(&mut cutter.matters);
        cutter.functions.push(matters.then_some([start, end]));
    }
    let accesses = std::mem::take(&mut cutter.accesses).into_iter();
    let in_phase = |(position, statement, point)| (position, statement, cutter.phase(point));
    accesses.map(in_phase).collect()
}

/// The points that jumps lead to.
#[derive(Clone, Copy, Default)]
struct Targets {
    on_break: Option<Phase>,
    on_continue: Option<Phase>,
    on_return: Option<Phase>,
}

struct Cutter<'a> {
    kernel: &'a Checked,
    /// A forest of points, with a tree for each phase.
    parents: Vec<Phase>,
    /// The start and end of each function that is done, unless its calls can be passed over.
    functions: Vec<Option<[Phase; 2]>>,
    labels: HashMap<LabelId, Phase>,
    accesses: Vec<(usize, &'a Stmt, Phase)>,
    /// Whether the function at hand uses local memory or has a barrier, itself or by a call.
    matters: bool,
}

impl<'a> Cutter<'a> {
    fn point(&mut self) -> Phase {
        self.parents.push(self.parents.len());
        self.parents.len() - 1
    }

    fn phase(&mut self, mut point: Phase) -> Phase {
        while self.parents[point] != point {
            self.parents[point] = self.parents[self.parents[point]];
            point = self.parents[point];
        }
        point
    }

    fn join(&mut self, one: Phase, other: Phase) -> Phase {
        let (one, other) = (self.phase(one), self.phase(other));
        self.parents[one] = other;
        other
    }

    fn label(&mut self, label: LabelId) -> Phase {
        let new = self.point();
        *self.labels.entry(label).or_insert(new)
    }

    /// Goes through `list` from the point `at`, and returns the point after it.
    fn list(&mut self, list: &'a [Stmt], at: Phase, targets: Targets) -> Phase {
        (list.iter()).fold(at, |at, statement| self.statement(statement, at, targets))
    }

    fn statement(&mut self, statement: &'a Stmt, at: Phase, mut targets: Targets) -> Phase {
        self.note_access(statement, at);
        match statement {
            Stmt::Effect(effect)
                if effect.party == Party::Group && matches!(effect.orders(), Some([true, _])) =>
            {
                self.matters = true;
                self.point()
            }
            Stmt::Call(_, callee, _) => {
                let Some([start, end]) = self.functions[self.kernel.body.position(*callee)] else {
                    return at;
                };
                self.matters = true;
                self.join(at, start);
                end
            }
            Stmt::Block(list) => self.list(list, at, targets),
            Stmt::If(_, then, otherwise) => {
                let [then, otherwise] = [then, otherwise].map(|arm| self.list(arm, at, targets));
                self.join(then, otherwise)
            }
            Stmt::Loop(each) => {
                let [after, step] = [(); 2].map(|()| self.point());
                (targets.on_break, targets.on_continue) = (Some(after), Some(step));
                let tested = self.list(&each.prelude, at, targets);
                if each.test.is_some() {
                    self.join(tested, after);
                }
                let end = self.list(&each.body, tested, targets);
                self.join(end, step);
                let again = self.list(&each.step, step, targets);
                self.join(again, at);
                after
            }
            Stmt::Switch(_, arms) => {
                // Every arm may start there, and none need be taken.
                targets.on_break = Some(at);
                for arm in arms {
                    let end = self.list(&arm.body, at, targets);
                    self.join(end, at);
                }
                at
            }
            Stmt::Label(label) => {
                let label = self.label(*label);
                self.join(at, label)
            }
            Stmt::Jump(Jump::Goto(label), _) => {
                let label = self.label(*label);
                self.jump(at, Some(label))
            }
            Stmt::Jump(Jump::Break, _) => self.jump(at, targets.on_break),
            Stmt::Jump(Jump::Continue, _) => self.jump(at, targets.on_continue),
            Stmt::Return(..) => self.jump(at, targets.on_return),
            _ => at,
        }
    }

    /// Returns the point after the jump, to which nothing leads.
    fn jump(&mut self, at: Phase, target: Option<Phase>) -> Phase {
        self.join(at, target.unwrap_or(at));
        self.point()
    }

    fn note_access(&mut self, statement: &'a Stmt, at: Phase) {
        let Checked { body, pointers, .. } = self.kernel;
        let position = self.functions.len();
        let places = statement.accesses();
        self.accesses
            .extend((!places.is_empty()).then_some((position, statement, at)));
        let is_local = |number| pointers.object(number).space(body) == Local;
        let objects = |(place, _)| pointers.of_place(body, position, place);
        self.matters |= places.into_iter().flat_map(objects).any(is_local);
    }
}
