//! Works out some pixels again on the host.

use anyhow::{Result, ensure};
use image::{DynamicImage, GenericImageView};

/// Compares the strength of `edges` with the host's, on a grid that takes in the corners.
pub fn against_host(
    photo: &DynamicImage,
    weights: &[f32],
    gain: f32,
    edges: &DynamicImage,
) -> Result<()> {
    let photo = photo.to_rgba16();
    let (right, bottom) = (photo.width() as i32 - 1, photo.height() as i32 - 1);
    let clamp = |x: i32, y: i32| (x.clamp(0, right), y.clamp(0, bottom));
    let taps = || (-(weights.len() as i32 / 2)..).zip(weights);

    let blurred = |(x, y), channel: usize| {
        let mut sum = 0.0;
        for (i, across) in taps() {
            for (j, down) in taps() {
                let (x, y) = clamp(x + i, y + j);
                let pixel = photo[(x as u32, y as u32)]
                    .0
                    .map(|value| f32::from(value) / 65535.0);
                let alpha = if channel == 3 { 1.0 } else { pixel[3] };
                sum += across * down * pixel[channel] * alpha;
            }
        }
        sum
    };

    for (x, y) in (0..25).map(|i| (right * (i % 5) / 4, bottom * (i / 5) / 4)) {
        let mut squares = 0.0;
        for channel in 0..4 {
            let [a, b, c, d, _, f, g, h, i] = std::array::from_fn(|n| {
                blurred(clamp(x + n as i32 % 3 - 1, y + n as i32 / 3 - 1), channel)
            });
            let dx = (c + 2.0 * f + i) - (a + 2.0 * d + g);
            let dy = (g + 2.0 * h + i) - (a + 2.0 * b + c);
            squares += dx * dx + dy * dy;
        }
        let expected = 255.0 * (gain * f32::sqrt(squares)).min(1.0);
        let [red, green, blue, _] = edges.get_pixel(x as u32, y as u32).0;
        let found = f32::from(red.max(green).max(blue));
        // The device rounds to 16 bits between passes, which the gain magnifies.
        ensure!(
            (found - expected).abs() <= 1.5 + gain / 20.0,
            "pixel ({x}, {y}) is {found}, not {expected}"
        );
    }
    Ok(())
}
