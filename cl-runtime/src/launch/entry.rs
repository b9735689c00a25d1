//! One kernel of a built program, with all that a launch needs to know of it.

use std::borrow::Cow;
use std::sync::Mutex;

use cl_syntax::{Access, AddressSpace, Param, Qualifiers, TypeKind, Unit};

use super::bind::Bound;
use super::split::Grouping;
use crate::device::Device;
use crate::driver::failure::Failure;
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

impl Parameter {
    /// `param` as the front end has read it.
    pub(crate) fn read(unit: &Unit, param: &Param) -> Self {
        let own = param.ty.qualifiers;
        let pointee = match param.ty.kind {
            TypeKind::Pointer(to) => unit.types[to].qualifiers,
            _ => Qualifiers::NONE,
        };
        let is_image = matches!(param.ty.kind, TypeKind::Image(_));
        Self {
            name: unit[param.name].to_owned().into(),
            constant: pointee.space == Some(AddressSpace::Constant),
            restrict: own.is_restrict,
            read_write: is_image && own.access == Some(Access::ReadWrite),
            is_input: pointee.is_read_only()
                || is_image && own.access.is_none_or(|access| access == Access::ReadOnly),
            is_unknown: false,
        }
    }
}

pub(crate) struct Entry {
    /// Made by its first launch, if the program is yet to be built.
    handle: Lazy<Handle>,
    /// Its name in the program.
    pub(super) symbol: Cow<'static, str>,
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
    /// Creates the kernel `name`. If there is none, that is [`Failure::NoSuchKernel`].
    pub(crate) fn new(
        program: &Program,
        name: Cow<'static, str>,
        parameters: Vec<Parameter>,
    ) -> Result<Self> {
        let found = match Self::of_symbol(program, name.clone()) {
            Err(error) if error.is(Failure::NoSuchKernel) => {
                Self::of_symbol(program, program.renamed(&name).ok_or(error)?.into())
            }
            found => found,
        };
        Ok(Self {
            name,
            parameters,
            ..found?
        })
    }

    fn of_symbol(program: &Program, symbol: Cow<'static, str>) -> Result<Self> {
        match program.remembered_limits(&symbol)? {
            Some(limits) => Ok(Self::assemble(program, Lazy::default(), symbol, limits)),
            None => Self::from_handle(program, program.create_kernel(&symbol)?, symbol),
        }
    }

    /// `handle` must be the kernel that the driver calls `symbol` in `program`. It has no parameters yet.
    pub(crate) fn from_handle(
        program: &Program,
        handle: Handle,
        symbol: Cow<'static, str>,
    ) -> Result<Self> {
        let limits: Vec<_> = (program.devices().iter())
            .map(|device| read_limits(&handle, device))
            .collect::<Result<_>>()?;
        Ok(Self::assemble(program, handle.into(), symbol, &limits))
    }

    /// `limits` are for each device of `program`.
    fn assemble(
        program: &Program,
        handle: Lazy<Handle>,
        symbol: Cow<'static, str>,
        limits: &[KernelLimits],
    ) -> Self {
        let on = |device| Some(limits[program.devices().iter().position(|own| own == device)?]);
        let limits = program.context().devices().iter().map(on).collect();
        Self {
            handle,
            name: program.users_name(&symbol).to_owned().into(),
            symbol,
            arguments: Mutex::default(),
            parameters: Vec::new(),
            may_split: false,
            takes_indirect: false,
            read_write_formats: Mutex::default(),
            grouping: Grouping::default(),
            limits,
            program: program.clone(),
        }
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
