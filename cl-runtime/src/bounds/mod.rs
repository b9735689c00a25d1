//! Decides whether a launch stays in bounds, from the table that the macro made for its kernel.
//!
//! Invariant: a launch that [`Bounds::check`] admits has, on a conforming driver, no access outside
//! its arguments and its own variables. `docs/soundness.md` has the argument.

mod inputs;

use std::fmt::Write;

use cl_syntax::table::{Case, Failure, Input, Quick};
use opencl_sys as sys;

use crate::error::refuse;
use crate::launch::{Entry, Launch};
use crate::{DeviceType, Error, ErrorKind, Program, Result};
use inputs::Inputs;

/// The bytes of private arrays that one work-item may have, or on a CPU one work-group. Drivers
/// keep them on a thread's stack, whose size they do not check.
const PRIVATE_BYTES: u64 = 1 << 20;

/// The most work-items in a group that the runtime picks, as powers of two, in order of preference.
const GROUP_BITS: [u32; 11] = [8, 7, 6, 5, 4, 3, 2, 1, 0, 9, 10];

/// What launches of one built kernel are checked against.
pub(crate) struct Bounds {
    /// The case that matches the driver's reading of the source, or else what the first assumed.
    case: std::result::Result<Case<'static>, &'static str>,
    quick: Option<Quick>,
    params: Box<[Option<i128>]>,
}

/// Why one choice of group does not do.
enum Refusal {
    Failed(Failure),
    /// The bytes of each work-item's arrays, which its group has no room for.
    Private(u64),
}

impl Bounds {
    /// Picks from `table` the case for `program`, which was built with these integer `params`.
    pub(crate) fn new(
        program: &Program,
        table: &'static [u8],
        params: Box<[Option<i128>]>,
    ) -> Result<Self> {
        let mut chosen = Err(Case::all(table).next().map_or("", |case| case.assumption()));
        for case in Case::all(table) {
            if case.marker().is_empty() || !has_kernel(program, case.marker())? {
                chosen = Ok(case);
                break;
            }
        }
        Ok(Self {
            case: chosen,
            quick: chosen.ok().as_ref().and_then(Quick::new),
            params,
        })
    }

    /// Whether the kernel does the same however its range is grouped or split.
    pub(crate) fn may_split(&self) -> bool {
        self.case.is_ok_and(|case| case.traits.splittable)
    }

    /// Refuses a launch that might leave its bounds. If that depends on a group size which is not
    /// given, this picks one.
    #[inline]
    pub(crate) fn check(&self, launch: &mut Launch<'_>) -> Result<()> {
        let case = match &self.case {
            Ok(case) if case.traits.described && launch.queue.device().address_bits() == 64 => case,
            _ => return Err(self.unknown(launch)),
        };
        if launch.geometry.is_empty() {
            return Ok(());
        }
        let is_open = launch.geometry.local.is_none();
        if !(is_open && case.traits.needs_group) {
            match self.admit(case, launch) {
                Ok(()) => return Ok(()),
                Err(Refusal::Private(_)) if is_open => {}
                Err(refusal) => return Err(self.explain(case, launch, refusal)),
            }
        }
        let mut first = None;
        for bits in GROUP_BITS {
            launch.geometry.local = Some(dividing_group(launch, bits));
            match self.admit(case, launch) {
                Ok(()) => return Ok(()),
                Err(refusal) => first = first.or(Some((refusal, launch.geometry))),
            }
        }
        let (refusal, geometry) =
            first.unwrap_or((Refusal::Failed(Failure::Undescribed), launch.geometry));
        launch.geometry = geometry;
        Err(self.explain(case, launch, refusal))
    }

    #[inline]
    fn admit(&self, case: &Case<'_>, launch: &Launch<'_>) -> std::result::Result<(), Refusal> {
        let inputs = Inputs {
            launch,
            params: &self.params,
        };
        let answer = |input| inputs.get(input);
        let private_bytes = match self.quick.as_ref().and_then(|quick| quick.check(answer)) {
            Some(bytes) => bytes,
            None => case.check(answer).map_err(Refusal::Failed)?,
        };
        match private_bytes {
            bytes @ 1.. if bytes.saturating_mul(stack_sharers(launch)) > PRIVATE_BYTES => {
                Err(Refusal::Private(bytes))
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn unknown(&self, launch: &Launch<'_>) -> Error {
        let cause = match self.case {
            Err("") => "its body is not understood".into(),
            Err(assumption) => format!(
                "it was analysed assuming `#if {assumption}`, which this driver finds false"
            ),
            Ok(case) if case.traits.described => "the device does not have 64-bit addresses".into(),
            Ok(case) if case.assumption().is_empty() => "its body is not understood".into(),
            Ok(case) => format!(
                "its body is not understood where `#if {}` holds",
                case.assumption()
            ),
        };
        let name = &launch.entry.name;
        Error::new(
            ErrorKind::Unsupported,
            format!(
                "kernel `{name}` has no safe `launch` here: {cause}; `launch_unchecked` still runs it"
            ),
        )
    }

    #[cold]
    fn explain(&self, case: &Case<'_>, launch: &Launch<'_>, refusal: Refusal) -> Error {
        let (mut kind, geometry) = (ErrorKind::OutOfBounds, &launch.geometry);
        let mut text = format!("kernel `{}` ", launch.entry.name);
        let _ = match refusal {
            Refusal::Failed(Failure::Check {
                index,
                value,
                limit,
            }) => {
                write!(text, "can {}", case.complaint(index, value, limit))
            }
            Refusal::Failed(Failure::Input(Input::WorkItem(..))) => {
                kind = ErrorKind::TooLarge;
                write!(text, "cannot be checked over a range that goes past 2^48")
            }
            Refusal::Failed(_) => write!(text, "cannot be checked with these arguments"),
            Refusal::Private(bytes) => {
                kind = ErrorKind::TooLarge;
                write!(
                    text,
                    "has {bytes} bytes of private arrays in each work-item"
                )
                .and_then(|()| match PRIVATE_BYTES / bytes {
                    0 => write!(text, ", but the limit is {PRIVATE_BYTES}"),
                    most => write!(text, ", so a group can have at most {most} on this device"),
                })
            }
        };
        let _ = write!(text, "\nrange {:?}", geometry.show(geometry.global));
        if let Some(local) = geometry.local {
            let _ = write!(text, " in groups of {:?}", geometry.show(local));
        }
        if geometry.offset != [0; 3] {
            let _ = write!(text, " at offset {:?}", geometry.show(geometry.offset));
        }
        let inputs = Inputs {
            launch,
            params: &self.params,
        };
        let mut named: Vec<_> = case.named_inputs().collect();
        named.sort_by_key(|&(_, input)| match input {
            Input::Value {
                argument, offset, ..
            } => (argument, offset),
            _ => (u16::MAX, 0),
        });
        for (name, input) in named {
            if let Some(value) = inputs.get(input) {
                let _ = write!(text, ", {name} = {}", value.low);
            }
        }
        Error::new(kind, text)
    }
}

/// Whether the program has this kernel on any of its devices.
fn has_kernel(program: &Program, name: &'static str) -> Result<bool> {
    match Entry::new(program, name.into(), Default::default()) {
        Ok(_) => Ok(true),
        Err(error) if error.is(sys::CL_INVALID_KERNEL_NAME) => Ok(false),
        Err(error) if error.is(sys::CL_INVALID_KERNEL_DEFINITION) => Ok(true),
        Err(error) => refuse!(
            Driver,
            "cannot tell how the driver read the source: {error}"
        ),
    }
}

/// How many work-items may have their private arrays on one stack.
fn stack_sharers(launch: &Launch<'_>) -> u64 {
    let items = match launch.geometry.local {
        _ if launch.queue.device().device_type() == DeviceType::Gpu => 1,
        Some(local) => local.iter().product(),
        None => launch.limits.max_group_size.min(launch.geometry.items()),
    };
    items as u64
}

/// A group of at most `2^bits` work-items that divides the range, about as high as it is wide.
fn dividing_group(launch: &Launch<'_>, bits: u32) -> [usize; 3] {
    let (global, widest) = (
        launch.geometry.global,
        launch.queue.device().max_group_dimensions(),
    );
    let mut room = launch.limits.max_group_size.min(1 << bits).max(1);
    let mut local = [1; 3];
    for axis in 0..3 {
        let sharing = 1 + global[axis + 1..].iter().filter(|&&size| size > 1).count() as u32;
        let share = if sharing == 1 {
            room
        } else {
            1 << room.ilog2().div_ceil(sharing)
        };
        let mut sizes = (1..=share.min(widest[axis]).min(global[axis])).rev();
        local[axis] = sizes
            .find(|&size| global[axis].is_multiple_of(size))
            .unwrap_or(1);
        room /= local[axis];
    }
    local
}
