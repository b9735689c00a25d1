//! Other crates' data. scripts/check-features turns the features on.

#[cfg(feature = "ndarray")]
mod arrays;
#[cfg(feature = "image")]
mod pictures;
mod vectors;
