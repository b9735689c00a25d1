//! One kernel of a built program, with all that a launch needs to know of it.

use std::borrow::Cow;
use std::sync::Mutex;

use opencl_sys as sys;

use super::bind::Bound;
use super::split::Grouping;
use crate::driver::info::query;
use crate::driver::{Handle, Kind, c_string, create};
use crate::error::refuse;
use crate::{Context, Device, ImageFormat, ImageKind, Program, Result};

/// What a kernel allows and uses on one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelLimits {
    /// The most work-items in one of its groups.
    pub max_group_size: usize,
    /// Groups run best at a multiple of this many work-items.
    pub preferred_group_multiple: usize,
    /// The group size that `reqd_work_group_size` fixes, if any.
    pub required_group_size: Option<[usize; 3]>,
    /// The bytes of local memory that it declares, not counting `local` parameters.
    pub local_memory: u64,
    /// The least bytes of private memory that each work-item uses.
    pub private_memory: u64,
}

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
    pub(crate) handle: Handle,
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
    /// Creates the kernel `name`. If there is none, the status is `CL_INVALID_KERNEL_NAME`.
    pub(crate) fn new(
        program: &Program,
        name: Cow<'static, str>,
        parameters: Vec<Parameter>,
    ) -> Result<Self> {
        let c_name = c_string("the kernel's name", &name)?;
        // SAFETY: the program is live, the name is a C string, and the new kernel is ours.
        let handle = unsafe {
            let raw = create!(clCreateKernel(program.as_raw(), c_name.as_ptr()));
            Handle::own(
                program.context().raw(),
                Kind::Kernel,
                raw.map_err(|error| error.about(format_args!("kernel `{name}`")))?,
            )
        };
        Self::from_handle(program, handle, name, parameters)
    }

    /// `handle` must be a kernel of `program`.
    pub(crate) fn from_handle(
        program: &Program,
        handle: Handle,
        name: Cow<'static, str>,
        parameters: Vec<Parameter>,
    ) -> Result<Self> {
        let limits = |device| {
            program
                .devices()
                .contains(device)
                .then(|| read_limits(&handle, device))
                .transpose()
        };
        let limits = program
            .context()
            .devices()
            .iter()
            .map(limits)
            .collect::<Result<_>>()?;
        Ok(Self {
            handle,
            arguments: Mutex::default(),
            name,
            parameters,
            may_split: false,
            takes_indirect: false,
            read_write_formats: Mutex::default(),
            grouping: Grouping::default(),
            limits,
            program: program.clone(),
        })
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

fn read_limits(kernel: &Handle, device: &Device) -> Result<KernelLimits> {
    // SAFETY: both objects outlive the query.
    let ask = |key| unsafe { query!(clGetKernelWorkGroupInfo(kernel.raw(), device.as_raw(), key)) };
    let required: [usize; 3] = ask(sys::CL_KERNEL_COMPILE_WORK_GROUP_SIZE).value()?;
    Ok(KernelLimits {
        max_group_size: ask(sys::CL_KERNEL_WORK_GROUP_SIZE).value()?,
        preferred_group_multiple: ask(sys::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).value()?,
        required_group_size: (!required.contains(&0)).then_some(required),
        local_memory: ask(sys::CL_KERNEL_LOCAL_MEM_SIZE).value()?,
        private_memory: ask(sys::CL_KERNEL_PRIVATE_MEM_SIZE).value()?,
    })
}
