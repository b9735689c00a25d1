//! Kernels of silx, a library for X-ray data.

use cl_runtime::{Int2, Result};
use cl_tests::queue;
use real_kernels::silx::{addition, array_utils, linalg};

use super::{H, HEIGHT, PADDED, PIXELS, W, WIDTH, assert_same, picture, run_exactly, samples};

#[test]
fn addition() -> Result<()> {
    let queue = queue();
    let program = addition::build(queue.context())?;
    let (a, b) = (samples(PIXELS, 1), samples(PIXELS, 2));
    let [.., sum] = run_exactly(&queue, [&a, &b, &a], |text, [a, b, sum]| {
        launch!(
            text,
            program.addition(a, b, sum, W * H),
            &queue,
            PIXELS.next_multiple_of(256)
        )
    })?;
    assert_same(&sum, &picture([PIXELS, 1], |i, _| a[i] + b[i]));
    Ok(())
}

#[test]
fn cpy2d() -> Result<()> {
    let queue = queue();
    let program = array_utils::build(queue.context())?;
    let (source, corner) = (samples(PIXELS, 3), Int2::new(W - 640, H - 480));
    let [crop, _] = run_exactly(
        &queue,
        [&vec![0.0; 640 * 480], &source],
        |text, [crop, source]| {
            let launcher = program.cpy2d(
                crop,
                source,
                640,
                W,
                Int2::new(0, 0),
                corner,
                Int2::new(640, 480),
            );
            launch!(text, launcher, &queue, PADDED)
        },
    )?;
    let expected = picture([640, 480], |x, y| {
        source[(y + HEIGHT - 480) * WIDTH + x + WIDTH - 640]
    });
    assert_same(&crop, &expected);
    Ok(())
}

#[test]
fn inplace_complex_mul_in_two_and_three_dimensions() -> Result<()> {
    let queue = queue();
    let program = array_utils::build(queue.context())?;
    let real = |values: Vec<f32>| {
        values
            .into_iter()
            .map(|re| [re, 0.0].into())
            .collect::<Vec<_>>()
    };
    let (data, row) = (samples(PIXELS, 4), samples(WIDTH, 5));
    let expected = real(picture([WIDTH, HEIGHT], |x, y| {
        data[y * WIDTH + x] * row[x]
    }));
    let (data, row) = (real(data), real(row));

    let [product, _] = run_exactly(&queue, [&data, &row], |text, [data, row]| {
        launch!(
            text,
            program.inplace_complex_mul_2Dby1D(data, row, W, H),
            &queue,
            PADDED
        )
    })?;
    assert_same(&product, &expected);
    let [product, _] = run_exactly(&queue, [&data, &row], |text, [data, row]| {
        launch!(
            text,
            program.inplace_complex_mul_3Dby1D(data, row, W, 30, 25),
            &queue,
            [1008, 32, 28]
        )
    })?;
    assert_same(&product, &expected);
    Ok(())
}

#[test]
fn gradient_and_divergence() -> Result<()> {
    let queue = queue();
    let program = linalg::build(queue.context())?;
    let slice = samples(PIXELS, 6);
    let mut gradients = [queue.zeros(PIXELS)?, queue.zeros(PIXELS)?];
    run_exactly(&queue, [&slice], |text, [slice]| {
        launch!(
            text,
            program.kern_gradient2D(slice, &mut gradients[text as usize], W, H),
            &queue,
            PADDED
        )
    })?;
    let [laplacian] = run_exactly(&queue, [&slice], |text, [slice]| {
        launch!(
            text,
            program.kern_divergence2D(&mut gradients[text as usize], slice, W, H),
            &queue,
            PADDED
        )
    })?;
    let at = |x: usize, y: usize| slice[y.min(HEIGHT - 1) * WIDTH + x.min(WIDTH - 1)];
    let expected = picture([WIDTH, HEIGHT], |x, y| {
        let before = at(x.saturating_sub(1), y) + at(x, y.saturating_sub(1));
        before + at(x + 1, y) + at(x, y + 1) - 4.0 * at(x, y)
    });
    assert_same(&laplacian, &expected);
    Ok(())
}
