//! Binary semaphores: `cl_khr_semaphore` and `cl_khr_external_semaphore`.
//!
//! OpenCL leaves two signals, or two waits, in a row undefined. Invariant: unless another API takes
//! part, they alternate, and each signal comes after the wait before it.
//!
//! A driver may block in either call until what the command depends on is under way. So no lock is
//! held across one that may depend on another API, and a semaphore of our own keeps both away from
//! queues that a user event may hold back.

#[cfg(unix)]
mod descriptor;

use std::ffi::c_void;
use std::sync::Mutex;
use std::{fmt, slice};

use opencl_sys as sys;

use crate::device::Device;
use crate::device::version::Version;
use crate::driver::extension;
use crate::driver::handle::non_null;
use crate::driver::semaphore::RawSemaphore;
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::exec::event::Event;
use crate::exec::queue::Queue;
use crate::profile::Activity;
use crate::sync::lock;

/// A signal from one queue to another on the same device, or to and from another API.
///
/// Unlike an [`Event`], it can be used again and again. It needs `cl_khr_semaphore`.
pub struct Semaphore {
    raw: RawSemaphore,
    context: Context,
    device: Device,
    turn: Mutex<Turn>,
    /// The last signal, unless another API takes part. It changes only under the lock of `turn`.
    last_signal: Mutex<Option<Event>>,
}

/// What may be enqueued next.
enum Turn {
    /// A signal, after this wait.
    Signal(Option<Event>),
    /// A wait. While a user event is unset, a marker stands in for the signal.
    Wait(Option<Event>),
    /// Another API takes part, so the user keeps track.
    Untracked,
}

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
            properties.extend([
                device_list_key(device),
                device.as_raw().expose_provenance() as u64,
                0,
            ]);
        }
        properties.extend(more.iter().chain(&[0]));
        let provider = extension::SEMAPHORE.provider(slice::from_ref(device))?;
        // SAFETY: the list ends in 0, and the caller vouches for the rest.
        let raw = unsafe { RawSemaphore::create(provider, context.raw(), &properties) }?;
        Ok(Self::assemble(raw, context, device, turn))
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
        let provider = extension::SEMAPHORE.provider(slice::from_ref(device))?;
        // SAFETY: the caller vouches for `raw`.
        let raw = unsafe { RawSemaphore::retain(provider, context.raw(), raw) }?;
        Ok(Self::assemble(raw, context, device, Turn::Untracked))
    }

    fn assemble(raw: RawSemaphore, context: &Context, device: &Device, turn: Turn) -> Self {
        Self {
            raw,
            context: context.clone(),
            device: device.clone(),
            turn: Mutex::new(turn),
            last_signal: Mutex::new(None),
        }
    }

    /// Signals it once everything enqueued on `queue` so far is complete. The driver may block until
    /// those commands are under way.
    ///
    /// A second signal is refused until a [`wait`](Self::wait) has been enqueued.
    pub fn signal(&self, queue: &Queue) -> Result<Event> {
        self.check_queue(queue)?;
        let mut turn = lock(&self.turn);
        let event = match &*turn {
            Turn::Wait(_) => refuse!(
                InvalidInput,
                "the semaphore is signalled already; wait for it first"
            ),
            Turn::Untracked => {
                drop(turn);
                // SAFETY: whoever made the semaphore keeps track.
                unsafe { self.enqueue_signal(queue, || ()) }?
            }
            Turn::Signal(last_wait) => {
                queue.wait_for(last_wait.as_slice())?;
                let signal = if self.context.raw().may_hold() {
                    let marker = queue.bare_marker()?;
                    *turn = Turn::Wait(Some(marker.clone()));
                    marker
                } else {
                    // SAFETY: it is a signal's turn.
                    unsafe { self.enqueue_signal(queue, || *turn = Turn::Wait(None)) }?
                };
                lock(&self.last_signal).insert(signal).clone()
            }
        };
        event.flush()?;
        Ok(event)
    }

    /// Holds back everything enqueued on `queue` later until it is signalled, and then resets it. The
    /// driver may block until the signal is under way.
    ///
    /// Unless another API takes part, it is refused until a [`signal`](Self::signal) has been
    /// enqueued, so it cannot wait forever.
    pub fn wait(&self, queue: &Queue) -> Result<Event> {
        self.check_queue(queue)?;
        let mut turn = lock(&self.turn);
        let signal = match &*turn {
            Turn::Signal(_) => refuse!(
                InvalidInput,
                "nothing signals the semaphore; signal it first"
            ),
            Turn::Untracked => {
                drop(turn);
                // SAFETY: whoever made the semaphore keeps track.
                return unsafe { self.enqueue_wait(queue, |_| ()) };
            }
            Turn::Wait(Some(marker)) => marker.clone(),
            Turn::Wait(None) => {
                let pass = |wait| *turn = Turn::Signal(wait);
                if !self.context.raw().may_hold() {
                    // SAFETY: it is a wait's turn.
                    return unsafe { self.enqueue_wait(queue, pass) };
                }
                let free = Queue::builder(&self.context).device(&self.device).build()?;
                // SAFETY: as above.
                unsafe { self.enqueue_wait(&free, pass) }?
            }
        };
        queue.wait_for(&[signal])?;
        let event = queue.bare_marker()?;
        *turn = Turn::Signal(Some(event.clone()));
        Ok(event)
    }

    /// Calls `enqueued` once the driver has the signal, even if this then fails.
    ///
    /// # Safety
    ///
    /// `queue` must suit the semaphore, and it must be a signal's turn.
    unsafe fn enqueue_signal(&self, queue: &Queue, enqueued: impl FnOnce()) -> Result<Event> {
        if queue.is_out_of_order() {
            queue.barrier()?;
        }
        queue.submit_with_event(Activity::other("signal"), [], |command| {
            // SAFETY: the caller's promise is the same.
            unsafe { self.raw.signal(command) }.map(|()| enqueued())
        })
    }

    /// Calls `enqueued` once the driver has the wait, and again once its event is known.
    ///
    /// # Safety
    ///
    /// `queue` must suit the semaphore, and it must be a wait's turn.
    unsafe fn enqueue_wait(
        &self,
        queue: &Queue,
        mut enqueued: impl FnMut(Option<Event>),
    ) -> Result<Event> {
        let event = queue.submit_with_event(Activity::other("wait"), [], |command| {
            // SAFETY: the caller's promise is the same.
            unsafe { self.raw.wait(command) }.map(|()| enqueued(None))
        })?;
        enqueued(Some(event.clone()));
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

    /// Whether a signal has taken effect that no wait has reset. Where another API takes part, only
    /// the driver knows, and NVIDIA's cannot tell.
    pub fn is_signaled(&self) -> Result<bool> {
        let turn = lock(&self.turn);
        match (&*turn, &*lock(&self.last_signal)) {
            (Turn::Wait(_), Some(signal)) => return signal.poll_for_end(),
            (Turn::Signal(Some(wait)), Some(signal)) => {
                return Ok(signal.poll_for_end()? && !wait.poll_for_end()?);
            }
            (Turn::Untracked, _) if self.context.platform().quirks().semaphores_never_signalled => {
                refuse!(
                    Unsupported,
                    "NVIDIA's driver reports every semaphore as not signalled; use the signal's event"
                )
            }
            _ => {}
        }
        Ok(self.raw.info::<u64>(sys::CL_SEMAPHORE_PAYLOAD_KHR)? != 0)
    }

    /// The driver's reference count, for finding leaks.
    pub fn reference_count(&self) -> Result<u32> {
        self.raw.info(sys::CL_SEMAPHORE_REFERENCE_COUNT_KHR)
    }

    /// The `cl_semaphore_khr`, valid while `self` lives.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw.raw()
    }

    /// The `cl_semaphore_khr` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        self.raw.retain_raw()
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The device whose queues can use it.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

/// The key of a semaphore's list of devices. Version 0.9.0 shared that of external memory.
fn device_list_key(device: &Device) -> u64 {
    let mut extensions = device.extensions().iter();
    let listed = extensions.find(|listed| listed.name() == extension::SEMAPHORE.name);
    match listed.and_then(|listed| listed.version()) == Some(Version::new(0, 9)) {
        true => sys::CL_MEM_DEVICE_HANDLE_LIST_KHR,
        false => sys::CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into(),
    }
}

impl fmt::Debug for Semaphore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Semaphore")
            .field("handle", &self.raw.raw())
            .field("device", &self.device.name())
            .finish_non_exhaustive()
    }
}
