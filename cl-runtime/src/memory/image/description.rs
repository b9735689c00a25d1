//! What an image is like, and whether a context can have it.

use super::format::{self, ChannelOrder, ImageFormat};
use super::kind::ImageKind;
use crate::driver::command::Cuboid;
use crate::error::{Result, refuse};
use crate::exec::access::KernelAccess;
use crate::exec::context::Context;
use crate::exec::span::Span;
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

    /// The size of the mip levels before `level`.
    pub(super) fn bytes_before(&self, level: u32) -> usize {
        (0..level).map(|earlier| self.level(earlier).bytes()).sum()
    }

    /// Where a mip level counts as lying in the image's memory, with rows `row_pitch` bytes apart, or 0
    /// for no gaps. The levels follow each other.
    pub(super) fn span(&self, level: u32, row_pitch: usize) -> Span {
        let [width, height, depth] = self.level(level).size;
        let row = width * self.pixel_bytes;
        let row_pitch = row_pitch.max(row);
        Span {
            offset: self.bytes_before(level),
            size: [row, height, depth],
            row_pitch,
            slice_pitch: if depth > 1 { row_pitch * height } else { 0 },
        }
    }

    /// The size of its first level.
    pub(crate) fn bytes(&self) -> usize {
        self.size.iter().product::<usize>() * self.pixel_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_follows_the_coordinates_and_halves_all_but_the_layers() {
        for (kind, size, origin, halved) in [
            (ImageKind::Image1d, [8, 1, 1], [0, 2, 0, 0], [2, 1, 1]),
            (ImageKind::Image1dArray, [8, 6, 1], [0, 0, 2, 0], [2, 6, 1]),
            (ImageKind::Image2d, [8, 6, 1], [0, 0, 2, 0], [2, 1, 1]),
            (ImageKind::Image2dArray, [8, 6, 9], [0, 0, 0, 2], [2, 1, 9]),
            (ImageKind::Image3d, [8, 6, 9], [0, 0, 0, 2], [2, 1, 2]),
        ] {
            let image = Description {
                kind,
                format: ImageFormat::R_FLOAT,
                size,
                pixel_bytes: 4,
                levels: 3,
            };
            assert_eq!(image.level(2).size, halved, "{kind}");
            assert_eq!(image.cuboid(2, [0; 3], halved).origin, origin, "{kind}");
        }
    }
}
