//! `constant` arguments and the device's limits on them.

use cl_runtime::{ErrorKind, Program, Queue, Result, kernels};
use cl_tests::{assert_refused, queue};

use crate::support::counting;

#[kernels]
mod tables {
    const SOURCE: &str = r#"
        kernel void sum(global uint *out, constant uint *a, constant uint *b, uint i) { *out = a[i] + b[i]; }
    "#;
}

/// How many elements fit one `constant` argument.
fn limit(queue: &Queue) -> usize {
    queue.device().max_constant_buffer() as usize / 4
}

#[test]
fn a_view_counts_for_its_own_size() -> Result<()> {
    let queue = queue();
    let (program, limit) = (tables::build(queue.context())?, limit(&queue));
    let mut out = queue.zeros(1)?;
    // The first fits once, but not twice.
    for len in [limit, limit + 1] {
        let table = queue.upload(&counting(len))?;
        let (a, b) = (table.view(..8)?, table.view(..16)?);
        program.sum(&mut out, &a, &b, 7).launch(&queue, 1)?;
        assert_eq!(queue.download(&out)?, [14]);
        // SAFETY: both views have the element.
        unsafe { program.sum(&mut out, &a, &b, 5).launch_unchecked(&queue, 1) }?;
        assert_eq!(queue.download(&out)?, [10]);
        if len > limit {
            let whole = program.sum(&mut out, &a, &table, 0).launch(&queue, 1);
            assert_refused(whole, ErrorKind::TooLarge, &["`constant` argument `b`"]);
        }
    }
    Ok(())
}

#[test]
fn a_view_fits_where_the_driver_may_not_describe_the_parameter() -> Result<()> {
    let queue = queue();
    let built = tables::build(queue.context())?;
    let binary = built.as_ref().binary(queue.device())?;
    // SAFETY: the binary is this driver's own.
    let program = unsafe {
        Program::from_binaries(
            queue.context(),
            &[(queue.device(), &binary)],
            &Default::default(),
        )
    }?;
    let (table, mut out) = (
        queue.upload(&counting(limit(&queue) + 1))?,
        queue.zeros::<u32>(1)?,
    );
    let (mut sum, start) = (program.kernel("sum")?, table.view(..8)?);
    sum.set_arg(0, &mut out)?
        .set_arg(1, &start)?
        .set_arg(2, &start)?
        .set_arg(3, 3u32)?;
    // SAFETY: the view has the element.
    unsafe { sum.launch_unchecked(&queue, 1) }?;
    assert_eq!(queue.download(&out)?, [6]);
    Ok(())
}

#[test]
fn one_part_of_a_buffer_is_constant_and_another_is_written() -> Result<()> {
    let queue = queue();
    let (program, limit) = (tables::build(queue.context())?, limit(&queue));
    let mut buffer = queue.upload(&counting(limit + 1))?;
    let (table, mut out) = buffer.split_at_mut(8)?;
    program.sum(&mut out, &table, &table, 7).launch(&queue, 1)?;
    assert_eq!(queue.download(&buffer.view(7..10)?)?, [7, 14, 9]);
    Ok(())
}

#[test]
fn arguments_that_are_large_together_run_or_are_named() -> Result<()> {
    let queue = queue();
    let (program, limit) = (tables::build(queue.context())?, limit(&queue));
    let (a, b) = (
        queue.upload(&counting(limit))?,
        queue.upload(&counting(limit))?,
    );
    let (mut out, last) = (queue.zeros(1)?, limit as u32 - 1);
    match program.sum(&mut out, &a, &b, last).launch(&queue, 1) {
        Ok(()) => assert_eq!(queue.download(&out)?, [2 * last]),
        refused => {
            let total = format!("{} bytes together", 8 * limit);
            assert_refused(
                refused,
                ErrorKind::TooLarge,
                &["`sum`", "`constant`", &total, "`b` has"],
            );
        }
    }
    Ok(())
}
