//! Histograms. The host computes the edges of the bins, so that every device agrees on them.

use std::fmt::Debug;
use std::ops::{Bound, RangeBounds};

use cl_runtime::{Buffer, Error, ErrorKind, Result, Slice};

use crate::Algorithms;
use crate::number::{Interval, Number};
use crate::recipe::{Recipe, source};

/// How many counts a group may keep for itself: the first of these that is enough.
const OWN_BINS: [(usize, &str); 2] = [(256, "256"), (4096, "4096")];

impl Algorithms {
    /// How many elements are in each of `bins` equal parts of `range`. Others, and NaNs, are not counted.
    ///
    /// Element `x` is in bin `(x - start) * bins / (end - start)`, rounded down. That is exact for
    /// integers, and computed with `f64` for floats. With `start..=end`, integers count as `start..end + 1`,
    /// and a float that equals `end` is in the last bin. It waits for the queue's earlier commands.
    ///
    /// # Errors
    ///
    /// If there are no bins, if `range` is empty or not finite, or if a count does not fit.
    pub fn histogram<T: Number>(
        &self,
        x: &Slice<T>,
        bins: usize,
        range: impl RangeBounds<T> + Debug,
    ) -> Result<Buffer<u32>> {
        let Some(parts) = u32::try_from(bins).ok().filter(|&parts| parts > 0) else {
            let message = format!("a histogram needs from 1 to {} bins, not {bins}", u32::MAX);
            return Err(Error::new(ErrorKind::InvalidInput, message));
        };
        let range = interval(&range)?;
        let mut counts = self.queue.zeros(bins)?;
        let starts = starts(range, parts)?;
        let (mut edges, mut overflowed) = (self.scratch(starts.len())?, self.scratch(1)?);
        self.queue
            .write(&mut edges.view_mut(..starts.len())?, &starts)?;
        let may_overflow = u32::try_from(x.len()).is_err();
        if may_overflow {
            self.queue.fill(&mut overflowed, 0u32)?;
        }

        let room = self.queue.device().local_memory() as usize;
        self.shaped(|shape| {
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
                .set_named("bins", starts.len() as u32)?
                .set_named("high", range.high)?
                .set_named("has_high", u32::from(range.has_high))?
                .set_named(
                    "scale",
                    (bins as f64 / 2.0 / T::cl_half_width(range)) as f32,
                )?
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

fn interval<T: Number>(range: &(impl RangeBounds<T> + Debug)) -> Result<Interval<T>> {
    if let (Bound::Included(&low), end @ (Bound::Included(&high) | Bound::Excluded(&high))) =
        (range.start_bound(), range.end_bound())
    {
        let has_high = matches!(end, Bound::Included(_));
        let interval = Interval {
            low,
            high,
            has_high,
        };
        if interval.contains(low) && T::cl_half_width(interval).is_finite() {
            return Ok(interval);
        }
    }
    let message =
        format!("the range of a histogram must be finite and not empty, but it is {range:?}");
    Err(Error::new(ErrorKind::InvalidInput, message))
}

/// Where each bin starts, but for those at the end that no number falls in.
fn starts<T: Number>(range: Interval<T>, parts: u32) -> Result<Vec<T>> {
    let mut starts = Vec::new();
    if starts.try_reserve_exact(parts as usize).is_err() {
        let message = format!("the host has no memory for the edges of {parts} bins");
        return Err(Error::new(ErrorKind::OutOfMemory, message));
    }
    starts.extend((0..parts).map_while(|part| T::cl_edge(range, part, parts)));
    Ok(starts)
}
