//! Tells whether a group that disagrees on a branch is sure to be split at a barrier.
//!
//! It need not be: in `if (i < n) { if (flag) barrier(..); }` the flag may be off. A kernel with
//! such a branch must let its work-items part, and count them at each barrier instead.

use super::{Exit, Node, Plan, walk};
use crate::body::kernel::Body;
use crate::body::tree::Stmt;

/// Whether every vote of `plan` that finds a disagreement has found a fault.
pub(super) fn is_certain(plan: &Plan, body: &Body) -> bool {
    let mut certainty = Certainty {
        plan,
        body,
        always_waits: Vec::new(),
    };
    plan.functions.iter().all(|nodes| {
        let nodes = nodes.as_deref().unwrap_or_default();
        certainty.always_waits.push(certainty.waits(nodes, false));
        certainty.is_certain(nodes, false)
    })
}

struct Certainty<'p> {
    plan: &'p Plan<'p>,
    body: &'p Body,
    /// For each function so far, whether every call of it reaches a barrier.
    always_waits: Vec<bool>,
}

fn may_jump(node: &Node) -> bool {
    let is_jump = |s: &Stmt| matches!(s, Stmt::Jump(..) | Stmt::Return(..) | Stmt::Label(_));
    let mut found = false;
    walk(std::slice::from_ref(node), &mut |node| match node {
        Node::Leaf { leaves, .. } => found |= leaves,
        Node::Together(statement) => found |= is_jump(statement),
        _ => {}
    });
    found
}

impl Certainty<'_> {
    /// Whether a work-item reaches a barrier from the start of `node`, given that it does `after` it.
    fn waits_from(&self, node: &Node, after: bool) -> bool {
        match node {
            Node::Together(Stmt::Effect(effect)) if self.plan.is_barrier(effect) => true,
            Node::Together(Stmt::Call(_, callee, ..)) => {
                after || self.always_waits[self.body.position(*callee)]
            }
            _ => after && !may_jump(node),
        }
    }

    fn waits(&self, nodes: &[Node], after: bool) -> bool {
        (nodes.iter().rev()).fold(after, |after, node| self.waits_from(node, after))
    }

    /// `repeats` tells that `nodes` end in another round of a loop, which reaches a barrier.
    fn is_certain(&self, nodes: &[Node], repeats: bool) -> bool {
        // Whether a barrier follows within these nodes, and whether one does if the next round counts.
        let (mut within, mut in_time) = (false, repeats);
        nodes.iter().rev().all(|node| {
            let is_certain = match node {
                Node::Leaf { voted, .. } => match voted[..] {
                    [] => true,
                    [Exit::Break | Exit::Return] => in_time,
                    [_] => within,
                    _ => false,
                },
                Node::Together(_) => true,
                Node::If { test, arms } => {
                    (!test.is_voted || arms.iter().any(|arm| self.waits(arm, false)))
                        && arms.iter().all(|arm| self.is_certain(arm, false))
                }
                Node::Loop { test, parts, .. } => {
                    let [prelude, body, step] = parts;
                    let waits = self.waits(body, false);
                    let repeats = test.is_none() && self.waits(prelude, waits);
                    (waits || !test.is_some_and(|test| test.is_voted))
                        && self.is_certain(prelude, false)
                        && self.is_certain(body, self.waits(step, repeats))
                        && self.is_certain(step, repeats)
                }
                Node::Switch { subject, arms } => {
                    !subject.is_voted && arms.iter().all(|arm| self.is_certain(&arm.1, false))
                }
            };
            [within, in_time] = [within, in_time].map(|after| self.waits_from(node, after));
            is_certain
        })
    }
}
