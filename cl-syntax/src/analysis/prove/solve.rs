//! Solves the conditions that hold at a point for a term, to bound it more tightly.

use super::bound::{Bounder, Reach, Scope, WORK};
use super::program::Register;
use crate::analysis::domain::interval::{Interval, Operator};
use crate::analysis::domain::logic::{Claim, Cond};
use crate::analysis::domain::term::{Form, Node, Term};

impl Bounder<'_> {
    /// Encloses a term that is its own [subject](Terms::split), in every way that is known.
    pub fn subject(&mut self, subject: Term, scope: Scope, reach: Reach) -> Register {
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
}
