//! A table evaluated in 64 bits: what nearly every launch needs.
//!
//! It only ever says yes, and then [`Table::failures`] would find none. For a value that is far from
//! zero, or a check that fails, it has no answer.

use super::table::{MAX_STEPS, Step, Table};
use crate::analysis::domain::input::Input;
use crate::analysis::domain::interval::{INFINITY, Interval, Operator};

/// An end beyond this counts as no bound, so adding two ends cannot overflow.
const FAR: i64 = 1 << 61;

/// An [`Interval`] whose missing bounds are `-i64::MAX` and `i64::MAX`.
#[derive(Clone, Copy, Debug)]
struct Short {
    low: i64,
    high: i64,
}

impl Short {
    /// From `low` to `high`, with far ends moved outwards.
    #[inline]
    fn new(low: i64, high: i64) -> Short {
        Short {
            low: if low < -FAR { -i64::MAX } else { low.min(FAR) },
            high: if high > FAR { i64::MAX } else { high.max(-FAR) },
        }
    }

    fn around(interval: Interval) -> Short {
        let end = |end: i128| end.clamp((-i64::MAX).into(), i64::MAX.into()) as i64;
        Short::new(end(interval.low), end(interval.high))
    }

    fn widened(self) -> Interval {
        let end = |end: i64| match end.abs() {
            i64::MAX => i128::from(end.signum()) * INFINITY,
            _ => end.into(),
        };
        Interval::new(end(self.low), end(self.high))
    }

    /// Whether it is bounded and lies within `outer`, even if that was moved outwards.
    #[inline]
    fn surely_within(self, outer: Short) -> bool {
        outer.low <= self.low && self.high <= outer.high && -FAR < self.low && self.high < FAR
    }

    #[inline]
    fn plus(self, low: i64, high: i64) -> Short {
        Short::new(
            if self.low.min(low) < -FAR {
                -i64::MAX
            } else {
                self.low + low
            },
            if self.high.max(high) > FAR {
                i64::MAX
            } else {
                self.high + high
            },
        )
    }

    #[inline(always)]
    fn apply(self, op: Operator, b: Short) -> Option<Short> {
        let a = self;
        Some(match op {
            _ if a.low > a.high || b.low > b.high => return a.apply_widened(op, b),
            Operator::Add => a.plus(b.low, b.high),
            Operator::Sub => a.plus(-b.high, -b.low),
            Operator::Mul if a.low >= 0 && b.low >= 0 => match a.high.checked_mul(b.high) {
                Some(high @ ..FAR) => Short {
                    low: a.low * b.low,
                    high,
                },
                _ => return a.apply_widened(op, b),
            },
            Operator::Meet => Short {
                low: a.low.max(b.low),
                high: a.high.min(b.high),
            },
            Operator::When => a,
            Operator::Wrap if a.surely_within(b) => a,
            _ => return a.apply_widened(op, b),
        })
    }

    #[cold]
    #[inline(never)]
    fn apply_widened(self, op: Operator, b: Short) -> Option<Short> {
        // The range of a type must be exact.
        let is_exact = !matches!(op, Operator::Wrap | Operator::WrapChange) || b.high <= FAR;
        is_exact.then(|| Short::around(op.apply(self.widened(), b.widened())))
    }
}

/// The eager steps and the checks of a [`Table`]. Each step starts with the register that it sets.
#[derive(Clone, Debug, Default)]
pub(super) struct Quick {
    registers: usize,
    constants: Vec<(u16, Short)>,
    inputs: Vec<(u16, Input, Short)>,
    steps: Vec<(u16, Operator, u16, u16)>,
    /// The checks that allow a constant, and those that allow an [`Operator::Room`] of two operands.
    checks: Vec<(u16, u16)>,
    accesses: Vec<[u16; 3]>,
}

impl Quick {
    pub fn new(table: &Table) -> Quick {
        let mut quick = Quick {
            registers: table.eager,
            ..Quick::default()
        };
        for (register, &step) in (0..).zip(&table.steps[..table.eager]) {
            match step {
                Step::Constant(value) => quick.constants.push((register, Short::around(value))),
                Step::Input(input) => {
                    quick
                        .inputs
                        .push((register, input, Short::around(input.range())))
                }
                Step::Apply(Operator::Room, ..) => {}
                Step::Apply(op, a, b) => quick.steps.push((register, op, a, b)),
            }
        }
        for check in &table.checks {
            match table.steps[usize::from(check.allowed)] {
                Step::Apply(Operator::Room, length, size) => {
                    quick.accesses.push([check.value, length, size])
                }
                _ => quick.checks.push((check.value, check.allowed)),
            }
        }
        quick
    }

    /// Whether every check plainly passes. Allocates nothing.
    #[inline]
    pub fn passes(&self, launch: impl Fn(Input) -> Option<Interval>) -> bool {
        // Clearing registers that the program does not have would take longer than running it.
        match self.registers {
            0..=16 => self.check_with::<16>(launch),
            17..=64 => self.check_with::<64>(launch),
            65..=256 => self.check_with::<256>(launch),
            257..=1024 => self.check_with::<1024>(launch),
            _ => self.check_with::<MAX_STEPS>(launch),
        }
        .is_some()
    }

    #[inline(never)]
    fn check_with<const N: usize>(&self, launch: impl Fn(Input) -> Option<Interval>) -> Option<()> {
        let mut registers = [Short { low: 0, high: 0 }; N];
        let at = |register: u16| usize::from(register) % N;
        for &(register, value) in &self.constants {
            registers[at(register)] = value;
        }
        for &(register, input, range) in &self.inputs {
            let Interval { low, high } = launch(input)?;
            let value = Short {
                low: low.try_into().ok()?,
                high: high.try_into().ok()?,
            };
            if low > high || !value.surely_within(range) {
                return None;
            }
            registers[at(register)] = value;
        }
        for &(register, op, a, b) in &self.steps {
            registers[at(register)] = registers[at(a)].apply(op, registers[at(b)])?;
        }
        for access in &self.accesses {
            let [offset, length, size] = access.map(|register| registers[at(register)]);
            let fits = offset.low >= 0
                && offset.high.saturating_add(size.high) <= length.low
                && length.low <= length.high;
            if !fits && offset.low <= offset.high {
                return None;
            }
        }
        for &(value, allowed) in &self.checks {
            let value = registers[at(value)];
            if !value.surely_within(registers[at(allowed)]) && value.low <= value.high {
                return None;
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_encloses_what_the_exact_operators_give() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut interval = || {
            let mut end = || {
                let base = [0, 0, 0, 1 << 31, 1 << 60, 1 << 61, 1 << 63, INFINITY][rng.usize(..8)];
                base * [1, -1][rng.usize(..2)] + rng.i128(-3..=3)
            };
            Interval::new(end(), end())
        };
        for round in 0..300_000 {
            let op = Operator::ALL[round % Operator::ALL.len()];
            let (a, mut b) = (interval(), interval());
            if matches!(op, Operator::Wrap | Operator::WrapChange) {
                b = Interval::of_type([8, 32, 64][round % 3], round % 2 == 0);
            }
            let Some(quick) = Short::around(a)
                .apply(op, Short::around(b))
                .map(Short::widened)
            else {
                continue;
            };
            let is_right = match op {
                Operator::Room => true,
                // These may be more exact on wider operands, and are tested for enclosing elsewhere.
                Operator::And
                | Operator::Or
                | Operator::Xor
                | Operator::Rem
                | Operator::WrapChange => true,
                _ => op.apply(a, b).within(quick),
            };
            assert!(is_right, "{op:?} of {a:?} and {b:?} is not {quick:?}");
        }
    }
}
