//! Loops: describes the state at the start of round `k`, for an unknown `k`, and runs one round.
//!
//! A trial round from an arbitrary state shows how each variable changes. Since that state covers
//! every round, what the trial shows holds for every round, and the description follows by
//! induction on `k`.

use super::Machine;
use super::counter::{Counter, Rule, Wrapping, stored_range};
use super::state::{Contents, Data, Shape, State};
use super::{Lost, Result};
use crate::analysis::domain::interval::{Interval, Operator};
use crate::analysis::domain::logic::{Claim, Cond, PathCondition};
use crate::analysis::domain::term::{Map, Term};
use crate::body::tree::{Loop, Stmt};
use crate::body::walk::walk;

/// The most trial rounds before the set of what changes must be known.
const TRIALS: usize = 6;

/// One round, from the loop's start back to there.
pub(super) struct Round {
    pub back: State,
    /// The path on which the first test failed, and the others that left.
    pub exit: State,
    pub breaks: Vec<State>,
    /// What passing the first test implies, what failing it does, and what the rest adds.
    pub passed: Cond,
    pub failed: Cond,
    pub rest: Cond,
    pub is_test_pure: bool,
}

/// What the trial has shown.
pub(super) struct Plan {
    /// The state at entry, widened by what the loop may do to pointers and aggregates.
    pub entry: State,
    pub changed: Vec<usize>,
    pub counters: Vec<Counter>,
    /// The first term that was made in the trial.
    pub first_term: Term,
    pub trial: Round,
    /// The last round that can start before a tested counter leaves its type.
    pub last_round: i128,
}

impl Machine<'_> {
    pub fn run_loop(&mut self, body: &Loop) -> Result<()> {
        let mut plan = self.try_out(body)?;
        for &cell in &plan.changed {
            let dependence = &mut plan.entry.cells[cell].value.dependence;
            *dependence = self.dependences.renew(*dependence);
        }
        let count = self.round_count(&plan);
        let most = count
            .map_or(1 << 64, |count| self.terms[count].range.high)
            .min(plan.last_round);
        let k = match plan.trial.back.is_dead() {
            true => Term::ZERO,
            false => self.terms.unknown(Interval::new(0, most)),
        };
        let tested = match count {
            Some(count) => self.terms.at_least(count, k).yes,
            None => self.earlier_round(&plan, plan.trial.passed, k),
        };

        self.state = self.start_of_round(&plan, k);
        let start = self.state.clone();
        let round = self.round(body, tested)?;

        self.state.path = round.back.path;
        for &cell in plan.changed.iter().filter(|_| !round.back.is_dead()) {
            let (renewed, back) = (
                start.cells[cell].value.dependence,
                round.back.cells[cell].value.dependence,
            );
            self.dependences.feed(renewed, back);
        }
        for counter in plan.counters.iter().filter(|counter| counter.is_tested) {
            let value = start.cells[counter.cell].value;
            self.demand(value.dependence);
            if counter.wrapping == Wrapping::Checked {
                self.require_no_wrap(counter, value, body.site);
            }
        }

        self.state = match count {
            Some(count) if !round.exit.is_dead() => self.start_of_round(&plan, count),
            _ => self.exit(round.exit, start.path, &plan),
        };
        for state in round.breaks.into_iter().rev() {
            self.merge(state);
        }
        self.state.cells.truncate(plan.entry.cells.len());
        Ok(())
    }

    /// A loop that tests nothing that it changes either never starts or never ends. An optimiser
    /// may drop one that never ends, so having left it proves nothing.
    fn exit(&mut self, mut exit: State, start: PathCondition, plan: &Plan) -> State {
        let (trial, logic) = (&plan.trial, &self.terms.logic);
        if !exit.is_dead() && !trial.back.is_dead() && logic[trial.failed].newest < plan.first_term
        {
            exit.path = start;
        }
        exit
    }

    /// Runs one round from the current state. `tested` holds before the first test.
    fn round(&mut self, body: &Loop, tested: Cond) -> Result<Round> {
        let (start, live) = (self.state.path, self.state.cells.len());
        let (jumps, assignments) = (self.jumps.counts(), self.assignments);
        let (mut passed, mut failed) = (Cond::TRUE, Cond::FALSE);
        let mut exit = State {
            path: PathCondition::DEAD,
            cells: self.state.cells.clone(),
        };
        if let Some(test) = &body.test {
            self.assume(tested);
            let before = self.state.path;
            self.statements(&body.prelude)?;
            exit = self.branch(test)?;
            let logic = &mut self.terms.logic;
            (passed, failed) = (
                logic.since(before, self.state.path),
                logic.since(before, exit.path),
            );
            // Passing the test says all that `tested` does, in fewer steps.
            self.state.path = logic.assume(start, passed);
        } else {
            self.statements(&body.prelude)?;
        }
        let is_test_pure = assignments == self.assignments && jumps == self.jumps.counts();
        let after_test = self.state.path;
        self.block(&body.body)?;
        for state in self
            .jumps
            .continues
            .split_off(jumps.continues)
            .into_iter()
            .rev()
        {
            self.merge(state);
        }
        self.state.cells.truncate(live);
        self.block(&body.step)?;
        let breaks = self.jumps.breaks.split_off(jumps.breaks);
        let rest = self.terms.logic.since(after_test, self.state.path);
        let back = self.state.clone();
        Ok(Round {
            back,
            exit,
            breaks,
            passed,
            failed,
            rest,
            is_test_pure,
        })
    }

    /// Runs trial rounds until one changes nothing that was not made arbitrary before it.
    fn try_out(&mut self, body: &Loop) -> Result<Plan> {
        let mut entry = self.state.clone();
        let mut changed = self.assigned_cells(body);
        let recording = std::mem::replace(&mut self.recording, false);
        let jumps = self.jumps.counts();
        for _ in 0..TRIALS {
            let first_term = self.terms.next();
            self.state = entry.clone();
            let mut counters = Vec::new();
            for &cell in &changed {
                self.make_arbitrary(cell, &mut counters);
            }
            let trial = self.round(body, Cond::TRUE)?;
            self.jumps.returns.truncate(jumps.returns);
            self.jumps.gotos.truncate(jumps.gotos);
            if trial.back.is_dead() || !self.widen(&mut entry, &mut changed, &trial.back) {
                self.recording = recording;
                let mut plan = Plan {
                    entry,
                    changed,
                    counters,
                    first_term,
                    trial,
                    last_round: 1 << 64,
                };
                self.find_rules(&mut plan, body.site);
                return Ok(plan);
            }
        }
        Err(Lost("what a loop does to its pointers is not followed"))
    }

    /// The live variables that a loop assigns by name. This only saves trials that find them out.
    fn assigned_cells(&mut self, body: &Loop) -> Vec<usize> {
        let (mut cells, mut visited) = (Vec::new(), 0);
        for list in [&body.prelude, &body.body, &body.step] {
            walk(list, &mut |statement| {
                visited += 1;
                if let Stmt::Store(place, _) = statement {
                    cells.extend(place.variable().and_then(|id| self.cell_of(id).ok()));
                }
            });
        }
        self.work += visited / 8;
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    fn make_arbitrary(&mut self, cell: usize, counters: &mut Vec<Counter>) {
        let int = match self.object(self.state.cells[cell].object).shape {
            Shape::Int(int, _) => Some(int),
            _ => None,
        };
        let mut symbols = Vec::new();
        for (lane, first) in self
            .counted(self.state.cells[cell].value.data)
            .into_iter()
            .enumerate()
        {
            let symbol = self.terms.unknown(stored_range(int));
            let (rule, wrapping) = (Rule::Unknown, Wrapping::None);
            counters.push(Counter {
                cell,
                lane,
                int,
                first,
                symbol,
                rule,
                wrapping,
                is_tested: false,
            });
            symbols.push(symbol);
        }
        let data = self.with_counted(self.state.cells[cell].value.data, symbols);
        self.state.cells[cell].value.data = data;
    }

    /// The integers in a value that can be counters.
    pub fn counted(&self, data: Data) -> Vec<Term> {
        match data {
            Data::Pointer(_, offset) => vec![offset],
            _ => self.lanes(data),
        }
    }

    fn with_counted(&mut self, data: Data, terms: Vec<Term>) -> Data {
        match data {
            Data::Pointer(targets, _) => Data::Pointer(targets, terms[0]),
            Data::Int(_) | Data::Lanes(_) => self.vector(terms),
            _ => data,
        }
    }

    /// Makes `entry` and `changed` cover what a round did, and tells whether they did not yet.
    fn widen(&mut self, entry: &mut State, changed: &mut Vec<usize>, back: &State) -> bool {
        let mut grew = false;
        for (index, (cell, after)) in entry.cells.iter_mut().zip(&back.cells).enumerate() {
            if cell == after {
                continue;
            }
            let is_new = !changed.contains(&index);
            if is_new {
                changed.push(index);
            }
            let before = cell.value.data;
            cell.value.data = match (before, after.value.data) {
                (Data::Pointer(old, offset), Data::Pointer(new, _)) if old != new => {
                    let mut all = self.targets(old);
                    let is_open = all.iter().all(|target| target.0 == Cond::TRUE);
                    let count = all.len();
                    for target in self.targets(new) {
                        if all.iter().all(|other| other.1 != target.1) {
                            all.push(target);
                        }
                    }
                    if is_open && all.len() == count {
                        continue;
                    }
                    Data::Pointer(self.any_of(all.into_iter().map(|target| target.1)), offset)
                }
                (Data::Aggregate(_), new) => {
                    let (old, new) = (self.contents(before), self.contents(new));
                    let mut kept = Contents::clone(&old);
                    kept.members.retain(|member| new.members.contains(member));
                    kept.argument = old.argument.filter(|_| old.argument == new.argument);
                    if kept == *old {
                        before
                    } else {
                        self.aggregate(kept)
                    }
                }
                _ => before,
            };
            grew |= cell.value.data != before || (is_new && !self.counted(before).is_empty());
        }
        grew
    }

    /// A term of the trial as it is in round `k`, if only stepping counters make it differ.
    fn in_round(&mut self, plan: &Plan, term: Term, k: Term) -> Option<Term> {
        let mut values = Map::default();
        for counter in &plan.counters {
            if matches!(counter.rule, Rule::Steps(_)) && self.terms.mentions(term, counter.symbol) {
                values.insert(counter.symbol, self.value_in_round(counter, k));
            }
        }
        self.terms.substitute(term, plan.first_term, &mut values)
    }

    /// A term of the trial as `start + slope * k`.
    fn line(&mut self, plan: &Plan, term: Term) -> Option<(Term, i128)> {
        let k = self.terms.unknown(Interval::new(0, plan.last_round));
        let term = self.in_round(plan, term, k)?;
        let slope = self.terms.form(term).coefficient(k);
        let start = self.terms.add_times(term, -slope, k);
        Some((start, slope)).filter(|_| self.terms[start].newest < plan.first_term)
    }

    /// The round in which the first test fails, if that is one comparison of a stepping counter.
    fn round_count(&mut self, plan: &Plan) -> Option<Term> {
        let (trial, logic) = (&plan.trial, &self.terms.logic);
        let (Claim::Natural(margin), Claim::Natural(excess), true) = (
            logic[trial.passed].claim,
            logic[trial.failed].claim,
            trial.is_test_pure,
        ) else {
            return None;
        };
        let sum = self.terms.add(margin, excess);
        let (start, slope) = self.line(plan, margin)?;
        if slope >= 0 || self.terms.as_constant(sum) != Some(-1) {
            return None;
        }
        let (distance, step) = (self.terms.plus(start, -slope), self.terms.constant(-slope));
        let rounds = self.terms.apply(Operator::Div, distance, step);
        Some(self.terms.apply(Operator::Max, rounds, Term::ZERO))
    }

    /// Either this is the first round, or `passed` held in the one before.
    fn earlier_round(&mut self, plan: &Plan, passed: Cond, k: Term) -> Cond {
        let (before, mut held) = (self.terms.plus(k, -1), Cond::TRUE);
        for guard in self.terms.logic.conjuncts(passed) {
            if let Claim::Natural(term) = self.terms.logic[guard].claim
                && self.terms[term].newest >= plan.first_term
                && let Some(term) = self.in_round(plan, term, before)
            {
                let fact = self.terms.natural(term);
                held = self.terms.logic.and(held, fact);
            }
        }
        let is_later = self.terms.at_least(k, Term::ONE);
        if held != Cond::TRUE {
            held = self.terms.logic.and(is_later.yes, held);
        }
        self.terms.logic.or(is_later.no, held)
    }

    fn start_of_round(&mut self, plan: &Plan, k: Term) -> State {
        let mut state = plan.entry.clone();
        if plan.trial.back.is_dead() {
            return state;
        }
        for &index in &plan.changed {
            let counters = plan.counters.iter().filter(|counter| counter.cell == index);
            let terms: Vec<Term> = counters
                .map(|counter| self.value_in_round(counter, k))
                .collect();
            let (cell, after) = (&mut state.cells[index], plan.trial.back.cells[index]);
            cell.value.data = match cell.value.data {
                Data::Aggregate(_) => {
                    let size = self.object(cell.object).size;
                    self.filled(plan, [cell.value.data, after.value.data], size, k)
                }
                data if terms.is_empty() => data,
                data => self.with_counted(data, terms),
            };
        }
        let mut facts = self.earlier_round(plan, plan.trial.rest, k);
        // A test that converts a counter, as `int` to `uint`, can only be solved within its type.
        let all = self.terms.logic.and(plan.trial.passed, plan.trial.rest);
        let guards = self.terms.logic.conjuncts(all);
        for counter in plan.counters.iter().filter(|counter| counter.is_tested) {
            let is_converted = |&guard: &Cond| {
                matches!(self.terms.logic[guard].claim, Claim::Natural(_))
                    && self.guards(guard, counter.symbol) == Some(0)
            };
            if let (Some(int), true) = (counter.int, guards.iter().any(is_converted)) {
                let value = self.counted(state.cells[counter.cell].value.data)[counter.lane];
                let range = stored_range(Some(int));
                let [low, high] = [range.low, range.high].map(|end| self.terms.constant(end));
                for fork in [
                    self.terms.at_least(value, low),
                    self.terms.at_least(high, value),
                ] {
                    facts = self.terms.logic.and(facts, fork.yes);
                }
            }
        }
        // A loop that goes on while a count is not zero cannot step over zero.
        for guard in guards {
            if let Claim::NonZero(term) = self.terms.logic[guard].claim
                && let Some((start, slope @ (1 | -1))) = self.distance_to_zero(plan, term)
            {
                let last = self.terms.times(start, -slope);
                let (is_behind, not_past) = (
                    self.terms.at_least(last, Term::ZERO).no,
                    self.terms.at_least(last, k).yes,
                );
                let fact = self.terms.logic.or(is_behind, not_past);
                facts = self.terms.logic.and(facts, fact);
            }
        }
        state.path = self.terms.logic.assume(state.path, facts);
        state
    }

    /// [`line`](Self::line), in units of its slope if that divides it.
    fn distance_to_zero(&mut self, plan: &Plan, term: Term) -> Option<(Term, i128)> {
        let (start, slope) = self.line(plan, term).filter(|line| line.1 != 0)?;
        let mut form = self.terms.form(start);
        let unit = slope.abs();
        if form.divisor() % unit != 0 || form.constant % unit != 0 {
            return None;
        }
        form.constant /= unit;
        form.parts.iter_mut().for_each(|part| part.1 /= unit);
        Some((self.terms.sum(form), slope.signum()))
    }

    /// An aggregate after `k` rounds that each write the bytes next to those of the round before.
    fn filled(&mut self, plan: &Plan, [entry, after]: [Data; 2], size: Term, k: Term) -> Data {
        let mut contents = Contents::clone(&self.contents(entry));
        for &(start, end) in self.contents(after).written.iter().flatten() {
            let (Some((start, slope)), Some((end, end_slope))) =
                (self.line(plan, start), self.line(plan, end))
            else {
                continue;
            };
            let length = self.terms.sub(end, start);
            if slope != 0 && slope == end_slope && self.terms[length].range.low >= slope.abs() {
                let range = match slope > 0 {
                    true => (start, self.terms.add_times(start, slope, k)),
                    false => (self.terms.add_times(end, slope, k), end),
                };
                self.mark_written(&mut contents, size, range);
            }
        }
        self.aggregate(contents)
    }
}
