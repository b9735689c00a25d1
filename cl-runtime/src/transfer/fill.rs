//! Fills memory with an element of any size.

use bytemuck::Pod;

use crate::error::Result;
use crate::exec::order::Access;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::memory::buffer::Buffer;
use crate::memory::buffer::region::Region;
use crate::memory::buffer::slice::Slice;
use crate::profile::Activity;

/// OpenCL fills with patterns of a power of two up to this many bytes.
const LARGEST_PATTERN: usize = 128;

/// Other elements start from a run of about this many bytes, made on the host.
const SEED_BYTES: usize = 64 << 10;

impl Queue {
    /// Sets every element of `target` to `value`. It does not block.
    pub fn fill<T: Pod>(&self, target: &mut Slice<T>, value: T) -> Result<()> {
        match target.region() {
            Some(region) => self.fill_region(region, bytemuck::bytes_of(&value)),
            None => Ok(()),
        }
    }

    /// `region` must hold a whole number of `element`s.
    pub(crate) fn fill_region(&self, region: &Region, element: &[u8]) -> Result<()> {
        let limit = self.device().platform().quirks().fill_limit();
        let size = pattern_size(element, region.offset() | region.bytes());
        let Some(size) = size.filter(|_| region.offset() + region.bytes() <= limit) else {
            return self.fill_by_doubling(region, element);
        };
        let pattern: [u8; LARGEST_PATTERN] = std::array::from_fn(|at| element[at % element.len()]);
        self.submit(
            Activity::transfer("fill", region.bytes()),
            [region.touch(Access::Write)],
            Completion::Detached,
            |command| {
                command.fill(
                    region.root().handle(),
                    &pattern[..size],
                    region.offset(),
                    region.bytes(),
                )
            },
        )?;
        Ok(())
    }

    /// Copies a seed to the start, then what is filled so far onto what is not.
    fn fill_by_doubling(&self, region: &Region, element: &[u8]) -> Result<()> {
        let total = region.bytes();
        let seed = element.repeat(SEED_BYTES.min(total).div_ceil(element.len()));
        let source = Buffer::builder(&self.context).upload(&seed)?;
        (source.region().iter()).try_for_each(|source| self.copy_region(region, source))?;
        self.repeat_start(region, seed.len())
    }

    /// Repeats the first `done` bytes of `region` over the rest.
    pub(crate) fn repeat_start(&self, region: &Region, mut done: usize) -> Result<()> {
        let total = region.bytes();
        while let Some(filled) = region.part(0..done)
            && let Some(next) = region.part(done..total.min(done.saturating_mul(2)))
        {
            self.copy_region(&next, &filled)?;
            done += next.bytes();
        }
        Ok(())
    }
}

/// The size of a pattern that repeats `element`, and that divides `extent`, if there is one.
fn pattern_size(element: &[u8], extent: usize) -> Option<usize> {
    // Word-sized patterns are the ones that drivers fill fastest.
    [4, 8, 16, 32, 64, LARGEST_PATTERN, 2, 1]
        .into_iter()
        .find(|&size| {
            let repeats = size.is_multiple_of(element.len())
                || element.len().is_multiple_of(size)
                    && element.chunks(size).all(|chunk| chunk == &element[..size]);
            repeats && extent.is_multiple_of(size)
        })
}
