//! Tests that no launch which safe `launch` admits draws a report from Oclgrind.
//!
//! docs/evidence.md has the method. `OCL_ICD_VENDORS` must select Oclgrind.

mod analysis;
mod generate;
mod launch;
mod oclgrind;
mod shrink;
mod signature;
mod trial;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use analysis::Untested;
use oclgrind::{Oclgrind, Verdict};
use trial::{Class, Event, Trial};

const USAGE: &str = "\
usage: soundness run FIRST END    try the kernels of these seeds, and count what happened
       soundness file FILE        try each paragraph of a file, after its first
       soundness show SEED        print a seed's kernel
       soundness shrink SEED      print a smaller kernel that fails too

With SOUNDNESS_VERBOSE set, it says why kernels and launches are refused.";

/// How many kernels one process tries. Oclgrind leaks, and may crash on a refused launch.
const BATCH: u64 = 100;
const UNSOUND: &str = "UNSOUND: admitted, but reported";

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let seeds: Vec<u64> = arguments
        .iter()
        .filter_map(|text| text.parse().ok())
        .collect();
    // SAFETY: no thread has been started, and each arm below calls this at most once.
    let start = || unsafe { Oclgrind::start() };
    match (&arguments[..], &seeds[..]) {
        (["run", _, _], &[first, end]) => return campaign(first..end),
        (["batch", _, _], &[first, end]) => batch(&mut start(), first..end),
        (["file", path], _) => return file(&mut start(), path),
        (["show", _], &[seed]) => println!("{}", kernel(seed).0),
        (["shrink", _], &[seed]) => shrink(&mut start(), seed),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

/// The kernel of `seed`, and whether statements were dropped to give it a safe launch.
fn kernel(seed: u64) -> (String, bool) {
    let source = generate::kernel(seed);
    analysis::repair(&source).map_or((source, false), |repaired| (repaired, true))
}

fn trial(seed: u64) -> Trial {
    Trial {
        seed,
        draws: 16,
        optimize: seed % 5 == 4,
    }
}

/// Runs `seeds` in batches, and prints how often each thing happened.
fn campaign(mut seeds: Range<u64>) -> ExitCode {
    let mut counts = BTreeMap::<String, u64>::new();
    while !seeds.is_empty() {
        let bounds = [seeds.start, seeds.end.min(seeds.start + BATCH)];
        let mut child = Command::new(env::current_exe().unwrap())
            .arg("batch")
            .args(bounds.map(|seed| seed.to_string()))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut last = String::new();
        for line in BufReader::new(child.stdout.take().unwrap()).lines() {
            last = line.unwrap();
            seeds.start += u64::from(last == "kernels");
            if !last.starts_with("starting") {
                *counts.entry(last.clone()).or_default() += 1;
            }
        }
        let status = child.wait().unwrap();
        if !status.success() {
            assert!(seeds.start > bounds[0], "a batch could not start");
            eprintln!("seed {}: {status} after `{last}`", seeds.start - 1);
            let is_excused = status.code().is_none() && last != "starting admitted";
            let what = if is_excused {
                "kernels that crashed Oclgrind otherwise"
            } else {
                UNSOUND
            };
            *counts.entry(what.into()).or_default() += 1;
        }
    }
    for (what, count) in &counts {
        println!("{count:7} {what}");
    }
    ExitCode::from(u8::from(counts.contains_key(UNSOUND)))
}

/// Prints a line for each thing that [`campaign`] counts.
fn batch(oclgrind: &mut Oclgrind, seeds: Range<u64>) {
    for seed in seeds {
        println!("kernels");
        let (source, is_repaired) = kernel(seed);
        if is_repaired {
            println!("kernels that have `launch` once statements are dropped");
        }
        let mut observe = |event: Event| println!("{}", describe(&format!("seed {seed}"), event));
        if let Some(failure) = trial(seed).run(oclgrind, &source, &mut observe) {
            eprintln!("seed {seed} is unsound: {failure}");
        }
    }
}

/// Tries each kernel of a file, and prints what became of it.
fn file(oclgrind: &mut Oclgrind, path: &str) -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    let text = fs::read_to_string(path).unwrap();
    let (shared, kernels) = text.split_once("\n\n").unwrap();
    for kernel in kernels.split("\n\n") {
        let source = &format!("{shared}\n{kernel}\n");
        let (_, rest) = kernel.split_once("kernel void ").unwrap();
        let name = rest.split('(').next().unwrap_or_default();
        let mut outcome = "never admitted";
        let mut observe = |event: Event| {
            match event {
                Event::Launchable => outcome = "clean",
                Event::Untested(Untested::NoLaunch(_)) => outcome = "no launch",
                Event::Untested(Untested::Invalid(_)) => outcome = "invalid",
                _ => {}
            }
            describe(name, event);
        };
        let failure = [false, true].into_iter().find_map(|optimize| {
            Trial {
                seed: 0,
                draws: 24,
                optimize,
            }
            .run(oclgrind, source, &mut observe)
        });
        match failure {
            Some(failure) => {
                println!("{name}: UNSOUND: {failure}");
                status = ExitCode::FAILURE;
            }
            None => println!("{name}: {outcome}"),
        }
    }
    status
}

fn shrink(oclgrind: &mut Oclgrind, seed: u64) {
    let trial = Trial {
        draws: 24,
        ..trial(seed)
    };
    let mut failure = |source: &str| trial.run(oclgrind, source, &mut |_| {});
    let (source, _) = kernel(seed);
    assert!(failure(&source).is_some(), "seed {seed} does not fail");
    let source = shrink::shrink(&source, &mut |source| failure(source).is_some());
    println!("{source}\n{}", failure(&source).unwrap_or_default());
}

/// What to count `event` as. Its details go to stderr if they were asked for.
fn describe(subject: &str, event: Event) -> String {
    let explain = |details: &dyn std::fmt::Display, what: &str| {
        if env::var_os("SOUNDNESS_VERBOSE").is_some() {
            eprintln!("{subject}: {what}: {details}");
        }
        what.to_owned()
    };
    let name = |class| match class {
        Class::Admitted => "admitted",
        Class::OneShort => "refused by one element",
        Class::Refused => "refused at any length",
    };
    match event {
        Event::Untested(Untested::Invalid(why)) => explain(why, "kernels that do not build"),
        Event::Untested(Untested::NoLaunch(why)) => explain(why, "kernels without `launch`"),
        Event::Launchable => "kernels with an admitted launch".into(),
        Event::Refusal(error) => explain(error, "draws refused at any length"),
        Event::Starting(class) => format!("starting {}", name(class)),
        Event::Ran(Class::Admitted, Verdict::Reported(_)) => UNSOUND.into(),
        Event::Ran(class, Verdict::Reported(_)) => format!("runs {}, reported", name(class)),
        Event::Ran(class, Verdict::Clean) => format!("runs {}, clean", name(class)),
        Event::Ran(_, Verdict::Unsupported) => "runs that Oclgrind cannot simulate".into(),
    }
}
