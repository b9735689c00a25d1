//! Selection: the kept elements of each tile are counted, and then written after those of the earlier ones.

use cl_runtime::{Buffer, Result, Slice};

use crate::Algorithms;
use crate::expression::Expression;
use crate::number::Number;
use crate::operator::Operator;
use crate::recipe::{Recipe, file_for, source};
use crate::reduce::Input;

impl Algorithms {
    /// The elements for which `expression`, such as `"x > 0"`, is true, in order.
    pub fn select<T: Number>(&self, x: &Slice<T>, expression: &str) -> Result<Buffer<T>> {
        self.shaped_for_tile(size_of::<T>(), |shape| {
            let recipe = Recipe::new(shape).expression("PREDICATE", &Expression::new(expression));
            let recipe = recipe.function(source!("predicate.cl"));
            let input = Input::new(recipe.clone(), "is_kept(x[i])", x);
            let ends = self.tile_ends(input, &Operator::<u64>::sum())?;
            let kept = self.read_one(&ends, shape.tiles(x.len()) - 1)?;

            let mut out = self.queue.for_overwrite(kept as usize)?;
            let recipe = Operator::<u32>::sum()
                .add_to(recipe.type_of::<T>("T"))
                .with_prefix();
            self.kernel(recipe.file(file_for!(shape, "compact.cl")))?
                .set_named("out", &mut out)?
                .set_named("x", x)?
                .set_named("ends", &*ends)?
                .set_named("kept", kept)?
                .set_named("n", x.len() as u64)?
                .launch(&self.queue, shape.over(x.len()))?;
            Ok(out)
        })
    }
}
