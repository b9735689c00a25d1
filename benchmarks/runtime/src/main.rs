//! Times cl-runtime, opencl3, ocl and bare C calls in turns, and checks every result.
//!
//! cl-runtime is used through its safe API with default settings. `CL_DEVICE` picks the device.

mod libraries;
mod measure;
mod work;

use std::env;
use std::process::ExitCode;
use std::sync::LazyLock;

use libraries::Libraries;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

type Section = fn(&Libraries) -> Result;

const SECTIONS: &[(&str, Section)] = &[
    ("launch", work::launch::small),
    ("dynamic", work::launch::dynamic),
    ("range", work::launch::awkward_ranges),
    ("first-launch", work::launch::first_launches),
    ("transfer", work::transfer::large),
    ("pinned", work::transfer::pinned),
    ("sizes", work::transfer::all_sizes),
    ("allocate", work::transfer::allocate),
    ("build", work::build::second_process),
    ("scale", work::scale::tenfold),
    ("threads", work::scale::threads),
];

fn main() -> ExitCode {
    LazyLock::force(&measure::ENVIRONMENT);
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let outcome = match arguments[..] {
        ["--child", "build", library, start, binary] => work::build::child(library, start, binary),
        ["--child", "scale", what, amount] => work::scale::child(what, amount),
        _ => run(&arguments),
    };
    if let Err(error) = outcome {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(chosen: &[&str]) -> Result {
    let names: Vec<_> = SECTIONS.iter().map(|&(name, _)| name).collect();
    if !chosen.iter().all(|name| names.contains(name)) {
        return Err(format!("usage: cl-benchmark-runtime [{}]...", names.join(" | ")).into());
    }
    let libraries = Libraries::open()?;
    let device = libraries.ours.queue.device();
    println!("{device}, driver {}", device.driver_version());
    println!("Medians. A ratio is their time over ours in the same round, with its quartiles.");
    for (name, section) in SECTIONS {
        if chosen.is_empty() || chosen.contains(name) {
            println!("\n## {name}");
            section(&libraries)?;
        }
    }
    Ok(())
}
