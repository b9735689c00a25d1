//! Threads mix commands on shared queues, and compare every read with a model on the host.
//!
//! `SEEDS=100` runs longer than the quick slice, and `SEED=7` repeats one.

mod worker;

use std::sync::mpsc;
use std::time::Duration;
use std::{env, process, thread};

use cl_runtime::{Context, Partition, Queue, kernels};
use cl_tests::{context, device, is_oclgrind, require};

use worker::{Shared, Worker};

#[kernels]
mod kernels {
    const SOURCE: &str = r#"
        kernel void add(global uint *p, uint a) { p[get_global_id(0)] += a; }

        kernel void look_up(global uint *p, global const uint *table, uint mask) {
            p[get_global_id(0)] += table[p[get_global_id(0)] & mask];
        }
    "#;
}

/// The elements of each buffer, and of each thread's part of the split one.
const LEN: usize = 2048;

fn seeds() -> std::ops::Range<u64> {
    let number = |name| env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    match number("SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..number("SEEDS").unwrap_or(if is_oclgrind() { 2 } else { 6 }),
    }
}

fn run(context: &Context) {
    let program = kernels::build(context).unwrap();
    let (threads, steps) = if is_oclgrind() { (1, 150) } else { (4, 600) };
    for seed in seeds() {
        let queues = (0..4).map(|index| {
            let device = &context.devices()[index % context.devices().len()];
            let out_of_order = index >= 2 && device.has_out_of_order_queues();
            let builder = Queue::builder(context).device(device);
            builder.out_of_order(out_of_order).build().unwrap()
        });
        let queues: Vec<_> = queues.collect();
        let table: Vec<u32> = (0..256).map(|at| at * 7 + 1).collect();
        let shared = Shared {
            program: &program,
            queues: &queues,
            table: (&queues[0].upload(&table).unwrap(), &table),
        };
        let mut split = queues[1].zeros::<u32>(4 * LEN).unwrap();
        let (mut low, mut high) = split.split_at_mut(2 * LEN).unwrap();
        let ((a, b), (c, d)) = (
            low.split_at_mut(LEN).unwrap(),
            high.split_at_mut(LEN).unwrap(),
        );

        let (alive, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            for (index, part) in [a, b, c, d].into_iter().enumerate().take(threads) {
                let (shared, alive) = (&shared, alive.clone());
                let builder = thread::Builder::new().name(format!("seed {seed}, thread {index}"));
                let work = move || {
                    Worker::new(shared, part, seed * 4 + index as u64)
                        .run(steps)
                        .unwrap();
                    drop(alive);
                };
                builder.spawn_scoped(scope, work).unwrap();
            }
            drop(alive);
            if ended.recv_timeout(Duration::from_secs(240)) == Err(mpsc::RecvTimeoutError::Timeout)
            {
                // A panic would wait for the threads.
                let _ = std::io::Write::write_fmt(
                    &mut std::io::stderr(),
                    format_args!("seed {seed} hangs\n"),
                );
                process::abort();
            }
        });
    }
}

#[test]
fn on_one_device() {
    run(&context());
}

#[test]
fn on_two_sub_devices() {
    let device = device();
    require!(device.max_sub_devices() >= 2, "sub-devices");
    let parts = device.partition(Partition::Equally(1)).unwrap();
    run(&Context::from_devices(&parts[..2]).unwrap());
}
