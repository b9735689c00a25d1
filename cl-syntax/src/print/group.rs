//! Writes a function with barriers, by the [plan](crate::analysis::convergence) for it.
//!
//! No branch is printed round a barrier. CPU drivers copy all that follows such a barrier, which
//! takes exponential time, and then run work-items that do not exist. Instead the group *skips*:
//! it goes on through every barrier, and does nothing, until it gets to the place that `k_skip`
//! names. So a barrier lies in nothing but loops that are tested at their end.
//!
//! `k_jump` is the same for one work-item that left a leaf with no barrier ahead.

use std::collections::BTreeSet;

use super::Printer;
use super::function::{Targets, Writer};
use super::guard::{Reported, is_counted};
use super::statement::DEPTH;
use crate::analysis::convergence::{Branch, Exit, Node};
use crate::body::tree::{Jump, LabelId, Loop, Stmt, VarId};
use crate::source::Span;

/// How many choices one vote tells apart.
const CHOICES: usize = 7;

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

/// Calls `visit` with every node in `nodes` or within one, in the order of the text.
fn walk<'n, 'a>(nodes: &'n [Node<'a>], visit: &mut impl FnMut(&'n Node<'a>)) {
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
            Node::Leaf { statements, .. } => {
                let jumps =
                    |statement: &Stmt| matches!(statement, Stmt::Jump(..) | Stmt::Return(..));
                self.has_jumps |= statements.iter().any(|statement| statement.any(jumps));
            }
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
            writer.poll();
        });
        self.repeat(&inner, "k_skip & 1");
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            // A GPU has no trouble with a branch, which saves it the idle barriers.
            if self.printer.target.is_gpu && self.far_labels.is_empty() && self.depth < DEPTH {
                let inner = self.nested(|writer| writer.node(node));
                self.braced("if (!k_skip)", &inner);
            } else {
                self.node(node);
            }
        }
    }

    fn node(&mut self, node: &Node) {
        match node {
            Node::Leaf {
                statements,
                voted,
                span,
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
    fn repeat(&mut self, inner: &str, test: &str) {
        let barrier = match self.printer.target.is_gpu {
            true => "",
            false => " barrier(CLK_LOCAL_MEM_FENCE);",
        };
        self.line("do {");
        self.text += inner;
        self.line(format!("{barrier} }} while ({test});{barrier}").trim_start());
    }

    /// Writes what only the work-items run that have neither faulted nor jumped.
    fn if_running(&mut self, inner: &str) {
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

    fn leaf(&mut self, statements: &[&Stmt], voted: &[Exit], span: Span) {
        let end = self.new_label();
        let targets = Targets {
            leaf: Some(end),
            ..Targets::default()
        };
        let inner = self.with_targets(targets, |writer| {
            statements
                .iter()
                .for_each(|statement| writer.statement(statement))
        });
        self.if_running(&inner);
        self.place_label(end);
        if voted.is_empty() {
            return;
        }
        let choices = (1..)
            .zip(voted)
            .map(|(choice, exit)| format!("(k_jump == {}) * {choice}", jump_code(*exit)));
        let choice = choices.collect::<Vec<_>>().join(" + ");
        self.line(format!("k_choice = k_skip ? 0 : {choice};"));
        self.vote(voted.len() + 1, span);
        for (choice, &exit) in (1..).zip(voted) {
            self.skip_if(&format!("k_choice == {choice}"), self.stop_of(exit));
        }
        self.line("if (k_choice) k_jump = 0;");
    }

    /// Has the whole group leave unless all of it is running and agrees on `k_choice`.
    fn vote(&mut self, choices: usize, span: Span) {
        let (number, mut unit) = (self.report(span, Reported::Divergence), 1);
        while unit == 1 || unit < choices {
            let choice = if choices <= CHOICES {
                "k_choice".into()
            } else {
                format!("k_choice / {unit} % {CHOICES}")
            };
            self.leave_if(&format!("k_vote(k_c, {choice}, {number})"));
            unit *= CHOICES;
        }
    }

    fn leave_if(&mut self, test: &str) {
        self.line(format!("if ({test}) k_skip = {};", Stop::END.0));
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
                self.line("k_c->skips = k_skip;");
                let call = self.warily(|writer| writer.call(*callee, arguments));
                self.keep_unless_skipping(*result, call, false);
                if self.printer.has_ballots {
                    self.leave_if("k_c->left");
                }
            }
            Stmt::Effect(effect) if printer.plan.is_barrier(effect) => {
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

    /// Has the whole group leave if any of it has faulted.
    fn poll(&mut self) {
        if self.printer.has_guards() {
            self.line("k_choice = 0;");
            self.vote(1, Span::default());
        }
    }

    /// Sets `k_choice` in the work-items that are running, by the text that `choose` writes.
    fn choose(&mut self, choices: usize, span: Span, choose: impl FnOnce(&mut Self)) {
        self.line("k_choice = 0;");
        let inner = self.nested(choose);
        self.if_running(&inner);
        self.vote(choices, span);
    }

    /// A condition that has one value in the whole group, unless that skips.
    fn decide(&mut self, test: Branch) -> String {
        if !test.is_voted {
            return self.steadily(|writer| format!("({} != 0)", writer.expr(test.value)));
        }
        self.choose(2, test.value.span, |writer| {
            let test = writer.expr(test.value);
            writer.line(format!("k_choice = {test} != 0;"));
        });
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
        // A plain test is made before the loop and after each round, which saves an idle round.
        let plain_test = test.filter(|test| !test.is_voted && prelude.is_empty());
        if let Some(test) = plain_test {
            self.skip_unless(test, end);
        }
        let inner = self.nested(|writer| {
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
            if !test.is_some_and(|test| test.is_voted) && !is_counted(writer.function, each) {
                writer.poll();
            }
        });
        let again = plain_test.map_or(String::new(), |test| format!(" && {}", self.decide(test)));
        self.unroll(each);
        self.repeat(&inner, &format!("!k_skip{again}"));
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
        if subject.is_voted {
            self.choose(arms.len() + 1, subject.value.span, choose);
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
