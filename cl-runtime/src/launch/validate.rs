//! Checks a launch's arguments against its device.

use std::ptr;
use std::sync::Arc;

use super::Launch;
use super::arg::{Arg, Value};
use super::entry::Parameter;
use crate::error::{Result, refuse};
use crate::exec::access::KernelAccess;
use crate::exec::order::{Access, Usage};
use crate::memory::buffer::region::Region;
use crate::memory::image::format::ImageFormat;
use crate::memory::object::Shape;
use crate::sync::lock;

impl Launch<'_> {
    #[inline]
    pub(super) fn validate(&self) -> Result<()> {
        let kernel = &self.entry.name;
        let (given, wanted) = (self.args.len(), self.entry.parameters.len());
        if given != wanted && !(given > wanted && self.entry.takes_indirect) {
            refuse!(
                InvalidArgument,
                "kernel `{kernel}` takes {wanted} arguments, not {given}"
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
                // PoCL aborts on it.
                Value::Bytes([]) => refuse!(
                    InvalidArgument,
                    "argument `{}` of kernel `{kernel}` has no bytes, which OpenCL does not allow",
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
                    self.check_usage(&object.usage, access, parameter)?;
                    if parameter.read_write {
                        self.check_read_write(object.shape, parameter)?;
                    }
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

    /// Refuses memory that has been [lent](Usage::lend) since it was last borrowed.
    #[inline]
    pub(super) fn check_not_lent(&self) -> Result<()> {
        let is_lent = |arg: &Arg<'_>| arg.touch().is_some_and(|touch| touch.usage.is_lent());
        match self.args.iter().position(is_lent) {
            Some(index) => refuse!(
                Mapped,
                "argument `{}` has been lent to the host or to OpenGL since it was set; set it again",
                self.entry.parameters[index].name
            ),
            None => Ok(()),
        }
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
        let access = match allowed {
            KernelAccess::ReadWrite => return Ok(()),
            KernelAccess::WriteOnly if parameter.is_input || parameter.read_write => Access::Read,
            _ => access,
        };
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

    /// Refuses an image whose format a kernel cannot both read and write.
    fn check_read_write(&self, shape: Shape, parameter: &Parameter) -> Result<()> {
        let Shape::Image {
            kind,
            channel_order,
            channel_type,
            ..
        } = shape
        else {
            return Ok(());
        };
        let format = ImageFormat::from_codes([channel_order, channel_type]);
        let mut known = lock(&self.entry.read_write_formats);
        if !known.contains(&(kind, format)) {
            let (name, kernel) = (&parameter.name, &self.entry.name);
            let checked = self.queue.context().check_read_write(kind, format);
            checked.map_err(|error| {
                error.about(format_args!("argument `{name}` of kernel `{kernel}`"))
            })?;
            known.push((kind, format));
        }
        Ok(())
    }

    /// Refuses to write imported memory that the kernel gets through two buffer objects. Its driver
    /// need not keep those consistent, even where they do not overlap.
    #[cold]
    fn check_import(&self, index: usize, region: &Region, access: Access) -> Result<()> {
        let part = |index, region| self.bound_part(index, region).map(ptr::from_ref);
        let parameters = &self.entry.parameters;
        for (at, (arg, other)) in self.args.iter().zip(parameters).enumerate() {
            if let Value::Memory(sibling, sibling_access) = arg.0
                && Arc::ptr_eq(sibling.root(), region.root())
                && (access == Access::Write || sibling_access == Access::Write)
                && part(at, sibling) != part(index, region)
            {
                refuse!(
                    Unsupported,
                    "arguments `{}` and `{}` of kernel `{}` need separate sub-buffers of imported memory, and one is \
                     written; give them to `global` parameters of `launch`, or pass aliases of the whole and an offset",
                    parameters[index].name,
                    other.name,
                    self.entry.name
                );
            }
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
            ..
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
        if region.root().sub_buffers().is_import() {
            self.check_import(index, region, access)?;
        }
        Ok(())
    }
}
