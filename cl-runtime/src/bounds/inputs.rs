//! Answers a table's questions about a launch.

use cl_syntax::table::{Channels, Input, Interval, Property, WorkItem, sampler};
use opencl_sys as sys;

use crate::launch::{Geometry, Launch, Shape, Value};

/// A launch, and the integer `param`s that its program was built with.
pub(super) struct Inputs<'a> {
    pub(super) launch: &'a Launch<'a>,
    pub(super) params: &'a [Option<i128>],
}

impl Inputs<'_> {
    /// The values that `input` takes, unless the launch has no such thing.
    #[inline(always)]
    pub(super) fn get(&self, input: Input) -> Option<Interval> {
        let argument = |index: u16| Some(self.launch.args.get(usize::from(index))?.0);
        let value = match input {
            Input::WorkItem(query, axis) => {
                return work_item(&self.launch.geometry, query, axis.into());
            }
            Input::Param(index) => (*self.params.get(usize::from(index))?)?,
            Input::Value {
                argument: index,
                offset,
                size,
                signed,
            } => {
                let Value::Bytes(bytes) = argument(index)? else {
                    return None;
                };
                integer(bytes.get(usize::from(offset)..)?, size, signed)?
            }
            Input::Property(property, index) => self.property(property, argument(index)?)?,
        };
        Some(Interval {
            low: value,
            high: value,
        })
    }

    #[inline(always)]
    fn property(&self, property: Property, argument: Value<'_>) -> Option<i128> {
        Some(match (property, argument) {
            (Property::Bytes, Value::Memory(region, _)) => region.bytes() as i128,
            (
                Property::Bytes,
                Value::Local {
                    count,
                    element_size,
                },
            ) => count.checked_mul(element_size)? as i128,
            (Property::Bytes | Property::Present | Property::Address, Value::Null) => 0,
            (Property::Present, Value::Memory(..)) => 1,
            (Property::Address, Value::Memory(..)) => {
                self.launch.queue.device().view_alignment().max(1) as i128
            }
            (_, Value::Object(object, _)) => object_property(property, object.shape)?,
            _ => return None,
        })
    }
}

/// Splitting a range changes no global id, and only kernels that ask for nothing else are split.
#[inline(always)]
fn work_item(geometry: &Geometry, query: WorkItem, axis: usize) -> Option<Interval> {
    let (size, offset) = (*geometry.global.get(axis)?, geometry.offset[axis] as i128);
    let local = || Some(geometry.local?[axis]);
    let below = |count: usize| (0, count as i128 - 1);
    let exactly = |value: usize| (value as i128, value as i128);
    let (low, high) = match query {
        WorkItem::GlobalId => (offset, offset + size as i128 - 1),
        WorkItem::GlobalSize => exactly(size),
        WorkItem::GlobalOffset => (offset, offset),
        WorkItem::Dimensions => exactly(geometry.dimensions),
        WorkItem::LocalId => below(local()?),
        WorkItem::LocalSize | WorkItem::EnqueuedLocalSize => exactly(local()?),
        WorkItem::GroupId => below(size.checked_div(local()?)?),
        WorkItem::Groups => exactly(size.checked_div(local()?)?),
    };
    Some(Interval { low, high })
}

/// The integer at the start of `bytes`.
#[inline(always)]
fn integer(bytes: &[u8], size: u8, signed: bool) -> Option<i128> {
    let unsigned = match size {
        1 => (*bytes.first()?).into(),
        2 => u16::from_ne_bytes(*bytes.first_chunk()?).into(),
        4 => u32::from_ne_bytes(*bytes.first_chunk()?).into(),
        _ => u64::from_ne_bytes(*bytes.first_chunk()?),
    };
    let spare = 64 - 8 * u32::from(size);
    Some(match signed {
        true => ((unsigned << spare) as i64 >> spare).into(),
        false => unsigned.into(),
    })
}

fn object_property(property: Property, shape: Shape) -> Option<i128> {
    match shape {
        Shape::Image {
            size,
            channel_order,
            channel_type,
        } => Some(match property {
            Property::Width => size[0] as i128,
            Property::Height => size[1] as i128,
            Property::Depth => size[2] as i128,
            Property::Channels => channels(channel_order, channel_type) as i128,
            _ => return None,
        }),
        Shape::Sampler {
            normalized,
            addressing,
            filter,
        } if property == Property::Modes => {
            let addressing = match addressing {
                sys::CL_ADDRESS_NONE => sampler::UNCLAMPED,
                sys::CL_ADDRESS_CLAMP_TO_EDGE => sampler::CLAMP_TO_EDGE,
                sys::CL_ADDRESS_CLAMP => sampler::CLAMP,
                sys::CL_ADDRESS_REPEAT => sampler::REPEAT,
                sys::CL_ADDRESS_MIRRORED_REPEAT => sampler::MIRRORED_REPEAT,
                _ => return None,
            };
            let linear = i128::from(filter != sys::CL_FILTER_NEAREST);
            Some(
                addressing
                    + linear * sampler::LINEAR
                    + i128::from(normalized) * sampler::NORMALIZED,
            )
        }
        _ => None,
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
