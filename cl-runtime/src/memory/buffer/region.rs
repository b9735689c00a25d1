//! The byte ranges of allocations that slices stand for.

use std::ops::Range;
use std::sync::Arc;

use super::allocation::Allocation;
use super::sub_buffer::Lease;
use crate::driver::handle::Handle;
use crate::error::Result;
use crate::exec::order::{Access, Touch};
use crate::exec::span::Span;
use crate::sync::Lazy;

/// A range of an allocation. Invariant: it is not empty and lies within the allocation.
pub(crate) struct Region {
    /// Taken when a kernel first needs one for this region.
    sub_buffer: Lazy<Lease>,
    root: Arc<Allocation>,
    offset: usize,
    bytes: usize,
    /// Whether other `&mut` views of the root may be in use at the same time.
    shared: bool,
}

impl Region {
    pub(crate) fn whole(root: Arc<Allocation>) -> Self {
        Self {
            sub_buffer: Lazy::default(),
            bytes: root.bytes(),
            root,
            offset: 0,
            shared: false,
        }
    }

    /// The part at `range`, in bytes, unless that is empty or reaches outside.
    pub(crate) fn part(&self, range: Range<usize>) -> Option<Self> {
        (range.start < range.end && range.end <= self.bytes).then(|| Self {
            sub_buffer: Lazy::default(),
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
        let shared = self.shared || self.root.sub_buffers().is_keeping();
        Touch::new(self.root.usage(), access, shared, self.extent())
    }

    /// [`touch`](Self::touch) for a command that reads or writes it for the host.
    #[inline]
    pub(crate) fn host_touch(&self, access: Access) -> Result<Touch<'_>> {
        self.root.usage().permissions().host.check(access)?;
        Ok(self.touch(access))
    }

    /// Its buffer and its offset there, as a command takes them.
    pub(crate) fn in_driver(&self) -> (&Handle, usize) {
        (self.root.handle(), self.offset)
    }

    /// Whether it is all of its allocation.
    #[inline]
    pub(crate) fn is_whole(&self) -> bool {
        self.bytes == self.root.bytes()
    }

    /// A buffer of just its bytes. The offset must be a multiple of the device's `view_alignment`.
    pub(crate) fn sub_buffer(&self) -> Result<&Handle> {
        let make = || Lease::new(&self.root, self.offset..self.offset + self.bytes);
        self.sub_buffer.get_or_make(make).map(Lease::handle)
    }
}
