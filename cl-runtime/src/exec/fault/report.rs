//! A fault as the device records it.

use crate::error::fault::Fault;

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
