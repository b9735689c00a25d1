//! Images, samplers, pipes, maps, rectangles, host and shared memory, and transfers that do not block.

mod access;
mod background;
mod constants;
mod host_memory;
mod image_formats;
mod images;
mod launchers;
mod maps;
mod pipes;
mod rectangles;
mod samplers;
mod sub_buffers;
mod support;
mod svm;
mod write_only;
