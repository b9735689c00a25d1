//! Host memory that a device reaches directly, for the runtime's own use.

use std::ptr;
use std::sync::Arc;

use opencl_sys as sys;

use super::queue::{Lane, Queue};
use crate::driver::handle::Handle;
use crate::error::Result;

/// Drivers pin the memory behind a `CL_MEM_ALLOC_HOST_PTR` buffer. This one stays mapped, and serves
/// only as the host's side of reads and writes.
pub(crate) struct Block {
    pub(crate) start: *mut u8,
    memory: Handle,
    /// The queue that mapped it.
    lane: Arc<Lane>,
}

// SAFETY: it owns the mapping, which any thread may use or unmap.
unsafe impl Send for Block {}
// SAFETY: each part of the mapping has one owner, such as a `Chunks`, who answers for access to it.
unsafe impl Sync for Block {}

impl Block {
    /// The first of its bytes, which are mapped until it is dropped.
    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }

    /// Pins `bytes`. It waits for the queue's earlier commands.
    pub(crate) fn new(queue: &Queue, bytes: usize) -> Result<Self> {
        let context = queue.context();
        let flags = sys::CL_MEM_READ_WRITE | sys::CL_MEM_ALLOC_HOST_PTR;
        let memory = context.raw().create_buffer(flags, bytes)?;
        let mut start = ptr::null_mut();
        let mapped = queue
            .lane()
            .enqueue_with_event(queue.lane().command(), |command| {
                start = command.map(&memory, sys::CL_MAP_READ | sys::CL_MAP_WRITE, 0, bytes)?;
                Ok(())
            })?;
        let block = Self {
            start: start.cast(),
            memory,
            lane: Arc::clone(&queue.lane),
        };
        mapped.wait_for_end().map(|()| block)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `start` is the buffer's one mapping.
        let unmapped = unsafe { self.lane.command().unmap(&self.memory, self.start.cast()) };
        if let Err(error) = unmapped {
            tracing::warn!(%error, "staging memory could not be unmapped");
        }
        // A process must not exit under a running command.
        let lane = Arc::clone(&self.lane);
        (self.memory.context()).after_user_events(move || drop(lane.finish()));
    }
}
