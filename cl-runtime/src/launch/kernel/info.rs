//! What a driver says of a kernel's parameters.

use std::fmt;

use opencl_sys as sys;

use crate::driver::failure::Failure;
use crate::driver::handle::Handle;
use crate::error::Result;
use crate::launch::entry::Parameter;

/// One parameter of a [`Kernel`](crate::Kernel). It prints as its declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgInfo {
    name: String,
    type_name: String,
    address_space: AddressSpace,
    access: Option<AccessQualifier>,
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
    /// All `count` parameters, or `None` if the driver has not kept them.
    pub(super) fn read_all(kernel: &Handle, count: u32) -> Result<Option<Vec<Self>>> {
        match (0..count).map(|index| Self::read(kernel, index)).collect() {
            Ok(all) => Ok(Some(all)),
            Err(error) if error.is(Failure::NoArgumentInfo) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn read(kernel: &Handle, index: u32) -> Result<Self> {
        let ask = |key| kernel.argument_info(index, key);
        Ok(Self {
            name: ask(sys::CL_KERNEL_ARG_NAME).text()?,
            type_name: ask(sys::CL_KERNEL_ARG_TYPE_NAME).text()?,
            address_space: match ask(sys::CL_KERNEL_ARG_ADDRESS_QUALIFIER).value()? {
                sys::CL_KERNEL_ARG_ADDRESS_GLOBAL => AddressSpace::Global,
                sys::CL_KERNEL_ARG_ADDRESS_CONSTANT => AddressSpace::Constant,
                sys::CL_KERNEL_ARG_ADDRESS_LOCAL => AddressSpace::Local,
                _ => AddressSpace::Private,
            },
            access: match ask(sys::CL_KERNEL_ARG_ACCESS_QUALIFIER).value()? {
                sys::CL_KERNEL_ARG_ACCESS_READ_ONLY => Some(AccessQualifier::ReadOnly),
                sys::CL_KERNEL_ARG_ACCESS_WRITE_ONLY => Some(AccessQualifier::WriteOnly),
                sys::CL_KERNEL_ARG_ACCESS_READ_WRITE => Some(AccessQualifier::ReadWrite),
                _ => None,
            },
            qualifiers: ask(sys::CL_KERNEL_ARG_TYPE_QUALIFIER).value()?,
        })
    }

    pub(super) fn parameter(&self) -> Parameter {
        let is_image = !self.is_pipe() && !self.type_name.ends_with('*');
        Parameter {
            name: self.name.clone().into(),
            constant: self.address_space == AddressSpace::Constant,
            restrict: self.is_restrict(),
            read_write: is_image && self.access == Some(AccessQualifier::ReadWrite),
            is_input: self.is_const()
                || self.address_space == AddressSpace::Constant
                || is_image && self.access == Some(AccessQualifier::ReadOnly),
            is_unknown: false,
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
        self.address_space
    }

    /// The access qualifier of an image or a pipe.
    pub fn access(&self) -> Option<AccessQualifier> {
        self.access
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

impl fmt::Display for ArgInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let qualifiers = match (self.access, self.address_space) {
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
