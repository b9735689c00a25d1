//! Reductions: each pass combines every tile into one total, until one is left.

use cl_runtime::{Error, ErrorKind, Pod, Result, Slice, Ulong2};

use crate::number::{Element, Number};
use crate::operator::Operator;
use crate::recipe::{Recipe, file_for, source};
use crate::shape::Shape;
use crate::{Algorithms, same_length};

/// The elements of one pass, and what each counts as.
pub(crate) struct Input<'a, T> {
    /// With whatever `lift` calls.
    recipe: Recipe,
    /// OpenCL C in terms of `x`, `y` and `i`.
    lift: &'static str,
    x: &'a Slice<T>,
    y: &'a Slice<T>,
}

impl<'a, T: Element> Input<'a, T> {
    pub(crate) fn new(recipe: Recipe, lift: &'static str, x: &'a Slice<T>) -> Self {
        let y = Slice::null();
        Self { recipe, lift, x, y }
    }

    /// The elements as they are.
    pub(crate) fn plain(shape: Shape, x: &'a Slice<T>) -> Self {
        Self::new(Recipe::new(shape), "x[i]", x)
    }

    pub(crate) fn tiles(&self) -> usize {
        self.recipe.shape.tiles(self.x.len())
    }
}

impl Algorithms {
    /// The sum of the elements, or 0.
    ///
    /// Integers wrap. A sum of floats is as accurate as a pairwise one, and the same on every run on
    /// one device.
    pub fn sum<T: Number>(&self, x: &Slice<T>) -> Result<T> {
        self.fetch(|out| self.sum_into(out, x))
    }

    /// The sum of the products of the elements of `x` and `y`, which is taken as [`sum`](Self::sum) is.
    pub fn dot<T: Number>(&self, x: &Slice<T>, y: &Slice<T>) -> Result<T> {
        self.fetch(|out| self.dot_into(out, x, y))
    }

    /// The least element, unless there is none. A NaN is the result only if all are, as with [`f32::min`].
    pub fn min<T: Number>(&self, x: &Slice<T>) -> Result<Option<T>> {
        self.fetch_unless_empty(x, |out| self.min_into(out, x))
    }

    /// The greatest element; see [`min`](Self::min).
    pub fn max<T: Number>(&self, x: &Slice<T>) -> Result<Option<T>> {
        self.fetch_unless_empty(x, |out| self.max_into(out, x))
    }

    /// The index of the first element that equals [`min`](Self::min), or 0 if all are NaN.
    pub fn argmin<T: Number>(&self, x: &Slice<T>) -> Result<Option<usize>> {
        let index = self.fetch_unless_empty(x, |out| self.argmin_into(out, x))?;
        Ok(index.map(|index| index as usize))
    }

    /// The index of the first element that equals [`max`](Self::max), or 0 if all are NaN.
    pub fn argmax<T: Number>(&self, x: &Slice<T>) -> Result<Option<usize>> {
        let index = self.fetch_unless_empty(x, |out| self.argmax_into(out, x))?;
        Ok(index.map(|index| index as usize))
    }

    /// The elements combined in order by `expression`, such as `"a ^ b"`.
    ///
    /// That must be associative, but need not commute. Combining `identity` with any value, on either
    /// side, must give that value.
    pub fn reduce<T: Number>(&self, x: &Slice<T>, identity: T, expression: &str) -> Result<T> {
        self.fetch(|out| self.reduce_into(out, x, identity, expression))
    }

    /// [`sum`](Self::sum), written to the one element of `out`. It does not wait.
    pub fn sum_into<T: Number>(&self, out: &mut Slice<T>, x: &Slice<T>) -> Result<()> {
        self.reduce_plain(out, x, &Operator::sum())
    }

    /// [`dot`](Self::dot), written to the one element of `out`. It does not wait.
    pub fn dot_into<T: Number>(
        &self,
        out: &mut Slice<T>,
        x: &Slice<T>,
        y: &Slice<T>,
    ) -> Result<()> {
        same_length(("x", x.len()), ("y", y.len()))?;
        self.shaped(|shape| {
            let products = Input::new(Recipe::new(shape), "x[i] * y[i]", x);
            self.reduce_all(out, Input { y, ..products }, &Operator::sum())
        })
    }

    /// [`min`](Self::min), written to the one element of `out`. It does not wait, and refuses an empty `x`.
    pub fn min_into<T: Number>(&self, out: &mut Slice<T>, x: &Slice<T>) -> Result<()> {
        self.reduce_plain(out, not_empty(x)?, &Operator::min())
    }

    /// [`max`](Self::max), written to the one element of `out`. It does not wait, and refuses an empty `x`.
    pub fn max_into<T: Number>(&self, out: &mut Slice<T>, x: &Slice<T>) -> Result<()> {
        self.reduce_plain(out, not_empty(x)?, &Operator::max())
    }

    /// [`argmin`](Self::argmin), written to the one element of `out`. It does not wait, and refuses an empty `x`.
    pub fn argmin_into<T: Number>(&self, out: &mut Slice<u64>, x: &Slice<T>) -> Result<()> {
        self.find_first(out, x, "(ulong2)(rank(x[i], false), i)")
    }

    /// [`argmax`](Self::argmax), written to the one element of `out`. It does not wait, and refuses an empty `x`.
    pub fn argmax_into<T: Number>(&self, out: &mut Slice<u64>, x: &Slice<T>) -> Result<()> {
        self.find_first(out, x, "(ulong2)(rank(x[i], true), i)")
    }

    /// [`reduce`](Self::reduce), written to the one element of `out`. It does not wait.
    pub fn reduce_into<T: Number>(
        &self,
        out: &mut Slice<T>,
        x: &Slice<T>,
        identity: T,
        expression: &str,
    ) -> Result<()> {
        self.reduce_plain(out, x, &Operator::new(identity, expression))
    }

    /// Writes the index in the least of the pairs that `lift` gives.
    fn find_first<T: Number>(
        &self,
        out: &mut Slice<u64>,
        x: &Slice<T>,
        lift: &'static str,
    ) -> Result<()> {
        check_one(out)?;
        let (x, mut pair) = (not_empty(x)?, self.scratch::<Ulong2>(1)?);
        self.shaped(|shape| {
            let recipe = Recipe::new(shape).kind_of::<T>();
            let recipe = recipe.file(source!("order.cl")).file(source!("rank.cl"));
            self.reduce_all(
                &mut pair.view_mut(..1)?,
                Input::new(recipe, lift, x),
                &Operator::least_pair(),
            )
        })?;
        self.queue.copy(out, &pair.cast()?.view(1..2)?)
    }

    fn reduce_plain<T: Element>(
        &self,
        out: &mut Slice<T>,
        x: &Slice<T>,
        operator: &Operator<T>,
    ) -> Result<()> {
        let bytes = if operator.commutes() {
            0
        } else {
            size_of::<T>()
        };
        self.shaped_for_tile(bytes, |shape| {
            self.reduce_all(out, Input::plain(shape, x), operator)
        })
    }

    fn reduce_all<T: Element, U: Element>(
        &self,
        out: &mut Slice<U>,
        input: Input<'_, T>,
        operator: &Operator<U>,
    ) -> Result<()> {
        check_one(out)?;
        let tiles = input.tiles();
        if tiles == 1 {
            return self.reduce_tiles(out, input, operator);
        }
        let mut totals = self.scratch(tiles)?;
        self.reduce_tiles(&mut totals, input, operator)?;
        self.reduce_plain(out, &totals.view(..tiles)?, operator)
    }

    /// Writes the total of each tile to the start of `totals`.
    pub(crate) fn reduce_tiles<T: Element, U: Element>(
        &self,
        totals: &mut Slice<U>,
        Input { recipe, lift, x, y }: Input<'_, T>,
        operator: &Operator<U>,
    ) -> Result<()> {
        let shape = recipe.shape;
        let recipe = operator.add_to(recipe.type_of::<T>("T").define("LIFT", lift));
        self.kernel(recipe.file(file_for!(shape, "reduce.cl")))?
            .set_named("totals", totals)?
            .set_named("x", x)?
            .set_named("y", y)?
            .set_named("identity", operator.identity)?
            .set_named("n", x.len() as u64)?
            .launch(&self.queue, shape.over(x.len()))
    }

    /// The one element that `write` leaves on the device.
    fn fetch<T: Pod>(&self, write: impl FnOnce(&mut Slice<T>) -> Result<()>) -> Result<T> {
        let mut out = self.scratch(1)?;
        write(&mut out.view_mut(..1)?)?;
        self.read_one(&out, 0)
    }

    fn fetch_unless_empty<T, U: Pod>(
        &self,
        x: &Slice<T>,
        write: impl FnOnce(&mut Slice<U>) -> Result<()>,
    ) -> Result<Option<U>> {
        (!x.is_empty()).then(|| self.fetch(write)).transpose()
    }

    pub(crate) fn read_one<T: Pod>(&self, all: &Slice<T>, index: usize) -> Result<T> {
        let mut one = [T::zeroed()];
        self.queue.read(&all.view(index..=index)?, &mut one)?;
        Ok(one[0])
    }
}

fn check_one<T>(out: &Slice<T>) -> Result<()> {
    let message = || {
        format!(
            "`out` has {} elements, but the result is one; pass a view of one",
            out.len()
        )
    };
    (out.len() == 1)
        .then_some(())
        .ok_or_else(|| Error::new(ErrorKind::LengthMismatch, message()))
}

fn not_empty<T>(x: &Slice<T>) -> Result<&Slice<T>> {
    let message = "`x` is empty, so it has no least or greatest element";
    (!x.is_empty())
        .then_some(x)
        .ok_or_else(|| Error::new(ErrorKind::InvalidInput, message))
}
