//! Makes buffers with access flags, and in host memory.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use opencl_sys as sys;

use super::allocation::Allocation;
use super::{Buffer, byte_size, element_size, zeroed_vec};
use crate::driver::handle::Raw;
use crate::error::Result;
use crate::exec::access::{HostAccess, KernelAccess, Permissions};
use crate::exec::context::Context;
use crate::memory::backing::Backing;
use crate::memory::pool::stock::Contents;
use crate::profile::Activity;

/// Makes a [`Buffer`] with access flags, or in host memory. Start with [`Buffer::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct BufferBuilder<T> {
    context: Context,
    permissions: Permissions,
    host_visible: bool,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Buffer<T> {
    /// Starts a buffer with access flags, or in host memory.
    pub fn builder(context: &Context) -> BufferBuilder<T> {
        BufferBuilder {
            context: context.clone(),
            permissions: Permissions::default(),
            host_visible: false,
            element: PhantomData,
        }
    }
}

impl<T: Pod> BufferBuilder<T> {
    /// What kernels may do with it.
    pub fn kernel_access(mut self, access: KernelAccess) -> Self {
        self.permissions.kernel = access;
        self
    }

    /// What the host may do with it.
    pub fn host_access(mut self, access: HostAccess) -> Self {
        self.permissions.host = access;
        self
    }

    /// Whether the driver should put it in memory that the host can reach, which makes maps cheap
    /// (`CL_MEM_ALLOC_HOST_PTR`).
    pub fn host_visible(mut self, on: bool) -> Self {
        self.host_visible = on;
        self
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros(&self, len: usize) -> Result<Buffer<T>> {
        if self.context.raw().may_hold() {
            return self.reusing(len, Contents::Zeros);
        }
        Allocation::check_size(&self.context, byte_size::<T>(len)?)?;
        self.upload(&zeroed_vec(len)?)
    }

    /// A buffer that holds a copy of `data`.
    pub fn upload(&self, data: &[T]) -> Result<Buffer<T>> {
        if self.context.raw().may_hold() {
            return self.reusing(data.len(), Contents::Copy(bytemuck::cast_slice(data)));
        }
        let (context, flags) = (&self.context, self.place() | self.permissions.flags());
        Buffer::create(context, data.len(), |_| {
            let allocation = Allocation::copy_of(context, flags, bytemuck::cast_slice(data))?;
            Ok(allocation.with_permissions(context, self.permissions))
        })
    }

    /// A buffer in memory that was dropped, if there is any, for a time when none can be released.
    fn reusing(&self, len: usize, contents: Contents<'_>) -> Result<Buffer<T>> {
        let (context, kind) = (&self.context, (self.place(), self.permissions));
        Buffer::create(context, len, |bytes| {
            let make = |flags, size| Allocation::with_flags(context, flags, size);
            let take = || (context.pool()).take_ready(context, kind, bytes, contents, make);
            context.timed(Activity::transfer("write", bytes), take)
        })
    }

    fn place(&self) -> u64 {
        if self.host_visible {
            sys::CL_MEM_ALLOC_HOST_PTR
        } else {
            0
        }
    }

    /// A buffer whose storage is `memory` (`CL_MEM_USE_HOST_PTR`). It owns the memory, and drops it
    /// once the driver is done with it.
    ///
    /// The driver may keep a copy, so the host reaches the elements only through
    /// [`Queue::map`](crate::Queue::map) and transfers. Kernels need memory that starts at a multiple
    /// of [`Device::view_alignment`](crate::Device::view_alignment), as an
    /// [`AlignedBox`](crate::AlignedBox) does. Any that does not, as most `Vec`s, is first moved into one.
    pub fn in_host_memory<H>(&self, memory: H) -> Result<Buffer<T>>
    where
        H: AsMut<[T]> + Send + 'static,
    {
        let (bytes, backing) = Backing::of_host(&self.context, memory)?;
        // SAFETY: `backing` owns the elements, and nothing else can reach them.
        unsafe { self.over(bytes.cast(), bytes.len() / element_size::<T>(), backing) }
    }

    /// A buffer whose storage is at `host`.
    ///
    /// # Safety
    ///
    /// `host` must hold `len` elements, which are the buffer's alone until `backing` is dropped.
    pub(crate) unsafe fn over(
        &self,
        host: Raw,
        len: usize,
        backing: Arc<Backing>,
    ) -> Result<Buffer<T>> {
        // SAFETY: the caller's promise is the same.
        Buffer::create(&self.context, len, |bytes| unsafe {
            Allocation::over(&self.context, self.permissions, host, bytes, backing)
        })
    }
}
