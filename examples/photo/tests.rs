//! Files as cameras and editors write them.

use std::{env, fs, process};

use image::codecs::jpeg::JpegEncoder;
use image::{GenericImageView, GrayImage, ImageEncoder, Luma, Rgba, RgbaImage};

use super::*;

fn queue() -> Queue {
    Queue::new(&Context::new().unwrap()).unwrap()
}

/// Black on the left and white from column 18 on.
fn step() -> DynamicImage {
    GrayImage::from_fn(37, 11, |x, _| Luma([if x < 18 { 0 } else { 255 }])).into()
}

fn load_bytes(name: &str, bytes: &[u8]) -> Result<DynamicImage> {
    let path = env::temp_dir().join(format!("photo-{}-{name}", process::id()));
    fs::write(&path, bytes)?;
    let photo = load(&path);
    fs::remove_file(&path)?;
    photo
}

fn png(photo: &DynamicImage) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    photo.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn every_kind_of_png_gives_the_same_edge() {
    let (queue, step) = (queue(), step());
    let kinds: [DynamicImage; 8] = [
        step.to_luma8().into(),
        step.to_luma16().into(),
        step.to_luma_alpha8().into(),
        step.to_luma_alpha16().into(),
        step.to_rgb8().into(),
        step.to_rgb16().into(),
        step.to_rgba8().into(),
        step.to_rgba16().into(),
    ];
    for kind in kinds {
        let photo = load_bytes("misnamed.jpg", &png(&kind)).unwrap();
        let edges = find_edges(&queue, &photo, 1.2).unwrap();
        assert_eq!(edges.dimensions(), (37, 11));
        assert_eq!(
            [0, 18, 36].map(|x| edges.get_pixel(x, 5)[0]),
            [0, 255, 0],
            "{:?}",
            kind.color()
        );
    }
}

#[test]
fn invisible_colours_have_no_edges() {
    let hidden = RgbaImage::from_fn(9, 9, |x, _| Rgba([if x < 4 { 0 } else { 255 }, 0, 0, 0]));
    let edges = find_edges(&queue(), &hidden.into(), 1.0).unwrap();
    assert!(
        edges
            .pixels()
            .all(|(_, _, pixel)| pixel.0 == [0, 0, 0, 255])
    );
}

#[test]
fn a_jpeg_is_turned_as_its_exif_says() {
    let mut jpeg = Vec::new();
    let mut encoder = JpegEncoder::new(&mut jpeg);
    // One entry: orientation 6, a quarter turn clockwise.
    encoder
        .set_exif_metadata(
            b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0".to_vec(),
        )
        .unwrap();
    step().write_with_encoder(encoder).unwrap();
    let photo = load_bytes("turned.jpg", &jpeg).unwrap();
    assert_eq!(photo.dimensions(), (11, 37));
    assert!(photo.get_pixel(5, 0)[0] < 10 && photo.get_pixel(5, 36)[0] > 245);
}

#[test]
fn a_panorama_too_wide_for_the_device_is_halved() {
    let queue = queue();
    let width = queue.device().max_image_2d()[0] as u32 + 2;
    let photo = fit(GrayImage::new(width, 1).into(), queue.device());
    assert_eq!(
        find_edges(&queue, &photo, 1.0).unwrap().dimensions(),
        (width / 2, 1)
    );
}

#[test]
fn other_files_are_refused() {
    for (name, bytes) in [
        ("text.png", &b"not a picture"[..]),
        ("empty", b""),
        ("film.gif", b"GIF89a"),
    ] {
        let error = load_bytes(name, bytes).unwrap_err();
        assert_eq!(error.to_string(), "it is not a valid PNG or JPEG");
    }
    let whole = png(&step());
    assert!(load_bytes("cut.png", &whole[..whole.len() - 30]).is_err());
}
