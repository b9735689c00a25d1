//! Contexts, and the releases that wait for their user events.
//!
//! Invariant: nothing but an event is released while a command of its context waits for an unset
//! user event, which the specification leaves undefined (`clSetUserEventStatus`).

use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, RwLock};
use std::{mem, ptr};

use opencl_sys as sys;

use super::handle::{Handle, Kind, Raw, destroyed, report_release};
use super::info::{Ask, Query, query};
use super::platform::{DeviceId, raw_devices};
use super::table::{call, create};
use crate::error::{Result, refuse};
use crate::sync::{Lazy, contain, lock};

/// One reference to a context, and the work that waits for its user events.
pub(crate) struct RawContext {
    raw: Raw,
    /// Dropped after the context is released: some drivers do not retain its sub-devices.
    _devices: Vec<DeviceId>,
    /// How many unset user events a command may be waiting for.
    holding: AtomicUsize,
    /// Shared from seeing that `holding` is 0 until the release is over. It rises only under this.
    releasing: RwLock<()>,
    user_event_failed: AtomicBool,
    /// `holding` falls only under this lock, so nothing is left here for good.
    waiting: Mutex<Vec<Deferred>>,
    /// See [`spare_address`](Self::spare_address).
    spare: Lazy<usize>,
}

type Deferred = Box<dyn FnOnce(&RawContext) + Send>;

// SAFETY: every OpenCL call on a context is thread-safe.
unsafe impl Send for RawContext {}
// SAFETY: as for `Send`.
unsafe impl Sync for RawContext {}

impl RawContext {
    /// With a `key`, which is not 0, `L` hears what the driver reports.
    ///
    /// # Safety
    ///
    /// `properties` must end in 0, and each handle in it outlive the context.
    pub(crate) unsafe fn create<L: Listener>(
        properties: &[isize],
        devices: Vec<DeviceId>,
        key: Option<usize>,
    ) -> Result<Arc<Self>> {
        let (raws, callback) = (raw_devices(&devices), key.map(|_| report::<L> as _));
        let key = ptr::without_provenance_mut(key.unwrap_or(0));
        // SAFETY: the caller vouches for the list, the devices are live, and `report` never follows `key`.
        let raw = unsafe {
            create!(clCreateContext(
                properties.as_ptr(),
                raws.len() as u32,
                raws.as_ptr(),
                callback,
                key
            ))
        }?;
        Ok(Self::new(raw, devices))
    }

    /// The devices of `raw`, which the driver does not retain for us.
    ///
    /// # Safety
    ///
    /// `raw` must be a live context.
    pub(crate) unsafe fn devices_of(raw: Raw) -> Result<Vec<Raw>> {
        // SAFETY: the caller vouches for `raw`.
        unsafe { query!(clGetContextInfo(raw, sys::CL_CONTEXT_DEVICES)) }.handles()
    }

    /// # Safety
    ///
    /// `raw` must be a live context on `devices`.
    pub(crate) unsafe fn retain(raw: Raw, devices: Vec<DeviceId>) -> Result<Arc<Self>> {
        // SAFETY: the caller vouches for `raw`.
        unsafe { call!(clRetainContext(raw)) }.map(|()| Self::new(raw, devices))
    }

    fn new(raw: Raw, devices: Vec<DeviceId>) -> Arc<Self> {
        Arc::new(Self {
            raw,
            _devices: devices,
            holding: AtomicUsize::new(0),
            releasing: RwLock::default(),
            user_event_failed: AtomicBool::new(false),
            waiting: Mutex::default(),
            spare: Lazy::default(),
        })
    }

    pub(crate) fn raw(&self) -> Raw {
        self.raw
    }

    /// A byte of shared memory that nothing uses, and that outlives every queue of the context.
    pub(crate) fn spare_address(&self) -> Result<usize> {
        let allocate = || match self.allocate_shared(sys::CL_MEM_READ_WRITE, 1, 0)? {
            pointer if pointer.is_null() => {
                refuse!(OutOfMemory, "`clSVMAlloc` could not allocate 1 byte")
            }
            pointer => Ok(pointer.expose_provenance()),
        };
        self.spare.get_or_make(allocate).copied()
    }

    /// A new reference, for someone else to release.
    pub(crate) fn retain_raw(&self) -> Result<Raw> {
        // SAFETY: the context is live.
        unsafe { call!(clRetainContext(self.raw)) }.map(|()| self.raw)
    }

    pub(crate) fn info(&self, key: u32) -> Query<impl Ask> {
        // SAFETY: the query borrows `self`, and no context key reads the answer's place.
        unsafe { query!(clGetContextInfo(self.raw, key)) }
    }

    /// Calls `callback`, inside the driver, when that destroys the context. It must have OpenCL 3.0.
    pub(crate) fn on_destroy(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        // SAFETY: the context is live, and the driver calls back once if this succeeds.
        unsafe {
            destroyed(callback, |function, data| {
                call!(clSetContextDestructorCallback(self.raw, function, data))
            })
        }
    }

    /// The handle for what a call has `created`.
    ///
    /// # Safety
    ///
    /// If that is a success, the caller must own a reference to it, an object of `kind` in this context.
    pub(super) unsafe fn own(self: &Arc<Self>, kind: Kind, created: Result<Raw>) -> Result<Handle> {
        // SAFETY: the caller's promise is the same.
        created.map(|raw| unsafe { Handle::own(self, kind, raw) })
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
    pub(super) unsafe fn release(&self, kind: Kind, raw: Raw) {
        // A forked child may have a copy of the lock that nobody will open.
        if super::library::check_not_forked().is_err() {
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
        if let Some(&spare) = self.spare.get() {
            // SAFETY: it is ours, no kernel reads it, and every queue that could list it is gone.
            report_release(unsafe { self.free_shared(ptr::with_exposed_provenance_mut(spare)) });
        }
        // SAFETY: this is the reference that it was made with.
        report_release(unsafe { call!(clReleaseContext(self.raw)) });
    }
}

/// Hears what a driver reports about a context.
pub(crate) trait Listener {
    /// It runs inside the driver, perhaps after the context is dropped.
    fn report(key: usize, message: String);
}

/// # Safety
///
/// `message` must be null or a C string.
unsafe extern "system" fn report<L: Listener>(
    message: *const c_char,
    details: *const c_void,
    _: usize,
    key: Raw,
) {
    if message.is_null() {
        return;
    }
    // SAFETY: the driver passes a C string that lasts for this call.
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
    // Oclgrind passes the key in the place of the details.
    let key = if key.is_null() {
        details.addr()
    } else {
        key.addr()
    };
    contain(|| L::report(key, message.into_owned()));
}

/// Keys and their values as one list, which ends in 0.
pub(super) fn property_list(properties: &[(u32, u64)]) -> Vec<u64> {
    let pairs = properties
        .iter()
        .flat_map(|&(key, value)| [key.into(), value]);
    pairs.chain([0]).collect()
}
