//! Host memory that a device reaches at full speed.

use std::ops::{Deref, DerefMut};
use std::{fmt, mem};

use bytemuck::Pod;
use opencl_sys as sys;

use super::map::MappedMut;
use super::staging::Pin;
use crate::error::Result;
use crate::exec::queue::Queue;
use crate::memory::buffer::Buffer;
use crate::memory::buffer::allocation::Allocation;
use crate::memory::buffer::slice::Slice;

/// An array in host memory that the driver has pinned. It derefs to `[T]`.
///
/// A device with its own memory moves it at the speed of the bus, with no copy on the host: pass it
/// to [`Queue::write`], [`Queue::read`] or their `async` forms. Pinning is slow, so keep it for
/// many transfers.
///
/// A device that shares the host's memory needs no transfer at all:
/// [`into_buffer`](Self::into_buffer) and [`from_buffer`](Self::from_buffer) pass the same memory
/// back and forth.
///
/// ```
/// # use cl_runtime::{Context, PinnedBuffer, Queue};
/// # let queue = Queue::new(&Context::new()?)?;
/// let mut host = PinnedBuffer::<f32>::zeros(&queue, 1000)?;
/// host.fill(1.5);
/// let on_device = queue.upload(&host)?;
/// queue.read(&on_device, &mut host)?;
/// # Ok::<(), cl_runtime::Error>(())
/// ```
pub struct PinnedBuffer<T: 'static> {
    _pin: Pin,
    /// Boxed, so that moving `self` claims nothing about what it borrows.
    elements: Box<MappedMut<'static, T>>,
    /// Out of reach until `elements` is dropped.
    buffer: Buffer<T>,
}

impl<T: Pod> PinnedBuffer<T> {
    /// `len` elements whose bytes are all zero. It waits for the queue's earlier commands.
    pub fn zeros(queue: &Queue, len: usize) -> Result<Self> {
        let context = queue.context();
        let flags = sys::CL_MEM_READ_WRITE | sys::CL_MEM_ALLOC_HOST_PTR;
        let buffer = if context.raw().may_hold() {
            Buffer::builder(context).host_visible(true).zeros(len)?
        } else {
            Buffer::create(context, len, |bytes| {
                Allocation::with_flags(context, flags, bytes)
            })?
        };
        Self::map(buffer, |all| queue.map_zeroed(all))
    }

    /// A copy of `data`.
    pub fn from_slice(queue: &Queue, data: &[T]) -> Result<Self> {
        let mut pinned = Self::zeros(queue, data.len())?;
        pinned.copy_from_slice(data);
        Ok(pinned)
    }

    /// Gives `buffer` to the host, once the commands that use it are done. Nothing is copied if
    /// the device shares the host's memory.
    pub fn from_buffer(queue: &Queue, buffer: Buffer<T>) -> Result<Self> {
        Self::map(buffer, |all| queue.map_mut(all))
    }

    /// Gives the memory to the device. Nothing is copied if that shares the host's memory.
    ///
    /// On other devices, the driver may leave the buffer where kernels reach it slowly. There,
    /// prefer [`Queue::write`].
    pub fn into_buffer(self) -> Result<Buffer<T>> {
        drop(self._pin);
        self.elements.unmap()?;
        Ok(self.buffer)
    }

    fn map(
        mut buffer: Buffer<T>,
        map: impl FnOnce(&mut Slice<T>) -> Result<MappedMut<'_, T>>,
    ) -> Result<Self> {
        let context = buffer.context().clone();
        let elements = map(&mut buffer)?;
        // SAFETY: the guard borrows only from the buffer's allocation, which does not move with the
        // buffer. That is neither used nor dropped until the guard is gone.
        let elements =
            unsafe { mem::transmute::<MappedMut<'_, T>, MappedMut<'static, T>>(elements) };
        Ok(Self {
            _pin: Pin::new(context, bytemuck::cast_slice(&elements)),
            elements: Box::new(elements),
            buffer,
        })
    }
}

impl<T> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.elements
    }
}

impl<T> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.elements
    }
}

impl<T> AsRef<[T]> for PinnedBuffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> AsMut<[T]> for PinnedBuffer<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.buffer.describe("PinnedBuffer", f)
    }
}
