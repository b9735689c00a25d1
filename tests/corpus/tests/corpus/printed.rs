//! Clang compiles what we print of real kernels, with no warning.
//!
//! A seeded share of the files is compiled. With `SEEDS=4` or more, all of them are.

use cl_corpus::{Clang, Sample, in_parallel};
use cl_syntax::{Disk, Input, Options};

/// One file in this many is compiled for each seed.
const SHARE: u64 = 4;

fn compile_all(mut samples: Vec<Sample>) {
    let clang = Clang::find().expect("clang found the samples");
    let mut rng = fastrand::Rng::with_seed(0);
    samples.retain(|_| crate::seeds(1).contains(&rng.u64(..SHARE)));
    // Large files lie together, and would all go to one thread.
    rng.shuffle(&mut samples);
    let results = in_parallel(&samples, |sample| {
        [false, true].map(|narrow_addresses| {
            let options = Options {
                narrow_addresses,
                ..Options::default()
            };
            let unit = cl_syntax::parse(&[Input::File(sample.path.clone())], &options, &Disk);
            if !unit.errors.is_empty() {
                return Ok(0);
            }
            let variants = cl_corpus::variants(unit).into_iter().flatten();
            let texts = Vec::from_iter(variants.flatten());
            match clang.check_printed(&texts, &options) {
                Ok(()) => Ok(texts.len()),
                Err(log) => Err(format!("{}:\n{log}", sample.path.display())),
            }
        })
    })
    .concat();
    let compiled: usize = results.iter().flatten().sum();
    let failures = Vec::from_iter(results.into_iter().filter_map(Result::err));
    println!("{compiled} variants from {} files", samples.len());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(compiled >= 200, "only {compiled} variants were compiled");
}

#[test]
fn clang_compiles_the_printed_kernels_of_applications() {
    if let Some(samples) = cl_corpus::application_samples() {
        compile_all(samples);
    }
}

#[test]
fn clang_compiles_the_printed_kernels_of_piglit() {
    if let Some(samples) = cl_corpus::samples("piglit") {
        compile_all(samples);
    }
}
