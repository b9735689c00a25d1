//! Host twins of OpenCL C's vector types, with the device's size and alignment.
//!
//! A vector's alignment is its size, and a 3-vector is stored as a 4-vector (OpenCL C 6.3.5).

pub(crate) mod boolean;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};

use bytemuck::{Pod, Zeroable};
use half::f16;

/// Declares one vector type. `$lane`s are its public fields; wider vectors have none.
macro_rules! vector {
    ($name:ident, $c:literal, $scalar:ty, $lanes:literal, $size:literal, $($lane:ident)+ $(; $pad:ident)?) => {
        #[doc = concat!("OpenCL C's `", $c, $lanes, "`: ", $size, " bytes, aligned to as many.")]
        #[derive(Clone, Copy)]
        #[repr(C, align($size))]
        pub struct $name {
            $(#[doc = concat!("The `", stringify!($lane), "` lane.")] pub $lane: $scalar,)+
            $($pad: $scalar,)?
        }

        impl $name {
            /// The vector with these lanes.
            #[inline]
            pub const fn new($($lane: $scalar),+) -> Self {
                Self::from_array([$($lane),+])
            }

            /// The vector with these lanes.
            #[inline]
            pub const fn from_array([$($lane),+]: [$scalar; $lanes]) -> Self {
                Self { $($lane,)+ $($pad: zero(),)? }
            }

            /// The lanes, in order.
            #[inline]
            pub const fn to_array(self) -> [$scalar; $lanes] {
                [$(self.$lane),+]
            }
        }

        vector!(@traits $name, $scalar, $lanes, $lanes $(+ vector!(@one $pad))?);
    };
    ($name:ident, $c:literal, $scalar:ty, $lanes:literal, $size:literal) => {
        #[doc = concat!("OpenCL C's `", $c, $lanes, "`: ", $size, " bytes, aligned to as many.")]
        #[derive(Clone, Copy)]
        #[repr(C, align($size))]
        pub struct $name([$scalar; $lanes]);

        impl $name {
            /// The vector with these lanes.
            #[inline]
            pub const fn from_array(lanes: [$scalar; $lanes]) -> Self {
                Self(lanes)
            }

            /// The lanes, in order.
            #[inline]
            pub const fn to_array(self) -> [$scalar; $lanes] {
                self.0
            }
        }

        vector!(@traits $name, $scalar, $lanes, $lanes);
    };
    (@integer $($name:ident)+) => {$(
        impl Eq for $name {}

        impl Hash for $name {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.to_array().hash(state);
            }
        }
    )+};
    (@one $pad:ident) => { 1 };
    (@traits $name:ident, $scalar:ty, $lanes:literal, $stored:expr) => {
        const _: () = assert!(size_of::<$name>() == size_of::<[$scalar; $stored]>());

        // SAFETY: every field is a number, for which zero is valid.
        unsafe impl Zeroable for $name {}
        // SAFETY: the type is `repr(C)` and `Copy`, its fields are `Pod`, and the assertion above
        // shows that they fill it.
        unsafe impl Pod for $name {}

        impl $name {
            /// The vector with `value` in every lane.
            #[inline]
            pub const fn splat(value: $scalar) -> Self {
                Self::from_array([value; $lanes])
            }
        }

        impl Default for $name {
            #[inline]
            fn default() -> Self {
                Self::zeroed()
            }
        }

        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.to_array() == other.to_array()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                debug(stringify!($name), self.as_ref(), f)
            }
        }

        impl From<[$scalar; $lanes]> for $name {
            #[inline]
            fn from(lanes: [$scalar; $lanes]) -> Self {
                Self::from_array(lanes)
            }
        }

        impl From<$name> for [$scalar; $lanes] {
            #[inline]
            fn from(vector: $name) -> Self {
                vector.to_array()
            }
        }

        impl AsRef<[$scalar]> for $name {
            #[inline]
            fn as_ref(&self) -> &[$scalar] {
                &bytemuck::cast_ref::<_, [$scalar; $stored]>(self)[..$lanes]
            }
        }

        impl AsMut<[$scalar]> for $name {
            #[inline]
            fn as_mut(&mut self) -> &mut [$scalar] {
                &mut bytemuck::cast_mut::<_, [$scalar; $stored]>(self)[..$lanes]
            }
        }

        impl Index<usize> for $name {
            type Output = $scalar;

            #[inline]
            fn index(&self, lane: usize) -> &$scalar {
                &self.as_ref()[lane]
            }
        }

        impl IndexMut<usize> for $name {
            #[inline]
            fn index_mut(&mut self, lane: usize) -> &mut $scalar {
                &mut self.as_mut()[lane]
            }
        }
    };
}

/// Declares the five widths of each scalar. `repr(align)` takes only a literal, hence the sizes.
macro_rules! vectors {
    ($($c:literal $scalar:ty: $v2:ident $v3:ident $v4:ident $v8:ident $v16:ident
        [$size2:literal $size4:literal $size8:literal $size16:literal] $($integer:ident)?;)*) => {$(
        vector!($v2, $c, $scalar, 2, $size2, x y);
        vector!($v3, $c, $scalar, 3, $size4, x y z; padding);
        vector!($v4, $c, $scalar, 4, $size4, x y z w);
        vector!($v8, $c, $scalar, 8, $size8);
        vector!($v16, $c, $scalar, 16, $size16);
        $(vector!(@$integer $v2 $v3 $v4 $v8 $v16);)?
    )*};
}

vectors! {
    "char"   i8:  Char2   Char3   Char4   Char8   Char16   [2 4 8 16] integer;
    "uchar"  u8:  Uchar2  Uchar3  Uchar4  Uchar8  Uchar16  [2 4 8 16] integer;
    "short"  i16: Short2  Short3  Short4  Short8  Short16  [4 8 16 32] integer;
    "ushort" u16: Ushort2 Ushort3 Ushort4 Ushort8 Ushort16 [4 8 16 32] integer;
    "int"    i32: Int2    Int3    Int4    Int8    Int16    [8 16 32 64] integer;
    "uint"   u32: Uint2   Uint3   Uint4   Uint8   Uint16   [8 16 32 64] integer;
    "long"   i64: Long2   Long3   Long4   Long8   Long16   [16 32 64 128] integer;
    "ulong"  u64: Ulong2  Ulong3  Ulong4  Ulong8  Ulong16  [16 32 64 128] integer;
    "half"   f16: Half2   Half3   Half4   Half8   Half16   [4 8 16 32];
    "float"  f32: Float2  Float3  Float4  Float8  Float16  [8 16 32 64];
    "double" f64: Double2 Double3 Double4 Double8 Double16 [16 32 64 128];
}

fn debug<T: fmt::Debug>(name: &str, lanes: &[T], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut tuple = f.debug_tuple(name);
    for lane in lanes {
        tuple.field(lane);
    }
    tuple.finish()
}

/// [`Zeroable::zeroed`], for `const fn`s.
pub const fn zero<T: Zeroable>() -> T {
    // SAFETY: `Zeroable` promises that all zeros is a valid `T`.
    unsafe { std::mem::zeroed() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alignment_is_size_and_three_lanes_take_the_room_of_four() {
        assert_eq!((size_of::<Uchar3>(), align_of::<Uchar3>()), (4, 4));
        assert_eq!((size_of::<Half2>(), align_of::<Half2>()), (4, 4));
        assert_eq!((size_of::<Float3>(), align_of::<Float3>()), (16, 16));
        assert_eq!((size_of::<Ulong16>(), align_of::<Ulong16>()), (128, 128));
    }

    #[test]
    fn the_fourth_lane_of_a_three_vector_is_invisible() {
        let from_device: Int3 = bytemuck::cast(Int4::new(1, 2, 3, 99));
        assert_eq!(from_device, Int3::new(1, 2, 3));
        assert_ne!(from_device, Int3::new(1, 2, 4));
        assert_eq!(from_device.as_ref(), [1, 2, 3]);
        assert_eq!(format!("{from_device:?}"), "Int3(1, 2, 3)");
    }

    #[test]
    fn fields_indices_and_arrays_agree() {
        let mut vector = Float4::from([1.0, 2.0, 3.0, 4.0]);
        vector[1] = 5.0;
        vector.w = 6.0;
        assert_eq!(<[f32; 4]>::from(vector), [1.0, 5.0, 3.0, 6.0]);
        assert_eq!((vector.y, vector[3]), (5.0, 6.0));
        assert_eq!(Short8::splat(7)[7], 7);
    }
}
