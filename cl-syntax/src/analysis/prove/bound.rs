//! Turns a term, and the conditions that hold where it is used, into steps that bound it.
//!
//! A bound is the meet of several enclosures: one from the term's own structure, and one from each
//! condition that can be solved for it. Each is sound alone, so which are tried affects only how
//! exact the bound is, and when work runs out the rest are skipped.

use std::rc::Rc;

use super::program::{Program, Register};
use crate::analysis::domain::interval::{Interval, Operator};
use crate::analysis::domain::logic::{Claim, Cond, PathCondition};
use crate::analysis::domain::term::{Map, Node, Term, Terms};

/// Bounds that are worked out in full for one kernel, and levels of recursion for one of them.
pub(super) const WORK: usize = 60_000;
const LEVELS: usize = 300;
/// The most conditions that one bound looks at: the latest.
const FACTS: usize = 48;

/// An interned list of conditions that all hold, none of which is a conjunction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Scope(u32);

impl Scope {
    const EMPTY: Scope = Scope(0);
}

/// How many conditions may be chained to bound a term: `i < j` and `j < n` are two.
pub(super) type Reach = u8;

pub(super) struct Bounder<'a> {
    pub terms: &'a mut Terms,
    pub program: Program,
    reach: Reach,
    scopes: Vec<Rc<[Cond]>>,
    scope_ids: Map<Rc<[Cond]>, Scope>,
    of_path: Map<PathCondition, Scope>,
    narrowed: Map<(Scope, u128), Scope>,
    bounds: Map<(Term, Scope, Reach), Register>,
    reached: Map<PathCondition, Register>,
    pub work: usize,
    level: usize,
}

impl<'a> Bounder<'a> {
    pub fn new(terms: &'a mut Terms, reach: Reach) -> Bounder<'a> {
        let mut bounder = Bounder {
            terms,
            program: Program::default(),
            reach,
            scopes: Vec::new(),
            scope_ids: Map::default(),
            of_path: Map::default(),
            narrowed: Map::default(),
            bounds: Map::default(),
            reached: Map::default(),
            work: 0,
            level: 0,
        };
        bounder.intern(Vec::new());
        bounder
    }

    /// Encloses `term` wherever `path` is reached.
    pub fn bound_at(&mut self, term: Term, path: PathCondition) -> Register {
        let scope = if self.terms[term].symbols == 0 {
            Scope::EMPTY
        } else {
            self.scope(path)
        };
        self.bound(term, scope, self.reach)
    }

    /// A register that is empty only if `cond` never holds where `path` is reached.
    pub fn possible_at(&mut self, cond: Cond, path: PathCondition) -> Register {
        let scope = if self.terms.logic[cond].symbols == 0 {
            Scope::EMPTY
        } else {
            self.scope(path)
        };
        self.possible(cond, scope, self.reach)
    }

    /// A register that is empty only if `path` is never reached.
    pub fn reached(&mut self, mut path: PathCondition) -> Register {
        let mut missing = Vec::new();
        while path != PathCondition::ROOT && !self.reached.contains_key(&path) {
            missing.push(path);
            path = self.terms.logic.last(path).0;
        }
        let known = self.reached.get(&path).copied();
        let mut register = known.unwrap_or_else(|| self.program.point(0));
        for path in missing.into_iter().rev() {
            let (parent, cond) = self.terms.logic.last(path);
            let possible = self.possible_at(cond, parent);
            register = self.both(register, possible);
            self.reached.insert(path, register);
        }
        register
    }

    /// A register that is empty if either is.
    pub fn both(&mut self, a: Register, b: Register) -> Register {
        match self.program.as_constant(a) {
            Some(_) => self.program.apply(Operator::When, b, a),
            None => self.program.apply(Operator::When, a, b),
        }
    }

    pub fn intern(&mut self, conds: Vec<Cond>) -> Scope {
        if let Some(&scope) = self.scope_ids.get(&conds[..]) {
            return scope;
        }
        let (conds, scope) = (Rc::<[Cond]>::from(conds), Scope(self.scopes.len() as u32));
        self.scopes.push(conds.clone());
        self.scope_ids.insert(conds, scope);
        scope
    }

    pub fn conds(&self, scope: Scope) -> Rc<[Cond]> {
        self.scopes[scope.0 as usize].clone()
    }

    fn scope(&mut self, path: PathCondition) -> Scope {
        if let Some(&scope) = self.of_path.get(&path) {
            return scope;
        }
        let (mut conds, mut at) = (Vec::new(), path);
        while at != PathCondition::ROOT && conds.len() < 8 * FACTS {
            let (parent, cond) = self.terms.logic.last(at);
            conds.push(cond);
            at = parent;
        }
        let scope = self.extend(Scope::EMPTY, conds.into_iter().rev());
        self.of_path.insert(path, scope);
        scope
    }

    fn with(&mut self, scope: Scope, cond: Cond) -> Scope {
        match self.terms.logic[cond].symbols {
            0 => scope,
            _ => self.extend(scope, self.terms.logic.conjuncts(cond).into_iter()),
        }
    }

    fn extend(&mut self, scope: Scope, more: impl Iterator<Item = Cond>) -> Scope {
        let mut conds = self.conds(scope).to_vec();
        for cond in more {
            self.add_cond(&mut conds, cond, 2);
        }
        self.intern(conds)
    }

    /// Adds `cond`, and what follows from it: `i < min(a, b)` also gives `i < a` and `i < b`.
    fn add_cond(&mut self, conds: &mut Vec<Cond>, cond: Cond, depth: u8) {
        let info = self.terms.logic[cond];
        if info.symbols == 0 || conds.contains(&cond) {
            return;
        }
        conds.push(cond);
        let (Claim::Natural(term), 1..) = (info.claim, depth) else {
            return;
        };
        let Node::Sum(_, parts) = self.terms[term].node.clone() else {
            return;
        };
        for &(part, coefficient) in parts.iter() {
            if let Node::Apply(op @ (Operator::Min | Operator::Max), a, b) = self.terms[part].node
                && (op == Operator::Min) == (coefficient > 0)
                && self.terms[part].symbols != 0
            {
                let rest = self.terms.add_times(term, -coefficient, part);
                for operand in [a, b] {
                    let weaker = self.terms.add_times(rest, coefficient, operand);
                    let weaker = self.terms.natural(weaker);
                    for cond in self.terms.logic.conjuncts(weaker) {
                        self.add_cond(conds, cond, depth - 1);
                    }
                }
            }
        }
    }

    /// The conditions that bear on these symbols, directly or through another.
    fn narrow(&mut self, scope: Scope, symbols: u128) -> Scope {
        if scope == Scope::EMPTY {
            return scope;
        } else if let Some(&narrowed) = self.narrowed.get(&(scope, symbols)) {
            return narrowed;
        }
        let (conds, logic) = (self.conds(scope), &self.terms.logic);
        let direct = conds
            .iter()
            .map(|&cond| logic[cond].symbols)
            .filter(|s| s & symbols != 0);
        let related = direct.fold(symbols, |all, symbols| all | symbols);
        let mut kept = conds.to_vec();
        kept.retain(|&cond| logic[cond].symbols & related != 0);
        let narrowed = self.intern(kept.split_off(kept.len().saturating_sub(FACTS)));
        self.narrowed.insert((scope, symbols), narrowed);
        narrowed
    }

    pub fn possible(&mut self, cond: Cond, scope: Scope, reach: Reach) -> Register {
        self.work += 1;
        match self.terms.logic[cond].claim {
            Claim::False => self.program.constant(Interval::EMPTY),
            _ if self.work > WORK => self.program.point(0),
            Claim::True => self.program.point(0),
            Claim::Natural(term) => {
                let value = self.bound(term, scope, reach);
                let natural = self.program.constant(Interval::NATURAL);
                self.program.apply(Operator::Meet, value, natural)
            }
            Claim::NonZero(term) => {
                let (value, zero) = (self.bound(term, scope, reach), self.program.point(0));
                self.program.apply(Operator::Except, value, zero)
            }
            Claim::And(..) => {
                let (mut all, mut scope) = (self.program.point(0), scope);
                for cond in self.terms.logic.conjuncts(cond) {
                    let possible = self.possible(cond, scope, reach);
                    (all, scope) = (self.both(all, possible), self.with(scope, cond));
                }
                all
            }
            Claim::Or(a, b) => {
                let [a, b] = [a, b].map(|cond| self.possible(cond, scope, reach));
                let is_sure = |r| {
                    self.program
                        .as_constant(r)
                        .is_some_and(|c: Interval| !c.is_empty())
                };
                match is_sure(a) || is_sure(b) {
                    true => self.program.point(0),
                    false => self.program.apply(Operator::Join, a, b),
                }
            }
        }
    }

    pub fn bound(&mut self, term: Term, scope: Scope, reach: Reach) -> Register {
        let info = &self.terms[term];
        let (range, symbols) = (info.range, info.symbols);
        let (scope, reach) = match info.node {
            Node::Constant(_) => return self.program.constant(range),
            _ if symbols == 0 || reach == 0 => (Scope::EMPTY, 0),
            _ => (self.narrow(scope, symbols), reach),
        };
        if let Some(&register) = self.bounds.get(&(term, scope, reach)) {
            return register;
        } else if self.work > WORK || self.level > LEVELS {
            return self.program.constant(range);
        }
        (self.work, self.level) = (self.work + 1, self.level + 1);
        let register = match self.terms.split(term) {
            (0, ..) => self.structure(term, scope, reach),
            (_, subject, _) if subject == term => self.subject(term, scope, reach),
            (scale, subject, rest) => {
                let (subject, rest) = (
                    self.bound(subject, scope, reach),
                    self.bound(rest, scope, 0),
                );
                self.add_times(rest, scale, subject)
            }
        };
        self.level -= 1;
        self.bounds.insert((term, scope, reach), register);
        register
    }

    pub fn add_times(&mut self, sum: Register, factor: i128, value: Register) -> Register {
        let size = self.program.point(factor.abs());
        let scaled = self.program.apply(Operator::Mul, value, size);
        let op = if factor < 0 {
            Operator::Sub
        } else {
            Operator::Add
        };
        self.program.apply(op, sum, scaled)
    }

    /// Encloses a term by enclosing its operands.
    pub fn structure(&mut self, term: Term, scope: Scope, reach: Reach) -> Register {
        match self.terms[term].node.clone() {
            Node::Input(input) => self.program.input(input),
            Node::Sum(constant, parts) => {
                let mut sum = self.program.point(constant);
                for &(part, coefficient) in parts.iter() {
                    let part = self.bound(part, scope, reach);
                    sum = self.add_times(sum, coefficient, part);
                }
                sum
            }
            Node::Apply(op, a, b) => {
                let (a, b) = (self.bound(a, scope, reach), self.bound(b, scope, reach));
                self.program.apply(op, a, b)
            }
            Node::Wrap(a, int) => {
                let (a, range) = (
                    self.bound(a, scope, reach),
                    self.program.constant(int.range()),
                );
                self.program.apply(Operator::Wrap, a, range)
            }
            Node::Select(arms) => self.cases(&arms, scope, reach),
            Node::Between(a, b) => {
                let (a, b) = (self.bound(a, scope, reach), self.bound(b, scope, reach));
                self.program.apply(Operator::Join, a, b)
            }
            Node::Sample(term, path) => self.bound_at(term, path),
            Node::Constant(_) | Node::Unknown | Node::PowerOfTwo => {
                self.program.constant(self.terms[term].range)
            }
        }
    }

    /// Encloses a value that is one of these terms, whose condition then holds.
    pub fn cases(&mut self, cases: &[(Cond, Term)], scope: Scope, reach: Reach) -> Register {
        let mut all = self.program.constant(Interval::EMPTY);
        for &(cond, term) in cases {
            let inner = if reach == 0 {
                scope
            } else {
                self.with(scope, cond)
            };
            let (value, possible) = (
                self.bound(term, inner, reach),
                self.possible(cond, scope, reach),
            );
            let value = match self.terms.logic[cond].symbols {
                0 => self.program.optional(value, possible),
                _ => self.program.apply(Operator::When, value, possible),
            };
            all = self.program.apply(Operator::Join, all, value);
        }
        all
    }

    /// Starts at a count of low bits that are zero in `term`, which is only looked into so deep.
    pub fn low_zeros(&mut self, term: Term, depth: u8) -> Register {
        let at_least =
            |count: u32| Interval::new(count.into(), crate::analysis::domain::interval::INFINITY);
        let (op, a, b) = match self.terms[term].node.clone() {
            _ if self.terms[term].symbols == 0 || depth == 0 => {
                let value = self.bound(term, Scope::EMPTY, 0);
                return self.program.apply(Operator::LowZeros, value, value);
            }
            Node::Sum(constant, parts) => {
                let mut least = self.program.constant(at_least(constant.trailing_zeros()));
                for &(part, coefficient) in parts.iter() {
                    let own = self
                        .program
                        .constant(at_least(coefficient.trailing_zeros()));
                    let part = self.low_zeros(part, depth - 1);
                    let zeros = self.program.apply(Operator::Add, part, own);
                    least = self.program.apply(Operator::Min, least, zeros);
                }
                return least;
            }
            // No alignment is as large as the modulus of these types.
            Node::Wrap(inner, int) if int.bits >= 32 => return self.low_zeros(inner, depth - 1),
            Node::Apply(Operator::Mul, a, b) => (Operator::Add, a, b),
            Node::Apply(Operator::And, a, b) => (Operator::Max, a, b),
            Node::Apply(Operator::Min | Operator::Max, a, b) | Node::Select([(_, a), (_, b)]) => {
                (Operator::Min, a, b)
            }
            _ => return self.low_zeros(term, 0),
        };
        let (a, b) = (self.low_zeros(a, depth - 1), self.low_zeros(b, depth - 1));
        self.program.apply(op, a, b)
    }
}
