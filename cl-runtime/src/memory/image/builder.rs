//! Makes images: in memory of their own, in the host's or in a buffer's.

use std::marker::PhantomData;

use bytemuck::Pod;
use opencl_sys as sys;

use super::description::Description;
use super::format::ImageFormat;
use super::kind::ImageKind;
use super::pixels::Area;
use super::sealed::Parts;
use super::storage::{Storage, same_bytes};
use super::{Image, Image1dBuffer, Image2d};
use crate::device::version::Version;
use crate::error::{Result, refuse};
use crate::exec::access::{HostAccess, KernelAccess, Permissions};
use crate::exec::context::Context;
use crate::exec::span::Span;
use crate::memory::backing::Backing;
use crate::memory::buffer::builder::BufferBuilder;
use crate::memory::buffer::slice::Slice;
use crate::memory::buffer::{Buffer, byte_size, element_count, zeroed_vec};
use crate::memory::grid::Grid;

/// Makes an image with access flags or mip levels, or in host memory. Start with [`Image2d::builder`]
/// or its kin.
#[derive(Debug)]
#[must_use]
pub struct ImageBuilder<I> {
    context: Context,
    format: ImageFormat,
    size: [usize; 3],
    permissions: Permissions,
    host_visible: bool,
    levels: u32,
    image: PhantomData<fn() -> I>,
}

// Not derived, which would ask for `I: Clone`.
impl<I> Clone for ImageBuilder<I> {
    fn clone(&self) -> Self {
        Self {
            context: self.context.clone(),
            ..*self
        }
    }
}

impl<I: Image> ImageBuilder<I> {
    pub(super) fn new(context: &Context, format: ImageFormat, size: [usize; 3]) -> Self {
        Self {
            context: context.clone(),
            format,
            size,
            permissions: Permissions::default(),
            host_visible: false,
            levels: 1,
            image: PhantomData,
        }
    }

    /// What kernels may do with it. Some formats can only be read.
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
    /// (`CL_MEM_ALLOC_HOST_PTR`). [`in_host_memory`](Self::in_host_memory) has no need of it.
    pub fn host_visible(mut self, on: bool) -> Self {
        self.host_visible = on;
        self
    }

    /// Gives it this many mip levels, the image itself included. Each is half as large as the one
    /// before, and starts as zeros; [`Image2d::level_mut`] and its kin reach them. More than one needs
    /// `cl_khr_mipmap_image`.
    pub fn mip_levels(mut self, levels: u32) -> Self {
        self.levels = levels;
        self
    }

    /// The image, with every byte zero.
    pub fn zeros(&self) -> Result<I> {
        // Not a fill, which needs a queue and converts a colour.
        let description = self.describe()?;
        self.build(description, &zeroed_vec(description.bytes())?)
    }

    /// The image, with a copy of `pixels`: row after row, as whole pixels, channels or bytes.
    pub fn upload<T: Pod>(&self, pixels: &[T]) -> Result<I> {
        self.build(self.describe()?, bytemuck::cast_slice(pixels))
    }

    /// [`upload`](Self::upload) from rows and slices with gaps between them.
    pub fn upload_pitched<T: Pod>(&self, pixels: &[T], from: Grid) -> Result<I> {
        let description = self.describe()?;
        let [width, height, depth] = description.size;
        let row_bytes = width * description.pixel_bytes;
        let row = element_count::<T>(row_bytes).map_err(|error| error.about("a row of pixels"))?;
        let span = from.place("source", [row, height, depth], pixels.len(), size_of::<T>())?;
        // Given pitches, a driver would also read the gap after the last row, which need not be there.
        let (bytes, mut packed) = (
            bytemuck::cast_slice::<T, u8>(pixels),
            zeroed_vec(description.bytes())?,
        );
        for (row, start) in packed
            .chunks_mut(row_bytes)
            .zip(span.into_iter().flat_map(Span::rows))
        {
            row.copy_from_slice(&bytes[start..start + row_bytes]);
        }
        self.build(description, &packed)
    }

    /// The image, with `memory` for its storage (`CL_MEM_USE_HOST_PTR`): row after row, as whole
    /// pixels, channels or bytes. It owns the memory, as a buffer
    /// [in host memory](BufferBuilder::in_host_memory) does, and a map is the way to see it.
    pub fn in_host_memory<T: Pod>(&self, memory: impl AsMut<[T]> + Send + 'static) -> Result<I> {
        let description = self.describe()?;
        if description.levels > 1 {
            refuse!(
                InvalidInput,
                "an image with mip levels cannot lie in host memory"
            );
        }
        if I::KIND == ImageKind::Image1dBuffer {
            let buffer = self.buffer().in_host_memory(memory)?;
            same_bytes(buffer.byte_len(), description.bytes(), self.format)?;
            return over(buffer.into_cast()?, description, None);
        }
        let host = Backing::of_host(&self.context, memory)?;
        // SAFETY: the backing owns the memory, and nothing else can reach it.
        unsafe { Storage::in_host_memory(&self.context, description, self.permissions, host) }
            .map(on_its_own)
    }

    fn describe(&self) -> Result<Description> {
        let (context, access) = (&self.context, self.permissions.kernel);
        Description::new(context, I::KIND, self.format, self.size, access)?
            .with_levels(context, self.levels)
    }

    /// Starts the buffer of an `image1d_buffer_t`.
    fn buffer<T: Pod>(&self) -> BufferBuilder<T> {
        Buffer::builder(&self.context)
            .kernel_access(self.permissions.kernel)
            .host_access(self.permissions.host)
            .host_visible(self.host_visible)
    }

    fn build(&self, description: Description, pixels: &[u8]) -> Result<I> {
        if I::KIND == ImageKind::Image1dBuffer {
            same_bytes(pixels.len(), description.bytes(), self.format)?;
            return over(self.buffer().upload(pixels)?, description, None);
        }
        let place = u64::from(self.host_visible) * sys::CL_MEM_ALLOC_HOST_PTR;
        Storage::copy_of(
            &self.context,
            description,
            (place, self.permissions),
            pixels,
        )
        .map(on_its_own)
    }
}

/// An image that no `Buffer` holds.
fn on_its_own<I: Image>(storage: Storage) -> I {
    I::assemble(Parts {
        area: Area::whole(storage),
        buffer: None,
    })
}

/// An image of the memory of `buffer`.
fn over<I: Image>(
    buffer: Buffer<u8>,
    description: Description,
    row_pitch: Option<usize>,
) -> Result<I> {
    let needed = row_pitch.map_or(description.bytes(), |pitch| {
        pitch.saturating_mul(description.size[1])
    });
    let Some(region) = buffer.region().filter(|region| region.bytes() >= needed) else {
        refuse!(
            LengthMismatch,
            "the image needs {needed} bytes, but the buffer has {}",
            buffer.len()
        );
    };
    region.root().prefer_release();
    // SAFETY: a buffer's region starts where its allocation does, and has just been measured.
    let storage = unsafe {
        Storage::over(
            buffer.context(),
            description,
            region.root(),
            row_pitch.unwrap_or(0),
        )
    }?;
    Ok(I::assemble(Parts {
        area: Area::whole(storage),
        buffer: Some(buffer),
    }))
}

impl Image1dBuffer {
    /// An image of `width` pixels in the memory of `buffer`, whose access flags it takes.
    pub fn from_buffer<T: Pod>(
        buffer: Buffer<T>,
        format: ImageFormat,
        width: usize,
    ) -> Result<Self> {
        let access = buffer.kernel_access();
        let description =
            Description::new(buffer.context(), Self::KIND, format, [width, 1, 1], access)?;
        over(buffer.into_cast()?, description, None)
    }
}

impl Image2d {
    /// An image in the memory of `buffer`, whose access flags it takes. Rows start `row_pitch`
    /// elements of the buffer apart, which must be a multiple of [`Image2d::row_alignment`] pixels.
    pub fn from_buffer<T: Pod>(
        buffer: Buffer<T>,
        format: ImageFormat,
        [width, height]: [usize; 2],
        row_pitch: usize,
    ) -> Result<Self> {
        let (context, access) = (buffer.context(), buffer.kernel_access());
        let alignment = Self::row_alignment(context)?;
        let description =
            Description::new(context, Self::KIND, format, [width, height, 1], access)?;
        let pitch = byte_size::<T>(row_pitch)?;
        let (row, multiple) = (
            width * description.pixel_bytes,
            alignment.saturating_mul(description.pixel_bytes),
        );
        if pitch < row || !pitch.is_multiple_of(multiple) {
            refuse!(
                InvalidInput,
                "rows cannot be {pitch} bytes apart: the pitch must be at least {row}, and a multiple of {multiple}"
            );
        }
        over(buffer.into_cast()?, description, Some(pitch))
    }

    /// The rows of an image made [from a buffer](Self::from_buffer) must be a multiple of this many
    /// pixels apart. It is an error if a device cannot make such images.
    pub fn row_alignment(context: &Context) -> Result<usize> {
        let mut alignment = 1;
        for device in context.devices() {
            // Part of OpenCL 2.x, and an extension before and after.
            if !(Version::new(2, 0)..Version::new(3, 0)).contains(&device.version()) {
                device.require_extension("cl_khr_image2d_from_buffer")?;
            }
            let query = device.id().info(sys::CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
            alignment = alignment.max(query.value::<u32>()? as usize);
        }
        Ok(alignment)
    }
}

macro_rules! over_buffer {
    ($name:ident) => {
        impl $name {
            /// The bytes of the buffer that it was made from, if it was.
            pub fn buffer(&self) -> Option<&Slice<u8>> {
                self.0.buffer.as_deref()
            }

            /// The bytes of the buffer that it was made from, for writing.
            pub fn buffer_mut(&mut self) -> Option<&mut Slice<u8>> {
                self.0.buffer.as_deref_mut()
            }

            /// Gives up the image for the buffer that it was made from.
            pub fn into_buffer<T: Pod>(self) -> Result<Buffer<T>> {
                match self.0.buffer {
                    Some(buffer) => buffer.into_cast(),
                    None => refuse!(InvalidInput, "this image was not made from a `Buffer`"),
                }
            }
        }
    };
}

over_buffer!(Image1dBuffer);
over_buffer!(Image2d);
