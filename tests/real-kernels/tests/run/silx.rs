//! Three kernels of silx, a library for X-ray data.

use cl_runtime::{Float2, Int2, Result};
use cl_tests::queue;
use real_kernels::silx::{addition, array_utils, linalg};

/// Numbers with no pattern that an index mistake would preserve.
fn samples(count: usize, seed: usize) -> Vec<f32> {
    (0..count)
        .map(|index| ((index + seed).pow(2) % 251) as f32 / 4.0)
        .collect()
}

#[test]
fn addition_adds_the_first_n() -> Result<()> {
    let queue = queue();
    let program = addition::build(queue.context())?;
    let (a, b) = (samples(1000, 1), samples(1000, 7));
    let (mut on_a, mut on_b, mut sum) = (queue.upload(&a)?, queue.upload(&b)?, queue.zeros(1000)?);
    program
        .addition(&mut on_a, &mut on_b, &mut sum, 999)
        .launch(&queue, 1024)?;

    let expected: Vec<_> = (0..1000)
        .map(|i| if i < 999 { a[i] + b[i] } else { 0.0 })
        .collect();
    assert_eq!(queue.download(&sum)?, expected);
    Ok(())
}

#[test]
fn cpy2d_copies_a_rectangle() -> Result<()> {
    let queue = queue();
    let program = array_utils::build(queue.context())?;
    let source = samples(13 * 11, 3);
    let (mut from, mut to) = (queue.upload(&source)?, queue.zeros(9 * 8)?);
    let launcher = array_utils::Cpy2d::new(&program)
        .set_dst(&mut to)
        .set_src(&mut from)
        .set_dst_width(9)
        .set_src_width(13)
        .set_dst_offset(Int2::new(1, 2))
        .set_src_offset(Int2::new(4, 3))
        .set_transfer_shape(Int2::new(7, 5));
    launcher.launch(&queue, [8, 8])?;

    let mut expected = vec![0.0; 9 * 8];
    for y in 0..5 {
        expected[(y + 2) * 9 + 1..][..7].copy_from_slice(&source[(y + 3) * 13 + 4..][..7]);
    }
    assert_eq!(queue.download(&to)?, expected);
    Ok(())
}

#[test]
fn the_gradient_is_the_forward_difference() -> Result<()> {
    let queue = queue();
    let program = linalg::build(queue.context())?;
    let (width, height) = (37, 21);
    let image = samples(width * height, 5);
    let (mut slice, mut gradient) = (queue.upload(&image)?, queue.zeros(image.len())?);
    let launcher = program.kern_gradient2D(&mut slice, &mut gradient, width as i32, height as i32);
    launcher.launch(&queue, [40, 24])?;

    let difference = |at: usize, step, is_last| {
        if is_last {
            0.0
        } else {
            image[at + step] - image[at]
        }
    };
    let at = |i| {
        Float2::new(
            difference(i, width, i / width == height - 1),
            difference(i, 1, i % width == width - 1),
        )
    };
    assert_eq!(
        queue.download(&gradient)?,
        (0..image.len()).map(at).collect::<Vec<_>>()
    );
    Ok(())
}
