//! A fault as the device records it, and as the user sees it.

use std::fmt;
use std::sync::Arc;

/// What a work-item did, or would have done, that `launch` does not allow: see
/// [`Error::fault`](crate::Error::fault). It displays as the error's message.
#[derive(Clone, Debug)]
pub struct Fault(Arc<Details>);

#[derive(Debug)]
struct Details {
    kernel: String,
    file: String,
    line: u32,
    work_item: [usize; 3],
    message: String,
}

impl Fault {
    pub(crate) fn new(
        kernel: &str,
        file: &str,
        line: u32,
        work_item: [usize; 3],
        message: String,
    ) -> Self {
        Self(Arc::new(Details {
            kernel: kernel.to_owned(),
            file: file.to_owned(),
            line,
            work_item,
            message,
        }))
    }

    /// The name of the kernel that was launched.
    pub fn kernel(&self) -> &str {
        &self.0.kernel
    }

    /// The source file that holds the faulting code.
    pub fn file(&self) -> &str {
        &self.0.file
    }

    /// The line in that file, counted from 1.
    pub fn line(&self) -> u32 {
        self.0.line
    }

    /// The global id of the work-item, padded with zeros. If several faulted, it is any one of them.
    pub fn work_item(&self) -> [usize; 3] {
        self.0.work_item
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// A record as it lies on the device. All zero until a work-item faults.
pub(super) type Words = [u32; 16];

/// What the first work-item to fault has noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Record {
    /// The number of the guard that failed.
    pub(crate) guard: u32,
    /// The number of the object that it guards.
    pub(crate) object: u32,
    pub(crate) index: i64,
    pub(crate) limit: u64,
    pub(crate) work_item: [u64; 3],
}

impl Record {
    /// `None` if no work-item faulted.
    pub(super) fn decode(words: Words) -> Option<Self> {
        let [_, index, limit, x, y, z, ..]: [u64; 8] = bytemuck::cast(words);
        Some(Self {
            guard: words[0].checked_sub(1)?,
            object: words[1],
            index: index as i64,
            limit,
            work_item: [x, y, z],
        })
    }
}

/// What a printed kernel knows of its guards.
///
/// A queue keeps it until the launch's record is read, and calls and drops it under its locks. So it
/// should be plain data, and own no OpenCL object.
pub(crate) trait Explain: Send + Sync {
    /// Puts into words the `record` of a launch over a range of `dimensions`.
    fn explain(&self, record: &Record, dimensions: usize) -> Fault;
}
