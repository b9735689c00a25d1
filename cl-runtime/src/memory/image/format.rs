//! The formats of pixels, and which of them a context has.

use std::fmt;

use opencl_sys as sys;

use super::kind::ImageKind;
use crate::device::version::Version;
use crate::error::{Result, refuse};
use crate::exec::access::KernelAccess;
use crate::exec::context::Context;

// From `cl_khr_gl_depth_images`.
const CL_DEPTH_STENCIL: u32 = 0x10BE;
const CL_UNORM_INT24: u32 = 0x10DF;

/// Declares an enum of C constants, to which extensions may add, with conversions both ways.
macro_rules! constants {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $code:path,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
            /// One that has no name here, with its C value; a later version may name it. Such an image
            /// can only be adopted.
            Other(u32),
        }

        impl $name {
            pub(crate) fn from_code(code: u32) -> Self {
                match code {
                    $($code => Self::$variant,)*
                    other => Self::Other(other),
                }
            }

            pub(crate) fn code(self) -> u32 {
                match self {
                    $(Self::$variant => $code,)*
                    Self::Other(code) => code,
                }
            }
        }
    };
}

constants! {
    /// The channels of a pixel, in the order in which memory holds them.
    ChannelOrder {
        /// Red.
        R = sys::CL_R,
        /// Alpha.
        A = sys::CL_A,
        /// Red and green.
        Rg = sys::CL_RG,
        /// Red and alpha.
        Ra = sys::CL_RA,
        /// Red, green and blue, with a packed [`ChannelType`].
        Rgb = sys::CL_RGB,
        /// Red, green, blue and alpha.
        Rgba = sys::CL_RGBA,
        /// Blue, green, red and alpha.
        Bgra = sys::CL_BGRA,
        /// Alpha, red, green and blue.
        Argb = sys::CL_ARGB,
        /// Alpha, blue, green and red.
        Abgr = sys::CL_ABGR,
        /// One value that is read as all four channels.
        Intensity = sys::CL_INTENSITY,
        /// One value that is read as red, green and blue.
        Luminance = sys::CL_LUMINANCE,
        /// Red, with a transparent border.
        Rx = sys::CL_Rx,
        /// Red and green, with a transparent border.
        Rgx = sys::CL_RGx,
        /// Red, green and blue with a packed [`ChannelType`], with a transparent border.
        Rgbx = sys::CL_RGBx,
        /// Depth, for `image2d_depth_t` and `image2d_array_depth_t`.
        Depth = sys::CL_DEPTH,
        /// Depth and stencil, of an image shared with OpenGL.
        DepthStencil = CL_DEPTH_STENCIL,
        /// Red, green and blue in sRGB.
        Srgb = sys::CL_sRGB,
        /// Red, green and blue in sRGB, and padding.
        Srgbx = sys::CL_sRGBx,
        /// Red, green and blue in sRGB, and alpha.
        Srgba = sys::CL_sRGBA,
        /// Blue, green and red in sRGB, and alpha.
        Sbgra = sys::CL_sBGRA,
    }
}

constants! {
    /// How a channel is stored. Kernels see `Int` and `Uint` types as integers and the rest as floats.
    ChannelType {
        /// An `i8` that stands for -1 to 1.
        Snorm8 = sys::CL_SNORM_INT8,
        /// An `i16` that stands for -1 to 1.
        Snorm16 = sys::CL_SNORM_INT16,
        /// A `u8` that stands for 0 to 1.
        Unorm8 = sys::CL_UNORM_INT8,
        /// A `u16` that stands for 0 to 1.
        Unorm16 = sys::CL_UNORM_INT16,
        /// 24 bits of depth in a `u32`, of an image shared with OpenGL.
        Unorm24 = CL_UNORM_INT24,
        /// 5, 6 and 5 bits packed in a `u16`.
        Unorm565 = sys::CL_UNORM_SHORT_565,
        /// Three times 5 bits packed in a `u16`.
        Unorm555 = sys::CL_UNORM_SHORT_555,
        /// Three times 10 bits packed in a `u32`.
        Unorm101010 = sys::CL_UNORM_INT_101010,
        /// Three times 10 bits and 2 of alpha packed in a `u32`.
        Unorm1010102 = sys::CL_UNORM_INT_101010_2,
        /// An `i8`.
        Int8 = sys::CL_SIGNED_INT8,
        /// An `i16`.
        Int16 = sys::CL_SIGNED_INT16,
        /// An `i32`.
        Int32 = sys::CL_SIGNED_INT32,
        /// A `u8`.
        Uint8 = sys::CL_UNSIGNED_INT8,
        /// A `u16`.
        Uint16 = sys::CL_UNSIGNED_INT16,
        /// A `u32`.
        Uint32 = sys::CL_UNSIGNED_INT32,
        /// An `f16`.
        Half = sys::CL_HALF_FLOAT,
        /// An `f32`.
        Float = sys::CL_FLOAT,
    }
}

/// The format of an image's pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    order: ChannelOrder,
    channel_type: ChannelType,
}

impl ImageFormat {
    /// Four bytes that kernels see as floats from 0 to 1. Every device with images has it.
    pub const RGBA_UNORM8: Self = Self::new(ChannelOrder::Rgba, ChannelType::Unorm8);
    /// Four bytes that kernels see as integers. Every device with images has it.
    pub const RGBA_UINT8: Self = Self::new(ChannelOrder::Rgba, ChannelType::Uint8);
    /// Four `f32`. Every device with images has it.
    pub const RGBA_FLOAT: Self = Self::new(ChannelOrder::Rgba, ChannelType::Float);
    /// One byte that kernels see as a float from 0 to 1.
    pub const R_UNORM8: Self = Self::new(ChannelOrder::R, ChannelType::Unorm8);
    /// One `f32`.
    pub const R_FLOAT: Self = Self::new(ChannelOrder::R, ChannelType::Float);

    /// Any format. [`Context::image_formats`] lists those that can be used.
    pub const fn new(order: ChannelOrder, channel_type: ChannelType) -> Self {
        Self {
            order,
            channel_type,
        }
    }

    /// Its channels.
    pub const fn order(self) -> ChannelOrder {
        self.order
    }

    /// How each channel is stored.
    pub const fn channel_type(self) -> ChannelType {
        self.channel_type
    }

    /// The size of a pixel in bytes, unless OpenCL leaves it open.
    pub fn pixel_bytes(self) -> Option<usize> {
        use {ChannelOrder as O, ChannelType as T};
        let channels = match self.order {
            O::R | O::A | O::Intensity | O::Luminance | O::Depth => 1,
            O::Rg | O::Ra | O::Rx => 2,
            O::Rgb | O::Rgx | O::Srgb => 3,
            O::Rgba | O::Bgra | O::Argb | O::Abgr | O::Rgbx | O::Srgbx | O::Srgba | O::Sbgra => 4,
            O::DepthStencil | O::Other(_) => return None,
        };
        match self.channel_type {
            T::Unorm565 | T::Unorm555 => Some(2),
            T::Unorm101010 | T::Unorm1010102 | T::Unorm24 => Some(4),
            T::Snorm8 | T::Unorm8 | T::Int8 | T::Uint8 => Some(channels),
            T::Snorm16 | T::Unorm16 | T::Int16 | T::Uint16 | T::Half => Some(2 * channels),
            T::Int32 | T::Uint32 | T::Float => Some(4 * channels),
            T::Other(_) => None,
        }
    }

    /// From the two fields of a `cl_image_format`.
    pub(crate) fn from_codes([order, channel_type]: [u32; 2]) -> Self {
        Self::new(
            ChannelOrder::from_code(order),
            ChannelType::from_code(channel_type),
        )
    }

    pub(crate) fn to_raw(self) -> sys::cl_image_format {
        sys::cl_image_format {
            image_channel_order: self.order.code(),
            image_channel_data_type: self.channel_type.code(),
        }
    }
}

impl fmt::Display for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?}", self.order, self.channel_type)
    }
}

impl Context {
    /// The formats that images of `kind` can have here; none if its devices lack images.
    pub fn image_formats(&self, kind: ImageKind, access: KernelAccess) -> Result<Vec<ImageFormat>> {
        self.formats_for(kind, access.flags())
    }

    /// The formats that a `read_write` parameter takes, which may be far fewer than those of
    /// [`KernelAccess::ReadWrite`]. There are none before OpenCL 2.0.
    pub fn read_write_image_formats(&self, kind: ImageKind) -> Result<Vec<ImageFormat>> {
        if self.platform().version() < Version::new(2, 0) {
            return Ok(Vec::new());
        }
        self.formats_for(kind, sys::CL_MEM_KERNEL_READ_AND_WRITE)
    }

    /// Refuses a format that a `read_write` parameter does not take.
    pub(crate) fn check_read_write(&self, kind: ImageKind, format: ImageFormat) -> Result<()> {
        let supported = self.read_write_image_formats(kind)?;
        if !supported.contains(&format) {
            refuse!(
                Unsupported,
                "a `read_write {kind}` cannot have the format {format} here; the supported formats are: {}",
                list(&supported)
            );
        }
        Ok(())
    }

    fn formats_for(&self, kind: ImageKind, flags: u64) -> Result<Vec<ImageFormat>> {
        if !self.devices().iter().any(|device| device.has_images()) {
            return Ok(Vec::new());
        }
        let codes = self.raw().image_formats(flags, kind.code())?;
        Ok(codes.into_iter().map(ImageFormat::from_codes).collect())
    }
}

/// `formats` with each order named once: `R (Uint8, Float), Rgba (Float)`.
pub(super) fn list(formats: &[ImageFormat]) -> String {
    let mut groups: Vec<(ChannelOrder, Vec<String>)> = Vec::new();
    for format in formats {
        let name = format!("{:?}", format.channel_type);
        match groups.iter_mut().find(|(order, _)| *order == format.order) {
            Some((_, types)) => types.push(name),
            None => groups.push((format.order, vec![name])),
        }
    }
    let groups = groups
        .iter()
        .map(|(order, types)| format!("{order:?} ({})", types.join(", ")));
    groups
        .reduce(|list, next| format!("{list}, {next}"))
        .unwrap_or_else(|| "none".into())
}
