//! Conversions between the `image` crate's pictures and [`Image2d`].
//!
//! Pictures become RGBA, which every device with images has: OpenCL has no format for three plain
//! channels, and its grey ones are optional.

use bytemuck::Pod;
use half::f16;
use image::{DynamicImage, ImageBuffer, Pixel};

use super::gather;
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::exec::queue::Queue;
use crate::memory::image::Image2d;
use crate::memory::image::format::{ChannelOrder, ChannelType, ImageFormat};

/// With the feature `image`.
impl Image2d {
    /// A new RGBA image with a copy of `picture`, which kernels read with `read_imagef`.
    ///
    /// The depth is kept, as [`ChannelType::Unorm8`], `Unorm16` or `Float`. Grey fills red, green
    /// and blue, and a picture without alpha is opaque. An `ImageBuffer` converts with `into()`.
    pub fn from_picture(context: &Context, picture: &DynamicImage) -> Result<Self> {
        use ChannelType::{Float, Unorm8, Unorm16};
        let color = picture.color();
        match (picture, color.bytes_per_pixel() / color.channel_count()) {
            (DynamicImage::ImageRgba8(rgba), _) => upload(context, Unorm8, rgba),
            (DynamicImage::ImageRgba16(rgba), _) => upload(context, Unorm16, rgba),
            (DynamicImage::ImageRgba32F(rgba), _) => upload(context, Float, rgba),
            (_, 1) => upload(context, Unorm8, &picture.to_rgba8()),
            (_, 2) => upload(context, Unorm16, &picture.to_rgba16()),
            _ => upload(context, Float, &picture.to_rgba32f()),
        }
    }

    /// Copies it into a new picture of the same depth, once the commands that write it are done.
    ///
    /// It needs one channel, which becomes grey, or four in RGBA or BGRA order. They must be
    /// unsigned with 8 or 16 bits, `Half` or `Float`.
    pub fn to_picture(&self, queue: &Queue) -> Result<DynamicImage> {
        use {ChannelOrder as O, ChannelType as T, DynamicImage as D};
        let format = self.format();
        let layout = match format.order() {
            O::R | O::Luminance | O::Intensity | O::Depth => Layout::Grey,
            O::Rgba | O::Srgba => Layout::Rgba,
            O::Bgra | O::Sbgra => Layout::Bgra,
            _ => return no_picture(format),
        };
        let grey = layout == Layout::Grey;
        match format.channel_type() {
            T::Unorm8 | T::Uint8 if grey => {
                self.wrap(self.channels(queue, layout)?).map(D::ImageLuma8)
            }
            T::Unorm8 | T::Uint8 => self.wrap(self.channels(queue, layout)?).map(D::ImageRgba8),
            T::Unorm16 | T::Uint16 if grey => {
                self.wrap(self.channels(queue, layout)?).map(D::ImageLuma16)
            }
            T::Unorm16 | T::Uint16 => self.wrap(self.channels(queue, layout)?).map(D::ImageRgba16),
            T::Half => {
                let halves = self.channels::<f16>(queue, layout)?;
                self.wrap_floats(gather(halves.into_iter().map(f32::from))?, layout)
            }
            T::Float => self.wrap_floats(self.channels(queue, layout)?, layout),
            _ => no_picture(format),
        }
    }

    /// The channels of all pixels, red first.
    fn channels<T: Pod>(&self, queue: &Queue, layout: Layout) -> Result<Vec<T>> {
        let mut channels = queue.download_image(self)?;
        if layout == Layout::Bgra {
            channels
                .chunks_exact_mut(4)
                .for_each(|pixel| pixel.swap(0, 2));
        }
        Ok(channels)
    }

    fn wrap_floats(&self, channels: Vec<f32>, layout: Layout) -> Result<DynamicImage> {
        if layout != Layout::Grey {
            return self.wrap(channels).map(DynamicImage::ImageRgba32F);
        }
        // `DynamicImage` has no grey of floats.
        let triples = gather(channels.into_iter().map(|grey| [grey; 3]))?;
        self.wrap(triples.into_flattened())
            .map(DynamicImage::ImageRgb32F)
    }

    fn wrap<P: Pixel>(
        &self,
        channels: Vec<P::Subpixel>,
    ) -> Result<ImageBuffer<P, Vec<P::Subpixel>>> {
        if let [Ok(width), Ok(height)] = self.size().map(u32::try_from)
            && let Some(picture) = ImageBuffer::from_raw(width, height, channels)
        {
            return Ok(picture);
        }
        refuse!(TooLarge, "no picture can have the size {:?}", self.size())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Grey,
    Rgba,
    Bgra,
}

fn upload<P: Pixel<Subpixel: Pod>>(
    context: &Context,
    channel_type: ChannelType,
    rgba: &ImageBuffer<P, Vec<P::Subpixel>>,
) -> Result<Image2d> {
    let format = ImageFormat::new(ChannelOrder::Rgba, channel_type);
    let [width, height] = [rgba.width() as usize, rgba.height() as usize];
    // The container may be longer than the picture.
    Image2d::upload(
        context,
        format,
        [width, height],
        &rgba.as_raw()[..width * height * 4],
    )
}

fn no_picture(format: ImageFormat) -> Result<DynamicImage> {
    refuse!(
        Unsupported,
        "no picture has the format {format}; write the result to an `Rgba` image of `Unorm8`, `Unorm16` or `Float`, or download its bytes"
    )
}
