//! Commands on memory: reads, writes, copies, fills and maps.
//!
//! Each read and write, of any shape and whether or not it blocks, takes a [`route`].

pub(crate) mod background;
mod buffer;
mod fill;
mod image;
mod image_copy;
pub(crate) mod image_map;
pub(crate) mod map;
mod migrate;
pub(crate) mod pinned;
mod read_maps;
mod rectangle;
mod route;
mod staging;
pub(crate) mod svm;
