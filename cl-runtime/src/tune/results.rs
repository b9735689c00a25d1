//! What a search found.

use std::fmt;
use std::time::Duration;

use super::trial::Candidate;
use super::{Outcome, Place};
use crate::error::Error;
use crate::range::{IntoNdRange, NdRange};

/// The winner of a [`Tuner`](super::Tuner), with its program built.
#[derive(Clone, Debug)]
pub struct Tuned<G, P = ()> {
    pub(super) program: G,
    pub(super) candidate: Candidate<P>,
    pub(super) place: Place,
    pub(super) time: Duration,
    pub(super) measurements: Vec<Measurement<P>>,
}

impl<G, P> Tuned<G, P> {
    /// The program, built with [`param`](Self::param).
    pub fn program(&self) -> &G {
        &self.program
    }

    /// The program alone.
    pub fn into_program(self) -> G {
        self.program
    }

    /// The winning value.
    pub fn param(&self) -> &P {
        &self.candidate.param
    }

    /// The winning group size, if group sizes were tried.
    pub fn group(&self) -> Option<&[usize]> {
        self.candidate.group()
    }

    /// `range` with the winning group size.
    pub fn range(&self, range: impl IntoNdRange) -> NdRange {
        self.candidate.range(range.into_nd_range())
    }

    /// The time of its fastest run, when it won.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// Whether it was remembered, so that there was no search.
    pub fn is_remembered(&self) -> bool {
        self.measurements.is_empty()
    }

    /// How each candidate did, in the order given. Empty if the winner was remembered.
    pub fn measurements(&self) -> &[Measurement<P>] {
        &self.measurements
    }
}

/// How one candidate did. It prints as a line for a report.
#[derive(Clone, Debug)]
pub struct Measurement<P = ()> {
    pub(super) candidate: Candidate<P>,
    pub(super) outcome: Outcome,
}

impl<P> Measurement<P> {
    /// The candidate's value.
    pub fn param(&self) -> &P {
        &self.candidate.param
    }

    /// The candidate's group size, if group sizes were tried.
    pub fn group(&self) -> Option<&[usize]> {
        self.candidate.group()
    }

    /// The time of its fastest run, or why it was skipped.
    pub fn time(&self) -> Result<Duration, &Error> {
        self.outcome.as_ref().copied()
    }
}

impl<P: fmt::Debug> fmt::Display for Measurement<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.outcome {
            Ok(time) => write!(f, "{}: {time:.2?}", self.candidate),
            Err(error) => write!(f, "{}: skipped: {error}", self.candidate),
        }
    }
}
