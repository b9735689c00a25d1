//! The same work with rayon, on all the cores.

use std::hint::black_box;

use anyhow::Result;
use rayon::prelude::*;

use crate::{Times, median};

const CHUNK: usize = 1 << 14;

fn sum(chunk: &[u32]) -> u32 {
    chunk.iter().fold(0, |total, &one| total.wrapping_add(one))
}

/// rayon has no scan, so this sums the chunks and then scans each from there.
fn scan(out: &mut [u32], x: &[u32]) {
    let mut starts: Vec<u32> = x.par_chunks(CHUNK).map(sum).collect();
    starts.iter_mut().fold(0u32, |total, start| {
        total.wrapping_add(std::mem::replace(start, total))
    });
    (out.par_chunks_mut(CHUNK), x.par_chunks(CHUNK), starts)
        .into_par_iter()
        .for_each(|(out, x, mut total)| {
            for (out, &one) in out.iter_mut().zip(x) {
                total = total.wrapping_add(one);
                *out = total;
            }
        });
}

pub fn measure(x: &[u32]) -> Result<Times> {
    type State = (Vec<u32>, Vec<(u32, u32)>);
    let (mut state, mut times) = ((x.to_vec(), vec![(0, 0); x.len()]), Times::new());
    let prepare = |(keys, pairs): &mut State| {
        keys.copy_from_slice(x);
        pairs
            .iter_mut()
            .zip(x)
            .for_each(|(pair, &one)| *pair = (one, one));
        Ok(())
    };
    let mut time = |name: &str, work: &dyn Fn(&mut State)| {
        let run = |state: &mut State| {
            work(black_box(state));
            Ok(())
        };
        median(x.len(), &mut state, prepare, run).map(|time| times.insert(name.into(), time))
    };
    time("sum", &|(out, _)| {
        out[0] = x.par_chunks(CHUNK).map(sum).reduce(|| 0, u32::wrapping_add)
    })?;
    time("scan", &|(out, _)| scan(out, x))?;
    time("select", &|_| {
        drop(black_box(
            x.par_iter()
                .copied()
                .filter(|one| one & 1 == 1)
                .collect::<Vec<_>>(),
        ))
    })?;
    time("sort", &|(keys, _)| keys.par_sort_unstable())?;
    time("sort_by_key", &|(_, pairs)| {
        pairs.par_sort_by_key(|pair| pair.0)
    })?;
    Ok(times)
}
