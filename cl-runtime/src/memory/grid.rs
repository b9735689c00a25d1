//! Where a rectangle lies in linear memory, with every sum and product checked.

use crate::error::refuse;
use crate::{Dimensions, Result};

/// Linear memory seen as rows and slices, and where in it a rectangle starts.
///
/// All numbers count elements of that memory.
///
/// ```
/// # use cl_runtime::Grid;
/// let tile = Grid::new(1920).at([64, 32]); // rows of 1,920; column 64 of row 32
/// let block = Grid::new(256).slice_pitch(256 * 128).at([0, 8, 4]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Grid {
    row_pitch: usize,
    slice_pitch: Option<usize>,
    origin: [usize; 3],
}

impl Grid {
    /// Rows that start `row_pitch` elements apart, with the rectangle at the start of the first.
    pub const fn new(row_pitch: usize) -> Self {
        Self {
            row_pitch,
            slice_pitch: None,
            origin: [0; 3],
        }
    }

    /// Slices start this many elements apart: a multiple of the row pitch. Without it, a slice has
    /// as many rows as the rectangle.
    pub const fn slice_pitch(self, slice_pitch: usize) -> Self {
        Self {
            slice_pitch: Some(slice_pitch),
            ..self
        }
    }

    /// The rectangle starts at `column`, `[column, row]` or `[column, row, slice]`.
    pub fn at(self, origin: impl Dimensions) -> Self {
        Self {
            origin: coordinates(origin),
            ..self
        }
    }

    /// Places `size` in `len` elements of `element` bytes, or gives `None` if it is empty. `side`
    /// names that memory in an error.
    pub(crate) fn place(
        self,
        side: &str,
        size: [usize; 3],
        len: usize,
        element: usize,
    ) -> Result<Option<Span>> {
        if size.contains(&0) {
            return Ok(None);
        }
        // Each product of two of these fits, and longer ones saturate.
        let [width, height, depth] = size.map(|n| n as u128);
        let [x, y, z] = self.origin.map(|n| n as u128);
        let row_pitch = self.row_pitch as u128;
        if x + width > row_pitch {
            refuse!(
                OutOfBounds,
                "columns {x}..{} are not within the {side}'s row pitch of {row_pitch}",
                x + width
            );
        }
        let slice_pitch = self
            .slice_pitch
            .map_or(row_pitch * height, |pitch| pitch as u128);
        if !slice_pitch.is_multiple_of(row_pitch) {
            refuse!(
                InvalidInput,
                "the {side}'s slice pitch of {slice_pitch} is not a multiple of its row pitch of {row_pitch}"
            );
        }
        let rows = slice_pitch / row_pitch;
        if y + height > rows && (self.slice_pitch.is_some() || z + depth > 1) {
            refuse!(
                OutOfBounds,
                "rows {y}..{} are not within the {side}'s slices of {rows} rows; give a larger `slice_pitch`",
                y + height
            );
        }
        let index = |x: u128, y: u128, z: u128| {
            z.saturating_mul(slice_pitch)
                .saturating_add(y.saturating_mul(row_pitch))
                .saturating_add(x)
        };
        let end = index(x + width, y + height - 1, z + depth - 1);
        if end > len as u128 {
            refuse!(
                OutOfBounds,
                "the rectangle ends at element {end}, but the {side} has {len}"
            );
        }
        // A pitch that is never stepped over can be huge, so it is left out. The rest are at most `end`.
        let row_pitch = if height * depth > 1 { row_pitch } else { width };
        let bytes = |elements: u128| elements as usize * element;
        Ok(Some(Span {
            offset: bytes(index(x, y, z)),
            size: [bytes(width), size[1], size[2]],
            row_pitch: bytes(row_pitch),
            slice_pitch: if depth > 1 { bytes(slice_pitch) } else { 0 },
        }))
    }
}

/// A point, padded with zeros.
pub(crate) fn coordinates(point: impl Dimensions) -> [usize; 3] {
    let point = point.sizes();
    std::array::from_fn(|axis| {
        if axis < point.count {
            point.values[axis]
        } else {
            0
        }
    })
}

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
    pub(super) fn origin(&self) -> [usize; 3] {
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
    pub(super) fn overlaps(self, other: Self) -> bool {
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
