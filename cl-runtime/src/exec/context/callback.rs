//! The callbacks that a driver makes about a context.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::Context;
use crate::device::version::Version;
use crate::driver::context::Listener;
use crate::error::Result;
use crate::exec::event::worker;
use crate::sync::lock;

pub(super) type OnError = Arc<dyn Fn(&str) + Send + Sync>;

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

    pub(super) fn key(&self) -> usize {
        self.0
    }
}

impl Drop for ErrorCallback {
    fn drop(&mut self) {
        // The user's closure is dropped on the callback thread, outside every lock.
        let callback = lock(&ERROR_CALLBACKS).remove(&self.0);
        worker::run(move || drop(callback));
    }
}

impl Listener for ErrorCallback {
    fn report(key: usize, message: String) {
        let callback = lock(&ERROR_CALLBACKS).get(&key).cloned();
        if let Some(callback) = callback {
            worker::run(move || callback(&message));
        }
    }
}

impl Context {
    /// Calls `callback` once the driver has destroyed the context. Needs OpenCL 3.0.
    ///
    /// It runs on the thread that [`Event::on_complete`](crate::Event::on_complete) describes. A
    /// callback that owns anything made from this context keeps it alive, and so never runs.
    pub fn on_destroy(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        self.device()
            .require_version("a context destructor callback", Version::new(3, 0))?;
        self.raw().on_destroy(|| worker::run(callback))
    }
}
