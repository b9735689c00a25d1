use cl_runtime::{
    ChannelOrder, ChannelType, Color, ErrorKind, Image2d, ImageFormat, ImageKind, KernelAccess,
    Queue,
};
use cl_tests::{assert_refused, has};

use crate::support::image_queue;

fn formats(queue: &Queue, access: KernelAccess) -> Vec<ImageFormat> {
    queue
        .context()
        .image_formats(ImageKind::Image2d, access)
        .unwrap()
}

#[test]
fn every_listed_format_starts_as_zeros_and_holds_its_bytes() {
    let queue = image_queue!();
    let mut made = Vec::new();
    for format in formats(&queue, KernelAccess::ReadOnly) {
        let builder = || {
            Image2d::builder(queue.context(), format, [5, 3]).kernel_access(KernelAccess::ReadOnly)
        };
        let bytes: Vec<u8> = (1..=255)
            .cycle()
            .take(15 * format.pixel_bytes().unwrap_or(1))
            .collect();
        let image = match builder().upload(&bytes) {
            Ok(image) => image,
            // Oclgrind stores no padding channel, though OpenCL counts one.
            refused @ Err(_) => {
                assert!(format.to_string().contains("x "), "{refused:?}");
                assert_refused(refused, ErrorKind::Unsupported, &["gives a pixel"]);
                continue;
            }
        };
        assert_eq!(
            queue.download_image::<u8>(&image).unwrap(),
            bytes,
            "{format}"
        );
        drop(image);
        assert_eq!(
            queue
                .download_image::<u8>(&builder().zeros().unwrap())
                .unwrap(),
            vec![0; bytes.len()],
            "{format}"
        );
        made.push(format);
    }
    for required in [
        ImageFormat::RGBA_UNORM8,
        ImageFormat::RGBA_UINT8,
        ImageFormat::RGBA_FLOAT,
    ] {
        assert!(made.contains(&required), "{required}");
    }
    has(
        made.iter()
            .any(|format| format.order() == ChannelOrder::Depth),
        "depth images",
    );
    has(
        made.iter()
            .any(|format| format.order() == ChannelOrder::Srgba),
        "sRGB images",
    );
}

#[test]
fn a_packed_type_is_the_whole_pixel() {
    use {ChannelOrder as O, ChannelType as T};
    let bytes = |order, channel_type| ImageFormat::new(order, channel_type).pixel_bytes();
    assert_eq!(bytes(O::Rgb, T::Unorm565), Some(2));
    assert_eq!(bytes(O::Rgbx, T::Unorm555), Some(2));
    assert_eq!(bytes(O::Rgb, T::Unorm101010), Some(4));
    assert_eq!(bytes(O::Rgba, T::Unorm1010102), Some(4));
    assert_eq!(bytes(O::Other(1), T::Float), None);
}

#[test]
fn an_unsupported_format_lists_the_supported_ones() {
    let queue = image_queue!();
    let format = ImageFormat::new(ChannelOrder::Srgba, ChannelType::Int32);
    let refused = Image2d::zeros(queue.context(), format, [4, 4]);
    assert_refused(
        refused,
        ErrorKind::Unsupported,
        &["image2d_t", "Srgba Int32", "Rgba (", "Unorm8", "Float"],
    );
}

#[test]
fn fills_convert_the_colour_to_the_format() {
    use {ChannelOrder as O, ChannelType as T};
    let queue = image_queue!();
    let supported = formats(&queue, KernelAccess::ReadWrite);
    let floats = Color::from([1.0, 0.0, 0.2, 1.0]);
    let cases: [(O, T, Color, &[u8]); 10] = [
        (O::Rgba, T::Unorm8, floats, &[255, 0, 51, 255]),
        (O::Bgra, T::Unorm8, floats, &[51, 0, 255, 255]),
        (O::R, T::Unorm8, floats, &[255]),
        (
            O::Rgba,
            T::Unorm16,
            floats,
            bytemuck::cast_slice(&[65535u16, 0, 13107, 65535]),
        ),
        (
            O::Rgba,
            T::Half,
            [1.0, 0.0, -2.0, 0.5].into(),
            bytemuck::cast_slice(&[0x3c00u16, 0, 0xc000, 0x3800]),
        ),
        (
            O::Rgba,
            T::Float,
            floats,
            bytemuck::cast_slice(&[1.0f32, 0.0, 0.2, 1.0]),
        ),
        (
            O::Depth,
            T::Float,
            [0.25; 4].into(),
            bytemuck::cast_slice(&[0.25f32]),
        ),
        (O::Rgba, T::Uint8, [1, 2, 3, 255].into(), &[1, 2, 3, 255]),
        (
            O::Rgba,
            T::Int16,
            [-1, 2, -3, 4].into(),
            bytemuck::cast_slice(&[-1i16, 2, -3, 4]),
        ),
        (O::R, T::Uint32, [u32::MAX; 4].into(), &[255; 4]),
    ];
    for (order, channel_type, color, pixel) in cases {
        let format = ImageFormat::new(order, channel_type);
        if has(supported.contains(&format), &format!("the format {format}")) {
            let mut image = Image2d::zeros(queue.context(), format, [3, 2]).unwrap();
            queue.fill_image(&mut image, color).unwrap();
            assert_eq!(
                queue.download_image::<u8>(&image).unwrap(),
                pixel.repeat(6),
                "{format}"
            );
        }
    }
}

#[test]
fn a_colour_that_the_format_cannot_hold_is_refused() {
    let queue = image_queue!();
    let image = |format| Image2d::zeros(queue.context(), format, [1, 1]).unwrap();
    let (mut floats, mut bytes) = (
        image(ImageFormat::RGBA_UNORM8),
        image(ImageFormat::RGBA_UINT8),
    );
    assert_refused(
        queue.fill_image(&mut floats, [255; 4]),
        ErrorKind::InvalidInput,
        &["Rgba Unorm8", "with floats"],
    );
    assert_refused(
        queue.fill_image(&mut bytes, [1.0; 4]),
        ErrorKind::InvalidInput,
        &["with integers"],
    );
    assert_refused(
        queue.fill_image(&mut bytes, [0, -1, 0, 0]),
        ErrorKind::InvalidInput,
        &["0..=255"],
    );
}
