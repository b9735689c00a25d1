//! Decides whether two runs computed the same elements, or differ by more than rounding.

use bytemuck::pod_read_unaligned as read;
use half::f16;

use super::element::{Element, Run};
use crate::macro_support::members::Lane;

/// How many units of its precision a float may differ by, where one side did not write it at all.
const UNWRITTEN_EPSILONS: f64 = 4.0;

/// About how many floats the typical size is taken from.
const SAMPLES: usize = 1024;

/// How far floats may differ.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tolerance {
    /// `None` is the square root of each type's epsilon: half of its digits.
    pub(super) relative: Option<f64>,
    pub(super) absolute: f64,
}

/// The same elements after two runs, and before either.
pub(super) struct Stretch<'a> {
    pub(super) after: [&'a [u8]; 2],
    pub(super) before: &'a [u8],
}

/// The first number on which two runs disagree.
pub(super) struct Difference {
    pub(super) element: usize,
    /// Its place within the element, as in `.position[2]`.
    pub(super) path: String,
    pub(super) values: [String; 2],
    /// Which of the two left it as it was.
    pub(super) unwritten: Option<usize>,
    /// How far apart they might have been, if they are finite floats.
    pub(super) allowed: Option<f64>,
}

impl Stretch<'_> {
    pub(super) fn difference(&self, element: &Element, tolerance: Tolerance) -> Option<Difference> {
        let first = |run: &Run| {
            let mut differing = self.differing(element.size, run);
            let (at, allowed) = match run.lane {
                Lane::Signed(_) | Lane::Unsigned(_) => (differing.next()?, None),
                lane => self.beyond_rounding(lane, &differing.collect::<Vec<_>>(), tolerance)?,
            };
            let index = (at % element.size - run.offset) / run.lane.size();
            Some(Difference {
                element: at / element.size,
                path: match run.count {
                    1 => run.path.clone(),
                    _ => format!("{}[{index}]", run.path),
                },
                values: self.after.map(|bytes| show(run.lane, &bytes[at..])),
                unwritten: (0..2).find(|&side| self.is_unwritten(side, run.lane, at)),
                allowed,
            })
        };
        let all = element.runs.iter().filter_map(first);
        all.min_by_key(|difference| difference.element)
    }

    /// The offsets of the numbers of `run` whose bytes differ, in elements of `size` bytes.
    fn differing(&self, size: usize, run: &Run) -> impl Iterator<Item = usize> {
        let ([a, b], width) = (self.after, run.lane.size());
        let starts = (run.offset..a.len()).step_by(size);
        starts
            .flat_map(move |start| (start..start + run.count * width).step_by(width))
            .filter(move |&at| a[at..at + width] != b[at..at + width])
    }

    fn is_unwritten(&self, side: usize, lane: Lane, at: usize) -> bool {
        self.after[side][at..at + lane.size()] == self.before[at..at + lane.size()]
    }

    /// The first of the floats at `offsets` that differs by too much, and how much would not be.
    fn beyond_rounding(
        &self,
        lane: Lane,
        offsets: &[usize],
        tolerance: Tolerance,
    ) -> Option<(usize, Option<f64>)> {
        let pair = |at: usize| {
            (
                float(lane, &self.after[0][at..]),
                float(lane, &self.after[1][at..]),
            )
        };
        // Below `least`, a device may flush to zero.
        let (epsilon, least) = match lane {
            Lane::Half => (f16::EPSILON.into(), f16::MIN_POSITIVE_SUBNORMAL.into()),
            Lane::Float => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            _ => (f64::EPSILON, f64::MIN_POSITIVE),
        };
        let mut relative = tolerance.relative.unwrap_or(epsilon.sqrt());

        // A sum that cancels has the error of its terms, for which its neighbours stand in. Only
        // floats that differ count, so that a marker such as `FLT_MAX` excuses nothing.
        let sampled = offsets.iter().step_by(offsets.len() / SAMPLES + 1);
        let mut sizes: Vec<f64> = (sampled.map(|&at| pair(at)))
            .filter(|(a, b)| a.is_finite() && b.is_finite())
            .map(|(a, b)| a.abs().min(b.abs()))
            .collect();
        sizes.sort_unstable_by(f64::total_cmp);
        let mut typical = sizes.get(sizes.len() / 2).copied().unwrap_or_default();

        // If one side wrote none of them, it skipped work, however small the other's steps are.
        if (0..2).any(|side| offsets.iter().all(|&at| self.is_unwritten(side, lane, at))) {
            (relative, typical) = (relative.min(UNWRITTEN_EPSILONS * epsilon), 0.0);
        }
        offsets.iter().find_map(|&at| {
            let (a, b) = pair(at);
            if !a.is_finite() || !b.is_finite() {
                return (!a.is_nan() || !b.is_nan()).then_some((at, None));
            }
            let size = a.abs().max(b.abs()).max(typical);
            let allowed = (relative * size).max(tolerance.absolute).max(least);
            ((a - b).abs() > allowed).then_some((at, Some(allowed)))
        })
    }
}

/// The float that `bytes` start with.
fn float(lane: Lane, bytes: &[u8]) -> f64 {
    match lane {
        Lane::Half => read::<f16>(&bytes[..2]).into(),
        Lane::Float => read::<f32>(&bytes[..4]).into(),
        _ => read(&bytes[..8]),
    }
}

/// The number that `bytes` start with.
fn show(lane: Lane, bytes: &[u8]) -> String {
    let bytes = &bytes[..lane.size()];
    match lane {
        Lane::Signed(1) => read::<i8>(bytes).to_string(),
        Lane::Signed(2) => read::<i16>(bytes).to_string(),
        Lane::Signed(4) => read::<i32>(bytes).to_string(),
        Lane::Signed(_) => read::<i64>(bytes).to_string(),
        Lane::Unsigned(1) => read::<u8>(bytes).to_string(),
        Lane::Unsigned(2) => read::<u16>(bytes).to_string(),
        Lane::Unsigned(4) => read::<u32>(bytes).to_string(),
        Lane::Unsigned(_) => read::<u64>(bytes).to_string(),
        Lane::Half | Lane::Float => format!("{:?}", float(lane, bytes) as f32),
        Lane::Double => format!("{:?}", float(lane, bytes)),
    }
}
