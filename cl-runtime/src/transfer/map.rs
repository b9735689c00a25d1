//! Lends device memory to the host through guards.
//!
//! A guard's borrow keeps most conflicting commands from compiling. The allocation's record of its
//! maps refuses the rest: those through split views and aliases, and those after `mem::forget`.

use std::any::{Any, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use bytemuck::Pod;
use opencl_sys as sys;

use super::read_maps;
use crate::driver::command::Command;
use crate::driver::handle::{Handle, Raw};
use crate::error::{Result, refuse};
use crate::exec::fault::flow::Flow;
use crate::exec::order::{Access, Role, Touch};
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::memory::buffer::slice::Slice;
use crate::profile::Activity;

/// What the host will do with mapped memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intent {
    Read,
    Update,
    /// What it holds is not wanted, and what the map shows must not reach a user.
    Replace,
}

impl Intent {
    pub(crate) fn access(self) -> Access {
        match self {
            Self::Read => Access::Read,
            Self::Update | Self::Replace => Access::Write,
        }
    }

    pub(crate) fn flags(self) -> u64 {
        match self {
            Self::Read => sys::CL_MAP_READ,
            Self::Update => sys::CL_MAP_READ | sys::CL_MAP_WRITE,
            Self::Replace => sys::CL_MAP_WRITE_INVALIDATE_REGION,
        }
    }
}

/// One completed map of a buffer or an image, which dropping undoes.
pub(crate) struct Mapping<'a> {
    queue: Queue,
    touch: Touch<'a>,
    memory: &'a Handle,
    /// Null once it is unmapped.
    pointer: Raw,
    /// So that a forgotten guard leaks the memory object, which must not be released while mapped.
    _owner: Arc<dyn Any + Send + Sync>,
}

// SAFETY: any thread may unmap, and the guards answer for access through the pointer.
unsafe impl Send for Mapping<'_> {}
// SAFETY: `&Mapping` only tells the pointer.
unsafe impl Sync for Mapping<'_> {}

impl<'a> Mapping<'a> {
    /// Maps, and blocks until the memory is the host's.
    ///
    /// # Safety
    ///
    /// `map` must enqueue a map of `memory` with `intent`'s flags, and return its pointer.
    /// `touch` must stand for `memory` and `intent`'s access, and `owner` must keep `memory` alive.
    pub(crate) unsafe fn new(
        queue: &Queue,
        (memory, owner): (&'a Handle, Arc<dyn Any + Send + Sync>),
        touch: Touch<'a>,
        intent: Intent,
        map: impl FnOnce(Command) -> Result<Raw>,
    ) -> Result<Self> {
        let host = touch.usage.permissions().host;
        host.check(intent.access())?;
        if intent == Intent::Update {
            host.check(Access::Read)?;
        }
        let lent = Touch {
            role: Role::Map,
            flow: match intent {
                Intent::Read | Intent::Update => Flow::In,
                Intent::Replace => Flow::Out,
            },
            ..touch
        };
        let mut mapping = Self {
            queue: queue.for_maps()?,
            touch: Touch {
                role: Role::Unmap,
                flow: Flow::Untouched,
                ..touch
            },
            memory,
            pointer: ptr::null_mut(),
            _owner: owner,
        };
        let (confuses_maps, asked) = (mapping.confuses_maps(), queue.lane().hold());
        let Self {
            queue,
            touch,
            pointer,
            ..
        } = &mut mapping;
        // The map is on record exactly if it is enqueued, and from then on the guard undoes it.
        let enqueue = |command: Command<'_>| map(command).map(|mapped| *pointer = mapped);
        let map = || (queue.submit_with_event(Activity::other("map"), [lent], enqueue))?.wait();
        // The queue that was asked must not repeat what the one that maps has reported.
        let map = || asked.reporting(|| Ok(map()))?;
        if confuses_maps {
            read_maps::mapping(memory.raw(), map, |mut dropped| {
                // SAFETY: it is the pointer of a map of `memory` for reading, whose guard is gone.
                warn_if_still_mapped(unsafe { queue.unmap(memory, *touch, &mut dropped) })
            })?;
        } else {
            map()?;
        }
        Ok(mapping)
    }

    fn confuses_maps(&self) -> bool {
        self.touch.access == Access::Read && self.queue.device().platform().quirks().confuses_maps
    }

    /// The start of the memory, if elements of `T` can lie there and `strides` bytes further on.
    pub(crate) fn start<T>(&self, strides: &[usize]) -> Result<NonNull<T>> {
        let alignment = align_of::<T>();
        let aligned = strides
            .iter()
            .all(|stride| stride.is_multiple_of(alignment));
        match NonNull::new(self.pointer.cast::<T>()) {
            Some(start) if start.is_aligned() && aligned => Ok(start),
            _ => refuse!(
                InvalidInput,
                "the mapped memory is not aligned to the {alignment} bytes that `{}` needs; map it as bytes, or transfer it",
                type_name::<T>()
            ),
        }
    }

    pub(crate) fn unmap(&mut self) -> Result<()> {
        if self.pointer.is_null() {
            return Ok(());
        }
        let (confuses_maps, pointer) = (self.confuses_maps(), self.pointer);
        // SAFETY: this is the pointer that the map of `memory` gave, and its guard is going.
        let mut unmap = || unsafe { self.queue.unmap(self.memory, self.touch, &mut self.pointer) };
        if !confuses_maps {
            return unmap();
        }
        read_maps::unmapping(self.memory.raw(), pointer, unmap)?;
        self.pointer = ptr::null_mut();
        Ok(())
    }
}

impl Drop for Mapping<'_> {
    fn drop(&mut self) {
        warn_if_still_mapped(self.unmap());
    }
}

fn warn_if_still_mapped(unmapped: Result<()>) {
    if let Err(error) = unmapped {
        tracing::warn!(%error, "memory stays mapped, so commands on it will be refused");
    }
}

impl Queue {
    /// The queue to map on: this one, or one on the first device that comes after it.
    fn for_maps(&self) -> Result<Self> {
        if self.device_index() == 0 || !self.device().platform().quirks().maps_on_one_device {
            return Ok(self.clone());
        }
        let queue = Self::new(self.context())?;
        queue.wait_for(&[self.bare_marker()?])?;
        Ok(queue)
    }

    /// Sets `pointer` to null once the unmap is enqueued.
    ///
    /// # Safety
    ///
    /// `pointer` must come from a map of `memory`, for which `touch` stands, and be used no more.
    unsafe fn unmap(&self, memory: &Handle, touch: Touch<'_>, pointer: &mut Raw) -> Result<()> {
        let unmap = |command: Command| {
            // SAFETY: the caller's promise is the same.
            unsafe { command.unmap(memory, *pointer) }?;
            *pointer = ptr::null_mut();
            Ok(())
        };
        (self.submit(
            Activity::other("unmap"),
            [touch],
            Completion::Detached,
            unmap,
        ))
        .map(drop)
    }
}

/// Device memory that the host may read, from [`Queue::map`]. It derefs to `[T]`.
///
/// Dropping it unmaps. Until then, commands that write any part of the allocation are refused.
pub struct Mapped<'a, T> {
    /// `None` for no elements.
    mapping: Option<Mapping<'a>>,
    elements: NonNull<[T]>,
}

/// Device memory that the host may write, from [`Queue::map_mut`]. It derefs to `[T]`.
///
/// Dropping it unmaps. Until then, commands on any part of the allocation are refused.
pub struct MappedMut<'a, T>(Mapped<'a, T>, PhantomData<&'a mut [T]>);

// SAFETY: the elements are only lent out, as `&[T]` or, by a `MappedMut`, as `&mut [T]`.
unsafe impl<T: Send + Sync> Send for Mapped<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Mapped<'_, T> {}

impl Queue {
    /// Lets the host read `source` in place, once the commands that write it are done. Nothing is
    /// copied if the device shares the host's memory.
    ///
    /// Nothing borrowed from the guard outlives the unmap:
    ///
    /// ```compile_fail,E0505
    /// # fn f(queue: &cl_runtime::Queue, buffer: &cl_runtime::Buffer<f32>) -> cl_runtime::Result<f32> {
    /// let guard = queue.map(buffer)?;
    /// let values: &[f32] = &guard;
    /// drop(guard);
    /// Ok(values[0])
    /// # }
    /// ```
    pub fn map<'a, T: Pod>(&self, source: &'a Slice<T>) -> Result<Mapped<'a, T>> {
        self.map_slice(source, Intent::Read)
    }

    /// Lets the host read and write `target` in place, once the commands that use it are done.
    pub fn map_mut<'a, T: Pod>(&self, target: &'a mut Slice<T>) -> Result<MappedMut<'a, T>> {
        Ok(MappedMut(
            self.map_slice(target, Intent::Update)?,
            PhantomData,
        ))
    }

    /// [`map_mut`](Self::map_mut) for new contents: the old ones are not fetched from the device,
    /// and every byte starts as zero.
    pub fn map_zeroed<'a, T: Pod>(&self, target: &'a mut Slice<T>) -> Result<MappedMut<'a, T>> {
        Ok(MappedMut(
            self.map_slice(target, Intent::Replace)?,
            PhantomData,
        ))
    }

    /// Unless `intent` is to read, the caller must hold `slice` by `&mut`.
    fn map_slice<'a, T: Pod>(&self, slice: &'a Slice<T>, intent: Intent) -> Result<Mapped<'a, T>> {
        let Some(region) = slice.region() else {
            return Ok(Mapped {
                mapping: None,
                elements: NonNull::slice_from_raw_parts(NonNull::dangling(), 0),
            });
        };
        let (memory, touch) = (region.root().handle(), region.touch(intent.access()));
        // SAFETY: the region lies within its root, which owns `memory`.
        let mapping = unsafe {
            Mapping::new(
                self,
                (memory, region.root().clone()),
                touch,
                intent,
                |command| command.map(memory, intent.flags(), region.offset(), region.bytes()),
            )
        }?;
        if intent == Intent::Replace {
            // Before the alignment is checked: even a refused map is written back.
            // SAFETY: this many bytes are mapped for writing.
            unsafe { mapping.start::<u8>(&[])?.write_bytes(0, region.bytes()) };
        }
        Ok(Mapped {
            elements: NonNull::slice_from_raw_parts(mapping.start(&[])?, slice.len()),
            mapping: Some(mapping),
        })
    }
}

impl<T> Mapped<'_, T> {
    /// Unmaps, as dropping does, but reports a failure.
    pub fn unmap(mut self) -> Result<()> {
        self.mapping.as_mut().map_or(Ok(()), Mapping::unmap)
    }
}

impl<T> MappedMut<'_, T> {
    /// Unmaps, as dropping does, but reports a failure.
    pub fn unmap(self) -> Result<()> {
        self.0.unmap()
    }
}

impl<T> Deref for Mapped<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are aligned, `Pod` and mapped while `self` lives, and neither a
        // command nor another guard can write them meanwhile.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> Deref for MappedMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for MappedMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `Mapped`, and a map for writing is its allocation's only one.
        unsafe { self.0.elements.as_mut() }
    }
}

impl<T: fmt::Debug> fmt::Debug for Mapped<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for MappedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
