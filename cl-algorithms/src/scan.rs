//! Scans: the tiles are reduced, their totals are scanned, and then each tile is scanned from there.
//!
//! That reads the elements twice, but no group ever waits for another.

use cl_runtime::{Result, Slice};

use crate::number::Number;
use crate::operator::Operator;
use crate::recipe::{Recipe, file_for};
use crate::reduce::Input;
use crate::scratch::Lease;
use crate::{Algorithms, same_length};

impl Algorithms {
    /// Sets each element of `out` to the sum of those of `x` up to and with its index. Integers wrap.
    ///
    /// Floats are not added one after another, so rounding can leave a sum just below the one before it.
    pub fn inclusive_sum<T: Number>(&self, out: &mut Slice<T>, x: &Slice<T>) -> Result<()> {
        self.scan_with(out, x, &Operator::sum(), true)
    }

    /// Sets each element of `out` to the sum of those of `x` before its index. Integers wrap.
    pub fn exclusive_sum<T: Number>(&self, out: &mut Slice<T>, x: &Slice<T>) -> Result<()> {
        self.scan_with(out, x, &Operator::sum(), false)
    }

    /// Sets each element of `out` to what [`reduce`](Self::reduce) gives for those of `x` up to and
    /// with its index.
    pub fn scan<T: Number>(
        &self,
        out: &mut Slice<T>,
        x: &Slice<T>,
        identity: T,
        expression: &str,
    ) -> Result<()> {
        self.scan_with(out, x, &Operator::new(identity, expression), true)
    }

    fn scan_with<T: Number>(
        &self,
        out: &mut Slice<T>,
        x: &Slice<T>,
        operator: &Operator<T>,
        is_inclusive: bool,
    ) -> Result<()> {
        same_length(("out", out.len()), ("x", x.len()))?;
        self.shaped_for_tile(size_of::<T>(), |shape| {
            let ends =
                (x.len() > shape.tile()).then(|| self.tile_ends(Input::plain(shape, x), operator));
            let ends = ends.transpose()?;
            let recipe = Recipe::new(shape)
                .type_of::<T>("T")
                .flag("IS_INCLUSIVE", is_inclusive);
            let recipe = operator.add_to(recipe).with_prefix();
            self.kernel(recipe.file(file_for!(shape, "scan.cl")))?
                .set_named("out", &mut *out)?
                .set_named("x", x)?
                .set_named("ends", ends.as_ref().map_or(&*Slice::null(), |ends| ends))?
                .set_named("identity", operator.identity)?
                .set_named("n", x.len() as u64)?
                .launch(&self.queue, shape.over(x.len()))
        })
    }

    /// For each tile of `input`, the total up to its end.
    pub(crate) fn tile_ends<T: Number, U: Number>(
        &self,
        input: Input<'_, T>,
        operator: &Operator<U>,
    ) -> Result<Lease<'_, U>> {
        let tiles = input.tiles();
        let mut ends = self.scratch(tiles)?;
        if tiles == 1 {
            self.reduce_tiles(&mut ends, input, operator)?;
        } else {
            let mut totals = self.scratch(tiles)?;
            self.reduce_tiles(&mut totals, input, operator)?;
            self.scan_with(
                &mut ends.view_mut(..tiles)?,
                &totals.view(..tiles)?,
                operator,
                true,
            )?;
        }
        Ok(ends)
    }
}
