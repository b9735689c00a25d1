use std::{ptr, thread};

use cl_runtime::{AddressSpace, Buffer, ErrorKind, Kernel, Local, NdRange, Queue, Slice};
use cl_tests::{assert_refused, is_oclgrind, queue};

use crate::build;

const SOURCE: &str = "
    kernel void saxpy(global float *y, global const float *restrict x, float a) {
        size_t i = get_global_id(0);
        y[i] += a * x[i];
    }

    typedef struct { int base; int step; } Ramp;

    __attribute__((reqd_work_group_size(4, 1, 1)))
    kernel void mixed(volatile global int *out, constant int4 *table, local int *scratch, Ramp ramp, int3 v) {
        local int own[16];
        int i = get_local_id(0);
        scratch[i] = own[i] = ramp.base + i * ramp.step;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = scratch[3 - i] + own[3 - i] + table[0].y + v.z;
    }

    kernel void is_null(global int *out, global const int *p) { *out = p == 0; }
";

fn kernel(queue: &Queue, name: &str) -> Kernel {
    build(queue.context(), SOURCE).kernel(name).unwrap()
}

fn saxpy(queue: &Queue, y: &mut Buffer<f32>, x: &Buffer<f32>, a: f32) -> Kernel {
    let mut saxpy = kernel(queue, "saxpy");
    saxpy.set_arg(0, y).unwrap().set_arg(1, x).unwrap();
    saxpy.set_arg(2, a).unwrap();
    saxpy
}

/// Runs four work-items, for which every buffer in this file has room.
fn launch(kernel: &Kernel, queue: &Queue) -> cl_runtime::Result<()> {
    // SAFETY: each kernel here touches one element per work-item, and no two threads share a buffer.
    unsafe { kernel.launch_unchecked(queue, 4) }
}

#[test]
fn arguments_stay_set_between_launches() {
    let queue = queue();
    let mut y = queue.zeros(4).unwrap();
    let mut saxpy = saxpy(
        &queue,
        &mut y,
        &queue.upload(&[1.0, 2.0, 3.0, 4.0]).unwrap(),
        2.0,
    );
    launch(&saxpy, &queue).unwrap();
    assert_eq!(queue.download(&y).unwrap(), [2.0, 4.0, 6.0, 8.0]);
    saxpy.set_arg(2, 10.0f32).unwrap();
    // SAFETY: both buffers have these two elements.
    let event = unsafe { saxpy.launch_unchecked_with_event(&queue, NdRange::new(2).offset(1)) };
    event.unwrap().wait().unwrap();
    assert_eq!(queue.download(&y).unwrap(), [2.0, 24.0, 36.0, 8.0]);
}

#[test]
fn every_class_of_argument_reaches_the_kernel() {
    let queue = queue();
    let mut out = queue.zeros::<i32>(4).unwrap();
    let mut mixed = kernel(&queue, "mixed");
    mixed.set_arg(0, &mut out).unwrap();
    mixed
        .set_arg(1, &queue.upload(&[0, 100, 0, 0]).unwrap())
        .unwrap();
    mixed.set_arg(2, Local::<i32>::new(4)).unwrap();
    mixed.set_arg(3, [1, 2]).unwrap();
    mixed.set_arg(4, [0, 0, 1000, 0]).unwrap();
    launch(&mixed, &queue).unwrap();
    assert_eq!(queue.download(&out).unwrap(), [1114, 1110, 1106, 1102]);

    let mut is_null = kernel(&queue, "is_null");
    is_null.set_arg(0, &mut out).unwrap();
    is_null.set_arg(1, Slice::<i32>::null()).unwrap();
    // SAFETY: one work-item writes one element.
    unsafe { is_null.launch_unchecked(&queue, 1) }.unwrap();
    assert_eq!(queue.download(&out).unwrap()[0], 1);
}

#[test]
fn a_missing_kernel_lists_the_others() {
    let context = cl_tests::context();
    let program = build(&context, SOURCE);
    let parts = ["no kernel `daxpy`", "`saxpy`", "`mixed`", "`is_null`"];
    assert_refused(program.kernel("daxpy"), ErrorKind::InvalidInput, &parts);
    assert_refused(program.kernel("a\0b"), ErrorKind::InvalidInput, &["NUL"]);
    assert_eq!(program.kernels().unwrap().len(), 3);
}

#[test]
fn a_wrong_argument_is_refused_when_it_is_set() {
    let queue = queue();
    let (mut saxpy, mut mixed) = (kernel(&queue, "saxpy"), kernel(&queue, "mixed"));
    let doubles = queue.zeros::<f64>(4).unwrap();
    let check = |result: cl_runtime::Result<&mut Kernel>, part| {
        assert_refused(result, ErrorKind::InvalidArgument, &[part]);
    };
    check(
        saxpy.set_arg(3, 1.0f32),
        "takes 3 arguments, so there is none at index 3",
    );
    check(
        saxpy.set_arg(2, 1.0),
        "2 of kernel `saxpy` is `float a`, which takes `f32`, not `f64`",
    );
    check(saxpy.set_arg(2, 1), "takes `f32`, not `i32`");
    check(saxpy.set_arg(2, &doubles), "takes a value, not a buffer");
    check(saxpy.set_arg(0, 0u64), "takes a buffer, not a value");
    check(
        saxpy.set_arg(1, &doubles),
        "`global const float* x`, which takes elements of `f32`",
    );
    check(
        saxpy.set_arg(0, Local::<f32>::new(1)),
        "takes a buffer, not a `Local`",
    );
    check(mixed.set_arg(2, &doubles), "takes a `Local`, not a buffer");
    check(
        mixed.set_arg(2, Local::<f32>::new(4)),
        "elements of `i32`, not `f32`",
    );
    check(mixed.set_arg(4, [0; 3]), "takes `Int3`, not `[i32; 3]`");
}

#[test]
fn a_launch_checks_what_is_bound() {
    let queue = queue();
    let mut saxpy = kernel(&queue, "saxpy");
    let mut y = queue.zeros::<f32>(8).unwrap();
    saxpy
        .set_arg(0, &mut y)
        .unwrap()
        .set_arg(2, 1.0f32)
        .unwrap();
    let check = |saxpy: &Kernel, kind, part| assert_refused(launch(saxpy, &queue), kind, &[part]);
    check(
        &saxpy,
        ErrorKind::InvalidArgument,
        "`x` of kernel `saxpy` has not been set",
    );
    saxpy
        .set_arg(1, &queue.zeros::<f32>(8).unwrap().view(1..).unwrap())
        .unwrap();
    check(&saxpy, ErrorKind::InvalidArgument, "starts at byte 4");
    saxpy
        .set_arg(1, &cl_tests::queue().zeros::<f32>(4).unwrap())
        .unwrap();
    check(&saxpy, ErrorKind::WrongContext, "`x`");
}

#[test]
fn a_kernel_describes_itself() {
    let queue = queue();
    let mixed = kernel(&queue, "mixed");
    assert_eq!((mixed.name(), mixed.arg_count()), ("mixed", 5));
    assert_eq!(mixed.context(), queue.context());
    assert_eq!(mixed.program().kernel_names().unwrap().len(), 3);
    assert_eq!(mixed.reference_count().unwrap(), 1);
    if is_oclgrind() {
        assert_refused(mixed.attributes(), ErrorKind::Unsupported, &["Oclgrind"]);
    } else {
        let attributes = mixed.attributes().unwrap().replace(' ', "");
        assert!(
            attributes.contains("reqd_work_group_size(4,1,1)"),
            "{attributes}"
        );
    }

    let limits = mixed.limits(queue.device()).unwrap();
    assert_eq!(limits.required_group_size, Some([4, 1, 1]));
    assert!(
        limits.max_group_size >= 4 && limits.local_memory >= 64,
        "{limits:?}"
    );

    let info = mixed.arg_info().unwrap();
    let declarations: Vec<_> = info.iter().map(ToString::to_string).collect();
    let expected = [
        "global int* out",
        "constant int4* table",
        "local int* scratch",
        "Ramp ramp",
        "int3 v",
    ];
    assert_eq!(declarations, expected);
    assert!(info[0].is_volatile() && !info[0].is_const() && info[1].is_const());
    assert_eq!(
        (info[2].address_space(), info[2].access()),
        (AddressSpace::Local, None)
    );
}

#[test]
fn a_clone_sets_its_arguments_on_its_own() {
    let queue = queue();
    let mut y = queue.zeros(4).unwrap();
    let first = saxpy(&queue, &mut y, &queue.upload(&[1.0; 4]).unwrap(), 1.0);
    let mut second = first.clone();
    second.set_arg(2, 10.0f32).unwrap();
    for kernel in [&second, &first, &second] {
        launch(kernel, &queue).unwrap();
    }
    assert_eq!(queue.download(&y).unwrap(), [21.0; 4]);
}

#[test]
fn clones_launch_from_several_threads() {
    let queue = queue();
    let x = queue.upload(&[1.0; 4]).unwrap();
    let original = saxpy(&queue, &mut queue.zeros(4).unwrap(), &x, 0.0);
    thread::scope(|scope| {
        for a in [1.0f32, 2.0, 3.0, 4.0] {
            let (mut saxpy, queue) = (original.clone(), &queue);
            let worker = scope.spawn(move || {
                let mut y = queue.zeros::<f32>(4).unwrap();
                saxpy.set_arg(0, &mut y).unwrap().set_arg(2, a).unwrap();
                (0..200).for_each(|_| launch(&saxpy, queue).unwrap());
                assert_eq!(queue.download(&y).unwrap(), [200.0 * a; 4]);
            });
            if is_oclgrind() {
                worker.join().unwrap();
            }
        }
    });
}

#[test]
fn a_kernel_keeps_dropped_arguments_alive() {
    let queue = queue();
    let (mut y, x) = (queue.zeros(4).unwrap(), queue.upload(&[3.0; 4]).unwrap());
    let saxpy = saxpy(&queue, &mut y, &x, 2.0);
    drop(x);
    let moved = Box::new(y);
    let successors: Vec<_> = (0..8)
        .map(|_| queue.upload(&[-1.0f32; 4]).unwrap())
        .collect();
    launch(&saxpy, &queue).unwrap();
    assert_eq!(queue.download(&moved).unwrap(), [6.0; 4]);
    drop(moved);
    let last = queue.zeros::<f32>(4).unwrap();
    launch(&saxpy, &queue).unwrap();
    assert_eq!(queue.download(&last).unwrap(), [0.0; 4]);
    assert_eq!(queue.download(&successors[0]).unwrap(), [-1.0; 4]);
}

#[test]
fn launches_take_effect_in_program_order_across_queues() {
    let first = queue();
    let second = Queue::new(first.context()).unwrap();
    let (mut y, mut x) = (first.zeros(4).unwrap(), first.zeros(4).unwrap());
    let saxpy = saxpy(&first, &mut y, &x, 1.0);
    for round in 1..=50 {
        first.fill(&mut x, round as f32).unwrap();
        launch(&saxpy, &second).unwrap();
    }
    assert_eq!(first.download(&y).unwrap(), [1275.0; 4]);
}

#[test]
fn a_kernel_may_have_many_parameters() {
    let queue = queue();
    let parameters: String = (1..=60).map(|n| format!(", int a{n}")).collect();
    let sum: String = (1..=60).map(|n| format!(" + a{n}")).collect();
    let source = format!(
        "kernel void sum(global int *out{parameters}) {{ out[get_global_id(0)] = 0{sum}; }}"
    );
    let mut kernel = build(queue.context(), &source).kernel("sum").unwrap();
    let mut out = queue.zeros::<i32>(4).unwrap();
    kernel.set_arg(0, &mut out).unwrap();
    for n in 1..=60 {
        kernel.set_arg(n, n as i32).unwrap();
    }
    launch(&kernel, &queue).unwrap();
    assert_eq!(queue.download(&out).unwrap(), [1830; 4]);
}

#[test]
fn a_raw_kernel_is_adopted() {
    let queue = queue();
    let original = kernel(&queue, "saxpy");
    // SAFETY: each handle is null or kept alive by `original`.
    let (checked, mut unchecked) = unsafe {
        assert_refused(
            Kernel::from_raw(ptr::null_mut()),
            ErrorKind::InvalidInput,
            &["null kernel"],
        );
        (
            Kernel::from_raw(original.as_raw()).unwrap(),
            Kernel::from_raw_unchecked(original.as_raw()).unwrap(),
        )
    };
    assert_eq!(original.reference_count().unwrap(), 3);
    assert_eq!(
        (checked.name(), checked.context()),
        ("saxpy", queue.context())
    );
    assert_eq!(checked.program().as_raw(), original.program().as_raw());
    drop((original, checked));

    let mut y = queue.zeros::<f32>(4).unwrap();
    unchecked
        .set_arg(0, &mut y)
        .unwrap()
        .set_arg(2, 2.0f32)
        .unwrap();
    unchecked
        .set_arg(1, &queue.upload(&[4.0f32; 4]).unwrap())
        .unwrap();
    launch(&unchecked, &queue).unwrap();
    assert_eq!(queue.download(&y).unwrap(), [8.0; 4]);
}

#[test]
fn a_kernel_answers_raw_queries() {
    let context = cl_tests::context();
    let kernel = crate::build(&context, crate::ANSWER)
        .kernel("answer")
        .unwrap();
    let name = kernel
        .raw_info(opencl_sys::CL_KERNEL_FUNCTION_NAME)
        .unwrap();
    assert_eq!(name, b"answer\0");
    let required = opencl_sys::CL_KERNEL_COMPILE_WORK_GROUP_SIZE;
    let sizes = kernel.raw_group_info(context.device(), required).unwrap();
    assert_eq!(sizes.len(), size_of::<[usize; 3]>());
    assert_refused(
        kernel.raw_info(0x7777),
        ErrorKind::Driver,
        &["CL_INVALID_VALUE"],
    );
}
