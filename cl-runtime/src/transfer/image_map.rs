//! Lends an image's pixels to the host through guards.
//!
//! Only rows are shown: the gaps between them hold other pixels, or whatever was there before.

use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;

use bytemuck::Pod;

use super::map::{Intent, Mapping};
use crate::error::{Result, refuse};
use crate::exec::queue::Queue;
use crate::memory::buffer::element_count;
use crate::memory::image::kind::ImageKind;
use crate::memory::image::pixels::Pixels;

/// Pixels that the host may read, from [`Queue::map_image`], as rows of `T`.
///
/// Dropping it unmaps. Until then, commands that write any part of the image are refused.
pub struct MappedImage<'a, T> {
    /// `None` for no pixels.
    mapping: Option<Mapping<'a>>,
    start: NonNull<T>,
    /// The elements in a row, the rows and the slices. Invariant: rows are aligned and disjoint.
    size: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
}

/// Pixels that the host may write, from [`Queue::map_image_mut`], as rows of `T`.
///
/// Dropping it unmaps. Until then, commands on any part of the image are refused.
pub struct MappedImageMut<'a, T>(MappedImage<'a, T>, PhantomData<&'a mut [T]>);

// SAFETY: rows are only lent out, as `&[T]` or, by a `MappedImageMut`, as `&mut [T]`.
unsafe impl<T: Send + Sync> Send for MappedImage<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for MappedImage<'_, T> {}

impl Queue {
    /// Lets the host read `source` as whole pixels, channels or bytes, once the commands that write
    /// it are done.
    pub fn map_image<'a, T: Pod>(&self, source: &'a Pixels) -> Result<MappedImage<'a, T>> {
        self.map_pixels(source, Intent::Read)
    }

    /// Lets the host read and write `target`, once the commands that use it are done.
    pub fn map_image_mut<'a, T: Pod>(
        &self,
        target: &'a mut Pixels,
    ) -> Result<MappedImageMut<'a, T>> {
        Ok(MappedImageMut(
            self.map_pixels(target, Intent::Update)?,
            PhantomData,
        ))
    }

    /// Unless `intent` is to read, the caller must hold `pixels` by `&mut`.
    fn map_pixels<'a, T: Pod>(
        &self,
        pixels: &'a Pixels,
        intent: Intent,
    ) -> Result<MappedImage<'a, T>> {
        let (area, [width, height, depth]) = (pixels.area(), pixels.extent());
        let row_bytes = width * pixels.pixel_bytes();
        let row = element_count::<T>(row_bytes).map_err(|error| error.about("a row of pixels"))?;
        let (mut row_pitch, mut slice_pitch) = (0, 0);
        if pixels.is_empty() {
            return Ok(MappedImage {
                mapping: None,
                start: NonNull::dangling(),
                size: [0; 3],
                row_pitch,
                slice_pitch,
            });
        }
        let (memory, touch) = (area.in_driver().0, area.touch(intent.access()));
        // SAFETY: the area lies within its image, whose storage owns `memory`.
        let mapping = unsafe {
            Mapping::new(
                self,
                (memory, area.storage.clone()),
                touch,
                intent,
                |command| {
                    let pointer;
                    (pointer, [row_pitch, slice_pitch]) =
                        command.map_image(memory, intent.flags(), area.in_driver().1)?;
                    Ok(pointer)
                },
            )
        }?;
        if pixels.kind() == ImageKind::Image1dArray {
            row_pitch = slice_pitch;
        }
        // A pitch that is never stepped over can be anything.
        let row_pitch = if height > 1 { row_pitch } else { row_bytes };
        let slice_bytes = row_pitch.saturating_mul(height);
        let slice_pitch = if depth > 1 { slice_pitch } else { slice_bytes };
        if row_pitch < row_bytes
            || slice_pitch < slice_bytes
            || slice_pitch.saturating_mul(depth) > isize::MAX as usize
        {
            refuse!(
                Driver,
                "`clEnqueueMapImage` gave the pitches {row_pitch} and {slice_pitch} for {height} rows of {row_bytes} bytes"
            );
        }
        Ok(MappedImage {
            start: mapping.start(&[row_pitch, slice_pitch])?,
            mapping: Some(mapping),
            size: [row, height, depth],
            row_pitch,
            slice_pitch,
        })
    }
}

impl<T> MappedImage<'_, T> {
    /// Row `y` of slice or layer `z`, if there is one. The layers of an
    /// [`Image1dArray`](crate::Image1dArray) count as rows.
    pub fn row(&self, y: usize, z: usize) -> Option<&[T]> {
        // SAFETY: the row is aligned, `Pod` and mapped while `self` lives, and neither a command nor
        // another guard can write it meanwhile.
        self.locate(y, z).map(|row| unsafe { row.as_ref() })
    }

    /// Every row, slice after slice.
    pub fn rows(&self) -> impl Iterator<Item = &[T]> {
        self.indices().filter_map(|(y, z)| self.row(y, z))
    }

    /// The bytes from one row to the next.
    pub fn row_pitch_bytes(&self) -> usize {
        self.row_pitch
    }

    /// The bytes from one slice to the next.
    pub fn slice_pitch_bytes(&self) -> usize {
        self.slice_pitch
    }

    /// Unmaps, as dropping does, but reports a failure.
    pub fn unmap(mut self) -> Result<()> {
        self.mapping.as_mut().map_or(Ok(()), Mapping::unmap)
    }

    fn indices(&self) -> impl Iterator<Item = (usize, usize)> + use<T> {
        let [_, height, depth] = self.size;
        (0..depth).flat_map(move |z| (0..height).map(move |y| (y, z)))
    }

    fn locate(&self, y: usize, z: usize) -> Option<NonNull<[T]>> {
        let [len, height, depth] = self.size;
        (y < height && z < depth).then(|| {
            // SAFETY: this row is one of those mapped.
            let start = unsafe {
                self.start
                    .byte_add(z * self.slice_pitch + y * self.row_pitch)
            };
            NonNull::slice_from_raw_parts(start, len)
        })
    }
}

impl<T> MappedImageMut<'_, T> {
    /// Row `y` of slice or layer `z` for writing, if there is one.
    pub fn row_mut(&mut self, y: usize, z: usize) -> Option<&mut [T]> {
        // SAFETY: as in `row`, and a map for writing is its image's only one.
        self.0.locate(y, z).map(|mut row| unsafe { row.as_mut() })
    }

    /// Every row for writing, slice after slice.
    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        let image = &self.0;
        // SAFETY: as in `row_mut`. Rows are disjoint, and each comes once.
        image
            .indices()
            .filter_map(|(y, z)| image.locate(y, z).map(|mut row| unsafe { row.as_mut() }))
    }

    /// Unmaps, as dropping does, but reports a failure.
    pub fn unmap(self) -> Result<()> {
        self.0.unmap()
    }
}

impl<'a, T> std::ops::Deref for MappedImageMut<'a, T> {
    type Target = MappedImage<'a, T>;

    fn deref(&self) -> &MappedImage<'a, T> {
        &self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for MappedImage<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.rows()).finish()
    }
}

impl<T: fmt::Debug> fmt::Debug for MappedImageMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
