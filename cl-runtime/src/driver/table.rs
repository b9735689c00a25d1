//! The functions of the OpenCL library, and the macros that call them as C spells them.

use std::ffi::{c_char, c_void};
use std::ptr;

use libloading::Library;
use opencl_sys as sys;

use super::failure::status_error;
use crate::error::{Error, ErrorKind, Result, refuse};

type Raw = *mut c_void;
type Data = *const c_void;
type Sizes = *const usize;

macro_rules! functions {
    (
        plain { $(fn $plain:ident($($a:ty),*) -> $result:ty;)* }
        creating { $(fn $create:ident($($b:ty),*);)* }
        asking { $(fn $ask:ident($($c:ty),*);)* }
        enqueuing { $(fn $enqueue:ident($($d:ty),*);)* }
    ) => {
        /// Each function that the library has. Loaders that are old lack some.
        #[allow(non_snake_case, clippy::type_complexity, reason = "it mirrors the C functions")]
        pub(super) struct Table {
            $(pub(super) $plain: Option<unsafe extern "system" fn($($a),*) -> $result>,)*
            $(pub(super) $create: Option<unsafe extern "system" fn($($b,)* *mut i32) -> Raw>,)*
            $(pub(super) $ask: Option<unsafe extern "system" fn($($c,)* u32, usize, Raw, *mut usize) -> i32>,)*
            $(pub(super) $enqueue: Option<unsafe extern "system" fn(Raw, $($d,)* u32, *const Raw, *mut Raw) -> i32>,)*
        }

        impl Table {
            /// # Safety
            ///
            /// Whatever `library` has under these names must be OpenCL's functions.
            pub(super) unsafe fn read(library: &'static Library) -> Self {
                // SAFETY: the caller vouches for the types, and the library is never unloaded.
                unsafe {
                    Self {
                        $($plain: find(library, stringify!($plain)),)*
                        $($create: find(library, stringify!($create)),)*
                        $($ask: find(library, stringify!($ask)),)*
                        $($enqueue: find(library, stringify!($enqueue)),)*
                    }
                }
            }
        }
    };
}

/// # Safety
///
/// `F` must be the type of the function `name`.
unsafe fn find<F: Copy>(library: &'static Library, name: &str) -> Option<F> {
    // SAFETY: the caller's promise is the same.
    unsafe { library.get::<F>(name.as_bytes()) }
        .ok()
        .map(|symbol| *symbol)
}

pub(super) type OnError = unsafe extern "system" fn(*const c_char, Data, usize, Raw);
pub(super) type OnDestroy = unsafe extern "system" fn(Raw, Raw);
pub(super) type OnStatus = unsafe extern "system" fn(Raw, i32, Raw);

// Each group leaves out the parameters that all its functions share.
functions! {
    plain {
        fn clGetPlatformIDs(u32, *mut Raw, *mut u32) -> i32;
        fn clGetDeviceIDs(Raw, u64, u32, *mut Raw, *mut u32) -> i32;
        fn clCreateSubDevices(Raw, *const isize, u32, *mut Raw, *mut u32) -> i32;
        fn clUnloadPlatformCompiler(Raw) -> i32;
        fn clGetExtensionFunctionAddressForPlatform(Raw, *const c_char) -> Raw;
        fn clRetainDevice(Raw) -> i32;
        fn clRetainContext(Raw) -> i32;
        fn clRetainCommandQueue(Raw) -> i32;
        fn clRetainMemObject(Raw) -> i32;
        fn clRetainSampler(Raw) -> i32;
        fn clRetainProgram(Raw) -> i32;
        fn clRetainKernel(Raw) -> i32;
        fn clRetainEvent(Raw) -> i32;
        fn clReleaseDevice(Raw) -> i32;
        fn clReleaseContext(Raw) -> i32;
        fn clReleaseCommandQueue(Raw) -> i32;
        fn clReleaseMemObject(Raw) -> i32;
        fn clReleaseSampler(Raw) -> i32;
        fn clReleaseProgram(Raw) -> i32;
        fn clReleaseKernel(Raw) -> i32;
        fn clReleaseEvent(Raw) -> i32;
        fn clSetContextDestructorCallback(Raw, OnDestroy, Raw) -> i32;
        fn clSetMemObjectDestructorCallback(Raw, OnDestroy, Raw) -> i32;
        fn clSetEventCallback(Raw, i32, OnStatus, Raw) -> i32;
        fn clSetDefaultDeviceCommandQueue(Raw, Raw, Raw) -> i32;
        fn clFlush(Raw) -> i32;
        fn clFinish(Raw) -> i32;
        fn clWaitForEvents(u32, *const Raw) -> i32;
        fn clSetUserEventStatus(Raw, i32) -> i32;
        fn clGetSupportedImageFormats(Raw, u64, u32, u32, *mut [u32; 2], *mut u32) -> i32;
        fn clSVMAlloc(Raw, u64, usize, u32) -> Raw;
        fn clSVMFree(Raw, Raw) -> ();
        fn clBuildProgram(Raw, u32, *const Raw, *const c_char, Raw, Raw) -> i32;
        fn clCompileProgram(Raw, u32, *const Raw, *const c_char, u32, *const Raw, *const *const c_char, Raw, Raw) -> i32;
        fn clSetProgramSpecializationConstant(Raw, u32, usize, Data) -> i32;
        fn clSetKernelArg(Raw, u32, usize, Data) -> i32;
        fn clSetKernelExecInfo(Raw, u32, usize, Data) -> i32;
    }
    creating {
        fn clCreateContext(*const isize, u32, *const Raw, Option<OnError>, Raw);
        fn clCreateCommandQueue(Raw, Raw, u64);
        fn clCreateCommandQueueWithProperties(Raw, Raw, *const u64);
        fn clCreateUserEvent(Raw);
        fn clCreateBuffer(Raw, u64, usize, Raw);
        fn clCreateSubBuffer(Raw, u64, u32, *const sys::cl_buffer_region);
        fn clCreateImage(Raw, u64, *const sys::cl_image_format, *const sys::cl_image_desc, Raw);
        fn clCreatePipe(Raw, u64, u32, u32, *const isize);
        fn clCreateSampler(Raw, u32, u32, u32);
        fn clCreateSamplerWithProperties(Raw, *const u64);
        fn clCreateFromGLBuffer(Raw, u64, u32);
        fn clCreateFromGLTexture(Raw, u64, u32, i32, u32);
        fn clCreateFromGLRenderbuffer(Raw, u64, u32);
        fn clCreateProgramWithSource(Raw, u32, *const *const c_char, Sizes);
        fn clCreateProgramWithBinary(Raw, u32, *const Raw, Sizes, *const *const u8, *mut i32);
        fn clCreateProgramWithIL(Raw, Data, usize);
        fn clCreateProgramWithBuiltInKernels(Raw, u32, *const Raw, *const c_char);
        fn clLinkProgram(Raw, u32, *const Raw, *const c_char, u32, *const Raw, Raw, Raw);
        fn clCreateKernel(Raw, *const c_char);
        fn clEnqueueMapBuffer(Raw, Raw, u32, u64, usize, usize, u32, *const Raw, *mut Raw);
        fn clEnqueueMapImage(Raw, Raw, u32, u64, Sizes, Sizes, *mut usize, *mut usize, u32, *const Raw, *mut Raw);
    }
    asking {
        fn clGetPlatformInfo(Raw);
        fn clGetDeviceInfo(Raw);
        fn clGetContextInfo(Raw);
        fn clGetCommandQueueInfo(Raw);
        fn clGetMemObjectInfo(Raw);
        fn clGetImageInfo(Raw);
        fn clGetGLContextInfoAPPLE(Raw, Raw);
        fn clGetPipeInfo(Raw);
        fn clGetSamplerInfo(Raw);
        fn clGetProgramInfo(Raw);
        fn clGetProgramBuildInfo(Raw, Raw);
        fn clGetKernelInfo(Raw);
        fn clGetKernelArgInfo(Raw, u32);
        fn clGetKernelWorkGroupInfo(Raw, Raw);
        fn clGetEventInfo(Raw);
        fn clGetEventProfilingInfo(Raw);
    }
    enqueuing {
        fn clEnqueueMarkerWithWaitList();
        fn clEnqueueBarrierWithWaitList();
        fn clEnqueueNDRangeKernel(Raw, u32, Sizes, Sizes, Sizes);
        fn clEnqueueReadBuffer(Raw, u32, usize, usize, Raw);
        fn clEnqueueWriteBuffer(Raw, u32, usize, usize, Data);
        fn clEnqueueReadBufferRect(Raw, u32, Sizes, Sizes, Sizes, usize, usize, usize, usize, Raw);
        fn clEnqueueWriteBufferRect(Raw, u32, Sizes, Sizes, Sizes, usize, usize, usize, usize, Data);
        fn clEnqueueReadImage(Raw, u32, Sizes, Sizes, usize, usize, Raw);
        fn clEnqueueWriteImage(Raw, u32, Sizes, Sizes, usize, usize, Data);
        fn clEnqueueFillBuffer(Raw, Data, usize, usize, usize);
        fn clEnqueueFillImage(Raw, Data, Sizes, Sizes);
        fn clEnqueueCopyBuffer(Raw, Raw, usize, usize, usize);
        fn clEnqueueCopyBufferRect(Raw, Raw, Sizes, Sizes, Sizes, usize, usize, usize, usize);
        fn clEnqueueCopyImage(Raw, Raw, Sizes, Sizes, Sizes);
        fn clEnqueueCopyImageToBuffer(Raw, Raw, Sizes, Sizes, usize);
        fn clEnqueueCopyBufferToImage(Raw, Raw, usize, Sizes, Sizes);
        fn clEnqueueUnmapMemObject(Raw, Raw);
        fn clEnqueueMigrateMemObjects(u32, *const Raw, u64);
        fn clEnqueueAcquireGLObjects(u32, *const Raw);
        fn clEnqueueReleaseGLObjects(u32, *const Raw);
    }
}

#[cold]
pub(super) fn missing(function: &str) -> Error {
    let message = format!("the OpenCL library has no `{function}`; install a newer OpenCL loader");
    Error::new(ErrorKind::Unsupported, message)
}

/// Turns the status that `function` returned into a result.
#[inline]
pub(super) fn check(function: &str, status: i32) -> Result<()> {
    match status {
        sys::CL_SUCCESS => Ok(()),
        code => Err(status_error(function, code)),
    }
}

/// Checks the status and the pointer that `function` returned.
pub(super) fn created(function: &str, status: i32, raw: Raw) -> Result<Raw> {
    check(function, status)?;
    if raw.is_null() {
        refuse!(Driver, "`{function}` reported success but returned nothing");
    }
    Ok(raw)
}

/// The start of `list` as OpenCL wants it, which is null if there is nothing in it.
#[inline]
pub(super) fn start<T>(list: &[T]) -> *const T {
    if list.is_empty() {
        ptr::null()
    } else {
        list.as_ptr()
    }
}

/// Calls a function and gives whatever it returns. It comes from the library, or from an extension's provider.
macro_rules! invoke {
    ($function:ident($($argument:expr),* $(,)?)) => {
        match $crate::driver::library::table().map(|table| table.$function) {
            Ok(Some(function)) => Ok(function($($argument),*)),
            Ok(None) => Err($crate::driver::table::missing(stringify!($function))),
            Err(error) => Err(error),
        }
    };
    ($provider:expr => $function:ident($($argument:expr),* $(,)?)) => {
        match $provider.$function() {
            Ok(function) => Ok(function($($argument),*)),
            Err(error) => Err(error),
        }
    };
}

/// Calls a function that returns a status.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::table::invoke!($function($($argument),*))
            .and_then(|status| $crate::driver::table::check(stringify!($function), status))
    };
    ($provider:expr => $function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::table::invoke!($provider => $function($($argument),*))
            .and_then(|status| $crate::driver::table::check(stringify!($function), status))
    };
}

/// Calls a function that returns a pointer, supplying its last argument, `errcode_ret`.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 0;
        $crate::driver::table::invoke!($function($($argument,)* &raw mut status))
            .and_then(|raw| $crate::driver::table::created(stringify!($function), status, raw))
    }};
    ($provider:expr => $function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 0;
        $crate::driver::table::invoke!($provider => $function($($argument,)* &raw mut status))
            .and_then(|raw| $crate::driver::table::created(stringify!($function), status, raw))
    }};
}

pub(super) use {call, create, invoke};
