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
use super::buffer::Buffer;
use super::buffer::allocation::Allocation;
use super::buffer::slice::Slice;
use super::pool::reclaiming;
use super::pool::stock::Contents;
use crate::device::kinds::SvmCapabilities;
use crate::driver::context::RawContext;
use crate::driver::handle::{Raw, non_null};
use crate::error::{Result, refuse};
use crate::exec::access::{KernelAccess, Permissions};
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

    /// What tells its memory apart in the pool.
    fn place(self) -> u64 {
        sys::CL_MEM_USE_HOST_PTR | self.flags()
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
}

/// What shared memory is allocated with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) kind: SvmKind,
    pub(crate) access: KernelAccess,
    /// A power of two.
    pub(crate) alignment: usize,
}

impl Layout {
    /// Whether any shared memory of its kind will do.
    pub(crate) fn is_usual(self, context: &Context) -> bool {
        self.access == KernelAccess::ReadWrite && self.alignment <= context.view_alignment()
    }
}

/// An allocation of `clSVMAlloc`, which dropping frees at once.
struct Block {
    address: usize,
    context: Arc<RawContext>,
}

impl Block {
    /// Takes over `pointer`.
    fn backing(context: &Context, pointer: Raw) -> Arc<Backing> {
        let address = pointer.expose_provenance();
        let block = Self {
            address,
            context: Arc::clone(context.raw()),
        };
        Backing::shared(context, address, block)
    }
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
    pub(crate) fn uninitialized(context: &Context, layout: Layout, len: usize) -> Result<Self> {
        Self::create(context, layout.kind, len, |bytes| {
            allocation(context, layout, bytes)
        })
    }

    /// Memory that was dropped, if there is any, for a time when none can be released. `layout` must
    /// be [usual](Layout::is_usual).
    pub(crate) fn reusing(
        context: &Context,
        layout: Layout,
        len: usize,
        contents: Contents<'_>,
    ) -> Result<Self> {
        let kind = layout.kind;
        let place = (kind.place(), Permissions::default());
        let make = |_, size| allocation(context, layout, size);
        Self::create(context, kind, len, |bytes| {
            (context.pool()).take_ready(context, place, bytes, contents, make)
        })
    }

    fn create(
        context: &Context,
        kind: SvmKind,
        len: usize,
        allocate: impl FnOnce(usize) -> Result<Allocation>,
    ) -> Result<Self> {
        check_support(context, kind)?;
        let buffer = Buffer::create(context, len, allocate)?;
        Ok(Self { buffer, kind })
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
        let backing = Block::backing(context, non_null("shared virtual memory", pointer)?);
        // SAFETY: the caller vouches for the memory, which lasts until `backing` is dropped.
        let buffer = unsafe { Buffer::builder(context).over(pointer, len, backing) }?;
        Ok(Self { buffer, kind })
    }

    /// The address of its first element, on the host and in kernels. Null if it is empty.
    pub fn address(&self) -> *mut T {
        let address = (self.buffer.region()).and_then(|all| all.root().shared_address());
        ptr::with_exposed_provenance_mut(address.unwrap_or(0))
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

/// A buffer over new shared memory, which holds anything.
fn allocation(context: &Context, layout: Layout, bytes: usize) -> Result<Allocation> {
    let Layout {
        kind,
        access,
        alignment,
    } = layout;
    let permissions = Permissions {
        kernel: access,
        ..Permissions::default()
    };
    let pointer = allocate(context, layout, bytes)?;
    let backing = Block::backing(context, pointer);
    let alignment = alignment.max(context.view_alignment());
    if !pointer.addr().is_multiple_of(alignment) {
        refuse!(
            Unsupported,
            "`clSVMAlloc` did not align shared virtual memory to {alignment} bytes; it need not go past {}",
            context.view_alignment()
        );
    }
    // SAFETY: the memory is new, this long, and lasts until `backing` is dropped.
    let allocation = unsafe { Allocation::over(context, permissions, pointer, bytes, backing) }?;
    Ok(allocation.reusable_as(kind.place() | permissions.flags()))
}

fn allocate(context: &Context, layout: Layout, bytes: usize) -> Result<Raw> {
    Allocation::check_size(context, bytes)?;
    let alignment = layout.alignment.max(context.view_alignment());
    let flags = layout.access.declared().flags() | layout.kind.flags();
    reclaiming(|| {
        // A driver need not accept more than its largest type's alignment, though it may give it.
        for alignment in [u32::try_from(alignment).unwrap_or(0), 0] {
            let pointer = context.raw().allocate_shared(flags, bytes, alignment)?;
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
