//! Memory that a device uses where it lies, without a copy: `cl_arm_import_memory`.
//!
//! Drivers may refuse transfers and maps of imported memory. Kernels can always use it, and
//! `launch` gives any view of it to a `global` parameter. Other views need sub-buffers, which older
//! drivers refuse, and of which a launch that writes the memory can have only one.

mod options;

use std::ffi::c_void;
use std::fmt;
use std::ops::{Deref, DerefMut};
#[cfg(unix)]
use std::os::fd::{AsRawFd, BorrowedFd};

use bytemuck::Pod;
use opencl_sys as sys;

use crate::driver::extension;
use crate::error::Result;
use crate::exec::access::KernelAccess;
use crate::exec::context::Context;
use crate::exec::fault::flow::Flow;
use crate::exec::order::Access;
use crate::exec::queue::Queue;
use crate::launch::arg::Arg;
use crate::launch::kernel::argument::{Offer, kernel_arg};
use crate::memory::aligned::AlignedBox;
use crate::memory::backing::Backing;
use crate::memory::buffer::allocation::Allocation;
use crate::memory::buffer::slice::Slice;
use crate::memory::buffer::{Buffer, element_size};
use crate::memory::loan::Loan;
use crate::profile::Activity;

pub use options::ImportOptions;

/// Host memory that the device shares. It derefs to [`Slice`], for kernels.
///
/// The memory is freed once this is dropped and its commands are done.
pub struct HostMemory<T> {
    buffer: Buffer<T>,
    /// Owned by the buffer's backing.
    host: *mut [u8],
}

// SAFETY: `host` is plain data that this owns, and lends only through `&mut self`.
unsafe impl<T: Send> Send for HostMemory<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for HostMemory<T> {}

impl<T: Pod + Send> HostMemory<T> {
    /// Imports `memory`. It needs `cl_arm_import_memory_host`.
    ///
    /// The driver takes whole pages, which an [`AlignedBox`] shares with nothing else.
    pub fn import(context: &Context, memory: AlignedBox<T>, access: KernelAccess) -> Result<Self> {
        require(context, "cl_arm_import_memory_host")?;
        let loan = Loan::exclusive(memory);
        let host = loan.bytes();
        let backing = Backing::new(context, loan);
        let buffer = Buffer::create(context, host.len() / element_size::<T>(), |bytes| {
            let kind = sys::CL_IMPORT_TYPE_HOST_ARM;
            // SAFETY: `host` has `bytes`, and `backing` keeps them for as long as the buffer.
            unsafe { import(context, kind, host.cast(), bytes, access.into()) }?
                .with_backing(backing)
        })?;
        Ok(Self { buffer, host })
    }

    /// The elements, once the commands that use them are done. `queue` does the waiting.
    pub fn host(&mut self, queue: &Queue) -> Result<&mut [T]> {
        let Some(region) = self.buffer.region() else {
            return Ok(&mut []);
        };
        let done = queue.submit_with_event(
            Activity::other("host access"),
            [region.touch(Access::Write).with_flow(Flow::In)],
            |command| command.marker().map(|()| region.root().usage().lend()),
        )?;
        done.wait()?;
        // SAFETY: the buffer keeps the memory alive. No command uses it now, and none can start
        // while `self` is borrowed: a `Kernel` that has it as an argument sees that it is lent.
        Ok(bytemuck::cast_slice_mut(unsafe { &mut *self.host }))
    }
}

/// Imports the first `len` elements of a Linux `dma_buf`. It needs `cl_arm_import_memory_dma_buf`.
///
/// The driver keeps the memory alive. The caller synchronises any host mapping of its own, unless the
/// options say [`consistent_with_host`](ImportOptions::consistent_with_host).
///
/// # Safety
///
/// The `dma_buf` must hold `len` elements. Other uses of it are not tracked: the caller must order
/// them against this buffer's, and make none while it is mapped.
#[cfg(unix)]
pub unsafe fn import_dma_buf<T: Pod>(
    context: &Context,
    dma_buf: BorrowedFd<'_>,
    len: usize,
    options: impl Into<ImportOptions>,
) -> Result<Buffer<T>> {
    require(context, "cl_arm_import_memory_dma_buf")?;
    Buffer::create(context, len, |bytes| {
        let (kind, mut descriptor) = (sys::CL_IMPORT_TYPE_DMA_BUF_ARM, dma_buf.as_raw_fd());
        let memory = (&raw mut descriptor).cast();
        // SAFETY: this type of import takes a pointer to a descriptor, which the caller vouches for.
        unsafe { import(context, kind, memory, bytes, options.into()) }
    })
}

/// Imports the first `len` elements of an `AHardwareBuffer`. It needs
/// `cl_arm_import_memory_android_hardware_buffer`.
///
/// # Safety
///
/// `hardware_buffer` must be a live `AHardwareBuffer` that holds `len` elements and outlasts the
/// commands on it. Other uses of it are not tracked, as for a `dma_buf`.
pub unsafe fn import_hardware_buffer<T: Pod>(
    context: &Context,
    hardware_buffer: *mut c_void,
    len: usize,
    options: impl Into<ImportOptions>,
) -> Result<Buffer<T>> {
    require(context, "cl_arm_import_memory_android_hardware_buffer")?;
    let hardware_buffer = crate::driver::handle::non_null("hardware buffer", hardware_buffer)?;
    Buffer::create(context, len, |bytes| {
        let kind = sys::CL_IMPORT_TYPE_ANDROID_HARDWARE_BUFFER_ARM;
        // SAFETY: the caller vouches for the hardware buffer.
        unsafe { import(context, kind, hardware_buffer, bytes, options.into()) }
    })
}

fn require(context: &Context, import_type: &str) -> Result<()> {
    extension::ARM_IMPORT.require(context.devices())?;
    let mut devices = context.devices().iter();
    devices.try_for_each(|device| device.require_extension(import_type))
}

/// # Safety
///
/// `memory` must be what an import of the type `kind` takes, with `bytes` behind it.
unsafe fn import(
    context: &Context,
    kind: isize,
    memory: *mut c_void,
    bytes: usize,
    options: ImportOptions,
) -> Result<Allocation> {
    let (permissions, properties) = (options.permissions(), options.properties(kind)?);
    if options.is_protected {
        require(context, "cl_arm_import_memory_protected")?;
    }
    let provider = extension::ARM_IMPORT.provider(context.devices())?;
    // SAFETY: the list ends in 0, and the caller vouches for the memory.
    let handle = unsafe {
        provider.import_memory(
            context.raw(),
            permissions.flags(),
            &properties,
            memory,
            bytes,
        )
    }?;
    let allocation = Allocation::new(context, handle, bytes);
    allocation.sub_buffers().note_import();
    Ok(allocation.with_permissions(context, permissions))
}

impl<T> Deref for HostMemory<T> {
    type Target = Slice<T>;

    fn deref(&self) -> &Slice<T> {
        &self.buffer
    }
}

impl<T> DerefMut for HostMemory<T> {
    fn deref_mut(&mut self) -> &mut Slice<T> {
        &mut self.buffer
    }
}

kernel_arg!([T: Pod] &HostMemory<T>, |slice| Offer::of::<T>(Arg::read(slice)));
kernel_arg!([T: Pod] &mut HostMemory<T>, |slice| Offer::of::<T>(Arg::write(slice)));

impl<T> fmt::Debug for HostMemory<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe("HostMemory", f)
    }
}
