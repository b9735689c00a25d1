//! Times sanitized launches against the plain kernels, and against Oclgrind's search for races.

use std::convert::Infallible;
use std::path::Path;
use std::process::{self, Command};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use cl_runtime::{ErrorKind, Queue};

use crate::bench::Bench;
use crate::measure::geometric_mean;
use crate::suites::Case;

/// Oclgrind is stopped when it has taken this many times our time. The ratio is then a lower bound.
const PATIENCE: f64 = 200.0;

/// Prints a row for each case. `oclgrind` is the folder with that driver's `.icd` file.
pub fn report(bench: &Bench, cases: &[&(String, Case)], oclgrind: Option<&Path>) -> Result<()> {
    ensure!(
        bench.is_cpu || oclgrind.is_none(),
        "Oclgrind runs on the CPU, so it is compared only with a driver for that"
    );
    println!(
        "\n| {:40} | Plain, ms | Sanitized, ms | Over plain | Oclgrind, s | Oclgrind over ours |",
        "Kernel"
    );
    println!(
        "|{:-<42}|----------:|--------------:|-----------:|------------:|-------------------:|",
        ""
    );
    let (mut costs, mut gains, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    for (name, case) in cases {
        let timing = match case(bench) {
            Ok(timing) => timing,
            Err(error) => {
                // A finding that is still pending must not be blamed on the next kernel.
                let _ = bench.queue.finish();
                failures.push((name, error));
                continue;
            }
        };
        let (mut theirs, mut gain) = Default::default();
        if let Some(vendors) = oclgrind {
            let patience = Duration::from_secs_f64(timing.checked * PATIENCE);
            let seconds = on_oclgrind(name, vendors, patience)?;
            let ratio = (seconds / timing.checked).min(PATIENCE);
            let bound = if ratio == PATIENCE { ">" } else { "" };
            (theirs, gain) = (format!("{bound}{seconds:.2}"), format!("{bound}{ratio:.0}"));
            gains.push(ratio);
        }
        let (plain, ours, cost) = (
            timing.unchecked * 1e3,
            timing.checked * 1e3,
            timing.speed.recip(),
        );
        println!(
            "| {name:40} | {plain:9.3} | {ours:13.3} | {cost:10.1} | {theirs:>11} | {gain:>18} |"
        );
        costs.push(cost);
    }
    costs.sort_by(f64::total_cmp);
    if let Some((least, most)) = costs.first().zip(costs.last()) {
        let (count, mean) = (costs.len(), geometric_mean(&costs));
        println!("\nOver plain: {least:.1} to {most:.1}; geometric mean of {count}: {mean:.1}");
    }
    if let Some(least) = gains.into_iter().reduce(f64::min) {
        println!("Oclgrind over ours: {least:.0} or more");
    }
    for (name, error) in &failures {
        println!("\nNot timed: {name}: {error:#}");
    }
    ensure!(
        failures.iter().all(|(_, error)| is_finding(error)),
        "some kernels failed with an error that is not a finding"
    );
    Ok(())
}

fn is_finding(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<cl_runtime::Error>();
    error.is_some_and(|error| error.kind() == ErrorKind::Sanitizer)
}

/// The seconds that Oclgrind takes for a case, in a process of its own and on every core.
fn on_oclgrind(name: &str, vendors: &Path, patience: Duration) -> Result<f64> {
    let output = Command::new(env::current_exe()?)
        .args(["--simulate", name])
        .args(["--patience", &(patience.as_micros() + 1).to_string()])
        .env("OCL_ICD_VENDORS", vendors)
        .env("CL_DEVICE", "Oclgrind")
        .env("OCLGRIND_DATA_RACES", "1")
        .env("OCLGRIND_GLOBAL_MEM_SIZE", "1073741824")
        .output()?;
    let seconds = String::from_utf8_lossy(&output.stdout).trim().parse();
    seconds.with_context(|| {
        format!(
            "Oclgrind on {name}: {}",
            String::from_utf8_lossy(&output.stderr)
        )
    })
}

/// Prints the seconds that `launch` takes on `queue`, up to `patience`, and ends the process.
pub fn simulate(
    queue: &Queue,
    patience: Duration,
    launch: impl FnOnce() -> cl_runtime::Result<()>,
) -> Result<Infallible> {
    queue.finish()?;
    let start = Instant::now();
    let end = move || {
        println!("{}", start.elapsed().as_secs_f64());
        process::exit(0)
    };
    thread::spawn(move || {
        thread::sleep(patience);
        end()
    });
    launch()?;
    queue.finish()?;
    end()
}
