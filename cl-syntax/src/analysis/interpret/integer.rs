//! Integer arithmetic and comparisons, lane by lane.
//!
//! Unsigned arithmetic and conversions wrap. Signed arithmetic is exact, on the assumption that its
//! result fits, unless its site is known to wrap.

use super::dependence::Dependence;
use super::obligation::Goal;
use super::state::{Data, Shape, Targets, Value};
use super::{Lost, Machine, Result};
use crate::analysis::domain::int::Int;
use crate::analysis::domain::interval::Operator;
use crate::analysis::domain::logic::{Cond, Fork};
use crate::analysis::domain::term::{Node, Term};
use crate::body::tree::{Arithmetic, Comparison, Expr, Kind, Site};

/// An integer operation in progress.
struct Operation {
    int: Int,
    /// That of its operands, and of its assumptions so far.
    dependence: Dependence,
}

impl Machine<'_> {
    pub fn eval_integer(&mut self, expr: &Expr) -> Result<Value> {
        let Shape::Int(int, count) = Shape::of(&expr.ty) else {
            return Err(Lost("an expression is not followed"));
        };
        if let Kind::Compare(comparison, operands) = &expr.kind {
            let (forks, dependence) = self.compare(*comparison, operands)?;
            let yes = if count == 1 { 1 } else { -1 };
            let lanes = forks
                .into_iter()
                .map(|fork| self.truth(fork, yes))
                .collect();
            return Ok(Value::new(self.vector(lanes), dependence));
        }
        let (mut values, mut dependence) = (Vec::new(), Dependence::NONE);
        for operand in expr.operands() {
            let value = self.eval(operand)?;
            dependence = self.dependences.join(dependence, value.dependence);
            values.push(value.data);
        }
        let (mut op, count) = (Operation { int, dependence }, usize::from(count));
        let lanes: Vec<Vec<Term>> = values.iter().map(|&data| self.lanes(data)).collect();
        let result = match &expr.kind {
            Kind::Vector(_) => lanes.concat(),
            Kind::Splat(_) => lanes[0].repeat(count),
            Kind::Swizzle(_, picks) => {
                let pick = |&lane: &u8| lanes[0].get(usize::from(lane)).copied();
                picks.iter().filter_map(pick).collect()
            }
            Kind::Signs { all, .. } => {
                let mut fork = None;
                for &lane in &lanes[0] {
                    let set = self.terms.at_least(lane, Term::ZERO).negated();
                    fork = Some(match (fork, all) {
                        (None, _) => set,
                        (Some(fork), true) => self.terms.logic.both(fork, set),
                        (Some(fork), false) => self.terms.logic.either(fork, set),
                    });
                }
                vec![self.truth(fork.unwrap_or(Fork::UNKNOWN), 1)]
            }
            Kind::Distance(_, stride, site) => vec![match (values[0], values[1]) {
                (Data::Pointer(Targets::One(x), a), Data::Pointer(Targets::One(y), b))
                    if x == y =>
                {
                    let bytes = self.terms.sub(a, b);
                    let bytes = self.exact(&mut op, bytes, *site);
                    self.exact_quotient(bytes, (*stride).into())
                }
                _ => self.terms.unknown(int.range()),
            }],
            _ if lanes.iter().any(|lanes| lanes.len() != count) => Vec::new(),
            _ => (0..count)
                .map(|lane| self.lane(expr, &mut op, &|n| lanes[n][lane]))
                .collect(),
        };
        if result.len() != count {
            return Err(Lost("an expression is not followed"));
        }
        Ok(Value::new(self.vector(result), op.dependence))
    }

    /// One lane of `expr`, given that lane of each operand.
    fn lane(&mut self, expr: &Expr, op: &mut Operation, operand: &dyn Fn(usize) -> Term) -> Term {
        let a = operand(0);
        match expr.kind {
            Kind::Convert(ref from, site) => match Shape::of(&from.ty) {
                Shape::Int(from, _) if from.range().within(op.int.range()) => a,
                _ => self.convert(op, a, site),
            },
            Kind::Saturate(_) => self.saturate(a, op.int),
            Kind::Select(_) => {
                let fork = self.terms.at_least(operand(2), Term::ZERO);
                self.terms.select([(fork.yes, a), (fork.no, operand(1))])
            }
            Kind::Arithmetic(arithmetic, _, site) => {
                self.arithmetic(arithmetic, op, [a, operand(1)], site)
            }
            Kind::Divide {
                is_remainder,
                repair,
                exact,
                ..
            } => {
                let b = operand(1);
                self.define_division(op, [a, b], repair);
                if is_remainder {
                    return self.terms.apply(Operator::Rem, a, b);
                }
                let quotient = self.terms.apply(Operator::Div, a, b);
                match op.int.signed && self.terms[b].range.low < 0 {
                    true => self.exact(op, quotient, exact),
                    false => quotient,
                }
            }
            _ => self.terms.unknown(op.int.range()),
        }
    }

    /// `term` in the type of `op`: as it is by assumption, or else wrapped.
    fn exact(&mut self, op: &mut Operation, term: Term, site: Site) -> Term {
        if self.wrapping.has(site) {
            return self.terms.wrap(term, op.int);
        }
        let assumed = self.assume_that(site, Goal::Within(term, op.int.range()));
        op.dependence = self.dependences.join(op.dependence, assumed);
        term
    }

    fn convert(&mut self, op: &mut Operation, term: Term, site: Site) -> Term {
        // `int i = get_global_id(0)` only wraps in a range of billions. Assuming that it does not
        // lets `i` and the id be one term.
        let inner = match self.terms[term].node {
            Node::Wrap(inner, Int::ULONG) => inner,
            _ => term,
        };
        let info = &self.terms[inner];
        if info.is_geometry && op.int.bits >= 32 && (op.int.signed || info.range.low >= 0) {
            return self.exact(op, inner, site);
        }
        self.terms.wrap(term, op.int)
    }

    pub fn saturate(&mut self, term: Term, int: Int) -> Term {
        let (low, high) = (
            self.terms.constant(int.range().low),
            self.terms.constant(int.range().high),
        );
        let raised = self.terms.apply(Operator::Max, term, low);
        self.terms.apply(Operator::Min, raised, high)
    }

    fn arithmetic(
        &mut self,
        arithmetic: Arithmetic,
        op: &mut Operation,
        [a, b]: [Term; 2],
        site: Site,
    ) -> Term {
        let int = op.int;
        let exact = match arithmetic {
            Arithmetic::Add => self.terms.add(a, b),
            Arithmetic::Sub => match self.remainder(a, b, int) {
                Some(remainder) => return remainder,
                None => self.terms.sub(a, b),
            },
            Arithmetic::Mul => self.terms.mul(a, b),
            Arithmetic::Div => return self.terms.unknown(int.range()),
            Arithmetic::Shl | Arithmetic::Shr => {
                let mask = self.terms.constant(i128::from(int.bits) - 1);
                let count = self.terms.apply(Operator::And, b, mask);
                if arithmetic == Arithmetic::Shr {
                    return self.terms.apply(Operator::Shr, a, count);
                }
                let shifted = self.terms.apply(Operator::Shl, a, count);
                return self.terms.wrap(shifted, int);
            }
            Arithmetic::And | Arithmetic::Or => return self.bitwise(arithmetic, a, b),
            Arithmetic::Xor => return self.terms.apply(Operator::Xor, a, b),
            Arithmetic::Min => return self.terms.apply(Operator::Min, a, b),
            Arithmetic::Max => return self.terms.apply(Operator::Max, a, b),
            Arithmetic::Distance => {
                let (up, down) = (self.terms.sub(a, b), self.terms.sub(b, a));
                let larger = self.terms.apply(Operator::Max, up, down);
                return self.terms.apply(Operator::Max, larger, Term::ZERO);
            }
            Arithmetic::SaturatingAdd | Arithmetic::SaturatingSub => {
                let sign = if arithmetic == Arithmetic::SaturatingAdd {
                    1
                } else {
                    -1
                };
                let exact = self.terms.add_times(a, sign, b);
                return self.saturate(exact, int);
            }
        };
        match int.signed {
            true => self.exact(op, exact, site),
            false => self.terms.wrap(exact, int),
        }
    }

    /// `a % d`, if `b` is `a / d * d`.
    fn remainder(&mut self, a: Term, b: Term, int: Int) -> Option<Term> {
        let product = match self.terms[b].node {
            Node::Wrap(product, to) if to == int => product,
            _ => b,
        };
        let quotients = match self.terms[product].node {
            Node::Apply(Operator::Mul, x, y) => [x, y],
            Node::Sum(0, ref parts) if parts.len() == 1 => [parts[0].0; 2],
            _ => return None,
        };
        quotients
            .into_iter()
            .find_map(|quotient| match self.terms[quotient].node {
                Node::Apply(Operator::Div, dividend, divisor) if dividend == a => {
                    let is_multiple = self.terms.mul(quotient, divisor) == product;
                    is_multiple.then(|| self.terms.apply(Operator::Rem, a, divisor))
                }
                _ => None,
            })
    }

    /// Adds what must be shown before the driver's own operator may divide `a` by `b`.
    fn define_division(&mut self, op: &Operation, [a, b]: [Term; 2], site: Site) {
        if self.terms.as_constant(b).is_some_and(|divisor| divisor > 0) {
            return;
        }
        self.demand(op.dependence);
        let is_zero = self.terms.equal(b, Term::ZERO).yes;
        self.repair(site, Cond::TRUE, Goal::Never(is_zero));
        if op.int.signed {
            let [least, minus_one] =
                [op.int.range().low, -1].map(|value| self.terms.constant(value));
            let (a, b) = (
                self.terms.equal(a, least).yes,
                self.terms.equal(b, minus_one).yes,
            );
            let both = self.terms.logic.and(b, a);
            self.repair(site, Cond::TRUE, Goal::Never(both));
        }
    }

    fn exact_quotient(&mut self, bytes: Term, stride: i128) -> Term {
        let mut form = self.terms.form(bytes);
        if form.divisor() % stride != 0 || form.constant % stride != 0 {
            let stride = self.terms.constant(stride);
            return self.terms.apply(Operator::Div, bytes, stride);
        }
        form.constant /= stride;
        form.parts.iter_mut().for_each(|part| part.1 /= stride);
        self.terms.sum(form)
    }

    /// `&` and `|`, which on two truth values are the logical operators.
    fn bitwise(&mut self, arithmetic: Arithmetic, a: Term, b: Term) -> Term {
        let is_and = arithmetic == Arithmetic::And;
        let range = self.terms[a].range;
        let yes = range.low + range.high;
        if range.high - range.low != 1 || yes.abs() != 1 || self.terms[b].range != range {
            return self
                .terms
                .apply(if is_and { Operator::And } else { Operator::Or }, a, b);
        }
        let [a, b] = [a, b].map(|term| self.terms.equal(term, Term::ZERO).negated());
        let logic = &mut self.terms.logic;
        let fork = if is_and {
            logic.both(a, b)
        } else {
            logic.either(a, b)
        };
        self.truth(fork, yes)
    }

    pub fn truth(&mut self, fork: Fork, yes: i128) -> Term {
        let yes = self.terms.constant(yes);
        self.terms.select([(fork.yes, yes), (fork.no, Term::ZERO)])
    }

    /// A test for each lane.
    pub fn compare(
        &mut self,
        comparison: Comparison,
        operands: &[Expr; 2],
    ) -> Result<(Vec<Fork>, Dependence)> {
        let [a, b] = [self.eval(&operands[0])?, self.eval(&operands[1])?];
        let pairs: Vec<_> = self
            .lanes(a.data)
            .into_iter()
            .zip(self.lanes(b.data))
            .collect();
        let test = |(a, b)| match comparison {
            Comparison::Ge => self.terms.at_least(a, b),
            Comparison::Le => self.terms.at_least(b, a),
            Comparison::Lt => self.terms.at_least(a, b).negated(),
            Comparison::Gt => self.terms.at_least(b, a).negated(),
            Comparison::Eq => self.terms.equal(a, b),
            Comparison::Ne => self.terms.equal(a, b).negated(),
        };
        let mut forks: Vec<Fork> = pairs.into_iter().map(test).collect();
        forks.resize(operands[0].ty.lanes().into(), Fork::UNKNOWN);
        Ok((forks, self.dependences.join(a.dependence, b.dependence)))
    }
}
