//! Launches a kernel: checks the range and the arguments, binds them and enqueues it.
//!
//! Generated launchers and the dynamic `Kernel` both end here. On one in-order queue a launch
//! allocates nothing, queries nothing and creates no event.

pub(crate) mod arg;
mod bind;
pub(crate) mod checked;
mod constant;
pub(crate) mod entry;
mod geometry;
mod hidden;
pub(crate) mod kernel;
mod shared;
mod split;
mod validate;

use std::sync::Arc;

use arg::Arg;
use entry::Entry;
use geometry::Geometry;
use hidden::HiddenArgs;
use split::Splitter;

use crate::driver::command::{Command, Cuboid};
use crate::driver::handle::Handle;
use crate::error::{Result, refuse};
use crate::exec::event::Event;
use crate::exec::fault::report::Explain;
use crate::exec::fault::sheet::Slot;
use crate::exec::order::{Access, Touch};
use crate::exec::queue::Queue;
use crate::exec::queue::series::Series;
use crate::exec::queue::submit::Completion;
use crate::memory::pool::reclaim_after;
use crate::profile::Activity;
use crate::program::limits::KernelLimits;
use crate::range::NdRange;
use crate::sync::lock;

/// A launch that the device can run. Whether it stays in bounds is not yet known.
pub(crate) struct Launch<'a> {
    pub(crate) entry: &'a Entry,
    pub(crate) queue: &'a Queue,
    /// One for each parameter, all set.
    pub(crate) args: &'a [Arg<'a>],
    pub(crate) limits: &'a KernelLimits,
    pub(crate) geometry: Geometry,
    /// Whether the kernel cannot tell how its range is grouped or split.
    pub(crate) may_split: bool,
    /// Whether its arguments are borrowed, which shows that none is lent out.
    pub(crate) is_borrowed: bool,
    /// What a printed kernel takes after `args`. `None` for the user's own text.
    pub(crate) hidden: Option<HiddenArgs<'a>>,
    /// If it is set, the kernel's last parameters are `global uint *ring, uint slot`, and it records
    /// its first fault there.
    pub(crate) guards: Option<&'a Arc<dyn Explain>>,
}

impl Entry {
    /// Refuses what the driver would refuse, or get wrong, with an error that names the cause.
    #[inline]
    pub(crate) fn prepare<'a>(
        &'a self,
        queue: &'a Queue,
        range: NdRange,
        args: &'a [Arg<'a>],
    ) -> Result<Launch<'a>> {
        self.program.check_compilable(&self.name)?;
        self.prepare_within(self.limits_for(queue)?, queue, range, args, None)
    }

    /// What the kernel allows on the device of `queue`.
    #[inline]
    pub(crate) fn limits_for(&self, queue: &Queue) -> Result<&KernelLimits> {
        if queue.context() != self.context() {
            refuse!(
                WrongContext,
                "kernel `{}` was built in another context than the queue's",
                self.name
            );
        }
        self.limits_at(queue.device_index())
    }

    /// Like [`prepare`](Self::prepare), with the limits and the hidden arguments of a printed form.
    #[inline]
    pub(crate) fn prepare_within<'a>(
        &'a self,
        limits: &'a KernelLimits,
        queue: &'a Queue,
        range: NdRange,
        args: &'a [Arg<'a>],
        hidden: Option<HiddenArgs<'a>>,
    ) -> Result<Launch<'a>> {
        let geometry = Geometry::resolve(range, &self.name, limits, queue.device())?;
        let launch = Launch {
            entry: self,
            queue,
            args,
            limits,
            geometry,
            may_split: self.may_split,
            is_borrowed: true,
            hidden,
            guards: None,
        };
        launch.validate()?;
        Ok(launch)
    }

    /// Prepares and enqueues a launch. Returns an event if `completion` asks for one.
    ///
    /// # Safety
    ///
    /// As for [`Launch::enqueue`].
    #[inline]
    pub(crate) unsafe fn launch(
        &self,
        queue: &Queue,
        range: NdRange,
        args: &[Arg<'_>],
        completion: Completion,
    ) -> Result<Option<Event>> {
        let mut launch = self.prepare(queue, range, args)?;
        launch.settle_any_group(range);
        // SAFETY: the caller's promise is the same.
        unsafe { launch.enqueue(completion) }
    }
}

impl Launch<'_> {
    /// Chooses the powers of two that [`NdRange::any_group`] promises, if the kernel could tell.
    #[inline]
    pub(crate) fn settle_any_group(&mut self, range: NdRange) {
        if range.any_group && self.geometry.local.is_none() && !self.may_split {
            let room = self.limits.max_group_size.min(geometry::USUAL_GROUP);
            let group = (self.geometry).dividing_group(room, self.queue.device(), true);
            self.geometry.local = Some(group);
        }
    }

    /// Enqueues it. `completion` cannot be [`Completion::Blocking`].
    ///
    /// # Safety
    ///
    /// Each argument must have its parameter's type, and what is passed for writing must be
    /// borrowed exclusively or claimed. The kernel must stay within its arguments and write only those.
    /// With [`guards`](Self::guards), it may also use the one record that it is given.
    #[inline]
    pub(crate) unsafe fn enqueue(&self, completion: Completion) -> Result<Option<Event>> {
        if self.geometry.is_empty() {
            return (completion == Completion::Event)
                .then(|| self.queue.bare_marker())
                .transpose();
        }
        let mut started = false;
        // SAFETY: the caller's promise is the same.
        let mut submitted = unsafe { self.submit(completion, &mut started) };
        // Some drivers allocate a buffer only when a command first uses it.
        if !started && submitted.as_ref().is_err_and(reclaim_after) {
            // SAFETY: as above, and nothing has run.
            submitted = unsafe { self.submit(completion, &mut started) };
        }
        let submitted = submitted.map_err(|error| self.blame_constants(error));
        submitted.map_err(|error| error.about(format_args!("kernel `{}`", self.entry.name)))
    }

    /// Sets `started` if it fails after a piece of the range was enqueued.
    ///
    /// # Safety
    ///
    /// As for [`enqueue`](Self::enqueue).
    #[inline]
    unsafe fn submit(&self, completion: Completion, started: &mut bool) -> Result<Option<Event>> {
        let splitter = self.splitter();
        if self.may_overflow_groups() {
            let chosen = splitter.map(|splitter| splitter.group(&self.geometry));
            (self.geometry).check_group_count(self.geometry.local.or(chosen))?;
        }
        let kernel = self.entry.handle()?;
        let touches = self
            .args
            .iter()
            .filter_map(Arg::touch)
            .chain(
                self.hidden
                    .and_then(|hidden| Some(hidden.state?.touch(Access::Write))),
            )
            .map(Touch::by_kernel);
        let mut all_pieces = Ok(());
        let mut enqueue = |command: Command<'_>, slot: Option<Slot>| {
            if !self.is_borrowed {
                self.check_not_lent()?;
            }
            let mut bound = lock(&self.entry.arguments);
            // SAFETY: the caller vouches for the arguments.
            unsafe { self.bind(&mut bound) }?;
            if let Some(slot) = slot {
                // SAFETY: there is a slot only for a kernel with guards.
                unsafe { self.bind_slot(&mut bound, slot) }?;
            }
            // SAFETY: the lock is held, the caller vouches for the kernel over the whole range, and
            // one that may be split does the same in each work-item however it is grouped.
            let run = |piece: &Geometry, command: Command<'_>| unsafe {
                self.run(kernel, piece, command)
            };
            let Some(splitter) = splitter else {
                return run(&self.geometry, command);
            };
            let group = splitter.group(&self.geometry);
            if let Some(whole) = self.geometry.in_groups_of(group) {
                return run(&whole, command);
            }
            let mut series = Series::new(self.queue, command);
            all_pieces = splitter.split(self.geometry, group, &mut |piece| {
                series.push(|command| run(piece, command))
            });
            *started = series.has_started();
            // Later commands must wait for the pieces that were enqueued, even if the rest failed.
            if *started {
                series.end()
            } else {
                all_pieces.clone()
            }
        };
        let activity = Activity::kernel(&self.entry.name);
        let event = match self.guards {
            None => (self.queue).submit(activity, touches, completion, |command| {
                enqueue(command, None)
            }),
            Some(guards) => self.queue.submit_guarded(
                activity,
                touches,
                completion,
                (guards, self.geometry.dimensions),
                |command, slot| enqueue(command, Some(slot)),
            ),
        }?;
        all_pieces.map(|()| event)
    }

    /// What chooses the groups, unless they are settled or best left to the driver.
    #[inline]
    fn splitter(&self) -> Option<Splitter> {
        let (entry, geometry, device) = (self.entry, &self.geometry, self.queue.device());
        if geometry.local.is_some() || geometry.outgrows_ids(device) {
            return None;
        }
        if !self.may_split {
            (entry.grouping).warn_if_slow(&entry.name, geometry, self.limits);
            return None;
        }
        let splitter = Splitter::new(device, self.limits);
        (self.may_overflow_groups() || !entry.grouping.suits_driver(geometry, &splitter))
            .then_some(splitter)
    }

    #[inline]
    fn may_overflow_groups(&self) -> bool {
        self.geometry.items() > u32::MAX as usize
            && self.queue.device().platform().quirks().narrow_group_count
    }

    /// # Safety
    ///
    /// `kernel` must be the entry's. The arguments must be bound under the lock that is still held, and suit `geometry`.
    #[inline]
    unsafe fn run(&self, kernel: &Handle, geometry: &Geometry, command: Command) -> Result<()> {
        let Geometry {
            dimensions,
            global,
            offset,
            local,
        } = geometry;
        let range = Cuboid::new(*offset, *global);
        // SAFETY: the caller's promise is the same.
        unsafe { command.run(kernel, *dimensions, range, local.as_ref()) }
    }
}
