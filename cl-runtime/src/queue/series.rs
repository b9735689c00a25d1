//! Several commands that stand for one.

use std::ptr;

use super::Queue;
use super::submit::Command;
use crate::driver::{Raw, created};
use crate::{Event, Result};

/// Commands that run one after another in the place of a single [`Command`].
pub(crate) struct Series<'a> {
    queue: &'a Queue,
    whole: Command,
    started: bool,
    /// The first and the latest part, if the whole is to have an event.
    events: Option<(Event, Event)>,
}

impl<'a> Series<'a> {
    pub(crate) fn new(queue: &'a Queue, whole: Command) -> Self {
        Self {
            queue,
            whole,
            started: false,
            events: None,
        }
    }

    /// Runs `enqueue`, which must enqueue the next part on the queue with the command it is given.
    pub(crate) fn push(&mut self, enqueue: impl FnOnce(Command) -> Result<()>) -> Result<()> {
        if self.whole.event.is_null() {
            // Only an in-order queue goes without events, and it keeps the parts in order itself.
            enqueue(self.whole)?;
        } else {
            let previous = self.events.as_ref().map(|(_, latest)| latest.as_raw());
            let mut part = self.whole;
            if let Some(previous) = &previous {
                (part.wait_count, part.wait_list) = (1, previous);
            }
            let event = self.queue.part(part, enqueue)?;
            let first = self.events.take().map(|(first, _)| first);
            self.events = Some((first.unwrap_or_else(|| event.clone()), event));
        }
        self.started = true;
        Ok(())
    }

    /// Whether any part is enqueued.
    pub(crate) fn has_started(&self) -> bool {
        self.started
    }

    /// Gives the whole its event.
    pub(crate) fn end(self) -> Result<()> {
        match &self.events {
            // SAFETY: a series lives within the call to which `submit` gave the command.
            Some((first, last)) => unsafe { self.whole.span(first, last) },
            None => Ok(()),
        }
    }
}

impl Queue {
    /// Enqueues a part of `whole` that waits for what it does, but never blocks.
    pub(super) fn part(
        &self,
        whole: Command,
        enqueue: impl FnOnce(Command) -> Result<()>,
    ) -> Result<Event> {
        let mut raw: Raw = ptr::null_mut();
        enqueue(Command {
            blocking: opencl_sys::CL_FALSE,
            event: &raw mut raw,
            first_event: ptr::null_mut(),
            ..whole
        })?;
        let raw = created("clEnqueue*", opencl_sys::CL_SUCCESS, raw)?;
        // SAFETY: a command that succeeds stores a new event of this queue.
        Ok(unsafe { Event::of_command(&self.lane, raw) })
    }
}

impl Command {
    /// Makes its event, if one is wanted, reach from the start of `first` to the end of `last`.
    ///
    /// # Safety
    ///
    /// The call to which `submit` gave the command must still be running.
    pub(super) unsafe fn span(self, first: &Event, last: &Event) -> Result<()> {
        // SAFETY: `submit` owns both places, and takes over the reference.
        unsafe {
            if !self.event.is_null() {
                *self.event = last.retain_raw()?;
            }
            if !self.first_event.is_null() {
                *self.first_event = Some(first.clone());
            }
        }
        Ok(())
    }
}
