//! The borrowed form of all linear device memory.

use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::{fmt, ptr};

use bytemuck::Pod;

use super::region::Region;
use super::view::{View, ViewMut};
use super::{element_count, element_size};
use crate::error::{Result, refuse};
use crate::exec::access::{HostAccess, KernelAccess, Permissions};

/// A run of elements in device memory: what buffers, views and shared virtual memory deref to.
///
/// Kernels and transfers take `&Slice<T>` for what they read and `&mut Slice<T>` for what they
/// write. Like `[T]` it is unsized, so `mem::swap` cannot move one out of its owner.
#[repr(transparent)]
pub struct Slice<T> {
    element: PhantomData<T>,
    /// One region, or none for an empty slice.
    region: [Region],
}

impl<T> Slice<T> {
    #[inline]
    pub(crate) fn new(region: &Option<Region>) -> &Self {
        // SAFETY: `Slice<T>` is a transparent wrapper of `[Region]`.
        unsafe { &*(ptr::from_ref(region.as_slice()) as *const Self) }
    }

    #[inline]
    pub(crate) fn new_mut(region: &mut Option<Region>) -> &mut Self {
        Self::wrap_mut(region.as_mut_slice())
    }

    #[inline]
    fn wrap_mut(region: &mut [Region]) -> &mut Self {
        // SAFETY: `Slice<T>` is a transparent wrapper of `[Region]`.
        unsafe { &mut *(ptr::from_mut(region) as *mut Self) }
    }

    /// The argument for a pointer that the kernel should see as `NULL`. It has no elements, and any
    /// other empty slice is passed the same way.
    pub fn null<'a>() -> &'a mut Self {
        Self::wrap_mut(&mut [])
    }

    #[inline]
    pub(crate) fn region(&self) -> Option<&Region> {
        self.region.first()
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.byte_len() / element_size::<T>()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.region.is_empty()
    }

    /// Its size in bytes.
    #[inline]
    pub fn byte_len(&self) -> usize {
        self.region().map_or(0, Region::bytes)
    }

    /// What kernels may do with it.
    pub fn kernel_access(&self) -> KernelAccess {
        self.permissions().kernel
    }

    /// What the host may do with it.
    pub fn host_access(&self) -> HostAccess {
        self.permissions().host
    }

    fn permissions(&self) -> Permissions {
        self.region().map_or_else(Permissions::default, |region| {
            region.root().usage().permissions()
        })
    }

    pub(crate) fn describe(&self, owner: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{owner}<{}>[{}]", std::any::type_name::<T>(), self.len())
    }
}

impl<T: Pod> Slice<T> {
    /// The elements in `range`.
    ///
    /// Transfers take a view at any offset. A kernel takes one that starts at a multiple of
    /// [`Device::view_alignment`](crate::Device::view_alignment) bytes.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        Ok(View::new(self.part(self.resolve(range)?)))
    }

    /// The elements in `range`, for writing.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        Ok(ViewMut::new(self.part(self.resolve(range)?)))
    }

    /// The elements before `middle` and those from it on, both for writing.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        let (left, right) = (self.resolve(..middle)?, middle..self.len());
        Ok((self.shared_part(left), self.shared_part(right)))
    }

    /// `N` views of all of it, to pass one buffer for several parameters of a kernel that works in
    /// place: `let [mut to, from] = buffer.aliases();`. Overlapping arguments must start at the same
    /// element, and a `restrict` parameter refuses them.
    pub fn aliases<const N: usize>(&mut self) -> [ViewMut<'_, T>; N] {
        std::array::from_fn(|_| self.shared_part(0..self.len()))
    }

    /// The same memory as elements of another type, which must fill it exactly.
    pub fn cast<U: Pod>(&self) -> Result<View<'_, U>> {
        element_count::<U>(self.byte_len())?;
        Ok(View::new(self.part(0..self.len())))
    }

    /// The same memory as elements of another type, for writing.
    pub fn cast_mut<U: Pod>(&mut self) -> Result<ViewMut<'_, U>> {
        element_count::<U>(self.byte_len())?;
        Ok(ViewMut::new(self.part(0..self.len())))
    }

    /// The same memory as bytes, as a `void*` parameter takes it.
    pub fn as_bytes(&self) -> View<'_, u8> {
        View::new(self.part(0..self.len()))
    }

    /// The same memory as bytes, for writing.
    pub fn as_bytes_mut(&mut self) -> ViewMut<'_, u8> {
        ViewMut::new(self.part(0..self.len()))
    }

    fn part(&self, range: Range<usize>) -> Option<Region> {
        self.region()?
            .part(range.start * size_of::<T>()..range.end * size_of::<T>())
    }

    /// Only for callers that hold `&mut self`.
    fn shared_part(&self, range: Range<usize>) -> ViewMut<'_, T> {
        ViewMut::new(self.part(range).map(Region::into_shared))
    }

    fn resolve(&self, range: impl RangeBounds<usize>) -> Result<Range<usize>> {
        let len = self.len();
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            refuse!(
                OutOfBounds,
                "the range {start}..{end} is not within {len} elements"
            );
        }
        Ok(start..end)
    }
}

impl<T> fmt::Debug for Slice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe("Slice", f)
    }
}
