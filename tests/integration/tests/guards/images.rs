//! Coordinates that depend on data, and samplers that do not suit a read.

use cl_runtime::{ErrorKind, Filter, Image2d, ImageFormat, Int2, Result, Sampler, Uint4, kernels};
use cl_tests::{assert_refused, device, require};

use crate::harness::Case;
use crate::harness::Outcome::{Faults, Valid};

#[kernels]
mod source {
    const SOURCE: &str = r#"
        kernel void plot(write_only image2d_t image, global const int2 *at) {
            write_imagef(image, at[0], (float4)(1));
        }

        kernel void peek(global float4 *out, read_only image2d_t image, global const int2 *at) {
            out[0] = read_imagef(image, at[0]);
        }

        kernel void sample_integers(global uint4 *out, read_only image2d_t image, sampler_t sampler) {
            out[0] = read_imageui(image, sampler, (float2)(1.25f, 0.5f));
        }
    "#;
}

const SIZE: [usize; 2] = [3, 2];
const OUTSIDE: [[i32; 2]; 5] = [[3, 0], [0, 2], [-1, 1], [0, -1], [i32::MAX, i32::MIN]];

#[test]
fn a_write_at_coordinates_from_data() -> Result<()> {
    require!(device().has_images(), "images", Ok(()));
    let Case { queue, program, .. } = &Case::new(source::build);
    let plot = |at: [i32; 2]| {
        let mut image = Image2d::zeros(queue.context(), ImageFormat::RGBA_FLOAT, SIZE).unwrap();
        let at = queue.upload(&[Int2::from(at)]).unwrap();
        program.plot(&mut image, &at).launch(queue, 1).unwrap();
        queue.download_image::<[f32; 4]>(&image)
    };
    assert_eq!(
        plot([2, 1])?,
        [0.0, 0.0, 0.0, 0.0, 0.0, 1.0].map(|value| [value; 4])
    );
    for at in OUTSIDE {
        assert_eq!(plot(at).unwrap_err().fault().unwrap().kernel(), "plot");
    }
    Ok(())
}

#[test]
fn a_read_without_a_sampler_at_coordinates_from_data() -> Result<()> {
    require!(device().has_images(), "images", Ok(()));
    let case = Case::new(source::build);
    let pixels = Vec::from_iter((0..24u8).map(f32::from));
    let image = Image2d::upload(case.queue.context(), ImageFormat::RGBA_FLOAT, SIZE, &pixels)?;
    let overruns = OUTSIDE.map(|at| (Faults, at));
    for (outcome, at) in [(Valid, [2, 1])].into_iter().chain(overruns) {
        check!(case, outcome, 1, |m| peek(
            &mut m.zeros(1),
            &image,
            &m.of(&[at.into()])
        ));
    }
    Ok(())
}

#[test]
fn an_integer_read_through_a_linear_sampler_is_refused() -> Result<()> {
    require!(device().has_images(), "images", Ok(()));
    let Case { queue, program, .. } = &Case::new(source::build);
    let context = queue.context();
    let image = Image2d::upload(
        context,
        ImageFormat::RGBA_UINT8,
        [2, 1],
        &[[10u8; 4], [200; 4]],
    )?;
    let mut out = queue.zeros(1)?;

    let linear = Sampler::builder(context).filter(Filter::Linear).build()?;
    let refused = program
        .sample_integers(&mut out, &image, &linear)
        .launch(queue, 1);
    assert_refused(
        refused,
        ErrorKind::OutOfBounds,
        &["kernel `sample_integers`"],
    );

    let nearest = Sampler::new(context)?;
    program
        .sample_integers(&mut out, &image, &nearest)
        .launch(queue, 1)?;
    assert_eq!(queue.download(&out)?, [Uint4::splat(200)]);
    Ok(())
}
