//! Two galaxies pass each other: a struct shared with the kernels, local memory, and a picture.
#![forbid(unsafe_code)]

mod galaxies;

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use cl_runtime::{Context, Image2d, ImageFormat, Local, NdRange, Queue, Slice, kernels};
use clap::Parser;
use image::DynamicImage;
use indicatif::ProgressIterator;

// This module gets `Body`, `SOFTENING`, `build` and a launcher for each kernel.
#[kernels(file = "nbody/kernels.cl")]
mod gravity {}

use gravity::{Body, Program};

const GROUP: usize = 64;
const DT: f32 = 0.04;

/// Simulates two galaxies that pass each other, and draws them.
#[derive(Parser)]
struct Args {
    /// How many bodies there are
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(2..=50_000_000))]
    bodies: u32,
    /// How many of them pull on the others; as many as --bodies takes every pair
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u32).range(2..))]
    massive: u32,
    /// How many steps of time to take
    #[arg(long, default_value_t = 150)]
    steps: u32,
    /// The width of the picture in pixels
    #[arg(long, default_value_t = 1280, value_parser = clap::value_parser!(i32).range(16..=8192))]
    width: i32,
    /// The PNG to write
    #[arg(long, default_value = "nbody.png")]
    output: PathBuf,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let context = Context::new()?;
    let queue = Queue::new(&context)?;
    let program = gravity::build(&context)?;

    let (n, massive) = (args.bodies, args.massive.min(args.bodies));
    let mut bodies = queue.upload(&galaxies::colliding(n as usize, massive as usize))?;

    // `Local` asks for local memory: here one element for each work-item of a group. `launch` would
    // refuse a shorter tile. The range grows to whole groups, which the kernel guards against.
    let groups = NdRange::new(n as usize).local(GROUP).round_up();
    let kick = |bodies: &mut Slice<Body>| {
        program
            .kick(bodies, n, massive, DT, Local::new(GROUP))
            .launch(&queue, groups)
    };

    for _ in (0..args.steps).progress() {
        kick(&mut bodies)?;
        program.drift(&mut bodies, DT).launch(&queue, n as usize)?;
        queue.finish()?; // Launches return at once; this keeps the progress bar honest.
    }

    let before = queue.download(&bodies)?;
    kick(&mut bodies)?;
    check_kick(&before, &queue.download(&bodies)?, massive as usize)?;

    draw(&queue, &program, &bodies, args.width)?
        .save_with_format(&args.output, image::ImageFormat::Png)
        .with_context(|| format!("cannot write {}", args.output.display()))?;
    println!(
        "Wrote {}, made on {}",
        args.output.display(),
        queue.device()
    );
    Ok(())
}

fn draw(
    queue: &Queue,
    program: &Program,
    bodies: &Slice<Body>,
    width: i32,
) -> Result<DynamicImage> {
    let height = width * 5 / 8;
    let size = [width as usize, height as usize];
    let zoom = width as f32 / 8.0;
    let exposure = zoom * zoom / bodies.len() as f32 / 110.0;

    let mut light = queue.zeros(3 * size[0] * size[1])?;
    let mut picture = Image2d::zeros(queue.context(), ImageFormat::RGBA_UNORM8, size)?;
    program
        .expose(&mut light, width, height, bodies, zoom)
        .launch(queue, bodies.len())?;
    program
        .develop(&mut picture, &light, width, height, exposure)
        .launch(queue, size)?;
    Ok(picture.to_picture(queue)?)
}

/// Works out the pull on some of the bodies again, on the host.
fn check_kick(before: &[Body], after: &[Body], massive: usize) -> Result<()> {
    for i in (0..before.len()).rev().step_by(before.len().div_ceil(50)) {
        let mut pull = [0.0; 3];
        for other in &before[..massive] {
            let towards = [0, 1, 2].map(|axis| other.position[axis] - before[i].position[axis]);
            let distance2 = towards.iter().map(|x| x * x).sum::<f32>() + gravity::SOFTENING;
            pull =
                [0, 1, 2].map(|axis| pull[axis] + other.mass * towards[axis] / distance2.powf(1.5));
        }
        for (axis, pull) in pull.into_iter().enumerate() {
            let found = (after[i].velocity[axis] - before[i].velocity[axis]) / DT;
            ensure!(
                (found - pull).abs() <= 1e-3 * (1.0 + pull.abs()),
                "body {i} felt a pull of {found}, not {pull}"
            );
        }
    }
    Ok(())
}
