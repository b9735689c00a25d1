//! Coordinates, formats and sampler modes.

use cl_runtime::{Addressing, ErrorKind, Filter, Image2d, ImageFormat, Result, Sampler, kernels};
use cl_tests::{assert_refused, queue, require};

use crate::assert_exact;

#[kernels]
mod m {
    const SOURCE: &str = r#"
        constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

        kernel void shift(write_only image2d_t to, read_only image2d_t from, sampler_t sampler) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(to, at, read_imagef(from, sampler, at + (int2)(1, 0)));
        }

        kernel void fit(write_only image2d_t to, read_only image2d_t from) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            if (all(at < get_image_dim(to))) write_imagef(to, at, read_imagef(from, edge, at * 9));
        }

        kernel void probe(global float4 *out, read_only image2d_t from, sampler_t sampler, float at) {
            *out = read_imagef(from, sampler, (float2)(at));
        }
    "#;
}

const FLOAT: ImageFormat = ImageFormat::RGBA_FLOAT;

#[test]
fn writes_and_unclamped_reads_stay_in_the_image() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let context = queue.context();
    let program = m::build(context)?;
    let image = |size| Image2d::zeros(context, FLOAT, size);
    let unclamped = Sampler::builder(context)
        .addressing(Addressing::None)
        .build()?;
    assert_exact([4, 3, 5, 3], |[a, b, c, d]| {
        program
            .shift(&mut image([a, b])?, &image([c, d])?, &unclamped)
            .launch(&queue, [4, 3])
    });
    let (clamped, small) = (Sampler::new(context)?, image([1, 1])?);
    program
        .shift(&mut image([4, 3])?, &small, &clamped)
        .launch(&queue, [4, 3])?;
    let refused = program
        .shift(&mut image([4, 2])?, &small, &clamped)
        .launch(&queue, [4, 3]);
    assert_refused(
        refused,
        ErrorKind::OutOfBounds,
        &["write `to` at y = 2", "its height is 2"],
    );
    program
        .fit(&mut image([3, 2])?, &small)
        .launch(&queue, [8, 8])?;
    queue.finish()
}

#[test]
fn formats_and_samplers_must_suit_the_call() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let context = queue.context();
    let program = m::build(context)?;
    let (mut to, from) = (
        Image2d::zeros(context, FLOAT, [2, 2])?,
        Image2d::zeros(context, FLOAT, [2, 2])?,
    );
    let integers = Image2d::zeros(context, ImageFormat::RGBA_UINT8, [2, 2])?;
    let refused = program.fit(&mut to, &integers).launch(&queue, [2, 2]);
    assert_refused(
        refused,
        ErrorKind::OutOfBounds,
        &["`read_imagef` on `from`", "format", "`ui` for unsigned"],
    );

    let linear = Sampler::builder(context).filter(Filter::Linear).build()?;
    let refused = program
        .shift(&mut to, &from, &linear)
        .launch(&queue, [2, 2]);
    assert_refused(refused, ErrorKind::OutOfBounds, &["integer coordinates"]);

    let mut out = queue.zeros(1)?;
    let repeating = Sampler::builder(context)
        .normalized(true)
        .addressing(Addressing::Repeat)
        .build()?;
    for sampler in [&linear, &repeating] {
        for at in [7.5, -1e30, 3e9, f32::INFINITY, f32::NAN] {
            program
                .probe(&mut out, &from, sampler, at)
                .launch(&queue, 1)?;
        }
    }
    let unclamped = Sampler::builder(context)
        .addressing(Addressing::None)
        .build()?;
    let refused = program
        .probe(&mut out, &from, &unclamped, 0.0)
        .launch(&queue, 1);
    assert_refused(
        refused,
        ErrorKind::OutOfBounds,
        &["float coordinates", "use a sampler that clamps"],
    );
    queue.finish()
}
