//! Writes a function with barriers, by the [plan](crate::analysis::convergence) for it.
//!
//! No branch is printed round a barrier. CPU drivers copy all that follows such a barrier, which
//! takes exponential time, and then run work-items that do not exist. Instead the group *skips*:
//! it goes on through every barrier, and does nothing, until it gets to the place that `k_skip`
//! names. So a barrier lies in nothing but loops that are tested at their end.
//!
//! If the group [parts](crate::analysis::convergence::Plan::parts), each work-item skips on its
//! own, and a loop goes on while any of them is in it.
//!
//! `k_jump` is the same for one work-item that left a leaf with no barrier ahead.

use std::collections::BTreeSet;

use super::Printer;
use super::function::{Targets, Writer};
use super::guard::{Reported, is_counted};
use super::statement::DEPTH;
use crate::analysis::convergence::{Branch, Exit, Node, walk};
use crate::body::tree::{Jump, LabelId, Loop, Stmt, VarId};
use crate::source::Span;

/// A place that the group can skip to. The labels of the source are the odd ones.
#[derive(Clone, Copy, Default)]
struct Stop(u32);

impl Stop {
    const END: Stop = Stop(2);

    fn at(label: LabelId) -> Stop {
        Stop(2 * label.0 + 1)
    }
}

/// Where the group skips to in the function at hand.
#[derive(Default)]
pub(super) struct Stops {
    /// How many have been made, besides the labels and the end.
    count: u32,
    of_break: Stop,
    of_continue: Stop,
}

/// What `k_jump` holds for a work-item that takes `exit`.
pub(super) fn jump_code(exit: Exit) -> u32 {
    match exit {
        Exit::Break => 1,
        Exit::Continue => 2,
        Exit::Return => 3,
        Exit::Goto(label) => 4 + label.0,
    }
}

/// Whether the group can jump to a label that it has passed.
fn jumps_back(nodes: &[Node]) -> bool {
    let (mut passed, mut found) = (BTreeSet::new(), false);
    walk(nodes, &mut |node| match node {
        Node::Together(Stmt::Label(label)) => drop(passed.insert(Exit::Goto(*label))),
        Node::Together(Stmt::Jump(Jump::Goto(label), _)) => {
            found |= passed.contains(&Exit::Goto(*label));
        }
        Node::Leaf { voted, .. } => found |= voted.iter().any(|exit| passed.contains(exit)),
        _ => {}
    });
    found
}

impl Printer<'_> {
    /// Whether the group may vote: on a branch, or on whether a loop that might not end has faulted.
    pub(super) fn needs_ballots(&self) -> bool {
        let mut may_not_end = false;
        for (function, nodes) in self.body.functions.iter().zip(&self.plan.functions) {
            let nodes = nodes.as_deref().unwrap_or_default();
            may_not_end |= jumps_back(nodes);
            walk(nodes, &mut |node| {
                may_not_end |=
                    matches!(node, Node::Loop { each, .. } if !is_counted(function, each));
            });
        }
        self.plan.votes || (may_not_end && self.has_guards())
    }
}

impl Writer<'_, '_> {
    pub(super) fn group_body(&mut self, nodes: &[Node]) {
        walk(nodes, &mut |node| match node {
            Node::Together(Stmt::Label(label)) => drop(self.far_labels.insert(*label)),
            Node::Leaf { leaves, .. } => self.has_jumps |= leaves,
            _ => {}
        });
        self.line(match self.is_entry() {
            true => "uint k_skip = 0;".into(),
            false => format!("uint k_skip = k_c->skips ? {} : 0;", Stop::END.0),
        });
        if !jumps_back(nodes) {
            return self.nodes(nodes);
        }
        // A group that gets to the end without finding its label starts again.
        let inner = self.nested(|writer| {
            writer.nodes(nodes);
            writer.skip(Stop::END);
            writer.poll("k_skip & 1");
        });
        self.do_while(&inner, "k_choice");
    }

    /// Whether there may be a branch round a barrier, which saves the idle ones.
    fn may_branch(&self) -> bool {
        let is_uniform = !self.printer.plan.parts && self.far_labels.is_empty();
        self.printer.target.is_gpu && is_uniform && self.depth < DEPTH
    }

    fn unless_skipping(&mut self, write: impl FnOnce(&mut Self)) {
        if !self.may_branch() {
            return write(self);
        }
        let inner = self.nested(write);
        self.braced("if (!k_skip)", &inner);
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            self.unless_skipping(|writer| writer.node(node));
        }
    }

    fn node(&mut self, node: &Node) {
        match node {
            Node::Leaf {
                statements,
                voted,
                span,
                ..
            } => self.leaf(statements, voted, *span),
            Node::Together(statement) => self.together(statement),
            Node::If { test, arms } => self.group_if(*test, arms),
            Node::Loop { each, test, parts } => self.group_loop(each, *test, parts),
            Node::Switch { subject, arms } => self.group_switch(*subject, arms),
        }
    }

    fn new_stop(&mut self) -> Stop {
        self.stops.count += 1;
        Stop(Stop::END.0 + 2 * self.stops.count)
    }

    fn stop_of(&self, exit: Exit) -> Stop {
        match exit {
            Exit::Break => self.stops.of_break,
            Exit::Continue => self.stops.of_continue,
            Exit::Return => Stop::END,
            Exit::Goto(label) => Stop::at(label),
        }
    }

    fn skip(&mut self, to: Stop) {
        self.line(format!("if (!k_skip) k_skip = {};", to.0));
    }

    fn skip_if(&mut self, test: &str, to: Stop) {
        self.line(format!("if (!k_skip && {test}) k_skip = {};", to.0));
    }

    fn arrive(&mut self, at: Stop) {
        self.line(format!("if (k_skip == {}) k_skip = 0;", at.0));
    }

    /// Writes a loop. On a CPU its test stands between two barriers, or else the optimiser gives it
    /// several exits, on which PoCL aborts.
    fn do_while(&mut self, inner: &str, test: &str) {
        let barrier = match self.printer.target.is_gpu {
            true => "",
            false => " barrier(CLK_LOCAL_MEM_FENCE);",
        };
        self.line("do {");
        self.text += inner;
        self.line(format!("{barrier} }} while ({test});{barrier}").trim_start());
    }

    /// Writes what only the work-items run that have neither faulted nor jumped.
    pub(super) fn if_running(&mut self, inner: &str) {
        let alive = if self.printer.is_mortal() {
            " && !k_c->dead"
        } else {
            ""
        };
        let here = if self.has_jumps { " && !k_jump" } else { "" };
        if !inner.is_empty() {
            self.braced(&format!("if (!k_skip{alive}{here})"), inner);
        }
    }

    /// Writes statements without a barrier, in a kernel that has one.
    pub(super) fn apart(&mut self, statements: &[&Stmt]) {
        self.separately(|writer| statements.iter().for_each(|s| writer.statement(s)));
    }

    /// Runs `write` for what each work-item does on its own.
    ///
    /// Where PoCL thinks that a whole group runs the same, it adds barriers to loops, which puts some
    /// under a branch after all, and lets the work-items share variables. It does neither behind a
    /// test of the work-item's id, which it only later finds to be always true.
    pub(super) fn separately(&mut self, write: impl FnOnce(&mut Self)) {
        if !self.printer.target.guesses_uniformity {
            return write(self);
        }
        let inner = self.nested(write);
        if !inner.is_empty() {
            self.braced("if (get_local_id(0) < get_local_size(0))", &inner);
        }
    }

    fn leaf(&mut self, statements: &[&Stmt], voted: &[Exit], span: Span) {
        let end = self.new_label();
        let targets = Targets {
            leaf: Some(end),
            ..Targets::default()
        };
        let inner = self.with_targets(targets, |writer| writer.apart(statements));
        self.if_running(&inner);
        self.place_label(end);
        for &exit in voted {
            self.line(format!(
                "k_choice = !k_skip && k_jump == {};",
                jump_code(exit)
            ));
            self.agree(span);
            self.skip_if("k_choice", self.stop_of(exit));
            self.line("if (k_choice) k_jump = 0;");
        }
    }

    /// Sets `k_choice` if `choice` holds in any work-item. The whole group leaves if one has
    /// faulted. With a `span`, it is a fault there if `choice` holds in only some.
    fn vote(&mut self, choice: &str, span: Option<Span>) {
        let guard = span.map_or(0, |span| self.report(span, Reported::Divergence));
        self.line(format!("k_choice = k_vote(k_c, {choice}, {guard});"));
        self.leave_if_left();
    }

    /// Has the group agree on `k_choice`, unless it may part.
    fn agree(&mut self, span: Span) {
        if !self.printer.plan.parts {
            self.vote("k_choice", Some(span));
        }
    }

    fn leave_if_left(&mut self) {
        self.line(format!("if (k_c->left) k_skip = {};", Stop::END.0));
    }

    /// Runs `write` for what a work-item runs even if it skips or has faulted.
    fn warily<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.is_wary = true;
        let result = write(self);
        self.is_wary = false;
        result
    }

    /// Runs `write` for what the whole group runs unless it skips.
    fn steadily<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        match self.printer.is_mortal() {
            true => self.warily(write),
            false => write(self),
        }
    }

    fn together(&mut self, statement: &Stmt) {
        let printer = &*self.printer;
        let has_barrier = |callee| printer.plan.functions[printer.body.position(callee)].is_some();
        match statement {
            Stmt::Jump(Jump::Break, _) => self.skip(self.stops.of_break),
            Stmt::Jump(Jump::Continue, _) => self.skip(self.stops.of_continue),
            Stmt::Jump(Jump::Goto(label), _) => self.skip(Stop::at(*label)),
            Stmt::Label(label) => self.arrive(Stop::at(*label)),
            Stmt::Return(value, _) => {
                self.sanitize_in_group(|writer| writer.sanitize(statement));
                if let Some(value) = value {
                    let store = self.nested(|writer| {
                        let value = writer.expr(value);
                        writer.line(format!("k_result = {value};"));
                    });
                    self.if_running(&store);
                }
                self.skip(Stop::END);
            }
            Stmt::Call(result, callee, arguments) if has_barrier(*callee) => {
                self.sanitize_in_group(|writer| writer.sanitize(statement));
                self.line("k_c->skips = k_skip | k_jump;");
                let call = self.warily(|writer| writer.call(*callee, arguments));
                self.keep_unless_skipping(*result, call, false);
                self.sanitize_in_group(|writer| writer.mark_result(statement));
                if self.printer.has_ballots {
                    self.leave_if_left();
                }
            }
            Stmt::Effect(effect) if printer.plan.is_barrier(effect) => {
                if printer.plan.parts {
                    self.vote("!k_skip && !k_jump", Some(effect.span));
                }
                self.sanitize_in_group(|writer| writer.sanitize(statement));
                let call = self.warily(|writer| writer.effect(effect));
                self.keep_unless_skipping(effect.result, call, self.is_unsure(effect));
            }
            _ => {
                let inner = self.nested(|writer| writer.steadily(|w| w.statement(statement)));
                self.braced("if (!k_skip)", &inner);
            }
        }
    }

    /// Writes a call that the group makes even if it skips.
    fn keep_unless_skipping(&mut self, result: Option<VarId>, call: String, is_pinned: bool) {
        let Some(id) = result else {
            return self.line(call + ";");
        };
        let ty = self.value_type(&self.function[id].ty);
        let inner = self.nested(|writer| {
            writer.line(format!("{ty} k_got = {call};"));
            let keep = writer.nested(|writer| writer.assign_once(id, "k_got".into(), is_pinned));
            writer.braced("if (!k_skip)", &keep);
        });
        self.braced("", &inner);
    }

    /// Sets `k_choice` if a loop goes round `again`, which it does not once a work-item has faulted.
    fn poll(&mut self, again: &str) {
        match self.printer.has_guards() || self.printer.plan.parts {
            true => self.vote(again, None),
            false => self.line(format!("k_choice = {again};")),
        }
    }

    /// Sets `k_choice` in the work-items that are running, by the text that `choose` writes.
    fn choose(&mut self, choose: impl FnOnce(&mut Self)) {
        self.line("k_choice = 0;");
        let inner = self.nested(choose);
        self.if_running(&inner);
    }

    /// The condition that a group statement branches on.
    fn decide(&mut self, test: Branch) -> String {
        self.sanitize_in_group(|writer| writer.check_branch(test.value));
        if !test.is_voted {
            return self.steadily(|writer| format!("({} != 0)", writer.expr(test.value)));
        }
        self.choose(|writer| {
            let test = writer.expr(test.value);
            writer.line(format!("k_choice = {test} != 0;"));
        });
        self.agree(test.value.span);
        "k_choice".into()
    }

    fn skip_unless(&mut self, test: Branch, to: Stop) {
        let test = self.decide(test);
        self.skip_if(&format!("!{test}"), to);
    }

    fn group_if(&mut self, test: Branch, [then, otherwise]: &[Vec<Node>; 2]) {
        let second = self.new_stop();
        self.skip_unless(test, second);
        self.nodes(then);
        if otherwise.is_empty() {
            return self.arrive(second);
        }
        let end = self.new_stop();
        self.skip(end);
        self.arrive(second);
        self.nodes(otherwise);
        self.arrive(end);
    }

    fn group_loop(
        &mut self,
        each: &Loop,
        test: Option<Branch>,
        [prelude, body, step]: &[Vec<Node>; 3],
    ) {
        let outer = (self.stops.of_break, self.stops.of_continue);
        let (end, next) = (self.new_stop(), self.new_stop());
        (self.stops.of_break, self.stops.of_continue) = (end, next);
        let is_voted = test.is_some_and(|test| test.is_voted);
        let may_not_end = !is_voted && !is_counted(self.function, each);
        let polls = self.printer.plan.parts || (may_not_end && self.printer.has_guards());
        // A plain test is made before the loop and after each round, which saves an idle round.
        let plain_test = test.filter(|_| !is_voted && !polls && prelude.is_empty());
        if let Some(test) = plain_test {
            self.skip_unless(test, end);
        }
        let round = |writer: &mut Self| {
            writer.nodes(prelude);
            if let Some(test) = test.filter(|_| plain_test.is_none()) {
                writer.skip_unless(test, end);
            }
            writer.nodes(body);
            writer.arrive(next);
            if writer.has_jumps {
                let code = jump_code(Exit::Continue);
                writer.line(format!("if (!k_skip && k_jump == {code}) k_jump = 0;"));
            }
            writer.nodes(step);
            if let Some(test) = plain_test {
                writer.sanitize_in_group(|writer| writer.check_branch(test.value));
            }
            if polls {
                writer.poll("!k_skip");
            }
        };
        self.unless_skipping(|writer| {
            let inner = writer.nested(round);
            let again = match plain_test {
                // With `&&`, PoCL no longer vectorises the loop.
                Some(test) => {
                    writer.warily(|w| format!("(k_skip == 0) & ({} != 0)", w.expr(test.value)))
                }
                None => if polls { "k_choice" } else { "!k_skip" }.into(),
            };
            writer.unroll(each);
            writer.do_while(&inner, &again);
        });
        self.arrive(end);
        (self.stops.of_break, self.stops.of_continue) = outer;
    }

    fn group_switch(&mut self, subject: Branch, arms: &[(Option<i128>, Vec<Node>)]) {
        let choose = |writer: &mut Self| {
            // Labels that lead to the same statements are one choice.
            let cases = writer.nested(|writer| {
                for (choice, (value, nodes)) in (1..).zip(arms) {
                    writer.case(*value, &subject.value.ty);
                    if !nodes.is_empty() {
                        writer.line(format!("k_choice = {choice}; break;"));
                    }
                }
            });
            writer.switch_on(subject.value, &cases);
        };
        self.sanitize_in_group(|writer| writer.check_branch(subject.value));
        if subject.is_voted {
            self.choose(choose);
        } else {
            self.line("k_choice = 0;");
            let inner = self.nested(|writer| writer.steadily(choose));
            self.braced("if (!k_skip)", &inner);
        }
        let end = self.new_stop();
        let starts: Vec<Stop> = arms.iter().map(|_| self.new_stop()).collect();
        self.line(format!("if (!k_skip) k_skip = {} + 2 * k_choice;", end.0));
        let outer = std::mem::replace(&mut self.stops.of_break, end);
        for (start, (_, nodes)) in starts.into_iter().zip(arms) {
            self.arrive(start);
            self.nodes(nodes);
        }
        self.stops.of_break = outer;
        self.arrive(end);
    }
}
