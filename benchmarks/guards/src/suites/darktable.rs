//! Kernels of darktable, a photo editor.

use anyhow::Result;
use cl_runtime::{Float4, Int2, Local, NdRange, kernels};

use crate::bench::Bench;
use crate::measure::Timing;

#[kernels(file = concat!(env!("DARKTABLE_KERNELS"), "/atrous.cl"))]
mod atrous {}
#[kernels(file = concat!(env!("DARKTABLE_KERNELS"), "/bilateral.cl"))]
mod bilateral {}
#[kernels(file = concat!(env!("DARKTABLE_KERNELS"), "/bloom.cl"))]
mod bloom {}
#[kernels(file = concat!(env!("DARKTABLE_KERNELS"), "/blurs.cl"))]
mod blurs {}
#[kernels(file = concat!(env!("DARKTABLE_KERNELS"), "/denoiseprofile.cl"))]
mod denoiseprofile {}
#[kernels(file = concat!(env!("DARKTABLE_KERNELS"), "/dwt.cl"))]
mod dwt {}
#[kernels(file = concat!(env!("DARKTABLE_KERNELS"), "/gaussian.cl"))]
mod gaussian {}
#[kernels(file = concat!(env!("DARKTABLE_KERNELS"), "/nlmeans.cl"))]
mod nlmeans {}
#[kernels(file = concat!(env!("DARKTABLE_KERNELS"), "/sharpen.cl"))]
mod sharpen {}

cases![
    bilateral_blur_line,
    bilateral_slice,
    bloom_hblur,
    blurs_convolve,
    denoiseprofile_reduce_first,
    dwt_hat_transform_col,
    eaw_decompose,
    gaussian_column_4c,
    gaussian_transpose_4c,
    nlmeans_dist,
    nlmeans_horiz,
    sharpen_vblur,
];

fn bilateral_blur_line(b: &Bench) -> Result<Timing> {
    let program = bilateral::build(b.context())?;
    let [x, y, z] = [b.size[0] / 4, b.size[1] / 4, 32];
    let (grid, range) = (b.noise(x * y * z)?, [z, y]);
    let [x, y, z] = [x, y, z].map(|side| side as i32);
    compare!(b, range, b.zeros(grid.len()), |out| program.blur_line(
        &grid,
        out,
        x * y,
        x,
        1,
        z,
        y,
        x
    ))
}

/// The pixel's value decides where the grid is read.
fn bilateral_slice(b: &Bench) -> Result<Timing> {
    let program = bilateral::build(b.context())?;
    let [w, h] = b.sides();
    let [x, y, z] = [w / 16 + 1, h / 16 + 1, 17];
    let (input, mut grid) = (b.picture(b.size)?, b.noise((x * y * z) as usize)?);
    compare!(b, b.size, b.blank(b.size), |out| program
        .slice(&input, out, &mut grid, w, h, x, y, z, 16.0, 0.0625, 1.0))
}

fn bloom_hblur(b: &Bench) -> Result<Timing> {
    let program = bloom::build(b.context())?;
    let [w, h] = b.sides();
    let (input, range) = (b.picture(b.size)?, NdRange::new(b.size).local([128, 1]));
    compare!(b, range, b.blank(b.size), |out| program.bloom_hblur(
        &input,
        out,
        16,
        w,
        h,
        128,
        Local::new(128 + 2 * 16)
    ))
}

fn blurs_convolve(b: &Bench) -> Result<Timing> {
    let program = blurs::build(b.context())?;
    let size = b.pick([512, 384], b.size);
    let (input, weights) = (b.picture(size)?, b.picture([5, 5])?);
    compare!(b, size, b.blank(size), |out| program.convolve(
        &input,
        &weights,
        out,
        size[0] as i32,
        size[1] as i32,
        2
    ))
}

fn denoiseprofile_reduce_first(b: &Bench) -> Result<Timing> {
    let program = denoiseprofile::build(b.context())?;
    let [w, h] = b.sides();
    let (input, range) = (b.picture(b.size)?, NdRange::new(b.size).local([16, 16]));
    compare!(b, range, b.zeros(b.pixels() / 256), |out| program
        .denoiseprofile_reduce_first(&input, w, h, out, Local::new(256)))
}

fn dwt_hat_transform_col(b: &Bench) -> Result<Timing> {
    let program = dwt::build(b.context())?;
    let [w, h] = b.sides();
    let mut input = b.noise(b.pixels())?;
    compare!(b, b.size, b.zeros(b.pixels()), |out| program
        .dwt_hat_transform_col(&mut input, w, h, 8, out, 0.25))
}

fn eaw_decompose(b: &Bench) -> Result<Timing> {
    let program = atrous::build(b.context())?;
    let size = b.pick([512, 384], b.size);
    let [w, h] = size.map(|side| side as i32);
    let (input, mut detail, weights) = (b.picture(size)?, b.blank(size)?, b.noise(25)?);
    compare!(b, size, b.blank(size), |out| program.eaw_decompose(
        &input,
        out,
        &mut detail,
        w,
        h,
        2,
        0.5,
        &weights
    ))
}

fn gaussian_column_4c(b: &Bench) -> Result<Timing> {
    let program = gaussian::build(b.context())?;
    let [w, h] = b.size.map(|side| side as u32);
    let (mut input, high, low) = (b.noise(b.pixels())?, Float4::splat(1.0), Float4::splat(0.0));
    compare!(b, b.size[0], b.zeros(b.pixels()), |out| program
        .gaussian_column_4c(
            &mut input, out, w, h, 0.2, 0.1, 0.1, 0.05, -0.8, 0.2, 0.5, 0.5, high, low
        ))
}

fn gaussian_transpose_4c(b: &Bench) -> Result<Timing> {
    let program = gaussian::build(b.context())?;
    let [w, h] = b.size.map(|side| side as u32);
    let (mut input, range) = (b.noise(b.pixels())?, NdRange::new(b.size).local([16, 16]));
    compare!(b, range, b.zeros(b.pixels()), |out| program
        .gaussian_transpose_4c(
            &mut input,
            out,
            w,
            h,
            16,
            Local::new(16 * 17)
        ))
}

fn nlmeans_dist(b: &Bench) -> Result<Timing> {
    let program = nlmeans::build(b.context())?;
    let [w, h] = b.sides();
    let input = b.picture(b.size)?;
    compare!(b, b.size, b.zeros(b.pixels()), |out| program.nlmeans_dist(
        &input,
        out,
        w,
        h,
        Int2::new(3, -2),
        1.0,
        0.5
    ))
}

fn nlmeans_horiz(b: &Bench) -> Result<Timing> {
    let program = nlmeans::build(b.context())?;
    let [w, h] = b.sides();
    let (mut input, range) = (b.noise(b.pixels())?, NdRange::new(b.size).local([128, 1]));
    compare!(b, range, b.zeros(b.pixels()), |out| program.nlmeans_horiz(
        &mut input,
        out,
        w,
        h,
        Int2::new(3, -2),
        4,
        Local::new(128 + 2 * 4)
    ))
}

fn sharpen_vblur(b: &Bench) -> Result<Timing> {
    let program = sharpen::build(b.context())?;
    let [w, h] = b.sides();
    let (input, weights) = (b.picture(b.size)?, b.noise(9)?);
    let range = NdRange::new(b.size).local([1, 64]);
    compare!(b, range, b.blank(b.size), |out| program.sharpen_vblur(
        &input,
        out,
        &weights,
        4,
        w,
        h,
        64,
        Local::new(64 + 2 * 4)
    ))
}
