//! One kernel of a built program, with all that a launch needs to know of it.

use std::borrow::Cow;
use std::sync::Mutex;

use super::bind::Bound;
use super::split::Grouping;
use crate::device::Device;
use crate::driver::handle::Handle;
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::memory::image::format::ImageFormat;
use crate::memory::image::kind::ImageKind;
use crate::program::Program;
use crate::program::limits::{KernelLimits, read_limits};
use crate::sync::Lazy;

/// What a launch checks about one parameter.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parameter {
    pub(crate) name: Cow<'static, str>,
    /// Whether it points to `constant` memory, whose size the device limits.
    pub(crate) constant: bool,
    pub(crate) restrict: bool,
    /// Whether it is a `read_write` image.
    pub(crate) read_write: bool,
    /// Whether it is declared for reading, even if its argument comes by `&mut`.
    pub(crate) is_input: bool,
    /// Whether the driver has not described it.
    pub(crate) is_unknown: bool,
}

pub(crate) struct Entry {
    /// Made by its first launch, if the program is yet to be built.
    handle: Lazy<Handle>,
    /// Its name in the program.
    symbol: Cow<'static, str>,
    /// Held from setting the first argument until the kernel is enqueued, which copies them.
    pub(super) arguments: Mutex<Bound>,
    pub(crate) name: Cow<'static, str>,
    pub(crate) parameters: Vec<Parameter>,
    /// Whether it cannot tell how it is grouped: of its place, it asks only for `get_global_id`.
    pub(crate) may_split: bool,
    /// Whether a launch may have further arguments: shared memory that the kernel reaches by pointers.
    pub(crate) takes_indirect: bool,
    /// The images that its `read_write` parameters have been found to take.
    pub(super) read_write_formats: Mutex<Vec<(ImageKind, ImageFormat)>>,
    pub(super) grouping: Grouping,
    /// For each device of the context; `None` where the program is not built.
    limits: Vec<Option<KernelLimits>>,
    pub(crate) program: Program,
}

impl Entry {
    /// Creates the kernel `name`. If there is none, that is [`Failure::NoSuchKernel`](crate::driver::failure::Failure).
    pub(crate) fn new(
        program: &Program,
        name: Cow<'static, str>,
        parameters: Vec<Parameter>,
    ) -> Result<Self> {
        let Some(limits) = program.remembered_limits(&name)? else {
            return Self::from_handle(program, program.create_kernel(&name)?, name, parameters);
        };
        Ok(Self::assemble(
            program,
            Lazy::default(),
            name,
            parameters,
            limits,
        ))
    }

    /// `handle` must be a kernel of `program`.
    pub(crate) fn from_handle(
        program: &Program,
        handle: Handle,
        name: Cow<'static, str>,
        parameters: Vec<Parameter>,
    ) -> Result<Self> {
        let limits: Vec<_> = (program.devices().iter())
            .map(|device| read_limits(&handle, device))
            .collect::<Result<_>>()?;
        Ok(Self::assemble(
            program,
            Lazy::from(handle),
            name,
            parameters,
            &limits,
        ))
    }

    /// `limits` are for each device of `program`.
    fn assemble(
        program: &Program,
        handle: Lazy<Handle>,
        name: Cow<'static, str>,
        parameters: Vec<Parameter>,
        limits: &[KernelLimits],
    ) -> Self {
        let on = |device| Some(limits[program.devices().iter().position(|own| own == device)?]);
        let limits = program.context().devices().iter().map(on).collect();
        Self {
            handle,
            symbol: name.clone(),
            arguments: Mutex::default(),
            name,
            parameters,
            may_split: false,
            takes_indirect: false,
            read_write_formats: Mutex::default(),
            grouping: Grouping::default(),
            limits,
            program: program.clone(),
        }
    }

    /// The handle, which an entry that was made from one always has.
    pub(crate) fn made_handle(&self) -> Option<&Handle> {
        self.handle.get()
    }

    #[inline]
    pub(crate) fn handle(&self) -> Result<&Handle> {
        (self.handle).get_or_make(|| self.program.create_kernel(&self.symbol))
    }

    /// Lets launches skip the arguments that have not changed. Nothing else may set them from now
    /// on, so the handle must never leave this crate. It has `hidden` parameters after its own.
    pub(crate) fn remembering_arguments(mut self, hidden: usize) -> Self {
        self.arguments = Mutex::new(Bound::new(self.parameters.len() + hidden));
        self
    }

    #[inline]
    pub(crate) fn context(&self) -> &Context {
        self.program.context()
    }

    pub(crate) fn limits(&self, device: &Device) -> Result<KernelLimits> {
        self.limits_at(self.context().index_of(device)?).copied()
    }

    /// `index` is a device's place in the context.
    #[inline]
    pub(crate) fn limits_at(&self, index: usize) -> Result<&KernelLimits> {
        match &self.limits[index] {
            Some(limits) => Ok(limits),
            None => refuse!(
                Unsupported,
                "kernel `{}` was not built for device `{}`",
                self.name,
                self.context().devices()[index].name()
            ),
        }
    }
}
