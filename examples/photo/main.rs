//! Blurs a photo and finds its edges, through images and samplers.
#![forbid(unsafe_code)]

mod check;
mod load;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use cl_runtime::{
    Addressing, ChannelOrder, ChannelType, Context, Device, Image2d, ImageFormat, Int2, Queue,
    Sampler, kernels,
};
use clap::Parser;
use image::DynamicImage;

use load::load;

#[kernels(file = "photo/kernels.cl")]
mod filters {}

/// Blurs a PNG or JPEG and writes its edges as a PNG.
#[derive(Parser)]
struct Args {
    /// The PNG or JPEG to read
    input: PathBuf,
    /// The PNG to write
    #[arg(default_value = "edges.png")]
    output: PathBuf,
    /// The width of the blur in pixels, up to 100: more hides finer edges
    #[arg(long, default_value_t = 1.2)]
    sigma: f32,
}

fn main() -> Result<()> {
    let args = Args::parse();
    ensure!(
        (0.1..=100.0).contains(&args.sigma),
        "--sigma must be from 0.1 to 100"
    );
    let photo =
        load(&args.input).with_context(|| format!("cannot read {}", args.input.display()))?;

    let queue = Queue::new(&Context::new()?)?;
    let edges = find_edges(&queue, &fit(photo, queue.device()), args.sigma)?;

    edges
        .save_with_format(&args.output, image::ImageFormat::Png)
        .with_context(|| format!("cannot write {}", args.output.display()))?;
    println!(
        "Wrote {}, made on {}",
        args.output.display(),
        queue.device()
    );
    Ok(())
}

fn find_edges(queue: &Queue, photo: &DynamicImage, sigma: f32) -> Result<DynamicImage> {
    let context = queue.context();
    let program = filters::build(context)?;
    let sampler = Sampler::builder(context)
        .addressing(Addressing::ClampToEdge)
        .build()?;

    // Grey or colour, 8 or 16 bits: kernels read them all as four floats from 0 to 1.
    let input = Image2d::from_picture(context, photo)?;
    let size = input.size();
    let precise = ImageFormat::new(ChannelOrder::Rgba, ChannelType::Unorm16);
    let mut a = Image2d::zeros(context, precise, size)?;
    let mut b = Image2d::zeros(context, precise, size)?;
    let mut output = Image2d::zeros(context, ImageFormat::RGBA_UNORM8, size)?;

    let bell = gaussian(sigma);
    let (weights, radius) = (queue.upload(&bell)?, bell.len() as i32 / 2);
    let (across, down) = (Int2::new(1, 0), Int2::new(0, 1));
    // A wider blur leaves gentler slopes, which need more gain.
    let gain = 0.6 * sigma.max(1.0);

    // A `write_only` image is passed by `&mut`, so no pass can read the image that it writes.
    program
        .premultiply(&mut a, &input, &sampler)
        .launch(queue, size)?;
    program
        .blur(&mut b, &a, &sampler, &weights, radius, across)
        .launch(queue, size)?;
    program
        .blur(&mut a, &b, &sampler, &weights, radius, down)
        .launch(queue, size)?;
    program
        .edges(&mut output, &a, &sampler, gain)
        .launch(queue, size)?;

    let edges = output.to_picture(queue)?;
    check::against_host(photo, &bell, gain, &edges)?;
    Ok(edges)
}

/// A bell curve that sums to 1.
fn gaussian(sigma: f32) -> Vec<f32> {
    let radius = (3.0 * sigma).ceil() as i32;
    let curve = (-radius..=radius).map(|i| (-0.5 * (i as f32 / sigma).powi(2)).exp());
    let sum: f32 = curve.clone().sum();
    curve.map(|weight| weight / sum).collect()
}

/// Halves a photo until the device can hold it.
fn fit(mut photo: DynamicImage, device: &Device) -> DynamicImage {
    let [max_width, max_height] = device.max_image_2d().map(|side| side.max(1) as u64);
    // Four images of up to 8 bytes a pixel, and room to spare.
    let max_pixels = (device.max_allocation() / 8).min(device.global_memory() / 64);
    loop {
        let (width, height) = (u64::from(photo.width()), u64::from(photo.height()));
        if width <= max_width && height <= max_height && width * height <= max_pixels {
            return photo;
        }
        eprintln!("{width} x {height} pixels are too many for this device; halving the picture");
        photo = photo.thumbnail_exact(photo.width().div_ceil(2), photo.height().div_ceil(2));
    }
}
