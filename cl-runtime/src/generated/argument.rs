//! The Rust types that can be arguments, and how a launcher holds each.

use bytemuck::Pod;

use crate::launch::Arg;
use crate::{Local, Slice};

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

impl<'a> Holder<'a, '_> {
    #[inline]
    fn borrow(self, arg: Arg<'a>) {
        *self.slot = Slot::Borrowed(arg);
    }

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

impl<'a, T: Pod> Argument<'a> for &'a Slice<T> {
    #[inline]
    fn give(self, holder: Holder<'a, '_>) {
        holder.borrow(Arg::read(self));
    }
}

impl<'a, T: Pod> Argument<'a> for &'a mut Slice<T> {
    #[inline]
    fn give(self, holder: Holder<'a, '_>) {
        holder.borrow(Arg::write(self));
    }
}

impl<'a, T: Pod> Argument<'a> for Local<T> {
    #[inline]
    fn give(self, holder: Holder<'a, '_>) {
        holder.borrow(Arg::local(self));
    }
}
