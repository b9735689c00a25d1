//! Platforms and devices: what is installed, what it can do, and which one to use.

pub(crate) mod kinds;
pub(crate) mod partition;
pub(crate) mod platform;
mod properties;
mod requirement;
mod select;
pub(crate) mod version;

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use opencl_sys as sys;

use platform::Platform;
use properties::Properties;
use version::Version;

use crate::driver::handle::non_null;
use crate::driver::platform::DeviceId;
use crate::error::{Result, refuse};

/// A GPU, CPU or accelerator, or a part of one.
///
/// Its properties are read once, so asking for them cannot fail and costs nothing.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    id: DeviceId,
    parent: Option<Device>,
    platform: Platform,
    properties: Properties,
}

impl Device {
    /// Every device of every platform. A device's place here is its index for `CL_DEVICE`.
    ///
    /// A platform that fails to list its devices is left out, unless that leaves none.
    pub fn all() -> Result<Vec<Self>> {
        let mut devices = Vec::new();
        let mut failure = None;
        for platform in Platform::all()? {
            match platform.devices() {
                Ok(found) => devices.extend(found),
                Err(error) => {
                    tracing::warn!(%platform, %error, "a platform could not list its devices");
                    failure = Some(error);
                }
            }
        }
        match failure {
            Some(error) if devices.is_empty() => Err(error),
            _ => Ok(devices),
        }
    }

    /// Wraps a `cl_device_id`. The caller keeps its own reference.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a live device of the loaded OpenCL library.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        let raw = non_null("device", raw)?;
        // SAFETY: the caller vouches for `raw`, and the driver for the platform and parent it names.
        unsafe {
            let id = DeviceId::borrow(raw);
            let platform = Platform::from_raw(id.info(sys::CL_DEVICE_PLATFORM).handle()?)?;
            let mut parent = std::ptr::null_mut();
            if platform.version() >= Version::new(1, 2) {
                parent = id.info(sys::CL_DEVICE_PARENT_DEVICE).handle()?;
            }
            if parent.is_null() {
                return Self::new(platform, id, None);
            }
            let parent = Self::from_raw(parent)?;
            Self::new(platform, id.retained_within(parent.id())?, Some(parent))
        }
    }

    fn new(platform: Platform, id: DeviceId, parent: Option<Self>) -> Result<Self> {
        let properties = Properties::read(&id)?;
        Ok(Self(Arc::new(Inner {
            id,
            parent,
            platform,
            properties,
        })))
    }

    /// The `cl_device_id`, valid while `self` lives.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.id.raw()
    }

    pub(crate) fn id(&self) -> &DeviceId {
        &self.0.id
    }

    /// The `cl_device_id` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        if self.parent().is_some() {
            self.0.id.retain()?;
        }
        Ok(self.as_raw())
    }

    /// The platform that drives it.
    pub fn platform(&self) -> &Platform {
        &self.0.platform
    }

    /// The device that it was partitioned from, if any.
    pub fn parent(&self) -> Option<&Self> {
        self.0.parent.as_ref()
    }

    /// The bytes that `clGetDeviceInfo` gives for `key`.
    pub fn raw_info(&self, key: u32) -> Result<Vec<u8>> {
        self.0.id.info(key).list()
    }

    /// Refuses unless the device has `extension`.
    pub(crate) fn require_extension(&self, extension: &str) -> Result<()> {
        if !self.has_extension(extension) {
            refuse!(
                Unsupported,
                "device `{}` lacks the extension `{extension}`",
                self.name()
            );
        }
        Ok(())
    }

    /// Refuses unless the device has images and samplers.
    pub(crate) fn require_images(&self) -> Result<()> {
        if !self.has_images() {
            refuse!(
                Unsupported,
                "device `{}` has no images or samplers",
                self.name()
            );
        }
        Ok(())
    }

    /// Refuses unless the device and its platform implement `version`, which `what` needs.
    pub(crate) fn require_version(&self, what: &str, version: Version) -> Result<()> {
        let found = self.version().min(self.platform().version());
        if found < version {
            refuse!(
                Unsupported,
                "{what} needs OpenCL {version}, but device `{}` has {found}",
                self.name()
            );
        }
        Ok(())
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.as_raw() == other.as_raw()
    }
}

impl Eq for Device {}

impl std::hash::Hash for Device {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.as_raw().hash(state);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({}, {})",
            self.name(),
            self.device_type(),
            self.platform()
        )
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device")
            .field("name", &self.name())
            .field("type", &self.device_type())
            .field("platform", &self.platform().name())
            .finish()
    }
}

/// The driver's names for `devices`.
pub(crate) fn ids(devices: &[Device]) -> Vec<DeviceId> {
    devices.iter().map(|device| device.id().clone()).collect()
}
