//! Locks and callbacks that outlast a panic.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::error::Result;

/// Locks `mutex`, poisoned or not: no lock in this crate is held across a half-made change.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a user's callback on a thread that must not unwind.
pub(crate) fn contain(callback: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(callback)) {
        tracing::error!("a callback panicked");
        // The payload's own `Drop` may panic too.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(payload))).map_err(std::mem::forget);
    }
}

/// A value that is made once, by whoever needs it first. Making it may fail, and is then tried again.
pub(crate) struct Lazy<T> {
    value: OnceLock<T>,
    making: Mutex<()>,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self {
            value: OnceLock::new(),
            making: Mutex::new(()),
        }
    }
}

impl<T> From<T> for Lazy<T> {
    fn from(value: T) -> Self {
        Self {
            value: value.into(),
            making: Mutex::new(()),
        }
    }
}

impl<T> Lazy<T> {
    pub(crate) fn get(&self) -> Option<&T> {
        self.value.get()
    }

    #[inline]
    pub(crate) fn get_or_make(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        match self.value.get() {
            Some(value) => Ok(value),
            None => self.make(make),
        }
    }

    #[cold]
    fn make(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let _alone = lock(&self.making);
        match self.value.get() {
            Some(value) => Ok(value),
            None => make().map(|value| self.value.get_or_init(|| value)),
        }
    }
}

/// At most one value of each of a few types, each made on first use.
#[derive(Default)]
pub(crate) struct Attachments([OnceLock<Box<dyn Any + Send + Sync>>; 2]);

// A slot is filled in one step, and what the later layers keep there is behind locks and atomics.
impl std::panic::UnwindSafe for Attachments {}
impl std::panic::RefUnwindSafe for Attachments {}

impl Attachments {
    #[inline]
    pub(crate) fn get_or_make<T: Any + Send + Sync>(&self, make: impl Fn() -> T) -> &T {
        let mut places = self.0.iter();
        let own = places.find_map(|place| place.get_or_init(|| Box::new(make())).downcast_ref());
        own.expect("there is a place for each type")
    }
}
