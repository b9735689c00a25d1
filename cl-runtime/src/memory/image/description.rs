//! What an image is like, and whether a context can have it.

use super::format::{self, ChannelOrder, ImageFormat};
use super::kind::ImageKind;
use crate::driver::command::Cuboid;
use crate::error::{Result, refuse};
use crate::exec::access::KernelAccess;
use crate::exec::context::Context;
use crate::memory::buffer::allocation::Allocation;

pub(super) const MIPMAPS: &str = "cl_khr_mipmap_image";

/// What an image is like. Invariant: its size in bytes, times its levels, does not overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Description {
    pub(crate) kind: ImageKind,
    pub(crate) format: ImageFormat,
    pub(crate) size: [usize; 3],
    pub(crate) pixel_bytes: usize,
    /// How many mip levels it has, the image itself included.
    pub(crate) levels: u32,
}

impl Description {
    /// Refuses an image that `context` cannot have.
    pub(super) fn new(
        context: &Context,
        kind: ImageKind,
        format: ImageFormat,
        size: [usize; 3],
        access: KernelAccess,
    ) -> Result<Self> {
        for device in context.devices() {
            device.require_images()?;
            kind.check_size(device, size)?;
        }
        let supported = context.image_formats(kind, access.declared())?;
        if !supported.contains(&format) {
            refuse!(
                Unsupported,
                "an `{kind}` with `KernelAccess::{access:?}` cannot have the format {format} here; the supported formats are: {}",
                format::list(&supported)
            );
        }
        let Some(pixel_bytes) = format.pixel_bytes() else {
            refuse!(
                Unsupported,
                "the size of a pixel of the format {format} is not known"
            );
        };
        let description = Self {
            kind,
            format,
            size,
            pixel_bytes,
            levels: 1,
        }
        .checked()?;
        Allocation::check_size(context, description.bytes())?;
        Ok(description)
    }

    /// The same with this many mip levels, unless `context` cannot have that.
    pub(super) fn with_levels(self, context: &Context, levels: u32) -> Result<Self> {
        if levels == 1 {
            return Ok(self);
        }
        for device in context.devices() {
            device.require_extension(MIPMAPS)?;
        }
        let Self {
            kind, size, format, ..
        } = self;
        if kind == ImageKind::Image1dBuffer
            || matches!(
                format.order(),
                ChannelOrder::Depth | ChannelOrder::DepthStencil
            )
        {
            refuse!(
                InvalidInput,
                "an `{kind}` of the format {format} cannot have mip levels"
            );
        }
        let most = kind.most_levels(size);
        if !(1..=most).contains(&levels) {
            refuse!(
                InvalidInput,
                "an `{kind}` of size {:?} can have 1 to {most} mip levels, not {levels}",
                kind.trim(&size)
            );
        }
        Self { levels, ..self }.checked()
    }

    pub(super) fn checked(self) -> Result<Self> {
        match self
            .size
            .into_iter()
            .chain([self.levels as usize])
            .try_fold(self.pixel_bytes, usize::checked_mul)
        {
            Some(bytes) if (1..=isize::MAX as usize).contains(&bytes) => Ok(self),
            _ => refuse!(
                TooLarge,
                "cannot address {:?} pixels of {} bytes",
                self.kind.trim(&self.size),
                self.pixel_bytes
            ),
        }
    }

    /// What one of its mip levels is like.
    pub(crate) fn level(self, level: u32) -> Self {
        Self {
            size: self.kind.level_size(self.size, level),
            levels: 1,
            ..self
        }
    }

    /// The pixels at `origin` of a mip level, as a command takes them.
    pub(crate) fn cuboid(&self, level: u32, origin: [usize; 3], size: [usize; 3]) -> Cuboid {
        let mut cuboid = Cuboid::new(origin, size);
        // The level follows the image's own coordinates.
        cuboid.origin[self.kind.axes().len()] = level as usize;
        cuboid
    }

    /// The size of its first level.
    pub(crate) fn bytes(&self) -> usize {
        self.size.iter().product::<usize>() * self.pixel_bytes
    }
}
