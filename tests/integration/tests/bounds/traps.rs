//! Launches that would write past a correct guard, or crash, although no index looks wrong.

use cl_runtime::{DeviceType, ErrorKind, Local, NdRange, Result, kernels};
use cl_tests::{assert_refused, queue, require};

use crate::assert_exact;

#[kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void early(global int *p, uint n) {
            if (get_global_id(0) >= n) return;
            barrier(CLK_GLOBAL_MEM_FENCE);
            p[get_global_id(0)] = 1;
        }

        kernel void overflow(global int *p, int base, int n) {
            int i = get_global_id(0);
            if (base + i < base + n) p[i] = 1;
        }

        kernel void divide(global int *p, uint n, int divisor) {
            size_t i = get_global_id(0);
            if (i < n) p[i] = 1; else p[0] = 100 / divisor;
        }

        kernel void shift(global int *p, uint count) { p[(uint)get_global_id(0) >> count] = 1; }

        kernel void wide(global float *p, int skip) { *(global float4 *)(p + skip) = 1; }

        kernel void hoard(global int *p) {
            int kept[2048];
            for (int i = 0; i < 2048; i++) kept[i] = p[0] ^ i;
            barrier(CLK_GLOBAL_MEM_FENCE);
            p[1 + get_global_id(0)] = kept[p[0] & 2047];
        }

        kernel void scratch(global int *p, local int *own) { own[0] = 1; p[0] = own[0]; }
    "#;
}

#[test]
fn a_barrier_that_only_some_work_items_reach() -> Result<()> {
    let queue = queue();
    let (program, mut p) = (m::build(queue.context())?, queue.zeros(16)?);
    let range = NdRange::new(16).local(16);
    assert_refused(
        program.early(&mut p, 10).launch(&queue, range),
        ErrorKind::OutOfBounds,
        &["barrier"],
    );
    program.early(&mut p, 16).launch(&queue, range)?;
    assert_eq!(queue.download(&p)?, [1; 16]);
    Ok(())
}

#[test]
fn a_condition_on_a_sum_that_wraps() -> Result<()> {
    let queue = queue();
    let (program, mut p) = (m::build(queue.context())?, queue.zeros(4)?);
    program
        .overflow(&mut p, i32::MAX - 7, 4)
        .launch(&queue, 8)?;
    let refused = program.overflow(&mut p, i32::MAX - 6, 4).launch(&queue, 8);
    assert_refused(
        refused,
        ErrorKind::OutOfBounds,
        &["`p[7]`", "base = 2147483641"],
    );
    queue.finish()
}

#[test]
fn a_zero_divisor_in_another_branch() -> Result<()> {
    let queue = queue();
    let (program, mut p) = (m::build(queue.context())?, queue.zeros(4)?);
    program.divide(&mut p, 4, 5).launch(&queue, 8)?;
    assert_refused(
        program.divide(&mut p, 4, 0).launch(&queue, 8),
        ErrorKind::OutOfBounds,
        &["divide by zero"],
    );
    queue.finish()
}

#[test]
fn a_shift_by_the_width_of_its_type() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    assert_exact([8], |[n]| {
        program.shift(&mut queue.zeros(n)?, 32).launch(&queue, 8)
    });
    assert_exact([2], |[n]| {
        program.shift(&mut queue.zeros(n)?, 34).launch(&queue, 8)
    });
    queue.finish()
}

#[test]
fn a_misaligned_pointer_cast() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    assert_exact([8], |[n]| {
        program.wide(&mut queue.zeros(n)?, 4).launch(&queue, 1)
    });
    let refused = program.wide(&mut queue.zeros(8)?, 1).launch(&queue, 1);
    assert_refused(
        refused,
        ErrorKind::OutOfBounds,
        &["not aligned to 16 bytes"],
    );
    queue.finish()
}

#[test]
fn private_arrays_that_overflow_a_stack() -> Result<()> {
    let queue = queue();
    let (program, mut p) = (m::build(queue.context())?, queue.zeros(4097)?);
    let is_cpu = queue.device().device_type() == DeviceType::Cpu;
    require!(
        is_cpu && queue.device().max_group_size() >= 256,
        "large groups on a CPU",
        Ok(())
    );
    let launcher = program.hoard(&mut p);
    assert_eq!(launcher.limits(queue.device())?.max_group_size, 128);
    let refused = launcher.launch(&queue, NdRange::new(256).local(256));
    assert_refused(refused, ErrorKind::TooLarge, &["8192 bytes", "at most 128"]);
    // Given the choice, the runtime picks a size that is small enough.
    program
        .hoard(&mut p)
        .launch(&queue, NdRange::new(256).any_group())?;
    queue.finish()
}

#[test]
fn an_oversized_local() -> Result<()> {
    let queue = queue();
    let (program, mut p) = (m::build(queue.context())?, queue.zeros(1)?);
    for count in [1 << 30, usize::MAX] {
        let error = program
            .scratch(&mut p, Local::new(count))
            .launch(&queue, 1)
            .unwrap_err();
        assert!(error.to_string().contains("local memory"), "{error}");
    }
    assert_exact([1], |[n]| {
        program
            .scratch(&mut queue.zeros(1)?, Local::new(n))
            .launch(&queue, 1)
    });
    queue.finish()
}
