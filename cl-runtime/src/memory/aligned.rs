//! Host memory that starts on a page.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;

use super::buffer::{byte_size, zeroed_vec};
use crate::error::Result;

/// No system has smaller pages, and Windows has no others.
const SMALLEST_PAGE: usize = 4096;

fn page_size() -> usize {
    #[cfg(unix)]
    // SAFETY: `sysconf` takes any name.
    if let Ok(size) = usize::try_from(unsafe { libc::sysconf(libc::_SC_PAGESIZE) }) {
        return size.max(SMALLEST_PAGE);
    }
    SMALLEST_PAGE
}

/// An array in host memory that starts on one of the system's pages and shares none with anything
/// else, so that [`BufferBuilder::in_host_memory`](crate::BufferBuilder::in_host_memory) can use it
/// where it lies.
pub struct AlignedBox<T> {
    /// One page more than the elements need, so that whole pages lie within it.
    memory: Vec<u8>,
    elements: Range<usize>,
    element: PhantomData<T>,
}

impl<T> AlignedBox<T> {
    /// `memory` must have the [`room`] for `bytes`.
    fn within(memory: Vec<u8>, bytes: usize, page: usize) -> Self {
        let address = memory.as_ptr().addr();
        let start = address.next_multiple_of(page) - address;
        Self {
            memory,
            elements: start..start + bytes,
            element: PhantomData,
        }
    }
}

/// What holds `bytes` in whole pages, wherever it starts.
fn room(bytes: usize, page: usize) -> usize {
    bytes.next_multiple_of(page) + page
}

// Not derived, since the copy may lie elsewhere in its page.
impl<T: Clone> Clone for AlignedBox<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::within(vec![0; self.memory.len()], self.elements.len(), page_size());
        copy.memory[copy.elements.clone()].copy_from_slice(&self.memory[self.elements.clone()]);
        copy
    }
}

impl<T: Pod> AlignedBox<T> {
    /// `len` elements whose bytes are all zero.
    pub fn zeros(len: usize) -> Result<Self> {
        const {
            assert!(
                align_of::<T>() <= SMALLEST_PAGE,
                "the element needs more than a page's alignment"
            )
        };
        let (bytes, page) = (byte_size::<T>(len)?, page_size());
        Ok(Self::within(zeroed_vec(room(bytes, page))?, bytes, page))
    }

    /// A copy of `data`.
    pub fn from_slice(data: &[T]) -> Result<Self> {
        let mut copy = Self::zeros(data.len())?;
        copy.copy_from_slice(data);
        Ok(copy)
    }
}

impl<T: Pod> Deref for AlignedBox<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.memory[self.elements.clone()])
    }
}

impl<T: Pod> DerefMut for AlignedBox<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.memory[self.elements.clone()])
    }
}

impl<T: Pod> AsRef<[T]> for AlignedBox<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T: Pod> AsMut<[T]> for AlignedBox<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for AlignedBox<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_owns_whole_pages_of_any_size() {
        for page in [4 << 10, 16 << 10, 64 << 10] {
            for bytes in [0, 1, page - 1, page, page + 1] {
                let array = AlignedBox::<u8>::within(vec![0; room(bytes, page)], bytes, page);
                assert_eq!((array.as_ptr().addr() % page, array.len()), (0, bytes));
                assert!(array.elements.start + bytes.next_multiple_of(page) <= array.memory.len());
            }
        }
    }

    #[test]
    fn a_clone_starts_on_a_page_too() {
        let array = AlignedBox::from_slice(&[1u64, 2, 3]).unwrap();
        for copy in vec![array; 8] {
            assert_eq!(
                (copy.as_ptr().addr() % page_size(), &*copy),
                (0, &[1, 2, 3][..])
            );
        }
    }
}
