//! Queues: where commands wait for a device.

mod backlog;
pub(crate) mod builder;
pub(crate) mod exit;
mod host_loan;
mod join;
pub(crate) mod on_device;
pub(crate) mod series;
pub(crate) mod submit;
pub(crate) mod untracked;

use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::c_void;
use std::fmt;
use std::sync::OnceLock;
use std::sync::{Arc, Mutex, Weak};

use opencl_sys as sys;

use backlog::Backlog;
use builder::QueueBuilder;
use untracked::Untracked;

use super::context::Context;
use super::event::Event;
use super::event::hold::QueueHold;
use super::fault::ledger::Ledger;
use super::order::Domain;
use crate::device::Device;
use crate::driver::command::{Command, Waited, take_turn};
use crate::driver::handle::{Handle, Kind, Raw};
use crate::error::{ErrorKind, Result, refuse};
use crate::profile::track::Track;
use crate::sync::lock;

/// Every live queue by its handle, so that adopting one of ours gives the same one back.
static LIVE: Mutex<BTreeMap<usize, Weak<Owner>>> = Mutex::new(BTreeMap::new());

/// Sends transfers and launches to one device.
///
/// Commands that use the same memory take effect in the order in which the program made them,
/// whichever queues they are on. Clones are the same queue, and threads can share one.
/// Dropping the last clone waits for its commands.
///
/// A command that does not block still waits when the device is far behind: by about 30,000
/// commands, or by 128 MiB of dropped memory that commands have yet to use. It never waits behind
/// a [`UserEvent`](crate::UserEvent).
#[derive(Clone)]
pub struct Queue {
    pub(crate) lane: Arc<Lane>,
    pub(crate) context: Context,
    owner: Arc<Owner>,
}

/// The part of a queue that goes with its last clone. The queue is finished then: a process that
/// exits under a running command crashes in the driver's threads.
struct Owner {
    lane: Arc<Lane>,
    /// Where a profiler collects the times of its commands.
    track: Option<Arc<Track>>,
}

impl Owner {
    fn collect_times(&self) {
        self.track.iter().for_each(|track| track.collect_ended());
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        // A forked child has nothing to finish, and may have a copy of the lock that nobody will open.
        if crate::driver::library::check_not_forked().is_err() {
            return;
        }
        // Another thread may have adopted the handle since the last clone went.
        if let Entry::Occupied(entry) = lock(&LIVE).entry(self.lane.handle.raw().addr())
            && entry.get().strong_count() == 0
        {
            entry.remove();
        }
        let (lane, track) = (Arc::clone(&self.lane), self.track.take());
        self.lane.handle.context().after_user_events(move || {
            lane.retire();
            track.iter().for_each(|track| track.collect_ended());
        });
    }
}

/// The part of a queue that events and allocations hold on to.
pub(crate) struct Lane {
    handle: Handle,
    pub(crate) domain: Arc<Domain>,
    /// The device's place in the context.
    device: usize,
    pub(crate) out_of_order: bool,
    profiling: bool,
    /// See [`Domain::take_ticket`].
    pub(crate) ticket: u32,
    /// Whether calls on it are made one at a time, and never block in the driver. See [`take_turn`].
    pub(crate) takes_turns: bool,
    /// Whether the process [waits for it](exit) when it exits.
    delays_exit: bool,
    pub(crate) untracked: Untracked,
    hold: QueueHold,
    pub(crate) backlog: Backlog,
    ledger: Ledger,
}

impl Queue {
    /// An in-order queue on the context's default device.
    pub fn new(context: &Context) -> Result<Self> {
        Self::builder(context).build()
    }

    /// Starts a queue on another device, or with profiling or out-of-order execution.
    pub fn builder(context: &Context) -> QueueBuilder {
        QueueBuilder::new(context)
    }

    /// Wraps a `cl_command_queue`. The caller keeps its own reference. If a `Queue` has that handle
    /// already, this gives a clone of it.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a live queue of the loaded OpenCL library. Commands
    /// enqueued through the raw handle are not tracked: on any queue but this one, in order, the
    /// caller must order them against ours.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller vouches for `raw`.
        let (context, handle, device, properties) = unsafe { adopt(raw) }?;
        if properties & sys::CL_QUEUE_ON_DEVICE != 0 {
            refuse!(
                InvalidInput,
                "this is an on-device queue; adopt it with `DeviceQueue::from_raw`"
            );
        }
        Ok(Self::assemble(context, handle, device, properties))
    }

    fn assemble(context: Context, handle: Handle, device: usize, properties: u64) -> Self {
        let (mut live, address) = (lock(&LIVE), handle.raw().addr());
        if let Some(owner) = live.get(&address).and_then(Weak::upgrade) {
            drop(live);
            let lane = Arc::clone(&owner.lane);
            return Self {
                lane,
                context,
                owner,
            };
        }
        let out_of_order = properties & sys::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0;
        let profiling = properties & sys::CL_QUEUE_PROFILING_ENABLE != 0;
        let domain = Arc::clone(context.domain());
        let ticket = if out_of_order {
            0
        } else {
            domain.take_ticket()
        };
        let recorder = context.recorder().filter(|_| profiling);
        let track = recorder.map(|recorder| recorder.track(device, &context.devices()[device]));
        let quirks = context.platform().quirks();
        let lane = Arc::new(Lane {
            takes_turns: out_of_order && quirks.out_of_order_races,
            delays_exit: quirks.crashes_at_exit,
            hold: QueueHold::default(),
            backlog: Backlog::default(),
            handle,
            domain,
            device,
            out_of_order,
            profiling,
            ticket,
            untracked: Untracked::default(),
            ledger: Ledger::new(out_of_order),
        });
        if lane.delays_exit {
            exit::register(&lane);
        }
        let owner = Arc::new(Owner {
            lane: Arc::clone(&lane),
            track,
        });
        live.insert(address, Arc::downgrade(&owner));
        Self {
            lane,
            context,
            owner,
        }
    }

    /// The `cl_command_queue`, valid while `self` lives.
    #[inline]
    pub fn as_raw(&self) -> *mut c_void {
        self.lane.handle.raw()
    }

    /// The `cl_command_queue` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        self.lane.handle.retain_raw()
    }

    /// The context that it belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The device that runs its commands.
    #[inline]
    pub fn device(&self) -> &Device {
        self.lane.device()
    }

    /// The place of [`device`](Self::device) among the context's devices.
    #[inline]
    pub(crate) fn device_index(&self) -> usize {
        self.lane.device
    }

    #[inline]
    pub(crate) fn lane(&self) -> &Arc<Lane> {
        &self.lane
    }

    /// Whether commands that share no memory may run in any order.
    pub fn is_out_of_order(&self) -> bool {
        self.lane.out_of_order
    }

    /// Whether its events have [timestamps](Event::timestamps).
    pub fn is_profiling(&self) -> bool {
        self.lane.profiling
    }

    /// Sends the commands so far to the device, without waiting for them.
    pub fn flush(&self) -> Result<()> {
        self.lane.flush()
    }

    /// Blocks until every command so far is complete.
    ///
    /// # Errors
    ///
    /// If launches on this queue have [faulted](crate::Fault) since it was last finished, it returns
    /// the first of those faults, once. The queue works on, and what they wrote stays poisoned.
    /// It also returns, once, that a [`UserEvent`](crate::UserEvent) which held the queue was dropped unset.
    pub fn finish(&self) -> Result<()> {
        self.reporting_faults(|| self.lane.hold.reporting(|| self.drain()))
    }

    /// [`finish`](Self::finish) for the runtime's own waits, which leave faults to the user.
    pub(crate) fn drain(&self) -> Result<()> {
        self.lane.finish()?;
        self.lane.backlog.close();
        self.owner.collect_times();
        Ok(())
    }
}

/// Retains a queue, and reads its context, its device's place there and its properties.
///
/// # Safety
///
/// `raw` must be null or a live queue.
unsafe fn adopt(raw: Raw) -> Result<(Context, Handle, usize, u64)> {
    // SAFETY: the caller's promise is the same.
    let (context, handle) = unsafe { Context::adopt("queue", Kind::Queue, raw) }?;
    let device = handle.info(sys::CL_QUEUE_DEVICE).handle()?;
    let Some(device) = (context.devices().iter()).position(|ours| ours.as_raw() == device) else {
        refuse!(
            WrongContext,
            "the queue's device is not one of its context's devices"
        );
    };
    let properties = handle.info(sys::CL_QUEUE_PROPERTIES).value()?;
    Ok((context, handle, device, properties))
}

impl Lane {
    #[inline]
    fn device(&self) -> &Device {
        &self.domain.devices()[self.device]
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.profiling
    }

    #[inline]
    pub(crate) fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub(crate) fn handle(&self) -> &Handle {
        &self.handle
    }

    #[inline]
    pub(crate) fn hold(&self) -> &QueueHold {
        &self.hold
    }

    /// A command on it that waits for nothing, does not block and has no event.
    #[inline]
    pub(crate) fn command(&self) -> Command<'_> {
        Command {
            takes_turn: self.takes_turns,
            ..Command::on(&self.handle)
        }
    }

    /// Has `enqueue` enqueue `command`, which is one of this queue's, without blocking and with an event.
    pub(crate) fn enqueue_with_event(
        self: &Arc<Self>,
        command: Command<'_>,
        enqueue: impl FnOnce(Command<'_>) -> Result<()>,
    ) -> Result<Event> {
        let event = OnceLock::new();
        enqueue(Command {
            blocking: false,
            event: Some(&event),
            first_event: None,
            ..command
        })?;
        let handle = event.into_inner().ok_or_else(submit::no_event)?;
        Ok(Event::of_command(self, handle, self.hold.current()))
    }

    fn can_flush(&self) -> bool {
        !(self.handle.context().may_hold() && self.device().platform().quirks().flush_blocks)
    }

    pub(crate) fn flush(self: &Arc<Self>) -> Result<()> {
        if self.can_flush() {
            return self.flush_now();
        }
        let lane = Arc::clone(self);
        (self.handle.context()).after_user_events(move || drop(lane.flush_now()));
        Ok(())
    }

    pub(crate) fn finish(self: &Arc<Self>) -> Result<()> {
        if !self.takes_turns {
            return self.handle.finish();
        }
        let end = self.plain_marker(&[])?;
        match end.wait_for_end() {
            // `clFinish` says nothing of commands that were cancelled.
            Err(error) if error.kind() == ErrorKind::CommandFailed => self.handle.finish(),
            waited => waited,
        }
    }

    fn flush_now(&self) -> Result<()> {
        let _turn = self.takes_turns.then(take_turn);
        self.handle.flush()
    }

    fn marker(self: &Arc<Self>, after: &[Waited<'_>]) -> Result<Event> {
        self.request_records();
        self.plain_marker(after)
    }

    /// A [`marker`](Self::marker) that does not cover the records of guarded launches.
    fn plain_marker(self: &Arc<Self>, waits: &[Waited<'_>]) -> Result<Event> {
        self.enqueue_with_event(
            Command {
                waits,
                ..self.command()
            },
            |command| command.marker(),
        )
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.domain.return_ticket(self.ticket);
    }
}

impl PartialEq for Queue {
    fn eq(&self, other: &Self) -> bool {
        self.as_raw() == other.as_raw()
    }
}

impl Eq for Queue {}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("device", &self.device().name())
            .field("out_of_order", &self.is_out_of_order())
            .field("profiling", &self.is_profiling())
            .finish()
    }
}
