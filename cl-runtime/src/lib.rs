//! Typed OpenCL.
