//! Runs a test on the fake driver, and fails a workflow's calls one by one.

use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{process, thread};

use cl_fake_driver::{Driver, Ledger, Outage};
use cl_runtime::{Platform, Result};
use cl_tests::{is_rerun, rerun};
use opencl_sys as sys;

/// What the test is doing, for the message if it hangs or panics.
static DOING: Mutex<String> = Mutex::new(String::new());

/// Runs `test` in a process of its own that has the fake driver, and checks that it leaks nothing.
pub fn faked(test: impl FnOnce(Driver)) {
    if !is_rerun() {
        let path = cl_fake_driver::path();
        let variables = [
            ("OPENCL_DYLIB_PATH", path.to_str().unwrap()),
            ("CL_CACHE", "off"),
        ];
        let output = rerun(&variables);
        // Oclgrind's reports must reach whoever looks for them.
        return std::io::Write::write_all(&mut std::io::stderr(), &output.stderr).unwrap();
    }
    let driver = Driver::connect();
    let calls = driver.record(|| drop(Platform::all()));
    assert!(
        !calls.is_empty(),
        "the real library was loaded in place of the fake one"
    );

    // The runtime contains a panic in a callback or in one of its threads, which must still fail.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        give_up("panicked");
    }));
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(240));
        give_up("hung");
    });
    test(driver);
    assert_no_leak(driver, &Ledger::default(), &[]);
}

fn give_up(how: &str) {
    eprintln!("the test {how} {}", DOING.lock().unwrap());
    process::abort();
}

/// The runtime's threads let go of events a moment after they end.
pub fn assert_no_leak(driver: Driver, before: &Ledger, excused: &[&str]) {
    let start = Instant::now();
    loop {
        let mut leaked = driver.ledger().gained_since(before);
        leaked.retain(|call| !excused.contains(call));
        if leaked.is_empty() {
            return;
        }
        assert!(
            start.elapsed() < Duration::from_secs(10),
            "still held, from: {leaked:?}"
        );
        thread::sleep(Duration::from_millis(1));
    }
}

/// Runs `workflow` once for each call that it makes, failing that call, and then once more for
/// each, failing all from that call on.
///
/// The workflow checks its own results. It must return an error unless the failed call is a release
/// or one of `survivable`, and must leave nothing held either way.
pub fn fail_each_call(driver: Driver, survivable: &[&str], workflow: impl Fn() -> Result<()>) {
    fail_each_call_with(
        &[Outage::Once, Outage::ForGood],
        driver,
        survivable,
        workflow,
    );
}

/// [`fail_each_call`] with only some kinds of outage.
pub fn fail_each_call_with(
    outages: &[Outage],
    driver: Driver,
    survivable: &[&str],
    workflow: impl Fn() -> Result<()>,
) {
    // Intel's runtime deadlocks if a busy out-of-order queue is released, as one is when `clFinish` fails.
    // SAFETY: the queue is live until the release, which comes after the hook.
    unsafe {
        driver.on("clReleaseCommandQueue", |call| {
            cl_fake_driver::real("clFinish", call.args);
            None
        });
    }
    workflow().unwrap();
    for &outage in outages {
        for nth in 0.. {
            *DOING.lock().unwrap() = format!("with call {nth} failing {outage:?}");
            let before = driver.ledger();
            let (result, failed) = driver.failing(nth, outage, &workflow);
            let Some(failed) = failed else {
                result.unwrap();
                assert!(nth > 0, "the workflow makes no call");
                break;
            };
            *DOING.lock().unwrap() = format!("with call {nth}, `{failed}`, failing {outage:?}");
            match result {
                Ok(()) => assert!(
                    failed.starts_with("clRelease") || survivable.contains(&failed),
                    "the failure went unreported"
                ),
                // These two functions have no status to report.
                Err(error)
                    if error.to_string().contains("clSVMAlloc")
                        || error.to_string().contains("lacks its function") => {}
                Err(error) => assert!(error.status().is_some(), "the status was lost: {error}"),
            }
            // What could not be unmapped stays mapped.
            let cannot_unmap = outage == Outage::ForGood || failed == "clEnqueueUnmapMemObject";
            let excused: &[_] = if cannot_unmap {
                &["clEnqueueMapBuffer", "clEnqueueMapImage"]
            } else {
                &[]
            };
            assert_no_leak(driver, &before, excused);
            driver.forgive_maps();
        }
    }
    DOING.lock().unwrap().clear();
}

/// Has every platform and device list `extensions` too, with no version.
pub fn add_extensions(driver: Driver, extensions: &'static str) {
    for (function, key) in [
        ("clGetDeviceInfo", sys::CL_DEVICE_EXTENSIONS),
        ("clGetPlatformInfo", sys::CL_PLATFORM_EXTENSIONS),
    ] {
        // SAFETY: the answer is a C string.
        unsafe {
            driver.on(function, move |call| {
                (call.key() == key).then(|| {
                    call.answer(&[extensions.as_bytes(), b" ", &call.real_answer()].concat())
                })
            });
        }
    }
}

/// Has `function` answer `key` with `value`.
///
/// # Safety
///
/// A driver must be able to give that answer.
pub unsafe fn answer<T: Copy + Send + Sync + 'static>(
    driver: Driver,
    function: &'static str,
    key: u32,
    value: &[T],
) {
    let value = value.to_vec();
    // SAFETY: the caller's promise is the same.
    unsafe {
        driver.on(function, move |call| {
            (call.key() == key).then(|| call.answer(&value))
        })
    };
}

/// Has contexts accept any properties, and report them back. The real driver sees only the platform.
pub fn accept_context_properties(driver: Driver) {
    static LAST: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    // SAFETY: the runtime passes a list that starts with the platform, and the answer is such a list.
    unsafe {
        driver.on("clCreateContext", |call| {
            let properties = call.properties(0);
            *LAST.lock().unwrap() = [properties.concat(), vec![0]].concat();
            let platform = [properties[0][0], properties[0][1], 0];
            Some(call.forward_with(&[(0, platform.as_ptr().expose_provenance())]))
        });
        driver.on("clGetContextInfo", |call| {
            (call.key() == sys::CL_CONTEXT_PROPERTIES).then(|| call.answer(&LAST.lock().unwrap()))
        });
    }
}

/// The arguments of each call to `function` among `calls`.
pub fn arguments_of(calls: &[(&str, Vec<usize>)], function: &str) -> Vec<Vec<usize>> {
    let named = calls.iter().filter(|call| call.0 == function);
    named.map(|call| call.1.clone()).collect()
}
