//! Shared virtual memory.
//!
//! Each allocation is wrapped in a buffer object, which OpenCL defines to have the shared memory as
//! its storage (`clCreateBuffer`). So launches, transfers, maps and ordering need no second path,
//! and the buffer's destruction tells when `clSVMFree`, which waits for nothing, is safe.

use std::ffi::c_void;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::{fmt, ptr};

use bytemuck::Pod;
use opencl_sys as sys;

use super::backing::Backing;
use super::buffer::allocation::Allocation;
use super::buffer::slice::Slice;
use super::buffer::{Buffer, byte_size};
use super::pool::reclaiming;
use crate::device::kinds::SvmCapabilities;
use crate::driver::context::RawContext;
use crate::driver::handle::{Raw, non_null};
use crate::error::{Result, refuse};
use crate::exec::context::Context;

/// How closely the host and the devices share an [`Svm`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SvmKind {
    /// The driver may keep copies, which a map brings up to date.
    Coarse,
    /// There is one copy, so a map only waits for commands.
    Fine,
    /// As `Fine`, and atomics through [`Svm::address`] are shared with running kernels.
    FineAtomics,
}

impl SvmKind {
    /// What [`Context::svm_capabilities`] must contain for it.
    pub fn capabilities(self) -> SvmCapabilities {
        match self {
            Self::Coarse => SvmCapabilities::COARSE_GRAIN_BUFFER,
            Self::Fine => SvmCapabilities::FINE_GRAIN_BUFFER,
            Self::FineAtomics => SvmCapabilities::FINE_GRAIN_BUFFER | SvmCapabilities::ATOMICS,
        }
    }

    fn flags(self) -> u64 {
        match self {
            Self::Coarse => 0,
            Self::Fine => sys::CL_MEM_SVM_FINE_GRAIN_BUFFER,
            Self::FineAtomics => sys::CL_MEM_SVM_FINE_GRAIN_BUFFER | sys::CL_MEM_SVM_ATOMICS,
        }
    }
}

/// An array in shared virtual memory: it has the same address on the host and in kernels, so it can
/// hold pointers. A kernel can follow those that lead into its arguments, or into what
/// [`Kernel::add_indirect`](crate::Kernel::add_indirect) was given.
///
/// It derefs to [`Slice`], so kernels and transfers take it as they take a [`Buffer`]. It can be
/// dropped while commands still use it. The host reaches its elements only through [`Queue::map`](crate::Queue::map)
/// and its kin:
///
/// ```compile_fail,E0608
/// fn first(shared: &cl_runtime::Svm<f32>) -> f32 {
///     shared[0]
/// }
/// ```
pub struct Svm<T> {
    buffer: Buffer<T>,
    kind: SvmKind,
    /// With its provenance exposed; 0 when empty.
    address: usize,
}

/// An allocation of `clSVMAlloc`, which dropping frees at once.
struct Block {
    address: usize,
    context: Arc<RawContext>,
}

impl Drop for Block {
    fn drop(&mut self) {
        let pointer = ptr::with_exposed_provenance_mut(self.address);
        // SAFETY: the block is ours, and no buffer over it, and so no command on it, is left.
        if let Err(error) = unsafe { self.context.free_shared(pointer) } {
            tracing::warn!(%error, "shared virtual memory could not be freed");
        }
    }
}

impl<T: Pod> Svm<T> {
    /// Memory that holds anything. It must be written in full before a user can reach it.
    pub(crate) fn uninitialized(context: &Context, kind: SvmKind, len: usize) -> Result<Self> {
        check_support(context, kind)?;
        match byte_size::<T>(len)? {
            0 => Ok(Self {
                buffer: Buffer::builder(context).zeros(0)?,
                kind,
                address: 0,
            }),
            bytes => {
                let pointer = allocate(context, kind, bytes, align_of::<T>())?;
                // SAFETY: the allocation is new, and of this kind and length.
                unsafe { Self::from_address(context, kind, pointer, len) }
            }
        }
    }

    /// Takes over an allocation of `clSVMAlloc`, which has no reference count, and will free it,
    /// even if this fails. It must start at a multiple of
    /// [`Device::view_alignment`](crate::Device::view_alignment).
    ///
    /// # Safety
    ///
    /// `pointer` must be null, which is refused, or an allocation of `context` that kernels may read
    /// and write, of this `kind` and at least `len` initialised elements. It must not be mapped or in
    /// use, and nothing else may free it.
    pub unsafe fn from_address(
        context: &Context,
        kind: SvmKind,
        pointer: *mut c_void,
        len: usize,
    ) -> Result<Self> {
        let address = non_null("shared virtual memory", pointer)?.expose_provenance();
        let block = Block {
            address,
            context: Arc::clone(context.raw()),
        };
        let backing = Backing::shared(context, address, block);
        // SAFETY: the caller vouches for the memory, which lasts until `backing` is dropped.
        let buffer = unsafe { Buffer::builder(context).over(pointer, len, backing) }?;
        Ok(Self {
            address: if len == 0 { 0 } else { address },
            buffer,
            kind,
        })
    }

    /// The address of its first element, on the host and in kernels. Null if it is empty.
    pub fn address(&self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.address)
    }

    /// The `cl_mem` buffer over it, valid while `self` lives. Null if it is empty. The shared
    /// pointer is its [`address`](Self::address).
    pub fn as_raw(&self) -> *mut c_void {
        self.buffer.as_raw()
    }

    /// The `cl_mem` with a new reference, which keeps the memory until the caller releases it.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        self.buffer.retain_raw()
    }

    /// How closely it is shared.
    pub fn kind(&self) -> SvmKind {
        self.kind
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        self.buffer.context()
    }
}

fn check_support(context: &Context, kind: SvmKind) -> Result<()> {
    match context
        .devices()
        .iter()
        .find(|device| !device.svm_capabilities().contains(kind.capabilities()))
    {
        Some(device) => refuse!(
            Unsupported,
            "device `{}` has no shared virtual memory of `SvmKind::{kind:?}`",
            device.name()
        ),
        None => Ok(()),
    }
}

fn allocate(context: &Context, kind: SvmKind, bytes: usize, alignment: usize) -> Result<Raw> {
    Allocation::check_size(context, bytes)?;
    let alignment = alignment.max(context.view_alignment());
    let flags = sys::CL_MEM_READ_WRITE | kind.flags();
    reclaiming(|| {
        // A driver need not accept more than its largest type's alignment, though it may give it.
        for alignment in [alignment, 0] {
            let pointer = context
                .raw()
                .allocate_shared(flags, bytes, alignment as u32)?;
            if !pointer.is_null() {
                return Ok(pointer);
            }
        }
        refuse!(OutOfMemory, "`clSVMAlloc` could not allocate {bytes} bytes")
    })
}

impl<T> Deref for Svm<T> {
    type Target = Slice<T>;

    #[inline]
    fn deref(&self) -> &Slice<T> {
        &self.buffer
    }
}

impl<T> DerefMut for Svm<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Slice<T> {
        &mut self.buffer
    }
}

impl<T> fmt::Debug for Svm<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe("Svm", f)
    }
}
