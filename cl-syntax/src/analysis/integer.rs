//! Integer arithmetic and comparisons, lane by lane.
//!
//! Unsigned arithmetic and conversions wrap. Signed arithmetic is exact, and carries the hazard
//! that its result does not fit.

use super::logic::{Cond, Fork};
use super::machine::Machine;
use super::obligation::{Fault, Goal, Limit};
use super::origin::Origin;
use super::state::{Data, Home, ObjectId, Targets, Value};
use super::term::{Node, Term};
use crate::body::ir::{Arithmetic, Comparison, Expr, Int, Kind, Shape};
use crate::body::{Result, refuse};
use crate::table::{Interval, Operator, Property};
use crate::{AddressSpace, Span};

/// The offsets at which pointers into one object compare as their offsets do.
const ORDERED: Interval = Interval::new(0, 1 << 47);

/// An integer operation in progress.
struct Operation {
    int: Int,
    span: Span,
    /// That of its operands, and of its hazards so far.
    origin: Origin,
}

impl Machine<'_> {
    pub fn eval_integer(&mut self, expr: &Expr) -> Result<Value> {
        let (span, count) = (expr.span, usize::from(expr.shape.lanes()));
        let operands: &[Expr] = match &expr.kind {
            Kind::Convert(operand)
            | Kind::Saturate(operand)
            | Kind::Narrow(operand)
            | Kind::Swizzle(operand, _)
            | Kind::Signs { operand, .. } => std::slice::from_ref(operand),
            Kind::Arithmetic(_, operands) | Kind::Distance(operands, _) => &operands[..],
            Kind::Clamp(operands) | Kind::Select(operands) => &operands[..],
            Kind::Vector(operands) => operands,
            _ => &[],
        };
        let mut values = Vec::new();
        let origin = self.eval_all(operands, |value| values.push(value.data))?;
        let Shape::Int(int, _) = expr.shape else {
            return Ok(Value::new(Data::Opaque, origin));
        };
        let mut op = Operation { int, span, origin };
        let lanes: Vec<Vec<Term>> = values.iter().map(|&data| self.lanes(data)).collect();
        let result = match &expr.kind {
            Kind::Vector(_) => lanes.concat(),
            Kind::Swizzle(_, picks) => {
                let pick = |&lane: &u8| lanes[0].get(usize::from(lane)).copied();
                picks.iter().filter_map(pick).collect()
            }
            Kind::Compare(comparison, operands) => {
                let forks;
                (forks, op.origin) = self.compare(*comparison, operands, span)?;
                let yes = if count == 1 { 1 } else { -1 };
                forks
                    .into_iter()
                    .map(|fork| self.truth(fork, yes))
                    .collect()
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
            Kind::Distance(_, stride) => {
                let stride = self.size(stride)?;
                vec![match self.ordered_offsets(&mut op, values[0], values[1]) {
                    Some((a, b)) => {
                        let bytes = self.terms.sub(a, b);
                        self.exact_quotient(bytes, stride)
                    }
                    None => self.terms.unknown(int.range()),
                }]
            }
            _ if lanes.iter().any(|l| l.len() != 1 && l.len() != count) => Vec::new(),
            _ => (0..count)
                .map(|lane| self.lane(expr, &mut op, &|n| lanes[n][lane % lanes[n].len()]))
                .collect(),
        };
        if result.len() != count {
            return refuse(span, "this expression is not understood");
        }
        Ok(Value::new(self.vector(result), op.origin))
    }

    /// One lane of `expr`, given that lane of each operand.
    fn lane(&mut self, expr: &Expr, op: &mut Operation, operand: &dyn Fn(usize) -> Term) -> Term {
        let a = operand(0);
        match &expr.kind {
            Kind::Convert(from) => match from.shape {
                Shape::Int(Int::BOOL, _) => self.limit(op, a, Int::BOOL.range(), Limit::Bool),
                Shape::Int(from, _) if from.range().within(op.int.range()) => a,
                _ => self.convert(op, a),
            },
            Kind::Saturate(_) => self.saturate(a, op.int),
            Kind::Narrow(_) => {
                self.limit(op, a, Interval::of_type(24, op.int.signed), Limit::Narrow)
            }
            Kind::Clamp(_) => {
                let reversed = self.terms.at_least(operand(2), operand(1)).no;
                let hazard = self.hazard(Goal::Never(reversed, Fault::ClampOrder), op.span);
                op.origin = self.origins.join(op.origin, hazard);
                let raised = self.terms.apply(Operator::Max, a, operand(1));
                self.terms.apply(Operator::Min, raised, operand(2))
            }
            Kind::Select(operands) => {
                let fork = match operands[2].shape {
                    Shape::Int(_, 1) => self.terms.equal(operand(2), Term::ZERO),
                    Shape::Int(int, _) => {
                        let test = self.terms.wrap(operand(2), Int::new(int.bits, true));
                        self.terms.at_least(test, Term::ZERO)
                    }
                    _ => Fork::UNKNOWN,
                };
                self.terms.select([(fork.yes, a), (fork.no, operand(1))])
            }
            Kind::Arithmetic(arithmetic, _) => self.arithmetic(*arithmetic, op, a, operand(1)),
            _ => self.terms.unknown(op.int.range()),
        }
    }

    fn limit(&mut self, op: &mut Operation, term: Term, range: Interval, limit: Limit) -> Term {
        let hazard = self.hazard(Goal::Within(term, range, limit), op.span);
        op.origin = self.origins.join(op.origin, hazard);
        term
    }

    fn convert(&mut self, op: &mut Operation, term: Term) -> Term {
        // `int i = get_global_id(0)` only wraps in a range of billions. Refusing those launches
        // lets `i` and the id be one term.
        let inner = match self.terms[term].node {
            Node::Wrap(inner, Int::ULONG) => inner,
            _ => term,
        };
        let info = &self.terms[inner];
        if info.is_geometry && op.int.bits >= 32 && (op.int.signed || info.range.low >= 0) {
            return self.limit(op, inner, op.int.range(), Limit::Overflow(op.int));
        }
        self.terms.wrap(term, op.int)
    }

    fn saturate(&mut self, term: Term, int: Int) -> Term {
        let (low, high) = (
            self.terms.constant(int.range().low),
            self.terms.constant(int.range().high),
        );
        let raised = self.terms.apply(Operator::Max, term, low);
        self.terms.apply(Operator::Min, raised, high)
    }

    fn arithmetic(&mut self, arithmetic: Arithmetic, op: &mut Operation, a: Term, b: Term) -> Term {
        let int = op.int;
        let exact = match arithmetic {
            Arithmetic::Add => self.terms.add(a, b),
            Arithmetic::Sub => match self.remainder(a, b, int) {
                Some(remainder) => return remainder,
                None => self.terms.sub(a, b),
            },
            Arithmetic::Mul => self.terms.mul(a, b),
            Arithmetic::Div => return self.divide(Operator::Div, op, a, b),
            Arithmetic::Rem => return self.divide(Operator::Rem, op, a, b),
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
            true => self.limit(op, exact, int.range(), Limit::Overflow(int)),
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

    /// An optimiser takes it that a division which is reached is defined, whatever its result.
    fn divide(&mut self, operator: Operator, op: &mut Operation, a: Term, b: Term) -> Term {
        if self.terms.as_constant(b).is_none_or(|divisor| divisor <= 0) {
            self.demand(op.origin);
            let is_zero = self.terms.equal(b, Term::ZERO).yes;
            self.forbid(is_zero, Fault::ZeroDivisor(b), op.span);
            if op.int.signed {
                let (least, minus_one) = (
                    self.terms.constant(op.int.range().low),
                    self.terms.constant(-1),
                );
                let (a, b) = (
                    self.terms.equal(a, least).yes,
                    self.terms.equal(b, minus_one).yes,
                );
                let both = self.terms.logic.and(b, a);
                self.forbid(both, Fault::QuotientOverflow, op.span);
            }
        }
        self.terms.apply(operator, a, b)
    }

    fn exact_quotient(&mut self, bytes: Term, stride: Term) -> Term {
        let mut form = self.terms.form(bytes);
        match self.terms.as_constant(stride) {
            Some(stride @ 1..) if form.divisor() % stride == 0 && form.constant % stride == 0 => {
                form.constant /= stride;
                form.parts.iter_mut().for_each(|part| part.1 /= stride);
                self.terms.sum(form)
            }
            _ => self.terms.unknown(Int::new(64, true).range()),
        }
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

    fn truth(&mut self, fork: Fork, yes: i128) -> Term {
        let yes = self.terms.constant(yes);
        self.terms.select([(fork.yes, yes), (fork.no, Term::ZERO)])
    }

    /// A test for each lane.
    pub fn compare(
        &mut self,
        comparison: Comparison,
        operands: &[Expr; 2],
        span: Span,
    ) -> Result<(Vec<Fork>, Origin)> {
        let ([a, b], origin) = self.operands(operands)?;
        let (int, null) = (
            Int::ULONG,
            Data::Pointer(Targets::One(ObjectId::NULL), Term::ZERO),
        );
        let mut op = Operation { int, span, origin };
        let pairs: Vec<_> = match (a.data, b.data, comparison) {
            (Data::Pointer(targets, offset), other, Comparison::Eq | Comparison::Ne)
            | (other, Data::Pointer(targets, offset), Comparison::Eq | Comparison::Ne)
                if other == null =>
            {
                let fork = self.is_null(targets, offset);
                let is_equal = comparison == Comparison::Eq;
                return Ok((vec![if is_equal { fork } else { fork.negated() }], origin));
            }
            (Data::Pointer(..), ..) => self
                .ordered_offsets(&mut op, a.data, b.data)
                .into_iter()
                .collect(),
            _ => self
                .lanes(a.data)
                .into_iter()
                .zip(self.lanes(b.data))
                .collect(),
        };
        let test = |(a, b)| match comparison {
            Comparison::Ge => self.terms.at_least(a, b),
            Comparison::Le => self.terms.at_least(b, a),
            Comparison::Lt => self.terms.at_least(a, b).negated(),
            Comparison::Gt => self.terms.at_least(b, a).negated(),
            Comparison::Eq => self.terms.equal(a, b),
            Comparison::Ne => self.terms.equal(a, b).negated(),
        };
        let mut forks: Vec<Fork> = pairs.into_iter().map(test).collect();
        forks.resize(operands[0].shape.lanes().into(), Fork::UNKNOWN);
        Ok((forks, op.origin))
    }

    /// The offsets of two pointers, if they point into the same object.
    fn ordered_offsets(&mut self, op: &mut Operation, a: Data, b: Data) -> Option<(Term, Term)> {
        match (a, b) {
            (Data::Pointer(Targets::One(x), a), Data::Pointer(Targets::One(y), b)) if x == y => {
                let [a, b] =
                    [a, b].map(|offset| self.limit(op, offset, ORDERED, Limit::PointerOrder));
                Some((a, b))
            }
            _ => None,
        }
    }

    pub fn is_null(&mut self, targets: Targets, offset: Term) -> Fork {
        if offset != Term::ZERO || targets == Targets::NONE {
            return Fork::UNKNOWN;
        }
        let (mut yes, mut no) = (Cond::FALSE, Cond::FALSE);
        for (cond, id) in self.targets(targets) {
            let object = *self.object(id);
            let present = match object.home {
                _ if id == ObjectId::NULL => Term::ZERO,
                // Address zero is in use in other address spaces on some devices.
                _ if object.space == AddressSpace::Local => self.terms.unknown(Int::BOOL.range()),
                Home::Argument(index) => self.property(Property::Present, index),
                _ => Term::ONE,
            };
            let fork = self.terms.equal(present, Term::ZERO);
            let logic = &mut self.terms.logic;
            let (null, other) = (logic.and(cond, fork.yes), logic.and(cond, fork.no));
            (yes, no) = (logic.or(yes, null), logic.or(no, other));
        }
        Fork { yes, no }
    }
}
