//! Owned references to OpenCL objects.
//!
//! Invariant: nothing but an event is released while a user event of its context is unset, which
//! the specification leaves undefined (`clSetUserEventStatus`). Such releases wait in [`RawContext`].

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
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
        let (kind, address) = (self.kind, self.raw.expose_provenance());
        // SAFETY: this is the reference that `own` took over, and the closure runs once.
        let release =
            move || unsafe { kind.release(std::ptr::with_exposed_provenance_mut(address)) };
        match kind {
            Kind::Event => release(),
            _ => self.context.after_user_events(release),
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
    unset_user_events: AtomicUsize,
    user_event_failed: AtomicBool,
    /// `unset_user_events` falls only under this lock, so nothing is left here for good.
    waiting: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}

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
            unset_user_events: AtomicUsize::new(0),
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

    /// Whether a user event is unset. If none is, every command so far will end by itself.
    #[inline]
    pub(crate) fn may_hold(&self) -> bool {
        self.unset_user_events.load(Ordering::SeqCst) > 0
    }

    /// Whether a user event may cancel a command so far, or may have. A failure counts for good,
    /// since a driver may pass it on to whatever comes later on a queue.
    #[inline]
    pub(crate) fn may_cancel(&self) -> bool {
        self.may_hold() || self.user_event_failed.load(Ordering::SeqCst)
    }

    /// Runs `work` now, or as soon as no user event is unset.
    pub(crate) fn after_user_events(&self, work: impl FnOnce() + Send + 'static) {
        if self.may_hold() {
            let mut waiting = lock(&self.waiting);
            if self.may_hold() {
                return waiting.push(Box::new(work));
            }
        }
        work();
    }

    pub(crate) fn user_event_created(&self) {
        self.unset_user_events.fetch_add(1, Ordering::SeqCst);
    }

    pub(crate) fn user_event_set(&self, failed: bool) {
        // First, so that `may_cancel` is never false in between.
        self.user_event_failed.fetch_or(failed, Ordering::SeqCst);
        let mut waiting = lock(&self.waiting);
        if self.unset_user_events.fetch_sub(1, Ordering::SeqCst) == 1 {
            let ready = mem::take(&mut *waiting);
            drop(waiting);
            ready.into_iter().for_each(|work| work());
        }
    }
}

impl Drop for RawContext {
    fn drop(&mut self) {
        // SAFETY: this is the reference that `own` took over.
        report_release(unsafe { call!(clReleaseContext(self.raw)) });
    }
}
