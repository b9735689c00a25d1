//! Gives a sanitized launch its shadow memory.
//!
//! The shadows are further arguments, after the kernel's own. Each launch gets new ones from the
//! pool, so no two queues share any.

use std::sync::{Arc, OnceLock};

use cl_syntax::{Checked, MOST_SANITIZED_ITEMS, Sanitizer, Sanitizing, Shadow, ShadowExtent};

use crate::device::Device;
use crate::error::{Result, refuse};
use crate::launch::Launch;
use crate::launch::arg::{Arg, Local, Value};
use crate::launch::entry::Parameter;
use crate::memory::buffer::Buffer;
use crate::memory::buffer::region::Region;

/// A stamp is changed in one step.
const EXTENSION: &str = "cl_khr_int64_base_atomics";

/// The most that a driver pads an object in local memory by.
const LOCAL_PADDING: u64 = 128;

/// The unit that shadows are made of.
type Pair = [u64; 2];

/// How the shadows of a launch lie, which the printed kernel must suit.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Shadowing {
    /// Some arguments overlap, and so share a shadow.
    has_overlaps: bool,
    /// Those of local memory do not fit there, and are in a buffer with room for every group.
    is_spilled: bool,
}

/// What the sanitizer needs for one kernel.
pub(super) struct Plans {
    checked: Arc<Checked>,
    /// For arguments that lie apart, and for those that may overlap.
    plans: [OnceLock<Arc<Sanitizer>>; 2],
}

/// The shadows of one launch.
#[derive(Default)]
pub(super) struct Shadows {
    buffers: Vec<Buffer<Pair>>,
    /// One for each parameter that [`parameters`] gives.
    arguments: Vec<Room>,
}

#[derive(Clone, Copy)]
enum Room {
    /// The memory needs no checks in this launch.
    None,
    /// The buffer at this index.
    Buffer(usize),
    /// This many bytes of local memory.
    Local(u64),
}

/// Refuses a device on which no kernel can be sanitized.
pub(super) fn check_device(device: &Device) -> Result<()> {
    let required = device.require_extension(EXTENSION);
    required.map_err(|error| error.about("the sanitizer"))
}

/// The parameters that a sanitized kernel takes after its own.
pub(super) fn parameters(sanitizing: &Sanitizing) -> impl Iterator<Item = Parameter> {
    let plan = &sanitizing.plan;
    (plan.global().chain(plan.local().take(1))).map(|shadow| Parameter {
        name: format!("shadow of {}", shadow.name).into(),
        ..Parameter::default()
    })
}

impl Plans {
    pub(super) fn new(checked: &Arc<Checked>) -> Self {
        Self {
            checked: Arc::clone(checked),
            plans: Default::default(),
        }
    }

    pub(super) fn get(&self, shadowing: Shadowing) -> Sanitizing {
        let make = || Arc::new(Sanitizer::new(&self.checked, shadowing.has_overlaps));
        Sanitizing {
            plan: Arc::clone(self.plans[usize::from(shadowing.has_overlaps)].get_or_init(make)),
            fits_local: !shadowing.is_spilled,
        }
    }

    /// What suits `launch`.
    #[cold]
    pub(super) fn choose(&self, launch: &Launch<'_>) -> Shadowing {
        let regions = || launch.args.iter().filter_map(region);
        let mut pairs = (regions().enumerate())
            .flat_map(|(index, one)| regions().take(index).map(move |other| (one, other)));
        let has_overlaps = pairs.any(|(one, other)| is_same(one, other));
        let arguments = launch.args.iter().filter_map(|arg| match arg.0 {
            Value::Local { .. } => Some(arg.0.bytes() + LOCAL_PADDING),
            _ => None,
        });
        let own = launch.limits.local_memory + arguments.sum::<u64>();
        let plan = self.get(Shadowing::default()).plan;
        let padding = LOCAL_PADDING * (1 + plan.local().count() as u64);
        let needed = local_bytes(&plan, launch).saturating_add(own + padding);
        Shadowing {
            has_overlaps,
            is_spilled: needed > launch.queue.device().local_memory(),
        }
    }
}

impl Shadowing {
    pub(super) const COUNT: usize = 4;

    pub(super) fn index(self) -> usize {
        2 * usize::from(self.has_overlaps) + usize::from(self.is_spilled)
    }
}

fn region<'a>(arg: &Arg<'a>) -> Option<&'a Region> {
    match arg.0 {
        Value::Memory(region, _) => Some(region),
        _ => None,
    }
}

/// Whether two arguments need one shadow. If they overlap and either is written, they are aliases
/// that start at the same byte.
fn is_same(one: &Region, other: &Region) -> bool {
    one.is_shared() && other.is_shared() && one.overlaps(other) && one.offset() == other.offset()
}

/// The size of the memory that `shadow` is for.
fn checked_bytes(shadow: &Shadow, launch: &Launch<'_>) -> u64 {
    match shadow.extent {
        ShadowExtent::Argument(index) => launch.args[index].0.bytes(),
        ShadowExtent::Bytes(bytes) => bytes,
    }
}

/// The size of the shadows of one group's local memory.
fn local_bytes(plan: &Sanitizer, launch: &Launch<'_>) -> u64 {
    let sizes = (plan.local()).map(|shadow| shadow.bytes(checked_bytes(shadow, launch)));
    sizes.fold(0, u64::saturating_add)
}

/// Whether two shadows are for one memory.
fn is_same_memory(one: &Shadow, other: &Shadow, launch: &Launch<'_>) -> bool {
    let [first, second] = [one, other].map(|shadow| match shadow.extent {
        ShadowExtent::Argument(index) => region(&launch.args[index]),
        ShadowExtent::Bytes(_) => None,
    });
    std::ptr::eq(one, other) || first.zip(second).is_some_and(|(a, b)| is_same(a, b))
}

impl Shadows {
    /// Makes them, cleared by the time that `launch` runs.
    #[cold]
    pub(super) fn new(sanitizing: &Sanitizing, launch: &Launch<'_>) -> Result<Self> {
        let plan = &sanitizing.plan;
        let (name, items) = (&launch.entry.name, launch.geometry.items() as u64);
        if items > MOST_SANITIZED_ITEMS {
            refuse!(
                TooLarge,
                "kernel `{name}` was given {items} work-items, but the sanitizer can tell only {MOST_SANITIZED_ITEMS} apart"
            );
        }
        let (global, mut shadows) = (Vec::from_iter(plan.global()), Self::default());
        // What each buffer is for, and its bytes.
        let mut needs = Vec::new();
        for (index, shadow) in global.iter().enumerate() {
            let is_same = |other: &&Shadow| is_same_memory(shadow, other, launch);
            let same = || global.iter().copied().filter(is_same);
            let room = match global[..index].iter().position(is_same) {
                Some(earlier) => shadows.arguments[earlier],
                None if same().any(|own| own.is_written) => {
                    let sizes = same().map(|own| own.bytes(checked_bytes(own, launch)));
                    needs.push((format!("`{}`", shadow.name), sizes.max().unwrap_or(0)));
                    Room::Buffer(needs.len() - 1)
                }
                None => Room::None,
            };
            shadows.arguments.push(room);
        }
        if plan.local().next().is_some() {
            let bytes = local_bytes(plan, launch);
            shadows.arguments.push(match sanitizing.fits_local {
                true => Room::Local(bytes),
                false => {
                    let group = (launch.geometry.local).map_or(1, |sizes| sizes.iter().product());
                    let groups = items / group as u64;
                    let what = format!("the local memory of {groups} groups");
                    needs.push((what, bytes.saturating_mul(groups)));
                    Room::Buffer(needs.len() - 1)
                }
            });
        }
        check_room(&needs, launch)?;
        for (what, bytes) in needs {
            let pairs = usize::try_from(bytes / size_of::<Pair>() as u64).unwrap_or(usize::MAX);
            let buffer = launch.queue.zeros(pairs);
            shadows.buffers.push(buffer.map_err(|error| {
                error.about(format_args!(
                    "the sanitizer needs {bytes} bytes to check {what} in kernel `{name}`"
                ))
            })?);
        }
        Ok(shadows)
    }

    /// The arguments of `launch`, and then these.
    #[cold]
    pub(super) fn after<'a>(&'a self, launch: &Launch<'a>) -> Vec<Arg<'a>> {
        let own = launch.args[..launch.entry.parameters.len()].iter().copied();
        let shadows = self.arguments.iter().map(|&room| match room {
            Room::None => Arg(Value::Null),
            Room::Buffer(index) => Arg::write(&self.buffers[index]),
            Room::Local(bytes) => {
                Arg::local(Local::<Pair>::new(bytes as usize / size_of::<Pair>()))
            }
        });
        own.chain(shadows).collect()
    }
}

/// Refuses shadows that cannot all be on the device. A driver may find that out only by crashing.
fn check_room(needs: &[(String, u64)], launch: &Launch<'_>) -> Result<()> {
    let (kernel, device) = (&launch.entry.name, launch.queue.device());
    let (name, limit) = (device.name(), device.max_allocation());
    if let Some((what, bytes)) = needs.iter().find(|need| need.1 > limit) {
        refuse!(
            TooLarge,
            "the sanitizer needs {bytes} bytes to check {what} in kernel `{kernel}`, but device `{name}` \
             allows {limit} in one buffer; check a smaller launch"
        );
    }
    let (total, limit) = (
        needs.iter().map(|need| need.1).sum::<u64>(),
        device.global_memory(),
    );
    if total > limit {
        refuse!(
            TooLarge,
            "the sanitizer needs {total} bytes to check kernel `{kernel}`, but device `{name}` has {limit}; \
             check a smaller launch"
        );
    }
    Ok(())
}
