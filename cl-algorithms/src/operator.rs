//! What a reduction or a scan combines its values with.

use cl_runtime::{Ulong2, bytemuck::Zeroable};

use crate::expression::Expression;
use crate::number::{Element, Number};
use crate::recipe::{Recipe, source};

/// An associative way to combine two values, `a` and then `b`.
pub(crate) struct Operator<T> {
    pub(crate) identity: T,
    code: Code,
}

enum Code {
    /// One of ours, all of which commute.
    Ours(&'static str),
    Users(Expression),
}

impl<T: Number> Operator<T> {
    pub(crate) fn new(identity: T, expression: &str) -> Self {
        let code = Code::Users(Expression::new(expression));
        Self { identity, code }
    }

    pub(crate) fn sum() -> Self {
        Self::ours(Zeroable::zeroed(), "a + b")
    }

    pub(crate) fn min() -> Self {
        Self::ours(
            T::CL_BEFORE_MIN,
            if T::CL_IS_FLOAT {
                "fmin(a, b)"
            } else {
                "min(a, b)"
            },
        )
    }

    pub(crate) fn max() -> Self {
        Self::ours(
            T::CL_BEFORE_MAX,
            if T::CL_IS_FLOAT {
                "fmax(a, b)"
            } else {
                "max(a, b)"
            },
        )
    }
}

impl Operator<Ulong2> {
    /// The lesser of two pairs, by `x` and then by `y`.
    pub(crate) fn least_pair() -> Self {
        Self::ours(
            Ulong2::splat(u64::MAX),
            "b.x < a.x || (b.x == a.x && b.y < a.y) ? b : a",
        )
    }
}

impl<T: Element> Operator<T> {
    fn ours(identity: T, code: &'static str) -> Self {
        let code = Code::Ours(code);
        Self { identity, code }
    }

    pub(crate) fn commutes(&self) -> bool {
        matches!(self.code, Code::Ours(_))
    }

    /// Adds it to `recipe` as the function `combine`.
    pub(crate) fn add_to(&self, recipe: Recipe) -> Recipe {
        let recipe = recipe
            .type_of::<T>("TOTAL")
            .flag("COMMUTES", self.commutes());
        let recipe = match &self.code {
            Code::Ours(code) => recipe.define("COMBINE", *code),
            Code::Users(expression) => recipe.expression("COMBINE", expression),
        };
        recipe.function(source!("operator.cl"))
    }
}
