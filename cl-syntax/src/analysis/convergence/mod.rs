//! Plans how a group gets through its barriers together, even if some of it has faulted.
//!
//! A function with a barrier is cut into *group statements*, which every work-item runs, and
//! *leaves*, the runs of other statements between them. A work-item that has faulted, or that has
//! jumped past the last barrier, skips the leaves. So each branch of a group statement must be
//! *steady*: the same in all work-items, and computed by group statements alone. If it is not known
//! to be, the group votes on it, or else [parts](Plan::parts) there.

mod certainty;
mod outline;
mod steady;

use crate::body::kernel::Body;
use crate::body::tree::{Effect, Expr, LabelId, Loop, Stmt};
use crate::source::Span;
use outline::Item;
use steady::Steadiness;

/// A way to leave a statement other than by its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Break,
    Continue,
    Return,
    Goto(LabelId),
}

/// A group statement, or a leaf.
pub(crate) enum Node<'a> {
    Leaf {
        statements: Vec<&'a Stmt>,
        /// Whether some jump leads out of it.
        leaves: bool,
        /// The exits that decide whether a barrier is reached, which the group votes on.
        voted: Vec<Exit>,
        /// The first of those jumps.
        span: Span,
    },
    /// A statement that holds no others.
    Together(&'a Stmt),
    If {
        test: Branch<'a>,
        arms: [Vec<Node<'a>>; 2],
    },
    Loop {
        each: &'a Loop,
        test: Option<Branch<'a>>,
        /// Its prelude, body and step.
        parts: [Vec<Node<'a>>; 3],
    },
    Switch {
        subject: Branch<'a>,
        arms: Vec<(Option<i128>, Vec<Node<'a>>)>,
    },
}

/// Calls `visit` with every node in `nodes` or within one, in the order of the text.
pub(crate) fn walk<'n, 'a>(nodes: &'n [Node<'a>], visit: &mut impl FnMut(&'n Node<'a>)) {
    for node in nodes {
        visit(node);
        match node {
            Node::If { arms, .. } => arms.iter().for_each(|arm| walk(arm, visit)),
            Node::Loop { parts, .. } => parts.iter().for_each(|part| walk(part, visit)),
            Node::Switch { arms, .. } => arms.iter().for_each(|arm| walk(&arm.1, visit)),
            Node::Leaf { .. } | Node::Together(_) => {}
        }
    }
}

/// What a group statement branches on.
#[derive(Clone, Copy)]
pub(crate) struct Branch<'a> {
    pub value: &'a Expr,
    pub is_voted: bool,
}

pub(crate) struct Plan<'a> {
    /// For each function, its body in nodes, if it has a barrier.
    pub functions: Vec<Option<Vec<Node<'a>>>>,
    /// For each function, whether its result depends on its arguments alone. A work-item that has
    /// faulted may still call it.
    pub is_steady: Vec<bool>,
    pub votes: bool,
    /// Whether work-items may take different branches round a barrier without a fault. They then
    /// vote at each barrier on whether they have reached it, and on no branch.
    pub parts: bool,
    sub_groups_sync: bool,
}

impl<'a> Plan<'a> {
    /// If `sub_groups_sync`, a call that a sub-group makes together counts as a barrier.
    pub fn new(body: &'a Body, sub_groups_sync: bool) -> Plan<'a> {
        let mut outlines = outline::outline(body, sub_groups_sync);
        let steadiness = Steadiness::new(body, &mut outlines);
        let mut planner = Planner {
            steadiness: &steadiness,
            position: 0,
            votes: false,
        };
        let mut functions = Vec::new();
        for (position, items) in outlines.iter().enumerate() {
            planner.position = position;
            functions.push(items.as_ref().map(|items| planner.nodes(items)));
        }
        let mut plan = Plan {
            parts: false,
            functions,
            votes: planner.votes,
            is_steady: steadiness.functions,
            sub_groups_sync,
        };
        plan.parts = plan.votes && !certainty::is_certain(&plan, body);
        plan
    }

    pub fn has_barriers(&self) -> bool {
        self.functions.last().is_some_and(Option::is_some)
    }

    /// Whether the whole group must make this call.
    pub fn is_barrier(&self, effect: &Effect) -> bool {
        outline::is_barrier(effect, self.sub_groups_sync)
    }
}

struct Planner<'p> {
    steadiness: &'p Steadiness<'p>,
    position: usize,
    votes: bool,
}

impl Planner<'_> {
    fn nodes<'a>(&mut self, items: &[Item<'a>]) -> Vec<Node<'a>> {
        let runs = items.chunk_by(|a, b| !a.is_group && !b.is_group);
        runs.map(|run| {
            if run[0].is_group {
                self.group(&run[0])
            } else {
                self.leaf(run)
            }
        })
        .collect()
    }

    fn leaf<'a>(&mut self, run: &[Item<'a>]) -> Node<'a> {
        let jumps = || {
            run.iter()
                .flat_map(|item| &item.jumps)
                .filter(|jump| jump.decides_barrier)
        };
        let mut voted: Vec<Exit> = jumps().map(|jump| jump.exit).collect();
        voted.sort_unstable();
        voted.dedup();
        self.votes |= !voted.is_empty();
        Node::Leaf {
            statements: run.iter().map(|item| item.statement).collect(),
            leaves: run.iter().any(|item| !item.jumps.is_empty()),
            voted,
            span: jumps().next().map_or(Span::default(), |jump| jump.span),
        }
    }

    fn group<'a>(&mut self, item: &Item<'a>) -> Node<'a> {
        let mut lists: Vec<_> = item.lists.iter().map(|list| self.nodes(list)).collect();
        let mut branch = |value: &'a Expr| {
            let is_voted = item.is_divergent || !self.steadiness.is_uniform(self.position, value);
            self.votes |= is_voted;
            Branch { value, is_voted }
        };
        let mut list = |index: usize| std::mem::take(&mut lists[index]);
        match item.statement {
            Stmt::If(test, ..) => Node::If {
                test: branch(test),
                arms: [0, 1].map(list),
            },
            Stmt::Loop(each) => Node::Loop {
                each,
                test: each.test.as_ref().map(branch),
                parts: [0, 1, 2].map(list),
            },
            Stmt::Switch(subject, arms) => Node::Switch {
                subject: branch(subject),
                arms: arms
                    .iter()
                    .enumerate()
                    .map(|(index, arm)| (arm.value, list(index)))
                    .collect(),
            },
            statement => Node::Together(statement),
        }
    }
}
