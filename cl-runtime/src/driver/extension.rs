//! Finds extension functions, which differ from platform to platform and which loaders seldom export.
//!
//! Invariant: no address is asked for before every device involved lists the extension in a version
//! whose functions have the types below. Some drivers hand out addresses that crash.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use super::context::RawContext;
use super::handle::{Handle, Kind, Raw};
use super::info::{Query, counted, query};
use super::platform::PlatformId;
use super::table::{call, create, invoke};
use crate::error::{Result, refuse};

/// An extension, and the oldest version of it that this crate speaks. It speaks none from 2.0 on.
pub(crate) struct Requirement {
    pub(crate) name: &'static str,
    pub(crate) oldest: (u32, u32),
}

/// A platform that is known to have an extension, and so can be asked for its functions.
pub(crate) struct Provider {
    platform: PlatformId,
    platform_name: String,
    extension: &'static str,
}

impl Provider {
    /// # Safety
    ///
    /// The devices that it is used with must be of `platform`, and meet `requirement`.
    pub(crate) unsafe fn new(
        platform: PlatformId,
        platform_name: &str,
        requirement: &Requirement,
    ) -> Self {
        Self {
            platform,
            platform_name: platform_name.to_owned(),
            extension: requirement.name,
        }
    }

    fn address(&self, extension: &str, function: &CStr) -> Result<Raw> {
        assert_eq!(self.extension, extension);
        // SAFETY: the platform is live, and the name is a C string.
        let address = unsafe {
            invoke!(clGetExtensionFunctionAddressForPlatform(
                self.platform.raw(),
                function.as_ptr()
            ))
        }?;
        if address.is_null() {
            refuse!(
                Unsupported,
                "platform `{}` lists the extension `{extension}`, but lacks its function `{}`",
                self.platform_name,
                function.to_string_lossy()
            );
        }
        Ok(address)
    }
}

/// Declares each extension, and for each of its functions a method of that name that finds it.
macro_rules! extensions {
    ($($constant:ident = $name:literal, $major:literal, $minor:literal {
        $(fn $function:ident($($parameter:ty),*) -> $result:ty;)*
    })*) => {$(
        #[cfg_attr(not(unix), allow(dead_code, reason = "some are for file descriptors"))]
        pub(crate) const $constant: Requirement = Requirement { name: $name, oldest: ($major, $minor) };
        impl Provider {$(
            #[allow(non_snake_case, clippy::type_complexity, reason = "it mirrors the C function")]
            #[cfg_attr(not(unix), allow(dead_code, reason = "some are for file descriptors"))]
            pub(super) fn $function(&self) -> Result<unsafe extern "system" fn($($parameter),*) -> $result> {
                const NAME: &CStr = match CStr::from_bytes_with_nul(concat!(stringify!($function), "\0").as_bytes()) {
                    Ok(name) => name,
                    Err(_) => unreachable!(),
                };
                let address = self.address($name, NAME)?;
                // SAFETY: the address is not null, and the extension gives its function this type.
                Ok(unsafe { std::mem::transmute::<*mut c_void, unsafe extern "system" fn($($parameter),*) -> $result>(address) })
            }
        )*}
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
    // macOS has no loader, and its library exports the one function of this.
    APPLE_GL_SHARING = "cl_APPLE_gl_sharing", 1, 0 {}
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

impl Provider {
    /// # Safety
    ///
    /// `module` must be valid SPIR-V that the context's devices take.
    pub(crate) unsafe fn create_program_from_spirv(
        &self,
        context: &Arc<RawContext>,
        module: &[u32],
    ) -> Result<Handle> {
        // SAFETY: the context is live, the caller vouches for the module, and the new program is ours.
        unsafe {
            context.own(Kind::Program, create!(self => clCreateProgramWithILKHR(context.raw(), module.as_ptr().cast(), size_of_val(module))))
        }
    }

    /// # Safety
    ///
    /// `properties` must end in 0, and each handle in it be live.
    pub(crate) unsafe fn gl_devices(&self, properties: &[isize], key: u32) -> Result<Vec<Raw>> {
        // SAFETY: the caller vouches for the list, and no key reads the answer's place.
        unsafe { Query::new("clGetGLContextInfoKHR", |size, value, size_ret| call!(self => clGetGLContextInfoKHR(properties.as_ptr(), key, size, value, size_ret))) }.handles()
    }

    /// # Safety
    ///
    /// `gl` must be a live `CGLContextObj`.
    pub(crate) unsafe fn apple_gl_devices(
        &self,
        context: &RawContext,
        gl: Raw,
        key: u32,
    ) -> Result<Vec<Raw>> {
        assert_eq!(self.extension, APPLE_GL_SHARING.name);
        // SAFETY: the context is live, the caller vouches for `gl`, and no key reads the answer's place.
        unsafe { query!(clGetGLContextInfoAPPLE(context.raw(), gl, key)) }.handles()
    }

    /// # Safety
    ///
    /// `context` must share with OpenGL, and `object` be one of that OpenGL context.
    pub(crate) unsafe fn share_with_gl(
        &self,
        context: &Arc<RawContext>,
        flags: u64,
        object: GlObject,
    ) -> Result<Handle> {
        assert!([GL_SHARING.name, APPLE_GL_SHARING.name].contains(&self.extension));
        let raw = context.raw();
        // SAFETY: the context is live, the caller vouches for the rest, and the new object is ours.
        unsafe {
            let created = match object {
                GlObject::Buffer(name) => create!(clCreateFromGLBuffer(raw, flags, name)),
                GlObject::Renderbuffer(name) => {
                    create!(clCreateFromGLRenderbuffer(raw, flags, name))
                }
                GlObject::Texture {
                    target,
                    level,
                    name,
                } => create!(clCreateFromGLTexture(
                    raw,
                    flags,
                    target,
                    level.into(),
                    name
                )),
            };
            context.own(Kind::Memory, created)
        }
    }

    /// # Safety
    ///
    /// `sync` must be a live `GLsync` of the OpenGL context that `context` shares with.
    pub(crate) unsafe fn event_from_gl(
        &self,
        context: &Arc<RawContext>,
        sync: Raw,
    ) -> Result<Handle> {
        // SAFETY: the context is live, the caller vouches for `sync`, and the new event is ours.
        unsafe {
            context.own(
                Kind::Event,
                create!(self => clCreateEventFromGLsyncKHR(context.raw(), sync)),
            )
        }
    }

    /// # Safety
    ///
    /// `sync` must be a live `EGLSyncKHR` of `display`.
    pub(crate) unsafe fn event_from_egl(
        &self,
        context: &Arc<RawContext>,
        sync: Raw,
        display: Raw,
    ) -> Result<Handle> {
        // SAFETY: the context is live, the caller vouches for the rest, and the new event is ours.
        unsafe {
            context.own(
                Kind::Event,
                create!(self => clCreateEventFromEGLSyncKHR(context.raw(), sync, display)),
            )
        }
    }

    /// # Safety
    ///
    /// The host must hold no reference into the context's memory.
    pub(crate) unsafe fn terminate(&self, context: &RawContext) -> Result<()> {
        // SAFETY: the context is live, and the caller vouches for its memory.
        unsafe { call!(self => clTerminateContextKHR(context.raw())) }
    }

    /// # Safety
    ///
    /// `properties` must end in 0, and `memory` be what they call for, with `bytes` that outlast the buffer.
    pub(crate) unsafe fn import_memory(
        &self,
        context: &Arc<RawContext>,
        flags: u64,
        properties: &[isize],
        memory: Raw,
        bytes: usize,
    ) -> Result<Handle> {
        // SAFETY: the context is live, the caller vouches for the rest, and the new buffer is ours.
        unsafe {
            context.own(Kind::Memory, create!(self => clImportMemoryARM(context.raw(), flags, properties.as_ptr(), memory, bytes)))
        }
    }

    /// The formats of `api` that `context` can share as images of the type `kind`.
    pub(crate) fn direct3d_formats(
        &self,
        context: &RawContext,
        api: Direct3d,
        flags: u64,
        kind: u32,
    ) -> Result<Vec<u32>> {
        let raw = context.raw();
        // SAFETY: the context is live, and `counted` passes the room that it states.
        counted("the driver", |room, list, count| unsafe {
            match api {
                Direct3d::Nine { plane } => {
                    call!(self => clGetSupportedDX9MediaSurfaceFormatsINTEL(raw, flags, kind, plane, room, list, count))
                }
                Direct3d::Ten => {
                    call!(self => clGetSupportedD3D10TextureFormatsINTEL(raw, flags, kind, room, list, count))
                }
                Direct3d::Eleven { plane } => {
                    call!(self => clGetSupportedD3D11TextureFormatsINTEL(raw, flags, kind, plane, room, list, count))
                }
            }
        })
    }
}

/// An object of OpenGL, by its name there.
#[derive(Clone, Copy)]
pub(crate) enum GlObject {
    Buffer(u32),
    Renderbuffer(u32),
    Texture { target: u32, level: u16, name: u32 },
}

#[derive(Clone, Copy)]
pub(crate) enum Direct3d {
    Nine { plane: u32 },
    Ten,
    Eleven { plane: u32 },
}
