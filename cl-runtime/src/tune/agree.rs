//! Holds each candidate to what the first one computed.
//!
//! Two candidates that differ are both run again. An output that is not the same from one run to
//! the next shows nothing by its values, but still by how many elements were written.

use std::fmt::Write;

use super::Settings;
use super::compare::Difference;
use super::output::Output;
use crate::error::{Error, ErrorKind, Result};

/// How often a candidate is run again before its output counts as steady.
const REPEATS: usize = 8;

const BY_DESIGN: &str = "If this buffer differs by design, make it with `trial.scratch`";

/// A candidate, for comparing.
pub(super) struct Contender<'a> {
    pub(super) label: String,
    /// Runs it once more. It gives no outputs if that run is refused.
    pub(super) rerun: Box<dyn Fn() -> Result<Vec<Output>> + 'a>,
}

/// The first candidate that ran, with its outputs on the host.
pub(super) struct Reference<'a> {
    settings: &'a Settings,
    contender: Contender<'a>,
    outputs: Vec<Snapshot>,
}

struct Snapshot {
    shape: String,
    bytes: Vec<u8>,
    /// Found when it is first needed.
    habit: Option<Habit>,
}

/// How a candidate treats one output over several runs.
#[derive(Clone, Copy)]
struct Habit {
    is_steady: bool,
    /// The fewest and the most elements that a run changed.
    fewest: usize,
    most: usize,
}

impl Snapshot {
    fn take(settings: &Settings, output: &Output) -> Result<Self> {
        let failed = |error: Error| {
            error.about(format!(
                "cannot keep a result of tuning `{}`",
                settings.name
            ))
        };
        Ok(Self {
            shape: output.shape(),
            bytes: output.download(&settings.queue).map_err(failed)?,
            habit: None,
        })
    }

    /// The habit of `contender`, whose output number `index` this is.
    fn habit(&mut self, settings: &Settings, contender: &Contender, index: usize) -> Result<Habit> {
        if let Some(habit) = self.habit {
            return Ok(habit);
        }
        let (queue, tolerance) = (&settings.queue, settings.tolerance);
        let (mut is_steady, mut counts) = (true, Vec::new());
        for _ in 0..REPEATS {
            let outputs = (contender.rerun)()?;
            if let Some(output) = outputs.get(index).filter(|one| one.shape() == self.shape) {
                is_steady =
                    is_steady && output.difference(queue, &self.bytes, tolerance)?.is_none();
                counts.push(output.changed(queue, usize::MAX)?);
            }
        }
        Ok(*self.habit.insert(Habit {
            is_steady,
            fewest: counts.iter().copied().min().unwrap_or(0),
            most: counts.iter().copied().max().unwrap_or(usize::MAX),
        }))
    }
}

impl<'a> Reference<'a> {
    pub(super) fn new(
        settings: &'a Settings,
        contender: Contender<'a>,
        outputs: Vec<Output>,
    ) -> Result<Self> {
        let snapshots = outputs.iter().map(|one| Snapshot::take(settings, one));
        Ok(Self {
            settings,
            contender,
            outputs: snapshots.collect::<Result<_>>()?,
        })
    }

    /// Fails unless `other`, which left `outputs`, computes the same.
    pub(super) fn confirm(&mut self, other: &Contender, outputs: Vec<Output>) -> Result<()> {
        let settings = self.settings;
        let labels = [self.contender.label.as_str(), &other.label];
        let disagree = |problem: String| {
            let (name, [first, second]) = (&settings.name, labels);
            let message = format!(
                "cannot tune `{name}`: the candidates `{first}` and `{second}` disagree: {problem}"
            );
            Err(Error::new(ErrorKind::ResultMismatch, message))
        };

        let ours: Vec<_> = self.outputs.iter().map(|one| one.shape.clone()).collect();
        let theirs: Vec<_> = outputs.iter().map(Output::shape).collect();
        if ours != theirs {
            let [ours, theirs] = [ours, theirs].map(|shapes| shapes.join(", "));
            return disagree(format!(
                "one copies ({ours}) and the other ({theirs})\nMake a buffer that differs by design with `trial.scratch`"
            ));
        }

        let mut suspects = Vec::new();
        // This frees the copies, so that the device has room for those of the next run.
        for (index, output) in outputs.into_iter().enumerate() {
            let expected = &self.outputs[index].bytes;
            if let Some(found) = output.difference(&settings.queue, expected, settings.tolerance)? {
                let problem = describe(&found, index, &output, labels);
                suspects.push((index, problem, Snapshot::take(settings, &output)?));
            }
        }
        for (index, problem, mut snapshot) in suspects {
            let first = self.outputs[index].habit(settings, &self.contender, index)?;
            let second = snapshot.habit(settings, other, index)?;
            if first.is_steady && second.is_steady {
                return disagree(problem);
            }
            for (label, idle, busy) in [(labels[0], first, second), (labels[1], second, first)] {
                // Counts that hardly vary between runs must be close between candidates too.
                let spread = (idle.most - idle.fewest).saturating_add(busy.most - busy.fewest);
                let slack = spread.saturating_mul(4).saturating_add(busy.fewest / 32);
                if idle.most.saturating_add(slack.min(busy.fewest / 2)) < busy.fewest {
                    return disagree(format!(
                        "`{label}` changes {} elements where the other changes {}, and {problem}",
                        idle.most, busy.fewest
                    ));
                }
            }
            let (name, copy) = (&settings.name, index + 1);
            tracing::warn!(name, copy, "a kernel's output differs between its own runs");
        }
        Ok(())
    }
}

fn describe(difference: &Difference, index: usize, output: &Output, labels: [&str; 2]) -> String {
    let Difference {
        element,
        path,
        values: [first, second],
        ..
    } = difference;
    let mut text = format!("element {element}");
    if !path.is_empty() {
        let _ = write!(text, ", at `{path}`,");
    }
    let _ = write!(
        text,
        " of `trial.copy` number {} (`{}`) is {first} after one and {second} after the other",
        index + 1,
        output.shape()
    );
    if let Some(side) = difference.unwritten {
        let _ = write!(text, "; `{}` left it as it was", labels[side]);
    }
    let _ = write!(text, "\n{BY_DESIGN}");
    if let Some(allowed) = difference.allowed {
        let _ = write!(
            text,
            "\nRounding may explain {allowed:.1e}; see `Tuner::tolerance` and `absolute_tolerance`"
        );
    }
    if output.element.is_opaque {
        text += "\nThis type is compared as bytes; to compare floats, copy `buffer.cast::<f32>()`";
    }
    text
}
