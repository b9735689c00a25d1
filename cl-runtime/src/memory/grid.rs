//! Where a rectangle lies in linear memory, with every sum and product checked.

use crate::error::{Result, refuse};
use crate::exec::span::Span;
use crate::range::Dimensions;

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
