//! Moves pixels between images and the host.

use bytemuck::Pod;

use super::storage::same_bytes;
use super::{ImageKind, Pixels};
use crate::buffer::{element_count, element_size, zeroed_vec};
use crate::memory::Loan;
use crate::profile::Activity;
use crate::queue::order::{Access, Touch};
use crate::queue::submit::{Command, Completion, enqueue};
use crate::{Grid, Queue, Result, Transfer};

/// Where pixels lie in host memory, in bytes. Pitches of 0 mean no gaps.
#[derive(Clone, Copy, Default)]
struct Layout {
    offset: usize,
    row_pitch: usize,
    slice_pitch: usize,
}

impl Pixels {
    /// The layout in host memory that is exactly `bytes` long, unless there are no pixels.
    fn packed(&self, bytes: usize) -> Result<Option<Layout>> {
        same_bytes(bytes, self.byte_len(), self.format())?;
        Ok((bytes > 0).then(Layout::default))
    }

    /// The layout that `grid` gives them in `len` elements, unless there are no pixels.
    fn pitched<T>(&self, side: &str, grid: Grid, len: usize) -> Result<Option<Layout>> {
        let [width, height, depth] = self.extent();
        let row = element_count::<T>(width * self.pixel_bytes())
            .map_err(|error| error.about("a row of pixels"))?;
        let span = grid.place(side, [row, height, depth], len, element_size::<T>())?;
        Ok(span.map(|span| Layout {
            offset: span.offset,
            row_pitch: span.row_pitch,
            slice_pitch: match self.kind() {
                // Each layer is one row, and drivers differ in which pitch they step by.
                ImageKind::Image1dArray => span.row_pitch,
                _ => span.slice_pitch,
            },
        }))
    }

    fn host_touch(&self, access: Access) -> Result<Touch<'_>> {
        self.host_access().check(access)?;
        Ok(self.area().touch(access))
    }
}

impl Queue {
    /// Copies `data` into `target`: row after row, as whole pixels, channels or bytes. `data` is
    /// free again on return.
    pub fn write_image<T: Pod>(&self, target: &mut Pixels, data: &[T]) -> Result<()> {
        self.write_pixels(
            target,
            bytemuck::cast_slice(data),
            target.packed(size_of_val(data))?,
        )
    }

    /// [`write_image`](Self::write_image) from rows and slices with gaps between them. The layers of
    /// an [`Image1dArray`](crate::Image1dArray) count as rows.
    pub fn write_image_pitched<T: Pod>(
        &self,
        target: &mut Pixels,
        data: &[T],
        from: Grid,
    ) -> Result<()> {
        let layout = target.pitched::<T>("source", from, data.len())?;
        self.write_pixels(target, bytemuck::cast_slice(data), layout)
    }

    /// [`write_image`](Self::write_image) that does not wait: see [`write_async`](Self::write_async).
    pub fn write_image_async<T: Pod, H>(&self, target: &mut Pixels, data: H) -> Result<Transfer<H>>
    where
        H: AsRef<[T]> + Send + 'static,
    {
        let loan = Loan::shared(data);
        let host = loan.bytes();
        let Some(layout) = target.packed(host.len())? else {
            return self.lend_nothing(loan);
        };
        self.lend(
            Activity::transfer("write image", host.len()),
            loan,
            target.host_touch(Access::Write)?,
            |command| {
                // SAFETY: `layout` fits `host`, which stays as it is until the command has ended.
                unsafe { self.enqueue_image_write(command, target, host.cast(), layout) }
            },
        )
    }

    /// Copies `source` into `out`, row after row, once the commands that write it are done.
    pub fn read_image<T: Pod>(&self, source: &Pixels, out: &mut [T]) -> Result<()> {
        let layout = source.packed(size_of_val(out))?;
        self.read_pixels(source, bytemuck::cast_slice_mut(out), layout)
    }

    /// [`read_image`](Self::read_image) into rows and slices with gaps, which are left as they are.
    pub fn read_image_pitched<T: Pod>(
        &self,
        source: &Pixels,
        out: &mut [T],
        to: Grid,
    ) -> Result<()> {
        let layout = source.pitched::<T>("target", to, out.len())?;
        self.read_pixels(source, bytemuck::cast_slice_mut(out), layout)
    }

    /// [`read_image`](Self::read_image) that does not wait: see [`read_async`](Self::read_async).
    pub fn read_image_async<T: Pod, H>(&self, source: &Pixels, out: H) -> Result<Transfer<H>>
    where
        H: AsMut<[T]> + Send + 'static,
    {
        let loan = Loan::exclusive(out);
        let host = loan.bytes();
        let Some(layout) = source.packed(host.len())? else {
            return self.lend_nothing(loan);
        };
        self.lend(
            Activity::transfer("read image", host.len()),
            loan,
            source.host_touch(Access::Read)?,
            |command| {
                // SAFETY: `layout` fits `host`, which is the driver's alone until the command has ended.
                unsafe { self.enqueue_image_read(command, source, host.cast(), layout) }
            },
        )
    }

    /// Copies `source` into a new `Vec` of whole pixels, channels or bytes.
    pub fn download_image<T: Pod>(&self, source: &Pixels) -> Result<Vec<T>> {
        let mut data = zeroed_vec(element_count::<T>(source.byte_len())?)?;
        self.read_image(source, &mut data)?;
        Ok(data)
    }

    /// `layout` must have been made for `target` and `data`.
    fn write_pixels(&self, target: &Pixels, data: &[u8], layout: Option<Layout>) -> Result<()> {
        let Some(layout) = layout else { return Ok(()) };
        self.submit(
            Activity::transfer("write image", target.byte_len()),
            [target.host_touch(Access::Write)?],
            Completion::Blocking,
            |command| {
                // SAFETY: `layout` fits `data`, and the write blocks.
                unsafe { self.enqueue_image_write(command, target, data.as_ptr(), layout) }
            },
        )?;
        Ok(())
    }

    /// `layout` must have been made for `source` and `out`.
    fn read_pixels(&self, source: &Pixels, out: &mut [u8], layout: Option<Layout>) -> Result<()> {
        let Some(layout) = layout else { return Ok(()) };
        self.submit(
            Activity::transfer("read image", source.byte_len()),
            [source.host_touch(Access::Read)?],
            Completion::Blocking,
            |command| {
                // SAFETY: `layout` fits `out`, which is borrowed exclusively, and the read blocks.
                unsafe { self.enqueue_image_read(command, source, out.as_mut_ptr(), layout) }
            },
        )?;
        Ok(())
    }

    /// # Safety
    ///
    /// `host` must be readable at `layout` until the command has ended.
    unsafe fn enqueue_image_write(
        &self,
        command: Command,
        target: &Pixels,
        host: *const u8,
        layout: Layout,
    ) -> Result<()> {
        let area = target.area();
        // SAFETY: the area lies within its image, and the caller vouches for `host`.
        unsafe {
            enqueue!(
                command,
                clEnqueueWriteImage(
                    self.as_raw(),
                    area.storage.raw(),
                    command.blocking,
                    area.origin.as_ptr(),
                    area.size.as_ptr(),
                    layout.row_pitch,
                    layout.slice_pitch,
                    host.add(layout.offset).cast_mut().cast()
                )
            )
        }
    }

    /// # Safety
    ///
    /// `host` must be writable at `layout`, by the driver alone, until the command has ended.
    unsafe fn enqueue_image_read(
        &self,
        command: Command,
        source: &Pixels,
        host: *mut u8,
        layout: Layout,
    ) -> Result<()> {
        let area = source.area();
        // SAFETY: the area lies within its image, and the caller vouches for `host`.
        unsafe {
            enqueue!(
                command,
                clEnqueueReadImage(
                    self.as_raw(),
                    area.storage.raw(),
                    command.blocking,
                    area.origin.as_ptr(),
                    area.size.as_ptr(),
                    layout.row_pitch,
                    layout.slice_pitch,
                    host.add(layout.offset).cast()
                )
            )
        }
    }
}
