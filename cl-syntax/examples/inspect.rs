//! Prints the kernels of an OpenCL C file, or with `--embed` the text that the driver is given.

use std::process::ExitCode;

use cl_syntax::{Disk, Input, Options};

fn main() -> ExitCode {
    let (flags, files): (Vec<String>, Vec<String>) = std::env::args()
        .skip(1)
        .partition(|argument| argument == "--embed");
    let inputs: Vec<Input> = files
        .into_iter()
        .map(|file| Input::File(file.into()))
        .collect();
    let unit = cl_syntax::parse(&inputs, &Options::default(), &Disk);
    for error in &unit.errors {
        eprintln!("error: {}", error.render(&unit.sources));
    }
    if !unit.errors.is_empty() {
        return ExitCode::FAILURE;
    }
    for skipped in &unit.skipped {
        eprintln!("not understood: {}", skipped.error.render(&unit.sources));
    }
    if flags.is_empty() {
        unit.kernels
            .iter()
            .for_each(|kernel| println!("{}", kernel.signature));
    } else {
        print!("{}", unit.embed().text);
    }
    ExitCode::SUCCESS
}
