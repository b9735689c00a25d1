//! The inside of a launcher: a kernel of a built module, and the arguments that are set so far.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use super::argument::{Argument, Holder, Slot};
use super::built::{Build, Built, Module};
use crate::device::Device;
use crate::error::{Result, refuse};
use crate::exec::event::Event;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::launch::arg::{Arg, Value};
use crate::program::limits::KernelLimits;
use crate::range::{IntoNdRange, NdRange};

/// A type that stands for one kernel.
///
/// # Safety
///
/// The position must be that of the kernel which this type's [`Parameter`]s describe.
pub unsafe trait Kernel {
    /// The module that has it.
    type Module: Module;
    /// Its position in the module's table.
    const POSITION: usize;
}

/// A marker that names a parameter of the kernel `K`.
///
/// # Safety
///
/// The argument's type must suit the parameter at the position, and be a `&mut` if the kernel's
/// description allows it to write there.
#[diagnostic::on_unimplemented(
    message = "too many arguments: the kernel's parameters are all set",
    label = "remove this, or replace one argument by name with `set_<name>`"
)]
pub unsafe trait Parameter<K> {
    /// What it takes.
    type Argument<'a>: Argument<'a>;
    /// The state of a launcher after it is set.
    type Then;
    /// Its position in the kernel's signature.
    const POSITION: usize;
}

/// The state of a launcher whose arguments are all set.
pub enum Ready {}

/// The step of launching, which only [`Ready`] accepts.
pub enum Launch {}

/// A state that allows `Step`: the marker of a parameter to set, or [`Launch`]. `Following` is the
/// state that comes after that parameter in order, and `Then` the one that the step leads to.
pub trait Accepts<Step, Following = Ready, Then = Ready> {}

impl<Step, Following> Accepts<Step, Following, Ready> for Ready {}

/// The kernel `K` with room for its `COUNT` arguments, of which those by value take `BYTES`.
/// `State` only carries the launcher's other type parameters.
pub struct Bound<'a, K, State, const COUNT: usize, const BYTES: usize> {
    arguments: Arguments<'a, COUNT, BYTES>,
    types: PhantomData<fn() -> (K, State)>,
    /// A launch takes `&self`, yet writes through arguments that were given as `&mut`.
    not_sync: PhantomData<Cell<()>>,
}

struct Arguments<'a, const COUNT: usize, const BYTES: usize> {
    build: &'a Build,
    slots: [Slot<'a>; COUNT],
    bytes: [u8; BYTES],
    used: usize,
}

/// The arguments of any kernel, so that launching is compiled once.
struct Call<'a> {
    build: &'a Build,
    position: usize,
    args: &'a [Arg<'a>],
}

impl<'a, K: Kernel, State, const COUNT: usize, const BYTES: usize>
    Bound<'a, K, State, COUNT, BYTES>
{
    /// The kernel with no argument set.
    #[inline]
    pub fn new<Generics>(built: &'a Built<K::Module, Generics>) -> Self {
        let slots = [Slot::Borrowed(Arg::UNSET); COUNT];
        let arguments = Arguments {
            build: &built.build,
            slots,
            bytes: [0; BYTES],
            used: 0,
        };
        Self {
            arguments,
            types: PhantomData,
            not_sync: PhantomData,
        }
    }

    /// Sets or replaces the argument for `P`.
    #[inline]
    pub fn put<P: Parameter<K>>(&mut self, argument: P::Argument<'a>) {
        let Arguments {
            slots, bytes, used, ..
        } = &mut self.arguments;
        if let Some(slot) = slots.get_mut(P::POSITION) {
            argument.give(Holder { slot, bytes, used });
        }
    }

    /// Like [`put`](Self::put), and moves to another state.
    #[inline]
    pub fn with<P: Parameter<K>, After>(
        mut self,
        argument: P::Argument<'a>,
    ) -> Bound<'a, K, After, COUNT, BYTES> {
        self.put::<P>(argument);
        Bound {
            arguments: self.arguments,
            types: PhantomData,
            not_sync: PhantomData,
        }
    }

    /// What the kernel allows and uses on `device`.
    pub fn limits(&self, device: &Device) -> Result<KernelLimits> {
        self.arguments.build.kernel(K::POSITION)?.limits(device)
    }

    /// Enqueues the kernel, with guards on whatever is not proved.
    #[inline]
    pub fn launch(&self, queue: &Queue, range: impl IntoNdRange) -> Result<()> {
        self.call(&self.arguments.erased())
            .launch(queue, range.into_nd_range(), Completion::Detached)
            .map(drop)
    }

    /// Like [`launch`](Self::launch), with an event.
    #[inline]
    pub fn launch_with_event(&self, queue: &Queue, range: impl IntoNdRange) -> Result<Event> {
        self.call(&self.arguments.erased())
            .launch(queue, range.into_nd_range(), Completion::Event)
            .and_then(event)
    }

    /// Enqueues the kernel.
    ///
    /// # Safety
    ///
    /// The kernel must have no undefined behaviour, and write only its `&mut` arguments.
    #[inline]
    pub unsafe fn launch_unchecked(&self, queue: &Queue, range: impl IntoNdRange) -> Result<()> {
        let args = self.arguments.erased();
        // SAFETY: the caller's promise is the same.
        unsafe {
            self.call(&args)
                .launch_unchecked(queue, range.into_nd_range(), Completion::Detached)
        }
        .map(drop)
    }

    /// Like [`launch_unchecked`](Self::launch_unchecked), with an event.
    ///
    /// # Safety
    ///
    /// As for [`launch_unchecked`](Self::launch_unchecked).
    #[inline]
    pub unsafe fn launch_unchecked_with_event(
        &self,
        queue: &Queue,
        range: impl IntoNdRange,
    ) -> Result<Event> {
        let args = self.arguments.erased();
        // SAFETY: the caller's promise is the same.
        unsafe {
            self.call(&args)
                .launch_unchecked(queue, range.into_nd_range(), Completion::Event)
        }
        .and_then(event)
    }

    #[inline]
    fn call<'b>(&'b self, args: &'b [Arg<'b>]) -> Call<'b> {
        Call {
            build: self.arguments.build,
            position: K::POSITION,
            args,
        }
    }
}

impl<const COUNT: usize, const BYTES: usize> Arguments<'_, COUNT, BYTES> {
    #[inline]
    fn erased(&self) -> [Arg<'_>; COUNT] {
        std::array::from_fn(|position| match self.slots[position] {
            Slot::Borrowed(arg) => arg,
            Slot::Value { start, end } => Arg::bytes(&self.bytes[start..end]),
        })
    }
}

impl Call<'_> {
    fn launch(
        &self,
        queue: &Queue,
        range: NdRange,
        completion: Completion,
    ) -> Result<Option<Event>> {
        let kernel = self.build.kernel(self.position)?;
        // SAFETY: each argument was given through its `Parameter`, so it has the right type, and
        // the launcher holds it exclusively if it is written.
        unsafe { kernel.launch(queue, range, self.args, completion) }
    }

    /// # Safety
    ///
    /// The kernel must have no undefined behaviour, and write only its `&mut` arguments.
    unsafe fn launch_unchecked(
        &self,
        queue: &Queue,
        range: NdRange,
        completion: Completion,
    ) -> Result<Option<Event>> {
        let kernel = self.build.kernel(self.position)?;
        // SAFETY: each argument was given through its `Parameter`, so it has the right type, and
        // the launcher holds it exclusively if it is written. The entry refuses any that is
        // missing. The caller vouches for the kernel.
        unsafe { kernel.launch_unchecked(queue, range, self.args, completion) }
    }
}

fn event(event: Option<Event>) -> Result<Event> {
    match event {
        Some(event) => Ok(event),
        None => refuse!(Driver, "the driver gave no event for the launch"),
    }
}

impl<K: Kernel, State, const COUNT: usize, const BYTES: usize> fmt::Debug
    for Bound<'_, K, State, COUNT, BYTES>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = &self.arguments.build.table.kernels[K::POSITION];
        let is_unset = |(_, slot): &(_, &Slot)| matches!(slot, Slot::Borrowed(Arg(Value::Unset)));
        let unset = kernel
            .parameters
            .iter()
            .zip(&self.arguments.slots)
            .filter(is_unset);
        let unset: Vec<_> = unset.map(|(name, _)| name).collect();
        f.debug_struct("Launcher")
            .field("kernel", &kernel.name)
            .field("unset", &unset)
            .finish()
    }
}
