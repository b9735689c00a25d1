//! Random numbers from a counter.

use cl_runtime::{Result, Slice};

use crate::Algorithms;
use crate::number::{Float, Number};
use crate::recipe::{Recipe, source};

/// What one call of Philox gives.
const BLOCK_BYTES: usize = 16;

impl Algorithms {
    /// Fills `x` with random numbers: floats from 0 up to 1, and integers from all of their type.
    ///
    /// They come from Philox 4x32-10, which is not for cryptography. Each depends only on its type, its
    /// index and `seed`, so it is the same on every device.
    pub fn uniform<T: Number>(&self, x: &mut Slice<T>, seed: u64) -> Result<()> {
        self.draw(x, seed, false)
    }

    /// Fills `x` with normally distributed numbers of mean 0 and variance 1.
    ///
    /// They are computed from those of [`uniform`](Self::uniform), so devices differ only in rounding.
    pub fn normal<T: Float>(&self, x: &mut Slice<T>, seed: u64) -> Result<()> {
        self.draw(x, seed, true)
    }

    fn draw<T: Number>(&self, x: &mut Slice<T>, seed: u64, is_normal: bool) -> Result<()> {
        let (len, blocks) = (x.len(), x.byte_len().div_ceil(BLOCK_BYTES));
        self.shaped(|shape| {
            let recipe = Recipe::new(shape)
                .type_of::<T>("T")
                .kind_of::<T>()
                .flag("NORMAL", is_normal);
            self.kernel(recipe.file(source!("philox.cl")).file(source!("random.cl")))?
                .set_named("out", &mut *x)?
                .set_named("seed", seed)?
                .set_named("blocks", blocks as u64)?
                .set_named("n", len as u64)?
                .launch(&self.queue, shape.over(blocks))
        })
    }
}
