//! What a driver says of a kernel's parameters.

use std::fmt;

use opencl_sys as sys;

use super::Program;
use crate::disk_cache::entry::{join, split};
use crate::driver::failure::Failure;
use crate::driver::handle::Handle;
use crate::error::{Error, Result, refuse};

/// One parameter of a [`Kernel`](crate::Kernel). It prints as its declaration.
#[derive(Clone, PartialEq, Eq)]
pub struct ArgInfo {
    name: String,
    type_name: String,
    /// These three are OpenCL's codes.
    address_space: u32,
    access: u32,
    qualifiers: u64,
}

/// The memory that a parameter refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressSpace {
    /// `global`, which images and pipes are in too.
    Global,
    /// `constant`.
    Constant,
    /// `local`.
    Local,
    /// None: it is passed by value.
    Private,
}

/// What a kernel may do with an image or a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AccessQualifier {
    /// `read_only`.
    ReadOnly,
    /// `write_only`.
    WriteOnly,
    /// `read_write`.
    ReadWrite,
}

impl ArgInfo {
    /// The number of a kernel's parameters, and all of them unless the driver has not kept them.
    pub(crate) fn read_all(kernel: &Handle) -> Result<(usize, Option<Vec<Self>>)> {
        let count: u32 = kernel.info(sys::CL_KERNEL_NUM_ARGS).value()?;
        if count > u16::MAX.into() {
            refuse!(
                Driver,
                "the driver claims that a kernel has {count} parameters"
            );
        }
        let all = match (0..count).map(|index| Self::read(kernel, index)).collect() {
            Err(error) if Error::is(&error, Failure::NoArgumentInfo) => None,
            all => Some(all?),
        };
        Ok((count as usize, all))
    }

    fn read(kernel: &Handle, index: u32) -> Result<Self> {
        let ask = |key| kernel.argument_info(index, key);
        Ok(Self {
            name: ask(sys::CL_KERNEL_ARG_NAME).text()?,
            type_name: ask(sys::CL_KERNEL_ARG_TYPE_NAME).text()?,
            address_space: ask(sys::CL_KERNEL_ARG_ADDRESS_QUALIFIER).value()?,
            access: ask(sys::CL_KERNEL_ARG_ACCESS_QUALIFIER).value()?,
            qualifiers: ask(sys::CL_KERNEL_ARG_TYPE_QUALIFIER).value()?,
        })
    }

    /// Its form in the program cache.
    pub(super) fn encode(&self) -> Vec<u8> {
        let codes = [
            self.address_space.into(),
            self.access.into(),
            self.qualifiers,
        ];
        join([
            self.name.as_bytes(),
            self.type_name.as_bytes(),
            bytemuck::bytes_of(&codes),
        ])
    }

    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        let [name, type_name, codes] = split(bytes)?[..] else {
            return None;
        };
        let [address_space, access, qualifiers]: [u64; 3] =
            bytemuck::try_pod_read_unaligned(codes).ok()?;
        Some(Self {
            name: String::from_utf8(name.to_vec()).ok()?,
            type_name: String::from_utf8(type_name.to_vec()).ok()?,
            address_space: address_space.try_into().ok()?,
            access: access.try_into().ok()?,
            qualifiers,
        })
    }

    /// The same under the name that the user gave it in `program`.
    pub(crate) fn as_written(&self, program: &Program) -> Self {
        Self {
            name: program.users_name(&self.name).into(),
            ..self.clone()
        }
    }

    fn has(&self, qualifier: u32) -> bool {
        self.qualifiers & u64::from(qualifier) != 0
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its type without qualifiers, such as `float4*`. A typedef is not resolved.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// The memory that it refers to.
    pub fn address_space(&self) -> AddressSpace {
        match self.address_space {
            sys::CL_KERNEL_ARG_ADDRESS_GLOBAL => AddressSpace::Global,
            sys::CL_KERNEL_ARG_ADDRESS_CONSTANT => AddressSpace::Constant,
            sys::CL_KERNEL_ARG_ADDRESS_LOCAL => AddressSpace::Local,
            _ => AddressSpace::Private,
        }
    }

    /// The access qualifier of an image or a pipe.
    pub fn access(&self) -> Option<AccessQualifier> {
        match self.access {
            sys::CL_KERNEL_ARG_ACCESS_READ_ONLY => Some(AccessQualifier::ReadOnly),
            sys::CL_KERNEL_ARG_ACCESS_WRITE_ONLY => Some(AccessQualifier::WriteOnly),
            sys::CL_KERNEL_ARG_ACCESS_READ_WRITE => Some(AccessQualifier::ReadWrite),
            _ => None,
        }
    }

    /// Whether it points to `const` or `constant` memory.
    pub fn is_const(&self) -> bool {
        self.has(sys::CL_KERNEL_ARG_TYPE_CONST)
    }

    /// Whether it is a `restrict` pointer.
    pub fn is_restrict(&self) -> bool {
        self.has(sys::CL_KERNEL_ARG_TYPE_RESTRICT)
    }

    /// Whether it points to `volatile` memory.
    pub fn is_volatile(&self) -> bool {
        self.has(sys::CL_KERNEL_ARG_TYPE_VOLATILE)
    }

    /// Whether it is a pipe, whose packets have the type [`type_name`](Self::type_name).
    pub fn is_pipe(&self) -> bool {
        self.has(sys::CL_KERNEL_ARG_TYPE_PIPE)
    }
}

impl fmt::Debug for ArgInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ArgInfo({self})")
    }
}

impl fmt::Display for ArgInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let qualifiers = match (self.access(), self.address_space()) {
            (Some(AccessQualifier::ReadOnly), _) => "read_only ",
            (Some(AccessQualifier::WriteOnly), _) => "write_only ",
            (Some(AccessQualifier::ReadWrite), _) => "read_write ",
            (None, AddressSpace::Global) if self.is_const() => "global const ",
            (None, AddressSpace::Global) => "global ",
            (None, AddressSpace::Constant) => "constant ",
            (None, AddressSpace::Local) => "local ",
            (None, AddressSpace::Private) => "",
        };
        let pipe = if self.is_pipe() { "pipe " } else { "" };
        write!(f, "{qualifiers}{pipe}{} {}", self.type_name, self.name)
    }
}
