//! Guarded launches on a device with 32-bit addresses, and with their calls failed in turn.

use cl_fake_driver::Outage;
use cl_runtime::{ErrorKind, Queue, kernels};
use cl_tests::{context, is_oclgrind, queue, require};
use opencl_sys as sys;

use crate::harness::{answer, fail_each_call_with, faked};
use crate::workflows::IN_DROP;

#[kernels]
mod source {
    const SOURCE: &str = "
        kernel void gather(global int *out, global const int *x, global const int *index) {
            size_t i = get_global_id(0);
            out[i] = x[index[i]];
        }

        kernel void widths(global ulong *out) {
            out[0] = sizeof(size_t), out[1] = sizeof(out), out[2] = get_global_id(0) - 1;
        }
    ";
}

#[test]
fn a_device_with_32_bit_addresses() {
    faked(|driver| {
        // SAFETY: a device may have such addresses.
        unsafe {
            answer(
                driver,
                "clGetDeviceInfo",
                sys::CL_DEVICE_ADDRESS_BITS,
                &[32_u32],
            )
        };
        let queue = queue();
        let program = source::build(queue.context()).unwrap();
        let mut widths = queue.zeros::<u64>(3).unwrap();
        program.widths(&mut widths).launch(&queue, 1).unwrap();
        assert_eq!(queue.download(&widths).unwrap(), [4, 4, u32::MAX.into()]);

        let (x, mut out) = (queue.upload(&[7, 8]).unwrap(), queue.zeros(1).unwrap());
        // The last is in bounds if its offset in bytes is cut to 32 bits.
        for (index, expected) in [(1, Some(8)), (2, None), (1 << 30, None)] {
            let index = queue.upload(&[index]).unwrap();
            program
                .gather(&mut out, &x, &index)
                .launch(&queue, 1)
                .unwrap();
            assert_eq!(queue.download(&out).ok().map(|out| out[0]), expected);
            out.clear_fault();
        }
    });
}

#[test]
fn a_fault_is_never_lost() {
    faked(|driver| {
        // Oclgrind takes the next buffer to be mapped if one was released after a failed unmap.
        require!(!is_oclgrind(), "a driver that forgets a released buffer");
        let context = context();
        let program = source::build(&context).unwrap();
        let workflow = || {
            let queue = Queue::new(&context)?;
            let (x, index) = (queue.upload(&[7, 8])?, queue.upload(&[1, 2])?);
            let mut out = queue.upload(&[0, 0])?;
            program.gather(&mut out, &x, &index).launch(&queue, 2)?;
            match queue.download(&out).expect_err("the launch faulted") {
                error if error.kind() == ErrorKind::OutOfBounds => Ok(()),
                error => Err(error),
            }
        };
        // The records are unmapped when the queue is dropped, and an allocation is tried again.
        let survivable = [IN_DROP, "clEnqueueUnmapMemObject", "clCreateBuffer"];
        // Memory that a lost device may still be writing is never released.
        fail_each_call_with(&[Outage::Once], driver, &survivable, workflow);
    });
}
