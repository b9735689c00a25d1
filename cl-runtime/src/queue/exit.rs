//! Lets commands end before the process does, on a driver that crashes otherwise.
//!
//! `process::exit` drops no queue, but it does destroy the driver's statics under its threads.

use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::Lane;
use crate::driver::check_not_forked;
use crate::sync::{contain, lock};

/// The longest that an exit is put off, since a kernel may never end.
const PATIENCE: Duration = Duration::from_secs(10);

static QUEUES: Mutex<Vec<Weak<Lane>>> = Mutex::new(Vec::new());

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

/// Has the process wait for `lane` when it exits.
pub(super) fn register(lane: &Arc<Lane>) {
    let mut queues = lock(&QUEUES);
    if queues.capacity() == 0 {
        atexit(wait_for_queues);
    }
    if queues.len() == queues.capacity() {
        queues.retain(|queue| queue.strong_count() > 0);
    }
    queues.push(Arc::downgrade(lane));
}

extern "C" fn wait_for_queues() {
    contain(|| {
        if check_not_forked().is_err() {
            return;
        }
        let queues: Vec<_> = lock(&QUEUES).iter().filter_map(Weak::upgrade).collect();
        let start = Instant::now();
        for end in queues.iter().filter_map(|lane| lane.end_of_running()) {
            while !end.poll_for_end().unwrap_or(true) && start.elapsed() < PATIENCE {
                thread::sleep(Duration::from_micros(200));
            }
        }
    });
}
