//! Tests safe launch on random kernels: against their originals on Oclgrind, and then against those
//! outcomes on the optimising drivers. docs/evidence.md has the method.

mod campaign;
mod device;
mod generate;
mod launch;
mod oclgrind;
mod replay;
mod shrink;
mod signature;
mod trial;

use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use device::{Device, Outcome};
use launch::Launch;
use oclgrind::Log;
use signature::Signature;
use trial::Trial;

const USAGE: &str = "\
usage: soundness run FIRST END [FOLDER]  judge the kernels of these seeds, and record them there
       soundness barriers FIRST END [..] the same for those of them with many barriers
       soundness file FILE [FOLDER]      the same for each paragraph of a file, after its first
       soundness replay FOLDER           repeat what was recorded, on any driver
       soundness show SEED               print a seed's kernel
       soundness shrink SEED             print a smaller kernel that fails in the same way

Except for `replay` and `show`, OCL_ICD_VENDORS must select Oclgrind.
With CL_SANITIZE=1, the printed kernels are sanitized.";

/// How many kernels one process tries. Oclgrind leaks.
const BATCH: usize = 50;
/// How many launches a kernel gets, and how many of them are recorded.
const DRAWS: u64 = 16;
const RECORDED: usize = 8;

/// A kernel to try.
struct Job {
    name: String,
    seed: u64,
    source: String,
}

/// A broken promise.
struct Failure {
    what: &'static str,
    details: String,
    launch: Option<Box<Launch>>,
}

impl Failure {
    fn new(what: &'static str, details: impl Display) -> Self {
        Self {
            what,
            details: details.to_string(),
            launch: None,
        }
    }

    fn of(self, launch: &Launch, signature: &Signature) -> Self {
        Self {
            details: format!("{}\n{}", launch.describe(signature), self.details),
            launch: Some(Box::new(launch.clone())),
            ..self
        }
    }
}

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    match (&arguments[..], jobs(&arguments)) {
        (["show", _], Some(jobs)) => println!("{}", jobs[0].source),
        (_, Some(jobs)) => return campaign::run(&arguments, jobs.len()),
        (["child", done, scratch, command @ ..], _) => {
            // SAFETY: no thread has been started.
            let log = unsafe { Log::start(Path::new(scratch)) };
            child(command, done.parse().unwrap(), log);
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

/// The kernels that a command names. `None` if it is no command.
fn jobs(command: &[&str]) -> Option<Vec<Job>> {
    let random = |seed| Job {
        name: format!("seed-{seed}"),
        seed,
        source: generate::kernel(seed),
    };
    Some(match command {
        ["show" | "shrink", seed] => vec![random(seed.parse().ok()?)],
        ["run", first, end] | ["run", first, end, _] => (first.parse().ok()?..end.parse().ok()?)
            .map(random)
            .collect(),
        ["barriers", first, end] | ["barriers", first, end, _] => {
            let seeds = first.parse().ok()?..end.parse().ok()?;
            seeds
                .filter(|&seed| generate::is_convergent(seed))
                .map(random)
                .collect()
        }
        ["file", path] | ["file", path, _] => {
            let text = fs::read_to_string(path).unwrap();
            let (shared, kernels) = text.split_once("\n\n")?;
            let job = |(place, kernel): (u64, &str)| {
                let chosen = kernel
                    .lines()
                    .find_map(|line| line.strip_prefix("// Seed "));
                let seed = chosen.map_or(Some(place), |seed| seed.parse().ok())?;
                let (name, _) = kernel.split_once("kernel void ")?.1.split_once('(')?;
                let (name, source) = (name.into(), format!("{shared}\n{kernel}\n"));
                Some(Job { name, seed, source })
            };
            (0..)
                .zip(kernels.split("\n\n"))
                .map(job)
                .collect::<Option<_>>()?
        }
        ["replay", path] => {
            let job = |path: &Path| Job {
                name: path.display().to_string(),
                seed: 0,
                source: fs::read_to_string(path).unwrap(),
            };
            replay::cases(Path::new(path))
                .iter()
                .map(|path| job(path))
                .collect()
        }
        _ => return None,
    })
}

/// Tries a batch of a command's kernels, after those that are `done`.
fn child(command: &[&str], done: usize, mut log: Log) {
    let is_replay = command[0] == "replay";
    let device = Device::open(if is_replay { replay::MARGIN } else { 0 });
    assert!(is_replay || device.is_oclgrind(), "{USAGE}");
    for job in jobs(command).unwrap().iter().skip(done).take(BATCH) {
        println!("{}{}", cl_soundness::children::KERNEL, job.name);
        let result = match command {
            ["replay", _] => replay::replay(&device, &job.source),
            ["run" | "barriers", _, _, folder] | ["file", _, folder] => {
                judge(&device, &mut log, job, Some(folder))
            }
            ["shrink", _] => judge(&device, &mut log, job, None)
                .map_err(|failure| shrink(&device, &mut log, job, failure)),
            _ => judge(&device, &mut log, job, None),
        };
        if let Err(Failure { what, details, .. }) = result {
            eprintln!("{}: {what}: {details}\n", job.name);
            count(format_args!("{}{what}", campaign::FAILED));
        }
    }
}

impl Job {
    /// Whether Oclgrind's own optimiser gets the printed kernel.
    fn optimizes(&self) -> bool {
        self.seed.is_multiple_of(4)
    }
}

/// Judges a kernel's launches on Oclgrind, up to the first that fails.
fn judge(device: &Device, log: &mut Log, job: &Job, folder: Option<&str>) -> Result<(), Failure> {
    let (trial, mut launches) = (
        Trial::new(device, &job.source, job.optimizes())?,
        Vec::new(),
    );
    for number in 0..DRAWS {
        stage("proof");
        let launch = trial.draw(job.seed, number);
        let expected = trial.judge(log, &launch);
        launches.push((
            expected.map_err(|failure| failure.of(&launch, &trial.signature))?,
            launch,
        ));
    }
    if let Some(folder) = folder {
        fs::create_dir_all(folder).unwrap();
        let path = Path::new(folder).join(format!("{}.cl", job.name));
        replay::record(&path, &job.source, &launches[..RECORDED]);
    }
    Ok(())
}

/// The same failure, with the smallest kernel that has it.
fn shrink(device: &Device, log: &mut Log, job: &Job, mut failure: Failure) -> Failure {
    let Some(launch) = failure.launch.take() else {
        return failure;
    };
    let source = shrink::shrink(&job.source, &mut |source| {
        let Ok(trial) = Trial::new(device, source, job.optimizes()) else {
            return false;
        };
        match trial.judge(log, &launch) {
            Err(found) if found.what == failure.what => {
                failure = found.of(&launch, &trial.signature)
            }
            _ => return false,
        }
        true
    });
    Failure::new(failure.what, format!("{}\n{source}", failure.details))
}

/// Adds one to a line of the command's summary.
fn count(what: impl Display) {
    println!("{}{what}", campaign::COUNT);
}

fn count_outcome(outcome: &Outcome) {
    count("launches");
    match outcome {
        Outcome::Faulted(_) => count("launches that fault"),
        Outcome::Flagged(_) => count("launches that the sanitizer flags"),
        Outcome::Refused(_) => count("launches that are refused"),
        _ => {}
    }
}

/// Says what is about to run, in case it takes the process down.
fn stage(what: impl Display) {
    println!("{}{what}", campaign::STAGE);
}
