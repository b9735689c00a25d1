//! Which guarded launches each byte of an allocation depends on.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::suspects::Suspects;
use crate::exec::span::Span;
use crate::sync::lock;

/// The suspects of one allocation.
#[derive(Default)]
pub(crate) struct Poison {
    /// Whether there are any runs. Whatever hands memory to another thread orders this too.
    any: AtomicBool,
    runs: Mutex<Runs>,
}

/// Runs of bytes that do not overlap, by their ends.
#[derive(Default)]
struct Runs(BTreeMap<usize, Run>);

#[derive(Clone)]
struct Run {
    start: usize,
    suspects: Suspects,
}

impl Poison {
    /// Whether all of the memory is known to be clean.
    #[inline]
    pub(super) fn is_clean(&self) -> bool {
        !self.any.load(Ordering::Relaxed)
    }

    /// Adds to `all` the launches that the bytes in `extent` depend on.
    pub(super) fn gather(&self, extent: Span, all: &mut Suspects) {
        if !self.is_clean() {
            self.change(|runs| extent.ranges().for_each(|range| runs.gather(range, all)));
        }
    }

    /// Makes the bytes in `extent` depend on `suspects` alone.
    pub(super) fn set(&self, extent: Span, suspects: &Suspects) {
        if !(self.is_clean() && suspects.is_empty()) {
            self.change(|runs| extent.ranges().for_each(|range| runs.set(range, suspects)));
        }
    }

    pub(crate) fn clear(&self, extent: Span) {
        self.set(extent, &Suspects::default());
    }

    fn change(&self, change: impl FnOnce(&mut Runs)) {
        let mut runs = lock(&self.runs);
        change(&mut runs);
        self.any.store(!runs.0.is_empty(), Ordering::Relaxed);
    }
}

impl Runs {
    /// The first run that overlaps `range`, and its end.
    fn first_in(&mut self, range: Range<usize>) -> Option<(usize, &mut Run)> {
        if range.is_empty() {
            return None;
        }
        let (&end, run) = self.0.range_mut(range.start + 1..).next()?;
        (run.start < range.end).then_some((end, run))
    }

    fn gather(&mut self, mut range: Range<usize>, all: &mut Suspects) {
        while let Some((end, run)) = self.first_in(range.clone()) {
            run.suspects.prune();
            all.extend(&run.suspects);
            if run.suspects.is_empty() {
                self.0.remove(&end);
            }
            range.start = end;
        }
    }

    fn set(&mut self, range: Range<usize>, suspects: &Suspects) {
        while let Some((end, run)) = self.first_in(range.clone()) {
            // Writing the same bytes again and again allocates nothing.
            if (run.start..end) == range && !suspects.is_empty() {
                run.suspects.clear();
                return run.suspects.extend(suspects);
            }
            let before = (run.start < range.start).then(|| run.clone());
            if end > range.end {
                run.start = range.end;
            } else {
                self.0.remove(&end);
            }
            self.0.extend(before.map(|run| (range.start, run)));
        }
        if !suspects.is_empty() {
            let (start, suspects) = (range.start, suspects.clone());
            self.0.insert(range.end, Run { start, suspects });
        }
    }
}
