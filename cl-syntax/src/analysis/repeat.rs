//! Loops: describes the state at the start of round `k`, for an unknown `k`, and runs one round.
//!
//! A trial round from an arbitrary state shows how each variable changes. Since that state covers
//! every round, what the trial shows holds for every round, and the description follows by
//! induction on `k`.

use super::logic::{Claim, Cond, Context};
use super::machine::Machine;
use super::obligation::{Goal, Limit};
use super::state::{Contents, Data, State, Value};
use super::term::{Map, Node, Term};
use crate::body::ir::{Int, Loop, Shape};
use crate::body::{Result, refuse};
use crate::table::{Interval, Operator};

/// The most trial rounds before the set of what changes must be known.
const TRIALS: usize = 6;

/// One round, from the loop's start back to there.
struct Round {
    back: State,
    /// The path on which the first test failed, and the others that left.
    exit: State,
    breaks: Vec<State>,
    /// What passing the first test implies, what failing it does, and what the rest adds.
    passed: Cond,
    failed: Cond,
    rest: Cond,
    is_test_pure: bool,
}

/// An integer that the loop changes: a variable, a lane of one, or a pointer's offset.
#[derive(Clone, Copy)]
struct Counter {
    cell: usize,
    lane: usize,
    /// Its type, unless it is an offset.
    int: Option<Int>,
    first: Term,
    /// Its value in the trial.
    symbol: Term,
    rule: Rule,
    wrapping: Wrapping,
    /// Whether a test of the loop reads it. Its overflow is then ruled out.
    is_tested: bool,
}

/// How a counter changes from one round to the next.
#[derive(Clone, Copy)]
enum Rule {
    /// By a term that is the same in all rounds.
    Steps(Term),
    /// By an amount within the bounds of this sample.
    Drifts(Term),
    /// It is multiplied by this power of two.
    Doubles(i128),
    /// It moves towards zero.
    Shrinks,
    /// It stays, or takes a value within the bounds of this sample.
    Jumps(Term),
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
enum Wrapping {
    /// The rule is exact.
    None,
    /// The rule holds in the bits of the type.
    Wraps,
    /// The rule is exact, by an obligation that the counter never wraps.
    Checked,
}

/// What the trial has shown.
struct Plan {
    /// The state at entry, widened by what the loop may do to pointers and aggregates.
    entry: State,
    changed: Vec<usize>,
    counters: Vec<Counter>,
    /// The first term that was made in the trial.
    first_term: Term,
    trial: Round,
    /// The last round that can start before a tested counter leaves its type.
    last_round: i128,
}

impl Machine<'_> {
    pub fn repeat(&mut self, body: &Loop) -> Result<()> {
        let region = self.region();
        let mut plan = self.try_out(body)?;
        for &cell in &plan.changed {
            let origin = &mut plan.entry.cells[cell].value.origin;
            *origin = self.origins.renew(*origin);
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

        let outer_start = self.loop_start;
        self.loop_start = outer_start.or(Some(self.origins.now()));
        self.state = self.start_of_round(&plan, k);
        let (start, barriers) = (self.state.clone(), self.found.barrier_count);
        let round = self.round(body, tested)?;
        self.loop_start = outer_start;

        self.state.context = round.back.context;
        for &cell in plan.changed.iter().filter(|_| !round.back.is_dead()) {
            let (renewed, back) = (
                start.cells[cell].value.origin,
                round.back.cells[cell].value.origin,
            );
            self.origins.feed(renewed, back);
        }
        for counter in plan.counters.iter().filter(|counter| counter.is_tested) {
            let value = start.cells[counter.cell].value;
            self.demand(value.origin);
            if counter.wrapping == Wrapping::Checked {
                self.require_no_wrap(counter, value, body);
            }
        }
        // The next round's barriers depend on every way out of this one.
        if self.found.barrier_count > barriers {
            self.converge(start.context, body.span);
        }

        self.state = match count {
            Some(count) if !round.exit.is_dead() => self.start_of_round(&plan, count),
            _ => self.exit(round.exit, start.context, &plan),
        };
        for state in round.breaks.into_iter().rev() {
            self.merge(state);
        }
        self.state.cells.truncate(plan.entry.cells.len());
        self.rejoin(&region);
        Ok(())
    }

    /// A loop that tests nothing that it changes either never starts or never ends. An optimiser
    /// may drop one that never ends, so having left it proves nothing.
    fn exit(&mut self, mut exit: State, start: Context, plan: &Plan) -> State {
        let (trial, logic) = (&plan.trial, &self.terms.logic);
        if !exit.is_dead() && !trial.back.is_dead() && logic[trial.failed].newest < plan.first_term
        {
            exit.context = start;
        }
        exit
    }

    /// Runs one round from the current state. `tested` holds before the first test.
    fn round(&mut self, body: &Loop, tested: Cond) -> Result<Round> {
        let (start, live) = (self.state.context, self.state.cells.len());
        let (whole, assignments) = (self.region(), self.assignments);
        let (mut passed, mut failed) = (Cond::TRUE, Cond::FALSE);
        let mut exit = State {
            context: Context::DEAD,
            cells: self.state.cells.clone(),
        };
        if let Some(test) = &body.test {
            self.assume(tested);
            let before = self.state.context;
            exit = self.branch(test)?;
            let logic = &mut self.terms.logic;
            (passed, failed) = (
                logic.since(before, self.state.context),
                logic.since(before, exit.context),
            );
            // Passing the test says all that `tested` does, in fewer steps.
            self.state.context = logic.assume(start, passed);
        }
        let is_test_pure = assignments == self.assignments;
        let region = self.region();
        self.statement(&body.body)?;
        for state in self
            .jumps
            .continues
            .split_off(whole.jumps[1])
            .into_iter()
            .rev()
        {
            self.merge(state);
        }
        self.state.cells.truncate(live);
        self.rejoin(&region);
        let mut breaks = self.jumps.breaks.split_off(whole.jumps[0]);
        if let (Some(step), false) = (&body.step, self.state.is_dead()) {
            self.eval(step)?;
        }
        if let (Some(test), false) = (&body.last_test, self.state.is_dead()) {
            breaks.push(self.branch(test)?);
        }
        let rest = self.terms.logic.since(region.context, self.state.context);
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
        let mut changed: Vec<usize> = body.assigned.iter().map(|slot| self.base + slot).collect();
        changed.retain(|&cell| cell < entry.cells.len());
        let recording = std::mem::replace(&mut self.recording, false);
        let (returns, splits) = (self.jumps.returns.len(), self.splits.len());
        for _ in 0..TRIALS {
            let first_term = self.terms.next();
            self.state = entry.clone();
            let mut counters = Vec::new();
            for &cell in &changed {
                self.make_arbitrary(cell, &mut counters);
            }
            let trial = self.round(body, Cond::TRUE)?;
            self.jumps.returns.truncate(returns);
            self.splits.truncate(splits);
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
                self.find_rules(&mut plan);
                return Ok(plan);
            }
        }
        refuse(
            body.span,
            "what this loop does to its pointers is not understood",
        )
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
    fn counted(&self, data: Data) -> Vec<Term> {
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
                (Data::Image(_), new) if new != before => Data::AnyImage,
                _ => before,
            };
            grew |= cell.value.data != before || (is_new && !self.counted(before).is_empty());
        }
        grew
    }

    fn find_rules(&mut self, plan: &mut Plan) {
        let back = &plan.trial.back;
        if back.is_dead() {
            plan.counters
                .iter_mut()
                .for_each(|counter| counter.rule = Rule::Steps(Term::ZERO));
            return;
        }
        let all = self.terms.logic.and(plan.trial.passed, plan.trial.rest);
        let guards = self.terms.logic.conjuncts(all);
        let (mut context, mut others) = (back.context, Vec::new());
        let swapped = self.swapped(&plan.counters, back);
        for (index, counter) in plan.counters.iter_mut().enumerate() {
            let data = back.cells[counter.cell].value.data;
            let Some(&next) = self.counted(data).get(counter.lane) else {
                continue;
            };
            let next = if swapped.contains(&counter.symbol) {
                counter.symbol
            } else {
                next
            };
            let mut wraps = false;
            let step = self.step(next, counter, &mut wraps, 8);
            counter.rule = match step {
                Some(step) if self.terms[step].newest < plan.first_term => Rule::Steps(step),
                Some(step) => Rule::Drifts(step),
                None => self.other_rule(next, counter, &mut wraps),
            };
            if wraps {
                self.decide_wrapping(counter, &guards);
            }
            counter.is_tested = guards
                .iter()
                .any(|&guard| self.guards(guard, counter.symbol).is_some());
            plan.last_round = plan.last_round.min(self.last_round(counter));
            match counter.rule {
                // What other counters take from this one is on one side of its first value.
                Rule::Steps(step) if counter.wrapping != Wrapping::Wraps => {
                    let (step, symbol, first) =
                        (self.terms[step].range, counter.symbol, counter.first);
                    for (applies, a, b) in [
                        (step.low >= 0, symbol, first),
                        (step.high <= 0, first, symbol),
                    ] {
                        if applies && counter.is_tested {
                            let fact = self.terms.at_least(a, b).yes;
                            context = self.terms.logic.assume(context, fact);
                        }
                    }
                }
                Rule::Jumps(_) if self.stays_natural(next, counter) => {
                    let fact = self.terms.natural(counter.symbol);
                    context = self.terms.logic.assume(context, fact);
                    others.push(index);
                }
                _ => others.push(index),
            }
        }
        for index in others {
            if let Rule::Drifts(term) | Rule::Jumps(term) = &mut plan.counters[index].rule {
                *term = self.terms.sample(*term, context);
            }
        }
    }

    /// The last round in which a tested counter can still be within its type.
    fn last_round(&self, counter: &Counter) -> i128 {
        let (Rule::Steps(step), Some(int), true) = (counter.rule, counter.int, counter.is_tested)
        else {
            return 1 << 64;
        };
        let (first, step, range) = (
            self.terms[counter.first].range,
            self.terms[step].range,
            stored_range(Some(int)),
        );
        match (step.low, step.high) {
            _ if counter.wrapping == Wrapping::Wraps => 1 << 64,
            (1.., _) => (range.high - first.low.max(range.low)).max(0) / step.low,
            (_, ..0) => (first.high.min(range.high) - range.low).max(0) / -step.high,
            _ => 1 << 64,
        }
    }

    /// The symbols of counters that start equal and are only copied among themselves, as the
    /// offsets of two buffers that swap roles.
    fn swapped(&self, counters: &[Counter], back: &State) -> Vec<Term> {
        let mut same: Vec<&Counter> = counters.iter().collect();
        loop {
            let before = same.clone();
            same.retain(|counter| {
                let next = self
                    .counted(back.cells[counter.cell].value.data)
                    .get(counter.lane)
                    .copied();
                before
                    .iter()
                    .any(|from| Some(from.symbol) == next && from.first == counter.first)
            });
            if same.len() == before.len() {
                return same.iter().map(|counter| counter.symbol).collect();
            }
        }
    }

    /// What `next` adds to a counter, in the bits of its type if that sets `wraps`.
    fn step(&mut self, next: Term, counter: &Counter, wraps: &mut bool, depth: u8) -> Option<Term> {
        let mut form = self.terms.form(next);
        let is_earlier_value = |node: &Node| match *node {
            Node::Wrap(_, int) => counter.int.is_some_and(|own| int.bits >= own.bits),
            _ => matches!(node, Node::Select(_)),
        };
        let candidates: Vec<usize> = (0..form.parts.len())
            .filter(|&at| form.parts[at].1 == 1)
            .collect();
        for at in candidates {
            let part = form.parts[at].0;
            let node = self.terms[part].node.clone();
            let inner = match node {
                _ if part == counter.symbol => Some(Term::ZERO),
                _ if depth == 0 || part < counter.symbol || !is_earlier_value(&node) => None,
                Node::Wrap(inner, _) => self
                    .step(inner, counter, wraps, depth - 1)
                    .inspect(|_| *wraps = true),
                Node::Select([(yes, a), (no, b)]) => {
                    let a = self.step(a, counter, wraps, depth - 1);
                    let b = a.and_then(|_| self.step(b, counter, wraps, depth - 1));
                    a.zip(b)
                        .map(|(a, b)| self.terms.select([(yes, a), (no, b)]))
                }
                _ => None,
            };
            self.work += 1;
            if let Some(inner) = inner {
                form.parts.remove(at);
                let rest = self.terms.sum(form);
                let step = self.terms.add(rest, inner);
                return Some(step).filter(|&step| !self.terms.mentions(step, counter.symbol));
            }
        }
        None
    }

    /// The rule for a counter that is not added to.
    fn other_rule(&mut self, next: Term, counter: &Counter, wraps: &mut bool) -> Rule {
        let inner = |term: Term| match self.terms[term].node {
            Node::Wrap(inner, int) if Some(int) == counter.int => inner,
            _ => term,
        };
        let form = self.terms.form(inner(next));
        let factor = form.coefficient(counter.symbol);
        *wraps = false;
        if form.parts.len() == 1 && form.constant == 0 && factor > 1 && factor.count_ones() == 1 {
            *wraps = inner(next) != next;
            return Rule::Doubles(factor);
        }
        match self.terms[next].node {
            Node::Apply(Operator::Shr, a, _) if a == counter.symbol => return Rule::Shrinks,
            Node::Apply(Operator::Div, a, b) => {
                // `(s + 1) / 2` rounds up, but does not pass `s` either.
                let is_signed = counter.int.is_none_or(|int| int.signed);
                let form = self.terms.form(if is_signed { a } else { inner(a) });
                let least = self.terms[b].range.low.max(i128::from(!is_signed));
                if form.parts == [(counter.symbol, 1)] && (0..least).contains(&form.constant) {
                    return Rule::Shrinks;
                }
            }
            _ => {}
        }
        Rule::Jumps(self.without(next, counter, 8))
    }

    /// Whether a counter never goes below zero, as in `i = (i + 1) % n`.
    fn stays_natural(&mut self, next: Term, counter: &Counter) -> bool {
        let natural = self.terms.unknown(Interval::new(0, 1 << 64));
        let mut values = Map::from_iter([(counter.symbol, natural)]);
        let mut pending = vec![next];
        for _ in 0..16 {
            let Some(term) = pending.pop() else {
                return self.terms[counter.first].range.low >= 0;
            };
            match self.terms[term].node {
                Node::Select([(_, a), (_, b)]) => pending.extend([a, b]),
                _ => {
                    let term = self
                        .terms
                        .substitute(term, counter.symbol, &mut values)
                        .unwrap_or(term);
                    if self.terms[term].range.low < 0 {
                        break;
                    }
                }
            }
        }
        false
    }

    /// `next` with the counter's first value wherever it merely stays.
    fn without(&mut self, next: Term, counter: &Counter, depth: u8) -> Term {
        match self.terms[next].node {
            _ if next == counter.symbol => counter.first,
            Node::Select(arms) if depth > 0 && next > counter.symbol => {
                let arms = arms.map(|(cond, arm)| match arm == counter.symbol {
                    true => (Cond::TRUE, counter.first),
                    false => (cond, self.without(arm, counter, depth - 1)),
                });
                self.terms.select(arms)
            }
            _ => next,
        }
    }

    /// If `guard` tests `symbol`: its sign there, or zero if that is not plain or it is a `!=`.
    fn guards(&self, guard: Cond, symbol: Term) -> Option<i128> {
        match self.terms.logic[guard].claim {
            Claim::Natural(term) if self.terms.mentions(term, symbol) => {
                Some(self.terms.form(term).coefficient(symbol).signum())
            }
            Claim::NonZero(term) if self.terms.mentions(term, symbol) => Some(0),
            _ => None,
        }
    }

    /// A counter that stops the loop is required not to wrap, unless wrapping is how it stops.
    fn decide_wrapping(&mut self, counter: &mut Counter, guards: &[Cond]) {
        let signs: Vec<i128> = guards
            .iter()
            .filter_map(|&g| self.guards(g, counter.symbol))
            .collect();
        let is_stopped = match counter.rule {
            Rule::Steps(step) if self.terms[step].range.high < 0 => {
                signs.iter().any(|&sign| sign >= 0)
            }
            Rule::Doubles(_) => signs.contains(&-1),
            _ => !signs.is_empty(),
        };
        match counter.rule {
            _ if is_stopped => counter.wrapping = Wrapping::Checked,
            Rule::Steps(_) | Rule::Drifts(_) if signs.is_empty() => {
                counter.wrapping = Wrapping::Wraps
            }
            _ => counter.rule = Rule::Unknown,
        }
    }

    fn require_no_wrap(&mut self, counter: &Counter, start: Value, body: &Loop) {
        let now = self.counted(start.data)[counter.lane];
        let next = match counter.rule {
            Rule::Steps(step) | Rule::Drifts(step) => self.terms.add(now, step),
            Rule::Doubles(factor) => self.terms.times(now, factor),
            _ => now,
        };
        let int = counter.int.unwrap_or(Int::ULONG);

        self.require(
            Cond::TRUE,
            Goal::Within(next, int.range(), Limit::Counter(int)),
            body.span,
        );
    }

    fn value_in_round(&mut self, counter: &Counter, k: Term) -> Term {
        let first = counter.first;
        let exact = match counter.rule {
            _ if k == Term::ZERO => first,
            Rule::Steps(step) => {
                let total = self.terms.mul(k, step);
                self.terms.add(first, total)
            }
            Rule::Drifts(sample) => {
                let extreme = self.terms.mul(k, sample);
                let total = self.terms.between(Term::ZERO, extreme);
                self.terms.add(first, total)
            }
            Rule::Doubles(_) => {
                let power = self.terms.power_of_two();
                self.terms.mul(first, power)
            }
            Rule::Shrinks => self.terms.between(first, Term::ZERO),
            Rule::Jumps(sample) => self.terms.between(first, sample),
            Rule::Unknown => self.terms.unknown(stored_range(counter.int)),
        };
        match counter.int {
            Some(int) if counter.wrapping == Wrapping::Wraps => self.terms.wrap(exact, int),
            _ => exact,
        }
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
            if after.unset_lanes == 0 && cell.unset_lanes != 0 {
                let is_first = self.terms.at_least(Term::ZERO, k).yes;
                cell.unset = self.terms.logic.and(cell.unset, is_first);
            }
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
        state.context = self.terms.logic.assume(state.context, facts);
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

/// Every value that a variable of this type, or else a pointer's offset, can have.
fn stored_range(int: Option<Int>) -> Interval {
    match int {
        Some(Int::BOOL) => Int::new(8, false).range(),
        _ => int.map_or(Interval::ANY, Int::range),
    }
}
