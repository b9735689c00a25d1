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

/// Oclgrind is stopped after this, and the ratio is then a lower bound.
const PATIENCE: Duration = Duration::from_secs(60);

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
    let (mut costs, mut gains, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    for (name, case) in cases {
        let timing = match case(bench) {
            Err(error) if is_finding(&error) => {
                // The same finding is still pending there.
                let _ = bench.queue.finish();
                findings.push(format!("{name}: {error}"));
                continue;
            }
            timing => timing.with_context(|| name.clone())?,
        };
        let (mut theirs, mut gain) = Default::default();
        if let Some(vendors) = oclgrind {
            let seconds = on_oclgrind(name, vendors)?;
            let bound = if seconds >= PATIENCE.as_secs_f64() {
                ">"
            } else {
                ""
            };
            gains.push(seconds / timing.checked);
            (theirs, gain) = (
                format!("{bound}{seconds:.1}"),
                format!("{bound}{:.0}", seconds / timing.checked),
            );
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
    for (what, ratios) in [
        ("over the plain kernel", costs),
        ("of Oclgrind over ours", gains),
    ] {
        let least = ratios.iter().copied().reduce(f64::min);
        if let Some((least, most)) = least.zip(ratios.iter().copied().reduce(f64::max)) {
            let (count, mean) = (ratios.len(), geometric_mean(&ratios));
            println!(
                "\nTime {what}: {least:.1} to {most:.1}; geometric mean of {count}: {mean:.1}"
            );
        }
    }
    for finding in findings {
        println!("\nNot timed: {finding}");
    }
    Ok(())
}

fn is_finding(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<cl_runtime::Error>();
    error.is_some_and(|error| error.kind() == ErrorKind::Sanitizer)
}

/// The seconds that Oclgrind takes for a case, in a process of its own and on every core.
fn on_oclgrind(name: &str, vendors: &Path) -> Result<f64> {
    let output = Command::new(env::current_exe()?)
        .args(["--simulate", name])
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

/// Prints the seconds that `launch` takes on `queue`, and ends the process.
pub fn simulate(
    queue: &Queue,
    launch: impl FnOnce() -> cl_runtime::Result<()>,
) -> Result<Infallible> {
    queue.finish()?;
    let start = Instant::now();
    let end = move || {
        println!("{}", start.elapsed().as_secs_f64());
        process::exit(0)
    };
    thread::spawn(move || {
        thread::sleep(PATIENCE);
        end()
    });
    launch()?;
    queue.finish()?;
    end()
}
