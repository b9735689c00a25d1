//! Threads that help one caller at a time with work that borrows from its stack.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};

type Work<'a> = &'a (dyn Fn(usize) + Sync);

/// Idle threads, which end when it is dropped.
#[derive(Default)]
pub(super) struct Workers(Vec<Worker>);

struct Worker {
    jobs: Sender<Job>,
    thread: JoinHandle<()>,
}

struct Job {
    /// Valid until `done` is dropped.
    work: Work<'static>,
    done: Sender<thread::Result<()>>,
}

impl Workers {
    /// Calls `work(0)` on this thread, and `work(1)` to `work(threads - 1)` on as many others as can
    /// be started. Returns when all are done.
    pub(super) fn run(&mut self, threads: usize, work: Work<'_>) {
        while self.0.len() + 1 < threads
            && let Some(worker) = Worker::start(self.0.len() + 1)
        {
            self.0.push(worker);
        }
        // SAFETY: this function neither returns nor unwinds before every job has dropped its
        // `done`, after which none uses `work`.
        let lent = unsafe { mem::transmute::<Work<'_>, Work<'static>>(work) };
        let (done, outcomes) = channel();
        for worker in self.0.iter().take(threads.saturating_sub(1)) {
            let done = done.clone();
            let _ = worker.jobs.send(Job { work: lent, done });
        }
        drop(done);
        let ours = catch_unwind(AssertUnwindSafe(|| work(0)));
        let theirs: Vec<_> = outcomes.iter().collect();
        if let Err(panic) = theirs.into_iter().fold(ours, Result::and) {
            resume_unwind(panic);
        }
    }
}

impl Worker {
    fn start(index: usize) -> Option<Self> {
        let (jobs, inbox) = channel::<Job>();
        let serve = move || {
            for job in inbox {
                let outcome = catch_unwind(AssertUnwindSafe(|| (job.work)(index)));
                let _ = job.done.send(outcome);
            }
        };
        let builder = thread::Builder::new().name("cl-transfer".to_owned());
        let thread = builder.spawn(serve).ok()?;
        Some(Self { jobs, thread })
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        // A forked child has none of the threads to wait for.
        if crate::driver::library::check_not_forked().is_err() {
            return mem::forget(mem::take(&mut self.0));
        }
        for Worker { jobs, thread } in self.0.drain(..) {
            drop(jobs);
            let _ = thread.join();
        }
    }
}
