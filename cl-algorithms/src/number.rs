//! The types of elements.
//!
//! The hidden items have a prefix, since a bound of `Number` brings them into a user's generic code.

use std::fmt::Debug;

use cl_runtime::{Pod, Ulong2};

/// One of the ten built-in integer and float types: `i8` to `u64`, `f32` and `f64`.
pub trait Number: Sealed + Debug + PartialOrd {}

/// `f32` or `f64`.
pub trait Float: Number {}

/// A type that kernels can be built for.
pub trait Element: Pod {
    /// Its name in OpenCL C.
    #[doc(hidden)]
    const CL_NAME: &'static str;
}

#[doc(hidden)]
pub trait Sealed: Element {
    /// The unsigned integer of its size.
    type ClBits: Number;
    const CL_IS_SIGNED: bool;
    const CL_IS_FLOAT: bool;
    /// What `min` and `max` start from: any number replaces them.
    const CL_BEFORE_MIN: Self;
    const CL_BEFORE_MAX: Self;

    /// The least number that is at least `part / parts` of the way through `range`, if `range` has one.
    fn cl_edge(range: Interval<Self>, part: u32, parts: u32) -> Option<Self>;

    /// Half the width of `range`, roughly. It is finite if its ends are.
    fn cl_half_width(range: Interval<Self>) -> f64;
}

/// The numbers from `low` to `high`.
#[derive(Clone, Copy)]
pub struct Interval<T> {
    pub(crate) low: T,
    pub(crate) high: T,
    pub(crate) has_high: bool,
}

impl<T: PartialOrd> Interval<T> {
    pub(crate) fn contains(&self, x: T) -> bool {
        self.low <= x && (x < self.high || self.has_high && x == self.high)
    }
}

impl Element for Ulong2 {
    const CL_NAME: &'static str = "ulong2";
}

macro_rules! integers {
    ($($type:ident: $name:literal, $bits:ident;)*) => {$(
        impl Number for $type {}

        impl Element for $type {
            const CL_NAME: &'static str = $name;
        }

        impl Sealed for $type {
            type ClBits = $bits;
            const CL_IS_SIGNED: bool = Self::MIN != 0;
            const CL_IS_FLOAT: bool = false;
            const CL_BEFORE_MIN: Self = Self::MAX;
            const CL_BEFORE_MAX: Self = Self::MIN;

            fn cl_edge(range: Interval<Self>, part: u32, parts: u32) -> Option<Self> {
                let count = u128::from(range.high.abs_diff(range.low)) + u128::from(range.has_high);
                let past = (count * u128::from(part)).div_ceil(parts.into());
                (past < count).then(|| range.low.wrapping_add(past as Self))
            }

            fn cl_half_width(range: Interval<Self>) -> f64 {
                (range.high.abs_diff(range.low) as f64 + f64::from(range.has_high)) / 2.0
            }
        }
    )*};
}

integers! {
    i8: "char", u8;
    u8: "uchar", u8;
    i16: "short", u16;
    u16: "ushort", u16;
    i32: "int", u32;
    u32: "uint", u32;
    i64: "long", u64;
    u64: "ulong", u64;
}

macro_rules! floats {
    ($($type:ident: $name:literal, $bits:ident;)*) => {$(
        impl Number for $type {}

        impl Float for $type {}

        impl Element for $type {
            const CL_NAME: &'static str = $name;
        }

        impl Sealed for $type {
            type ClBits = $bits;
            const CL_IS_SIGNED: bool = true;
            const CL_IS_FLOAT: bool = true;
            const CL_BEFORE_MIN: Self = Self::NAN;
            const CL_BEFORE_MAX: Self = Self::NAN;

            fn cl_edge(range: Interval<Self>, part: u32, parts: u32) -> Option<Self> {
                let edge = interpolate(range.low.into(), range.high.into(), part, parts);
                let nearest = edge as Self;
                let least = if f64::from(nearest) < edge { nearest.next_up() } else { nearest };
                let least = if part == 0 { range.low } else { least.max(range.low) };
                range.contains(least).then_some(least)
            }

            fn cl_half_width(range: Interval<Self>) -> f64 {
                f64::from(range.high) / 2.0 - f64::from(range.low) / 2.0
            }
        }
    )*};
}

floats! {
    f32: "float", u32;
    f64: "double", u64;
}

/// `part / parts` of the way from `low` to `high`, rounded. It never falls as `part` grows.
fn interpolate(low: f64, high: f64, part: u32, parts: u32) -> f64 {
    // Dividing last keeps round numbers exact. The scale is a power of two, and avoids overflow.
    let is_huge = !((high - low) * f64::from(parts)).is_finite();
    let scale = if is_huge { 2f64.powi(34) } else { 1.0 };
    let (low, high) = (low / scale, high / scale);
    (low + (high - low) * f64::from(part) / f64::from(parts)) * scale
}
