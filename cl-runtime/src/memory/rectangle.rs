//! Transfers of rectangles and boxes within linear memory.

use bytemuck::Pod;
use opencl_sys::{CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP};

use super::{Grid, Span};
use crate::buffer::{Region, element_size};
use crate::error::refuse;
use crate::profile::Activity;
use crate::queue::order::Access;
use crate::queue::submit::{Completion, enqueue};
use crate::{Dimensions, Queue, Result, Slice};

/// The host's pointer is moved to the rectangle, so its origin is always this.
const START: [usize; 3] = [0; 3];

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
        let host = from.place("source", size, data.len(), element_size::<T>())?;
        let (Some(host), Some((region, span))) = (host, place("target", target, to, size)?) else {
            return Ok(());
        };
        let data = bytemuck::cast_slice::<T, u8>(data);
        let written = self.submit(
            Activity::transfer("write", byte_count::<T>(size)),
            [region.host_touch(Access::Write)?.with_extent(span)],
            Completion::Blocking,
            |command| {
                let (queue, memory, origin) = (self.as_raw(), region.root().raw(), span.origin());
                // SAFETY: each span lies within its memory. The write blocks, so the driver is done
                // with `data` before the borrow ends.
                unsafe {
                    enqueue!(
                        command,
                        clEnqueueWriteBufferRect(
                            queue,
                            memory,
                            command.blocking,
                            origin.as_ptr(),
                            START.as_ptr(),
                            span.size.as_ptr(),
                            span.row_pitch,
                            span.slice_pitch,
                            host.row_pitch,
                            host.slice_pitch,
                            data[host.offset..].as_ptr().cast()
                        )
                    )
                }
            },
        );
        or_by_rows(written, || {
            let write =
                |(row, at): (Region, usize)| self.write_region(&row, &data[at..][..row.bytes()]);
            rows(region, span).zip(host.rows()).try_for_each(write)
        })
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
        let host = to.place("target", size, out.len(), element_size::<T>())?;
        let (Some(host), Some((region, span))) = (host, place("source", source, from, size)?)
        else {
            return Ok(());
        };
        let out = bytemuck::cast_slice_mut::<T, u8>(out);
        let read = self.submit(
            Activity::transfer("read", byte_count::<T>(size)),
            [region.host_touch(Access::Read)?.with_extent(span)],
            Completion::Blocking,
            |command| {
                let (queue, memory, origin) = (self.as_raw(), region.root().raw(), span.origin());
                // SAFETY: each span lies within its memory, and `out` is borrowed exclusively until the
                // blocking read is done. `T: Pod` makes any bit pattern valid.
                unsafe {
                    enqueue!(
                        command,
                        clEnqueueReadBufferRect(
                            queue,
                            memory,
                            command.blocking,
                            origin.as_ptr(),
                            START.as_ptr(),
                            span.size.as_ptr(),
                            span.row_pitch,
                            span.slice_pitch,
                            host.row_pitch,
                            host.slice_pitch,
                            out[host.offset..].as_mut_ptr().cast()
                        )
                    )
                }
            },
        );
        or_by_rows(read, || {
            let read =
                |(row, at): (Region, usize)| self.read_region(&row, &mut out[at..][..row.bytes()]);
            rows(region, span).zip(host.rows()).try_for_each(read)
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
                let (from_origin, to_origin) = (from.origin(), to.origin());
                // SAFETY: each span lies within its allocation, and they do not overlap.
                unsafe {
                    enqueue!(
                        command,
                        clEnqueueCopyBufferRect(
                            self.as_raw(),
                            source.root().raw(),
                            target.root().raw(),
                            from_origin.as_ptr(),
                            to_origin.as_ptr(),
                            to.size.as_ptr(),
                            from.row_pitch,
                            from.slice_pitch,
                            to.row_pitch,
                            to.slice_pitch
                        )
                    )
                }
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
        Err(error) if error.is(CL_MEM_COPY_OVERLAP) || error.is(CL_INVALID_VALUE) => by_rows(),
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
