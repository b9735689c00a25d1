//! Platforms and devices.

use std::ptr;
use std::sync::{Arc, Mutex};

use opencl_sys as sys;

use super::handle::{Raw, report_release};
use super::info::{Ask, Query, query};
use super::table::call;
use crate::error::Result;

/// A platform of the loaded library, which lives as long as the process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PlatformId(Raw);

// SAFETY: every OpenCL call on a platform is thread-safe.
unsafe impl Send for PlatformId {}
// SAFETY: as for `Send`.
unsafe impl Sync for PlatformId {}

impl PlatformId {
    pub(crate) fn all() -> Result<Vec<Self>> {
        // SAFETY: `list` passes room for `count` handles.
        let raws = list(sys::CL_PLATFORM_NOT_FOUND_KHR, |count, out, found| unsafe {
            call!(clGetPlatformIDs(count, out, found))
        })?;
        Ok(raws.into_iter().map(Self).collect())
    }

    /// # Safety
    ///
    /// `raw` must be a platform of the loaded library.
    pub(crate) unsafe fn new(raw: Raw) -> Self {
        Self(raw)
    }

    pub(crate) fn raw(self) -> Raw {
        self.0
    }

    pub(crate) fn info(self, key: u32) -> Query<impl Ask> {
        // SAFETY: the platform is live, and no platform key reads the answer's place.
        unsafe { query!(clGetPlatformInfo(self.0, key)) }
    }

    pub(crate) fn devices(self, types: u64) -> Result<Vec<DeviceId>> {
        // SAFETY: the platform is live, and `list` passes room for `count` handles.
        let raws = list(sys::CL_DEVICE_NOT_FOUND, |count, out, found| unsafe {
            call!(clGetDeviceIDs(self.0, types, count, out, found))
        })?;
        Ok(raws
            .into_iter()
            .map(|raw| DeviceId::own(raw, None))
            .collect())
    }

    pub(crate) fn unload_compiler(self) -> Result<()> {
        // SAFETY: the platform is live.
        unsafe { call!(clUnloadPlatformCompiler(self.0)) }
    }
}

/// The handles that `fetch` gives. The status `none` says that there are none.
fn list(none: i32, fetch: impl Fn(u32, *mut Raw, *mut u32) -> Result<()>) -> Result<Vec<Raw>> {
    /// Loaders and drivers set themselves up in the first listing, and some race while they do.
    static LISTING: Mutex<()> = Mutex::new(());
    let _listing = super::library::lock_unless_forked(&LISTING)?;
    let mut count = 0;
    match fetch(0, ptr::null_mut(), &raw mut count) {
        Err(error) if error.status().is_some_and(|status| status.code() == none) => {
            return Ok(Vec::new());
        }
        result => result?,
    }
    let mut raws = vec![ptr::null_mut(); count as usize];
    if count > 0 {
        fetch(count, raws.as_mut_ptr(), ptr::null_mut())?;
    }
    raws.retain(|raw| !raw.is_null());
    Ok(raws)
}

/// A device. Clones share one reference, which only a sub-device needs.
#[derive(Clone)]
pub(crate) struct DeviceId(Arc<Reference>);

struct Reference {
    raw: Raw,
    /// Released after its part.
    parent: Option<DeviceId>,
}

// SAFETY: every OpenCL call on a device is thread-safe.
unsafe impl Send for Reference {}
// SAFETY: as for `Send`.
unsafe impl Sync for Reference {}

impl Drop for Reference {
    fn drop(&mut self) {
        if self.parent.is_some() {
            // SAFETY: one with a parent owns a reference.
            report_release(unsafe { call!(clReleaseDevice(self.raw)) });
        }
    }
}

impl DeviceId {
    fn own(raw: Raw, parent: Option<Self>) -> Self {
        Self(Arc::new(Reference { raw, parent }))
    }

    /// A view of `raw` that holds no reference, as none is needed to a device that is no part of another.
    ///
    /// # Safety
    ///
    /// `raw` must be a device that outlives it and its clones.
    pub(crate) unsafe fn borrow(raw: Raw) -> Self {
        Self::own(raw, None)
    }

    /// A reference of its own to this device, which is a part of `parent`.
    pub(crate) fn retained_within(&self, parent: &Self) -> Result<Self> {
        self.retain()?;
        Ok(Self::own(self.raw(), Some(parent.clone())))
    }

    #[inline]
    pub(crate) fn raw(&self) -> Raw {
        self.0.raw
    }

    /// Adds a reference, for someone else to release.
    pub(crate) fn retain(&self) -> Result<()> {
        // SAFETY: the device is live.
        unsafe { call!(clRetainDevice(self.raw())) }
    }

    pub(crate) fn info(&self, key: u32) -> Query<impl Ask> {
        // SAFETY: the query borrows `self`, and no device key reads the answer's place.
        unsafe { query!(clGetDeviceInfo(self.raw(), key)) }
    }

    /// `properties` are a scheme and its numbers.
    pub(crate) fn partition(&self, properties: &[isize]) -> Result<Vec<Self>> {
        // A list of counts has its own terminator, before the one that ends the properties.
        let properties = [properties, &[0, 0]].concat();
        let split = |room: &mut [Raw], count: *mut u32| {
            let out = if room.is_empty() {
                ptr::null_mut()
            } else {
                room.as_mut_ptr()
            };
            // SAFETY: the device is live, the list ends in 0, and `out` has the room stated.
            unsafe {
                call!(clCreateSubDevices(
                    self.raw(),
                    properties.as_ptr(),
                    room.len() as u32,
                    out,
                    count
                ))
            }
        };
        let mut count = 0;
        // With no room, nothing is created.
        split(&mut [], &raw mut count)?;
        let mut raws = vec![ptr::null_mut(); count as usize];
        split(&mut raws, ptr::null_mut())?;
        raws.retain(|raw| !raw.is_null());
        Ok(raws
            .into_iter()
            .map(|raw| Self::own(raw, Some(self.clone())))
            .collect())
    }
}

/// The handles of `devices`, as a list for the driver.
pub(super) fn raw_devices(devices: &[DeviceId]) -> Vec<Raw> {
    devices.iter().map(DeviceId::raw).collect()
}
