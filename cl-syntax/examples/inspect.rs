//! Shows what the front end makes of OpenCL C files: by default the signatures of their kernels.
//!
//! - `--embed`: the text that the driver is given at `build`.
//! - `--proof`: for each kernel, what is always guarded, and the table that a launch evaluates.
//! - `--print`: each kernel as `launch` usually runs it. `--guarded` is with nothing proved.
//! - `--gpu` prints for a GPU, `--sanitize` with the sanitizer's checks, and `--std=CL2.0` sets the language.

use std::process::ExitCode;
use std::sync::Arc;

use cl_syntax::{
    Disk, Guards, Input, Module, Options, Printed, Prover, Sanitizer, Sanitizing, Std, Target,
};

fn main() -> ExitCode {
    let (flags, files): (Vec<String>, Vec<String>) = std::env::args()
        .skip(1)
        .partition(|argument| argument.starts_with("--"));
    let has = |name: &str| flags.iter().any(|flag| flag == name);
    let std = flags
        .iter()
        .find_map(|flag| Std::from_name(flag.strip_prefix("--std=")?));
    let options = Options {
        std: std.unwrap_or_default(),
        ..Options::default()
    };
    let inputs: Vec<Input> = files.iter().map(|file| Input::File(file.into())).collect();
    let unit = cl_syntax::parse(&inputs, &options, &Disk);
    for error in &unit.errors {
        eprintln!("error: {}", error.render(&unit.sources));
    }
    if !unit.errors.is_empty() {
        return ExitCode::FAILURE;
    }
    for skipped in &unit.skipped {
        eprintln!("not understood: {}", skipped.error.render(&unit.sources));
    }
    if has("--embed") {
        print!("{}", unit.embed().text);
        return ExitCode::SUCCESS;
    }
    let mut module = Module::new(unit);
    let mut target = Target {
        is_gpu: has("--gpu"),
        state: module.state().ok().map(Arc::new),
        ..Target::default()
    };
    for index in 0..module.unit().kernels.len() {
        println!("/* {} */", module.unit().kernels[index].signature);
        let kernel = match module.kernel(index) {
            Ok(kernel) if !kernel.has_state() || target.state.is_some() => Arc::new(kernel),
            Ok(_) => continue,
            Err(reason) => {
                eprintln!("no safe launch: {}", reason.rendered);
                continue;
            }
        };
        target.sanitizing = has("--sanitize").then(|| Sanitizing {
            plan: Arc::new(Sanitizer::new(&kernel, false)),
            fits_local: true,
        });
        if has("--guarded") {
            print!("{}", Printed::new(kernel, &target, &Guards::all()).text);
        } else if has("--print") {
            let prover = Prover::new(kernel.clone());
            print!("{}", Printed::new(kernel, &target, prover.usual()).text);
        } else if has("--proof") {
            print!("{}", Prover::new(kernel).dump());
        }
    }
    ExitCode::SUCCESS
}
