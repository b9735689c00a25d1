//! `From` in both directions between our vector types and other crates'.

/// Converts through `[_; N]`, which both sides convert to and from.
#[cfg(any(feature = "glam", feature = "mint"))]
macro_rules! through_array {
    ($($ours:ident: $theirs:ty),* $(,)?) => {$(
        impl From<$theirs> for crate::vector::$ours {
            #[inline]
            fn from(vector: $theirs) -> Self {
                Self::from_array(vector.into())
            }
        }

        impl From<crate::vector::$ours> for $theirs {
            #[inline]
            fn from(vector: crate::vector::$ours) -> Self {
                vector.to_array().into()
            }
        }
    )*};
}

#[cfg(feature = "glam")]
mod with_glam {
    use glam::*;

    through_array! {
        Char2: I8Vec2, Char3: I8Vec3, Char4: I8Vec4,
        Uchar2: U8Vec2, Uchar3: U8Vec3, Uchar4: U8Vec4,
        Short2: I16Vec2, Short3: I16Vec3, Short4: I16Vec4,
        Ushort2: U16Vec2, Ushort3: U16Vec3, Ushort4: U16Vec4,
        Int2: IVec2, Int3: IVec3, Int4: IVec4,
        Uint2: UVec2, Uint3: UVec3, Uint4: UVec4,
        Long2: I64Vec2, Long3: I64Vec3, Long4: I64Vec4,
        Ulong2: U64Vec2, Ulong3: U64Vec3, Ulong4: U64Vec4,
        Float2: Vec2, Float3: Vec3, Float3: Vec3A, Float4: Vec4,
        Double2: DVec2, Double3: DVec3, Double4: DVec4,
    }

    /// Converts through a pair of methods, for types that have no `From` an array.
    macro_rules! through_methods {
        ($($ours:ident: $theirs:ty, $to:ident, $from:ident($($borrow:tt)?);)*) => {$(
            impl From<$theirs> for crate::vector::$ours {
                #[inline]
                fn from(value: $theirs) -> Self {
                    Self::from_array(value.$to())
                }
            }

            impl From<crate::vector::$ours> for $theirs {
                #[inline]
                fn from(vector: crate::vector::$ours) -> Self {
                    Self::$from($($borrow)? vector.to_array())
                }
            }
        )*};
    }

    through_methods! {
        Float4: Quat, to_array, from_array();
        Double4: DQuat, to_array, from_array();
        Float16: Mat4, to_cols_array, from_cols_array(&);
        Double16: DMat4, to_cols_array, from_cols_array(&);
    }
}

#[cfg(feature = "mint")]
mod with_mint {
    use half::f16;
    use mint::{IntoMint, Point2, Point3, Vector2, Vector3, Vector4};

    macro_rules! scalars {
        ($($scalar:ty: $two:ident $three:ident $four:ident;)*) => {$(
            through_array! {
                $two: Vector2<$scalar>, $three: Vector3<$scalar>, $four: Vector4<$scalar>,
                $two: Point2<$scalar>, $three: Point3<$scalar>,
            }

            impl IntoMint for crate::vector::$two {
                type MintType = Vector2<$scalar>;
            }

            impl IntoMint for crate::vector::$three {
                type MintType = Vector3<$scalar>;
            }

            impl IntoMint for crate::vector::$four {
                type MintType = Vector4<$scalar>;
            }
        )*};
    }

    scalars! {
        i8: Char2 Char3 Char4;
        u8: Uchar2 Uchar3 Uchar4;
        i16: Short2 Short3 Short4;
        u16: Ushort2 Ushort3 Ushort4;
        i32: Int2 Int3 Int4;
        u32: Uint2 Uint3 Uint4;
        i64: Long2 Long3 Long4;
        u64: Ulong2 Ulong3 Ulong4;
        f16: Half2 Half3 Half4;
        f32: Float2 Float3 Float4;
        f64: Double2 Double3 Double4;
    }
}

#[cfg(feature = "num-complex")]
mod with_num_complex {
    use num_complex::Complex;

    macro_rules! complex {
        ($($ours:ident: $scalar:ty),*) => {$(
            impl From<Complex<$scalar>> for crate::vector::$ours {
                #[inline]
                fn from(number: Complex<$scalar>) -> Self {
                    Self::new(number.re, number.im)
                }
            }

            impl From<crate::vector::$ours> for Complex<$scalar> {
                #[inline]
                fn from(vector: crate::vector::$ours) -> Self {
                    Self::new(vector.x, vector.y)
                }
            }
        )*};
    }

    complex!(Float2: f32, Double2: f64);
}
