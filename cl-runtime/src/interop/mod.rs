//! Moves other crates' data to and from the device, and shares their handles. Each crate is behind a feature of its name.

#[cfg(feature = "ndarray")]
mod arrays;
#[cfg(feature = "opencl3")]
mod handles;
#[cfg(feature = "image")]
mod pictures;
#[cfg(any(feature = "glam", feature = "mint", feature = "num-complex"))]
mod vectors;

use bytemuck::Pod;

use crate::error::Result;
use crate::exec::queue::Queue;
use crate::memory::buffer::allocation::Allocation;
use crate::memory::buffer::slice::Slice;
use crate::memory::buffer::{Buffer, byte_size, zeroed_vec};

impl Queue {
    /// A new buffer that holds each element of `data`, converted.
    ///
    /// This is the way in for packed triples, since a 3-vector takes the room of four on a device:
    /// `queue.upload_as::<Float3>(&[[1.0, 2.0, 3.0]])`.
    pub fn upload_as<T: Pod>(&self, data: &[impl Copy + Into<T>]) -> Result<Buffer<T>> {
        self.upload_each(data.iter().map(|&element| element.into()))
    }

    /// Copies `source` into a new `Vec`, converting each element:
    /// `queue.download_as::<[f32; 3]>(&points)`.
    pub fn download_as<U>(&self, source: &Slice<impl Pod + Into<U>>) -> Result<Vec<U>> {
        Ok(self.download(source)?.into_iter().map(Into::into).collect())
    }

    fn upload_each<T: Pod>(&self, elements: impl ExactSizeIterator<Item = T>) -> Result<Buffer<T>> {
        // Before gathering: a broadcast array can stand for far more elements than memory holds.
        Allocation::check_size(self.context(), byte_size::<T>(elements.len())?)?;
        self.upload(&gather(elements)?)
    }
}

/// `collect`, with an error where that would abort.
fn gather<T: Pod>(elements: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut data = zeroed_vec(elements.len())?;
    elements
        .enumerate()
        .for_each(|(at, element)| data[at] = element);
    Ok(data)
}
