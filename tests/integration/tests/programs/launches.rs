//! The safe launch of kernels that are chosen at run time.

use std::thread;

use cl_runtime::{
    BuildOptions, ErrorKind, Image2d, ImageFormat, Kernel, NdRange, Program, Queue, Result,
    Version, kernels,
};
use cl_tests::{assert_refused, hold, is_oclgrind, queue, require};

use crate::{ANSWER, build};

fn kernel(queue: &Queue, source: &str) -> Kernel {
    build(queue.context(), source).kernel("k").unwrap()
}

const ADD: &str = "kernel void k(global int *to, global const int *from) {
    to[get_global_id(0)] += from[get_global_id(0)];
}";

#[test]
fn it_has_the_proofs_guards_and_faults_of_a_launcher() -> Result<()> {
    let queue = queue();
    let program = Program::builder(queue.context())
        .define("ONE", "1.0f")
        .header("util/put.h", "#pragma once\nvoid put(global float *out, int at) {\n    out[at] = ONE;\n}")
        .source("#include \"util/put.h\"")
        .named_source("main.cl", "\nkernel void k(global float *out, global const int *at) { put(out, at[get_global_id(0)]); }");
    let mut scatter = program.build()?.kernel("k")?;
    let mut out = queue.zeros::<f32>(3)?;
    scatter
        .set_named("at", &queue.upload(&[2, 0, 3])?)?
        .set_named("out", &mut out)?;
    scatter.launch_with_event(&queue, 2)?.wait()?;
    assert_eq!(queue.download(&out)?, [1.0, 0.0, 1.0]);

    let refused = scatter.launch(&queue, 4);
    assert_refused(
        refused,
        ErrorKind::OutOfBounds,
        &["can read `at[3]` (main.cl:2)"],
    );
    scatter.launch(&queue, 3)?;
    let error = queue.download(&out).unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!(
        (fault.file(), fault.line(), fault.work_item()),
        ("util/put.h", 3, [2, 0, 0])
    );
    Ok(())
}

#[test]
fn the_driver_decides_each_if_even_around_a_header() -> Result<()> {
    let queue = queue();
    for refusal in ["", "#ifndef __clang__\n#error only clang\n#endif"] {
        let program = Program::builder(queue.context())
            .header("six.h", "#define SIX 6")
            .source(refusal)
            .source("#ifdef __clang__\n#include \"six.h\"\ntypedef int number;")
            .source("#else\ntypedef float number;\n#endif\nkernel void k(global number *out) { *out = SIX; }")
            .build()?;
        assert_eq!(program.kernel_names()?, ["k"]);
        let mut out = queue.zeros::<i32>(1)?;
        program
            .kernel("k")?
            .set_arg(0, &mut out)?
            .launch(&queue, 1)?;
        assert_eq!(queue.download(&out)?, [6]);
    }
    Ok(())
}

#[test]
fn a_source_may_be_as_it_is_saved() -> Result<()> {
    let queue = queue();
    let plain =
        "#define ONE \\\n1\nkernel void k(global int *p) {\n    p[0] = ONE;\n    p[1] = ONE;\n}";
    for source in [
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        format!("\u{feff}{}\u{1a}", plain.replace('\\', "\\ ")),
        format!("R\"({plain})\""),
    ] {
        let launched = kernel(&queue, &source)
            .set_arg(0, &mut queue.zeros::<i32>(1)?)?
            .launch(&queue, 1);
        assert_refused(launched, ErrorKind::OutOfBounds, &["`p[1]` (<source>:5)"]);
    }
    Ok(())
}

#[test]
fn a_view_may_start_anywhere_and_a_group_needs_a_size() -> Result<()> {
    let queue = queue();
    let mut ids = kernel(
        &queue,
        "kernel void k(global uint *p) { p[get_global_id(0)] = get_local_size(0); }",
    );
    let mut out = queue.zeros::<u32>(5)?;
    ids.set_arg(0, &mut out.view_mut(1..)?)?;
    assert_refused(
        ids.launch(&queue, 4),
        ErrorKind::InvalidRange,
        &["get_local_size"],
    );
    ids.launch(&queue, NdRange::new(4).local(2))?;
    assert_eq!(queue.download(&out)?, [0, 2, 2, 2, 2]);
    Ok(())
}

#[test]
fn other_programs_point_to_launch_unchecked() -> Result<()> {
    let queue = queue();
    let (context, device) = (queue.context(), queue.device());
    let builder = Program::builder(context).source(ANSWER);
    // SAFETY: the driver has just made the binary, and the option builds no generated module.
    let (binary, raw) = unsafe {
        let binary = Program::from_binaries(
            context,
            &[(device, &builder.build()?.binary(device)?)],
            &BuildOptions::new(),
        )?;
        (
            binary,
            builder
                .clone()
                .options(&BuildOptions::new().raw("-w -DX"))
                .build()?,
        )
    };
    let recursive = "int f(int n) { return n ? f(n - 1) : 42; } kernel void answer(global int *out) { *out = f(0); }";
    let mut programs = vec![
        (binary, "a binary"),
        (Program::link(&[&builder.compile()?])?, "linked"),
        (raw, "`-DX`"),
    ];
    if cl_tests::has(!cl_tests::is_rusticl(), "a compiler that takes recursion") {
        programs.push((build(context, recursive), "(<source>:1)"));
    }
    for (program, cause) in programs {
        let launched = program
            .kernel("answer")?
            .set_arg(0, &mut queue.zeros::<i32>(1)?)?
            .launch(&queue, 1);
        assert_refused(
            launched,
            ErrorKind::Unsupported,
            &[cause, "`launch_unchecked`"],
        );
    }
    Ok(())
}

#[test]
fn a_kernel_that_the_host_cannot_type_costs_only_its_own_launch() -> Result<()> {
    let queue = queue();
    let source = "typedef struct Node { global struct Node *next; } Node;
        kernel void cut(global Node *node) { node->next = 0; }";
    let program = build(queue.context(), &format!("{source}{ANSWER}"));
    let mut out = queue.zeros::<i32>(1)?;
    program
        .kernel("answer")?
        .set_arg(0, &mut out)?
        .launch(&queue, 1)?;
    assert_eq!(queue.download(&out)?, [42]);
    let launched = program
        .kernel("cut")?
        .set_arg(0, &mut queue.zeros::<u64>(1)?)?
        .launch(&queue, 1);
    assert_refused(
        launched,
        ErrorKind::Unsupported,
        &["pointer", "`launch_unchecked`"],
    );
    Ok(())
}

#[test]
fn mapped_memory_is_refused() -> Result<()> {
    let queue = queue();
    let (mut to, mut from) = (queue.zeros::<i32>(1)?, queue.upload(&[1])?);
    let mut add = kernel(&queue, ADD);
    add.set_arg(0, &mut to)?
        .set_arg(1, &from)?
        .launch(&queue, 1)?;
    let seen = queue.map(&to)?;
    assert_refused(add.launch(&queue, 1), ErrorKind::Mapped, &["mapped"]);
    assert_eq!(*seen, [1]);
    drop(seen);
    let lent = queue.map_mut(&mut from)?;
    assert_refused(add.launch(&queue, 1), ErrorKind::Mapped, &["mapped"]);
    drop(lent);
    let _read = queue.map(&from)?;
    add.launch(&queue, 1)?;
    assert_eq!(queue.download(&to)?, [2]);
    Ok(())
}

#[test]
fn arguments_that_overlap_are_checked_like_aliases() -> Result<()> {
    let queue = queue();
    let mut both = queue.upload(&[1, 2, 3])?;
    let mut add = kernel(&queue, ADD);
    add.set_arg(0, &mut both)?
        .set_arg(1, &both)?
        .launch(&queue, 3)?;
    assert_eq!(queue.download(&both)?, [2, 4, 6]);
    let shifted = add.set_arg(1, &both.view(1..)?)?.launch(&queue, 2);
    assert_refused(shifted, ErrorKind::InvalidArgument, &["overlap"]);
    add.set_arg(0, &mut both.view_mut(..1)?)?
        .launch(&queue, 1)?;
    assert_eq!(queue.download(&both)?, [6, 4, 6]);

    let mut strict = kernel(&queue, &ADD.replace("*from", "*restrict from"));
    let launched = strict
        .set_arg(0, &mut both)?
        .set_arg(1, &both)?
        .launch(&queue, 3);
    assert_refused(launched, ErrorKind::InvalidArgument, &["`restrict`"]);
    Ok(())
}

const COPY_IMAGE: &str = "kernel void k(write_only image2d_t to, read_only image2d_t from) {
    write_imageui(to, (int2)0, read_imageui(from, (int2)0));
}";

#[test]
fn an_image_cannot_be_read_and_written_at_once() -> Result<()> {
    let queue = queue();
    let mut image = Image2d::zeros(queue.context(), ImageFormat::RGBA_UINT8, [1, 1])?;
    let launched = kernel(&queue, COPY_IMAGE)
        .set_arg(0, &mut image)?
        .set_arg(1, &image)?
        .launch(&queue, 1);
    assert_refused(launched, ErrorKind::InvalidArgument, &["`to` and `from`"]);
    Ok(())
}

#[test]
fn an_image_that_a_kernel_keeps_is_not_reused() -> Result<()> {
    require!(
        !is_oclgrind(),
        "a driver that runs one queue while another waits",
        Ok(())
    );
    let queue = queue();
    let image = |value: u8| {
        Image2d::upload(
            queue.context(),
            ImageFormat::RGBA_UINT8,
            [1, 1],
            &[value; 4],
        )
    };
    let (mut copy, held) = (kernel(&queue, COPY_IMAGE), Queue::new(queue.context())?);
    let gate = hold(&held);
    copy.set_arg(1, &image(1)?)?;
    let mut out = image(2)?;
    copy.set_arg(0, &mut out)?.launch(&queue, 1)?;
    assert_eq!(queue.download_image::<u8>(&out)?, [1; 4]);
    gate.complete()
}

#[test]
fn another_thread_never_sees_half_of_a_launch() -> Result<()> {
    require!(!is_oclgrind(), "a thread-safe driver", Ok(()));
    const LEN: usize = 1 << 14;
    let (queue, is_even) = (queue(), |all: &[i32]| all.iter().all(|&one| one == all[0]));
    let other = Queue::new(queue.context())?;
    let (mut counts, mut add) = (queue.zeros::<i32>(LEN)?, kernel(&queue, ADD));
    add.set_arg(0, &mut counts)?
        .set_arg(1, &queue.upload(&vec![1; LEN])?)?
        .launch(&queue, LEN)?;
    thread::scope(|scope| {
        let launcher = scope.spawn(|| {
            let mut launched = 0;
            while launched < 300 {
                match add.launch(&queue, LEN).and_then(|()| queue.finish()) {
                    Ok(()) => launched += 1,
                    refused => assert_refused(refused, ErrorKind::Mapped, &[]),
                }
            }
        });
        while !launcher.is_finished() {
            assert!(is_even(&other.download(&counts)?));
            let mapped = other.map(&counts)?;
            let first = mapped[0];
            assert!(is_even(&mapped) && std::hint::black_box(&*mapped)[0] == first);
            drop(mapped);
            thread::yield_now();
        }
        Result::Ok(())
    })?;
    assert_eq!(queue.download(&counts)?, vec![301; LEN]);
    Ok(())
}

#[test]
fn both_kinds_of_launch_share_the_variables_of_their_program() -> Result<()> {
    let queue = queue();
    let source = "global int count = 5; kernel void k(global int *out) { *out = ++count; }";
    let program = Program::builder(queue.context())
        .language(Version::new(2, 0))
        .source(source)
        .build();
    require!(
        program.is_ok() && !is_oclgrind(),
        "variables at program scope",
        Ok(())
    );
    let (program, mut out) = (program?, queue.zeros::<i32>(1)?);
    program
        .kernel("k")?
        .set_arg(0, &mut out)?
        .launch(&queue, 1)?;
    // SAFETY: one work-item writes one element.
    unsafe {
        program
            .kernel("k")?
            .set_arg(0, &mut out)?
            .launch_unchecked(&queue, 1)
    }?;
    assert_eq!(queue.download(&out)?, [7]);
    Ok(())
}

#[kernels]
mod generated {
    const SOURCE: &str = "kernel void step(global int *out, int rotate) { *out = rotate; }";
}

#[test]
fn a_kernel_may_be_called_like_a_built_in_function() -> Result<()> {
    let queue = queue();
    let module = generated::build(queue.context())?;
    let source = "kernel void step(global int *out, int rotate) { *out = rotate; }";
    for program in [module.as_ref(), &build(queue.context(), source)] {
        assert_eq!(program.kernel_names()?, ["step"]);
        let (mut step, mut out) = (program.kernel("step")?, queue.zeros::<i32>(1)?);
        assert!(
            step.arg_info()
                .is_none_or(|info| info[1].name() == "rotate")
        );
        step.set_arg(0, &mut out)?
            .set_named("rotate", 8)?
            .launch(&queue, 1)?;
        assert_eq!((step.name(), queue.download(&out)?), ("step", vec![8]));
    }
    Ok(())
}

#[test]
fn only_the_driver_can_follow_a_header_that_a_macro_names() -> Result<()> {
    let queue = queue();
    let program = Program::builder(queue.context())
        .header("a.h", "#define VALUE 1")
        .source("#ifdef __clang__\n#define HEADER \"a.h\"\n#include HEADER\n#endif")
        .source("kernel void k(global int *out) { *out = VALUE; }");
    let mut out = queue.zeros::<i32>(1)?;
    program
        .build()?
        .kernel("k")?
        .set_arg(0, &mut out)?
        .launch(&queue, 1)?;
    assert_eq!(queue.download(&out)?, [1]);
    Ok(())
}

#[test]
fn both_kinds_of_launch_read_the_source_alike() -> Result<()> {
    let queue = queue();
    let source = "#ifdef __clang__\n#endif\nkernel void k(global int2 *p) { *p = (int2)(__LINE__, __OPENCL_C_VERSION__); }";
    let (mut k, mut out) = (kernel(&queue, source), queue.zeros::<i32>(2)?);
    k.set_arg(0, &mut out)?.launch(&queue, 1)?;
    let safely = queue.download(&out)?;
    // SAFETY: one work-item writes two elements.
    unsafe { k.launch_unchecked(&queue, 1) }?;
    assert_eq!(queue.download(&out)?, [3, safely[1]]);
    assert_eq!(safely[0], 3);

    let source = "kernel void k(global int *p) {\n#if CLK_LOCAL_MEM_FENCE\n*p = 1;\n#endif\n}";
    let launched = kernel(&queue, source)
        .set_arg(0, &mut out)?
        .launch(&queue, 1);
    assert_refused(launched, ErrorKind::Unsupported, &["`CLK_LOCAL_MEM_FENCE`"]);
    Ok(())
}

#[test]
fn an_argument_without_bytes_is_refused() -> Result<()> {
    let queue = queue();
    let program = Program::builder(queue.context())
        .source("typedef struct {} S; kernel void k(S s, int x) {}")
        .build();
    let kernel = program.and_then(|program| program.kernel("k"));
    require!(
        kernel.as_ref().is_ok_and(|k| k.arg_count() == 2),
        "empty structs",
        Ok(())
    );
    let launched = kernel?.set_arg(0, ())?.set_arg(1, 0)?.launch(&queue, 1);
    assert_refused(launched, ErrorKind::InvalidArgument, &["no bytes"]);
    Ok(())
}
