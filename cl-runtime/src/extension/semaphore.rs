//! Binary semaphores: `cl_khr_semaphore` and `cl_khr_external_semaphore`.
//!
//! OpenCL leaves two signals, or two waits, in a row undefined. Invariant: unless another API takes
//! part, they alternate, and each signal comes after the wait before it.

use std::ffi::c_void;
#[cfg(unix)]
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};
use std::sync::Mutex;
use std::{fmt, ptr, slice};

use bytemuck::Pod;
use opencl_sys as sys;

#[cfg(unix)]
use crate::SemaphoreHandleType;
use crate::driver::extension::{self, call_with, create_with};
use crate::driver::info::Query;
use crate::driver::{Raw, non_null};
use crate::error::refuse;
use crate::profile::Activity;
use crate::sync::lock;
use crate::{Context, Device, Event, Queue, Result};

/// A signal from one queue to another on the same device, or to and from another API.
///
/// Unlike an [`Event`], it can be used again and again. It needs `cl_khr_semaphore`.
pub struct Semaphore {
    raw: Raw,
    release: unsafe extern "system" fn(Raw) -> i32,
    context: Context,
    device: Device,
    turn: Mutex<Turn>,
}

/// What may be enqueued next.
enum Turn {
    /// A signal, after this wait.
    Signal(Option<Event>),
    Wait,
    /// Another API takes part, so the user keeps track.
    Untracked,
}

// SAFETY: every OpenCL call on a semaphore is thread-safe.
unsafe impl Send for Semaphore {}
// SAFETY: as for `Send`.
unsafe impl Sync for Semaphore {}

impl Semaphore {
    /// An unsignalled semaphore for the queues of the context's default device.
    pub fn new(context: &Context) -> Result<Self> {
        Self::on_device(context, context.device())
    }

    /// An unsignalled semaphore for the queues of `device`.
    pub fn on_device(context: &Context, device: &Device) -> Result<Self> {
        // SAFETY: there are no further properties.
        unsafe { Self::create(context, device, &[], Turn::Signal(None)) }
    }

    /// A semaphore that [`export_fd`](Self::export_fd) can hand to another API as `handle_type`.
    /// It needs `cl_khr_external_semaphore`.
    ///
    /// # Safety
    ///
    /// Over all APIs, its signals and waits must take effect in turn.
    #[cfg(unix)]
    pub unsafe fn exportable(
        context: &Context,
        device: &Device,
        handle_type: SemaphoreHandleType,
    ) -> Result<Self> {
        let properties = [
            sys::CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
            descriptor_type(device, handle_type)?.into(),
            sys::CL_SEMAPHORE_EXPORT_HANDLE_TYPES_LIST_END_KHR,
        ];
        // SAFETY: the properties are one whole list, and the caller keeps track.
        unsafe { Self::create(context, device, &properties, Turn::Untracked) }
    }

    /// Imports another API's binary semaphore. It needs `cl_khr_external_semaphore`.
    ///
    /// # Safety
    ///
    /// `descriptor` must be a binary semaphore of `handle_type` that suits `device`. Over all APIs,
    /// its signals and waits must take effect in turn.
    #[cfg(unix)]
    pub unsafe fn import_fd(
        context: &Context,
        device: &Device,
        handle_type: SemaphoreHandleType,
        descriptor: OwnedFd,
    ) -> Result<Self> {
        let properties = [
            descriptor_type(device, handle_type)?.into(),
            descriptor.as_raw_fd() as u64,
        ];
        // SAFETY: the caller vouches for the descriptor, and keeps track.
        let semaphore = unsafe { Self::create(context, device, &properties, Turn::Untracked) }?;
        // An import that succeeds gives the descriptor to the driver.
        let _ = descriptor.into_raw_fd();
        Ok(semaphore)
    }

    /// # Safety
    ///
    /// `more` must be valid properties of a binary semaphore, and `turn` must be true of it.
    unsafe fn create(context: &Context, device: &Device, more: &[u64], turn: Turn) -> Result<Self> {
        context.index_of(device)?;
        let mut properties = vec![
            sys::CL_SEMAPHORE_TYPE_KHR.into(),
            sys::CL_SEMAPHORE_TYPE_BINARY_KHR.into(),
        ];
        if context.devices().len() > 1 {
            let list = sys::CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into();
            properties.extend([list, device.as_raw().expose_provenance() as u64, 0]);
        }
        properties.extend(more.iter().chain(&[0]));
        // SAFETY: the context is live, the list ends in 0, and the new semaphore is ours.
        unsafe {
            Self::own(context, device, turn, |devices| {
                create_with!(
                    devices,
                    clCreateSemaphoreWithPropertiesKHR(context.as_raw(), properties.as_ptr())
                )
            })
        }
    }

    /// Wraps a `cl_semaphore_khr`. The caller keeps its own reference.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a live binary semaphore of `context` and `device`.
    /// Over all handles, its signals and waits must take effect in turn.
    pub unsafe fn from_raw(context: &Context, device: &Device, raw: *mut c_void) -> Result<Self> {
        let raw = non_null("semaphore", raw)?;
        context.index_of(device)?;
        // SAFETY: the caller vouches for `raw` and keeps track, and the new reference is ours.
        unsafe {
            Self::own(context, device, Turn::Untracked, |devices| {
                call_with!(devices, clRetainSemaphoreKHR(raw)).map(|()| raw)
            })
        }
    }

    /// # Safety
    ///
    /// `acquire` must give a new reference to a semaphore of `context` and `device`.
    unsafe fn own(
        context: &Context,
        device: &Device,
        turn: Turn,
        acquire: impl FnOnce(&[Device]) -> Result<Raw>,
    ) -> Result<Self> {
        let devices = slice::from_ref(device);
        // Found first, so that nothing is made that could not be released.
        let release = extension::clReleaseSemaphoreKHR(devices)?;
        Ok(Self {
            raw: acquire(devices)?,
            release,
            context: context.clone(),
            device: device.clone(),
            turn: Mutex::new(turn),
        })
    }

    /// Signals it once everything enqueued on `queue` so far is complete. It does not block.
    ///
    /// A second signal is refused until a [`wait`](Self::wait) has been enqueued.
    pub fn signal(&self, queue: &Queue) -> Result<Event> {
        self.check_queue(queue)?;
        let mut turn = lock(&self.turn);
        match &*turn {
            Turn::Wait => refuse!(
                InvalidInput,
                "the semaphore is signalled already; wait for it first"
            ),
            Turn::Signal(Some(last_wait)) => queue.wait_for(slice::from_ref(last_wait))?,
            Turn::Signal(None) | Turn::Untracked => {}
        }
        if queue.is_out_of_order() {
            queue.barrier()?;
        }
        let event = queue.submit_with_event(Activity::other("signal"), [], |command| {
            // SAFETY: the queue suits the semaphore, and it is a signal's turn.
            unsafe {
                call_with!(
                    self.devices(),
                    clEnqueueSignalSemaphoresKHR(
                        queue.as_raw(),
                        1,
                        &self.raw,
                        ptr::null(),
                        command.wait_count,
                        command.wait_list,
                        command.event
                    )
                )
            }?;
            turn.pass(Turn::Wait);
            Ok(())
        })?;
        queue.flush()?;
        Ok(event)
    }

    /// Holds back everything enqueued on `queue` later until it is signalled, and then resets it. It
    /// does not block.
    ///
    /// It is refused unless a [`signal`](Self::signal) has been enqueued, so it cannot wait forever.
    pub fn wait(&self, queue: &Queue) -> Result<Event> {
        self.check_queue(queue)?;
        let mut turn = lock(&self.turn);
        if let Turn::Signal(_) = *turn {
            refuse!(
                InvalidInput,
                "nothing signals the semaphore; signal it first"
            );
        }
        let event = queue.submit_with_event(Activity::other("wait"), [], |command| {
            // SAFETY: the queue suits the semaphore, and it is a wait's turn.
            unsafe {
                call_with!(
                    self.devices(),
                    clEnqueueWaitSemaphoresKHR(
                        queue.as_raw(),
                        1,
                        &self.raw,
                        ptr::null(),
                        command.wait_count,
                        command.wait_list,
                        command.event
                    )
                )
            }?;
            turn.pass(Turn::Signal(None));
            Ok(())
        })?;
        turn.pass(Turn::Signal(Some(event.clone())));
        if queue.is_out_of_order() {
            queue.barrier()?;
        }
        Ok(event)
    }

    fn check_queue(&self, queue: &Queue) -> Result<()> {
        if queue.context() != &self.context || queue.device() != &self.device {
            refuse!(
                WrongContext,
                "the semaphore belongs to another context or device than the queue"
            );
        }
        Ok(())
    }

    /// A new descriptor for an [`exportable`](Self::exportable) semaphore.
    #[cfg(unix)]
    pub fn export_fd(&self, handle_type: SemaphoreHandleType) -> Result<OwnedFd> {
        let code = descriptor_type(&self.device, handle_type)?;
        if !matches!(*lock(&self.turn), Turn::Untracked) {
            refuse!(
                InvalidInput,
                "this semaphore cannot be exported; make it with `Semaphore::exportable`"
            );
        }
        let mut descriptor = -1;
        // SAFETY: both objects are live, and there is room for a descriptor.
        unsafe {
            call_with!(
                self.devices(),
                clGetSemaphoreHandleForTypeKHR(
                    self.raw,
                    self.device.as_raw(),
                    code,
                    size_of_val(&descriptor),
                    (&raw mut descriptor).cast(),
                    ptr::null_mut()
                )
            )
        }?;
        if descriptor < 0 {
            refuse!(
                Driver,
                "the driver gave no descriptor for the semaphore, as it may for one that is signalled"
            );
        }
        // SAFETY: an export makes a new descriptor, which is the caller's.
        Ok(unsafe { OwnedFd::from_raw_fd(descriptor) })
    }

    /// Whether a signal has taken effect that no wait has reset. NVIDIA's driver says no even then.
    pub fn is_signaled(&self) -> Result<bool> {
        Ok(self.info::<u64>(sys::CL_SEMAPHORE_PAYLOAD_KHR)? != 0)
    }

    /// The driver's reference count, for finding leaks.
    pub fn reference_count(&self) -> Result<u32> {
        self.info(sys::CL_SEMAPHORE_REFERENCE_COUNT_KHR)
    }

    fn info<T: Pod>(&self, key: u32) -> Result<T> {
        // SAFETY: the query borrows `self`, and no semaphore key reads the answer's place.
        unsafe {
            Query::new("clGetSemaphoreInfoKHR", |size, value, size_ret| {
                call_with!(
                    self.devices(),
                    clGetSemaphoreInfoKHR(self.raw, key, size, value, size_ret)
                )
            })
        }
        .value()
    }

    /// The `cl_semaphore_khr`, valid while `self` lives.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw
    }

    /// The `cl_semaphore_khr` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        // SAFETY: `self` keeps the semaphore alive.
        unsafe { call_with!(self.devices(), clRetainSemaphoreKHR(self.raw)) }?;
        Ok(self.raw)
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The device whose queues can use it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    fn devices(&self) -> &[Device] {
        slice::from_ref(&self.device)
    }
}

impl Turn {
    fn pass(&mut self, next: Self) {
        if !matches!(self, Self::Untracked) {
            *self = next;
        }
    }
}

/// The C value of a handle type that is a file descriptor, if `device` has it.
#[cfg(unix)]
fn descriptor_type(device: &Device, handle_type: SemaphoreHandleType) -> Result<u32> {
    let (code, name) = match handle_type {
        SemaphoreHandleType::OpaqueFd => (
            sys::CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
            "cl_khr_external_semaphore_opaque_fd",
        ),
        SemaphoreHandleType::SyncFd => (
            sys::CL_SEMAPHORE_HANDLE_SYNC_FD_KHR,
            "cl_khr_external_semaphore_sync_fd",
        ),
        other => refuse!(
            InvalidInput,
            "a semaphore handle of type `{other:?}` is not a file descriptor"
        ),
    };
    extension::EXTERNAL_SEMAPHORE.require(slice::from_ref(device))?;
    device.require_extension(name)?;
    Ok(code)
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        let (release, address) = (self.release, self.raw.expose_provenance());
        self.context.raw().after_user_events(move || {
            // SAFETY: this is the reference that `own` took over, and the closure runs once.
            let status = unsafe { release(ptr::with_exposed_provenance_mut(address)) };
            if let Err(error) = crate::driver::check("clReleaseSemaphoreKHR", status) {
                tracing::warn!(%error, "a semaphore could not be released");
            }
        });
    }
}

impl fmt::Debug for Semaphore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Semaphore")
            .field("handle", &self.raw)
            .field("device", &self.device.name())
            .finish_non_exhaustive()
    }
}
