//! Looks for a real work-item that fails a check whatever the data, by running it on the host.
//!
//! Invariant: what is reported does happen, unless the work-item faults earlier or never gets on.
//! If data picks one of several lines that do the same wrong, the report names any of them.
//! Finding nothing proves nothing: the launch then runs with guards.

mod eval;
mod run;

use super::Checked;
use super::domain::input::Input;
use super::domain::interval::Interval;
use super::prove::Launch;
use crate::body::query::{Property, WorkItem};
use crate::violation::{Offence, Violation};
use run::{Pace, Run};

/// The most work-items that are tried because an argument points to them.
const GUESSES: usize = 12;

type Suspicion<'a> = &'a dyn Fn(&dyn Launch) -> bool;

pub(super) struct Search<'a> {
    pub kernel: &'a Checked,
    pub launch: &'a dyn Launch,
    /// Whether the proof leaves room for a failure in a part of the launch. `None` if it has none.
    pub may_fail: Option<Suspicion<'a>>,
    /// What `may_fail` reads, and how many steps it takes.
    pub inputs: Vec<Input>,
    pub cost: usize,
    pub budget: usize,
    /// Whether there is no proof to go by.
    pub is_blind: bool,
}

/// Work-items from one global id to another on each axis.
type Region = [Interval; 3];

/// A search in progress.
struct Hunt<'a> {
    search: &'a Search<'a>,
    whole: Region,
    /// The size of a group on each axis, if the launch has one.
    group: Option<[i128; 3]>,
    budget: usize,
}

pub(super) fn find(search: &Search) -> Option<Violation> {
    let ask = |query| {
        let [x, y, z] = [0, 1, 2].map(|axis| (search.launch)(Input::WorkItem(query, axis)));
        Some([x?, y?, z?])
    };
    let mut hunt = Hunt {
        search,
        whole: ask(WorkItem::GlobalId)?,
        group: ask(WorkItem::LocalSize).map(|sizes| sizes.map(|size| size.low)),
        budget: search.budget,
    };
    let (first, last) = (
        hunt.whole.map(|ids| ids.low),
        hunt.whole.map(|ids| ids.high),
    );
    let mut pending = vec![hunt.whole];
    let mut likely: Vec<_> = hunt.next_suspect(&mut pending).into_iter().collect();
    if search.is_blind || !likely.is_empty() {
        likely.extend([last, first]);
        likely.extend(hunt.guesses());
    }
    for pace in [Pace::Leaping, Pace::Stepping] {
        if let Some(found) = likely
            .iter()
            .find_map(|&item| hunt.run(item, pace).violation)
        {
            return Some(found);
        }
    }
    if let Some(found) = [last, first]
        .into_iter()
        .find_map(|item| hunt.divergence(item))
    {
        return Some(found);
    }
    if let Some(found) = likely
        .iter()
        .take(2)
        .find_map(|&item| hunt.on_every_path(item))
    {
        return Some(found);
    }
    while let Some(item) = hunt.next_suspect(&mut pending) {
        let paces = [Pace::Leaping, Pace::Stepping];
        if let Some(found) = paces
            .into_iter()
            .find_map(|pace| hunt.run(item, pace).violation)
        {
            return Some(found);
        }
    }
    None
}

impl Hunt<'_> {
    /// What the launch answers in the work-items of `region`.
    fn answer(&self, region: &Region, input: Input) -> Option<Interval> {
        let Input::WorkItem(query, axis) = input else {
            return (self.search.launch)(input);
        };
        let (ids, start) = (region[usize::from(axis)], self.whole[usize::from(axis)].low);
        let (low, high) = (ids.low - start, ids.high - start);
        match (query, self.group.map(|group| group[usize::from(axis)])) {
            (WorkItem::GlobalId, _) => Some(ids),
            (WorkItem::GroupId, Some(size)) => Some(Interval::new(low / size, high / size)),
            (WorkItem::LocalId, Some(size)) if low / size == high / size => {
                Some(Interval::new(low % size, high % size))
            }
            _ => (self.search.launch)(input),
        }
    }

    /// The last work-item in the `pending` regions for which the proof leaves room to fail.
    fn next_suspect(&mut self, pending: &mut Vec<Region>) -> Option<[i128; 3]> {
        let may_fail = self.search.may_fail?;
        while let Some(region) = pending.pop() {
            self.budget = self.budget.checked_sub(1 + self.search.cost / 16)?;
            if !may_fail(&|input| self.answer(&region, input)) {
                continue;
            }
            let Some(axis) = (0..3)
                .rev()
                .find(|&axis| region[axis].low < region[axis].high)
            else {
                return Some(region.map(|ids| ids.low));
            };
            // Cutting between groups keeps each half's local ids exact.
            let Interval { low, high } = region[axis];
            let size = self.group.map_or(1, |group| group[axis]);
            let unit = if high - low >= size { size } else { 1 };
            let middle = low + ((high - low + 1) / unit / 2).max(1) * unit;
            for half in [Interval::new(low, middle - 1), Interval::new(middle, high)] {
                let mut part = region;
                part[axis] = half;
                pending.push(part);
            }
        }
        None
    }

    /// The work-items that would handle the last of as many things as an argument counts, in a loop
    /// that strides by the range or by a group.
    fn guesses(&self) -> Vec<[i128; 3]> {
        let (last, mut guesses) = (self.whole.map(|ids| ids.high), Vec::new());
        for &input in &self.search.inputs {
            let index = match (input, (self.search.launch)(input)) {
                (Input::Value { .. }, Some(count)) => count.low - 1,
                (Input::Property(Property::Bytes, argument), Some(bytes)) => {
                    let buffer =
                        self.search.kernel.body.entry().variables[usize::from(argument)].buffer;
                    bytes.low / i128::from(buffer.map_or(1, |buffer| buffer.element_size.max(1)))
                }
                _ => continue,
            };
            for (axis, ids) in self
                .whole
                .iter()
                .enumerate()
                .filter(|(_, ids)| ids.low < ids.high)
            {
                for period in [
                    Some(ids.high - ids.low + 1),
                    self.group.map(|group| group[axis]),
                ]
                .into_iter()
                .flatten()
                {
                    let mut item = last;
                    item[axis] = ids.high + 1 - period + index.rem_euclid(period);
                    if item != last && !guesses.contains(&item) {
                        guesses.push(item);
                    }
                }
            }
        }
        guesses.truncate(GUESSES);
        guesses
    }

    /// What `item` does wrong whichever way data sends it, as when both arms of an `if` store to
    /// one element.
    fn on_every_path(&mut self, item: [i128; 3]) -> Option<Violation> {
        let (mut sides, mut first) = (Vec::new(), None);
        loop {
            let outcome = self.run_along(item, Pace::Leaping, Some(&sides));
            let found = outcome.violation?;
            if !first.get_or_insert_with(|| found.clone()).is_like(&found) {
                return None;
            }
            sides = outcome.sides;
            let Some(untried) = sides.iter().rposition(|side| !side) else {
                return first;
            };
            sides.truncate(untried);
            sides.push(true);
        }
    }

    fn run(&mut self, item: [i128; 3], pace: Pace) -> run::Outcome {
        self.run_along(item, pace, None)
    }

    fn run_along(&mut self, item: [i128; 3], pace: Pace, sides: Option<&[bool]>) -> run::Outcome {
        let region = item.map(Interval::point);
        let answer = |input| self.answer(&region, input)?.single();
        // A leaping run is short unless the kernel is long, and then it is the only hope.
        let steps = if pace == Pace::Leaping {
            self.budget / 2
        } else {
            self.budget / 16
        };
        let mut run = Run::new(self.search.kernel, &answer, item, pace, steps);
        run.sides = sides;
        let outcome = run.finish();
        self.budget -= outcome.steps.min(self.budget);
        outcome
    }

    /// Whether the first and the last work-item of the group of `item` pass different barriers.
    fn divergence(&mut self, item: [i128; 3]) -> Option<Violation> {
        let group = self.group.filter(|_| self.search.kernel.votes)?;
        let first: [i128; 3] = std::array::from_fn(|axis| {
            item[axis] - (item[axis] - self.whole[axis].low) % group[axis]
        });
        let last = std::array::from_fn(|axis| first[axis] + group[axis] - 1);
        let [a, b] = [first, last].map(|item| (item, self.run(item, Pace::Stepping)));
        [(&a, &b), (&b, &a)]
            .into_iter()
            .find_map(|((item, short), (_, long))| {
                let passed = short.barriers.len();
                let span = *long
                    .barriers
                    .get(passed)
                    .filter(|_| short.has_all_barriers)?;
                let work_item = item.map(|id| id as u64);
                Some(Violation::new(
                    &self.search.kernel.body,
                    span,
                    work_item,
                    Offence::Divergence,
                ))
            })
    }
}
