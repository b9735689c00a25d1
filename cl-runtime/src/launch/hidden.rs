//! What a printed kernel is told about its arguments, beside the arguments themselves.

use cl_syntax::{Channels, Hidden, sampler};
use opencl_sys as sys;

use super::arg::{Arg, Value};
use crate::memory::buffer::region::Region;
use crate::memory::object::Shape;

/// The hidden parameters of a printed kernel.
#[derive(Clone, Copy, Default)]
pub(crate) struct HiddenArgs<'a> {
    pub(crate) parameters: &'a [Hidden],
    /// The buffer for [`Hidden::State`].
    pub(crate) state: Option<&'a Region>,
}

/// The value of a hidden parameter that is a number.
#[inline]
pub(super) fn number(parameter: Hidden, args: &[Arg<'_>]) -> u64 {
    let argument = |index: u16| args[usize::from(index)].0;
    match parameter {
        Hidden::Size(index) => argument(index).bytes(),
        Hidden::Start(index) => match argument(index) {
            Value::Memory(region, _) => region.offset() as u64,
            _ => 0,
        },
        Hidden::Format(index) => match argument(index) {
            Value::Object(object, _) => object.shape.format().into(),
            _ => 0,
        },
        Hidden::State => 0,
    }
}

impl Value<'_> {
    /// The bytes behind an argument that is a pointer. `validate` has checked that they can be counted.
    #[inline]
    pub(crate) fn bytes(self) -> u64 {
        match self {
            Value::Memory(region, _) => region.bytes() as u64,
            Value::Local {
                count,
                element_size,
            } => count.saturating_mul(element_size) as u64,
            _ => 0,
        }
    }
}

impl Shape {
    /// An image's [`Channels`], or a sampler's modes.
    pub(crate) fn format(self) -> u32 {
        match self {
            Shape::Image {
                channel_order,
                channel_type,
                ..
            } => channels(channel_order, channel_type) as u32,
            Shape::Sampler {
                normalized,
                addressing,
                filter,
            } => {
                let addressing = match addressing {
                    sys::CL_ADDRESS_CLAMP_TO_EDGE => sampler::CLAMP_TO_EDGE,
                    sys::CL_ADDRESS_CLAMP => sampler::CLAMP,
                    sys::CL_ADDRESS_REPEAT => sampler::REPEAT,
                    sys::CL_ADDRESS_MIRRORED_REPEAT => sampler::MIRRORED_REPEAT,
                    _ => sampler::UNCLAMPED,
                };
                let linear = i128::from(filter != sys::CL_FILTER_NEAREST);
                (addressing
                    + linear * sampler::LINEAR
                    + i128::from(normalized) * sampler::NORMALIZED) as u32
            }
            Shape::Pipe => 0,
        }
    }
}

fn channels(order: u32, channel_type: u32) -> Channels {
    match channel_type {
        sys::CL_SIGNED_INT8..=sys::CL_SIGNED_INT32 => Channels::Signed,
        sys::CL_UNSIGNED_INT8..=sys::CL_UNSIGNED_INT32 => Channels::Unsigned,
        _ if order == sys::CL_DEPTH => Channels::Depth,
        sys::CL_SNORM_INT8..=sys::CL_UNORM_INT_101010
        | sys::CL_HALF_FLOAT
        | sys::CL_FLOAT
        | sys::CL_UNORM_INT_101010_2 => Channels::Float,
        _ => Channels::Other,
    }
}
