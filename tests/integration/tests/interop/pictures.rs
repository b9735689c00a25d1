//! The `image` crate's pictures.

use cl_runtime::{ChannelOrder, ChannelType, ErrorKind, Image2d, ImageFormat, Pod, f16};
use cl_tests::{assert_refused, queue, require};
use image::{DynamicImage, GenericImageView, ImageBuffer, Luma, Rgba, RgbaImage};

#[test]
fn every_kind_of_picture_keeps_its_depth() {
    use ChannelType::{Float, Unorm8, Unorm16};
    let queue = queue();
    require!(queue.device().has_images(), "images");
    let pixel = |x, y| Rgba([x * 9001, y * 20011, 1234, 60000 - x].map(|value: u32| value as u16));
    let all = DynamicImage::from(ImageBuffer::from_fn(7, 3, pixel));
    let kinds: [(DynamicImage, _); 10] = [
        (all.to_luma8().into(), Unorm8),
        (all.to_luma_alpha8().into(), Unorm8),
        (all.to_rgb8().into(), Unorm8),
        (all.to_rgba8().into(), Unorm8),
        (all.to_luma16().into(), Unorm16),
        (all.to_luma_alpha16().into(), Unorm16),
        (all.to_rgb16().into(), Unorm16),
        (all.to_rgba16().into(), Unorm16),
        (all.to_rgb32f().into(), Float),
        (all.to_rgba32f().into(), Float),
    ];
    for (picture, depth) in kinds {
        let image = Image2d::from_picture(queue.context(), &picture).unwrap();
        assert_eq!(
            (image.size(), image.format()),
            ([7, 3], ImageFormat::new(ChannelOrder::Rgba, depth))
        );
        assert_eq!(
            image.to_picture(&queue).unwrap().to_rgba16(),
            picture.to_rgba16(),
            "{:?}",
            picture.color()
        );
    }
}

/// The picture of an image that is one pixel.
fn picture_of<T: Pod>(
    order: ChannelOrder,
    channel_type: ChannelType,
    pixel: &[T],
) -> cl_runtime::Result<DynamicImage> {
    let queue = queue();
    Image2d::upload(
        queue.context(),
        ImageFormat::new(order, channel_type),
        [1, 1],
        pixel,
    )?
    .to_picture(&queue)
}

#[test]
fn other_formats_become_the_nearest_picture() {
    use {ChannelOrder::*, ChannelType::*};
    require!(cl_tests::device().has_images(), "images");
    let bgra = picture_of(Bgra, Unorm8, &[1u8, 2, 3, 4]).unwrap();
    assert_eq!(bgra.get_pixel(0, 0).0, [3, 2, 1, 4]);
    let grey = picture_of(R, Uint16, &[777u16]).unwrap();
    assert_eq!(grey.as_luma16().unwrap()[(0, 0)], Luma([777]));
    let float = picture_of(R, Float, &[2.5f32]).unwrap();
    assert_eq!(float.as_rgb32f().unwrap()[(0, 0)].0, [2.5; 3]);
    let half = picture_of(Rgba, Half, &[0.5, 1.0, 2.0, 0.25].map(f16::from_f32)).unwrap();
    assert_eq!(half.as_rgba32f().unwrap()[(0, 0)].0, [0.5, 1.0, 2.0, 0.25]);
    assert_refused(
        picture_of(Rgba, Int32, &[0; 4]),
        ErrorKind::Unsupported,
        &["Rgba Int32"],
    );
}

#[test]
fn spare_room_is_ignored_and_an_empty_picture_refused() {
    let queue = queue();
    require!(queue.device().has_images(), "images");
    let roomy = RgbaImage::from_raw(1, 1, vec![1, 2, 3, 4, 5]).unwrap();
    let image = Image2d::from_picture(queue.context(), &roomy.into()).unwrap();
    assert_eq!(queue.download_image::<u8>(&image).unwrap(), [1, 2, 3, 4]);

    let empty = Image2d::from_picture(queue.context(), &DynamicImage::new_rgb8(0, 5));
    assert_refused(empty, ErrorKind::InvalidInput, &["empty"]);
}
