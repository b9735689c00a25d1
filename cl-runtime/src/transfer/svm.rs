//! Gives new shared virtual memory its contents.

use bytemuck::Pod;

use crate::error::Result;
use crate::exec::queue::Queue;
use crate::memory::buffer::slice::Slice;
use crate::memory::svm::{Svm, SvmKind};

impl<T: Pod> Svm<T> {
    /// `len` elements whose bytes are all zero.
    pub fn zeros(queue: &Queue, kind: SvmKind, len: usize) -> Result<Self> {
        Self::initialized(queue, kind, len, |queue, memory| {
            queue.fill(memory, T::zeroed())
        })
    }

    /// A copy of `data`.
    pub fn upload(queue: &Queue, kind: SvmKind, data: &[T]) -> Result<Self> {
        Self::initialized(queue, kind, data.len(), |queue, memory| {
            queue.write(memory, data)
        })
    }

    fn initialized(
        queue: &Queue,
        kind: SvmKind,
        len: usize,
        write: impl Fn(&Queue, &mut Slice<T>) -> Result<()>,
    ) -> Result<Self> {
        let mut svm = Self::uninitialized(queue.context(), kind, len)?;
        if !queue.initializes(|| write(queue, &mut svm))? {
            let own = Queue::builder(queue.context())
                .device(queue.device())
                .build()?;
            write(&own, &mut svm)?;
            own.finish()?;
        }
        Ok(svm)
    }
}
