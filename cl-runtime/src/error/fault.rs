//! Where a kernel went wrong.

use std::fmt;
use std::sync::Arc;

use super::ErrorKind;

/// What a work-item did, or would have done, that `launch` does not allow or that the sanitizer has
/// found: see [`Error::fault`](crate::Error::fault). It displays as the error's message.
#[derive(Clone, Debug)]
pub struct Fault(Arc<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    kernel: String,
    file: String,
    line: u32,
    work_item: [usize; 3],
    message: String,
}

impl Fault {
    pub(crate) fn new(
        kind: ErrorKind,
        kernel: &str,
        (file, line): (&str, u32),
        work_item: [u64; 3],
        message: String,
    ) -> Self {
        Self(Arc::new(Details {
            kind,
            kernel: kernel.to_owned(),
            file: file.to_owned(),
            line,
            work_item: work_item.map(|id| id as usize),
            message,
        }))
    }

    pub(super) fn kind(&self) -> ErrorKind {
        self.0.kind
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
