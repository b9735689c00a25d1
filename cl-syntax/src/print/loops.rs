//! Writes the loops that a work-item runs on its own.
//!
//! A GPU hides the time of a load by starting those of later rounds, which it cannot do past a
//! guard that may leave the loop. So a loop that only reads is first run *hopefully*: a load that
//! fails its guard gives any value, and sets a flag. If that is set, the loop is run again from its start, to fault.
//! The proofs hold for that run too, since they take a load from an argument to give any value.

use std::collections::BTreeSet;

use super::function::{Targets, Writer};
use super::memory::SPARE_BYTES;
use crate::analysis::induction::Induction;
use crate::analysis::pointers::Object;
use crate::body::tree::{Check, Expr, Jump, Loop, Place, Root, Rule, Stmt, VarId};
use crate::body::ty::Ty;
use crate::body::walk::walk;
use crate::model::types::AddressSpace;

/// How many rounds a hopeful loop runs between looks at its flag.
const ROUNDS: u32 = 4096;

/// The checks that `statements` start with, and the load that they are for.
fn checked_load(statements: &[Stmt]) -> Option<(Vec<&Check>, VarId, &Place)> {
    let mut checks = Vec::new();
    for statement in statements {
        match statement {
            Stmt::Check(check) => match (&check.rule, checks.len()) {
                (Rule::Access { writes: false, .. }, 0) | (Rule::Aligned(_), 1) => {
                    checks.push(&**check)
                }
                _ => break,
            },
            Stmt::Load(id, place) if !checks.is_empty() => return Some((checks, *id, place)),
            _ => break,
        }
    }
    None
}

impl Writer<'_, '_> {
    /// Writes the pragma of a loop, if it has one.
    pub(super) fn unroll(&mut self, each: &Loop) {
        match each.unroll {
            Some(Some(count)) => self.line(format!("#pragma unroll {count}")),
            Some(None) => self.line("#pragma unroll"),
            None => {}
        }
    }

    pub(super) fn repetition(&mut self, each: &Loop) {
        match &each.test {
            Some(test) if self.is_worth_hoping(each, test) => self.hopeful_loop(each, test),
            _ => self.plain_loop(each),
        }
    }

    fn plain_loop(&mut self, each: &Loop) {
        let step = self.new_label();
        let targets = Targets {
            breaks_within: true,
            step: Some(step),
            ..self.targets
        };
        let (mut head_test, is_sanitized) = (None, self.printer.sanitizing().is_some());
        let inner = self.with_targets(targets, |writer| {
            match &each.test {
                Some(test) if each.prelude.is_empty() && !is_sanitized => head_test = Some(test),
                Some(test) => writer.break_unless(&each.prelude, test),
                None => writer.statements(&each.prelude),
            }
            writer.statements(&each.body);
            writer.place_label(step);
            writer.statements(&each.step);
            if writer.must_watch(each) {
                writer.watch();
            }
        });
        let head = match head_test {
            _ if self.needs_way_out(each) => "for (volatile int k_on = 1; k_on;)".into(),
            Some(test) => format!("while ({})", self.condition(test)),
            None => "for (;;)".into(),
        };
        self.unroll(each);
        self.braced(&head, &inner);
    }

    /// Whether the driver must be shown a way out of an endless loop. One that splits a kernel at its
    /// barriers crashes on a path that reaches none.
    fn needs_way_out(&self, each: &Loop) -> bool {
        let leaves = |part: &Stmt| {
            matches!(
                part,
                Stmt::Jump(Jump::Break | Jump::Goto(_), ..) | Stmt::Return { .. }
            )
        };
        let mut statements = [&each.prelude, &each.body, &each.step]
            .into_iter()
            .flatten();
        self.printer.target.guesses_uniformity
            && (self.printer.kernel.has_barrier || self.printer.kernel.has_local_memory)
            && (each.test.as_ref()).is_none_or(|test| test.as_int().is_some_and(|value| value != 0))
            && !statements.any(|statement| statement.any(leaves))
    }

    /// Writes a test after what it needs. Each side of `a && b` gets a `break` of its own, or else
    /// the driver cannot count the rounds.
    fn break_unless(&mut self, prelude: &[Stmt], test: &Expr) {
        if let [
            before @ ..,
            flag @ Stmt::Declare(id, _),
            Stmt::If(first, second, otherwise),
        ] = prelude
            && let [Stmt::Store(place, value)] = &otherwise[..]
            && [test.as_variable(), place.whole_variable()] == [Some(*id); 2]
            && value.as_int() == Some(0)
            && self.function[*id].name.is_empty()
        {
            self.break_unless(before, first);
            self.statement(flag);
            return self.break_unless(second, test);
        }
        self.statements(prelude);
        self.check_branch(test);
        let test = self.expr(test);
        self.line(format!("if (!{test}) break;"));
    }

    fn is_worth_hoping(&self, each: &Loop, test: &Expr) -> bool {
        let lists = [&each.prelude, &each.body, &each.step];
        let has = |lists: &[&Vec<Stmt>], is_it: &dyn Fn(&Stmt) -> bool| {
            lists.iter().copied().flatten().any(|s| s.any(is_it))
        };
        let counts = || {
            let linear = Induction::new(self.function, each).linear;
            test.any(|part| part.as_variable().is_some_and(|id| linear.contains(&id)))
        };
        // The prelude is run once more after each look at the flag, so it must change nothing.
        self.printer.target.is_gpu
            && self.printer.sanitizing().is_none()
            && lists.iter().all(|list| self.only_reads(list))
            && !has(&lists[..1], &|statement| {
                matches!(statement, Stmt::Store(..))
            })
            && has(&lists, &|statement| self.printer.faults(statement))
            && !self.must_watch(each)
            && counts()
    }

    /// Whether statements change only plain variables, and have guards only on loads from arguments.
    fn only_reads(&self, mut statements: &[Stmt]) -> bool {
        let (printer, pointers) = (&*self.printer, &self.printer.kernel.pointers);
        let is_plain = |id| !self.is_in_memory(id) && !self.function[id].ty.is_aggregate();
        let is_in_argument = |place| {
            let objects = pointers.of_place(printer.body, self.position, place);
            objects
                .iter()
                .all(|&id| matches!(pointers.object(id), Object::Argument(_)))
        };
        while let Some(statement) = statements.first() {
            let load = checked_load(statements);
            let is_fit = match (&load, statement) {
                (Some((checks, id, place)), _) => {
                    let is_proved = !checks.iter().any(|check| printer.is_guarded(check));
                    !place.is_volatile
                        && (is_proved || is_in_argument(place))
                        && !self.is_in_memory(*id)
                }
                (_, Stmt::Check(check)) => !printer.is_guarded(check),
                (_, Stmt::Load(_, place)) => place.pointer().is_none() && !place.is_volatile,
                (_, Stmt::Declare(id, _) | Stmt::Let(id, _)) => is_plain(*id),
                (_, Stmt::Store(place, _)) => place.variable().is_some_and(is_plain),
                (_, Stmt::Block(inner)) => self.only_reads(inner),
                (_, Stmt::If(_, then, otherwise)) => {
                    self.only_reads(then) && self.only_reads(otherwise)
                }
                _ => false,
            };
            if !is_fit {
                return false;
            }
            statements = &statements[load.map_or(0, |load| load.0.len()) + 1..];
        }
        true
    }

    fn hopeful_loop(&mut self, each: &Loop, test: &Expr) {
        let mut changed = BTreeSet::new();
        for list in [&each.body, &each.step] {
            walk(list, &mut |statement| {
                changed.extend(statement.assigned().iter().map(|id| id.0))
            });
        }
        let inner = self.nested(|writer| {
            for &id in &changed {
                let ty = writer.value_type(&writer.function[VarId(id)].ty);
                writer.line(format!("{ty} k_first{id} = k_v{id};"));
            }
            writer.line("uint k_fails, k_failed = 0, k_round;");
            let rounds = writer.nested(|writer| writer.hopeful_rounds(each, test));
            writer.line("do {");
            writer.text += &rounds;
            writer.line(format!("}} while (k_round == {ROUNDS} && !k_failed);"));
            let again = writer.nested(|writer| {
                for id in &changed {
                    writer.line(format!("k_v{id} = k_first{id};"));
                }
                writer.plain_loop(each);
            });
            writer.braced("if (k_rarely(k_failed))", &again);
        });
        self.braced("", &inner);
    }

    fn hopeful_rounds(&mut self, each: &Loop, test: &Expr) {
        let round = self.nested(|writer| {
            writer.hopefully(&each.prelude);
            let test = writer.expr(test);
            writer.line(format!("if (({test} == 0) | (k_round == {ROUNDS})) break;"));
            writer.hopefully(&each.body);
            writer.hopefully(&each.step);
        });
        self.unroll(each);
        self.braced("for (k_round = 0;; k_round++)", &round);
    }

    fn hopefully(&mut self, mut statements: &[Stmt]) {
        while let Some(statement) = statements.first() {
            let load = checked_load(statements);
            match (&load, statement) {
                (Some((checks, id, place)), _) => self.hopeful_load(checks, *id, place),
                (_, Stmt::Block(inner)) => self.hopefully(inner),
                (_, Stmt::If(test, then, otherwise)) => {
                    let arms = [then, otherwise].map(|arm| self.nested(|w| w.hopefully(arm)));
                    self.if_else(test, &arms);
                }
                _ => self.statement(statement),
            }
            statements = &statements[load.map_or(0, |load| load.0.len()) + 1..];
        }
    }

    fn hopeful_load(&mut self, checks: &[&Check], id: VarId, place: &Place) {
        let guards = checks.iter().filter_map(|check| self.guard(check));
        let fails: Vec<String> = guards.map(|guard| guard.fails).collect();
        if fails.is_empty() {
            return self.load(id, place);
        }
        let fails = fails.join(" || ");
        // Without any branch, the driver starts the loads of several rounds at once.
        let is_global = place
            .pointer()
            .is_some_and(|to| to.ty == Ty::Pointer(AddressSpace::Global));
        let is_aligned = matches!(&place.root, Root::Pointer(to) if to.align <= SPARE_BYTES);
        if is_global && is_aligned && place.size <= SPARE_BYTES {
            self.line(format!("k_fails = {fails}, k_failed |= k_fails;"));
            self.diverted = Some("k_fails");
            self.load(id, place);
            self.diverted = None;
            return;
        }
        let zero = self.zero(&self.function[id].ty);
        self.assign(id, zero);
        let load = self.nested(|writer| writer.load(id, place));
        self.line(format!("if ({fails}) k_failed = 1;"));
        self.braced("else", &load);
    }
}
