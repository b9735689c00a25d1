//! Element by element.

use cl_runtime::{Kernel, Result, Slice};

use crate::expression::Expression;
use crate::number::Number;
use crate::recipe::{Recipe, source};
use crate::{Algorithms, same_length};

impl Algorithms {
    /// Sets each element of `out` to `expression`, such as `"x * x"`, for that of `x`.
    ///
    /// The value is converted as by assignment in C, except that a float saturates in an integer.
    pub fn map<T: Number, U: Number>(
        &self,
        out: &mut Slice<U>,
        x: &Slice<T>,
        expression: &str,
    ) -> Result<()> {
        let recipe = Recipe::new(self.shape(0));
        (self.mapping(recipe, out, x, expression)?).launch(&self.queue, self.shape(0).over(x.len()))
    }

    /// Like [`map`](Self::map), for an `expression` such as `"x + y"` of the elements of `x` and `y`.
    pub fn zip<T: Number, Y: Number, U: Number>(
        &self,
        out: &mut Slice<U>,
        x: &Slice<T>,
        y: &Slice<Y>,
        expression: &str,
    ) -> Result<()> {
        same_length(("x", x.len()), ("y", y.len()))?;
        let recipe = Recipe::new(self.shape(0)).type_of::<Y>("Y");
        self.mapping(recipe, out, x, expression)?
            .set_named("y", y)?
            .launch(&self.queue, self.shape(0).over(x.len()))
    }

    /// The kernel with all but `y` set.
    fn mapping<T: Number, U: Number>(
        &self,
        recipe: Recipe,
        out: &mut Slice<U>,
        x: &Slice<T>,
        expression: &str,
    ) -> Result<Kernel> {
        same_length(("out", out.len()), ("x", x.len()))?;
        let recipe = recipe.type_of::<T>("T").type_of::<U>("OUT");
        let recipe = recipe.expression("EXPRESSION", &Expression::new(expression));
        let mut kernel = self.kernel(recipe.file(source!("map.cl")))?;
        kernel
            .set_named("out", out)?
            .set_named("x", x)?
            .set_named("n", x.len() as u64)?;
        Ok(kernel)
    }
}
