//! Conjugate gradients on the device, preconditioned by the diagonal.

use anyhow::{Result, ensure};
use cl_algorithms::{Algorithms, Float};
use cl_runtime::{Buffer, Queue, Slice, kernels};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::matrix::Matrix;

#[kernels(file = "sparse/kernels.cl", generic(T = [f32, f64]))]
mod algebra {}

/// The type that the device computes in.
pub trait Real: algebra::ValidT + Float + Into<f64> {
    fn narrow(value: f64) -> Self;
}

impl Real for f32 {
    fn narrow(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    fn narrow(value: f64) -> Self {
        value
    }
}

#[derive(Debug)]
pub struct Solution {
    pub x: Vec<f64>,
    pub iterations: u32,
    /// `|b - A x| / |b|`, as the host computes it.
    pub residual: f64,
}

/// Solves `A x = b`, where `b` is `A` times a vector of ones.
pub fn solve<T: Real>(
    queue: &Queue,
    matrix: &Matrix,
    tolerance: f64,
    most_iterations: u32,
) -> Result<Solution> {
    let n = matrix.order();
    let system = System::<T>::upload(queue, matrix)?;

    // The launch succeeds whatever the columns are. A wrong one poisons `r`, and so the dot product
    // that is computed from `r`, which returns the fault.
    let mut r = queue.zeros(n)?;
    system.multiply(&mut r, &queue.upload(&vec![T::narrow(1.0); n])?)?;
    let start = system.dot(&r, &r).map_err(explain)?.sqrt();
    matrix.check_suitable()?;
    ensure!(
        start != 0.0,
        "the matrix is not positive definite: each of its rows adds up to 0"
    );

    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {msg}")?;
    let bar = ProgressBar::new(1000)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let (mut x, mut z) = (queue.zeros(n)?, queue.zeros(n)?);
    let (mut p, mut ap) = (queue.zeros(n)?, queue.zeros(n)?);
    let (mut iterations, mut residual, mut last_rz) = (0, 1.0, f64::INFINITY);
    while residual > tolerance {
        ensure!(
            iterations < most_iterations,
            "no convergence: the relative residual is {residual:.1e} after {iterations} iterations; \
             raise --iterations or --tolerance"
        );
        iterations += 1;

        system.precondition(&mut z, &r)?;
        let rz = system.dot(&r, &z)?;
        system.combine(&mut p, 1.0, &z, rz / last_rz)?;
        system.multiply(&mut ap, &p)?;
        let curvature = system.dot(&p, &ap)?;
        ensure!(
            curvature > 0.0 || curvature.is_nan(),
            "the matrix is not positive definite: iteration {iterations} found a p for which p'Ap is not positive"
        );
        system.combine(&mut x, rz / curvature, &p, 1.0)?;
        system.combine(&mut r, -rz / curvature, &ap, 1.0)?;
        (residual, last_rz) = (system.dot(&r, &r)?.sqrt() / start, rz);
        ensure!(
            residual.is_finite(),
            "no convergence: iteration {iterations} overflowed"
        );

        // The residual falls by a roughly constant factor, so its logarithm measures progress.
        bar.set_position((1000.0 * residual.ln() / tolerance.ln()) as u64);
        bar.set_message(format!("iteration {iterations}, residual {residual:.1e}"));
    }

    let x: Vec<f64> = queue.download(&x)?.into_iter().map(T::into).collect();
    let residual = true_residual(matrix, system.scale, &x);
    ensure!(
        residual <= 10.0 * tolerance,
        "no convergence: rounding holds the relative residual at {residual:.1e}; raise --tolerance"
    );
    Ok(Solution {
        x,
        iterations,
        residual,
    })
}

/// Says what a fault of `multiply` means, in the file's terms: work-item 0 has row 1.
fn explain(error: cl_runtime::Error) -> anyhow::Error {
    match error.fault().map(|fault| fault.work_item()[0] + 1) {
        Some(row) => {
            anyhow::Error::new(error).context(format!("row {row} has a column outside the matrix"))
        }
        None => error.into(),
    }
}

/// Rounding makes the residual that the iteration carries drift away from this one.
fn true_residual(matrix: &Matrix, scale: f64, x: &[f64]) -> f64 {
    let (mut missed, mut wanted) = (0.0, 0.0);
    for row in 0..matrix.order() {
        let (columns, values) = matrix.row(row);
        let (mut ax, mut b) = (0.0, 0.0);
        for (&column, value) in columns.iter().zip(values) {
            ax += value / scale * x[column as usize];
            b += value / scale;
        }
        missed += (b - ax) * (b - ax);
        wanted += b * b;
    }
    (missed / wanted).sqrt()
}

/// The matrix on the device, and the operations on its vectors.
struct System<'a, T: Real> {
    queue: &'a Queue,
    program: algebra::Program<T>,
    algorithms: Algorithms,
    /// What the values were divided by, so that their squares neither overflow nor vanish.
    scale: f64,
    starts: Buffer<u32>,
    columns: Buffer<i32>,
    values: Buffer<T>,
    diagonal: Buffer<T>,
}

impl<'a, T: Real> System<'a, T> {
    fn upload(queue: &'a Queue, matrix: &Matrix) -> cl_runtime::Result<Self> {
        let magnitudes = matrix.values.iter().map(|value| value.abs());
        let scale = magnitudes.fold(f64::MIN_POSITIVE, f64::max);
        let narrow = |value: f64| T::narrow(value / scale);
        let values: Vec<_> = matrix.values.iter().copied().map(narrow).collect();
        let diagonal: Vec<_> = (0..matrix.order())
            .map(|i| narrow(matrix.at(i, i)))
            .collect();
        Ok(Self {
            queue,
            program: algebra::build(queue.context())?,
            algorithms: Algorithms::new(queue),
            scale,
            starts: queue.upload(&matrix.starts)?,
            columns: queue.upload(&matrix.columns)?,
            values: queue.upload(&values)?,
            diagonal: queue.upload(&diagonal)?,
        })
    }

    fn multiply(&self, y: &mut Slice<T>, x: &Slice<T>) -> cl_runtime::Result<()> {
        self.program
            .multiply(y, &self.starts, &self.columns, &self.values, x)
            .launch(self.queue, x.len())
    }

    fn precondition(&self, z: &mut Slice<T>, r: &Slice<T>) -> cl_runtime::Result<()> {
        self.algorithms.zip(z, r, &self.diagonal, "x / y")
    }

    /// `y = a x + b y`
    fn combine(&self, y: &mut Slice<T>, a: f64, x: &Slice<T>, b: f64) -> cl_runtime::Result<()> {
        self.program
            .combine(y, T::narrow(a), x, T::narrow(b))
            .launch(self.queue, x.len())
    }

    fn dot(&self, a: &Slice<T>, b: &Slice<T>) -> cl_runtime::Result<f64> {
        self.algorithms.dot(a, b).map(T::into)
    }
}
