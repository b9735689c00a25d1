//! Shares semaphores with other APIs as file descriptors: `cl_khr_external_semaphore`.

use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};
use std::slice;

use opencl_sys as sys;

use super::{Semaphore, Turn};
use crate::device::Device;
use crate::device::kinds::SemaphoreHandleType;
use crate::driver::extension;
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::sync::lock;

impl Semaphore {
    /// A semaphore that [`export_fd`](Self::export_fd) can hand to another API as `handle_type`.
    /// It needs `cl_khr_external_semaphore`.
    ///
    /// # Safety
    ///
    /// Over all APIs, its signals and waits must take effect in turn.
    pub unsafe fn exportable(
        context: &Context,
        device: &Device,
        handle_type: SemaphoreHandleType,
    ) -> Result<Self> {
        let properties = [
            sys::CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
            descriptor_type(device, handle_type)?.into(),
            sys::CL_SEMAPHORE_EXPORT_HANDLE_TYPES_LIST_END_KHR,
        ];
        // SAFETY: the properties are one whole list, and the caller keeps track.
        unsafe { Self::create(context, device, &properties, Turn::Untracked) }
    }

    /// Imports another API's binary semaphore. It needs `cl_khr_external_semaphore`.
    ///
    /// # Safety
    ///
    /// `descriptor` must be a binary semaphore of `handle_type` that suits `device`. Over all APIs,
    /// its signals and waits must take effect in turn.
    pub unsafe fn import_fd(
        context: &Context,
        device: &Device,
        handle_type: SemaphoreHandleType,
        descriptor: OwnedFd,
    ) -> Result<Self> {
        let properties = [
            descriptor_type(device, handle_type)?.into(),
            descriptor.as_raw_fd() as u64,
        ];
        // SAFETY: the caller vouches for the descriptor, and keeps track.
        let semaphore = unsafe { Self::create(context, device, &properties, Turn::Untracked) }?;
        // An import that succeeds gives the descriptor to the driver.
        let _ = descriptor.into_raw_fd();
        Ok(semaphore)
    }

    /// Imports a sync file, or with `None` the descriptor -1, which stands for one that is signalled
    /// already. It needs `cl_khr_external_semaphore_sync_fd`.
    ///
    /// # Safety
    ///
    /// As for [`import_fd`](Self::import_fd).
    pub unsafe fn import_sync_fd(
        context: &Context,
        device: &Device,
        descriptor: Option<OwnedFd>,
    ) -> Result<Self> {
        let handle_type = SemaphoreHandleType::SyncFd;
        // SAFETY: the caller's promise is the same, and -1 is valid for this type.
        unsafe {
            match descriptor {
                Some(descriptor) => Self::import_fd(context, device, handle_type, descriptor),
                None => {
                    let properties = [descriptor_type(device, handle_type)?.into(), -1_i64 as u64];
                    Self::create(context, device, &properties, Turn::Untracked)
                }
            }
        }
    }

    /// A new descriptor for an [`exportable`](Self::exportable) semaphore. For a sync file, use
    /// [`export_sync_fd`](Self::export_sync_fd), since there need not be one.
    pub fn export_fd(&self, handle_type: SemaphoreHandleType) -> Result<OwnedFd> {
        match self.export(handle_type)? {
            Some(descriptor) => Ok(descriptor),
            None => refuse!(
                InvalidInput,
                "the semaphore was signalled already, so it has no sync file; use `export_sync_fd`"
            ),
        }
    }

    /// A new sync file for an [`exportable`](Self::exportable) semaphore, or `None` for the descriptor
    /// -1, which says that it is signalled already. Either way, the export counts as a wait.
    pub fn export_sync_fd(&self) -> Result<Option<OwnedFd>> {
        self.export(SemaphoreHandleType::SyncFd)
    }

    fn export(&self, handle_type: SemaphoreHandleType) -> Result<Option<OwnedFd>> {
        let code = descriptor_type(&self.device, handle_type)?;
        if !matches!(*lock(&self.turn), Turn::Untracked) {
            refuse!(
                InvalidInput,
                "this semaphore cannot be exported; make it with `Semaphore::exportable`"
            );
        }
        let external = extension::EXTERNAL_SEMAPHORE.provider(slice::from_ref(&self.device))?;
        let descriptor = self.raw.export(&external, self.device.id(), code)?;
        match descriptor {
            // SAFETY: an export makes a new descriptor, which is the caller's.
            0.. => Ok(Some(unsafe { OwnedFd::from_raw_fd(descriptor) })),
            -1 if handle_type == SemaphoreHandleType::SyncFd => Ok(None),
            _ => refuse!(
                Driver,
                "the driver gave {descriptor} as the semaphore's descriptor"
            ),
        }
    }
}

/// The C value of a handle type that is a file descriptor, if `device` has it.
fn descriptor_type(device: &Device, handle_type: SemaphoreHandleType) -> Result<u32> {
    let (code, name) = match handle_type {
        SemaphoreHandleType::OpaqueFd => (
            sys::CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
            "cl_khr_external_semaphore_opaque_fd",
        ),
        SemaphoreHandleType::SyncFd => (
            sys::CL_SEMAPHORE_HANDLE_SYNC_FD_KHR,
            "cl_khr_external_semaphore_sync_fd",
        ),
        other => refuse!(
            InvalidInput,
            "a semaphore handle of type `{other:?}` is not a file descriptor"
        ),
    };
    extension::EXTERNAL_SEMAPHORE.require(slice::from_ref(device))?;
    device.require_extension(name)?;
    Ok(code)
}
