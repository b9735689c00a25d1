//! Typed OpenCL.

// Until the generated code's support module uses the launch engine.
#![allow(dead_code, unused_imports)]

mod buffer;
mod context;
mod device;
mod driver;
mod error;
mod event;
mod kernel;
mod launch;
mod program;
mod queue;
mod sync;

pub use bytemuck::{self, Pod};

pub use buffer::{Buffer, Slice, View, ViewMut};
pub use context::{Context, ContextBuilder, ContextProperty, MemoryInitialization};
pub use device::{
    AffinityDomain, Device, DeviceType, Extension, ExternalMemoryHandleType, Partition, Platform,
    Profile, SemaphoreHandleType, SemaphoreType, SvmCapabilities, Version,
};
pub use driver::Status;
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, EventStatus, Timestamps, UserEvent};
pub use kernel::{AccessQualifier, AddressSpace, ArgInfo, Kernel, KernelArg};
pub use launch::{Dimensions, IntoNdRange, KernelLimits, Local, NdRange};
pub use program::{BuildOptions, Program};
pub use queue::{DeviceQueue, Queue, QueueBuilder};
