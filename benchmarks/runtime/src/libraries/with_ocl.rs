//! ocl, with its builders.

use ocl::{Buffer, Context, Kernel, Platform, Program, Queue, core};

use super::{Library, source};
use crate::Result;

pub struct Ocl {
    queue: Queue,
    context: Context,
}

impl Library for Ocl {
    const NAME: &str = "ocl";
    type Buffer = Buffer<f32>;
    type Kernel = Kernel;

    fn open(device: &cl_runtime::Device) -> Result<Self> {
        // SAFETY: both handles are live, and neither is counted.
        let (platform, device) = unsafe {
            (
                Platform::new(core::PlatformId::from_raw(device.platform().as_raw())),
                ocl::Device::from(core::DeviceId::from_raw(device.as_raw())),
            )
        };
        let context = Context::builder()
            .platform(platform)
            .devices(device)
            .build()?;
        let queue = Queue::new(&context, device, None)?;
        Ok(Self { queue, context })
    }

    fn build(&self, salt: u32) -> Result<Kernel> {
        let program = Program::builder().src(source(salt)).build(&self.context)?;
        Ok(Kernel::builder()
            .program(&program)
            .name("saxpy")
            .queue(self.queue.clone())
            .arg(None::<&Buffer<f32>>)
            .arg(None::<&Buffer<f32>>)
            .arg(0.0f32)
            .arg(0u32)
            .build()?)
    }

    fn upload(&self, data: &[f32]) -> Result<Self::Buffer> {
        let builder = Buffer::builder().queue(self.queue.clone()).len(data.len());
        let buffer = builder.build()?;
        buffer.write(data).enq()?;
        Ok(buffer)
    }

    fn zeros(&self, len: usize) -> Result<Self::Buffer> {
        let builder = Buffer::builder().queue(self.queue.clone()).len(len);
        Ok(builder.fill_val(0.0).build()?)
    }

    fn write(&self, buffer: &mut Self::Buffer, data: &[f32]) -> Result {
        Ok(buffer.write(data).enq()?)
    }

    fn read(&self, buffer: &Self::Buffer, out: &mut [f32]) -> Result {
        Ok(buffer.read(out).enq()?)
    }

    fn saxpy(&self, kernel: &Kernel, y: &mut Self::Buffer, x: &Self::Buffer, n: usize) -> Result {
        kernel.set_arg(0, &*y)?;
        kernel.set_arg(1, x)?;
        kernel.set_arg(2, 2.0f32)?;
        kernel.set_arg(3, n as u32)?;
        // SAFETY: the benchmark's buffers hold `n` elements.
        Ok(unsafe { kernel.cmd().global_work_size(n).enq() }?)
    }

    fn finish(&self) -> Result {
        Ok(self.queue.finish()?)
    }
}
