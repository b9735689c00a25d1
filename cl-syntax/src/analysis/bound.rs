//! Turns a term, and the conditions that hold where it is used, into steps that bound it.
//!
//! A bound is the meet of several enclosures: one from the term's own structure, and one from each
//! condition that can be solved for it. Each is sound alone, so which are tried affects only how
//! exact the bound is, and when work runs out the rest are skipped.

use std::rc::Rc;

use super::logic::{Claim, Cond, Context};
use super::program::{Program, Register};
use super::term::{Form, Map, Node, Term, Terms};
use crate::table::{Interval, Operator};

/// Bounds that are worked out in full for one kernel, and levels of recursion for one of them.
const WORK: usize = 60_000;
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
type Reach = u8;

pub(super) struct Bounder<'a> {
    pub terms: &'a mut Terms,
    pub program: Program,
    reach: Reach,
    scopes: Vec<Rc<[Cond]>>,
    scope_ids: Map<Rc<[Cond]>, Scope>,
    of_context: Map<Context, Scope>,
    narrowed: Map<(Scope, u128), Scope>,
    bounds: Map<(Term, Scope, Reach), Register>,
    reached: Map<Context, Register>,
    work: usize,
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
            of_context: Map::default(),
            narrowed: Map::default(),
            bounds: Map::default(),
            reached: Map::default(),
            work: 0,
            level: 0,
        };
        bounder.intern(Vec::new());
        bounder
    }

    /// Encloses `term` wherever `context` is reached.
    pub fn bound_at(&mut self, term: Term, context: Context) -> Register {
        let scope = if self.terms[term].symbols == 0 {
            Scope::EMPTY
        } else {
            self.scope(context)
        };
        self.bound(term, scope, self.reach)
    }

    /// A register that is empty only if `cond` never holds where `context` is reached.
    pub fn possible_at(&mut self, cond: Cond, context: Context) -> Register {
        let scope = if self.terms.logic[cond].symbols == 0 {
            Scope::EMPTY
        } else {
            self.scope(context)
        };
        self.possible(cond, scope, self.reach)
    }

    /// A register that is empty only if `context` is never reached.
    pub fn reached(&mut self, mut context: Context) -> Register {
        let mut missing = Vec::new();
        while context != Context::ROOT && !self.reached.contains_key(&context) {
            missing.push(context);
            context = self.terms.logic.last(context).0;
        }
        let known = self.reached.get(&context).copied();
        let mut register = known.unwrap_or_else(|| self.program.point(0));
        for context in missing.into_iter().rev() {
            let (parent, cond) = self.terms.logic.last(context);
            let possible = self.possible_at(cond, parent);
            register = self.both(register, possible);
            self.reached.insert(context, register);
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

    fn intern(&mut self, conds: Vec<Cond>) -> Scope {
        if let Some(&scope) = self.scope_ids.get(&conds[..]) {
            return scope;
        }
        let (conds, scope) = (Rc::<[Cond]>::from(conds), Scope(self.scopes.len() as u32));
        self.scopes.push(conds.clone());
        self.scope_ids.insert(conds, scope);
        scope
    }

    fn conds(&self, scope: Scope) -> Rc<[Cond]> {
        self.scopes[scope.0 as usize].clone()
    }

    fn scope(&mut self, context: Context) -> Scope {
        if let Some(&scope) = self.of_context.get(&context) {
            return scope;
        }
        let (mut conds, mut at) = (Vec::new(), context);
        while at != Context::ROOT && conds.len() < 8 * FACTS {
            let (parent, cond) = self.terms.logic.last(at);
            conds.push(cond);
            at = parent;
        }
        let scope = self.extend(Scope::EMPTY, conds.into_iter().rev());
        self.of_context.insert(context, scope);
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

    fn possible(&mut self, cond: Cond, scope: Scope, reach: Reach) -> Register {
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

    fn bound(&mut self, term: Term, scope: Scope, reach: Reach) -> Register {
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

    fn add_times(&mut self, sum: Register, factor: i128, value: Register) -> Register {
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
    fn structure(&mut self, term: Term, scope: Scope, reach: Reach) -> Register {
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
            Node::Sample(term, context) => self.bound_at(term, context),
            Node::Constant(_) | Node::Unknown | Node::PowerOfTwo => {
                self.program.constant(self.terms[term].range)
            }
        }
    }

    /// Encloses a value that is one of these terms, whose condition then holds.
    fn cases(&mut self, cases: &[(Cond, Term)], scope: Scope, reach: Reach) -> Register {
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

    /// Encloses a term that is its own [subject](Terms::split), in every way that is known.
    fn subject(&mut self, subject: Term, scope: Scope, reach: Reach) -> Register {
        let (conds, symbols) = (self.conds(scope), self.terms[subject].symbols);
        let mut found = vec![self.structure(subject, scope, reach)];
        if let Node::Sum(..) = self.terms[subject].node {
            self.regroup(subject, scope, reach, &mut found);
            found.extend(self.distribute(subject, scope, reach));
        }
        for (index, &cond) in conds.iter().enumerate() {
            let info = self.terms.logic[cond];
            match info.claim {
                Claim::Or(..) => found.extend(self.alternatives(cond, subject, scope, reach)),
                _ if info.symbols & symbols != symbols => {}
                Claim::Natural(term) => {
                    let natural = self.program.constant(Interval::NATURAL);
                    self.solve(term, natural, subject, (scope, reach - 1), &mut found);
                }
                Claim::NonZero(term) => {
                    // This only trims an end, so it must come after all that might set the ends.
                    let mut before = conds.to_vec();
                    before.retain(|&c| {
                        !matches!(self.terms.logic[c].claim, Claim::NonZero(_))
                            || conds[..index].contains(&c)
                    });
                    let before = self.intern(before);
                    let trimmed = self.possible(cond, before, reach);
                    self.solve(term, trimmed, subject, (scope, reach - 1), &mut found);
                }
                _ => {}
            }
        }
        let meet = |a, b| self.program.apply(Operator::Meet, a, b);
        let register = found[1..].iter().copied().fold(found[0], meet);
        match self.terms[subject].node {
            Node::PowerOfTwo => self.program.apply(Operator::PowerOfTwo, register, register),
            _ => register,
        }
    }

    /// Encloses `subject` under each side of a disjunction in turn, if each may tell something.
    fn alternatives(
        &mut self,
        cond: Cond,
        subject: Term,
        scope: Scope,
        reach: Reach,
    ) -> Option<Register> {
        let (logic, symbols) = (&self.terms.logic, self.terms[subject].symbols);
        let (mut pending, mut cases) = (vec![cond], Vec::new());
        while let Some(cond) = pending.pop() {
            let is_flag = |&cond: &Cond| logic[cond].symbols == 0;
            match logic[cond].claim {
                _ if cases.len() + pending.len() > 8 => return None,
                Claim::Or(a, b) => pending.extend([b, a]),
                _ if logic[cond].symbols & symbols != 0
                    || logic.conjuncts(cond).iter().any(is_flag) =>
                {
                    cases.push((cond, subject));
                }
                _ => return None,
            }
        }
        if logic[cond].symbols & symbols == 0 {
            return None;
        }
        let mut plain = self.conds(scope).to_vec();
        plain.retain(|&cond| !matches!(logic[cond].claim, Claim::Or(..)));
        let plain = self.intern(plain);
        Some(self.cases(&cases, plain, reach))
    }

    /// Encloses a sum by setting apart those of its parts that a condition has too, as `x + dx` in
    /// `y * w + x + dx`.
    fn regroup(&mut self, subject: Term, scope: Scope, reach: Reach, found: &mut Vec<Register>) {
        let (form, mut tried) = (self.terms.form(subject), Vec::new());
        for &cond in self
            .conds(scope)
            .iter()
            .rev()
            .filter(|_| form.parts.len() > 2)
        {
            let (Claim::Natural(term) | Claim::NonZero(term)) = self.terms.logic[cond].claim else {
                continue;
            };
            let fact = self.unwrapped(term).0;
            let fact = self.terms.form(fact);
            let in_proportion = |&(first, a): &(Term, i128)| {
                let b = fact.coefficient(first);
                let matches = |&(part, c): &(Term, i128)| {
                    b != 0
                        && c.checked_mul(b)
                            .is_some_and(|p| Some(p) == fact.coefficient(part).checked_mul(a))
                };
                form.parts
                    .iter()
                    .copied()
                    .filter(matches)
                    .collect::<Vec<_>>()
            };
            let parts = form
                .parts
                .iter()
                .map(in_proportion)
                .max_by_key(Vec::len)
                .unwrap_or_default();
            if (2..form.parts.len()).contains(&parts.len())
                && tried.len() < 3
                && !tried.contains(&parts)
            {
                tried.push(parts.clone());
                let group = self.terms.sum(Form { constant: 0, parts });
                let rest = self.terms.sub(subject, group);
                let (group, rest) = (
                    self.bound(group, scope, reach),
                    self.bound(rest, scope, reach),
                );
                found.push(self.program.apply(Operator::Add, group, rest));
            }
        }
    }

    /// Encloses a sum by moving its other parts into a choice that they may cancel against, as in
    /// `max(0, x - r) - x`.
    fn distribute(&mut self, subject: Term, scope: Scope, reach: Reach) -> Option<Register> {
        for (part, coefficient) in self.terms.form(subject).parts {
            let (op, arms) = match self.terms[part].node {
                Node::Apply(op @ (Operator::Min | Operator::Max), a, b) => {
                    (op, [(Cond::TRUE, a), (Cond::TRUE, b)])
                }
                Node::Select(arms) => (Operator::Join, arms),
                _ => continue,
            };
            let rest = self.terms.add_times(subject, -coefficient, part);
            if self.terms[rest].symbols & self.terms[part].symbols == 0 {
                continue;
            }
            let arms = arms.map(|(cond, arm)| (cond, self.terms.add_times(rest, coefficient, arm)));
            let op = match (op, coefficient > 0) {
                (Operator::Join, _) => return Some(self.cases(&arms, scope, reach)),
                (Operator::Min, true) | (Operator::Max, false) => Operator::Min,
                _ => Operator::Max,
            };
            let [a, b] = arms.map(|(_, arm)| self.bound(arm, scope, reach));
            return Some(self.program.apply(op, a, b));
        }
        None
    }

    /// `term` without its outermost conversions, and those with their coefficients.
    fn unwrapped(&mut self, term: Term) -> (Term, Vec<(Term, i128)>) {
        let (mut plain, mut removed) = (term, Vec::new());
        for (part, coefficient) in self.terms.form(term).parts {
            if let Node::Wrap(inner, _) = self.terms[part].node
                && self.terms[part].symbols != 0
            {
                let change = self.terms.sub(inner, part);
                plain = self.terms.add_times(plain, coefficient, change);
                removed.push((part, coefficient));
            }
        }
        (plain, removed)
    }

    /// Given that `term` lies in `allowed`, adds what follows for `subject` to `found`. Other parts
    /// of the term are bounded as `others` says.
    fn solve(
        &mut self,
        term: Term,
        allowed: Register,
        subject: Term,
        others: (Scope, Reach),
        found: &mut Vec<Register>,
    ) {
        let wanted = self.terms[subject].symbols;
        if self.terms[term].symbols & wanted != wanted || self.work > WORK {
            return;
        } else if term == subject {
            return found.push(allowed);
        }
        self.work += 1;
        let (scope, reach) = others;
        let (inner, op, operand) = match self.terms[term].node {
            Node::Sum(..) => return self.solve_sum(term, allowed, subject, others, found),
            Node::Apply(Operator::Mul, a, b) if self.terms[b].symbols & wanted == 0 => {
                (a, Operator::Factor, b)
            }
            Node::Apply(Operator::Mul, a, b) => (b, Operator::Factor, a),
            Node::Apply(Operator::Div, a, b) => (a, Operator::Dividend, b),
            Node::Wrap(inner, int) if int.bits >= 32 => {
                let (range, value) = (
                    self.program.constant(int.range()),
                    self.bound(inner, scope, reach),
                );
                let op = if int.bits == 32 {
                    Operator::Congruent32
                } else {
                    Operator::Congruent64
                };
                let allowed = self.program.apply(Operator::Meet, allowed, range);
                let allowed = self.program.apply(op, value, allowed);
                return self.solve(inner, allowed, subject, others, found);
            }
            _ => return,
        };
        let operand = self.bound(operand, scope, reach);
        let allowed = self.program.apply(op, allowed, operand);
        self.solve(inner, allowed, subject, others, found);
    }

    fn solve_sum(
        &mut self,
        sum: Term,
        allowed: Register,
        subject: Term,
        others: (Scope, Reach),
        found: &mut Vec<Register>,
    ) {
        let (form, wanted) = (self.terms.form(sum), self.terms.form(subject));
        let (first, unit) = wanted.parts[0];
        let scale = form.coefficient(first) / unit;
        let is_scaled =
            |&(part, c): &(Term, i128)| Some(form.coefficient(part)) == c.checked_mul(scale);
        if scale != 0 && wanted.parts.iter().all(is_scaled) {
            return found.push(self.isolate(sum, allowed, (subject, scale), others));
        }
        let symbols = self.terms[subject].symbols;
        for &(part, coefficient) in &form.parts {
            let is_solvable = matches!(
                self.terms[part].node,
                Node::Wrap(..) | Node::Apply(Operator::Mul | Operator::Div, ..)
            );
            if is_solvable && self.terms[part].symbols & symbols == symbols {
                let allowed = self.isolate(sum, allowed, (part, coefficient), others);
                self.solve(part, allowed, subject, others, found);
            }
        }
        // `j < n - i` bounds `i + j` if the unsigned subtraction does not wrap in this launch.
        let (plain, removed) = self.unwrapped(sum);
        let varying = form
            .parts
            .iter()
            .filter(|part| self.terms[part.0].symbols != 0);
        if wanted.parts.len() > 1 && !removed.is_empty() && varying.count() > 1 {
            let mut allowed = allowed;
            for (part, coefficient) in removed {
                if let Node::Wrap(inner, int) = self.terms[part].node {
                    let (inner, range) = (
                        self.bound(inner, others.0, others.1),
                        self.program.constant(int.range()),
                    );
                    let change = self.program.apply(Operator::WrapChange, inner, range);
                    allowed = self.add_times(allowed, -coefficient, change);
                }
            }
            self.solve(plain, allowed, subject, others, found);
        }
    }

    /// Encloses `part`, given that `sum` has it `scale` times and lies in `allowed`.
    fn isolate(
        &mut self,
        sum: Term,
        allowed: Register,
        (part, scale): (Term, i128),
        others: (Scope, Reach),
    ) -> Register {
        // The constant goes to `allowed`, which is usually constant too.
        let sign = scale.signum();
        let constant = self.terms.form(sum).constant;
        let rest = self.terms.add_times(sum, -scale, part);
        let rest = self.terms.plus(rest, -constant);
        let (offset, zero) = (self.program.point(constant), self.program.point(0));
        let allowed = self.program.apply(Operator::Sub, allowed, offset);
        let allowed = self.add_times(zero, sign, allowed);
        let rest_sign = self
            .terms
            .form(rest)
            .parts
            .first()
            .map_or(1, |part| part.1.signum());
        let rest = self.terms.times(rest, rest_sign);
        let rest = self.bound(rest, others.0, others.1);
        let product = self.add_times(allowed, -sign * rest_sign, rest);
        let size = self.program.point(scale.abs());
        self.program.apply(Operator::Factor, product, size)
    }

    /// Starts at a count of low bits that are zero in `term`, which is only looked into so deep.
    pub fn low_zeros(&mut self, term: Term, depth: u8) -> Register {
        let at_least = |count: u32| Interval::new(count.into(), crate::table::INFINITY);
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
