//! Keeps built programs on disk, so that a later process loads them in place of compiling.
//!
//! Invariant: a program from the cache answers as a fresh one does, and any trouble with the cache
//! ends in a build from source.

mod key;

use std::io;

use super::object::ProgramObject;
use super::{BuildFailure, Program};
use crate::cache::{Folder, join, split};
use crate::{Context, Device, Result};

/// PoCL compiles every kernel when it is asked for a binary, each for many times as long as the
/// cache saves in a run. Otherwise it compiles only those that are launched.
const MOST_POCL_KERNELS: usize = 16;

const RETRIES: usize = 2;

/// What a driver knows only of a program that it built from source.
pub(super) struct Origin {
    pub(super) source: String,
    /// For each device.
    pub(super) logs: Vec<String>,
}

/// Builds `source` for these `devices` of `context`, or loads what an earlier build left.
pub(super) fn build(
    context: &Context,
    devices: &[Device],
    source: &str,
    flags: &str,
) -> Result<Program, BuildFailure> {
    let compile = || ProgramObject::with_source(context, devices, source)?.build(flags);
    let root = context.cache_folder();
    let Some((root, key)) =
        root.and_then(|root| Some((root, key::of(context, devices, source, flags)?)))
    else {
        return compile();
    };
    let folder = Folder::new(&root, "programs");
    if let Some(program) = folder
        .load(&key)
        .and_then(|entry| load(context, devices, source, flags, &entry))
    {
        tracing::debug!(cache = %root.display(), "a program was loaded from the cache");
        return Ok(program);
    }
    tracing::debug!(cache = %root.display(), "a program is not in the cache");
    // PoCL's own cache fails a build now and then when other processes make the same one.
    let program = (0..RETRIES).fold(compile(), |built, _| match built {
        Err(failure) if is_unexplained(&failure) => compile(),
        built => built,
    })?;
    if is_worth_keeping(&program, source)
        && let Err(error) = folder.store(&key, || entry(&program).map_err(io::Error::other))
    {
        tracing::info!(cache = %root.display(), %error, "a program could not be cached");
    }
    Ok(program)
}

/// Whether the compiler refused the source without finding an error in it.
fn is_unexplained(failure: &BuildFailure) -> bool {
    let has_error = |log: &str| log.to_ascii_lowercase().contains("error");
    failure.error.is(opencl_sys::CL_BUILD_PROGRAM_FAILURE)
        && !failure.logs.iter().any(|(_, log)| has_error(log))
}

fn is_worth_keeping(program: &Program, source: &str) -> bool {
    let names = program.kernel_names().unwrap_or_default();
    if program.context().platform().pocl_release().is_none() {
        return !names.is_empty();
    }
    // PoCL compiles every kernel to make a binary, and aborts on some barriers that `launch` can run.
    let is_safe = !source.contains("barrier") || names == [cl_syntax::Printed::ENTRY];
    is_safe && (1..=MOST_POCL_KERNELS).contains(&names.len())
}

/// Each device's binary and log.
fn entry(program: &Program) -> Result<Vec<u8>> {
    let mut fields = Vec::new();
    for device in program.devices() {
        // Making a binary can add to the log.
        let log = program.build_log(device)?;
        fields.extend([program.binary(device)?, log.into_bytes()]);
    }
    Ok(join(fields))
}

fn load(
    context: &Context,
    devices: &[Device],
    source: &str,
    flags: &str,
    entry: &[u8],
) -> Option<Program> {
    let fields = split(entry)?;
    if fields.len() != 2 * devices.len() {
        return None;
    }
    let binaries: Vec<_> = devices
        .iter()
        .zip(fields.iter().copied().step_by(2))
        .collect();
    let logs = fields.iter().skip(1).step_by(2);
    let origin = Origin {
        source: source.trim().to_owned(),
        logs: logs
            .map(|log| String::from_utf8_lossy(log).into())
            .collect(),
    };
    // SAFETY: the entry is whole, only this user can have written it, and its key says that these
    // drivers made it for these devices.
    let object = unsafe { ProgramObject::with_binaries(context, &binaries) };
    let built = object.map_err(BuildFailure::from).and_then(|mut object| {
        object.origin = Some(origin);
        object.build(flags)
    });
    built
        .inspect_err(|failure| tracing::info!(error = %failure.error, "the driver rejected a cached program"))
        .ok()
}
