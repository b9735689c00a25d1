//! Transfers of `ndarray` arrays.
//!
//! Invariant: the device holds the elements in logical row-major order, whatever the host's strides.

use bytemuck::Pod;
use ndarray::{Array, ArrayRef, Dimension, IntoDimension};

use super::gather;
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::exec::queue::Queue;
use crate::memory::buffer::Buffer;
use crate::memory::buffer::slice::Slice;

/// With the feature `ndarray`.
impl Queue {
    /// A new buffer that holds `array` in row-major order, even if it is transposed or strided:
    /// `array[[y, x]]` is element `y * array.ncols() + x`.
    pub fn upload_array<T: Pod, D: Dimension>(&self, array: &ArrayRef<T, D>) -> Result<Buffer<T>> {
        match array.as_slice() {
            Some(data) => self.upload(data),
            None => self.upload_each(array.iter().copied()),
        }
    }

    /// Copies `source`, in row-major order, into a new array of `shape`, which must have as many
    /// elements.
    pub fn download_array<T: Pod, S: IntoDimension>(
        &self,
        source: &Slice<T>,
        shape: S,
    ) -> Result<Array<T, S::Dim>> {
        let shape = shape.into_dimension();
        same_size(&shape, source.len())?;
        Array::from_shape_vec(shape.clone(), self.download(source)?).map_err(|error| {
            let message = format!("no array can have the shape {:?}: {error}", shape.slice());
            Error::new(ErrorKind::TooLarge, message)
        })
    }

    /// Copies `array`, in row-major order, into `target`, which must have as many elements.
    pub fn write_array<T: Pod, D: Dimension>(
        &self,
        target: &mut Slice<T>,
        array: &ArrayRef<T, D>,
    ) -> Result<()> {
        same_size(&array.raw_dim(), target.len())?;
        match array.as_slice() {
            Some(data) => self.write(target, data),
            None => self.write(target, &gather(array.iter().copied())?),
        }
    }

    /// Copies `source`, in row-major order, into `out`, which must have as many elements.
    pub fn read_array<T: Pod, D: Dimension>(
        &self,
        source: &Slice<T>,
        out: &mut ArrayRef<T, D>,
    ) -> Result<()> {
        if out.len() == source.len()
            && let Some(data) = out.as_slice_mut()
        {
            return self.read(source, data);
        }
        out.assign(&self.download_array(source, out.raw_dim())?);
        Ok(())
    }
}

fn same_size(shape: &impl Dimension, len: usize) -> Result<()> {
    if shape.size_checked() != Some(len) {
        refuse!(
            LengthMismatch,
            "an array of shape {:?} does not have the buffer's {len} elements",
            shape.slice()
        );
    }
    Ok(())
}
