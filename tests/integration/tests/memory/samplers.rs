use cl_runtime::{Addressing, ErrorKind, Filter, Image2d, ImageFormat, Queue, Sampler};
use cl_tests::{assert_refused, require};

use crate::support::{image_queue, kernel};

/// The red of a row of the pixels 1, 2, 3 and 4, at each of `places`.
fn sample<const N: usize>(queue: &Queue, sampler: &Sampler, places: [f32; N]) -> Vec<f32> {
    let source =
        "kernel void sample(global float *x, read_only image2d_t image, sampler_t sampler) {
        size_t i = get_global_id(0);
        x[i] = read_imagef(image, sampler, (float2)(x[i], 0.5f)).x;
    }";
    let pixels = [1.0f32, 2.0, 3.0, 4.0].map(|value| [value; 4]);
    let image = Image2d::upload(queue.context(), ImageFormat::RGBA_FLOAT, [4, 1], &pixels).unwrap();
    let (mut kernel, mut values) = (
        kernel(queue.context(), source),
        queue.upload(&places).unwrap(),
    );
    kernel
        .set_arg(0, &mut values)
        .unwrap()
        .set_arg(1, &image)
        .unwrap()
        .set_arg(2, sampler)
        .unwrap();
    // SAFETY: there is one work-item for each value, and only clamping samplers read outside.
    unsafe { kernel.launch_unchecked(queue, N) }.unwrap();
    queue.download(&values).unwrap()
}

#[test]
fn each_addressing_mode_reads_as_specified() {
    let queue = image_queue!();
    let (inside, outside) = ([0.125, 0.375, 0.875], [-0.375, 0.375, 1.125]);
    for (addressing, places, expected) in [
        (Addressing::None, inside, [1.0, 2.0, 4.0]),
        (Addressing::ClampToEdge, outside, [1.0, 2.0, 4.0]),
        (Addressing::Clamp, outside, [0.0, 2.0, 0.0]),
        (Addressing::Repeat, outside, [3.0, 2.0, 1.0]),
        (Addressing::MirroredRepeat, outside, [2.0, 2.0, 4.0]),
    ] {
        let sampler = Sampler::builder(queue.context())
            .normalized(true)
            .addressing(addressing)
            .build()
            .unwrap();
        assert_eq!(sample(&queue, &sampler, places), expected, "{addressing:?}");
    }
}

#[test]
fn the_linear_filter_blends_and_the_default_does_not() {
    let queue = image_queue!();
    let nearest = Sampler::new(queue.context()).unwrap();
    let linear = Sampler::builder(queue.context())
        .filter(Filter::Linear)
        .build()
        .unwrap();
    assert_eq!(sample(&queue, &nearest, [1.25, 2.75, 9.0]), [2.0, 3.0, 4.0]);
    assert_eq!(
        sample(&queue, &linear, [1.25, 2.75, 9.0]),
        [1.75, 3.25, 4.0]
    );
}

#[test]
fn impossible_samplers_are_refused() {
    let queue = image_queue!();
    let builder = || Sampler::builder(queue.context());
    assert_refused(
        builder().addressing(Addressing::Repeat).build(),
        ErrorKind::InvalidInput,
        &["normalized"],
    );
    for (start, end) in [(2.0, 1.0), (-1.0, 1.0), (f32::NAN, 1.0)] {
        assert_refused(
            builder().lod(start..=end).build(),
            ErrorKind::InvalidInput,
            &["levels of detail"],
        );
    }
}

#[test]
fn mip_settings_name_the_extension_that_they_need() {
    const EXTENSION: &str = "cl_khr_mipmap_image";
    let queue = image_queue!();
    require!(
        !queue.device().has_extension(EXTENSION),
        "a device without mipmaps"
    );
    let builder = || Sampler::builder(queue.context());
    assert_refused(
        builder().mip_filter(Filter::Linear).build(),
        ErrorKind::Unsupported,
        &[EXTENSION],
    );
    assert_refused(
        builder().lod(0.0..=3.0).build(),
        ErrorKind::Unsupported,
        &[EXTENSION],
    );
}

#[test]
fn a_sampler_converts_to_and_from_its_handle() {
    let queue = image_queue!();
    let builder = Sampler::builder(queue.context()).normalized(true);
    let sampler = builder
        .addressing(Addressing::Repeat)
        .filter(Filter::Linear)
        .build()
        .unwrap();
    // SAFETY: the sampler is live.
    let adopted = unsafe { Sampler::from_raw(sampler.as_raw()) }.unwrap();
    drop(sampler);
    assert_eq!(
        (
            adopted.is_normalized(),
            adopted.addressing(),
            adopted.filter()
        ),
        (true, Addressing::Repeat, Filter::Linear)
    );
    assert_eq!(sample(&queue, &adopted, [1.0]), [2.5]);
}
