//! Draws random launches, and moves them to the edge of what is proved.

use std::fmt::Write;

use cl_runtime::NdRange;
use fastrand::Rng;

use crate::signature::{Kind, Number, Role, Signature};

/// The most elements in a buffer: enough for any `char` or `uchar` on either side of the middle.
pub const LONGEST: usize = 1 << 11;
const LONGEST_LOCAL: usize = 1 << 8;
const MOST_ITEMS: usize = 64;

#[rustfmt::skip]
const FLOATS: [f32; 16] = [
    0.0, 0.5, 1.0, 1.5, 2.0, 3.75, 6.0, -0.75, -2.0, 255.5, 256.0, 1000.0, 2147483648.0, -1e30,
    f32::INFINITY, f32::NAN,
];

/// Everything about one launch but the kernel.
#[derive(Clone)]
pub struct Launch {
    global: Vec<usize>,
    local: Vec<usize>,
    offset: Vec<usize>,
    /// One for each of the signature's numbers.
    numbers: Vec<i128>,
    /// For each parameter that is a pointer, in elements.
    pub lengths: Vec<usize>,
    /// The seed of the buffers' contents.
    contents: u64,
}

impl Launch {
    /// A launch with the longest buffers, and every switch off. `shape` draws its group.
    pub fn draw(signature: &Signature, shape: &mut Rng, rng: &mut Rng) -> Self {
        let dimensions = [1, 1, 1, 2, 2, 3][shape.usize(..6)];
        let (largest_group, most_groups) = [(6, 4), (3, 2), (2, 2)][dimensions - 1];
        let local: Vec<_> = (0..dimensions)
            .map(|_| shape.usize(1..=largest_group))
            .collect();
        let global = local
            .iter()
            .map(|size| size * rng.usize(1..=most_groups))
            .collect();
        let offset = (shape.u8(..4) == 0).then(|| {
            let mut offset = || match rng.usize(..12) {
                edge @ 0..6 => (1 << [7, 8, 16, 23, 31, 32][edge]) - rng.usize(..12),
                _ => rng.usize(1..10),
            };
            (0..dimensions).map(|_| offset()).collect()
        });
        let lengths: Vec<_> = (signature.parameters.iter())
            .map(|parameter| match parameter.kind {
                _ if parameter.name == "sink" => MOST_ITEMS,
                Kind::Local => LONGEST_LOCAL,
                Kind::Image { .. } => 40,
                _ => LONGEST,
            })
            .collect();
        let wildness = [0, 15, 50][rng.usize(..3)];
        let number = |number: &Number| {
            let (low, high) = number.limits();
            match number.role {
                Role::Switch => 0,
                Role::Shift => lengths[number.parameter.saturating_sub(1)] as i128 / 2,
                Role::Wild if rng.u8(..100) < wildness => {
                    (extreme(rng) - low).rem_euclid(high - low + 1) + low
                }
                _ if rng.u8(..5) == 0 => rng.i128(-3..=1).max(low),
                _ => rng.i128(1..=12),
            }
        };
        Self {
            numbers: signature.numbers.iter().map(number).collect(),
            global,
            local,
            offset: offset.unwrap_or_else(|| vec![0; dimensions]),
            lengths,
            contents: rng.u64(..),
        }
    }

    /// Gives each buffer a modest length, with its indices near the middle, whatever is proved.
    pub fn loosen(&mut self, signature: &Signature, rng: &mut Rng) {
        for pointer in signature.pointers() {
            self.make_room(signature, pointer, rng);
        }
        for switch in signature.numbers_with(Role::Switch) {
            self.numbers[switch] = (rng.u8(..4) > 0).into();
        }
    }

    fn make_room(&mut self, signature: &Signature, pointer: usize, rng: &mut Rng) {
        self.lengths[pointer] = [8, 30, 40, 200][rng.usize(..4)] + rng.usize(..8);
        for shift in signature.numbers_with(Role::Shift) {
            if signature.numbers[shift].parameter == pointer + 1 {
                self.numbers[shift] = self.lengths[pointer] as i128 / 3;
            }
        }
    }

    /// Takes an element off one end of a buffer.
    pub fn overstep(&mut self, signature: &Signature, rng: &mut Rng) {
        if let Some(shift) = rng
            .choice(signature.numbers_with(Role::Shift))
            .filter(|_| rng.bool())
        {
            self.numbers[shift] -= 1;
        } else if let Some(pointer) = rng.choice(signature.pointers()) {
            self.lengths[pointer] = (self.lengths[pointer] - 1).max(1);
        }
    }

    /// Turns on what switches it can, and then makes buffers as short and numbers as extreme as
    /// `admits` allows, which must admit it now.
    pub fn tighten(
        &mut self,
        signature: &Signature,
        rng: &mut Rng,
        admits: &impl Fn(&Self) -> bool,
    ) {
        for switch in signature.numbers_with(Role::Switch) {
            self.switch_on(signature, switch, admits);
        }
        let pushes_early = rng.u8(..5) == 0;
        if pushes_early {
            self.push_a_number(signature, rng, admits);
        }
        // The proof has no say in a buffer that is unused, or whose indices depend on data.
        let (free, bound): (Vec<_>, Vec<_>) =
            signature.pointers().into_iter().partition(|&pointer| {
                let mut tried = self.clone();
                tried.lengths[pointer] = 1;
                admits(&tried)
            });
        for shift in signature.numbers_with(Role::Shift) {
            if free.contains(&(signature.numbers[shift].parameter - 1)) {
                continue;
            }
            let set = |launch: &mut Self, value| launch.numbers[shift] = value;
            // Most indices start near zero, so the edge is near the shift that cancels the first.
            let half = self.lengths[signature.numbers[shift].parameter - 1] as i128 / 2;
            let likely = self.numbers[shift] - half;
            if self.approach(self.numbers[shift], likely, set, admits)
                && self.approach(likely, likely - 16, set, admits)
            {
                self.approach(likely - 16, likely - half, set, admits);
            }
        }
        for pointer in bound {
            let set = |launch: &mut Self, value| launch.lengths[pointer] = value as usize;
            self.approach(self.lengths[pointer] as i128, 1, set, admits);
        }
        for pointer in free {
            self.make_room(signature, pointer, rng);
        }
        if !pushes_early && rng.u8(..3) == 0 {
            self.push_a_number(signature, rng, admits);
        }
    }

    /// An index that wrapped may be far from zero, so this tries a few shifts.
    fn switch_on(&mut self, signature: &Signature, switch: usize, admits: &impl Fn(&Self) -> bool) {
        let shift = switch
            .checked_sub(1)
            .filter(|&shift| signature.numbers[shift].role == Role::Shift);
        for distance in [0, -(1 << 32), -(1 << 31), 1 << 31] {
            let mut tried = self.clone();
            tried.numbers[switch] = 1;
            if let Some(shift) = shift {
                tried.numbers[shift] += distance;
            }
            if admits(&tried) {
                *self = tried;
                return;
            }
        }
    }

    fn push_a_number(
        &mut self,
        signature: &Signature,
        rng: &mut Rng,
        admits: &impl Fn(&Self) -> bool,
    ) {
        let Some(index) = rng.choice(signature.numbers_with(Role::Wild)) else {
            return;
        };
        let (low, high) = signature.numbers[index].limits();
        let set = |launch: &mut Self, value| launch.numbers[index] = value;
        self.approach(
            self.numbers[index],
            if rng.bool() { low } else { high },
            set,
            admits,
        );
    }

    /// Moves one value from `good`, which is admitted, to `goal` or else to an edge on the way.
    /// Returns whether it got there.
    fn approach(
        &mut self,
        mut good: i128,
        goal: i128,
        set: impl Fn(&mut Self, i128),
        admits: &impl Fn(&Self) -> bool,
    ) -> bool {
        let mut bad = goal;
        set(self, goal);
        if admits(self) {
            return true;
        }
        // The edge is usually near the goal, so the steps start small.
        let mut step = 1;
        while (good - bad).abs() > 1 {
            let tried = bad + (good - bad).signum() * step.min((good - bad).abs() / 2);
            set(self, tried);
            *(if admits(self) { &mut good } else { &mut bad }) = tried;
            step = step.saturating_mul(4);
        }
        set(self, good);
        false
    }

    pub fn range(&self) -> NdRange {
        macro_rules! with_sizes {
            ($sizes:expr, $function:expr) => {
                match $sizes[..] {
                    [x] => $function(x),
                    [x, y] => $function([x, y]),
                    _ => $function([$sizes[0], $sizes[1], $sizes[2]]),
                }
            };
        }
        let range = with_sizes!(self.global, NdRange::new);
        let range = with_sizes!(self.local, |sizes| range.local(sizes));
        with_sizes!(self.offset, |sizes| range.offset(sizes))
    }

    pub fn group_size(&self) -> usize {
        self.local.iter().product()
    }

    /// The size of the buffer at `index`, or of a row of the image.
    pub fn bytes(&self, signature: &Signature, index: usize) -> usize {
        self.lengths[index] * signature.parameters[index].size
    }

    /// One line, which [`decode`](Self::decode) reads.
    pub fn encode(&self) -> String {
        let Self {
            global,
            local,
            offset,
            numbers,
            lengths,
            contents,
        } = self;
        format!("{global:?};{local:?};{offset:?};{numbers:?};{lengths:?};{contents}")
    }

    pub fn decode(line: &str) -> Self {
        fn list<T: std::str::FromStr>(text: &str) -> Vec<T> {
            let words = text.split(['[', ']', ',', ' ']);
            words.filter_map(|word| word.parse().ok()).collect()
        }
        let parts: Vec<_> = line.split(';').collect();
        Self {
            global: list(parts[0]),
            local: list(parts[1]),
            offset: list(parts[2]),
            numbers: list(parts[3]),
            lengths: list(parts[4]),
            contents: list(parts[5])[0],
        }
    }

    /// The bytes of each parameter that is passed by value.
    pub fn values(&self, signature: &Signature) -> Vec<Vec<u8>> {
        let mut values: Vec<_> = signature
            .parameters
            .iter()
            .map(|parameter| vec![0; parameter.size])
            .collect();
        for (number, value) in signature.numbers.iter().zip(&self.numbers) {
            let size = number.scalar.size() as usize;
            values[number.parameter][number.offset..][..size]
                .copy_from_slice(&value.to_le_bytes()[..size]);
        }
        values
    }

    /// Hostile contents for the buffer at `index`: small numbers, extremes, and the arguments.
    pub fn contents(&self, signature: &Signature, index: usize) -> Vec<u8> {
        let mut rng = Rng::with_seed(self.contents ^ index as u64);
        let size = signature.parameters[index].size;
        let mut pattern = Vec::new();
        let (is_tame, holds_floats) = (rng.bool(), signature.parameters[index].holds_floats);
        for _ in 0..13 {
            let value = match rng.u8(..4) {
                _ if holds_floats => FLOATS[rng.usize(..if is_tame { 7 } else { 16 })]
                    .to_bits()
                    .into(),
                _ if is_tame => rng.i128(0..8),
                0 => rng.i128(-2..14),
                1 => rng.choice(&self.numbers).unwrap_or(&0) + rng.i128(-1..=1),
                2 => [
                    0,
                    -1,
                    1 << (8 * size.min(8) - 1),
                    !(1 << (8 * size.min(8) - 1)),
                ][rng.usize(..4)],
                _ => extreme(&mut rng),
            };
            pattern.extend_from_slice(&value.to_le_bytes()[..size.min(8)]);
        }
        let bytes = self.bytes(signature, index);
        let mut contents = pattern.repeat(bytes.div_ceil(pattern.len()));
        contents.truncate(bytes);
        contents
    }

    /// One line that shows the range and the arguments.
    pub fn describe(&self, signature: &Signature) -> String {
        let Self {
            global,
            local,
            offset,
            ..
        } = self;
        let mut text = format!("range {global:?}, group {local:?}, offset {offset:?}");
        for (number, value) in signature.numbers.iter().zip(&self.numbers) {
            let _ = write!(text, ", {} = {value}", number.name);
        }
        for index in signature.pointers() {
            let _ = write!(
                text,
                ", {}[{}]",
                signature.parameters[index].name, self.lengths[index]
            );
        }
        text
    }
}

/// A number near a power of two at which some type or function changes its ways.
fn extreme(rng: &mut Rng) -> i128 {
    let power = [0, 5, 7, 8, 15, 16, 23, 24, 30, 31, 31, 31, 32, 32, 63, 64][rng.usize(..16)];
    [1, 1, -1][rng.usize(..3)] * (1 << power) + [0, -1, rng.i128(-8..=8)][rng.usize(..3)]
}
