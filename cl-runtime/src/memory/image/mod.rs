//! Images: one type for each kind, with the format as a run-time value.

pub(crate) mod builder;
pub(crate) mod color;
pub(crate) mod description;
pub(crate) mod format;
pub(crate) mod kind;
pub(crate) mod pixels;
pub(crate) mod storage;

use std::ffi::c_void;
use std::fmt;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use builder::ImageBuilder;
use format::{ChannelOrder, ImageFormat};
use kind::ImageKind;
use pixels::{Area, ImageView, ImageViewMut, Pixels};
use storage::Storage;

use super::object::Object;
use crate::error::Result;
use crate::exec::context::Context;

use sealed::{Parts, Sealed};

/// An image of any kind. Each derefs to [`Pixels`], which transfers take.
pub trait Image: Sealed + DerefMut<Target = Pixels> + fmt::Debug + Send + Sync + Sized {
    /// Its kind.
    const KIND: ImageKind;
}

mod sealed {
    /// What every image type wraps.
    pub struct Parts {
        /// All of the image.
        pub(super) area: super::Area,
        pub(super) buffer: Option<crate::memory::buffer::Buffer<u8>>,
    }

    pub trait Sealed {
        /// `parts` must be of this type's kind. No code outside this module can get any.
        #[doc(hidden)]
        fn assemble(parts: Parts) -> Self;
    }
}

impl Pixels {
    /// The whole image, as a launch takes it.
    pub(crate) fn object(&self) -> &Object {
        &self.area().storage.object
    }

    /// The type of the image in OpenCL C.
    pub(crate) fn c_name(&self) -> &'static str {
        match (self.kind(), self.format().order()) {
            (ImageKind::Image2d, ChannelOrder::Depth | ChannelOrder::DepthStencil) => {
                "image2d_depth_t"
            }
            (ImageKind::Image2dArray, ChannelOrder::Depth | ChannelOrder::DepthStencil) => {
                "image2d_array_depth_t"
            }
            (kind, _) => kind.c_name(),
        }
    }
}

/// `point` with `fill` for the coordinates that it lacks.
fn pad<const N: usize>(point: [usize; N], fill: usize) -> [usize; 3] {
    std::array::from_fn(|axis| point.get(axis).copied().unwrap_or(fill))
}

/// Declares an image type whose coordinates have the type `$point` and are named by `$pattern`.
macro_rules! image {
    ($(#[$doc:meta])* $name:ident($pattern:tt: $point:ty => $($axis:ident),+)) => {
        $(#[$doc])*
        ///
        /// It derefs to [`Pixels`], and can be dropped while commands still use it.
        pub struct $name(Parts);

        impl $name {
            /// A new image whose bytes are all zero.
            pub fn zeros(context: &Context, format: ImageFormat, size: $point) -> Result<Self> {
                Self::builder(context, format, size).zeros()
            }

            /// A new image with a copy of `pixels`: row after row, as whole pixels, channels or bytes.
            pub fn upload<T: Pod>(context: &Context, format: ImageFormat, size: $point, pixels: &[T]) -> Result<Self> {
                Self::builder(context, format, size).upload(pixels)
            }

            /// Starts an image with access flags or mip levels, or in host memory.
            pub fn builder(context: &Context, format: ImageFormat, size: $point) -> ImageBuilder<Self> {
                ImageBuilder::new(context, format, Self::pad(size, 1))
            }

            /// Wraps a `cl_mem` image of this kind. The caller keeps its own reference.
            ///
            /// # Safety
            ///
            /// `raw` must be null, which is refused, or a live memory object of the loaded OpenCL
            /// library. Uses of its memory through any other handle are not tracked: the caller must
            /// order them against this one's, as one in-order queue does, and make none while it is mapped.
            pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
                // SAFETY: the caller vouches for `raw`.
                let storage = unsafe { Storage::adopt(Self::KIND, raw) }?;
                Ok(Self(Parts { area: Area::whole(storage), buffer: None }))
            }

            /// The `cl_mem`, valid while `self` lives.
            pub fn as_raw(&self) -> *mut c_void {
                self.0.area.storage.handle_for_others().raw()
            }

            /// The `cl_mem` with a new reference, which the caller must release.
            pub fn retain_raw(&self) -> Result<*mut c_void> {
                self.0.area.storage.handle_for_others().retain_raw()
            }

            #[doc = concat!("Its size in pixels: `", stringify!($pattern), "`.")]
            pub fn size(&self) -> $point {
                let [$($axis,)+ ..] = self.extent();
                $pattern
            }

            /// The `size` pixels that start at `origin`, for transfers.
            pub fn view(&self, origin: $point, size: $point) -> Result<ImageView<'_>> {
                self.0.area.part(Self::pad(origin, 0), Self::pad(size, 1)).map(ImageView::new)
            }

            /// The `size` pixels that start at `origin`, for transfers that write them.
            pub fn view_mut(&mut self, origin: $point, size: $point) -> Result<ImageViewMut<'_>> {
                self.0.area.part(Self::pad(origin, 0), Self::pad(size, 1)).map(ImageViewMut::new)
            }

            /// All of one [mip level](ImageBuilder::mip_levels), for transfers. Level 0 is the image itself.
            pub fn level(&self, level: u32) -> Result<ImageView<'_>> {
                self.0.area.level(level).map(ImageView::new)
            }

            /// All of one mip level, for transfers that write it.
            pub fn level_mut(&mut self, level: u32) -> Result<ImageViewMut<'_>> {
                self.0.area.level(level).map(ImageViewMut::new)
            }

            /// [`view`](Self::view) in a mip level.
            pub fn level_view(&self, level: u32, origin: $point, size: $point) -> Result<ImageView<'_>> {
                self.0.area.level(level)?.part(Self::pad(origin, 0), Self::pad(size, 1)).map(ImageView::new)
            }

            /// [`view_mut`](Self::view_mut) in a mip level.
            pub fn level_view_mut(&mut self, level: u32, origin: $point, size: $point) -> Result<ImageViewMut<'_>> {
                self.0.area.level(level)?.part(Self::pad(origin, 0), Self::pad(size, 1)).map(ImageViewMut::new)
            }

            fn pad($pattern: $point, fill: usize) -> [usize; 3] {
                pad([$($axis),+], fill)
            }
        }

        impl Image for $name {
            const KIND: ImageKind = ImageKind::$name;
        }


        impl Sealed for $name {
            fn assemble(parts: Parts) -> Self {
                Self(parts)
            }
        }

        impl Deref for $name {
            type Target = Pixels;

            fn deref(&self) -> &Pixels {
                Pixels::new(&self.0.area)
            }
        }

        impl DerefMut for $name {
            fn deref_mut(&mut self) -> &mut Pixels {
                Pixels::new_mut(&mut self.0.area)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.describe(stringify!($name), f)
            }
        }
    };
}

image! {
    /// A row of pixels: `image1d_t`.
    Image1d(width: usize => width)
}

image! {
    /// A row of pixels that a buffer holds, and that can be far longer: `image1d_buffer_t`.
    Image1dBuffer(width: usize => width)
}

image! {
    /// Layers of one row each: `image1d_array_t`.
    Image1dArray([width, layers]: [usize; 2] => width, layers)
}

image! {
    /// A rectangle of pixels: `image2d_t`, or `image2d_depth_t` with [`ChannelOrder::Depth`].
    Image2d([width, height]: [usize; 2] => width, height)
}

image! {
    /// Layers of one rectangle each: `image2d_array_t`, or `image2d_array_depth_t`.
    Image2dArray([width, height, layers]: [usize; 3] => width, height, layers)
}

image! {
    /// A box of pixels: `image3d_t`.
    Image3d([width, height, depth]: [usize; 3] => width, height, depth)
}

impl Image2d {
    /// The number of rows.
    pub fn height(&self) -> usize {
        self.extent()[1]
    }
}
