//! Finds the numbers in a buffer's element, so that floats are compared as such and padding is not.
//!
//! [`Trial::copy`](super::Trial::copy) takes any `Pod`, so types are told apart at run time.

use crate::vector::boolean::Bool;
use std::any::{TypeId, type_name};

use bytemuck::Pod;
use half::f16;

use crate::macro_support::members::{Content, Lane, Member, TypeTable, find_type};
use crate::vector::*;

/// A type, as runs of numbers. Those of a union overlap.
pub(super) struct Element {
    pub(super) name: &'static str,
    pub(super) size: usize,
    pub(super) runs: Vec<Run>,
    /// Whether its members are unknown, so that it is one run of bytes.
    pub(super) is_opaque: bool,
}

/// Consecutive numbers of one type.
pub(super) struct Run {
    /// As in `.bodies[2].position`.
    pub(super) path: String,
    pub(super) offset: usize,
    pub(super) lane: Lane,
    pub(super) count: usize,
}

impl Element {
    pub(super) fn of<T: Pod>() -> Self {
        Self::new(TypeId::of::<T>(), type_name::<T>(), size_of::<T>())
    }

    fn new(id: TypeId, name: &'static str, size: usize) -> Self {
        // Only its name shows that a type is an array, as in `[[f32; 4]; 2]`.
        let inner = (name.strip_prefix('['))
            .and_then(|rest| rest.trim_start_matches('[').split(';').next());
        let is_it = |other: TypeId, other_name: &str, other_size: usize| match inner {
            Some(inner) => inner == other_name && size.is_multiple_of(other_size),
            None => id == other,
        };
        let built_in = numbers().find(|(table, _)| is_it((table.id)(), (table.name)(), table.size));
        let found = built_in.map(|(_, content)| (&[][..], content)).or_else(|| {
            let (types, index) =
                find_type(|table| is_it((table.id)(), (table.name)(), table.size))?;
            Some((types, Content::Type(index)))
        });
        let (types, content) = found.unwrap_or((&[], Content::Numbers(Lane::Unsigned(1), 1)));
        let mut runs = Vec::new();
        let count = size / stride(types, content).max(1);
        flatten(types, &Member("", 0, content, count), "", 0, &mut runs);
        Self {
            name,
            size,
            runs,
            is_opaque: found.is_none(),
        }
    }
}

fn stride(types: &[TypeTable], content: Content) -> usize {
    match content {
        Content::Numbers(lane, lanes) => lane.size() * lanes.next_power_of_two(),
        Content::Type(index) => types[index].size,
    }
}

/// Adds the runs of `member`, whose owner is at `path` and `base`.
fn flatten(types: &[TypeTable], member: &Member, path: &str, base: usize, runs: &mut Vec<Run>) {
    let &Member(name, offset, content, count) = member;
    let path = match name {
        "" => path.into(),
        _ => format!("{path}.{name}"),
    };
    let run = |path, offset, lane, count| Run {
        path,
        offset,
        lane,
        count,
    };
    if let Content::Numbers(lane, lanes) = content
        && lanes.is_power_of_two()
    {
        return runs.push(run(path, base + offset, lane, lanes * count));
    }
    for index in 0..count {
        let offset = base + offset + index * stride(types, content);
        let path = match count {
            1 => path.clone(),
            _ => format!("{path}[{index}]"),
        };
        match content {
            Content::Numbers(lane, lanes) => runs.push(run(path, offset, lane, lanes)),
            Content::Type(inner) => {
                for member in types[inner].members {
                    flatten(types, member, &path, offset, runs);
                }
            }
        }
    }
}

/// The scalars and vectors, with other crates' of floats.
fn numbers() -> impl Iterator<Item = (TypeTable, Content)> {
    use Lane::{Double, Float, Half, Signed, Unsigned};
    let mut all = Vec::new();
    macro_rules! add {
        ($lanes:expr, $($lane:expr => $($ty:ty),+;)+) => {$(
            let tables = [$(TypeTable::of::<$ty>(&[])),+];
            let contents = $lanes.map(|lanes| Content::Numbers($lane, lanes));
            all.extend(tables.into_iter().zip(contents));
        )+};
    }
    add! {
        [1, 2, 3, 4, 8, 16],
        Signed(1) => i8, Char2, Char3, Char4, Char8, Char16;
        Signed(2) => i16, Short2, Short3, Short4, Short8, Short16;
        Signed(4) => i32, Int2, Int3, Int4, Int8, Int16;
        Signed(8) => i64, Long2, Long3, Long4, Long8, Long16;
        Unsigned(1) => u8, Uchar2, Uchar3, Uchar4, Uchar8, Uchar16;
        Unsigned(2) => u16, Ushort2, Ushort3, Ushort4, Ushort8, Ushort16;
        Unsigned(4) => u32, Uint2, Uint3, Uint4, Uint8, Uint16;
        Unsigned(8) => u64, Ulong2, Ulong3, Ulong4, Ulong8, Ulong16;
        Unsigned(1) => Bool;
        Half => f16, Half2, Half3, Half4, Half8, Half16;
        Float => f32, Float2, Float3, Float4, Float8, Float16;
        Double => f64, Double2, Double3, Double4, Double8, Double16;
    }
    // Each of these is a whole number of its scalar, which is all that matters.
    #[cfg(feature = "num-complex")]
    add! {
        [1],
        Float => num_complex::Complex32;
        Double => num_complex::Complex64;
    }
    #[cfg(feature = "glam")]
    add! {
        [1; 5],
        Float => glam::Vec2, glam::Vec3, glam::Vec4, glam::Quat, glam::Mat4;
        Double => glam::DVec2, glam::DVec3, glam::DVec4, glam::DQuat, glam::DMat4;
    }
    all.into_iter()
}
