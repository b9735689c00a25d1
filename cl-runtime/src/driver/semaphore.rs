//! Semaphores, whose functions all come from extensions.

use std::ptr;
use std::sync::Arc;

use bytemuck::Pod;

use super::command::Command;
use super::context::RawContext;
use super::extension::Provider;
use super::handle::{Raw, report_release};
use super::info::Query;
use super::table::{call, check, create};
use crate::error::Result;

/// One reference to a semaphore.
pub(crate) struct RawSemaphore {
    raw: Raw,
    provider: Provider,
    /// Found first, so that nothing is made that could not be released.
    release: unsafe extern "system" fn(Raw) -> i32,
    context: Arc<RawContext>,
}

// SAFETY: every OpenCL call on a semaphore is thread-safe.
unsafe impl Send for RawSemaphore {}
// SAFETY: as for `Send`.
unsafe impl Sync for RawSemaphore {}

impl RawSemaphore {
    /// # Safety
    ///
    /// `properties` must be a whole list, and each handle or descriptor in it valid.
    pub(crate) unsafe fn create(
        provider: Provider,
        context: &Arc<RawContext>,
        properties: &[u64],
    ) -> Result<Self> {
        let release = provider.clReleaseSemaphoreKHR()?;
        // SAFETY: the context is live, and the caller vouches for the list.
        let raw = unsafe {
            create!(provider => clCreateSemaphoreWithPropertiesKHR(context.raw(), properties.as_ptr()))
        }?;
        Ok(Self {
            raw,
            provider,
            release,
            context: Arc::clone(context),
        })
    }

    /// # Safety
    ///
    /// `raw` must be a live semaphore of `context`.
    pub(crate) unsafe fn retain(
        provider: Provider,
        context: &Arc<RawContext>,
        raw: Raw,
    ) -> Result<Self> {
        let release = provider.clReleaseSemaphoreKHR()?;
        // SAFETY: the caller vouches for `raw`.
        unsafe { call!(provider => clRetainSemaphoreKHR(raw)) }?;
        Ok(Self {
            raw,
            provider,
            release,
            context: Arc::clone(context),
        })
    }

    pub(crate) fn raw(&self) -> Raw {
        self.raw
    }

    /// A new reference, for someone else to release.
    pub(crate) fn retain_raw(&self) -> Result<Raw> {
        // SAFETY: the semaphore is live.
        unsafe { call!(self.provider => clRetainSemaphoreKHR(self.raw)) }.map(|()| self.raw)
    }

    pub(crate) fn info<T: Pod>(&self, key: u32) -> Result<T> {
        // SAFETY: the query borrows `self`, and no semaphore key reads the answer's place.
        unsafe { Query::new("clGetSemaphoreInfoKHR", |size, value, size_ret| call!(self.provider => clGetSemaphoreInfoKHR(self.raw, key, size, value, size_ret))) }.value()
    }

    /// # Safety
    ///
    /// It must be a signal's turn.
    pub(crate) unsafe fn signal(&self, command: Command<'_>) -> Result<()> {
        // SAFETY: the objects are live, and the caller keeps track.
        unsafe {
            command.issue(|queue, count, list, event| call!(self.provider => clEnqueueSignalSemaphoresKHR(queue, 1, &self.raw, ptr::null(), count, list, event)))
        }
    }

    /// # Safety
    ///
    /// It must be a wait's turn.
    pub(crate) unsafe fn wait(&self, command: Command<'_>) -> Result<()> {
        // SAFETY: the objects are live, and the caller keeps track.
        unsafe {
            command.issue(|queue, count, list, event| call!(self.provider => clEnqueueWaitSemaphoresKHR(queue, 1, &self.raw, ptr::null(), count, list, event)))
        }
    }

    /// A new file descriptor of the type `kind`, or whatever else the driver gives.
    #[cfg(unix)]
    pub(crate) fn export(
        &self,
        external: &Provider,
        device: &super::platform::DeviceId,
        kind: u32,
    ) -> Result<i32> {
        let mut descriptor = -1;
        let place = (&raw mut descriptor).cast();
        // SAFETY: both objects are live, and there is room for a descriptor.
        unsafe {
            call!(external => clGetSemaphoreHandleForTypeKHR(self.raw, device.raw(), kind, size_of::<i32>(), place, ptr::null_mut()))
        }?;
        Ok(descriptor)
    }
}

impl Drop for RawSemaphore {
    fn drop(&mut self) {
        if super::library::check_not_forked().is_err() {
            return;
        }
        let (release, address) = (self.release, self.raw.expose_provenance());
        self.context.after_user_events(move || {
            // SAFETY: this is our reference, and the closure runs once.
            let status = unsafe { release(ptr::with_exposed_provenance_mut(address)) };
            report_release(check("clReleaseSemaphoreKHR", status));
        });
    }
}
