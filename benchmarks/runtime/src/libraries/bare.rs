//! The C API, linked directly, with no events. It also has what an expert would add by hand.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};
use std::slice;

use ocl::ffi::*;

use super::{Library, source};
use crate::Result;

pub struct Bare {
    queue: Object,
    context: Object,
    device: cl_device_id,
}

/// A handle, and the function that releases it.
pub struct Object(
    *mut c_void,
    unsafe extern "system" fn(*mut c_void) -> cl_int,
);

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: it owns one reference.
        unsafe { self.1(self.0) };
    }
}

// SAFETY: OpenCL objects may move between threads.
unsafe impl Send for Object {}
// SAFETY: as for `Object`.
unsafe impl Send for Bare {}

fn ok(status: cl_int) -> Result {
    match status {
        CL_SUCCESS => Ok(()),
        _ => Err(format!("OpenCL error {status}").into()),
    }
}

/// `create!(clCreateX(..), clReleaseX)`: the call without its last argument, for the status.
macro_rules! create {
    ($function:ident($($argument:expr),*), $release:ident) => {{
        let mut status = 0;
        let raw = $function($($argument,)* &mut status);
        ok(status)?;
        Object(raw, $release)
    }};
}

impl Bare {
    /// Another queue in the same context.
    pub fn sibling(&self) -> Result<Self> {
        // SAFETY: the context is live, and the new reference is ours.
        unsafe { ok(clRetainContext(self.context.0))? };
        Self::with_queue(Object(self.context.0, clReleaseContext), self.device)
    }

    fn with_queue(context: Object, device: cl_device_id) -> Result<Self> {
        // SAFETY: the context is live and holds the device.
        let queue = unsafe {
            create!(
                clCreateCommandQueue(context.0, device, 0),
                clReleaseCommandQueue
            )
        };
        Ok(Self {
            queue,
            context,
            device,
        })
    }

    fn allocate(&self, flags: cl_mem_flags, len: usize) -> Result<Object> {
        // SAFETY: the context is live, and there is no host pointer.
        Ok(unsafe {
            create!(
                clCreateBuffer(self.context.0, flags, len * 4, null_mut()),
                clReleaseMemObject
            )
        })
    }

    /// Lends `work` a zeroed, mapped `CL_MEM_ALLOC_HOST_PTR` buffer.
    pub fn with_pinned(&self, len: usize, work: impl FnOnce(&mut [f32]) -> Result) -> Result {
        let memory = self.allocate(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, len)?;
        let (queue, flags, mut status) = (self.queue.0, CL_MAP_READ | CL_MAP_WRITE, 0);
        // SAFETY: the map blocks and covers `len` floats, which are lent only until the unmap.
        unsafe {
            let host = clEnqueueMapBuffer(
                queue,
                memory.0,
                CL_TRUE,
                flags,
                0,
                len * 4,
                0,
                null(),
                null_mut(),
                &mut status,
            );
            ok(status)?;
            host.cast::<f32>().write_bytes(0, len);
            work(slice::from_raw_parts_mut(host.cast(), len))?;
            ok(clEnqueueUnmapMemObject(
                queue,
                memory.0,
                host,
                0,
                null(),
                null_mut(),
            ))?;
        }
        self.finish()
    }

    /// As [`Library::saxpy`], rounded up to groups of `group` if that is given.
    #[inline]
    pub fn saxpy_in(
        &self,
        kernel: &Object,
        y: &Object,
        x: &Object,
        n: usize,
        group: Option<usize>,
    ) -> Result {
        let global = group.map_or(n, |group| n.next_multiple_of(group));
        let local = group.as_ref().map_or(null(), std::ptr::from_ref);
        let (a, n, handle) = (2.0f32, n as u32, size_of::<cl_mem>());
        // SAFETY: the arguments match, and the benchmark's buffers hold `n` elements.
        unsafe {
            ok(clSetKernelArg(kernel.0, 0, handle, (&raw const y.0).cast()))?;
            ok(clSetKernelArg(kernel.0, 1, handle, (&raw const x.0).cast()))?;
            ok(clSetKernelArg(kernel.0, 2, 4, (&raw const a).cast()))?;
            ok(clSetKernelArg(kernel.0, 3, 4, (&raw const n).cast()))?;
            ok(clEnqueueNDRangeKernel(
                self.queue.0,
                kernel.0,
                1,
                null(),
                &global,
                local,
                0,
                null(),
                null_mut(),
            ))
        }
    }

    /// The driver's binary of saxpy.
    pub fn binary(&self) -> Result<Vec<u8>> {
        let (program, mut size) = (self.program(0)?, 0usize);
        let word = size_of::<usize>();
        // SAFETY: the program has one device, so each answer is one word, and the binary fits.
        unsafe {
            ok(clGetProgramInfo(
                program.0,
                CL_PROGRAM_BINARY_SIZES,
                word,
                (&raw mut size).cast(),
                null_mut(),
            ))?;
            let mut binary = vec![0; size];
            let mut place = binary.as_mut_ptr();
            ok(clGetProgramInfo(
                program.0,
                CL_PROGRAM_BINARIES,
                word,
                (&raw mut place).cast(),
                null_mut(),
            ))?;
            Ok(binary)
        }
    }

    /// Builds saxpy from what [`binary`](Self::binary) gave.
    pub fn load(&self, binary: &[u8]) -> Result<Object> {
        // SAFETY: each list has one entry, and the binary is this driver's.
        let program = unsafe {
            create!(
                clCreateProgramWithBinary(
                    self.context.0,
                    1,
                    &self.device,
                    &binary.len(),
                    &binary.as_ptr(),
                    null_mut()
                ),
                clReleaseProgram
            )
        };
        kernel(&built(program)?)
    }

    fn program(&self, salt: u32) -> Result<Object> {
        let source = CString::new(source(salt))?;
        // SAFETY: the list is one C string.
        built(unsafe {
            create!(
                clCreateProgramWithSource(self.context.0, 1, &source.as_ptr(), null()),
                clReleaseProgram
            )
        })
    }
}

fn built(program: Object) -> Result<Object> {
    // SAFETY: the program is live, and with no callback the call blocks.
    ok(unsafe { clBuildProgram(program.0, 0, null(), c"".as_ptr(), None, null_mut()) })?;
    Ok(program)
}

fn kernel(program: &Object) -> Result<Object> {
    // SAFETY: the program is live, and the name is a C string.
    Ok(unsafe {
        create!(
            clCreateKernel(program.0, c"saxpy".as_ptr()),
            clReleaseKernel
        )
    })
}

impl Library for Bare {
    const NAME: &str = "C";
    type Buffer = Object;
    type Kernel = Object;

    fn open(device: &cl_runtime::Device) -> Result<Self> {
        let device = device.as_raw();
        // SAFETY: the list is one live device.
        let context = unsafe {
            create!(
                clCreateContext(null(), 1, &device, None, null_mut()),
                clReleaseContext
            )
        };
        Self::with_queue(context, device)
    }

    fn build(&self, salt: u32) -> Result<Object> {
        kernel(&self.program(salt)?)
    }

    fn upload(&self, data: &[f32]) -> Result<Object> {
        let mut buffer = self.allocate(CL_MEM_READ_WRITE, data.len())?;
        self.write(&mut buffer, data)?;
        Ok(buffer)
    }

    fn zeros(&self, len: usize) -> Result<Object> {
        let (buffer, zero) = (self.allocate(CL_MEM_READ_WRITE, len)?, 0.0f32);
        // SAFETY: the buffer holds `len` floats, and the driver copies the pattern.
        ok(unsafe {
            clEnqueueFillBuffer(
                self.queue.0,
                buffer.0,
                (&raw const zero).cast(),
                4,
                0,
                len * 4,
                0,
                null(),
                null_mut(),
            )
        })?;
        Ok(buffer)
    }

    fn write(&self, buffer: &mut Object, data: &[f32]) -> Result {
        let (bytes, host) = (size_of_val(data), data.as_ptr().cast());
        // SAFETY: the write blocks, and the driver checks its length.
        ok(unsafe {
            clEnqueueWriteBuffer(
                self.queue.0,
                buffer.0,
                CL_TRUE,
                0,
                bytes,
                host,
                0,
                null(),
                null_mut(),
            )
        })
    }

    fn read(&self, buffer: &Object, out: &mut [f32]) -> Result {
        let (bytes, host) = (size_of_val(out), out.as_mut_ptr().cast());
        // SAFETY: the read blocks, and the driver checks its length.
        ok(unsafe {
            clEnqueueReadBuffer(
                self.queue.0,
                buffer.0,
                CL_TRUE,
                0,
                bytes,
                host,
                0,
                null(),
                null_mut(),
            )
        })
    }

    fn saxpy(&self, kernel: &Object, y: &mut Object, x: &Object, n: usize) -> Result {
        self.saxpy_in(kernel, y, x, n, None)
    }

    fn finish(&self) -> Result {
        // SAFETY: the queue is live.
        ok(unsafe { clFinish(self.queue.0) })
    }
}
