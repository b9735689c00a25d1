//! Moves pixels between images and the host.

use bytemuck::Pod;

use super::background::Transfer;
use super::route::{Host, Route};
use crate::error::Result;
use crate::exec::order::Access;
use crate::exec::queue::Queue;
use crate::memory::buffer::{element_count, element_size, zeroed_vec};
use crate::memory::grid::Grid;
use crate::memory::image::kind::ImageKind;
use crate::memory::image::pixels::Pixels;
use crate::memory::image::storage::same_bytes;

impl Pixels {
    /// The route for `bytes` of pixels that lie one after another, unless there are none.
    fn packed(&self, bytes: usize, access: Access) -> Result<Option<Route<'_>>> {
        same_bytes(bytes, self.byte_len(), self.format())?;
        (bytes > 0)
            .then(|| Route::pixels(self, 0..bytes, [0, 0], access))
            .transpose()
    }

    /// The route for pixels that lie as `grid` says among `len` elements, unless there are none.
    fn pitched<T>(&self, grid: Grid, len: usize, access: Access) -> Result<Option<Route<'_>>> {
        let [width, height, depth] = self.extent();
        let row = element_count::<T>(width * self.pixel_bytes())
            .map_err(|error| error.about("a row of pixels"))?;
        let side = if access == Access::Write {
            "source"
        } else {
            "target"
        };
        let Some(span) = grid.place(side, [row, height, depth], len, element_size::<T>())? else {
            return Ok(None);
        };
        let slice_pitch = match self.kind() {
            // Each layer is one row, and drivers differ in which pitch they step by.
            ImageKind::Image1dArray => span.row_pitch,
            _ => span.slice_pitch,
        };
        Route::pixels(
            self,
            span.offset..span.end(),
            [span.row_pitch, slice_pitch],
            access,
        )
        .map(Some)
    }
}

impl Queue {
    /// Copies `data` into `target`: row after row, as whole pixels, channels or bytes. `data` is
    /// free again on return.
    pub fn write_image<T: Pod>(&self, target: &mut Pixels, data: &[T]) -> Result<()> {
        let route = target.packed(size_of_val(data), Access::Write)?;
        self.transfer_pixels(route, Host::Source(bytemuck::cast_slice(data)))
    }

    /// [`write_image`](Self::write_image) from rows and slices with gaps between them. The layers of
    /// an [`Image1dArray`](crate::Image1dArray) count as rows.
    pub fn write_image_pitched<T: Pod>(
        &self,
        target: &mut Pixels,
        data: &[T],
        from: Grid,
    ) -> Result<()> {
        let route = target.pitched::<T>(from, data.len(), Access::Write)?;
        self.transfer_pixels(route, Host::Source(bytemuck::cast_slice(data)))
    }

    /// [`write_image`](Self::write_image) that does not wait: see [`write_async`](Self::write_async).
    pub fn write_image_async<T: Pod, H>(&self, target: &mut Pixels, data: H) -> Result<Transfer<H>>
    where
        H: AsRef<[T]> + Send + 'static,
    {
        self.start_write(data, |bytes| target.packed(bytes, Access::Write))
    }

    /// Copies `source` into `out`, row after row, once the commands that write it are done.
    pub fn read_image<T: Pod>(&self, source: &Pixels, out: &mut [T]) -> Result<()> {
        let route = source.packed(size_of_val(out), Access::Read)?;
        self.transfer_pixels(route, Host::Target(bytemuck::cast_slice_mut(out)))
    }

    /// [`read_image`](Self::read_image) into rows and slices with gaps, which are left as they are.
    pub fn read_image_pitched<T: Pod>(
        &self,
        source: &Pixels,
        out: &mut [T],
        to: Grid,
    ) -> Result<()> {
        let route = source.pitched::<T>(to, out.len(), Access::Read)?;
        self.transfer_pixels(route, Host::Target(bytemuck::cast_slice_mut(out)))
    }

    /// [`read_image`](Self::read_image) that does not wait: see [`read_async`](Self::read_async).
    pub fn read_image_async<T: Pod, H>(&self, source: &Pixels, out: H) -> Result<Transfer<H>>
    where
        H: AsMut<[T]> + Send + 'static,
    {
        self.start_read(out, |bytes| source.packed(bytes, Access::Read))
    }

    /// Copies `source` into a new `Vec` of whole pixels, channels or bytes.
    pub fn download_image<T: Pod>(&self, source: &Pixels) -> Result<Vec<T>> {
        let mut data = zeroed_vec(element_count::<T>(source.byte_len())?)?;
        self.read_image(source, &mut data)?;
        Ok(data)
    }

    fn transfer_pixels(&self, route: Option<Route<'_>>, host: Host<'_>) -> Result<()> {
        route.map_or(Ok(()), |route| self.transfer(&route, host))
    }
}
