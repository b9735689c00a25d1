//! Applies an expression from the command line to an image. The kernel is made at run time.
#![forbid(unsafe_code)]

#[path = "../photo/load.rs"]
mod load;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow};
use cl_runtime::{Context, Error, Image2d, ImageFormat, Kernel, Program, Queue, Severity};
use clap::Parser;
use image::DynamicImage;

/// The expression goes between these in one macro, so that a missing bracket is a mistake there too.
const AROUND: [&str; 2] = ["return (", ");"];

/// Sets the red, green and blue of each pixel to the value of an expression in OpenCL C.
///
/// It may use `v`, the channel's value from 0 to 1, and `c`, its number; `r`, `g`, `b` and `a`; the
/// position `x`, `y` and the size `w`, `h`; and `near(dx, dy)`, the value of `v` nearby.
#[derive(Parser)]
struct Args {
    /// Such as "1 - v", or "4 * fabs(near(1, 0) - v)"
    #[arg(allow_hyphen_values = true)]
    expression: String,
    /// The PNG or JPEG to read
    input: PathBuf,
    /// The PNG to write
    #[arg(default_value = "calc.png")]
    output: PathBuf,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let picture =
        load::load(&args.input).with_context(|| format!("cannot read {}", args.input.display()))?;
    let queue = Queue::new(&Context::new()?)?;
    let result = apply(&queue, &args.expression, &picture)?;
    result
        .save_with_format(&args.output, image::ImageFormat::Png)
        .with_context(|| format!("cannot write {}", args.output.display()))?;
    println!(
        "Wrote {}, made on {}",
        args.output.display(),
        queue.device()
    );
    Ok(())
}

fn apply(queue: &Queue, expression: &str, picture: &DynamicImage) -> Result<DynamicImage> {
    let context = queue.context();
    let mut calc = build(context, expression)
        .map_err(|error| point_into(expression, &error).unwrap_or(error.into()))?;
    let picture = Image2d::from_picture(context, picture)?;
    let mut result = Image2d::zeros(context, ImageFormat::RGBA_UNORM8, picture.size())?;
    calc.set_named("result", &mut result)?
        .set_named("picture", &picture)?;
    // Whatever the expression does, such as `(&v)[x]`, it stays within its variables or is an error.
    calc.launch(queue, picture.size())?;
    Ok(result.to_picture(queue)?)
}

fn build(context: &Context, expression: &str) -> cl_runtime::Result<Kernel> {
    Program::builder(context)
        .define("RETURN_EXPRESSION", AROUND.join(expression))
        .named_source("kernel.cl", include_str!("kernel.cl"))
        .build()?
        .kernel("calc")
}

/// The compiler's first error with a caret under `expression`, if it is about that.
fn point_into(expression: &str, error: &Error) -> Option<anyhow::Error> {
    let mut messages = error.build_messages().iter();
    let first = messages.find(|it| it.severity() == Severity::Error)?;
    // The error is at the macro's call, and a note says where the macro spells it.
    let notes = messages.take_while(|it| it.severity() == Severity::Note);
    let mut places = [first].into_iter().chain(notes);
    let inside = places.find(|it| it.file() == Some("<define RETURN_EXPRESSION>"))?;
    let offset = (inside.column()? as usize).saturating_sub(1 + AROUND[0].len());
    let before = expression.get(..offset).unwrap_or(expression);
    let indent = " ".repeat(before.chars().count());
    Some(anyhow!("{}\n  {expression}\n  {indent}^", first.text()))
}
