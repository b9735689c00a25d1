//! The properties of an import.

use opencl_sys as sys;

use crate::error::{Result, refuse};
use crate::exec::access::{HostAccess, KernelAccess, Permissions};

/// How a `dma_buf` or a hardware buffer is imported. A [`KernelAccess`] alone stands for one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct ImportOptions {
    access: KernelAccess,
    pub(super) is_protected: bool,
    is_consistent: bool,
    plane: Option<u32>,
    layer: Option<u32>,
}

impl From<KernelAccess> for ImportOptions {
    fn from(access: KernelAccess) -> Self {
        Self::new(access)
    }
}

impl ImportOptions {
    /// Those for memory that kernels may use in this way.
    pub fn new(access: KernelAccess) -> Self {
        Self {
            access,
            ..Self::default()
        }
    }

    /// Whether the memory is protected, as for video with copy protection. The host then cannot read
    /// or write it. It needs `cl_arm_import_memory_protected`.
    pub fn protected(mut self, on: bool) -> Self {
        self.is_protected = on;
        self
    }

    /// Whether the driver keeps a `dma_buf` consistent with the host's view of it, around each command.
    pub fn consistent_with_host(mut self, on: bool) -> Self {
        self.is_consistent = on;
        self
    }

    /// The plane of a hardware buffer that has several.
    pub fn plane(mut self, index: u32) -> Self {
        self.plane = Some(index);
        self
    }

    /// The layer of a hardware buffer that has several.
    pub fn layer(mut self, index: u32) -> Self {
        self.layer = Some(index);
        self
    }

    pub(super) fn permissions(self) -> Permissions {
        Permissions {
            kernel: self.access,
            host: match self.is_protected {
                true => HostAccess::NoAccess,
                false => HostAccess::ReadWrite,
            },
        }
    }

    /// The list, which ends in 0, for an import of the type `kind`.
    pub(super) fn properties(self, kind: isize) -> Result<Vec<isize>> {
        if self.is_consistent && kind != sys::CL_IMPORT_TYPE_DMA_BUF_ARM {
            refuse!(
                InvalidInput,
                "`consistent_with_host` is only for a `dma_buf`"
            );
        }
        let has_parts = self.plane.or(self.layer).is_some();
        if has_parts && kind != sys::CL_IMPORT_TYPE_ANDROID_HARDWARE_BUFFER_ARM {
            refuse!(InvalidInput, "only a hardware buffer has planes and layers");
        }
        let optional = [
            (
                sys::CL_IMPORT_TYPE_PROTECTED_ARM,
                self.is_protected.then_some(1),
            ),
            (
                sys::CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM,
                self.is_consistent.then_some(1),
            ),
            (
                sys::CL_IMPORT_ANDROID_HARDWARE_BUFFER_PLANE_INDEX_ARM,
                self.plane,
            ),
            (
                sys::CL_IMPORT_ANDROID_HARDWARE_BUFFER_LAYER_INDEX_ARM,
                self.layer,
            ),
        ];
        let given = (optional.into_iter()).filter_map(|(key, value)| Some([key, value? as isize]));
        let pairs = [[sys::CL_IMPORT_TYPE_ARM, kind]].into_iter().chain(given);
        Ok(pairs.flatten().chain([0]).collect())
    }
}
