//! The OpenCL functions that the shared library exports. Each hands its call to the test's process.
//!
//! No OpenCL function takes a float, so on a 64-bit host each argument is one of two integers.

use std::sync::OnceLock;

use crate::call::{Function, Returns};

/// A pointer, a size or a bit field.
type P = usize;
/// Any 32-bit number.
type U = u32;

pub(crate) type Dispatch = fn(&'static Function, &[usize]) -> usize;

/// Set only in the shared library's copy of this crate.
static DISPATCH: OnceLock<Dispatch> = OnceLock::new();

/// Both copies of this crate come from one run of the compiler, so they agree on Rust's ABI.
#[unsafe(no_mangle)]
fn cl_fake_driver_connect(dispatch: Dispatch) {
    DISPATCH.get_or_init(|| dispatch);
}

macro_rules! exports {
    ($($name:ident($($argument:ident: $type:ty),*) -> $returns:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($argument: $type),*) -> usize {
            static FUNCTION: Function = Function {
                name: stringify!($name),
                returns: Returns::$returns,
                invoke: |address, arguments| {
                    let &[$($argument),*] = arguments else { unreachable!() };
                    // SAFETY: the caller gives the address of the real function of this name. A
                    // status comes back in the low half of the register that a pointer would fill.
                    unsafe {
                        let real = std::mem::transmute::<usize, unsafe extern "system" fn($($type),*) -> usize>(address);
                        real($($argument as $type),*)
                    }
                },
            };
            let dispatch = DISPATCH.get().expect("`Driver::connect` must come before any OpenCL call");
            dispatch(&FUNCTION, &[$($argument as usize),*])
        }
    )*};
}

exports! {
    clGetPlatformIDs(a: U, b: P, c: P) -> Status;
    clGetPlatformInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clGetDeviceIDs(a: P, b: P, c: U, d: P, e: P) -> Status;
    clGetDeviceInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clCreateSubDevices(a: P, b: P, c: U, d: P, e: P) -> Status;
    clRetainDevice(a: P) -> Status;
    clReleaseDevice(a: P) -> Status;
    clSetDefaultDeviceCommandQueue(a: P, b: P, c: P) -> Status;
    clGetDeviceAndHostTimer(a: P, b: P, c: P) -> Status;
    clGetHostTimer(a: P, b: P) -> Status;
    clCreateContext(a: P, b: U, c: P, d: P, e: P, f: P) -> Object;
    clCreateContextFromType(a: P, b: P, c: P, d: P, e: P) -> Object;
    clRetainContext(a: P) -> Status;
    clReleaseContext(a: P) -> Status;
    clGetContextInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clSetContextDestructorCallback(a: P, b: P, c: P) -> Status;
    clCreateCommandQueueWithProperties(a: P, b: P, c: P, d: P) -> Object;
    clRetainCommandQueue(a: P) -> Status;
    clReleaseCommandQueue(a: P) -> Status;
    clGetCommandQueueInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clCreateBuffer(a: P, b: P, c: P, d: P, e: P) -> Object;
    clCreateSubBuffer(a: P, b: P, c: U, d: P, e: P) -> Object;
    clCreateImage(a: P, b: P, c: P, d: P, e: P, f: P) -> Object;
    clCreatePipe(a: P, b: P, c: U, d: U, e: P, f: P) -> Object;
    clCreateBufferWithProperties(a: P, b: P, c: P, d: P, e: P, f: P) -> Object;
    clCreateImageWithProperties(a: P, b: P, c: P, d: P, e: P, f: P, g: P) -> Object;
    clRetainMemObject(a: P) -> Status;
    clReleaseMemObject(a: P) -> Status;
    clGetSupportedImageFormats(a: P, b: P, c: U, d: U, e: P, f: P) -> Status;
    clGetMemObjectInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clGetImageInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clGetPipeInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clSetMemObjectDestructorCallback(a: P, b: P, c: P) -> Status;
    clSVMAlloc(a: P, b: P, c: P, d: U) -> Address;
    clSVMFree(a: P, b: P) -> Nothing;
    clCreateSamplerWithProperties(a: P, b: P, c: P) -> Object;
    clRetainSampler(a: P) -> Status;
    clReleaseSampler(a: P) -> Status;
    clGetSamplerInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clCreateProgramWithSource(a: P, b: U, c: P, d: P, e: P) -> Object;
    clCreateProgramWithBinary(a: P, b: U, c: P, d: P, e: P, f: P, g: P) -> Object;
    clCreateProgramWithBuiltInKernels(a: P, b: U, c: P, d: P, e: P) -> Object;
    clCreateProgramWithIL(a: P, b: P, c: P, d: P) -> Object;
    clRetainProgram(a: P) -> Status;
    clReleaseProgram(a: P) -> Status;
    clBuildProgram(a: P, b: U, c: P, d: P, e: P, f: P) -> Status;
    clCompileProgram(a: P, b: U, c: P, d: P, e: U, f: P, g: P, h: P, i: P) -> Status;
    clLinkProgram(a: P, b: U, c: P, d: P, e: U, f: P, g: P, h: P, i: P) -> Object;
    clSetProgramReleaseCallback(a: P, b: P, c: P) -> Status;
    clSetProgramSpecializationConstant(a: P, b: U, c: P, d: P) -> Status;
    clUnloadPlatformCompiler(a: P) -> Status;
    clGetProgramInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clGetProgramBuildInfo(a: P, b: P, c: U, d: P, e: P, f: P) -> Status;
    clCreateKernel(a: P, b: P, c: P) -> Object;
    clCloneKernel(a: P, b: P) -> Object;
    clRetainKernel(a: P) -> Status;
    clReleaseKernel(a: P) -> Status;
    clSetKernelArg(a: P, b: U, c: P, d: P) -> Status;
    clSetKernelArgSVMPointer(a: P, b: U, c: P) -> Status;
    clSetKernelExecInfo(a: P, b: U, c: P, d: P) -> Status;
    clGetKernelInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clGetKernelArgInfo(a: P, b: U, c: U, d: P, e: P, f: P) -> Status;
    clGetKernelWorkGroupInfo(a: P, b: P, c: U, d: P, e: P, f: P) -> Status;
    clGetKernelSubGroupInfo(a: P, b: P, c: U, d: P, e: P, f: P, g: P, h: P) -> Status;
    clWaitForEvents(a: U, b: P) -> Status;
    clGetEventInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clCreateUserEvent(a: P, b: P) -> Object;
    clRetainEvent(a: P) -> Status;
    clReleaseEvent(a: P) -> Status;
    clSetUserEventStatus(a: P, b: U) -> Status;
    clSetEventCallback(a: P, b: U, c: P, d: P) -> Status;
    clGetEventProfilingInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clFlush(a: P) -> Status;
    clFinish(a: P) -> Status;
    clEnqueueReadBuffer(a: P, b: P, c: U, d: P, e: P, f: P, g: U, h: P, i: P) -> Status;
    clEnqueueReadBufferRect(a: P, b: P, c: U, d: P, e: P, f: P, g: P, h: P, i: P, j: P, k: P, l: U, m: P, n: P) -> Status;
    clEnqueueWriteBuffer(a: P, b: P, c: U, d: P, e: P, f: P, g: U, h: P, i: P) -> Status;
    clEnqueueWriteBufferRect(a: P, b: P, c: U, d: P, e: P, f: P, g: P, h: P, i: P, j: P, k: P, l: U, m: P, n: P) -> Status;
    clEnqueueFillBuffer(a: P, b: P, c: P, d: P, e: P, f: P, g: U, h: P, i: P) -> Status;
    clEnqueueCopyBuffer(a: P, b: P, c: P, d: P, e: P, f: P, g: U, h: P, i: P) -> Status;
    clEnqueueCopyBufferRect(a: P, b: P, c: P, d: P, e: P, f: P, g: P, h: P, i: P, j: P, k: U, l: P, m: P) -> Status;
    clEnqueueReadImage(a: P, b: P, c: U, d: P, e: P, f: P, g: P, h: P, i: U, j: P, k: P) -> Status;
    clEnqueueWriteImage(a: P, b: P, c: U, d: P, e: P, f: P, g: P, h: P, i: U, j: P, k: P) -> Status;
    clEnqueueFillImage(a: P, b: P, c: P, d: P, e: P, f: U, g: P, h: P) -> Status;
    clEnqueueCopyImage(a: P, b: P, c: P, d: P, e: P, f: P, g: U, h: P, i: P) -> Status;
    clEnqueueCopyImageToBuffer(a: P, b: P, c: P, d: P, e: P, f: P, g: U, h: P, i: P) -> Status;
    clEnqueueCopyBufferToImage(a: P, b: P, c: P, d: P, e: P, f: P, g: U, h: P, i: P) -> Status;
    clEnqueueMapBuffer(a: P, b: P, c: U, d: P, e: P, f: P, g: U, h: P, i: P, j: P) -> Object;
    clEnqueueMapImage(a: P, b: P, c: U, d: P, e: P, f: P, g: P, h: P, i: U, j: P, k: P, l: P) -> Object;
    clEnqueueUnmapMemObject(a: P, b: P, c: P, d: U, e: P, f: P) -> Status;
    clEnqueueMigrateMemObjects(a: P, b: U, c: P, d: P, e: U, f: P, g: P) -> Status;
    clEnqueueNDRangeKernel(a: P, b: P, c: U, d: P, e: P, f: P, g: U, h: P, i: P) -> Status;
    clEnqueueMarkerWithWaitList(a: P, b: U, c: P, d: P) -> Status;
    clEnqueueBarrierWithWaitList(a: P, b: U, c: P, d: P) -> Status;
    clEnqueueSVMFree(a: P, b: U, c: P, d: P, e: P, f: U, g: P, h: P) -> Status;
    clEnqueueSVMMemcpy(a: P, b: U, c: P, d: P, e: P, f: U, g: P, h: P) -> Status;
    clEnqueueSVMMemFill(a: P, b: P, c: P, d: P, e: P, f: U, g: P, h: P) -> Status;
    clEnqueueSVMMap(a: P, b: U, c: P, d: P, e: P, f: U, g: P, h: P) -> Status;
    clEnqueueSVMUnmap(a: P, b: P, c: U, d: P, e: P) -> Status;
    clEnqueueSVMMigrateMem(a: P, b: U, c: P, d: P, e: P, f: U, g: P, h: P) -> Status;
    clGetKernelSuggestedLocalWorkSize(a: P, b: P, c: U, d: P, e: P, f: P) -> Status;
    clGetExtensionFunctionAddressForPlatform(a: P, b: P) -> Address;
    clCreateCommandQueue(a: P, b: P, c: P, d: P) -> Object;
    clCreateSampler(a: P, b: U, c: U, d: U, e: P) -> Object;
    clCreateFromGLBuffer(a: P, b: P, c: U, d: P) -> Object;
    clCreateFromGLTexture(a: P, b: P, c: U, d: U, e: U, f: P) -> Object;
    clCreateFromGLRenderbuffer(a: P, b: P, c: U, d: P) -> Object;
    clGetGLObjectInfo(a: P, b: P, c: P) -> Status;
    clGetGLTextureInfo(a: P, b: U, c: P, d: P, e: P) -> Status;
    clEnqueueAcquireGLObjects(a: P, b: U, c: P, d: U, e: P, f: P) -> Status;
    clEnqueueReleaseGLObjects(a: P, b: U, c: P, d: U, e: P, f: P) -> Status;

    // Extensions that a test can stand in for.
    clCreateProgramWithILKHR(a: P, b: P, c: P, d: P) -> Object;
    clGetGLContextInfoKHR(a: P, b: U, c: P, d: P, e: P) -> Status;
    clGetGLContextInfoAPPLE(a: P, b: P, c: U, d: P, e: P, f: P) -> Status;
    clCreateEventFromGLsyncKHR(a: P, b: P, c: P) -> Object;
    clCreateEventFromEGLSyncKHR(a: P, b: P, c: P, d: P) -> Object;
    clCreateSemaphoreWithPropertiesKHR(a: P, b: P, c: P) -> Object;
    clEnqueueWaitSemaphoresKHR(a: P, b: U, c: P, d: P, e: U, f: P, g: P) -> Status;
    clEnqueueSignalSemaphoresKHR(a: P, b: U, c: P, d: P, e: U, f: P, g: P) -> Status;
    clGetSemaphoreInfoKHR(a: P, b: U, c: P, d: P, e: P) -> Status;
    clRetainSemaphoreKHR(a: P) -> Status;
    clReleaseSemaphoreKHR(a: P) -> Status;
    clGetSemaphoreHandleForTypeKHR(a: P, b: P, c: U, d: P, e: P, f: P) -> Status;
    clTerminateContextKHR(a: P) -> Status;
    clImportMemoryARM(a: P, b: P, c: P, d: P, e: P, f: P) -> Object;
    clGetSupportedDX9MediaSurfaceFormatsINTEL(a: P, b: P, c: U, d: U, e: U, f: P, g: P) -> Status;
    clGetSupportedD3D10TextureFormatsINTEL(a: P, b: P, c: U, d: U, e: P, f: P) -> Status;
    clGetSupportedD3D11TextureFormatsINTEL(a: P, b: P, c: U, d: U, e: U, f: P, g: P) -> Status;
}
