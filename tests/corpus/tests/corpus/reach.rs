//! How many real kernels get a safe `launch`. Run with `--nocapture` to see why the rest do not.

use std::collections::BTreeMap;

use cl_corpus::{Sample, application_samples, in_parallel};
use cl_syntax::{Disk, Input, KernelAnalysis, Options};

fn analyze(sample: &Sample) -> Vec<KernelAnalysis> {
    let inputs = [Input::File(sample.path.clone())];
    let reparse = |options: &Options| cl_syntax::parse(&inputs, options, &Disk);
    cl_syntax::analyze(&mut sample.parse(), &Options::default(), &reparse).kernels
}

/// A message without the names in it.
fn kind(message: &str) -> String {
    let words: Vec<&str> = message.split('`').step_by(2).collect();
    words.join("_")
}

#[test]
fn most_real_kernels_have_a_safe_launch() {
    let Some(samples) = application_samples() else {
        return;
    };
    let kernels = in_parallel(&samples, analyze).concat();
    let mut reasons: BTreeMap<String, usize> = BTreeMap::new();
    for reason in kernels.iter().filter_map(|kernel| kernel.refusal.as_ref()) {
        println!("{}\n", reason.rendered);
        *reasons.entry(kind(&reason.message)).or_default() += 1;
    }
    let safe = kernels.len() - reasons.values().sum::<usize>();
    println!("{safe} of {} kernels have a safe launch", kernels.len());
    for (reason, count) in &reasons {
        println!("{count:4} {reason}");
    }
    assert!(!reasons.contains_key("the analysis could not run"));
    assert!(safe * 100 >= kernels.len() * 60 && kernels.len() > 400);
}
