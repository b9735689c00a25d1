//! The same few operations, written the obvious way with each library.

mod bare;
mod ours;
mod with_ocl;
mod with_opencl3;

pub use bare::Bare;
pub use ours::Ours;
pub use with_ocl::Ocl;
pub use with_opencl3::Opencl3;

use cl_runtime::Device;

use crate::Result;

/// A context and a queue of one library.
pub trait Library: Sized {
    const NAME: &str;
    type Buffer;
    type Kernel;

    /// Makes a context and a queue.
    fn open(device: &Device) -> Result<Self>;
    /// Builds saxpy. No cache knows it under a new `salt`.
    fn build(&self, salt: u32) -> Result<Self::Kernel>;
    fn upload(&self, data: &[f32]) -> Result<Self::Buffer>;
    fn zeros(&self, len: usize) -> Result<Self::Buffer>;
    fn write(&self, buffer: &mut Self::Buffer, data: &[f32]) -> Result;
    fn read(&self, buffer: &Self::Buffer, out: &mut [f32]) -> Result;
    /// Sets all four arguments and enqueues `y += 2 * x` over `n` items, with no group size.
    fn saxpy(
        &self,
        kernel: &Self::Kernel,
        y: &mut Self::Buffer,
        x: &Self::Buffer,
        n: usize,
    ) -> Result;
    fn finish(&self) -> Result;

    fn download(&self, buffer: &Self::Buffer, len: usize) -> Result<Vec<f32>> {
        let mut out = vec![0.0; len];
        self.read(buffer, &mut out)?;
        Ok(out)
    }
}

/// Every library, each with its own context on one device.
pub struct Libraries {
    pub ours: Ours,
    pub bare: Bare,
    pub opencl3: Opencl3,
    pub ocl: Ocl,
}

impl Libraries {
    pub fn open() -> Result<Self> {
        let device = Device::preferred()?;
        Ok(Self {
            ours: Ours::open(&device)?,
            bare: Bare::open(&device)?,
            opencl3: Opencl3::open(&device)?,
            ocl: Ocl::open(&device)?,
        })
    }
}

/// `each!(libraries, contender(arguments))`: one contender for each library, ours first.
macro_rules! each {
    ($all:expr, $contender:ident($($argument:expr),*)) => {
        vec![
            $contender(&$all.ours, $($argument),*)?,
            $contender(&$all.bare, $($argument),*)?,
            $contender(&$all.opencl3, $($argument),*)?,
            $contender(&$all.ocl, $($argument),*)?,
        ]
    };
}
pub(crate) use each;

fn source(salt: u32) -> String {
    format!("#define SALT {salt}u\n{}", include_str!("../saxpy.cl"))
}
