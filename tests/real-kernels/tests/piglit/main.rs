//! piglit's execution tests give the same output from the printed kernel as from their own text.
//!
//! A driver takes hours to compile them all, so a seeded sample of the kernels runs.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `PIGLIT_SHARE` | One kernel in this many runs. 1 is all of them. |
//! | `PIGLIT_SEED` | Which sample that is. |
//! | `PIGLIT_FILES` | Only the files whose path holds this. |

mod argument;
mod run;
mod script;

use std::collections::BTreeMap;
use std::env;

use cl_runtime::__private::Standalone;
use cl_runtime::{BuildOptions, ErrorKind, Program, Queue};

use run::Outcome;
use script::{Script, Section};

const SHARE: u64 = 60;

/// Kernels to which piglit gives a buffer that is too small. `launch` must catch that.
const OVERRUNS: &[&str] = &[
    "constant_load_global_store_1",
    "opencl_pmk_kernel",
    "v_bswap_v2u16",
    "v_clz_u16",
    "v_firstbit_u16",
    "vload3_local_offset",
    "vload3_private_offset",
    "vload_half3_local_offset",
    "vload_half3_private_offset",
];

/// Files that test piglit's own runner.
const SELF_TESTS: [&str; 3] = ["/doc_", "/template", "/program-tester-"];

#[derive(Default)]
struct Tally {
    counts: BTreeMap<&'static str, usize>,
    failures: Vec<String>,
}

impl Tally {
    fn count(&mut self, what: &'static str, tests: usize) {
        *self.counts.entry(what).or_default() += tests;
    }

    fn fail(&mut self, failure: String) {
        println!("{failure}");
        self.failures.push(failure);
    }
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect("a setting is a number"))
}

fn run_script(queue: &Queue, file: &str, script: &Script, tally: &mut Tally) {
    let (context, count) = (queue.context(), script.tests.len());
    let extensions = script.config.get("require_device_extensions");
    let mut extensions = extensions.unwrap_or_default().split_whitespace();
    let is_for_one_device = script.config.get("device_regex").is_some();
    if is_for_one_device || !extensions.all(|name| queue.device().has_extension(name)) {
        return tally.count("for other devices", count);
    }
    let std = match script.config.get("clc_version_min") {
        Some("20") => "CL2.0",
        _ => "CL1.2",
    };
    let options = BuildOptions::new();
    let kernels = match Standalone::all(context, &script.source, std, &options) {
        Ok(kernels) => BTreeMap::from_iter(kernels),
        Err(error) if Program::from_source(context, &script.source, &options).is_err() => {
            println!("{error}");
            return tally.count("that the driver does not compile", count);
        }
        Err(error) => return tally.fail(format!("{file}: {error}")),
    };
    for test in &script.tests {
        let name = test.kernel();
        let Some(kernel) = kernels.get(name) else {
            tally.count("for other devices", 1);
            continue;
        };
        let overruns = OVERRUNS.contains(&name);
        match run::compare(queue, kernel, test) {
            Err(error) if overruns && error.kind() == ErrorKind::OutOfBounds => {
                tally.count("overruns that are caught", 1)
            }
            Ok(_) if overruns => tally.fail(format!("{file}: {name}: the overrun is not caught")),
            Ok(Outcome::Same(true)) => tally.count("the same, and exactly as expected", 1),
            Ok(Outcome::Same(false)) => tally.count("the same", 1),
            Ok(Outcome::Better) => tally.count("as expected only when printed", 1),
            Ok(Outcome::Different(how)) => tally.fail(format!("{file}: {name}:\n{how}")),
            Err(error) => tally.fail(format!("{file}: {name}: {error}")),
        }
    }
}

#[test]
fn printed_kernels_give_the_same_output() {
    let Some(root) = cl_packages::package_or_skip("piglit") else {
        return;
    };
    let mut paths = ["cl", "program_test"]
        .map(|extension| cl_packages::files(&root, extension).unwrap())
        .concat();
    let mut rng = fastrand::Rng::with_seed(setting("PIGLIT_SEED", 0));
    // A run that is cut short is then still a fair sample.
    rng.shuffle(&mut paths);
    let (share, wanted) = (setting("PIGLIT_SHARE", SHARE), env::var("PIGLIT_FILES"));
    let (queue, mut tally) = (cl_tests::queue(), Tally::default());
    for path in paths {
        let file = path.to_str().unwrap().rsplit("/piglit/").next().unwrap();
        let is_wanted = file.contains(wanted.as_deref().unwrap_or_default());
        let is_self_test = SELF_TESTS.iter().any(|part| file.contains(part));
        let Some(mut script) = Script::read(&path).filter(|_| is_wanted && !is_self_test) else {
            continue;
        };
        let mut chosen = BTreeMap::new();
        script.tests.retain(|test: &Section| {
            let kernel = chosen.entry(test.kernel().to_owned());
            *kernel.or_insert_with(|| rng.u64(..share) == 0)
        });
        if !script.tests.is_empty() {
            // If the driver ends the process, the last of these lines tells where.
            println!("{file}, after {:?}", tally.counts);
            run_script(&queue, file, &script, &mut tally);
        }
    }
    println!("{:#?}", tally.counts);
    assert!(tally.failures.is_empty(), "{}", tally.failures.join("\n"));
    // Two runs on arguments that were misread would agree too.
    let exact = tally.counts.get("the same, and exactly as expected");
    assert!(exact > tally.counts.get("the same"), "few are as expected");
}
