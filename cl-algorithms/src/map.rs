//! Element by element.

use cl_runtime::{Result, Slice};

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
        self.map_with::<T, T, U>(out, x, None, expression)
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
        self.map_with(out, x, Some(y), expression)
    }

    fn map_with<T: Number, Y: Number, U: Number>(
        &self,
        out: &mut Slice<U>,
        x: &Slice<T>,
        y: Option<&Slice<Y>>,
        expression: &str,
    ) -> Result<()> {
        same_length(("out", out.len()), ("x", x.len()))?;
        self.shaped(|shape| {
            let recipe = Recipe::new(shape).type_of::<T>("T").type_of::<U>("OUT");
            let recipe = recipe.expression("EXPRESSION", &Expression::new(expression));
            let recipe = if y.is_some() {
                recipe.type_of::<Y>("Y")
            } else {
                recipe
            };
            let recipe = recipe.function(source!("compute.cl"));
            let mut kernel = self.kernel(recipe.file(source!("map.cl")))?;
            if let Some(y) = y {
                kernel.set_named("y", y)?;
            }
            kernel
                .set_named("out", &mut *out)?
                .set_named("x", x)?
                .set_named("n", x.len() as u64)?
                .launch(&self.queue, shape.over(x.len()))
        })
    }
}
