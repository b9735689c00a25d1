//! The pinned memory through which one thread stages its pieces.

use std::sync::Arc;
use std::{ptr, slice};

use opencl_sys as sys;

use crate::driver::{Handle, Kind, call, create};
use crate::queue::Lane;
use crate::queue::submit::Command;
use crate::{Queue, Result};

/// The size of one chunk.
pub(super) const CHUNK: usize = 2 << 20;

/// Pinning has a fixed cost too, so it is done for this many threads at a time.
pub(super) const THREADS_PER_BLOCK: usize = 4;

/// Two chunks, so that the host copies one while the device moves the other.
pub(super) struct Chunks {
    block: Arc<Block>,
    /// The place in the block of these two, which no other `Chunks` has.
    offset: usize,
}

/// Drivers pin the memory behind a `CL_MEM_ALLOC_HOST_PTR` buffer. This one stays mapped, and serves
/// only as the host's side of reads and writes.
pub(crate) struct Block {
    start: *mut u8,
    memory: Handle,
    /// The queue that mapped it.
    lane: Arc<Lane>,
}

// SAFETY: it owns the mapping, which any thread may use or unmap.
unsafe impl Send for Block {}
// SAFETY: each part of the mapping has one owner, such as a `Chunks`, who answers for access to it.
unsafe impl Sync for Block {}

impl Chunks {
    /// Pins chunks for [`THREADS_PER_BLOCK`] threads.
    pub(super) fn pin(queue: &Queue) -> Result<impl Iterator<Item = Self>> {
        let block = Arc::new(Block::new(queue, THREADS_PER_BLOCK * 2 * CHUNK)?);
        Ok((0..THREADS_PER_BLOCK).map(move |thread| Self {
            block: Arc::clone(&block),
            offset: thread * 2 * CHUNK,
        }))
    }

    /// The first chunk for an even `turn`, and the second for an odd one.
    ///
    /// # Safety
    ///
    /// No command that is still running may use that chunk.
    pub(super) unsafe fn get(&mut self, turn: usize) -> &mut [u8] {
        let offset = self.offset + turn % 2 * CHUNK;
        // SAFETY: the driver's mapping holds this chunk, which only `self` reaches.
        unsafe { slice::from_raw_parts_mut(self.block.start.add(offset), CHUNK) }
    }
}

impl Block {
    /// The first of its bytes, which are mapped until it is dropped.
    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }

    /// Pins `bytes`. It waits for the queue's earlier commands.
    pub(crate) fn new(queue: &Queue, bytes: usize) -> Result<Self> {
        let context = queue.context();
        let flags = sys::CL_MEM_READ_WRITE | sys::CL_MEM_ALLOC_HOST_PTR;
        // SAFETY: the context is live, there is no host pointer, and the new buffer is ours.
        let memory = unsafe {
            let raw = create!(clCreateBuffer(
                context.as_raw(),
                flags,
                bytes,
                ptr::null_mut()
            ))?;
            Handle::own(context.raw(), Kind::Memory, raw)
        };
        let mut start = ptr::null_mut();
        // SAFETY: the buffer is live and holds `bytes`. The list is empty.
        let mapped = queue.part(Command::ALONE, |command| unsafe {
            start = create!(clEnqueueMapBuffer(
                queue.as_raw(),
                memory.raw(),
                command.blocking,
                sys::CL_MAP_READ | sys::CL_MAP_WRITE,
                0,
                bytes,
                command.wait_count,
                command.wait_list,
                command.event
            ))?;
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
        // SAFETY: the queue and the buffer are live, and `start` is its one mapping.
        let unmapped = unsafe {
            call!(clEnqueueUnmapMemObject(
                self.lane.handle.raw(),
                self.memory.raw(),
                self.start.cast(),
                0,
                ptr::null(),
                ptr::null_mut()
            ))
        };
        if let Err(error) = unmapped {
            tracing::warn!(%error, "staging memory could not be unmapped");
        }
        // A process must not exit under a running command.
        let lane = Arc::clone(&self.lane);
        (self.memory.context()).after_user_events(move || drop(lane.finish()));
    }
}
