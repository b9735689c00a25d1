//! What the front end makes of a program's text on each device.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use cl_syntax::{Checked, Finding, Module, Options, Printed, Reason, State, Std, Unit, Violation};

use super::{OnDevices, macros};
use crate::device::Device;
use crate::error::fault::Fault;
use crate::error::{ErrorKind, Result, refuse};
use crate::exec::context::Context;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::launch::arg::Arg;
use crate::launch::entry::{Entry, Parameter};
use crate::memory::buffer::Buffer;
use crate::program::Program;
use crate::program::cache::Launches;
use crate::program::listing::Listing;
use crate::program::macros::basics;
use crate::program::object::BuildFailure;
use crate::program::options::ARG_INFO;
use crate::program::text::{FAST_MATH, Text};
use crate::range::NdRange;
use crate::sync::{Lazy, lock};

/// How often a source is read again because an answer of the driver's has uncovered another `#if`.
const READINGS: usize = 16;

impl Listing {
    /// The fault for a `violation` in the kernel `name`, which `describe` puts into words.
    pub(super) fn fault(
        &self,
        name: &str,
        mut violation: Violation,
        describe: impl FnOnce(&Violation) -> String,
    ) -> Fault {
        let place = self.place(&violation.file, violation.line);
        (violation.file, violation.line) = (place.file.clone(), place.line);
        let message = format!("kernel `{name}` {}", describe(&violation));
        let (kind, place) = (ErrorKind::OutOfBounds, (&*place.file, place.line));
        Fault::new(kind, name, place, violation.work_item, message)
    }

    /// The fault for a `finding` in the kernel `name`, over a range of `dimensions`.
    pub(super) fn finding(&self, name: &str, mut finding: Finding, dimensions: usize) -> Fault {
        for line in finding.lines_mut() {
            let place = self.place(&line.file, line.number);
            (line.file, line.number) = (place.file, place.line);
        }
        let (line, message) = (&finding.line, finding.message(name, dimensions));
        let (kind, place) = (ErrorKind::Sanitizer, (&*line.file, line.number));
        Fault::new(kind, name, place, finding.work_item, message)
    }
}

/// A program keeps this, so it must not keep the program.
pub(crate) struct Source {
    context: Context,
    pub(super) text: Arc<Text>,
    /// For each device of the context.
    readings: Box<[Lazy<Reading>]>,
    /// What all `Kernel`s of one name share.
    kernels: Mutex<HashMap<String, OnDevices>>,
}

struct Reading {
    /// The source as the device's driver reads it, or what stops the front end there.
    module: Result<Mutex<Module>, String>,
    layout: Lazy<Result<Arc<State>, String>>,
    state: Lazy<Arc<SharedState>>,
}

/// The variables at program scope, which all variants of all kernels on one device share.
pub(super) struct SharedState {
    pub(super) layout: Arc<State>,
    pub(super) buffer: Buffer<u8>,
}

impl Source {
    /// That of `program`, or why the front end cannot read it.
    pub(crate) fn of(program: &Program) -> Result<&Arc<Self>, &str> {
        let context = program.context();
        program.made_of_text(|text| {
            Arc::new(Self {
                context: context.clone(),
                text: Arc::clone(text),
                readings: context.devices().iter().map(|_| Lazy::default()).collect(),
                kernels: Mutex::default(),
            })
        })
    }

    /// A place for what is known of a kernel on each device.
    pub(super) fn on_devices(&self) -> OnDevices {
        self.readings.iter().map(|_| Lazy::default()).collect()
    }

    /// [`on_devices`](Self::on_devices), but the same for all who ask for `name`.
    pub(super) fn shared_on_devices(&self, name: &str) -> OnDevices {
        let mut kernels = lock(&self.kernels);
        Arc::clone(
            kernels
                .entry(name.into())
                .or_insert_with(|| self.on_devices()),
        )
    }

    /// Whether its language has variables at program scope that can be written.
    #[inline]
    pub(super) fn may_have_state(&self) -> bool {
        self.text.std >= Std::Cl20
    }

    /// Builds a printed text. A compiler that takes every float to be finite may drop a guard after
    /// an infinity, so that assumption is left out.
    pub(super) fn build_printed(
        &self,
        device: &Device,
        name: &str,
        text: &str,
        launches: Launches,
    ) -> Result<Program> {
        let mut flags = format!("-cl-std={} -w", self.text.std.max(Std::Cl12).name());
        for flag in self
            .text
            .flags
            .split(' ')
            .filter(|flag| !flag.starts_with("-cl-std="))
        {
            flags += " ";
            flags += match flag {
                FAST_MATH => "-cl-unsafe-math-optimizations",
                "-cl-finite-math-only" | ARG_INFO | "-Werror" | "-w" => "",
                _ => flag,
            };
        }
        let build = || {
            Program::build_source(
                &self.context,
                std::slice::from_ref(device),
                text,
                flags.trim_end(),
                launches,
            )
        };
        self.context
            .timed_build(name, build)
            .map_err(BuildFailure::verbatim)
    }

    /// What `look` sees of the kernel `name` on the device at `index`, or why the front end does not
    /// find it there. `program` is the one that has this source.
    pub(crate) fn signature<T>(
        &self,
        program: &Program,
        index: usize,
        name: &str,
        look: impl FnOnce(&Unit, usize) -> T,
    ) -> Result<Result<T, String>> {
        let module = self.reading(program, index)?.module.as_ref();
        Ok(module.map_err(String::clone).and_then(|module| {
            let module = lock(module);
            let unit = module.unit();
            match unit
                .kernels
                .iter()
                .position(|kernel| &unit[kernel.name] == name)
            {
                Some(position) => Ok(look(unit, position)),
                None => Err("it is not in the source as the front end reads it".into()),
            }
        }))
    }

    /// The kernel of `entry` on the device at `index`, or why it has no safe launch there. `signature`
    /// is the fingerprint that its arguments are checked against.
    pub(super) fn kernel(
        &self,
        entry: &Entry,
        index: usize,
        signature: u64,
    ) -> Result<Result<Checked, String>> {
        let agreeing = |unit: &Unit, position: usize| {
            let kernel = &unit.kernels[position];
            let read = kernel
                .params
                .iter()
                .map(|param| Parameter::read(unit, param).constant);
            let is_same = signature == unit.fingerprint(kernel)
                && read.eq(entry.parameters.iter().map(|parameter| parameter.constant));
            is_same.then_some(position)
        };
        let reading = self.reading(&entry.program, index)?;
        let position = self.signature(&entry.program, index, &entry.name, agreeing)?;
        let checked = position.and_then(|position| {
            let position =
                position.ok_or("its signature is not the one that its arguments are for")?;
            let checked = lock(reading.module.as_ref()?).kernel(position);
            checked.map_err(|reason| self.text.listing.describe(&reason))
        });
        Ok(match checked {
            Ok(checked) if checked.has_state() => self.layout(reading)?.clone().map(|_| checked),
            checked => checked,
        })
    }

    fn reading(&self, program: &Program, index: usize) -> Result<&Reading> {
        self.readings[index].get_or_make(|| {
            Ok(Reading {
                module: self
                    .read(program, &self.context.devices()[index])?
                    .map(Mutex::new),
                layout: Lazy::default(),
                state: Lazy::default(),
            })
        })
    }

    fn read(&self, program: &Program, device: &Device) -> Result<Result<Module, String>> {
        let text = &*self.text;
        let ask = |names| macros::ask(&self.context, device, &text.flags, names);
        let mut known = text.expected.clone();
        if !known.is_empty() && macros::is_marked(program)? {
            known = ask(known.into_keys().collect())?;
        }
        let (inputs, options) = text.for_front_end();
        for _ in 0..READINGS {
            let mut device_macros = basics(device, text.std);
            device_macros.extend(known.clone());
            let options = Options {
                device_macros: device_macros.into_iter().collect(),
                narrow_addresses: device.address_bits() == 32,
                ..options.clone()
            };
            let unit = cl_syntax::parse(&inputs, &options, &text.headers);
            let mut unknown = unit.tested_names();
            unknown.retain(|name| !known.contains_key(name));
            if !unknown.is_empty() {
                known.extend(ask(unknown)?);
            } else if let Some(error) = unit.errors.first() {
                return Ok(Err(text
                    .listing
                    .describe(&Reason::new(error, &unit.sources))));
            } else {
                return Ok(Ok(Module::new(unit)));
            }
        }
        Ok(Err(format!(
            "its `#if`s on the driver's macros nest deeper than the limit of {READINGS}"
        )))
    }

    fn layout<'r>(&self, reading: &'r Reading) -> Result<&'r Result<Arc<State>, String>> {
        reading.layout.get_or_make(|| {
            let shared = |reason| {
                let cause = self.text.listing.describe(&reason);
                format!("it shares variables at program scope with a kernel that has none, because {cause}")
            };
            let module = reading.module.as_ref().map_err(String::clone);
            Ok(module.and_then(|module| lock(module).state().map(Arc::new).map_err(shared)))
        })
    }

    /// The variables at program scope on the device at `index`, with their first values.
    pub(super) fn state(&self, program: &Program, index: usize) -> Result<Arc<SharedState>> {
        let (reading, device) = (
            self.reading(program, index)?,
            &self.context.devices()[index],
        );
        let state = reading.state.get_or_make(|| {
            let layout = match self.layout(reading)? {
                Ok(layout) => layout.clone(),
                Err(cause) => refuse!(Unsupported, "{cause}"),
            };
            let queue = Queue::builder(&self.context).device(device).build()?;
            let buffer = queue.zeros(usize::try_from(layout.bytes).unwrap_or(usize::MAX))?;
            if let Some(text) = &layout.initializer {
                let program = self.build_printed(
                    device,
                    "variables at program scope",
                    text,
                    Launches::Certain,
                )?;
                // SAFETY: the initialiser takes the buffer, which is ours, and stays within it.
                unsafe { run_once(&queue, &program, Printed::ENTRY, &buffer) }?;
            }
            queue.finish()?;
            Ok(Arc::new(SharedState { layout, buffer }))
        });
        state.cloned()
    }
}

/// Runs one work-item of a kernel of ours.
///
/// # Safety
///
/// The kernel must take one `global` pointer and stay within `buffer`, which nothing else may use.
pub(super) unsafe fn run_once(
    queue: &Queue,
    program: &Program,
    name: &'static str,
    buffer: &Buffer<u8>,
) -> Result<()> {
    let parameter = Parameter {
        name: "out".into(),
        ..Parameter::default()
    };
    let entry = Entry::new(program, name.into(), vec![parameter])?;
    let range = NdRange::new(1).local(1);
    // SAFETY: the caller's promise is the same.
    unsafe { entry.launch(queue, range, &[Arg::write(buffer)], Completion::Detached) }.map(drop)
}
