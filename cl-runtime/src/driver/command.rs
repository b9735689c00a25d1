//! Commands: every `clEnqueue*` call.
//!
//! The driver checks offsets and sizes against its own objects, so only a command that follows a
//! pointer or runs a kernel is unsafe. Ordering is the caller's business.

use std::marker::PhantomData;
use std::ptr;
use std::sync::{Mutex, MutexGuard, OnceLock};

use super::handle::{Handle, Kind, Raw};
use super::table::{call, create, start};
use crate::error::Result;
use crate::sync::lock;

/// An event in a wait list.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Waited<'a>(Raw, PhantomData<&'a Handle>);

// SAFETY: it stands for a `&Handle`.
unsafe impl Send for Waited<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Waited<'_> {}

impl<'a> Waited<'a> {
    pub(crate) fn new(event: &'a Handle) -> Self {
        Self(event.of(Kind::Event), PhantomData)
    }
}

/// What every command has: its queue, what it waits for, and where its event goes.
#[derive(Clone, Copy)]
pub(crate) struct Command<'a> {
    pub(crate) queue: &'a Handle,
    pub(crate) waits: &'a [Waited<'a>],
    /// Only a transfer or a map heeds it.
    pub(crate) blocking: bool,
    /// `None` if no event is wanted.
    pub(crate) event: Option<&'a OnceLock<Handle>>,
    /// Where the event of its first part goes, if it has several and an event is wanted.
    pub(crate) first_event: Option<&'a OnceLock<Handle>>,
    /// Whether the host or another queue may wait for this very command, with no marker.
    pub(crate) awaited: bool,
    /// Whether the call must [take its turn](take_turn).
    pub(crate) takes_turn: bool,
}

/// The lock for queues on which calls must come one at a time. No other is taken under it.
pub(crate) fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    lock(&TURN)
}

/// A box of bytes or pixels in a memory object.
#[derive(Clone, Copy)]
pub(crate) struct Cuboid {
    /// Of an image with mipmaps, the driver reads one more entry than it has dimensions: the level.
    pub(crate) origin: [usize; 4],
    pub(crate) size: [usize; 3],
}

/// The bytes from one row to the next, and from one slice to the next. 0 packs them.
pub(crate) type Pitches = [usize; 2];

/// The part of a memory object that a transfer moves, and how that lies on the host.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Run {
        offset: usize,
        bytes: usize,
    },
    Rectangle {
        area: Cuboid,
        pitches: Pitches,
        host: Pitches,
    },
    Pixels {
        area: Cuboid,
        host: Pitches,
    },
}

/// The host's end of a transfer.
#[derive(Clone, Copy)]
pub(crate) enum HostEnd {
    Source(*const u8),
    Target(*mut u8),
}

/// `enqueue!(command, clEnqueueX(..))`: the call without its queue, its wait list and its event.
macro_rules! enqueue {
    ($command:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $command.issue(|queue, count, list, event| call!($function(queue, $($argument,)* count, list, event)))
    };
}

impl Cuboid {
    /// One that has no level.
    pub(crate) fn new([x, y, z]: [usize; 3], size: [usize; 3]) -> Self {
        Self {
            origin: [x, y, z, 0],
            size,
        }
    }
}

impl<'a> Command<'a> {
    /// One that waits for nothing, does not block and has no event.
    #[inline]
    pub(crate) fn on(queue: &'a Handle) -> Self {
        Self {
            queue,
            waits: &[],
            blocking: false,
            event: None,
            first_event: None,
            awaited: false,
            takes_turn: false,
        }
    }

    /// Runs `call` with the queue, the wait list's length and start, and the place for the event.
    ///
    /// # Safety
    ///
    /// If it succeeds, `call` must leave null in that place, or a new reference to an event.
    #[inline]
    pub(super) unsafe fn issue<T>(
        self,
        call: impl FnOnce(Raw, u32, *const Raw, *mut Raw) -> Result<T>,
    ) -> Result<T> {
        let mut raw = ptr::null_mut();
        let place = if self.event.is_some() {
            &raw mut raw
        } else {
            ptr::null_mut()
        };
        let turn = self.takes_turn.then(take_turn);
        let issued = call(
            self.queue.of(Kind::Queue),
            self.waits.len() as u32,
            start(self.waits).cast(),
            place,
        )?;
        drop(turn);
        if let Some(event) = self.event.filter(|_| !raw.is_null()) {
            // SAFETY: the caller vouches for the reference.
            let _ = event.set(unsafe { Handle::own(self.queue.context(), Kind::Event, raw) });
        }
        Ok(issued)
    }

    /// Makes its event, if one is wanted, reach from the start of `first` to the end of `last`.
    pub(crate) fn span(self, first: &Handle, last: &Handle) -> Result<()> {
        for (place, event) in [
            (self.event, last),
            (self.first_event.filter(|_| self.event.is_some()), first),
        ] {
            if let Some(place) = place {
                let _ = place.set(event.share()?);
            }
        }
        Ok(())
    }

    pub(crate) fn marker(self) -> Result<()> {
        // SAFETY: the queue and the listed events are live.
        unsafe { enqueue!(self, clEnqueueMarkerWithWaitList()) }
    }

    pub(crate) fn barrier(self) -> Result<()> {
        // SAFETY: the queue and the listed events are live.
        unsafe { enqueue!(self, clEnqueueBarrierWithWaitList()) }
    }

    /// # Safety
    ///
    /// The kernel's arguments must be set, no other thread may use it, and it must have no
    /// undefined behaviour over this range. `dimensions` must be at most 3.
    #[inline]
    pub(crate) unsafe fn run(
        self,
        kernel: &Handle,
        dimensions: usize,
        range: Cuboid,
        group: Option<&[usize; 3]>,
    ) -> Result<()> {
        let offset = if range.origin == [0; 4] {
            ptr::null()
        } else {
            range.origin.as_ptr()
        };
        let (kernel, group) = (
            kernel.of(Kind::Kernel),
            group.map_or(ptr::null(), |group| group.as_ptr()),
        );
        // SAFETY: no array is shorter than the call needs, and the caller vouches for the kernel.
        unsafe {
            enqueue!(
                self,
                clEnqueueNDRangeKernel(
                    kernel,
                    dimensions as u32,
                    offset,
                    range.size.as_ptr(),
                    group
                )
            )
        }
    }

    /// Moves `place` of `memory` to or from the host.
    ///
    /// # Safety
    ///
    /// `host` must have all the bytes that `place` describes. Until the command ends, nothing else
    /// may write them, nor read a target.
    #[inline]
    pub(crate) unsafe fn transfer(
        self,
        memory: &Handle,
        place: Place,
        host: HostEnd,
    ) -> Result<()> {
        use {HostEnd::*, Place::*};
        let (memory, blocking, corner) = (memory.of(Kind::Memory), self.blocking.into(), [0; 3]);
        // SAFETY: the objects are live, and the caller vouches for `host`.
        unsafe {
            macro_rules! either {
                ($write:ident, $read:ident($($argument:expr),*)) => {
                    match host {
                        Source(data) => enqueue!(self, $write(memory, blocking, $($argument,)* data.cast())),
                        Target(out) => enqueue!(self, $read(memory, blocking, $($argument,)* out.cast())),
                    }
                };
            }
            match place {
                Run { offset, bytes } => {
                    either!(clEnqueueWriteBuffer, clEnqueueReadBuffer(offset, bytes))
                }
                Rectangle {
                    area,
                    pitches: [row, slice],
                    host: [host_row, host_slice],
                } => either!(
                    clEnqueueWriteBufferRect,
                    clEnqueueReadBufferRect(
                        area.origin.as_ptr(),
                        corner.as_ptr(),
                        area.size.as_ptr(),
                        row,
                        slice,
                        host_row,
                        host_slice
                    )
                ),
                Pixels {
                    area,
                    host: [row, slice],
                } => either!(
                    clEnqueueWriteImage,
                    clEnqueueReadImage(area.origin.as_ptr(), area.size.as_ptr(), row, slice)
                ),
            }
        }
    }

    pub(crate) fn fill(
        self,
        buffer: &Handle,
        pattern: &[u8],
        offset: usize,
        bytes: usize,
    ) -> Result<()> {
        let buffer = buffer.of(Kind::Memory);
        // SAFETY: the objects are live, and the driver copies the pattern before it returns.
        unsafe {
            enqueue!(
                self,
                clEnqueueFillBuffer(
                    buffer,
                    pattern.as_ptr().cast(),
                    pattern.len(),
                    offset,
                    bytes
                )
            )
        }
    }

    /// `color` must be aligned as a vector of four words is.
    pub(crate) fn fill_image(self, image: &Handle, color: &[u32; 4], area: Cuboid) -> Result<()> {
        let (image, color) = (image.of(Kind::Memory), color.as_ptr().cast());
        // SAFETY: the objects are live, and the driver copies the four words.
        unsafe {
            enqueue!(
                self,
                clEnqueueFillImage(image, color, area.origin.as_ptr(), area.size.as_ptr())
            )
        }
    }

    /// `from` and `to` are each a buffer and an offset.
    pub(crate) fn copy(
        self,
        from: (&Handle, usize),
        to: (&Handle, usize),
        bytes: usize,
    ) -> Result<()> {
        let [source, target] = [from.0, to.0].map(|buffer| buffer.of(Kind::Memory));
        // SAFETY: the objects are live.
        unsafe {
            enqueue!(
                self,
                clEnqueueCopyBuffer(source, target, from.1, to.1, bytes)
            )
        }
    }

    /// The two areas must have one size.
    pub(crate) fn copy_rectangle(
        self,
        from: (&Handle, Cuboid, Pitches),
        to: (&Handle, Cuboid, Pitches),
    ) -> Result<()> {
        let [source, target] = [from.0, to.0].map(|buffer| buffer.of(Kind::Memory));
        let ((_, from, [from_row, from_slice]), (_, to, [to_row, to_slice])) = (from, to);
        // SAFETY: the objects are live, and no array is shorter than the call needs.
        unsafe {
            enqueue!(
                self,
                clEnqueueCopyBufferRect(
                    source,
                    target,
                    from.origin.as_ptr(),
                    to.origin.as_ptr(),
                    to.size.as_ptr(),
                    from_row,
                    from_slice,
                    to_row,
                    to_slice
                )
            )
        }
    }

    /// The two areas must have one size.
    pub(crate) fn copy_image(self, from: (&Handle, Cuboid), to: (&Handle, Cuboid)) -> Result<()> {
        let ([source, target], (from, to)) = (
            [from.0, to.0].map(|image| image.of(Kind::Memory)),
            (from.1, to.1),
        );
        // SAFETY: the objects are live, and no array is shorter than the call needs.
        unsafe {
            enqueue!(
                self,
                clEnqueueCopyImage(
                    source,
                    target,
                    from.origin.as_ptr(),
                    to.origin.as_ptr(),
                    to.size.as_ptr()
                )
            )
        }
    }

    pub(crate) fn copy_image_to_buffer(
        self,
        (image, area): (&Handle, Cuboid),
        (buffer, offset): (&Handle, usize),
    ) -> Result<()> {
        let [image, buffer] = [image, buffer].map(|memory| memory.of(Kind::Memory));
        // SAFETY: the objects are live, and no array is shorter than the call needs.
        unsafe {
            enqueue!(
                self,
                clEnqueueCopyImageToBuffer(
                    image,
                    buffer,
                    area.origin.as_ptr(),
                    area.size.as_ptr(),
                    offset
                )
            )
        }
    }

    pub(crate) fn copy_buffer_to_image(
        self,
        (buffer, offset): (&Handle, usize),
        (image, area): (&Handle, Cuboid),
    ) -> Result<()> {
        let [image, buffer] = [image, buffer].map(|memory| memory.of(Kind::Memory));
        // SAFETY: the objects are live, and no array is shorter than the call needs.
        unsafe {
            enqueue!(
                self,
                clEnqueueCopyBufferToImage(
                    buffer,
                    image,
                    offset,
                    area.origin.as_ptr(),
                    area.size.as_ptr()
                )
            )
        }
    }

    pub(crate) fn migrate(self, memory: &Handle, flags: u64) -> Result<()> {
        // SAFETY: the list is one live memory object.
        unsafe {
            enqueue!(
                self,
                clEnqueueMigrateMemObjects(1, &memory.of(Kind::Memory), flags)
            )
        }
    }

    pub(crate) fn map(
        self,
        buffer: &Handle,
        flags: u64,
        offset: usize,
        bytes: usize,
    ) -> Result<Raw> {
        let (buffer, blocking) = (buffer.of(Kind::Memory), self.blocking.into());
        // SAFETY: the objects are live.
        unsafe {
            self.issue(|queue, count, list, event| {
                create!(clEnqueueMapBuffer(
                    queue, buffer, blocking, flags, offset, bytes, count, list, event
                ))
            })
        }
    }

    pub(crate) fn map_image(
        self,
        image: &Handle,
        flags: u64,
        area: Cuboid,
    ) -> Result<(Raw, Pitches)> {
        let (image, blocking, mut row, mut slice) =
            (image.of(Kind::Memory), self.blocking.into(), 0, 0);
        let (origin, size) = (area.origin.as_ptr(), area.size.as_ptr());
        // SAFETY: the objects are live, and no array is shorter than the call needs.
        let pointer = unsafe {
            self.issue(|queue, count, list, event| {
                create!(clEnqueueMapImage(
                    queue,
                    image,
                    blocking,
                    flags,
                    origin,
                    size,
                    &raw mut row,
                    &raw mut slice,
                    count,
                    list,
                    event
                ))
            })
        }?;
        Ok((pointer, [row, slice]))
    }

    /// # Safety
    ///
    /// `pointer` must come from a map of `memory`, and be used no more.
    pub(crate) unsafe fn unmap(self, memory: &Handle, pointer: Raw) -> Result<()> {
        // SAFETY: the objects are live, and the caller vouches for the pointer.
        unsafe {
            enqueue!(
                self,
                clEnqueueUnmapMemObject(memory.of(Kind::Memory), pointer)
            )
        }
    }

    /// # Safety
    ///
    /// `memory` must be shared with OpenGL, which must be done with it by the time that this runs.
    pub(crate) unsafe fn acquire_from_gl(self, memory: &Handle) -> Result<()> {
        // SAFETY: the list is one live memory object, and the caller vouches for OpenGL.
        unsafe { enqueue!(self, clEnqueueAcquireGLObjects(1, &memory.of(Kind::Memory))) }
    }

    /// # Safety
    ///
    /// `memory` must be shared with OpenGL.
    pub(crate) unsafe fn release_to_gl(self, memory: &Handle) -> Result<()> {
        // SAFETY: the list is one live memory object of that kind.
        unsafe { enqueue!(self, clEnqueueReleaseGLObjects(1, &memory.of(Kind::Memory))) }
    }
}
