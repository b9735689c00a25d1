//! The pinned memory through which one thread stages its pieces.

use std::ptr::{self, NonNull};
use std::slice;
use std::sync::Arc;

use opencl_sys as sys;

use crate::driver::{Handle, Kind, call, create};
use crate::queue::Lane;
use crate::queue::submit::Command;
use crate::{Queue, Result};

/// The size of one chunk.
pub(super) const CHUNK: usize = 2 << 20;

/// Two chunks, so that the host copies one while the device moves the other.
///
/// Drivers pin the memory behind a `CL_MEM_ALLOC_HOST_PTR` buffer. This one stays mapped, and serves
/// only as the host's side of reads and writes.
pub(super) struct Chunks {
    start: NonNull<u8>,
    memory: Handle,
    /// The queue that mapped it.
    lane: Arc<Lane>,
}

// SAFETY: it owns the mapping, which any thread may use.
unsafe impl Send for Chunks {}

impl Chunks {
    pub(super) fn new(queue: &Queue) -> Result<Self> {
        let (context, bytes) = (queue.context(), 2 * CHUNK);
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
        mapped.wait()?;
        // SAFETY: `create!` refuses null, and the finished map lends `bytes` there.
        let start = unsafe {
            start.cast::<u8>().write_bytes(0, bytes);
            NonNull::new_unchecked(start.cast())
        };
        Ok(Self {
            start,
            memory,
            lane: Arc::clone(&queue.lane),
        })
    }

    /// The first chunk for an even `turn`, and the second for an odd one.
    ///
    /// # Safety
    ///
    /// No command that is still running may use that chunk.
    pub(super) unsafe fn get(&mut self, turn: usize) -> &mut [u8] {
        // SAFETY: the mapping holds two initialised chunks, and the driver is not using this one.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr().add(turn % 2 * CHUNK), CHUNK) }
    }
}

impl Drop for Chunks {
    fn drop(&mut self) {
        // SAFETY: the queue and the buffer are live, and `start` is its one mapping.
        let unmapped = unsafe {
            call!(clEnqueueUnmapMemObject(
                self.lane.handle.raw(),
                self.memory.raw(),
                self.start.as_ptr().cast(),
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
