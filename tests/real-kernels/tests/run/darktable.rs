//! The kernels of darktable, a photo editor.

use cl_runtime::{Image2d, ImageFormat, Result};
use cl_tests::{context, queue, require};
use real_kernels::darktable::{PROGRAMS, extended};

#[test]
fn every_program_builds_with_all_its_kernels() -> Result<()> {
    let context = context();
    require!(context.device().has_images(), "images", Ok(()));
    let mut kernels = 0;
    for (_, build) in PROGRAMS {
        let names = build(&context)?.kernel_names()?;
        kernels += names
            .iter()
            .filter(|name| !name.starts_with("cl_runtime_"))
            .count();
    }
    // The counts of darktable 4.2, which later versions only add to.
    assert!(
        PROGRAMS.len() >= 36 && kernels >= 289,
        "{} programs, {kernels} kernels",
        PROGRAMS.len()
    );
    Ok(())
}

#[test]
fn vibrance_saturates_each_pixel() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let context = queue.context();
    let program = extended::build(context)?;
    let (width, height, amount) = (33, 17, 0.4);
    let lab = |i: usize| {
        [
            (i % 101) as f32,
            (i * 7 % 200) as f32 - 100.0,
            (i * 13 % 160) as f32 - 80.0,
            0.5,
        ]
    };
    let pixels: Vec<_> = (0..width * height).map(lab).collect();
    let input = Image2d::upload(context, ImageFormat::RGBA_FLOAT, [width, height], &pixels)?;
    let mut output = Image2d::zeros(context, ImageFormat::RGBA_FLOAT, [width, height])?;
    let launcher = program.vibrance(&input, &mut output, width as i32, height as i32, amount);
    launcher.launch(&queue, [40, 24])?;

    let found: Vec<[f32; 4]> = queue.download_image(&output)?;
    assert_eq!(found.len(), pixels.len());
    for (found, [l, a, b, alpha]) in found.into_iter().zip(pixels) {
        let gain = amount * a.hypot(b) / 256.0;
        let expected = [
            l * (1.0 - gain / 4.0),
            a * (1.0 + gain),
            b * (1.0 + gain),
            alpha,
        ];
        assert!(
            found
                .iter()
                .zip(expected)
                .all(|(found, expected)| (found - expected).abs() < 1e-3),
            "{found:?} is not {expected:?}"
        );
    }
    Ok(())
}
