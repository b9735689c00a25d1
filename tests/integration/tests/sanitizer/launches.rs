//! How the sanitizer is turned on, and what it does with arguments, errors and the device's limits.

use cl_runtime::{Context, DeviceType, ErrorKind, Local, NdRange, Program, Queue, Result, kernels};
use cl_tests::{assert_refused, is_oclgrind, is_rerun, require, rerun};

use crate::queue;

#[kernels]
mod source {
    const SOURCE: &str = "
        kernel void count(global int *n) { n[0] += 1; }
        kernel void shift(global int *to, global const int *from, uint by) {
            to[get_global_id(0)] = from[get_global_id(0) + by] + 1;
        }
        kernel void bytes(global uchar *x) { x[get_global_id(0)] += 1; }
        kernel void spread(global int *out, local uchar *tile) {
            tile[0] = 1;
            if (get_global_id(0) == 0) out[0] = tile[0];
        }
        kernel void widen(global float *to, global const uchar *from) {
            to[get_global_id(0)] = from[get_global_id(0)];
        }
        typedef struct { int a[200]; } Large;
        #define THRICE(x) x x x
        kernel void scatter(global Large *to) {
            Large own;
            for (int i = 0; i < 200; i++) own.a[i] = i;
            barrier(CLK_LOCAL_MEM_FENCE);
            to += 27 * get_global_id(0);
            THRICE(THRICE(THRICE(own.a[get_local_id(0) % 200]++; *to++ = own;)))
        }
        kernel void table(global int *out, int n) {
            char own[4000];
            for (int i = 0; i < n; i++) own[i] = i;
            if (own[get_global_id(0)]) out[get_global_id(0)] = 1;
        }
        kernel void wait(int rounds) {
            for (int i = get_group_id(0) == 0 ? rounds : 0; i > 0; i--) barrier(CLK_LOCAL_MEM_FENCE);
        }";
}

fn count(context: &Context) -> Result<()> {
    let (queue, program) = (Queue::new(context)?, source::build(context)?);
    program.count(&mut queue.zeros(1)?).launch(&queue, 256)?;
    queue.finish()
}

#[test]
fn the_environment_turns_it_on_unless_the_builder_says() {
    require_sanitizer!();
    if !is_rerun() {
        return drop(rerun(&[("CL_SANITIZE", "1")]));
    }
    let parts = [
        "data race in kernel `count`",
        "`n[0]`",
        "with nothing to order them",
    ];
    assert_refused(count(&cl_tests::context()), ErrorKind::Sanitizer, &parts);
    let without = Context::builder().sanitize(false).build().unwrap();
    assert!(!without.is_sanitizing());
    count(&without).unwrap();
}

#[test]
fn a_device_that_lacks_the_atomics_is_refused() {
    require!(!crate::can_sanitize(), "a device without 64-bit atomics");
    let parts = ["the sanitizer", crate::ATOMICS];
    assert_refused(count(queue().context()), ErrorKind::Unsupported, &parts);
}

#[test]
fn it_is_off_by_default() {
    if !is_rerun() {
        return drop(rerun(&[("CL_SANITIZE", "")]));
    }
    count(&cl_tests::context()).unwrap();
}

#[test]
fn a_setting_that_says_neither_is_an_error() {
    if !is_rerun() {
        return drop(rerun(&[("CL_SANITIZE", "races")]));
    }
    assert_refused(
        Context::new(),
        ErrorKind::InvalidInput,
        &["`CL_SANITIZE`", "races"],
    );
}

#[test]
fn the_manuals_sum_races_until_it_has_the_manuals_barrier() -> Result<()> {
    require_sanitizer!(Ok(()));
    let page = include_str!("../../../../docs/debugging.md");
    let part = |start, end| page.split_once(start).unwrap().1.split_once(end).unwrap().0;
    let (wrong, fixed_loop) = (part("r#\"", "\"#"), part("```c\n", "```"));
    let (start, end) = (
        wrong.find("for (").unwrap(),
        wrong.find("if (i == 0)").unwrap(),
    );
    let right = [&wrong[..start], fixed_loop, &wrong[end..]].concat();
    let queue = queue();
    let sum = |source: &str| {
        let program = Program::builder(queue.context()).source(source).build()?;
        let (x, mut total) = (queue.upload(&[1; 128])?, queue.zeros::<i32>(1)?);
        let mut kernel = program.kernel("sum")?;
        kernel.set_arg(0, &mut total)?.set_arg(1, &x)?;
        kernel.launch(&queue, NdRange::new(128).local(128))?;
        queue.download(&total)
    };
    let parts = [
        "data race in kernel `sum`",
        "`tile[",
        "with no barrier between",
    ];
    assert_refused(sum(wrong), ErrorKind::Sanitizer, &parts);
    assert_eq!(sum(&right)?, [128]);
    Ok(())
}

#[test]
fn a_finding_poisons_the_output_as_a_fault_does() -> Result<()> {
    require_sanitizer!(Ok(()));
    let queue = queue();
    let (program, mut n) = (source::build(queue.context())?, queue.zeros(1)?);
    program.count(&mut n).launch(&queue, 2)?;
    let error = queue.download(&n).unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!(
        (error.kind(), fault.kernel()),
        (ErrorKind::Sanitizer, "count")
    );
    assert!(
        fault.file().ends_with("launches.rs") && fault.line() == 11,
        "{fault}"
    );
    assert!(queue.finish().is_err());

    // Launches are ordered, so each starts with a clean shadow.
    queue.fill(&mut n, 0)?;
    for id in 0..3 {
        (program.count(&mut n)).launch(&queue, NdRange::new(1).offset(id))?;
    }
    assert_eq!(queue.download(&n)?, [3]);
    Ok(())
}

#[test]
fn aliases_share_a_shadow() -> Result<()> {
    require_sanitizer!(Ok(()));
    let queue = queue();
    let (program, mut x) = (source::build(queue.context())?, queue.zeros(8)?);
    let mut tail = x.view_mut(3..)?;
    let [mut to, from] = tail.aliases();
    program.shift(&mut to, &from, 0).launch(&queue, 5)?;
    queue.finish()?;

    (program.shift(&mut to.view_mut(..2)?, &from, 1)).launch(&queue, 2)?;
    let said = queue.finish().unwrap_err().to_string();
    let names = [
        ["`to[1]`", "read through `from`"],
        ["`from[1]`", "wrote through `to`"],
    ];
    let is_named = |parts: &[&str; 2]| parts.iter().all(|part| said.contains(part));
    assert!(names.iter().any(is_named), "{said}");
    Ok(())
}

#[test]
fn parts_of_one_buffer_do_not() -> Result<()> {
    require_sanitizer!(Ok(()));
    let queue = queue();
    let (program, mut x) = (source::build(queue.context())?, queue.zeros(9)?);
    let (mut left, right) = x.split_at_mut(4)?;
    program.shift(&mut left, &right, 1).launch(&queue, 4)?;
    drop((left, right));
    assert_eq!(queue.download(&x)?, [1, 1, 1, 1, 0, 0, 0, 0, 0]);
    Ok(())
}

#[test]
fn parts_of_one_buffer_each_get_the_shadow_that_suits_them() -> Result<()> {
    require_sanitizer!(Ok(()));
    let queue = queue();
    let program = source::build(queue.context())?;
    // With the cells of `from`, the shadow of `to` would be eight times as large.
    let bytes = (queue.device().max_allocation() as usize / 4 + 1).next_multiple_of(4 * 16);
    let mut x = queue.zeros::<u8>(bytes + 1)?;
    let (mut to, from) = x.split_at_mut(bytes)?;
    let refused = program.widen(&mut to.cast_mut()?, &from).launch(&queue, 1);
    assert_refused(
        refused,
        ErrorKind::TooLarge,
        &[&format!("needs {} bytes", 4 * bytes)],
    );
    Ok(())
}

#[test]
fn its_private_memory_does_not_overflow_a_stack() -> Result<()> {
    require_sanitizer!(Ok(()));
    let queue = queue();
    let program = source::build(queue.context())?;
    let limits = program
        .scatter(&mut queue.zeros(1)?)
        .limits(queue.device())?;
    let group = limits
        .max_group_size
        .min(if is_oclgrind() { 2 } else { 1024 });
    let mut to = queue.zeros(27 * group)?;
    (program.scatter(&mut to)).launch(&queue, NdRange::new(group).local(group))?;
    assert_eq!(queue.read_at(&to, 26)?.a[..2], [27, 1]);
    Ok(())
}

#[test]
fn a_limit_that_it_lowers_names_it() -> Result<()> {
    require_sanitizer!(Ok(()));
    let queue = queue();
    let is_cpu = queue.device().device_type() == DeviceType::Cpu;
    require!(is_cpu, "a CPU, whose stack holds a whole group", Ok(()));
    let (program, mut out) = (source::build(queue.context())?, queue.zeros(256)?);
    let refused = (program.table(&mut out, 4000)).launch(&queue, NdRange::new(256).local(256));
    assert_refused(
        refused,
        ErrorKind::TooLarge,
        &["with what the sanitizer adds"],
    );
    Ok(())
}

#[test]
fn a_shadow_that_does_not_fit_is_an_error_that_changes_nothing() -> Result<()> {
    require_sanitizer!(Ok(()));
    let queue = queue();
    let (program, limit) = (
        source::build(queue.context())?,
        queue.device().max_allocation(),
    );
    let length = limit as usize / 32 + 1;
    let mut x = queue.zeros(length)?;
    let needs = format!(
        "the sanitizer needs {} bytes to check `x` in kernel `bytes`",
        32 * length.next_multiple_of(16)
    );
    assert_refused(
        program.bytes(&mut x).launch(&queue, 1),
        ErrorKind::TooLarge,
        &[&needs],
    );
    assert_eq!(queue.download(&x.view(..1)?)?, [0]);

    let (mut out, tile) = (queue.zeros(1)?, queue.device().local_memory() as usize / 2);
    let groups = limit as usize / 32 / tile + 1;
    let spread = program.spread(&mut out, Local::new(tile));
    let refused = spread.launch(&queue, NdRange::new(groups).local(1));
    let needs = format!("the local memory of {groups} groups");
    assert_refused(refused, ErrorKind::TooLarge, &[&needs]);
    Ok(())
}

#[test]
fn barriers_past_what_a_stamp_counts_are_an_error() -> Result<()> {
    require_sanitizer!(Ok(()));
    require!(!is_oclgrind(), "a driver that runs at full speed", Ok(()));
    let queue = queue();
    let program = source::build(queue.context())?;
    // These take 22 and 8 of the 40 bits.
    let range = NdRange::new(129 * ((1 << 21) + 1)).local(129);
    program.wait(1023).launch(&queue, range)?;
    queue.finish()?;
    program.wait(1024).launch(&queue, range)?;
    assert_refused(
        queue.finish(),
        ErrorKind::Sanitizer,
        &["more than 1023 barriers"],
    );
    Ok(())
}
