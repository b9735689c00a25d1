//! A blocking read that is waited for after it is enqueued never returns while the driver may write.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use cl_fake_driver::{Driver, FAULT};
use cl_tests::{hold, is_nvidia, is_oclgrind, is_rerun, queue, require};

use crate::harness::faked;

/// Reads a split view that is held back for half a second, while every way of asking for the read's
/// end fails for `outage`. Gives what the host's memory holds when the call returns.
fn read_during(driver: Driver, outage: Duration) -> [u8; 4] {
    let queue = queue();
    let mut buffer = queue.upload(&[7u8; 8]).unwrap();
    let (half, _) = buffer.split_at_mut(4).unwrap();
    let (gate, start) = (hold(&queue), Instant::now());
    for name in ["clWaitForEvents", "clGetEventInfo", "clFinish"] {
        // SAFETY: any call may fail.
        unsafe {
            driver.on(name, move |call| {
                (start.elapsed() < outage).then(|| call.fail(FAULT))
            })
        };
    }
    let mut out = [0; 4];
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_millis(500));
            gate.complete().unwrap();
        });
        // On a busy machine, the outage may be over before the wait starts.
        let _ = queue.read(&half, &mut out);
        std::hint::black_box(out)
    })
}

/// On NVIDIA's driver, such a failure means that the read has been stopped. The fake cannot stop it.
fn failures_leave_commands_running() -> bool {
    !is_oclgrind() && !is_nvidia()
}

const DRIVER: &str = "a thread-safe driver that goes on after a failure";

#[test]
fn a_failed_wait_returns_only_after_the_read() {
    faked(|driver| {
        require!(failures_leave_commands_running(), DRIVER);
        assert_eq!(read_during(driver, Duration::from_millis(250)), [7; 4]);
    });
}

#[test]
fn a_driver_that_cannot_say_if_a_read_has_ended_aborts_the_process() {
    if is_rerun() {
        return faked(|driver| _ = read_during(driver, Duration::MAX));
    }
    require!(failures_leave_commands_running(), DRIVER);
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .env("CL_TEST_RERUN", "1")
        .env("OPENCL_DYLIB_PATH", cl_fake_driver::path())
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.signal(), Some(libc::SIGABRT), "{message}");
    assert!(
        message.contains("cannot say whether a transfer"),
        "{message}"
    );
}
