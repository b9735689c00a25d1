//! Keeps built programs on disk, so that a later process loads them in place of compiling.
//!
//! Invariant: a program from the cache answers as a fresh one does, and any trouble with the cache
//! ends in a build from source.

mod key;
pub(crate) mod postponed;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use opencl_sys as sys;
use postponed::Postponed;

use super::Program;
use super::arguments::ArgInfo;
use super::object::{BuildFailure, ProgramObject};
use super::options::ARG_INFO;
use crate::device::Device;
use crate::disk_cache::entry::{join, split};
use crate::disk_cache::folder::Folder;
use crate::driver::failure::Failure;
use crate::error::Result;
use crate::exec::context::Context;

/// Which of a program's kernels the driver will be asked to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Launches {
    /// Its one kernel, at once.
    Certain,
    /// Any of them, or none.
    Unknown,
}

const RETRIES: usize = 2;

/// What a driver knows only of a program that it built from source.
pub(super) struct Origin {
    /// For each device.
    pub(super) logs: Vec<String>,
    /// The options that the driver reported for each device.
    pub(super) flags: Vec<String>,
    /// Each kernel's parameters, if the driver described them.
    pub(super) arguments: HashMap<String, Vec<ArgInfo>>,
    /// Each kernel's attributes, which OpenCL lets a driver forget in a binary.
    pub(super) attributes: HashMap<String, String>,
    /// Set if the entry held no binary.
    pub(super) postponed: Option<Postponed>,
}

/// Builds `source` for these `devices` of `context`, or loads what an earlier build left.
pub(super) fn build(
    context: &Context,
    devices: &[Device],
    source: &str,
    flags: &str,
    launches: Launches,
) -> Result<Program, BuildFailure> {
    let compile = || ProgramObject::with_source(context, devices, source)?.build(flags);
    let root = context.cache_folder();
    let Some((root, key)) =
        root.and_then(|root| Some((root, key::of(context, devices, source, flags)?)))
    else {
        return compile();
    };
    let has_binary =
        launches == Launches::Certain || !context.platform().quirks().binary_compiles_all;
    let key = join([&key[..], &[has_binary.into()]]);
    let folder = Folder::new(&root, "programs");
    if let Some(program) = folder
        .load(&key)
        .and_then(|entry| load(context, devices, source, flags, &entry, has_binary))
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
    if program
        .kernel_symbols()
        .is_ok_and(|names| !names.is_empty())
        && let Err(error) = folder.store(&key, || {
            entry(&program, has_binary, flags.contains(ARG_INFO), launches)
                .map_err(io::Error::other)
        })
    {
        tracing::info!(cache = %root.display(), %error, "a program could not be cached");
    }
    Ok(program)
}

/// Whether the compiler refused the source without finding an error in it.
fn is_unexplained(failure: &BuildFailure) -> bool {
    let has_error = |log: &str| log.to_ascii_lowercase().contains("error");
    failure.error.is(Failure::BuildFailed) && !failure.logs.iter().any(|(_, log)| has_error(log))
}

/// The kernels' parameters and attributes, which a binary may lose, then each device's binary, or
/// what stands for it, log and options.
fn entry(
    program: &Program,
    has_binary: bool,
    has_arg_info: bool,
    launches: Launches,
) -> Result<Vec<u8>> {
    let mut described = Vec::new();
    if has_arg_info {
        for name in program.kernel_symbols()? {
            if let (_, Some(all)) = ArgInfo::read_all(&program.create_kernel(&name)?)? {
                described.extend([name.into_bytes(), join(all.iter().map(ArgInfo::encode))]);
            }
        }
    }
    let mut attributes = Vec::new();
    if has_binary && launches == Launches::Unknown {
        for name in program.kernel_symbols()? {
            let text = (program.create_kernel(&name))
                .and_then(|kernel| kernel.info(sys::CL_KERNEL_ATTRIBUTES).text());
            // A kernel that only some of the devices have cannot be created.
            if let Ok(text) = text {
                attributes.extend([name, text]);
            }
        }
    }
    let mut fields = vec![join(described), join(attributes)];
    for device in program.devices() {
        // Making a binary can add to the log.
        let log = program.0.log(device)?;
        let body = match has_binary {
            true => program.binary(device)?,
            false => postponed::describe(program, device)?,
        };
        fields.extend([
            body,
            log.into_bytes(),
            program.build_flags(device)?.into_bytes(),
        ]);
    }
    Ok(join(fields))
}

fn decode_arguments(pair: &[&[u8]]) -> Option<(String, Vec<ArgInfo>)> {
    let [name, all] = *pair else { return None };
    let all = split(all)?.into_iter().map(ArgInfo::decode);
    Some((
        String::from_utf8(name.to_vec()).ok()?,
        all.collect::<Option<_>>()?,
    ))
}

fn load(
    context: &Context,
    devices: &[Device],
    source: &str,
    flags: &str,
    entry: &[u8],
    has_binary: bool,
) -> Option<Program> {
    let fields = split(entry)?;
    let ([described, attributes], fields) = fields.split_first_chunk()?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    if fields.len() != 3 * devices.len() {
        return None;
    }
    let bodies = fields.iter().copied().step_by(3);
    let texts = |place: usize| fields.chunks(3).map(|own| text(own[place])).collect();
    let mut origin = Origin {
        arguments: split(described)?
            .chunks(2)
            .map(decode_arguments)
            .collect::<Option<_>>()?,
        attributes: (split(attributes)?.chunks_exact(2))
            .map(|pair| (text(pair[0]), text(pair[1])))
            .collect(),
        logs: texts(1),
        flags: texts(2),
        postponed: None,
    };
    if !has_binary {
        origin.postponed = Some(Postponed::read(bodies, flags)?);
        let mut object = ProgramObject::with_source(context, devices, source).ok()?;
        object.origin = Some(origin);
        return Some(Program(Arc::new(object)));
    }
    let binaries: Vec<_> = devices.iter().zip(bodies).collect();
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
