//! Kernels of darktable, a photo editor.

use cl_runtime::{Float4, Image2d, ImageFormat, Local, NdRange, Queue, Result};
use cl_tests::{queue, require};
use real_kernels::darktable::{basic, bilateral, bloom, dwt, gaussian, sharpen};

use super::{
    H, HEIGHT, PADDED, PIXELS, Text, W, WIDTH, assert_same, assert_too_small, picture, run_exactly,
    samples,
};

const SIZE: [usize; 2] = [WIDTH, HEIGHT];

fn image(queue: &Queue, pixels: &[f32]) -> Result<Image2d> {
    Image2d::upload(queue.context(), ImageFormat::R_FLOAT, SIZE, pixels)
}

/// Checks that `launch` needs an image of `size`. Then runs it both ways, and returns the pixels.
#[track_caller]
fn draw_exactly(
    queue: &Queue,
    size: [usize; 2],
    mut launch: impl FnMut(Text, &mut Image2d) -> Result<()>,
) -> Result<Vec<f32>> {
    let blank = |size| Image2d::zeros(queue.context(), ImageFormat::R_FLOAT, size);
    assert_too_small(launch(Text::Printed, &mut blank([size[0] - 1, size[1]])?));
    assert_too_small(launch(Text::Printed, &mut blank([size[0], size[1] - 1])?));
    let mut draw = |text| {
        let mut output = blank(size)?;
        launch(text, &mut output)?;
        queue.download_image(&output)
    };
    let printed = draw(Text::Printed)?;
    assert_same(&printed, &draw(Text::Plain)?);
    Ok(printed)
}

fn grey(values: &[f32]) -> Vec<Float4> {
    values.iter().map(|&value| [value; 4].into()).collect()
}

#[test]
fn exposure_flip_and_white_balance() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let (program, pixels) = (basic::build(queue.context())?, samples(PIXELS, 1));
    let input = image(&queue, &pixels)?;

    let output = draw_exactly(&queue, SIZE, |text, output| {
        launch!(
            text,
            program.exposure(&input, output, W, H, 8.0, 2.0),
            &queue,
            PADDED
        )
    })?;
    assert_same(
        &output,
        &picture([PIXELS, 1], |i, _| (pixels[i] - 8.0) * 2.0),
    );

    // The orientation decides which way round the output must be.
    let output = draw_exactly(&queue, [HEIGHT, WIDTH], |text, output| {
        launch!(text, program.flip(&input, output, W, H, 6), &queue, PADDED)
    })?;
    assert_same(
        &output,
        &picture([HEIGHT, WIDTH], |y, x| pixels[y * WIDTH + WIDTH - 1 - x]),
    );

    // A Bayer sensor needs no X-Trans pattern.
    let (mut gains, no_pattern) = (queue.upload(&[2.0, 1.0, 4.0, 1.0])?, queue.zeros(0)?);
    let output = draw_exactly(&queue, SIZE, |text, output| {
        let launcher = program.whitebalance_1f(
            &input,
            output,
            W,
            H,
            &mut gains,
            0x9494_9494,
            0,
            0,
            &no_pattern,
        );
        launch!(text, launcher, &queue, PADDED)
    })?;
    assert_same(
        &output,
        &picture(SIZE, |x, y| {
            pixels[y * WIDTH + x] * [2.0, 1.0, 4.0][x % 2 + y % 2]
        }),
    );
    Ok(())
}

#[test]
fn bloom_threshold_and_box_blur() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let (program, pixels) = (bloom::build(queue.context())?, samples(PIXELS, 2));
    let input = image(&queue, &pixels)?;
    let output = draw_exactly(&queue, SIZE, |text, output| {
        launch!(
            text,
            program.bloom_threshold(&input, output, W, H, 1.0, 90.0),
            &queue,
            PADDED
        )
    })?;
    assert_same(
        &output,
        &picture(
            [PIXELS, 1],
            |i, _| if pixels[i] > 90.0 { pixels[i] } else { 0.0 },
        ),
    );

    // The radius is larger than a group, so each work-item loads several pixels.
    let input = image(&queue, &picture(SIZE, |_, y| y as f32))?;
    let range = NdRange::new([1024, HEIGHT]).local([32, 1]);
    let blur = |text, output: &mut Image2d, room| {
        launch!(
            text,
            program.bloom_hblur(&input, output, 40, W, H, 32, Local::new(room)),
            &queue,
            range
        )
    };
    assert_too_small(blur(
        Text::Printed,
        &mut image(&queue, &pixels)?,
        32 + 2 * 40 - 1,
    ));
    let output = draw_exactly(&queue, SIZE, |text, output| blur(text, output, 32 + 2 * 40))?;
    let rounded: Vec<_> = output.iter().map(|value| value.round()).collect();
    assert_same(&rounded, &picture(SIZE, |_, y| y as f32));
    Ok(())
}

#[test]
fn sharpen_blurs_columns() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let (program, pixels) = (sharpen::build(queue.context())?, samples(PIXELS, 3));
    let (input, weights) = (image(&queue, &pixels)?, [1.0, 4.0, 6.0, 4.0, 1.0]);
    let range = NdRange::new([WIDTH, 768]).local([1, 64]);
    let mut outputs = [image(&queue, &pixels)?, image(&queue, &pixels)?];
    run_exactly(&queue, [&weights], |text, [weights]| {
        let output = &mut outputs[text as usize];
        let launcher = program.sharpen_vblur(&input, output, weights, 2, W, H, 64, Local::new(68));
        launch!(text, launcher, &queue, range)
    })?;
    let expected = picture(SIZE, |x, y| {
        let row = |tap: usize| (y + tap).saturating_sub(2).min(HEIGHT - 1);
        (0..5)
            .map(|tap| weights[tap] * pixels[row(tap) * WIDTH + x])
            .sum::<f32>()
    });
    for output in &outputs {
        assert_same(&queue.download_image(output)?, &expected);
    }
    Ok(())
}

#[test]
fn wavelet_layers() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let (program, a, b) = (
        dwt::build(queue.context())?,
        samples(PIXELS, 4),
        samples(PIXELS, 5),
    );
    let data = [&grey(&a)[..], &grey(&b)];
    let [_, sum] = run_exactly(&queue, data, |text, [image, layer]| {
        launch!(
            text,
            program.dwt_add_img_to_layer(image, layer, W, H),
            &queue,
            PADDED
        )
    })?;
    assert_same(&sum, &grey(&picture([PIXELS, 1], |i, _| a[i] + b[i])));

    // It mirrors at both edges, in three branches.
    let [_, smooth] = run_exactly(&queue, data, |text, [input, output]| {
        launch!(
            text,
            program.dwt_hat_transform_col(input, W, H, 8, output, 0.25),
            &queue,
            PADDED
        )
    })?;
    let expected = picture(SIZE, |x, y| {
        let rows = [y, y, y.abs_diff(8), (y + 8).min(2 * HEIGHT - 2 - (y + 8))];
        rows.iter().map(|row| a[row * WIDTH + x]).sum::<f32>() / 4.0
    });
    assert_same(&smooth, &grey(&expected));
    Ok(())
}

#[test]
fn the_recursive_gaussian_and_its_transposition() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let (program, input) = (gaussian::build(queue.context())?, samples(PIXELS, 6));
    let (width, height) = (W as u32, H as u32);
    // These coefficients add the pixel below to each pixel.
    let [_, output] = run_exactly(&queue, [&input, &input], |text, [input, output]| {
        let launcher = program.gaussian_column_1c(
            input, output, width, height, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 999.0, 0.0,
        );
        launch!(text, launcher, &queue, PADDED[0])
    })?;
    assert_same(
        &output,
        &picture(SIZE, |x, y| {
            input[y * WIDTH + x] + input[(y + 1).min(HEIGHT - 1) * WIDTH + x]
        }),
    );

    let range = NdRange::new(PADDED).local([16, 16]);
    let [_, output] = run_exactly(&queue, [&input, &input], |text, [input, output]| {
        launch!(
            text,
            program.gaussian_transpose_1c(input, output, width, height, 16, Local::new(16 * 17)),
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
fn the_bilateral_grid_is_cleared_and_blurred() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let (program, grid) = (
        bilateral::build(queue.context())?,
        samples(100 * 75 * 20, 7),
    );
    let [cleared] = run_exactly(&queue, [&grid], |text, [grid]| {
        launch!(text, program.zero(grid, 100, 75 * 20), &queue, [112, 1504])
    })?;
    assert_same(&cleared, &vec![0.0; grid.len()]);

    // Its index moves along with the loop's counter.
    let [_, blurred] = run_exactly(&queue, [&grid, &grid], |text, [grid, blurred]| {
        launch!(
            text,
            program.blur_line(grid, blurred, 100 * 75, 100, 1, 20, 75, 100),
            &queue,
            [32, 80]
        )
    })?;
    let expected = picture([100, 75 * 20], |x, row| {
        let taps = (0..5).filter(|tap| (2..102).contains(&(x + tap)));
        taps.map(|tap| [1.0, 4.0, 6.0, 4.0, 1.0][tap] * grid[row * 100 + x + tap - 2])
            .sum::<f32>()
            / 16.0
    });
    assert_same(&blurred, &expected);
    Ok(())
}
