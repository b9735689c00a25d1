//! The built-in constants that are not macros of ours, with the numbers that clang gives them.
//!
//! Drivers differ on the numbers of samplers, fences, orders and scopes, so those are printed by
//! name again.

use crate::body::query::sampler;
use crate::body::tree::{Expr, Kind};
use crate::body::ty::Ty;
use crate::model::types::Scalar;
use crate::source::Span;

pub(super) const FENCES: [(&str, i128); 3] = [
    ("CLK_LOCAL_MEM_FENCE", 1),
    ("CLK_GLOBAL_MEM_FENCE", 2),
    ("CLK_IMAGE_MEM_FENCE", 4),
];

/// The strongest is last.
pub(super) const ORDERS: [(&str, i128); 5] = [
    ("memory_order_relaxed", 0),
    ("memory_order_acquire", 2),
    ("memory_order_release", 3),
    ("memory_order_acq_rel", 4),
    ("memory_order_seq_cst", 5),
];

/// The widest that every device with scopes has is last.
pub(super) const SCOPES: [(&str, i128); 6] = [
    ("memory_scope_work_item", 0),
    ("memory_scope_work_group", 1),
    ("memory_scope_all_svm_devices", 3),
    ("memory_scope_sub_group", 4),
    ("memory_scope_all_devices", 5),
    ("memory_scope_device", 2),
];

const SAMPLERS: [(&str, i128); 9] = [
    ("CLK_NORMALIZED_COORDS_FALSE", 0),
    ("CLK_NORMALIZED_COORDS_TRUE", 1),
    ("CLK_ADDRESS_NONE", 0),
    ("CLK_ADDRESS_CLAMP_TO_EDGE", 2),
    ("CLK_ADDRESS_CLAMP", 4),
    ("CLK_ADDRESS_REPEAT", 6),
    ("CLK_ADDRESS_MIRRORED_REPEAT", 8),
    ("CLK_FILTER_NEAREST", 0x10),
    ("CLK_FILTER_LINEAR", 0x20),
];

/// Each has the number of the host's constant, counting from 0x10B0 and from 0x10D0.
const CHANNEL_ORDERS: &str = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH \
    DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA ABGR";
const CHANNEL_TYPES: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 \
    UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 \
    UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2";

const OTHERS: [(&str, i128); 8] = [
    ("HALF_DIG", 3),
    ("HALF_MANT_DIG", 11),
    ("HALF_MAX_10_EXP", 4),
    ("HALF_MAX_EXP", 16),
    ("HALF_MIN_10_EXP", -4),
    ("HALF_MIN_EXP", -13),
    ("HALF_RADIX", 2),
    ("ATOMIC_FLAG_INIT", 0),
];

/// The value of the built-in constant `name`.
pub(in super::super) fn named(name: &str, span: Span) -> Option<Expr> {
    let mut integers = FENCES
        .iter()
        .chain(&ORDERS)
        .chain(&SCOPES)
        .chain(&SAMPLERS)
        .chain(&OTHERS);
    let listed = |list: &str, first: i128| {
        let name = name.strip_prefix("CLK_")?;
        Some(first + list.split(' ').position(|own| own == name)? as i128)
    };
    let integer = (integers.find(|own| own.0 == name).map(|own| own.1))
        .or_else(|| listed(CHANNEL_ORDERS, 0x10B0))
        .or_else(|| listed(CHANNEL_TYPES, 0x10D0));
    let (kind, scalar) = match (integer, name) {
        (Some(value), _) => (Kind::Int(value), Scalar::Int),
        (_, "FP_ILOGB0") => (Kind::Named("FP_ILOGB0"), Scalar::Int),
        (_, "FP_ILOGBNAN") => (Kind::Named("FP_ILOGBNAN"), Scalar::Int),
        (_, "HALF_MAX") => (Kind::Float(65504.0), Scalar::Half),
        (_, "HALF_MIN") => (Kind::Float(1.0 / 16384.0), Scalar::Half),
        (_, "HALF_EPSILON") => (Kind::Float(1.0 / 1024.0), Scalar::Half),
        _ => {
            let mut math = crate::preprocess::MATH.iter();
            let (_, value) = math.find(|own| name.strip_suffix("_H") == Some(own.0))?;
            (Kind::Float(*value), Scalar::Half)
        }
    };
    Some(Expr::new(kind, Ty::scalar(scalar), span))
}

/// The modes of the sampler that these `CLK_` constants make together.
pub(in super::super) fn sampler_modes(bits: i128) -> Option<i128> {
    let addressing = (bits & 0xe) / 2;
    let modes = addressing + (bits & 1) * sampler::NORMALIZED + (bits >> 5 & 1) * sampler::LINEAR;
    Some(modes).filter(|_| (0..0x30).contains(&bits) && addressing <= sampler::MIRRORED_REPEAT)
}
