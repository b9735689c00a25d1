//! Frees the memory beneath a `CL_MEM_USE_HOST_PTR` buffer or image once the driver has destroyed it.
//!
//! The allocation and the driver's destructor callback each hold the memory, and the last one frees
//! it. On a CPU, an idle buffer's memory goes at once, on the thread that drops it.

use std::mem::{self, ManuallyDrop};
use std::sync::{Arc, Mutex};

use bytemuck::Pod;

use super::aligned::AlignedBox;
use super::loan::Loan;
use crate::device::kinds::DeviceType;
use crate::driver::context::RawContext;
use crate::driver::handle::Handle;
use crate::error::{ErrorKind, Result};
use crate::exec::context::Context;
use crate::exec::event::worker;
use crate::exec::order::Usage;
use crate::sync::{contain, lock};

/// Whatever frees a buffer's memory by being dropped.
pub(crate) struct Backing {
    /// The lock only makes it `Sync`.
    owner: Mutex<Option<Box<dyn Send>>>,
    context: Arc<RawContext>,
    /// Where it starts, if it is shared virtual memory.
    shared_address: Option<usize>,
}

impl Backing {
    pub(crate) fn new(context: &Context, owner: impl Send + 'static) -> Arc<Self> {
        Self::at(context, None, owner)
    }

    /// Takes a user's `memory`, and gives its bytes, which last until the result is dropped. They are
    /// first moved if they are not aligned for kernels.
    pub(super) fn of_host<T: Pod>(
        context: &Context,
        memory: impl AsMut<[T]> + Send + 'static,
    ) -> Result<(*mut [u8], Arc<Self>)> {
        let loan = Loan::exclusive(memory);
        let bytes = loan.bytes();
        if bytes.addr().is_multiple_of(context.view_alignment()) {
            return Ok((bytes, Self::new(context, loan)));
        }
        // SAFETY: the loan owns the bytes, and is still held.
        let moved = Loan::exclusive(AlignedBox::from_slice(unsafe { &*bytes })?);
        Ok((moved.bytes(), Self::new(context, moved)))
    }

    /// Shared virtual memory that starts at `address`.
    pub(super) fn shared(
        context: &Context,
        address: usize,
        owner: impl Send + 'static,
    ) -> Arc<Self> {
        Self::at(context, Some(address), owner)
    }

    fn at(
        context: &Context,
        shared_address: Option<usize>,
        owner: impl Send + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            owner: Mutex::new(Some(Box::new(owner))),
            context: Arc::clone(context.raw()),
            shared_address,
        })
    }

    #[inline]
    pub(crate) fn shared_address(&self) -> Option<usize> {
        self.shared_address
    }

    /// Keeps the memory until `buffer` is destroyed.
    pub(crate) fn outlive(self: &Arc<Self>, buffer: &Handle) -> Result<()> {
        let backing = Arc::clone(self);
        buffer.on_destroy(|| {
            if let Some(last) = Arc::into_inner(backing) {
                // Neither OpenCL nor a user's `Drop` may be called from inside the driver.
                worker::run(move || drop(last));
            }
        })
    }

    /// Keeps the memory until the commands in `usage`, which gets no more, have ended.
    ///
    /// The destructor callback should see to that, and does in the CPU drivers. NVIDIA's calls it as
    /// soon as the buffer is released, even under a running kernel.
    pub(crate) fn outlive_commands(self: &Arc<Self>, usage: &Usage) {
        if usage
            .devices()
            .iter()
            .all(|device| device.device_type() == DeviceType::Cpu)
        {
            return;
        }
        // Wherever nothing tells when they have ended, the memory is leaked.
        let Ok(ends) = usage.close() else {
            return mem::forget(Arc::clone(self));
        };
        for end in ends {
            let kept = ManuallyDrop::new(Arc::clone(self));
            let _ = end.on_end(move |outcome| {
                if outcome
                    .err()
                    .is_none_or(|error| error.kind() == ErrorKind::CommandFailed)
                {
                    drop(ManuallyDrop::into_inner(kept));
                }
            });
        }
    }
}

impl Drop for Backing {
    fn drop(&mut self) {
        let owner = lock(&self.owner).take();
        self.context
            .after_user_events(move || contain(|| drop(owner)));
    }
}
