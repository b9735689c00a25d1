//! Kernels that are chosen by name at run time.
//!
//! Invariant: a [`Kernel`] owns a share of whatever is bound to it, and gives the driver nothing
//! until a launch. So setting an argument is safe even where its type cannot be checked.

pub(crate) mod argument;
mod declared;
mod kept;
mod signature;

use std::ffi::c_void;
use std::sync::Arc;
use std::{fmt, ptr};

use opencl_sys as sys;

use argument::KernelArg;
use kept::Kept;
use signature::{Runner, Signature};

use super::Launch;
use super::arg::{Arg, Value};
use super::entry::Entry;
use crate::device::Device;
use crate::driver::failure::Failure;
use crate::driver::handle::{Handle, Kind, non_null};
use crate::driver::info;
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::exec::event::Event;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::program::Program;
use crate::program::arguments::ArgInfo;
use crate::program::limits::KernelLimits;
use crate::range::{IntoNdRange, NdRange};

/// A kernel of a [`Program`], with the arguments that have been set so far.
///
/// It keeps its program and its arguments alive. A clone has the same `cl_kernel` and starts with
/// the same arguments, which it then sets on its own.
///
/// ```
/// # use cl_runtime::{BuildOptions, Context, Kernel, Program, Queue};
/// # let context = Context::new()?;
/// # let queue = Queue::new(&context)?;
/// let source = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }";
/// let program = Program::from_source(&context, source, &BuildOptions::new())?;
/// let mut x = queue.upload(&[1.0f32; 64])?;
///
/// let mut scale = Kernel::new(&program, "scale")?;
/// scale.set_arg(0, &mut x)?.set_named("a", 2.0f32)?;
/// scale.launch(&queue, 64)?;
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel {
    signature: Arc<Signature>,
    /// One for each parameter, then the indirect ones.
    args: Vec<Kept>,
}

impl Kernel {
    /// The kernel `name` of `program`. If there is none, the error lists those that there are.
    pub fn new(program: &Program, name: &str) -> Result<Self> {
        match Entry::new(program, name.to_owned().into(), Vec::new()) {
            Err(error) if error.is(Failure::NoSuchKernel) || error.is(Failure::NoExecutable) => {
                let names = program.kernel_names()?;
                if names.iter().any(|own| own == name) {
                    return Err(error.about(format_args!("the driver cannot make kernel `{name}`")));
                }
                if names.is_empty() {
                    refuse!(
                        InvalidInput,
                        "the program has no kernel `{name}`, nor any other"
                    );
                }
                refuse!(
                    InvalidInput,
                    "the program has no kernel `{name}`; it has `{}`",
                    names.join("`, `")
                )
            }
            entry => Self::assemble(entry?),
        }
    }

    /// Wraps a `cl_kernel`. The caller keeps its own reference.
    ///
    /// Arguments that were set through the raw handle are not taken over, and it has no safe `launch`.
    ///
    /// # Safety
    ///
    /// `raw` must be null, which is refused, or a live kernel of the loaded OpenCL library. During a
    /// launch, no other thread may use it through another handle. A launch replaces its arguments.
    pub unsafe fn from_raw(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller vouches for `raw`, unless it is null.
        unsafe { Self::from_raw_unchecked(non_null("kernel", raw)?) }
    }

    /// [`from_raw`](Self::from_raw) for a handle that is known not to be null.
    ///
    /// # Safety
    ///
    /// As for `from_raw`, and `raw` must not be null.
    pub unsafe fn from_raw_unchecked(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller vouches for `raw`, which keeps its program alive.
        unsafe {
            let (_, handle) = Context::adopt("kernel", Kind::Kernel, raw)?;
            let program = Program::from_raw(handle.info(sys::CL_KERNEL_PROGRAM).handle()?)?;
            let name = handle.info(sys::CL_KERNEL_FUNCTION_NAME).text()?;
            Self::assemble(Entry::from_handle(&program, handle, name.into())?)
        }
    }

    fn assemble(entry: Entry) -> Result<Self> {
        let signature = Arc::new(Signature::new(entry)?);
        let args = vec![Kept::Unset; signature.entry().parameters.len()];
        Ok(Self { signature, args })
    }

    /// Sets the argument at `index`, for every launch until it is set again.
    ///
    /// Pass by `&mut` what the kernel writes and by `&` what it only reads: that is how commands
    /// are put in order. The borrow ends here, and the kernel keeps the memory alive.
    ///
    /// # Errors
    ///
    /// For a program from source, the argument must be of the parameter's type, through any typedefs.
    /// A struct must have the parameter's size, and `&` is refused for what the kernel writes. Any
    /// other program is checked as far as [`arg_info`](Self::arg_info) tells.
    pub fn set_arg(&mut self, index: usize, argument: impl KernelArg) -> Result<&mut Self> {
        let offer = argument.offer();
        self.signature.check(index, &offer)?;
        self.args[index].set(&offer, self.signature.entry().context())?;
        Ok(self)
    }

    /// [`set_arg`](Self::set_arg) for the parameter that the source calls `name`.
    pub fn set_named(&mut self, name: &str, argument: impl KernelArg) -> Result<&mut Self> {
        self.set_arg(self.signature.index_of(name)?, argument)
    }

    /// Lets the kernel follow pointers into `memory`, an [`Svm`](crate::Svm) or a view of one that is
    /// not among its arguments, until [`clear_indirect`](Self::clear_indirect).
    ///
    /// It counts as an argument: pass it by `&mut` if the kernel writes it. The kernel keeps it alive.
    pub fn add_indirect(&mut self, memory: impl KernelArg) -> Result<&mut Self> {
        let offer = memory.offer();
        match offer.arg.0 {
            Value::Null => {}
            Value::Memory(region, _) if region.root().shared_address().is_some() => {
                if !region.root().usage().belongs_to(self.context().domain()) {
                    refuse!(
                        WrongContext,
                        "the memory belongs to another context than kernel `{}`",
                        self.name()
                    );
                }
                let mut kept = Kept::Unset;
                kept.set(&offer, self.context())?;
                self.args.push(kept);
            }
            _ => refuse!(
                InvalidArgument,
                "kernel `{}` can follow pointers only into shared virtual memory; use an `Svm`",
                self.name()
            ),
        }
        Ok(self)
    }

    /// Forgets all that [`add_indirect`](Self::add_indirect) was given.
    pub fn clear_indirect(&mut self) -> &mut Self {
        self.args.truncate(self.arg_count());
        self
    }

    /// Enqueues the kernel over `range` so that it stays within its arguments, with the proofs, guards
    /// and [faults](crate::Fault) of a generated launcher. It does not block.
    ///
    /// # Errors
    ///
    /// As for a launcher, and for what the borrow checker rules out there: an argument that is mapped,
    /// or one that overlaps another in a way that OpenCL leaves undefined. It is
    /// [`Unsupported`](crate::ErrorKind::Unsupported) unless the program was built from source in one
    /// piece, and for the few kernels that no launcher could launch safely either.
    pub fn launch(&self, queue: &Queue, range: impl IntoNdRange) -> Result<()> {
        (self.enqueue(queue, range.into_nd_range(), Completion::Detached)).map(drop)
    }

    /// [`launch`](Self::launch), with an event for the launch.
    pub fn launch_with_event(&self, queue: &Queue, range: impl IntoNdRange) -> Result<Event> {
        let event = self.enqueue(queue, range.into_nd_range(), Completion::Event)?;
        event.map_or_else(|| queue.marker(), Ok)
    }

    fn enqueue(
        &self,
        queue: &Queue,
        range: NdRange,
        completion: Completion,
    ) -> Result<Option<Event>> {
        let kernel = match &self.signature.runner {
            Runner::Checked(kernel) => kernel,
            Runner::Unchecked(_, error) => return Err(error.clone()),
        };
        let own = &self.args[..self.arg_count()];
        let has_conflicts = kept::conflicts(own).next().is_some();
        if has_conflicts {
            kept::check_objects_apart(own, kernel.entry())?;
        }
        with_args(own, has_conflicts, |args| {
            kernel.admit(queue, range, args, |launch| {
                let launch = Launch {
                    is_borrowed: false,
                    ..*launch
                };
                // SAFETY: `set_arg` has checked each argument against the signature that this variant
                // is printed from, and `admit` that it stays within them and writes none that came by
                // `&`. Each is claimed, so no other command or loan comes between checks and launch.
                unsafe { launch.enqueue(completion) }
            })
        })
    }

    /// Enqueues the kernel as it is written. It does not block.
    ///
    /// # Safety
    ///
    /// - Each argument must have its parameter's type, where [`set_arg`](Self::set_arg) cannot tell.
    /// - The kernel must have no undefined behaviour for this range and these arguments. It must
    ///   stay within them, and write only those that were passed by `&mut`.
    /// - The host must hold no reference that it has made into an argument's memory, as through
    ///   [`Svm::address`](crate::Svm::address) or [`HostMemory::host`](crate::arm::HostMemory::host).
    pub unsafe fn launch_unchecked(&self, queue: &Queue, range: impl IntoNdRange) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.enqueue_unchecked(queue, range.into_nd_range(), Completion::Detached) }
            .map(drop)
    }

    /// [`launch_unchecked`](Self::launch_unchecked), with an event for the launch.
    ///
    /// # Safety
    ///
    /// As for `launch_unchecked`.
    pub unsafe fn launch_unchecked_with_event(
        &self,
        queue: &Queue,
        range: impl IntoNdRange,
    ) -> Result<Event> {
        // SAFETY: the caller's promise is the same.
        let event =
            unsafe { self.enqueue_unchecked(queue, range.into_nd_range(), Completion::Event) }?;
        event.map_or_else(|| queue.marker(), Ok)
    }

    /// # Safety
    ///
    /// As for [`launch_unchecked`](Self::launch_unchecked).
    unsafe fn enqueue_unchecked(
        &self,
        queue: &Queue,
        range: NdRange,
        completion: Completion,
    ) -> Result<Option<Event>> {
        let has_conflicts = kept::conflicts(&self.args).next().is_some();
        // SAFETY: the caller vouches for the types and what the kernel does, and each argument is claimed.
        with_args(&self.args, has_conflicts, |args| unsafe {
            match &self.signature.runner {
                Runner::Checked(kernel) => kernel.launch_unchecked(queue, range, args, completion),
                Runner::Unchecked(entry, _) => entry.launch(queue, range, args, completion),
            }
        })
    }

    /// Its name in the source.
    pub fn name(&self) -> &str {
        &self.signature.entry().name
    }

    /// The number of its parameters.
    pub fn arg_count(&self) -> usize {
        self.signature.entry().parameters.len()
    }

    /// Its parameters, if the driver describes them. All do for a program that was built from source.
    pub fn arg_info(&self) -> Option<&[ArgInfo]> {
        self.signature.info.as_deref()
    }

    /// Its `__attribute__`s as the driver spells them, such as `reqd_work_group_size(8,1,1)`.
    pub fn attributes(&self) -> Result<String> {
        Ok(info::text(&self.raw_info(sys::CL_KERNEL_ATTRIBUTES)?))
    }

    /// The bytes that `clGetKernelInfo` gives for `key`.
    pub fn raw_info(&self, key: u32) -> Result<Vec<u8>> {
        let quirks = self.context().platform().quirks();
        if key == sys::CL_KERNEL_ATTRIBUTES && quirks.attributes_dangle {
            refuse!(
                Unsupported,
                "Oclgrind answers a query for a kernel's attributes from freed memory"
            );
        }
        match self.program().remembered_attributes(self.name()) {
            Some(text) if key == sys::CL_KERNEL_ATTRIBUTES => Ok([text.as_bytes(), b"\0"].concat()),
            _ => self.handle()?.info(key).list(),
        }
    }

    /// The bytes that `clGetKernelWorkGroupInfo` gives for `key` on `device`. They are about the
    /// kernel as it is written; [`limits`](Self::limits) tells what `launch` allows.
    pub fn raw_group_info(&self, device: &Device, key: u32) -> Result<Vec<u8>> {
        self.signature.entry().limits(device)?;
        self.handle()?.group_info(device.id(), key).list()
    }

    /// What [`launch`](Self::launch) allows and uses on `device`, or if it has none, `launch_unchecked`.
    pub fn limits(&self, device: &Device) -> Result<KernelLimits> {
        match &self.signature.runner {
            Runner::Checked(kernel) => kernel.limits(device),
            Runner::Unchecked(entry, _) => entry.limits(device),
        }
    }

    /// The program that it is part of.
    pub fn program(&self) -> &Program {
        &self.signature.entry().program
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        self.signature.entry().context()
    }

    /// The driver's reference count, for finding leaks. Clones of a `Kernel` count as one.
    pub fn reference_count(&self) -> Result<u32> {
        self.handle()?.info(sys::CL_KERNEL_REFERENCE_COUNT).value()
    }

    /// The `cl_kernel`, valid while `self` lives. Each `launch_unchecked` sets all its arguments anew,
    /// and one with shared virtual memory its list of that too.
    pub fn as_raw(&self) -> *mut c_void {
        let handle = self.handle().inspect_err(|error| {
            tracing::warn!(%error, "a kernel's handle could not be made");
        });
        handle.map_or(ptr::null_mut(), Handle::raw)
    }

    /// The `cl_kernel` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        self.handle()?.retain_raw()
    }

    /// Another `cl_kernel` for the same function.
    #[cfg(feature = "opencl3")]
    pub(crate) fn new_handle(&self) -> Result<Handle> {
        let entry = self.signature.entry();
        entry.program.create_kernel(&entry.symbol)
    }

    fn handle(&self) -> Result<&Handle> {
        self.signature.entry().handle()
    }
}

/// Calls `launch` with `kept` as a launch takes it. It allocates only for very many, or for conflicts.
#[inline]
fn with_args<T>(kept: &[Kept], has_conflicts: bool, launch: impl FnOnce(&[Arg<'_>]) -> T) -> T {
    fn inline<const COUNT: usize>(kept: &[Kept]) -> [Arg<'_>; COUNT] {
        std::array::from_fn(|index| kept.get(index).map_or(Arg::UNSET, Kept::as_arg))
    }
    let (few, more, aliases, all): (_, _, _, Vec<_>);
    let args: &[Arg<'_>] = match kept.len() {
        _ if has_conflicts => {
            aliases = kept::as_aliases(kept);
            let args = kept.iter().map(Kept::as_arg).zip(&aliases);
            all = Vec::from_iter(args.map(|(arg, alias)| match (arg.0, alias) {
                (Value::Memory(_, access), Some(alias)) => Arg(Value::Memory(alias, access)),
                _ => arg,
            }));
            &all
        }
        count @ ..=8 => {
            few = inline::<8>(kept);
            &few[..count]
        }
        count @ ..=40 => {
            more = inline::<40>(kept);
            &more[..count]
        }
        _ => {
            all = kept.iter().map(Kept::as_arg).collect();
            &all
        }
    };
    launch(args)
}

impl Program {
    /// The kernel `name`: see [`Kernel::new`].
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        Kernel::new(self, name)
    }

    /// All its kernels.
    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        let names = self.kernel_names()?;
        names.iter().map(|name| self.kernel(name)).collect()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("name", &self.name())
            .field("arg_count", &self.arg_count())
            .finish()
    }
}
