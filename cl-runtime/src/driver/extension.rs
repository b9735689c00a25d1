//! Finds extension functions, which differ from platform to platform and which loaders seldom export.
//!
//! Invariant: no address is asked for before every device involved lists the extension in a version
//! whose functions have the types below. Some drivers hand out addresses that crash.

use std::ffi::{CStr, c_void};

use super::{Raw, invoke};
use crate::error::refuse;
use crate::{Device, Result, Version};

/// An extension, and the oldest version of it that this crate speaks. It speaks none from 2.0 on.
pub(crate) struct Requirement {
    pub(crate) name: &'static str,
    oldest: Version,
}

impl Requirement {
    /// Refuses unless each of `devices` has the extension.
    pub(crate) fn require(&self, devices: &[Device]) -> Result<()> {
        let (name, oldest) = (self.name, self.oldest);
        for device in devices {
            device.require_extension(name)?;
            let listed = device
                .extensions()
                .iter()
                .find(|listed| listed.name() == name);
            // Drivers give no version, or 0.0, for an extension that has only ever had one.
            if let Some(version) = listed.and_then(|listed| listed.version())
                && version != Version::new(0, 0)
                && !(oldest..Version::new(2, 0)).contains(&version)
            {
                refuse!(
                    Unsupported,
                    "device `{}` has version {version} of the extension `{name}`, but one from {oldest} and below 2.0 is needed",
                    device.name()
                );
            }
        }
        Ok(())
    }

    /// The address of `function` on the platform of `devices`.
    fn address(&self, devices: &[Device], function: &CStr) -> Result<*mut c_void> {
        let Some(platform) = devices.first().map(Device::platform) else {
            refuse!(NoDevice, "no device has the extension `{}`", self.name);
        };
        self.require(devices)?;
        // SAFETY: the platform is live, and the name is a C string.
        let address = unsafe {
            invoke!(clGetExtensionFunctionAddressForPlatform(
                platform.as_raw(),
                function.as_ptr()
            ))
        }?;
        if address.is_null() {
            refuse!(
                Unsupported,
                "platform `{platform}` lists the extension `{}`, but lacks its function `{}`",
                self.name,
                function.to_string_lossy()
            );
        }
        Ok(address)
    }
}

/// Declares each extension, and for each of its functions one of that name that finds it.
macro_rules! extensions {
    ($($constant:ident = $name:literal, $major:literal, $minor:literal {
        $(fn $function:ident($($parameter:ty),*) -> $result:ty;)*
    })*) => {$(
        pub(crate) const $constant: Requirement = Requirement { name: $name, oldest: Version::new($major, $minor) };
        $(
            #[allow(non_snake_case, clippy::type_complexity, reason = "it mirrors the C function")]
            pub(crate) fn $function(devices: &[Device]) -> Result<unsafe extern "system" fn($($parameter),*) -> $result> {
                const NAME: &CStr = match CStr::from_bytes_with_nul(concat!(stringify!($function), "\0").as_bytes()) {
                    Ok(name) => name,
                    Err(_) => unreachable!(),
                };
                let address = $constant.address(devices, NAME)?;
                // SAFETY: the address is not null, and the extension gives its function this type.
                Ok(unsafe { std::mem::transmute::<*mut c_void, unsafe extern "system" fn($($parameter),*) -> $result>(address) })
            }
        )*
    )*};
}

extensions! {
    IL_PROGRAM = "cl_khr_il_program", 1, 0 {
        fn clCreateProgramWithILKHR(Raw, *const c_void, usize, *mut i32) -> Raw;
    }
    // Its other functions are in the table through which a loader reaches each platform.
    GL_SHARING = "cl_khr_gl_sharing", 1, 0 {
        fn clGetGLContextInfoKHR(*const isize, u32, usize, *mut c_void, *mut usize) -> i32;
    }
    GL_EVENT = "cl_khr_gl_event", 1, 0 {
        fn clCreateEventFromGLsyncKHR(Raw, *mut c_void, *mut i32) -> Raw;
    }
    EGL_EVENT = "cl_khr_egl_event", 1, 0 {
        fn clCreateEventFromEGLSyncKHR(Raw, *mut c_void, *mut c_void, *mut i32) -> Raw;
    }
    // The provisional 0.9, which NVIDIA ships, has the same functions as 1.0.
    SEMAPHORE = "cl_khr_semaphore", 0, 9 {
        fn clCreateSemaphoreWithPropertiesKHR(Raw, *const u64, *mut i32) -> Raw;
        fn clEnqueueWaitSemaphoresKHR(Raw, u32, *const Raw, *const u64, u32, *const Raw, *mut Raw) -> i32;
        fn clEnqueueSignalSemaphoresKHR(Raw, u32, *const Raw, *const u64, u32, *const Raw, *mut Raw) -> i32;
        fn clGetSemaphoreInfoKHR(Raw, u32, usize, *mut c_void, *mut usize) -> i32;
        fn clRetainSemaphoreKHR(Raw) -> i32;
        fn clReleaseSemaphoreKHR(Raw) -> i32;
    }
    EXTERNAL_SEMAPHORE = "cl_khr_external_semaphore", 0, 9 {
        fn clGetSemaphoreHandleForTypeKHR(Raw, Raw, u32, usize, *mut c_void, *mut usize) -> i32;
    }
    TERMINATE_CONTEXT = "cl_khr_terminate_context", 1, 0 {
        fn clTerminateContextKHR(Raw) -> i32;
    }
    ARM_IMPORT = "cl_arm_import_memory", 1, 0 {
        fn clImportMemoryARM(Raw, u64, *const isize, *mut c_void, usize, *mut i32) -> Raw;
    }
    INTEL_FORMAT_QUERY = "cl_intel_sharing_format_query", 1, 0 {
        fn clGetSupportedDX9MediaSurfaceFormatsINTEL(Raw, u64, u32, u32, u32, *mut u32, *mut u32) -> i32;
        fn clGetSupportedD3D10TextureFormatsINTEL(Raw, u64, u32, u32, *mut u32, *mut u32) -> i32;
        fn clGetSupportedD3D11TextureFormatsINTEL(Raw, u64, u32, u32, u32, *mut u32, *mut u32) -> i32;
    }
}

/// [`call!`](super::call) for an extension function that `devices` must have.
macro_rules! call_with {
    ($devices:expr, $function:ident($($argument:expr),* $(,)?)) => {
        match $crate::driver::extension::$function($devices) {
            Ok(function) => $crate::driver::check(stringify!($function), function($($argument),*)),
            Err(error) => Err(error),
        }
    };
}

/// [`create!`](super::create) for an extension function that `devices` must have.
macro_rules! create_with {
    ($devices:expr, $function:ident($($argument:expr),* $(,)?)) => {
        match $crate::driver::extension::$function($devices) {
            Ok(function) => {
                let mut status = 0;
                let raw = function($($argument,)* &raw mut status);
                $crate::driver::created(stringify!($function), status, raw)
            }
            Err(error) => Err(error),
        }
    };
}

pub(crate) use {call_with, create_with};
