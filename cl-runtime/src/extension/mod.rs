//! What only some drivers have. Each function refuses, naming the extension, where it is missing.

pub mod arm;
mod direct3d;
pub mod gl;
pub mod intel;
pub(crate) mod semaphore;
mod terminate;
