//! Creates a queue from a device and properties.

use opencl_sys as sys;

use super::Queue;
use crate::device::Device;
use crate::device::version::Version;
use crate::error::{Result, refuse};
use crate::exec::context::Context;

/// A queue in the making; see [`Queue::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct QueueBuilder {
    context: Context,
    device: Device,
    out_of_order: bool,
    profiling: bool,
}

impl QueueBuilder {
    pub(super) fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            device: context.device().clone(),
            out_of_order: false,
            profiling: false,
        }
    }

    /// Uses this one of the context's devices, not the first.
    pub fn device(mut self, device: &Device) -> Self {
        self.device = device.clone();
        self
    }

    /// Lets commands that share no memory run in any order. Each command then costs an event.
    pub fn out_of_order(mut self, on: bool) -> Self {
        self.out_of_order = on;
        self
    }

    /// Gives the queue's events [timestamps](crate::Event::timestamps).
    pub fn profiling(mut self, on: bool) -> Self {
        self.profiling = on;
        self
    }

    /// Creates the queue.
    pub fn build(&self) -> Result<Queue> {
        let Self {
            context, device, ..
        } = self;
        let index = context.index_of(device)?;
        let mut properties = 0;
        if self.out_of_order {
            if !device.has_out_of_order_queues() {
                refuse!(
                    Unsupported,
                    "device `{}` has no out-of-order queues",
                    device.name()
                );
            }
            properties |= sys::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        }
        if self.profiling || context.recorder().is_some() {
            properties |= sys::CL_QUEUE_PROFILING_ENABLE;
        }
        let handle = if device.platform().version() >= Version::new(2, 0) {
            context
                .raw()
                .create_queue_with(device.id(), &[(sys::CL_QUEUE_PROPERTIES, properties)])?
        } else {
            context.raw().create_queue(device.id(), properties)?
        };
        Ok(Queue::assemble(context.clone(), handle, index, properties))
    }
}
