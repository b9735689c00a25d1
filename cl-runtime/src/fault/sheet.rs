//! The memory of a page: records on the device, and pinned memory to read them into.

use std::ops::Range;
use std::sync::Arc;
use std::{mem, ptr};

use opencl_sys as sys;

use super::Record;
use super::report::Words;
use crate::buffer::Allocation;
use crate::driver::{Handle, Kind, Raw, call, create, created};
use crate::queue::Lane;
use crate::queue::staging::Block;
use crate::{Context, Event, Queue, Result};

const RECORD_BYTES: usize = size_of::<Words>();

/// Where one launch records its fault: the last two arguments of a guarded kernel.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    /// A buffer that is live until the launch is enqueued.
    pub(crate) ring: Raw,
    /// The [serial](Allocation::serial) of that buffer.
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
    ring: Allocation,
    mirror: Mirror,
}

impl Sheet {
    /// A sheet whose records are all zero.
    pub(super) fn new(context: &Context, mirror: Mirror) -> Result<Self> {
        let bytes = mirror.slots * RECORD_BYTES;
        let mut zeros = vec![0u8; bytes];
        let flags = sys::CL_MEM_READ_WRITE | sys::CL_MEM_COPY_HOST_PTR;
        // `Allocation::copy_of` may empty the pools, which needs the lock that the caller holds.
        // SAFETY: the context is live, the driver is done with the `bytes` of `zeros` when it
        // returns, and the new buffer is ours.
        let handle = unsafe {
            let host = zeros.as_mut_ptr().cast();
            let raw = create!(clCreateBuffer(context.as_raw(), flags, bytes, host))?;
            Handle::own(context.raw(), Kind::Memory, raw)
        };
        Ok(Self {
            ring: Allocation::new(context, handle, bytes),
            mirror,
        })
    }

    pub(super) fn slots(&self) -> usize {
        self.mirror.slots
    }

    pub(super) fn slot(&self, index: usize) -> Slot {
        Slot {
            ring: self.ring.raw(),
            serial: self.ring.serial(),
            index: index as u32,
        }
    }

    /// Starts to copy the records in `slots` to the mirror, after the event `after` if there is one.
    ///
    /// # Safety
    ///
    /// `slots` must be among the sheet's, and `after` live. Both and `lane` must be of one context.
    /// Until the read has ended, those slots must be left alone and the mirror must not be dropped.
    pub(super) unsafe fn read(
        &self,
        lane: &Arc<Lane>,
        slots: Range<usize>,
        after: Option<Raw>,
    ) -> Result<Event> {
        let (mut raw, turn) = (ptr::null_mut(), lane.turn());
        // SAFETY: the buffer and the mirror both hold `slots`, and the new event is ours. The caller
        // vouches for the rest.
        unsafe {
            call!(clEnqueueReadBuffer(
                lane.handle().raw(),
                self.ring.raw(),
                sys::CL_FALSE,
                slots.start * RECORD_BYTES,
                slots.len() * RECORD_BYTES,
                self.mirror.place(slots.start).cast(),
                after.is_some().into(),
                after.as_ref().map_or(ptr::null(), ptr::from_ref),
                &raw mut raw
            ))?;
            drop(turn);
            let raw = created("clEnqueueReadBuffer", sys::CL_SUCCESS, raw)?;
            Ok(Event::of_command(lane, raw))
        }
    }

    /// # Safety
    ///
    /// A [`read`](Self::read) of `slot` must have been waited for, and no other be under way.
    pub(super) unsafe fn record(&self, slot: usize) -> Option<Record> {
        // SAFETY: the slot was read, so it lies within the mirror, and the driver is done with it.
        Record::decode(unsafe { self.mirror.place(slot).read_unaligned() })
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
