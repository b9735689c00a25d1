//! What the runtime asks of the driver, and keeps, when nothing goes wrong.

use std::collections::BTreeMap;
use std::sync::Mutex;

use cl_runtime::{BuildOptions, ErrorKind, Local, Program};
use cl_tests::{assert_refused, queue};
use opencl_sys as sys;

use crate::harness::{arguments_of, faked};
use crate::programs::{build, scaling};

#[test]
fn a_launch_on_one_queue_makes_no_query_and_no_event() {
    faked(|driver| {
        let queue = queue();
        let (mut y, x) = (
            queue.zeros::<i32>(64).unwrap(),
            queue.upload(&[3; 64]).unwrap(),
        );
        let generated = scaling::build(queue.context()).unwrap();
        let mut dynamic = build(queue.context()).unwrap().kernel("scale").unwrap();
        dynamic.set_arg(0, &mut y).unwrap().set_arg(1, &x).unwrap();
        dynamic
            .set_arg(2, Local::<i32>::new(1))
            .unwrap()
            .set_arg(3, 2)
            .unwrap();
        let range = cl_runtime::NdRange::new(64).any_group();
        let calls = driver.record(|| {
            // SAFETY: both buffers have 64 elements.
            unsafe {
                dynamic.launch_unchecked(&queue, range).unwrap();
                generated
                    .scale(&mut y, &x, Local::new(1), 5)
                    .launch_unchecked(&queue, range)
                    .unwrap();
            }
        });
        let names: Vec<_> = calls.iter().map(|call| call.0).collect();
        let launch = [
            ["clSetKernelArg"; 4].as_slice(),
            &["clEnqueueNDRangeKernel"],
        ]
        .concat();
        assert_eq!(names, launch.repeat(2));
        for launch in arguments_of(&calls, "clEnqueueNDRangeKernel") {
            assert_eq!(launch[6..], [0, 0, 0], "a wait list or an event");
        }
        assert_eq!(queue.download(&y).unwrap(), [15; 64]);
    });
}

/// The process's resident memory in KiB.
fn resident() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.unwrap()
        .trim()
        .trim_end_matches(" kB")
        .parse()
        .unwrap()
}

#[test]
fn a_hundred_thousand_rounds_leave_memory_and_handles_flat() {
    cl_tests::require!(cfg!(target_os = "linux"), "Linux");
    faked(|driver| {
        let queue = queue();
        // With the pool, most rounds would create no buffer.
        queue.context().set_pool_limit(0);
        let program = Program::from_source(
            queue.context(),
            "kernel void bump(global int *x) { ++*x; }",
            &BuildOptions::new(),
        )
        .unwrap();
        let round = |number: i32| {
            let mut x = queue.upload(&[number]).unwrap();
            let mut bump = program.kernel("bump").unwrap();
            bump.set_arg(0, &mut x).unwrap();
            // SAFETY: one work-item changes one element.
            let event = unsafe { bump.launch_unchecked_with_event(&queue, 1) }.unwrap();
            if number % 100 == 99 {
                event.wait().unwrap();
                assert_eq!(queue.download(&x).unwrap(), [number + 1]);
            }
        };
        // The simulator takes a millisecond for a round.
        let rounds = if cl_tests::is_oclgrind() {
            2_000
        } else {
            100_000
        };
        (0..1_000).for_each(round);
        let (handles, memory) = (driver.ledger(), resident());
        (0..rounds).for_each(round);
        assert_eq!(driver.ledger(), handles);
        let grown = resident().saturating_sub(memory);
        // The smallest allocation, leaked once in each round, would be 3,125 KiB.
        assert!(grown < 2_048, "memory grew by {grown} KiB");
    });
}

#[test]
fn the_pool_is_emptied_when_memory_runs_out() {
    const LIMIT: usize = 1 << 20;
    static SIZES: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());
    faked(|driver| {
        // SAFETY: an allocation may fail.
        unsafe {
            driver.on("clCreateBuffer", move |call| {
                let (mut sizes, held) = (SIZES.lock().unwrap(), driver.ledger());
                sizes.retain(|&buffer, _| held.holds(buffer));
                if sizes.values().sum::<usize>() + call.args[2] > LIMIT {
                    return Some(call.fail(sys::CL_MEM_OBJECT_ALLOCATION_FAILURE));
                }
                let buffer = call.forward();
                sizes.insert(buffer, call.args[2]);
                Some(buffer)
            });
        }
        let (queue, other) = (queue(), queue());
        drop(queue.zeros::<u8>(LIMIT / 4).unwrap());
        drop(other.zeros::<u8>(LIMIT / 2).unwrap());
        assert_eq!(other.context().pooled_bytes(), LIMIT / 2);
        let calls = driver.record(|| drop(queue.zeros::<u8>(LIMIT / 4).unwrap()));
        assert_eq!(arguments_of(&calls, "clCreateBuffer").len(), 0);

        let all = queue.zeros::<u8>(LIMIT).unwrap();
        assert_eq!(
            [&queue, &other].map(|queue| queue.context().pooled_bytes()),
            [0, 0]
        );
        assert_refused(
            queue.zeros::<u8>(1),
            ErrorKind::OutOfMemory,
            &["allocating 1 bytes"],
        );
        assert!(queue.download(&all).unwrap() == vec![0; LIMIT]);
    });
}
