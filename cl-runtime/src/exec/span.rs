//! A box of bytes in linear memory.

/// A rectangle in bytes. Invariant: it is not empty, its rows do not overlap, and it lies within
/// the memory that it was placed in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub(crate) offset: usize,
    /// The bytes in a row, the rows and the slices.
    pub(crate) size: [usize; 3],
    pub(crate) row_pitch: usize,
    /// 0 if there is one slice.
    pub(crate) slice_pitch: usize,
}

impl Span {
    /// The offset after its last byte.
    pub(crate) fn end(self) -> usize {
        let [width, rows, slices] = self.size;
        self.offset + (slices - 1) * self.slice_pitch + (rows - 1) * self.row_pitch + width
    }

    /// One row of `bytes`, which must not be 0.
    #[inline]
    pub(crate) const fn run(offset: usize, bytes: usize) -> Self {
        Self {
            offset,
            size: [bytes, 1, 1],
            row_pitch: bytes,
            slice_pitch: 0,
        }
    }

    /// Its bytes in rising order: all at once if there are no gaps, and otherwise row by row.
    pub(crate) fn ranges(self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let [width, rows, slices] = self.size;
        let is_dense = (rows == 1 || self.row_pitch == width)
            && (slices == 1 || self.slice_pitch == width * rows);
        let span = if is_dense {
            Self::run(self.offset, width * rows * slices)
        } else {
            self
        };
        span.rows().map(move |start| start..start + span.size[0])
    }

    /// The offset as OpenCL takes it: in bytes, rows and slices.
    pub(crate) fn origin(&self) -> [usize; 3] {
        let slice = self.offset.checked_div(self.slice_pitch).unwrap_or(0);
        let rest = self.offset - slice * self.slice_pitch;
        [rest % self.row_pitch, rest / self.row_pitch, slice]
    }

    /// The offset of each row, in rising order.
    pub(crate) fn rows(self) -> impl Iterator<Item = usize> {
        let [_, rows, slices] = self.size;
        (0..slices).flat_map(move |z| {
            (0..rows).map(move |y| self.offset + z * self.slice_pitch + y * self.row_pitch)
        })
    }

    /// Whether it shares a byte with `other`, which is as wide and in the same memory.
    pub(crate) fn overlaps(self, other: Self) -> bool {
        let (mut ours, mut theirs) = (self.rows().peekable(), other.rows().peekable());
        while let (Some(&a), Some(&b)) = (ours.peek(), theirs.peek()) {
            if a.abs_diff(b) < self.size[0] {
                return true;
            }
            if a < b {
                ours.next()
            } else {
                theirs.next()
            };
        }
        false
    }
}
