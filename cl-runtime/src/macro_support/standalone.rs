//! Launches with arguments whose types are erased, and in ways that only tests of the printer need.

use cl_syntax::Unit;

use crate::device::version::Version;
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::launch::arg::Arg;
use crate::launch::checked::CheckedKernel;
use crate::launch::checked::source::Source;
use crate::launch::entry::{Entry, Parameter};
use crate::program::Program;
use crate::program::options::BuildOptions;
use crate::range::NdRange;

/// A kernel outside any generated module. Faults name its file as `source`.
pub struct Standalone(CheckedKernel);

impl Standalone {
    /// Builds `text`, which includes no header, and gives its kernels by name. `std` is as
    /// `-cl-std=` takes it.
    pub fn all(
        context: &Context,
        text: &str,
        std: &str,
        options: &BuildOptions,
    ) -> Result<Vec<(String, Self)>> {
        let std = cl_syntax::Std::from_name(std).unwrap_or_default() as u16;
        let builder = Program::builder(context).named_source("source", text);
        let version = Version::new((std / 100).into(), (std / 10 % 10).into());
        let program = builder.language(version).options(options).build()?;
        let look = |unit: &Unit, position: usize| {
            let kernel = &unit.kernels[position];
            let parameters = kernel
                .params
                .iter()
                .map(|param| Parameter::read(unit, param));
            (unit.fingerprint(kernel), parameters.collect())
        };
        let source = match Source::of(&program) {
            Ok(source) => source,
            Err(cause) => refuse!(InvalidInput, "{cause}"),
        };
        let mut kernels = Vec::new();
        for name in program.kernel_names()? {
            let (signature, parameters) = match source.signature(&program, 0, &name, look)? {
                Ok(read) => read,
                Err(cause) => refuse!(InvalidInput, "kernel `{name}`: {cause}"),
            };
            let entry = Entry::new(&program, name.clone().into(), parameters)?;
            kernels.push((name, Self(CheckedKernel::new(entry, source, signature))));
        }
        Ok(kernels)
    }

    /// Refuses what [`launch`](Self::launch) would, and enqueues nothing. Otherwise tells whether
    /// the variant that would run has guards.
    pub fn check(&self, queue: &Queue, range: NdRange, args: &[Arg<'_>]) -> Result<bool> {
        self.0
            .admit(queue, range, args, |launch| Ok(launch.guards.is_some()))
    }

    /// Enqueues the printed kernel, unless a work-item is sure to fault.
    ///
    /// # Safety
    ///
    /// Each argument must have its parameter's type, and be held exclusively if it is written.
    pub unsafe fn launch(&self, queue: &Queue, range: NdRange, args: &[Arg<'_>]) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.0.launch(queue, range, args, Completion::Detached) }.map(drop)
    }

    /// Whether the proof settles all of this launch that does not depend on data.
    pub fn is_proved(&self, queue: &Queue, range: NdRange, args: &[Arg<'_>]) -> Result<bool> {
        self.0.is_proved(queue, range, args)
    }

    /// Enqueues the printed kernel with every guard, whatever could be proved or refused.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch), and a group's private memory must fit the device.
    pub unsafe fn launch_guarded(
        &self,
        queue: &Queue,
        range: NdRange,
        args: &[Arg<'_>],
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.0.launch_guarded(queue, range, args) }
    }

    /// Enqueues the kernel as it is written.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch), and the kernel must stay within its arguments.
    pub unsafe fn launch_unchecked(
        &self,
        queue: &Queue,
        range: NdRange,
        args: &[Arg<'_>],
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe {
            self.0
                .launch_unchecked(queue, range, args, Completion::Detached)
        }
        .map(drop)
    }
}
