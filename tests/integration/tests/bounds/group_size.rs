//! A kernel that can see its group needs a group size, and a launch keeps to the driver's real limits.

use cl_runtime::{BuildOptions, ErrorKind, Local, NdRange, Program, Result, kernels};
use cl_tests::{assert_refused, queue, require};

#[kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void sum(global int *total, global const int *x) {
            local int t[256];
            uint me = get_local_id(0);
            t[me] = x[get_global_id(0)];
            for (uint s = get_local_size(0) / 2; s > 0; s /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (me < s) t[me] += t[me + s];
            }
            if (me == 0) atomic_add(total, t[0]);
        }

        int groups(void) { return get_num_groups(0); }
        kernel void in_helper(global int *p) { p[0] = groups(); }
        kernel void waits(global int *p) { barrier(CLK_GLOBAL_MEM_FENCE); p[0] = 1; }
        kernel void shares(global int *p, local int *seen) { p[0] = atomic_inc(seen); }

        __attribute__((reqd_work_group_size(8, 1, 1)))
        kernel void fixed(global int *p) { p[0] = get_local_size(0); }
        kernel void blind(global int *p) { p[0] = get_global_size(0); }
        kernel void first(global int *p) { if (get_global_id(0) == 0) p[0] = 1; }
    "#;
}

#[test]
fn a_tree_sum_needs_a_group_size_or_leave_to_choose_one() -> Result<()> {
    let queue = queue();
    let (program, x) = (m::build(queue.context())?, queue.upload(&[1; 1000])?);
    let mut total = queue.zeros(1)?;
    let parts = [
        "`get_local_id`",
        "group_size.rs:11",
        "NdRange::new(1000).local",
        "any_group",
        "round_up",
    ];
    let sum = program.sum(&mut total, &x);
    assert_refused(sum.launch(&queue, 1000), ErrorKind::InvalidRange, &parts);
    // SAFETY: it is refused, and no group of up to 256 leaves an array.
    assert_refused(
        unsafe { sum.launch_unchecked(&queue, 1000) },
        ErrorKind::InvalidRange,
        &parts,
    );

    let any = NdRange::new(1000).any_group();
    sum.launch(&queue, any)?;
    // SAFETY: 8 is the largest power of two that divides the range.
    unsafe { sum.launch_unchecked(&queue, any) }?;
    sum.launch(&queue, NdRange::new(1000).local(4))?;
    sum.launch(&queue, NdRange::new(999).any_group())?;
    // One work-item has only one group size.
    sum.launch(&queue, 1)?;
    assert_eq!(queue.download(&total)?, [4000]);
    Ok(())
}

#[test]
fn the_error_names_what_sees_the_group() -> Result<()> {
    let queue = queue();
    let (program, mut p) = (m::build(queue.context())?, queue.zeros(1)?);
    let refusals = [
        (
            program.in_helper(&mut p).launch(&queue, 64),
            "`get_num_groups`",
        ),
        (program.waits(&mut p).launch(&queue, [8, 8]), "`barrier`"),
        (
            program.shares(&mut p, Local::new(1)).launch(&queue, 64),
            "local memory `seen`",
        ),
    ];
    for (launched, sight) in refusals {
        assert_refused(launched, ErrorKind::InvalidRange, &[sight]);
    }
    program.fixed(&mut p).launch(&queue, 64)?;
    assert_eq!(queue.download(&p)?, [8]);
    program.blind(&mut p).launch(&queue, 1000)?;
    assert_eq!(queue.download(&p)?, [1000]);
    Ok(())
}

#[test]
fn any_group_is_a_power_of_two_for_a_kernel_chosen_at_run_time() -> Result<()> {
    let queue = queue();
    let source =
        "kernel void k(global int *p) { p[0] = get_local_size(0); p[1] = get_local_size(1); }";
    let mut kernel =
        Program::from_source(queue.context(), source, &BuildOptions::new())?.kernel("k")?;
    let mut p = queue.zeros::<i32>(2)?;
    // SAFETY: every work-item writes the same to the two elements.
    unsafe {
        kernel
            .set_arg(0, &mut p)?
            .launch_unchecked(&queue, NdRange::new([24, 6]).any_group())
    }?;
    assert_eq!(queue.download(&p)?, [8, 2]);
    Ok(())
}

#[test]
fn more_groups_than_the_driver_counts_are_refused() -> Result<()> {
    let queue = queue();
    let is_pocl = queue.device().platform().version_text().contains("PoCL");
    require!(is_pocl, "a driver that counts groups in 32 bits", Ok(()));
    let (program, mut p) = (m::build(queue.context())?, queue.zeros(1)?);
    for range in [
        NdRange::new(1 << 33).local(1),
        NdRange::new([1 << 17, 1 << 16]).local([2, 1]),
        NdRange::new(1 << 50),
    ] {
        assert_refused(
            program.first(&mut p).launch(&queue, range),
            ErrorKind::TooLarge,
            &["2^32 groups"],
        );
    }
    let launched = program.blind(&mut p).launch(&queue, (1 << 32) + 15);
    assert_refused(launched, ErrorKind::TooLarge, &["2^32 groups"]);
    Ok(())
}

#[test]
fn a_very_long_name_runs_or_is_refused() -> Result<()> {
    let (queue, name) = (queue(), "k".repeat(260));
    let source = format!("kernel void {name}(global int *p) {{ p[0] = 1; }}");
    let program = Program::from_source(queue.context(), &source, &BuildOptions::new())?;
    let (mut kernel, mut p) = (program.kernel(&name)?, queue.zeros::<i32>(1)?);
    // SAFETY: it writes the one element.
    match unsafe { kernel.set_arg(0, &mut p)?.launch_unchecked(&queue, 1) } {
        Ok(()) => assert_eq!(queue.download(&p)?, [1]),
        refused => {
            assert_refused(refused, ErrorKind::TooLarge, &["260 characters"]);
            assert_refused(
                program.binary(queue.device()),
                ErrorKind::TooLarge,
                &["260 characters"],
            );
        }
    }
    Ok(())
}
