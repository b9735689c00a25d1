//! The process around the runtime: its library, its exit and its forks.

use std::process::{self, Command};
use std::time::Duration;
use std::{env, thread};

use cl_runtime::{Context, ErrorKind, Queue, Result, UserEvent, kernels};
use cl_tests::{assert_refused, is_rerun, require, rerun};

#[kernels]
mod m {
    const SOURCE: &str =
        "kernel void wave(global float *p) { p[get_global_id(0)] = sin(p[get_global_id(0)]); }";
}

#[test]
fn a_library_that_does_not_load_is_an_error() {
    if !is_rerun() {
        return drop(rerun(&[("OPENCL_DYLIB_PATH", "missing/a.so;missing/b.so")]));
    }
    let parts = ["OPENCL_DYLIB_PATH", "missing/a.so", "missing/b.so"];
    assert_refused(Context::new(), ErrorKind::NoLibrary, &parts);
}

#[test]
fn the_first_library_that_loads_is_used() {
    require!(cfg!(target_os = "linux"), "Linux");
    if !is_rerun() {
        return drop(rerun(&[(
            "OPENCL_DYLIB_PATH",
            "missing/a.so;libOpenCL.so.1",
        )]));
    }
    Context::new().unwrap();
}

#[test]
fn exit_with_work_pending_keeps_its_status() -> Result<()> {
    let Ok(delay) = env::var("CL_TEST_EXIT_AFTER") else {
        for delay in [0, 5, 10, 21] {
            let output = Command::new(env::current_exe().unwrap())
                .args(["--exact", thread::current().name().unwrap()])
                .env("CL_TEST_EXIT_AFTER", delay.to_string())
                .envs([("POCL_KERNEL_CACHE", "0"), ("CL_CACHE", "off")])
                .output();
            assert_eq!(output.unwrap().status.code(), Some(42));
        }
        return Ok(());
    };
    let delay: u64 = delay.parse().unwrap();
    let queue = Queue::builder(&cl_tests::context())
        .out_of_order(delay % 2 == 1)
        .build()?;
    let mut buffer = queue.zeros(4096)?;
    let (held, gate) = (
        Queue::new(queue.context())?,
        UserEvent::new(queue.context())?,
    );
    held.wait_for(&[gate.event()])?;
    m::build(queue.context())?
        .wave(&mut buffer)
        .launch(&queue, 4096)?;
    // What is held must not be waited for, and what came before it must.
    queue.wait_for(&[gate.event()])?;
    queue.flush()?;
    thread::sleep(Duration::from_millis(delay));
    process::exit(42)
}

#[cfg(unix)]
#[test]
fn a_forked_child_gets_errors() -> Result<()> {
    if !is_rerun() {
        rerun(&[]);
        return Ok(());
    }
    let queue = cl_tests::queue();
    queue.context().set_transfer_threads(2);
    let large = queue.upload(&vec![1u8; 16 << 20])?;
    // SAFETY: this process runs no other test, and the child ends without returning to the harness.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: it only sets a timer.
        unsafe { libc::alarm(60) };
        let calls = [
            queue.download(&large).map(drop),
            queue.zeros::<u8>(1).map(drop),
            queue.finish(),
            Context::new().map(drop),
        ];
        let is_told = |call: &Result<()>| {
            call.as_ref()
                .is_err_and(|error| error.to_string().contains("`fork`"))
        };
        drop((large, queue));
        process::exit(if calls.iter().all(is_told) { 0 } else { 1 });
    }
    let mut status = -1;
    // SAFETY: the child is ours, and `status` is a place for its answer.
    unsafe { libc::waitpid(child, &mut status, 0) };
    assert_eq!(status, 0);
    assert_eq!(queue.download(&large)?[0], 1);
    Ok(())
}
