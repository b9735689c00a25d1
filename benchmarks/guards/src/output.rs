//! Compares what the two kinds of launch wrote.

use anyhow::{Result, ensure};
use cl_runtime::{Buffer, Image2d, Pod, Queue};

/// Memory that a kernel writes, as 32-bit words.
pub trait Output {
    fn words(&self, queue: &Queue) -> cl_runtime::Result<Vec<u32>>;
}

impl<T: Pod> Output for Buffer<T> {
    fn words(&self, queue: &Queue) -> cl_runtime::Result<Vec<u32>> {
        queue.download(&*self.cast()?)
    }
}

impl Output for Image2d {
    fn words(&self, queue: &Queue) -> cl_runtime::Result<Vec<u32>> {
        queue.download_image(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agreement {
    Same,
    /// Floats differ a little, as they do when a compiler fuses other products with sums.
    Rounded,
}

impl Agreement {
    /// An error if the outputs differ, or if the kernel left `before` as it was.
    pub fn of(before: &[u32], checked: &[u32], unchecked: &[u32]) -> Result<Self> {
        ensure!(unchecked != before, "the kernel changed nothing");
        if checked == unchecked {
            return Ok(Self::Same);
        }
        // A small result may be the difference of large terms, so errors are set against the mean.
        let floats = unchecked.iter().map(|&word| f32::from_bits(word));
        let total: f64 = floats
            .filter(|x| x.is_finite())
            .map(|x| f64::from(x.abs()))
            .sum();
        let mean = (total / unchecked.len() as f64) as f32;
        for (index, (&ours, &theirs)) in checked.iter().zip(unchecked).enumerate() {
            let (a, b) = (f32::from_bits(ours), f32::from_bits(theirs));
            // The integers here are small, so as floats they are subnormal, and must be equal.
            let is_close = (a.is_normal() || b.is_normal())
                && b.is_finite()
                && (a - b).abs() <= 1e-4 * b.abs().max(mean);
            ensure!(
                ours == theirs || is_close,
                "word {index} is {ours:#x} ({a:e}) after `launch`, but {theirs:#x} ({b:e}) unchecked"
            );
        }
        Ok(Self::Rounded)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Rounded => "rounded",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rounding_is_forgiven() {
        let of = |checked: u32, unchecked: u32| Agreement::of(&[0], &[checked], &[unchecked]).ok();
        let one = 1f32.to_bits();
        assert_eq!(of(one, one), Some(Agreement::Same));
        assert_eq!(of(one + 1, one), Some(Agreement::Rounded));
        assert_eq!(of(1.01f32.to_bits(), one), None);
        assert_eq!(of(f32::NAN.to_bits(), one), None);
        assert_eq!(of(one, f32::INFINITY.to_bits()), None);
        assert_eq!(of(1_000_001, 1_000_000), None);
        assert_eq!(of(0, 0), None);
    }
}
