//! Events that the host completes.

use opencl_sys as sys;

use super::Event;
use crate::driver::{Handle, Kind, call, create};
use crate::{Context, Result};

/// An event that the host sets, to hold commands back with [`Queue::wait_for`](crate::Queue::wait_for).
///
/// Dropping it completes it, so nothing waits forever. While it is unset, whatever is dropped in
/// its context is kept, since OpenCL forbids releasing it.
#[derive(Debug)]
#[must_use = "dropping a user event completes it"]
pub struct UserEvent {
    event: Event,
    context: Context,
    /// What it was set to.
    status: Option<i32>,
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
            status: None,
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

    /// Ends the event with an error, which asks the driver to cancel the commands that wait for it.
    ///
    /// # Safety
    ///
    /// OpenCL leaves what then becomes of those commands, their queues and the context to the
    /// driver, so the caller must know that theirs copes. With no command waiting, all do. PoCL 3.1
    /// corrupts its memory unless each cancelled command is on a queue that was new when it was
    /// held back, and its event is still held. Intel's CPU runtime may run the commands regardless.
    ///
    /// From then on, the context reuses no memory.
    pub unsafe fn fail(mut self) -> Result<()> {
        self.set(sys::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    fn set(&mut self, status: i32) -> Result<()> {
        // SAFETY: this is a live user event that has not been set.
        unsafe { call!(clSetUserEventStatus(self.event.as_raw(), status)) }?;
        self.status = Some(status);
        Ok(())
    }
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        // `CL_INVALID_OPERATION` means that it was set through its raw handle.
        if self.status.is_none()
            && let Err(error) = self.set(sys::CL_COMPLETE)
            && !error.is(sys::CL_INVALID_OPERATION)
        {
            return tracing::warn!(%error, "a user event stays unset, so its context's objects are kept");
        }
        let failed = match self.status {
            Some(status) => status != sys::CL_COMPLETE,
            None => self.event.has_ended().is_err(),
        };
        self.context.raw().user_event_set(failed);
    }
}
