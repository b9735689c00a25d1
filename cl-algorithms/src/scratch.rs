//! Working memory that is kept from one call to the next.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cl_runtime::{Buffer, Pod, Result};

use crate::Algorithms;

/// Every type of element divides this size.
const GRAIN: usize = 16;

/// A stack of buffers. Leases end in the reverse order of their making, so a call that is repeated gets
/// the same buffer for each purpose, and that is large enough by then.
#[derive(Default)]
pub(crate) struct Scratch(Mutex<Vec<Buffer<u8>>>);

/// A buffer that holds anything, and may be longer than was asked for.
pub(crate) struct Lease<'a, T: Pod> {
    /// `None` only while it is dropped.
    buffer: Option<Buffer<T>>,
    owner: &'a Scratch,
}

impl Scratch {
    fn free(&self) -> MutexGuard<'_, Vec<Buffer<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Algorithms {
    /// Room for at least `len` elements.
    pub(crate) fn scratch<T: Pod>(&self, len: usize) -> Result<Lease<'_, T>> {
        let bytes = (len * size_of::<T>()).next_multiple_of(GRAIN);
        let kept = self.scratch.free().pop().filter(|kept| kept.len() >= bytes);
        let mut buffer = kept.map_or_else(|| self.queue.zeros(bytes), Ok)?;
        // A fault in an earlier call has nothing to do with this one.
        buffer.clear_fault();
        Ok(Lease {
            buffer: Some(buffer.into_cast()?),
            owner: &self.scratch,
        })
    }
}

impl<T: Pod> Deref for Lease<'_, T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        self.buffer
            .as_ref()
            .expect("it is there until the lease ends")
    }
}

impl<T: Pod> DerefMut for Lease<'_, T> {
    fn deref_mut(&mut self) -> &mut Buffer<T> {
        self.buffer
            .as_mut()
            .expect("it is there until the lease ends")
    }
}

impl<T: Pod> Drop for Lease<'_, T> {
    fn drop(&mut self) {
        let bytes = self
            .buffer
            .take()
            .and_then(|buffer| buffer.into_cast().ok());
        self.owner.free().extend(bytes);
    }
}
