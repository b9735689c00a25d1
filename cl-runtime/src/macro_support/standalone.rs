//! Safe launch for a source that is given at run time, which is how the printer is tested.

use std::sync::Arc;

use cl_syntax::{Access, AddressSpace, Input, Memory, Options, Std, TypeKind};

use crate::driver::failure::Failure;
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::launch::arg::Arg;
use crate::launch::checked::CheckedKernel;
use crate::launch::checked::source::{Lines, Source};
use crate::launch::entry::{Entry, Parameter};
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
        let reading = Options {
            std: Std::from_name(std).unwrap_or_default(),
            ..Options::default()
        };
        let unit = cl_syntax::parse(&[Input::text("source", text)], &reading, &Memory::default());
        if let Some(error) = unit.errors.first() {
            refuse!(InvalidInput, "{}", error.render(&unit.sources));
        }
        let tested = unit.tested_names();
        let tested: Vec<&str> = tested.iter().map(String::as_str).collect();
        let source = Arc::new(Source::new(
            context,
            text.into(),
            Lines::new([(1, "source", 1)].into()),
            std,
            options,
            &tested,
        ));
        let program = source
            .build("")
            .map_err(|failure| failure.into_error(str::to_owned))?;
        let parameter = |param: &cl_syntax::Param| Parameter {
            name: unit[param.name].to_owned().into(),
            constant: matches!(param.ty.kind, TypeKind::Pointer(to) if unit.types[to].qualifiers.space == Some(AddressSpace::Constant)),
            restrict: param.ty.qualifiers.is_restrict,
            read_write: param.ty.qualifiers.access == Some(Access::ReadWrite),
            ..Parameter::default()
        };
        let mut kernels = Vec::new();
        for kernel in &unit.kernels {
            let name = unit[kernel.name].to_owned();
            match Entry::new(
                &program,
                name.clone().into(),
                kernel.params.iter().map(parameter).collect(),
            ) {
                // An `#if` leaves it out on this device.
                Err(error) if error.is(Failure::NoSuchKernel) => {}
                entry => {
                    kernels.push((name, Self(CheckedKernel::new(entry?, source.clone(), None))))
                }
            }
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
