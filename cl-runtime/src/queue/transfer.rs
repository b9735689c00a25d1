//! Creates buffers, and moves their contents to, from and within the device.

use bytemuck::Pod;

use super::Queue;
use super::order::Access;
use super::staging::Host;
use super::submit::{Command, Completion, enqueue};
use crate::buffer::{Allocation, Region, byte_size, zeroed_vec};
use crate::error::refuse;
use crate::pool::reclaiming;
use crate::profile::Activity;
use crate::{Buffer, Result, Slice};

/// A smaller upload is copied as its buffer is made, so it need not wait for the queue.
const SMALL_UPLOAD: usize = 64 << 10;

impl Queue {
    /// A new buffer that holds a copy of `data`. It may wait for the queue's earlier commands.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        // A user event may be holding this queue, and the builder needs none.
        if self.context.raw().may_hold() {
            return Buffer::builder(&self.context).upload(data);
        }
        if size_of_val(data) >= SMALL_UPLOAD
            && let Some(buffer) = self.overwritten(data.len(), |new| self.write(new, data))?
        {
            return Ok(buffer);
        }
        Buffer::create(&self.context, data.len(), |_| {
            let activity = Activity::transfer("write", size_of_val(data));
            self.context.timed(activity, || {
                Allocation::copy_of(&self.context, bytemuck::cast_slice(data))
            })
        })
    }

    /// A new buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        if self.context.raw().may_hold() {
            return Buffer::builder(&self.context).zeros(len);
        }
        if let Some(buffer) = self.overwritten(len, |new| self.fill(new, T::zeroed()))? {
            return Ok(buffer);
        }
        Allocation::check_size(&self.context, byte_size::<T>(len)?)?;
        self.upload(&zeroed_vec(len)?)
    }

    /// A buffer from the pool, if this queue can [initialize](Self::initializes) it. `overwrite`
    /// must replace all of its contents, on this queue.
    fn overwritten<T: Pod>(
        &self,
        len: usize,
        overwrite: impl Fn(&mut Slice<T>) -> Result<()>,
    ) -> Result<Option<Buffer<T>>> {
        let mut made = None;
        let is_initialized = self.initializes(|| {
            let take = |bytes| self.context.pool().take(self, bytes);
            let buffer = made.insert(Buffer::create(&self.context, len, take)?);
            // Some drivers allocate a buffer only when a command first uses it.
            reclaiming(|| overwrite(buffer)).inspect_err(|_| {
                if let Some(region) = buffer.region() {
                    region.root().keep_from_pool();
                }
            })
        })?;
        Ok(made.filter(|_| is_initialized))
    }

    /// Runs `write`, which gives new memory its contents on this queue, and says if it is sure to
    /// take effect. A user event could hold it back, or cancel it and leave the memory as found.
    pub(crate) fn initializes(&self, write: impl FnOnce() -> Result<()>) -> Result<bool> {
        if self.context.raw().may_cancel() {
            return Ok(false);
        }
        write()?;
        // Another thread may have made a user event meanwhile.
        Ok(!self.context.raw().may_cancel())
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
        match target.region() {
            Some(region) => reclaiming(|| self.write_region(region, bytemuck::cast_slice(data))),
            None => Ok(()),
        }
    }

    /// Copies `source` into `out`, which must be as long, once the commands that write it are done.
    pub fn read<T: Pod>(&self, source: &Slice<T>, out: &mut [T]) -> Result<()> {
        same_length("read", source.len(), out.len())?;
        match source.region() {
            Some(region) => reclaiming(|| self.read_region(region, bytemuck::cast_slice_mut(out))),
            None => Ok(()),
        }
    }

    /// `data` must be as long as `region`.
    pub(crate) fn write_region(&self, region: &Region, data: &[u8]) -> Result<()> {
        let touch = region.host_touch(Access::Write)?;
        if !self.staged(region, Host::Source(data))? {
            // SAFETY: the write blocks, so the driver is done with `data` before the borrow ends.
            let write = |command| unsafe { self.enqueue_write(command, region, 0, data) };
            self.submit(
                Activity::transfer("write", data.len()),
                [touch],
                Completion::Blocking,
                write,
            )?;
        }
        Ok(())
    }

    /// `out` must be as long as `region`.
    pub(crate) fn read_region(&self, region: &Region, out: &mut [u8]) -> Result<()> {
        let touch = region.host_touch(Access::Read)?;
        if !self.staged(region, Host::Target(out))? {
            // SAFETY: the read blocks, so the driver is done with `out` before the borrow ends.
            let read = |command| unsafe { self.enqueue_read(command, region, 0, out) };
            self.submit(
                Activity::transfer("read", region.bytes()),
                [touch],
                Completion::Blocking,
                read,
            )?;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `data` must fit in `region` from byte `at` on, and stay as it is until the command ends.
    pub(super) unsafe fn enqueue_write(
        &self,
        command: Command,
        region: &Region,
        at: usize,
        data: &[u8],
    ) -> Result<()> {
        let (memory, offset) = (region.root().raw(), region.offset() + at);
        // SAFETY: a region lies within its live allocation, and the caller vouches for `data`.
        unsafe {
            enqueue!(
                command,
                clEnqueueWriteBuffer(
                    self.as_raw(),
                    memory,
                    command.blocking,
                    offset,
                    data.len(),
                    data.as_ptr().cast()
                )
            )
        }
    }

    /// # Safety
    ///
    /// `out` must fit in `region` from byte `at` on, and be left alone until the command ends.
    pub(super) unsafe fn enqueue_read(
        &self,
        command: Command,
        region: &Region,
        at: usize,
        out: &mut [u8],
    ) -> Result<()> {
        let (memory, offset) = (region.root().raw(), region.offset() + at);
        // SAFETY: a region lies within its live allocation, and the caller vouches for `out`.
        unsafe {
            enqueue!(
                command,
                clEnqueueReadBuffer(
                    self.as_raw(),
                    memory,
                    command.blocking,
                    offset,
                    out.len(),
                    out.as_mut_ptr().cast()
                )
            )
        }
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
            Activity::transfer("copy", bytes),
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
