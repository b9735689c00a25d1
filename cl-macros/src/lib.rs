//! The `#[kernels]` macro. Use it through `cl-runtime`.
