//! What a driver says that a kernel allows and uses.

use opencl_sys as sys;

use crate::device::Device;
use crate::driver::handle::Handle;
use crate::error::Result;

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

pub(crate) fn read_limits(kernel: &Handle, device: &Device) -> Result<KernelLimits> {
    let ask = |key| kernel.group_info(device.id(), key);
    let required: [usize; 3] = ask(sys::CL_KERNEL_COMPILE_WORK_GROUP_SIZE).value()?;
    Ok(KernelLimits {
        max_group_size: ask(sys::CL_KERNEL_WORK_GROUP_SIZE).value()?,
        preferred_group_multiple: ask(sys::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).value()?,
        required_group_size: (!required.contains(&0)).then_some(required),
        local_memory: ask(sys::CL_KERNEL_LOCAL_MEM_SIZE).value()?,
        private_memory: ask(sys::CL_KERNEL_PRIVATE_MEM_SIZE).value()?,
    })
}
