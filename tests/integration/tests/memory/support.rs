//! What the memory tests share.

pub use cl_tests::hold;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::Duration;

use cl_runtime::{BuildOptions, Context, Kernel, Program, Queue, Result, Slice};

/// A queue whose device has images, or else the end of the test.
macro_rules! image_queue {
    () => {{
        let queue = cl_tests::queue();
        cl_tests::require!(queue.device().has_images(), "images");
        queue
    }};
}
pub(crate) use image_queue;

/// The only kernel of `source`.
pub fn kernel(context: &Context, source: &str) -> Kernel {
    let program = Program::from_source(context, source, &BuildOptions::default()).unwrap();
    program.kernel(&program.kernel_names().unwrap()[0]).unwrap()
}

/// Doubles each element in a kernel.
pub fn double(queue: &Queue, values: &mut Slice<u32>) -> Result<()> {
    let source = "kernel void twice(global uint *values) { values[get_global_id(0)] *= 2; }";
    let (mut kernel, len) = (kernel(queue.context(), source), values.len());
    kernel.set_arg(0, values)?;
    // SAFETY: there is one work-item for each element.
    unsafe { kernel.launch_unchecked(queue, len) }
}

/// The address that a kernel sees for `values`.
pub fn kernel_address(queue: &Queue, values: &Slice<u32>) -> usize {
    let source = "kernel void where(global ulong *out, global const uint *p) { *out = (ulong)p; }";
    let (mut kernel, mut out) = (
        kernel(queue.context(), source),
        queue.zeros::<u64>(1).unwrap(),
    );
    kernel
        .set_arg(0, &mut out)
        .unwrap()
        .set_arg(1, values)
        .unwrap();
    // SAFETY: it writes the one element of `out`.
    unsafe { kernel.launch_unchecked(queue, 1) }.unwrap();
    queue.download(&out).unwrap()[0] as usize
}

/// `0, 1, 2..`
pub fn counting(len: usize) -> Vec<u32> {
    (0..len as u32).collect()
}

/// Host storage that sends its elements to a [`Watch`] as it is dropped.
pub struct Watched<H: AsRef<[u32]>>(H, Sender<Vec<u32>>);

pub struct Watch(Receiver<Vec<u32>>);

pub fn watched<H: AsRef<[u32]>>(storage: H) -> (Watched<H>, Watch) {
    let (sender, receiver) = channel();
    (Watched(storage, sender), Watch(receiver))
}

impl Watch {
    pub fn is_alive(&self) -> bool {
        self.0.try_recv() == Err(TryRecvError::Empty)
    }

    /// Waits until the storage is dropped, and gives what it then held.
    pub fn last_contents(self) -> Vec<u32> {
        self.0
            .recv_timeout(Duration::from_secs(15))
            .expect("the storage was never dropped")
    }
}

impl<H: AsRef<[u32]>> AsRef<[u32]> for Watched<H> {
    fn as_ref(&self) -> &[u32] {
        self.0.as_ref()
    }
}

impl<H: AsRef<[u32]> + AsMut<[u32]>> AsMut<[u32]> for Watched<H> {
    fn as_mut(&mut self) -> &mut [u32] {
        self.0.as_mut()
    }
}

impl<H: AsRef<[u32]>> Drop for Watched<H> {
    fn drop(&mut self) {
        let _ = self.1.send(self.0.as_ref().to_vec());
    }
}
