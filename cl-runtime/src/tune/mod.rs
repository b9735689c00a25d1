//! Finds the fastest `param` values and group size for a launch, and remembers them per device.
//!
//! Invariant: the user's closures are `Fn`. Everything that writes device memory takes `&mut`, so
//! they cannot write what they capture, and no error or panic leaves anything to restore.

mod record;
mod results;
mod trial;

use std::fmt::{Debug, Write};
use std::time::Duration;

use opencl_sys as sys;

use record::Record;
pub use results::{Measurement, Tuned};
use trial::Candidate;
pub use trial::Trial;

use crate::error::refuse;
use crate::fault::ledger::Probation;
use crate::launch::Sizes;
use crate::{Dimensions, Error, ErrorKind, NdRange, Program, Queue, Result};

/// A candidate that is this many times slower than the best so far gets no further runs.
const HOPELESS: u32 = 3;

/// How many refusals an error lists.
const MOST_REASONS: usize = 8;

/// Times a launch with every pair of candidate `param` values and group size, and picks the fastest.
///
/// The winner is remembered per device and driver in the context's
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
    /// source is the same and that it is still accepted.
    ///
    /// # Errors
    ///
    /// A candidate that the build, the device or the bounds check refuses is skipped, and so is one
    /// that faults. If all are, the error gives the reasons. A failure of the device itself ends the
    /// search.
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
        let record = Record::new::<G>(&self.settings, &self.params);
        if !self.settings.retune
            && let Some(tuned) = self.recall(&record, &build, &launch)?
        {
            return Ok(tuned);
        }
        let tuned = self.search(&build, &launch)?;
        record.store(tuned.place, tuned.time, tuned.program.as_ref());
        Ok(tuned)
    }

    /// The remembered winner, if there is one and it still works.
    fn recall<G: AsRef<Program>>(
        &self,
        record: &Record,
        build: &impl Fn(&P) -> Result<G>,
        launch: &impl Fn(&G, &Trial<'_, P>) -> Result<()>,
    ) -> Result<Option<Tuned<G, P>>> {
        let Some(winner) = record.load() else {
            return Ok(None);
        };
        let candidate = self.candidate(winner.place);
        let Ok(program) = refusal(build(&candidate.param))? else {
            return Ok(None);
        };
        if !record.is_current(&winner, program.as_ref())
            || self
                .time(&candidate, &|trial| launch(&program, trial))?
                .is_err()
        {
            return Ok(None);
        }
        tracing::debug!(name = self.settings.name, %candidate, "tuning remembered");
        Ok(Some(Tuned {
            program,
            candidate,
            place: winner.place,
            time: winner.time,
            measurements: Vec::new(),
        }))
    }

    fn search<G>(
        &self,
        build: &impl Fn(&P) -> Result<G>,
        launch: &impl Fn(&G, &Trial<'_, P>) -> Result<()>,
    ) -> Result<Tuned<G, P>> {
        let mut measurements = Vec::new();
        let mut best: Option<(Place, Duration)> = None;
        let mut best_program = None;
        for (param, value) in self.params.iter().enumerate() {
            let built = refusal(build(value))?;
            for group in 0..self.settings.groups.len() {
                let place = Place { param, group };
                let candidate = self.candidate(place);
                let to_beat = best.map_or(Duration::MAX, |(_, time)| time);
                let outcome = match &built {
                    Ok(program) => {
                        self.fastest(&candidate, to_beat, &|trial| launch(program, trial))?
                    }
                    Err(error) => Err(error.clone()),
                };
                tracing::debug!(name = self.settings.name, %candidate, ?outcome, "candidate tried");
                if let Ok(time) = outcome
                    && time < to_beat
                {
                    best = Some((place, time));
                }
                measurements.push(Measurement { candidate, outcome });
            }
            if best.is_some_and(|(place, _)| place.param == param) {
                best_program = built.ok();
            }
        }
        match best.zip(best_program) {
            Some(((place, time), program)) => Ok(Tuned {
                program,
                candidate: self.candidate(place),
                place,
                time,
                measurements,
            }),
            None => Err(all_refused(&self.settings.name, &measurements)),
        }
    }

    fn candidate(&self, place: Place) -> Candidate<P> {
        Candidate {
            param: self.params[place.param].clone(),
            group: self.settings.groups[place.group],
        }
    }

    fn fastest(
        &self,
        candidate: &Candidate<P>,
        to_beat: Duration,
        launch: Launch<'_, P>,
    ) -> Result<Outcome> {
        let mut fastest = Duration::MAX;
        for run in 0..=self.settings.runs {
            match self.time(candidate, launch)? {
                // Drivers compile for a group size at its first launch.
                Ok(_) if run == 0 => {}
                Ok(time) => fastest = fastest.min(time),
                refused => return Ok(refused),
            }
            // One slow run may be the fault of another process.
            if run >= 2 && fastest > to_beat.saturating_mul(HOPELESS) {
                break;
            }
        }
        Ok(Ok(fastest))
    }

    fn time(&self, candidate: &Candidate<P>, launch: Launch<'_, P>) -> Result<Outcome> {
        let queue = &self.settings.queue;
        // A candidate's fault is not the user's to find, and the user's are not the candidate's.
        let _probation = Probation::begin(queue);
        let trial = Trial::start(queue, candidate)?;
        let launched = launch(&trial);
        let time = trial.finish();
        let (launched, time) = (refusal(launched)?, time?);
        let ran = refusal(queue.finish())?;
        Ok(launched.and(ran).map(|()| time))
    }
}

type Launch<'a, P> = &'a dyn Fn(&Trial<'_, P>) -> Result<()>;

/// A candidate's time, or why it was refused.
type Outcome = Result<Duration>;

/// A candidate, by its indices in the two lists.
#[derive(Clone, Copy, Debug)]
struct Place {
    param: usize,
    group: usize,
}

/// Keeps inside an error that another candidate might not meet, and raises any other.
fn refusal<T>(result: Result<T>) -> Result<Result<T>> {
    let is_refusal = |error: &Error| match error.kind() {
        ErrorKind::Driver => [
            sys::CL_OUT_OF_RESOURCES,
            sys::CL_INVALID_WORK_GROUP_SIZE,
            sys::CL_INVALID_WORK_ITEM_SIZE,
        ]
        .into_iter()
        .any(|code| error.is(code)),
        ErrorKind::CommandFailed | ErrorKind::WrongContext | ErrorKind::Mapped => false,
        _ => true,
    };
    match result {
        Err(error) if !is_refusal(&error) => Err(error),
        other => Ok(other),
    }
}

/// The error for a search without a winner. It has the kind of the first refusal.
fn all_refused<P: Debug>(name: &str, measurements: &[Measurement<P>]) -> Error {
    let mut reasons: Vec<_> = measurements
        .iter()
        .filter_map(|measurement| Some((&measurement.candidate, measurement.time().err()?)))
        .collect();
    // A build that fails does so for each group size.
    reasons.dedup_by_key(|(_, error)| error.to_string());
    let mut message = format!("cannot tune `{name}`: every candidate was refused");
    for (candidate, error) in reasons.iter().take(MOST_REASONS) {
        let _ = write!(
            message,
            "\n  {candidate}: {}",
            error.to_string().replace('\n', "\n    ")
        );
    }
    if reasons.len() > MOST_REASONS {
        let _ = write!(message, "\n  and {} more", reasons.len() - MOST_REASONS);
    }
    Error::new(
        reasons
            .first()
            .map_or(ErrorKind::InvalidInput, |(_, error)| error.kind()),
        message,
    )
}
