//! Programs and kernels that are chosen at run time, and sharing them with other libraries.

mod hazards;
mod interop;
mod kernels;
mod launches;
mod linking;
mod loading;
mod messages;
mod signatures;
mod source;

use cl_runtime::{BuildOptions, Context, Partition, Program, Queue};

const ANSWER: &str = "kernel void answer(global int *out) { *out = 42; }";

fn build(context: &Context, source: &str) -> Program {
    Program::from_source(context, source, &BuildOptions::new()).unwrap()
}

/// What `kernel void answer(global int *out)` stores, on the program's first device.
fn answer(program: &Program) -> i32 {
    let queue = Queue::builder(program.context())
        .device(&program.devices()[0])
        .build()
        .unwrap();
    let mut out = queue.zeros::<i32>(1).unwrap();
    let mut kernel = program.kernel("answer").unwrap();
    kernel.set_arg(0, &mut out).unwrap();
    // SAFETY: every kernel of this name writes one `int`.
    unsafe { kernel.launch_unchecked(&queue, 1) }.unwrap();
    queue.download(&out).unwrap()[0]
}

/// A context on two halves of the device, if it can be split.
fn two_devices() -> Option<Context> {
    let halves = cl_tests::device().partition(Partition::Equally(1)).ok()?;
    Some(Context::from_devices(halves.get(..2)?).unwrap())
}
