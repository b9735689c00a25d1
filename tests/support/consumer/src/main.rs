//! The program that scripts/check-packages builds outside the checkout.
#![forbid(unsafe_code)]
#![deny(warnings)]

use cl_runtime::{Context, Float3, Queue, Result, kernels};

#[kernels(
    file = "kernels/weigh.cl",
    generic(T = [f32, i32]),
    param(SCALE: u32 = 10)
)]
mod points {}

fn main() -> Result<()> {
    let context = Context::new()?;
    let queue = Queue::new(&context)?;
    let program = points::build::<i32>(&context)?;

    let points = queue.upload(&[2, 5].map(|weight| points::Point {
        position: Float3::new(1.0, 2.0, 3.0),
        weight,
        ..Default::default()
    }))?;
    let mut out = queue.zeros(2)?;
    program.weigh(&mut out, &points).launch(&queue, 2)?;

    assert_eq!(queue.download(&out)?, [60, 150]);
    assert_eq!(cl_algorithms::Algorithms::new(&queue).sum(&out)?, 210);
    assert!(program.weigh(&mut out, &points).launch(&queue, 3).is_err());
    println!("It ran on {}", queue.device());
    Ok(())
}
