//! Kernels whose indices come from data.

use anyhow::Result;
use cl_runtime::{Buffer, Local, NdRange, kernels};

use crate::bench::Bench;
use crate::measure::{Timing, compare};

#[kernels(file = "kernels/indirect.cl")]
mod source {}

cases![
    sparse_product,
    gather,
    histogram,
    binary_search,
    breadth_first_search,
];

fn sparse_product(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let rows = b.pick(1 << 18, 1 << 21);
    let [starts, columns] = pattern(b, rows, 4096)?;
    let (values, x) = (b.noise(columns.len())?, b.noise(rows)?);
    compare!(b, rows, b.zeros(rows), |out| program.sparse_product(
        out,
        &starts,
        &columns,
        &values,
        &x,
        rows as u32
    ))
}

fn gather(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let n = b.pick(1 << 22, 1 << 25);
    let (x, index) = (b.noise(n / 16)?, indices(b, n, n / 16)?);
    compare!(b, n, b.zeros(n), |out| program
        .gather(out, &x, &index, n as u32))
}

fn histogram(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let n = b.pick(1 << 22, 1 << 25);
    let (keys, range) = (indices(b, n, 1000)?, NdRange::new(n / 64).local(256));
    compare!(b, range, b.zeros(1000), |out| program.histogram(
        out,
        1000,
        &keys,
        n as u32,
        Local::new(1000)
    ))
}

fn binary_search(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let (n, len) = (b.pick(1 << 19, 1 << 24), 1 << 20);
    let sorted = Vec::from_iter((0..len).map(|i| i as f32 / len as f32));
    let (sorted, wanted) = (b.queue.upload(&sorted)?, b.noise(n)?);
    compare!(b, n, b.zeros(n), |out| program
        .binary_search(out, &sorted, len, &wanted))
}

/// A whole search of a random graph, which ten levels exhaust.
fn breadth_first_search(b: &Bench) -> Result<Timing> {
    let program = source::build(b.context())?;
    let nodes = b.pick(1 << 18, 1 << 21);
    let [starts, edges] = pattern(b, nodes, nodes)?;
    compare(
        b,
        || b.zeros(nodes),
        |depth, mode| {
            b.queue.fill(depth, 0)?;
            b.queue.fill(&mut depth.view_mut(..1)?, 1)?;
            (1..=10).try_for_each(|level| {
                launch!(
                    mode,
                    program.visit_level(depth, &starts, &edges, level),
                    &b.queue,
                    nodes
                )
            })
        },
    )
}

/// `len` random numbers below `limit`.
fn indices(b: &Bench, len: usize, limit: usize) -> Result<Buffer<u32>> {
    let mut random = fastrand::Rng::with_seed(3);
    let indices = Vec::from_iter((0..len).map(|_| random.u32(..limit as u32)));
    Ok(b.queue.upload(&indices)?)
}

/// The starts and columns of compressed rows, each with 4 to 28 entries among `band` columns.
fn pattern(b: &Bench, rows: usize, band: usize) -> Result<[Buffer<u32>; 2]> {
    let mut random = fastrand::Rng::with_seed(4);
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..rows {
        let entries = 0..random.usize(4..=28);
        columns.extend(entries.map(|_| ((row + random.usize(..band)) % rows) as u32));
        starts.push(columns.len() as u32);
    }
    Ok([b.queue.upload(&starts)?, b.queue.upload(&columns)?])
}
