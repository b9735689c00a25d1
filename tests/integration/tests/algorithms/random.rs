//! Random numbers.

use cl_algorithms::{Algorithms, Float};
use cl_runtime::{Program, Result};
use cl_tests::queue;

use crate::{Case, Host, for_each_type};

/// A counter, a key and their result, from the known answers that Random123 publishes for Philox 4x32-10.
const KNOWN: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    (
        [0; 4],
        [0; 2],
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
    ),
    (
        [!0; 4],
        [!0; 2],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
    ),
    (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let [low, high] = [(0, 0xD2511F53), (2, 0xCD9E8D57)]
            .map(|(at, by): (usize, u64)| by * u64::from(counter[at]));
        counter = [
            (high >> 32) as u32 ^ counter[1] ^ key[0],
            high as u32,
            (low >> 32) as u32 ^ counter[3] ^ key[1],
            low as u32,
        ];
        key = [
            key[0].wrapping_add(0x9E3779B9),
            key[1].wrapping_add(0xBB67AE85),
        ];
    }
    counter
}

#[test]
fn philox_gives_its_published_answers() -> Result<()> {
    let queue = queue();
    let program = Program::builder(queue.context())
        .source(include_str!("../../../../cl-algorithms/kernels/philox.cl"))
        .source("kernel void k(global uint4 *out, uint4 counter, uint2 key) { *out = philox(counter, key); }");
    let (mut kernel, mut out) = (program.build()?.kernel("k")?, queue.zeros::<u32>(4)?);
    for (counter, key, answer) in KNOWN {
        kernel
            .set_arg(0, &mut out)?
            .set_arg(1, counter)?
            .set_arg(2, key)?
            .launch(&queue, 1)?;
        assert_eq!(
            (queue.download(&out)?, philox(counter, key)),
            (answer.to_vec(), answer)
        );
    }
    Ok(())
}

fn uniform<T: Host>(case: &mut Case<'_>) -> Result<()> {
    let seed = case.rng.u64(..);
    let blocks =
        (0..).flat_map(|block| philox([block, 0, 0, 0], [seed as u32, (seed >> 32) as u32]));
    let bytes = Vec::from_iter(
        blocks
            .flat_map(u32::to_le_bytes)
            .take(case.len * size_of::<T>()),
    );
    let draw = |bytes: &[u8]| match (T::IS_FLOAT, bytes.len()) {
        (false, _) => bytemuck::pod_read_unaligned(bytes),
        (_, 4) => T::of(f64::from(bytemuck::pod_read_unaligned::<u32>(bytes) >> 8) / 2f64.powi(24)),
        _ => T::of((bytemuck::pod_read_unaligned::<u64>(bytes) >> 11) as f64 / 2f64.powi(53)),
    };
    let mut out = case.place(&vec![T::of(0.0); case.len])?;
    case.algorithms.uniform(&mut out.view_mut(), seed)?;
    case.assert_holds(
        &out,
        &Vec::from_iter(bytes.chunks(size_of::<T>()).map(draw)),
    );
    Ok(())
}
for_each_type!(uniform);

fn check_normal<T: Host + Float>(group: usize) -> Result<()> {
    const LEN: usize = 20_001;
    let queue = queue();
    let mut x = queue.zeros::<T>(LEN)?;
    Algorithms::with_group_limit(&queue, group).normal(&mut x, 7)?;
    let x = Vec::from_iter(queue.download(&x)?.into_iter().map(T::to_f64));
    let mean = |of: &dyn Fn(usize) -> f64| (1..LEN).map(of).sum::<f64>() / LEN as f64;
    // Each bound is over four standard errors.
    assert!(mean(&|i| x[i]).abs() < 0.03 && (mean(&|i| x[i].powi(2)) - 1.0).abs() < 0.05);
    assert!((mean(&|i| x[i].powi(4)) - 3.0).abs() < 0.3 && mean(&|i| x[i] * x[i - 1]).abs() < 0.03);
    Ok(())
}

#[test]
fn normal_numbers_have_the_right_moments() -> Result<()> {
    check_normal::<f32>(256)?;
    cl_tests::require!(cl_tests::device().has_f64(), "double", Ok(()));
    check_normal::<f64>(1)
}
