//! One matrix product for `f32` and `f64`, tuned for the device that it runs on.
#![forbid(unsafe_code)]

use std::time::Instant;

use anyhow::{Result, ensure};
use cl_runtime::{Context, NdRange, Queue, Tuner, kernels};
use clap::Parser;
use indicatif::ProgressBar;

// `generic` makes a macro of the source a type parameter, and `param` makes one a run-time choice.
#[kernels(file = "matmul/kernels.cl", generic(T = [f32, f64]), param(ROWS: u32 = 1), param(COLUMNS: u32 = 1))]
mod blas {}

/// The candidates: how many rows and columns one work-item computes, and the size of a group.
const BLOCKS: [(u32, u32); 4] = [(4, 4), (8, 4), (4, 16), (1, 1)];
const GROUPS: [[usize; 2]; 3] = [[8, 8], [16, 16], [4, 64]];

/// Multiplies two matrices, and reports the speed before and after tuning.
#[derive(Parser)]
struct Args {
    /// The number of rows and columns, a multiple of 16
    #[arg(long, default_value_t = 480, value_parser = clap::value_parser!(u32).range(16..=16384))]
    size: u32,
    /// Search even if a winner is remembered, and show how each candidate did
    #[arg(long)]
    retune: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    ensure!(
        args.size.is_multiple_of(16),
        "--size must be a multiple of 16"
    );
    let queue = Queue::new(&Context::new()?)?;
    println!("{0} x {0} on {1}", args.size, queue.device());

    multiply::<f32>(&queue, &args)?;
    if queue.device().has_f64() {
        multiply::<f64>(&queue, &args)?;
    } else {
        println!("f64: this device has no double precision");
    }
    Ok(())
}

fn multiply<T: blas::ValidT + From<i8> + Into<f64>>(queue: &Queue, args: &Args) -> Result<()> {
    let (n, side, name) = (args.size, args.size as usize, std::any::type_name::<T>());
    // Small whole numbers, so that every order of summing gives exactly the same result.
    let random = || -> Vec<T> {
        (0..side * side)
            .map(|_| fastrand::i8(-4..=4).into())
            .collect()
    };
    let (host_a, host_b) = (random(), random());
    let (a, b) = (queue.upload(&host_a)?, queue.upload(&host_b)?);
    let c = queue.zeros::<T>(side * side)?;
    let range = |&(rows, columns): &(u32, u32)| {
        NdRange::new([side / columns as usize, side / rows as usize]).round_up()
    };

    let tuner = Tuner::new(queue, format!("matmul {n}"))
        .params(BLOCKS)
        .groups(GROUPS)
        .retune(args.retune);
    let bar = ProgressBar::new(BLOCKS.len() as u64);
    let best = tuner.run(
        |&(rows, columns)| {
            bar.inc(1);
            let config = blas::BuildConfig {
                ROWS: rows,
                COLUMNS: columns,
                ..Default::default()
            };
            blas::build_with::<T>(queue.context(), &config)
        },
        |program, trial| {
            // `&mut c` would not compile here: trials write to copies.
            let mut c = trial.copy(&c)?;
            program
                .matmul(&mut c, &a, &b, n)
                .launch(queue, trial.range(range(trial.param())))
        },
    )?;
    bar.finish_and_clear();
    if args.retune {
        best.measurements()
            .iter()
            .for_each(|measurement| println!("  {measurement}"));
    }

    let gflops = |program: &blas::Program<T>, range: NdRange| -> Result<f64> {
        let mut c = queue.zeros(side * side)?;
        let mut seconds = f64::MAX;
        for _ in 0..3 {
            let start = Instant::now();
            program.matmul(&mut c, &a, &b, n).launch(queue, range)?;
            queue.finish()?;
            seconds = seconds.min(start.elapsed().as_secs_f64());
        }
        check(&host_a, &host_b, &queue.download(&c)?, side)?;
        Ok(2.0 * f64::from(n).powi(3) / seconds / 1e9)
    };
    let before = gflops(&blas::build(queue.context())?, range(&(1, 1)))?;
    let after = gflops(best.program(), best.range(range(best.param())))?;

    let (block, group) = (best.param(), best.group().unwrap_or_default());
    let how = if best.is_remembered() {
        "remembered"
    } else {
        "found now"
    };
    println!(
        "{name}: {before:.1} GFLOP/s before tuning, {after:.1} after, with blocks of {block:?} in groups of {group:?} ({how})"
    );
    Ok(())
}

/// Checks all of `c` without another matrix product: for a random `v`, `c v` must be `a (b v)`.
fn check<T: Copy + Into<f64>>(a: &[T], b: &[T], c: &[T], side: usize) -> Result<()> {
    let apply = |matrix: &[T], v: &[f64]| -> Vec<f64> {
        let dot = |row: &[T]| row.iter().zip(v).map(|(&x, y)| x.into() * y).sum();
        matrix.chunks(side).map(dot).collect()
    };
    let v: Vec<f64> = (0..side).map(|_| fastrand::u8(1..).into()).collect();
    ensure!(
        apply(c, &v) == apply(a, &apply(b, &v)),
        "the product is wrong"
    );
    Ok(())
}
