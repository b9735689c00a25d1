//! The memory of a page: records on the device, and pinned memory to read them into.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use cl_syntax::FaultRecord;
use opencl_sys as sys;

use super::report::{self, Words};
use crate::driver::command::{Command, HostEnd, Place, Waited};
use crate::driver::handle::{Handle, Raw};
use crate::error::Result;
use crate::exec::context::Context;
use crate::exec::event::Event;
use crate::exec::order::memory_serial;
use crate::exec::pinned::Block;
use crate::exec::queue::{Lane, Queue};

const RECORD_BYTES: usize = size_of::<Words>();

/// Where one launch records its fault: the last two arguments of a guarded kernel.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    /// A buffer that is live until the launch is enqueued.
    pub(crate) ring: Raw,
    /// The [serial](memory_serial) of that buffer.
    pub(crate) serial: u64,
    pub(crate) index: u32,
}

/// Room for the records of one page on the host, which no other `Mirror` shares.
///
/// A device with its own memory reads without blocking only into pinned memory.
pub(super) struct Mirror {
    block: Arc<Block>,
    offset: usize,
    slots: usize,
}

impl Mirror {
    /// Pins `count` of them at once, since pinning has a fixed cost.
    pub(super) fn pin(
        queue: &Queue,
        slots: usize,
        count: usize,
    ) -> Result<impl Iterator<Item = Self>> {
        // Pinning waits for the queue, and `queue` may be busy or held back.
        let idle = (Queue::builder(queue.context()).device(queue.device())).build()?;
        let block = Arc::new(Block::new(&idle, count * slots * RECORD_BYTES)?);
        Ok((0..count).map(move |index| Self {
            block: Arc::clone(&block),
            offset: index * slots * RECORD_BYTES,
            slots,
        }))
    }

    fn place(&self, slot: usize) -> *mut Words {
        (self.block.start())
            .wrapping_add(self.offset + slot * RECORD_BYTES)
            .cast()
    }
}

/// A buffer of records, and a mirror of as many.
pub(super) struct Sheet {
    ring: Handle,
    serial: u64,
    mirror: Mirror,
}

impl Sheet {
    /// A sheet whose records are all zero.
    pub(super) fn new(context: &Context, mirror: Mirror) -> Result<Self> {
        let zeros = vec![0u8; mirror.slots * RECORD_BYTES];
        Ok(Self {
            ring: context
                .raw()
                .create_buffer_from(sys::CL_MEM_READ_WRITE, &zeros)?,
            serial: memory_serial(),
            mirror,
        })
    }

    pub(super) fn slots(&self) -> usize {
        self.mirror.slots
    }

    pub(super) fn slot(&self, index: usize) -> Slot {
        Slot {
            ring: self.ring.raw(),
            serial: self.serial,
            index: index as u32,
        }
    }

    /// Starts to copy the records in `slots` to the mirror, after the event `after` if there is one.
    ///
    /// # Safety
    ///
    /// `slots` must be among the sheet's.
    /// Until the read has ended, those slots must be left alone and the mirror must not be dropped.
    pub(super) unsafe fn read(
        &self,
        lane: &Arc<Lane>,
        slots: Range<usize>,
        after: Option<Waited<'_>>,
    ) -> Result<Event> {
        let place = Place::Run {
            offset: slots.start * RECORD_BYTES,
            bytes: slots.len() * RECORD_BYTES,
        };
        let host = HostEnd::Target(self.mirror.place(slots.start).cast());
        let read = Command {
            waits: after.as_slice(),
            ..lane.command()
        };
        // SAFETY: the mirror holds `slots`, and the caller leaves them alone.
        lane.enqueue_with_event(read, |read| unsafe {
            read.transfer(&self.ring, place, host)
        })
    }

    /// # Safety
    ///
    /// A [`read`](Self::read) of `slot` must have been waited for, and no other be under way.
    pub(super) unsafe fn record(&self, slot: usize) -> Option<FaultRecord> {
        // SAFETY: the slot was read, so it lies within the mirror, and the driver is done with it.
        report::decode(unsafe { self.mirror.place(slot).read_unaligned() })
    }

    /// Gives up the buffer, whose records may not be zero.
    pub(super) fn into_mirror(self) -> Mirror {
        self.mirror
    }

    /// Lets go of a sheet that the driver may still be reading into.
    pub(super) fn leak_mirror(self) {
        mem::forget(self.mirror);
    }
}
