//! A run of guarded launches on one queue, from their slots to their verdicts.
//!
//! Slots are taken, read and settled in rising order. A page is used once, so a slot's number names
//! one launch for good; only the sheet beneath it is reused.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use super::report::Explain;
use super::sheet::{Sheet, Slot};
use crate::driver::command::Waited;
use crate::driver::event::EventStatus;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::event::Event;
use crate::exec::queue::Lane;
use crate::sync::lock;

/// The most slots on a page.
pub(super) const SLOTS: usize = 512;

/// A number above all that it gave before.
fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// A launch's fault, or the failure that hides whether it had one.
pub(super) struct Finding {
    /// Of several findings the earliest is reported, since the others may follow from it.
    pub(super) serial: u64,
    pub(super) error: Error,
}

pub(super) struct Page {
    pub(super) serial: u64,
    lane: Weak<Lane>,
    /// How many slots have their verdict. Changed only under the lock.
    settled: AtomicUsize,
    has_findings: AtomicBool,
    state: Mutex<State>,
}

struct State {
    /// `None` once the page is closed.
    sheet: Option<Sheet>,
    /// Whether the sheet's records may not all be zero.
    soiled: bool,
    taken: usize,
    /// How many slots have been asked for, by `readings` and those before them.
    requested: usize,
    /// One for each slot that is taken but not settled.
    launches: VecDeque<Launched>,
    readings: VecDeque<Reading>,
    /// By rising slot.
    findings: Vec<(usize, Arc<Finding>)>,
}

struct Launched {
    serial: u64,
    guards: Arc<dyn Explain>,
    dimensions: usize,
}

/// A read of the slots from the end of the one before.
#[derive(Clone)]
struct Reading {
    end: usize,
    /// An error if the driver refused it.
    event: Result<Event>,
}

impl Page {
    /// The records of `sheet` must be zero, and it must be of the context of `lane`.
    pub(super) fn new(lane: &Arc<Lane>, sheet: Sheet) -> Arc<Self> {
        Arc::new(Self {
            serial: next_serial(),
            lane: Arc::downgrade(lane),
            settled: AtomicUsize::new(0),
            has_findings: AtomicBool::new(false),
            state: Mutex::new(State {
                launches: VecDeque::with_capacity(sheet.slots()),
                sheet: Some(sheet),
                soiled: false,
                taken: 0,
                requested: 0,
                readings: VecDeque::new(),
                findings: Vec::new(),
            }),
        })
    }

    /// The next slot, unless the page is full or closed.
    pub(super) fn take(&self, guards: &Arc<dyn Explain>, dimensions: usize) -> Option<Slot> {
        let state = &mut *lock(&self.state);
        let sheet = (state.sheet.as_ref()).filter(|sheet| state.taken < sheet.slots())?;
        state.launches.push_back(Launched {
            serial: next_serial(),
            guards: Arc::clone(guards),
            dimensions,
        });
        state.taken += 1;
        Some(sheet.slot(state.taken - 1))
    }

    /// Keeps its buffer from being used again.
    pub(super) fn soil(&self) {
        lock(&self.state).soiled = true;
    }

    /// Starts to read the slots that are taken and not yet asked for.
    ///
    /// # Safety
    ///
    /// `lane` must be the page's. The page must not be
    /// dropped before it is [closed](Self::close).
    pub(super) unsafe fn request(&self, lane: &Arc<Lane>, after: Option<Waited<'_>>) {
        let state = &mut *lock(&self.state);
        let (start, end) = (state.requested, state.taken);
        if let Some(sheet) = state.sheet.as_ref().filter(|_| start < end) {
            // SAFETY: slots that are taken are among the sheet's. Each is asked for once, and looked
            // at only after its read. `close` frees the mirror only when no read is under way.
            let event = unsafe { sheet.read(lane, start..end, after) };
            state.readings.push_back(Reading { end, event });
            state.requested = end;
        }
    }

    /// How many slots have their verdict.
    #[inline]
    pub(super) fn settled(&self) -> usize {
        self.settled.load(Ordering::Acquire)
    }

    /// The finding of the first settled slot that is `wanted` and has one.
    #[inline]
    pub(super) fn finding(&self, wanted: impl Fn(usize) -> bool) -> Option<Arc<Finding>> {
        if !self.has_findings.load(Ordering::Acquire) {
            return None;
        }
        let state = lock(&self.state);
        let (_, finding) = state.findings.iter().find(|(slot, _)| wanted(*slot))?;
        Some(Arc::clone(finding))
    }

    /// Blocks until the first `count` slots, which must be taken, are settled.
    pub(super) fn settle(&self, count: usize) -> Result<()> {
        while let Some(reading) = self.next_reading(count) {
            self.receive(reading)?;
        }
        Ok(())
    }

    /// Settles as many of the first `count` slots, which must be taken, as it can without blocking.
    /// Returns the read that the rest wait for.
    pub(super) fn poll(&self, count: usize) -> Result<Option<Event>> {
        while let Some(reading) = self.next_reading(count) {
            if let Ok(event) = &reading.event
                && !matches!(
                    event.status()?,
                    EventStatus::Complete | EventStatus::Failed(_)
                )
            {
                return Ok(reading.event.ok());
            }
            self.receive(reading)?;
        }
        Ok(None)
    }

    fn next_reading(&self, count: usize) -> Option<Reading> {
        if self.settled() >= count {
            return None;
        }
        // Another thread may have held the queue back just as the launch was enqueued.
        if lock(&self.state).requested < count
            && let Some(lane) = self.lane.upgrade()
        {
            lane.request_records();
        }
        let state = lock(&self.state);
        let reading = state.readings.front();
        reading.filter(|_| self.settled() < count).cloned()
    }

    /// Waits for `reading`, which is or was the first, and settles its slots.
    fn receive(&self, reading: Reading) -> Result<()> {
        let outcome = match reading.event.map(|event| event.wait_for_end()) {
            // The read may be fine, so it is left for the next attempt.
            Ok(Err(error)) if error.kind() != ErrorKind::CommandFailed => return Err(error),
            Ok(outcome) => outcome,
            Err(refusal) => Err(refusal),
        };
        let state = &mut *lock(&self.state);
        if self.settled() < reading.end {
            state.readings.pop_front();
            // SAFETY: without an error, the first reading has been waited for.
            unsafe { self.judge(state, reading.end, outcome) };
        }
        Ok(())
    }

    /// Settles the slots up to `end`.
    ///
    /// # Safety
    ///
    /// Unless `read` is an error, the reads of those slots must have been waited for.
    unsafe fn judge(&self, state: &mut State, end: usize, read: Result<()>) {
        let Some(sheet) = &state.sheet else { return };
        let slots = self.settled()..end;
        for (slot, launch) in slots.clone().zip(state.launches.drain(..slots.len())) {
            let error = match &read {
                // SAFETY: the caller vouches for the read, and a slot is read once.
                Ok(()) => match unsafe { sheet.record(slot) } {
                    Some(record) => {
                        Error::of_fault(launch.guards.explain(&record, launch.dimensions))
                    }
                    None => continue,
                },
                Err(error) => (error.clone()).about("cannot tell whether a launch faulted"),
            };
            let serial = launch.serial;
            (state.findings).push((slot, Arc::new(Finding { serial, error })));
            state.soiled = true;
            self.has_findings.store(true, Ordering::Release);
        }
        self.settled.store(end, Ordering::Release);
    }

    /// Ends the page, and gives its sheet if no read of it is under way. Slots that are not settled
    /// get `failure` for their verdict, and their reads count as under way unless the queue
    /// `is_idle`. With the sheet comes whether its records are all zero.
    pub(super) fn close(&self, failure: Option<Error>, is_idle: bool) -> Option<(Sheet, bool)> {
        let state = &mut *lock(&self.state);
        if let Some(error) = failure {
            // SAFETY: it is given an error.
            unsafe { self.judge(state, state.taken, Err(error)) };
        }
        let is_read = std::mem::take(&mut state.readings).is_empty();
        state.launches = VecDeque::new();
        let sheet = state.sheet.take()?;
        if is_read || is_idle {
            return Some((sheet, !state.soiled));
        }
        sheet.leak_mirror();
        None
    }
}
