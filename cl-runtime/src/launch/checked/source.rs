//! A program's source, and what the front end makes of it on each device.

use std::sync::{Arc, Mutex};

use cl_syntax::{Checked, Input, Memory, Module, Options, Printed, Reason, State, Std, Violation};

use super::macros;
use super::macros::Macros;
use crate::device::Device;
use crate::error::fault::Fault;
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::launch::arg::Arg;
use crate::launch::entry::{Entry, Parameter};
use crate::memory::buffer::Buffer;
use crate::program::Program;
use crate::program::cache::Launches;
use crate::program::object::BuildFailure;
use crate::program::options::BuildOptions;
use crate::range::NdRange;
use crate::sync::{Lazy, lock};

/// How often a source is read again because an answer of the driver's has uncovered another `#if`.
const READINGS: usize = 16;

const FAST_MATH: &str = "-cl-fast-relaxed-math";

/// Where the lines of a source came from: runs that each start at a line, with a file and a line in it.
#[derive(Clone)]
pub(crate) struct Lines(Arc<[(u32, &'static str, u32)]>);

impl Lines {
    pub(crate) fn new(runs: Arc<[(u32, &'static str, u32)]>) -> Self {
        Self(runs)
    }

    fn locate(&self, line: u32) -> (&'static str, u32) {
        let run = self.0.iter().rfind(|run| run.0 <= line);
        run.map_or(("<param>", line), |&(start, file, first)| {
            (file, first + (line - start))
        })
    }

    /// The fault for a `violation` in the kernel `name`, which `describe` puts into words.
    pub(super) fn fault(
        &self,
        name: &str,
        mut violation: Violation,
        describe: impl FnOnce(&Violation) -> String,
    ) -> Fault {
        let (file, line) = self.locate(violation.line);
        (violation.file, violation.line) = (file.into(), line);
        let message = format!("kernel `{name}` {}", describe(&violation));
        Fault::new(
            name,
            file,
            line,
            violation.work_item.map(|id| id as usize),
            message,
        )
    }

    pub(super) fn describe(&self, reason: &Reason) -> String {
        match reason.place.as_ref().map(|place| self.locate(place.1)) {
            Some((file, line)) => format!("{} ({file}:{line})", reason.message),
            None => reason.message.clone(),
        }
    }
}

pub(crate) struct Source {
    context: Context,
    /// Self-contained, with its macros defined and its headers inlined.
    text: String,
    pub(super) lines: Lines,
    std: Std,
    flags: String,
    /// What the driver is expected to say of the names that the source tests.
    expected: Macros,
    /// For each device of the context.
    readings: Box<[Lazy<Reading>]>,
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
    /// `tested` are the names that an `#if` is known to test, and `std` is as `-cl-std=` takes it.
    pub(crate) fn new(
        context: &Context,
        text: String,
        lines: Lines,
        std: &str,
        options: &BuildOptions,
        tested: &[&str],
    ) -> Self {
        let (std, flags) = (Std::from_name(std).unwrap_or_default(), options.flags());
        let fast_math = flags.split(' ').any(|flag| flag == FAST_MATH);
        Self {
            expected: macros::expect(&context.devices()[0], std, fast_math, tested),
            readings: context.devices().iter().map(|_| Lazy::default()).collect(),
            context: context.clone(),
            text,
            lines,
            std,
            flags,
        }
    }

    /// How many lines [`build`](Self::build) puts before the text.
    pub(crate) fn added_lines(&self) -> u32 {
        macros::marker(&self.expected).matches('\n').count() as u32
    }

    /// Has the driver compile the user's own text, followed by `checks`.
    pub(crate) fn build(&self, checks: &str) -> Result<Program, BuildFailure> {
        let text = macros::marker(&self.expected) + &self.text + checks;
        Program::build_source(
            &self.context,
            self.context.devices(),
            &text,
            self.own_flags().trim_end(),
            Launches::Unknown,
        )
    }

    fn own_flags(&self) -> String {
        format!("-cl-std={} {}", self.std.name(), self.flags)
    }

    pub(super) fn has_fast_math(&self) -> bool {
        self.flags.split(' ').any(|flag| flag == FAST_MATH)
    }

    /// Whether its language has variables at program scope that can be written.
    #[inline]
    pub(super) fn may_have_state(&self) -> bool {
        self.std >= Std::Cl20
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
        let mut flags = format!("-cl-std={} -w", self.std.max(Std::Cl12).name());
        for flag in self.flags.split(' ') {
            flags += " ";
            flags += match flag {
                FAST_MATH => "-cl-unsafe-math-optimizations",
                "-cl-finite-math-only" | "-cl-kernel-arg-info" | "-Werror" | "-w" => "",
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
            .map_err(|failure| failure.into_error(str::to_owned))
    }

    /// The kernel `name` on the device at `index`, or why it has no safe launch there. `program` is
    /// what [`build`](Self::build) gave.
    pub(super) fn kernel(
        &self,
        program: &Program,
        index: usize,
        name: &str,
        signature: Option<u64>,
    ) -> Result<Result<Checked, String>> {
        let reading = self.reading(program, index)?;
        let checked = reading
            .module
            .as_ref()
            .map_err(String::clone)
            .and_then(|module| {
                let mut module = lock(module);
                let unit = module.unit();
                let position = unit
                    .kernels
                    .iter()
                    .position(|kernel| &unit[kernel.name] == name);
                let position =
                    position.ok_or("it is not in the source as the front end reads it")?;
                if signature
                    .is_some_and(|signature| signature != unit.fingerprint(&unit.kernels[position]))
                {
                    return Err("its signature is not that of its launcher".into());
                }
                module
                    .kernel(position)
                    .map_err(|reason| self.lines.describe(&reason))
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
        let mut known = self.expected.clone();
        if !known.is_empty() && macros::is_marked(program)? {
            known = macros::ask(
                &self.context,
                device,
                &self.own_flags(),
                known.into_keys().collect(),
            )?;
        }
        let inputs = [Input::text("source", &self.text)];
        for _ in 0..READINGS {
            let mut device_macros = macros::basics(device, self.std);
            device_macros.extend(known.clone());
            let options = Options {
                std: self.std,
                device_macros: device_macros.into_iter().collect(),
                narrow_addresses: device.address_bits() == 32,
                ..Options::default()
            };
            let unit = cl_syntax::parse(&inputs, &options, &Memory::default());
            let mut unknown = unit.tested_names();
            unknown.retain(|name| !known.contains_key(name));
            if !unknown.is_empty() {
                known.extend(macros::ask(
                    &self.context,
                    device,
                    &self.own_flags(),
                    unknown,
                )?);
            } else if let Some(error) = unit.errors.first() {
                return Ok(Err(self.lines.describe(&Reason::new(error, &unit.sources))));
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
                let cause = self.lines.describe(&reason);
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
