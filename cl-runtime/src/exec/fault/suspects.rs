//! Sets of guarded launches.
//!
//! A launch leaves a set once it is settled, and only the earliest finding stays. So a set is no
//! larger than the pages that are in flight, however many launches went into it.

use std::sync::Arc;

use super::page::{Finding, Page, SLOTS};
use crate::error::Result;
use crate::exec::event::Event;

/// The guarded launches that something depends on.
#[derive(Clone, Default)]
pub(crate) struct Suspects {
    found: Option<Arc<Finding>>,
    /// By the rising serial of the page. None has an empty set of slots.
    pending: Vec<(Arc<Page>, Slots)>,
}

/// A set of one page's slots.
#[derive(Clone, Copy, Default)]
struct Slots([u64; SLOTS / 64]);

impl Slots {
    fn only(slot: usize) -> Self {
        let mut slots = Self::default();
        slots.0[slot / 64] = 1 << (slot % 64);
        slots
    }

    fn contains(&self, slot: usize) -> bool {
        self.0[slot / 64] >> (slot % 64) & 1 != 0
    }

    /// One more than the highest; 0 if there is none.
    fn end(&self) -> usize {
        let last = self.0.iter().rposition(|&word| word != 0);
        last.map_or(0, |at| at * 64 + self.0[at].ilog2() as usize + 1)
    }

    fn remove_below(&mut self, end: usize) {
        self.0[..end / 64].fill(0);
        if let Some(word) = self.0.get_mut(end / 64) {
            *word &= u64::MAX << (end % 64);
        }
    }
}

impl Suspects {
    pub(crate) fn is_empty(&self) -> bool {
        self.found.is_none() && self.pending.is_empty()
    }

    /// Whether any of them lacked its verdict when they were last [pruned](Self::prune).
    pub(super) fn is_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Empties it, and keeps its memory.
    pub(super) fn clear(&mut self) {
        self.found = None;
        self.pending.clear();
    }

    /// Adds the launch that has `slot` of `page`.
    pub(super) fn insert(&mut self, page: &Arc<Page>, slot: usize) {
        self.add_slots(page, &Slots::only(slot));
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        keep_earlier(&mut self.found, other.found.clone());
        for (page, slots) in &other.pending {
            self.add_slots(page, slots);
        }
    }

    fn add_slots(&mut self, page: &Arc<Page>, slots: &Slots) {
        match (self.pending).binary_search_by_key(&page.serial, |(page, _)| page.serial) {
            Ok(at) => {
                let words = self.pending[at].1.0.iter_mut().zip(slots.0);
                words.for_each(|(ours, theirs)| *ours |= theirs);
            }
            Err(at) => self.pending.insert(at, (Arc::clone(page), *slots)),
        }
    }

    /// Replaces the launches that are settled with the earliest of their findings.
    pub(super) fn prune(&mut self) {
        self.pending.retain_mut(|(page, slots)| {
            // First, so that no slot is settled, and removed, after the findings are looked at.
            let settled = page.settled();
            let finding = page.finding(|slot| slot < settled && slots.contains(slot));
            keep_earlier(&mut self.found, finding);
            slots.remove_below(settled);
            slots.end() > 0
        });
    }

    /// Removes the launches that are settled, and returns the earliest of their faults.
    pub(super) fn take_fault(&mut self) -> Result<()> {
        self.prune();
        as_result(self.found.take())
    }

    /// Blocks until all have their verdicts. It fails only if the driver does.
    pub(super) fn settle(&self) -> Result<()> {
        (self.pending.iter()).try_for_each(|(page, slots)| page.settle(slots.end()))
    }

    /// A read that [`verdict`](Self::verdict) would block for, if there is one.
    pub(crate) fn poll(&self) -> Result<Option<Event>> {
        let readings = (self.pending.iter()).map(|(page, slots)| page.poll(slots.end()));
        readings.filter_map(Result::transpose).next().transpose()
    }

    /// Blocks until all have their verdicts, and returns the earliest fault.
    pub(crate) fn verdict(&self) -> Result<()> {
        self.settle()?;
        let mut found = self.found.clone();
        for (page, slots) in &self.pending {
            keep_earlier(&mut found, page.finding(|slot| slots.contains(slot)));
        }
        as_result(found)
    }
}

fn keep_earlier(kept: &mut Option<Arc<Finding>>, other: Option<Arc<Finding>>) {
    if let Some(other) = other
        && kept.as_ref().is_none_or(|kept| other.serial < kept.serial)
    {
        *kept = Some(other);
    }
}

fn as_result(found: Option<Arc<Finding>>) -> Result<()> {
    found.map_or(Ok(()), |finding| Err(finding.error.clone()))
}
