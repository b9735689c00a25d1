//! The six kinds of image, and how OpenCL describes each.

use std::{fmt, mem};

use opencl_sys as sys;

use crate::device::Device;
use crate::error::{Result, refuse};

/// A kind of image as a run-time value. It prints as its type in OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImageKind {
    /// [`Image1d`](crate::Image1d).
    Image1d,
    /// [`Image1dBuffer`](crate::Image1dBuffer).
    Image1dBuffer,
    /// [`Image1dArray`](crate::Image1dArray).
    Image1dArray,
    /// [`Image2d`](crate::Image2d).
    Image2d,
    /// [`Image2dArray`](crate::Image2dArray).
    Image2dArray,
    /// [`Image3d`](crate::Image3d).
    Image3d,
}

impl ImageKind {
    pub(super) fn c_name(self) -> &'static str {
        match self {
            Self::Image1d => "image1d_t",
            Self::Image1dBuffer => "image1d_buffer_t",
            Self::Image1dArray => "image1d_array_t",
            Self::Image2d => "image2d_t",
            Self::Image2dArray => "image2d_array_t",
            Self::Image3d => "image3d_t",
        }
    }

    pub(crate) fn code(self) -> u32 {
        match self {
            Self::Image1d => sys::CL_MEM_OBJECT_IMAGE1D,
            Self::Image1dBuffer => sys::CL_MEM_OBJECT_IMAGE1D_BUFFER,
            Self::Image1dArray => sys::CL_MEM_OBJECT_IMAGE1D_ARRAY,
            Self::Image2d => sys::CL_MEM_OBJECT_IMAGE2D,
            Self::Image2dArray => sys::CL_MEM_OBJECT_IMAGE2D_ARRAY,
            Self::Image3d => sys::CL_MEM_OBJECT_IMAGE3D,
        }
    }

    /// The `clGetImageInfo` key of each coordinate's extent.
    pub(super) fn axes(self) -> &'static [u32] {
        use sys::{CL_IMAGE_ARRAY_SIZE, CL_IMAGE_DEPTH, CL_IMAGE_HEIGHT, CL_IMAGE_WIDTH};
        match self {
            Self::Image1d | Self::Image1dBuffer => &[CL_IMAGE_WIDTH],
            Self::Image1dArray => &[CL_IMAGE_WIDTH, CL_IMAGE_ARRAY_SIZE],
            Self::Image2d => &[CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT],
            Self::Image2dArray => &[CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_ARRAY_SIZE],
            Self::Image3d => &[CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH],
        }
    }

    /// The size of mip level `level` of an image of this `size`. Layers are not halved.
    pub(super) fn level_size(self, mut size: [usize; 3], level: u32) -> [usize; 3] {
        for (extent, &axis) in size.iter_mut().zip(self.axes()) {
            if axis != sys::CL_IMAGE_ARRAY_SIZE {
                *extent = extent.checked_shr(level).unwrap_or(0).max(1);
            }
        }
        size
    }

    /// How many mip levels an image of this `size` can have: the last has one pixel in each layer.
    pub(super) fn most_levels(self, size: [usize; 3]) -> u32 {
        let smallest = self.level_size(size, usize::BITS);
        let larger = (0..).take_while(|&level| self.level_size(size, level) != smallest);
        1 + larger.count() as u32
    }

    /// The coordinates of `point` that this kind has, for a message.
    pub(super) fn trim(self, point: &[usize; 3]) -> &[usize] {
        &point[..self.axes().len()]
    }

    /// Refuses a size that `device` does not allow.
    pub(super) fn check_size(self, device: &Device, size: [usize; 3]) -> Result<()> {
        let ([width, height], layers) = (device.max_image_2d(), device.max_image_array());
        let limit = match self {
            Self::Image1d => [width, 1, 1],
            Self::Image1dBuffer => [device.max_image_buffer(), 1, 1],
            Self::Image1dArray => [width, layers, 1],
            Self::Image2d => [width, height, 1],
            Self::Image2dArray => [width, height, layers],
            Self::Image3d => device.max_image_3d(),
        };
        let (size, limit) = (self.trim(&size), self.trim(&limit));
        if size.contains(&0) {
            refuse!(
                InvalidInput,
                "an `{self}` cannot be empty, as one of size {size:?} would be"
            );
        }
        if size.iter().zip(limit).any(|(size, limit)| size > limit) {
            refuse!(
                TooLarge,
                "cannot make an `{self}` of size {size:?}: device `{}` allows {limit:?}",
                device.name()
            );
        }
        Ok(())
    }

    /// The description of an image without pitches or a buffer.
    pub(super) fn describe(self, size: [usize; 3]) -> sys::cl_image_desc {
        let extent = |key| {
            let axis = self.axes().iter().position(|&axis| axis == key);
            axis.map_or(0, |axis| size[axis])
        };
        sys::cl_image_desc {
            image_type: self.code(),
            image_width: size[0],
            image_height: extent(sys::CL_IMAGE_HEIGHT),
            image_depth: extent(sys::CL_IMAGE_DEPTH),
            image_array_size: extent(sys::CL_IMAGE_ARRAY_SIZE),
            // SAFETY: the fields are integers and a pointer.
            ..unsafe { mem::zeroed() }
        }
    }
}

impl fmt::Display for ImageKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.c_name())
    }
}
