//! Marks where a function's barriers are, and which of its jumps decide whether one is reached.

use std::collections::{HashMap, HashSet};

use super::Exit;
use crate::body::kernel::Body;
use crate::body::tree::{Effect, Jump, LabelId, Party, Stmt};
use crate::body::walk::walk;
use crate::source::Span;

/// How often labels are sorted into those within a leaf and the rest, before all count as the rest.
const ROUNDS: usize = 4;

/// A statement other than a block, with what is known of it.
pub(super) struct Item<'a> {
    pub statement: &'a Stmt,
    pub lists: Vec<Vec<Item<'a>>>,
    /// Whether it is or holds a barrier, or a label that a jump from another leaf leads to.
    pub has_barrier: bool,
    /// The jumps that leave it.
    pub jumps: Vec<Leaving>,
    /// Whether it is or holds any jump.
    pub has_jump: bool,
    /// Whether only some work-items of a group may get here.
    pub is_divergent: bool,
    pub is_group: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Leaving {
    pub exit: Exit,
    /// Whether a work-item that takes it misses a barrier that the others may reach.
    pub decides_barrier: bool,
    pub span: Span,
}

pub(super) fn is_barrier(effect: &Effect, sub_groups_sync: bool) -> bool {
    effect.party == Party::Group || (sub_groups_sync && effect.party == Party::SubGroup)
}

/// For each function, its items if it has a barrier.
pub(super) fn outline(body: &Body, sub_groups_sync: bool) -> Vec<Option<Vec<Item<'_>>>> {
    let mut outlines: Vec<Option<Vec<Item>>> = Vec::new();
    for function in &body.functions {
        let is_barrier = |statement: &Stmt| match statement {
            Stmt::Effect(effect) => is_barrier(effect, sub_groups_sync),
            Stmt::Call(_, callee, ..) => outlines[body.position(*callee)].is_some(),
            _ => false,
        };
        let has_barrier = function
            .body
            .iter()
            .any(|statement| statement.any(is_barrier));
        let items = has_barrier.then(|| function_items(&function.body, &is_barrier));
        outlines.push(items);
    }
    outlines
}

fn function_items<'a>(statements: &'a [Stmt], is_barrier: &dyn Fn(&Stmt) -> bool) -> Vec<Item<'a>> {
    let mut gotos = HashMap::<LabelId, usize>::new();
    walk(statements, &mut |statement| {
        if let Stmt::Jump(Jump::Goto(label), _) = statement {
            *gotos.entry(*label).or_default() += 1;
        }
    });
    let mut outliner = Outliner {
        is_barrier,
        far_labels: HashSet::new(),
    };
    for round in 0.. {
        let (mut items, mut near) = (outliner.items(statements), HashSet::new());
        if round < ROUNDS {
            find_near_labels(&items, &gotos, &mut near);
        }
        let known = outliner.far_labels.len();
        outliner
            .far_labels
            .extend(gotos.keys().filter(|label| !near.contains(label)));
        if outliner.far_labels.len() == known {
            outliner.mark_jumps(&mut items, Ahead::default());
            return items;
        }
    }
    Vec::new()
}

/// Adds the labels that lie in one run without barriers with every jump to them.
fn find_near_labels(items: &[Item], gotos: &HashMap<LabelId, usize>, near: &mut HashSet<LabelId>) {
    for run in items.chunk_by(|a, b| !a.has_barrier && !b.has_barrier) {
        if run[0].has_barrier {
            run[0]
                .lists
                .iter()
                .for_each(|list| find_near_labels(list, gotos, near));
            continue;
        }
        let (mut labels, mut counts) = (Vec::new(), HashMap::<LabelId, usize>::new());
        for item in run {
            item.statement.walk(&mut |statement| match statement {
                Stmt::Label(label) => labels.push(*label),
                Stmt::Jump(Jump::Goto(label), _) => *counts.entry(*label).or_default() += 1,
                _ => {}
            });
        }
        near.extend(
            labels
                .into_iter()
                .filter(|label| counts.get(label) == gotos.get(label)),
        );
    }
}

/// For each kind of jump, whether it would miss a barrier from some point.
#[derive(Clone, Copy, Default)]
struct Ahead {
    of_break: bool,
    of_continue: bool,
    of_return: bool,
}

struct Outliner<'o> {
    is_barrier: &'o dyn Fn(&Stmt) -> bool,
    /// The labels that some jump reaches across a barrier.
    far_labels: HashSet<LabelId>,
}

impl Outliner<'_> {
    fn items<'a>(&self, statements: &'a [Stmt]) -> Vec<Item<'a>> {
        let mut items = Vec::new();
        for statement in statements {
            if let Stmt::Block(inner) = statement {
                items.extend(self.items(inner));
                continue;
            }
            let lists: Vec<_> = statement
                .lists()
                .into_iter()
                .map(|list| self.items(list))
                .collect();
            let is_far = matches!(statement, Stmt::Label(label) if self.far_labels.contains(label));
            let inner = || lists.iter().flatten();
            items.push(Item {
                statement,
                has_barrier: is_far
                    || (self.is_barrier)(statement)
                    || inner().any(|item| item.has_barrier),
                has_jump: matches!(statement, Stmt::Jump(..) | Stmt::Return(..))
                    || inner().any(|item| item.has_jump),
                lists,
                jumps: Vec::new(),
                is_divergent: false,
                is_group: false,
            });
        }
        items
    }

    /// Fills in the jumps of `items`, given what lies `ahead` at their end.
    fn mark_jumps(&self, items: &mut [Item], mut ahead: Ahead) {
        for item in items.iter_mut().rev() {
            let inner = match item.statement {
                Stmt::Loop(_) => Ahead {
                    of_break: item.has_barrier,
                    of_continue: false,
                    of_return: ahead.of_return || item.has_barrier,
                },
                // Whatever an arm falls through to counts as ahead of all the arms.
                Stmt::Switch(..) => Ahead {
                    of_break: item.has_barrier,
                    of_continue: ahead.of_continue || item.has_barrier,
                    of_return: ahead.of_return || item.has_barrier,
                },
                _ => ahead,
            };
            item.lists
                .iter_mut()
                .for_each(|list| self.mark_jumps(list, inner));
            let own = match *item.statement {
                Stmt::Jump(Jump::Break, span) => Some((Exit::Break, ahead.of_break, span)),
                Stmt::Jump(Jump::Continue, span) => Some((Exit::Continue, ahead.of_continue, span)),
                Stmt::Jump(Jump::Goto(label), span) if self.far_labels.contains(&label) => {
                    Some((Exit::Goto(label), true, span))
                }
                Stmt::Return(_, span) => Some((Exit::Return, ahead.of_return, span)),
                _ => None,
            };
            item.jumps
                .extend(own.map(|(exit, decides_barrier, span)| Leaving {
                    exit,
                    decides_barrier,
                    span,
                }));
            for jump in item.lists.iter().flatten().flat_map(|inner| &inner.jumps) {
                let ends_here = matches!(
                    (item.statement, jump.exit),
                    (Stmt::Loop(_), Exit::Break | Exit::Continue) | (Stmt::Switch(..), Exit::Break)
                );
                let is_known = |known: &Leaving| {
                    (known.exit, known.decides_barrier) == (jump.exit, jump.decides_barrier)
                };
                if !ends_here && !item.jumps.iter().any(is_known) {
                    item.jumps.push(*jump);
                }
            }
            if item.has_barrier
                || item
                    .jumps
                    .iter()
                    .any(|jump| matches!(jump.exit, Exit::Goto(_)))
            {
                (ahead.of_continue, ahead.of_return) = (true, true);
            }
        }
    }
}
