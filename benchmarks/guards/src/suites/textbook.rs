//! Tiled products, reductions, scans and stencils, as they are usually written.

use anyhow::Result;
use cl_runtime::{Local, NdRange, kernels};

use crate::bench::Bench;
use crate::measure::Timing;

#[kernels(file = "kernels/textbook.cl")]
mod source {}

cases![
    bitonic_sort_in_groups,
    matmul_register_tiles,
    matmul_tiles,
    matrix_times_vector,
    saxpy,
    scan_by_doubling,
    stencil_3d,
    stencil_tiles,
    sum_interleaved,
    sum_tree,
];

fn bitonic_sort_in_groups(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let n = b.pick(1 << 18, 1 << 24);
    let (x, range) = (b.noise(n)?, NdRange::new(n / 2).local(128));
    compare!(b, range, b.zeros(n), |out| program.bitonic_sort(
        out,
        &x,
        Local::new(256)
    ))
}

fn matmul_register_tiles(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let n = b.pick(512, 4096);
    let (x, y, range) = (
        b.noise(n * n)?,
        b.noise(n * n)?,
        NdRange::new([n / 4; 2]).local([16, 16]),
    );
    compare!(b, range, b.zeros(n * n), |out| program
        .matmul_register_tiles(out, &x, &y, n as i32))
}

fn matmul_tiles(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let n = b.pick(512, 2048);
    let (x, y, range) = (
        b.noise(n * n)?,
        b.noise(n * n)?,
        NdRange::new([n; 2]).local([16, 16]),
    );
    compare!(b, range, b.zeros(n * n), |out| program
        .matmul_tiles(out, &x, &y, n as i32))
}

fn matrix_times_vector(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let n = b.pick(2048, 5632);
    let (matrix, x, range) = (
        b.noise(n * n)?,
        b.noise(n)?,
        NdRange::new(n * 128).local(128),
    );
    compare!(b, range, b.zeros(n), |out| program.matrix_times_vector(
        out,
        &matrix,
        &x,
        n as u32,
        Local::new(128)
    ))
}

fn saxpy(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let n = b.pick(1 << 22, 1 << 25);
    let x = b.noise(n)?;
    compare!(b, n, b.zeros(n), |out| program
        .saxpy(out, &x, 2.0, n as u32))
}

fn scan_by_doubling(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let n = b.pick(1 << 20, 1 << 25);
    let (x, range) = (b.noise(n)?, NdRange::new(n).local(256));
    compare!(b, range, b.zeros(n), |out| program.scan_by_doubling(
        out,
        &x,
        Local::new(2 * 256)
    ))
}

fn stencil_3d(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let side: usize = b.pick(128, 320);
    let (x, n) = (b.noise(side.pow(3))?, side as i32);
    compare!(b, [side; 3], b.zeros(x.len()), |out| program
        .stencil_3d(out, &x, n, n, n))
}

fn stencil_tiles(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let [w, h] = b.sides();
    let (x, range) = (b.noise(b.pixels())?, NdRange::new(b.size).local([16, 16]));
    compare!(b, range, b.zeros(b.pixels()), |out| program
        .stencil_tiles(out, &x, w, h))
}

fn sum_interleaved(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let n = b.pick(1 << 20, 1 << 25);
    let (x, range) = (b.noise(n)?, NdRange::new(n).local(256));
    compare!(b, range, b.zeros(n / 256), |out| program.sum_interleaved(
        out,
        &x,
        Local::new(256)
    ))
}

fn sum_tree(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let n = b.pick(1 << 22, 1 << 25);
    let (x, range) = (b.noise(n)?, NdRange::new(n / 16).local(256));
    compare!(b, range, b.zeros(n / 16 / 256), |out| program.sum_tree(
        out,
        &x,
        n as u32,
        Local::new(256)
    ))
}
