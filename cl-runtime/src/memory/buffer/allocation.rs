//! Root allocations.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use opencl_sys as sys;

use super::sub_buffer::SubBuffers;
use crate::driver::handle::{Handle, Raw};
use crate::error::{Result, refuse};
use crate::exec::access::Permissions;
use crate::exec::context::Context;
use crate::exec::order::{Usage, memory_serial};
use crate::memory::backing::Backing;
use crate::memory::pool::reclaiming;

/// A buffer object of at least one byte, with the record of who uses it.
pub(crate) struct Allocation {
    handle: Handle,
    bytes: usize,
    /// No other allocation has it, before or after.
    serial: u64,
    usage: Arc<Usage>,
    /// Whether the pool keeps it for `zeros` and `upload`.
    pooled: AtomicBool,
    /// The flags that it was made with, if the memory is not a user's and the handle has stayed
    /// within this crate. Otherwise 0.
    own_flags: AtomicU64,
    /// The host or shared memory beneath it. It is let go after the handle.
    backing: Option<Arc<Backing>>,
    sub_buffers: SubBuffers,
}

impl Allocation {
    /// `handle` must be a buffer of `bytes` in `context`.
    pub(crate) fn new(context: &Context, handle: Handle, bytes: usize) -> Self {
        Self {
            handle,
            bytes,
            serial: memory_serial(),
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
        self.backing.insert(backing).outlive(&self.handle)?;
        Ok(self)
    }

    /// Memory that holds anything. It must be written in full before a user can reach it.
    pub(crate) fn uninitialized(context: &Context, bytes: usize) -> Result<Self> {
        Self::with_flags(context, sys::CL_MEM_READ_WRITE, bytes)
    }

    /// Like [`uninitialized`](Self::uninitialized), with other `flags`.
    pub(crate) fn with_flags(context: &Context, flags: u64, bytes: usize) -> Result<Self> {
        Self::create(context, flags, bytes, || {
            context.raw().create_buffer(flags, bytes)
        })
    }

    pub(crate) fn copy_of(context: &Context, flags: u64, data: &[u8]) -> Result<Self> {
        Self::create(context, flags, data.len(), || {
            context.raw().create_buffer_from(flags, data)
        })
    }

    /// A buffer whose storage is at `host`.
    ///
    /// # Safety
    ///
    /// `host` must hold `bytes`, which are the buffer's alone until `backing` is dropped.
    pub(crate) unsafe fn over(
        context: &Context,
        permissions: Permissions,
        host: Raw,
        bytes: usize,
        backing: Arc<Backing>,
    ) -> Result<Self> {
        let multiple = context.view_alignment();
        if !host.addr().is_multiple_of(multiple) {
            refuse!(
                Unsupported,
                "the memory starts at {host:p}, but kernels need a multiple of {multiple}"
            );
        }
        let flags = sys::CL_MEM_USE_HOST_PTR | permissions.flags();
        // SAFETY: the caller vouches for `host`, and `backing` keeps it for as long as the buffer.
        let make = || unsafe { context.raw().create_buffer_over(flags, bytes, host) };
        Self::create(context, 0, bytes, make)?
            .with_permissions(context, permissions)
            .with_backing(backing)
    }

    /// `make` must give a buffer of `bytes`. `own_flags` are its flags, or 0 if the memory is not the driver's.
    pub(crate) fn create(
        context: &Context,
        own_flags: u64,
        bytes: usize,
        make: impl FnMut() -> Result<Handle>,
    ) -> Result<Self> {
        Self::check_size(context, bytes)?;
        let handle = reclaiming(make)
            .map_err(|error| error.about(format_args!("allocating {bytes} bytes")))?;
        Ok(Self::new(context, handle, bytes).reusable_as(own_flags))
    }

    /// Lets a new allocation serve again in the place of one with these `flags`.
    pub(crate) fn reusable_as(self, flags: u64) -> Self {
        self.own_flags.store(flags, Ordering::Relaxed);
        self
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
        self.usage.charge_queues(self.bytes);
        self.sub_buffers.close(self.handle.context(), &self.usage);
        if let Some(backing) = &self.backing {
            backing.outlive_commands(&self.usage);
        }
    }
}
