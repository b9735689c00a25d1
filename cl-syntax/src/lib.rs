//! The OpenCL C front end behind `#[kernels]`.
