//! opencl3, as its README uses it.

use std::ptr;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::{Library, source};
use crate::Result;

pub struct Opencl3 {
    queue: CommandQueue,
    context: Context,
}

impl Opencl3 {
    fn allocate(&self, len: usize) -> Result<Buffer<f32>> {
        // SAFETY: there is no host pointer.
        Ok(unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, len, ptr::null_mut()) }?)
    }
}

impl Library for Opencl3 {
    const NAME: &str = "opencl3";
    type Buffer = Buffer<f32>;
    type Kernel = Kernel;

    fn open(device: &cl_runtime::Device) -> Result<Self> {
        let context = Context::from_device(&opencl3::device::Device::new(device.as_raw()))?;
        let queue = CommandQueue::create_default(&context, 0)?;
        Ok(Self { queue, context })
    }

    fn build(&self, salt: u32) -> Result<Kernel> {
        let program = Program::create_and_build_from_source(&self.context, &source(salt), "")?;
        Ok(Kernel::create(&program, "saxpy")?)
    }

    fn upload(&self, data: &[f32]) -> Result<Self::Buffer> {
        let mut buffer = self.allocate(data.len())?;
        self.write(&mut buffer, data)?;
        Ok(buffer)
    }

    fn zeros(&self, len: usize) -> Result<Self::Buffer> {
        let mut buffer = self.allocate(len)?;
        // SAFETY: the buffer holds `len` floats.
        unsafe {
            self.queue
                .enqueue_fill_buffer(&mut buffer, &[0.0], 0, len * 4, &[])
        }?;
        Ok(buffer)
    }

    fn write(&self, buffer: &mut Self::Buffer, data: &[f32]) -> Result {
        // SAFETY: the write blocks, and the driver checks its length.
        unsafe {
            self.queue
                .enqueue_write_buffer(buffer, CL_BLOCKING, 0, data, &[])
        }?;
        Ok(())
    }

    fn read(&self, buffer: &Self::Buffer, out: &mut [f32]) -> Result {
        // SAFETY: the read blocks, and the driver checks its length.
        unsafe {
            self.queue
                .enqueue_read_buffer(buffer, CL_BLOCKING, 0, out, &[])
        }?;
        Ok(())
    }

    fn saxpy(&self, kernel: &Kernel, y: &mut Self::Buffer, x: &Self::Buffer, n: usize) -> Result {
        // SAFETY: the arguments match, and the benchmark's buffers hold `n` elements.
        unsafe {
            ExecuteKernel::new(kernel)
                .set_arg(&*y)
                .set_arg(x)
                .set_arg(&2.0f32)
                .set_arg(&(n as u32))
                .set_global_work_size(n)
                .enqueue_nd_range(&self.queue)
        }?;
        Ok(())
    }

    fn finish(&self) -> Result {
        Ok(self.queue.finish()?)
    }
}
