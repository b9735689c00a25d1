//! Keeps `constant` arguments within the device's limits.
//!
//! OpenCL limits the size of each. Only some drivers also limit their sum, or hold to the count that
//! they state, so those two are left to the driver, and its refusal is explained.

use super::Launch;
use super::arg::Value;
use crate::driver::failure::Failure;
use crate::error::{Error, ErrorKind};
use crate::exec::order::Access;
use crate::memory::buffer::region::Region;

impl Launch<'_> {
    /// Whether the driver may take the argument at `index` as `constant` memory.
    #[inline]
    pub(super) fn may_be_constant(&self, index: usize) -> bool {
        let parameter = &self.entry.parameters[index];
        parameter.constant
            || parameter.is_unknown
                && matches!(self.args[index].0, Value::Memory(region, Access::Read)
                    if region.bytes() as u64 <= self.queue.device().max_constant_buffer())
    }

    /// The memory that may be `constant`, by its parameter's name.
    fn constants(&self) -> impl Iterator<Item = (&str, &Region)> {
        let named = self.entry.parameters.iter().zip(self.args).enumerate();
        named.filter_map(|(index, (parameter, arg))| match arg.0 {
            Value::Memory(region, _) if self.may_be_constant(index) => {
                Some((&*parameter.name, region))
            }
            _ => None,
        })
    }

    /// Whether the `constant` arguments fit even if each is given its whole allocation.
    pub(super) fn constant_roots_fit(&self) -> bool {
        let sizes = self.constants().map(|(_, region)| region.root().bytes());
        sizes.fold(0, usize::saturating_add) as u64 <= self.queue.device().max_constant_buffer()
    }

    /// The driver's `error` for this launch, or the limit on `constant` arguments that it stands for.
    #[cold]
    pub(super) fn blame_constants(&self, error: Error) -> Error {
        let codes = [Failure::OutOfResources, Failure::InvalidArguments];
        if !codes.iter().any(|&code| error.is(code)) {
            return error;
        }
        let (device, parameters) = (self.queue.device(), &self.entry.parameters);
        let (room, most) = (device.max_constant_buffer(), device.max_constant_args());
        let count = parameters.iter().filter(|each| each.constant).count();
        let total: u64 = self.constants().map(|(_, each)| each.bytes() as u64).sum();
        let cause = if count > most as usize {
            format!("it has {count} `constant` parameters, but this device allows {most}")
        } else if count > 0 && total > room {
            let describe = |(name, each): (_, &Region)| format!("`{name}` has {}", each.bytes());
            let sizes: Vec<_> = self.constants().map(describe).collect();
            format!(
                "its `constant` arguments have {total} bytes together ({}), but this device allows {room}",
                sizes.join(", ")
            )
        } else {
            return error;
        };
        let message = format!("{cause}; make some `global const`");
        Error::new(ErrorKind::TooLarge, message).with_status(error.status())
    }
}
