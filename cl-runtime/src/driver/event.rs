//! Queues and events.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use opencl_sys as sys;

use super::context::RawContext;
use super::handle::{Handle, Kind, Raw};
use super::info::query;
use super::platform::DeviceId;
use super::table::{call, create};
use crate::error::Result;
use crate::error::status::Status;

/// How far a command has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventStatus {
    /// It is in its queue.
    Queued,
    /// It has been sent to the device.
    Submitted,
    /// The device is running it.
    Running,
    /// It is done.
    Complete,
    /// It ended with an error, or was cancelled because an event that it waited for did.
    Failed(Status),
}

impl RawContext {
    /// A queue by the call that OpenCL 2.0 replaced, and that every driver still has.
    pub(crate) fn create_queue(
        self: &Arc<Self>,
        device: &DeviceId,
        properties: u64,
    ) -> Result<Handle> {
        // SAFETY: both objects are live, and the new queue is ours.
        unsafe {
            self.own(
                Kind::Queue,
                create!(clCreateCommandQueue(self.raw(), device.raw(), properties)),
            )
        }
    }

    /// A queue with `properties`, each a key and a number.
    pub(crate) fn create_queue_with(
        self: &Arc<Self>,
        device: &DeviceId,
        properties: &[(u32, u64)],
    ) -> Result<Handle> {
        let list = super::context::property_list(properties);
        // SAFETY: both objects are live, the list ends in 0, and the new queue is ours.
        unsafe {
            self.own(
                Kind::Queue,
                create!(clCreateCommandQueueWithProperties(
                    self.raw(),
                    device.raw(),
                    list.as_ptr()
                )),
            )
        }
    }

    pub(crate) fn create_user_event(self: &Arc<Self>) -> Result<Handle> {
        // SAFETY: the context is live, and the new event is ours.
        unsafe { self.own(Kind::Event, create!(clCreateUserEvent(self.raw()))) }
    }
}

impl Handle {
    pub(crate) fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFlush(self.of(Kind::Queue))) }
    }

    pub(crate) fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFinish(self.of(Kind::Queue))) }
    }

    /// Makes this queue the default on `device`, which must be its own.
    pub(crate) fn make_default_queue(&self, device: &DeviceId) -> Result<()> {
        // SAFETY: all three objects are live.
        unsafe {
            call!(clSetDefaultDeviceCommandQueue(
                self.context().raw(),
                device.raw(),
                self.of(Kind::Queue)
            ))
        }
    }

    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: the list is one live event.
        unsafe { call!(clWaitForEvents(1, &self.of(Kind::Event))) }
    }

    pub(crate) fn status(&self) -> Result<EventStatus> {
        Ok(
            match self.info(sys::CL_EVENT_COMMAND_EXECUTION_STATUS).value()? {
                sys::CL_COMPLETE => EventStatus::Complete,
                sys::CL_RUNNING => EventStatus::Running,
                sys::CL_SUBMITTED => EventStatus::Submitted,
                code if code < 0 => EventStatus::Failed(Status::from_code(code)),
                _ => EventStatus::Queued,
            },
        )
    }

    /// The nanoseconds on the device's clock at the stage `key` of this event.
    pub(crate) fn timestamp(&self, key: u32) -> Result<u64> {
        // SAFETY: the event is live, and no key reads the answer's place.
        unsafe { query!(clGetEventProfilingInfo(self.of(Kind::Event), key)) }.value()
    }

    /// Lets the commands that wait for this user event run.
    pub(crate) fn complete(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { call!(clSetUserEventStatus(self.of(Kind::Event), sys::CL_COMPLETE)) }
    }

    /// Cancels the commands that wait for this user event.
    ///
    /// # Safety
    ///
    /// The driver must cope with that.
    pub(crate) unsafe fn fail(&self) -> Result<()> {
        let status = sys::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        // SAFETY: the event is live, and the caller vouches for the driver.
        unsafe { call!(clSetUserEventStatus(self.of(Kind::Event), status)) }
    }

    /// Has the driver tell `N`, with `key`, when this event has ended.
    pub(crate) fn on_end<N: Notice>(&self, key: usize) -> Result<()> {
        extern "system" fn ended<N: Notice>(_: Raw, _: i32, key: *mut c_void) {
            N::ended(key.addr());
        }
        let key = ptr::without_provenance_mut(key);
        // SAFETY: the event is live, and `ended` treats its data as a number.
        unsafe {
            call!(clSetEventCallback(
                self.of(Kind::Event),
                sys::CL_COMPLETE,
                ended::<N>,
                key
            ))
        }
    }
}

/// Hears of events that end.
pub(crate) trait Notice {
    /// It runs inside the driver, so it must not call that, block or panic.
    fn ended(key: usize);
}
