//! Shortens a long wait list, where the driver takes the square of its length.

use opencl_sys as sys;

use super::Queue;
use crate::driver::command::Command;
use crate::driver::handle::Handle;
use crate::error::Result;
use crate::exec::event::Event;

const LONGEST: usize = 64;

impl Queue {
    /// A few events that complete when all of `waits` have.
    pub(super) fn shortened(&self, mut waits: Vec<Event>) -> Result<Vec<Event>> {
        if waits.len() <= LONGEST || !self.device().platform().quirks().searches_wait_lists {
            return Ok(waits);
        }
        let scratch = (self.context.raw()).create_buffer(sys::CL_MEM_READ_WRITE, 1)?;
        while waits.len() > LONGEST {
            let parts = waits.chunks(LONGEST).map(|part| self.join(part, &scratch));
            waits = parts.collect::<Result<_>>()?;
        }
        Ok(waits)
    }

    /// Fills `scratch`, a byte that nothing reads, after `events`. A marker would wait for the whole queue.
    fn join(&self, events: &[Event], scratch: &Handle) -> Result<Event> {
        let waits = &Vec::from_iter(events.iter().map(Event::waited));
        let after = Command {
            waits,
            ..self.lane.command()
        };
        self.lane
            .enqueue_with_event(after, |command| command.fill(scratch, &[0], 0, 1))
    }
}
