//! Creates buffers, and moves their contents to, from and within the device.

use std::ops::RangeInclusive;
use std::slice;

use bytemuck::Pod;

use super::route::{Host, Route};
use crate::error::{Result, refuse};
use crate::exec::order::Access;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::memory::buffer::allocation::Allocation;
use crate::memory::buffer::region::Region;
use crate::memory::buffer::slice::Slice;
use crate::memory::buffer::{Buffer, byte_size, zeroed_vec};
use crate::memory::pool::reclaiming;
use crate::profile::Activity;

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
                Allocation::copy_of(
                    &self.context,
                    opencl_sys::CL_MEM_READ_WRITE,
                    bytemuck::cast_slice(data),
                )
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

    /// A new buffer of `len` elements for a kernel or a transfer to overwrite.
    ///
    /// It spares the fill of [`zeros`](Self::zeros) where it can. So it holds either zeros, or what a
    /// dropped buffer of this context held.
    pub fn for_overwrite<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = byte_size::<T>(len)?;
        let used = self.context.pool().find(self, bytes);
        // A cancelled fill would have left memory in the pool as the driver gave it.
        match used.filter(|_| !self.context.raw().may_cancel()) {
            Some(used) => Buffer::create(&self.context, len, |_| Ok(used)).map(|mut buffer| {
                buffer.clear_fault();
                buffer
            }),
            None => self.zeros(len),
        }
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
            Some(region) => self.transfer_region(region, Host::Source(bytemuck::cast_slice(data))),
            None => Ok(()),
        }
    }

    /// Copies `source` into `out`, which must be as long, once the commands that write it are done.
    pub fn read<T: Pod>(&self, source: &Slice<T>, out: &mut [T]) -> Result<()> {
        same_length("read", source.len(), out.len())?;
        match source.region() {
            Some(region) => {
                self.transfer_region(region, Host::Target(bytemuck::cast_slice_mut(out)))
            }
            None => Ok(()),
        }
    }

    /// The element at `index` of `source`, once the commands that write it are done. Each call waits
    /// for the device, so [`read`](Self::read) is far faster for many.
    pub fn read_at<T: Pod>(&self, source: &Slice<T>, index: usize) -> Result<T> {
        let mut element = T::zeroed();
        let view = source.view(one_of(source, index)?)?;
        self.read(&view, slice::from_mut(&mut element))?;
        Ok(element)
    }

    /// Sets the element at `index` of `target`, as [`write`](Self::write) would.
    pub fn write_at<T: Pod>(&self, target: &mut Slice<T>, index: usize, element: T) -> Result<()> {
        let mut view = target.view_mut(one_of(target, index)?)?;
        self.write(&mut view, &[element])
    }

    /// Moves all of `region` to or from `host`, which must be as long, and waits for that.
    pub(crate) fn transfer_region(&self, region: &Region, mut host: Host<'_>) -> Result<()> {
        let route = Route::run(region, host.access())?;
        // Some drivers allocate a buffer only when a command first uses it.
        reclaiming(|| match self.staged(region, &route, host.again())? {
            true => Ok(()),
            false => self.transfer(&route, host.again()),
        })
    }

    /// Copies `source` into `target`, which must be as long, on the device. It does not block.
    pub fn copy<T: Pod>(&self, target: &mut Slice<T>, source: &Slice<T>) -> Result<()> {
        same_length("copy", source.len(), target.len())?;
        match (target.region(), source.region()) {
            (Some(target), Some(source)) => self.copy_region(target, source),
            _ => Ok(()),
        }
    }

    /// A new buffer that holds a copy of `source`, made on the device. It does not block. The copy has
    /// no access flags, whatever `source` has.
    pub fn duplicate<T: Pod>(&self, source: &Slice<T>) -> Result<Buffer<T>> {
        let copy = |new: &mut Slice<T>| self.copy(new, source);
        if !self.context.raw().may_hold()
            && let Some(buffer) = self.overwritten(source.len(), copy)?
        {
            return Ok(buffer);
        }
        let mut buffer = self.zeros(source.len())?;
        copy(&mut buffer)?;
        Ok(buffer)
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
            |command| command.copy(source.in_driver(), target.in_driver(), bytes),
        )?;
        Ok(())
    }
}

/// The range of just the element at `index`, if `slice` has one.
fn one_of<T: Pod>(slice: &Slice<T>, index: usize) -> Result<RangeInclusive<usize>> {
    let len = slice.len();
    if index >= len {
        refuse!(
            OutOfBounds,
            "the index {index} is not within {len} elements"
        );
    }
    Ok(index..=index)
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
