//! Answers a proof's questions about a launch.

use cl_syntax::{Interval, LaunchInput, Property, WorkItem};

use crate::launch::Launch;
use crate::launch::arg::Value;
use crate::launch::geometry::Geometry;
use crate::memory::object::Shape;

/// The values that `input` takes, unless the launch has no such thing.
#[inline(always)]
pub(super) fn answer(launch: &Launch<'_>, input: LaunchInput) -> Option<Interval> {
    let argument = |index: u16| Some(launch.args.get(usize::from(index))?.0);
    let value = match input {
        LaunchInput::WorkItem(query, axis) => {
            return work_item(&launch.geometry, query, axis.into());
        }
        LaunchInput::Value {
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
        LaunchInput::Property(property, index) => match (property, argument(index)?) {
            (Property::Bytes, argument) => argument.bytes().into(),
            (Property::Address, Value::Memory(region, _)) => {
                (launch.queue.device().view_alignment().max(1) | region.offset()) as i128
            }
            (Property::Address, Value::Null) => 0,
            (_, Value::Object(object, _)) => match (property, object.shape) {
                (Property::Width, Shape::Image { size, .. }) => size[0] as i128,
                (Property::Height, Shape::Image { size, .. }) => size[1] as i128,
                (Property::Depth, Shape::Image { size, .. }) => size[2] as i128,
                (_, shape) => shape.format().into(),
            },
            _ => return None,
        },
    };
    Some(Interval {
        low: value,
        high: value,
    })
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
        WorkItem::LocalSize => exactly(local()?),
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
