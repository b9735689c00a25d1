//! Reads a PNG or a JPEG.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use image::{DynamicImage, ImageDecoder, ImageReader};

/// Reads a picture, whatever its name ends with, and turns it the way up that its camera noted.
pub fn load(path: &Path) -> Result<DynamicImage> {
    let reader = ImageReader::open(path)?.with_guessed_format()?;
    let mut decoder = reader
        .into_decoder()
        .context("it is not a valid PNG or JPEG")?;
    ensure!(
        decoder.total_bytes() <= 1 << 31,
        "its pixels take more than 2 GiB"
    );
    let orientation = decoder.orientation()?;
    let mut photo = DynamicImage::from_decoder(decoder)?;
    photo.apply_orientation(orientation);
    Ok(photo)
}
