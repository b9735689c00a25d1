//! What is timed.

pub mod build;
pub mod launch;
pub mod scale;
pub mod transfer;

/// The floats in one MiB.
const MIB: usize = 1 << 18;
