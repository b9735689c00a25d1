//! Creates a context from a choice of devices and properties.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use opencl_sys as sys;
use sys::{cl_d3d10, cl_d3d11, cl_dx9_media_sharing as cl_dx9};

use super::callback::{ErrorCallback, OnError};
use super::settings::sanitizes_by_default;
use super::{Context, check_devices};
use crate::device::kinds::DeviceTypes;
use crate::device::platform::Platform;
use crate::device::{Device, ids};
use crate::driver::context::RawContext;
use crate::error::{Result, refuse};
use crate::profile::Profiler;
use crate::profile::track::Recorder;

bitflags::bitflags! {
    /// The memory that a driver clears before each kernel runs.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct MemoryInitialization: u64 {
        /// Local memory.
        const LOCAL = sys::CL_CONTEXT_MEMORY_INITIALIZE_LOCAL_KHR;
        /// Private memory.
        const PRIVATE = sys::CL_CONTEXT_MEMORY_INITIALIZE_PRIVATE_KHR;
    }
}

/// Declares [`ContextProperty`], with a row for each property that holds another API's handle.
macro_rules! context_properties {
    ($($(#[$doc:meta])* $handle:ident = $key:expr, $extension:literal;)*) => {
        /// One property of a context.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum ContextProperty {
            /// The platform.
            Platform(Platform),
            /// Whether the user synchronises with other APIs.
            UserSync(bool),
            /// The memory cleared before each kernel (`cl_khr_initialize_memory`).
            InitializeMemory(MemoryInitialization),
            /// Whether the context can be terminated (`cl_khr_terminate_context`).
            Terminable(bool),
            $($(#[$doc])* #[doc = concat!("(`", $extension, "`)")] $handle(*mut c_void),)*
            /// Any other property, as C spells it. A later version may report it by name.
            Other {
                /// Its `cl_context_properties` name.
                key: isize,
                /// Its value.
                value: isize,
            },
        }

        impl ContextProperty {
            /// Its key and value, and the extension that it needs.
            pub(crate) fn encode(&self) -> (isize, isize, Option<&'static str>) {
                match *self {
                    Self::Platform(ref platform) => (PLATFORM, platform.as_raw() as isize, None),
                    Self::UserSync(on) => (USER_SYNC, on.into(), None),
                    Self::InitializeMemory(memory) => (INITIALIZE, memory.bits() as isize, Some("cl_khr_initialize_memory")),
                    Self::Terminable(on) => (TERMINATE, on.into(), Some("cl_khr_terminate_context")),
                    $(Self::$handle(handle) => ($key as isize, handle as isize, Some($extension)),)*
                    Self::Other { key, value } => (key, value, None),
                }
            }

            pub(super) fn decode(platform: &Platform, key: isize, value: isize) -> Self {
                match key {
                    PLATFORM => Self::Platform(*platform),
                    USER_SYNC => Self::UserSync(value != 0),
                    INITIALIZE => Self::InitializeMemory(MemoryInitialization::from_bits_retain(value as u64)),
                    TERMINATE => Self::Terminable(value != 0),
                    $(_ if key == $key as isize => Self::$handle(value as *mut c_void),)*
                    _ => Self::Other { key, value },
                }
            }
        }
    };
}

const PLATFORM: isize = sys::CL_CONTEXT_PLATFORM;
const USER_SYNC: isize = sys::CL_CONTEXT_INTEROP_USER_SYNC;
const INITIALIZE: isize = sys::CL_CONTEXT_MEMORY_INITIALIZE_KHR as isize;
const APPLE_SHARE_GROUP: isize = 0x1000_0000;
const TERMINATE: isize = sys::CL_CONTEXT_TERMINATE_KHR as isize;

context_properties! {
    /// An OpenGL context
    GlContext = sys::CL_GL_CONTEXT_KHR, "cl_khr_gl_sharing";
    /// An `EGLDisplay`
    EglDisplay = sys::CL_EGL_DISPLAY_KHR, "cl_khr_gl_sharing";
    /// An X11 `Display`
    GlxDisplay = sys::CL_GLX_DISPLAY_KHR, "cl_khr_gl_sharing";
    /// A Windows `HDC`
    WglDeviceContext = sys::CL_WGL_HDC_KHR, "cl_khr_gl_sharing";
    /// A CGL share group
    CglShareGroup = sys::CL_CGL_SHAREGROUP_KHR, "cl_khr_gl_sharing";
    /// An `IDirect3DDevice9`
    D3d9Adapter = cl_dx9::CL_CONTEXT_ADAPTER_D3D9_KHR, "cl_khr_dx9_media_sharing";
    /// An `IDirect3DDevice9Ex`
    D3d9ExAdapter = cl_dx9::CL_CONTEXT_ADAPTER_D3D9EX_KHR, "cl_khr_dx9_media_sharing";
    /// An `IDXVAHD_Device`
    DxvaAdapter = cl_dx9::CL_CONTEXT_ADAPTER_DXVA_KHR, "cl_khr_dx9_media_sharing";
    /// An `ID3D10Device`
    D3d10Device = cl_d3d10::CL_CONTEXT_D3D10_DEVICE_KHR, "cl_khr_d3d10_sharing";
    /// An `ID3D11Device`
    D3d11Device = cl_d3d11::CL_CONTEXT_D3D11_DEVICE_KHR, "cl_khr_d3d11_sharing";
    /// A CGL share group, as macOS's own OpenCL takes it
    AppleShareGroup = APPLE_SHARE_GROUP, "cl_APPLE_gl_sharing";
}

/// A context in the making; see [`Context::builder`].
///
/// With no devices, type or platform given, it uses [`Device::preferred`].
#[derive(Clone, Default)]
#[must_use]
pub struct ContextBuilder {
    devices: Option<Vec<Device>>,
    device_type: Option<DeviceTypes>,
    platform: Option<Platform>,
    /// Each as [`ContextProperty::encode`] gives it.
    properties: Vec<(isize, isize, Option<&'static str>)>,
    on_error: Option<OnError>,
    profiler: Option<Profiler>,
    sanitize: Option<bool>,
}

impl ContextBuilder {
    /// Uses these devices or sub-devices, all of one platform. The first is the default.
    pub fn devices(mut self, devices: &[Device]) -> Self {
        self.devices = Some(devices.to_vec());
        self
    }

    /// Uses only devices of this type, or of any of these.
    pub fn device_type(mut self, types: impl Into<DeviceTypes>) -> Self {
        self.device_type = Some(types.into());
        self
    }

    /// Uses only devices of this platform.
    pub fn platform(mut self, platform: &Platform) -> Self {
        self.platform = Some(*platform);
        self
    }

    /// Says whether the user, not the driver, synchronises with other APIs.
    pub fn user_sync(self, on: bool) -> Self {
        self.with(ContextProperty::UserSync(on))
    }

    /// Has the driver clear `memory` before each kernel. Needs `cl_khr_initialize_memory`.
    pub fn initialize_memory(self, memory: MemoryInitialization) -> Self {
        self.with(ContextProperty::InitializeMemory(memory))
    }

    /// Says whether the context can be terminated. Needs `cl_khr_terminate_context`.
    pub fn terminable(self, on: bool) -> Self {
        self.with(ContextProperty::Terminable(on))
    }

    /// Sets any property, such as an OpenGL context to share objects with.
    ///
    /// # Safety
    ///
    /// A handle in `property` must be what its name says, and outlive the context and everything
    /// made from it. [`ContextProperty::Other`] must meet the conditions of its extension.
    pub unsafe fn property(self, property: ContextProperty) -> Self {
        self.with(property)
    }

    fn with(mut self, property: ContextProperty) -> Self {
        if let ContextProperty::Platform(platform) = &property {
            return self.platform(platform);
        }
        let encoded = property.encode();
        self.properties.retain(|earlier| earlier.0 != encoded.0);
        self.properties.push(encoded);
        self
    }

    /// Calls `callback` with each error message that the driver reports for the context.
    ///
    /// It runs on the thread that [`Event::on_complete`](crate::Event::on_complete) describes.
    pub fn on_error(mut self, callback: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.on_error = Some(Arc::new(callback));
        self
    }

    /// Has `profiler` time the context's builds and the commands of all its queues.
    pub fn profiler(mut self, profiler: &Profiler) -> Self {
        self.profiler = Some(profiler.clone());
        self
    }

    /// Says whether each safe `launch` also looks for data races, for reads of local memory that was
    /// never set, and for unset or wrapped values that decide an index or a branch.
    ///
    /// What it finds is reported like a fault, with [`ErrorKind::Sanitizer`](crate::ErrorKind::Sanitizer).
    /// Kernels then take several times the time and the memory. Without this call, the sanitizer is
    /// on if the environment variable `CL_SANITIZE` is 1.
    pub fn sanitize(mut self, on: bool) -> Self {
        self.sanitize = Some(on);
        self
    }

    /// Creates the context.
    pub fn build(&self) -> Result<Context> {
        let devices = self.choose_devices()?;
        check_devices(&devices)?;
        let mut properties = vec![PLATFORM, devices[0].platform().as_raw() as isize];
        for &(key, value, extension) in &self.properties {
            if let Some(extension) = extension {
                devices
                    .iter()
                    .try_for_each(|device| device.require_extension(extension))?;
            }
            properties.extend([key, value]);
        }
        properties.push(0);

        let is_sanitizing = self.sanitize.map_or_else(sanitizes_by_default, Ok)?;
        let recorder = Recorder::new(self.profiler.clone(), &devices)?;
        let on_error = self.on_error.clone().map(ErrorCallback::new);
        let key = on_error.as_ref().map(ErrorCallback::key);
        // SAFETY: `properties` ends in 0, and the caller of `property` vouched for any handle in it.
        let raw = unsafe { RawContext::create::<ErrorCallback>(&properties, ids(&devices), key) }?;
        Ok(Context::register(
            raw,
            devices,
            recorder,
            on_error,
            is_sanitizing,
        ))
    }

    fn choose_devices(&self) -> Result<Vec<Device>> {
        let candidates = match (&self.devices, &self.platform, self.device_type) {
            (Some(devices), ..) => devices.clone(),
            (None, Some(platform), _) => platform.devices()?,
            (None, None, Some(device_type)) => {
                Device::best_of_type(device_type)?.platform().devices()?
            }
            (None, None, None) => vec![Device::preferred()?],
        };
        let mut devices = Vec::new();
        for device in &candidates {
            if self
                .platform
                .as_ref()
                .is_none_or(|platform| platform == device.platform())
                && (self.device_type).map_or(Ok(true), |types| device.is_of(types))?
                && !devices.contains(device)
            {
                devices.push(device.clone());
            }
        }
        if devices.is_empty() && !candidates.is_empty() {
            let choices: String = candidates
                .iter()
                .map(|device| format!("\n  {device}"))
                .collect();
            refuse!(
                NoDevice,
                "none of these devices has the type and platform that were asked for:{choices}"
            );
        }
        Ok(devices)
    }
}

impl fmt::Debug for ContextBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContextBuilder")
            .field("devices", &self.devices)
            .field("device_type", &self.device_type)
            .field("platform", &self.platform)
            .finish_non_exhaustive()
    }
}
