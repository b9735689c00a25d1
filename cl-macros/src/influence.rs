//! Finds the listed `param`s and the `flag`s whose values change which kernels there are, or what
//! they take. Only those need a variant for each value.
//!
//! It tries each that the source uses outside the bodies of functions, and small sets that one `#if`
//! tests together. So its work grows with the sum of their values, and not with the product. A
//! change that it misses is still found by the checks at `build`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cl_syntax::Unit;

use crate::options::Param;
use crate::variants::digits;

/// The most combinations that are tried for the `param`s of one `#if`, and for all `#if`s.
const PER_SET: usize = 16;
const IN_ALL: usize = 256;

/// For each `param`, the index of a value.
type Choice = Vec<usize>;

/// All of a reading that generated code depends on.
#[derive(PartialEq)]
struct Outline {
    /// Each with the names of its parameters and their fingerprint.
    kernels: BTreeMap<String, (Vec<String>, u64)>,
    files: BTreeSet<PathBuf>,
}

impl Outline {
    fn of(unit: &Unit) -> Self {
        let kernel = |kernel: &cl_syntax::Kernel| {
            let names = kernel.params.iter().map(|param| unit[param.name].into());
            (
                unit[kernel.name].into(),
                (names.collect(), unit.fingerprint(kernel)),
            )
        };
        Self {
            kernels: unit.kernels.iter().map(kernel).collect(),
            files: unit.sources.paths().cloned().collect(),
        }
    }
}

/// For each of `params`, whether its values need variants. `read` gives the source with a choice of
/// values, unless it cannot be read with those.
pub fn needs_variants(
    params: &[Param],
    mut read: impl FnMut(&[usize]) -> Option<Unit>,
) -> Vec<bool> {
    let defaults = vec![0; params.len()];
    let mut outlines: BTreeMap<Choice, Option<Outline>> = BTreeMap::new();
    let (mut pending, mut tried, mut room) = (Vec::new(), BTreeSet::new(), IN_ALL);
    if params.iter().any(|param| param.values.len() > 1) {
        pending.push(defaults.clone());
    }
    while let Some(choice) = pending.pop() {
        if outlines.contains_key(&choice) {
            continue;
        }
        let unit = read(&choice);
        for mut set in unit.iter().flat_map(Unit::declaring_params) {
            set.retain(|&index| params[index].values.len() > 1);
            let singles: Vec<_> = set.iter().map(|&index| vec![index]).collect();
            for set in singles.into_iter().chain([Vec::from_iter(set)]) {
                let counts: Vec<_> = set
                    .iter()
                    .map(|&index| params[index].values.len())
                    .collect();
                let total = counts
                    .iter()
                    .fold(1usize, |total, &count| total.saturating_mul(count));
                let cost = if set.len() > 1 { total } else { 0 };
                if cost > PER_SET.min(room) || !tried.insert(set.clone()) {
                    continue;
                }
                room -= cost;
                pending.extend((0..total).map(|position| {
                    let mut choice = defaults.clone();
                    let values = set.iter().zip(digits(position, &counts));
                    values.for_each(|(&index, value)| choice[index] = value);
                    choice
                }));
            }
        }
        outlines.insert(choice, unit.as_ref().map(Outline::of));
    }

    let changes_something = |index: usize| {
        outlines.iter().any(|(choice, outline)| {
            let mut with_default = choice.clone();
            with_default[index] = 0;
            matches!((outline, outlines.get(&with_default)), (Some(one), Some(Some(other))) if one != other)
        })
    };
    (0..params.len()).map(changes_something).collect()
}
