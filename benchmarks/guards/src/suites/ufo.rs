//! Kernels of UFO, a framework for tomography.

use anyhow::Result;
use cl_runtime::{Buffer, Local, NdRange, Sampler, Slice, kernels};

use crate::bench::Bench;
use crate::measure::Timing;

#[kernels(file = concat!(env!("UFO_KERNELS"), "/backproject.cl"))]
mod backproject {}
#[kernels(file = concat!(env!("UFO_KERNELS"), "/bin.cl"))]
mod bin {}
#[kernels(file = concat!(env!("UFO_KERNELS"), "/complex.cl"))]
mod complex {}
#[kernels(file = concat!(env!("UFO_KERNELS"), "/cumsum.cl"))]
mod scan {}
#[kernels(file = concat!(env!("UFO_KERNELS"), "/estimate-noise.cl"))]
mod noise {}
#[kernels(file = concat!(env!("UFO_KERNELS"), "/ffc.cl"))]
mod ffc {}
#[kernels(file = concat!(env!("UFO_KERNELS"), "/gaussian.cl"))]
mod gaussian {}
#[kernels(file = concat!(env!("UFO_KERNELS"), "/median.cl"), define(MEDIAN_BOX_SIZE = 3))]
mod median {}
#[kernels(file = concat!(env!("UFO_KERNELS"), "/metaballs.cl"))]
mod metaballs {}
#[kernels(file = concat!(env!("UFO_KERNELS"), "/reductor.cl"))]
mod reductor {}
#[kernels(file = concat!(env!("UFO_KERNELS"), "/transpose.cl"))]
mod transpose {}

cases![
    backproject_nearest,
    backproject_tex,
    binning_2d,
    c_mul,
    convolve_abs_laplacian_diff,
    cumsum,
    draw_metaballs,
    flat_correct,
    h_gaussian,
    median_filter_inner,
    parallel_sum_2d,
    transpose_shared,
];

/// Its index is made from a float.
fn backproject_nearest(b: &Bench) -> Result<Timing> {
    let program = backproject::build(b.context())?;
    let (side, angles) = b.pick((256, 128), (2048, 512));
    let ([sin, cos], axis) = (half_turn(b, angles)?, side as f32 / 2.0);
    // Rays through the corners leave their row of the sinogram, so the last needs one after it.
    let mut sinogram = b.noise(side * (angles + 1))?;
    compare!(b, [side; 2], b.zeros(side * side), |out| program
        .backproject_nearest(
            &mut sinogram,
            out,
            &sin,
            &cos,
            0,
            0,
            0,
            angles as u32,
            axis
        ))
}

fn backproject_tex(b: &Bench) -> Result<Timing> {
    let program = backproject::build(b.context())?;
    let (side, angles) = b.pick((256, 32), (2048, 512));
    let ([sin, cos], axis) = (half_turn(b, angles)?, side as f32 / 2.0);
    let sinogram = b.picture([side, angles])?;
    compare!(b, [side; 2], b.zeros(side * side), |out| program
        .backproject_tex(
            &sinogram,
            out,
            &sin,
            &cos,
            0,
            0,
            0,
            angles as u32,
            axis
        ))
}

fn binning_2d(b: &Bench) -> Result<Timing> {
    let program = bin::build(b.context())?;
    let [w, h] = b.size.map(|side| side as u32);
    let (mut input, range) = (b.noise(b.pixels())?, b.size.map(|side| side / 4));
    compare!(b, range, b.zeros(b.pixels() / 16), |out| program
        .binning_2d(&mut input, out, 4, w, h))
}

fn c_mul(b: &Bench) -> Result<Timing> {
    let program = complex::build(b.context())?;
    let (mut x, mut y) = (b.noise(2 * b.pixels())?, b.noise(2 * b.pixels())?);
    compare!(b, b.size, b.zeros(2 * b.pixels()), |out| program
        .c_mul(&mut x, &mut y, out))
}

fn convolve_abs_laplacian_diff(b: &Bench) -> Result<Timing> {
    let program = noise::build(b.context())?;
    let input = b.picture(b.size)?;
    let sampler = Sampler::builder(b.context()).normalized(true).build()?;
    compare!(b, b.size, b.zeros(b.pixels()), |out| program
        .convolve_abs_laplacian_diff(&input, &sampler, out))
}

/// One group scans each row, 256 elements at a time.
fn cumsum(b: &Bench) -> Result<Timing> {
    let program = scan::build(b.context())?;
    let (mut input, [w, _]) = (b.noise(b.pixels())?, b.sides());
    let range = NdRange::new([128, b.size[1]]).local([128, 1]);
    compare!(b, range, b.zeros(b.pixels()), |out| program.cumsum(
        &mut input,
        out,
        Slice::null(),
        Local::new(256 + 16 + 1),
        w / 256,
        w
    ))
}

fn draw_metaballs(b: &Bench) -> Result<Timing> {
    let program = metaballs::build(b.context())?;
    let mut balls = b.noise(16)?;
    compare!(b, b.size, b.zeros(b.pixels()), |out| program
        .draw_metaballs(out, &mut balls, 16))
}

fn flat_correct(b: &Bench) -> Result<Timing> {
    let program = ffc::build(b.context())?;
    let (mut data, dark, flat) = (
        b.noise(b.pixels())?,
        b.noise(b.pixels())?,
        b.noise(b.pixels())?,
    );
    compare!(b, b.size, b.zeros(b.pixels()), |out| program
        .flat_correct(out, &mut data, &dark, &flat, 0, 1, 1, -1.0, 2.0))
}

fn h_gaussian(b: &Bench) -> Result<Timing> {
    let program = gaussian::build(b.context())?;
    let (mut input, weights) = (b.noise(b.pixels())?, b.noise(17)?);
    compare!(b, b.size, b.zeros(b.pixels()), |out| program
        .h_gaussian(&mut input, out, &weights, 8))
}

/// An insertion sort in a private array.
fn median_filter_inner(b: &Bench) -> Result<Timing> {
    let program = median::build(b.context())?;
    let (mut input, range) = (b.noise(b.pixels())?, b.size.map(|side| side - 2));
    compare!(b, range, b.zeros(b.pixels()), |out| program
        .filter_inner(&mut input, out))
}

fn parallel_sum_2d(b: &Bench) -> Result<Timing> {
    let program = reductor::build(b.context())?;
    let [w, h] = b.sides();
    let mut input = b.noise(b.pixels())?;
    let range = NdRange::new([b.size[0], b.size[1] / 16]).local([128, 1]);
    compare!(b, range, b.zeros(b.pixels() / 16 / 128), |out| program
        .parallel_sum_2D(&mut input, out, Local::new(128), 0, w, w, h))
}

fn transpose_shared(b: &Bench) -> Result<Timing> {
    let program = transpose::build(b.context())?;
    let [w, h] = b.sides();
    let mut input = b.noise(b.pixels())?;
    let range = NdRange::new([b.size[0], b.size[1] / 4]).local([32, 8]);
    compare!(b, range, b.zeros(b.pixels()), |out| program
        .transpose_shared(&mut input, out, Local::new(32 * 33), w, h))
}

/// The sines and cosines of `count` even steps through half a turn.
fn half_turn(b: &Bench, count: usize) -> Result<[Buffer<f32>; 2]> {
    let angles = (0..count).map(|step| step as f32 * std::f32::consts::PI / count as f32);
    let (sin, cos): (Vec<_>, Vec<_>) = angles.map(f32::sin_cos).unzip();
    Ok([b.queue.upload(&sin)?, b.queue.upload(&cos)?])
}
