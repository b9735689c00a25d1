use std::{mem, ptr};

use cl_runtime::{
    Buffer, ErrorKind, Grid, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d,
    ImageFormat, Queue,
};
use cl_tests::{assert_refused, require};

use crate::support::{counting, double, image_queue};

/// One `u32` is one pixel.
const FORMAT: ImageFormat = ImageFormat::RGBA_UINT8;

/// The indices of the box of `size` at `origin`, in rows `row` and slices `slice` apart.
fn indices(origin: [usize; 3], size: [usize; 3], row: usize, slice: usize) -> Vec<usize> {
    let index = |at: usize| {
        let [x, y, z] = [at % size[0], at / size[0] % size[1], at / size[0] / size[1]];
        (origin[2] + z) * slice + (origin[1] + y) * row + origin[0] + x
    };
    (0..size.iter().product()).map(index).collect()
}

/// The tests of one kind: an image of `$size`, and its part of `$part` at `$origin`.
macro_rules! kind {
    ($module:ident, $image:ident, $size:expr, $part:expr, $origin:expr, $padded_origin:expr) => {
        mod $module {
            use super::*;

            /// A counting image, what it holds, and the part's indices in that.
            fn setup(queue: &Queue) -> ($image, Vec<u32>, Vec<usize>) {
                let [width, height, depth] = $image::zeros(queue.context(), FORMAT, $size)
                    .unwrap()
                    .extent();
                let model = counting(width * height * depth);
                let image = $image::upload(queue.context(), FORMAT, $size, &model).unwrap();
                let part = image.view($origin, $part).unwrap().extent();
                (
                    image,
                    model,
                    indices($padded_origin, part, width, width * height),
                )
            }

            #[test]
            fn reads_writes_and_fills() {
                let queue = image_queue!();
                let (mut image, mut model, part) = setup(&queue);
                assert_eq!(
                    (image.size(), image.format(), image.byte_len()),
                    ($size, FORMAT, 4 * model.len())
                );
                let read = queue
                    .download_image::<u32>(&image.view($origin, $part).unwrap())
                    .unwrap();
                assert!(read.iter().eq(part.iter().map(|&at| &model[at])));

                let data: Vec<u32> = read.iter().map(|pixel| pixel + 1000).collect();
                queue
                    .write_image(&mut image.view_mut($origin, $part).unwrap(), &data)
                    .unwrap();
                part.iter().for_each(|&at| model[at] += 1000);
                assert_eq!(queue.download_image::<u32>(&image).unwrap(), model);

                queue
                    .fill_image(&mut image.view_mut($origin, $part).unwrap(), [9; 4])
                    .unwrap();
                part.iter().for_each(|&at| model[at] = 0x0909_0909);
                assert_eq!(queue.download_image::<u32>(&image).unwrap(), model);
            }

            #[test]
            fn follows_row_and_slice_pitch() {
                let queue = image_queue!();
                let (mut image, mut model, part) = setup(&queue);
                let mut view = image.view_mut($origin, $part).unwrap();
                let grid = Grid::new(7).slice_pitch(35).at([2, 1, 1]);
                let places = indices([2, 1, 1], view.extent(), 7, 35);
                let mut host = vec![u32::MAX; places[places.len() - 1] + 1];
                let mut expected = host.clone();
                places
                    .iter()
                    .zip(&part)
                    .for_each(|(&to, &from)| expected[to] = model[from]);
                queue.read_image_pitched(&view, &mut host, grid).unwrap();
                assert_eq!(host, expected);
                let made = $image::builder(queue.context(), FORMAT, $part)
                    .upload_pitched(&host, grid)
                    .unwrap();
                assert!(
                    queue
                        .download_image::<u32>(&made)
                        .unwrap()
                        .iter()
                        .eq(part.iter().map(|&at| &model[at]))
                );

                host.iter_mut().for_each(|pixel| *pixel = !*pixel);
                let short = queue.write_image_pitched(&mut view, &host[1..], grid);
                assert_refused(short, ErrorKind::OutOfBounds, &["source"]);
                queue.write_image_pitched(&mut view, &host, grid).unwrap();
                part.iter().for_each(|&at| model[at] = !model[at]);
                assert_eq!(queue.download_image::<u32>(&image).unwrap(), model);
            }

            #[test]
            fn copies_to_images_and_buffers() {
                let queue = image_queue!();
                let (mut image, mut model, part) = setup(&queue);
                let mut small = $image::zeros(queue.context(), FORMAT, $part).unwrap();
                queue
                    .copy_image(&mut small, &image.view($origin, $part).unwrap())
                    .unwrap();
                let mut buffer = queue.zeros::<u32>(part.len() + 3).unwrap();
                queue
                    .copy_image_to_buffer(&mut buffer.view_mut(3..).unwrap(), &small)
                    .unwrap();
                double(&queue, &mut buffer).unwrap();
                let mut view = image.view_mut($origin, $part).unwrap();
                queue
                    .copy_buffer_to_image(&mut view, &buffer.view(3..).unwrap())
                    .unwrap();
                part.iter().for_each(|&at| model[at] *= 2);
                assert_eq!(queue.download_image::<u32>(&image).unwrap(), model);

                let mut buffer = queue.zeros::<u32>(part.len()).unwrap();
                queue
                    .copy_image_to_buffer(&mut buffer, &image.view($origin, $part).unwrap())
                    .unwrap();
                assert!(
                    queue
                        .download(&buffer)
                        .unwrap()
                        .iter()
                        .eq(part.iter().map(|&at| &model[at]))
                );
            }

            #[test]
            fn maps_row_by_row() {
                let queue = image_queue!();
                let (mut image, mut model, part) = setup(&queue);
                let mut view = image.view_mut($origin, $part).unwrap();
                let mut mapped = queue.map_image_mut::<u32>(&mut view).unwrap();
                assert!(
                    mapped
                        .rows()
                        .flatten()
                        .eq(part.iter().map(|&at| &model[at]))
                );
                mapped.rows_mut().flatten().for_each(|pixel| *pixel += 500);
                mapped.unmap().unwrap();
                part.iter().for_each(|&at| model[at] += 500);
                assert!(
                    queue
                        .map_image::<u32>(&image)
                        .unwrap()
                        .rows()
                        .flatten()
                        .eq(&model)
                );
            }

            #[test]
            fn converts_to_and_from_its_handle() {
                let queue = image_queue!();
                let (image, model, _) = setup(&queue);
                // SAFETY: the image is live, and only the second handle is used from here on.
                let mut adopted = unsafe { $image::from_raw(image.as_raw()) }.unwrap();
                drop(image);
                assert_eq!(
                    (adopted.size(), adopted.format(), adopted.context()),
                    ($size, FORMAT, queue.context())
                );
                assert_eq!(queue.download_image::<u32>(&adopted).unwrap(), model);
                queue.fill_image(&mut adopted, [7; 4]).unwrap();
                assert_eq!(
                    queue.download_image::<u8>(&adopted).unwrap(),
                    vec![7; 4 * model.len()]
                );
            }
        }
    };
}

kind!(image_1d, Image1d, 9, 3, 4, [4, 0, 0]);
kind!(image_1d_buffer, Image1dBuffer, 9, 3, 4, [4, 0, 0]);
kind!(
    image_1d_array,
    Image1dArray,
    [5, 4],
    [3, 2],
    [1, 2],
    [1, 2, 0]
);
kind!(image_2d, Image2d, [5, 4], [3, 2], [1, 2], [1, 2, 0]);
kind!(
    image_2d_array,
    Image2dArray,
    [5, 4, 3],
    [3, 2, 2],
    [1, 2, 1],
    [1, 2, 1]
);
kind!(
    image_3d,
    Image3d,
    [5, 4, 3],
    [3, 2, 2],
    [1, 2, 1],
    [1, 2, 1]
);

#[test]
fn pitches_can_count_bytes() {
    let queue = image_queue!();
    let mut image = Image2d::zeros(queue.context(), FORMAT, [1, 3]).unwrap();
    let bytes: Vec<u8> = (0..15).collect();
    queue
        .write_image_pitched(&mut image, &bytes, Grid::new(5).at(1))
        .unwrap();
    assert_eq!(
        queue.download_image::<[u8; 4]>(&image).unwrap(),
        [[1, 2, 3, 4], [6, 7, 8, 9], [11, 12, 13, 14]]
    );
    let mut out = [0u8; 14];
    queue
        .read_image_pitched(&image, &mut out, Grid::new(5))
        .unwrap();
    assert_eq!(out, [1, 2, 3, 4, 0, 6, 7, 8, 9, 0, 11, 12, 13, 14]);
}

#[test]
fn copies_go_between_kinds_and_within_one_image() {
    let queue = image_queue!();
    let volume = Image3d::upload(queue.context(), FORMAT, [4, 2, 3], &counting(24)).unwrap();
    let mut plane = Image2d::zeros(queue.context(), FORMAT, [4, 2]).unwrap();
    queue
        .copy_image(&mut plane, &volume.view([0, 0, 2], [4, 2, 1]).unwrap())
        .unwrap();
    queue
        .copy_within_image(&mut plane, [2, 0], [0, 0], [2, 2])
        .unwrap();
    assert_eq!(
        queue.download_image::<u32>(&plane).unwrap(),
        [16, 17, 16, 17, 20, 21, 20, 21]
    );

    assert_refused(
        queue.copy_within_image(&mut plane, [1, 0], [0, 0], [2, 2]),
        ErrorKind::InvalidInput,
        &["overlapping"],
    );
    assert_refused(
        queue.copy_image(&mut plane, &volume),
        ErrorKind::LengthMismatch,
        &["[4, 2, 3]", "[4, 2, 1]"],
    );
    let mut row = Image1dBuffer::zeros(queue.context(), FORMAT, 5).unwrap();
    queue
        .copy_image(
            &mut row.view_mut(1, 2).unwrap(),
            &volume.view([1, 1, 0], [2, 1, 1]).unwrap(),
        )
        .unwrap();
    queue.copy_within_image(&mut row, 3, 1, 2).unwrap();
    queue
        .copy_image(
            &mut plane.view_mut([0, 1], [4, 1]).unwrap(),
            &row.view(0, 4).unwrap(),
        )
        .unwrap();
    assert_eq!(
        queue.download_image::<u32>(&plane).unwrap()[4..],
        [0, 5, 6, 5]
    );
    let floats = Image2d::zeros(queue.context(), ImageFormat::RGBA_UNORM8, [4, 2]).unwrap();
    assert_refused(
        queue.copy_image(&mut plane, &floats),
        ErrorKind::InvalidInput,
        &["Rgba Unorm8 into Rgba Uint8"],
    );
    let layers = Image1dArray::zeros(queue.context(), FORMAT, [4, 2]).unwrap();
    assert_refused(
        queue.copy_image(&mut plane, &layers),
        ErrorKind::InvalidInput,
        &["layers"],
    );
}

#[test]
fn bad_sizes_are_refused() {
    use ErrorKind::{InvalidInput, LengthMismatch, OutOfBounds, TooLarge};
    let queue = image_queue!();
    let (context, [widest, _]) = (queue.context(), queue.device().max_image_2d());
    assert_refused(
        Image2d::zeros(context, FORMAT, [0, 4]),
        InvalidInput,
        &["empty"],
    );
    assert_refused(
        Image2d::zeros(context, FORMAT, [widest + 1, 1]),
        TooLarge,
        &[&widest.to_string()],
    );
    assert_refused(
        Image3d::zeros(context, FORMAT, [usize::MAX; 3]),
        TooLarge,
        &["image3d_t"],
    );
    assert_refused(
        Image2d::upload(context, FORMAT, [2, 2], &[0u8; 15]),
        LengthMismatch,
        &["16 bytes", "15"],
    );
    assert_refused(
        Image1dBuffer::upload(context, FORMAT, 4, &[0u8; 17]),
        LengthMismatch,
        &["16 bytes", "17"],
    );

    let mut image = Image2d::zeros(context, FORMAT, [3, 2]).unwrap();
    assert_eq!(format!("{image:?}"), "Image2d<Rgba Uint8>[3, 2]");
    assert_refused(
        image.view([2, 0], [2, 1]),
        OutOfBounds,
        &["[2, 1] pixels at [2, 0]", "[3, 2]"],
    );
    assert_refused(image.view_mut([usize::MAX, 0], [2, 1]), OutOfBounds, &[]);
    assert_refused(
        queue.write_image(&mut image, &[0u32; 5]),
        LengthMismatch,
        &["24 bytes", "20"],
    );
    assert_refused(
        queue.read_image(&image, &mut [0u32; 7]),
        LengthMismatch,
        &["24 bytes", "28"],
    );
    assert_refused(
        queue.download_image::<[u8; 5]>(&image),
        LengthMismatch,
        &["whole number"],
    );
    assert_refused(
        queue.map_image::<u64>(&image),
        LengthMismatch,
        &["a row of pixels"],
    );
    let mut short = queue.zeros::<u8>(23).unwrap();
    assert_refused(
        queue.copy_image_to_buffer(&mut short, &image),
        LengthMismatch,
        &["23"],
    );
    assert_refused(
        queue.copy_buffer_to_image(&mut image, &short),
        LengthMismatch,
        &["23"],
    );

    let mut empty = image.view_mut([3, 0], [0, 2]).unwrap();
    queue.fill_image(&mut empty, [1; 4]).unwrap();
    assert_eq!(queue.download_image::<u8>(&empty).unwrap(), []);
    assert_eq!(queue.map_image::<u8>(&empty).unwrap().rows().count(), 0);
}

#[test]
fn foreign_images_and_handles_are_refused() {
    let queue = image_queue!();
    let image = Image2d::zeros(queue.context(), FORMAT, [2, 2]).unwrap();
    assert_refused(
        cl_tests::queue().download_image::<u8>(&image),
        ErrorKind::WrongContext,
        &[],
    );
    // SAFETY: the handles are null or live.
    unsafe {
        assert_refused(
            Image2d::from_raw(ptr::null_mut()),
            ErrorKind::InvalidInput,
            &["null"],
        );
        assert_refused(
            Image3d::from_raw(image.as_raw()),
            ErrorKind::InvalidInput,
            &["not an `image3d_t`"],
        );
        assert_refused(
            Buffer::<u8>::from_raw(image.as_raw()),
            ErrorKind::InvalidInput,
            &["not a buffer"],
        );
    }
}

#[test]
fn an_image_and_its_buffer_are_one_memory_on_any_queue() {
    let queue = image_queue!();
    let other = Queue::new(queue.context()).unwrap();
    let buffer = || queue.upload(&counting(6)).unwrap();
    assert_refused(
        Image1dBuffer::from_buffer(buffer(), FORMAT, 7),
        ErrorKind::LengthMismatch,
        &["28 bytes", "24"],
    );
    let mut image = Image1dBuffer::from_buffer(buffer(), FORMAT, 5).unwrap();
    double(&queue, &mut image.buffer_mut().unwrap().cast_mut().unwrap()).unwrap();
    assert_eq!(
        other.download_image::<u32>(&image).unwrap(),
        [0, 2, 4, 6, 8]
    );
    other
        .fill_image(&mut image.view_mut(1, 2).unwrap(), [0; 4])
        .unwrap();
    assert_eq!(
        queue
            .download(&image.into_buffer::<u32>().unwrap())
            .unwrap(),
        [0, 0, 0, 6, 8, 10]
    );
}

#[test]
fn a_forgotten_guard_holds_both_an_image_and_its_buffer() {
    let queue = image_queue!();
    let mut image = Image1dBuffer::zeros(queue.context(), FORMAT, 4).unwrap();
    let mut mapped = queue.map_image_mut::<u8>(&mut image).unwrap();
    assert_eq!(mapped.row_mut(0, 0).unwrap(), [0; 16]);
    assert!(mapped.row(1, 0).is_none() && mapped.row(0, 1).is_none());
    mem::forget(mapped);
    assert_refused(queue.fill_image(&mut image, [1; 4]), ErrorKind::Mapped, &[]);
    assert_refused(queue.map(image.buffer().unwrap()), ErrorKind::Mapped, &[]);
}

#[test]
fn a_2d_image_lies_in_a_buffer_at_a_row_pitch() {
    let queue = image_queue!();
    let alignment = Image2d::row_alignment(queue.context());
    require!(alignment.is_ok(), "2D images from buffers");
    let pitch = 4_usize.next_multiple_of(alignment.unwrap());
    let buffer = |len| queue.upload(&counting(len)).unwrap();
    assert_refused(
        Image2d::from_buffer(buffer(2 * pitch), FORMAT, [3, 2], 2),
        ErrorKind::InvalidInput,
        &["at least 12"],
    );
    assert_refused(
        Image2d::from_buffer(buffer(pitch + 3), FORMAT, [3, 2], pitch),
        ErrorKind::LengthMismatch,
        &["the image needs"],
    );

    let mut image = Image2d::from_buffer(buffer(2 * pitch), FORMAT, [3, 2], pitch).unwrap();
    let second = pitch as u32;
    assert_eq!(
        queue.download_image::<u32>(&image).unwrap(),
        [0, 1, 2, second, second + 1, second + 2]
    );
    queue
        .fill_image(&mut image.view_mut([1, 1], [2, 1]).unwrap(), [0; 4])
        .unwrap();
    let buffer = queue
        .download(&image.into_buffer::<u32>().unwrap())
        .unwrap();
    assert_eq!(buffer[pitch..pitch + 4], [second, 0, 0, second + 3]);
}

#[test]
fn a_2d_image_from_a_buffer_names_the_extension_that_it_needs() {
    const EXTENSION: &str = "cl_khr_image2d_from_buffer";
    let queue = image_queue!();
    require!(
        !queue.device().has_extension(EXTENSION),
        "a device without 2D images from buffers"
    );
    let refused = Image2d::from_buffer(queue.zeros::<u32>(64).unwrap(), FORMAT, [4, 1], 64);
    assert_refused(refused, ErrorKind::Unsupported, &[EXTENSION]);
}
