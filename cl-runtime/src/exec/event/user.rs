//! Events that the host completes.

use crate::exec::queue::exit;
use std::sync::{Arc, Mutex};

use super::hold::Hold;
use super::{Event, Source};
use crate::driver::context::RawContext;
use crate::driver::event::EventStatus;
use crate::error::Result;
use crate::exec::context::Context;
use crate::sync::lock;

/// An event that the host sets, to hold commands back with [`Queue::wait_for`](crate::Queue::wait_for).
///
/// If it is dropped unset, as after `?` or a panic, its commands run all the same, so that nothing
/// waits forever. The next wait on each queue that it held then returns an error, as do the
/// events of those commands.
///
/// While a command waits for it, OpenCL forbids releasing anything of its context. What is dropped
/// meanwhile is kept, and the memory of buffers serves for new ones.
#[derive(Debug)]
#[must_use = "call `complete` on it; dropping it unset is reported as an error"]
pub struct UserEvent {
    event: Event,
    gate: Arc<Gate>,
    _context: Context,
}

/// What a user event shares with its [`Event`].
pub(super) struct Gate {
    stage: Mutex<Stage>,
    pub(super) hold: Hold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Unset,
    /// It is unset, a command may be waiting for it, and its context knows that.
    Awaited,
    Set,
}

impl Gate {
    /// Must come before a command can wait for it.
    pub(super) fn note_awaited(&self, context: &RawContext) {
        let mut stage = lock(&self.stage);
        if *stage == Stage::Unset {
            context.user_event_awaited();
            *stage = Stage::Awaited;
        }
    }
}

impl std::fmt::Debug for Gate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        lock(&self.stage).fmt(f)
    }
}

impl UserEvent {
    /// An unset event.
    pub fn new(context: &Context) -> Result<Self> {
        let handle = context.raw().create_user_event()?;
        let gate = Arc::new(Gate {
            stage: Mutex::new(Stage::Unset),
            hold: Hold::new(),
        });
        let event = Event::new(
            handle,
            Source::User(Arc::clone(&gate)),
            Some(gate.hold.clone()),
        );
        if context.platform().quirks().cancels_at_exit {
            exit::register_gate(Arc::downgrade(&event.0) as _);
        }
        Ok(Self {
            event,
            gate,
            _context: context.clone(),
        })
    }

    /// The event, to wait for.
    pub fn event(&self) -> Event {
        self.event.clone()
    }

    /// Lets the commands that wait for it run.
    pub fn complete(self) -> Result<()> {
        self.gate.hold.end(false);
        self.event.handle().complete().map(|()| self.note_set())
    }

    /// Ends the event with an error, which asks the driver to cancel the commands that wait for it.
    ///
    /// # Safety
    ///
    /// OpenCL leaves what then becomes of those commands, their queues and the context to the
    /// driver, so the caller must know that theirs copes. With no command waiting, all do. PoCL 3.1
    /// corrupts its memory unless each cancelled command is on a queue that was new when it was
    /// held back, and its event is still held. Intel's CPU runtime may run the commands regardless.
    /// rusticl may fail every later command of a queue that had one cancelled.
    ///
    /// From then on, the context's queues take no memory from its pool.
    pub unsafe fn fail(self) -> Result<()> {
        self.gate.hold.end(false);
        self.event.context().user_event_fails();
        // SAFETY: the caller's promise is the same.
        unsafe { self.event.handle().fail() }.map(|()| self.note_set())
    }

    fn note_set(&self) {
        let was = std::mem::replace(&mut *lock(&self.gate.stage), Stage::Set);
        if was == Stage::Awaited {
            self.event.context().user_event_set();
        }
    }
}

impl exit::Release for super::Inner {
    fn release(&self) {
        self.hold.iter().for_each(|hold| hold.end(true));
        // It may be set already.
        let _ = self.handle.complete();
    }
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        if *lock(&self.gate.stage) == Stage::Set {
            return;
        }
        // It may have been set through its raw handle.
        let status = self.event.handle().status();
        let has_failed = matches!(status, Ok(EventStatus::Failed(_)));
        let is_set = has_failed || matches!(status, Ok(EventStatus::Complete));
        // First, so that no wait can end without knowing.
        self.gate.hold.end(!is_set);
        if has_failed {
            self.event.context().user_event_fails();
        }
        if is_set {
            self.note_set();
        } else if let Err(error) = self.event.handle().complete().map(|()| self.note_set()) {
            tracing::warn!(%error, "a user event stays unset, so its context's objects are kept");
        }
    }
}
