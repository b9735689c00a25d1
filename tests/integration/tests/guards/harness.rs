//! Runs a launch on views and on whole buffers, and holds it to an [`Outcome`].

use std::cell::Cell;
use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{process, thread};

use cl_runtime::{Context, Dimensions, ErrorKind, NdRange, Pod, Queue, Result, bytemuck};

use crate::memory::{Argument, MARGIN, Memory};

/// Checks one launch, and returns its [`Buffers`]. `m` is the [`Memory`] that makes them.
///
/// `check!(case, Valid, 8, |m| scale(&mut m.ramp(8), 2.0))`
macro_rules! check {
    ($case:expr, $outcome:expr, $range:expr, |$m:ident| $kernel:ident($($argument:expr),* $(,)?)) => {
        $case.check(stringify!($kernel), $outcome, &|$m, unchecked| {
            let (queue, program) = (&$case.queue, &$case.program);
            // The match keeps the arguments' temporaries alive.
            match program.$kernel($($argument),*) {
                // SAFETY: only a `Valid` run is launched unchecked, and that says that it is defined.
                launcher if unchecked => unsafe { launcher.launch_unchecked(queue, $range) },
                launcher => launcher.launch(queue, $range),
            }
        })
    };
}

/// What must come of a launch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// The kernel is defined in C. It succeeds, and leaves what `launch_unchecked` leaves.
    Valid,
    /// It succeeds, but the plain kernel is no reference, so the test checks the result.
    Defined,
    /// `launch` or `finish` returns a fault.
    Faults,
    /// `launch` itself returns a fault, and enqueues nothing.
    Refused,
    /// C or the driver leaves the result open. Any result or error will do.
    Contained,
}

/// A program, and the queue that its runs share.
pub struct Case<P> {
    pub queue: Queue,
    pub program: P,
    margin: usize,
    runs: Cell<u32>,
    _watchdog: Sender<()>,
}

/// Launches a kernel, unchecked if the flag is set.
type Launch<'a> = &'a dyn Fn(&mut Memory, bool) -> Result<()>;

impl<P> Case<P> {
    pub fn new(build: impl FnOnce(&Context) -> Result<P>) -> Self {
        Self::try_new(build).unwrap()
    }

    pub fn try_new(build: impl FnOnce(&Context) -> Result<P>) -> Result<Self> {
        let queue = cl_tests::queue();
        Ok(Self {
            program: build(queue.context())?,
            queue,
            margin: MARGIN,
            runs: Cell::new(0),
            _watchdog: watchdog(),
        })
    }

    /// Starts the views `bytes` past an aligned address, where `launch_unchecked` refuses them.
    pub fn shifted(mut self, bytes: usize) -> Self {
        self.margin += bytes;
        self
    }

    /// Returns what the run on views left.
    pub fn check(&self, kernel: &str, outcome: Outcome, launch: Launch) -> Buffers {
        self.runs.set(self.runs.get() + 1);
        // Views come first, so that a missing guard hits a canary before it can hit the heap.
        let [on_views, _] =
            [(self.margin, "views"), (0, "whole buffers")].map(|(margin, layout)| {
                let run = Run {
                    queue: &self.queue,
                    label: format!("run {} ({outcome:?}, on {layout})", self.runs.get()),
                    margin,
                    launch,
                };
                run.check(kernel, outcome)
            });
        on_views
    }
}

/// The bytes of each buffer after a run, in the order in which they were made.
#[derive(Debug, PartialEq)]
pub struct Buffers(Vec<Vec<u8>>);

impl Buffers {
    pub fn get<T: Pod>(&self, position: usize) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.0[position])
    }
}

struct Run<'a> {
    queue: &'a Queue,
    label: String,
    margin: usize,
    launch: Launch<'a>,
}

struct Report {
    launched: Result<()>,
    finished: Result<()>,
    before: Buffers,
    after: Buffers,
}

impl Run<'_> {
    fn check(&self, kernel: &str, outcome: Outcome) -> Buffers {
        let (label, report) = (&self.label, self.execute(false));
        if report.launched.is_err() {
            assert!(report.finished.is_ok(), "{label} was refused, yet ran");
            assert_eq!(report.after, report.before, "{label} was refused, yet ran");
        } else {
            assert_ne!(outcome, Outcome::Refused, "{label} was enqueued");
        }
        match (outcome, report.launched.and(report.finished)) {
            (Outcome::Valid, Ok(())) => {
                let plain = self.execute(true);
                plain.launched.and(plain.finished).unwrap();
                assert_eq!(
                    report.after, plain.after,
                    "{label} against the plain kernel"
                );
            }
            (Outcome::Faults | Outcome::Refused, Err(error)) => {
                assert_eq!(error.kind(), ErrorKind::OutOfBounds, "{label}: {error}");
                let named = error.fault().map(|fault| fault.kernel());
                assert_eq!(named, Some(kernel), "{label}: {error}");
                let mention = format!("kernel `{kernel}`");
                assert!(error.to_string().contains(&mention), "{label}: {error}");
            }
            (Outcome::Defined, Ok(())) | (Outcome::Contained, _) => {}
            (_, result) => panic!("{label} gave {result:?}"),
        }
        report.after
    }

    fn execute(&self, unchecked: bool) -> Report {
        let mut slots: [Option<Argument>; 8] = Default::default();
        let mut memory = Memory::new(self.queue, self.margin, &mut slots);
        let launched = (self.launch)(&mut memory, unchecked);
        let finished = self.queue.finish();

        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (position, argument) in slots.iter_mut().flatten().enumerate() {
            let Some(bytes) = argument.after(self.queue) else {
                panic!("{} wrote outside buffer {position}", self.label);
            };
            before.push(argument.before().to_vec());
            after.push(bytes);
        }
        Report {
            launched,
            finished,
            before: Buffers(before),
            after: Buffers(after),
        }
    }
}

/// A range of `size` in groups of `group`.
pub fn groups<D: Dimensions>(size: D, group: D) -> NdRange {
    NdRange::new(size).local(group)
}

/// Ends the process unless the result is dropped in time, since nothing else stops a kernel.
fn watchdog() -> Sender<()> {
    let (sender, receiver) = mpsc::channel();
    let test = thread::current().name().unwrap_or_default().to_owned();
    thread::spawn(move || {
        if receiver.recv_timeout(Duration::from_secs(600)) == Err(RecvTimeoutError::Timeout) {
            // Unlike `eprintln!`, this is not captured.
            let _ = writeln!(io::stderr(), "{test} does not end");
            process::abort();
        }
    });
    sender
}
