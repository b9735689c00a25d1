//! Gives new shared virtual memory its contents.

use bytemuck::Pod;

use crate::error::Result;
use crate::exec::queue::Queue;
use crate::memory::buffer::slice::Slice;
use crate::memory::pool::stock::Contents;
use crate::memory::svm::{Svm, SvmKind};

impl<T: Pod> Svm<T> {
    /// `len` elements whose bytes are all zero.
    pub fn zeros(queue: &Queue, kind: SvmKind, len: usize) -> Result<Self> {
        Self::initialized(queue, kind, len, Contents::Zeros, |queue, memory| {
            queue.fill(memory, T::zeroed())
        })
    }

    /// A copy of `data`.
    pub fn upload(queue: &Queue, kind: SvmKind, data: &[T]) -> Result<Self> {
        let contents = Contents::Copy(bytemuck::cast_slice(data));
        Self::initialized(queue, kind, data.len(), contents, |queue, memory| {
            queue.write(memory, data)
        })
    }

    fn initialized(
        queue: &Queue,
        kind: SvmKind,
        len: usize,
        contents: Contents<'_>,
        write: impl Fn(&Queue, &mut Slice<T>) -> Result<()>,
    ) -> Result<Self> {
        let context = queue.context();
        if context.raw().may_hold() && align_of::<T>() <= context.view_alignment() {
            return Self::reusing(context, kind, len, contents);
        }
        let mut svm = Self::uninitialized(context, kind, len)?;
        if !queue.initializes(|| write(queue, &mut svm))? {
            let own = Queue::builder(context).device(queue.device()).build()?;
            write(&own, &mut svm)?;
            own.finish()?;
        }
        Ok(svm)
    }
}
