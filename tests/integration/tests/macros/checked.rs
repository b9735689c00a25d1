//! The safe `launch` where it meets the macro's options: each variant is checked as itself.

use cl_runtime::{ErrorKind, Result, kernels};
use cl_tests::{assert_refused, queue};

#[kernels(read_only(copy.from))]
mod plain {
    const SOURCE: &str = r#"
        kernel void copy(global int *to, global int *from) {
            to[get_global_id(0)] = from[get_global_id(0)];
        }
    "#;
}

#[test]
fn a_read_only_pointer_takes_a_shared_borrow() -> Result<()> {
    let queue = queue();
    let program = plain::build(queue.context())?;
    let (from, mut to) = (queue.upload(&[1, 2])?, queue.zeros::<i32>(3)?);
    let launcher = program.copy(&mut to, &from);
    assert_refused(
        launcher.launch(&queue, 3),
        ErrorKind::OutOfBounds,
        &["`copy`", "`from[2]`"],
    );
    launcher.launch_with_event(&queue, 2)?.wait()?;
    assert_eq!(queue.download(&to)?, [1, 2, 0]);
    Ok(())
}

#[kernels(param(MODE: u32 = 0), read_only(mark.from))]
mod switched {
    const SOURCE: &str = r#"
        kernel void mark(global int *to, global int *from) { (MODE ? from : to)[0] = 7; }
    "#;
}

#[test]
fn a_param_cannot_make_a_kernel_write_a_read_only_pointer() -> Result<()> {
    let queue = queue();
    let (from, mut to) = (queue.upload(&[1])?, queue.zeros::<i32>(1)?);
    let program = switched::build(queue.context())?;
    program.mark(&mut to, &from).launch(&queue, 1)?;
    let config = switched::BuildConfig {
        MODE: 1,
        ..Default::default()
    };
    let program = switched::build_with(queue.context(), &config)?;
    assert_refused(
        program.mark(&mut to, &from).launch(&queue, 1),
        ErrorKind::Unsupported,
        &["`from`", "`read_only`"],
    );
    assert_eq!(queue.download(&from)?, [1]);
    Ok(())
}

#[kernels(generic(T = [u8, u32]), param(SKIP: u32 = [0, 1], STRIDE: u64 = 1))]
mod varied {
    const SOURCE: &str = r#"
        kernel void mark(global int *out, T at) {
        #if SKIP
            out[at * STRIDE + sizeof(T)] = 1;
        #else
            out[at * STRIDE] = 1;
        #endif
        }
    "#;
}

/// Asserts that `mark(3)` writes element `last`, and is refused with one element fewer.
#[track_caller]
fn check<T: varied::ValidT + From<u8>>(skip: u32, stride: u64, last: usize) -> Result<()> {
    let queue = queue();
    let config = varied::BuildConfig {
        SKIP: skip,
        STRIDE: stride,
        ..Default::default()
    };
    let program = varied::build_with::<T>(queue.context(), &config)?;
    let (mut short, mut out) = (queue.zeros::<i32>(last)?, queue.zeros::<i32>(last + 1)?);
    let refused = program.mark(&mut short, 3.into()).launch(&queue, 1);
    assert_refused(
        refused,
        ErrorKind::OutOfBounds,
        &[&format!("`out[{last}]`")],
    );
    program.mark(&mut out, 3.into()).launch(&queue, 1)?;
    assert_eq!(queue.download(&out)?[last], 1);
    Ok(())
}

#[test]
fn the_check_follows_the_generic_type_and_the_params() -> Result<()> {
    check::<u8>(0, 1, 3)?;
    check::<u8>(1, 5, 16)?;
    check::<u32>(0, 2, 6)?;
    check::<u32>(1, 5, 19)
}

/// C gives a larger number a wider type, in which the product does not wrap to zero.
#[test]
fn a_param_that_outgrows_int_is_not_taken_for_one() -> Result<()> {
    let queue = queue();
    let config = varied::BuildConfig {
        STRIDE: 1 << 32,
        ..Default::default()
    };
    let program = varied::build_with::<u32>(queue.context(), &config)?;
    let refused = program
        .mark(&mut queue.zeros::<i32>(1)?, 1)
        .launch(&queue, 1);
    assert!(refused.unwrap_err().to_string().contains("`mark`"));
    Ok(())
}
