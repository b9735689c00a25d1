//! cl-runtime, through its safe API with default settings.

use cl_runtime::{Buffer, Context, Device, Queue, kernels};

use super::Library;
use crate::Result;

#[kernels(file = "src/saxpy.cl", param(SALT: u32 = 0))]
mod blas {}

pub struct Ours {
    pub queue: Queue,
}

impl Library for Ours {
    const NAME: &str = "cl-runtime";
    type Buffer = Buffer<f32>;
    type Kernel = blas::Program;

    fn open(device: &Device) -> Result<Self> {
        let queue = Queue::new(&Context::from_device(device)?)?;
        Ok(Self { queue })
    }

    fn build(&self, salt: u32) -> Result<Self::Kernel> {
        let config = blas::BuildConfig {
            SALT: salt,
            ..Default::default()
        };
        Ok(blas::build_with(self.queue.context(), &config)?)
    }

    fn upload(&self, data: &[f32]) -> Result<Self::Buffer> {
        Ok(self.queue.upload(data)?)
    }

    fn zeros(&self, len: usize) -> Result<Self::Buffer> {
        Ok(self.queue.zeros(len)?)
    }

    fn write(&self, buffer: &mut Self::Buffer, data: &[f32]) -> Result {
        Ok(self.queue.write(buffer, data)?)
    }

    fn read(&self, buffer: &Self::Buffer, out: &mut [f32]) -> Result {
        Ok(self.queue.read(buffer, out)?)
    }

    fn download(&self, buffer: &Self::Buffer, _: usize) -> Result<Vec<f32>> {
        Ok(self.queue.download(buffer)?)
    }

    fn saxpy(
        &self,
        program: &Self::Kernel,
        y: &mut Self::Buffer,
        x: &Self::Buffer,
        n: usize,
    ) -> Result {
        Ok(program.saxpy(y, x, 2.0, n as u32).launch(&self.queue, n)?)
    }

    fn finish(&self) -> Result {
        Ok(self.queue.finish()?)
    }
}
