//! The heat equation on a square plate, split by rows over MPI ranks with one device each.
//!
//! Each rank keeps its rows between two halo rows: copies of its neighbours' nearest ones. The plate
//! starts cold, its top edge is held at 100 degrees and its other edges at 0.
#![forbid(unsafe_code)]

use std::ops::Range;

use anyhow::{Result, ensure};
use cl_runtime::{Context, Device, Queue, Slice, kernels};
use clap::Parser;
use indicatif::ProgressBar;
use mpi::collective::SystemOperation;
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

#[kernels]
mod heat {
    const SOURCE: &str = r#"
        /// One step in time: each cell becomes the mean of itself and its four neighbours.
        kernel void diffuse(global float *next, global const float *now, uint width) {
            size_t x = get_global_id(0), i = (get_global_id(1) + 1) * width + x;
            float left = x > 0 ? now[i - 1] : 0.0f;
            float right = x + 1 < width ? now[i + 1] : 0.0f;
            next[i] = 0.2f * (now[i] + left + right + now[i - width] + now[i + width]);
        }
    "#;
}

const HOT: f32 = 100.0;

/// Solves a 2D heat equation over MPI ranks. Start it with `mpirun -n 4`.
#[derive(Parser)]
struct Args {
    /// The number of cells along each side of the plate
    #[arg(long, default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..=32768))]
    size: u32,
    /// How many steps of time to take
    #[arg(long, default_value_t = 2000)]
    steps: usize,
    /// Do not solve it again on the host to compare, which is slow for a large plate
    #[arg(long)]
    no_check: bool,
}

fn main() {
    let args = Args::parse();
    let universe = mpi::initialize().expect("MPI starts once");
    let world = universe.world();
    if let Err(error) = solve(&world, &args) {
        // Just returning would leave the other ranks waiting for this one.
        eprintln!("rank {}: {error}", world.rank());
        world.abort(1);
    }
}

fn solve(world: &SimpleCommunicator, args: &Args) -> Result<()> {
    let (rank, ranks, width) = (
        world.rank() as usize,
        world.size() as usize,
        args.size as usize,
    );
    ensure!(ranks <= width, "{ranks} ranks cannot share {width} rows");
    let rows = rank * width / ranks..(rank + 1) * width / ranks;

    let queue = Queue::new(&Context::from_device(&own_device(world)?)?)?;
    let program = heat::build(queue.context())?;
    println!("rank {rank} has rows {rows:?} on {}", queue.device());

    let mut start = vec![0.0; (rows.len() + 2) * width];
    if rank == 0 {
        start[..width].fill(HOT); // An outer halo is never replaced, so it is the plate's edge.
    }
    let (mut now, mut next) = (queue.upload(&start)?, queue.upload(&start)?);

    let bar = if rank == 0 {
        ProgressBar::new(args.steps as u64)
    } else {
        ProgressBar::hidden()
    };
    for _ in bar.wrap_iter(0..args.steps) {
        program
            .diffuse(&mut next, &now, args.size)
            .launch(&queue, [width, rows.len()])?;
        std::mem::swap(&mut now, &mut next);
        exchange_halos(world, &queue, &mut now, width)?;
    }
    bar.finish_and_clear();

    let field = queue.download(&now.view(width..now.len() - width)?)?;
    if !args.no_check {
        check(&field, rows.clone(), width, args.steps)?;
    }
    // Whole numbers sum alike in any order, so any number of ranks must print the same.
    let cells = field.iter().zip(rows.start as u64 * width as u64..);
    let own = cells.fold(0, |sum, (cell, at)| {
        sum ^ u64::from(cell.to_bits()).wrapping_mul(2 * at + 1)
    });
    let mut checksum = 0u64;
    world.all_reduce_into(&own, &mut checksum, SystemOperation::bitwise_xor());
    if rank == 0 {
        println!("checksum of the field: {checksum:016x}");
    }
    Ok(())
}

/// The ranks on one machine take turns through its best device and all that are like it.
fn own_device(world: &SimpleCommunicator) -> Result<Device> {
    let best = Device::preferred()?;
    let mut devices = best.platform().devices_of_type(best.device_type())?;
    let rank_on_machine = world.split_shared(world.rank()).rank() as usize;
    Ok(devices.swap_remove(rank_on_machine % devices.len()))
}

/// Sends each outermost row to the rank beside it, and puts that rank's in the halo.
fn exchange_halos(
    world: &SimpleCommunicator,
    queue: &Queue,
    field: &mut Slice<f32>,
    width: usize,
) -> Result<()> {
    let (rank, last) = (world.rank(), field.len() / width - 1);
    let mut sides = [(rank - 1, 1, 0), (rank + 1, last - 1, last)];
    if rank % 2 == 0 {
        sides.reverse(); // So that neighbours turn to each other at the same time.
    }
    let row = |index: usize| index * width..(index + 1) * width;
    for (neighbour, own, halo) in sides {
        if (0..world.size()).contains(&neighbour) {
            // A view is a part of a buffer: only these rows leave the device.
            let sent = queue.download(&field.view(row(own))?)?;
            let mut received = vec![0.0; width];
            let neighbour = world.process_at_rank(neighbour);
            send_receive_into(&sent[..], &neighbour, &mut received[..], &neighbour);
            queue.write(&mut field.view_mut(row(halo))?, &received)?;
        }
    }
    Ok(())
}

/// Compares this rank's `rows` with the whole plate, solved on the host.
fn check(field: &[f32], rows: Range<usize>, width: usize, steps: usize) -> Result<()> {
    let mut now = vec![vec![0.0; width + 2]; width + 2];
    now[0].fill(HOT);
    let mut next = now.clone();
    for _ in 0..steps {
        for y in 1..=width {
            for x in 1..=width {
                next[y][x] = 0.2
                    * (now[y][x] + now[y][x - 1] + now[y][x + 1] + now[y - 1][x] + now[y + 1][x]);
            }
        }
        std::mem::swap(&mut now, &mut next);
    }
    let expected = rows.flat_map(|y| &now[y + 1][1..=width]);
    let close = field
        .iter()
        .zip(expected)
        .all(|(found, expected)| (found - expected).abs() <= 1e-4 * expected + 1e-30);
    ensure!(close, "the field differs from the host's");
    Ok(())
}
