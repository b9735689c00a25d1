//! A module for each kernel file of some Debian packages, which the build script fetches.
//!
//! That this crate compiles shows that their generated code draws no warning.

#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, missing_debug_implementations)]

/// Builds one module.
pub type Build = fn(&cl_runtime::Context) -> cl_runtime::Result<cl_runtime::Program>;

include!(concat!(env!("OUT_DIR"), "/modules.rs"));
