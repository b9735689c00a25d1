//! Histograms. The host computes the edges of the bins, so that every device agrees on them.

use std::ops::Range;

use cl_runtime::{Buffer, Error, ErrorKind, Result, Slice};

use crate::Algorithms;
use crate::number::Number;
use crate::recipe::{Recipe, source};

/// How many counts a group may keep for itself: the first of these that is enough.
const OWN_BINS: [(usize, &str); 2] = [(256, "256"), (4096, "4096")];

impl Algorithms {
    /// How many elements are in each of `bins` equal parts of `range`. Others, and NaNs, are not counted.
    ///
    /// Element `x` is in bin `(x - start) * bins / (end - start)`, rounded down. That is exact for
    /// integers, and computed with `f64` for floats. It waits for the queue's earlier commands.
    ///
    /// # Errors
    ///
    /// If there are no bins, if `range` is empty or not finite, or if a count does not fit.
    pub fn histogram<T: Number>(
        &self,
        x: &Slice<T>,
        bins: usize,
        range: Range<T>,
    ) -> Result<Buffer<u32>> {
        let half_span = T::cl_half_span(range.start, range.end);
        let Some(parts) = u32::try_from(bins).ok().filter(|&parts| parts > 0) else {
            let message = format!("a histogram needs from 1 to {} bins, not {bins}", u32::MAX);
            return Err(Error::new(ErrorKind::InvalidInput, message));
        };
        if range.is_empty() || !half_span.is_finite() {
            let message = format!(
                "the range of a histogram must be finite and not empty, but it is {range:?}"
            );
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        let mut counts = self.queue.zeros(bins)?;
        let (mut edges, mut overflowed) = (self.scratch(bins + 1)?, self.scratch(1)?);
        let all = (0..=parts).map(|part| T::cl_between(range.start, range.end, part, parts));
        self.queue
            .write(&mut edges.view_mut(..=bins)?, &Vec::from_iter(all))?;
        let may_overflow = u32::try_from(x.len()).is_err();
        if may_overflow {
            self.queue.fill(&mut overflowed, 0u32)?;
        }

        let room = self.queue.device().local_memory() as usize;
        self.shaped(0, |shape| {
            let mut recipe = Recipe::new(shape).type_of::<T>("T").kind_of::<T>();
            let fits = |own: usize| bins <= own && (shape.is_serial() || 8 * own <= room);
            if let Some((_, own)) = OWN_BINS.into_iter().find(|&(own, _)| fits(own)) {
                recipe = recipe.define("OWN_BINS", own);
            }
            let share = self.share(shape, x.len());
            self.kernel(recipe.file(source!("histogram.cl")))?
                .set_named("counts", &mut counts)?
                .set_named("overflowed", &mut *overflowed)?
                .set_named("x", x)?
                .set_named("edges", &*edges)?
                .set_named("bins", parts)?
                .set_named("scale", (bins as f64 / 2.0 / half_span) as f32)?
                .set_named("share", share as u64)?
                .set_named("n", x.len() as u64)?
                .launch(&self.queue, shape.range(x.len().div_ceil(share)))
        })?;
        if may_overflow && self.read_one(&overflowed, 0)? != 0 {
            let message = format!(
                "a bin has more than {} elements; count `x` in parts",
                u32::MAX
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(counts)
    }
}
