//! Times the two kinds of launch by turns, on the same memory.

use std::time::{Duration, Instant};

use anyhow::Result;
use clap::ValueEnum;

use crate::bench::{Bench, Purpose};
use crate::output::{Agreement, Output};
use crate::sanitizer;

/// Launches a kernel in the given [`Mode`].
macro_rules! launch {
    ($mode:expr, $launcher:expr, $queue:expr, $range:expr) => {
        match $mode {
            $crate::measure::Mode::Checked => $launcher.launch($queue, $range),
            // SAFETY: each case gives its kernel the lengths and indices that it needs, which
            // `compare` confirms with a checked run on the same inputs before any unchecked one. On
            // Oclgrind it does not, but that skips an invalid access.
            $crate::measure::Mode::Unchecked => unsafe {
                $launcher.launch_unchecked($queue, $range)
            },
        }
    };
}

/// [`compare`] for one launch: `compare!(bench, range, bench.zeros(n), |out| program.fill(out))`.
macro_rules! compare {
    ($bench:expr, $range:expr, $output:expr, |$out:ident| $launcher:expr) => {
        $crate::measure::compare(
            $bench,
            || $output,
            |$out, mode| launch!(mode, $launcher, &$bench.queue, $range),
        )
    };
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Mode {
    Checked,
    Unchecked,
}

/// Medians over the rounds. Times are the seconds of one run.
pub struct Timing {
    pub checked: f64,
    pub unchecked: f64,
    /// That of each round's own ratio, which a drifting clock or load disturbs least.
    pub speed: f64,
    pub agreement: Agreement,
}

/// After this and three rounds, a kernel gets no more.
const BUDGET: Duration = Duration::from_millis(1500);

/// Checks that `run` writes the same in both modes to a new `output`, and then times it.
pub fn compare<O: Output>(
    bench: &Bench,
    output: impl Fn() -> cl_runtime::Result<O>,
    mut run: impl FnMut(&mut O, Mode) -> cl_runtime::Result<()>,
) -> Result<Timing> {
    let queue = &bench.queue;
    let (mut out, mut other) = (output()?, output()?);
    if let Purpose::Simulation(patience) = bench.purpose {
        sanitizer::simulate(queue, patience, || run(&mut out, Mode::Unchecked))?;
    }
    let before = out.words(queue)?;
    run(&mut out, Mode::Checked)?;
    let checked = out.words(queue)?;
    run(&mut other, Mode::Unchecked)?;
    let agreement = Agreement::of(&before, &checked, &other.words(queue)?)?;

    let mut time = |mode, runs: u32| -> Result<f64> {
        let start = Instant::now();
        (0..runs).try_for_each(|_| run(&mut out, mode))?;
        queue.finish()?;
        Ok(start.elapsed().as_secs_f64() / f64::from(runs))
    };
    // A batch is long enough for the wait at its end not to count.
    let runs = (bench.pick(0.03, 0.005) / time(Mode::Unchecked, 1)?).clamp(1.0, 200.0) as u32;
    let (start, mut rounds) = (Instant::now(), Vec::new());
    for round in 0..bench.rounds {
        if round >= 3 && start.elapsed() > BUDGET {
            break;
        }
        rounds.push(if round % 2 == 0 {
            (time(Mode::Checked, runs)?, time(Mode::Unchecked, runs)?)
        } else {
            let unchecked = time(Mode::Unchecked, runs)?;
            (time(Mode::Checked, runs)?, unchecked)
        });
    }
    Ok(Timing {
        checked: median(rounds.iter().map(|round| round.0)),
        unchecked: median(rounds.iter().map(|round| round.1)),
        speed: median(rounds.iter().map(|round| round.1 / round.0)),
        agreement,
    })
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
