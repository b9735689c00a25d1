//! Ten times the work, and eight times the threads.

use std::sync::Barrier;
use std::time::{Duration, Instant};
use std::{fs, thread};

use cl_runtime::{Context, Device, Queue, UserEvent};

use super::MIB;
use crate::Result;
use crate::libraries::{Libraries, Library, Ours};
use crate::measure::{self, Contender, check, compare, pattern, quartiles, time};

const LEN: usize = 1024;

pub fn tenfold(_: &Libraries) -> Result {
    println!("cl-runtime alone, in a new process: time, and growth of resident memory");
    for (what, amount) in [
        ("launches", 10_000),
        ("buffers", 2_000),
        ("MiB", 64),
        ("reads", 2_000),
    ] {
        let mut times = Vec::new();
        for amount in [amount, 10 * amount] {
            let run = |_| measure::child(&["scale", what, &amount.to_string()]);
            let runs = (0..3).map(run).collect::<Result<Vec<_>>>()?;
            let [seconds, grown] =
                [0, 1].map(|at| quartiles(runs.iter().map(|run| run[at]).collect())[1]);
            let time = Duration::from_secs_f64(seconds);
            println!(
                "  {amount:>7} {what:<14}{time:>10.2?}{:>9.1} MiB",
                grown / 1024.0
            );
            times.push(seconds);
        }
        println!("  {:>31.2}x", times[1] / times[0]);
    }
    Ok(())
}

/// Prints the seconds that `amount` of `what` takes, and the KiB by which the process grows.
pub fn child(what: &str, amount: &str) -> Result {
    let (ours, amount): (_, usize) = (Ours::open(&Device::preferred()?)?, amount.parse()?);
    if what == "reads" {
        return pending_reads(ours.queue.context(), amount);
    }
    let (len, buffers, launches) = match what {
        "launches" => (LEN, 1, amount),
        "buffers" => (LEN, amount, 1),
        _ => (amount * MIB, 1, 1),
    };
    let (kernel, data, mut out) = (ours.build(0)?, pattern(len), vec![f32::NAN; len]);
    let x = ours.upload(&data)?;
    let mut live = vec![ours.zeros(len)?];
    // Staging has all its threads after this much.
    for _ in 0..8 {
        ours.write(&mut live[0], &data)?;
    }
    ours.saxpy(&kernel, &mut live[0], &x, len)?;
    ours.finish()?;

    let (start, before) = (Instant::now(), resident_kib()?);
    for _ in 0..buffers {
        let mut y = ours.upload(&data)?;
        for _ in 0..launches {
            ours.saxpy(&kernel, &mut y, &x, len)?;
        }
        live.push(y);
    }
    ours.read(&live[buffers], &mut out)?;
    println!(
        "{} {}",
        start.elapsed().as_secs_f64(),
        resident_kib()? - before
    );
    check(&out, |index| (1 + 2 * launches) as f32 * data[index])
}

/// Holds `count` reads of one buffer back on an out-of-order queue, and then a write to it.
fn pending_reads(context: &Context, count: usize) -> Result {
    let queue = Queue::builder(context).out_of_order(true).build()?;
    let (mut buffer, gate) = (queue.upload(&[0.0f32])?, UserEvent::new(context)?);
    queue.wait_for(&[gate.event()])?;
    queue.fill(&mut buffer, 1.0)?;

    let (start, before) = (Instant::now(), resident_kib()?);
    let reads = (0..count).map(|_| queue.download_async(&buffer));
    let reads = reads.collect::<cl_runtime::Result<Vec<_>>>()?;
    queue.fill(&mut buffer, 2.0)?;
    let grown = resident_kib()? - before;
    gate.complete()?;
    let values = reads.into_iter().map(|read| Ok(read.wait()?[0]));
    let values = values.collect::<Result<Vec<_>>>()?;
    println!("{} {grown}", start.elapsed().as_secs_f64());
    check(&values, |_| 1.0)
}

fn resident_kib() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let mut words = status
        .split_whitespace()
        .skip_while(|&word| word != "VmRSS:");
    Ok(words
        .nth(1)
        .ok_or("the system does not report resident memory")?
        .parse()?)
}

/// A lock of ours would show as a ratio to C that falls as threads are added.
pub fn threads(all: &Libraries) -> Result {
    let ours = || {
        Ok(Ours {
            queue: Queue::new(all.ours.queue.context())?,
        })
    };
    for threads in [1, 8] {
        let contenders = vec![
            together(threads, ours)?,
            together(threads, || all.bare.sibling())?,
        ];
        let title =
            format!("one launch on each of {threads} threads of a context, of 200 in a row");
        compare(&title, 31, 0, contenders)?;
    }
    Ok(())
}

/// Each thread has its own queue, kernel and buffers.
fn together<L>(threads: usize, open: impl Fn() -> Result<L>) -> Result<Contender<'static>>
where
    L: Library<Buffer: Send, Kernel: Send> + Send + 'static,
{
    const COUNT: usize = 200;
    let data = pattern(LEN);
    let prepare = |_| {
        let library = open()?;
        Ok((
            library.build(0)?,
            library.zeros(LEN)?,
            library.upload(&data)?,
            library,
        ))
    };
    let mut sets = (0..threads).map(prepare).collect::<Result<Vec<_>>>()?;
    let mut launches = 0;
    Ok(Contender::new(L::NAME, move |_| {
        let start = &Barrier::new(threads);
        let slowest = thread::scope(|scope| {
            let running: Vec<_> = (sets.iter_mut())
                .map(|(kernel, y, x, library)| {
                    scope.spawn(move || {
                        start.wait();
                        time(
                            COUNT,
                            || library.saxpy(kernel, y, x, LEN),
                            || library.finish(),
                        )
                    })
                })
                .collect();
            running
                .into_iter()
                .try_fold(Duration::ZERO, |slowest, thread| -> Result<_> {
                    Ok(slowest.max(thread.join().map_err(|_| "a thread panicked")??))
                })
        })?;
        launches += COUNT;
        for (_, y, _, library) in &sets {
            check(&library.download(y, LEN)?, |index| {
                2.0 * launches as f32 * data[index]
            })?;
        }
        Ok(slowest)
    }))
}
