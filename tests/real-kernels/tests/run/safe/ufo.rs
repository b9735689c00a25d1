//! Kernels of UFO, a framework for tomography. Most have no guard, and take their size from the range.

use cl_runtime::{Image2d, ImageFormat, Local, NdRange, Result};
use cl_tests::{queue, require};
use real_kernels::ufo::{backproject, bin, clip, complex, ffc, filter, flip, transpose};

use super::{H, HEIGHT, PIXELS, W, WIDTH, assert_same, picture, run_exactly, samples};

const SIZE: [usize; 2] = [WIDTH, HEIGHT];

#[test]
fn flip_both_ways() -> Result<()> {
    let queue = queue();
    let (program, input) = (flip::build(queue.context())?, samples(PIXELS, 1));
    let [_, output] = run_exactly(&queue, [&input, &input], |text, [input, output]| {
        launch!(text, program.flip_horizontal(input, output), &queue, SIZE)
    })?;
    assert_same(
        &output,
        &picture(SIZE, |x, y| input[y * WIDTH + WIDTH - 1 - x]),
    );
    let [_, output] = run_exactly(&queue, [&input, &input], |text, [input, output]| {
        launch!(text, program.flip_vertical(input, output), &queue, SIZE)
    })?;
    assert_same(
        &output,
        &picture(SIZE, |x, y| input[(HEIGHT - 1 - y) * WIDTH + x]),
    );
    Ok(())
}

#[test]
fn clip() -> Result<()> {
    let queue = queue();
    let (program, input) = (clip::build(queue.context())?, samples(PIXELS, 2));
    let [_, output] = run_exactly(&queue, [&input, &input], |text, [input, output]| {
        launch!(text, program.clip(input, output, 50.0, 200.0), &queue, SIZE)
    })?;
    assert_same(
        &output,
        &picture([PIXELS, 1], |i, _| input[i].clamp(50.0, 200.0)),
    );
    Ok(())
}

#[test]
fn filter() -> Result<()> {
    let queue = queue();
    let program = filter::build(queue.context())?;
    let (input, weights) = (samples(PIXELS, 3), samples(WIDTH, 4));
    let [_, output, _] = run_exactly(
        &queue,
        [&input, &input, &weights],
        |text, [input, output, weights]| {
            launch!(text, program.filter(input, output, weights), &queue, SIZE)
        },
    )?;
    assert_same(
        &output,
        &picture(SIZE, |x, y| input[y * WIDTH + x] * weights[x]),
    );
    Ok(())
}

#[test]
fn a_flag_decides_how_long_the_flat_field_must_be() -> Result<()> {
    let queue = queue();
    let (program, data) = (ffc::build(queue.context())?, samples(PIXELS, 5));
    for (is_sinogram, length) in [(0, PIXELS), (1, WIDTH)] {
        let dark = samples(length, 6);
        let flat: Vec<_> = dark.iter().map(|dark| dark + 4.0).collect();
        let [output, ..] = run_exactly(
            &queue,
            [&data, &data, &dark, &flat],
            |text, [output, data, dark, flat]| {
                launch!(
                    text,
                    program.flat_correct(output, data, dark, flat, is_sinogram, 0, 1, 1.0, 1.0),
                    &queue,
                    SIZE
                )
            },
        )?;
        assert_same(
            &output,
            &picture([PIXELS, 1], |i, _| (data[i] - dark[i % length]) / 4.0),
        );
    }
    Ok(())
}

#[test]
fn complex_product_and_magnitude() -> Result<()> {
    let queue = queue();
    let program = complex::build(queue.context())?;
    let (a, b, half) = (samples(PIXELS, 7), samples(PIXELS, 8), [WIDTH / 2, HEIGHT]);
    let [.., product] = run_exactly(&queue, [&a, &b, &a], |text, [a, b, product]| {
        launch!(text, program.c_mul(a, b, product), &queue, half)
    })?;
    let expected = picture([2, PIXELS / 2], |part, i| {
        let (re, im) = (2 * i, 2 * i + 1);
        [a[re] * b[re] - a[im] * b[im], a[im] * b[re] + a[re] * b[im]][part]
    });
    assert_same(&product, &expected);

    let [_, squares] = run_exactly(&queue, [&a, &a[..PIXELS / 2]], |text, [a, squares]| {
        launch!(text, program.c_abs_squared(a, squares), &queue, half)
    })?;
    assert_same(
        &squares,
        &picture([PIXELS / 2, 1], |i, _| {
            a[2 * i].powi(2) + a[2 * i + 1].powi(2)
        }),
    );
    Ok(())
}

#[test]
fn binning() -> Result<()> {
    let queue = queue();
    let (program, input) = (bin::build(queue.context())?, samples(PIXELS, 9));
    for size in [2, 5] {
        let binned = [WIDTH / size, HEIGHT / size];
        let expected = picture(binned, |x, y| {
            let block = picture([size; 2], |i, j| {
                input[(y * size + j) * WIDTH + x * size + i]
            });
            block.iter().sum::<f32>()
        });
        let [_, output] = run_exactly(
            &queue,
            [&input, &input[..expected.len()]],
            |text, [input, output]| {
                launch!(
                    text,
                    program.binning_2d(input, output, size as u32, W as u32, H as u32),
                    &queue,
                    binned
                )
            },
        )?;
        assert_same(&output, &expected);
    }
    Ok(())
}

#[test]
fn transpose_through_local_memory() -> Result<()> {
    let queue = queue();
    let (program, input) = (transpose::build(queue.context())?, samples(PIXELS, 10));
    let range = NdRange::new([1024, 768 / 4]).local([32, 8]);
    let [_, output] = run_exactly(&queue, [&input, &input], |text, [input, output]| {
        launch!(
            text,
            program.transpose_shared(input, output, Local::new(32 * 33), W, H),
            &queue,
            range
        )
    })?;
    assert_same(
        &output,
        &picture([HEIGHT, WIDTH], |y, x| input[y * WIDTH + x]),
    );
    Ok(())
}

#[test]
fn backprojection_from_a_texture() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let program = backproject::build(queue.context())?;
    let (size, angles) = (256, 180);
    let sinogram = Image2d::upload(
        queue.context(),
        ImageFormat::R_FLOAT,
        [size, angles],
        &vec![1.0f32; size * angles],
    )?;
    let table = |function: fn(f32) -> f32| {
        picture([angles, 1], |angle, _| {
            function((angle as f32).to_radians())
        })
    };
    let data = [
        &vec![0.0; size * size][..],
        &table(f32::sin),
        &table(f32::cos),
    ];
    let [slice, ..] = run_exactly(&queue, data, |text, [slice, sin, cos]| {
        let launcher =
            program.backproject_tex(&sinogram, slice, sin, cos, 0, 0, 0, angles as u32, 128.0);
        launch!(text, launcher, &queue, [size, size])
    })?;
    // Every ray through the centre meets the sinogram.
    let centre = slice[128 * size + 128];
    assert!((centre - std::f32::consts::PI).abs() < 1e-3, "{centre}");
    Ok(())
}
