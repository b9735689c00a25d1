//! Makes a host that outruns the device wait, so that pending commands cannot fill its memory.
//!
//! A queue counts the memory that its commands keep in use: the driver's own for each, and whatever
//! the program has dropped meanwhile. It puts down a marker for each [`STEP`] of that, and past
//! [`LIMIT`] the next command waits for the oldest marker.
//!
//! Invariant: the wait cannot deadlock. It is skipped behind a user event of ours, and it is given
//! up when nothing moves, since a semaphore or another library may be waiting for this very thread.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::Lane;
use crate::Event;
use crate::sync::lock;

/// The bytes that a queue's pending commands may keep in use.
const LIMIT: u64 = 128 << 20;

const STEP: u64 = LIMIT / 8;

/// What one command counts for. Drivers take somewhat less.
const COMMAND: u64 = 4 << 10;

/// How long a marker is waited for, before the limit and this are both doubled.
const PATIENCE: Duration = Duration::from_secs(5);

/// How long a thread sleeps between looks. No wait of OpenCL's can be given up.
const NAP: Duration = Duration::from_micros(200);

#[derive(Default)]
pub(crate) struct Backlog {
    /// The bytes since the last marker.
    unmarked: AtomicU64,
    marks: Mutex<Marks>,
}

#[derive(Default)]
struct Marks {
    /// The oldest first, each with the bytes since the one before. They refer to their queue.
    pending: VecDeque<(Event, u64)>,
    bytes: u64,
    doublings: u32,
}

impl Backlog {
    /// Counts memory that the program has dropped, and that commands so far may still use.
    pub(crate) fn add(&self, bytes: usize) {
        self.unmarked.fetch_add(bytes as u64, Ordering::Relaxed);
    }

    /// Notes that the commands so far have ended.
    #[inline]
    pub(super) fn restart(&self) {
        self.unmarked.store(0, Ordering::Relaxed);
    }

    /// Lets go of the markers of a queue that will get no more commands.
    pub(super) fn close(&self) {
        *lock(&self.marks) = Marks::default();
    }

    /// The marker to wait for and how long, if the queue is past its limit.
    fn overdue(&self) -> Option<(Event, Duration)> {
        let marks = &mut *lock(&self.marks);
        // One that has failed is over too.
        while let Some((oldest, bytes)) = marks.pending.front()
            && oldest.poll_for_end().unwrap_or(true)
        {
            marks.bytes -= bytes;
            marks.pending.pop_front();
        }
        // The newest is never waited for, so that the device is not left idle.
        if marks.pending.len() < 2 {
            marks.doublings = 0;
            return None;
        }
        let oldest = &marks.pending[0].0;
        (marks.bytes > LIMIT << marks.doublings && !oldest.is_held())
            .then(|| (oldest.clone(), PATIENCE * (1 << marks.doublings)))
    }
}

impl Lane {
    /// Counts a command that is about to be submitted, and waits if too much is pending.
    #[inline]
    pub(super) fn count_command(self: &Arc<Self>) {
        if self.backlog.unmarked.fetch_add(COMMAND, Ordering::Relaxed) >= STEP {
            self.catch_up();
        }
    }

    #[cold]
    fn catch_up(self: &Arc<Self>) {
        // The command meets a failure of the driver again, and reports it.
        let Ok(marker) = self.plain_marker(&[]) else {
            return;
        };
        let bytes = self.backlog.unmarked.swap(0, Ordering::Relaxed);
        let mut marks = lock(&self.backlog.marks);
        marks.bytes += bytes;
        marks.pending.push_back((marker, bytes));
        drop(marks);
        while self.can_flush()
            && let Some((oldest, patience)) = self.backlog.overdue()
        {
            let start = Instant::now();
            while !oldest.poll_for_end().unwrap_or(true) {
                if start.elapsed() > patience {
                    let doublings = &mut lock(&self.backlog.marks).doublings;
                    *doublings = (*doublings + 1).min(20);
                    return;
                }
                thread::sleep(NAP);
            }
        }
    }
}
