//! Frees the memory beneath a `CL_MEM_USE_HOST_PTR` buffer once the driver has destroyed the buffer.
//!
//! The allocation and the driver's destructor callback each hold the memory, and the last one frees
//! it. An idle buffer is destroyed as it is released, so its memory goes on the thread that drops it.

use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use crate::driver::{Raw, RawContext, call};
use crate::event::worker;
use crate::sync::{contain, lock};
use crate::{Context, Result};

/// Whatever frees a buffer's memory by being dropped.
pub(crate) struct Backing {
    /// The lock only makes it `Sync`.
    owner: Mutex<Option<Box<dyn Send>>>,
    context: Arc<RawContext>,
}

impl Backing {
    pub(crate) fn new(context: &Context, owner: impl Send + 'static) -> Arc<Self> {
        Arc::new(Self {
            owner: Mutex::new(Some(Box::new(owner))),
            context: Arc::clone(context.raw()),
        })
    }

    /// Keeps the memory until `buffer` is destroyed.
    ///
    /// # Safety
    ///
    /// `buffer` must be a live memory object.
    pub(crate) unsafe fn outlive(self: &Arc<Self>, buffer: Raw) -> Result<()> {
        unsafe extern "C" fn destroyed(_: Raw, backing: *mut c_void) {
            // SAFETY: this is the reference made below, and the driver calls back once.
            let backing = unsafe { Arc::from_raw(backing.cast::<Backing>()) };
            if let Some(last) = Arc::into_inner(backing) {
                // Neither OpenCL nor a user's `Drop` may be called from inside the driver.
                contain(|| worker::run(move || drop(last)));
            }
        }

        let backing = Arc::into_raw(Arc::clone(self));
        // SAFETY: the caller vouches for `buffer`. The reference is the driver's if the call
        // succeeds, and still ours if not.
        unsafe {
            call!(clSetMemObjectDestructorCallback(
                buffer,
                Some(destroyed),
                backing.cast_mut().cast()
            ))
            .inspect_err(|_| drop(Arc::from_raw(backing)))
        }
    }
}

impl Drop for Backing {
    fn drop(&mut self) {
        let owner = lock(&self.owner).take();
        self.context
            .after_user_events(move || contain(|| drop(owner)));
    }
}
