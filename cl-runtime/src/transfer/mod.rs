//! Commands on memory: reads, writes, copies, fills and maps.
//!
//! Whatever moves bytes between the host and a device takes a [`route`].

pub(crate) mod background;
pub(crate) mod buffer;
pub(crate) mod fill;
pub(crate) mod image;
pub(crate) mod image_copy;
pub(crate) mod image_map;
pub(crate) mod map;
pub(crate) mod migrate;
pub(crate) mod pinned;
pub(crate) mod read_maps;
pub(crate) mod rectangle;
pub(crate) mod route;
pub(crate) mod staging;
pub(crate) mod svm;
