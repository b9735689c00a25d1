//! Other crates' data, and tuning. scripts/check-features turns the features on.

mod agreement;
#[cfg(feature = "ndarray")]
mod arrays;
#[cfg(feature = "image")]
mod pictures;
mod tuning;
mod vectors;
