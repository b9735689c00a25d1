//! One timed run of one candidate.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytemuck::Pod;

use super::output::Output;
use crate::error::Result;
use crate::exec::queue::Queue;
use crate::memory::buffer::Buffer;
use crate::memory::buffer::allocation::Allocation;
use crate::memory::buffer::slice::Slice;
use crate::range::{IntoNdRange, NdRange, Sizes};

/// A value and a group size.
#[derive(Clone, Debug)]
pub(super) struct Candidate<P> {
    pub(super) param: P,
    pub(super) group: Option<Sizes>,
}

impl<P> Candidate<P> {
    pub(super) fn group(&self) -> Option<&[usize]> {
        self.group
            .as_ref()
            .map(|sizes| &sizes.values[..sizes.count])
    }

    pub(super) fn range(&self, range: NdRange) -> NdRange {
        NdRange {
            local: self.group.or(range.local),
            ..range
        }
    }
}

impl<P: fmt::Debug> fmt::Display for Candidate<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.group {
            Some(group) if size_of::<P>() == 0 => write!(f, "groups of {group:?}"),
            Some(group) => write!(f, "{:?} in groups of {group:?}", self.param),
            None => write!(f, "{:?}", self.param),
        }
    }
}

/// One run of one candidate, which a [`Tuner`](super::Tuner) gives to its `launch` closure.
///
/// The clock runs from the call of the closure until the queue is idle.
pub struct Trial<'a, P = ()> {
    queue: &'a Queue,
    candidate: &'a Candidate<P>,
    started: Instant,
    untimed: Cell<Duration>,
    /// Held so that the copies are freed after the clock stops.
    copies: RefCell<Vec<Arc<Allocation>>>,
    outputs: RefCell<Vec<Output>>,
}

impl<'a, P> Trial<'a, P> {
    pub(super) fn start(queue: &'a Queue, candidate: &'a Candidate<P>) -> Result<Self> {
        queue.drain()?;
        Ok(Self {
            queue,
            candidate,
            started: Instant::now(),
            untimed: Cell::default(),
            copies: RefCell::default(),
            outputs: RefCell::default(),
        })
    }

    pub(super) fn finish(self) -> Result<(Duration, Vec<Output>)> {
        self.queue.drain()?;
        let time = self.started.elapsed().saturating_sub(self.untimed.get());
        Ok((time, self.outputs.into_inner()))
    }

    /// The value that the program was built with.
    pub fn param(&self) -> &P {
        &self.candidate.param
    }

    /// The group size to try, if the tuner has any: to size `local` memory by, for example.
    pub fn group(&self) -> Option<&[usize]> {
        self.candidate.group()
    }

    /// `range` with the group size to try.
    pub fn range(&self, range: impl IntoNdRange) -> NdRange {
        self.candidate.range(range.into_nd_range())
    }

    /// A copy of `source` for the kernel to write, made while the clock is stopped.
    ///
    /// Every candidate must make the same copies in the same order, and leave the same in them.
    pub fn copy<T: Pod>(&self, source: &Slice<T>) -> Result<Buffer<T>> {
        self.untimed(|| {
            let copy = self.scratch(source)?;
            self.outputs.borrow_mut().push(Output::new(&copy, source));
            Ok(copy)
        })
    }

    /// Like [`copy`](Self::copy), for a buffer that candidates need not agree on: working memory,
    /// or an output that differs by design, such as a sum for each group.
    pub fn scratch<T: Pod>(&self, source: &Slice<T>) -> Result<Buffer<T>> {
        self.untimed(|| {
            let mut copy = self.queue.zeros(source.len())?;
            self.queue.copy(&mut copy, source)?;
            self.copies
                .borrow_mut()
                .extend(copy.region().map(|region| Arc::clone(region.root())));
            Ok(copy)
        })
    }

    /// Stops the clock for `prepare` and the commands that it enqueues: to make an image for the
    /// kernel to write, for example.
    pub fn untimed<R>(&self, prepare: impl FnOnce() -> Result<R>) -> Result<R> {
        self.queue.drain()?;
        let (stopped, before) = (Instant::now(), self.untimed.get());
        let prepared = prepare();
        self.queue.drain()?;
        self.untimed.set(before + stopped.elapsed());
        prepared
    }
}

impl<P: fmt::Debug> fmt::Debug for Trial<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Trial({})", self.candidate)
    }
}
