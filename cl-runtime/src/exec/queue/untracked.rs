//! How another queue waits for the commands that an in-order queue ran without events.
//!
//! A new marker does, unless a user event holds the queue back: the marker would be held too, and
//! with it whoever waits for commands that may be long done. So a marker is put down before the
//! queue is held, and its commands get events for as long as that lasts.
//!
//! Invariant: a use is recorded as the queue itself only if [`Untracked::is_held`] was false *after* the
//! command was enqueued. The flag is raised before the marker is put down, so the marker covers it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::Lane;
use crate::error::Result;
use crate::exec::event::Event;
use crate::sync::lock;

#[derive(Default)]
pub(crate) struct Untracked {
    /// Changed only under the lock.
    held: AtomicBool,
    /// Whether it may have any such command.
    begun: AtomicBool,
    end: Mutex<End>,
}

/// What comes after all of a queue's commands that have no event.
#[derive(Default)]
enum End {
    /// Nothing yet.
    #[default]
    Open,
    /// `None` if there is no such command. It refers to its queue, until [`Lane::retire`] at most.
    Marker(Option<Event>),
    /// The queue is dropped, and they are done.
    Finished,
}

impl Untracked {
    #[inline]
    pub(crate) fn is_held(&self) -> bool {
        self.held.load(Ordering::SeqCst)
    }

    /// Must come before a command that may be recorded as the queue is enqueued.
    pub(super) fn begin(&self) {
        self.begun.store(true, Ordering::SeqCst);
    }

    pub(crate) fn is_finished(&self) -> bool {
        matches!(*lock(&self.end), End::Finished)
    }
}

impl Lane {
    /// Whether its commands must be recorded by their events.
    #[inline]
    pub(super) fn records_events(&self) -> bool {
        self.out_of_order || self.untracked.is_held()
    }

    /// Must come before any command that waits for an event.
    pub(super) fn prepare_to_wait(self: &Arc<Self>) -> Result<()> {
        let context = self.handle.context();
        if self.out_of_order || !(context.may_hold() || self.untracked.is_held()) {
            return Ok(());
        }
        let mut end = lock(&self.untracked.end);
        if !context.may_hold() {
            *end = End::Open;
            self.untracked.held.store(false, Ordering::SeqCst);
        } else if !self.untracked.held.swap(true, Ordering::SeqCst) {
            let lower = |_: &_| self.untracked.held.store(false, Ordering::SeqCst);
            let begun = self.untracked.begun.load(Ordering::SeqCst);
            let marker = begun.then(|| self.marker(&[])).transpose();
            *end = End::Marker(marker.inspect_err(lower)?);
        }
        Ok(())
    }

    /// An event after its commands that have none, unless they are known to be done.
    pub(crate) fn end_of_untracked(self: &Arc<Self>) -> Result<Option<Event>> {
        match &*lock(&self.untracked.end) {
            End::Open => self.marker(&[]).map(Some),
            End::Marker(marker) => Ok(marker.clone()),
            End::Finished => Ok(None),
        }
    }

    /// Events after all the commands that no user event holds back.
    pub(super) fn ends_of_running(self: &Arc<Self>) -> Vec<Event> {
        let mut ends = self.backlog.running();
        let is_held = self.hold.current().is_some_and(|hold| hold.is_active());
        ends.extend(match &*lock(&self.untracked.end) {
            End::Finished => None,
            End::Marker(marker) if is_held => marker.clone().filter(|marker| !marker.is_held()),
            _ if is_held || self.out_of_order => None,
            _ => self.plain_marker(&[]).ok(),
        });
        ends
    }

    /// Waits for the commands of a queue that will get no more.
    pub(super) fn retire(self: &Arc<Self>) {
        self.request_records();
        // Intel's runtime deadlocks if a busy queue is released, so each way of finishing is tried.
        let finished = self.finish().is_ok() || self.takes_turns && self.handle.finish().is_ok();
        self.backlog.close();
        self.close_ledger(finished);
        *lock(&self.untracked.end) = if finished { End::Finished } else { End::Open };
    }
}
