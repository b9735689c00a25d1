//! Lets commands end before the process does, on a driver that crashes otherwise.
//!
//! `process::exit` drops no queue, but it does destroy the driver's statics under its threads.
//! The wait must come before that. Exit handlers run latest first, and the driver adds its own
//! whenever it first compiles something. So ours is added again after each build, and by the
//! thread-local destructors of each thread that has used a queue, which `exit` runs before any handler.

use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Once, Weak};
use std::time::{Duration, Instant};

use super::Lane;
use crate::driver::library::check_not_forked;
use crate::sync::{contain, lock};

/// The longest that an exit is put off, since a kernel may never end.
const PATIENCE: Duration = Duration::from_secs(10);

static QUEUES: Mutex<Vec<Weak<Lane>>> = Mutex::new(Vec::new());

/// Each releases a user event, if that is still there.
static GATES: Mutex<Vec<Weak<dyn Release>>> = Mutex::new(Vec::new());

/// A user event that must not be left unset.
pub(crate) trait Release: Send + Sync {
    fn release(&self);
}

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

struct ComeFirstOnDrop;

impl Drop for ComeFirstOnDrop {
    fn drop(&mut self) {
        come_first();
    }
}

/// Puts the wait ahead of whatever the driver has arranged to destroy so far.
pub(crate) fn come_first() {
    /// The driver's statics exist long before this, and each handler takes memory.
    const MOST_HANDLERS: usize = 4096;
    static HANDLERS: AtomicUsize = AtomicUsize::new(0);
    if HANDLERS.fetch_add(1, Ordering::Relaxed) < MOST_HANDLERS {
        atexit(wait_for_queues);
    }
}

/// Makes the wait come first if this thread exits the process.
#[inline]
pub(super) fn note_thread() {
    thread_local! {
        static AT_END: ComeFirstOnDrop = const { ComeFirstOnDrop };
    }
    // A thread that is ending has done so.
    let _ = AT_END.try_with(|_| ());
}

/// Has the process wait for `lane` when it exits.
pub(super) fn register(lane: &Arc<Lane>) {
    static FIRST: Once = Once::new();
    FIRST.call_once(come_first);
    note_thread();
    enlist(&QUEUES, Arc::downgrade(lane));
}

/// Has the process release `gate` when it exits, as dropping it would.
pub(crate) fn register_gate(gate: Weak<dyn Release>) {
    enlist(&GATES, gate);
}

/// Adds to `list`, which first loses its dead entries if it would have to grow.
fn enlist<T: ?Sized>(list: &Mutex<Vec<Weak<T>>>, entry: Weak<T>) {
    let mut list = lock(list);
    if list.len() == list.capacity() {
        list.retain(|entry| entry.strong_count() > 0);
    }
    list.push(entry);
}

extern "C" fn wait_for_queues() {
    contain(|| {
        if check_not_forked().is_err() {
            return;
        }
        let gates = mem::take(&mut *lock(&GATES));
        (gates.iter().filter_map(Weak::upgrade)).for_each(|gate| gate.release());
        let queues: Vec<_> = mem::take(&mut *lock(&QUEUES));
        let queues: Vec<_> = queues.iter().filter_map(Weak::upgrade).collect();
        let deadline = Instant::now() + PATIENCE;
        for end in queues.iter().flat_map(Lane::ends_of_running) {
            end.is_over_by(deadline);
        }
    });
}
