//! Safe launch, through the macro and on a real driver.
//!
//! `cl-syntax/tests/analysis` holds many more kernels, which need no driver.

mod allocation;
mod group_size;
mod groups;
mod idioms;
mod images;
mod preprocessor;
mod traps;

use cl_runtime::{ErrorKind, Result};

/// Asserts that `launch` runs with buffers of these lengths, and is refused if one is shorter.
#[track_caller]
fn assert_exact<const N: usize>(lengths: [usize; N], launch: impl Fn([usize; N]) -> Result<()>) {
    if let Err(error) = launch(lengths) {
        panic!("{lengths:?} was refused: {error}");
    }
    for index in 0..N {
        let mut shorter = lengths;
        shorter[index] -= 1;
        let kind = launch(shorter).map_err(|error| error.kind());
        assert_eq!(kind, Err(ErrorKind::OutOfBounds), "with {shorter:?}");
    }
}
