//! Compiling and linking apart.

use std::ffi::{CStr, c_void};
use std::fmt;
use std::sync::Arc;

use super::object::{BuildFailure, ProgramObject};
use super::options::BuildOptions;
use super::{Program, adopt};
use crate::device::{Device, ids};
use crate::driver::failure::Failure;
use crate::driver::program::c_string;
use crate::error::message::BuildMessage;
use crate::error::{Result, refuse};
use crate::exec::context::Context;

/// Compiled code that is yet to be [linked](Program::link): one source, or a library of several.
///
/// [`ProgramBuilder::compile`](crate::ProgramBuilder::compile) makes one. Clones are the same code.
#[derive(Clone)]
pub struct CompiledProgram(Arc<ProgramObject>);

impl Program {
    /// Links `parts`, for the devices that all of them are compiled for.
    pub fn link(parts: &[&CompiledProgram]) -> Result<Self> {
        Self::link_with(parts, &BuildOptions::new())
    }

    /// [`link`](Self::link) with options. A linker takes `fast_math`, `finite_math`, `inexact_math`,
    /// `no_signed_zeros`, `denormals_are_zero` and raw ones. It may apply them to every part but a
    /// [`library`](CompiledProgram::library), or to none, as on PoCL.
    pub fn link_with(parts: &[&CompiledProgram], options: &BuildOptions) -> Result<Self> {
        let rejects =
            |part: &&CompiledProgram| part.context().platform().quirks().rejects_link_options;
        let flags = options.link_flags(parts.iter().any(rejects))?;
        let flags = c_string("the link options", &flags)?;
        let flags = Some(flags.as_c_str()).filter(|flags| !flags.is_empty());
        link(parts, flags).map(|object| Self(Arc::new(object)))
    }
}

impl CompiledProgram {
    /// Joins `parts` into a library, which may still lack functions that it calls.
    pub fn library(parts: &[&Self]) -> Result<Self> {
        link(parts, Some(c"-create-library")).map(|object| Self(Arc::new(object)))
    }

    /// A [`library`](Self::library) whose code the options of [`Program::link_with`] may change.
    pub fn library_for_link_options(parts: &[&Self]) -> Result<Self> {
        let flags = c"-create-library -enable-link-options";
        link(parts, Some(flags)).map(|object| Self(Arc::new(object)))
    }

    /// Loads what [`binary`](Self::binary) gave, for each listed device.
    ///
    /// # Safety
    ///
    /// As for [`Program::from_binaries`].
    pub unsafe fn from_binaries(context: &Context, binaries: &[(&Device, &[u8])]) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let object = unsafe { ProgramObject::with_binaries(context, binaries) }?;
        Ok(Self(Arc::new(object)))
    }

    /// Wraps a `cl_program` that is compiled, or a library. The caller keeps its own reference.
    ///
    /// # Safety
    ///
    /// As for [`Program::from_raw`].
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let object = unsafe { adopt(raw) }?;
        Ok(Self(Arc::new(object)))
    }

    /// The `cl_program`, valid while `self` lives.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.handle.raw()
    }

    /// The `cl_program` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        self.0.handle.retain_raw()
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// The devices that it is compiled for.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// What the compiler said for `device`, such as warnings, with places in your own texts.
    pub fn build_log(&self, device: &Device) -> Result<String> {
        Ok(self.0.read_log(device)?.text)
    }

    /// [`build_log`](Self::build_log) as data.
    pub fn build_messages(&self, device: &Device) -> Result<Vec<BuildMessage>> {
        Ok(self.0.read_log(device)?.messages)
    }

    /// What [`from_binaries`](Self::from_binaries) takes to load it on `device` again.
    pub fn binary(&self, device: &Device) -> Result<Vec<u8>> {
        self.0.binary(device)
    }
}

impl ProgramObject {
    pub(super) fn compile(
        self,
        flags: &str,
        headers: &[(String, ProgramObject)],
    ) -> Result<CompiledProgram> {
        let flags = self.compiler_flags(flags)?;
        let headers = (headers.iter())
            .map(|(name, header)| Ok((c_string("a header's name", name)?, &header.handle)));
        let headers = headers.collect::<Result<Vec<_>>>()?;
        let compiled = self.handle.compile(&ids(&self.devices), &flags, &headers);
        compiled.map_err(|error| self.failure(error).into_error(&self.given))?;
        Ok(CompiledProgram(Arc::new(self)))
    }
}

/// Empty `flags` would make PoCL drop the argument info that the parts have.
fn link(parts: &[&CompiledProgram], flags: Option<&CStr>) -> Result<ProgramObject> {
    let devices = common_devices(parts)?;
    let context = parts[0].context();
    let inputs: Vec<_> = parts.iter().map(|part| &part.0.handle).collect();
    let object = |handle| ProgramObject::new(context, &devices, handle);
    let failure = match context.raw().link(&ids(&devices), flags, &inputs) {
        Ok(handle) => return Ok(object(handle)),
        Err((error, Some(handle))) => object(handle).failure(error),
        Err((error, None)) if error.is(Failure::LinkFailed) => BuildFailure {
            error,
            logs: vec![(devices[0].clone(), String::new())],
        },
        Err((error, None)) => error.into(),
    };
    Err(failure.verbatim())
}

fn common_devices(parts: &[&CompiledProgram]) -> Result<Vec<Device>> {
    let Some(first) = parts.first() else {
        refuse!(InvalidInput, "linking needs at least one compiled program");
    };
    if parts.iter().any(|part| part.context() != first.context()) {
        refuse!(WrongContext, "cannot link programs of different contexts");
    }
    let mut devices = first.devices().to_vec();
    devices.retain(|device| parts.iter().all(|part| part.devices().contains(device)));
    if devices.is_empty() {
        refuse!(
            NoDevice,
            "cannot link programs that are compiled for different devices"
        );
    }
    if let Some(device) = devices.iter().find(|device| !device.has_linker()) {
        refuse!(Unsupported, "device `{}` has no linker", device.name());
    }
    Ok(devices)
}

impl fmt::Debug for CompiledProgram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.describe("CompiledProgram", f)
    }
}
