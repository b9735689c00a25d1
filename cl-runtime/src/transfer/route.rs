//! The one path between the host and a memory object, for buffers, rectangles and images alike.

use std::ops::Range;

use crate::driver::command::{Command, Cuboid, HostEnd, Pitches, Place};
use crate::driver::handle::Handle;
use crate::error::Result;
use crate::exec::order::{Access, Touch};
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::exec::span::Span;
use crate::memory::buffer::region::Region;
use crate::memory::image::pixels::Pixels;
use crate::profile::Activity;

/// The host's side of a transfer that blocks.
pub(crate) enum Host<'a> {
    Source(&'a [u8]),
    Target(&'a mut [u8]),
}

impl Host<'_> {
    /// What the transfer does to the device's memory.
    pub(super) fn access(&self) -> Access {
        match self {
            Self::Source(_) => Access::Write,
            Self::Target(_) => Access::Read,
        }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::Source(data) => data,
            Self::Target(out) => out,
        }
    }

    /// Its bytes at `range`, for a while.
    pub(super) fn part(&mut self, range: Range<usize>) -> Host<'_> {
        match self {
            Self::Source(data) => Host::Source(&data[range]),
            Self::Target(out) => Host::Target(&mut out[range]),
        }
    }

    /// All its bytes, for a while.
    pub(super) fn again(&mut self) -> Host<'_> {
        self.part(0..self.bytes().len())
    }
}

/// Which bytes a transfer moves, and which way. None of its parts is empty.
pub(super) struct Route<'a> {
    pub(super) activity: Activity<'static>,
    pub(super) touch: Touch<'a>,
    memory: &'a Handle,
    place: Place,
    /// From the first of the host's bytes that it moves to the last.
    host: Range<usize>,
}

impl<'a> Route<'a> {
    /// All of `region`.
    #[inline]
    pub(super) fn run(region: &'a Region, access: Access) -> Result<Self> {
        let ((memory, offset), bytes) = (region.in_driver(), region.bytes());
        Ok(Self {
            activity: activity(access, ["read", "write"], bytes),
            touch: region.host_touch(access)?,
            memory,
            place: Place::Run { offset, bytes },
            host: 0..bytes,
        })
    }

    /// The bytes at `span` of the allocation of `region`, which lie at `host` on the host.
    pub(super) fn rectangle(
        region: &'a Region,
        span: Span,
        host: Span,
        access: Access,
    ) -> Result<Self> {
        let (area, pitches) = cuboid(span);
        Ok(Self {
            activity: activity(access, ["read", "write"], span.size.iter().product()),
            touch: region.host_touch(access)?.with_extent(span),
            memory: region.root().handle(),
            place: Place::Rectangle {
                area,
                pitches,
                host: [host.row_pitch, host.slice_pitch],
            },
            host: host.offset..host.end(),
        })
    }

    /// All of `pixels`, which lie within `host` on the host, with these `pitches`.
    pub(super) fn pixels(
        pixels: &'a Pixels,
        host: Range<usize>,
        pitches: Pitches,
        access: Access,
    ) -> Result<Self> {
        pixels.host_access().check(access)?;
        let (memory, area) = pixels.area().in_driver();
        Ok(Self {
            activity: activity(access, ["read image", "write image"], pixels.byte_len()),
            touch: pixels.area().touch(access),
            memory,
            place: Place::Pixels {
                area,
                host: pitches,
            },
            host,
        })
    }

    /// # Safety
    ///
    /// `host` must be valid to read, and if the route reads the device, to write, until the command
    /// ends. Nothing else may write it meanwhile, nor read it if the command writes it.
    #[inline]
    pub(super) unsafe fn enqueue(&self, command: Command<'_>, host: *mut [u8]) -> Result<()> {
        assert!(self.host.end <= host.len());
        let start = host.cast::<u8>().wrapping_add(self.host.start);
        let end = match self.touch.access {
            Access::Write => HostEnd::Source(start),
            Access::Read => HostEnd::Target(start),
        };
        // SAFETY: `host` holds all that the place describes, and the caller vouches for it.
        unsafe { command.transfer(self.memory, self.place, end) }
    }
}

fn activity(access: Access, [read, write]: [&'static str; 2], bytes: usize) -> Activity<'static> {
    Activity::transfer(if access == Access::Read { read } else { write }, bytes)
}

/// `span` as a command takes it.
pub(super) fn cuboid(span: Span) -> (Cuboid, Pitches) {
    let area = Cuboid::new(span.origin(), span.size);
    (area, [span.row_pitch, span.slice_pitch])
}

impl Queue {
    /// Moves the bytes of `route`, which must go the way that `host` does, and waits for that.
    #[inline]
    pub(super) fn transfer(&self, route: &Route<'_>, host: Host<'_>) -> Result<()> {
        assert!(route.touch.access == host.access());
        let host = match host {
            Host::Source(data) => std::ptr::from_ref(data).cast_mut(),
            Host::Target(out) => out,
        };
        // SAFETY: a source is only read, and the command blocks, so it ends before the borrow does.
        let enqueue = |command: Command<'_>| unsafe { route.enqueue(command, host) };
        (self.submit(route.activity, [route.touch], Completion::Blocking, enqueue)).map(drop)
    }
}
