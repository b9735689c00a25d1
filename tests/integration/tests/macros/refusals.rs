//! Launches that are refused before the driver sees them.

use cl_runtime::{ErrorKind, Local, NdRange, Result, kernels};
use cl_tests::{assert_refused, queue};

use crate::run;

#[kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void fill(global int *out, int value) { out[get_global_id(0)] = value; }
        kernel void stage(local float4 *tile) { tile[0] = 1; }
        kernel void copy(global int *restrict to, global const int *from) { *to = *from; }
    "#;

    /// What the user's own code can do with the private fields: claim that all arguments are set.
    pub fn forged(program: &Program) -> Fill<'_> {
        Fill {
            bound: cl_runtime::__private::Bound::new(&program.built),
        }
    }
}

#[test]
fn ranges_that_the_device_cannot_run() -> Result<()> {
    let queue = queue();
    let (program, mut out) = (m::build(queue.context())?, queue.zeros::<i32>(10)?);
    let fill = program.fill(&mut out, 1);
    assert_refused(
        run!(fill, &queue, NdRange::new(10).local(4)),
        ErrorKind::InvalidRange,
        &["`fill`", "10", "4"],
    );

    let limit = fill.limits(queue.device())?.max_group_size;
    let too_large = NdRange::new([limit, 2]).local([limit, 2]);
    assert_refused(
        run!(fill, &queue, too_large),
        ErrorKind::InvalidRange,
        &["`fill`", &limit.to_string()],
    );

    let overflowing = run!(fill, &queue, NdRange::new(2).offset(usize::MAX));
    assert!(overflowing.unwrap_err().to_string().contains("`fill`"));
    assert_eq!(queue.download(&out)?, [0; 10]);
    Ok(())
}

#[test]
fn too_much_local_memory() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let limit = queue.device().local_memory();
    for count in [limit as usize / 16 + 1, usize::MAX] {
        assert_refused(
            run!(program.stage(Local::new(count)), &queue, 1),
            ErrorKind::TooLarge,
            &["`stage`", &limit.to_string()],
        );
    }
    Ok(())
}

#[test]
fn objects_of_another_context() -> Result<()> {
    let (queue, other) = (queue(), queue());
    let (program, mut foreign) = (m::build(queue.context())?, other.zeros::<i32>(1)?);
    let fill = program.fill(&mut foreign, 1);
    assert_refused(
        run!(fill, &queue, 1),
        ErrorKind::WrongContext,
        &["`fill`", "`out`"],
    );
    assert_refused(
        run!(fill, &other, 1),
        ErrorKind::WrongContext,
        &["`fill`", "queue"],
    );
    Ok(())
}

#[test]
fn a_view_at_element_one() -> Result<()> {
    let queue = queue();
    let (program, mut out) = (m::build(queue.context())?, queue.zeros::<i32>(4)?);
    let multiple = queue.device().view_alignment().to_string();
    let refused = run!(program.fill(&mut out.view_mut(1..)?, 1), &queue, 1);
    assert_refused(
        refused,
        ErrorKind::InvalidArgument,
        &["`fill`", "`out`", &multiple],
    );
    Ok(())
}

#[test]
fn an_alias_of_a_restrict_pointer() -> Result<()> {
    let queue = queue();
    let (program, mut buffer) = (m::build(queue.context())?, queue.zeros::<i32>(1)?);
    let [mut to, from] = buffer.aliases();
    assert_refused(
        run!(program.copy(&mut to, &from), &queue, 1),
        ErrorKind::InvalidArgument,
        &["`to`", "restrict", "`from`"],
    );
    Ok(())
}

#[test]
fn a_forged_launcher_does_not_reuse_the_last_arguments() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    run!(program.fill(&mut queue.zeros::<i32>(1)?, 1), &queue, 1)?;
    assert_refused(
        run!(m::forged(&program), &queue, 1),
        ErrorKind::InvalidArgument,
        &["`out`", "has not been set"],
    );
    Ok(())
}
