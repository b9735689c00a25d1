//! What is left of a kernel's obligations for each launch to decide: a straight-line program over
//! intervals, whose step `n` defines register `n`, and a list of checks on those registers.

use crate::analysis::domain::input::Input;
use crate::analysis::domain::interval::{Interval, Operator};
use crate::analysis::interpret::obligation::Role;
use crate::body::tree::Site;

/// The most steps in one table. Its registers are on the launching thread's stack.
pub(super) const MAX_STEPS: usize = 4096;

/// One step of a program. Operands are the registers of earlier steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// An interval that is the same for every launch.
    Constant(Interval),
    /// What the launch says.
    Input(Input),
    Apply(Operator, u16, u16),
}

/// Passes if register `value` lies within `allowed`, or if `reached` is empty.
#[derive(Clone, Debug)]
pub(super) struct Check {
    /// What the kernel may compute.
    pub value: u16,
    /// What it must stay within.
    pub allowed: u16,
    /// Empty if no work-item gets there.
    pub reached: u16,
    /// The sites that rest on it.
    pub sites: Vec<(Site, Role)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Table {
    pub steps: Vec<Step>,
    /// How many steps define every `value` and `allowed`.
    pub eager: usize,
    pub checks: Vec<Check>,
}

impl Table {
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.steps.iter().filter_map(|step| match step {
            Step::Input(input) => Some(*input),
            _ => None,
        })
    }

    /// The sites that a launch does not prove, in order. `None` if it lacks an input, or has one
    /// outside the range that the analysis took for granted.
    pub fn failures(
        &self,
        launch: &dyn Fn(Input) -> Option<Interval>,
    ) -> Option<Vec<(Site, Role)>> {
        let mut registers: Vec<Interval> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            registers.push(match *step {
                Step::Constant(value) => value,
                Step::Apply(operator, a, b) => {
                    operator.apply(registers[usize::from(a)], registers[usize::from(b)])
                }
                Step::Input(input) => launch(input)
                    .filter(|value| !value.is_empty() && value.within(input.range()))?,
            });
        }
        let fails = |check: &&Check| {
            let [value, allowed, reached] = [check.value, check.allowed, check.reached]
                .map(|register| registers[usize::from(register)]);
            !value.within(allowed) && !reached.is_empty()
        };
        let mut sites: Vec<_> = self
            .checks
            .iter()
            .filter(fails)
            .flat_map(|check| &check.sites)
            .copied()
            .collect();
        sites.sort_unstable();
        sites.dedup();
        Some(sites)
    }
}
