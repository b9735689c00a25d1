//! Transfers of rectangles and boxes within linear memory.

use bytemuck::Pod;

use super::route::{Host, Route, cuboid};
use crate::driver::failure::Failure;
use crate::error::{Result, refuse};
use crate::exec::order::Access;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::exec::span::Span;
use crate::memory::buffer::element_size;
use crate::memory::buffer::region::Region;
use crate::memory::buffer::slice::Slice;
use crate::memory::grid::Grid;
use crate::profile::Activity;
use crate::range::Dimensions;

impl Queue {
    /// Copies a rectangle of `size` elements from `data` into `target`. `data` is free again on return.
    ///
    /// ```no_run
    /// # use cl_runtime::{Buffer, Grid, Queue};
    /// # fn f(queue: &Queue, mut matrix: Buffer<f32>, tile: &[f32]) -> cl_runtime::Result<()> {
    /// queue.write_rect(&mut matrix, Grid::new(1000).at([32, 8]), tile, Grid::new(16), [16, 16])
    /// # }
    /// ```
    pub fn write_rect<T: Pod>(
        &self,
        target: &mut Slice<T>,
        to: Grid,
        data: &[T],
        from: Grid,
        size: impl Dimensions,
    ) -> Result<()> {
        let size = size.sizes().values;
        let spans = (from.place("source", size, data.len(), element_size::<T>())?)
            .zip(place("target", target, to, size)?);
        self.transfer_rectangle(spans, Host::Source(bytemuck::cast_slice(data)))
    }

    /// Copies a rectangle of `size` elements from `source` into `out`, and leaves the rest of `out`.
    pub fn read_rect<T: Pod>(
        &self,
        source: &Slice<T>,
        from: Grid,
        out: &mut [T],
        to: Grid,
        size: impl Dimensions,
    ) -> Result<()> {
        let size = size.sizes().values;
        let spans = (to.place("target", size, out.len(), element_size::<T>())?)
            .zip(place("source", source, from, size)?);
        self.transfer_rectangle(spans, Host::Target(bytemuck::cast_slice_mut(out)))
    }

    /// `spans` are where the rectangle lies on the host and on the device, unless it is empty.
    fn transfer_rectangle(
        &self,
        spans: Option<(Span, (&Region, Span))>,
        mut host: Host<'_>,
    ) -> Result<()> {
        let Some((on_host, (region, span))) = spans else {
            return Ok(());
        };
        let route = Route::rectangle(region, span, on_host, host.access())?;
        or_by_rows(self.transfer(&route, host.again()), || {
            let mut rows = rows(region, span).zip(on_host.rows());
            rows.try_for_each(|(row, at)| {
                self.transfer_region(&row, host.part(at..at + row.bytes()))
            })
        })
    }

    /// Copies a rectangle of `size` elements from `source` into `target`, on the device. It does not block.
    ///
    /// Within one buffer, use its [`aliases`](Slice::aliases); the rectangles must not overlap.
    pub fn copy_rect<T: Pod>(
        &self,
        target: &mut Slice<T>,
        to: Grid,
        source: &Slice<T>,
        from: Grid,
        size: impl Dimensions,
    ) -> Result<()> {
        let size = size.sizes().values;
        let (Some((target, to)), Some((source, from))) = (
            place("target", target, to, size)?,
            place("source", source, from, size)?,
        ) else {
            return Ok(());
        };
        if target.root().raw() == source.root().raw() {
            if to.overlaps(from) {
                refuse!(
                    InvalidInput,
                    "cannot copy between overlapping rectangles of one buffer; copy through another"
                );
            }
            if (to.row_pitch, to.slice_pitch) != (from.row_pitch, from.slice_pitch) {
                // OpenCL has no such copy within one buffer.
                return self.copy_rows(target, to, source, from);
            }
        }
        let touches = [
            source.touch(Access::Read).with_extent(from),
            target.touch(Access::Write).with_extent(to),
        ];
        let copied = self.submit(
            Activity::transfer("copy", byte_count::<T>(size)),
            touches,
            Completion::Detached,
            |command| {
                let [from, to] = [(source, from), (target, to)].map(|(region, span)| {
                    let (area, pitches) = cuboid(span);
                    (region.root().handle(), area, pitches)
                });
                command.copy_rectangle(from, to)
            },
        );
        or_by_rows(copied, || self.copy_rows(target, to, source, from))
    }

    fn copy_rows(&self, target: &Region, to: Span, source: &Region, from: Span) -> Result<()> {
        rows(target, to)
            .zip(rows(source, from))
            .try_for_each(|(to, from)| self.copy_region(&to, &from))
    }
}

/// Falls back on `by_rows` where the driver refused a rectangle that we know to be valid. PoCL sees
/// an overlap in some that only lie side by side, and NVIDIA's driver refuses some that fit.
fn or_by_rows<T>(whole: Result<T>, by_rows: impl FnOnce() -> Result<()>) -> Result<()> {
    match whole {
        Err(error) if error.is(Failure::CopyOverlaps) || error.is(Failure::InvalidValue) => {
            by_rows()
        }
        whole => whole.map(drop),
    }
}

/// The rows of `span`, which lies within `region`.
fn rows(region: &Region, span: Span) -> impl Iterator<Item = Region> {
    let starts = span.rows().map(|offset| offset - region.offset());
    starts.filter_map(move |start| region.part(start..start + span.size[0]))
}

/// The rectangle's place in the root allocation of `slice`, unless it is empty.
fn place<'a, T>(
    side: &str,
    slice: &'a Slice<T>,
    grid: Grid,
    size: [usize; 3],
) -> Result<Option<(&'a Region, Span)>> {
    let span = grid.place(side, size, slice.len(), element_size::<T>())?;
    Ok(slice.region().zip(span).map(|(region, span)| {
        let offset = region.offset() + span.offset;
        (region, Span { offset, ..span })
    }))
}

/// The bytes in a rectangle that has been found to fit a slice.
fn byte_count<T>(size: [usize; 3]) -> usize {
    size.iter().product::<usize>() * size_of::<T>()
}
