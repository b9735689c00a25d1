//! What a status code means, for the few that the runtime reacts to.

use opencl_sys as sys;

use crate::error::status::Status;
use crate::error::{Error, ErrorKind};

/// A way in which a driver refuses a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub(crate) enum Failure {
    BuildFailed = sys::CL_BUILD_PROGRAM_FAILURE,
    LinkFailed = sys::CL_LINK_PROGRAM_FAILURE,
    NoExecutable = sys::CL_INVALID_PROGRAM_EXECUTABLE,
    NoSuchKernel = sys::CL_INVALID_KERNEL_NAME,
    KernelDiffersByDevice = sys::CL_INVALID_KERNEL_DEFINITION,
    NoArgumentInfo = sys::CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
    NoTimestamps = sys::CL_PROFILING_INFO_NOT_AVAILABLE,
    OutOfResources = sys::CL_OUT_OF_RESOURCES,
    CopyOverlaps = sys::CL_MEM_COPY_OVERLAP,
    InvalidArguments = sys::CL_INVALID_KERNEL_ARGS,
    InvalidGroupSize = sys::CL_INVALID_WORK_GROUP_SIZE,
    InvalidItemSize = sys::CL_INVALID_WORK_ITEM_SIZE,
    InvalidDevice = sys::CL_INVALID_DEVICE,
    InvalidDeviceType = sys::CL_INVALID_DEVICE_TYPE,
    InvalidMemory = sys::CL_INVALID_MEM_OBJECT,
    InvalidOperation = sys::CL_INVALID_OPERATION,
    InvalidValue = sys::CL_INVALID_VALUE,
}

impl Failure {
    /// The error for `function` having failed so.
    pub(crate) fn of(self, function: &str) -> Error {
        status_error(function, self as i32)
    }
}

impl Error {
    /// Whether the driver answered with `failure`.
    pub(crate) fn is(&self, failure: Failure) -> bool {
        self.status() == Some(Status::from_code(failure as i32))
    }
}

/// The error for `function` having returned `code`.
#[cold]
pub(super) fn status_error(function: &str, code: i32) -> Error {
    let kind = match code {
        sys::CL_MEM_OBJECT_ALLOCATION_FAILURE | sys::CL_OUT_OF_HOST_MEMORY => {
            ErrorKind::OutOfMemory
        }
        sys::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => ErrorKind::CommandFailed,
        _ => ErrorKind::Driver,
    };
    let status = Status::from_code(code);
    Error::new(kind, format!("`{function}` failed with {status}")).with_status(Some(status))
}
