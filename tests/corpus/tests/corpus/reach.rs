//! How many real kernels get a safe `launch`, and how much is proved of them.
//!
//! Run with `--nocapture` for the figures, and to see why the rest have none.

use std::collections::BTreeMap;
use std::sync::Arc;

use cl_corpus::{Sample, in_parallel};
use cl_syntax::{Module, Printed, Prover, Reason, Target};

#[derive(Clone)]
enum Outcome {
    NoLaunch(Reason),
    /// The proof gives up on the kernel with this name, for this reason.
    Unproved(String, String),
    Guarded,
    /// The usual variant cannot fault.
    Bare,
}

fn outcomes(sample: &Sample) -> Vec<Outcome> {
    let unit = sample.parse();
    if let Some(error) = unit.errors.first() {
        return vec![Outcome::NoLaunch(Reason::new(error, &unit.sources)); sample.kernels.len()];
    }
    let names = Vec::from_iter(unit.kernels.iter().map(|own| unit[own.name].to_owned()));
    Module::new(unit).map_kernels(|index, kernel| {
        let kernel = match kernel {
            Ok(kernel) => Arc::new(kernel),
            Err(reason) => return Outcome::NoLaunch(reason),
        };
        let prover = Prover::new(kernel.clone());
        if let Some(why) = prover.dump().strip_prefix("nothing is proved: ") {
            return Outcome::Unproved(names[index].clone(), why.trim().into());
        }
        match Printed::new(kernel, &Target::default(), prover.usual()).can_fault() {
            true => Outcome::Guarded,
            false => Outcome::Bare,
        }
    })
}

/// Asserts that there are `least` kernels, that 98% have a launch, and that `bare` percent have no
/// guard.
fn survey(samples: &[Sample], least: usize, bare: usize) {
    let outcomes = in_parallel(samples, outcomes).concat();
    let (mut refused, mut unguarded) = (0, 0);
    let mut unproved: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for outcome in &outcomes {
        match outcome {
            Outcome::NoLaunch(reason) => {
                println!("{}\n", reason.rendered);
                refused += 1;
            }
            Outcome::Unproved(name, why) => unproved.entry(why).or_default().push(name),
            Outcome::Guarded => {}
            Outcome::Bare => unguarded += 1,
        }
    }
    let (all, safe) = (outcomes.len(), outcomes.len() - refused);
    println!("{safe} of {all} kernels have a safe launch, and {unguarded} usually have no guard");
    for (why, names) in &unproved {
        println!("nothing is proved of {}: {why}: {names:?}", names.len());
    }
    assert!(all >= least, "only {all} kernels were read");
    assert!(safe * 100 >= all * 98, "{safe} of {all} have a launch");
    assert!(
        unguarded * 100 >= all * bare,
        "{unguarded} of {all} have no guard"
    );
}

#[test]
fn nearly_all_kernels_of_applications_have_a_safe_launch() {
    if let Some(samples) = cl_corpus::application_samples() {
        survey(&samples, 468, 85);
    }
}

#[test]
fn nearly_all_kernels_of_piglit_have_a_safe_launch() {
    if let Some(samples) = cl_corpus::samples("piglit") {
        survey(&samples, 2000, 98);
    }
}
