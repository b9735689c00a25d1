//! The Rust types that can be arguments, and how a launcher holds each.

use bytemuck::Pod;

use crate::exec::queue::on_device::DeviceQueue;
use crate::launch::arg::{Arg, Local};
use crate::memory::buffer::slice::Slice;
use crate::memory::image::{Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d};
use crate::memory::pipe::Pipe;
use crate::memory::sampler::Sampler;

/// An argument that lives for `'a`.
pub trait Argument<'a> {
    /// Hands it to `holder`.
    fn give(self, holder: Holder<'a, '_>);
}

/// One argument of a launcher.
#[derive(Clone, Copy)]
pub(super) enum Slot<'a> {
    Borrowed(Arg<'a>),
    /// A range of the launcher's own bytes.
    Value {
        start: usize,
        end: usize,
    },
}

/// Where an [`Argument`] goes.
pub struct Holder<'a, 'b> {
    pub(super) slot: &'b mut Slot<'a>,
    pub(super) bytes: &'b mut [u8],
    /// How many of `bytes` belong to some slot.
    pub(super) used: &'b mut usize,
}

impl Holder<'_, '_> {
    /// A slot's values are all of one type, so a replacement fits where the first one went.
    #[inline]
    fn copy(self, value: &[u8]) {
        let start = match *self.slot {
            Slot::Value { start, .. } => start,
            Slot::Borrowed(_) => *self.used,
        };
        let end = start + value.len();
        // The macro sizes `bytes` for every value. With less room, the argument stays unset.
        if let Some(room) = self.bytes.get_mut(start..end) {
            room.copy_from_slice(value);
            *self.slot = Slot::Value { start, end };
            *self.used = end.max(*self.used);
        }
    }
}

impl<'a, T: Pod> Argument<'a> for T {
    #[inline]
    fn give(self, holder: Holder<'a, '_>) {
        holder.copy(bytemuck::bytes_of(&self));
    }
}

impl<'a> Argument<'a> for &'a DeviceQueue {
    /// The queue is borrowed for `'a`, so its handle stays valid.
    #[inline]
    fn give(self, holder: Holder<'a, '_>) {
        holder.copy(&self.as_raw().expose_provenance().to_ne_bytes());
    }
}

macro_rules! borrowed {
    ($(<$($generic:ident)?> $ty:ty => $arg:ident,)*) => {$(
        impl<'a, $($generic: Pod)?> Argument<'a> for $ty {
            #[inline]
            fn give(self, holder: Holder<'a, '_>) {
                *holder.slot = Slot::Borrowed(Arg::$arg(self));
            }
        }
    )*};
}

borrowed! {
    <T> &'a Slice<T> => read,
    <T> &'a mut Slice<T> => write,
    <T> Local<T> => local,
    <T> &'a mut Pipe<T> => pipe,
    <> &'a Sampler => sampler,
    <> &'a Image1d => image_read,
    <> &'a mut Image1d => image_write,
    <> &'a Image1dArray => image_read,
    <> &'a mut Image1dArray => image_write,
    <> &'a Image1dBuffer => image_read,
    <> &'a mut Image1dBuffer => image_write,
    <> &'a Image2d => image_read,
    <> &'a mut Image2d => image_write,
    <> &'a Image2dArray => image_read,
    <> &'a mut Image2dArray => image_write,
    <> &'a Image3d => image_read,
    <> &'a mut Image3d => image_write,
}
