//! Images, samplers, pipes, maps, rectangles, host and shared memory, and transfers that do not block.

mod access;
mod background;
mod host_memory;
mod image_formats;
mod images;
mod launchers;
mod maps;
mod pipes;
mod rectangles;
mod samplers;
mod support;
mod svm;
