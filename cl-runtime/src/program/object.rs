//! A `cl_program` in any state, and the logs of one that the compiler refused.

use std::ffi::CString;
use std::sync::Arc;
use std::{fmt, iter};

use opencl_sys as sys;

use super::Program;
use super::cache::Origin;
use super::cache::postponed::Postponed;
use super::hazard;
use super::log::{Given, Log};
use super::text::Text;
use crate::device::{Device, ids};
use crate::driver::failure::Failure;
use crate::driver::handle::{Handle, Raw};
use crate::driver::program::c_string;
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::exec::context::Context;
use crate::exec::queue::exit;
use crate::memory::buffer::zeroed_vec;
use crate::sync::Attachments;

pub(super) struct ProgramObject {
    pub(super) handle: Handle,
    /// Those that it is, or is about to be, built for: at least one, all of `context`.
    pub(super) devices: Vec<Device>,
    pub(super) context: Context,
    /// Only for a program from the cache.
    pub(super) origin: Option<Origin>,
    /// What its logs are about.
    pub(super) given: Given,
    /// Its OpenCL C, or why the front end cannot read that.
    pub(super) text: Result<Arc<Text>, String>,
    /// What the front end has made of that.
    pub(super) attachments: Attachments,
}

/// A build that the driver refused.
pub(crate) struct BuildFailure {
    pub(crate) error: Error,
    /// Each device whose build failed, with its log, which may be blank.
    pub(crate) logs: Vec<(Device, String)>,
}

impl ProgramObject {
    /// `handle` must be a program of `context`.
    pub(super) fn new(context: &Context, devices: &[Device], handle: Handle) -> Self {
        Self {
            handle,
            devices: devices.to_vec(),
            context: context.clone(),
            origin: None,
            given: Given::default(),
            text: Err(
                "its program is a binary, SPIR-V, built in, linked from parts or adopted".into(),
            ),
            attachments: Attachments::default(),
        }
    }

    pub(super) fn with_source(context: &Context, devices: &[Device], source: &str) -> Result<Self> {
        if let Some(device) = devices.iter().find(|device| !device.has_compiler()) {
            refuse!(
                Unsupported,
                "device `{}` has no compiler, so it takes only binaries",
                device.name()
            );
        }
        // Some drivers crash on an empty source.
        let source = if source.is_empty() { "\n" } else { source };
        let source = c_string("the source", &hazard::respell(source, &devices[0]))?;
        Ok(Self::new(
            context,
            devices,
            context.raw().create_program(&source)?,
        ))
    }

    /// `flags` as the compiler is to get them.
    pub(super) fn compiler_flags(&self, flags: &str) -> Result<CString> {
        let hides_images = |device: &Device| {
            device.platform().quirks().hides_image_functions && device.has_images()
        };
        let is_hidden = flags.contains("-cl-std=CL1.") && self.devices.iter().all(hides_images);
        let extra = if is_hidden {
            " -D__opencl_c_images=1"
        } else {
            ""
        };
        (self.devices.iter()).try_for_each(|device| hazard::check_language(flags, device))?;
        let is_taken =
            |flag: &&str| *flag != "-g" || !self.context.platform().quirks().rejects_debug_info;
        let flags = Vec::from_iter(flags.split(' ').filter(is_taken)).join(" ");
        c_string("the build options", &format!("{flags}{extra}"))
    }

    pub(super) fn build(self, flags: &str) -> Result<Program, BuildFailure> {
        self.run_compiler(flags)?;
        Ok(Program(Arc::new(self)))
    }

    /// What is known of it, if the cache has put its build off.
    pub(super) fn postponed(&self) -> Option<&Postponed> {
        self.origin.as_ref()?.postponed.as_ref()
    }

    pub(super) fn run_compiler(&self, flags: &str) -> Result<(), BuildFailure> {
        let flags = self.compiler_flags(flags)?;
        let built = self.handle.build(&ids(&self.devices), &flags);
        self.note_compiled();
        built.map_err(|error| self.failure(error))
    }

    /// Must follow whatever may have run a part of the driver's compiler for the first time.
    fn note_compiled(&self) {
        if self.context.platform().quirks().crashes_at_exit {
            exit::come_first();
        }
    }

    /// Collects the logs, whatever the error code: drivers differ in which they give.
    pub(super) fn failure(&self, error: Error) -> BuildFailure {
        let has_failed = |device: &&Device| !self.is_built_for(device).unwrap_or(false);
        let mut failed: Vec<_> = self.devices.iter().filter(has_failed).collect();
        if failed.is_empty() {
            failed.extend(&self.devices);
        }
        let log = |device: &Device| (device.clone(), self.log(device).unwrap_or_default());
        let mut logs: Vec<_> = failed.into_iter().map(log).collect();
        if error.kind() == ErrorKind::OutOfMemory {
            // The source is not at fault, so the error keeps its kind unless there is more to say.
            logs.retain(|(_, log)| !log.is_empty());
        }
        BuildFailure { error, logs }
    }

    pub(super) fn is_built_for(&self, device: &Device) -> Result<bool> {
        match self
            .handle
            .build_info(device.id(), sys::CL_PROGRAM_BUILD_STATUS)
            .value::<i32>()
        {
            Err(error) if error.is(Failure::InvalidDevice) => Ok(false),
            status => Ok(status? == sys::CL_BUILD_SUCCESS),
        }
    }

    pub(super) fn require_device(&self, device: &Device) -> Result<()> {
        self.context.index_of(device)?;
        if !self.devices.contains(device) {
            refuse!(
                InvalidInput,
                "the program is not built for device `{}`",
                device.name()
            );
        }
        Ok(())
    }

    /// What the compiler said for `device`, with places in the user's texts.
    pub(super) fn read_log(&self, device: &Device) -> Result<Log> {
        Ok(self.given.read(&self.log(device)?))
    }

    pub(super) fn log(&self, device: &Device) -> Result<String> {
        self.require_device(device)?;
        let place = self.devices.iter().position(|own| own == device);
        if let (Some(origin), Some(place)) = (&self.origin, place) {
            return Ok(origin.logs[place].clone());
        }
        self.handle
            .build_info(device.id(), sys::CL_PROGRAM_BUILD_LOG)
            .text()
    }

    pub(super) fn binary(&self, device: &Device) -> Result<Vec<u8>> {
        self.require_device(device)?;
        let listed = self.handle.info(sys::CL_PROGRAM_DEVICES).handles()?;
        let sizes: Vec<usize> = self.handle.info(sys::CL_PROGRAM_BINARY_SIZES).list()?;
        // Not every driver skips a null place, so each binary gets room.
        let mut binaries = sizes
            .into_iter()
            .map(zeroed_vec::<u8>)
            .collect::<Result<Vec<_>>>()?;
        // SAFETY: each has the size just reported, and the program is not built again.
        unsafe { self.handle.read_binaries(&mut binaries, listed.len()) }?;
        self.note_compiled();
        // PoCL keeps one binary for a device and all its sub-devices.
        let ours = |raw: &Raw| {
            self.devices
                .iter()
                .chain(self.context.devices())
                .find(|ours| ours.as_raw() == *raw)
        };
        let same_root = |raw: &Raw| ours(raw).map_or(*raw, root) == root(device);
        let exact = listed.iter().position(|&raw| raw == device.as_raw());
        let related = (0..listed.len()).filter(|&index| same_root(&listed[index]));
        let is_present =
            |&index: &usize| binaries.get(index).is_some_and(|binary| !binary.is_empty());
        match exact.into_iter().chain(related).find(is_present) {
            Some(index) => Ok(binaries.swap_remove(index)),
            None => refuse!(
                Unsupported,
                "the driver has no binary of this program for device `{}`",
                device.name()
            ),
        }
    }

    pub(super) fn describe(&self, owner: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(owner)
            .field("handle", &self.handle)
            .field("devices", &self.devices)
            .finish()
    }
}

fn root(device: &Device) -> Raw {
    let ancestors = iter::successors(Some(device), |device| device.parent());
    ancestors.last().unwrap_or(device).as_raw()
}

/// Refuses a list of devices that is empty, repeats one or leaves `context`.
pub(super) fn check_devices(context: &Context, devices: &[Device]) -> Result<()> {
    if devices.is_empty() {
        refuse!(NoDevice, "a program needs at least one device");
    }
    for (index, device) in devices.iter().enumerate() {
        context.index_of(device)?;
        if devices[..index].contains(device) {
            refuse!(InvalidInput, "device `{}` is listed twice", device.name());
        }
    }
    Ok(())
}

impl BuildFailure {
    /// The error to show, for a compiler that was `given` this.
    pub(crate) fn into_error(self, given: &Given) -> Error {
        if self.logs.is_empty() {
            return self.error;
        }
        let (mut reports, mut said) = (Vec::new(), Vec::new());
        for (device, log) in &self.logs {
            let (name, Log { text, messages }) = (device.name(), given.read(log));
            reports.push(match text.as_str() {
                "" => format!("the build failed on {name} with no log: {}", self.error),
                _ => format!("the build failed on {name}:\n{text}"),
            });
            if !said.contains(&messages) {
                said.push(messages);
            }
        }
        Error::new(ErrorKind::Build, reports.join("\n"))
            .with_status(self.error.status())
            .with_build(said.concat(), given.source())
    }

    /// The error to show, with the places as the driver wrote them.
    pub(crate) fn verbatim(self) -> Error {
        self.into_error(&Given::default())
    }
}

impl From<Error> for BuildFailure {
    fn from(error: Error) -> Self {
        Self {
            error,
            logs: Vec::new(),
        }
    }
}
