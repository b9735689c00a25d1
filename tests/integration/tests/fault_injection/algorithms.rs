//! `cl-algorithms` on devices with tight limits.

use cl_algorithms::Algorithms;
use cl_tests::queue;
use opencl_sys as sys;

use crate::harness::{answer, faked};

/// Scans with groups of up to 256, and gives the largest that was launched.
fn largest_group(driver: cl_fake_driver::Driver) -> usize {
    static LARGEST: std::sync::Mutex<usize> = std::sync::Mutex::new(0);
    // SAFETY: this argument is the group's size, which these launches have.
    unsafe {
        driver.on("clEnqueueNDRangeKernel", |call| {
            let mut largest = LARGEST.lock().unwrap();
            *largest = call.list::<usize>(5, 1)[0].max(*largest);
            None
        });
    }
    let queue = queue();
    let (mut out, ones) = (
        queue.zeros(1000).unwrap(),
        queue.upload(&[1u64; 1000]).unwrap(),
    );
    Algorithms::with_group_limit(&queue, 256)
        .exclusive_sum(&mut out, &ones)
        .unwrap();
    assert_eq!(queue.download(&out).unwrap(), Vec::from_iter(0..1000));
    *LARGEST.lock().unwrap()
}

#[test]
fn groups_shrink_to_what_a_kernel_allows() {
    faked(|driver| {
        // SAFETY: a kernel may allow smaller groups than its device.
        unsafe {
            answer(
                driver,
                "clGetKernelWorkGroupInfo",
                sys::CL_KERNEL_WORK_GROUP_SIZE,
                &[100usize],
            )
        };
        assert_eq!(largest_group(driver), 64);
    });
}

#[test]
fn a_device_with_little_local_memory_gets_no_groups() {
    faked(|driver| {
        // SAFETY: the embedded profile allows this size.
        unsafe {
            answer(
                driver,
                "clGetDeviceInfo",
                sys::CL_DEVICE_LOCAL_MEM_SIZE,
                &[1024u64],
            )
        };
        assert_eq!(largest_group(driver), 1);
    });
}
