//! An opencl3 program with one of its two kernels moved over.
//!
//! opencl3 still owns the context, the queue and the buffers. cl-runtime shares them through its
//! `opencl3` feature, so a program can move one kernel at a time and work at every step.

use std::ptr;

use anyhow::{Error, Result, ensure};
use cl_runtime::kernels;
use clap::Parser;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

/// The kernel that has not moved yet.
const RAMP: &str = r#"
    kernel void ramp(global float *out, float slope) {
        size_t i = get_global_id(0);
        out[i] = slope * i;
    }
"#;

// The kernel that has. Its source is unchanged.
#[kernels]
mod blas {
    const SOURCE: &str = r#"
        kernel void saxpy(global float *y, global const float *x, float a, uint n) {
            size_t i = get_global_id(0);
            if (i < n) y[i] += a * x[i];
        }
    "#;
}

/// Runs one kernel through opencl3 and one through cl-runtime, on the same buffers.
#[derive(Parser)]
struct Args {
    /// The number of elements
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    size: u32,
}

fn main() -> Result<()> {
    let n = Args::parse().size as usize;

    // The old program, but for its choice of device.
    let device = cl_runtime::Device::preferred()?;
    let context = Context::from_device(&device.to_opencl3())?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, RAMP, "").map_err(Error::msg)?;
    let kernel = Kernel::create(&program, "ramp")?;
    let ramp = |slope: f32| -> Result<Buffer<f32>> {
        // SAFETY: there is no host pointer. The kernel takes a float buffer and a float, and the
        // buffer is as long as the range. Nothing checks any of that.
        unsafe {
            let out = Buffer::create(&context, CL_MEM_READ_WRITE, n, ptr::null_mut())?;
            ExecuteKernel::new(&kernel)
                .set_arg(&out)
                .set_arg(&slope)
                .set_global_work_size(n)
                .enqueue_nd_range(&queue)?;
            Ok(out)
        }
    };
    let (x, y) = (ramp(1.0)?, ramp(3.0)?);

    // The seam. Each wrapper takes a reference of its own, so either side can be dropped first.
    let new_queue = cl_runtime::Queue::from_opencl3(&queue)?;
    // SAFETY: both libraries use the buffers on this one in-order queue only.
    let (new_x, mut new_y) = unsafe {
        (
            cl_runtime::Buffer::from_opencl3(&x)?,
            cl_runtime::Buffer::from_opencl3(&y)?,
        )
    };

    // The moved kernel needs no `unsafe`: rustc checks its arguments, and `launch` their lengths.
    let blas = blas::build(new_queue.context())?;
    blas.saxpy(&mut new_y, &new_x, 2.0, n as u32)
        .launch(&new_queue, n)?;

    // So a mistake that would have corrupted memory is now an error.
    let mistake = blas
        .saxpy(&mut new_y, &new_x, 2.0, n as u32 + 1)
        .launch(&new_queue, n + 1);
    println!(
        "One element too many is refused:\n{}\n",
        mistake.expect_err("it is out of bounds")
    );

    // Only our waits and reads return a launch's fault.
    new_queue.finish()?;

    // The old program goes on, and sees the result.
    let mut result = vec![0.0; n];
    // SAFETY: `result` is as long as the buffer, and the read blocks.
    unsafe { queue.enqueue_read_buffer(&y, CL_BLOCKING, 0, &mut result, &[]) }?;
    ensure!(
        result.iter().enumerate().all(|(i, &y)| y == 5.0 * i as f32),
        "the result is wrong"
    );
    println!("Both libraries worked on the same {n} elements, on {device}");
    Ok(())
}
