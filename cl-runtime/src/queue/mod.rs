//! Queues: where commands wait for a device.

mod builder;
mod fill;
mod on_device;
pub(crate) mod order;
mod past;
pub(crate) mod series;
pub(crate) mod staging;
pub(crate) mod submit;
mod transfer;

use std::ffi::c_void;
use std::sync::Arc;
use std::{fmt, ptr};

use opencl_sys as sys;

pub use builder::QueueBuilder;
pub use on_device::DeviceQueue;
use order::Domain;
use past::Past;
pub(crate) use transfer::same_length;

use crate::driver::info::query;
use crate::driver::{Handle, Kind, Raw, call, created, non_null};
use crate::error::refuse;
use crate::fault::ledger::Ledger;
use crate::profile::Track;
use crate::{Context, Device, Event, Result};

/// Sends transfers and launches to one device.
///
/// Commands that use the same memory take effect in the order in which the program made them,
/// whichever queues they are on. Clones are the same queue, and threads can share one.
/// Dropping the last clone waits for its commands.
#[derive(Clone)]
pub struct Queue {
    lane: Arc<Lane>,
    context: Context,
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
    domain: Arc<Domain>,
    /// The device's place in the context.
    device: usize,
    out_of_order: bool,
    profiling: bool,
    /// See [`Domain::take_ticket`].
    ticket: u32,
    past: Past,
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

    /// Wraps a `cl_command_queue`. The caller keeps its own reference.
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
        let lane = Arc::new(Lane {
            handle,
            domain,
            device,
            out_of_order,
            profiling,
            ticket,
            past: Past::default(),
            ledger: Ledger::new(out_of_order),
        });
        Self {
            owner: Arc::new(Owner {
                lane: Arc::clone(&lane),
                track,
            }),
            lane,
            context,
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
    pub fn finish(&self) -> Result<()> {
        self.reporting_faults(|| self.drain())
    }

    /// [`finish`](Self::finish) for the runtime's own waits, which leave faults to the user.
    pub(crate) fn drain(&self) -> Result<()> {
        self.lane.finish()?;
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
    let raw = non_null("queue", raw)?;
    // SAFETY: the caller vouches for `raw`, which keeps its context alive.
    unsafe {
        let ask = |key| query!(clGetCommandQueueInfo(raw, key));
        let context = Context::from_raw(ask(sys::CL_QUEUE_CONTEXT).handle()?)?;
        let device = ask(sys::CL_QUEUE_DEVICE).handle()?;
        let Some(device) = context
            .devices()
            .iter()
            .position(|ours| ours.as_raw() == device)
        else {
            refuse!(
                WrongContext,
                "the queue's device is not one of its context's devices"
            );
        };
        let properties = ask(sys::CL_QUEUE_PROPERTIES).value()?;
        let handle = Handle::retain(context.raw(), Kind::Queue, raw)?;
        Ok((context, handle, device, properties))
    }
}

impl Lane {
    #[inline]
    fn device(&self) -> &Device {
        &self.handle.context().devices()[self.device]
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

    pub(crate) fn flush(self: &Arc<Self>) -> Result<()> {
        // Oclgrind runs the commands inside `clFlush`, and so never returns while one is held back.
        if self.handle.context().may_hold() && self.device().platform().name() == "Oclgrind" {
            let lane = Arc::clone(self);
            self.handle
                .context()
                .after_user_events(move || drop(lane.flush_now()));
            return Ok(());
        }
        self.flush_now()
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFinish(self.handle.raw())) }
    }

    fn flush_now(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFlush(self.handle.raw())) }
    }

    /// `after` must hold live events of the same context.
    fn marker(self: &Arc<Self>, after: &[Raw]) -> Result<Event> {
        self.request_records();
        let list = if after.is_empty() {
            ptr::null()
        } else {
            after.as_ptr()
        };
        let mut raw = ptr::null_mut();
        // SAFETY: the queue and the listed events are live, and the new event is ours.
        unsafe {
            call!(clEnqueueMarkerWithWaitList(
                self.handle.raw(),
                after.len() as u32,
                list,
                &raw mut raw
            ))?;
            Ok(Event::of_command(
                self,
                created("clEnqueueMarkerWithWaitList", 0, raw)?,
            ))
        }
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
