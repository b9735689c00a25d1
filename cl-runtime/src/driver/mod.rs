//! The only way into OpenCL: a typed function for each call, on handles that own their objects.
//!
//! No other module sees the library's [`table`] or a status code. A function here is safe if live
//! handles and Rust's types meet all that its call asks, or the specification has the driver check it.

pub(crate) mod command;
pub(crate) mod context;
pub(crate) mod event;
pub(crate) mod extension;
pub(crate) mod failure;
pub(crate) mod handle;
pub(crate) mod info;
pub(crate) mod library;
mod memory;
pub(crate) mod platform;
pub(crate) mod program;
pub(crate) mod quirks;
pub(crate) mod semaphore;
mod table;
