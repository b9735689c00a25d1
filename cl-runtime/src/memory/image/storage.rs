//! The memory object behind an image of any kind: making it and adopting it.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use opencl_sys as sys;

use super::description::{Description, MIPMAPS};
use super::format::ImageFormat;
use super::kind::ImageKind;
use crate::driver::handle::{Handle, Kind, Raw};
use crate::error::{Result, refuse};
use crate::exec::access::Permissions;
use crate::exec::context::Context;
use crate::exec::order::Usage;
use crate::exec::span::Span;
use crate::memory::backing::Backing;
use crate::memory::buffer::allocation::Allocation;
use crate::memory::buffer::zeroed_vec;
use crate::memory::object::{Object, Shape};
use crate::memory::pool::reclaiming;

/// An image object.
pub(crate) struct Storage {
    pub(crate) object: Object,
    pub(crate) description: Description,
    pub(crate) context: Context,
    /// The bytes from one row to the next in its buffer, or 0 for no gaps.
    pub(super) row_pitch: usize,
    /// The host memory beneath it, if any. It is let go after the handle.
    backing: Option<Arc<Backing>>,
    /// The buffer that holds the pixels, if any.
    pub(super) buffer: Option<Arc<Allocation>>,
    /// The flags that it was made with, if it has memory of its own and its handle has stayed within
    /// this crate. Otherwise 0.
    own_flags: AtomicU64,
}

impl Storage {
    /// An image that starts as a copy of `pixels`, which must hold all of it without gaps.
    /// `place` has the flags that say where it lies.
    pub(super) fn copy_of(
        context: &Context,
        description: Description,
        (place, permissions): (u64, Permissions),
        pixels: &[u8],
    ) -> Result<Self> {
        same_bytes(pixels.len(), description.bytes(), description.format)?;
        let usage = Arc::new(Usage::with_permissions(context.domain(), permissions));
        if description.levels > 1 {
            let flags = place | permissions.writable_flags();
            return Self::with_levels(context, description, flags, usage, pixels);
        }
        let mut flags = place | permissions.flags();
        if context.raw().may_hold() {
            flags = place | permissions.writable_flags();
            if let Some(mut used) = context.pool().take_image(description, flags, pixels)? {
                used.object.usage = usage;
                return Ok(used);
            }
        }
        let (raw, copying) = (
            description.kind.describe(description.size),
            flags | sys::CL_MEM_COPY_HOST_PTR,
        );
        // SAFETY: `pixels` is as long as the image. The driver only reads it, before it returns.
        let handle = unsafe { create_image(context, description, copying, &raw, pixels.as_ptr()) }?;
        let image = Self::new(context, handle, description, usage, None, 0).confirmed()?;
        image.own_flags.store(flags, Ordering::Relaxed);
        Ok(image)
    }

    /// OpenCL copies nothing into an image with mip levels, so each is written afterwards: the first
    /// with `pixels`, and the rest with zeros.
    fn with_levels(
        context: &Context,
        description: Description,
        flags: u64,
        usage: Arc<Usage>,
        pixels: &[u8],
    ) -> Result<Self> {
        let raw = sys::cl_image_desc {
            num_mip_levels: description.levels,
            ..description.kind.describe(description.size)
        };
        // SAFETY: there is no host pointer.
        let handle = unsafe { create_image(context, description, flags, &raw, ptr::null()) }?;
        let image = Self::new(context, handle, description, usage, None, 0).confirmed()?;
        let zeros = zeroed_vec(description.level(1).bytes())?;
        for level in 0..description.levels {
            let bytes = description.level(level).bytes();
            let data = if level == 0 { pixels } else { &zeros[..bytes] };
            context.pool().set_image(&image, level, data)?;
        }
        Ok(image)
    }

    /// An image whose storage is `host`, which must hold all of it without gaps.
    ///
    /// # Safety
    ///
    /// `host` must be the image's alone until `backing` is dropped.
    pub(super) unsafe fn in_host_memory(
        context: &Context,
        description: Description,
        permissions: Permissions,
        (host, backing): (*mut [u8], Arc<Backing>),
    ) -> Result<Self> {
        same_bytes(host.len(), description.bytes(), description.format)?;
        let usage = Arc::new(Usage::with_permissions(context.domain(), permissions));
        let raw = description.kind.describe(description.size);
        let flags = permissions.flags() | sys::CL_MEM_USE_HOST_PTR;
        // SAFETY: `host` is as long as the image, and `backing` keeps it for as long as that lives.
        let handle = unsafe { create_image(context, description, flags, &raw, host.cast()) }?;
        let mut image = Self::new(context, handle, description, usage, None, 0);
        image
            .backing
            .insert(backing)
            .outlive(&image.object.handle)?;
        image.confirmed()
    }

    /// An image of the memory of `buffer`, with rows `row_pitch` bytes apart, or 0 for no gaps.
    ///
    /// # Safety
    ///
    /// `buffer` must be of `context`, and hold every row to its full pitch.
    pub(super) unsafe fn over(
        context: &Context,
        description: Description,
        buffer: &Arc<Allocation>,
        row_pitch: usize,
    ) -> Result<Self> {
        let raw = sys::cl_image_desc {
            image_row_pitch: row_pitch,
            buffer: buffer.raw(),
            ..description.kind.describe(description.size)
        };
        let usage = Arc::clone(buffer.usage());
        let flags = usage.permissions().kernel.declared().flags();
        // SAFETY: the caller vouches for the buffer, and there is no host pointer.
        let handle = unsafe { create_image(context, description, flags, &raw, ptr::null()) }?;
        Self::new(
            context,
            handle,
            description,
            usage,
            Some(Arc::clone(buffer)),
            row_pitch,
        )
        .confirmed()
    }

    /// # Safety
    ///
    /// `raw` must be null or a live memory object.
    pub(super) unsafe fn adopt(kind: ImageKind, raw: Raw) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let (context, handle) = unsafe { Context::adopt("image", Kind::Memory, raw) }?;
        if handle.info(sys::CL_MEM_TYPE).value::<u32>()? != kind.code() {
            refuse!(InvalidInput, "this memory object is not an `{kind}`");
        }
        let mut size = [1; 3];
        for (extent, &key) in size.iter_mut().zip(kind.axes()) {
            *extent = handle.image_info(key).value()?;
        }
        let levels = match context.device().has_extension(MIPMAPS) {
            true => handle.image_info(sys::CL_IMAGE_NUM_MIP_LEVELS).value()?,
            false => 0,
        };
        let description = Description {
            kind,
            levels: u32::max(levels, 1),
            format: ImageFormat::from_codes(handle.image_info(sys::CL_IMAGE_FORMAT).value()?),
            size,
            pixel_bytes: handle.image_info(sys::CL_IMAGE_ELEMENT_SIZE).value()?,
        };
        let permissions = Permissions::from_flags(handle.info(sys::CL_MEM_FLAGS).value()?);
        let buffer = match handle.info(sys::CL_MEM_ASSOCIATED_MEMOBJECT).handle()? {
            buffer if kind == ImageKind::Image1dBuffer && !buffer.is_null() => {
                // SAFETY: the image keeps its buffer alive.
                let buffer = unsafe { Handle::retain(context.raw(), Kind::Memory, buffer) }?;
                let bytes = buffer.info(sys::CL_MEM_SIZE).value()?;
                Some(Arc::new(
                    Allocation::new(&context, buffer, bytes)
                        .with_permissions(&context, permissions),
                ))
            }
            _ => None,
        };
        let usage = match &buffer {
            Some(buffer) => Arc::clone(buffer.usage()),
            None => Arc::new(Usage::with_permissions(context.domain(), permissions)),
        };
        Ok(Self::new(
            &context,
            handle,
            description.checked()?,
            usage,
            buffer,
            0,
        ))
    }

    /// `row_pitch` is 0 for no gaps.
    fn new(
        context: &Context,
        handle: Handle,
        description: Description,
        usage: Arc<Usage>,
        buffer: Option<Arc<Allocation>>,
        row_pitch: usize,
    ) -> Self {
        let extent = match description.levels {
            1 => description.span(0, row_pitch),
            levels => Span::run(0, description.bytes_before(levels)),
        };
        let shape = Shape::Image {
            kind: description.kind,
            size: description.size,
            channel_order: description.format.order().code(),
            channel_type: description.format.channel_type().code(),
        };
        Self {
            object: Object {
                handle,
                usage,
                shared: false,
                shape,
                extent,
            },
            description,
            context: context.clone(),
            row_pitch,
            backing: None,
            buffer,
            own_flags: AtomicU64::new(0),
        }
    }

    /// Its handle, to leave this crate.
    pub(super) fn handle_for_others(&self) -> &Handle {
        self.own_flags.store(0, Ordering::Relaxed);
        if let Some(buffer) = &self.buffer {
            buffer.keep_from_pool();
        }
        &self.object.handle
    }

    /// Keeps it for reuse if it cannot be released now. Its last owner is about to drop it.
    pub(super) fn retire(self: &Arc<Self>) {
        let flags = self.own_flags.load(Ordering::Relaxed);
        if flags != 0 && self.context.raw().may_hold() && !self.object.usage.is_mapped() {
            self.context.pool().give_image(flags, Arc::clone(self));
        }
    }

    /// Refuses a format whose pixels the driver sizes differently, as some do those with padding.
    fn confirmed(self) -> Result<Self> {
        let Description {
            format,
            pixel_bytes,
            ..
        } = self.description;
        let theirs: usize = (self.object.handle)
            .image_info(sys::CL_IMAGE_ELEMENT_SIZE)
            .value()?;
        if theirs != pixel_bytes {
            refuse!(
                Unsupported,
                "this driver gives a pixel of the format {format} {theirs} bytes, not {pixel_bytes}; use another format"
            );
        }
        Ok(self)
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Some(backing) = &self.backing {
            backing.outlive_commands(&self.object.usage);
        }
    }
}

/// # Safety
///
/// `raw` must match `description`, and `host` be what `flags` and `raw` call for.
unsafe fn create_image(
    context: &Context,
    description: Description,
    flags: u64,
    raw: &sys::cl_image_desc,
    host: *const u8,
) -> Result<Handle> {
    let Description {
        kind, format, size, ..
    } = description;
    let about = |error: crate::error::Error| {
        error.about(format_args!(
            "making an `{kind}` of size {:?} and format {format}",
            kind.trim(&size)
        ))
    };
    // SAFETY: the caller's promise is the same.
    reclaiming(|| unsafe { (context.raw()).create_image(flags, &format.to_raw(), raw, host) })
        .map_err(about)
}

/// Refuses linear memory that is not exactly as long as the pixels that it goes with.
pub(crate) fn same_bytes(given: usize, needed: usize, format: ImageFormat) -> Result<()> {
    if given != needed {
        refuse!(
            LengthMismatch,
            "these pixels of the format {format} take {needed} bytes, but {given} were given"
        );
    }
    Ok(())
}
