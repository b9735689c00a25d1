//! Repeats, on an optimising driver and between canaries, the launches that Oclgrind has judged.

use std::fs;
use std::path::{Path, PathBuf};

use cl_runtime::BuildOptions;

use crate::device::{Device, Form, Outcome};
use crate::launch::Launch;
use crate::signature::Signature;
use crate::trial::ANY;
use crate::{Failure, count, count_outcome, stage};

/// The canaries on each side of a buffer. A `constant` view must start where a sub-buffer can.
pub const MARGIN: usize = 4096;

/// Starts each line of a case that holds the summary to expect, and a launch.
const LAUNCH: &str = "// launch ";

/// Writes a case: the source, and below it the launches.
pub fn record(path: &Path, source: &str, launches: &[(String, Launch)]) {
    let line =
        |(expected, launch): &(_, Launch)| format!("{LAUNCH}{expected} {}\n", launch.encode());
    let lines: String = launches.iter().map(line).collect();
    fs::write(path, format!("{source}\n{lines}")).unwrap();
}

/// The cases in a folder, or the one that `path` is.
pub fn cases(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else {
        return vec![path.into()];
    };
    let mut cases: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    cases.sort();
    cases
}

pub fn replay(device: &Device, case: &str) -> Result<(), Failure> {
    let kernel = device.build(case, &BuildOptions::new().no_warnings())?;
    let signature = Signature::of(case);
    for line in case.lines().filter_map(|line| line.strip_prefix(LAUNCH)) {
        let (expected, launch) = line.split_once(' ').unwrap();
        let launch = Launch::decode(launch);
        for form in [Form::Printed, Form::Guarded] {
            stage(format_args!("{form:?}"));
            let fail = |what, details: String| {
                Failure::new(what, format!("{form:?}: {details}")).of(&launch, &signature)
            };
            let outcome = device.run(&kernel, &signature, &launch, form);
            let outcome =
                outcome.map_err(|error| fail("a launch gives an error", error.to_string()))?;
            if let Outcome::Overran = outcome {
                return Err(fail("a canary has changed", String::new()));
            } else if expected != ANY && !outcome.fits(expected) {
                let both = format!(
                    "{} {:?}\nOclgrind: {expected}",
                    outcome.summary(),
                    outcome.error()
                );
                return Err(fail("the outcome is not Oclgrind's", both));
            } else if form == Form::Printed {
                count_outcome(&outcome);
            }
        }
        if expected != ANY {
            count("launches with Oclgrind's outcome");
        }
    }
    Ok(())
}
