//! Programs and kernels.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Arc;

use opencl_sys as sys;

use super::context::RawContext;
use super::handle::{Handle, Kind, Raw};
use super::info::{Ask, Query, query};
use super::platform::{DeviceId, raw_devices};
use super::table::{call, create, created, invoke, start};
use crate::error::{Error, Result, refuse};

/// `text` as a C string; `what` names it in the error.
pub(crate) fn c_string(what: &str, text: &str) -> Result<CString> {
    match CString::new(text) {
        Ok(text) => Ok(text),
        Err(nul) => refuse!(
            InvalidInput,
            "{what} contains a NUL at byte {}",
            nul.nul_position()
        ),
    }
}

/// What a kernel is given for one parameter.
#[derive(Clone, Copy)]
pub(crate) enum Setting<'a> {
    Bytes(&'a [u8]),
    /// A memory object or a sampler, or null.
    Object(Option<&'a Handle>),
    /// This many bytes of local memory.
    Local(usize),
}

impl RawContext {
    pub(crate) fn create_program(self: &Arc<Self>, source: &CStr) -> Result<Handle> {
        // SAFETY: the context is live, the list is one C string, and the new program is ours.
        unsafe {
            self.own(
                Kind::Program,
                create!(clCreateProgramWithSource(
                    self.raw(),
                    1,
                    &source.as_ptr(),
                    ptr::null()
                )),
            )
        }
    }

    /// # Safety
    ///
    /// Each of `binaries` must be one that the driver made for the device at its place.
    pub(crate) unsafe fn create_program_from_binaries(
        self: &Arc<Self>,
        devices: &[DeviceId],
        binaries: &[&[u8]],
    ) -> Result<Handle> {
        assert_eq!(devices.len(), binaries.len());
        let devices = raw_devices(devices);
        let lengths: Vec<_> = binaries.iter().map(|binary| binary.len()).collect();
        let starts: Vec<_> = binaries.iter().map(|binary| binary.as_ptr()).collect();
        // SAFETY: the three lists have one entry for each live device, the caller vouches for the
        // binaries, and the new program is ours.
        unsafe {
            let raw = create!(clCreateProgramWithBinary(
                self.raw(),
                devices.len() as u32,
                devices.as_ptr(),
                lengths.as_ptr(),
                starts.as_ptr(),
                ptr::null_mut()
            ));
            self.own(Kind::Program, raw)
        }
    }

    /// # Safety
    ///
    /// `module` must be valid SPIR-V that the context's devices take.
    pub(crate) unsafe fn create_program_from_spirv(
        self: &Arc<Self>,
        module: &[u32],
    ) -> Result<Handle> {
        // SAFETY: the context is live, the caller vouches for the module, and the new program is ours.
        unsafe {
            self.own(
                Kind::Program,
                create!(clCreateProgramWithIL(
                    self.raw(),
                    module.as_ptr().cast(),
                    size_of_val(module)
                )),
            )
        }
    }

    pub(crate) fn create_built_in_program(
        self: &Arc<Self>,
        devices: &[DeviceId],
        names: &CStr,
    ) -> Result<Handle> {
        let devices = raw_devices(devices);
        // SAFETY: all the objects are live, the names are a C string, and the new program is ours.
        unsafe {
            self.own(
                Kind::Program,
                create!(clCreateProgramWithBuiltInKernels(
                    self.raw(),
                    devices.len() as u32,
                    devices.as_ptr(),
                    names.as_ptr()
                )),
            )
        }
    }

    /// A link that fails may give a program too, for its log.
    pub(crate) fn link(
        self: &Arc<Self>,
        devices: &[DeviceId],
        flags: Option<&CStr>,
        parts: &[&Handle],
    ) -> Result<Handle, (Error, Option<Handle>)> {
        let (devices, flags) = (
            raw_devices(devices),
            flags.map_or(ptr::null(), CStr::as_ptr),
        );
        let parts: Vec<_> = parts.iter().map(|part| part.of(Kind::Program)).collect();
        let (none, mut status) = (ptr::null_mut(), 0);
        // SAFETY: all the objects are live, with no callback the call blocks, and the new program is ours.
        unsafe {
            let raw = invoke!(clLinkProgram(
                self.raw(),
                devices.len() as u32,
                devices.as_ptr(),
                flags,
                parts.len() as u32,
                parts.as_ptr(),
                none,
                none,
                &raw mut status
            ))
            .map_err(|error| (error, None))?;
            let own = |raw| Handle::own(self, Kind::Program, raw);
            (created("clLinkProgram", status, raw).map(own))
                .map_err(|error| (error, (!raw.is_null()).then(|| own(raw))))
        }
    }
}

impl Handle {
    pub(crate) fn build(&self, devices: &[DeviceId], flags: &CStr) -> Result<()> {
        let (devices, none) = (raw_devices(devices), ptr::null_mut());
        // SAFETY: all the objects are live, the flags are a C string, and with no callback the call blocks.
        unsafe {
            call!(clBuildProgram(
                self.of(Kind::Program),
                devices.len() as u32,
                devices.as_ptr(),
                flags.as_ptr(),
                none,
                none
            ))
        }
    }

    /// `headers` are programs, each with the name by which it is included.
    pub(crate) fn compile(
        &self,
        devices: &[DeviceId],
        flags: &CStr,
        headers: &[(CString, &Self)],
    ) -> Result<()> {
        let (devices, none) = (raw_devices(devices), ptr::null_mut());
        let (names, headers): (Vec<_>, Vec<_>) = (headers.iter())
            .map(|(name, header)| (name.as_ptr(), header.of(Kind::Program)))
            .unzip();
        // SAFETY: as for `build`, and each header has a C string for a name.
        unsafe {
            call!(clCompileProgram(
                self.of(Kind::Program),
                devices.len() as u32,
                devices.as_ptr(),
                flags.as_ptr(),
                headers.len() as u32,
                start(&headers),
                start(&names),
                none,
                none
            ))
        }
    }

    pub(crate) fn specialize(&self, id: u32, value: &[u8]) -> Result<()> {
        // SAFETY: the program is live, and the driver copies the value's bytes.
        unsafe {
            call!(clSetProgramSpecializationConstant(
                self.of(Kind::Program),
                id,
                value.len(),
                value.as_ptr().cast()
            ))
        }
    }

    pub(crate) fn build_info(&self, device: &DeviceId, key: u32) -> Query<impl Ask> {
        // SAFETY: the query borrows both objects, and no build key reads the answer's place.
        unsafe {
            query!(clGetProgramBuildInfo(
                self.of(Kind::Program),
                device.raw(),
                key
            ))
        }
    }

    /// Fills `binaries`. The driver lists `devices` devices for this program.
    ///
    /// # Safety
    ///
    /// Each must have the size that the driver reports, and the program must not be built meanwhile.
    pub(crate) unsafe fn read_binaries(
        &self,
        binaries: &mut [Vec<u8>],
        devices: usize,
    ) -> Result<()> {
        let place = |binary: &mut Vec<u8>| match binary.len() {
            0 => ptr::null_mut(),
            _ => binary.as_mut_ptr(),
        };
        let mut places: Vec<*mut u8> = binaries.iter_mut().map(place).collect();
        places.resize(places.len().max(devices), ptr::null_mut());
        let (key, bytes) = (sys::CL_PROGRAM_BINARIES, size_of_val(&*places));
        // SAFETY: the program is live, and each place is null or has room for its binary.
        unsafe {
            call!(clGetProgramInfo(
                self.of(Kind::Program),
                key,
                bytes,
                places.as_mut_ptr().cast(),
                ptr::null_mut()
            ))
        }
    }

    pub(crate) fn create_kernel(&self, name: &CStr) -> Result<Self> {
        // SAFETY: the program is live, the name is a C string, and the new kernel is ours.
        unsafe {
            (self.context()).own(
                Kind::Kernel,
                create!(clCreateKernel(self.of(Kind::Program), name.as_ptr())),
            )
        }
    }

    pub(crate) fn argument_info(&self, index: u32, key: u32) -> Query<impl Ask> {
        // SAFETY: the query borrows `self`, and no argument key reads the answer's place.
        unsafe { query!(clGetKernelArgInfo(self.of(Kind::Kernel), index, key)) }
    }

    pub(crate) fn group_info(&self, device: &DeviceId, key: u32) -> Query<impl Ask> {
        // SAFETY: the query borrows both objects, and no such key reads the answer's place.
        unsafe {
            query!(clGetKernelWorkGroupInfo(
                self.of(Kind::Kernel),
                device.raw(),
                key
            ))
        }
    }

    /// # Safety
    ///
    /// No other thread may use this kernel, and `setting` must have the type of the parameter at `index`.
    #[inline]
    pub(crate) unsafe fn set_argument(&self, index: usize, setting: Setting<'_>) -> Result<()> {
        let object: Raw;
        let (size, value) = match setting {
            Setting::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Setting::Local(bytes) => (bytes, ptr::null()),
            Setting::Object(handle) => {
                object = handle.map_or(ptr::null_mut(), Self::raw);
                (size_of::<Raw>(), (&raw const object).cast())
            }
        };
        // SAFETY: `value` is null or points to `size` bytes, which the driver copies.
        unsafe {
            call!(clSetKernelArg(
                self.of(Kind::Kernel),
                index as u32,
                size,
                value
            ))
        }
    }

    /// Lists the shared memory that this kernel may reach by pointers.
    ///
    /// # Safety
    ///
    /// No other thread may use this kernel, and each address must be in live shared memory.
    pub(crate) unsafe fn list_shared_memory(&self, addresses: &[usize]) -> Result<()> {
        let (key, bytes) = (sys::CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(addresses));
        // SAFETY: the driver copies the list, and the caller vouches for the rest.
        unsafe {
            call!(clSetKernelExecInfo(
                self.of(Kind::Kernel),
                key,
                bytes,
                start(addresses).cast()
            ))
        }
    }
}
