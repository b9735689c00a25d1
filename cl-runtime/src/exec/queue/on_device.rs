//! On-device queues, to which kernels enqueue other kernels.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys as sys;

use crate::device::Device;
use crate::device::version::Version;
use crate::driver::failure::Failure;
use crate::driver::handle::Handle;
use crate::error::{Result, refuse};
use crate::exec::context::Context;

/// A queue that kernels enqueue to. The host cannot, so it is not a [`Queue`](crate::Queue).
#[derive(Clone, Debug)]
pub struct DeviceQueue {
    handle: Arc<Handle>,
    device: usize,
    context: Context,
}

/// Makes a [`DeviceQueue`]. Start with [`DeviceQueue::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct DeviceQueueBuilder {
    context: Context,
    device: Device,
    size: Option<u32>,
    is_default: bool,
    is_profiling: bool,
}

impl DeviceQueueBuilder {
    /// Its size in bytes. Without one, it has the size that the device prefers.
    pub fn size(mut self, bytes: u32) -> Self {
        self.size = Some(bytes);
        self
    }

    /// Whether it is the queue that `get_default_queue()` gives kernels. If the device has a default
    /// queue already, [`build`](Self::build) returns that one.
    pub fn device_default(mut self, on: bool) -> Self {
        self.is_default = on;
        self
    }

    /// Whether kernels can time its commands, with `capture_event_profiling_info`.
    pub fn profiling(mut self, on: bool) -> Self {
        self.is_profiling = on;
        self
    }

    /// Creates the queue.
    pub fn build(&self) -> Result<DeviceQueue> {
        let (context, device) = (&self.context, &self.device);
        let index = context.index_of(device)?;
        let (name, limit) = (device.name(), device.max_device_queue_size());
        if limit == 0 {
            refuse!(Unsupported, "device `{name}` has no on-device queues");
        }
        let properties = sys::CL_QUEUE_ON_DEVICE
            | sys::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
            | (u64::from(self.is_default) * sys::CL_QUEUE_ON_DEVICE_DEFAULT)
            | (u64::from(self.is_profiling) * sys::CL_QUEUE_PROFILING_ENABLE);
        let mut list = vec![(sys::CL_QUEUE_PROPERTIES, properties)];
        if let Some(size) = self.size {
            if size == 0 || size > limit {
                refuse!(
                    InvalidInput,
                    "an on-device queue on `{name}` takes 1 to {limit} bytes, not {size}"
                );
            }
            list.push((sys::CL_QUEUE_SIZE, size.into()));
        }
        let handle = context.raw().create_queue_with(device.id(), &list)?;
        Ok(DeviceQueue {
            handle: Arc::new(handle),
            device: index,
            context: context.clone(),
        })
    }
}

impl DeviceQueue {
    /// A queue of `size` bytes on `device`, or of the size that the device prefers.
    pub fn new(context: &Context, device: &Device, size: Option<u32>) -> Result<Self> {
        let builder = Self::builder(context, device);
        DeviceQueueBuilder { size, ..builder }.build()
    }

    /// The same, as the queue that `get_default_queue()` gives kernels. If the device has a
    /// default queue already, that one is returned.
    pub fn new_default(context: &Context, device: &Device, size: Option<u32>) -> Result<Self> {
        let builder = Self::builder(context, device).device_default(true);
        DeviceQueueBuilder { size, ..builder }.build()
    }

    /// Starts a queue on `device` with other properties, such as profiling.
    pub fn builder(context: &Context, device: &Device) -> DeviceQueueBuilder {
        DeviceQueueBuilder {
            context: context.clone(),
            device: device.clone(),
            size: None,
            is_default: false,
            is_profiling: false,
        }
    }

    /// Wraps an on-device `cl_command_queue`. The caller keeps its own reference.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a live queue of the loaded OpenCL library.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller vouches for `raw`.
        let (context, handle, device, properties) = unsafe { super::adopt(raw) }?;
        if properties & sys::CL_QUEUE_ON_DEVICE == 0 {
            refuse!(
                InvalidInput,
                "this is a host queue; adopt it with `Queue::from_raw`"
            );
        }
        Ok(Self {
            handle: Arc::new(handle),
            device,
            context,
        })
    }

    /// The `cl_command_queue`, valid while `self` lives.
    pub fn as_raw(&self) -> *mut c_void {
        self.handle.raw()
    }

    /// The `cl_command_queue` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        self.handle.retain_raw()
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.context.devices()[self.device]
    }

    /// Its size in bytes.
    pub fn size(&self) -> Result<u32> {
        self.handle.info(sys::CL_QUEUE_SIZE).value()
    }

    /// Whether kernels can time its commands.
    pub fn is_profiling(&self) -> Result<bool> {
        let properties: u64 = self.handle.info(sys::CL_QUEUE_PROPERTIES).value()?;
        Ok(properties & sys::CL_QUEUE_PROFILING_ENABLE != 0)
    }

    /// Makes it the device's default queue, in place of any other. Needs OpenCL 2.1.
    pub fn make_default(&self) -> Result<()> {
        self.device()
            .require_version("replacing the default device queue", Version::new(2, 1))?;
        self.handle.make_default_queue(self.device().id())
    }
}

impl PartialEq for DeviceQueue {
    fn eq(&self, other: &Self) -> bool {
        self.as_raw() == other.as_raw()
    }
}

impl Eq for DeviceQueue {}

impl super::Queue {
    /// The default on-device queue of this queue's device, if one was made. Needs OpenCL 2.1.
    pub fn default_device_queue(&self) -> Result<Option<DeviceQueue>> {
        if self.device().max_device_queue_size() == 0 {
            return Ok(None);
        }
        self.device()
            .require_version("asking for the default device queue", Version::new(2, 1))?;
        // SAFETY: the queue is live, and the driver names a live queue or none.
        unsafe {
            let raw = match self
                .lane()
                .handle()
                .info(sys::CL_QUEUE_DEVICE_DEFAULT)
                .handle()
            {
                // Intel's runtime answers so when there is none.
                Err(error) if error.is(Failure::InvalidValue) => return Ok(None),
                raw => raw?,
            };
            (!raw.is_null())
                .then(|| DeviceQueue::from_raw(raw))
                .transpose()
        }
    }
}
