//! Moves memory ahead of its use.

use opencl_sys as sys;

use crate::error::Result;
use crate::exec::fault::flow::Flow;
use crate::exec::order::Access;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::memory::buffer::slice::Slice;
use crate::profile::Activity;

impl Queue {
    /// Starts to move the whole allocation of `memory` to this queue's device, which the driver
    /// would otherwise do at its first use there. It does not block.
    pub fn migrate<T>(&self, memory: &mut Slice<T>) -> Result<()> {
        self.migrate_with(memory, 0)
    }

    /// Starts to move the whole allocation of `memory` to the host. It does not block.
    pub fn migrate_to_host<T>(&self, memory: &mut Slice<T>) -> Result<()> {
        self.migrate_with(memory, sys::CL_MIGRATE_MEM_OBJECT_HOST)
    }

    fn migrate_with<T>(&self, memory: &mut Slice<T>, flags: u64) -> Result<()> {
        let Some(region) = memory.region() else {
            return Ok(());
        };
        // As a write, since no other command may use the memory meanwhile.
        self.submit(
            Activity::other("migrate"),
            [region.touch(Access::Write).with_flow(Flow::Untouched)],
            Completion::Detached,
            |command| {
                let memory = region.root().handle();
                command.migrate(memory, flags)
            },
        )?;
        Ok(())
    }
}
