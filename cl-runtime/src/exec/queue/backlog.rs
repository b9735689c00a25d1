//! Makes a host that outruns the device wait, so that pending commands cannot fill its memory.
//!
//! A queue counts the memory that its commands keep in use: the driver's own for each, and whatever
//! the program has dropped meanwhile. Each [`STEP`] of that ends a stretch of commands, and past
//! [`LIMIT`] the next command waits for the oldest stretch.
//!
//! Invariant: the wait cannot deadlock. It is skipped behind a user event of ours, and it is given
//! up when nothing moves, since a semaphore or another library may be waiting for this very thread.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::Lane;
use crate::driver::event::EventStatus;
use crate::exec::event::Event;
use crate::sync::lock;

/// The bytes that a queue's pending commands may keep in use.
const LIMIT: u64 = 128 << 20;

const STEP: u64 = LIMIT / 8;

/// What one command counts for. Drivers take somewhat less.
const COMMAND: u64 = 4 << 10;

/// How long a stretch is waited for, before the limit and this are both doubled.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Backlog {
    /// The bytes of the open stretch.
    bytes: AtomicU64,
    stretches: Mutex<Stretches>,
}

/// Their events refer to the queue, until it is [closed](Backlog::close).
#[derive(Default)]
struct Stretches {
    /// The oldest first.
    ended: VecDeque<Stretch>,
    /// The bytes of all those.
    bytes: u64,
    /// The commands since, on a queue that gives each an event.
    open: VecDeque<Event>,
    doublings: u32,
}

struct Stretch {
    /// A marker, or out of order each command: there a marker costs PoCL the square of their number.
    events: VecDeque<Event>,
    bytes: u64,
}

impl Backlog {
    /// Counts memory that the program has dropped, and that commands so far may still use.
    pub(crate) fn add(&self, bytes: usize) {
        self.bytes.fetch_add(bytes as u64, Ordering::Relaxed);
    }

    /// Notes a command of a queue that gives each an event.
    pub(super) fn add_command(&self, event: &Event, out_of_order: bool) {
        let open = &mut lock(&self.stretches).open;
        // In order, blocking commands can keep a stretch from ever ending.
        if !out_of_order {
            while open.front().is_some_and(|first| {
                first
                    .status()
                    .is_ok_and(|status| status == EventStatus::Complete)
            }) {
                open.pop_front();
            }
        }
        open.push_back(event.clone());
    }

    /// The events that it knows of, less those that a user event holds back.
    pub(super) fn running(&self) -> Vec<Event> {
        let all = lock(&self.stretches);
        let events = (all.ended.iter().flat_map(|stretch| &stretch.events)).chain(&all.open);
        events.filter(|event| !event.is_held()).cloned().collect()
    }

    /// Notes that the commands so far have ended.
    #[inline]
    pub(super) fn restart(&self) {
        self.bytes.store(0, Ordering::Relaxed);
    }

    /// Lets go of the events of a queue whose commands have all ended.
    pub(super) fn close(&self) {
        self.restart();
        *lock(&self.stretches) = Stretches::default();
    }

    fn end_stretch(&self, marker: Option<Event>) {
        let bytes = self.bytes.swap(0, Ordering::Relaxed);
        let stretches = &mut *lock(&self.stretches);
        let mut events = mem::take(&mut stretches.open);
        events.extend(marker);
        stretches.bytes += bytes;
        stretches.ended.push_back(Stretch { events, bytes });
    }

    /// The event to wait for and how long, if the queue is past its limit.
    fn overdue(&self) -> Option<(Event, Duration)> {
        let all = &mut *lock(&self.stretches);
        while let Some(oldest) = all.ended.front_mut() {
            match oldest.events.front() {
                Some(event) if event.is_over() => drop(oldest.events.pop_front()),
                Some(_) => break,
                None => {
                    all.bytes -= oldest.bytes;
                    all.ended.pop_front();
                }
            }
        }
        // The newest is never waited for, so that the device is not left idle.
        if all.ended.len() < 2 {
            all.doublings = 0;
            return None;
        }
        let oldest = &all.ended[0].events[0];
        (all.bytes > LIMIT << all.doublings && !oldest.is_held())
            .then(|| (oldest.clone(), PATIENCE * (1 << all.doublings)))
    }
}

impl Lane {
    /// Counts a command that is about to be submitted, and waits if too much is pending.
    #[inline]
    pub(super) fn count_command(self: &Arc<Self>) {
        if self.backlog.bytes.fetch_add(COMMAND, Ordering::Relaxed) >= STEP {
            self.catch_up();
        }
    }

    #[cold]
    fn catch_up(self: &Arc<Self>) {
        // The command meets a failure of the driver again, and reports it.
        let marker = (!self.out_of_order).then(|| self.plain_marker(&[]).ok());
        self.backlog.end_stretch(marker.flatten());
        while let Some((oldest, patience)) = self.backlog.overdue()
            && self.can_flush()
        {
            if !oldest.is_over_by(Instant::now() + patience) {
                let doublings = &mut lock(&self.backlog.stretches).doublings;
                *doublings = (*doublings + 1).min(20);
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::sync::lock;
    use crate::{Context, Queue, Result, UserEvent};

    #[test]
    fn the_host_does_not_wait_behind_its_own_user_event() -> Result<()> {
        let queue = Queue::new(&Context::new()?)?;
        let (gate, mut target) = (UserEvent::new(queue.context())?, queue.upload(&[0u8])?);
        queue.wait_for(&[gate.event()])?;
        for round in 1..=4 {
            queue.lane.backlog.add(1 << 30);
            queue.fill(&mut target, round)?;
        }
        // A wait could only have ended by being given up.
        assert_eq!(lock(&queue.lane.backlog.stretches).doublings, 0);
        gate.complete()?;
        assert_eq!(queue.download(&target)?, [4]);
        Ok(())
    }
}
