//! Streams batches through a kernel on two queues, so that one copies while the other computes.
#![forbid(unsafe_code)]

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use cl_runtime::{Context, PinnedBuffer, Profiler, Queue, kernels};
use clap::Parser;
use futures_lite::future::{block_on, try_zip};
use indicatif::ProgressBar;

#[kernels]
mod work {
    const SOURCE: &str = r#"
        #define ROUNDS 32

        /// Stirs the bits of each value and its index: a stand-in for real work.
        kernel void stir(global uint *values) {
            size_t i = get_global_id(0);
            uint x = values[i] + (uint)i;
            #pragma unroll
            for (int n = 0; n < ROUNDS; n++) x = (x ^ (x >> 15)) * 2654435761u;
            values[i] = x;
        }
    "#;
}

/// Overlaps transfers with compute on two queues, and writes a trace that shows it.
#[derive(Parser)]
struct Args {
    /// How many batches to send
    #[arg(long, default_value_t = 24)]
    batches: u32,
    /// How many values each has
    #[arg(long, default_value_t = 1 << 22)]
    size: usize,
    /// The trace to write
    #[arg(long, default_value = "pipeline-trace.json")]
    trace: PathBuf,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let profiler = Profiler::with_trace(&args.trace)?;
    let context = Context::builder().profiler(&profiler).build()?;
    let program = work::build(&context)?;

    let bar = ProgressBar::new(args.batches.into());
    let batches = |first| (first..args.batches).step_by(2).inspect(|_| bar.inc(1));
    let even = stream(&context, &program, args.size, batches(0));
    let odd = stream(&context, &program, args.size, batches(1));

    // One thread drives both: while one stream awaits a transfer, the other goes on. Any executor will do.
    let start = Instant::now();
    block_on(try_zip(even, odd))?;
    bar.finish_and_clear();

    println!(
        "{} batches took {:.1?} on {}\n",
        args.batches,
        start.elapsed(),
        context.device()
    );
    println!("{}", profiler.report()?);
    println!(
        "Open {} in Perfetto or chrome://tracing to see both queues.",
        args.trace.display()
    );
    Ok(())
}

/// Sends, computes and fetches `batches` in turn, on a queue of its own.
async fn stream(
    context: &Context,
    program: &work::Program,
    size: usize,
    batches: impl Iterator<Item = u32>,
) -> Result<()> {
    let queue = Queue::new(context)?;
    let mut values = queue.zeros(size)?;
    // A GPU copies pinned memory by itself, while it computes. A `Vec` would work too, but slower.
    let mut host = PinnedBuffer::zeros(&queue, size)?;

    for batch in batches {
        host.fill(batch);
        // A transfer owns its host memory until it is done, so nothing can touch that too early.
        host = queue.write_async(&mut values, host)?.await?;
        program.stir(&mut values).launch(&queue, size)?;
        host = queue.read_async(&values, host)?.await?;
        check(batch, &host)?;
    }
    Ok(())
}

/// Works out a sample of a batch again on the host.
fn check(batch: u32, values: &[u32]) -> Result<()> {
    let stir = |x: u32, _| (x ^ (x >> 15)).wrapping_mul(2654435761);
    for (i, &value) in values.iter().enumerate().rev().step_by(9973) {
        let expected = (0..work::ROUNDS).fold(batch.wrapping_add(i as u32), stir);
        ensure!(
            value == expected,
            "value {i} of batch {batch} is {value}, not {expected}"
        );
    }
    Ok(())
}
