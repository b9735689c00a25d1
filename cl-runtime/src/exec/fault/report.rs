//! A fault as the device records it.

use cl_syntax::FaultRecord;

use crate::error::fault::Fault;

/// A record as it lies on the device. All zero until a work-item faults.
pub(super) type Words = [u32; 16];

/// `None` if no work-item faulted.
pub(super) fn decode(words: Words) -> Option<FaultRecord> {
    let [_, index, limit, x, y, z, spare @ ..]: [u64; 8] = bytemuck::cast(words);
    (words[0] != 0).then_some(FaultRecord {
        what: words[0],
        tag: words[1],
        index: index as i64,
        limit,
        work_item: [x, y, z],
        spare,
    })
}

/// What a printed kernel knows of its guards.
///
/// A queue keeps it until the launch's record is read, and calls and drops it under its locks. So it
/// should be plain data, and own no OpenCL object.
pub(crate) trait Explain: Send + Sync {
    /// Puts into words the `record` of a launch over a range of `dimensions`.
    fn explain(&self, record: &FaultRecord, dimensions: usize) -> Fault;
}
