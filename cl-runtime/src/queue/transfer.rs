//! Creates buffers, and moves their contents to, from and within the device.

use bytemuck::Pod;

use super::Queue;
use super::order::Access;
use super::submit::{Completion, enqueue};
use crate::buffer::{Allocation, Region, byte_size, zeroed_vec};
use crate::error::refuse;
use crate::{Buffer, Result, Slice};

impl Queue {
    /// A new buffer that holds a copy of `data`.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        Buffer::create(&self.context, data.len(), |_| {
            Allocation::copy_of(&self.context, bytemuck::cast_slice(data))
        })
    }

    /// A new buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        if self.context.raw().had_user_events() {
            // A failed user event could cancel a fill, and leave the memory as it was found.
            Allocation::check_size(&self.context, byte_size::<T>(len)?)?;
            return self.upload(&zeroed_vec(len)?);
        }
        let mut buffer = Buffer::create(&self.context, len, |bytes| {
            Allocation::uninitialized(&self.context, bytes)
        })?;
        self.fill(&mut buffer, T::zeroed())?;
        Ok(buffer)
    }

    /// Copies `source` into a new `Vec`, once the commands that write it are done.
    pub fn download<T: Pod>(&self, source: &Slice<T>) -> Result<Vec<T>> {
        let mut data = zeroed_vec(source.len())?;
        self.read(source, &mut data)?;
        Ok(data)
    }

    /// Copies `data` into `target`, which must be as long. `data` is free again on return.
    pub fn write<T: Pod>(&self, target: &mut Slice<T>, data: &[T]) -> Result<()> {
        same_length("write", data.len(), target.len())?;
        let Some(region) = target.region() else {
            return Ok(());
        };
        self.submit(
            [region.touch(Access::Write)],
            Completion::Blocking,
            |command| {
                let (memory, host) = (region.root().raw(), data.as_ptr().cast());
                // SAFETY: the region lies within its allocation and is as long as `data`. The write
                // blocks, so the driver is done with `data` before the borrow ends.
                unsafe {
                    enqueue!(
                        command,
                        clEnqueueWriteBuffer(
                            self.as_raw(),
                            memory,
                            command.blocking,
                            region.offset(),
                            region.bytes(),
                            host
                        )
                    )
                }
            },
        )?;
        Ok(())
    }

    /// Copies `source` into `out`, which must be as long, once the commands that write it are done.
    pub fn read<T: Pod>(&self, source: &Slice<T>, out: &mut [T]) -> Result<()> {
        same_length("read", source.len(), out.len())?;
        let Some(region) = source.region() else {
            return Ok(());
        };
        self.submit(
            [region.touch(Access::Read)],
            Completion::Blocking,
            |command| {
                let (memory, host) = (region.root().raw(), out.as_mut_ptr().cast());
                // SAFETY: the region lies within its allocation and is as long as `out`, which is borrowed
                // exclusively until the blocking read is done. `T: Pod` makes any bit pattern valid.
                unsafe {
                    enqueue!(
                        command,
                        clEnqueueReadBuffer(
                            self.as_raw(),
                            memory,
                            command.blocking,
                            region.offset(),
                            region.bytes(),
                            host
                        )
                    )
                }
            },
        )?;
        Ok(())
    }

    /// Copies `source` into `target`, which must be as long, on the device. It does not block.
    pub fn copy<T: Pod>(&self, target: &mut Slice<T>, source: &Slice<T>) -> Result<()> {
        same_length("copy", source.len(), target.len())?;
        match (target.region(), source.region()) {
            (Some(target), Some(source)) => self.copy_region(target, source),
            _ => Ok(()),
        }
    }

    /// Copies `source` over the start of `target`, which must be no shorter.
    pub(crate) fn copy_region(&self, target: &Region, source: &Region) -> Result<()> {
        if target.overlaps(source) {
            refuse!(
                InvalidInput,
                "cannot copy between overlapping parts of one buffer; copy through another"
            );
        }
        let bytes = source.bytes().min(target.bytes());
        self.submit(
            [source.touch(Access::Read), target.touch(Access::Write)],
            Completion::Detached,
            |command| {
                let (from, to) = (source.root().raw(), target.root().raw());
                // SAFETY: both regions lie within their allocations, hold `bytes` and do not overlap.
                unsafe {
                    enqueue!(
                        command,
                        clEnqueueCopyBuffer(
                            self.as_raw(),
                            from,
                            to,
                            source.offset(),
                            target.offset(),
                            bytes
                        )
                    )
                }
            },
        )?;
        Ok(())
    }
}

/// Refuses a transfer whose two sides differ in length.
pub(crate) fn same_length(verb: &str, from: usize, to: usize) -> Result<()> {
    if from != to {
        refuse!(
            LengthMismatch,
            "cannot {verb} {from} elements into {to}; take a `view` or a slice of the longer side"
        );
    }
    Ok(())
}
