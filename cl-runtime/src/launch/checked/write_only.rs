//! Keeps memory that kernels may only write from a kernel that reads it.

use super::{CheckedKernel, OnDevice};
use crate::error::{Result, refuse};

impl CheckedKernel {
    /// Refuses if the kernel may read the argument at `position`, which is `KernelAccess::WriteOnly`.
    #[inline(never)]
    pub(super) fn check_unread(&self, kernel: &OnDevice, position: usize) -> Result<()> {
        if let Some(reason) = kernel.reads[position].get_or_init(|| kernel.checked.reads(position))
        {
            refuse!(
                InvalidArgument,
                "argument `{}` of kernel `{}` was made with `KernelAccess::WriteOnly`, but {}",
                self.entry.parameters[position].name,
                self.entry.name,
                self.source.text.listing.describe(reason)
            );
        }
        Ok(())
    }
}
