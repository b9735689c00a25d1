//! Tells the driver which shared virtual memory a kernel may reach by the pointers stored there.
//!
//! The kernel gets such memory as a buffer, or not at all. OpenCL makes its addresses valid only if
//! they are listed with `clSetKernelExecInfo`, and the list stays with the kernel.

use super::Launch;
use super::arg::Value;
use crate::error::Result;

impl Launch<'_> {
    /// Lists the shared memory among the arguments. `listed` is the kernel's last list.
    ///
    /// # Safety
    ///
    /// The entry's lock must be held.
    #[inline(never)]
    pub(super) unsafe fn list_shared_memory(&self, listed: &mut Vec<usize>) -> Result<()> {
        let kernel = self.entry.handle()?;
        // SAFETY: the lock is held, and each address is that of an argument's memory or the context's.
        let set = |addresses: &[usize]| unsafe { kernel.list_shared_memory(addresses) };
        listed.clear();
        listed.extend(self.args.iter().filter_map(|arg| match arg.0 {
            Value::Memory(region, _) => region.root().shared_address(),
            _ => None,
        }));
        if !listed.is_empty() {
            listed.sort_unstable();
            listed.dedup();
            return set(listed);
        }
        // The last list may name memory that is freed by now, and NVIDIA's driver crashes on that.
        // It also refuses an empty list, and crashes on a null address.
        let cleared = set(&[]).or_else(|_| set(&[self.queue.context().raw().spare_address()?]));
        cleared.inspect_err(|_| listed.push(0))
    }
}
