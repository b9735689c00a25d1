//! Building a program that an earlier process has built.

use std::time::{Duration, Instant};
use std::{env, fs};

use cl_runtime::Device;

use crate::Result;
use crate::libraries::{Bare, Libraries, Library, Opencl3, Ours};
use crate::measure::{self, Contender, check, compare, pattern};

const FROM_BINARY: &str = "C, from a binary file";

pub fn second_process(all: &Libraries) -> Result {
    let file = env::current_exe()?.with_extension("saxpy-binary");
    fs::write(&file, all.bare.binary()?)?;
    let path = &file.to_string_lossy();
    let titles = [
        "build saxpy and create its kernel in a second process",
        "the same, after the driver has built another program there",
    ];
    for (title, start) in titles.into_iter().zip(["cold", "warm"]) {
        let in_child = |name| {
            Contender::new(name, move |_| {
                Ok(Duration::from_secs_f64(
                    measure::child(&["build", name, start, path])?[0],
                ))
            })
        };
        let contenders = [Ours::NAME, FROM_BINARY, Opencl3::NAME].map(in_child);
        compare(title, 5, 0, contenders.into())?;
    }
    Ok(fs::remove_file(&file)?)
}

/// Prints the seconds that a build takes: the process's first, unless `start` is `warm`.
pub fn child(library: &str, start: &str, binary: &str) -> Result {
    let warm = start == "warm";
    match library {
        Ours::NAME => time_build(warm, |library: &Ours| library.build(0)),
        Opencl3::NAME => time_build(warm, |library: &Opencl3| library.build(0)),
        _ => time_build(warm, |library: &Bare| library.load(&fs::read(binary)?)),
    }
}

fn time_build<L: Library>(warm: bool, build: impl FnOnce(&L) -> Result<L::Kernel>) -> Result {
    let library = L::open(&Device::preferred()?)?;
    let _another = warm.then(|| library.build(1)).transpose()?;
    let start = Instant::now();
    let kernel = build(&library)?;
    println!("{}", start.elapsed().as_secs_f64());

    let data = pattern(1024);
    let (mut y, x) = (library.zeros(1024)?, library.upload(&data)?);
    library.saxpy(&kernel, &mut y, &x, 1024)?;
    check(&library.download(&y, 1024)?, |index| 2.0 * data[index])
}
