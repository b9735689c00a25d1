//! Owned references to OpenCL objects.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use opencl_sys as sys;

use super::context::RawContext;
use super::info::{Ask, Query};
use super::table::{OnDestroy, call};
use crate::error::{Result, refuse};
use crate::sync::contain;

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
    /// The context of `raw`, which the driver does not retain for us.
    ///
    /// # Safety
    ///
    /// `raw` must be a live object of this kind.
    pub(crate) unsafe fn context_of(self, raw: Raw) -> Result<Raw> {
        let key = match self {
            Self::Queue => sys::CL_QUEUE_CONTEXT,
            Self::Memory => sys::CL_MEM_CONTEXT,
            Self::Sampler => sys::CL_SAMPLER_CONTEXT,
            Self::Program => sys::CL_PROGRAM_CONTEXT,
            Self::Kernel => sys::CL_KERNEL_CONTEXT,
            Self::Event => sys::CL_EVENT_CONTEXT,
        };
        // SAFETY: the caller vouches for `raw`.
        unsafe { self.info(raw, key) }.handle()
    }

    /// # Safety
    ///
    /// `raw` must be an object of this kind that outlives the query.
    #[inline]
    unsafe fn info(self, raw: Raw, key: u32) -> Query<impl Ask> {
        assert_ne!(key, sys::CL_PROGRAM_BINARIES);
        // SAFETY: the caller vouches for `raw`, and no other key reads the answer's place.
        unsafe {
            Query::new("clGet*Info", move |size, value, size_ret| match self {
                Self::Queue => call!(clGetCommandQueueInfo(raw, key, size, value, size_ret)),
                Self::Memory => call!(clGetMemObjectInfo(raw, key, size, value, size_ret)),
                Self::Sampler => call!(clGetSamplerInfo(raw, key, size, value, size_ret)),
                Self::Program => call!(clGetProgramInfo(raw, key, size, value, size_ret)),
                Self::Kernel => call!(clGetKernelInfo(raw, key, size, value, size_ret)),
                Self::Event => call!(clGetEventInfo(raw, key, size, value, size_ret)),
            })
        }
    }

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
    pub(super) unsafe fn release(self, raw: Raw) {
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

pub(super) fn report_release(result: Result<()>) {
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
    pub(super) unsafe fn own(context: &Arc<RawContext>, kind: Kind, raw: Raw) -> Self {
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

    /// The raw handle, which must be of `kind`.
    #[inline]
    pub(super) fn of(&self, kind: Kind) -> Raw {
        assert!(self.kind == kind, "a handle is of the wrong kind");
        self.raw
    }

    /// What the `clGet*Info` of its kind says for `key`.
    #[inline]
    pub(crate) fn info(&self, key: u32) -> Query<impl Ask> {
        // SAFETY: the query borrows `self`.
        unsafe { self.kind.info(self.raw, key) }
    }

    /// Another reference to the same object.
    pub(crate) fn share(&self) -> Result<Self> {
        // SAFETY: `self` keeps the object alive.
        unsafe { Self::retain(&self.context, self.kind, self.raw) }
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

/// Has `register` set a destructor callback, given as a function and its data, that calls `callback`.
///
/// # Safety
///
/// The function must be called, with that data, at most once, and only if `register` succeeds.
pub(super) unsafe fn destroyed<F: FnOnce() + Send + 'static>(
    callback: F,
    register: impl FnOnce(OnDestroy, Raw) -> Result<()>,
) -> Result<()> {
    unsafe extern "system" fn run<F: FnOnce()>(_: Raw, callback: Raw) {
        // SAFETY: this is the box made below, and the driver calls back once.
        contain(unsafe { Box::from_raw(callback.cast::<F>()) });
    }
    let callback = Box::into_raw(Box::new(callback));
    // SAFETY: the box is still ours if the driver did not take it.
    register(run::<F>, callback.cast()).inspect_err(|_| drop(unsafe { Box::from_raw(callback) }))
}
