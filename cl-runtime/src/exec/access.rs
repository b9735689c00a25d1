//! What kernels and the host may do with a buffer or an image.

use opencl_sys as sys;

use super::order::Access;
use crate::error::{Result, refuse};

/// What kernels may do with a buffer or an image. Copies and fills are always allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KernelAccess {
    /// Read and write it.
    #[default]
    ReadWrite,
    /// Only read it. A launch that passes it for writing is refused.
    ReadOnly,
    /// Only write it. Every launch refuses it for a parameter that is declared for reading, and
    /// `launch` also for one that the kernel's body may read. The driver is not told, so a read
    /// under `launch_unchecked` still gets the contents.
    WriteOnly,
}

/// What the host may do with a buffer or an image, through transfers and maps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HostAccess {
    /// Read and write it.
    #[default]
    ReadWrite,
    /// Only read it.
    ReadOnly,
    /// Only write it.
    WriteOnly,
    /// Nothing, once it is made.
    NoAccess,
}

impl KernelAccess {
    pub(crate) fn flags(self) -> u64 {
        match self {
            Self::ReadWrite => sys::CL_MEM_READ_WRITE,
            Self::ReadOnly => sys::CL_MEM_READ_ONLY,
            Self::WriteOnly => sys::CL_MEM_WRITE_ONLY,
        }
    }

    /// What the driver is told when memory is made.
    pub(crate) fn declared(self) -> Self {
        match self {
            Self::WriteOnly => Self::ReadWrite,
            access => access,
        }
    }

    #[inline]
    pub(crate) fn allows(self, access: Access) -> bool {
        !matches!(
            (self, access),
            (Self::ReadOnly, Access::Write) | (Self::WriteOnly, Access::Read)
        )
    }
}

impl HostAccess {
    pub(crate) fn flags(self) -> u64 {
        match self {
            Self::ReadWrite => 0,
            Self::ReadOnly => sys::CL_MEM_HOST_READ_ONLY,
            Self::WriteOnly => sys::CL_MEM_HOST_WRITE_ONLY,
            Self::NoAccess => sys::CL_MEM_HOST_NO_ACCESS,
        }
    }

    /// Refuses a transfer or a map that this does not allow.
    #[inline]
    pub(crate) fn check(self, access: Access) -> Result<()> {
        let verb = match (self, access) {
            (Self::WriteOnly | Self::NoAccess, Access::Read) => "read",
            (Self::ReadOnly | Self::NoAccess, Access::Write) => "write",
            _ => return Ok(()),
        };
        refuse!(
            InvalidInput,
            "the host cannot {verb} memory made with `HostAccess::{self:?}`; copy through other memory"
        )
    }
}

/// Both kinds of access to one allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Permissions {
    pub(crate) kernel: KernelAccess,
    pub(crate) host: HostAccess,
}

impl Permissions {
    /// Reads a memory object's `CL_MEM_FLAGS`.
    pub(crate) fn from_flags(flags: u64) -> Self {
        let kernel = [KernelAccess::ReadOnly, KernelAccess::WriteOnly]
            .into_iter()
            .find(|access| flags & access.flags() != 0);
        let host = [
            HostAccess::ReadOnly,
            HostAccess::WriteOnly,
            HostAccess::NoAccess,
        ]
        .into_iter()
        .find(|access| flags & access.flags() != 0);
        Self {
            kernel: kernel.unwrap_or_default(),
            host: host.unwrap_or_default(),
        }
    }

    pub(crate) fn flags(self) -> u64 {
        self.kernel.declared().flags() | self.host.flags()
    }

    /// The flags for memory that the runtime writes in order to reuse it. What the host may do is
    /// then checked by the runtime alone.
    pub(crate) fn writable_flags(self) -> u64 {
        match self.host.check(Access::Write) {
            Ok(()) => self.flags(),
            Err(_) => self.kernel.declared().flags(),
        }
    }
}
