//! Keeps the memory of dropped buffers for the next ones of the same size.
//!
//! Invariant: memory leaves the pool only for a queue that need not wait for its former users, so
//! reuse never ties one queue to another. Only `Queue::for_overwrite` shows what it held.

pub(crate) mod stock;

use std::collections::VecDeque;
use std::mem;
use std::sync::{Arc, Mutex};

use stock::{Contents, FreeQueue, Spare, Stock, size_class};

use super::buffer::allocation::Allocation;
use super::image::description::Description;
use super::image::storage::Storage;
use crate::device::Device;
use crate::driver::context::RawContext;
use crate::driver::failure::Failure;
use crate::error::{ErrorKind, Result};
use crate::exec::access::Permissions;
use crate::exec::context::Context;
use crate::exec::queue::Queue;
use crate::sync::{Lazy, lock};

/// The default limit is an eighth of the smallest device's memory, and no more than this.
const LARGEST_DEFAULT: u64 = 1 << 30;

/// The most allocations kept, which bounds the time of a search.
const CAPACITY: usize = 128;

/// The most allocations of other queues that one search asks the driver about.
const PROBES: usize = 4;

pub(crate) struct Pool {
    idle: Arc<Mutex<Idle>>,
    free_queue: Lazy<FreeQueue>,
}

struct Idle {
    /// The oldest first.
    allocations: VecDeque<Allocation>,
    bytes: usize,
    limit: usize,
    /// What is dropped while a user event holds a command. It joins the rest afterwards.
    stock: Stock<(u64, usize), Allocation>,
    /// The same for images, which are released afterwards.
    images: Stock<(u64, Description), Arc<Storage>>,
    /// Whether the context has been asked to see to that.
    will_restock: bool,
}

impl Pool {
    pub(crate) fn new(devices: &[Device]) -> Self {
        let shares = devices.iter().map(|device| device.global_memory() / 8);
        let idle = Idle {
            allocations: VecDeque::new(),
            bytes: 0,
            limit: shares.fold(LARGEST_DEFAULT, u64::min) as usize,
            stock: Stock::default(),
            images: Stock::default(),
            will_restock: false,
        };
        Self {
            idle: Arc::new(Mutex::new(idle)),
            free_queue: Lazy::default(),
        }
    }

    /// At least `bytes` that start with `contents` and depend on no queue, for a time when a user
    /// event holds some. It is larger only once more than the limit has piled up in other sizes.
    ///
    /// `place` has the flags that say where it lies. If there is none such, `make` gets all its flags
    /// and its size.
    pub(crate) fn take_ready(
        &self,
        context: &Context,
        (place, permissions): (u64, Permissions),
        bytes: usize,
        contents: Contents<'_>,
        make: impl FnOnce(u64, usize) -> Result<Allocation>,
    ) -> Result<Allocation> {
        let (mut idle, mut size) = (lock(&self.idle), bytes);
        let flags = place | permissions.writable_flags();
        let is_plain = place == 0 && permissions == Permissions::default();
        let mut found = (idle.stock.take((flags, size)))
            .or_else(|| is_plain.then(|| idle.take_finished(size))?);
        let class = size_class(bytes);
        if found.is_none()
            && idle.stock.bytes() > idle.limit
            && Allocation::check_size(context, class).is_ok()
        {
            size = class;
            found = idle.stock.take((flags, size));
        }
        drop(idle);
        let mut allocation = match found {
            Some(used) => used,
            None => make(flags, size)?,
        };
        allocation = allocation.with_permissions(context, permissions);
        // A longer one is not written in full, so `Queue::for_overwrite` must not find it.
        if is_plain && allocation.bytes() == bytes && !allocation.sub_buffers().is_keeping() {
            allocation = allocation.for_pool();
        } else {
            allocation.prefer_release();
        }
        self.free_queue(context)?.set(&allocation, contents)?;
        Ok(allocation)
    }

    /// A dropped image that now holds `pixels`, if there is one of this description and these `flags`.
    pub(crate) fn take_image(
        &self,
        description: Description,
        flags: u64,
        pixels: &[u8],
    ) -> Result<Option<Storage>> {
        let found = lock(&self.idle).images.take((flags, description));
        let Some(image) = found.and_then(Arc::into_inner) else {
            return Ok(None);
        };
        self.set_image(&image, 0, pixels)?;
        Ok(Some(image))
    }

    /// Writes all of one mip level of `image`, which no command uses, and waits for that.
    pub(crate) fn set_image(&self, image: &Storage, level: u32, pixels: &[u8]) -> Result<()> {
        (self.free_queue(&image.context)?).set_image(image, level, pixels)
    }

    fn free_queue(&self, context: &Context) -> Result<&FreeQueue> {
        self.free_queue.get_or_make(|| FreeQueue::new(context))
    }

    /// Memory that holds anything, and returns here when its buffer is dropped. It must be written
    /// in full, on `queue`, before a user can reach it.
    pub(crate) fn take(&self, queue: &Queue, bytes: usize) -> Result<Allocation> {
        match self.find(queue, bytes) {
            Some(allocation) => Ok(allocation),
            None => Ok(Allocation::uninitialized(queue.context(), bytes)?.for_pool()),
        }
    }

    /// Memory of a dropped buffer, with its contents, that `queue` can use at once.
    pub(crate) fn find(&self, queue: &Queue, bytes: usize) -> Option<Allocation> {
        let mut idle = lock(&self.idle);
        // The newest is the likeliest to be in a cache.
        let is_ours =
            |kept: &Allocation| kept.bytes() == bytes && kept.usage().is_only_used_by(queue);
        match idle.allocations.iter().rposition(is_ours) {
            Some(index) => idle.remove(index),
            None => idle.take_finished(bytes),
        }
    }

    /// Keeps `allocation` if nothing else can reach it, and it came from here or cannot be released.
    pub(crate) fn give(&self, allocation: Allocation) {
        let Some(flags) = allocation.reusable_flags() else {
            return;
        };
        let context = Arc::clone(allocation.handle().context());
        if !context.may_hold() {
            return keep(&self.idle, allocation);
        }
        let kind = (flags, allocation.bytes());
        self.stock(&context, allocation, |idle, spare| {
            idle.stock.put(kind, spare)
        });
    }

    /// Keeps `image`, which was made with `flags`, while it cannot be released.
    pub(crate) fn give_image(&self, flags: u64, image: Arc<Storage>) {
        let (context, kind) = (Arc::clone(image.context.raw()), (flags, image.description));
        self.stock(&context, image, |idle, spare| idle.images.put(kind, spare));
    }

    /// Has `put` keep `spare` until no command waits for a user event.
    fn stock<S: Spare>(&self, context: &RawContext, spare: S, put: impl FnOnce(&mut Idle, S)) {
        // Its queue may be held later. If this fails, so does asking whether it is finished.
        let _ = spare.usage().close();
        spare.usage().charge_queues(spare.bytes());
        let mut idle = lock(&self.idle);
        put(&mut idle, spare);
        if !mem::replace(&mut idle.will_restock, true) {
            drop(idle);
            let idle = Arc::downgrade(&self.idle);
            context.after_user_events(move || idle.upgrade().iter().for_each(|idle| restock(idle)));
        }
    }

    fn drain(&self) -> VecDeque<Allocation> {
        let mut idle = lock(&self.idle);
        idle.bytes = 0;
        mem::take(&mut idle.allocations)
    }
}

fn keep(pool: &Mutex<Idle>, allocation: Allocation) {
    if !allocation.is_pooled() {
        return;
    }
    let mut idle = lock(pool);
    if allocation.bytes() <= idle.limit {
        idle.bytes += allocation.bytes();
        idle.allocations.push_back(allocation);
        let evicted = idle.evict();
        // Releasing may wait for the device.
        drop(idle);
        drop(evicted);
    }
}

fn restock(pool: &Mutex<Idle>) {
    let mut idle = lock(pool);
    idle.will_restock = false;
    let (stock, images) = (idle.stock.take_all(), idle.images.take_all());
    drop(idle);
    drop(images);
    stock.for_each(|allocation| keep(pool, allocation));
}

impl Idle {
    /// One of `bytes` whose commands have all ended. The oldest is the likeliest.
    fn take_finished(&mut self, bytes: usize) -> Option<Allocation> {
        let fitting =
            (self.allocations.iter().enumerate()).filter(|(_, kept)| kept.bytes() == bytes);
        let (index, _) = (fitting.take(PROBES)).find(|(_, kept)| kept.usage().is_finished())?;
        self.remove(index)
    }

    fn remove(&mut self, index: usize) -> Option<Allocation> {
        (self.allocations.remove(index)).inspect(|allocation| self.bytes -= allocation.bytes())
    }

    /// Removes the oldest until the rest are within bounds.
    fn evict(&mut self) -> Vec<Allocation> {
        let mut evicted = Vec::new();
        while (self.bytes > self.limit || self.allocations.len() > CAPACITY)
            && let Some(oldest) = self.allocations.pop_front()
        {
            self.bytes -= oldest.bytes();
            evicted.push(oldest);
        }
        evicted
    }
}

/// Runs `allocate`, and once more if it runs out of memory and emptying the pools frees some.
pub(crate) fn reclaiming<T>(mut allocate: impl FnMut() -> Result<T>) -> Result<T> {
    match allocate() {
        Err(error) if reclaim_after(&error) => allocate(),
        result => result,
    }
}

/// Empties every context's pool if `error` may mean that memory is short. Says if that freed any.
#[cold]
pub(crate) fn reclaim_after(error: &crate::error::Error) -> bool {
    if error.kind() != ErrorKind::OutOfMemory && !error.is(Failure::OutOfResources) {
        return false;
    }
    let mut freed = false;
    for context in Context::all_live() {
        for allocation in context.pool().drain() {
            // A driver frees memory only when its commands are done.
            allocation.usage().wait_unless_held();
            freed = true;
        }
    }
    freed
}

impl Context {
    #[inline]
    pub(crate) fn pool(&self) -> &Pool {
        self.attached(|| Pool::new(self.devices()))
    }

    /// The bytes of device memory that dropped buffers have left for reuse.
    ///
    /// [`Queue::zeros`] and [`Queue::upload`] reuse memory of the same size. It is released with the
    /// context, and whenever this crate would otherwise run out of memory.
    pub fn pooled_bytes(&self) -> usize {
        lock(&self.pool().idle).bytes
    }

    /// Sets the most bytes to keep for reuse, and releases what is over. 0 turns the pool off.
    ///
    /// The default is an eighth of the device's memory, up to 1 GiB.
    pub fn set_pool_limit(&self, bytes: usize) {
        let mut idle = lock(&self.pool().idle);
        idle.limit = bytes;
        let evicted = idle.evict();
        drop(idle);
        drop(evicted);
    }

    /// Releases the memory that is kept for reuse, to make room for another library or process.
    pub fn empty_pool(&self) {
        drop(self.pool().drain());
    }
}
