//! What splitting, staging, the pool and the cache ask of the driver, and what they do when it fails.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Barrier, Mutex};
use std::{env, fs, process, thread};

use cl_fake_driver::Outage;
use cl_runtime::{Queue, kernels};
use cl_tests::{context, is_oclgrind, queue, require};
use opencl_sys as sys;

use crate::harness::{arguments_of, faked};

#[kernels]
mod counting {
    const SOURCE: &str =
        "kernel void add(global uint *to, uint step) { to[get_global_id(0)] += step; }";
}

/// A prime that is large enough to be split on the device under test.
fn prime() -> usize {
    if is_oclgrind() { 10_007 } else { 300_007 }
}

#[test]
fn a_prime_range_runs_mostly_in_large_groups() {
    static PIECES: Mutex<Vec<[usize; 2]>> = Mutex::new(Vec::new());
    faked(|driver| {
        // SAFETY: it only reads the sizes, which a split launch always gives.
        unsafe {
            driver.on("clEnqueueNDRangeKernel", |call| {
                assert_ne!(call.args[5], 0, "the group size was left to the driver");
                PIECES
                    .lock()
                    .unwrap()
                    .push([4, 5].map(|at| call.list(at, 1)[0]));
                None
            });
        }
        let (queue, n) = (queue(), prime());
        let (program, mut to) = (
            counting::build(queue.context()).unwrap(),
            queue.zeros(n).unwrap(),
        );
        program.add(&mut to, 1).launch(&queue, n).unwrap();
        let pieces = PIECES.lock().unwrap();
        let [items, group] = *pieces.last().unwrap();
        assert!(group >= 64 && items > n - 1024, "{pieces:?}");
        assert_eq!(pieces.iter().map(|piece| piece[0]).sum::<usize>(), n);
    });
}

#[test]
fn a_launch_that_fails_part_way_runs_no_item_twice() {
    faked(|driver| {
        let (queue, n) = (queue(), prime());
        let program = counting::build(queue.context()).unwrap();
        for nth in 0.. {
            let mut to = queue.zeros(n).unwrap();
            // With memory in the pool, a launch that fails may be tried again.
            drop(queue.zeros::<u8>(1).unwrap());
            let launch = || {
                program
                    .add(&mut to, 1)
                    .launch_with_event(&queue, n)
                    .map(drop)
            };
            let (result, failed) = driver.failing(nth, Outage::Once, launch);
            let allowed = if result.is_ok() { 1..=1 } else { 0..=1 };
            let counts = queue.download(&to).unwrap();
            assert!(
                counts.iter().all(|count| allowed.contains(count)),
                "{failed:?}"
            );
            if failed.is_none() {
                break;
            }
        }
    });
}

#[test]
fn only_arguments_that_changed_are_set_again() {
    faked(|driver| {
        let queue = queue();
        let (program, mut to) = (
            counting::build(queue.context()).unwrap(),
            queue.zeros(1).unwrap(),
        );
        let set = [1, 1, 10].map(|step| {
            let calls = driver.record(|| program.add(&mut to, step).launch(&queue, 1).unwrap());
            arguments_of(&calls, "clSetKernelArg").len()
        });
        assert_eq!((set, queue.download(&to).unwrap()), ([2, 0, 1], vec![12]));
    });
}

/// If they shared a lock of ours, they could not all be inside the driver at once.
#[test]
fn eight_threads_launch_different_kernels_at_once() {
    static ALL_INSIDE: Barrier = Barrier::new(8);
    faked(|driver| {
        require!(!is_oclgrind(), "a thread-safe driver");
        // SAFETY: a call may take its time.
        unsafe {
            driver.on("clEnqueueNDRangeKernel", |_| {
                ALL_INSIDE.wait();
                None
            });
        }
        let context = context();
        thread::scope(|scope| {
            for _ in 0..8 {
                let (queue, program) = (
                    Queue::new(&context).unwrap(),
                    counting::build(&context).unwrap(),
                );
                scope.spawn(move || {
                    let mut to = queue.upload(&[0]).unwrap();
                    for step in [1, 2] {
                        program.add(&mut to, step).launch(&queue, 1).unwrap();
                    }
                    assert_eq!(queue.download(&to).unwrap(), [3]);
                });
            }
        });
    });
}

#[test]
fn a_staged_transfer_that_fails_says_so_and_spoils_no_later_one() {
    faked(|driver| {
        let queue = queue();
        queue.context().set_transfer_threads(2);
        let data: Vec<u64> = (0..1 << 20).collect();
        let (mut buffer, mut out) = (queue.zeros(data.len()).unwrap(), data.clone());
        let calls = driver.record(|| queue.write(&mut buffer, &data).unwrap());
        assert_eq!(arguments_of(&calls, "clEnqueueWriteBuffer").len(), 4);
        for nth in 0.. {
            queue.fill(&mut buffer, 0).unwrap();
            out.fill(0);
            let (result, failed) = driver.failing(nth, Outage::Once, || {
                queue.write(&mut buffer, &data)?;
                queue.read(&buffer, &mut out)
            });
            assert!(result.is_err() || out == data, "{failed:?}");
            queue.write(&mut buffer, &data).unwrap();
            assert!(queue.download(&buffer).unwrap() == data, "{failed:?}");
            if failed.is_none() {
                break;
            }
        }
    });
}

#[test]
fn the_pool_is_emptied_when_a_first_use_finds_no_memory() {
    static REFUSALS: AtomicUsize = AtomicUsize::new(0);
    faked(|driver| {
        for function in ["clEnqueueFillBuffer", "clEnqueueNDRangeKernel"] {
            // SAFETY: a driver may allocate late, and fail then.
            unsafe {
                driver.on(function, |call| {
                    let refuse = REFUSALS.swap(0, Ordering::Relaxed) > 0;
                    refuse.then(|| call.fail(sys::CL_MEM_OBJECT_ALLOCATION_FAILURE))
                });
            }
        }
        let queue = queue();
        let program = counting::build(queue.context()).unwrap();
        let run_short = || {
            drop(queue.zeros::<u8>(100).unwrap());
            REFUSALS.store(1, Ordering::Relaxed);
        };
        run_short();
        let mut to = queue.zeros(1).unwrap();
        assert_eq!(queue.context().pooled_bytes(), 0);
        run_short();
        program.add(&mut to, 5).launch(&queue, 1).unwrap();
        assert_eq!(queue.context().pooled_bytes(), 0);
        assert_eq!(queue.download(&to).unwrap(), [5]);
    });
}

#[test]
fn a_cached_binary_that_the_driver_rejects_is_built_again() {
    faked(|driver| {
        require!(!is_oclgrind(), "a driver whose programs are cached");
        let (queue, folder) = (
            queue(),
            env::temp_dir().join(format!("cl-rejected-{}", process::id())),
        );
        queue.context().set_cache_folder(Some(folder.clone()));
        let sources_and_binaries = || {
            let calls = driver.record(|| {
                let (program, mut to) = (
                    counting::build(queue.context()).unwrap(),
                    queue.zeros(1).unwrap(),
                );
                program.add(&mut to, 5).launch(&queue, 1).unwrap();
                assert_eq!(queue.download(&to).unwrap(), [5]);
            });
            ["clCreateProgramWithSource", "clCreateProgramWithBinary"]
                .map(|name| arguments_of(&calls, name).len())
        };
        // One program is the source, and one the printed kernel.
        assert_eq!(sources_and_binaries(), [2, 0]);
        // PoCL's binary of the source is not kept, and its build is put off.
        let postponed = usize::from(queue.device().platform().version_text().contains("PoCL"));
        assert_eq!(sources_and_binaries(), [postponed, 2 - postponed]);
        // SAFETY: a driver may reject any binary.
        unsafe {
            driver.on("clCreateProgramWithBinary", |call| {
                Some(call.fail(sys::CL_INVALID_BINARY))
            })
        };
        assert_eq!(sources_and_binaries(), [2, 2 - postponed]);
        fs::remove_dir_all(folder).unwrap();
    });
}
