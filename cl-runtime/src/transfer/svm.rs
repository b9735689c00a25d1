//! Makes shared virtual memory, and gives it its contents.

use std::marker::PhantomData;

use bytemuck::Pod;

use crate::error::{Result, refuse};
use crate::exec::access::KernelAccess;
use crate::exec::queue::Queue;
use crate::memory::buffer::slice::Slice;
use crate::memory::pool::stock::Contents;
use crate::memory::svm::{Layout, Svm, SvmKind};

/// Makes an [`Svm`] with access flags or an alignment. Start with [`Svm::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SvmBuilder<'a, T> {
    queue: &'a Queue,
    layout: Layout,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Svm<T> {
    /// `len` elements whose bytes are all zero.
    pub fn zeros(queue: &Queue, kind: SvmKind, len: usize) -> Result<Self> {
        Self::builder(queue, kind).zeros(len)
    }

    /// A copy of `data`.
    pub fn upload(queue: &Queue, kind: SvmKind, data: &[T]) -> Result<Self> {
        Self::builder(queue, kind).upload(data)
    }

    /// Starts one with access flags or an alignment. `queue` gives it its contents.
    pub fn builder(queue: &Queue, kind: SvmKind) -> SvmBuilder<'_, T> {
        let layout = Layout {
            kind,
            access: KernelAccess::ReadWrite,
            alignment: align_of::<T>(),
        };
        SvmBuilder {
            queue,
            layout,
            element: PhantomData,
        }
    }
}

impl<T: Pod> SvmBuilder<'_, T> {
    /// What kernels may do with it.
    pub fn kernel_access(mut self, access: KernelAccess) -> Self {
        self.layout.access = access;
        self
    }

    /// Has its address be a multiple of `bytes`, a power of two. OpenCL gives no more than
    /// [`Device::view_alignment`](crate::Device::view_alignment), so more is an error.
    pub fn alignment(mut self, bytes: usize) -> Self {
        self.layout.alignment = bytes;
        self
    }

    /// `len` elements whose bytes are all zero.
    pub fn zeros(&self, len: usize) -> Result<Svm<T>> {
        self.build(len, Contents::Zeros, |queue, memory| {
            queue.fill(memory, T::zeroed())
        })
    }

    /// A copy of `data`.
    pub fn upload(&self, data: &[T]) -> Result<Svm<T>> {
        let contents = Contents::Copy(bytemuck::cast_slice(data));
        self.build(data.len(), contents, |queue, memory| {
            queue.write(memory, data)
        })
    }

    fn build(
        &self,
        len: usize,
        contents: Contents<'_>,
        write: impl Fn(&Queue, &mut Slice<T>) -> Result<()>,
    ) -> Result<Svm<T>> {
        let (queue, context, asked) = (self.queue, self.queue.context(), self.layout.alignment);
        if !asked.is_power_of_two() {
            refuse!(
                InvalidInput,
                "an alignment must be a power of two, not {asked}"
            );
        }
        if asked > context.view_alignment().max(align_of::<T>()) {
            refuse!(
                Unsupported,
                "shared virtual memory can be aligned to at most {} bytes here, not {asked}",
                context.view_alignment()
            );
        }
        let layout = Layout {
            alignment: asked.max(align_of::<T>()),
            ..self.layout
        };
        if context.raw().may_hold() && layout.is_usual(context) {
            return Svm::reusing(context, layout, len, contents);
        }
        let mut svm = Svm::uninitialized(context, layout, len)?;
        if !queue.initializes(|| write(queue, &mut svm))? {
            let own = Queue::builder(context).device(queue.device()).build()?;
            write(&own, &mut svm)?;
            own.finish()?;
        }
        Ok(svm)
    }
}
