//! Reuses the memory of buffers that are dropped while a command waits for a user event.
//!
//! OpenCL forbids releasing it then, and a program may always have one such event unset. A new
//! buffer must not depend on a queue that is held, so it gets its contents on a queue of ours.

use std::collections::{BTreeMap, VecDeque};
use std::{mem, ptr};

use opencl_sys as sys;

use super::PROBES;
use crate::buffer::Allocation;
use crate::driver::{Handle, Kind, call, create};
use crate::{Context, Result};

/// Allocations by their flags and size, each list with the longest unseen first.
#[derive(Default)]
pub(super) struct Stock {
    by_kind: BTreeMap<(u64, usize), VecDeque<Allocation>>,
    bytes: usize,
}

impl Stock {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn put(&mut self, flags: u64, allocation: Allocation) {
        self.bytes += allocation.bytes();
        let list = self.by_kind.entry((flags, allocation.bytes())).or_default();
        list.push_back(allocation);
    }

    /// One of `bytes` whose commands have all ended.
    pub(super) fn take(&mut self, flags: u64, bytes: usize) -> Option<Allocation> {
        let list = self.by_kind.get_mut(&(flags, bytes))?;
        for _ in 0..list.len().min(PROBES) {
            if list[0].usage().is_finished() {
                self.bytes -= bytes;
                return list.pop_front();
            }
            list.rotate_left(1);
        }
        None
    }

    pub(super) fn take_all(&mut self) -> impl Iterator<Item = Allocation> + use<> {
        mem::take(self).by_kind.into_values().flatten()
    }
}

/// `bytes`, rounded up by at most a quarter to one of few sizes.
pub(super) fn size_class(bytes: usize) -> usize {
    let step = 1 << bytes.max(1).ilog2().saturating_sub(2);
    bytes.checked_next_multiple_of(step).unwrap_or(bytes)
}

/// What a new buffer starts with.
#[derive(Clone, Copy)]
pub(crate) enum Contents<'a> {
    Zeros,
    Copy(&'a [u8]),
}

/// A queue that never waits for an event.
pub(super) struct FreeQueue(Handle);

impl FreeQueue {
    pub(super) fn new(context: &Context) -> Result<Self> {
        // SAFETY: the context is live and holds the device, and the new queue is ours.
        unsafe {
            let raw = create!(clCreateCommandQueue(
                context.as_raw(),
                context.device().as_raw(),
                0
            ))?;
            Ok(Self(Handle::own(context.raw(), Kind::Queue, raw)))
        }
    }

    /// Writes the start of `allocation`, which no command uses, or zeroes all of it, and waits for that.
    pub(super) fn set(&self, allocation: &Allocation, contents: Contents<'_>) -> Result<()> {
        let (queue, memory, bytes) = (self.0.raw(), allocation.raw(), allocation.bytes());
        // SAFETY: the queue and the buffer are live and of one context. Neither command passes the
        // buffer's end, the pattern is copied, and the write blocks.
        unsafe {
            match contents {
                Contents::Zeros => call!(clEnqueueFillBuffer(
                    queue,
                    memory,
                    ptr::from_ref(&0u32).cast(),
                    if bytes.is_multiple_of(4) { 4 } else { 1 },
                    0,
                    bytes,
                    0,
                    ptr::null(),
                    ptr::null_mut()
                )),
                Contents::Copy(data) => call!(clEnqueueWriteBuffer(
                    queue,
                    memory,
                    sys::CL_TRUE,
                    0,
                    data.len().min(bytes),
                    data.as_ptr().cast(),
                    0,
                    ptr::null(),
                    ptr::null_mut()
                )),
            }?;
            call!(clFinish(queue))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn classes_are_few_and_waste_little() {
        let mut classes = std::collections::BTreeSet::new();
        for bytes in 1..=1 << 16 {
            let class = size_class(bytes);
            assert!(bytes <= class && class <= bytes + bytes / 4);
            assert_eq!(size_class(class), class);
            classes.insert(class);
        }
        assert!(classes.len() <= 4 * 16);
    }
}
