//! Asks the proof about a launch, and picks its group size if the answer depends on that.

use std::fmt::Write;

use cl_syntax::{Guards, PrivateMemory, Verdict, Violation};

use super::OnDevice;
use super::inputs::answer;
use crate::device::Device;
use crate::device::kinds::DeviceType;
use crate::error::{Error, ErrorKind, Result};
use crate::launch::Launch;
use crate::program::listing::Listing;

/// The bytes of private arrays that one work-item may have, or on a CPU one work-group. Drivers
/// keep them on a thread's stack, whose size they do not check.
const ARRAY_BYTES: u64 = 1 << 20;

/// The same with all that a CPU's driver keeps for each work-item across a barrier.
const STACK_BYTES: u64 = 3 << 20;

/// The most work-items in a group that the runtime picks, as powers of two, in order of preference.
const GROUP_BITS: [u32; 11] = [8, 7, 6, 5, 4, 3, 2, 1, 0, 9, 10];

/// The most work-items in a group that private memory has room for. Zero if not even for one.
pub(super) fn largest_group(memory: PrivateMemory, device: &Device) -> usize {
    let fitting = |room: u64, each: u64| {
        room.checked_div(each)
            .map_or(usize::MAX, |count| count as usize)
    };
    let by_arrays = fitting(ARRAY_BYTES, memory.arrays);
    match device.device_type() {
        DeviceType::Gpu if by_arrays > 0 => usize::MAX,
        _ => by_arrays.min(fitting(
            STACK_BYTES,
            memory.arrays.saturating_add(memory.across_barriers),
        )),
    }
}

/// The guards that `launch` needs if they are not the usual ones, or the error if it is sure to fault.
#[inline]
pub(super) fn judge(
    kernel: &OnDevice,
    lines: &Listing,
    launch: &mut Launch<'_>,
) -> Result<Option<Guards>> {
    let (prover, needs_group) = kernel.prover();
    let mut room = usize::MAX;
    if kernel.private_memory != PrivateMemory::default() {
        room = largest_group(kernel.private_memory, launch.queue.device());
    }
    let can_tell = *needs_group || kernel.sees_group.is_some();
    if launch.geometry.local.is_none() && (can_tell || room < launch.limits.max_group_size) {
        pick_group(kernel, launch, room);
    }
    if launch
        .geometry
        .local
        .is_some_and(|local| local.iter().product::<usize>() > room)
    {
        return Err(kernel.blame_sanitizer(too_large(kernel, launch, room)));
    }
    if launch.geometry.outgrows_ids(launch.queue.device()) && !fits_long_row(kernel, launch) {
        return Err(launch.geometry.too_long(&launch.entry.name));
    }
    match prover.judge(|input| answer(launch, input)) {
        Verdict::Usual => Ok(None),
        Verdict::Guarded(guards) => Ok(Some(guards)),
        Verdict::Refused(violation) => Err(refusal(kernel, lines, launch, *violation)),
    }
}

/// Whether all that the kernel asks about a very long range is right in an `int`, or is a global id.
#[cold]
fn fits_long_row(kernel: &OnDevice, launch: &Launch<'_>) -> bool {
    let (checked, geometry) = (&kernel.checked, &launch.geometry);
    let width = geometry.local.map_or(1, |local| local[0]);
    let has_few_groups = geometry.global[0] / width <= i32::MAX as usize;
    checked.is_splittable() || (has_few_groups && !checked.asks_global_size())
}

/// Gives `launch` the first group size that is proved, or else the first that is not sure to fault.
fn pick_group(kernel: &OnDevice, launch: &mut Launch<'_>, room: usize) {
    let prover = &kernel.prover().0;
    let is_proved = |launch: &Launch<'_>| prover.is_usual(|input| answer(launch, input));
    let may_run = |launch: &Launch<'_>| {
        !matches!(
            prover.judge(|input| answer(launch, input)),
            Verdict::Refused(_)
        )
    };
    for accepts in [
        &is_proved as &dyn Fn(&Launch<'_>) -> bool,
        &may_run,
        &|_| true,
    ] {
        for bits in GROUP_BITS {
            let room = room.min(1 << bits).min(launch.limits.max_group_size);
            let (device, powers_of_two) = (launch.queue.device(), kernel.sees_group.is_some());
            launch.geometry.local =
                Some(launch.geometry.dividing_group(room, device, powers_of_two));
            if accepts(launch) {
                return;
            }
        }
    }
}

#[cold]
fn too_large(kernel: &OnDevice, launch: &Launch<'_>, room: usize) -> Error {
    let PrivateMemory {
        arrays,
        across_barriers,
    } = kernel.private_memory;
    let what = match (
        ARRAY_BYTES.checked_div(arrays),
        arrays.saturating_add(across_barriers),
    ) {
        (Some(most), _) if most == room as u64 => format!("{arrays} bytes of private arrays"),
        (_, bytes) => format!("{bytes} bytes of private variables that may live across a barrier"),
    };
    let consequence = match room {
        0 => format!("but the limit is {ARRAY_BYTES}"),
        _ => format!("so a group can have at most {room} on this device"),
    };
    let (name, launch) = (&launch.entry.name, describe(kernel, launch));
    Error::new(
        ErrorKind::TooLarge,
        format!("kernel `{name}` has {what} in each work-item, {consequence}\n{launch}"),
    )
}

#[cold]
fn refusal(kernel: &OnDevice, lines: &Listing, launch: &Launch<'_>, violation: Violation) -> Error {
    let fault = lines.fault(&launch.entry.name, violation, |violation| {
        format!("{}\n{}", violation.foreseen(), describe(kernel, launch))
    });
    Error::of_fault(fault)
}

/// "range 1000 in groups of 8, n = 1000"
fn describe(kernel: &OnDevice, launch: &Launch<'_>) -> String {
    let geometry = &launch.geometry;
    let mut text = format!("range {:?}", geometry.show(geometry.global));
    if let Some(local) = geometry.local {
        let _ = write!(text, " in groups of {:?}", geometry.show(local));
    }
    if geometry.offset != [0; 3] {
        let _ = write!(text, " at offset {:?}", geometry.show(geometry.offset));
    }
    for (name, input) in kernel.prover().0.named_inputs() {
        if let Some(value) = answer(launch, input) {
            let _ = write!(text, ", {name} = {}", value.low);
        }
    }
    text
}
