//! Buffers, images, pipes, samplers and shared virtual memory.

use std::ops::Range;
use std::ptr;
use std::sync::{Arc, Mutex};

use opencl_sys as sys;

use super::context::{RawContext, property_list};
use super::handle::{Handle, Kind, Raw, destroyed};
use super::info::{Ask, Query, counted, query};
use super::library::lock_unless_forked;
use super::table::{call, create, invoke};
use crate::error::Result;

/// The flags that make the driver follow a host pointer.
const HOST_POINTER: u64 = sys::CL_MEM_USE_HOST_PTR | sys::CL_MEM_COPY_HOST_PTR;

/// Held to allocate or free shared memory. NVIDIA's driver may fail the one during the other.
static SHARED_MEMORY: Mutex<()> = Mutex::new(());

impl RawContext {
    /// A buffer that holds anything.
    pub(crate) fn create_buffer(self: &Arc<Self>, flags: u64, bytes: usize) -> Result<Handle> {
        // SAFETY: there is no host pointer.
        unsafe { self.create_buffer_over(flags & !HOST_POINTER, bytes, ptr::null_mut()) }
    }

    /// A buffer that holds a copy of `data`.
    pub(crate) fn create_buffer_from(self: &Arc<Self>, flags: u64, data: &[u8]) -> Result<Handle> {
        let flags = flags & !HOST_POINTER | sys::CL_MEM_COPY_HOST_PTR;
        // SAFETY: the driver only reads `data`, and is done with it when it returns.
        unsafe { self.create_buffer_over(flags, data.len(), data.as_ptr().cast_mut().cast()) }
    }

    /// # Safety
    ///
    /// `host` must be what `flags` calls for, with `bytes` behind it for as long as they need.
    pub(crate) unsafe fn create_buffer_over(
        self: &Arc<Self>,
        flags: u64,
        bytes: usize,
        host: Raw,
    ) -> Result<Handle> {
        // SAFETY: the context is live, the caller vouches for `host`, and the new buffer is ours.
        unsafe {
            self.own(
                Kind::Memory,
                create!(clCreateBuffer(self.raw(), flags, bytes, host)),
            )
        }
    }

    /// # Safety
    ///
    /// `host` must be what `flags` and `description` call for, and the latter's buffer null or live.
    pub(crate) unsafe fn create_image(
        self: &Arc<Self>,
        flags: u64,
        format: &sys::cl_image_format,
        description: &sys::cl_image_desc,
        host: *const u8,
    ) -> Result<Handle> {
        let host = host.cast_mut().cast();
        // SAFETY: the context is live, the caller vouches for the rest, and the new image is ours.
        unsafe {
            self.own(
                Kind::Memory,
                create!(clCreateImage(self.raw(), flags, format, description, host)),
            )
        }
    }

    /// The channel order and type of each format for images of the type `kind`.
    pub(crate) fn image_formats(&self, flags: u64, kind: u32) -> Result<Vec<[u32; 2]>> {
        // SAFETY: the context is live, and `counted` passes the room that it states.
        counted("`clGetSupportedImageFormats`", |room, list, count| unsafe {
            call!(clGetSupportedImageFormats(
                self.raw(),
                flags,
                kind,
                room,
                list,
                count
            ))
        })
    }

    /// The context's devices must have pipes.
    pub(crate) fn create_pipe(
        self: &Arc<Self>,
        flags: u64,
        packet_bytes: u32,
        packets: u32,
    ) -> Result<Handle> {
        // SAFETY: the context is live, and the new pipe is ours.
        unsafe {
            self.own(
                Kind::Memory,
                create!(clCreatePipe(
                    self.raw(),
                    flags,
                    packet_bytes,
                    packets,
                    ptr::null()
                )),
            )
        }
    }

    pub(crate) fn create_sampler(
        self: &Arc<Self>,
        normalized: bool,
        addressing: u32,
        filter: u32,
    ) -> Result<Handle> {
        // SAFETY: the context is live, and the new sampler is ours.
        unsafe {
            self.own(
                Kind::Sampler,
                create!(clCreateSampler(
                    self.raw(),
                    normalized.into(),
                    addressing,
                    filter
                )),
            )
        }
    }

    /// A sampler with `properties`, each a key and a number.
    pub(crate) fn create_sampler_with(
        self: &Arc<Self>,
        properties: &[(u32, u64)],
    ) -> Result<Handle> {
        let list = property_list(properties);
        // SAFETY: the context is live, the list ends in 0, and the new sampler is ours.
        unsafe {
            self.own(
                Kind::Sampler,
                create!(clCreateSamplerWithProperties(self.raw(), list.as_ptr())),
            )
        }
    }

    /// Null if there is no room. The context's devices must have the kind of memory that `flags` asks for.
    pub(crate) fn allocate_shared(&self, flags: u64, bytes: usize, alignment: u32) -> Result<Raw> {
        let _alone = lock_unless_forked(&SHARED_MEMORY)?;
        // SAFETY: the context is live.
        unsafe { invoke!(clSVMAlloc(self.raw(), flags, bytes, alignment)) }
    }

    /// # Safety
    ///
    /// `pointer` must be shared memory of this context that the caller owns, and that nothing uses.
    pub(crate) unsafe fn free_shared(&self, pointer: Raw) -> Result<()> {
        let _alone = lock_unless_forked(&SHARED_MEMORY)?;
        // SAFETY: the caller's promise is the same.
        unsafe { invoke!(clSVMFree(self.raw(), pointer)) }
    }
}

impl Handle {
    /// The bytes at `range` of this buffer.
    pub(crate) fn create_sub_buffer(&self, flags: u64, range: Range<usize>) -> Result<Self> {
        let (parent, kind) = (self.of(Kind::Memory), sys::CL_BUFFER_CREATE_TYPE_REGION);
        let region = sys::cl_buffer_region {
            origin: range.start,
            size: range.len(),
        };
        // SAFETY: the buffer is live, the driver checks the region, and the new sub-buffer is ours.
        unsafe {
            (self.context()).own(
                Kind::Memory,
                create!(clCreateSubBuffer(parent, flags, kind, &region)),
            )
        }
    }

    /// It must be known to be an image.
    pub(crate) fn image_info(&self, key: u32) -> Query<impl Ask> {
        // SAFETY: the query borrows `self`, and no image key reads the answer's place.
        unsafe { query!(clGetImageInfo(self.of(Kind::Memory), key)) }
    }

    /// It must be known to be a pipe.
    pub(crate) fn pipe_info(&self, key: u32) -> Query<impl Ask> {
        // SAFETY: the query borrows `self`, and no pipe key reads the answer's place.
        unsafe { query!(clGetPipeInfo(self.of(Kind::Memory), key)) }
    }

    /// Calls `callback`, inside the driver, when that destroys this memory object.
    pub(crate) fn on_destroy(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        // SAFETY: the memory object is live, and the driver calls back once if this succeeds.
        unsafe {
            destroyed(callback, |function, data| {
                call!(clSetMemObjectDestructorCallback(
                    self.of(Kind::Memory),
                    function,
                    data
                ))
            })
        }
    }
}
