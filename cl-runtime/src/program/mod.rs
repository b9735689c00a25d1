//! Programs that are chosen at run time. Generated modules build on these too.

pub(crate) mod arguments;
pub(crate) mod builder;
pub(crate) mod cache;
pub(crate) mod define;
pub(crate) mod hazard;
pub(crate) mod limits;
pub(crate) mod link;
pub(crate) mod listing;
pub(crate) mod load;
pub(crate) mod log;
pub(crate) mod macros;
pub(crate) mod object;
pub(crate) mod options;
pub(crate) mod text;

use std::any::Any;
use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use opencl_sys as sys;

use arguments::ArgInfo;
use builder::ProgramBuilder;
use cache::Launches;
use limits::KernelLimits;
use log::Given;
use macros::MARKER;
use object::{BuildFailure, ProgramObject};
use options::BuildOptions;
use text::Text;

use crate::device::Device;
use crate::device::version::Version;
use crate::driver::failure::Failure;
use crate::driver::handle::{Handle, Kind};
use crate::driver::program::c_string;
use crate::error::message::BuildMessage;
use crate::error::{Result, refuse};
use crate::exec::context::Context;

/// What a driver that renames its built-in functions puts before their names.
const RENAMED: &str = "_cl_";

/// Kernels that are built for some devices of a context. Clones are the same program.
///
/// Launch them through [`Kernel`](crate::Kernel). Source that is known at compile time is better
/// given to `#[kernels]`, where a wrong argument is a compile error.
#[derive(Clone)]
pub struct Program(Arc<ProgramObject>);

impl Program {
    /// Builds OpenCL C for every device of `context`.
    pub fn from_source(context: &Context, source: &str, options: &BuildOptions) -> Result<Self> {
        Self::from_sources(context, &[source], options)
    }

    /// Builds several texts of OpenCL C, joined in order, for every device of `context`.
    pub fn from_sources(
        context: &Context,
        sources: &[impl AsRef<str>],
        options: &BuildOptions,
    ) -> Result<Self> {
        let builder = Self::builder(context).options(options);
        let add = |builder: ProgramBuilder, source| builder.source(AsRef::as_ref(source));
        sources.iter().fold(builder, add).build()
    }

    /// Starts a program with macros, headers, a language version or a choice of devices.
    pub fn builder(context: &Context) -> ProgramBuilder {
        ProgramBuilder::new(context)
    }

    /// Builds `source` with the compiler's `flags`, or loads it from the cache. The logs of a
    /// failure are left to the caller.
    pub(crate) fn build_source(
        context: &Context,
        devices: &[Device],
        source: &str,
        flags: &str,
        launches: Launches,
    ) -> Result<Self, BuildFailure> {
        cache::build(context, devices, source, flags, launches)
    }

    /// Notes what the compiler was given for a program that is new.
    pub(crate) fn with_given(mut self, given: Given) -> Self {
        self.fresh().given = given;
        self
    }

    /// Notes the OpenCL C of a program that is new, or why the front end cannot read it.
    pub(crate) fn with_text(mut self, text: Result<Arc<Text>, String>) -> Self {
        self.fresh().text = text;
        self
    }

    fn fresh(&mut self) -> &mut ProgramObject {
        Arc::get_mut(&mut self.0).expect("a new program has no clone")
    }

    /// What `make` made of its OpenCL C when first asked, or why the front end cannot read that.
    pub(crate) fn made_of_text<T: Any + Send + Sync>(
        &self,
        make: impl Fn(&Arc<Text>) -> T,
    ) -> Result<&T, &str> {
        let text = self.0.text.as_ref().map_err(String::as_str)?;
        Ok(self.0.attachments.get_or_make(|| make(text)))
    }

    /// The driver's program, built now if the cache had put that off.
    fn built(&self) -> Result<&ProgramObject> {
        if let Some(postponed) = self.0.postponed() {
            let build = || (self.0.run_compiler(&postponed.flags)).map_err(BuildFailure::verbatim);
            postponed.built.get_or_make(build)?;
        }
        Ok(&self.0)
    }

    /// The limits of the kernel `name` on each device, if they are known without building. If there
    /// is no such kernel, that is [`Failure::NoSuchKernel`](crate::driver::failure::Failure).
    pub(crate) fn remembered_limits(&self, name: &str) -> Result<Option<&[KernelLimits]>> {
        let Some(postponed) = self.0.postponed() else {
            return Ok(None);
        };
        match postponed.kernels.get(name) {
            Some(limits) => Ok(Some(limits)),
            None => c_string("the kernel's name", name)
                .and(Err(Failure::NoSuchKernel.of("clCreateKernel"))),
        }
    }

    /// The parameters of the kernel `name`, if the cache has kept them.
    pub(crate) fn remembered_arguments(&self, name: &str) -> Option<&[ArgInfo]> {
        Some(self.0.origin.as_ref()?.arguments.get(name)?)
    }

    /// The attributes of the kernel `name`, if the cache has kept them.
    pub(crate) fn remembered_attributes(&self, name: &str) -> Option<&str> {
        Some(self.0.origin.as_ref()?.attributes.get(name)?)
    }

    /// What the driver may call the user's `name` instead.
    pub(crate) fn renamed(&self, name: &str) -> Option<String> {
        let renamed = format!("{RENAMED}{name}");
        (self.users_name(&renamed) == name).then_some(renamed)
    }

    /// The user's name for a kernel or a parameter that the driver calls `name`.
    pub(crate) fn users_name<'a>(&self, name: &'a str) -> &'a str {
        let is_renamed = |_: &&str| {
            self.context().platform().quirks().renames_built_ins
                && !self.0.given.listing.text().contains(name)
        };
        name.strip_prefix(RENAMED)
            .filter(is_renamed)
            .unwrap_or(name)
    }

    /// Creates the kernel `name`. If there is none, that is [`Failure::NoSuchKernel`](crate::driver::failure::Failure).
    pub(crate) fn create_kernel(&self, name: &str) -> Result<Handle> {
        let c_name = c_string("the kernel's name", name)?;
        (self.built()?.handle.create_kernel(&c_name))
            .map_err(|error| error.about(format_args!("kernel `{name}`")))
    }

    /// Refuses to have the driver compile the kernel `name` where that would end the process.
    #[inline]
    pub(crate) fn check_compilable(&self, name: &str) -> Result<()> {
        /// A file's name has 255 bytes at most, and this one ends in `.so.o`.
        const LONGEST: usize = 250;
        if name.len() > LONGEST && self.context().platform().quirks().names_files_after_kernels {
            refuse!(
                TooLarge,
                "the name of kernel `{name}` has {} characters, but this driver allows {LONGEST}",
                name.len()
            );
        }
        Ok(())
    }

    /// Wraps a `cl_program` that is built. The caller keeps its own reference.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a live program of the loaded OpenCL library. It
    /// must not be built again.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let object = unsafe { adopt(raw) }?;
        let (device, key) = (object.devices[0].id(), sys::CL_PROGRAM_BINARY_TYPE);
        let kind = object.handle.build_info(device, key).value()?;
        if let sys::CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT | sys::CL_PROGRAM_BINARY_TYPE_LIBRARY =
            kind
        {
            refuse!(
                InvalidInput,
                "this program is compiled but not linked; link it, or adopt it with `CompiledProgram::from_raw`"
            );
        }
        Ok(Self(Arc::new(object)))
    }

    /// The `cl_program`, valid while `self` lives.
    pub fn as_raw(&self) -> *mut c_void {
        if let Err(error) = self.built() {
            tracing::warn!(%error, "a program's handle is given out unbuilt");
        }
        self.0.handle.raw()
    }

    /// The `cl_program` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        self.built()?.handle.retain_raw()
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

    /// The names of its kernels.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let symbols = self.kernel_symbols()?;
        let users = symbols.iter().filter(|symbol| *symbol != MARKER);
        Ok(users.map(|symbol| self.users_name(symbol).into()).collect())
    }

    /// The driver's names for its kernels, ours among them.
    fn kernel_symbols(&self) -> Result<Vec<String>> {
        if let Some(postponed) = self.0.postponed() {
            return Ok(postponed.names.clone());
        }
        match self
            .0
            .handle
            .info(sys::CL_PROGRAM_NUM_KERNELS)
            .value::<usize>()
        {
            // Intel's runtime makes no executable of a source without kernels.
            Err(error) if error.is(Failure::NoExecutable) => Ok(Vec::new()),
            // NVIDIA's driver crashes when asked for the names of no kernels.
            Ok(0) => Ok(Vec::new()),
            count => count.and_then(|_| self.0.handle.info(sys::CL_PROGRAM_KERNEL_NAMES).words()),
        }
    }

    /// What the compiler said for `device`, such as warnings, with places in your own texts.
    pub fn build_log(&self, device: &Device) -> Result<String> {
        Ok(self.0.read_log(device)?.text)
    }

    /// [`build_log`](Self::build_log) as data.
    pub fn build_messages(&self, device: &Device) -> Result<Vec<BuildMessage>> {
        Ok(self.0.read_log(device)?.messages)
    }

    /// The options that the driver says it was built with for `device`.
    pub fn build_flags(&self, device: &Device) -> Result<String> {
        self.0.require_device(device)?;
        let place = self.devices().iter().position(|own| own == device);
        if let (Some(origin), Some(place)) = (&self.0.origin, place) {
            return Ok(origin.flags[place].clone());
        }
        self.built()?
            .handle
            .build_info(device.id(), sys::CL_PROGRAM_BUILD_OPTIONS)
            .text()
    }

    /// What [`from_binaries`](Self::from_binaries) takes to load it on `device` again.
    pub fn binary(&self, device: &Device) -> Result<Vec<u8>> {
        (self.kernel_names()?.iter()).try_for_each(|name| self.check_compilable(name))?;
        self.built()?.binary(device)
    }

    /// The text that the driver was given: your macros and source, with the headers inlined and some
    /// lines of ours. It may have none for a program that is made in another way.
    pub fn source(&self) -> Result<Option<String>> {
        if let Some(source) = self.0.given.source() {
            return Ok(Some(source.trim().into()));
        }
        let source = self.0.handle.info(sys::CL_PROGRAM_SOURCE).text()?;
        Ok(Some(source).filter(|source| !source.is_empty()))
    }

    /// The SPIR-V that it was made from, if any.
    pub fn spirv(&self) -> Result<Option<Vec<u8>>> {
        let device = &self.devices()[0];
        if device.version() < Version::new(2, 1) && !device.has_extension("cl_khr_il_program") {
            return Ok(None);
        }
        let module: Vec<u8> = self.0.handle.info(sys::CL_PROGRAM_IL).list()?;
        // Some drivers answer with a lone NUL.
        Ok(Some(module).filter(|module| module.len() > 1))
    }

    /// The driver's reference count, for finding leaks. Clones of a `Program` count as one.
    pub fn reference_count(&self) -> Result<u32> {
        self.0.handle.info(sys::CL_PROGRAM_REFERENCE_COUNT).value()
    }
}

/// Retains a program, and finds the devices that it is built or compiled for.
///
/// # Safety
///
/// `raw` must be null or a live program.
unsafe fn adopt(raw: *mut c_void) -> Result<ProgramObject> {
    // SAFETY: the caller's promise is the same.
    let (context, handle) = unsafe { Context::adopt("program", Kind::Program, raw) }?;
    let mut object = ProgramObject::new(&context, &[], handle);
    for device in object.context.devices() {
        if object.is_built_for(device)? {
            object.devices.push(device.clone());
        }
    }
    if object.devices.is_empty() {
        refuse!(
            InvalidInput,
            "cannot adopt a program that is not built for any device"
        );
    }
    Ok(object)
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        self.0.handle.raw() == other.0.handle.raw()
    }
}

impl Eq for Program {}

/// So that code can take this or a generated program alike.
impl AsRef<Self> for Program {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.describe("Program", f)
    }
}
