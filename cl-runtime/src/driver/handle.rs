//! Owned references to OpenCL objects.
//!
//! Invariant: nothing but an event is released while a command of its context waits for an unset
//! user event, which the specification leaves undefined (`clSetUserEventStatus`). Such releases wait
//! in [`RawContext`].

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, RwLock};
use std::{fmt, mem};

use super::call;
use crate::error::refuse;
use crate::sync::lock;
use crate::{Device, Result};

/// Any OpenCL handle.
pub(crate) type Raw = *mut c_void;

/// Refuses a null handle that a user asks us to adopt.
pub(crate) fn non_null(what: &str, raw: Raw) -> Result<Raw> {
    if raw.is_null() {
        refuse!(InvalidInput, "cannot adopt a null {what} handle");
    }
    Ok(raw)
}

/// The kinds of object that live in a context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Queue,
    Memory,
    Sampler,
    Program,
    Kernel,
    Event,
}

impl Kind {
    /// # Safety
    ///
    /// `raw` must be a live object of this kind.
    unsafe fn retain(self, raw: Raw) -> Result<()> {
        // SAFETY: the caller vouches for `raw` and its kind.
        unsafe {
            match self {
                Self::Queue => call!(clRetainCommandQueue(raw)),
                Self::Memory => call!(clRetainMemObject(raw)),
                Self::Sampler => call!(clRetainSampler(raw)),
                Self::Program => call!(clRetainProgram(raw)),
                Self::Kernel => call!(clRetainKernel(raw)),
                Self::Event => call!(clRetainEvent(raw)),
            }
        }
    }

    /// # Safety
    ///
    /// The caller must own a reference to `raw`, an object of this kind, and gives it up.
    unsafe fn release(self, raw: Raw) {
        // SAFETY: the caller vouches for `raw` and its kind.
        report_release(unsafe {
            match self {
                Self::Queue => call!(clReleaseCommandQueue(raw)),
                Self::Memory => call!(clReleaseMemObject(raw)),
                Self::Sampler => call!(clReleaseSampler(raw)),
                Self::Program => call!(clReleaseProgram(raw)),
                Self::Kernel => call!(clReleaseKernel(raw)),
                Self::Event => call!(clReleaseEvent(raw)),
            }
        });
    }
}

fn report_release(result: Result<()>) {
    if let Err(error) = result {
        tracing::warn!(%error, "an OpenCL object could not be released");
    }
}

/// One reference to an object, which keeps the object's context alive.
pub(crate) struct Handle {
    raw: Raw,
    kind: Kind,
    context: Arc<RawContext>,
}

// SAFETY: OpenCL calls are thread-safe, but for setting a kernel's arguments, which `Entry` locks.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    /// Takes over the caller's reference.
    ///
    /// # Safety
    ///
    /// The caller must own a reference to `raw`, an object of `kind` in `context`.
    pub(crate) unsafe fn own(context: &Arc<RawContext>, kind: Kind, raw: Raw) -> Self {
        Self {
            raw,
            kind,
            context: Arc::clone(context),
        }
    }

    /// Makes a reference of its own.
    ///
    /// # Safety
    ///
    /// `raw` must be a live object of `kind` in `context`.
    pub(crate) unsafe fn retain(context: &Arc<RawContext>, kind: Kind, raw: Raw) -> Result<Self> {
        // SAFETY: the caller vouches for `raw`, and the reference just made is ours.
        unsafe {
            kind.retain(raw)?;
            Ok(Self::own(context, kind, raw))
        }
    }

    #[inline]
    pub(crate) fn raw(&self) -> Raw {
        self.raw
    }

    /// A new reference, for someone else to release.
    pub(crate) fn retain_raw(&self) -> Result<Raw> {
        // SAFETY: `self` keeps the object alive.
        unsafe { self.kind.retain(self.raw) }?;
        Ok(self.raw)
    }

    #[inline]
    pub(crate) fn context(&self) -> &Arc<RawContext> {
        &self.context
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this is the reference that `own` took over.
        unsafe {
            match self.kind {
                Kind::Event => self.kind.release(self.raw),
                kind => self.context.release(kind, self.raw),
            }
        }
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}

/// One reference to a context, and the work that waits for its user events.
pub(crate) struct RawContext {
    raw: Raw,
    /// Dropped after the context is released: some drivers do not retain its sub-devices.
    devices: Vec<Device>,
    /// How many unset user events a command may be waiting for.
    holding: AtomicUsize,
    /// Shared from seeing that `holding` is 0 until the release is over. It rises only under this.
    releasing: RwLock<()>,
    user_event_failed: AtomicBool,
    /// `holding` falls only under this lock, so nothing is left here for good.
    waiting: Mutex<Vec<Deferred>>,
}

type Deferred = Box<dyn FnOnce(&RawContext) + Send>;

// SAFETY: every OpenCL call on a context is thread-safe.
unsafe impl Send for RawContext {}
// SAFETY: as for `Send`.
unsafe impl Sync for RawContext {}

impl RawContext {
    /// # Safety
    ///
    /// The caller must own a reference to the context `raw`, made on `devices`, and gives it up.
    pub(crate) unsafe fn own(raw: Raw, devices: Vec<Device>) -> Arc<Self> {
        Arc::new(Self {
            raw,
            devices,
            holding: AtomicUsize::new(0),
            releasing: RwLock::default(),
            user_event_failed: AtomicBool::new(false),
            waiting: Mutex::default(),
        })
    }

    pub(crate) fn raw(&self) -> Raw {
        self.raw
    }

    #[inline]
    pub(crate) fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// Whether a command may be waiting for an unset user event. If not, every command so far will end by itself.
    #[inline]
    pub(crate) fn may_hold(&self) -> bool {
        self.holding.load(Ordering::SeqCst) > 0
    }

    /// Whether a user event may cancel a command so far, or may have. A failure counts for good,
    /// since a driver may pass it on to whatever comes later on a queue.
    #[inline]
    pub(crate) fn may_cancel(&self) -> bool {
        self.may_hold() || self.user_event_failed.load(Ordering::SeqCst)
    }

    /// Runs `work` now, or as soon as no command waits for a user event.
    pub(crate) fn after_user_events(&self, work: impl FnOnce() + Send + 'static) {
        if !self.may_hold() {
            return work();
        }
        self.defer(Box::new(|context| context.after_user_events(work)));
    }

    /// Runs `retry` once no command waits for a user event, which may have changed again by then.
    fn defer(&self, retry: Deferred) {
        let mut waiting = lock(&self.waiting);
        if self.may_hold() {
            return waiting.push(retry);
        }
        drop(waiting);
        retry(self);
    }

    /// # Safety
    ///
    /// The caller must own a reference to `raw`, an object of `kind` in this context, and gives it up.
    unsafe fn release(&self, kind: Kind, raw: Raw) {
        // A forked child may have a copy of the lock that nobody will open.
        if super::check_not_forked().is_err() {
            return;
        }
        let releasing = self.releasing.read();
        if !self.may_hold() {
            // SAFETY: the caller's promise is the same.
            return unsafe { kind.release(raw) };
        }
        drop(releasing);
        let address = raw.expose_provenance();
        // SAFETY: the closure takes the reference over, and runs once.
        self.defer(Box::new(move |context| unsafe {
            context.release(kind, std::ptr::with_exposed_provenance_mut(address));
        }));
    }

    /// Must come before a command first waits for a user event that is unset.
    pub(crate) fn user_event_awaited(&self) {
        let _alone = self.releasing.write();
        self.holding.fetch_add(1, Ordering::SeqCst);
    }

    /// Must come before [`user_event_set`](Self::user_event_set), so that
    /// [`may_cancel`](Self::may_cancel) is never false in between.
    pub(crate) fn user_event_fails(&self) {
        self.user_event_failed.store(true, Ordering::SeqCst);
    }

    /// Notes that a user event which was awaited is set.
    pub(crate) fn user_event_set(&self) {
        let mut waiting = lock(&self.waiting);
        if self.holding.fetch_sub(1, Ordering::SeqCst) == 1 {
            let ready = mem::take(&mut *waiting);
            drop(waiting);
            ready.into_iter().for_each(|retry| retry(self));
        }
    }
}

impl Drop for RawContext {
    fn drop(&mut self) {
        // SAFETY: this is the reference that `own` took over.
        report_release(unsafe { call!(clReleaseContext(self.raw)) });
    }
}
