//! Makes buffers with access flags, and in host memory.

use bytemuck::Pod;
use opencl_sys as sys;

use super::{Allocation, Buffer, byte_size, zeroed_vec};
use crate::access::Permissions;
use crate::driver::Raw;
use crate::{Context, HostAccess, KernelAccess, Result};

/// Makes a [`Buffer`] with access flags, or in host memory. Start with [`Buffer::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct BufferBuilder {
    context: Context,
    permissions: Permissions,
    host_visible: bool,
}

// On one element type, so that `Buffer::builder` needs none named.
impl Buffer<u8> {
    /// Starts a buffer of any element type with access flags, or in host memory.
    pub fn builder(context: &Context) -> BufferBuilder {
        BufferBuilder {
            context: context.clone(),
            permissions: Permissions::default(),
            host_visible: false,
        }
    }
}

impl BufferBuilder {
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
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Allocation::check_size(&self.context, byte_size::<T>(len)?)?;
        self.upload(&zeroed_vec(len)?)
    }

    /// A buffer that holds a copy of `data`.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let place = if self.host_visible {
            sys::CL_MEM_ALLOC_HOST_PTR
        } else {
            0
        };
        Buffer::create(&self.context, data.len(), |bytes| {
            // SAFETY: `data` has `bytes`. The driver only reads it, and is done when it returns.
            unsafe {
                self.allocate(
                    place | sys::CL_MEM_COPY_HOST_PTR,
                    bytes,
                    data.as_ptr().cast_mut().cast(),
                )
            }
        })
    }

    /// # Safety
    ///
    /// As for [`Allocation::create`].
    unsafe fn allocate(&self, flags: u64, bytes: usize, host: Raw) -> Result<Allocation> {
        let flags = flags | self.permissions.flags();
        // SAFETY: the caller's promise is the same.
        let allocation = unsafe { Allocation::create(&self.context, flags, bytes, host) }?;
        Ok(allocation.with_permissions(&self.context, self.permissions))
    }
}
