//! Shortens a long wait list, where the driver takes the square of its length.

use std::ptr;

use opencl_sys as sys;

use super::Queue;
use super::submit::{Command, enqueue};
use crate::driver::{Handle, Kind, Raw, create};
use crate::{Event, Result};

const LONGEST: usize = 64;

impl Queue {
    /// A few events that complete when all of `waits` have.
    pub(super) fn shortened(&self, mut waits: Vec<Event>) -> Result<Vec<Event>> {
        if waits.len() <= LONGEST || !self.device().platform().quirks().searches_wait_lists {
            return Ok(waits);
        }
        // SAFETY: the context is live, there is no host pointer, and the new buffer is ours.
        let scratch = unsafe {
            let (context, flags) = (self.context.raw(), sys::CL_MEM_READ_WRITE);
            let raw = create!(clCreateBuffer(context.raw(), flags, 1, ptr::null_mut()))?;
            Handle::own(context, Kind::Memory, raw)
        };
        while waits.len() > LONGEST {
            let parts = waits.chunks(LONGEST).map(|part| self.join(part, &scratch));
            waits = parts.collect::<Result<_>>()?;
        }
        Ok(waits)
    }

    /// Fills `scratch`, a byte that nothing reads, after `events`. A marker would wait for the whole queue.
    fn join(&self, events: &[Event], scratch: &Handle) -> Result<Event> {
        let list: Vec<Raw> = events.iter().map(Event::as_raw).collect();
        let after = Command {
            wait_count: list.len() as u32,
            wait_list: list.as_ptr(),
            ..Command::ALONE
        };
        let pattern = ptr::from_ref(&0u8).cast();
        // SAFETY: the buffer holds the one byte, and it and the events are live and of the queue's context.
        self.part(after, |command| unsafe {
            enqueue!(
                command,
                clEnqueueFillBuffer(self.as_raw(), scratch.raw(), pattern, 1, 0, 1)
            )
        })
    }
}
