//! Other crates' data and handles. scripts/check-features turns the features on.

#[cfg(feature = "ndarray")]
mod arrays;
#[cfg(feature = "opencl3")]
mod handles;
#[cfg(feature = "image")]
mod pictures;
mod vectors;
