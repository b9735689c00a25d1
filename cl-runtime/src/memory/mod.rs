//! What holds data on a device, and the host memory beneath some of it. Commands on it are in `transfer`.

pub(crate) mod aligned;
pub(crate) mod backing;
pub(crate) mod buffer;
pub(crate) mod grid;
pub(crate) mod image;
pub(crate) mod loan;
pub(crate) mod object;
pub(crate) mod pipe;
mod poison;
pub(crate) mod pool;
pub(crate) mod sampler;
pub(crate) mod svm;
