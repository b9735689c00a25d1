//! Runs the candidates: all of them in a search, or the one that is remembered.

use std::fmt::{Debug, Write};
use std::rc::Rc;
use std::time::Duration;

use super::agree::{Contender, Reference};
use super::output::{Output, summary};
use super::record::Record;
use super::results::{Measurement, Tuned};
use super::trial::{Candidate, Trial};
use super::{Outcome, Place, Tuner};
use crate::driver::failure::Failure;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::fault::ledger::Probation;
use crate::program::Program;

/// A candidate that is this many times slower than the best so far gets no further runs.
const HOPELESS: u32 = 3;

/// How many refusals an error lists.
const MOST_REASONS: usize = 8;

type Launch<'a, P> = &'a dyn Fn(&Trial<'_, P>) -> Result<()>;

/// The fastest candidate so far.
struct Leader<G> {
    place: Place,
    time: Duration,
    program: Rc<G>,
    summary: String,
}

impl<P: Clone + Debug> Tuner<P> {
    /// The remembered winner, if there is one and it still works.
    pub(super) fn recall<G: AsRef<Program>>(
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
        if !record.is_current(&winner, program.as_ref()) {
            return Ok(None);
        }
        let Ok((_, outputs)) = self.time(&candidate, &|trial| launch(&program, trial))? else {
            return Ok(None);
        };
        if summary(&self.settings.queue, &outputs)?.as_bytes() != winner.summary {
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

    /// The winner, with the [`summary`] of its outputs.
    pub(super) fn search<G>(
        &self,
        build: &impl Fn(&P) -> Result<G>,
        launch: &impl Fn(&G, &Trial<'_, P>) -> Result<()>,
    ) -> Result<(Tuned<G, P>, String)> {
        let mut measurements = Vec::new();
        let mut leader: Option<Leader<G>> = None;
        let mut reference = None;
        for (param, value) in self.params.iter().enumerate() {
            let built = refusal(build(value))?.map(Rc::new);
            for group in 0..self.settings.groups.len() {
                let place = Place { param, group };
                let outcome = match &built {
                    Ok(program) => {
                        self.enter(place, program, launch, &mut reference, &mut leader)?
                    }
                    Err(error) => Err(error.clone()),
                };
                let candidate = self.candidate(place);
                tracing::debug!(name = self.settings.name, %candidate, ?outcome, "candidate tried");
                measurements.push(Measurement { candidate, outcome });
            }
        }
        // It may share the winner's program.
        drop(reference);
        let Some(Leader {
            place,
            time,
            program,
            summary,
        }) = leader
        else {
            return Err(all_refused(&self.settings.name, &measurements));
        };
        let tuned = Tuned {
            program: Rc::into_inner(program).expect("the other holders are dropped"),
            candidate: self.candidate(place),
            place,
            time,
            measurements,
        };
        Ok((tuned, summary))
    }

    /// Compares one candidate with the reference, and then times it against the leader.
    fn enter<'a, G: 'a>(
        &'a self,
        place: Place,
        program: &Rc<G>,
        launch: &'a impl Fn(&G, &Trial<'_, P>) -> Result<()>,
        reference: &mut Option<Reference<'a>>,
        leader: &mut Option<Leader<G>>,
    ) -> Result<Outcome> {
        let (settings, candidate) = (&self.settings, self.candidate(place));
        let run = |trial: &Trial<'_, P>| launch(program, trial);
        // This run's time does not count: drivers compile for a group size at its first launch.
        let outputs = match self.time(&candidate, &run)? {
            Ok((_, outputs)) => outputs,
            Err(error) => return Ok(Err(error)),
        };
        let summary = summary(&settings.queue, &outputs)?;
        let kept = Rc::clone(program);
        let contender = Contender {
            label: candidate.to_string(),
            rerun: Box::new(move || {
                let run = self.time(&self.candidate(place), &|trial| launch(&kept, trial))?;
                Ok(run.map_or(Vec::new(), |(_, outputs)| outputs))
            }),
        };
        match reference {
            Some(reference) => reference.confirm(&contender, outputs)?,
            None if self.params.len() * settings.groups.len() == 1 => drop(outputs),
            None => *reference = Some(Reference::new(settings, contender, outputs)?),
        }

        let to_beat = leader.as_ref().map_or(Duration::MAX, |leader| leader.time);
        let outcome = self.fastest(&candidate, to_beat, &run)?;
        if let Ok(time) = outcome
            && time < to_beat
        {
            let program = Rc::clone(program);
            *leader = Some(Leader {
                place,
                time,
                program,
                summary,
            });
        }
        Ok(outcome)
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
        for run in 1..=self.settings.runs {
            match self.time(candidate, launch)? {
                Ok((time, _)) => fastest = fastest.min(time),
                Err(error) => return Ok(Err(error)),
            }
            // One slow run may be the fault of another process.
            if run >= 2 && fastest > to_beat.saturating_mul(HOPELESS) {
                break;
            }
        }
        Ok(Ok(fastest))
    }

    /// The time and the outputs of one run, or why it was refused.
    fn time(
        &self,
        candidate: &Candidate<P>,
        launch: Launch<'_, P>,
    ) -> Result<Result<(Duration, Vec<Output>)>> {
        let queue = &self.settings.queue;
        // A candidate's fault is not the user's to find, and the user's are not the candidate's.
        let _probation = Probation::begin(queue);
        let trial = Trial::start(queue, candidate)?;
        let launched = launch(&trial);
        let finished = trial.finish();
        let (launched, finished) = (refusal(launched)?, finished?);
        let ran = refusal(queue.finish())?;
        Ok(launched.and(ran).map(|()| finished))
    }
}

/// Keeps inside an error that another candidate might not meet, and raises any other.
fn refusal<T>(result: Result<T>) -> Result<Result<T>> {
    let is_refusal = |error: &Error| match error.kind() {
        ErrorKind::Driver => [
            Failure::OutOfResources,
            Failure::InvalidGroupSize,
            Failure::InvalidItemSize,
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
