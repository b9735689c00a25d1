//! Solves a sparse system by conjugate gradients: indices that come from data, and their faults.
#![forbid(unsafe_code)]

mod market;
mod matrix;
mod solve;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use cl_runtime::{Context, Queue};
use clap::Parser;

use matrix::Matrix;
use solve::solve;

/// Solves A x = b by conjugate gradients, for the b that makes every element of x 1.
#[derive(Parser)]
struct Args {
    /// A symmetric positive definite matrix in a Matrix Market file [default: a Laplacian]
    file: Option<PathBuf>,
    /// The side of the Laplacian's square grid
    #[arg(long, default_value_t = 300, conflicts_with = "file", value_parser = clap::value_parser!(u32).range(1..=4096))]
    side: u32,
    /// The relative residual to reach [default: 1e-9, or 1e-4 on a device without f64]
    #[arg(long)]
    tolerance: Option<f64>,
    /// How many iterations to take at most
    #[arg(long, default_value_t = 20_000)]
    iterations: u32,
    /// Corrupt one column index after loading, to see the kernel's fault
    #[arg(long)]
    corrupt: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    ensure!(
        args.tolerance
            .is_none_or(|tolerance| tolerance > 0.0 && tolerance < 1.0),
        "--tolerance must be between 0 and 1"
    );
    let (name, mut matrix) = match &args.file {
        Some(path) => {
            let name = path.display().to_string();
            let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
            let matrix = market::read(&name, file)?;
            (name, matrix)
        }
        None => ("the Laplacian".to_owned(), Matrix::laplacian(args.side)),
    };
    if args.corrupt {
        matrix.corrupt();
    }

    let queue = Queue::new(&Context::new()?)?;
    let solution = if queue.device().has_f64() {
        solve::<f64>(
            &queue,
            &matrix,
            args.tolerance.unwrap_or(1e-9),
            args.iterations,
        )
    } else {
        solve::<f32>(
            &queue,
            &matrix,
            args.tolerance.unwrap_or(1e-4),
            args.iterations,
        )
    }
    .with_context(|| format!("cannot solve {name}"))?;

    let errors = solution.x.iter().map(|x| (x - 1.0).abs());
    println!(
        "Solved {} equations with {} entries in {} iterations, on {}",
        matrix.order(),
        matrix.values.len(),
        solution.iterations,
        queue.device()
    );
    println!(
        "The relative residual is {:.1e}, and the largest error in x is {:.1e}",
        solution.residual,
        errors.fold(0.0, f64::max)
    );
    Ok(())
}
