//! Finds the fastest `param` values and group size for a launch, and remembers them per device.
//!
//! Invariant: the user's closures are `Fn`. Everything that writes device memory takes `&mut`, so
//! they cannot write what they capture, and no error or panic leaves anything to restore.

mod agree;
mod compare;
mod element;
mod output;
mod record;
pub(crate) mod results;
mod search;
pub(crate) mod trial;

use std::fmt::Debug;
use std::time::Duration;

use compare::Tolerance;
use record::Record;
use results::Tuned;
use trial::Trial;

use crate::error::{Result, refuse};
use crate::exec::queue::Queue;
use crate::program::Program;
use crate::range::{Dimensions, NdRange, Sizes};

/// Times a launch with every pair of candidate `param` values and group size, and picks the fastest.
///
/// All must compute the same. The winner is remembered per device and driver in the context's
/// [cache folder](crate::Context::cache_folder).
///
/// ```
/// use cl_runtime::{Context, Queue, Tuner, kernels};
///
/// #[kernels(param(STEP: u32 = 1))]
/// mod scale {
///     const SOURCE: &str = r#"
///         kernel void twice(global float *x, uint n) {
///             size_t first = get_global_id(0) * STEP;
///             for (size_t i = first; i < first + STEP && i < n; i++) x[i] *= 2;
///         }
///     "#;
/// }
///
/// # fn main() -> cl_runtime::Result<()> {
/// let context = Context::new()?;
/// let queue = Queue::new(&context)?;
/// let mut x = queue.upload(&[1.0f32; 4096])?;
///
/// let best = Tuner::new(&queue, "twice 4096").params([1, 4]).groups([32, 128]).run(
///     |&step| scale::build_with(&context, &scale::BuildConfig { STEP: step, ..Default::default() }),
///     |program, trial| {
///         let range = trial.range(4096 / *trial.param() as usize);
///         program.twice(&mut trial.copy(&x)?, 4096).launch(&queue, range)
///     },
/// )?;
///
/// let range = best.range(4096 / *best.param() as usize);
/// best.program().twice(&mut x, 4096).launch(&queue, range)?;
/// assert_eq!(queue.download(&x)?, [2.0; 4096]);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Tuner<P = ()> {
    params: Vec<P>,
    settings: Settings,
}

#[derive(Clone, Debug)]
struct Settings {
    queue: Queue,
    name: String,
    /// `None` leaves the group size to the launch.
    groups: Vec<Option<Sizes>>,
    runs: u32,
    retune: bool,
    tolerance: Tolerance,
}

impl Tuner {
    /// A tuner for launches on `queue`. The winner is remembered under `name`, so put in it whatever
    /// should get a winner of its own, such as the kernel and the size of the problem.
    pub fn new(queue: &Queue, name: impl Into<String>) -> Self {
        let settings = Settings {
            queue: queue.clone(),
            name: name.into(),
            groups: vec![None],
            runs: 5,
            retune: false,
            tolerance: Tolerance::default(),
        };
        Self {
            params: vec![()],
            settings,
        }
    }
}

impl<P> Tuner<P> {
    /// The values to build the program with: numbers, or tuples for several `param`s. Their `Debug`
    /// text tells them apart from one run of the program to the next.
    pub fn params<Q: Clone + Debug>(self, values: impl IntoIterator<Item = Q>) -> Tuner<Q> {
        Tuner {
            params: values.into_iter().collect(),
            settings: self.settings,
        }
    }

    /// The group sizes to try with each value. [`Trial::range`] applies them.
    pub fn groups(mut self, sizes: impl IntoIterator<Item = impl Dimensions>) -> Self {
        self.settings.groups = sizes
            .into_iter()
            .map(|size| Some(NdRange::new(size).global))
            .collect();
        self
    }

    /// The most timed runs of one candidate, of which the fastest counts. The default is 5.
    pub fn runs(mut self, runs: u32) -> Self {
        self.settings.runs = runs;
        self
    }

    /// How far two candidates' floats may differ, as a fraction of their size. The default is half
    /// of the type's digits: 3.1e-2 for `half`, 3.5e-4 for `float` and 1.5e-8 for `double`.
    ///
    /// A float counts as at least the median size of those near it that differ, since a sum that
    /// cancels keeps the error of its terms. None of this excuses floats that were not written.
    pub fn tolerance(mut self, relative: f64) -> Self {
        self.settings.tolerance.relative = Some(relative);
        self
    }

    /// How far two candidates' floats may differ whatever their size: for results that should be
    /// zero, such as residuals. The default is 0.
    pub fn absolute_tolerance(mut self, absolute: f64) -> Self {
        self.settings.tolerance.absolute = absolute;
        self
    }

    /// Whether to search even if a winner is remembered. The new one takes its place.
    pub fn retune(mut self, on: bool) -> Self {
        self.settings.retune = on;
        self
    }
}

impl<P: Clone + Debug> Tuner<P> {
    /// Finds the winner. `build` makes the program for a value, and `launch` launches it on the
    /// tuner's queue.
    ///
    /// `launch` cannot borrow your buffers mutably, so they keep their contents. It gets memory to
    /// write from [`Trial::copy`]. A remembered winner is built and launched once, to see that its
    /// source and its buffers' sizes are the same and that it is still accepted.
    ///
    /// # Errors
    ///
    /// A candidate that the build, the device or the bounds check refuses is skipped, and so is one
    /// that faults. If all are, the error gives the reasons. A failure of the device itself ends the
    /// search. So do two candidates that leave different results in their copies, with
    /// [`ErrorKind::ResultMismatch`](crate::ErrorKind::ResultMismatch).
    pub fn run<G: AsRef<Program>>(
        &self,
        build: impl Fn(&P) -> Result<G>,
        launch: impl Fn(&G, &Trial<'_, P>) -> Result<()>,
    ) -> Result<Tuned<G, P>> {
        let Settings {
            name, groups, runs, ..
        } = &self.settings;
        if self.params.is_empty() || groups.is_empty() || *runs == 0 {
            refuse!(
                InvalidInput,
                "cannot tune `{name}` with {} values, {} group sizes and {runs} runs; it needs at least one of each",
                self.params.len(),
                groups.len()
            );
        }
        let Tolerance { relative, absolute } = self.settings.tolerance;
        for tolerance in relative.into_iter().chain([absolute]) {
            if !(0.0..f64::INFINITY).contains(&tolerance) {
                refuse!(
                    InvalidInput,
                    "cannot tune `{name}` with a tolerance of {tolerance}; it must be finite and not negative"
                );
            }
        }
        let record = Record::new::<G>(&self.settings, &self.params);
        if !self.settings.retune
            && let Some(tuned) = self.recall(&record, &build, &launch)?
        {
            return Ok(tuned);
        }
        let (tuned, summary) = self.search(&build, &launch)?;
        record.store(tuned.place, tuned.time, tuned.program.as_ref(), &summary);
        Ok(tuned)
    }
}

/// A candidate's time, or why it was refused.
type Outcome = Result<Duration>;

/// A candidate, by its indices in the two lists.
#[derive(Clone, Copy, Debug)]
struct Place {
    param: usize,
    group: usize,
}
