//! The pinned memory through which one thread stages its pieces.

use std::slice;
use std::sync::Arc;

use crate::error::Result;
use crate::exec::pinned::Block;
use crate::exec::queue::Queue;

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
