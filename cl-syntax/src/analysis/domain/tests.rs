//! Terms and conditions, against the numbers that they stand for.

use fastrand::Rng;

use super::input::Input;
use super::int::Int;
use super::interval::{Interval, Operator};
use super::logic::{Claim, Cond, PathCondition};
use super::term::{Node, Term, Terms};

const CHAR: Int = Int::new(8, true);

/// Terms over three `char` arguments, with one value for each argument.
struct World {
    terms: Terms,
    arguments: [i128; 3],
}

fn wrapped(value: i128, int: Int) -> i128 {
    let low = int.range().low;
    (value - low).rem_euclid(1 << int.bits) + low
}

fn computed(op: Operator, a: i128, b: i128) -> i128 {
    match op {
        Operator::Mul => a * b,
        Operator::Div => a / b,
        Operator::Rem => a % b,
        Operator::Shl => a << b,
        Operator::Shr => a >> b,
        Operator::And => a & b,
        Operator::Min => a.min(b),
        Operator::Max => a.max(b),
        _ => unreachable!("{op:?} is not drawn"),
    }
}

impl World {
    fn new(rng: &mut Rng) -> World {
        let arguments = [(); 3].map(|()| match rng.bool() {
            true => rng.i128(-2..3),
            false => rng.i128(-128..128),
        });
        World {
            terms: Terms::new(),
            arguments,
        }
    }

    fn argument(&mut self, argument: u16) -> Term {
        self.terms.input(Input::Value {
            argument,
            offset: 0,
            size: 1,
            signed: true,
        })
    }

    /// A term, and the number that it must stand for.
    fn draw(&mut self, rng: &mut Rng, depth: u32) -> (Term, i128) {
        if depth == 0 {
            let (argument, constant) = (rng.u16(..4), rng.i128(-300..300));
            return match self.arguments.get(usize::from(argument)) {
                Some(&value) => (self.argument(argument), value),
                None => (self.terms.constant(constant), constant),
            };
        }
        let ((a, x), (b, y)) = (self.draw(rng, depth - 1), self.draw(rng, depth - 1));
        let (small, terms) = (rng.i128(1..8), &mut self.terms);
        match rng.u8(..6) {
            0 => (terms.add(a, b), x + y),
            1 => (terms.add_times(a, -small, b), x - small * y),
            2 => {
                let int = Int::new([8, 16][rng.usize(..2)], rng.bool());
                (terms.wrap(a, int), wrapped(x, int))
            }
            3 => {
                let op = [Operator::Mul, Operator::Min, Operator::Max][rng.usize(..3)];
                (terms.apply(op, a, b), computed(op, x, y))
            }
            _ => {
                use Operator::{And, Div, Rem, Shl, Shr};
                let (op, b) = (
                    [Div, Rem, Shl, Shr, And][rng.usize(..5)],
                    terms.constant(small),
                );
                (terms.apply(op, a, b), computed(op, x, small))
            }
        }
    }

    fn value(&self, term: Term) -> i128 {
        match &self.terms[term].node {
            &Node::Constant(value) => value,
            Node::Sum(constant, parts) => {
                let part = |&(term, coefficient)| self.value(term) * coefficient;
                constant + parts.iter().map(part).sum::<i128>()
            }
            &Node::Input(Input::Value { argument, .. }) => self.arguments[usize::from(argument)],
            &Node::Apply(op, a, b) => computed(op, self.value(a), self.value(b)),
            &Node::Wrap(a, int) => wrapped(self.value(a), int),
            node => unreachable!("{node:?} is not drawn"),
        }
    }

    fn holds(&self, cond: Cond) -> bool {
        match self.terms.logic[cond].claim {
            Claim::True => true,
            Claim::False => false,
            Claim::Natural(term) => self.value(term) >= 0,
            Claim::NonZero(term) => self.value(term) != 0,
            Claim::And(a, b) => self.holds(a) && self.holds(b),
            Claim::Or(a, b) => self.holds(a) || self.holds(b),
        }
    }
}

#[test]
fn a_term_keeps_its_value_and_lies_in_its_range() {
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let mut world = World::new(rng);
        let (term, value) = world.draw(rng, 1 + seed as u32 % 3);
        assert_eq!(world.value(term), value, "seed {seed}");
        let range = world.terms[term].range;
        assert!(Interval::point(value).within(range), "seed {seed}");
    }
}

#[test]
fn a_test_implies_its_outcome_and_not_the_other() {
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let mut world = World::new(rng);
        let [(a, x), (b, y), (c, z)] = [0, 1, 2].map(|depth| world.draw(rng, depth));
        let (order, same) = (world.terms.at_least(a, b), world.terms.equal(a, c));
        let both = world.terms.logic.both(order, same.negated());
        let either = world.terms.logic.either(order, same);
        for (fork, outcome) in [
            (order, x >= y),
            (same, x == z),
            (both, x >= y && x != z),
            (either, x >= y || x == z),
        ] {
            let found = [fork.yes, fork.no].map(|cond| world.holds(cond));
            assert_eq!(found, [outcome, !outcome], "seed {seed}");
        }
    }
}

#[test]
fn equal_sums_are_one_term() {
    let mut world = World::new(&mut Rng::with_seed(0));
    let [x, y] = [0, 1].map(|argument| world.argument(argument));
    let terms = &mut world.terms;
    let sum = terms.add(x, y);
    assert_eq!(terms.add(y, x), sum);
    assert_eq!(terms.sub(sum, y), x);
    assert_eq!(terms.sub(sum, sum), Term::ZERO);
    // A conversion is dropped where a narrower one follows.
    let product = terms.times(sum, 1000);
    let short = terms.wrap(product, Int::new(16, false));
    assert_eq!(terms.wrap(short, CHAR), terms.wrap(product, CHAR));
}

#[test]
fn two_unknowns_are_never_the_same() {
    let mut terms = Terms::new();
    let [a, b] = [(); 2].map(|()| terms.unknown(CHAR.range()));
    let difference = terms.sub(a, b);
    assert_eq!(terms[difference].range, Interval::new(-255, 255));
}

#[test]
fn paths_meet_at_what_they_share() {
    let mut world = World::new(&mut Rng::with_seed(0));
    let [x, y] = [0, 1].map(|argument| world.argument(argument));
    let (outer, inner) = (world.terms.natural(x), world.terms.at_least(x, y));
    let logic = &mut world.terms.logic;
    let before = logic.assume(PathCondition::ROOT, outer);
    let [then, otherwise] = [inner.yes, inner.no].map(|cond| logic.assume(before, cond));
    assert_eq!(logic.common(then, otherwise), before);
    assert_eq!(logic.since(before, then), inner.yes);
    assert_eq!(logic.assume(before, Cond::FALSE), PathCondition::DEAD);
}
