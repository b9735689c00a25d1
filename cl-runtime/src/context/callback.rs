//! The callbacks that a driver makes about a context.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::Context;
use crate::driver::{Raw, call};
use crate::event::worker;
use crate::sync::{contain, lock};
use crate::{Result, Version};

pub(super) type OnError = Arc<dyn Fn(&str) + Send + Sync>;
type OnDestroy = Box<dyn FnOnce() + Send>;

/// The driver holds only a key into this, since it may call back after we are done with a context.
static ERROR_CALLBACKS: Mutex<BTreeMap<usize, OnError>> = Mutex::new(BTreeMap::new());

/// An entry of [`ERROR_CALLBACKS`], removed on drop.
pub(super) struct ErrorCallback(usize);

impl ErrorCallback {
    pub(super) fn new(callback: OnError) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let key = NEXT.fetch_add(1, Ordering::Relaxed);
        lock(&ERROR_CALLBACKS).insert(key, callback);
        Self(key)
    }

    pub(super) fn user_data(&self) -> *mut c_void {
        ptr::without_provenance_mut(self.0)
    }
}

impl Drop for ErrorCallback {
    fn drop(&mut self) {
        // The user's closure is dropped on the callback thread, outside every lock.
        let callback = lock(&ERROR_CALLBACKS).remove(&self.0);
        worker::run(move || drop(callback));
    }
}

/// # Safety
///
/// `message` must be null or a C string.
pub(super) unsafe extern "C" fn notify(
    message: *const c_char,
    details: *const c_void,
    _: usize,
    key: *mut c_void,
) {
    if message.is_null() {
        return;
    }
    // SAFETY: the driver passes a C string that lasts for this call.
    let message = unsafe { CStr::from_ptr(message) }
        .to_string_lossy()
        .into_owned();
    // Oclgrind passes the key in the place of the details.
    let key = if key.is_null() {
        details.addr()
    } else {
        key.addr()
    };
    contain(|| {
        let callback = lock(&ERROR_CALLBACKS).get(&key).cloned();
        if let Some(callback) = callback {
            worker::run(move || callback(&message));
        }
    });
}

impl Context {
    /// Calls `callback` once the driver has destroyed the context. Needs OpenCL 3.0.
    ///
    /// It runs on the thread that [`Event::on_complete`](crate::Event::on_complete) describes. A
    /// callback that owns anything made from this context keeps it alive, and so never runs.
    pub fn on_destroy(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        unsafe extern "C" fn destroyed(_: Raw, callback: *mut c_void) {
            // SAFETY: this is the box made below, and the driver calls back once.
            let callback = unsafe { Box::from_raw(callback.cast::<OnDestroy>()) };
            contain(|| worker::run(*callback));
        }

        self.device()
            .require_version("a context destructor callback", Version::new(3, 0))?;
        let callback: *mut OnDestroy = Box::into_raw(Box::new(Box::new(callback)));
        // SAFETY: the context is live. The box is the driver's if the call succeeds, and still ours if not.
        unsafe {
            call!(clSetContextDestructorCallback(
                self.as_raw(),
                Some(destroyed),
                callback.cast()
            ))
            .inspect_err(|_| drop(Box::from_raw(callback)))
        }
    }
}
