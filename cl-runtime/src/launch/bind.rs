//! Hands a launch's arguments to the driver, leaving out those that it already has.
//!
//! Invariant: an argument is left out only if the driver's last successful call for that parameter
//! had the same bytes, or the same allocation. A handle's address proves nothing: it gets reused.

use cl_syntax::Hidden;

use super::arg::Value;
use super::{Launch, hidden};
use crate::driver::program::Setting;
use crate::error::Result;
use crate::exec::fault::sheet::Slot;
use crate::memory::buffer::region::Region;

/// What the driver holds for a kernel.
#[derive(Default)]
pub(super) struct Bound {
    /// Empty if that cannot be known.
    held: Box<[Option<Identity>]>,
    /// The addresses of the shared virtual memory that it was last told of.
    shared: Vec<usize>,
}

impl Bound {
    pub(super) fn new(parameters: usize) -> Self {
        Self {
            held: vec![None; parameters].into(),
            shared: Vec::new(),
        }
    }
}

/// Equal only for arguments that are the same to the driver.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Identity {
    Word(u32),
    /// A hidden argument, which is known to be a number.
    Number(u64),
    Allocation(u64),
}

impl Launch<'_> {
    /// Whether the kernel gets the whole allocation for the argument at `index`.
    #[inline]
    pub(super) fn takes_allocation(&self, index: usize) -> bool {
        self.hidden.is_some() && !self.entry.parameters[index].constant
    }

    /// Whether the driver is given the allocation of `region`, the argument at `index`, and not a
    /// sub-buffer.
    #[inline]
    fn binds_root(&self, index: usize, region: &Region) -> bool {
        // Where `&mut` was split, a kernel must not get the root beside a sub-buffer of it.
        self.takes_allocation(index)
            || region.is_whole()
            || region.offset() == 0
                && !region.is_shared()
                && (!self.may_be_constant(index) || self.constant_roots_fit())
    }

    #[inline]
    fn identity(&self, index: usize, value: Value<'_>) -> Option<Identity> {
        match value {
            // Eight bytes could be the handle of an on-device queue.
            Value::Bytes(bytes) => Some(Identity::Word(u32::from_ne_bytes(bytes.try_into().ok()?))),
            Value::Memory(region, _) if self.binds_root(index, region) => {
                Some(Identity::Allocation(region.root().serial()))
            }
            _ => None,
        }
    }

    /// # Safety
    ///
    /// `bound` must be the entry's, and each argument must have its parameter's type.
    #[inline]
    pub(super) unsafe fn bind(&self, bound: &mut Bound) -> Result<()> {
        let parameters = self.entry.parameters.len();
        let mut has_shared = self.args.len() > parameters;
        for (index, arg) in self.args.iter().take(parameters).enumerate() {
            // A printed kernel follows no pointer that the host has stored.
            if let (None, Value::Memory(region, _)) = (self.hidden, arg.0) {
                has_shared |= region.root().shared_address().is_some();
            }
            // SAFETY: the caller's promise is the same.
            unsafe { self.update(bound, index, self.identity(index, arg.0), arg.0) }.map_err(
                |error| {
                    let name = &self.entry.parameters[index].name;
                    error.about(format_args!("argument `{name}`"))
                },
            )?;
        }
        let Some(hidden) = self.hidden else {
            if has_shared || !bound.shared.is_empty() {
                // SAFETY: holding `bound` is holding the entry's lock.
                unsafe { self.list_shared_memory(&mut bound.shared) }?;
            }
            return Ok(());
        };
        for (index, &parameter) in (self.args.len()..).zip(hidden.parameters) {
            let number = hidden::number(parameter, self.args);
            let (long, word) = (number.to_ne_bytes(), (number as u32).to_ne_bytes());
            let handle = hidden
                .state
                .map_or(0, |state| state.root().raw().expose_provenance())
                .to_ne_bytes();
            let bytes: &[u8] = match parameter {
                Hidden::Size(_) | Hidden::Start(_) => &long,
                Hidden::Format(_) => &word,
                Hidden::State => &handle,
            };
            // SAFETY: these are the types that the printer gives them. One entry has one state.
            unsafe {
                self.update(
                    bound,
                    index,
                    Some(Identity::Number(number)),
                    Value::Bytes(bytes),
                )
            }?;
        }
        Ok(())
    }

    /// Tells a kernel with guards where to record its fault.
    ///
    /// # Safety
    ///
    /// `bound` must be the entry's, whose kernel must take a ring and a slot last.
    #[inline]
    pub(super) unsafe fn bind_slot(&self, bound: &mut Bound, slot: Slot) -> Result<()> {
        let index = self.args.len() + self.hidden.map_or(0, |hidden| hidden.parameters.len());
        let ring = slot.ring.expose_provenance().to_ne_bytes();
        // SAFETY: the ring is a live buffer, and the caller vouches for the parameters.
        unsafe {
            self.update(
                bound,
                index,
                Some(Identity::Allocation(slot.serial)),
                Value::Bytes(&ring),
            )?;
            self.update(
                bound,
                index + 1,
                None,
                Value::Bytes(&slot.index.to_ne_bytes()),
            )
        }
    }

    /// Sets the parameter at `index`, unless the driver holds what has this `identity`.
    ///
    /// # Safety
    ///
    /// `bound` must be the entry's, and `value` must have the parameter's type.
    #[inline]
    unsafe fn update(
        &self,
        bound: &mut Bound,
        index: usize,
        identity: Option<Identity>,
        value: Value<'_>,
    ) -> Result<()> {
        let untracked = &mut None;
        let held = bound.held.get_mut(index).unwrap_or(untracked);
        if identity.is_none() || *held != identity {
            *held = None;
            // SAFETY: holding `bound` is holding the entry's lock. The caller vouches for the type.
            unsafe { self.set(index, value) }?;
            *held = identity;
        }
        Ok(())
    }

    /// The longest argument that starts where `region` does. All of those get its handle: OpenCL
    /// leaves overlapping sub-buffers undefined, and NVIDIA's driver loses writes to them.
    fn longest_alias<'r>(&'r self, index: usize, region: &'r Region) -> &'r Region {
        // No alias of a `constant` argument is written, and a longer one might not fit.
        if !region.is_shared() || self.entry.parameters[index].constant {
            return region;
        }
        let aliases = self.args.iter().filter_map(|arg| match arg.0 {
            Value::Memory(other, _)
                if other.overlaps(region) && other.offset() == region.offset() =>
            {
                Some(other)
            }
            _ => None,
        });
        aliases.max_by_key(|alias| alias.bytes()).unwrap_or(region)
    }

    /// The region whose sub-buffer stands for `region`, the argument at `index`, unless the root does.
    #[inline]
    pub(super) fn bound_part<'r>(&'r self, index: usize, region: &'r Region) -> Option<&'r Region> {
        if self.binds_root(index, region) {
            return None;
        }
        Some(self.longest_alias(index, region)).filter(|alias| !alias.is_whole())
    }

    /// # Safety
    ///
    /// The entry's lock must be held, and `value` must have the type of the parameter at `index`.
    unsafe fn set(&self, index: usize, value: Value<'_>) -> Result<()> {
        let setting = match value {
            Value::Bytes(bytes) => Setting::Bytes(bytes),
            // OpenCL has no empty local memory. `validate` has checked the product.
            Value::Local {
                count,
                element_size,
            } => Setting::Local(count.max(1) * element_size),
            Value::Memory(region, _) => {
                Setting::Object(Some(match self.bound_part(index, region) {
                    Some(part) => part.sub_buffer()?,
                    None => region.root().handle(),
                }))
            }
            Value::Object(object, _) => Setting::Object(Some(&object.handle)),
            Value::Null | Value::Unset => Setting::Object(None),
        };
        // SAFETY: the caller's promise is the same. The arguments keep their handles alive until the
        // kernel is enqueued.
        unsafe { self.entry.handle()?.set_argument(index, setting) }
    }
}
