//! The types that a [`Kernel`](crate::Kernel) takes as arguments.

use std::any::type_name;

use bytemuck::Pod;

use crate::launch::arg::{Arg, Local};
use crate::memory::buffer::Buffer;
use crate::memory::buffer::slice::Slice;
use crate::memory::buffer::view::{View, ViewMut};
use crate::memory::image::pixels::{Area, Pixels};
use crate::memory::image::{Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d};
use crate::memory::pipe::Pipe;
use crate::memory::sampler::Sampler;
use crate::memory::svm::Svm;

/// What [`Kernel::set_arg`](crate::Kernel::set_arg) takes: a [`Pod`] value, a [`Local`], or a
/// reference to a buffer, a view, shared virtual memory, an image, a sampler or a pipe.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel argument",
    label = "expected a `Pod` value, a `Local`, or a reference to device memory"
)]
pub trait KernelArg: Sealed {}

pub trait Sealed {
    #[doc(hidden)]
    fn offer(&self) -> Offer<'_>;
}

/// An argument with its type, before it is checked.
pub struct Offer<'a> {
    pub(super) arg: Arg<'a>,
    /// The Rust name of the value or its elements. For an image, the C name of its type.
    pub(super) name: &'static str,
    pub(super) size: usize,
    pub(super) image: Option<&'a Area>,
}

impl<'a> Offer<'a> {
    /// A `T`, or memory or a pipe that holds `T`s.
    pub(crate) fn of<T>(arg: Arg<'a>) -> Self {
        Self {
            arg,
            name: type_name::<T>(),
            size: size_of::<T>(),
            image: None,
        }
    }

    fn image(arg: Arg<'a>, image: &'a Pixels) -> Self {
        Self {
            arg,
            name: image.c_name(),
            size: 0,
            image: Some(image.area()),
        }
    }
}

/// `kernel_arg!([T: Pod] &Pipe<T>, |pipe| Offer::of::<T>(..))` makes a type a [`KernelArg`].
macro_rules! kernel_arg {
    ([$($generics:tt)*] $type:ty, |$argument:ident| $offer:expr) => {
        impl<$($generics)*> $crate::launch::kernel::argument::KernelArg for $type {}

        impl<$($generics)*> $crate::launch::kernel::argument::Sealed for $type {
            fn offer(&self) -> $crate::launch::kernel::argument::Offer<'_> {
                let $argument = self;
                $offer
            }
        }
    };
}
pub(crate) use kernel_arg;

kernel_arg!([T: Pod] T, |value| Offer::of::<T>(Arg::value(value)));
kernel_arg!([T: Pod] Local<T>, |local| Offer::of::<T>(Arg::local(*local)));
kernel_arg!([T: Pod] &Slice<T>, |slice| Offer::of::<T>(Arg::read(slice)));
kernel_arg!([T: Pod] &Buffer<T>, |slice| Offer::of::<T>(Arg::read(slice)));
kernel_arg!([T: Pod] &View<'_, T>, |slice| Offer::of::<T>(Arg::read(slice)));
kernel_arg!([T: Pod] &ViewMut<'_, T>, |slice| Offer::of::<T>(Arg::read(slice)));
kernel_arg!([T: Pod] &mut Slice<T>, |slice| Offer::of::<T>(Arg::write(slice)));
kernel_arg!([T: Pod] &mut Buffer<T>, |slice| Offer::of::<T>(Arg::write(slice)));
kernel_arg!([T: Pod] &mut ViewMut<'_, T>, |slice| Offer::of::<T>(Arg::write(slice)));
kernel_arg!([] & Sampler, |it| Offer::of::<Sampler>(Arg::sampler(it)));
kernel_arg!([T: Pod] &mut Pipe<T>, |pipe| Offer::of::<T>(Arg::pipe(pipe)));
kernel_arg!([T: Pod] &Svm<T>, |memory| Offer::of::<T>(Arg::read(memory)));
kernel_arg!([T: Pod] &mut Svm<T>, |memory| Offer::of::<T>(Arg::write(memory)));

macro_rules! image_args {
    ($($name:ident)*) => {$(
        kernel_arg!([] &$name, |image| Offer::image(Arg::image_read(*image), image));
        kernel_arg!([] &mut $name, |image| Offer::image(Arg::image_write(&**image), image));
    )*};
}
image_args!(Image1d Image1dBuffer Image1dArray Image2d Image2dArray Image3d);
