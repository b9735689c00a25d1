//! The integers that a loop changes: how each changes in a trial round, and so its value in any.

use super::Machine;
use super::loops::Plan;
use super::obligation::Goal;
use super::state::{State, Value};
use crate::analysis::domain::int::Int;
use crate::analysis::domain::interval::{Interval, Operator};
use crate::analysis::domain::logic::{Claim, Cond};
use crate::analysis::domain::term::{Map, Node, Term};
use crate::body::tree::Site;

/// An integer that the loop changes: a variable, a lane of one, or a pointer's offset.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub cell: usize,
    pub lane: usize,
    /// Its type, unless it is an offset.
    pub int: Option<Int>,
    pub first: Term,
    /// Its value in the trial.
    pub symbol: Term,
    pub rule: Rule,
    pub wrapping: Wrapping,
    /// Whether a test of the loop reads it. Its overflow is then ruled out.
    pub is_tested: bool,
}

/// How a counter changes from one round to the next.
#[derive(Clone, Copy)]
pub(super) enum Rule {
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
pub(super) enum Wrapping {
    /// The rule is exact.
    None,
    /// The rule holds in the bits of the type.
    Wraps,
    /// The rule is exact, by an obligation that the counter never wraps.
    Checked,
}

impl Machine<'_> {
    pub fn find_rules(&mut self, plan: &mut Plan, site: Site) {
        let back = &plan.trial.back;
        if back.is_dead() {
            plan.counters
                .iter_mut()
                .for_each(|counter| counter.rule = Rule::Steps(Term::ZERO));
            return;
        }
        let all = self.terms.logic.and(plan.trial.passed, plan.trial.rest);
        let guards = self.terms.logic.conjuncts(all);
        let (mut path, mut others) = (back.path, Vec::new());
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
                self.decide_wrapping(counter, &guards, site);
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
                            path = self.terms.logic.assume(path, fact);
                        }
                    }
                }
                Rule::Jumps(_) if self.stays_natural(next, counter) => {
                    let fact = self.terms.natural(counter.symbol);
                    path = self.terms.logic.assume(path, fact);
                    others.push(index);
                }
                _ => others.push(index),
            }
        }
        for index in others {
            if let Rule::Drifts(term) | Rule::Jumps(term) = &mut plan.counters[index].rule {
                *term = self.terms.sample(*term, path);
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
        // `1 - x` and `x ^ 1` go back to the first value in every other round.
        let is_flip = |a, b| a == counter.symbol && self.terms.as_constant(b).is_some();
        let toggles = form.parts == [(counter.symbol, -1)]
            || matches!(self.terms[next].node, Node::Apply(Operator::Xor, a, b) if is_flip(a, b) || is_flip(b, a));
        if toggles {
            let mut values = Map::from_iter([(counter.symbol, counter.first)]);
            let second = self.terms.substitute(next, counter.symbol, &mut values);
            return second.map_or(Rule::Unknown, Rule::Jumps);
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
    pub fn guards(&self, guard: Cond, symbol: Term) -> Option<i128> {
        match self.terms.logic[guard].claim {
            Claim::Natural(term) if self.terms.mentions(term, symbol) => {
                Some(self.terms.form(term).coefficient(symbol).signum())
            }
            Claim::NonZero(term) if self.terms.mentions(term, symbol) => Some(0),
            _ => None,
        }
    }

    /// A counter that stops the loop is required not to wrap, unless wrapping is how it stops.
    fn decide_wrapping(&mut self, counter: &mut Counter, guards: &[Cond], site: Site) {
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
            _ if is_stopped && !self.wrapping.has(site) => counter.wrapping = Wrapping::Checked,
            Rule::Steps(_) | Rule::Drifts(_) if signs.is_empty() => {
                counter.wrapping = Wrapping::Wraps
            }
            _ => counter.rule = Rule::Unknown,
        }
    }

    pub fn require_no_wrap(&mut self, counter: &Counter, start: Value, site: Site) {
        let now = self.counted(start.data)[counter.lane];
        let next = match counter.rule {
            Rule::Steps(step) | Rule::Drifts(step) => self.terms.add(now, step),
            Rule::Doubles(factor) => self.terms.times(now, factor),
            _ => now,
        };
        let int = counter.int.unwrap_or(Int::ULONG);
        let assumed = self.assume_that(site, Goal::Within(next, int.range()));
        self.demand(assumed);
    }

    pub fn value_in_round(&mut self, counter: &Counter, k: Term) -> Term {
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
}

/// Every value that a variable of this type, or else a pointer's offset, can have.
pub(super) fn stored_range(int: Option<Int>) -> Interval {
    int.map_or(Interval::ANY, Int::range)
}
