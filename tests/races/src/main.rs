//! Judges the sanitizer against Oclgrind, in two steps: cases are recorded with Oclgrind's verdicts,
//! and replayed on any driver. docs/evidence.md has the method.

mod case;
mod judge;
mod launch;
mod random;
mod real;
mod report;

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use cl_runtime::Device;

use case::Case;
use judge::{Tool, Verdicts};

const USAGE: &str = "\
usage: races record FOLDER FIRST END [NAME..]  record the kernels of these seeds, and the real ones
                                               whose names start with a NAME, or `all` of them
       races replay FOLDER                     run them under the sanitizer, and compare
       races show SEED                         print a seed's kernel

For `record`, OCL_ICD_VENDORS must select Oclgrind. `replay` runs on any driver, needs only this
program and the folder, and fails if the sanitizer misses a target. CL_DEVICE chooses its device.";

const OCLGRIND: [Tool; 2] = [Tool::DataRaces, Tool::Uninitialized];

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    match run(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[&str]) -> Result<(), String> {
    let number = |word: &str| word.parse::<u32>().map_err(|_| USAGE);
    match *arguments {
        ["record", folder, first, end, ref names @ ..] => {
            let is_chosen = |name: &str| {
                names
                    .iter()
                    .any(|&start| start == "all" || name.starts_with(start))
            };
            let seeds = number(first)?..number(end)?;
            let mut cases = real::cases(is_chosen)?;
            cases.extend(seeds.map(|seed| random::case(seed.into())));
            record(Path::new(folder), &cases)
        }
        ["replay", folder] => replay(Path::new(folder)),
        ["show", seed] => {
            println!("{}", random::case(number(seed)?.into()).text());
            Ok(())
        }
        ["device"] => {
            let device = Device::preferred().map_err(|error| error.to_string())?;
            println!("{}, {}", device.name(), device.platform().version_text());
            Ok(())
        }
        ["child", done, scratch, tool, folder] => {
            let (tool, done) = (Tool::from_name(tool).ok_or(USAGE)?, number(done)? as usize);
            // SAFETY: no thread has been started.
            unsafe { tool.work(Path::new(folder), done, Path::new(scratch)) };
            Ok(())
        }
        _ => Err(USAGE.into()),
    }
}

fn record(folder: &Path, cases: &[Case]) -> Result<(), String> {
    if !device()?.contains("Oclgrind") {
        return Err(USAGE.into());
    }
    // Cases of an earlier run would be counted too, so the folder must be new.
    fs::create_dir(folder)
        .map_err(|error| format!("cannot create {}: {error}", folder.display()))?;
    for case in cases {
        case.save(folder);
    }
    for tool in OCLGRIND {
        tool.judge(folder).save(tool, folder);
    }
    println!("{} cases recorded", cases.len());
    Ok(())
}

fn replay(folder: &Path) -> Result<(), String> {
    let [Some(races), Some(unset)] = OCLGRIND.map(|tool| Verdicts::load(tool, folder)) else {
        return Err(format!("{} has no recorded verdicts", folder.display()));
    };
    println!("{}", device()?);
    match report::print(folder, &[races, unset], &Tool::Sanitizer.judge(folder)) {
        true => Ok(()),
        false => Err("the sanitizer misses a target".into()),
    }
}

/// The line that names the children's device. A child is asked, since a loader may change the
/// environment of the process that it is in, and later children would then get another driver.
fn device() -> Result<String, String> {
    let asked = env::current_exe().and_then(|own| Command::new(own).arg("device").output());
    let output = asked.map_err(|error| error.to_string())?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(text(&output.stderr)),
    }
}
