//! A queue's guarded launches: gives each a slot, and keeps their number within bounds.
//!
//! A full page is read without waiting, and its sheet is reused once that is done. A queue with
//! too many pages in flight makes the launching thread wait for the device. That wait gives up
//! when nothing moves, since what holds the queue back may be that very thread.

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use super::page::{Page, SLOTS};
use super::report::Explain;
use super::sheet::{Mirror, Sheet, Slot};
use super::suspects::Suspects;
use crate::driver::command::{Command, Waited};
use crate::error::Result;
use crate::exec::queue::{Lane, Queue};
use crate::sync::lock;

/// How long a launch waits at first for a page to come free, before the queue gets twice as many.
const PATIENCE: Duration = Duration::from_millis(100);

/// How long it sleeps between looks. No wait of OpenCL's can be given up.
const NAP: Duration = Duration::from_micros(200);

/// The part of a queue that knows its guarded launches.
pub(crate) struct Ledger {
    /// The slots on each page.
    slots: usize,
    /// How many full pages may be in flight at first.
    pages: usize,
    /// Whether `book` has ever held a launch, of this queue or another.
    in_use: AtomicBool,
    /// Held from taking a slot until its launch is enqueued, so that no read of it comes between.
    book: Mutex<Book>,
}

#[derive(Default)]
struct Book {
    open: Option<Arc<Page>>,
    /// The oldest first. All their slots have been asked for.
    full: VecDeque<Arc<Page>>,
    /// Their records are zero.
    sheets: Vec<Sheet>,
    mirrors: Vec<Mirror>,
    /// How often the limit on `full` has been doubled since the queue was last finished.
    doublings: u32,
    /// The launches that `finish` has yet to answer for.
    unreported: Suspects,
    /// Launches of other queues that this one was told to wait for since it was last finished.
    awaited: Suspects,
    /// What takes the place of `unreported` for each thread in a [`Probation`]; the innermost last.
    probations: Vec<(ThreadId, Suspects)>,
}

impl Ledger {
    pub(crate) fn new(out_of_order: bool) -> Self {
        // Commands that may run at once must not share a buffer, so there each gets its own.
        let (slots, pages) = if out_of_order { (1, 256) } else { (SLOTS, 8) };
        Self {
            slots,
            pages,
            in_use: AtomicBool::new(false),
            book: Mutex::default(),
        }
    }

    #[inline]
    fn is_in_use(&self) -> bool {
        self.in_use.load(Ordering::Acquire)
    }

    /// The launches that a marker for all commands so far covers.
    pub(crate) fn covered(&self) -> Suspects {
        if !self.is_in_use() {
            return Suspects::default();
        }
        let mut book = lock(&self.book);
        book.unreported().prune();
        let mut covered = book.unreported().clone();
        covered.extend(&book.awaited);
        covered
    }

    /// Notes that the queue's later commands come after `suspects`.
    pub(crate) fn follow(&self, suspects: &Suspects) {
        if !suspects.is_empty() {
            self.in_use.store(true, Ordering::Release);
            let awaited = &mut lock(&self.book).awaited;
            awaited.extend(suspects);
            awaited.prune();
        }
    }

    /// Takes back the sheets of the full pages that are settled: `all`, or up to the first that is
    /// not. Returns how many stay in flight.
    fn reap(&self, all: bool) -> usize {
        let book = &mut *lock(&self.book);
        let mut at = 0;
        while let Some(page) = book.full.get(at) {
            // Whoever waits for the page meets a failure of the driver again, and reports it.
            if !matches!(page.poll(self.slots), Ok(None)) {
                if !all {
                    break;
                }
                at += 1;
                continue;
            }
            let is_wanted = book.sheets.len() + book.mirrors.len() < 2 * self.pages;
            match page.close(None, false).filter(|_| is_wanted) {
                Some((sheet, true)) => book.sheets.push(sheet),
                Some((sheet, false)) => book.mirrors.push(sheet.into_mirror()),
                None => {}
            }
            book.full.remove(at);
        }
        book.unreported().prune();
        book.full.len()
    }

    #[cfg(test)]
    pub(super) fn doublings(&self) -> u32 {
        lock(&self.book).doublings
    }

    /// How many pages are in flight or kept for reuse.
    #[cfg(test)]
    pub(super) fn footprint(&self) -> usize {
        let book = lock(&self.book);
        book.full.len() + book.sheets.len() + book.mirrors.len()
    }
}

impl Book {
    /// The place of this thread's innermost probation.
    fn probation(&self) -> Option<usize> {
        (self.probations.iter()).rposition(|(thread, _)| *thread == thread::current().id())
    }

    fn unreported(&mut self) -> &mut Suspects {
        match self.probation() {
            Some(at) => &mut self.probations[at].1,
            None => &mut self.unreported,
        }
    }

    fn blank_sheet(&mut self, queue: &Queue, ledger: &Ledger) -> Result<Sheet> {
        loop {
            if let Some(sheet) = self.sheets.pop() {
                return Ok(sheet);
            }
            if let Some(mirror) = self.mirrors.pop() {
                return Sheet::new(queue.context(), mirror);
            }
            (self.mirrors).extend(Mirror::pin(queue, ledger.slots, ledger.pages)?);
        }
    }
}

impl Queue {
    /// Gives a slot to `enqueue`, which must enqueue `command` on this queue, and adds the launch to
    /// `suspects`. Returns whether that filled a page, which calls for [`Lane::keep_pace`].
    pub(super) fn enter_launch(
        &self,
        (guards, dimensions): (&Arc<dyn Explain>, usize),
        command: Command,
        suspects: &mut Suspects,
        enqueue: impl FnOnce(Slot) -> Result<()>,
    ) -> Result<bool> {
        let (lane, ledger) = (self.lane(), self.lane().ledger());
        ledger.in_use.store(true, Ordering::Release);
        let book = &mut *lock(&ledger.book);
        let (page, slot) = loop {
            if let Some(page) = book.open.take()
                && let Some(slot) = page.take(guards, dimensions)
            {
                break (page, slot);
            }
            book.open = Some(Page::new(lane, book.blank_sheet(self, ledger)?));
        };
        let enqueued = enqueue(slot);
        let index = slot.index as usize;
        if enqueued.is_ok() {
            suspects.insert(&page, index);
            book.unreported().insert(&page, index);
        } else {
            // Some of its pieces may run all the same.
            page.soil();
        }
        let is_full = index + 1 == ledger.slots;
        if is_full || command.awaited {
            let after = command
                .event
                .and_then(OnceLock::get)
                .filter(|_| self.is_out_of_order());
            // SAFETY: the page goes back into the book, which closes each before dropping it.
            unsafe { page.request(lane, after.map(Waited::new)) };
        }
        if is_full {
            book.full.push_back(page);
        } else {
            book.open = Some(page);
        }
        enqueued.map(|()| is_full)
    }

    /// Runs `finish`, which must wait for every command so far, and returns the first fault that
    /// has not been returned by this before.
    #[inline]
    pub(crate) fn reporting_faults(&self, finish: impl FnOnce() -> Result<()>) -> Result<()> {
        let ledger = self.lane().ledger();
        if !ledger.is_in_use() {
            return finish();
        }
        let covered = ledger.covered();
        self.lane().request_records();
        finish()?;
        covered.settle()?;
        ledger.reap(true);
        let mut book = lock(&ledger.book);
        book.doublings = 0;
        if book.probation().is_none() {
            // Their own queues answer for these.
            let _ = book.awaited.take_fault();
        }
        book.unreported().take_fault()
    }
}

impl Lane {
    /// Starts to read the slots of all its launches so far.
    pub(crate) fn request_records(self: &Arc<Self>) {
        if self.ledger().is_in_use()
            && let Some(page) = &lock(&self.ledger().book).open
        {
            // SAFETY: the page is this queue's, and the book closes each before dropping it.
            unsafe { page.request(self, None) };
        }
    }

    /// Reuses the pages that are done, and waits for the device if too many are not. No lock may be
    /// held.
    pub(super) fn keep_pace(self: &Arc<Self>) {
        let ledger = self.ledger();
        let mut in_flight = ledger.reap(false);
        let doublings = lock(&ledger.book).doublings;
        let limit = ledger.pages << doublings;
        if in_flight < limit {
            return;
        }
        // Growing patience soon outlasts any slow kernel, and then the limit stays. A user event is
        // more likely to be waiting for this thread.
        let may_hold = self.handle().context().may_hold();
        let patience = PATIENCE * (1 << if may_hold { 0 } else { doublings });
        let mut moved = Instant::now();
        // Whoever waits for the queue meets a failure again, and reports it.
        let _ = self.flush();
        while moved.elapsed() < patience {
            match ledger.reap(true) {
                left if left <= limit / 2 => return,
                left if left < in_flight => (in_flight, moved) = (left, Instant::now()),
                _ => thread::sleep(NAP),
            }
        }
        lock(&ledger.book).doublings = (doublings + 1).min(20);
    }

    /// Settles every launch of a queue that will get no more, after [`Self::request_records`], and
    /// frees the sheets. `is_idle` says that all its commands are known to have ended.
    pub(crate) fn close_ledger(&self, is_idle: bool) {
        let ledger = self.ledger();
        let book = std::mem::take(&mut *lock(&ledger.book));
        for page in book.full.into_iter().chain(book.open) {
            page.close(page.settle(ledger.slots).err(), is_idle);
        }
    }
}

/// While it lives, the faults of this thread's launches on a queue are kept apart from the rest:
/// [`Queue::finish`] returns only those on this thread, and none of them anywhere else.
pub(crate) struct Probation<'a> {
    ledger: &'a Ledger,
    thread: ThreadId,
}

impl<'a> Probation<'a> {
    pub(crate) fn begin(queue: &'a Queue) -> Self {
        let (ledger, thread) = (queue.lane().ledger(), thread::current().id());
        (lock(&ledger.book).probations).push((thread, Suspects::default()));
        Self { ledger, thread }
    }
}

impl Drop for Probation<'_> {
    fn drop(&mut self) {
        let probations = &mut lock(&self.ledger.book).probations;
        if let Some(at) = (probations.iter()).rposition(|(thread, _)| *thread == self.thread) {
            probations.remove(at);
        }
    }
}
