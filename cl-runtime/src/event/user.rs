//! Events that the host completes.

use opencl_sys as sys;

use super::Event;
use crate::driver::{Handle, Kind, call, create};
use crate::{Context, Result};

/// An event that the host sets, to hold commands back with [`Queue::wait_for`](crate::Queue::wait_for).
///
/// Dropping it unset fails it, so nothing waits forever. While it is unset, whatever is dropped in
/// its context is kept, since OpenCL forbids releasing it.
#[derive(Debug)]
#[must_use = "dropping a user event fails it"]
pub struct UserEvent {
    event: Event,
    context: Context,
    is_set: bool,
}

impl UserEvent {
    /// An unset event.
    pub fn new(context: &Context) -> Result<Self> {
        // SAFETY: the context is live, and the new event is ours.
        let handle = unsafe {
            Handle::own(
                context.raw(),
                Kind::Event,
                create!(clCreateUserEvent(context.as_raw()))?,
            )
        };
        context.raw().user_event_created();
        Ok(Self {
            event: Event::of_host(handle),
            context: context.clone(),
            is_set: false,
        })
    }

    /// The event, to wait for.
    pub fn event(&self) -> Event {
        self.event.clone()
    }

    /// Lets the commands that wait for it run.
    pub fn complete(mut self) -> Result<()> {
        self.set(sys::CL_COMPLETE)
    }

    /// Cancels the commands that wait for it. What becomes of later commands on their queues is up
    /// to the driver.
    pub fn fail(mut self) -> Result<()> {
        self.set(CANCELLED)
    }

    fn set(&mut self, status: i32) -> Result<()> {
        // SAFETY: this is a live user event that has not been set.
        unsafe { call!(clSetUserEventStatus(self.event.as_raw(), status)) }?;
        self.is_set = true;
        Ok(())
    }
}

const CANCELLED: i32 = sys::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

impl Drop for UserEvent {
    fn drop(&mut self) {
        // `CL_INVALID_OPERATION` means that it was set through its raw handle.
        if !self.is_set
            && let Err(error) = self.set(CANCELLED)
            && !error.is(sys::CL_INVALID_OPERATION)
        {
            return tracing::warn!(%error, "a user event stays unset, so its context's objects are kept");
        }
        self.context.raw().user_event_set();
    }
}
