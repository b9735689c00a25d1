//! Gives the verdict on a launch: which guards it needs, or the work-item that is sure to fail.
//!
//! `proof` has `bound` and `solve` turn the obligations into a `table`, which each launch evaluates.
//! If a check fails, `witness` looks for a real work-item that does. Invariant: a site outside the
//! verdict's guards holds in every work-item of that launch, whatever the data.

mod bound;
mod program;
mod proof;
mod quick;
mod solve;
mod table;

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::domain::input::Input;
use super::domain::interval::Interval;
use super::interpret::obligation::{Role, Wrapping};
use super::witness::{self, Search};
use super::{Checked, on_large_stack};
use crate::body::tree::Site;
use crate::print::Guards;
use crate::violation::Violation;
use proof::Proof;
use table::Step;

/// Launches whose guards are remembered.
const REMEMBERED: usize = 4096;
/// How often a search for one kind of failure may find nothing, before it is given up.
const SEARCHES: u32 = 32;
/// The steps of a first search. Later ones for the same failure get fewer.
const SEARCH_STEPS: usize = 40_000;
/// Proofs that each assume less than the one before, until the last assumes nothing.
const STAGES: usize = 3;

/// Answers questions about a launch: the values that an input takes, if the launch has it.
pub trait Launch: Fn(Input) -> Option<Interval> {}

impl<F: Fn(Input) -> Option<Interval>> Launch for F {}

/// What may be done with a launch.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// Every obligation that does not depend on data holds: run [`Prover::usual`].
    Usual,
    /// Run a variant with these guards.
    Guarded(Guards),
    /// This work-item fails, whatever the data.
    Refused(Box<Violation>),
}

/// Judges the launches of one kernel.
pub struct Prover {
    kernel: Arc<Checked>,
    first: Proof,
    /// For launches in which the stage before may wrap.
    later: [OnceLock<Proof>; STAGES - 1],
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    /// The guards of earlier launches, by the values of the first table's inputs.
    guards: HashMap<Vec<Option<Interval>>, Guards>,
    /// How many searches found nothing, by the sites that were not proved.
    fruitless: HashMap<Vec<Site>, u32>,
    /// Room for a key, so that a launch which is remembered allocates nothing.
    key: Vec<Option<Interval>>,
}

impl Memory {
    fn recall(&mut self, inputs: impl Iterator<Item = Option<Interval>>) -> Option<Guards> {
        self.key.clear();
        self.key.extend(inputs);
        self.guards.get(&self.key).cloned()
    }
}

impl Prover {
    /// Analyses `kernel`.
    pub fn new(kernel: Arc<Checked>) -> Prover {
        let first = on_large_stack(|| Proof::new(&kernel.body, Wrapping::Some(Default::default())));
        Prover {
            kernel,
            first,
            later: Default::default(),
            memory: Mutex::default(),
        }
    }

    /// The guards on what depends on data.
    pub fn usual(&self) -> &Guards {
        &self.first.usual
    }

    /// Whether a verdict depends on the size of a work-group.
    pub fn needs_group(&self) -> bool {
        let is_of_group =
            |input| matches!(input, Input::WorkItem(query, _) if query.depends_on_group());
        self.first.table.inputs().any(is_of_group)
    }

    /// The integer arguments that verdicts depend on, by name.
    pub fn named_inputs(&self) -> impl Iterator<Item = (&str, Input)> {
        self.first
            .names
            .iter()
            .map(|(input, name)| (name.as_str(), *input))
    }

    /// Whether the usual variant is safe for `launch`.
    pub fn is_usual(&self, launch: impl Launch) -> bool {
        self.first.quick.passes(&launch)
            || self
                .first
                .table
                .failures(&launch)
                .is_some_and(|open| open.is_empty())
    }

    /// The verdict on `launch`. The usual one allocates nothing, unless the kernel may need a search.
    #[inline]
    pub fn judge(&self, launch: impl Launch) -> Verdict {
        let needs_search = self.first.lost.is_some() || self.kernel.votes;
        match self.first.quick.passes(&launch) {
            true if !needs_search => Verdict::Usual,
            true => self.search(Vec::new(), &launch).unwrap_or(Verdict::Usual),
            false => self.judge_in_full(&launch),
        }
    }

    #[cold]
    fn judge_in_full(&self, launch: &dyn Launch) -> Verdict {
        let verdict = |guards: Guards| match guards == self.first.usual {
            true => Verdict::Usual,
            false => Verdict::Guarded(guards),
        };
        let inputs = || self.first.table.inputs().map(launch);
        if let Some(guards) = self.memory().recall(inputs()) {
            return verdict(guards);
        }
        let Some(failures) = self.first.table.failures(launch) else {
            return Verdict::Guarded(Guards::all());
        };
        let may_fault = failures.iter().filter(|failure| failure.1 != Role::Repair);
        let suspects: Vec<Site> = may_fault.map(|failure| failure.0).collect();
        if (!suspects.is_empty() || self.kernel.votes)
            && let Some(refusal) = self.search(suspects, launch)
        {
            return refusal;
        }
        if failures.iter().any(|failure| failure.1 == Role::Assumption) {
            // A later table may read other inputs, so the key does not cover its answer.
            return verdict(self.with_wrapping(failures, launch));
        }
        let guards = self
            .first
            .usual
            .and(failures.iter().map(|failure| failure.0));
        let mut memory = self.memory();
        if memory.guards.len() == REMEMBERED {
            memory.guards.clear();
        }
        memory.guards.insert(inputs().collect(), guards.clone());
        verdict(guards)
    }

    /// The guards for a launch in which the first proof's `failures` include an assumption.
    fn with_wrapping(&self, mut failures: Vec<(Site, Role)>, launch: &dyn Launch) -> Guards {
        let mut proof = &self.first;
        for (stage, later) in self.later.iter().enumerate() {
            proof = later.get_or_init(|| {
                let void = failures
                    .iter()
                    .filter(|failure| failure.1 == Role::Assumption);
                let wrapping = match &proof.wrapping {
                    Wrapping::Some(sites) if stage + 1 < self.later.len() => Wrapping::Some(
                        sites
                            .iter()
                            .copied()
                            .chain(void.map(|failure| failure.0))
                            .collect(),
                    ),
                    _ => Wrapping::All,
                };
                on_large_stack(|| Proof::new(&self.kernel.body, wrapping))
            });
            let Some(next) = proof.table.failures(launch) else {
                break;
            };
            failures = next;
            if failures.iter().all(|failure| failure.1 != Role::Assumption) {
                return proof.usual.and(failures.iter().map(|failure| failure.0));
            }
        }
        Guards::all()
    }

    /// Looks for a work-item that fails, unless the same `suspects` have often proved innocent.
    #[cold]
    fn search(&self, suspects: Vec<Site>, launch: &dyn Launch) -> Option<Verdict> {
        let fruitless = self.memory().fruitless.get(&suspects).copied().unwrap_or(0);
        if fruitless >= SEARCHES {
            return None;
        }
        let table = &self.first.table;
        let may_fail = |part: &dyn Launch| {
            let failures = table.failures(part);
            failures.is_none_or(|failures| failures.iter().any(|failure| failure.1 != Role::Repair))
        };
        let search = Search {
            kernel: &self.kernel,
            launch,
            may_fail: (!suspects.is_empty()).then_some(&may_fail),
            inputs: table.inputs().collect(),
            cost: table.steps.len(),
            budget: SEARCH_STEPS / (1 + fruitless as usize / 4),
            is_blind: self.first.lost.is_some(),
        };
        let found = witness::find(&search);
        let mut memory = self.memory();
        if found.is_none() && memory.fruitless.len() < REMEMBERED {
            *memory.fruitless.entry(suspects).or_default() += 1;
        }
        found.map(|violation| Verdict::Refused(Box::new(violation)))
    }

    fn memory(&self) -> std::sync::MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The proof as text: each site that is always guarded, then the table.
    pub fn dump(&self) -> String {
        let (mut text, table) = (String::new(), &self.first.table);
        if let Some(lost) = self.first.lost {
            return format!("nothing is proved: {}\n", lost.0);
        }
        let checks = self.kernel.checks();
        let place = |site: Site| match checks.get(&site) {
            Some(span) => format!("`{}`", self.kernel.body.sources.text(*span)),
            None => "an operation".into(),
        };
        for site in self.first.usual.open_sites() {
            let _ = writeln!(text, "always open: {}", place(site));
        }
        for (register, step) in table.steps.iter().enumerate() {
            let name = |input: &Input| self.first.names.iter().find(|name| name.0 == *input);
            let _ = match step {
                Step::Constant(value) => writeln!(text, "r{register} = {value}"),
                Step::Input(input) => match name(input) {
                    Some((_, name)) => writeln!(text, "r{register} = {name}"),
                    None => writeln!(text, "r{register} = {input:?}"),
                },
                Step::Apply(op, a, b) => writeln!(text, "r{register} = {op:?}(r{a}, r{b})"),
            };
        }
        for check in &table.checks {
            for &(site, role) in &check.sites {
                let (value, allowed, reached) = (check.value, check.allowed, check.reached);
                let _ = writeln!(
                    text,
                    "{role:?} of {}: r{value} in r{allowed} where r{reached}",
                    place(site)
                );
            }
        }
        text
    }
}
