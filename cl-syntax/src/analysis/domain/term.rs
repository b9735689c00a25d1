//! Terms: the integers that a work-item computes, as expressions over unknowns and launch values.
//!
//! A term stands for one mathematical integer, so `x - x` is zero and a fact about a term holds
//! wherever that term appears. Sums are kept in a normal form and equal terms are shared.

use std::rc::Rc;

use super::int::Int;
use super::logic::{Cond, PathCondition};
use crate::analysis::domain::input::Input;
use crate::analysis::domain::interval::{Interval, Operator};
use crate::body::query::WorkItem;

/// A term that is deeper or wider than this becomes an unknown, which bounds all recursion.
const DEPTH: u8 = 48;
const PARTS: usize = 24;
/// Likewise for a coefficient, which leaves room to compute with it.
const COEFFICIENT: u128 = 1 << 70;

/// The index of a [`Node`] in [`Terms`]. Later terms have greater indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(pub u32);

impl Term {
    pub const ZERO: Term = Term(0);
    pub const ONE: Term = Term(1);
}

/// What a term is. The forms from `Unknown` on are *symbols*: each is unlike any other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Constant(i128),
    /// A constant plus multiples of terms, which are in order and are neither sums nor constants.
    Sum(i128, Rc<[(Term, i128)]>),
    Input(Input),
    Apply(Operator, Term, Term),
    /// Converted to an integer type.
    Wrap(Term, Int),
    Unknown,
    PowerOfTwo,
    /// One of two terms, whose condition then holds.
    Select([(Cond, Term); 2]),
    /// Somewhere from one term to the other.
    Between(Term, Term),
    /// Anything within the bounds that a term has in a path of its own.
    Sample(Term, PathCondition),
}

/// What is known of a term without a launch.
#[derive(Debug)]
pub(crate) struct Info {
    pub node: Node,
    pub range: Interval,
    /// A bit for each id or symbol in it, and perhaps some more. A term with none is *fixed*: all
    /// work-items of a launch agree on it.
    pub symbols: u128,
    /// Its latest symbol, or zero.
    pub newest: Term,
    /// Whether it is made of work-item functions and small constants alone.
    pub is_geometry: bool,
    /// Its conditions `>= 0` and `!= 0`, once they have been made.
    pub conds: [Option<Cond>; 2],
    depth: u8,
}

/// A term as a sum.
#[derive(Clone, Debug, Default)]
pub(crate) struct Form {
    pub constant: i128,
    pub parts: Vec<(Term, i128)>,
}

impl Form {
    pub fn coefficient(&self, term: Term) -> i128 {
        let part = self.parts.iter().find(|part| part.0 == term);
        part.map_or(0, |part| part.1)
    }

    /// The greatest common divisor of the coefficients.
    pub fn divisor(&self) -> i128 {
        let gcd = |mut a: i128, mut b: i128| {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        };
        self.parts.iter().fold(0, |d, part| gcd(part.1.abs(), d))
    }

    fn add(&mut self, term: Term, coefficient: i128) {
        match self.parts.binary_search_by_key(&term, |part| part.0) {
            Ok(at) => self.parts[at].1 = self.parts[at].1.saturating_add(coefficient),
            Err(at) => self.parts.insert(at, (term, coefficient)),
        }
    }
}

/// The default hasher would take most of the analysis's time in an unoptimised build.
pub(crate) type Map<K, V> = rustc_hash::FxHashMap<K, V>;

/// The terms of one kernel, with the conditions and paths that speak of them.
pub(crate) struct Terms {
    infos: Vec<Info>,
    shared: Map<Node, Term>,
    small: [Option<Term>; 65],
    bits_used: u32,
    pub(crate) logic: super::logic::Logic,
}

impl std::ops::Index<Term> for Terms {
    type Output = Info;

    fn index(&self, term: Term) -> &Info {
        &self.infos.as_slice()[term.0 as usize]
    }
}

impl std::ops::IndexMut<Term> for Terms {
    fn index_mut(&mut self, term: Term) -> &mut Info {
        &mut self.infos[term.0 as usize]
    }
}

impl Terms {
    pub fn new() -> Terms {
        let mut terms = Terms {
            infos: Vec::new(),
            shared: Map::default(),
            small: [None; 65],
            bits_used: 0,
            logic: super::logic::Logic::new(),
        };
        terms.constant(0);
        terms.constant(1);
        terms
    }

    /// The index that the next term will have.
    pub fn next(&self) -> Term {
        Term(self.infos.len() as u32)
    }

    pub fn constant(&mut self, value: i128) -> Term {
        match value {
            0..=64 => match self.small[value as usize] {
                Some(term) => term,
                None => {
                    let term = self.share(Node::Constant(value));
                    *self.small[value as usize].insert(term)
                }
            },
            _ if value.unsigned_abs() > COEFFICIENT => self.unknown(Interval::ANY),
            _ => self.share(Node::Constant(value)),
        }
    }

    pub fn as_constant(&self, term: Term) -> Option<i128> {
        match self[term].node {
            Node::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn input(&mut self, input: Input) -> Term {
        self.share(Node::Input(input))
    }

    pub fn unknown(&mut self, range: Interval) -> Term {
        self.push(Node::Unknown, range, &[])
    }

    pub fn power_of_two(&mut self) -> Term {
        self.push(Node::PowerOfTwo, Interval::new(1, 1 << 64), &[])
    }

    pub fn between(&mut self, a: Term, b: Term) -> Term {
        if a == b {
            return a;
        }
        let range = Operator::Join.apply(self[a].range, self[b].range);
        self.push(Node::Between(a, b), range, &[a, b])
    }

    pub fn sample(&mut self, term: Term, path: PathCondition) -> Term {
        match self.as_constant(term) {
            Some(_) => term,
            None => self.push(Node::Sample(term, path), self[term].range, &[term]),
        }
    }

    pub fn select(&mut self, arms: [(Cond, Term); 2]) -> Term {
        let [(yes, a), (no, b)] = arms;
        if a == b || no == Cond::FALSE {
            return a;
        } else if yes == Cond::FALSE {
            return b;
        }
        let range = Operator::Join.apply(self[a].range, self[b].range);
        let term = self.push(Node::Select(arms), range, &[a, b]);
        let tested = self.logic[yes].symbols | self.logic[no].symbols;
        let is_fixed = tested | self[a].symbols | self[b].symbols == 0;
        if is_fixed && yes != Cond::TRUE && no != Cond::TRUE {
            self[term].symbols = 0;
        } else {
            self[term].symbols |= tested;
        }
        term
    }

    fn share(&mut self, node: Node) -> Term {
        if let Some(&term) = self.shared.get(&node) {
            return term;
        }
        let (range, operands) = match node {
            Node::Constant(value) => (Interval::point(value), Vec::new()),
            Node::Input(input) => (input.range(), Vec::new()),
            Node::Apply(op, a, b) => (op.apply(self[a].range, self[b].range), vec![a, b]),
            Node::Wrap(a, int) => (Operator::Wrap.apply(self[a].range, int.range()), vec![a]),
            Node::Sum(constant, ref parts) => {
                let mut range = Interval::point(constant);
                for &(term, coefficient) in parts.iter() {
                    let part = Operator::Mul.apply(self[term].range, Interval::point(coefficient));
                    range = Operator::Add.apply(range, part);
                }
                (range, parts.iter().map(|part| part.0).collect())
            }
            _ => (Interval::ANY, Vec::new()),
        };
        let term = match (&node, range.single()) {
            (Node::Apply(..) | Node::Wrap(..), Some(value)) => self.constant(value),
            _ => self.push(node.clone(), range, &operands),
        };
        self.shared.insert(node, term);
        term
    }

    fn push(&mut self, node: Node, range: Interval, operands: &[Term]) -> Term {
        let term = self.next();
        let is_small = |value: i128| value.abs() <= 1 << 16;
        let (is_symbol, is_id, is_geometry) = match &node {
            Node::Constant(value) => (false, false, is_small(*value)),
            Node::Sum(constant, parts) => {
                let small = is_small(*constant) && parts.iter().all(|part| is_small(part.1));
                (false, false, small)
            }
            Node::Input(Input::WorkItem(query, _)) => {
                use WorkItem::{GlobalId, GroupId, LocalId};
                (false, matches!(query, GlobalId | LocalId | GroupId), true)
            }
            Node::Apply(op, ..) => (false, false, *op == Operator::Mul),
            Node::Input(_) | Node::Wrap(..) => (false, false, false),
            _ => (true, false, false),
        };
        let mut info = Info {
            node,
            range,
            symbols: 0,
            newest: if is_symbol { term } else { Term::ZERO },
            is_geometry,
            conds: [None; 2],
            depth: 0,
        };
        for &operand in operands {
            let operand = &self[operand];
            info.symbols |= operand.symbols;
            info.newest = Term(info.newest.0.max(operand.newest.0));
            info.is_geometry &= operand.is_geometry;
            info.depth = info.depth.max(operand.depth + 1);
        }
        if info.depth > DEPTH {
            return self.unknown(range);
        }
        if is_symbol || is_id {
            info.symbols |= 1 << (self.bits_used % 128);
            self.bits_used += 1;
        }
        self.infos.push(info);
        term
    }

    pub fn form(&self, term: Term) -> Form {
        let (constant, parts) = match &self[term].node {
            Node::Constant(value) => (*value, Vec::new()),
            Node::Sum(constant, parts) => (*constant, parts.to_vec()),
            _ => (0, vec![(term, 1)]),
        };
        Form { constant, parts }
    }

    pub fn sum(&mut self, mut form: Form) -> Term {
        form.parts.retain(|part| part.1 != 0);
        let is_large = |value: i128| value.unsigned_abs() > COEFFICIENT;
        match form.parts[..] {
            [] => self.constant(form.constant),
            [(term, 1)] if form.constant == 0 => term,
            _ if is_large(form.constant) || form.parts.iter().any(|part| is_large(part.1)) => {
                self.unknown(Interval::ANY)
            }
            _ => {
                let is_long = form.parts.len() > PARTS;
                let term = self.share(Node::Sum(form.constant, form.parts.into()));
                if is_long {
                    self.unknown(self[term].range)
                } else {
                    term
                }
            }
        }
    }

    /// `a + factor * b`
    pub fn add_times(&mut self, a: Term, factor: i128, b: Term) -> Term {
        if b == Term::ZERO || factor == 0 {
            return a;
        } else if a == Term::ZERO && factor == 1 {
            return b;
        }
        let (mut form, other) = (self.form(a), self.form(b));
        let constant = other.constant.saturating_mul(factor);
        form.constant = form.constant.saturating_add(constant);
        for (term, coefficient) in other.parts {
            form.add(term, coefficient.saturating_mul(factor));
        }
        self.sum(form)
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.add_times(a, 1, b)
    }

    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        self.add_times(a, -1, b)
    }

    pub fn plus(&mut self, a: Term, constant: i128) -> Term {
        self.add_times(a, constant, Term::ONE)
    }

    pub fn times(&mut self, a: Term, factor: i128) -> Term {
        self.add_times(Term::ZERO, factor, a)
    }

    /// Writes `term` as `scale * subject + rest`. The rest is fixed, and the subject is the same
    /// for all terms whose other parts are in proportion.
    pub fn split(&mut self, term: Term) -> (i128, Term, Term) {
        match self[term].node {
            _ if self[term].symbols == 0 => return (0, Term::ZERO, term),
            Node::Sum(..) => {}
            _ => return (1, term, Term::ZERO),
        }
        let mut rest = self.form(term);
        let varying = rest.parts.extract_if(.., |part| self[part.0].symbols != 0);
        let mut subject = Form {
            constant: 0,
            parts: varying.collect(),
        };
        let scale = subject.divisor() * subject.parts[0].1.signum();
        subject.parts.iter_mut().for_each(|part| part.1 /= scale);
        (scale, self.sum(subject), self.sum(rest))
    }

    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = match (self.as_constant(a), self.as_constant(b)) {
            (Some(factor), _) => return self.times(b, factor),
            (_, Some(factor)) => return self.times(a, factor),
            _ if self[a].symbols == 0 && self[b].symbols != 0 => (b, a),
            _ => (a, b),
        };
        // Spreading a fixed factor loses nothing, and makes `(y + 1) * w - y * w` cancel.
        if self[a].symbols != 0 && self[b].symbols == 0 {
            let (scale, subject, rest) = self.split(a);
            let product = self.share(Node::Apply(Operator::Mul, subject, b));
            let rest = self.mul(rest, b);
            return self.add_times(rest, scale, product);
        }
        self.share(Node::Apply(Operator::Mul, a.min(b), a.max(b)))
    }

    /// One of C's operators on integers, without overflow.
    pub fn apply(&mut self, op: Operator, a: Term, b: Term) -> Term {
        let (x, y) = (self[a].range, self[b].range);
        match (op, y.single()) {
            (Operator::Mul, _) => self.mul(a, b),
            (Operator::Shl, Some(count @ 0..64)) => self.times(a, 1 << count),
            (Operator::Shl, _) if a != Term::ONE => {
                let power = self.apply(op, Term::ONE, b);
                self.mul(a, power)
            }
            (Operator::Shr, Some(count @ 0..64)) if x.low >= 0 => {
                let power = self.constant(1 << count);
                self.apply(Operator::Div, a, power)
            }
            (Operator::Div, Some(1)) => a,
            (Operator::And, Some(mask))
                if mask & (mask + 1) == 0 && x.within(Interval::new(0, mask)) =>
            {
                a
            }
            (Operator::Min, _) if x.high <= y.low => a,
            (Operator::Min, _) if y.high <= x.low => b,
            (Operator::Max, _) if x.low >= y.high => a,
            (Operator::Max, _) if y.low >= x.high => b,
            _ => self.share(Node::Apply(op, a, b)),
        }
    }

    /// A term that equals `term` in its low `bits`, without the conversions that keep those.
    pub fn unwrap(&mut self, term: Term, bits: u8) -> Term {
        let modulus = Interval::of_type(bits.into(), true);
        let reduce = |value: i128| Operator::Wrap.apply(Interval::point(value), modulus).low;
        let form = self.form(term);
        let mut result = Form {
            constant: form.constant,
            parts: Vec::new(),
        };
        for (part, coefficient) in form.parts {
            let inner = match self[part].node {
                Node::Wrap(inner, int) if int.bits >= bits => inner,
                _ => part,
            };
            let inner = self.form(inner);
            let scaled = |value: i128| reduce(reduce(value) * reduce(coefficient) % (1 << bits));
            result.constant += scaled(inner.constant);
            for (term, value) in inner.parts {
                result.add(term, scaled(value));
            }
        }
        result.constant = reduce(result.constant);
        self.sum(result)
    }

    /// `term` converted to `int`.
    pub fn wrap(&mut self, term: Term, int: Int) -> Term {
        if self[term].range.within(int.range()) {
            return term;
        }
        let term = self.unwrap(term, int.bits);
        if self[term].range.within(int.range()) {
            return term;
        }
        self.share(Node::Wrap(term, int))
    }

    /// Whether `term` is computed from `symbol`, not counting the insides of other symbols.
    pub fn mentions(&self, term: Term, symbol: Term) -> bool {
        let (mut pending, mut budget) = (vec![term], 1000);
        while let Some(term) = pending.pop() {
            budget -= 1;
            match &self[term].node {
                _ if term == symbol || budget == 0 => return true,
                _ if self[term].newest < symbol => {}
                Node::Sum(_, parts) => pending.extend(parts.iter().map(|part| part.0)),
                Node::Apply(_, a, b) => pending.extend([a, b]),
                Node::Wrap(a, _) => pending.push(*a),
                _ => {}
            }
        }
        false
    }

    /// `term` with some symbols replaced, unless it has another that is no older than `first`.
    /// `known` starts as the replacements, and gathers results.
    pub fn substitute(
        &mut self,
        term: Term,
        first: Term,
        known: &mut Map<Term, Term>,
    ) -> Option<Term> {
        if self[term].newest < first {
            return Some(term);
        } else if let Some(&result) = known.get(&term) {
            return Some(result);
        }
        let result = match self[term].node.clone() {
            Node::Sum(constant, parts) => {
                let mut sum = self.constant(constant);
                for &(part, coefficient) in parts.iter() {
                    let part = self.substitute(part, first, known)?;
                    sum = self.add_times(sum, coefficient, part);
                }
                sum
            }
            Node::Apply(op, a, b) => {
                let a = self.substitute(a, first, known)?;
                let b = self.substitute(b, first, known)?;
                self.apply(op, a, b)
            }
            Node::Wrap(a, int) => {
                let a = self.substitute(a, first, known)?;
                self.wrap(a, int)
            }
            _ => return None,
        };
        known.insert(term, result);
        Some(result)
    }
}
