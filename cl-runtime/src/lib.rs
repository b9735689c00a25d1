//! Typed OpenCL: launchers generated from kernel source, and launches that stay in bounds.
//!
//! [`#[kernels]`](kernels) reads unmodified OpenCL C at compile time, and generates a launcher for
//! each kernel and a Rust type for each struct. A wrong argument is a compile error, and an index
//! outside a buffer is an [`Error`]. Compiling needs no OpenCL: the driver is loaded at run time.
//!
//! ```
//! use cl_runtime::{Context, ErrorKind, Queue, kernels};
//!
//! #[kernels] // or #[kernels(file = "kernels/blas.cl")]
//! mod blas {
//!     const SOURCE: &str = r#"
//!         kernel void saxpy(global float *y, global const float *x, float a, uint n) {
//!             size_t i = get_global_id(0);
//!             if (i < n) y[i] += a * x[i];
//!         }
//!     "#;
//! }
//!
//! fn main() -> cl_runtime::Result<()> {
//!     let context = Context::new()?; // the best device; CL_DEVICE picks another
//!     let queue = Queue::new(&context)?;
//!     let program = blas::build(&context)?;
//!
//!     let x = queue.upload(&[1.0f32; 1000])?;
//!     let mut y = queue.zeros::<f32>(1000)?;
//!     program.saxpy(&mut y, &x, 2.0, 1000).launch(&queue, 1000)?;
//!     assert_eq!(queue.download(&y)?, vec![2.0; 1000]);
//!
//!     // One element too many: the kernel is never enqueued.
//!     let refused = program.saxpy(&mut y, &x, 2.0, 1001).launch(&queue, 1001);
//!     assert_eq!(refused.unwrap_err().kind(), ErrorKind::OutOfBounds);
//!     Ok(())
//! }
//! ```
//!
//! # Where to look
//!
//! | For | Start at |
//! |---|---|
//! | Kernels, and the items that they generate | [`kernels`], [`BuildOptions`] |
//! | Choosing a device | [`Context`], [`Device`], [`Platform`] |
//! | Making buffers and moving data | [`Queue`], [`Buffer`], [`Slice`] |
//! | A launch's shape and local memory | [`NdRange`], [`Local`], [`KernelLimits`] |
//! | OpenCL C's types | [`Float4`] and the other vectors, [`f16`](struct@f16), [`Bool`] |
//! | Images | [`Image2d`] and the other kinds, [`Pixels`], [`ImageFormat`], [`Sampler`] |
//! | Waiting, and not waiting | [`Event`], [`Transfer`], [`PinnedBuffer`] |
//! | A kernel that left its buffers | [`Error::fault`], [`Fault`], [`Slice::clear_fault`] |
//! | Other memory | [`Mapped`], [`Svm`], [`Pipe`] |
//! | Measuring | [`Profiler`], [`Tuner`] |
//! | Source that is known only at run time | [`Program`], [`Kernel`] |
//! | Extensions | [`gl`], [`Semaphore`], [`arm`], [`intel`] |
//!
//! # What holds everywhere
//!
//! - A command takes what it reads by `&` and what it writes by `&mut`. Commands on the same memory
//!   take effect in program order, across queues and threads.
//! - Handles are `Send` and `Sync`, and can be dropped while commands still use them.
//! - Sizes, offsets and pitches count elements or pixels, unless they are said to be bytes.
//! - Whatever can fail returns an [`Error`] whose message says what to do.
//! - `as_raw` lends the OpenCL handle, `retain_raw` gives a new reference to it, and `from_raw`
//!   adopts another library's.
//!
//! # Features
//!
//! All are off by default. Without them, the only other crates in this API are [`bytemuck`] 1,
//! `half` 2 and `bitflags` 2.
//!
//! | Feature | Adds |
//! |---|---|
//! | `ndarray` | Transfers of arrays of any shape and strides |
//! | `image` | Conversions between the `image` crate's pictures and [`Image2d`] |
//! | `opencl3` | `from_opencl3` and `to_opencl3` on [`Queue`], [`Buffer`] and the other common handles |
//! | `glam`, `mint` | Conversions to and from the vector types |
//! | `num-complex` | Conversions to and from [`Float2`] and [`Double2`] |

mod device;
mod disk_cache;
mod driver;
mod error;
mod exec;
mod extension;
mod interop;
mod launch;
mod macro_support;
mod memory;
mod profile;
mod program;
mod range;
mod sync;
mod transfer;
mod tune;
mod vector;

pub use bytemuck::{self, Pod};
#[doc = include_str!("macro_support/kernels.md")]
pub use cl_macros::kernels;
pub use half::f16;

pub use device::Device;
pub use device::kinds::{
    DeviceType, DeviceTypes, ExternalMemoryHandleType, SemaphoreHandleType, SemaphoreType,
    SvmCapabilities,
};
pub use device::partition::{AffinityDomain, Partition};
pub use device::platform::Platform;
pub use device::version::{Extension, Profile, Version};
pub use driver::event::EventStatus;
pub use error::fault::Fault;
pub use error::message::{BuildMessage, Severity};
pub use error::status::Status;
pub use error::{Error, ErrorKind, Result};
pub use exec::access::{HostAccess, KernelAccess};
pub use exec::context::Context;
pub use exec::context::builder::{ContextBuilder, ContextProperty, MemoryInitialization};
pub use exec::event::Event;
pub use exec::event::user::UserEvent;
pub use exec::queue::Queue;
pub use exec::queue::builder::QueueBuilder;
pub use exec::queue::on_device::{DeviceQueue, DeviceQueueBuilder};
pub use extension::semaphore::Semaphore;
pub use extension::{arm, gl, intel};
pub use launch::arg::Local;
pub use launch::kernel::Kernel;
pub use launch::kernel::argument::KernelArg;
pub use memory::aligned::AlignedBox;
pub use memory::buffer::Buffer;
pub use memory::buffer::builder::BufferBuilder;
pub use memory::buffer::slice::Slice;
pub use memory::buffer::view::{View, ViewMut};
pub use memory::grid::Grid;
pub use memory::image::builder::ImageBuilder;
pub use memory::image::color::Color;
pub use memory::image::format::{ChannelOrder, ChannelType, ImageFormat};
pub use memory::image::kind::ImageKind;
pub use memory::image::pixels::{ImageView, ImageViewMut, Pixels};
pub use memory::image::{
    Image, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d,
};
pub use memory::pipe::Pipe;
pub use memory::sampler::{Addressing, Filter, Sampler, SamplerBuilder};
pub use memory::svm::{Svm, SvmKind};
pub use profile::Profiler;
pub use profile::report::{ActivityKind, Report, ReportRow};
pub use profile::timed::Timestamps;
pub use program::Program;
pub use program::arguments::{AccessQualifier, AddressSpace, ArgInfo};
pub use program::builder::ProgramBuilder;
pub use program::limits::KernelLimits;
pub use program::link::CompiledProgram;
pub use program::load::SpecConstant;
pub use program::options::BuildOptions;
pub use range::{Dimensions, IntoNdRange, NdRange};
pub use transfer::background::Transfer;
pub use transfer::image_map::{MappedImage, MappedImageMut};
pub use transfer::map::{Mapped, MappedMut};
pub use transfer::pinned::PinnedBuffer;
pub use transfer::svm::SvmBuilder;
pub use tune::Tuner;
pub use tune::results::{Measurement, Tuned};
pub use tune::trial::Trial;
pub use vector::boolean::Bool;
pub use vector::{
    Char2, Char3, Char4, Char8, Char16, Double2, Double3, Double4, Double8, Double16, Float2,
    Float3, Float4, Float8, Float16, Half2, Half3, Half4, Half8, Half16, Int2, Int3, Int4, Int8,
    Int16, Long2, Long3, Long4, Long8, Long16, Short2, Short3, Short4, Short8, Short16, Uchar2,
    Uchar3, Uchar4, Uchar8, Uchar16, Uint2, Uint3, Uint4, Uint8, Uint16, Ulong2, Ulong3, Ulong4,
    Ulong8, Ulong16, Ushort2, Ushort3, Ushort4, Ushort8, Ushort16,
};

/// What the code that [`kernels`] generates calls. It is not public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::macro_support::*;
}
