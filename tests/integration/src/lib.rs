//! What the driver tests share.
//!
//! Two environment variables let a script check a run. `CL_TEST_PLATFORM` is part of the name of the
//! platform that the tests must get, since a loader falls back to another driver without a word.
//! `CL_TEST_LOG` names a file that gets a line for each capability that a test asks for.

pub mod spirv;

#[cfg(all(doctest, feature = "ndarray"))]
mod manual;

use std::fmt::Debug;
use std::fs::OpenOptions;
use std::io::Write;
use std::process::{Command, Output};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, thread};

use cl_runtime::{Context, Device, ErrorKind, Queue, UserEvent};

/// The device under test.
pub fn device() -> Device {
    let device = Device::preferred().unwrap();
    if let Ok(expected) = env::var("CL_TEST_PLATFORM") {
        let found = format!(
            "{} {}",
            device.platform().name(),
            device.platform().version_text()
        );
        assert!(
            found.contains(&expected),
            "expected the platform {expected}, but got {found}"
        );
    }
    device
}

/// A new context on the device under test.
pub fn context() -> Context {
    Context::from_device(&device()).unwrap()
}

/// An in-order queue in a new context.
pub fn queue() -> Queue {
    Queue::new(&context()).unwrap()
}

/// Holds back the queue's later commands until the event is completed.
pub fn hold(queue: &Queue) -> UserEvent {
    let gate = UserEvent::new(queue.context()).unwrap();
    queue.wait_for(&[gate.event()]).unwrap();
    gate
}

/// Whether the device under test is the Oclgrind simulator, which is slow and not thread-safe.
pub fn is_oclgrind() -> bool {
    device().platform().name() == "Oclgrind"
}

/// Whether the device under test is one of NVIDIA's.
pub fn is_nvidia() -> bool {
    device().platform().name() == "NVIDIA CUDA"
}

/// Whether the device under test is one of Mesa's.
pub fn is_rusticl() -> bool {
    device().platform().name() == "rusticl"
}

/// Ends the test, saying so, unless `condition` holds: `require!(device.has_pipes(), "pipes")`.
///
/// A test that returns a `Result` adds its return value: `require!(.., "pipes", Ok(()))`.
#[macro_export]
macro_rules! require {
    ($condition:expr, $capability:expr $(, $value:expr)?) => {
        if !$crate::has($condition, $capability) {
            return $($value)?;
        }
    };
}

/// Records whether the running test has `capability`, and returns `present`.
pub fn has(present: bool, capability: &str) -> bool {
    static LOG: Mutex<()> = Mutex::new(());
    let _log: MutexGuard<'_, ()> = LOG.lock().unwrap_or_else(PoisonError::into_inner);
    let test = test_name();
    if !present {
        // Unlike `eprintln!`, this is not captured, so a passing run shows it.
        let _ = writeln!(std::io::stderr(), "skipped {test}: needs {capability}");
    }
    if let Some(path) = env::var_os("CL_TEST_LOG") {
        let line = format!(
            "{}\t{test}\t{capability}\n",
            if present { "ran" } else { "skipped" }
        );
        OpenOptions::new()
            .create(true)
            .append(true)
            .open(path)
            .unwrap()
            .write_all(line.as_bytes())
            .unwrap();
    }
    present
}

fn test_name() -> String {
    thread::current()
        .name()
        .expect("only a test's own thread has its name")
        .to_owned()
}

/// Asserts that `result` is an error of `kind` whose message has each of `parts`.
#[track_caller]
pub fn assert_refused<T: Debug>(result: cl_runtime::Result<T>, kind: ErrorKind, parts: &[&str]) {
    let error = result.expect_err("expected an error");
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(
            error.to_string().contains(part),
            "`{part}` is not in: {error}"
        );
    }
}

/// Whether this process was started by [`rerun`].
pub fn is_rerun() -> bool {
    env::var_os("CL_TEST_RERUN").is_some()
}

/// Runs the current test again in a process of its own, with `variables` set, and asserts that it
/// passes there. The test tells the two runs apart with [`is_rerun`].
#[track_caller]
pub fn rerun(variables: &[(&str, &str)]) -> Output {
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", &test_name(), "--nocapture"])
        .env("CL_TEST_RERUN", "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let (stdout, stderr) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    assert!(
        output.status.success() && stdout.contains("1 passed"),
        "{}\n{stdout}\n{stderr}",
        output.status
    );
    output
}
