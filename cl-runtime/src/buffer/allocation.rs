//! Root allocations.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use opencl_sys as sys;

use super::sub_buffer::SubBuffers;
use crate::access::Permissions;
use crate::driver::{Handle, Kind, Raw, create};
use crate::error::refuse;
use crate::memory::Backing;
use crate::pool::reclaiming;
use crate::queue::order::Usage;
use crate::{Context, Result};

/// A buffer object of at least one byte, with the record of who uses it.
pub(crate) struct Allocation {
    handle: Handle,
    bytes: usize,
    /// No other allocation has it, before or after.
    serial: u64,
    usage: Arc<Usage>,
    /// Whether the pool keeps it for `zeros` and `upload`.
    pooled: AtomicBool,
    /// The flags that it was made with, if the driver owns the memory and the handle has stayed
    /// within this crate. Otherwise 0.
    own_flags: AtomicU64,
    /// The host or shared memory beneath it. It is let go after the handle.
    backing: Option<Arc<Backing>>,
    sub_buffers: SubBuffers,
}

impl Allocation {
    /// `handle` must be a buffer of `bytes` in `context`.
    pub(crate) fn new(context: &Context, handle: Handle, bytes: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            handle,
            bytes,
            serial: NEXT.fetch_add(1, Ordering::Relaxed),
            usage: Arc::new(Usage::new(context.domain())),
            pooled: AtomicBool::new(false),
            own_flags: AtomicU64::new(0),
            backing: None,
            sub_buffers: SubBuffers::default(),
        }
    }

    /// Notes the access flags of an allocation that no command uses, and forgets its past.
    pub(crate) fn with_permissions(mut self, context: &Context, permissions: Permissions) -> Self {
        self.usage = Arc::new(Usage::with_permissions(context.domain(), permissions));
        self
    }

    /// Keeps `backing` for as long as the driver keeps this allocation, which no command has used yet.
    pub(crate) fn with_backing(mut self, backing: Arc<Backing>) -> Result<Self> {
        let memory = self.raw();
        // SAFETY: `self` keeps the buffer alive.
        unsafe { self.backing.insert(backing).outlive(memory) }?;
        Ok(self)
    }

    /// Memory that holds anything. It must be written in full before a user can reach it.
    pub(crate) fn uninitialized(context: &Context, bytes: usize) -> Result<Self> {
        // SAFETY: there is no host pointer.
        unsafe { Self::create(context, sys::CL_MEM_READ_WRITE, bytes, ptr::null_mut()) }
    }

    pub(crate) fn copy_of(context: &Context, data: &[u8]) -> Result<Self> {
        let flags = sys::CL_MEM_READ_WRITE | sys::CL_MEM_COPY_HOST_PTR;
        // SAFETY: the driver only reads `data`, and is done with it when it returns.
        unsafe { Self::create(context, flags, data.len(), data.as_ptr().cast_mut().cast()) }
    }

    /// # Safety
    ///
    /// `host` must be what `flags` calls for, with `bytes` behind it for as long as they need.
    pub(crate) unsafe fn create(
        context: &Context,
        flags: u64,
        bytes: usize,
        host: Raw,
    ) -> Result<Self> {
        Self::check_size(context, bytes)?;
        // SAFETY: the context is live, the caller vouches for `host`, and the new buffer is ours.
        let handle = unsafe {
            let raw = reclaiming(|| create!(clCreateBuffer(context.as_raw(), flags, bytes, host)));
            Handle::own(
                context.raw(),
                Kind::Memory,
                raw.map_err(|error| error.about(format_args!("allocating {bytes} bytes")))?,
            )
        };
        let allocation = Self::new(context, handle, bytes);
        if flags & sys::CL_MEM_USE_HOST_PTR == 0 {
            (allocation.own_flags).store(flags & !sys::CL_MEM_COPY_HOST_PTR, Ordering::Relaxed);
        }
        Ok(allocation)
    }

    /// Refuses more than every device of `context` can allocate at once.
    pub(crate) fn check_size(context: &Context, bytes: usize) -> Result<()> {
        if let Some(device) = context
            .devices()
            .iter()
            .find(|device| bytes as u64 > device.max_allocation())
        {
            let (name, limit) = (device.name(), device.max_allocation());
            refuse!(
                TooLarge,
                "cannot allocate {bytes} bytes: device `{name}` allows {limit} in one buffer"
            );
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn raw(&self) -> Raw {
        self.handle.raw()
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    #[inline]
    pub(crate) fn serial(&self) -> u64 {
        self.serial
    }

    /// Lets the pool have it once its buffer is dropped.
    pub(crate) fn for_pool(self) -> Self {
        self.pooled.store(true, Ordering::Relaxed);
        self
    }

    /// Lets it be reused only while it cannot be released.
    pub(crate) fn prefer_release(&self) {
        self.pooled.store(false, Ordering::Relaxed);
    }

    pub(crate) fn is_pooled(&self) -> bool {
        self.pooled.load(Ordering::Relaxed)
    }

    /// Needed before its handle leaves this crate, or anything is attached to the handle.
    pub(crate) fn keep_from_pool(&self) -> &Self {
        self.own_flags.store(0, Ordering::Relaxed);
        self
    }

    /// The flags that it was made with, if it can be reused: no image, mapping or foreign code can
    /// reach the memory.
    pub(crate) fn reusable_flags(&self) -> Option<u64> {
        let flags = self.own_flags.load(Ordering::Relaxed);
        (flags != 0 && Arc::strong_count(&self.usage) == 1 && !self.usage.is_mapped())
            .then_some(flags)
    }

    #[inline]
    pub(crate) fn sub_buffers(&self) -> &SubBuffers {
        &self.sub_buffers
    }

    /// Its address, if it is shared virtual memory.
    #[inline]
    pub(crate) fn shared_address(&self) -> Option<usize> {
        self.backing.as_ref()?.shared_address()
    }

    pub(crate) fn handle(&self) -> &Handle {
        &self.handle
    }

    #[inline]
    pub(crate) fn usage(&self) -> &Arc<Usage> {
        &self.usage
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.usage.set_size(self.bytes);
        self.sub_buffers.close(self.handle.context(), &self.usage);
        if let Some(backing) = &self.backing {
            backing.outlive_commands(&self.usage);
        }
    }
}
