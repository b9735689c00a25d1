//! Pipes: packets that one kernel writes and another reads.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use opencl_sys as sys;

use super::buffer::allocation::Allocation;
use super::buffer::{byte_size, element_size};
use super::object::{Object, Shape};
use super::pool::reclaiming;
use crate::driver::handle::{Handle, Kind};
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::exec::order::Usage;
use crate::exec::span::Span;

/// The argument for a `pipe T` parameter: a first-in, first-out queue of packets that only kernels
/// can reach. Reading takes packets out, so kernels take both ends by `&mut`.
pub struct Pipe<T> {
    pub(crate) object: Object,
    capacity: usize,
    context: Context,
    packet: PhantomData<T>,
}

impl<T: Pod> Pipe<T> {
    /// An empty pipe with room for `capacity` packets. See [`Device::has_pipes`](crate::Device::has_pipes).
    pub fn new(context: &Context, capacity: usize) -> Result<Self> {
        let size = element_size::<T>();
        for device in context.devices() {
            let name = device.name();
            if !device.has_pipes() {
                refuse!(Unsupported, "device `{name}` has no pipes");
            }
            let limit: u32 = device
                .id()
                .info(sys::CL_DEVICE_PIPE_MAX_PACKET_SIZE)
                .value()?;
            if size > limit as usize {
                refuse!(
                    TooLarge,
                    "a packet of {size} bytes is too large: device `{name}` allows {limit}"
                );
            }
        }
        if capacity == 0 {
            refuse!(InvalidInput, "a pipe needs room for at least one packet");
        }
        // Drivers work out a pipe's size, with a header and a spare packet, in 32 bits.
        let bytes = byte_size::<T>(capacity)?;
        if bytes > i32::MAX as usize {
            refuse!(
                TooLarge,
                "cannot make a pipe of {bytes} bytes: the limit is {}",
                i32::MAX
            );
        }
        Allocation::check_size(context, bytes)?;
        let flags = sys::CL_MEM_READ_WRITE | sys::CL_MEM_HOST_NO_ACCESS;
        let handle = reclaiming(|| {
            context
                .raw()
                .create_pipe(flags, size as u32, capacity as u32)
        })?;
        Ok(Self::assemble(context.clone(), handle, capacity))
    }

    /// Accepts its packets as they are, although a launch that had it has faulted: see
    /// [`Slice::clear_fault`](crate::Slice::clear_fault).
    pub fn clear_fault(&mut self) {
        self.object.usage.poison().clear(self.object.extent);
    }

    /// Wraps a `cl_mem` pipe whose packets have the size of `T`. The caller keeps its own reference.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a live memory object of the loaded OpenCL library.
    /// Uses of it through any other handle are not tracked: the caller must order them against this one's.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let (context, handle) = unsafe { Context::adopt("pipe", Kind::Memory, raw) }?;
        if handle.info(sys::CL_MEM_TYPE).value::<u32>()? != sys::CL_MEM_OBJECT_PIPE {
            refuse!(InvalidInput, "this memory object is not a pipe");
        }
        let pipe = |key| {
            handle
                .pipe_info(key)
                .value::<u32>()
                .map(|value| value as usize)
        };
        let (found, size) = (pipe(sys::CL_PIPE_PACKET_SIZE)?, element_size::<T>());
        if found != size {
            refuse!(
                LengthMismatch,
                "this pipe's packets have {found} bytes, but `{}` has {size}",
                std::any::type_name::<T>()
            );
        }
        let capacity = pipe(sys::CL_PIPE_MAX_PACKETS)?;
        Ok(Self::assemble(context, handle, capacity))
    }

    fn assemble(context: Context, handle: Handle, capacity: usize) -> Self {
        let usage = Arc::new(Usage::new(context.domain()));
        Self {
            object: Object {
                handle,
                usage,
                shared: false,
                shape: Shape::Pipe,
                extent: Span::run(0, 1),
            },
            capacity,
            context,
            packet: PhantomData,
        }
    }
}

impl<T> Pipe<T> {
    /// The `cl_mem`, valid while `self` lives.
    pub fn as_raw(&self) -> *mut c_void {
        self.object.handle.raw()
    }

    /// The `cl_mem` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        self.object.handle.retain_raw()
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The most packets that it holds.
    pub fn capacity(&self) -> usize {
        self.capacity
    }
}

impl<T> fmt::Debug for Pipe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pipe<{}>[{}]", std::any::type_name::<T>(), self.capacity)
    }
}
