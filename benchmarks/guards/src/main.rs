//! Times `launch` against `launch_unchecked` of the same kernels.
//!
//! ```sh
//! cargo run --release -p cl-benchmark-guards --features corpus
//! ```

#[macro_use]
mod measure;

mod bench;
mod output;
mod sanitizer;
mod startup;
mod suites;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;

use bench::{Bench, Purpose};
use measure::{Mode, geometric_mean};
use suites::{Case, Group};

/// A kernel whose speed is below this is named after its table.
const SLOW: f64 = 0.85;

/// Times `launch` against `launch_unchecked` of the same kernels. CL_DEVICE picks the device.
#[derive(Parser)]
struct Args {
    /// Run only the kernels whose name, such as ufo/cumsum, contains one of these
    filters: Vec<String>,
    /// How many rounds to take the median of; a slow kernel gets fewer
    #[arg(long, default_value_t = 11, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Time a process from its start to the first result of one small kernel instead
    #[arg(long, conflicts_with = "filters")]
    startup: bool,
    /// Be the process that --startup times
    #[arg(long, hide = true)]
    first_result: Option<Mode>,
    /// Run `launch` under the sanitizer
    #[arg(long, conflicts_with = "startup")]
    sanitizer: bool,
    /// Also time Oclgrind's search for races; this is the folder with its .icd file
    #[arg(long, requires = "sanitizer", value_name = "FOLDER")]
    oclgrind: Option<PathBuf>,
    /// Be the process that --oclgrind times, for this kernel
    #[arg(long, hide = true)]
    simulate: Option<String>,
    /// Stop that process after this many microseconds
    #[arg(long, hide = true, default_value_t = u64::MAX)]
    patience: u64,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(mode) = args.first_result {
        return startup::first_result(mode);
    }
    if args.startup {
        return startup::report(args.rounds);
    }

    let mut all = suites::GROUPS.iter().flat_map(Group::cases);
    if let Some((_, case)) = all.find(|(name, _)| Some(name) == args.simulate.as_ref()) {
        let purpose = Purpose::Simulation(Duration::from_micros(args.patience));
        return case(&Bench::new(1, purpose)?).map(drop);
    }

    let is_wanted = |name: &str| {
        args.filters.is_empty() || args.filters.iter().any(|filter| name.contains(filter))
    };
    let groups = suites::GROUPS.each_ref().map(|group| {
        let cases: Vec<_> = group.cases().filter(|(name, _)| is_wanted(name)).collect();
        (group, cases)
    });
    ensure!(
        groups.iter().any(|(_, cases)| !cases.is_empty()),
        "no kernel's name contains {}",
        args.filters.join(" or ")
    );

    let purpose = if args.sanitizer {
        Purpose::Sanitizer
    } else {
        Purpose::Guards
    };
    let bench = Bench::new(args.rounds, purpose)?;
    println!("{}", bench.queue.device());
    if !cfg!(all(darktable, silx, ufo)) {
        println!("Other projects' kernels are missing: they need `--features corpus` and apt-get.");
    }
    if args.sanitizer {
        let cases = Vec::from_iter(groups.iter().flat_map(|(_, cases)| cases));
        return sanitizer::report(&bench, &cases, args.oclgrind.as_deref());
    }
    println!(
        "Speed is the median, over rounds, of the unchecked time divided by that of `launch`."
    );
    let mut failures = Vec::new();
    for (group, cases) in groups.iter().filter(|(_, cases)| !cases.is_empty()) {
        failures.extend(print_table(&bench, group, cases));
    }
    ensure!(failures.is_empty(), "these failed: {}", failures.join(", "));
    Ok(())
}

/// Runs the cases, and returns the names of those that failed.
fn print_table<'a>(bench: &Bench, group: &Group, cases: &'a [(String, Case)]) -> Vec<&'a str> {
    println!("\n{}\n", group.title);
    println!(
        "| {:40} | Unchecked, ms | Launch, ms | Speed | Output  |",
        "Kernel"
    );
    println!(
        "|{:-<42}|--------------:|-----------:|------:|---------|",
        ""
    );
    let (mut speeds, mut failures) = (Vec::new(), Vec::new());
    for (name, case) in cases {
        match case(bench) {
            Ok(timing) => {
                let (unchecked, checked) = (timing.unchecked * 1e3, timing.checked * 1e3);
                let (speed, agreement) = (timing.speed, timing.agreement.name());
                println!(
                    "| {name:40} | {unchecked:13.3} | {checked:10.3} | {speed:5.2} | {agreement:7} |"
                );
                speeds.push((name.as_str(), speed));
            }
            Err(error) => {
                println!("| {name:40} | failed: {error:#}");
                // A fault that is still pending must not be blamed on the next kernel.
                let _ = bench.queue.finish();
                failures.push(name.as_str());
            }
        }
    }
    if !speeds.is_empty() {
        let mean = geometric_mean(&Vec::from_iter(speeds.iter().map(|(_, speed)| *speed)));
        println!("\nGeometric mean of {}: {mean:.3}", speeds.len());
        let slow = speeds.iter().filter(|(_, speed)| *speed < SLOW);
        let slow: Vec<_> = slow
            .map(|(name, speed)| format!("{name} ({speed:.2})"))
            .collect();
        let names = if slow.is_empty() {
            "none".to_owned()
        } else {
            slow.join(", ")
        };
        println!("Under {SLOW}: {names}");
    }
    failures
}
