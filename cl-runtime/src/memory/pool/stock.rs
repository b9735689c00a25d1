//! Reuses the buffers and images that are dropped while a command waits for a user event.
//!
//! OpenCL forbids releasing them then, and a program may always have one such event unset. New
//! memory must not depend on a queue that is held, so it gets its contents on a queue of ours.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::mem;
use std::sync::Arc;

use super::PROBES;
use crate::driver::command::{Command, HostEnd, Place};
use crate::driver::handle::Handle;
use crate::error::Result;
use crate::exec::context::Context;
use crate::exec::order::Usage;
use crate::memory::buffer::allocation::Allocation;
use crate::memory::image::storage::Storage;

/// Memory that can be kept for reuse.
pub(super) trait Spare {
    fn bytes(&self) -> usize;
    fn usage(&self) -> &Usage;

    /// Whether nothing uses it any more.
    fn is_free(&self) -> bool {
        self.usage().is_finished()
    }
}

impl Spare for Allocation {
    fn bytes(&self) -> usize {
        self.bytes()
    }

    fn usage(&self) -> &Usage {
        self.usage()
    }
}

impl Spare for Arc<Storage> {
    fn bytes(&self) -> usize {
        self.description.bytes()
    }

    fn usage(&self) -> &Usage {
        &self.object.usage
    }

    fn is_free(&self) -> bool {
        // Its last owner lets go just after putting it here.
        Arc::strong_count(self) == 1 && self.usage().is_finished()
    }
}

/// Spares by their kind `K`, each list with the longest unseen first.
pub(super) struct Stock<K, S> {
    by_kind: HashMap<K, VecDeque<S>>,
    bytes: usize,
}

impl<K, S> Default for Stock<K, S> {
    fn default() -> Self {
        Self {
            by_kind: HashMap::new(),
            bytes: 0,
        }
    }
}

impl<K: Hash + Eq, S: Spare> Stock<K, S> {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn put(&mut self, kind: K, spare: S) {
        self.bytes += spare.bytes();
        self.by_kind.entry(kind).or_default().push_back(spare);
    }

    /// One whose commands have all ended.
    pub(super) fn take(&mut self, kind: K) -> Option<S> {
        let list = self.by_kind.get_mut(&kind)?;
        for _ in 0..list.len().min(PROBES) {
            if list[0].is_free() {
                self.bytes -= list[0].bytes();
                return list.pop_front();
            }
            list.rotate_left(1);
        }
        None
    }

    pub(super) fn take_all(&mut self) -> impl Iterator<Item = S> + use<K, S> {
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
pub(super) struct FreeQueue {
    queue: Handle,
    fill_limit: usize,
}

impl FreeQueue {
    pub(super) fn new(context: &Context) -> Result<Self> {
        Ok(Self {
            queue: context.raw().create_queue(context.device().id(), 0)?,
            fill_limit: context.platform().quirks().fill_limit(),
        })
    }

    /// Writes the start of `allocation`, which no command uses, or zeroes all of it, and waits for that.
    pub(super) fn set(&self, allocation: &Allocation, contents: Contents<'_>) -> Result<()> {
        let (memory, bytes) = (allocation.handle(), allocation.bytes());
        match contents {
            Contents::Zeros => {
                let width = if bytes.is_multiple_of(4) { 4 } else { 1 };
                let filled = bytes.min(self.fill_limit);
                Command::on(&self.queue).fill(memory, &[0; 4][..width], 0, filled)?;
                for start in (filled..bytes).step_by(filled) {
                    Command::on(&self.queue).copy(
                        (memory, 0),
                        (memory, start),
                        filled.min(bytes - start),
                    )?;
                }
                self.queue.finish()
            }
            Contents::Copy(data) => {
                let (offset, bytes) = (0, data.len());
                // SAFETY: the place is as long as `data`.
                unsafe { self.write(memory, Place::Run { offset, bytes }, data) }
            }
        }
    }

    /// Writes all of one mip level of `image`, which no command uses, and waits for that.
    pub(super) fn set_image(&self, image: &Storage, level: u32, pixels: &[u8]) -> Result<()> {
        let own = image.description.level(level);
        assert_eq!(pixels.len(), own.bytes());
        let place = Place::Pixels {
            area: own.cuboid(level, [0; 3], own.size),
            host: [0, 0],
        };
        // SAFETY: `pixels` is as long as the level.
        unsafe { self.write(&image.object.handle, place, pixels) }
    }

    /// # Safety
    ///
    /// `data` must hold all that `place` describes.
    unsafe fn write(&self, memory: &Handle, place: Place, data: &[u8]) -> Result<()> {
        let write = Command {
            blocking: true,
            ..Command::on(&self.queue)
        };
        // SAFETY: the write blocks, so the driver is done with `data` before the borrow ends.
        unsafe { write.transfer(memory, place, HostEnd::Source(data.as_ptr())) }?;
        self.queue.finish()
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
