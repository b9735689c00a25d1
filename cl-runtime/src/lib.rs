//! Typed OpenCL.

// Until the generated code's support module uses the launch engine.
#![allow(dead_code, unused_imports)]

mod access;
mod bounds;
mod buffer;
mod cache;
mod context;
mod device;
mod driver;
mod error;
mod event;
mod extension;
mod generated;
mod image;
mod interop;
mod kernel;
mod launch;
mod memory;
mod pipe;
mod pool;
mod profile;
mod program;
mod queue;
mod sampler;
mod sync;
mod tune;
mod vector;

pub use bytemuck::{self, Pod};
#[doc = include_str!("generated/kernels.md")]
pub use cl_macros::kernels;
pub use half::f16;

pub use access::{HostAccess, KernelAccess};
pub use buffer::{Buffer, BufferBuilder, Slice, View, ViewMut};
pub use context::{Context, ContextBuilder, ContextProperty, MemoryInitialization};
pub use device::{
    AffinityDomain, Device, DeviceType, Extension, ExternalMemoryHandleType, Partition, Platform,
    Profile, SemaphoreHandleType, SemaphoreType, SvmCapabilities, Version,
};
pub use driver::Status;
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, EventStatus, Timestamps, UserEvent};
pub use extension::{Semaphore, arm, gl, intel};
pub use image::{
    ChannelOrder, ChannelType, Color, Image, Image1d, Image1dArray, Image1dBuffer, Image2d,
    Image2dArray, Image3d, ImageBuilder, ImageFormat, ImageKind, ImageView, ImageViewMut,
    MappedImage, MappedImageMut, Pixels,
};
pub use kernel::{AccessQualifier, AddressSpace, ArgInfo, Kernel, KernelArg};
pub use launch::{Dimensions, IntoNdRange, KernelLimits, Local, NdRange};
pub use memory::{AlignedBox, Grid, Mapped, MappedMut, PinnedBuffer, Svm, SvmKind, Transfer};
pub use pipe::Pipe;
pub use profile::{ActivityKind, Profiler, Report, ReportRow};
pub use program::{BuildOptions, CompiledProgram, Program, ProgramBuilder, SpecConstant};
pub use queue::{DeviceQueue, Queue, QueueBuilder};
pub use sampler::{Addressing, Filter, Sampler, SamplerBuilder};
pub use tune::{Measurement, Trial, Tuned, Tuner};
pub use vector::*;

/// What the code that [`kernels`] generates calls. It is not public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::generated::*;
}
