//! The machinery that makes things fast changes no result. Nothing here is timed.

mod cache;
mod pinned;
mod pool;
mod ranges;
mod staging;

use cl_runtime::{Context, Queue};

/// An in-order queue, and an out-of-order one if the device has them. Both are profiling.
fn queues(context: &Context) -> Vec<Queue> {
    let kinds = [false, true].into_iter();
    kinds
        .filter(|&out_of_order| !out_of_order || context.device().has_out_of_order_queues())
        .map(|out_of_order| {
            let builder = Queue::builder(context).out_of_order(out_of_order);
            builder.profiling(true).build().unwrap()
        })
        .collect()
}

fn random_bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
