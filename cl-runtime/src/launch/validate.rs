//! Checks a launch's arguments against its device.

use super::{Launch, Parameter, Value};
use crate::Result;
use crate::buffer::Region;
use crate::error::refuse;
use crate::queue::order::{Access, Usage};

impl Launch<'_> {
    #[inline]
    pub(super) fn validate(&self) -> Result<()> {
        let kernel = &self.entry.name;
        if self.args.len() != self.entry.parameters.len() {
            refuse!(
                InvalidArgument,
                "kernel `{kernel}` takes {} arguments, not {}",
                self.entry.parameters.len(),
                self.args.len()
            );
        }
        let mut local_arguments: u128 = 0;
        for (index, (arg, parameter)) in self.args.iter().zip(&self.entry.parameters).enumerate() {
            match arg.0 {
                Value::Unset => refuse!(
                    InvalidArgument,
                    "argument `{}` of kernel `{kernel}` has not been set",
                    parameter.name
                ),
                Value::Bytes(_) | Value::Null => {}
                Value::Local {
                    count,
                    element_size,
                } => {
                    // Drivers pad each to its element's alignment, which divides its size.
                    let alignment = 1 << element_size.trailing_zeros();
                    let start = local_arguments
                        .min(u64::MAX.into())
                        .next_multiple_of(alignment);
                    local_arguments = start + count.max(1) as u128 * element_size as u128;
                }
                Value::Object(object, access) => {
                    self.check_usage(&object.usage, access, parameter)?
                }
                Value::Memory(region, access) => {
                    self.check_usage(region.root().usage(), access, parameter)?;
                    if region.offset() != 0 || region.is_shared() || parameter.constant {
                        self.check_region(index, region, access)?;
                    }
                }
            }
        }
        let (declared, limit) = (self.limits.local_memory, self.queue.device().local_memory());
        let total = local_arguments + u128::from(declared);
        if total > limit.into() {
            refuse!(
                TooLarge,
                "kernel `{kernel}` needs {total} bytes of local memory ({local_arguments} for its `Local` \
                 arguments and {declared} of its own), but this device has {limit}"
            );
        }
        Ok(())
    }

    #[inline]
    fn check_usage(&self, usage: &Usage, access: Access, parameter: &Parameter) -> Result<()> {
        if !usage.belongs_to(self.queue.context().domain()) {
            refuse!(
                WrongContext,
                "argument `{}` of kernel `{}` belongs to another context than the queue",
                parameter.name,
                self.entry.name
            );
        }
        let allowed = usage.permissions().kernel;
        if !allowed.allows(access) {
            refuse!(
                InvalidArgument,
                "argument `{}` of kernel `{}` is passed for {}, but was made with `KernelAccess::{allowed:?}`",
                parameter.name,
                self.entry.name,
                if access == Access::Read {
                    "reading"
                } else {
                    "writing"
                }
            );
        }
        Ok(())
    }

    fn check_region(&self, index: usize, region: &Region, access: Access) -> Result<()> {
        let (kernel, parameters, device) = (
            &self.entry.name,
            &self.entry.parameters,
            self.queue.device(),
        );
        let Parameter {
            name,
            constant,
            restrict,
        } = &parameters[index];
        let (offset, multiple) = (region.offset(), device.view_alignment());
        if !offset.is_multiple_of(multiple) && !self.takes_allocation(index) {
            refuse!(
                InvalidArgument,
                "argument `{name}` of kernel `{kernel}` is a view that starts at byte {offset}, but this device needs \
                 a multiple of {multiple}; align it, or pass the whole buffer and an offset"
            );
        }
        let (bytes, limit) = (region.bytes(), device.max_constant_buffer());
        if *constant && bytes as u64 > limit {
            refuse!(
                TooLarge,
                "`constant` argument `{name}` of kernel `{kernel}` has {bytes} bytes, but this device allows {limit}"
            );
        }

        for (at, (arg, other)) in self.args.iter().zip(parameters).enumerate() {
            if let Value::Memory(alias, alias_access) = arg.0
                && at != index
                && alias.overlaps(region)
                && (access == Access::Write || alias_access == Access::Write)
            {
                if alias.offset() != offset {
                    refuse!(
                        InvalidArgument,
                        "arguments `{name}` and `{}` of kernel `{kernel}` overlap but start at different elements, \
                         which OpenCL leaves undefined; pass aliases of the whole and an offset",
                        other.name
                    );
                }
                let promise = match (restrict, constant) {
                    (true, _) => "restrict",
                    (_, true) => "constant",
                    _ => continue,
                };
                refuse!(
                    InvalidArgument,
                    "argument `{name}` of kernel `{kernel}` is `{promise}`, so it cannot share memory with `{}`",
                    other.name
                );
            }
        }
        Ok(())
    }
}
