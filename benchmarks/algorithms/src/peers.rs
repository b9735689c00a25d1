//! The peers that are programs of their own. Each prints lines of a work's name and its seconds.

use std::ffi::OsString;
use std::process::Command;
use std::{env, fs, process};

use anyhow::{Context as _, Result, ensure};
use cl_runtime::Device;

use crate::{Times, batch, rounds};

/// `python3` must find the package `pyopencl`.
pub fn pyopencl(
    device: &Device,
    len: usize,
    environment: &[(OsString, OsString)],
) -> Result<Times> {
    let mut python = Command::new("python3");
    python.envs(environment.iter().cloned());
    python.args(["-c", include_str!("../../pyopencl_peer.py"), device.name()]);
    times(&mut python, device, len)
}

/// `nvcc` must be on the path. It runs on the first GPU.
pub fn cub(device: &Device, len: usize) -> Result<Times> {
    let folder = env::temp_dir().join(format!("cl-benchmark-cub-{}", process::id()));
    fs::create_dir(&folder)?;
    let (source, program) = (folder.join("cub.cu"), folder.join("cub"));
    fs::write(&source, include_str!("cub.cu"))?;
    let built = output(
        Command::new("nvcc")
            .args(["-O3", "-arch=native", "-o"])
            .args([&program, &source]),
    );
    let times = built.and_then(|_| times(&mut Command::new(&program), device, len));
    fs::remove_dir_all(folder)?;
    times
}

fn times(command: &mut Command, device: &Device, len: usize) -> Result<Times> {
    command.args(
        [len, batch(len, device.device_type()), rounds(len)].map(|number| number.to_string()),
    );
    let parse = |line: &str| {
        let (name, seconds) = line.split_once(' ').context("a line has no time")?;
        Ok((name.into(), seconds.parse()?))
    };
    output(command)?.lines().map(parse).collect()
}

fn output(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{}: {}",
        output.status,
        errors.lines().last().unwrap_or_default()
    );
    Ok(String::from_utf8(output.stdout)?)
}
