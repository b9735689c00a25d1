//! `cl-algorithms` against the standard library, with the kernels for CPUs and those for GPUs.
//!
//! Each type gets one kind of kernels and a few lengths. `SEEDS=10` gives it both kinds, and more.

mod histogram;
mod large;
mod mistakes;
mod order;
mod random;
mod reduce;

use std::env;

use cl_algorithms::{Algorithms, Number};
use cl_runtime::{Buffer, Result, Slice, View, ViewMut};
use cl_tests::{is_oclgrind, queue};
use fastrand::Rng;

/// A number, as the host computes with it.
trait Host: Number {
    const IS_FLOAT: bool;
    /// Any value. Floats may be NaN, infinite or either zero.
    fn any(rng: &mut Rng) -> Self;
    /// The nearest to `value`.
    fn of(value: f64) -> Self;
    fn to_f64(self) -> f64;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn order(&self, other: &Self) -> std::cmp::Ordering;
}

macro_rules! host {
    ($is_float:literal, $plus:path, $times:path, $order:path, $specials:expr; $($type:ty)*) => {$(
        impl Host for $type {
            const IS_FLOAT: bool = $is_float;

            fn any(rng: &mut Rng) -> Self {
                let bits = bytemuck::pod_read_unaligned(&rng.u64(..).to_ne_bytes()[..size_of::<Self>()]);
                if rng.u8(..16) == 0 { rng.choice($specials).unwrap() } else { bits }
            }

            fn of(value: f64) -> Self {
                value as Self
            }

            fn to_f64(self) -> f64 {
                self as f64
            }

            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            fn times(self, other: Self) -> Self {
                $times(self, other)
            }

            fn order(&self, other: &Self) -> std::cmp::Ordering {
                $order(self, other)
            }
        }
    )*};
}

host!(false, Self::wrapping_add, Self::wrapping_mul, Ord::cmp, [Self::MIN, Self::MAX, 0, 1]; i8 u8 i16 u16 i32 u32 i64 u64);
host!(true, std::ops::Add::add, std::ops::Mul::mul, Self::total_cmp, [0.0, -0.0, Self::NAN, -Self::NAN, Self::INFINITY, Self::MIN]; f32 f64);

/// A test of `$check` for each type. Each kind of kernels gets integers of every size, and a float.
macro_rules! for_each_type {
    ($check:ident) => {
        mod $check {
            $crate::for_each_type!(@ $check: i8 1, u8 256, i16 8, u16 1, i32 1, u32 256, i64 64, u64 1, f32 16, f64 1);
        }
    };
    (@ $check:ident: $($type:ident $group:literal),*) => {$(
        #[test]
        fn $type() -> cl_runtime::Result<()> {
            if stringify!($type) == "f64" {
                cl_tests::require!(cl_tests::device().has_f64(), "double", Ok(()));
            }
            $crate::cases($group, super::$check::<$type>)
        }
    )*};
}
use for_each_type;

/// One input's length, and the source of all else that is random.
struct Case<'a> {
    algorithms: &'a Algorithms,
    len: usize,
    rng: Rng,
}

/// Runs `check` on lengths around the ends of tiles, with groups of up to `group`.
fn cases(group: usize, check: fn(&mut Case<'_>) -> Result<()>) -> Result<()> {
    let seeds: u64 = env::var("SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    let groups = if seeds == 1 {
        &[group][..]
    } else {
        &[1, 8, 256]
    };
    for &group in groups {
        let algorithms = &Algorithms::with_group_limit(&queue(), group);
        let tile = if group == 1 { 1 << 14 } else { 15 * group };
        for seed in 0..seeds {
            let mut rng = Rng::with_seed(seed);
            let near = tile - 1 + rng.usize(..3);
            let mut lengths = vec![0, 1, rng.usize(2..100), near];
            if !is_oclgrind() {
                lengths.extend([
                    tile,
                    rng.usize(2 * tile..6 * tile),
                    rng.usize(1 << 16..1 << 18),
                ]);
            }
            for len in lengths {
                println!("group {group}, seed {seed}, length {len}");
                let rng = rng.fork();
                check(&mut Case {
                    algorithms,
                    len,
                    rng,
                })?;
            }
        }
    }
    Ok(())
}

/// Some elements at a random place in a longer buffer.
struct Placed<T> {
    buffer: Buffer<T>,
    range: std::ops::Range<usize>,
    /// What the buffer started as.
    before: Vec<T>,
}

impl Case<'_> {
    fn any<T: Host>(&mut self) -> Vec<T> {
        (0..self.len).map(|_| T::any(&mut self.rng)).collect()
    }

    /// Any integers, or floats that are so small and whole that no sum of them is rounded.
    fn summable<T: Host>(&mut self) -> Vec<T> {
        match T::IS_FLOAT {
            true => (0..self.len)
                .map(|_| T::of(self.rng.i8(-7..8).into()))
                .collect(),
            false => self.any(),
        }
    }

    fn place<T: bytemuck::Pod>(&mut self, data: &[T]) -> Result<Placed<T>> {
        let start = self.rng.usize(1..8);
        let mut before = vec![T::zeroed(); start + data.len() + 3];
        self.rng.fill(bytemuck::cast_slice_mut(&mut before));
        let range = start..start + data.len();
        before[range.clone()].copy_from_slice(data);
        let buffer = self.algorithms.queue().upload(&before)?;
        Ok(Placed {
            buffer,
            range,
            before,
        })
    }

    /// Asserts that `placed` holds the bits of `expected`, and that nothing around it has changed.
    #[track_caller]
    fn assert_holds<T: bytemuck::Pod>(&self, placed: &Placed<T>, expected: &[T]) {
        let mut all = placed.before.clone();
        all[placed.range.clone()].copy_from_slice(expected);
        self.assert_equal(&placed.buffer, &all);
    }

    #[track_caller]
    fn assert_equal<T: bytemuck::Pod>(&self, found: &Slice<T>, expected: &[T]) {
        let found = self.algorithms.queue().download(found).unwrap();
        let differs = |(one, other): (&T, &T)| bytemuck::bytes_of(one) != bytemuck::bytes_of(other);
        assert_eq!(
            (found.len(), found.iter().zip(expected).position(differs)),
            (expected.len(), None)
        );
    }
}

impl<T: bytemuck::Pod> Placed<T> {
    fn view(&self) -> View<'_, T> {
        self.buffer.view(self.range.clone()).unwrap()
    }

    fn view_mut(&mut self) -> ViewMut<'_, T> {
        self.buffer.view_mut(self.range.clone()).unwrap()
    }
}
