//! A square matrix in compressed rows, on the host.

use anyhow::{Result, ensure};

/// One entry, with its row and column counted from 0.
pub type Entry = (u32, i32, f64);

/// Row `i` is the entries from `starts[i]` up to `starts[i + 1]`, in the order of their columns.
///
/// A column may lie outside the matrix: finding that out is left to the kernel.
#[derive(Debug, PartialEq)]
pub struct Matrix {
    pub starts: Vec<u32>,
    pub columns: Vec<i32>,
    pub values: Vec<f64>,
}

impl Matrix {
    /// Entries at the same place are added.
    pub fn new(order: u32, mut entries: Vec<Entry>) -> Self {
        entries.sort_by_key(|&(row, column, _)| (row, column));
        entries.dedup_by(|next, kept| {
            let repeats = (next.0, next.1) == (kept.0, kept.1);
            if repeats {
                kept.2 += next.2;
            }
            repeats
        });
        let start = |row| entries.partition_point(|entry| entry.0 < row) as u32;
        Self {
            starts: (0..=order).map(start).collect(),
            columns: entries.iter().map(|entry| entry.1).collect(),
            values: entries.iter().map(|entry| entry.2).collect(),
        }
    }

    /// The five-point Laplacian of a grid of `side` by `side`, whose surroundings are held at zero.
    pub fn laplacian(side: u32) -> Self {
        let mut entries = Vec::new();
        for cell in 0..side * side {
            entries.push((cell, cell as i32, 4.0));
            let left = (cell % side > 0).then(|| cell - 1);
            for other in left.into_iter().chain(cell.checked_sub(side)) {
                entries.extend([(cell, other as i32, -1.0), (other, cell as i32, -1.0)]);
            }
        }
        Self::new(side * side, entries)
    }

    /// How many rows there are, and as many columns.
    pub fn order(&self) -> usize {
        self.starts.len() - 1
    }

    /// Moves the middle entry to the first column past the matrix.
    pub fn corrupt(&mut self) {
        let (middle, order) = (self.columns.len() / 2, self.order());
        if let Some(column) = self.columns.get_mut(middle) {
            *column = order as i32;
        }
    }

    /// The columns and values of one row.
    pub fn row(&self, row: usize) -> (&[i32], &[f64]) {
        let entries = self.starts[row] as usize..self.starts[row + 1] as usize;
        (&self.columns[entries.clone()], &self.values[entries])
    }

    /// The value at a place, which is 0 if it has no entry.
    pub fn at(&self, row: usize, column: usize) -> f64 {
        let (columns, values) = self.row(row);
        let found = columns.binary_search(&(column as i32));
        found.map_or(0.0, |entry| values[entry])
    }

    /// Refuses what is plainly not symmetric and positive definite. Columns must be in range.
    pub fn check_suitable(&self) -> Result<()> {
        for row in 0..self.order() {
            let (diagonal, i) = (self.at(row, row), row + 1);
            ensure!(
                diagonal > 0.0,
                "the matrix is not positive definite: entry ({i}, {i}) is {diagonal:?}"
            );
            let (columns, values) = self.row(row);
            for (&column, &value) in columns.iter().zip(values) {
                let (mirrored, j) = (self.at(column as usize, row), column + 1);
                // The two halves may have been rounded apart when they were computed or printed.
                ensure!(
                    (value - mirrored).abs() <= 1e-6 * diagonal.max(value.abs()),
                    "the matrix is not symmetric: entry ({i}, {j}) is {value:?}, but ({j}, {i}) is {mirrored:?}"
                );
            }
        }
        Ok(())
    }
}
