//! Device memory: buffers, and the slices and views that borrow them.

pub(crate) mod allocation;
pub(crate) mod builder;
pub(crate) mod region;
pub(crate) mod slice;
mod sub_buffer;
pub(crate) mod view;

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::{fmt, ptr};

use bytemuck::Pod;
use opencl_sys as sys;

use allocation::Allocation;
use region::Region;
use slice::Slice;

use crate::driver::handle::{Handle, Kind};
use crate::error::{Result, refuse};
use crate::exec::access::Permissions;
use crate::exec::context::Context;

/// An array in device memory. It derefs to [`Slice`], as `Vec<T>` does to `[T]`.
///
/// Make one with [`Queue::upload`](crate::Queue::upload) or [`Queue::zeros`](crate::Queue::zeros).
/// It can be dropped while commands still use it.
pub struct Buffer<T> {
    /// `None` when empty: OpenCL has no buffer of zero bytes.
    region: Option<Region>,
    context: Context,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// A buffer of `len` elements. Unless it is empty, `allocate` gets its size in bytes, and
    /// may give more.
    pub(crate) fn create(
        context: &Context,
        len: usize,
        allocate: impl FnOnce(usize) -> Result<Allocation>,
    ) -> Result<Self> {
        let region = match byte_size::<T>(len)? {
            0 => None,
            bytes => Region::whole(Arc::new(allocate(bytes)?)).part(0..bytes),
        };
        Ok(Self {
            region,
            context: context.clone(),
            element: PhantomData,
        })
    }

    /// Wraps a `cl_mem` buffer. The caller keeps its own reference.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a live memory object of the loaded OpenCL library.
    /// Uses of its memory through any other handle, a second `Buffer` included, are not tracked:
    /// the caller must order them against this one's, as one in-order queue does, and make none
    /// while it is mapped. Host memory beneath it must outlast it, and start at a multiple of
    /// [`Device::view_alignment`](crate::Device::view_alignment) if a kernel is to use it. The host must
    /// not read elements that were never written.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let (context, handle) = unsafe { Context::adopt("buffer", Kind::Memory, raw) }?;
        if handle.info(sys::CL_MEM_TYPE).value::<u32>()? != sys::CL_MEM_OBJECT_BUFFER {
            refuse!(
                InvalidInput,
                "this memory object is an image or a pipe, not a buffer"
            );
        }
        let len = element_count::<T>(handle.info(sys::CL_MEM_SIZE).value()?)?;
        let permissions = Permissions::from_flags(handle.info(sys::CL_MEM_FLAGS).value()?);
        Self::create(&context, len, |bytes| {
            let allocation = Allocation::new(&context, handle, bytes);
            allocation.sub_buffers().note_parent(allocation.handle())?;
            Ok(allocation.with_permissions(&context, permissions))
        })
    }

    /// The `cl_mem`, valid while `self` lives. Null if the buffer is empty.
    pub fn as_raw(&self) -> *mut c_void {
        let handle = self.exact_handle().unwrap_or_else(|error| {
            tracing::warn!(%error, "a buffer's handle could not be made");
            None
        });
        handle.map_or(ptr::null_mut(), Handle::raw)
    }

    /// The `cl_mem` with a new reference, which the caller must release. Null if the buffer is empty.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        (self.exact_handle()?).map_or(Ok(ptr::null_mut()), Handle::retain_raw)
    }

    /// A memory object of just its size, which its allocation need not be.
    fn exact_handle(&self) -> Result<Option<&Handle>> {
        let Some(region) = &self.region else {
            return Ok(None);
        };
        let root = region.root().keep_from_pool();
        if region.is_whole() {
            Ok(Some(root.handle()))
        } else {
            region.sub_buffer().map(Some)
        }
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The same memory as elements of another type, which must fill it exactly.
    pub fn into_cast<U: Pod>(mut self) -> Result<Buffer<U>> {
        element_count::<U>(self.byte_len())?;
        Ok(Buffer {
            region: self.region.take(),
            context: self.context.clone(),
            element: PhantomData,
        })
    }
}

impl Buffer<u8> {
    /// A second owner of `region`. It must not reach a user, and `context` need not be the region's.
    pub(crate) fn sharing(context: &Context, region: &Region) -> Self {
        Self {
            region: region.part(0..region.bytes()),
            context: context.clone(),
            element: PhantomData,
        }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if let Some(allocation) = self.region.take().and_then(Region::into_root)
            && allocation.usage().belongs_to(self.context.domain())
        {
            self.context.pool().give(allocation);
        }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = Slice<T>;

    #[inline]
    fn deref(&self) -> &Slice<T> {
        Slice::new(&self.region)
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Slice<T> {
        Slice::new_mut(&mut self.region)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe("Buffer", f)
    }
}

/// The size of `T`, which cannot be zero on a device.
#[inline]
pub(crate) const fn element_size<T>() -> usize {
    const {
        assert!(
            size_of::<T>() > 0,
            "device memory cannot hold a type of size zero"
        )
    };
    size_of::<T>()
}

/// The size in bytes of `len` elements.
pub(crate) fn byte_size<T>(len: usize) -> Result<usize> {
    match len.checked_mul(element_size::<T>()) {
        Some(bytes) if bytes <= isize::MAX as usize => Ok(bytes),
        _ => refuse!(
            TooLarge,
            "the size of {len} elements of {} bytes overflows",
            size_of::<T>()
        ),
    }
}

/// How many elements fill `bytes` exactly.
pub(crate) fn element_count<T>(bytes: usize) -> Result<usize> {
    let size = element_size::<T>();
    if !bytes.is_multiple_of(size) {
        refuse!(
            LengthMismatch,
            "{bytes} bytes are not a whole number of `{}`, which takes {size}",
            std::any::type_name::<T>()
        );
    }
    Ok(bytes / size)
}

/// Host memory for `len` elements, or an error where `vec!` would abort.
pub(crate) fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>> {
    match bytemuck::try_zeroed_vec(len) {
        Ok(data) => Ok(data),
        Err(()) => refuse!(
            OutOfMemory,
            "the host has no memory for {len} elements of {} bytes",
            size_of::<T>()
        ),
    }
}
