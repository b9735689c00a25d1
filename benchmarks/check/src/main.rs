//! Times what safe `launch` does before it enqueues a kernel.
//!
//! An empty range goes through all that `launch_unchecked` validates too, but skips the bounds
//! check, so the check's cost is the difference from that.

use std::hint::black_box;
use std::time::Instant;

use cl_runtime::__private::{Arg, Standalone};
use cl_runtime::{BuildOptions, Context, NdRange, Queue, Result};

const ROUNDS: usize = 2000;
const CALLS: u32 = 200;

fn main() -> Result<()> {
    let context = Context::new()?;
    let queue = Queue::new(&context)?;
    let source = include_str!("kernels.cl");
    let kernels = Standalone::all(&context, source, "CL1.2", &BuildOptions::new())?;
    let (saxpy, product) = (&kernels[0].1, &kernels[1].1);
    let buffer = || queue.zeros::<f32>(1 << 22);
    let (out, a, b) = (buffer()?, buffer()?, buffer()?);
    let (out, a, b) = (Arg::write(&out), Arg::read(&a), Arg::read(&b));

    println!("{}", queue.device().name());
    for side in [16usize, 2048] {
        let (n, items) = (side as i32, (side * side) as u32);
        let args = [out, a, Arg::value(&2.0f32), Arg::value(&items)];
        let ranges = [side * side, 0].map(NdRange::new);
        report(&format!("saxpy of {items}"), ranges, |range| {
            saxpy.check(&queue, range, &args)
        })?;

        let args = [out, a, b, Arg::value(&n)];
        let ranges = [side, 0].map(|side| NdRange::new([side, side]).local([16, 16]));
        report(&format!("tiled product of {n} x {n}"), ranges, |range| {
            product.check(&queue, range, &args)
        })?;
    }
    Ok(())
}

/// Times a full and an empty range in turns, and prints the best round of each.
fn report(name: &str, ranges: [NdRange; 2], check: impl Fn(NdRange) -> Result<bool>) -> Result<()> {
    let mut best = [u128::MAX; 2];
    for _ in 0..ROUNDS {
        for (range, best) in ranges.into_iter().zip(&mut best) {
            let start = Instant::now();
            for _ in 0..CALLS {
                check(black_box(range))?;
            }
            *best = (start.elapsed() / CALLS).as_nanos().min(*best);
        }
    }
    let [with, without] = best;
    let added = with.saturating_sub(without);
    println!("{name:<28} {without:>4} ns without the check, {with:>4} ns with it: adds {added} ns");
    Ok(())
}
