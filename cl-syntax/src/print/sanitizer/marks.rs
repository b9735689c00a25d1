//! Writes the marks that go with private values, and their checks where a value decides.
//!
//! A mark is about a whole value. A vector or a struct has one only if all its parts do, so a part
//! that is never used draws no finding.

use std::fmt::Write;

use super::legend::{Decision, Origin};
use crate::analysis::sanitizer::marks::{Cells, Holder, Marks, holders, indices, may_wrap};
use crate::analysis::sanitizer::runs;
use crate::body::tree::{Arithmetic, Expr, Kind, Place, Stmt, VarId};
use crate::model::types::Scalar;
use crate::print::function::Writer;
use crate::source::Span;

/// An expression for a mark, unless that is sure to be zero.
type Mark = Option<String>;

fn name(holder: Holder) -> String {
    match holder {
        Holder::Variable(position, id) => format!("marks{position}_{}", id.0),
        Holder::Result(position) => format!("marks{position}"),
    }
}

/// The members of the context that point to the marks. With no recursion, each has one place.
pub(super) fn members(marks: &Marks) -> String {
    let member = |&holder| format!("    private uint *{};\n", name(holder));
    marks.0.keys().map(member).collect()
}

/// The marks of some neighbouring cells.
struct Run {
    /// What the names of their functions in `common.cl` end in.
    kind: &'static str,
    arguments: String,
}

impl Run {
    fn new(holder: Holder, cells: Cells, first: &str, count: u64) -> Run {
        Run {
            kind: if cells.are_bits { "bits" } else { "marks" },
            arguments: format!("k_c->{}, {first}, {count}", name(holder)),
        }
    }

    fn get(&self) -> String {
        format!("k_get_{}({})", self.kind, self.arguments)
    }

    fn set(&self, mark: &str) -> String {
        format!("k_set_{}({}, {mark});", self.kind, self.arguments)
    }
}

fn spell(mark: Mark) -> String {
    mark.unwrap_or("0u".into())
}

/// The mark of a value that depends on every one of these.
fn of_any(marks: impl IntoIterator<Item = Mark>) -> Mark {
    let marks = marks.into_iter().flatten();
    marks.reduce(|a, b| format!("max({a}, {b})"))
}

/// The mark of a value that has these for its parts.
fn of_all(marks: impl IntoIterator<Item = Mark>) -> Mark {
    let marks: Option<Vec<String>> = marks.into_iter().collect();
    marks?.into_iter().reduce(|a, b| format!("min({a}, {b})"))
}

impl Writer<'_, '_> {
    /// Each holder gets an array of its own. One that has a variable index cannot be kept in
    /// registers, and nor could any other that shared a struct with it.
    pub(super) fn declare_marks(&mut self) {
        for (holder, cells) in self.printer.marks.0.clone() {
            let name = name(holder);
            self.line(format!("uint k_{name}[{}] = {{0}};", cells.words()));
            self.line(format!("k_c->{name} = k_{name};"));
        }
    }

    fn cells(&self, holder: Holder) -> Option<Cells> {
        self.printer.marks.0.get(&holder).copied()
    }

    /// Checks the marks of what a statement decides by, and passes the others on. A loop's test is
    /// left to [`check_branch`](Self::check_branch).
    pub(super) fn follow_marks(&mut self, statement: &Stmt) {
        let position = self.position;
        let own = |id: VarId| Holder::Variable(position, id);
        if statement.lists().is_empty() {
            (statement.exprs().into_iter()).for_each(|expr| self.check_choices(expr));
        }
        match statement {
            Stmt::Declare(id, _) if self.function[*id].starts_unset => {
                let origin = Origin::Unset(self.function[*id].name.clone());
                self.mark_all(own(*id), |writer| {
                    Some(format!("{}u", writer.printer.legend.origin(origin)))
                });
            }
            Stmt::Let(id, value) => self.mark_all(own(*id), |writer| writer.mark(value)),
            Stmt::Load(id, place) => self.mark_all(own(*id), |writer| writer.mark_at(place)),
            Stmt::Store(place, value) => self.mark_place(place, value),
            Stmt::Return(Some(value), _) => {
                self.mark_all(Holder::Result(position), |writer| writer.mark(value));
            }
            Stmt::Call(_, callee, arguments) => {
                let callee = self.printer.body.position(*callee);
                for (id, argument) in (0..).map(VarId).zip(arguments) {
                    self.mark_all(Holder::Variable(callee, id), |writer| writer.mark(argument));
                }
            }
            Stmt::Check(check) => {
                let mark = of_any(indices(check).into_iter().map(|index| self.mark(index)));
                self.check_mark(mark, Decision::Index, check.span);
            }
            Stmt::If(test, ..) | Stmt::Switch(test, _) => self.check_branch(test),
            _ => (statement.assigned().into_iter()).for_each(|id| self.mark_all(own(id), |_| None)),
        }
    }

    /// Gives the result of a call, which has been made, the mark that it was returned with.
    pub(in crate::print) fn mark_result(&mut self, statement: &Stmt) {
        if let Stmt::Call(Some(id), callee, _) = statement {
            let result = Holder::Result(self.printer.body.position(*callee));
            self.mark_all(Holder::Variable(self.position, *id), |writer| {
                (writer.cells(result)).map(|_| format!("k_c->{}[0]", name(result)))
            });
        }
    }

    /// Writes the check of a value that is about to decide a branch.
    pub(in crate::print) fn check_branch(&mut self, test: &Expr) {
        if self.printer.sanitizing().is_some() {
            let mark = self.mark(test);
            self.check_mark(mark, Decision::Branch, test.span);
        }
    }

    /// Writes the check of each `?:` that is evaluated in `expr`.
    fn check_choices(&mut self, expr: &Expr) {
        let (test, arms) = match (&expr.kind, expr.operands()) {
            (Kind::Conditional(_), [test, yes, no]) => {
                self.check_branch(test);
                (test, [Some(yes), Some(no)])
            }
            (Kind::And(_), [first, second]) => (first, [Some(second), None]),
            (Kind::Or(_), [first, second]) => (first, [None, Some(second)]),
            (_, operands) => return operands.iter().for_each(|each| self.check_choices(each)),
        };
        // The mark of a test covers the choices in it.
        if !matches!(expr.kind, Kind::Conditional(_)) {
            self.check_choices(test);
        }
        let check = |arm: Option<&Expr>| {
            self.nested(|w| arm.into_iter().for_each(|arm| w.check_choices(arm)))
        };
        let arms = arms.map(check);
        self.if_else(test, &arms);
    }

    fn check_mark(&mut self, mark: Mark, decision: Decision, span: Span) {
        if let Some(mark) = mark {
            let number = self.printer.legend.decision(decision, span);
            self.line(format!("k_decide(k_c, {number}, {mark});"));
        }
    }

    fn mark_all(&mut self, holder: Holder, mark: impl FnOnce(&mut Self) -> Mark) {
        if let Some(cells) = self.cells(holder) {
            let (all, mark) = (Run::new(holder, cells, "0", cells.count), spell(mark(self)));
            self.line(all.set(&mark));
        }
    }

    /// For each variable with marks that a place can be in: the test of whether it is, and the
    /// marks of the place.
    fn locate(&mut self, place: &Place, writes: bool) -> Vec<(String, Vec<Run>)> {
        let mut found = Vec::new();
        for (holder, number) in holders(self.printer.kernel, self.position, place) {
            let Some(cells @ Cells { size, .. }) = self.cells(holder) else {
                continue;
            };
            let offset = self.wanted_offset(place);
            let run = |(start, bytes): (u64, u64)| {
                let first = format!("({offset} + {start}) / {size}");
                Run::new(holder, cells, &first, bytes.div_ceil(size))
            };
            let runs = runs(place, writes).into_iter().map(run).collect();
            found.push((self.is_in_object(place, number), runs));
        }
        found
    }

    fn mark_place(&mut self, place: &Place, value: &Expr) {
        let targets = self.locate(place, true);
        if targets.is_empty() {
            return;
        }
        let mut text = format!("{{ uint k_mark = {};", spell(self.mark(value)));
        for (test, runs) in targets {
            for run in runs {
                let _ = write!(text, " if ({test}) {}", run.set("k_mark"));
            }
        }
        self.line(text + " }");
    }

    fn mark_at(&mut self, place: &Place) -> Mark {
        of_any(self.locate(place, false).into_iter().map(|(test, runs)| {
            let mark = of_all(runs.iter().map(|run| Some(run.get())))?;
            Some(format!("({test} ? {mark} : 0u)"))
        }))
    }

    fn mark(&mut self, expr: &Expr) -> Mark {
        if let Kind::Read(place) = &expr.kind {
            return self.mark_at(place);
        }
        let operands = expr.operands();
        let mut marks: Vec<Mark> = operands.iter().map(|operand| self.mark(operand)).collect();
        let mut take = |index: usize| marks[index].take();
        // What is not chosen has no say.
        let (own, arms) = match &expr.kind {
            Kind::Conditional(_) => (take(0), [take(1), take(2)]),
            Kind::And(_) => (take(0), [take(1), None]),
            Kind::Or(_) => (take(0), [None, take(1)]),
            Kind::Select(_) => return of_any([take(2), of_all([take(0), take(1)])]),
            Kind::Vector(_) => return of_all(marks),
            _ => return of_any(marks.into_iter().chain([self.wrapping(expr)])),
        };
        let chosen = (arms != [None, None]).then(|| {
            let [yes, no] = arms.map(spell);
            format!("({} ? {yes} : {no})", self.expr(&operands[0]))
        });
        of_any([own, chosen])
    }

    /// The mark that an operation makes if it wraps.
    fn wrapping(&mut self, expr: &Expr) -> Mark {
        let Kind::Arithmetic(op, operands, _) = &expr.kind else {
            return None;
        };
        if !may_wrap(expr, |site| self.printer.guards.is_exact(site)) {
            return None;
        }
        let (ty, top) = match expr.ty.integer()? {
            Scalar::Int => ("int", 31),
            _ => ("long", 63),
        };
        let (symbol, test) = match op {
            Arithmetic::Add => ("+", "((k_a ^ k_r) & (k_b ^ k_r)) < 0".into()),
            Arithmetic::Sub => ("-", "((k_a ^ k_b) & (k_a ^ k_r)) < 0".into()),
            _ => ("*", format!("mul_hi(k_a, k_b) != k_r >> {top}")),
        };
        let name = format!("k_{op:?}_wraps_{ty}").to_lowercase();
        self.printer.definitions.add(name.clone(), |_| {
            format!(
                "static int {name}({ty} k_a, {ty} k_b) {{ \
                 {ty} k_r = ({ty})((u{ty})k_a {symbol} (u{ty})k_b); return {test}; }}\n"
            )
        });
        let origin = self.printer.legend.origin(Origin::Wrapped(expr.span));
        let [a, b] = operands.each_ref().map(|operand| self.expr(operand));
        Some(format!("({name}({a}, {b}) ? {origin}u : 0u)"))
    }
}
