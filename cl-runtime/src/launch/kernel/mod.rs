//! Kernels that are chosen by name at run time, with arguments set by index.
//!
//! Invariant: a [`Kernel`] owns a share of whatever is bound to it, and gives the driver nothing
//! until a launch. So setting an argument is safe even where its type cannot be checked.

pub(crate) mod argument;
pub(crate) mod info;

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use opencl_sys as sys;

use argument::{Bound, KernelArg};
use info::ArgInfo;

use super::arg::Arg;
use super::entry::{Entry, Parameter};
use crate::device::Device;
use crate::driver::failure::Failure;
use crate::driver::handle::{Handle, Kind, non_null};
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::exec::event::Event;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::program::Program;
use crate::program::limits::KernelLimits;
use crate::range::{IntoNdRange, NdRange};

/// A kernel of a [`Program`], with the arguments that have been set so far.
///
/// It keeps its program and its arguments alive. A clone has the same `cl_kernel` and starts with
/// the same arguments, which it then sets on its own.
///
/// ```no_run
/// # use cl_runtime::{BuildOptions, Context, Kernel, Program, Queue};
/// # let context = Context::new()?;
/// # let queue = Queue::new(&context)?;
/// let source = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }";
/// let program = Program::from_source(&context, source, &BuildOptions::new())?;
/// let mut x = queue.upload(&[1.0f32; 64])?;
///
/// let mut scale = Kernel::new(&program, "scale")?;
/// scale.set_arg(0, &mut x)?.set_arg(1, 2.0f32)?;
/// // SAFETY: each of the 64 work-items touches one of the 64 elements.
/// unsafe { scale.launch_unchecked(&queue, 64) }?;
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel {
    shared: Arc<Shared>,
    /// One for each parameter, then the indirect ones.
    args: Vec<Bound>,
}

struct Shared {
    entry: Entry,
    /// One for each parameter, if the driver tells.
    info: Option<Vec<ArgInfo>>,
}

/// A launch with up to this many arguments allocates nothing.
const INLINE_ARGS: usize = 40;

impl Kernel {
    /// The kernel `name` of `program`. If there is none, the error lists those that there are.
    pub fn new(program: &Program, name: &str) -> Result<Self> {
        let handle = match program.create_kernel(name) {
            Err(error) if error.is(Failure::NoSuchKernel) || error.is(Failure::NoExecutable) => {
                let names = program.kernel_names()?;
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
            handle => handle?,
        };
        Self::assemble(program, handle, name.to_owned())
    }

    /// Wraps a `cl_kernel`. The caller keeps its own reference.
    ///
    /// Arguments that were set through the raw handle are not taken over.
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
            Self::assemble(&program, handle, name)
        }
    }

    fn assemble(program: &Program, handle: Handle, name: String) -> Result<Self> {
        let count: u32 = handle.info(sys::CL_KERNEL_NUM_ARGS).value()?;
        if count > u16::MAX.into() {
            refuse!(
                Driver,
                "the driver claims that kernel `{name}` has {count} parameters"
            );
        }
        let info = ArgInfo::read_all(&handle, count)?;
        let parameter = |index: usize| match &info {
            Some(info) => ArgInfo::parameter(&info[index]),
            None => Parameter {
                name: index.to_string().into(),
                is_unknown: true,
                ..Parameter::default()
            },
        };
        let parameters = (0..count as usize).map(parameter).collect();
        let mut entry = Entry::from_handle(program, handle, name.into(), parameters)?;
        entry.takes_indirect = true;
        Ok(Self {
            shared: Arc::new(Shared { entry, info }),
            args: vec![Bound::Unset; count as usize],
        })
    }

    /// Sets the argument at `index`, for every launch until it is set again.
    ///
    /// Pass by `&mut` what the kernel writes and by `&` what it only reads: that is how commands
    /// are put in order. The borrow ends here, and the kernel keeps the memory alive.
    ///
    /// Where there is [`arg_info`](Self::arg_info), an argument of the wrong type is refused. A
    /// struct or a typedef is known there by name alone, so its size is not checked.
    pub fn set_arg(&mut self, index: usize, argument: impl KernelArg) -> Result<&mut Self> {
        let (name, count) = (self.name(), self.arg_count());
        if index >= count {
            refuse!(
                InvalidArgument,
                "kernel `{name}` takes {count} arguments, so there is none at index {index}"
            );
        }
        let offer = argument.offer();
        if let Some(info) = self.arg_info().map(|info| &info[index])
            && let Err(reason) = offer.suits(info)
        {
            refuse!(
                InvalidArgument,
                "argument {index} of kernel `{name}` is `{info}`, {reason}"
            );
        }
        self.args[index] = offer.keep()?;
        Ok(self)
    }

    /// Lets the kernel follow pointers into `memory`, an [`Svm`](crate::Svm) or a view of one that is
    /// not among its arguments, until [`clear_indirect`](Self::clear_indirect).
    ///
    /// It counts as an argument: pass it by `&mut` if the kernel writes it. The kernel keeps it alive.
    pub fn add_indirect(&mut self, memory: impl KernelArg) -> Result<&mut Self> {
        let memory = memory.offer().keep()?;
        match &memory {
            Bound::Null => {}
            Bound::Memory(region, _) if region.root().shared_address().is_some() => {
                if !region.root().usage().belongs_to(self.context().domain()) {
                    refuse!(
                        WrongContext,
                        "the memory belongs to another context than kernel `{}`",
                        self.name()
                    );
                }
                self.args.push(memory);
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

    /// Enqueues the kernel over `range`. It does not block.
    ///
    /// # Safety
    ///
    /// - Each argument must have its parameter's type, where [`set_arg`](Self::set_arg) cannot tell.
    /// - The kernel must have no undefined behaviour for this range and these arguments. It must
    ///   stay within them, and write only those that were passed by `&mut`.
    /// - Each argument must be free to be borrowed, for this call, as it was passed: no other
    ///   thread is using what the kernel writes or writing what it reads, and the host holds no
    ///   such reference into shared virtual memory.
    pub unsafe fn launch_unchecked(&self, queue: &Queue, range: impl IntoNdRange) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.launch(queue, range.into_nd_range(), Completion::Detached) }.map(drop)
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
        let event = unsafe { self.launch(queue, range.into_nd_range(), Completion::Event) }?;
        event.map_or_else(|| queue.marker(), Ok)
    }

    /// # Safety
    ///
    /// As for [`launch_unchecked`](Self::launch_unchecked).
    unsafe fn launch(
        &self,
        queue: &Queue,
        range: NdRange,
        completion: Completion,
    ) -> Result<Option<Event>> {
        let (mut inline, spilled): (_, Vec<_>);
        let args = if self.args.len() <= INLINE_ARGS {
            inline = [Arg::UNSET; INLINE_ARGS];
            for (slot, bound) in inline.iter_mut().zip(&self.args) {
                *slot = bound.as_arg();
            }
            &inline[..self.args.len()]
        } else {
            spilled = self.args.iter().map(Bound::as_arg).collect();
            &spilled
        };
        // SAFETY: the caller vouches for the types, the borrows and what the kernel does.
        unsafe { self.shared.entry.launch(queue, range, args, completion) }
    }

    /// Its name in the source.
    pub fn name(&self) -> &str {
        &self.shared.entry.name
    }

    /// The number of its parameters.
    pub fn arg_count(&self) -> usize {
        self.shared.entry.parameters.len()
    }

    /// Its parameters, if the driver describes them. All do for a program that was built from source.
    pub fn arg_info(&self) -> Option<&[ArgInfo]> {
        self.shared.info.as_deref()
    }

    /// Its `__attribute__`s as the driver spells them, such as `reqd_work_group_size(8,1,1)`.
    pub fn attributes(&self) -> Result<String> {
        if self.context().platform().quirks().attributes_dangle {
            refuse!(
                Unsupported,
                "Oclgrind answers a query for a kernel's attributes from freed memory"
            );
        }
        self.handle().info(sys::CL_KERNEL_ATTRIBUTES).text()
    }

    /// What it allows and uses on `device`.
    pub fn limits(&self, device: &Device) -> Result<KernelLimits> {
        self.shared.entry.limits(device)
    }

    /// The program that it is part of.
    pub fn program(&self) -> &Program {
        &self.shared.entry.program
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        self.shared.entry.context()
    }

    /// The driver's reference count, for finding leaks. Clones of a `Kernel` count as one.
    pub fn reference_count(&self) -> Result<u32> {
        self.handle().info(sys::CL_KERNEL_REFERENCE_COUNT).value()
    }

    /// The `cl_kernel`, valid while `self` lives. Each launch sets all its arguments anew, and one
    /// with shared virtual memory its list of that too.
    pub fn as_raw(&self) -> *mut c_void {
        self.handle().raw()
    }

    /// The `cl_kernel` with a new reference, which the caller must release.
    pub fn retain_raw(&self) -> Result<*mut c_void> {
        self.handle().retain_raw()
    }

    fn handle(&self) -> &Handle {
        (self.shared.entry.made_handle()).expect("a `Kernel` is made from its handle")
    }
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
            .field("handle", self.handle())
            .field("arg_count", &self.arg_count())
            .finish()
    }
}
