//! Platforms: one per installed driver.

use std::ffi::c_void;
use std::fmt;
use std::sync::Mutex;

use opencl_sys as sys;

use super::Device;
use super::kinds::{DeviceTypes, ExternalMemoryHandleType, SemaphoreHandleType, SemaphoreType};
use super::version::{Extension, Profile, Version};
use crate::driver::failure::Failure;
use crate::driver::handle::non_null;
use crate::driver::info::{Ask, Query};
use crate::driver::library::INSTALL_HINT;
use crate::driver::platform::PlatformId;
use crate::driver::quirks::Quirks;
use crate::error::{Result, refuse};
use crate::sync::lock;

/// An installed OpenCL driver.
#[derive(Clone, Copy)]
pub struct Platform(&'static Inner);

/// Every platform that has been seen. A driver stays loaded for good, so these are never freed.
static SEEN: Mutex<Vec<&'static Inner>> = Mutex::new(Vec::new());

#[derive(PartialEq)]
struct Inner {
    id: PlatformId,
    name: String,
    vendor: String,
    profile: Profile,
    version_text: String,
    version: Version,
    extensions: Vec<Extension>,
    quirks: Quirks,
}

impl Platform {
    /// Every platform, in the loader's order. With none, the error says how to install one.
    pub fn all() -> Result<Vec<Self>> {
        let ids = PlatformId::all()?;
        if ids.is_empty() {
            refuse!(
                NoDriver,
                "the OpenCL library is installed, but no OpenCL driver is; {INSTALL_HINT}"
            );
        }
        ids.into_iter().map(Self::new).collect()
    }

    /// Wraps a `cl_platform_id`.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a platform of the loaded OpenCL library.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        let raw = non_null("platform", raw)?;
        // SAFETY: the caller vouches for `raw`.
        Self::new(unsafe { PlatformId::new(raw) })
    }

    fn new(id: PlatformId) -> Result<Self> {
        let ask = |key| id.info(key);
        let version_text = ask(sys::CL_PLATFORM_VERSION).text()?;
        let mut version = Version::parse(&version_text);
        let mut versions = Vec::new();
        if version >= Version::new(3, 0) {
            version = Version::unpack(ask(sys::CL_PLATFORM_NUMERIC_VERSION).value()?);
            versions = ask(sys::CL_PLATFORM_EXTENSIONS_WITH_VERSION).list()?;
        }
        let name = ask(sys::CL_PLATFORM_NAME).text()?;
        let inner = Inner {
            id,
            quirks: Quirks::of(&name, &version_text),
            name,
            vendor: ask(sys::CL_PLATFORM_VENDOR).text()?,
            profile: Profile::parse(&ask(sys::CL_PLATFORM_PROFILE).text()?),
            version_text,
            version,
            extensions: Extension::list(ask(sys::CL_PLATFORM_EXTENSIONS).words()?, &versions),
        };
        let mut seen = lock(&SEEN);
        if let Some(known) = seen.iter().find(|known| ***known == inner) {
            return Ok(Self(known));
        }
        let new = Box::leak(Box::new(inner));
        seen.push(new);
        Ok(Self(new))
    }

    /// The `cl_platform_id`.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.id.raw()
    }

    /// Its devices.
    pub fn devices(&self) -> Result<Vec<Device>> {
        self.devices_matching(sys::CL_DEVICE_TYPE_ALL)
    }

    /// Its devices of a type, or of any of several, which may be none:
    /// `platform.devices_of_type(DeviceType::Gpu | DeviceType::Cpu)`.
    pub fn devices_of_type(&self, types: impl Into<DeviceTypes>) -> Result<Vec<Device>> {
        let types = types.into() & DeviceTypes::all();
        let mut devices = Vec::new();
        // Drivers differ on a mask that is empty, or that has the default beside other types.
        for one in types.iter() {
            let matching = match self.devices_matching(one.bits()) {
                // NVIDIA's driver does not know the custom type.
                Err(error) if error.is(Failure::InvalidDeviceType) => continue,
                matching => matching?,
            };
            for device in matching {
                if !devices.contains(&device) {
                    devices.push(device);
                }
            }
        }
        Ok(devices)
    }

    /// The device that its driver calls the default, unless it has none. That need not be its fastest,
    /// which [`Device::preferred`] finds.
    pub fn default_device(&self) -> Result<Option<Device>> {
        Ok(self
            .devices_matching(sys::CL_DEVICE_TYPE_DEFAULT)?
            .into_iter()
            .next())
    }

    fn devices_matching(&self, types: sys::cl_device_type) -> Result<Vec<Device>> {
        let ids = self.0.id.devices(types)?.into_iter();
        ids.map(|id| Device::new(*self, id, None)).collect()
    }

    pub(crate) fn id(&self) -> PlatformId {
        self.0.id
    }

    /// Its name, such as `NVIDIA CUDA`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Who makes it.
    pub fn vendor(&self) -> &str {
        &self.0.vendor
    }

    /// How much of OpenCL it implements.
    pub fn profile(&self) -> Profile {
        self.0.profile
    }

    /// The version of OpenCL that it implements.
    pub fn version(&self) -> Version {
        self.0.version
    }

    /// Its version in its own words, such as `OpenCL 3.0 PoCL 3.1`.
    pub fn version_text(&self) -> &str {
        &self.0.version_text
    }

    #[inline]
    pub(crate) fn quirks(&self) -> &Quirks {
        &self.0.quirks
    }

    /// The extensions that all its devices have.
    pub fn extensions(&self) -> &[Extension] {
        &self.0.extensions
    }

    /// Whether it lists the extension `name`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions()
            .iter()
            .any(|extension| extension.name() == name)
    }

    /// The step of its host timer, or `None` if it has none (before OpenCL 2.1, or optional).
    pub fn host_timer_resolution(&self) -> Result<Option<std::time::Duration>> {
        if self.version() < Version::new(2, 1) {
            return Ok(None);
        }
        let nanos: u64 = self.ask(sys::CL_PLATFORM_HOST_TIMER_RESOLUTION).value()?;
        Ok((nanos > 0).then(|| std::time::Duration::from_nanos(nanos)))
    }

    /// The kinds of external memory that it imports. Needs `cl_khr_external_memory`.
    pub fn external_memory_import_types(&self) -> Result<Vec<ExternalMemoryHandleType>> {
        let key = sys::CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR;
        self.extension_list(
            "cl_khr_external_memory",
            key,
            ExternalMemoryHandleType::from_code,
        )
    }

    /// The kinds of semaphore handle that it imports. Needs `cl_khr_external_semaphore`.
    pub fn semaphore_import_types(&self) -> Result<Vec<SemaphoreHandleType>> {
        let key = sys::CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR;
        self.extension_list(
            "cl_khr_external_semaphore",
            key,
            SemaphoreHandleType::from_code,
        )
    }

    /// The kinds of semaphore handle that it exports. Needs `cl_khr_external_semaphore`.
    pub fn semaphore_export_types(&self) -> Result<Vec<SemaphoreHandleType>> {
        let key = sys::CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR;
        self.extension_list(
            "cl_khr_external_semaphore",
            key,
            SemaphoreHandleType::from_code,
        )
    }

    /// The kinds of semaphore that it has. Needs `cl_khr_semaphore`.
    pub fn semaphore_types(&self) -> Result<Vec<SemaphoreType>> {
        match self.extension_list(
            "cl_khr_semaphore",
            sys::CL_PLATFORM_SEMAPHORE_TYPES_KHR,
            SemaphoreType::from_code,
        ) {
            // NVIDIA's driver does not know the question. The extension requires this type.
            Err(error) if error.is(Failure::InvalidValue) => Ok(vec![SemaphoreType::Binary]),
            types => types,
        }
    }

    fn extension_list<T>(&self, extension: &str, key: u32, decode: fn(u32) -> T) -> Result<Vec<T>> {
        if !self.has_extension(extension) {
            refuse!(
                Unsupported,
                "platform `{}` lacks the extension `{extension}`",
                self.name()
            );
        }
        Ok(self.ask(key).list()?.into_iter().map(decode).collect())
    }

    /// The bytes that `clGetPlatformInfo` gives for `key`.
    pub fn raw_info(&self, key: u32) -> Result<Vec<u8>> {
        self.ask(key).list()
    }

    /// Lets the driver free its compiler. The next build loads it again.
    pub fn unload_compiler(&self) -> Result<()> {
        self.0.id.unload_compiler()
    }

    fn ask(&self, key: u32) -> Query<impl Ask> {
        self.0.id.info(key)
    }
}

impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for Platform {}

impl std::hash::Hash for Platform {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Platform")
            .field("name", &self.name())
            .field("version", &self.version_text())
            .finish()
    }
}
