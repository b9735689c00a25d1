//! Builds a table's steps: shares equal steps, folds constants, and drops what is not needed.

use crate::analysis::domain::input::Input;
use crate::analysis::domain::interval::{Interval, Operator};
use crate::analysis::domain::term::Map;
use crate::analysis::prove::table::{MAX_STEPS, Step};

/// An end of a range that is at least this far from zero is too far for any buffer.
const FAR: i128 = 1 << 28;

/// The result of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Register(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Constant(Interval),
    Input(Input),
    Apply(Operator, Register, Register),
}

/// Which ends of a register come from data that nothing bounds.
///
/// This is a guess. It only chooses between a guard in every launch and a check before each.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Loose {
    pub low: bool,
    pub high: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    source: Source,
    /// What it lies within in every launch.
    range: Interval,
    loose: Loose,
}

#[derive(Default)]
pub(super) struct Program {
    entries: Vec<Entry>,
    shared: Map<Source, Register>,
}

impl Program {
    pub fn constant(&mut self, value: Interval) -> Register {
        let is_loose = value.low < value.high;
        let loose = Loose {
            low: is_loose,
            high: is_loose,
        };
        self.add(Source::Constant(value), value, loose)
    }

    pub fn point(&mut self, value: i128) -> Register {
        self.constant(Interval::point(value))
    }

    pub fn input(&mut self, input: Input) -> Register {
        self.add(Source::Input(input), input.range(), Loose::default())
    }

    pub fn range(&self, register: Register) -> Interval {
        self.entry(register).range
    }

    pub fn loose(&self, register: Register) -> Loose {
        self.entry(register).loose
    }

    /// The register's value, if no launch changes it.
    pub fn as_constant(&self, register: Register) -> Option<Interval> {
        match self.entry(register).source {
            Source::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// What a check allows, if no launch changes it.
    pub fn as_limit(&self, register: Register) -> Option<Interval> {
        match self.entry(register).source {
            Source::Apply(Operator::Room, a, b) => {
                Some(Operator::Room.apply(self.as_constant(a)?, self.as_constant(b)?))
            }
            _ => self.as_constant(register),
        }
    }

    fn entry(&self, register: Register) -> &Entry {
        &self.entries.as_slice()[register.0 as usize]
    }

    fn add(&mut self, source: Source, range: Interval, mut loose: Loose) -> Register {
        let next = Register(self.entries.len() as u32);
        let register = *self.shared.entry(source).or_insert(next);
        if register == next {
            loose.low &= range.low <= -FAR;
            loose.high &= range.high >= FAR;
            self.entries.push(Entry {
                source,
                range,
                loose,
            });
        }
        register
    }

    pub fn apply(&mut self, op: Operator, a: Register, b: Register) -> Register {
        use Operator::*;
        let (x, y) = (*self.entry(a), *self.entry(b));
        let (first, second) = (self.as_constant(a), self.as_constant(b));
        let is_covered = |x: Entry, by: Option<Interval>| by.is_some_and(|by| x.range.within(by));
        match (op, first, second) {
            (Add | Sub, _, Some(Interval::ZERO)) | (Join, _, Some(Interval::EMPTY)) => return a,
            (Add, Some(Interval::ZERO), _) | (Join, Some(Interval::EMPTY), _) => return b,
            (Mul | Factor, _, Some(Interval { low: 1, high: 1 })) => return a,
            (When, _, Some(value)) if !value.is_empty() => return a,
            (Meet | Join | When, ..) if a == b => return a,
            (Meet | Wrap, ..) if is_covered(x, second) => return a,
            (Meet, ..) if is_covered(y, first) => return b,
            _ => {}
        }
        let range = match op {
            // Unlike the others, it does not grow with its operands.
            Room if first.is_none() || second.is_none() => Interval::NATURAL,
            _ => op.apply(x.range, y.range),
        };
        // An error takes its numbers from the operands of `Room`.
        if op != Room && ((first.is_some() && second.is_some()) || range.is_empty()) {
            return self.constant(range);
        }
        let loose = loose(op, x, y, second.is_some());
        self.add(Source::Apply(op, a, b), range, loose)
    }

    /// `value` unless `flag` is empty. A launch that leaves the flag off need not bound it.
    pub fn optional(&mut self, value: Register, flag: Register) -> Register {
        let register = self.apply(Operator::When, value, flag);
        if self.as_constant(flag).is_none() && register != value {
            self.entries[register.0 as usize].loose = Loose::default();
        }
        register
    }

    /// The steps that `checks` need, how many of them are eager, and the checks' registers
    /// renumbered. `None` if that is more than a table holds.
    pub fn finish(&self, checks: &[[Register; 3]]) -> Option<(Vec<Step>, usize, Vec<[u16; 3]>)> {
        let mut numbers = vec![None; self.entries.len()];
        let (mut steps, mut eager) = (Vec::new(), 0);
        for roots in [0..2, 2..3] {
            eager = steps.len();
            let mut is_needed = vec![false; self.entries.len()];
            for register in checks.iter().flat_map(|check| &check[roots.clone()]) {
                is_needed[register.0 as usize] = true;
            }
            for (index, entry) in self.entries.iter().enumerate().rev() {
                if let (true, Source::Apply(_, a, b)) = (is_needed[index], entry.source) {
                    (is_needed[a.0 as usize], is_needed[b.0 as usize]) = (true, true);
                }
            }
            for (index, entry) in self.entries.iter().enumerate() {
                if is_needed[index] && numbers[index].is_none() {
                    numbers[index] = Some(u16::try_from(steps.len()).ok()?);
                    steps.push(match entry.source {
                        Source::Constant(value) => Step::Constant(value),
                        Source::Input(input) => Step::Input(input),
                        Source::Apply(op, a, b) => {
                            Step::Apply(op, numbers[a.0 as usize]?, numbers[b.0 as usize]?)
                        }
                    });
                }
            }
        }
        let renumber = |check: &[Register; 3]| {
            let [value, allowed, reached] = check.map(|register| numbers[register.0 as usize]);
            Some([value?, allowed?, reached?])
        };
        let checks: Option<Vec<_>> = checks.iter().map(renumber).collect();
        Some((steps, eager, checks?)).filter(|parts| parts.0.len() <= MAX_STEPS)
    }
}

/// Which ends of a result are loose. A launch value of unknown sign is taken to be positive.
fn loose(op: Operator, x: Entry, y: Entry, is_second_constant: bool) -> Loose {
    use Operator::*;
    let (a, b) = (x.loose, y.loose);
    let (any_a, any_b) = (a.low || a.high, b.low || b.high);
    let scaled = |of: Loose, by: Entry| match by.range.high <= 0 {
        true => (of.high, of.low),
        false => (of.low, of.high),
    };
    let (low, high) = match op {
        Add | Join => (a.low || b.low, a.high || b.high),
        Sub => (a.low || b.high, a.high || b.low),
        Mul if any_a && any_b => (true, true),
        Mul if any_b => scaled(b, x),
        Div | Shr if !is_second_constant && !any_b => (false, false),
        Mul | Factor | Div => scaled(a, y),
        Rem => (a.low && any_b, a.high && any_b),
        And => (any_a && any_b, any_a && any_b),
        Or | Xor => (any_a || any_b, any_a || any_b),
        Min => (a.low || b.low, a.high && b.high),
        Max => (a.low && b.low, a.high || b.high),
        Meet | Congruent32 | Congruent64 => (a.low && b.low, a.high && b.high),
        Wrap | WrapChange => (any_a, any_a),
        Shl | Shr | When | Except | Dividend | PowerOfTwo => (a.low, a.high),
        LowZeros | Room => (false, false),
    };
    Loose { low, high }
}
