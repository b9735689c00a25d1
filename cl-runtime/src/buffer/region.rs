//! The byte ranges of allocations that slices stand for.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use opencl_sys as sys;

use super::Allocation;
use crate::Result;
use crate::driver::{Handle, Kind, Raw, create};
use crate::memory::Span;
use crate::queue::order::{Access, Touch};

/// A range of an allocation. Invariant: it is not empty and lies within the allocation.
pub(crate) struct Region {
    /// Made when the region is first bound to a kernel, and released before the root.
    sub_buffer: OnceLock<Handle>,
    root: Arc<Allocation>,
    offset: usize,
    bytes: usize,
    /// Whether other `&mut` views of the root may be in use at the same time.
    shared: bool,
}

impl Region {
    pub(crate) fn whole(root: Arc<Allocation>) -> Self {
        Self {
            sub_buffer: OnceLock::new(),
            bytes: root.bytes(),
            root,
            offset: 0,
            shared: false,
        }
    }

    /// The part at `range`, in bytes, unless that is empty or reaches outside.
    pub(crate) fn part(&self, range: Range<usize>) -> Option<Self> {
        (range.start < range.end && range.end <= self.bytes).then(|| Self {
            sub_buffer: OnceLock::new(),
            root: Arc::clone(&self.root),
            offset: self.offset + range.start,
            bytes: range.len(),
            shared: self.shared,
        })
    }

    /// The root, unless something else holds it too.
    pub(crate) fn into_root(self) -> Option<Allocation> {
        drop(self.sub_buffer);
        Arc::into_inner(self.root)
    }

    pub(crate) fn into_shared(self) -> Self {
        Self {
            shared: true,
            ..self
        }
    }

    #[inline]
    pub(crate) fn root(&self) -> &Arc<Allocation> {
        &self.root
    }

    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.offset
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    #[inline]
    pub(crate) fn is_shared(&self) -> bool {
        self.shared
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.root, &other.root)
            && self.offset < other.offset + other.bytes
            && other.offset < self.offset + self.bytes
    }

    #[inline]
    pub(crate) fn extent(&self) -> Span {
        Span::run(self.offset, self.bytes)
    }

    #[inline]
    pub(crate) fn touch(&self, access: Access) -> Touch<'_> {
        Touch::new(self.root.usage(), access, self.shared, self.extent())
    }

    /// [`touch`](Self::touch) for a command that reads or writes it for the host.
    #[inline]
    pub(crate) fn host_touch(&self, access: Access) -> Result<Touch<'_>> {
        self.root.usage().permissions().host.check(access)?;
        Ok(self.touch(access))
    }

    /// A buffer that starts where the region does. The offset must be a multiple of the device's
    /// `view_alignment`.
    #[inline]
    pub(crate) fn kernel_handle(&self) -> Result<Raw> {
        // A kernel must not get the root beside a sub-buffer of it.
        if self.offset == 0 && (!self.shared || self.bytes == self.root.bytes()) {
            Ok(self.root.raw())
        } else {
            self.sub_buffer()
        }
    }

    fn sub_buffer(&self) -> Result<Raw> {
        if let Some(handle) = self.sub_buffer.get() {
            return Ok(handle.raw());
        }
        let range = sys::cl_buffer_region {
            origin: self.offset,
            size: self.bytes,
        };
        // SAFETY: the root is a live buffer that holds `range`, and the new sub-buffer is ours.
        let handle = unsafe {
            let raw = create!(clCreateSubBuffer(
                self.root.raw(),
                0,
                sys::CL_BUFFER_CREATE_TYPE_REGION,
                (&raw const range).cast()
            ))?;
            Handle::own(self.root.handle().context(), Kind::Memory, raw)
        };
        Ok(self.sub_buffer.get_or_init(|| handle).raw())
    }
}
