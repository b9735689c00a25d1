//! Safe launch: runs a kernel that the front end has printed, with guards on what is not proved.
//!
//! By a kernel's first launch on a device, its [`source`] is read as that driver reads it. Each
//! launch then gets a [`verdict`], which picks one of the kernel's [`variants`].
//!
//! Invariant: on a conforming driver, a launch made here touches nothing but its arguments and its
//! own variables, and writes no argument that is shared. `docs/soundness.md` has the argument.

mod inputs;
mod macros;
mod sanitizer;
pub(crate) mod source;
mod variants;
mod verdict;
mod write_only;

use std::sync::{Arc, OnceLock};

use cl_syntax::{Checked, Guards, PrivateMemory, Prover, Reason, Sanitizing};

use sanitizer::{Plans, Shadowing, Shadows};
use source::Source;
use variants::{Arrangement, Variant, Variants};

use super::Launch;
use super::arg::{Arg, Value};
use super::entry::Entry;
use super::hidden::HiddenArgs;
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::exec::access::KernelAccess;
use crate::exec::event::Event;
use crate::exec::order::Access;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::program::cache::Launches;
use crate::program::limits::KernelLimits;
use crate::range::NdRange;
use crate::sync::Lazy;

/// A kernel of a source that the front end can read.
pub(crate) struct CheckedKernel {
    /// The kernel as the driver built it from the user's text.
    entry: Entry,
    source: Arc<Source>,
    /// The fingerprint of the signature that its arguments were typed for.
    signature: u64,
    devices: OnDevices,
}

// A remembered `Error` has a boxed cause, which hides these. It is stored whole or not at all, and
// never changed, so no panic leaves it half made.
impl std::panic::UnwindSafe for CheckedKernel {}
impl std::panic::RefUnwindSafe for CheckedKernel {}

/// For each device of the context: a kernel there, or why it has no safe launch.
type OnDevices = Arc<[Lazy<Result<OnDevice>>]>;

/// A kernel as one device reads it.
struct OnDevice {
    checked: Arc<Checked>,
    /// The prover, and whether it needs the size of a group.
    prover: OnceLock<(Prover, bool)>,
    private_memory: PrivateMemory,
    /// What in it can tell the size of its group.
    sees_group: Option<Reason>,
    /// For each parameter, why it cannot take memory that is shared, if it cannot.
    writes: Box<[OnceLock<Option<Reason>>]>,
    /// For each parameter, why it cannot take memory that is write-only, if it cannot.
    reads: Box<[OnceLock<Option<Reason>>]>,
    variants: Variants,
    /// `None` unless the context sanitizes its launches.
    sanitizer: Option<Plans>,
}

impl OnDevice {
    fn new(checked: Checked, entry: &Entry) -> Self {
        let checked = Arc::new(checked);
        let sanitizer = (entry.context().is_sanitizing()).then(|| Plans::new(&checked));
        let mut private_memory = checked.private_memory();
        if let Some(plans) = &sanitizer {
            let kept = &mut private_memory.across_barriers;
            *kept = kept.saturating_add(plans.get(Shadowing::default()).plan.private_bytes());
        }
        let for_each_parameter = || entry.parameters.iter().map(|_| OnceLock::new()).collect();
        Self {
            private_memory,
            sees_group: checked.sees_group(),
            writes: for_each_parameter(),
            reads: for_each_parameter(),
            checked,
            prover: OnceLock::new(),
            variants: Variants::default(),
            sanitizer,
        }
    }

    /// How the variant for `arrangement` is sanitized, if it is.
    #[inline]
    fn sanitizing(&self, arrangement: Arrangement) -> Option<Sanitizing> {
        let shadowing = arrangement.shadows?;
        Some(self.sanitizer.as_ref()?.get(shadowing))
    }

    /// Says of a limit that was passed that the sanitizer has lowered it, if that may be so.
    #[cold]
    fn blame_sanitizer(&self, error: Error) -> Error {
        match self.sanitizer {
            Some(_) => error.about("with what the sanitizer adds"),
            None => error,
        }
    }

    /// Why the parameter at `position` cannot take memory that is shared, if it cannot.
    #[inline]
    fn writes(&self, position: usize) -> Option<&Reason> {
        let find = || (!self.checked.is_const(position)).then(|| self.checked.writes(position))?;
        self.writes[position].get_or_init(find).as_ref()
    }

    #[inline]
    fn prover(&self) -> &(Prover, bool) {
        self.prover.get_or_init(|| {
            let prover = Prover::new(self.checked.clone());
            let needs_group = prover.needs_group();
            (prover, needs_group)
        })
    }
}

impl CheckedKernel {
    /// `entry` must be a kernel of the program that has `source`.
    pub(crate) fn new(entry: Entry, source: &Arc<Source>, signature: u64) -> Self {
        Self {
            devices: source.on_devices(),
            source: Arc::clone(source),
            entry,
            signature,
        }
    }

    /// Like [`new`](Self::new), but it is analysed and printed once however often it is made. So
    /// `entry` and `signature` must come from `source` alone.
    pub(crate) fn shared(entry: Entry, source: &Arc<Source>, signature: u64) -> Self {
        Self {
            devices: source.shared_on_devices(&entry.name),
            ..Self::new(entry, source, signature)
        }
    }

    #[inline]
    pub(crate) fn entry(&self) -> &Entry {
        &self.entry
    }

    /// Where the kernel writes through its parameter at `position`, if it may on the device at `index`.
    pub(crate) fn writes(&self, index: usize, position: usize) -> Result<Option<String>> {
        let kernel = self.on_device(index)?.as_ref().ok();
        let reason = kernel.and_then(|kernel| kernel.writes(position));
        Ok(reason.map(|reason| self.source.text.listing.describe(reason)))
    }

    /// The outer error may pass, as when memory is short. The inner one is there to stay.
    #[inline]
    fn on_device(&self, index: usize) -> Result<&Result<OnDevice>> {
        self.devices[index].get_or_make(|| {
            let (name, device) = (&self.entry.name, &self.entry.context().devices()[index]);
            let checked = self.source.kernel(&self.entry, index, self.signature)?;
            let checked = checked.and_then(|checked| match crashes_on(device, &checked) {
                Some(cause) => Err(cause.into()),
                None => Ok(checked),
            });
            Ok(match checked {
                Ok(checked) => Ok(OnDevice::new(checked, &self.entry)),
                Err(cause) => Err(no_launch(name, &cause)),
            })
        })
    }

    /// What `launch` allows and uses on `device`, or if the kernel has none, `launch_unchecked`.
    pub(crate) fn limits(&self, device: &Device) -> Result<KernelLimits> {
        let (own, index) = (
            self.entry.limits(device)?,
            self.entry.context().index_of(device)?,
        );
        let Ok(kernel) = self.on_device(index)? else {
            return Ok(own);
        };
        let arrangement = Arrangement {
            shadows: kernel.sanitizer.as_ref().map(|_| Shadowing::default()),
            ..Arrangement::default()
        };
        let usual = (kernel.variants).usual(self, kernel, index, arrangement, Launches::Unknown)?;
        Ok(KernelLimits {
            max_group_size: usual
                .limits
                .max_group_size
                .min(verdict::largest_group(kernel.private_memory, device).max(1)),
            ..usual.limits
        })
    }

    /// Enqueues the printed kernel, unless a work-item is sure to fault.
    ///
    /// # Safety
    ///
    /// Each argument must have its parameter's type, and be held exclusively if it is written.
    #[inline]
    pub(crate) unsafe fn launch(
        &self,
        queue: &Queue,
        range: NdRange,
        args: &[Arg<'_>],
        completion: Completion,
    ) -> Result<Option<Event>> {
        // SAFETY: the caller vouches for the arguments. The variant has a guard wherever the verdict
        // does not prove that the kernel stays within them and writes none that is shared.
        self.admit(queue, range, args, |launch| unsafe {
            launch.enqueue(completion)
        })
    }

    /// Calls `then` with a launch of the variant that is safe for this range and these arguments.
    #[inline]
    pub(crate) fn admit<T>(
        &self,
        queue: &Queue,
        range: NdRange,
        args: &[Arg<'_>],
        then: impl FnOnce(&Launch<'_>) -> Result<T>,
    ) -> Result<T> {
        let (mut limits, index) = (*self.entry.limits_for(queue)?, queue.device_index());
        let kernel = self.on_device(index)?.as_ref().map_err(Error::clone)?;
        let mut is_lowered = false;
        loop {
            let hidden = Some(HiddenArgs::default());
            let mut launch = match (self.entry).prepare_within(&limits, queue, range, args, hidden)
            {
                Err(error) if is_lowered => return Err(kernel.blame_sanitizer(error)),
                prepared => prepared?,
            };
            if launch.geometry.is_empty() {
                return then(&launch);
            }
            self.check_group(kernel, range, &launch)?;
            self.check_shared(kernel, args)?;
            let mut arrangement = self.arrangement(kernel, &launch)?;
            let (rare, shadows, all_args);
            arrangement.shadows = (kernel.sanitizer.as_ref()).map(|plans| plans.choose(&launch));
            let variant = match verdict::judge(kernel, &self.source.text.listing, &mut launch)? {
                None => {
                    kernel
                        .variants
                        .usual(self, kernel, index, arrangement, Launches::Certain)?
                }
                Some(guards) => {
                    rare = kernel
                        .variants
                        .with(self, kernel, index, arrangement, &guards)?;
                    &*rare
                }
            };
            // Guards take registers and local memory. If that matters, the launch is settled anew.
            let own = &variant.limits;
            if own.max_group_size >= limits.max_group_size
                && own.local_memory <= limits.local_memory
            {
                if let Some(sanitizing) = kernel.sanitizing(arrangement) {
                    shadows = Shadows::new(&sanitizing, &launch)?;
                    all_args = shadows.after(&launch);
                    launch.args = &all_args;
                }
                return then(&variant.take_over(launch));
            }
            is_lowered = true;
            limits.max_group_size = limits.max_group_size.min(own.max_group_size);
            limits.local_memory = limits.local_memory.max(own.local_memory);
        }
    }

    /// Whether the proof settles all of a launch that does not depend on data. It builds nothing.
    pub(crate) fn is_proved(
        &self,
        queue: &Queue,
        range: NdRange,
        args: &[Arg<'_>],
    ) -> Result<bool> {
        let (kernel, launch) = self.prepare(queue, range, args)?;
        Ok((kernel.prover().0).is_usual(|input| inputs::answer(&launch, input)))
    }

    /// Enqueues the variant that has every guard, without asking the proof.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch), and a group's private memory must fit the device.
    pub(crate) unsafe fn launch_guarded(
        &self,
        queue: &Queue,
        range: NdRange,
        args: &[Arg<'_>],
    ) -> Result<()> {
        let (kernel, launch) = self.prepare(queue, range, args)?;
        let (index, arrangement) = (queue.device_index(), self.arrangement(kernel, &launch)?);
        let variant = (kernel.variants).with(self, kernel, index, arrangement, &Guards::all())?;
        // SAFETY: the caller vouches for the arguments, and the variant checks every access.
        unsafe { variant.take_over(launch).enqueue(Completion::Detached) }.map(drop)
    }

    /// The kernel on the queue's device, and a launch within the limits of the user's text.
    fn prepare<'a>(
        &'a self,
        queue: &'a Queue,
        range: NdRange,
        args: &'a [Arg<'a>],
    ) -> Result<(&'a OnDevice, Launch<'a>)> {
        let (limits, hidden) = (self.entry.limits_for(queue)?, Some(HiddenArgs::default()));
        let kernel = self.on_device(queue.device_index())?;
        let launch = (self.entry).prepare_within(limits, queue, range, args, hidden)?;
        Ok((kernel.as_ref().map_err(Error::clone)?, launch))
    }

    /// Refuses to choose a group size that the kernel can see, unless the caller says that any will do.
    #[inline]
    fn check_group(&self, kernel: &OnDevice, range: NdRange, launch: &Launch<'_>) -> Result<()> {
        if let Some(sight) = &kernel.sees_group
            && launch.geometry.local.is_none()
            && !range.any_group
            && launch.geometry.items() > 1
        {
            refuse!(
                InvalidRange,
                "kernel `{}` {}, so its result may depend on the size of its groups, and none was given\n\
                 give one with `NdRange::new({:?}).local(..)` or `reqd_work_group_size`; \
                 if any power of two will do, use `.any_group()`, or `.round_up()` if it ignores extra work-items",
                self.entry.name,
                self.source.text.listing.describe(sight),
                range.global
            );
        }
        Ok(())
    }

    /// Refuses a kernel that may write an argument which is shared. The macro has shown `read_only`
    /// only for the `param`s and the arms of an `#if` that it read.
    #[inline]
    fn check_shared(&self, kernel: &OnDevice, args: &[Arg<'_>]) -> Result<()> {
        for (position, arg) in args.iter().take(kernel.writes.len()).enumerate() {
            if let Value::Memory(region, Access::Write) = arg.0
                && region.root().usage().permissions().kernel == KernelAccess::WriteOnly
            {
                self.check_unread(kernel, position)?;
            }
            if let Value::Memory(_, Access::Read) = arg.0
                && let Some(reason) = kernel.writes(position)
            {
                refuse!(
                    Unsupported,
                    "argument `{}` of kernel `{}` is `read_only`, but with this device and these `param`s {}",
                    self.entry.parameters[position].name,
                    self.entry.name,
                    self.source.text.listing.describe(reason)
                );
            }
        }
        Ok(())
    }

    /// How the arguments lie in their allocations.
    #[inline]
    fn arrangement(&self, kernel: &OnDevice, launch: &Launch<'_>) -> Result<Arrangement> {
        let mut arrangement = Arrangement::default();
        for (position, (arg, parameter)) in
            launch.args.iter().zip(&self.entry.parameters).enumerate()
        {
            let Value::Memory(region, _) = arg.0 else {
                continue;
            };
            arrangement.has_aliases |= region.is_shared();
            if region.offset() == 0 || parameter.constant {
                continue;
            }
            arrangement.has_views = true;
            let align = kernel.checked.alignment(position).unwrap_or(1);
            if !(region.offset() as u64).is_multiple_of(align) {
                refuse!(
                    InvalidArgument,
                    "argument `{}` of kernel `{}` starts at byte {}, but its elements must be aligned to {align}",
                    parameter.name,
                    self.entry.name,
                    region.offset()
                );
            }
        }
        Ok(arrangement)
    }

    /// Enqueues the user's own text. A kernel with variables at program scope is printed without
    /// guards instead, since it must share them with the printed ones.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch), and the kernel must have no undefined behaviour.
    #[inline]
    pub(crate) unsafe fn launch_unchecked(
        &self,
        queue: &Queue,
        range: NdRange,
        args: &[Arg<'_>],
        completion: Completion,
    ) -> Result<Option<Event>> {
        let (mut launch, index) = (
            self.entry.prepare(queue, range, args)?,
            queue.device_index(),
        );
        let mut printed: Option<Arc<Variant>> = None;
        if (launch.geometry.local.is_none() || self.source.may_have_state())
            && let Ok(kernel) = self.on_device(index)?
        {
            self.check_group(kernel, range, &launch)?;
            launch.may_split = kernel.checked.is_splittable();
            if kernel.checked.has_state() {
                let arrangement = self.arrangement(kernel, &launch)?;
                printed = Some(kernel.variants.with(
                    self,
                    kernel,
                    index,
                    arrangement,
                    &Guards::none(),
                )?);
            }
        }
        launch.settle_any_group(range);
        if let Some(variant) = &printed {
            launch = variant.take_over(launch);
        }
        // SAFETY: the caller's promise is the same.
        unsafe { launch.enqueue(completion) }
    }
}

/// The error of a kernel that has no safe launch.
pub(crate) fn no_launch(kernel: &str, cause: &str) -> Error {
    Error::new(
        ErrorKind::Unsupported,
        format!(
            "kernel `{kernel}` has no safe `launch` here: {cause}; `launch_unchecked` still runs it"
        ),
    )
}

/// What in a kernel would crash the driver of `device` even though it is defined.
fn crashes_on(device: &Device, kernel: &Checked) -> Option<&'static str> {
    (device.platform().quirks().image_buffer_write_crashes && kernel.writes_image_buffer())
        .then_some("this driver crashes on a write to an `image1d_buffer_t`")
}
