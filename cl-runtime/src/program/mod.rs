//! Programs that are chosen at run time. Generated modules build on these too.

pub(crate) mod log;
mod options;

use std::ffi::c_void;
use std::sync::Arc;
use std::{fmt, ptr};

use opencl_sys as sys;

pub use options::BuildOptions;

use crate::driver::info::query;
use crate::driver::{Handle, Kind, c_string, call, create, non_null};
use crate::{Context, Device, Error, ErrorKind, Result};

/// Kernels that are built for some devices of a context. Clones are the same program.
#[derive(Clone)]
pub struct Program(Arc<Inner>);

struct Inner {
    handle: Handle,
    devices: Vec<Device>,
    context: Context,
}

/// A build that the driver refused.
pub(crate) struct BuildFailure {
    pub(crate) error: Error,
    /// Each device whose build failed, with its log, which may be blank.
    pub(crate) logs: Vec<(Device, String)>,
}

impl Program {
    /// Builds OpenCL C for every device of `context`.
    pub fn from_source(context: &Context, source: &str, options: &BuildOptions) -> Result<Self> {
        let flags = format!("-cl-kernel-arg-info {}", options.flags());
        Self::build_source(context, source, &flags).map_err(|failure| {
            failure.into_error(|log| {
                log::relocate(log, |line, column| {
                    Some(format!("<source>:{line}:{column}"))
                })
            })
        })
    }

    /// Wraps a built `cl_program`. The caller keeps its own reference.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a live program of the loaded OpenCL library. It
    /// must not be built again.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        let raw = non_null("program", raw)?;
        // SAFETY: the caller vouches for `raw`, which keeps its context alive.
        unsafe {
            let ask = |key| query!(clGetProgramInfo(raw, key));
            let context = Context::from_raw(ask(sys::CL_PROGRAM_CONTEXT).handle()?)?;
            Ok(Self(Arc::new(Inner {
                handle: Handle::retain(context.raw(), Kind::Program, raw)?,
                devices: context.devices().to_vec(),
                context,
            })))
        }
    }

    /// Builds `source` with the compiler's `flags`, leaving the logs of a failure to the caller.
    pub(crate) fn build_source(
        context: &Context,
        source: &str,
        flags: &str,
    ) -> Result<Self, BuildFailure> {
        // Some drivers crash on an empty source.
        let source = c_string("the source", if source.is_empty() { "\n" } else { source })?;
        // SAFETY: the context is live, the list is one C string, and the new program is ours.
        let handle = unsafe {
            let raw = create!(clCreateProgramWithSource(
                context.as_raw(),
                1,
                &source.as_ptr(),
                ptr::null()
            ))?;
            Handle::own(context.raw(), Kind::Program, raw)
        };
        let program = Self(Arc::new(Inner {
            handle,
            devices: context.devices().to_vec(),
            context: context.clone(),
        }));
        program.build(flags)?;
        Ok(program)
    }

    fn build(&self, flags: &str) -> Result<(), BuildFailure> {
        let flags = c_string("the build options", flags)?;
        // SAFETY: the program is live, the options are a C string, and with no callback the call blocks.
        let built = unsafe {
            call!(clBuildProgram(
                self.as_raw(),
                0,
                ptr::null(),
                flags.as_ptr(),
                None,
                ptr::null_mut()
            ))
        };
        built.map_err(|error| self.failure(error))
    }

    /// Collects the logs, whatever the error code: drivers differ in which they give.
    fn failure(&self, error: Error) -> BuildFailure {
        let failed = self.devices().iter().filter(|device| {
            // SAFETY: both objects are live.
            let status = unsafe {
                query!(clGetProgramBuildInfo(
                    self.as_raw(),
                    device.as_raw(),
                    sys::CL_PROGRAM_BUILD_STATUS
                ))
            };
            status.value().ok() != Some(sys::CL_BUILD_SUCCESS)
        });
        BuildFailure {
            error,
            logs: failed
                .map(|device| (device.clone(), self.build_log(device).unwrap_or_default()))
                .collect(),
        }
    }

    /// What the compiler said for `device`, such as warnings.
    pub fn build_log(&self, device: &Device) -> Result<String> {
        self.context().index_of(device)?;
        // SAFETY: both objects are live.
        unsafe {
            query!(clGetProgramBuildInfo(
                self.as_raw(),
                device.as_raw(),
                sys::CL_PROGRAM_BUILD_LOG
            ))
        }
        .text()
    }

    /// The names of its kernels.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        // SAFETY: the program is live, and this key does not read the answer's place.
        unsafe {
            query!(clGetProgramInfo(
                self.as_raw(),
                sys::CL_PROGRAM_KERNEL_NAMES
            ))
        }
        .words()
    }

    /// The `cl_program`, valid while `self` lives.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.handle.raw()
    }

    /// The context that it belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// The devices that it is built for.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }
}

impl BuildFailure {
    /// The error to show, with each log passed through `rewrite`.
    pub(crate) fn into_error(self, rewrite: impl Fn(&str) -> String) -> Error {
        if self.logs.is_empty() {
            return self.error;
        }
        let report = |(device, log): &(Device, String)| match log.as_str() {
            "" => format!(
                "the build failed on {} with no log: {}",
                device.name(),
                self.error
            ),
            log => format!("the build failed on {}:\n{}", device.name(), rewrite(log)),
        };
        let message = self.logs.iter().map(report).collect::<Vec<_>>().join("\n");
        Error::new(ErrorKind::Build, message).with_status(self.error.status())
    }
}

impl From<Error> for BuildFailure {
    fn from(error: Error) -> Self {
        Self {
            error,
            logs: Vec::new(),
        }
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("handle", &self.0.handle)
            .field("devices", &self.devices())
            .finish()
    }
}
