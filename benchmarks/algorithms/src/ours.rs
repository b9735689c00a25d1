//! cl-algorithms, and a copy on the device as the limit.

use anyhow::{Result, ensure};
use cl_algorithms::Algorithms;
use cl_runtime::{Buffer, Queue};
use rayon::prelude::*;

use crate::{Times, batch, median};

struct Buffers {
    x: Buffer<u32>,
    out: Buffer<u32>,
    values: Buffer<u32>,
    floats: Buffer<f32>,
    selected: Buffer<u32>,
}

type Work<'a> = &'a dyn Fn(&mut Buffers) -> cl_runtime::Result<()>;

pub fn measure(queue: &Queue, data: &[u32]) -> Result<Times> {
    let (algorithms, len) = (Algorithms::new(queue), data.len());
    let all = &mut Buffers {
        x: queue.upload(data)?,
        out: queue.zeros(len)?,
        values: queue.zeros(len)?,
        floats: queue.zeros(len)?,
        selected: queue.zeros(0)?,
    };
    let mut times = Times::new();
    let mut time = |name: &str, all: &mut Buffers, work: Work<'_>| -> Result<()> {
        let sorts = name.starts_with("sort");
        let calls = if sorts {
            1
        } else {
            batch(len, queue.device().device_type())
        };
        let prepare = |all: &mut Buffers| {
            if sorts {
                queue.copy(&mut all.out, &all.x)?;
                queue.copy(&mut all.values, &all.x)?;
            }
            Ok(queue.finish()?)
        };
        let run =
            |all: &mut Buffers| Ok((0..calls).try_for_each(|_| work(all)).and(queue.finish())?);
        times.insert(name.into(), median(len, all, prepare, run)? / calls as f64);
        Ok(())
    };
    let holds = |buffer: &Buffer<u32>, expected: &[u32]| {
        queue.download(buffer).is_ok_and(|found| found == expected)
    };

    time("copy", all, &|all| queue.copy(&mut all.out, &all.x))?;
    let mut total = 0u32;
    let sums = Vec::from_iter(data.iter().map(|&one| {
        total = total.wrapping_add(one);
        total
    }));
    time("sum", all, &|all| {
        algorithms.sum_into(&mut all.out.view_mut(..1)?, &all.x)
    })?;
    ensure!(
        queue.download(&all.out.view(..1)?)? == [total],
        "the sum is wrong"
    );
    time("scan", all, &|all| {
        algorithms.inclusive_sum(&mut all.out, &all.x)
    })?;
    ensure!(holds(&all.out, &sums), "the scan is wrong");
    time("select", all, &|all| {
        algorithms
            .select(&all.x, "x & 1")
            .map(|odd| all.selected = odd)
    })?;
    let odd = Vec::from_iter(data.iter().copied().filter(|one| one & 1 == 1));
    ensure!(holds(&all.selected, &odd), "the selection is wrong");

    let mut sorted = data.to_vec();
    sorted.par_sort_unstable();
    time("sort", all, &|all| algorithms.sort(&mut all.out))?;
    ensure!(holds(&all.out, &sorted), "the sort is wrong");
    time("sort_by_key", all, &|all| {
        algorithms.sort_by_key(&mut all.out, &mut all.values)
    })?;
    ensure!(
        holds(&all.out, &sorted) && holds(&all.values, &sorted),
        "the sort with values is wrong"
    );

    time("uniform", all, &|all| {
        algorithms.uniform(&mut all.floats, 1)
    })?;
    let mean = f64::from(algorithms.sum(&all.floats)?) / len as f64;
    ensure!(
        (mean - 0.5).abs() < 2.0 / (len as f64).sqrt(),
        "the random numbers have the mean {mean}"
    );
    Ok(times)
}
