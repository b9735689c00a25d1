//! `launch` keeps `KernelAccess::WriteOnly` memory from kernels that read it.

use cl_runtime::{Buffer, ErrorKind, KernelAccess, Queue, Result, kernels};
use cl_tests::{assert_refused, queue};

use crate::support::kernel;

#[kernels]
mod bodies {
    const SOURCE: &str = r#"
        int first(global int *p) { return *p; }
        global int *at(global int *p, int i) { return p + i; }

        kernel void adds(global int *out) { out[0] += 1; }
        kernel void reads_in_a_helper(global int *out) { out[1] = first(out + 2); }
        kernel void counts(global int *out) { atomic_inc(out); }
        kernel void loads(global int *out) { vstore2(vload2(1, out), 0, out); }
        kernel void picks(global int *out, global int *other, int n) { *other = *(n ? out : other); }

        kernel void stores(global int *out, global int *other) {
            int twice = out[0] = *other;
            *at(out, 1) = *at(other, 0) + twice;
            ((global int2 *)out)[1].y = sizeof(out[0]);
            vstore2((int2)(5, 6), 2, out);
            *other += 1;
        }
    "#;
}

fn write_only(queue: &Queue) -> Result<Buffer<i32>> {
    Buffer::builder(queue.context())
        .kernel_access(KernelAccess::WriteOnly)
        .zeros(6)
}

#[test]
fn a_kernel_that_reads_it_is_refused() -> Result<()> {
    let queue = queue();
    let (program, mut out) = (bodies::build(queue.context())?, write_only(&queue)?);
    for launched in [
        program.adds(&mut out).launch(&queue, 1),
        program.adds(&mut out.view_mut(1..)?).launch(&queue, 1),
        program.reads_in_a_helper(&mut out).launch(&queue, 1),
        program.counts(&mut out).launch(&queue, 1),
        program.loads(&mut out).launch(&queue, 1),
        program
            .picks(&mut out, &mut queue.zeros(1)?, 1)
            .launch(&queue, 1),
    ] {
        let parts = [
            "`out`",
            "WriteOnly",
            "the kernel reads it",
            "write_only.rs:",
        ];
        assert_refused(launched, ErrorKind::InvalidArgument, &parts);
    }
    assert_eq!(queue.download(&out)?, [0; 6]);
    Ok(())
}

#[test]
fn a_kernel_that_only_writes_it_takes_it() -> Result<()> {
    let queue = queue();
    let (program, mut out) = (bodies::build(queue.context())?, write_only(&queue)?);
    program
        .stores(&mut out, &mut queue.upload(&[3])?)
        .launch(&queue, 1)?;
    assert_eq!(queue.download(&out)?, [3, 6, 0, 4, 5, 6]);
    Ok(())
}

#[test]
fn a_parameter_that_is_declared_for_reading_refuses_it_even_by_mut() -> Result<()> {
    let queue = queue();
    for space in ["constant", "global const"] {
        let source =
            format!("kernel void get(global int *to, {space} int *from) {{ *to = *from; }}");
        let mut get = kernel(queue.context(), &source);
        get.set_arg(0, &mut write_only(&queue)?)?
            .set_arg(1, &mut write_only(&queue)?)?;
        // SAFETY: both buffers have an element.
        let launched = unsafe { get.launch_unchecked(&queue, 1) };
        assert_refused(
            launched,
            ErrorKind::InvalidArgument,
            &["`from`", "reading", "WriteOnly"],
        );
    }
    Ok(())
}
