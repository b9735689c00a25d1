//! The buffers of one run, each between two margins of canaries.

use std::any::Any;
use std::slice::IterMut;

use cl_runtime::{Buffer, Pod, Queue, ViewMut, bytemuck};

/// Bytes on each side of a view. Every driver can start a sub-buffer at a multiple of 4,096.
pub const MARGIN: usize = 4 * 4096;
const CANARY: u8 = 0xa5;

/// Makes the arguments of a run, and keeps them for inspection afterwards.
pub struct Memory<'a> {
    queue: &'a Queue,
    margin: usize,
    slots: IterMut<'a, Option<Argument>>,
}

impl<'a> Memory<'a> {
    /// With a `margin` of 0 bytes, the arguments are whole buffers.
    pub fn new(queue: &'a Queue, margin: usize, slots: &'a mut [Option<Argument>]) -> Self {
        let slots = slots.iter_mut();
        Self {
            queue,
            margin,
            slots,
        }
    }

    pub fn of<T: Pod>(&mut self, values: &[T]) -> ViewMut<'a, T> {
        let start = self.margin / size_of::<T>();
        let mut canaries = vec![T::zeroed(); start];
        bytemuck::cast_slice_mut::<T, u8>(&mut canaries).fill(CANARY);
        let buffer = self.queue.upload(&[&canaries, values, &canaries].concat());
        let slot = self.slots.next().expect("too many arguments");
        let argument = slot.insert(Argument {
            buffer: Box::new(buffer.unwrap()),
            download: download::<T>,
            margin: size_of_val(&*canaries),
            before: bytemuck::cast_slice(values).to_vec(),
        });
        let buffer: &mut Buffer<T> = argument.buffer.downcast_mut().unwrap();
        buffer.view_mut(start..start + values.len()).unwrap()
    }

    pub fn zeros<T: Pod>(&mut self, len: usize) -> ViewMut<'a, T> {
        self.cycle(len, &[T::zeroed()])
    }

    /// `pattern` over and over.
    pub fn cycle<T: Pod>(&mut self, len: usize, pattern: &[T]) -> ViewMut<'a, T> {
        self.of(&Vec::from_iter(pattern.iter().copied().cycle().take(len)))
    }

    /// 0, 1, 2 and so on, which starts again after 255.
    pub fn ramp<T: Pod + From<u8>>(&mut self, len: usize) -> ViewMut<'a, T> {
        self.cycle(len, &Vec::from_iter((0..=u8::MAX).map(T::from)))
    }
}

/// A buffer of any type, and what the kernel was given of it.
pub struct Argument {
    buffer: Box<dyn Any>,
    download: fn(&mut dyn Any, &Queue) -> Vec<u8>,
    margin: usize,
    before: Vec<u8>,
}

impl Argument {
    pub fn before(&self) -> &[u8] {
        &self.before
    }

    /// What the argument holds now, poisoned or not, or `None` if a canary has changed.
    pub fn after(&mut self, queue: &Queue) -> Option<Vec<u8>> {
        let bytes = (self.download)(&mut *self.buffer, queue);
        let (below, rest) = bytes.split_at(self.margin);
        let (inside, above) = rest.split_at(self.before.len());
        let intact = below.iter().chain(above).all(|&byte| byte == CANARY);
        intact.then(|| inside.to_vec())
    }
}

fn download<T: Pod>(buffer: &mut dyn Any, queue: &Queue) -> Vec<u8> {
    let buffer: &mut Buffer<T> = buffer.downcast_mut().unwrap();
    buffer.clear_fault();
    bytemuck::cast_slice(&queue.download(buffer).unwrap()).to_vec()
}
