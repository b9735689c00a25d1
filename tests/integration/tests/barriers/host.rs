//! Takes the steps on the host.

use std::mem::take;

use crate::{DATA, GROUP, Jump, Step, Value};

/// A set of work-items, one bit for each.
pub type Mask = u8;

fn members(mask: Mask) -> impl Iterator<Item = usize> {
    (0..GROUP).filter(move |me| mask >> me & 1 == 1)
}

/// One group, whose work-items take each step together.
#[derive(Default)]
pub struct Group {
    pub x: [u32; GROUP],
    pub out: [u32; GROUP],
    pub data: [u32; DATA],
    pub bits: u32,
    /// Those that have taken each [`Jump`], and have not arrived.
    pub jumped: [Mask; 4],
    /// Whether only some have reached a barrier.
    pub is_split: bool,
}

impl Group {
    pub fn function(&mut self, steps: &[Step], mask: Mask) {
        let outer = take(&mut self.jumped);
        let rest = self.block(steps, mask, 0) | self.jumped[Jump::Goto as usize];
        self.step(&Step::Store(1), rest, 0);
        self.jumped = outer;
    }

    /// Returns those that get to the end.
    fn block(&mut self, steps: &[Step], mask: Mask, round: u32) -> Mask {
        (steps.iter()).fold(mask, |mask, step| self.step(step, mask, round))
    }

    /// Those of `mask` for which `value` passes `test`.
    fn those(&self, mask: Mask, value: Value, round: u32, test: impl Fn(u32) -> bool) -> Mask {
        let number = |me| match value {
            Value::Bits(shift) => self.bits >> shift & 3,
            Value::Data(index) => self.data[index],
            Value::Round => round & 3,
            Value::Id(shift) => me as u32 >> shift & 3,
        };
        members(mask)
            .filter(|&me| test(number(me)))
            .map(|me| 1 << me)
            .sum()
    }

    fn step(&mut self, step: &Step, mask: Mask, round: u32) -> Mask {
        let Self { x, data, .. } = *self;
        let add = |to: &mut [u32; GROUP], mask, every: u32, amount: &dyn Fn(usize) -> u32| {
            for me in members(mask).filter(|&me| (me as u32).is_multiple_of(every)) {
                to[me] = to[me].wrapping_add(amount(me));
            }
        };
        let mixed = |me: usize| x[me].wrapping_mul(4).wrapping_add(me as u32);
        let found = |me: usize| data[data[x[me] as usize % DATA] as usize];
        match *step {
            Step::Mix(every) => add(&mut self.x, mask, every, &mixed),
            Step::Store(every) => add(&mut self.out, mask, every, &|me| x[me]),
            Step::Lookup => add(&mut self.x, mask, 1, &found),
            Step::Barrier => self.is_split |= ![0, Mask::MAX].contains(&mask),
            Step::Exchange => {
                self.step(&Step::Barrier, mask, round);
                add(&mut self.x, mask, 1, &|me| x[(me + 1) % GROUP]);
            }
            Step::If(test, ref then, ref otherwise) => {
                let odd = self.those(mask, test, round, |value| value & 1 == 1);
                return self.block(then, odd, round) | self.block(otherwise, mask & !odd, round);
            }
            Step::Switch(subject, ref arms) => {
                let case = |case| self.those(mask, subject, round, |value| value == case);
                let cases = [0, 1, 2, 3].map(case);
                let falling = self.block(&arms[0], cases[0], round);
                let ended = self.block(&arms[1], falling | cases[1], round);
                add(&mut self.x, cases[2], 1, &|_| 1);
                return ended | cases[2] | cases[3];
            }
            Step::For(count, ref body) => return self.repeat(body, mask, count, round, 0),
            Step::Do(count, ref body) => return self.repeat(body, mask, count, round, 1),
            Step::Call(ref body) => self.function(body, mask),
            Step::Leave(test, jump) => {
                let leaving = self.those(mask, test, round, |value| value == 1);
                self.jumped[jump as usize] |= leaving;
                return mask & !leaving;
            }
        }
        mask
    }

    /// Runs `body` at `least` so often, and up to the `count` of the `outer` round.
    fn repeat(
        &mut self,
        body: &[Step],
        mut mask: Mask,
        count: Value,
        outer: u32,
        least: u32,
    ) -> Mask {
        let [broke, continued, ..] = &mut self.jumped;
        let (outer_jumps, mut done) = ([take(broke), take(continued)], 0);
        for round in 0..=DATA as u32 {
            let staying = self.those(mask, count, outer, |count| round < count.max(least));
            done |= mask & !staying;
            mask =
                self.block(body, staying, round) | take(&mut self.jumped[Jump::Continue as usize]);
        }
        done |= self.jumped[Jump::Break as usize];
        self.jumped[..2].copy_from_slice(&outer_jumps);
        done
    }
}
