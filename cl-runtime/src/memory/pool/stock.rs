//! Reuses the memory of buffers that are dropped while a command waits for a user event.
//!
//! OpenCL forbids releasing it then, and a program may always have one such event unset. A new
//! buffer must not depend on a queue that is held, so it gets its contents on a queue of ours.

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use super::PROBES;
use crate::driver::command::{Command, HostEnd, Place};
use crate::driver::handle::Handle;
use crate::error::Result;
use crate::exec::context::Context;
use crate::memory::buffer::allocation::Allocation;

/// Allocations by their flags and size, each list with the longest unseen first.
#[derive(Default)]
pub(super) struct Stock {
    by_kind: BTreeMap<(u64, usize), VecDeque<Allocation>>,
    bytes: usize,
}

impl Stock {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn put(&mut self, flags: u64, allocation: Allocation) {
        self.bytes += allocation.bytes();
        let list = self.by_kind.entry((flags, allocation.bytes())).or_default();
        list.push_back(allocation);
    }

    /// One of `bytes` whose commands have all ended.
    pub(super) fn take(&mut self, flags: u64, bytes: usize) -> Option<Allocation> {
        let list = self.by_kind.get_mut(&(flags, bytes))?;
        for _ in 0..list.len().min(PROBES) {
            if list[0].usage().is_finished() {
                self.bytes -= bytes;
                return list.pop_front();
            }
            list.rotate_left(1);
        }
        None
    }

    pub(super) fn take_all(&mut self) -> impl Iterator<Item = Allocation> + use<> {
        mem::take(self).by_kind.into_values().flatten()
    }
}

/// `bytes`, rounded up by at most a quarter to one of few sizes.
pub(super) fn size_class(bytes: usize) -> usize {
    let step = 1 << bytes.max(1).ilog2().saturating_sub(2);
    bytes.checked_next_multiple_of(step).unwrap_or(bytes)
}

/// What a new buffer starts with.
#[derive(Clone, Copy)]
pub(crate) enum Contents<'a> {
    Zeros,
    Copy(&'a [u8]),
}

/// A queue that never waits for an event.
pub(super) struct FreeQueue(Handle);

impl FreeQueue {
    pub(super) fn new(context: &Context) -> Result<Self> {
        (context.raw().create_queue(context.device().id(), 0)).map(Self)
    }

    /// Writes the start of `allocation`, which no command uses, or zeroes all of it, and waits for that.
    pub(super) fn set(&self, allocation: &Allocation, contents: Contents<'_>) -> Result<()> {
        let (command, memory, bytes) = (
            Command::on(&self.0),
            allocation.handle(),
            allocation.bytes(),
        );
        match contents {
            Contents::Zeros => command.fill(
                memory,
                if bytes.is_multiple_of(4) {
                    &[0; 4]
                } else {
                    &[0]
                },
                0,
                bytes,
            ),
            Contents::Copy(data) => {
                let (write, place) = (
                    Command {
                        blocking: true,
                        ..command
                    },
                    Place::Run {
                        offset: 0,
                        bytes: data.len(),
                    },
                );
                // SAFETY: the write blocks, so the driver is done with `data` before the borrow ends.
                unsafe { write.transfer(memory, place, HostEnd::Source(data.as_ptr())) }
            }
        }?;
        self.0.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn classes_are_few_and_waste_little() {
        let mut classes = std::collections::BTreeSet::new();
        for bytes in 1..=1 << 16 {
            let class = size_class(bytes);
            assert!(bytes <= class && class <= bytes + bytes / 4);
            assert_eq!(size_class(class), class);
            classes.insert(class);
        }
        assert!(classes.len() <= 4 * 16);
    }
}
