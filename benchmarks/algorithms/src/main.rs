//! Times cl-algorithms beside its peers, on the device that `CL_DEVICE` picks.
//!
//! usage: cl-benchmark-algorithms [--alone] [LENGTH]...
//!
//! The peers are PyOpenCL, and CUB on an NVIDIA GPU or rayon on a CPU. One that is not installed is
//! reported and left out. Every result of ours is checked.

mod on_host;
mod ours;
mod peers;

use std::collections::HashMap;
use std::env;
use std::time::Instant;

use anyhow::Result;
use cl_runtime::{Context, DeviceType, Queue};

const WORK: [&str; 7] = [
    "copy",
    "sum",
    "scan",
    "select",
    "sort",
    "sort_by_key",
    "uniform",
];

/// The seconds of each kind of work.
type Times = HashMap<String, f64>;

/// How many calls are made before each wait for the device. A sort is always waited for.
fn batch(len: usize, device: DeviceType) -> usize {
    if len >= 1 << 20 && device == DeviceType::Gpu {
        10
    } else {
        1
    }
}

/// How often each work is timed, after once that is not.
fn rounds(len: usize) -> usize {
    if len >= 1 << 20 { 7 } else { 101 }
}

/// The median time of `work`. `prepare` comes before each, and is not timed.
fn median<S>(
    len: usize,
    state: &mut S,
    prepare: impl Fn(&mut S) -> Result<()>,
    work: impl Fn(&mut S) -> Result<()>,
) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..=rounds(len) {
        prepare(state)?;
        let start = Instant::now();
        work(state)?;
        times.push(start.elapsed().as_secs_f64());
    }
    times[1..].sort_by(f64::total_cmp);
    Ok(times[1 + rounds(len) / 2])
}

fn main() -> Result<()> {
    // Some loaders cut `OCL_ICD_FILENAMES` short in place.
    let environment: Vec<_> = env::vars_os().collect();
    let (flags, lengths): (Vec<_>, Vec<_>) =
        env::args().skip(1).partition(|word| word == "--alone");
    let mut lengths = lengths
        .iter()
        .map(|len| len.parse())
        .collect::<Result<Vec<usize>, _>>()?;
    if lengths.is_empty() {
        lengths = vec![1 << 26, 1000];
    }
    let queue = Queue::new(&Context::new()?)?;
    let device = queue.device();
    println!("{device}, driver {}", device.driver_version());
    println!("Medians in ms, of random u32. In brackets is the peer's time over ours.");
    for len in lengths {
        let mut rng = fastrand::Rng::with_seed(1);
        let data: Vec<u32> = (0..len).map(|_| rng.u32(..)).collect();
        let ours = ours::measure(&queue, &data)?;
        let mut peers = Vec::new();
        if flags.is_empty() {
            peers.push(("PyOpenCL", peers::pyopencl(device, len, &environment)));
            match device.device_type() {
                DeviceType::Cpu => peers.push(("rayon", on_host::measure(&data))),
                _ => peers.push(("CUB", peers::cub(device, len))),
            }
        }
        print(len, &ours, &peers);
    }
    Ok(())
}

fn print(len: usize, ours: &Times, peers: &[(&str, Result<Times>)]) {
    let mut head = format!("\n{:<14}{:>10}", format!("{len} items"), "ours");
    for (name, times) in peers {
        match times {
            Ok(_) => head += &format!("{name:>20}"),
            Err(error) => println!("skipped {name}: {error:#}"),
        }
    }
    println!("{head}");
    for work in WORK {
        let mut line = format!("{work:<14}{:>10.4}", ours[work] * 1e3);
        for times in peers.iter().flat_map(|peer| &peer.1) {
            let cell = times
                .get(work)
                .map(|time| format!("{:.4} ({:.2})", time * 1e3, time / ours[work]));
            line += &format!("{:>20}", cell.unwrap_or_default());
        }
        println!("{line}");
    }
}
