//! Converts handles to and from those of `opencl3`.
//!
//! Each side holds a reference of its own, so either can be dropped first. One of `opencl3`'s types
//! that releases its handle when it is dropped is taken to hold a live one. Its `Platform` and `Device`
//! do not, so those are looked up.

use bytemuck::Pod;
use opencl3::command_queue::CommandQueue;
use opencl3::memory::ClMem;

use crate::device::Device;
use crate::device::platform::Platform;
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::exec::context::Context;
use crate::exec::event::Event;
use crate::exec::queue::Queue;
use crate::launch::kernel::Kernel;
use crate::memory::buffer::Buffer;
use crate::memory::image::{Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d};
use crate::memory::sampler::Sampler;
use crate::program::Program;

impl Platform {
    /// The same platform.
    pub fn from_opencl3(platform: &opencl3::platform::Platform) -> Result<Self> {
        let mut all = Self::all()?.into_iter();
        match all.find(|own| own.as_raw() == platform.id()) {
            Some(own) => Ok(own),
            None => refuse!(
                InvalidInput,
                "{:p} is not an installed platform",
                platform.id()
            ),
        }
    }

    /// The same platform, for `opencl3`.
    pub fn to_opencl3(&self) -> opencl3::platform::Platform {
        opencl3::platform::Platform::new(self.as_raw())
    }
}

impl Device {
    /// The same device, which must not be a sub-device.
    pub fn from_opencl3(device: &opencl3::device::Device) -> Result<Self> {
        let mut all = Self::all()?.into_iter();
        match all.find(|own| own.as_raw() == device.id()) {
            Some(own) => Ok(own),
            None => refuse!(
                InvalidInput,
                "{:p} is not an installed device; for a sub-device, use `from_opencl3_sub_device`",
                device.id()
            ),
        }
    }

    /// The same sub-device.
    pub fn from_opencl3_sub_device(device: &opencl3::device::SubDevice) -> Result<Self> {
        // SAFETY: `device` owns a reference to its handle.
        unsafe { Self::from_raw(device.id()) }
    }

    /// The same device, for `opencl3`. That holds no reference, so keep a sub-device while it is in use.
    pub fn to_opencl3(&self) -> opencl3::device::Device {
        opencl3::device::Device::new(self.as_raw())
    }
}

impl Context {
    /// The same context.
    pub fn from_opencl3(context: &opencl3::context::Context) -> Result<Self> {
        // SAFETY: `context` owns a reference to its handle.
        unsafe { Self::from_raw(context.get()) }
    }

    /// The same context, for `opencl3`.
    pub fn to_opencl3(&self) -> Result<opencl3::context::Context> {
        let devices = Vec::from_iter(self.devices().iter().map(Device::as_raw));
        Ok(opencl3::context::Context::new(self.retain_raw()?, &devices))
    }
}

impl Queue {
    /// The same queue. If it runs in order, so do the commands of both libraries.
    pub fn from_opencl3(queue: &CommandQueue) -> Result<Self> {
        // SAFETY: `queue` owns a reference to its handle. Its commands reach our memory only through
        // calls that are `unsafe`, whose callers answer for their order.
        unsafe { Self::from_raw(queue.get()) }
    }

    /// The same queue, for `opencl3`.
    pub fn to_opencl3(&self) -> Result<CommandQueue> {
        let key = opencl_sys::CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS;
        let dimensions = self.device().id().info(key).value()?;
        Ok(CommandQueue::new(self.retain_raw()?, dimensions))
    }
}

impl<T: Pod> Buffer<T> {
    /// The same buffer.
    ///
    /// # Safety
    ///
    /// Nothing else may use its memory while a command or a map of ours does. Sharing one in-order
    /// queue sees to that for commands.
    ///
    /// As with any buffer of `opencl3`, the host must not read what was never written. Host memory
    /// that it lies in must outlast this too, and be aligned as [`from_raw`](Self::from_raw) says.
    pub unsafe fn from_opencl3(buffer: &opencl3::memory::Buffer<T>) -> Result<Self> {
        // SAFETY: `buffer` owns a reference to its handle, and the caller vouches for its other uses.
        unsafe { Self::from_raw(buffer.get()) }
    }

    /// The same buffer, for `opencl3`, whose commands on it are `unsafe` and are not put in order with
    /// ours. Its reads do not return a launch's fault, so call [`Queue::finish`] before them. OpenCL has
    /// no empty buffer, so that is an error.
    pub fn to_opencl3(&self) -> Result<opencl3::memory::Buffer<T>> {
        if self.is_empty() {
            refuse!(
                InvalidInput,
                "an empty buffer has no handle to give to `opencl3`"
            );
        }
        Ok(opencl3::memory::Buffer::new(self.retain_raw()?))
    }
}

macro_rules! images {
    ($($name:ident)*) => {$(
        impl $name {
            /// The same image, which must be of this kind.
            ///
            /// # Safety
            ///
            /// As for [`Buffer::from_opencl3`].
            pub unsafe fn from_opencl3(image: &opencl3::memory::Image) -> Result<Self> {
                // SAFETY: `image` owns a reference to its handle, and the caller vouches for its other uses.
                unsafe { Self::from_raw(image.get()) }
            }

            /// The same image, for `opencl3`: see [`Buffer::to_opencl3`].
            pub fn to_opencl3(&self) -> Result<opencl3::memory::Image> {
                Ok(opencl3::memory::Image::new(self.retain_raw()?))
            }
        }
    )*};
}

images!(Image1d Image1dBuffer Image1dArray Image2d Image2dArray Image3d);

impl Sampler {
    /// The same sampler.
    pub fn from_opencl3(sampler: &opencl3::memory::Sampler) -> Result<Self> {
        // SAFETY: `sampler` owns a reference to its handle.
        unsafe { Self::from_raw(sampler.get()) }
    }

    /// The same sampler, for `opencl3`.
    pub fn to_opencl3(&self) -> Result<opencl3::memory::Sampler> {
        Ok(opencl3::memory::Sampler::new(self.retain_raw()?))
    }
}

impl Program {
    /// Takes over a program that is built. Its kernels have only `launch_unchecked`; to get `launch`,
    /// build its source with [`Program::from_source`].
    pub fn from_opencl3(program: opencl3::program::Program) -> Result<Self> {
        // SAFETY: `program` owns a reference to its handle, and is gone before it can be built again.
        unsafe { Self::from_raw(program.get()) }
    }

    /// A program of `opencl3` with the same code and options. That crate cannot adopt a program, so
    /// this builds one anew: from the source, or else from the binary, which takes a single device.
    pub fn to_opencl3(&self) -> Result<opencl3::program::Program> {
        use opencl3::program::Program as Theirs;
        // It asks for the kernels' names, which some drivers crash on if there are none.
        if self.kernel_names()?.is_empty() {
            refuse!(
                Unsupported,
                "`opencl3` cannot build a program that has no kernel"
            );
        }
        let (context, first) = (self.context().to_opencl3()?, &self.devices()[0]);
        let devices = Vec::from_iter(self.devices().iter().map(Device::as_raw));
        let made = match self.source()?.filter(|source| !source.is_empty()) {
            Some(source) => Theirs::create_from_source(&context, &source),
            // It crashes on more than one binary.
            None if devices.len() > 1 => refuse!(
                Unsupported,
                "`opencl3` cannot load a program without source for more than one device"
            ),
            // SAFETY: the binary is the driver's own, for this device.
            None => unsafe {
                Theirs::create_from_binary(&context, &devices, &[&self.binary(first)?])
            },
        };
        let flags = self.build_flags(first)?;
        let built = made.and_then(|mut program| program.build(&devices, &flags).map(|()| program));
        built.map_err(|error| {
            let message = format!("`opencl3` could not build the program: {error}");
            Error::new(ErrorKind::Build, message)
        })
    }
}

impl Kernel {
    /// Takes over a kernel, without its arguments. It has only `launch_unchecked`, for which its program
    /// must not have been built again.
    pub fn from_opencl3(kernel: opencl3::kernel::Kernel) -> Result<Self> {
        // SAFETY: `kernel` owns a reference to its handle, and is gone before this can be launched.
        // OpenCL refuses to build a program again while it has a kernel.
        unsafe { Self::from_raw(kernel.get()) }
    }

    /// The kernel as it is written, for `opencl3`, with no arguments set. It has a handle of its own,
    /// so the two can be used on different threads.
    pub fn to_opencl3(&self) -> Result<opencl3::kernel::Kernel> {
        Ok(opencl3::kernel::Kernel::new(
            self.new_handle()?.retain_raw()?,
        ))
    }
}

impl Event {
    /// The same event.
    ///
    /// # Safety
    ///
    /// It must be able to end: its queue must be live, and if it is or waits for a user event, that must
    /// be completed before anything of its context is dropped.
    pub unsafe fn from_opencl3(event: &opencl3::event::Event) -> Result<Self> {
        // SAFETY: `event` owns a reference to its handle, and the caller vouches for the rest.
        unsafe { Self::from_raw(event.get()) }
    }

    /// The same event, for `opencl3`. A wait on that one does not return a launch's fault.
    pub fn to_opencl3(&self) -> Result<opencl3::event::Event> {
        // A command that was never flushed need not start, and the other library cannot know its queue.
        self.flush()?;
        Ok(opencl3::event::Event::new(self.retain_raw()?))
    }
}
