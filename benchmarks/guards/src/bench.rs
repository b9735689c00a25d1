//! The device, and inputs of a size that suits it.

use std::cell::Cell;
use std::time::Duration;

use cl_runtime::{Buffer, Context, DeviceType, Image2d, ImageFormat, Pod, Queue, Result};

/// At how many places in the noise an input can start.
const STARTS: usize = 1 << 20;

/// What a process measures.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Guards,
    Sanitizer,
    /// One unchecked run on Oclgrind, of the size that a CPU gets. It is stopped after this time.
    Simulation(Duration),
}

/// What every case works with.
pub struct Bench {
    pub queue: Queue,
    pub rounds: u32,
    pub purpose: Purpose,
    pub is_cpu: bool,
    /// The size of a picture. Both sides are multiples of 256.
    pub size: [usize; 2],
    /// Every input of floats is a part of this, which saves making each anew.
    noise: Vec<f32>,
    /// Moves on with each input, so that no two are equal.
    start: Cell<usize>,
}

impl Bench {
    pub fn new(rounds: u32, purpose: Purpose) -> Result<Self> {
        let context = Context::builder().sanitize(purpose == Purpose::Sanitizer);
        let queue = Queue::new(&context.build()?)?;
        let is_cpu = queue.device().device_type() == DeviceType::Cpu
            || matches!(purpose, Purpose::Simulation(_));
        let (size, longest) = if is_cpu {
            ([1024, 768], 1 << 22)
        } else {
            ([4096, 2048], 1 << 25)
        };
        let mut random = fastrand::Rng::with_seed(1);
        let noise = (0..longest + STARTS).map(|_| random.f32()).collect();
        Ok(Self {
            queue,
            rounds,
            purpose,
            is_cpu,
            size,
            noise,
            start: Cell::new(0),
        })
    }

    pub fn context(&self) -> &Context {
        self.queue.context()
    }

    /// The value for this kind of device.
    pub fn pick<T>(&self, on_cpu: T, on_gpu: T) -> T {
        if self.is_cpu { on_cpu } else { on_gpu }
    }

    pub fn pixels(&self) -> usize {
        self.size[0] * self.size[1]
    }

    /// [`size`](Self::size), as kernels take it.
    pub fn sides(&self) -> [i32; 2] {
        self.size.map(|side| side as i32)
    }

    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.queue.zeros(len)
    }

    /// Numbers from 0 to 1. `T` must be made of floats.
    pub fn noise<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let floats = self.floats(len * size_of::<T>() / size_of::<f32>());
        self.queue.upload(floats)?.into_cast()
    }

    /// An RGBA picture of noise.
    pub fn picture(&self, size: [usize; 2]) -> Result<Image2d> {
        let channels = self.floats(4 * size[0] * size[1]);
        Image2d::upload(self.context(), ImageFormat::RGBA_FLOAT, size, channels)
    }

    /// An RGBA picture of zeros.
    pub fn blank(&self, size: [usize; 2]) -> Result<Image2d> {
        Image2d::zeros(self.context(), ImageFormat::RGBA_FLOAT, size)
    }

    fn floats(&self, len: usize) -> &[f32] {
        let start = self.start.replace((self.start.get() + 7919) % STARTS);
        &self.noise[start..start + len]
    }
}
