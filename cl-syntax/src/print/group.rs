//! Writes a function with barriers, by the [plan](crate::analysis::convergence) for it.
//!
//! `k_jump` says where a work-item that left a leaf is going. It skips leaves until it gets there.

use super::Printer;
use super::function::{EXIT, Targets, Writer};
use super::guard::Reported;
use crate::analysis::convergence::{Branch, Exit, Node};
use crate::body::tree::{Expr, Jump, Loop, Stmt};
use crate::source::Span;

/// How many choices one vote tells apart.
const CHOICES: usize = 7;

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";

/// What `k_jump` holds for a work-item that takes `exit`.
pub(super) fn jump_code(exit: Exit) -> u32 {
    match exit {
        Exit::Break => 1,
        Exit::Continue => 2,
        Exit::Return => 3,
        Exit::Goto(label) => 4 + label.0,
    }
}

/// Calls `visit` with every node in `nodes` or within one.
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

impl Printer<'_> {
    /// Whether the group may vote: on a branch, or on whether a loop that might not end has faulted.
    pub(super) fn needs_ballots(&self) -> bool {
        let mut polls = false;
        for (function, nodes) in self.body.functions.iter().zip(&self.plan.functions) {
            walk(nodes.as_deref().unwrap_or_default(), &mut |node| {
                polls |= matches!(node, Node::Loop { each, .. } if self.has_guards() && !super::guard::is_counted(function, each));
                polls |= matches!(node, Node::Together(Stmt::Label(_))) && self.has_guards();
            });
        }
        self.plan.votes || polls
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
        self.nodes(nodes);
        if self.labels[EXIT] && !self.printer.target.is_gpu {
            self.line(BARRIER);
        }
    }

    /// The statement by which the whole group leaves the function. Where such ways out meet without
    /// a barrier at the end of each, PoCL runs what precedes them with the wrong local ids.
    fn group_exit(&mut self) -> String {
        let leave = self.goto(EXIT);
        match self.printer.target.is_gpu {
            true => leave,
            false => format!("{{ {BARRIER} {leave} }}"),
        }
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            let start = self.text.len();
            match node {
                Node::Leaf {
                    statements,
                    voted,
                    span,
                } => self.leaf(statements, voted, *span),
                Node::Together(statement) => self.together(statement),
                Node::If { test, arms } => {
                    let test = self.decide(*test);
                    let arms = [0, 1].map(|arm| self.nested(|writer| writer.arm(&arms[arm])));
                    self.if_else(&test, &arms);
                }
                Node::Loop { each, test, parts } => self.group_loop(each, *test, parts),
                Node::Switch { subject, arms } => self.group_switch(*subject, arms),
            }
            if matches!(node, Node::If { .. } | Node::Switch { .. }) {
                self.rejoin(std::slice::from_ref(node), start);
            }
        }
    }

    /// Writes the arm of a choice. CPU drivers get one wrong that has a barrier and ends without.
    fn arm(&mut self, nodes: &[Node]) {
        let jumps = nodes
            .iter()
            .rev()
            .take_while(|node| matches!(node, Node::Together(Stmt::Jump(..) | Stmt::Return(..))));
        let (nodes, jumps) = nodes.split_at(nodes.len() - jumps.count());
        let start = self.text.len();
        self.nodes(nodes);
        if !matches!(nodes.last(), Some(Node::Together(Stmt::Effect(_)))) {
            self.rejoin(nodes, start);
        }
        self.nodes(jumps);
    }

    /// On a CPU, writes a barrier after `nodes`, whose text is at `start`, if they hold one. PoCL
    /// gets code wrong that one path reaches through a barrier and another without.
    fn rejoin(&mut self, nodes: &[Node], start: usize) {
        let mut has_barrier = self.text[start..].contains("k_vote");
        walk(nodes, &mut |node| {
            has_barrier |= matches!(node, Node::Together(Stmt::Effect(_) | Stmt::Call(..)))
        });
        if has_barrier && !self.printer.target.is_gpu && !self.text.trim_end().ends_with(BARRIER) {
            self.line(BARRIER);
        }
    }

    /// Writes what only the work-items run that have neither faulted nor jumped.
    fn if_running(&mut self, inner: &str) {
        let tests = [
            (self.printer.is_mortal(), "!k_c->dead"),
            (self.has_jumps, "!k_jump"),
        ];
        let tests: Vec<&str> = tests
            .iter()
            .filter(|test| test.0)
            .map(|test| test.1)
            .collect();
        match tests[..] {
            _ if inner.is_empty() => {}
            [] => self.braced("", inner),
            _ => self.braced(&format!("if ({})", tests.join(" && ")), inner),
        }
    }

    fn leaf(&mut self, statements: &[&Stmt], voted: &[Exit], span: Span) {
        let end = self.new_label();
        let targets = Targets {
            leaf: Some(end),
            breaks_within: false,
            step: self.targets.step.map(|step| (step.0, false)),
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
        self.line(format!(
            "k_choice = {};",
            choices.collect::<Vec<_>>().join(" + ")
        ));
        self.vote(voted.len() + 1, span);
        for (choice, &exit) in (1..).zip(voted) {
            let jump = self.group_jump(exit);
            self.line(format!(
                "if (k_choice == {choice}) {{ k_jump = 0; {jump} }}"
            ));
        }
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
            let leave = self.group_exit();
            self.line(format!("if (k_vote(k_c, {choice}, {number})) {leave}"));
            unit *= CHOICES;
        }
    }

    /// The statement by which the whole group takes `exit`.
    fn group_jump(&mut self, exit: Exit) -> String {
        match exit {
            Exit::Break => "break;".into(),
            Exit::Continue => self.goto(self.targets.step.map_or(EXIT, |step| step.0)),
            Exit::Return => self.group_exit(),
            Exit::Goto(label) => format!("goto k_g{};", label.0),
        }
    }

    /// Runs `write` for what a work-item that has faulted runs too.
    fn warily<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.is_wary = self.printer.is_mortal();
        let result = write(self);
        self.is_wary = false;
        result
    }

    fn together(&mut self, statement: &Stmt) {
        let exit = match statement {
            Stmt::Jump(Jump::Break, _) => Exit::Break,
            Stmt::Jump(Jump::Continue, _) => Exit::Continue,
            Stmt::Jump(Jump::Goto(label), _) => Exit::Goto(*label),
            Stmt::Return(value, _) => {
                if let Some(value) = value {
                    let store = self.nested(|writer| {
                        let value = writer.expr(value);
                        writer.line(format!("k_result = {value};"));
                    });
                    self.if_running(&store);
                }
                Exit::Return
            }
            Stmt::Label(label) => {
                self.line(format!("k_g{}:;", label.0));
                return self.poll();
            }
            Stmt::Call(_, callee, ..) => {
                self.call(statement);
                if self.printer.has_ballots
                    && self.printer.plan.functions[self.printer.body.position(*callee)].is_some()
                {
                    let leave = self.group_exit();
                    self.line(format!("if (k_c->left) {leave}"));
                }
                return;
            }
            _ => return self.warily(|writer| writer.statement(statement)),
        };
        let jump = self.group_jump(exit);
        self.line(jump);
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

    /// A condition that has one value in the whole group.
    fn decide(&mut self, test: Branch) -> String {
        if !test.is_voted {
            return self.warily(|writer| writer.condition(test.value));
        }
        self.choose(2, test.value.span, |writer| {
            let test = writer.expr(test.value);
            writer.line(format!("k_choice = {test} != 0;"));
        });
        "k_choice".into()
    }

    fn group_loop(
        &mut self,
        each: &Loop,
        test: Option<Branch>,
        [prelude, body, step]: &[Vec<Node>; 3],
    ) {
        let label = self.new_label();
        let targets = Targets {
            step: Some((label, false)),
            ..Targets::default()
        };
        let mut head_test: Option<&Expr> = None;
        let inner = self.with_targets(targets, |writer| {
            writer.nodes(prelude);
            match test {
                Some(test) if !test.is_voted && writer.text.is_empty() => {
                    head_test = Some(test.value)
                }
                Some(test) => {
                    let test = writer.decide(test);
                    writer.line(format!("if (!({test})) break;"));
                }
                None => {}
            }
            writer.nodes(body);
            writer.place_label(label);
            if writer.has_jumps {
                writer.line(format!(
                    "if (k_jump == {}) k_jump = 0;",
                    jump_code(Exit::Continue)
                ));
            }
            writer.nodes(step);
            if !test.is_some_and(|test| test.is_voted)
                && !super::guard::is_counted(writer.function, each)
            {
                writer.poll();
            }
        });
        let head = self.warily(|writer| writer.loop_head(each, head_test));
        self.braced(&head, &inner);
    }

    fn group_switch(&mut self, subject: Branch, arms: &[(Option<i128>, Vec<Node>)]) {
        let ty = &subject.value.ty;
        let head = |writer: &mut Self| {
            format!(
                "switch (({}){})",
                writer.value_type(ty),
                writer.expr(subject.value)
            )
        };
        if subject.is_voted {
            // Labels that lead to the same statements are one choice.
            self.choose(arms.len() + 1, subject.value.span, |writer| {
                let cases = writer.nested(|writer| {
                    for (choice, (value, nodes)) in (1..).zip(arms) {
                        writer.case(*value, ty);
                        if !nodes.is_empty() {
                            writer.line(format!("k_choice = {choice}; break;"));
                        }
                    }
                });
                let head = head(writer);
                writer.braced(&head, &cases);
            });
        }
        // PoCL fails on a barrier in a `switch`, so each arm is an `if` on where the group enters.
        // That number is volatile, or else the optimiser could make a `switch` of them again.
        let entry = format!("k_entry{}", self.new_label());
        let volatile = if self.printer.target.is_gpu {
            ""
        } else {
            "volatile "
        };
        let inner = self.nested(|writer| {
            writer.line(format!("{volatile}uint {entry} = {};", arms.len() + 1));
            if subject.is_voted {
                writer.line(format!("if (k_choice) {entry} = k_choice;"));
            } else {
                let cases = writer.nested(|writer| {
                    for (choice, (value, _)) in (1..).zip(arms) {
                        writer.case(*value, ty);
                        writer.line(format!("{entry} = {choice}; break;"));
                    }
                });
                let head = writer.warily(head);
                writer.braced(&head, &cases);
            }
            for (choice, (_, nodes)) in (1..).zip(arms).filter(|(_, arm)| !arm.1.is_empty()) {
                let start = writer.text.len();
                let arm = writer.nested(|writer| writer.arm(nodes));
                writer.braced(&format!("if ({entry} <= {choice})"), &arm);
                writer.rejoin(nodes, start);
            }
        });
        self.braced("do", &inner);
        self.line("while (0);");
    }
}
