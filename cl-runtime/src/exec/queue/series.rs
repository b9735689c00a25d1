//! Several commands that stand for one.

use super::Queue;
use crate::driver::command::Command;
use crate::error::Result;
use crate::exec::event::Event;

/// Commands that run one after another in the place of a single [`Command`].
pub(crate) struct Series<'a> {
    queue: &'a Queue,
    whole: Command<'a>,
    started: bool,
    /// The first and the latest part, if the whole is to have an event.
    events: Option<(Event, Event)>,
}

impl<'a> Series<'a> {
    pub(crate) fn new(queue: &'a Queue, whole: Command<'a>) -> Self {
        Self {
            queue,
            whole,
            started: false,
            events: None,
        }
    }

    /// Runs `enqueue`, which must enqueue the next part on the queue with the command it is given.
    pub(crate) fn push(&mut self, enqueue: impl FnOnce(Command) -> Result<()>) -> Result<()> {
        if self.whole.event.is_none() {
            // Only an in-order queue goes without events, and it keeps the parts in order itself.
            enqueue(self.whole)?;
        } else {
            let previous = self.events.as_ref().map(|(_, latest)| [latest.waited()]);
            let waits = previous
                .as_ref()
                .map_or(self.whole.waits, |previous| previous);
            let event = (self.queue.lane()).enqueue_with_event(
                Command {
                    waits,
                    ..self.whole
                },
                enqueue,
            )?;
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
            Some((first, last)) => self.whole.span(first.handle(), last.handle()),
            None => Ok(()),
        }
    }
}
