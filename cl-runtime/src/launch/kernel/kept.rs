//! The arguments that a [`Kernel`](crate::Kernel) keeps after their borrows have ended.
//!
//! Invariant: while it keeps some memory, every command on that is enqueued under a lock, which
//! makes up for the borrow. See [`Claim`].

use std::sync::Arc;

use super::argument::Offer;
use crate::error::{Result, refuse};
use crate::exec::context::Context;
use crate::exec::order::{Access, Claim, Usage};
use crate::launch::arg::{Arg, Value};
use crate::launch::entry::Entry;
use crate::memory::buffer::Buffer;
use crate::memory::buffer::region::Region;
use crate::memory::image::pixels::Area;
use crate::memory::object::Object;

/// One argument.
#[derive(Clone)]
pub(super) enum Kept {
    Unset,
    Bytes(Vec<u8>),
    Null,
    Local { count: usize, element_size: usize },
    Memory(Arc<Claimed>, Access),
}

pub(super) struct Claimed {
    /// Dropped first, so that the memory can be reused if this is its last owner.
    claim: Claim,
    memory: Memory,
}

enum Memory {
    Buffer(Buffer<u8>),
    Image(Area),
    /// A sampler or a pipe.
    Object(Object),
}

impl Kept {
    /// Replaces it with `offer`, for a kernel of `context`.
    pub(super) fn set(&mut self, offer: &Offer<'_>, context: &Context) -> Result<()> {
        let claimed = |usage: &Arc<Usage>, memory, access| {
            let claim = Claim::new(usage);
            Self::Memory(Arc::new(Claimed { claim, memory }), access)
        };
        *self = match (offer.arg.0, &mut *self, offer.image) {
            (Value::Bytes(bytes), Self::Bytes(own), _) => {
                bytes.clone_into(own);
                return Ok(());
            }
            (Value::Bytes(bytes), ..) => Self::Bytes(bytes.into()),
            (Value::Unset, ..) => Self::Unset,
            (Value::Null, ..) => Self::Null,
            (
                Value::Local {
                    count,
                    element_size,
                },
                ..,
            ) => Self::Local {
                count,
                element_size,
            },
            (Value::Memory(region, access), ..) => {
                let buffer = Buffer::sharing(context, region);
                claimed(region.root().usage(), Memory::Buffer(buffer), access)
            }
            (Value::Object(object, access), _, Some(image)) => {
                claimed(&object.usage, Memory::Image(image.clone()), access)
            }
            (Value::Object(object, access), _, None) => {
                claimed(&object.usage, Memory::Object(object.share()?), access)
            }
        };
        Ok(())
    }

    #[inline]
    pub(super) fn as_arg(&self) -> Arg<'_> {
        Arg(match *self {
            Self::Unset => Value::Unset,
            Self::Bytes(ref bytes) => Value::Bytes(bytes),
            Self::Null => Value::Null,
            Self::Local {
                count,
                element_size,
            } => Value::Local {
                count,
                element_size,
            },
            Self::Memory(ref claimed, access) => match &claimed.memory {
                Memory::Buffer(buffer) => {
                    (buffer.region()).map_or(Value::Null, |all| Value::Memory(all, access))
                }
                Memory::Image(area) => Value::Object(&area.storage.object, access),
                Memory::Object(object) => Value::Object(object, access),
            },
        })
    }

    /// Whether it and `other` are in one allocation, and either is written.
    #[inline]
    fn conflicts(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Memory(one, access), Self::Memory(other, other_access))
            if one.claim == other.claim && (*access == Access::Write || *other_access == Access::Write))
    }
}

/// The positions of the arguments that are in one allocation, of which at least one is written.
#[inline]
pub(super) fn conflicts(args: &[Kept]) -> impl Iterator<Item = (usize, usize)> {
    let memory = (0..args.len()).filter(|&index| matches!(args[index], Kept::Memory(..)));
    memory.flat_map(move |second| {
        let earlier = (0..second).filter(move |&first| args[first].conflicts(&args[second]));
        earlier.map(move |first| (first, second))
    })
}

/// For each argument that [`conflicts`], its region as `aliases` would have given it, which has a
/// launch check how they overlap.
#[cold]
pub(super) fn as_aliases(args: &[Kept]) -> Vec<Option<Region>> {
    let mut aliases: Vec<_> = args.iter().map(|_| None).collect();
    for index in conflicts(args).flat_map(<[usize; 2]>::from) {
        if let Value::Memory(region, _) = args[index].as_arg().0 {
            aliases[index] = region.part(0..region.bytes()).map(Region::into_shared);
        }
    }
    aliases
}

/// Refuses an image or a pipe that `entry` gets twice, or beside its buffer, and may write.
#[cold]
pub(super) fn check_objects_apart(args: &[Kept], entry: &Entry) -> Result<()> {
    let is_object = |index: usize| matches!(args[index].as_arg().0, Value::Object(..));
    match conflicts(args).find(|&(first, second)| is_object(first) || is_object(second)) {
        Some((first, second)) => refuse!(
            InvalidArgument,
            "arguments `{}` and `{}` of kernel `{}` are the same memory and one is written, which OpenCL \
             leaves undefined for an image; write to a second one",
            entry.parameters[first].name,
            entry.parameters[second].name,
            entry.name
        ),
        None => Ok(()),
    }
}
