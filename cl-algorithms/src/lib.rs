//! Reduce, scan, sort, select and random numbers, on any OpenCL device.
//!
//! ```
//! use cl_algorithms::Algorithms;
//! use cl_runtime::{Context, Queue};
//!
//! let queue = Queue::new(&Context::new()?)?;
//! let algorithms = Algorithms::new(&queue);
//! let mut x = queue.upload(&[3.0f32, -1.0, 2.0])?;
//!
//! assert_eq!(algorithms.sum(&x)?, 4.0);
//! algorithms.sort(&mut x)?;
//! let positive = algorithms.select(&x, "x > 0")?;
//! assert_eq!(queue.download(&positive)?, [2.0, 3.0]);
//! # Ok::<(), cl_runtime::Error>(())
//! ```
//!
//! Everything is a method of [`Algorithms`]. The crate uses only the public, safe API of `cl-runtime`.

#![forbid(unsafe_code)]

mod expression;
mod histogram;
mod map;
mod number;
mod operator;
mod random;
mod recipe;
mod reduce;
mod scan;
mod scratch;
mod select;
mod shape;
mod sort;

use std::fmt;

use cl_runtime::{Error, ErrorKind, Queue, Result};

pub use number::{Float, Number};
use recipe::Kernels;
use scratch::Scratch;

/// Parallel algorithms that run on one queue.
///
/// It builds each kernel on first use, and keeps that and its scratch memory until it is dropped. So
/// make one and keep it. Threads may share it.
///
/// Every method takes slices of any length and at any offset. One that returns a number or a
/// selection waits for the device, and a histogram for earlier commands. The others only enqueue their work, in order with all other
/// commands on the same memory. An error about the arguments changes nothing.
///
/// An *expression* is one line of OpenCL C, of up to 1,000 bytes, in which `T` is the type of the elements. It runs with the
/// meaning and the checks of a safe launch: integers wrap, and a division by zero is a
/// [`Fault`](cl_runtime::Fault). A mistake in it is an [`ErrorKind::Build`] that points into it. Each new
/// text is built as a kernel, so a value that changes often belongs in a buffer and not in the text.
pub struct Algorithms {
    queue: Queue,
    /// The most work-items in a group.
    group: usize,
    kernels: Kernels,
    scratch: Scratch,
}

impl Algorithms {
    /// Algorithms for `queue`, with the kernels that suit its device. Nothing is built yet.
    pub fn new(queue: &Queue) -> Self {
        Self::with_group_limit(queue, shape::usual_group(queue.device()))
    }

    /// Like [`new`](Self::new), but with groups of up to `limit` work-items, as far as the device allows.
    ///
    /// Below 8, each work-item goes through a long run of elements by itself, which is what `new`
    /// chooses for a CPU. Otherwise groups work together in local memory. `new` allows 256 then.
    pub fn with_group_limit(queue: &Queue, limit: usize) -> Self {
        Self {
            queue: queue.clone(),
            group: shape::group_within(queue.device(), limit),
            kernels: Kernels::default(),
            scratch: Scratch::default(),
        }
    }

    /// The queue that it runs on.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }
}

impl fmt::Debug for Algorithms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Algorithms")
            .field("queue", &self.queue)
            .field("group", &self.group)
            .finish_non_exhaustive()
    }
}

/// Refuses two arguments, each with its name and length, that must be equally long.
fn same_length((name, len): (&str, usize), (other, other_len): (&str, usize)) -> Result<()> {
    if len == other_len {
        return Ok(());
    }
    let message = format!("`{name}` has {len} elements, but `{other}` has {other_len}");
    Err(Error::new(ErrorKind::LengthMismatch, message))
}
