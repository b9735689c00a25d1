//! The sub-buffers of one allocation, through which kernels get parts of it.
//!
//! Most drivers get one for each region, released with it. Each command on a buffer makes PoCL 7 go
//! through its sub-buffers without a lock, and hold them all until it ends. So it crashes if one is
//! freed meanwhile, as happens on a thread of its own when a command has the last reference.
//!
//! Invariant: there, a sub-buffer of a live allocation is released only when ours is the last
//! reference, and under the lock that all commands on that allocation are then enqueued with. Until
//! then it is kept, and serves the next region of the same bytes.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use opencl_sys as sys;

use super::allocation::Allocation;
use crate::driver::context::RawContext;
use crate::driver::failure::Failure;
use crate::driver::handle::{Handle, Kind};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::order::Usage;
use crate::sync::lock;

/// With more idle sub-buffers than this, the host waits until it can release half.
const MOST_IDLE: usize = 64;

/// How long it waits. The device may be waiting for this very thread, so the host then goes on, and
/// doubles both limits.
const PATIENCE: Duration = Duration::from_millis(250);

const POLL: Duration = Duration::from_micros(50);

#[derive(Default)]
pub(crate) struct SubBuffers {
    /// Whether it has had a sub-buffer on a driver that needs them kept.
    is_keeping: AtomicBool,
    kept: Mutex<Kept>,
    origin: OnceLock<Origin>,
}

/// What an allocation is, where that limits its sub-buffers.
enum Origin {
    /// It is a sub-buffer itself, and those do not nest.
    Within { parent: Handle, offset: usize },
    /// It came from `clImportMemoryARM`.
    Import,
}

#[derive(Default)]
struct Kept {
    /// Those that no region has.
    idle: Vec<(Range<usize>, Handle)>,
    /// How often the limits have been doubled since the device last kept up.
    doublings: u32,
}

/// A sub-buffer that a region has borrowed.
pub(super) struct Lease {
    /// `None` only while it is dropped.
    handle: Option<Handle>,
    range: Range<usize>,
    root: Arc<Allocation>,
}

impl Lease {
    /// `range` must lie within `root`, and start at a multiple of a device's `view_alignment`.
    pub(super) fn new(root: &Arc<Allocation>, mut range: Range<usize>) -> Result<Self> {
        let (device, sub_buffers) = (&root.usage().devices()[0], root.sub_buffers());
        if needs_keeping(root.usage()) {
            sub_buffers.is_keeping.store(true, Ordering::Relaxed);
            // They would slow down the memory's next user.
            root.prefer_release();
            // For any other end PoCL adds a sub-buffer of its own. None can start in the excess.
            // One from the start may stand for a `Buffer`, whose handle must have its size.
            if range.start != 0 {
                let alignment = device.view_alignment();
                range.end = range.end.next_multiple_of(alignment).min(root.bytes());
            }
        }
        let handle = match sub_buffers.take(&range) {
            Some(handle) => handle,
            None => create(root, &range)?,
        };
        Ok(Self {
            handle: Some(handle),
            range,
            root: Arc::clone(root),
        })
    }

    #[inline]
    pub(super) fn handle(&self) -> &Handle {
        self.handle
            .as_ref()
            .expect("it is there until the lease is dropped")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let sub_buffers = self.root.sub_buffers();
        if let Some(handle) = self.handle.take().filter(|_| sub_buffers.is_keeping()) {
            sub_buffers.keep(&self.root, self.range.clone(), handle);
        }
    }
}

fn needs_keeping(usage: &Usage) -> bool {
    usage.devices()[0].platform().quirks().walks_sub_buffers
}

fn create(root: &Allocation, range: &Range<usize>) -> Result<Handle> {
    let (parent, start, flags) = match root.sub_buffers().origin.get() {
        Some(Origin::Within { parent, offset }) => {
            (parent, *offset, root.usage().permissions().flags())
        }
        _ => (root.handle(), 0, 0),
    };
    match parent.create_sub_buffer(flags, start + range.start..start + range.end) {
        Err(error) if root.sub_buffers().is_import() && error.is(Failure::InvalidOperation) => {
            let message = "this driver makes no sub-buffer of imported memory; pass all of it, or give \
                           the view to a `global` parameter of `launch`";
            Err(Error::new(ErrorKind::Unsupported, message).with_status(error.status()))
        }
        created => created,
    }
}

impl SubBuffers {
    /// Whether commands on the allocation must be enqueued under [`Usage::lock_shared`].
    #[inline]
    pub(crate) fn is_keeping(&self) -> bool {
        self.is_keeping.load(Ordering::Relaxed)
    }

    /// Notes that the allocation is imported memory.
    pub(crate) fn note_import(&self) {
        let _ = self.origin.set(Origin::Import);
    }

    pub(crate) fn is_import(&self) -> bool {
        matches!(self.origin.get(), Some(Origin::Import))
    }

    /// Notes the parent of `adopted`, the allocation's own buffer, if it has one.
    pub(super) fn note_parent(&self, adopted: &Handle) -> Result<()> {
        let parent = adopted.info(sys::CL_MEM_ASSOCIATED_MEMOBJECT).handle()?;
        if parent.is_null() {
            return Ok(());
        }
        // SAFETY: `adopted` keeps its parent alive.
        let parent = match unsafe { Handle::retain(adopted.context(), Kind::Memory, parent) } {
            // For a buffer over shared virtual memory, Intel's runtime names an object of its own.
            Err(error) if error.is(Failure::InvalidMemory) => return Ok(()),
            parent => parent?,
        };
        let offset = adopted.info(sys::CL_MEM_OFFSET).value()?;
        let _ = self.origin.set(Origin::Within { parent, offset });
        Ok(())
    }

    fn take(&self, range: &Range<usize>) -> Option<Handle> {
        let idle = &mut lock(&self.kept).idle;
        let index = idle.iter().rposition(|(own, _)| own == range)?;
        Some(idle.swap_remove(index).1)
    }

    fn keep(&self, root: &Allocation, range: Range<usize>, handle: Handle) {
        let mut kept = lock(&self.kept);
        kept.idle.push((range, handle));
        let is_full = kept.idle.len() > MOST_IDLE << kept.doublings;
        // A launch takes this lock second.
        drop(kept);
        // A release would be put off until the user events are set, and come outside the lock.
        if is_full && !root.handle().context().may_hold() {
            let _no_commands = root.usage().lock_shared();
            let mut kept = lock(&self.kept);
            let most = (MOST_IDLE << kept.doublings) / 2;
            if !kept.release_down_to(most) {
                kept.doublings += 1;
            } else if kept.idle.len() <= MOST_IDLE / 2 {
                kept.doublings = 0;
            }
        }
    }

    /// Releases them all, as the allocation is dropped. No command on it can follow, but one on its
    /// parent can, so an adopted sub-buffer first waits for those in `usage`.
    pub(super) fn close(&mut self, context: &RawContext, usage: &Usage) {
        let mut kept = lock(&self.kept);
        if matches!(self.origin.get(), Some(Origin::Within { .. }))
            && needs_keeping(usage)
            && !context.may_hold()
        {
            usage.wait_unless_held();
            kept.release_down_to(0);
        }
        kept.idle.clear();
    }
}

impl Kept {
    /// Releases those that no command holds, until at most `most` are left. False if that takes too long.
    fn release_down_to(&mut self, most: usize) -> bool {
        let start = Instant::now();
        loop {
            self.idle.retain(|(_, handle)| is_held(handle));
            if self.idle.len() <= most {
                return true;
            } else if start.elapsed() > PATIENCE * (1 << self.doublings) {
                return false;
            }
            thread::sleep(POLL);
        }
    }
}

/// PoCL counts each command's reference. While no command is enqueued, the count can only fall.
fn is_held(handle: &Handle) -> bool {
    let count = handle.info(sys::CL_MEM_REFERENCE_COUNT);
    !count.value::<u32>().is_ok_and(|count| count == 1)
}
