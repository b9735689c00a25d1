//! Kernels of silx, a library for X-ray data.

use anyhow::Result;
use cl_runtime::kernels;

use crate::bench::Bench;
use crate::measure::Timing;

#[kernels(file = concat!(env!("SILX_KERNELS"), "/convolution.cl"))]
mod convolution {}
#[kernels(file = concat!(env!("SILX_KERNELS"), "/linalg.cl"))]
mod linalg {}

cases![
    convol_1d_y,
    convol_2d_xy,
    convol_3d_xyz,
    divergence_2d,
    gradient_2d,
];

fn convol_1d_y(b: &Bench) -> Result<Timing> {
    let program = convolution::build(b.context())?;
    let [w, h] = b.sides();
    let (input, mut weights) = (b.noise(b.pixels())?, b.noise(15)?);
    compare!(b, b.size, b.zeros(b.pixels()), |out| program.convol_1D_Y(
        &input,
        out,
        &mut weights,
        15,
        w,
        h,
        1
    ))
}

fn convol_2d_xy(b: &Bench) -> Result<Timing> {
    let program = convolution::build(b.context())?;
    let [w, h] = b.sides();
    let (input, mut weights) = (b.noise(b.pixels())?, b.noise(7 * 7)?);
    compare!(b, b.size, b.zeros(b.pixels()), |out| program.convol_2D_XY(
        &input,
        out,
        &mut weights,
        7,
        7,
        w,
        h,
        1
    ))
}

fn convol_3d_xyz(b: &Bench) -> Result<Timing> {
    let program = convolution::build(b.context())?;
    let side: usize = b.pick(96, 256);
    let (input, mut weights, n) = (b.noise(side.pow(3))?, b.noise(27)?, side as i32);
    compare!(b, [side; 3], b.zeros(input.len()), |out| program
        .convol_3D_XYZ(&input, out, &mut weights, 3, 3, 3, n, n, n))
}

fn divergence_2d(b: &Bench) -> Result<Timing> {
    let program = linalg::build(b.context())?;
    let [w, h] = b.sides();
    let mut gradient = b.noise(b.pixels())?;
    compare!(b, b.size, b.zeros(b.pixels()), |out| program
        .kern_divergence2D(&mut gradient, out, w, h))
}

fn gradient_2d(b: &Bench) -> Result<Timing> {
    let program = linalg::build(b.context())?;
    let [w, h] = b.sides();
    let mut input = b.noise(b.pixels())?;
    compare!(b, b.size, b.zeros(b.pixels()), |out| program
        .kern_gradient2D(&mut input, out, w, h))
}
