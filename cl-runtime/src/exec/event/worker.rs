//! The thread that runs users' callbacks, away from the driver's threads and locks.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use crate::error::{Error, ErrorKind, Result};
use crate::sync::{contain, lock};

/// How long an idle thread of ours waits for more work before it exits.
pub(super) const LINGER: Duration = Duration::from_secs(1);

struct Jobs {
    waiting: VecDeque<Box<dyn FnOnce() + Send>>,
    running: bool,
}

static JOBS: Mutex<Jobs> = Mutex::new(Jobs {
    waiting: VecDeque::new(),
    running: false,
});
static ADDED: Condvar = Condvar::new();

/// Runs `job` soon, after those before it.
pub(crate) fn run(job: impl FnOnce() + Send + 'static) {
    let mut jobs = lock(&JOBS);
    jobs.waiting.push_back(Box::new(job));
    ADDED.notify_one();
    if !jobs.running {
        match spawn("cl-callbacks", work) {
            Ok(()) => jobs.running = true,
            Err(error) => tracing::error!(%error, "a callback must wait for the next one"),
        }
    }
}

pub(super) fn spawn(name: &str, body: fn()) -> Result<()> {
    let spawned = thread::Builder::new().name(name.to_owned()).spawn(body);
    spawned.map(drop).map_err(|cause| {
        Error::new(
            ErrorKind::Io,
            format!("could not start the thread `{name}`: {cause}"),
        )
    })
}

fn work() {
    loop {
        let waited = ADDED.wait_timeout_while(lock(&JOBS), LINGER, |jobs| jobs.waiting.is_empty());
        let mut jobs = waited.unwrap_or_else(PoisonError::into_inner).0;
        let Some(job) = jobs.waiting.pop_front() else {
            jobs.running = false;
            return;
        };
        drop(jobs);
        contain(job);
    }
}
