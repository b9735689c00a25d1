//! The borrowed form of all images, and views of parts of them.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::{fmt, ptr, slice};

use super::description::Description;
use super::format::ImageFormat;
use super::kind::ImageKind;
use super::storage::Storage;
use crate::driver::command::Cuboid;
use crate::driver::handle::Handle;
use crate::error::{Result, refuse};
use crate::exec::access::{HostAccess, KernelAccess};
use crate::exec::context::Context;
use crate::exec::order::{Access, Touch};
use crate::exec::span::Span;
use crate::memory::buffer::region::Region;

/// A box of an image's pixels. Invariant: it lies within the image.
#[derive(Clone)]
pub(crate) struct Area {
    pub(crate) storage: Arc<Storage>,
    /// The mip level that it is in.
    level: u32,
    pub(crate) origin: [usize; 3],
    pub(crate) size: [usize; 3],
}

impl Area {
    /// Its image and its place there, as a command takes them.
    pub(crate) fn in_driver(&self) -> (&Handle, Cuboid) {
        let cuboid = (self.storage.description).cuboid(self.level, self.origin, self.size);
        (&self.storage.object.handle, cuboid)
    }

    pub(super) fn whole(storage: Storage) -> Self {
        Self {
            level: 0,
            origin: [0; 3],
            size: storage.description.size,
            storage: Arc::new(storage),
        }
    }

    /// All of a mip level of the image.
    pub(super) fn level(&self, level: u32) -> Result<Self> {
        let Description { levels, .. } = self.storage.description;
        if level >= levels {
            refuse!(
                OutOfBounds,
                "there is no mip level {level} in an image that has {levels}"
            );
        }
        Ok(Self {
            storage: Arc::clone(&self.storage),
            level,
            origin: [0; 3],
            size: self.storage.description.level(level).size,
        })
    }

    /// A part of the whole of its mip level.
    pub(crate) fn part(&self, origin: [usize; 3], size: [usize; 3]) -> Result<Self> {
        let Description {
            kind, size: whole, ..
        } = self.storage.description.level(self.level);
        let fits = |axis: usize| {
            origin[axis]
                .checked_add(size[axis])
                .is_some_and(|end| end <= whole[axis])
        };
        if !(0..3).all(fits) {
            refuse!(
                OutOfBounds,
                "{:?} pixels at {:?} are not within an image of size {:?}",
                kind.trim(&size),
                kind.trim(&origin),
                kind.trim(&whole)
            );
        }
        Ok(Self {
            storage: Arc::clone(&self.storage),
            level: self.level,
            origin,
            size,
        })
    }

    /// The same memory as part of a buffer, if the image is an `image1d_buffer_t`.
    pub(crate) fn linear(&self) -> Option<Region> {
        let Description {
            kind, pixel_bytes, ..
        } = self.storage.description;
        let buffer = self
            .storage
            .buffer
            .as_ref()
            .filter(|_| kind == ImageKind::Image1dBuffer)?;
        let start = self.origin[0] * pixel_bytes;
        Region::whole(Arc::clone(buffer)).part(start..start + self.size[0] * pixel_bytes)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.size.iter().product::<usize>() * self.storage.description.pixel_bytes
    }

    /// Where it lies in the image's memory. It must not be empty.
    pub(crate) fn extent(&self) -> Span {
        let (whole, pixel) = (
            (self.storage.description).span(self.level, self.storage.row_pitch),
            self.storage.description.pixel_bytes,
        );
        let ([x, y, z], [width, height, depth]) = (self.origin, self.size);
        Span {
            offset: whole.offset + x * pixel + y * whole.row_pitch + z * whole.slice_pitch,
            size: [width * pixel, height, depth],
            row_pitch: whole.row_pitch,
            slice_pitch: if depth > 1 { whole.slice_pitch } else { 0 },
        }
    }

    /// Whether it is what a kernel takes: all of the image's first level.
    pub(crate) fn is_whole(&self) -> bool {
        self.level == 0 && self.size == self.storage.description.size
    }

    pub(crate) fn touch(&self, access: Access) -> Touch<'_> {
        self.storage.object.touch(access).with_extent(self.extent())
    }
}

impl Drop for Area {
    fn drop(&mut self) {
        if Arc::strong_count(&self.storage) == 1 {
            self.storage.retire();
        }
    }
}

/// A box of pixels in device memory: what images of every kind and their views deref to.
///
/// Transfers take `&Pixels` for what they read and `&mut Pixels` for what they write. Like
/// [`Slice`](crate::Slice) it is unsized, so `mem::swap` cannot move one out of its owner.
#[repr(transparent)]
pub struct Pixels([Area]);

impl Pixels {
    pub(super) fn new(area: &Area) -> &Self {
        // SAFETY: `Pixels` is a transparent wrapper of `[Area]`.
        unsafe { &*(ptr::from_ref(slice::from_ref(area)) as *const Self) }
    }

    pub(super) fn new_mut(area: &mut Area) -> &mut Self {
        // SAFETY: `Pixels` is a transparent wrapper of `[Area]`.
        unsafe { &mut *(ptr::from_mut(slice::from_mut(area)) as *mut Self) }
    }

    pub(crate) fn area(&self) -> &Area {
        &self.0[0]
    }

    /// The kind of the image.
    pub fn kind(&self) -> ImageKind {
        self.area().storage.description.kind
    }

    /// The format of the pixels.
    pub fn format(&self) -> ImageFormat {
        self.area().storage.description.format
    }

    /// The size of one pixel in bytes.
    pub fn pixel_bytes(&self) -> usize {
        self.area().storage.description.pixel_bytes
    }

    /// How many mip levels the image has. Most have one, which is the image itself.
    pub fn mip_levels(&self) -> u32 {
        self.area().storage.description.levels
    }

    /// The number of pixels along each coordinate, layers last, padded with ones.
    pub fn extent(&self) -> [usize; 3] {
        self.area().size
    }

    /// The number of pixels in a row.
    pub fn width(&self) -> usize {
        self.extent()[0]
    }

    /// The size of all the pixels in bytes, without gaps between rows.
    pub fn byte_len(&self) -> usize {
        self.area().bytes()
    }

    /// Whether there are no pixels, as there can be in a view.
    pub fn is_empty(&self) -> bool {
        self.extent().contains(&0)
    }

    /// What kernels may do with the image.
    pub fn kernel_access(&self) -> KernelAccess {
        self.area().storage.object.usage.permissions().kernel
    }

    /// What the host may do with the image.
    pub fn host_access(&self) -> HostAccess {
        self.area().storage.object.usage.permissions().host
    }

    /// The context that the image belongs to.
    pub fn context(&self) -> &Context {
        &self.area().storage.context
    }

    pub(super) fn describe(&self, owner: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{owner}<{}>{:?}",
            self.format(),
            self.kind().trim(&self.extent())
        )
    }
}

impl fmt::Debug for Pixels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe("Pixels", f)
    }
}

/// A part of an image for reading, from [`Image2d::view`](crate::Image2d::view) and its kin.
pub struct ImageView<'a>(Area, PhantomData<&'a Pixels>);

/// A part of an image for writing, from [`Image2d::view_mut`](crate::Image2d::view_mut) and its kin.
pub struct ImageViewMut<'a>(Area, PhantomData<&'a mut Pixels>);

macro_rules! view {
    ($name:ident) => {
        impl $name<'_> {
            pub(super) fn new(area: Area) -> Self {
                Self(area, PhantomData)
            }
        }

        impl Deref for $name<'_> {
            type Target = Pixels;

            fn deref(&self) -> &Pixels {
                Pixels::new(&self.0)
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.describe(stringify!($name), f)
            }
        }
    };
}

view!(ImageView);
view!(ImageViewMut);

impl DerefMut for ImageViewMut<'_> {
    fn deref_mut(&mut self) -> &mut Pixels {
        Pixels::new_mut(&mut self.0)
    }
}
