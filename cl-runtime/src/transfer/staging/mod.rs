//! Moves large transfers through pinned memory.
//!
//! A device with its own memory reaches only pinned host memory, so its driver copies anything else
//! there first, on one thread. Here several threads each copy pieces through their own chunks.
//!
//! Invariant: the driver never sees the caller's memory, and every thread is done with it when a
//! transfer returns. Chunks that a failed command may still be using are never used again.

mod chunks;
mod workers;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::{iter, mem, thread};

use chunks::{CHUNK, Chunks, THREADS_PER_BLOCK};
use workers::Workers;

use super::route::{Host, Route};
use crate::driver::command::{Command, HostEnd, Place};
use crate::error::{Error, Result};
use crate::exec::context::Context;
use crate::exec::event::Event;
use crate::exec::fault::flow::Flow;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::memory::buffer::region::Region;
use crate::profile::Activity;
use crate::sync::lock;

/// Smaller transfers are left to the driver.
const THRESHOLD: usize = 8 << 20;

/// Pinning a byte takes about as long as staging saves on this many. So memory is pinned only as
/// fast as large transfers pay for it, and a program that makes one is not slowed.
const PAYBACK: usize = 8;

/// More threads than this do not move more.
const DEFAULT_THREADS: usize = 12;

const MOST_THREADS: usize = 64;

/// Stands for a number of threads that the user has not chosen.
const AUTOMATIC: usize = usize::MAX;

/// A context's threads and pinned memory for transfers, made when they are first needed.
pub(crate) struct Staging {
    threads: AtomicUsize,
    /// The bytes of all transfers so far that were large enough to stage.
    moved: AtomicU64,
    /// Held for the length of a transfer.
    stage: Mutex<Stage>,
    /// The start and end of each live [`Pin`].
    pinned: Mutex<BTreeMap<usize, usize>>,
}

#[derive(Default)]
struct Stage {
    workers: Workers,
    /// One for each thread.
    chunks: Vec<Mutex<Chunks>>,
}

impl Staging {
    pub(crate) fn new() -> Self {
        Self {
            threads: AtomicUsize::new(AUTOMATIC),
            moved: AtomicU64::new(0),
            stage: Mutex::default(),
            pinned: Mutex::default(),
        }
    }

    fn is_pinned(&self, memory: &[u8]) -> bool {
        let start = memory.as_ptr().addr();
        let pinned = lock(&self.pinned);
        let before = pinned.range(..=start).next_back();
        before.is_some_and(|(_, &end)| start < end)
    }

    /// How many threads should stage `memory` for `queue`; 0 to leave it to the driver.
    fn threads_for(&self, queue: &Queue, memory: &[u8]) -> usize {
        let device = queue.device();
        let most = match self.threads.load(Ordering::Relaxed) {
            _ if self.is_pinned(memory) => 0,
            AUTOMATIC if device.shares_host_memory() => 0,
            AUTOMATIC => self.worthwhile_threads(memory.len()),
            chosen => chosen,
        };
        let quirks = device.platform().quirks();
        most.min(match () {
            // Staging blocks within the command, which such a queue does not allow.
            () if queue.lane.takes_turns => 0,
            () if quirks.single_threaded => 1,
            () => memory.len() / CHUNK,
        })
    }

    /// Counts a transfer of `bytes`, and gives the threads that all so far have paid for.
    fn worthwhile_threads(&self, bytes: usize) -> usize {
        static CORES: OnceLock<usize> = OnceLock::new();
        let cores = *CORES.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get));
        let moved = self.moved.fetch_add(bytes as u64, Ordering::Relaxed) + bytes as u64;
        let blocks = moved / (PAYBACK * THREADS_PER_BLOCK * 2 * CHUNK) as u64;
        let paid_for = (blocks * THREADS_PER_BLOCK as u64).min(DEFAULT_THREADS as u64) as usize;
        // One thread does no more than the driver's own.
        if cores > 1 { paid_for.min(cores) } else { 0 }
    }
}

/// Tells a context, until it is dropped, that some host memory needs no staging.
pub(crate) struct Pin {
    context: Context,
    start: usize,
}

impl Pin {
    pub(crate) fn new(context: Context, memory: &[u8]) -> Self {
        let start = memory.as_ptr().addr();
        lock(&context.staging().pinned).insert(start, start + memory.len());
        Self { context, start }
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        lock(&self.context.staging().pinned).remove(&self.start);
    }
}

impl Queue {
    /// Moves all of `region` to or from `host`, which must be as long, and blocks until that is
    /// done. Returns `false`, having done nothing, where the driver should do it alone.
    #[inline]
    pub(super) fn staged(
        &self,
        region: &Region,
        route: &Route<'_>,
        host: Host<'_>,
    ) -> Result<bool> {
        if region.bytes() < THRESHOLD {
            return Ok(false);
        }
        self.stage(region, route, host)
    }

    fn stage(&self, region: &Region, route: &Route<'_>, host: Host<'_>) -> Result<bool> {
        // A forked child has none of the threads.
        crate::driver::library::check_not_forked()?;
        let staging = self.context.staging();
        let threads = staging.threads_for(self, host.bytes());
        // Staging blocks under the lock for shared memory, which a user event's setter may need.
        if threads == 0 || route.touch.shared && self.context.raw().may_hold() {
            return Ok(false);
        }
        if route.touch.shared {
            // So that it does not hold that lock while a long kernel ends.
            let earlier = [route.touch.with_flow(Flow::Untouched)];
            let marker = |command: Command<'_>| command.marker();
            (self.submit_with_event(Activity::other("marker"), earlier, marker)?).wait_for_end()?;
        }
        // The transfer that holds the stage may be waiting for a long kernel on another queue.
        let Ok(mut stage) = staging.stage.try_lock() else {
            return Ok(false);
        };
        while stage.chunks.len() < threads {
            match Chunks::pin(self) {
                Ok(chunks) => stage.chunks.extend(chunks.map(Mutex::new)),
                Err(error) => {
                    tracing::debug!(%error, "a transfer goes without pinned memory");
                    return Ok(false);
                }
            }
        }
        self.submit(
            route.activity,
            [route.touch],
            Completion::Blocking,
            |command| {
                let transfer = Transfer {
                    queue: self,
                    region,
                    command,
                    progress: Mutex::default(),
                };
                transfer.run(&mut stage, threads, host)
            },
        )?;
        Ok(true)
    }
}

/// One staged transfer, as its threads share it.
struct Transfer<'a> {
    queue: &'a Queue,
    region: &'a Region,
    command: Command<'a>,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    first: Option<Event>,
    last: Option<Event>,
    error: Option<Error>,
}

impl Transfer<'_> {
    fn run(&self, stage: &mut Stage, threads: usize, host: Host<'_>) -> Result<()> {
        let Stage { workers, chunks } = stage;
        let offsets = (0..).step_by(CHUNK);
        match host {
            Host::Source(data) => {
                let pieces = Mutex::new(data.chunks(CHUNK).zip(offsets));
                workers.run(threads, &|index| {
                    self.note(self.send(&mut lock(&chunks[index]), self.share(&pieces)));
                });
            }
            Host::Target(out) => {
                let pieces = Mutex::new(out.chunks_mut(CHUNK).zip(offsets));
                workers.run(threads, &|index| {
                    self.note(self.receive(&mut lock(&chunks[index]), self.share(&pieces)));
                });
            }
        }
        let progress = mem::take(&mut *lock(&self.progress));
        if let Some(error) = progress.error {
            // Pieces may still be on their way, and no later command knows to wait for them.
            match self.queue.drain() {
                Ok(()) => chunks.clear(),
                Err(_) => mem::forget(mem::take(chunks)),
            }
            return Err(error);
        }
        match (&progress.first, &progress.last) {
            (Some(first), Some(last)) => self.command.span(first.handle(), last.handle()),
            _ => Ok(()),
        }
    }

    /// Moves the `bytes` at `at` in the region.
    ///
    /// # Safety
    ///
    /// As for [`Command::transfer`].
    unsafe fn enqueue(
        &self,
        command: Command<'_>,
        at: usize,
        bytes: usize,
        host: HostEnd,
    ) -> Result<()> {
        let (memory, start) = self.region.in_driver();
        // SAFETY: the caller's promise is the same.
        unsafe {
            command.transfer(
                memory,
                Place::Run {
                    offset: start + at,
                    bytes,
                },
                host,
            )
        }
    }

    /// The pieces that this thread gets to first, until any thread fails.
    fn share<I: Iterator>(&self, pieces: &Mutex<I>) -> impl Iterator<Item = I::Item> {
        iter::from_fn(|| {
            let failed = lock(&self.progress).error.is_some();
            lock(pieces).next().filter(|_| !failed)
        })
    }

    fn note(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            lock(&self.progress).error.get_or_insert(error);
        }
    }

    fn send<'h>(
        &self,
        chunks: &mut Chunks,
        pieces: impl Iterator<Item = (&'h [u8], usize)>,
    ) -> Result<()> {
        let mut writes: [Option<Event>; 2] = [None, None];
        for (turn, (piece, offset)) in pieces.enumerate() {
            writes[turn % 2].iter().try_for_each(Event::wait_for_end)?;
            // SAFETY: the last write from this chunk is done.
            let chunk = unsafe { &mut chunks.get(turn)[..piece.len()] };
            chunk.copy_from_slice(piece);
            // SAFETY: the piece lies within the region. The chunk is left alone until the write is
            // done, or never used again.
            writes[turn % 2] = Some(self.start(|command| unsafe {
                self.enqueue(
                    command,
                    offset,
                    chunk.len(),
                    HostEnd::Source(chunk.as_ptr()),
                )
            })?);
        }
        writes.iter().flatten().try_for_each(Event::wait_for_end)
    }

    fn receive<'h>(
        &self,
        chunks: &mut Chunks,
        mut pieces: impl Iterator<Item = (&'h mut [u8], usize)>,
    ) -> Result<()> {
        let mut request = |chunks: &mut Chunks, turn| -> Result<_> {
            let Some((piece, offset)) = pieces.next() else {
                return Ok(None);
            };
            // SAFETY: the read before last, which used this chunk, is done. The piece lies within
            // the region. The chunk is left alone until this read is done, or never used again.
            let read = self.start(|command| unsafe {
                let chunk = &mut chunks.get(turn)[..piece.len()];
                self.enqueue(
                    command,
                    offset,
                    chunk.len(),
                    HostEnd::Target(chunk.as_mut_ptr()),
                )
            })?;
            Ok(Some((read, piece)))
        };
        let mut turn = 0;
        let mut coming = request(chunks, turn)?;
        while let Some((read, piece)) = coming {
            coming = request(chunks, turn + 1)?;
            read.wait_for_end()?;
            // SAFETY: the read into this chunk is done.
            piece.copy_from_slice(unsafe { &chunks.get(turn)[..piece.len()] });
            turn += 1;
        }
        Ok(())
    }

    /// Enqueues one piece and sends it on its way.
    fn start(&self, enqueue: impl FnOnce(Command) -> Result<()>) -> Result<Event> {
        // Under the lock, the order of the events is that of the commands.
        let mut progress = lock(&self.progress);
        let event = self
            .queue
            .lane()
            .enqueue_with_event(self.command, enqueue)?;
        progress.first.get_or_insert_with(|| event.clone());
        progress.last = Some(event.clone());
        drop(progress);
        self.queue.flush()?;
        Ok(event)
    }
}

impl Context {
    fn staging(&self) -> &Staging {
        self.attached(Staging::new)
    }

    /// Sets how many threads, at most 64, copy a large transfer through pinned memory. 0 leaves
    /// all transfers to the driver.
    ///
    /// The default is one per core up to 12, or 0 for a device that shares the host's memory. Each
    /// thread and its 4 MiB are made when first needed, by default only once enough has been moved
    /// to pay for them, and are released with the context.
    pub fn set_transfer_threads(&self, threads: usize) {
        (self.staging().threads).store(threads.min(MOST_THREADS), Ordering::Relaxed);
    }
}
