//! Programs that do not come as source: binaries, SPIR, SPIR-V and a device's built-in kernels.

use std::sync::Arc;

use bytemuck::Pod;
use opencl_sys as sys;

use super::Program;
use super::object::{BuildFailure, ProgramObject, check_devices};
use super::options::BuildOptions;
use crate::device::version::Version;
use crate::device::{Device, ids};
use crate::driver::program::c_string;
use crate::driver::{extension, info};
use crate::error::{Result, refuse};
use crate::exec::context::Context;

/// The value of one specialization constant of a SPIR-V module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SpecConstant {
    id: u32,
    value: Box<[u8]>,
}

impl SpecConstant {
    /// Gives the constant whose `SpecId` is `id` a number of the same size.
    pub fn new<T: Pod>(id: u32, value: T) -> Self {
        Self {
            id,
            value: bytemuck::bytes_of(&value).into(),
        }
    }

    /// Gives the Boolean constant whose `SpecId` is `id` a value.
    pub fn flag(id: u32, value: bool) -> Self {
        Self::new(id, u8::from(value))
    }
}

impl Program {
    /// Loads a binary for each listed device, and builds the program for those.
    ///
    /// # Safety
    ///
    /// Each binary must be, unchanged, one that [`binary`](Self::binary) or the vendor's tools made
    /// for its device's driver. Drivers check little of a binary, and may run it in this process.
    pub unsafe fn from_binaries(
        context: &Context,
        binaries: &[(&Device, &[u8])],
        options: &BuildOptions,
    ) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        unsafe { Self::load_binaries(context, binaries, &options.flags()) }
    }

    /// # Safety
    ///
    /// As for [`from_binaries`](Self::from_binaries).
    pub(crate) unsafe fn load_binaries(
        context: &Context,
        binaries: &[(&Device, &[u8])],
        flags: &str,
    ) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let object = unsafe { ProgramObject::with_binaries(context, binaries) }?;
        object.build(flags).map_err(BuildFailure::verbatim)
    }

    /// Builds SPIR 1.2, which is LLVM bitcode, for every device of `context`. Needs `cl_khr_spir`.
    ///
    /// # Safety
    ///
    /// `module` must be valid SPIR for the devices' address width: drivers do not validate it.
    pub unsafe fn from_spir(
        context: &Context,
        module: &[u8],
        options: &BuildOptions,
    ) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        unsafe { Self::from_spir_for(context, context.devices(), module, options) }
    }

    /// [`from_spir`](Self::from_spir) for some of the devices of `context`. Only those need the
    /// extension.
    ///
    /// # Safety
    ///
    /// As for `from_spir`.
    pub unsafe fn from_spir_for(
        context: &Context,
        devices: &[Device],
        module: &[u8],
        options: &BuildOptions,
    ) -> Result<Self> {
        for device in devices {
            device.require_extension("cl_khr_spir")?;
        }
        let (bare, wrapped) = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b");
        if !(module.starts_with(bare) || module.starts_with(wrapped)) {
            refuse!(
                InvalidInput,
                "this is not SPIR: it does not start as LLVM bitcode does"
            );
        }
        let binaries: Vec<_> = devices.iter().map(|device| (device, module)).collect();
        let flags = format!("-x spir -spir-std=1.2 {}", options.flags());
        // SAFETY: the extension makes SPIR a binary for each device, and the caller vouches for it.
        unsafe { Self::load_binaries(context, &binaries, flags.trim_end()) }
    }

    /// Builds SPIR-V for every device of `context`. Needs OpenCL 2.1 or `cl_khr_il_program`, and
    /// OpenCL 2.2 if there are `constants`.
    ///
    /// # Safety
    ///
    /// `module` must be valid SPIR-V for the devices' OpenCL environment, with these constants:
    /// drivers do not validate it.
    pub unsafe fn from_spirv(
        context: &Context,
        module: &[u8],
        constants: &[SpecConstant],
        options: &BuildOptions,
    ) -> Result<Self> {
        let (words, version) = spirv_words(module)?;
        for device in context.devices() {
            require_spirv(device, version)?;
            if !constants.is_empty() {
                device.require_version("a specialization constant", Version::new(2, 2))?;
            }
        }
        // SAFETY: the devices take SPIR-V, and the caller vouches for the module.
        let handle = unsafe {
            if context.platform().version() >= Version::new(2, 1) {
                context.raw().create_program_from_spirv(&words)
            } else {
                (extension::IL_PROGRAM.provider(context.devices())?)
                    .create_program_from_spirv(context.raw(), &words)
            }
        }?;
        let object = ProgramObject::new(context, context.devices(), handle);
        for SpecConstant { id, value } in constants {
            object.handle.specialize(*id, value).map_err(|error| {
                error.about(format_args!(
                    "specialization constant {id} of {} bytes",
                    value.len()
                ))
            })?;
        }
        object
            .build(&options.flags())
            .map_err(BuildFailure::verbatim)
    }

    /// The [built-in kernels](Device::built_in_kernels) `names`, for the devices of `context` that
    /// have them all.
    pub fn from_built_in_kernels(context: &Context, names: &[&str]) -> Result<Self> {
        if names.is_empty() {
            refuse!(
                InvalidInput,
                "a program of built-in kernels needs at least one name"
            );
        }
        let lacked = |device: &Device| {
            let has = |name: &str| device.built_in_kernels().iter().any(|known| known == name);
            names.iter().find(|name| !has(name))
        };
        let mut devices = context.devices().to_vec();
        devices.retain(|device| lacked(device).is_none());
        if let (true, Some(name)) = (devices.is_empty(), lacked(context.device())) {
            let device = context.device();
            let known = match device.built_in_kernels() {
                [] => "none".to_owned(),
                known => format!("`{}`", known.join("`, `")),
            };
            refuse!(
                Unsupported,
                "device `{}` has no built-in kernel `{name}`; it has {known}",
                device.name()
            );
        }
        let names = c_string("a kernel's name", &names.join(";"))?;
        let object = ProgramObject::new(
            context,
            &devices,
            context
                .raw()
                .create_built_in_program(&ids(&devices), &names)?,
        );
        // The specification has such a program built already, but PoCL's is not.
        if object.is_built_for(&devices[0])? {
            return Ok(Self(Arc::new(object)));
        }
        object.build("").map_err(|failure| {
            let names = names.to_string_lossy();
            (failure.verbatim()).about(format_args!(
                "the driver lists `{names}` as built in, but cannot make it"
            ))
        })
    }
}

impl ProgramObject {
    /// # Safety
    ///
    /// As for [`Program::from_binaries`].
    pub(super) unsafe fn with_binaries(
        context: &Context,
        binaries: &[(&Device, &[u8])],
    ) -> Result<Self> {
        let devices: Vec<Device> = binaries.iter().map(|entry| entry.0.clone()).collect();
        check_devices(context, &devices)?;
        if let Some((device, _)) = binaries.iter().find(|entry| entry.1.is_empty()) {
            refuse!(
                InvalidInput,
                "the binary for device `{}` is empty",
                device.name()
            );
        }

        let binaries: Vec<_> = binaries.iter().map(|entry| entry.1).collect();
        // SAFETY: the caller's promise is the same.
        let handle =
            unsafe { (context.raw()).create_program_from_binaries(&ids(&devices), &binaries) }?;
        Ok(Self::new(context, &devices, handle))
    }
}

/// An aligned copy of a module, and its version.
fn spirv_words(module: &[u8]) -> Result<(Vec<u32>, Version)> {
    const MAGIC: u32 = 0x0723_0203;
    let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(module);
    if words.first() == Some(&MAGIC.swap_bytes()) {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    match words[..] {
        [MAGIC, version, _, _, _, ..] if module.len().is_multiple_of(4) => {
            Ok((words, Version::new(version >> 16, (version >> 8) & 0xff)))
        }
        _ => refuse!(
            InvalidInput,
            "this is not SPIR-V: a module is whole 32-bit words, and its header starts with {MAGIC:#010x}"
        ),
    }
}

fn require_spirv(device: &Device, version: Version) -> Result<()> {
    let mut languages = device.intermediate_languages().join(" ");
    if languages.is_empty() {
        extension::IL_PROGRAM.require(std::slice::from_ref(device))?;
        languages = info::text(&device.raw_info(sys::CL_DEVICE_IL_VERSION_KHR)?);
    }
    let versions = languages
        .split(' ')
        .filter_map(|name| name.strip_prefix("SPIR-V_"));
    if !versions.map(Version::parse).any(|known| known >= version) {
        refuse!(
            Unsupported,
            "the module is SPIR-V {version}, but device `{}` loads only: {languages}",
            device.name()
        );
    }
    Ok(())
}
