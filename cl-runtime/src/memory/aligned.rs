//! Host memory that starts on a page.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::buffer::{byte_size, zeroed_vec};

const PAGE: usize = 4096;

#[derive(Clone, Copy)]
#[repr(C, align(4096))]
struct Page([u8; PAGE]);

// SAFETY: a page is bytes, and its alignment adds no padding.
unsafe impl Zeroable for Page {}
// SAFETY: as for `Zeroable`.
unsafe impl Pod for Page {}

/// An array in host memory that starts at a multiple of 4,096 bytes, so that
/// [`BufferBuilder::in_host_memory`](crate::BufferBuilder::in_host_memory) can use it where it lies.
#[derive(Clone)]
pub struct AlignedBox<T> {
    pages: Vec<Page>,
    bytes: usize,
    element: PhantomData<T>,
}

impl<T: Pod> AlignedBox<T> {
    /// `len` elements whose bytes are all zero.
    pub fn zeros(len: usize) -> Result<Self> {
        const {
            assert!(
                align_of::<T>() <= PAGE,
                "the element needs more than a page's alignment"
            )
        };
        let bytes = byte_size::<T>(len)?;
        Ok(Self {
            pages: zeroed_vec(bytes.div_ceil(PAGE))?,
            bytes,
            element: PhantomData,
        })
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
        bytemuck::cast_slice(&bytemuck::cast_slice::<_, u8>(&self.pages)[..self.bytes])
    }
}

impl<T: Pod> DerefMut for AlignedBox<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(
            &mut bytemuck::cast_slice_mut::<_, u8>(&mut self.pages)[..self.bytes],
        )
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
