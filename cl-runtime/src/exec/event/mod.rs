//! Events: the progress of one command.

mod future;
pub(crate) mod hold;
pub(crate) mod user;
mod watcher;
pub(crate) mod worker;

use std::ffi::c_void;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Waker;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use opencl_sys as sys;

use hold::Hold;
use user::Gate;

use super::context::Context;
use super::fault::suspects::Suspects;
use super::queue::Lane;
use crate::driver::command::Waited;
use crate::driver::context::RawContext;
use crate::driver::event::EventStatus;
use crate::driver::failure::Failure;
use crate::driver::handle::{Handle, Kind};
use crate::error::{Error, ErrorKind, Result};
use crate::profile::timed::{Timed, Timestamps};

/// The progress of a command. Wait for it, `.await` it on any executor, or have it call back.
///
/// Each of those returns the [fault](crate::Fault) of a launch that the event covers: its own, one
/// that poisoned what the command reads, or for a [marker](crate::Queue::marker) any before it.
///
/// Clones are the same event. Dropping one does not stop the command.
#[derive(Clone)]
pub struct Event(Arc<Inner>);

struct Inner {
    handle: Handle,
    source: Source,
    /// The user events that it stands behind.
    hold: Option<Hold>,
    /// The first part of a command that was enqueued in several. `handle` is the last.
    first: OnceLock<Event>,
    /// The guarded launches that it covers, if there are any.
    suspects: OnceLock<Suspects>,
    /// The tasks that await it. While there are any, the watcher knows.
    wakers: Mutex<Vec<Waker>>,
}

/// What must be flushed for the event to complete.
enum Source {
    Lane(Arc<Lane>),
    /// The queue of an adopted event.
    Foreign(Handle),
    User(Arc<Gate>),
    Host,
}

impl Event {
    fn new(handle: Handle, source: Source, hold: Option<Hold>) -> Self {
        Self(Arc::new(Inner {
            handle,
            hold,
            source,
            first: OnceLock::new(),
            suspects: OnceLock::new(),
            wakers: Mutex::default(),
        }))
    }

    /// `handle` must be the event of a command on `lane`, which stands behind `hold`.
    pub(crate) fn of_command(lane: &Arc<Lane>, handle: Handle, hold: Option<Hold>) -> Self {
        Self::new(handle, Source::Lane(Arc::clone(lane)), hold)
    }

    /// Makes it stand for all from the start of `first` on.
    pub(crate) fn begin_with(&self, first: Self) {
        let _ = self.0.first.set(first);
    }

    /// Makes a new event return the faults of `suspects`.
    pub(crate) fn depend_on(&self, suspects: Suspects) {
        if !suspects.is_empty() {
            let _ = self.0.suspects.set(suspects);
        }
    }

    pub(crate) fn suspects(&self) -> Option<&Suspects> {
        self.0.suspects.get()
    }

    /// An event of no queue, such as one made from another API's fence.
    pub(crate) fn of_host(handle: Handle) -> Self {
        Self::new(handle, Source::Host, None)
    }

    /// Wraps a `cl_event`. The caller keeps its own reference.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a live event of the loaded OpenCL library whose
    /// queue is live too. If it is, or waits for, a user event of another library, that event must
    /// be set to complete before anything of its context is dropped.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller vouches for `raw` and its queue, which keep their context alive.
        unsafe {
            let (context, handle) = Context::adopt("event", Kind::Event, raw)?;
            let source = match handle.info(sys::CL_EVENT_COMMAND_QUEUE).handle()? {
                queue if queue.is_null() => Source::Host,
                queue => Source::Foreign(Handle::retain(context.raw(), Kind::Queue, queue)?),
            };
            Ok(Self::new(handle, source, None))
        }
    }

    /// The `cl_event`, valid while `self` lives.
    pub fn as_raw(&self) -> *mut c_void {
        self.note_awaited();
        self.0.handle.raw()
    }

    /// The `cl_event` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        self.note_awaited();
        self.0.handle.retain_raw()
    }

    pub(crate) fn handle(&self) -> &Handle {
        &self.0.handle
    }

    /// What stands for it in a wait list.
    pub(crate) fn waited(&self) -> Waited<'_> {
        self.note_awaited();
        Waited::new(&self.0.handle)
    }

    /// Must come before a command can wait for it. Whoever has its handle may enqueue one.
    pub(crate) fn note_awaited(&self) {
        if let Source::User(gate) = &self.0.source {
            gate.note_awaited(self.context());
        }
    }

    /// The queue of its command, if that is one of ours.
    pub(crate) fn lane(&self) -> Option<&Arc<Lane>> {
        match &self.0.source {
            Source::Lane(lane) => Some(lane),
            _ => None,
        }
    }

    /// Whether its command is on `lane`.
    pub(crate) fn is_on(&self, lane: &Arc<Lane>) -> bool {
        self.lane().is_some_and(|ours| Arc::ptr_eq(ours, lane))
    }

    pub(crate) fn context(&self) -> &RawContext {
        self.0.handle.context()
    }

    pub(crate) fn hold(&self) -> Option<&Hold> {
        self.0.hold.as_ref()
    }

    /// Whether it waits for a user event of ours that is unset.
    pub(crate) fn is_held(&self) -> bool {
        self.hold().is_some_and(Hold::is_active)
    }

    /// How far the command has come. A command may stay queued until its queue is flushed. A launch
    /// that faults is complete all the same.
    pub fn status(&self) -> Result<EventStatus> {
        Ok(match (self.0.handle.status()?, self.0.first.get()) {
            (EventStatus::Queued | EventStatus::Submitted, Some(first)) => match first.status()? {
                EventStatus::Complete => EventStatus::Running,
                status => status,
            },
            (status, _) => status,
        })
    }

    /// Whether the command is done, or the error or fault that it ended with. It flushes the
    /// command's queue, so asking again and again ends.
    pub fn is_complete(&self) -> Result<bool> {
        if !self.poll_for_end()? || self.unread_records()?.is_some() {
            return Ok(false);
        }
        self.verdict().map(|()| true)
    }

    /// A read, sent on its way, that must end before the event's faults are known.
    fn unread_records(&self) -> Result<Option<Self>> {
        let read = self.suspects().map_or(Ok(None), Suspects::poll)?;
        read.iter().try_for_each(Self::flush)?;
        Ok(read)
    }

    fn verdict(&self) -> Result<()> {
        if let Some(hold) = self.hold() {
            hold.verdict(self.lane().map(|lane| lane.hold()))?;
        }
        self.suspects().map_or(Ok(()), Suspects::verdict)
    }

    /// [`is_complete`](Self::is_complete) for the runtime's own use: a fault is no error.
    pub(crate) fn poll_for_end(&self) -> Result<bool> {
        if self.has_ended()? {
            return Ok(true);
        }
        self.flush()?;
        self.has_ended()
    }

    fn has_ended(&self) -> Result<bool> {
        match self.0.handle.status()? {
            EventStatus::Failed(status) => {
                let message =
                    format!("the command, or one that it waited for, failed with {status}");
                Err(Error::new(ErrorKind::CommandFailed, message).with_status(Some(status)))
            }
            status => Ok(status == EventStatus::Complete),
        }
    }

    /// Refuses an event that was cancelled: PoCL never starts, nor fails, a command that is told
    /// to wait for one.
    pub(crate) fn check_not_failed(&self) -> Result<()> {
        if self.context().may_cancel() {
            self.has_ended()?;
        }
        Ok(())
    }

    /// Blocks until the command is done.
    pub fn wait(&self) -> Result<()> {
        self.wait_for_end()?;
        self.verdict()
    }

    /// [`wait`](Self::wait) for the runtime's own use: a fault is no error.
    pub(crate) fn wait_for_end(&self) -> Result<()> {
        if self.lane().is_some_and(|lane| lane.takes_turns) {
            self.wait_outside_driver()?;
        }
        let waited = self.0.handle.wait();
        // The status says why a command failed, and some drivers say that it did nowhere else.
        self.has_ended()?;
        waited
    }

    /// Looks at the status until it has ended, ever less often.
    fn wait_outside_driver(&self) -> Result<()> {
        const EAGER: Duration = Duration::from_micros(200);
        const LONGEST_NAP: Duration = Duration::from_millis(1);
        self.flush()?;
        let start = Instant::now();
        while !self.has_ended()? {
            match start.elapsed() {
                waited if waited < EAGER => thread::yield_now(),
                waited => thread::sleep(LONGEST_NAP.min(waited / 16)),
            }
        }
        Ok(())
    }

    /// Whether the command has ended, well or not. It flushes the command's queue.
    pub(crate) fn is_over(&self) -> bool {
        self.poll_for_end().unwrap_or(true)
    }

    /// Waits until it [is over](Self::is_over), and says if that was by `deadline`. It sleeps between
    /// looks, since no wait of OpenCL's can be given up.
    pub(crate) fn is_over_by(&self, deadline: Instant) -> bool {
        const NAP: Duration = Duration::from_micros(200);
        while !self.is_over() {
            if Instant::now() > deadline {
                return false;
            }
            thread::sleep(NAP);
        }
        true
    }

    /// Blocks until all of `events`, of any contexts, have ended. Returns the first failure.
    pub fn wait_all(events: &[Event]) -> Result<()> {
        let flushed = events.iter().try_for_each(Self::flush);
        events.iter().map(Self::wait).fold(flushed, Result::and)
    }

    /// Waits for the command and gives its times. Its queue must be
    /// [profiling](crate::QueueBuilder::profiling).
    pub fn timestamps(&self) -> Result<Timestamps> {
        let times = self.times()?;
        self.verdict().map(|()| times)
    }

    /// [`timestamps`](Self::timestamps) for the runtime's own use: a fault is no error.
    pub(crate) fn times(&self) -> Result<Timestamps> {
        self.wait_for_end()?;
        let first = self.0.first.get().unwrap_or(self);
        let time = |event: &Self, key| match event.0.handle.timestamp(key) {
            Err(error) if error.is(Failure::NoTimestamps) => Err(no_timestamps()),
            nanos => nanos.map(Duration::from_nanos),
        };
        if matches!(&self.0.source, Source::Lane(lane) if !lane.is_profiling()) {
            return Err(no_timestamps());
        }
        Ok(Timestamps {
            queued: time(first, sys::CL_PROFILING_COMMAND_QUEUED)?,
            submitted: time(first, sys::CL_PROFILING_COMMAND_SUBMIT)?,
            start: time(first, sys::CL_PROFILING_COMMAND_START)?,
            end: time(self, sys::CL_PROFILING_COMMAND_END)?,
        })
    }

    /// Calls `callback` when the command has ended, with its outcome.
    ///
    /// Callbacks run one after another on a thread of this crate, never inside the driver, so one
    /// may use OpenCL freely. A panic in one ends only that callback. One that blocks delays the rest.
    pub fn on_complete(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        let event = self.clone();
        self.on_end(move |outcome| callback(outcome.and_then(|()| event.verdict())))
    }

    /// [`on_complete`](Self::on_complete) for the runtime's own use: a fault is no error.
    pub(crate) fn on_end(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        self.flush()?;
        watcher::watch(self, |event| {
            worker::run(move || callback(event.wait_for_end()))
        })
    }

    pub(crate) fn flush(&self) -> Result<()> {
        match &self.0.source {
            Source::Lane(lane) => lane.flush(),
            Source::Foreign(queue) => queue.flush(),
            Source::User(_) | Source::Host => Ok(()),
        }
    }
}

fn no_timestamps() -> Error {
    let message = "this event has no timestamps; make its queue with `Queue::builder(&context).profiling(true)`";
    Error::new(ErrorKind::Unsupported, message)
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("handle", &self.0.handle)
            .field("status", &self.status().ok())
            .finish()
    }
}

impl Timed for Event {
    fn has_ended(&self) -> bool {
        !matches!(
            self.status(),
            Ok(EventStatus::Queued | EventStatus::Submitted | EventStatus::Running)
        )
    }

    fn wait(&self) {
        let _ = self.wait_for_end();
    }

    fn times(&self) -> Option<Timestamps> {
        Self::times(self).ok()
    }
}
