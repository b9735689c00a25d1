//! One context, shared with `opencl3` in both directions.

use std::ptr;

use cl_runtime::{Buffer, Context, ErrorKind, Kernel, Program, Queue};
use cl_tests::assert_refused;
use opencl3::command_queue::CommandQueue;
use opencl3::kernel::ExecuteKernel;
use opencl3::memory::{CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;

use crate::build;

const DOUBLE: &str = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";

fn their_context() -> opencl3::context::Context {
    opencl3::context::Context::from_device(&cl_tests::device().as_raw().into()).unwrap()
}

#[test]
fn their_objects_are_adopted_and_outlive_their_owners() {
    let theirs = their_context();
    let their_queue = CommandQueue::create_default(&theirs, 0).unwrap();
    let their_program =
        opencl3::program::Program::create_and_build_from_source(&theirs, DOUBLE, "").unwrap();
    let their_kernel = opencl3::kernel::Kernel::create(&their_program, "twice").unwrap();
    // SAFETY: the write blocks and fills the buffer, and each handle is live while it is adopted.
    let (context, queue, mut buffer, mut kernel) = unsafe {
        let mut their_buffer =
            opencl3::memory::Buffer::<i32>::create(&theirs, CL_MEM_READ_WRITE, 3, ptr::null_mut())
                .unwrap();
        their_queue
            .enqueue_write_buffer(&mut their_buffer, CL_BLOCKING, 0, &[1, 2, 3], &[])
            .unwrap();
        (
            Context::from_raw(theirs.get()).unwrap(),
            Queue::from_raw(their_queue.get()).unwrap(),
            Buffer::<i32>::from_raw(their_buffer.get()).unwrap(),
            Kernel::from_raw(their_kernel.get()).unwrap(),
        )
    };
    assert_eq!(
        [queue.context(), buffer.context(), kernel.context()],
        [&context; 3]
    );
    assert_eq!(kernel.program().as_raw(), their_program.get());
    drop((their_kernel, their_program, their_queue, theirs, context));

    kernel.set_arg(0, &mut buffer).unwrap();
    // SAFETY: each work-item doubles one of the three elements.
    unsafe { kernel.launch_unchecked(&queue, 3) }.unwrap();
    assert_eq!(queue.download(&buffer).unwrap(), [2, 4, 6]);
}

#[test]
fn our_objects_are_lent_to_them() {
    let queue = cl_tests::queue();
    let program = build(queue.context(), DOUBLE);
    let buffer = queue.upload(&[1, 2, 3]).unwrap();
    queue.finish().unwrap();

    let their_queue = CommandQueue::new(queue.retain_raw().unwrap(), 3);
    let their_buffer = opencl3::memory::Buffer::<i32>::new(buffer.retain_raw().unwrap());
    let their_kernel =
        opencl3::kernel::Kernel::new(program.kernel("twice").unwrap().retain_raw().unwrap());
    let references = program.reference_count().unwrap();
    let lent = program.retain_raw().unwrap();
    assert_eq!(program.reference_count().unwrap(), references + 1);
    // SAFETY: this gives up the reference just made, and each work-item doubles one element.
    unsafe {
        opencl3::program::release_program(lent).unwrap();
        let mut launch = ExecuteKernel::new(&their_kernel);
        launch
            .set_arg(&their_buffer)
            .set_global_work_size(3)
            .enqueue_nd_range(&their_queue)
            .unwrap();
    }
    drop((their_kernel, their_buffer, their_queue));
    assert_eq!(queue.download(&buffer).unwrap(), [2, 4, 6]);
}

#[test]
fn only_a_built_program_is_adopted() {
    let theirs = their_context();
    let unbuilt = opencl3::program::Program::create_from_source(&theirs, DOUBLE).unwrap();
    // SAFETY: each handle is null or live.
    let adopt = |raw| unsafe { Program::from_raw(raw) };
    assert_refused(
        adopt(unbuilt.get()),
        ErrorKind::InvalidInput,
        &["not built"],
    );
    assert_refused(
        adopt(ptr::null_mut()),
        ErrorKind::InvalidInput,
        &["null program"],
    );
}
