//! Makes commands take effect in program order, across queues, devices and out-of-order queues.
//!
//! Each root allocation has a [`Usage`]: its last writer, and its readers since. A command waits for
//! those that conflict with it, unless they are earlier on its own in-order queue. An in-order queue
//! is recorded as itself and gets a marker only when another queue must wait for it, so one queue
//! alone creates no event and takes no lock. An out-of-order queue is recorded by events, and so
//! is one that a user event may hold back (see [`untracked`](super::queue::untracked)). So, for a while, is memory
//! that passes between queues: a marker would wait for unrelated work too.
//!
//! Invariant: between [`Usage::gather`] and [`Usage::record`] of a write, no other command on that
//! allocation is submitted. `&mut` ensures it, or [`Domain::shared`] where `&mut` was split or the
//! allocation has a [`Claim`].

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::access::Permissions;
use super::event::Event;
use super::fault::flow::Flow;
use super::fault::poison::Poison;
use super::queue::{Lane, Queue};
use super::span::Span;
use crate::device::Device;
use crate::driver::context::RawContext;
use crate::error::{ErrorKind, Result, refuse};
use crate::sync::lock;

/// How many commands on an allocation are recorded by their events after it has changed queues.
const EXACT_COMMANDS: u8 = 16;

/// How many of the latest readers are looked at for one that spares a command a wait.
const RECENT_READERS: usize = 8;

/// What the queues and allocations of one context share.
pub(crate) struct Domain {
    context: Arc<RawContext>,
    devices: Vec<Device>,
    /// The bits of [`Usage::ready`]'s low half that live queues hold.
    tickets: AtomicU32,
    /// Held while submitting a command on memory that several `&mut` views reach, or that is claimed.
    pub(super) shared: Mutex<()>,
    /// Whether there has been a guarded launch. Whatever hands its memory to another thread orders
    /// this too.
    has_guards: AtomicBool,
}

impl Domain {
    pub(crate) fn new(context: Arc<RawContext>, devices: Vec<Device>) -> Arc<Self> {
        Arc::new(Self {
            context,
            devices,
            tickets: AtomicU32::new(0),
            shared: Mutex::new(()),
            has_guards: AtomicBool::new(false),
        })
    }

    #[inline]
    pub(crate) fn context(&self) -> &Arc<RawContext> {
        &self.context
    }

    #[inline]
    pub(crate) fn devices(&self) -> &[Device] {
        &self.devices
    }

    #[inline]
    pub(super) fn has_guards(&self) -> bool {
        self.has_guards.load(Ordering::Relaxed)
    }

    #[inline]
    pub(crate) fn note_guards(&self) {
        self.has_guards.store(true, Ordering::Relaxed);
    }

    /// A bit of its own for an in-order queue. The 33rd gets none, and locks for each command.
    pub(super) fn take_ticket(&self) -> u32 {
        let lowest_free = |taken: u32| !taken & taken.wrapping_add(1);
        let claim = |taken| Some(taken | lowest_free(taken));
        self.tickets
            .fetch_update(Ordering::AcqRel, Ordering::Acquire, claim)
            .map_or(0, lowest_free)
    }

    pub(super) fn return_ticket(&self, ticket: u32) {
        self.tickets.fetch_and(!ticket, Ordering::AcqRel);
    }
}

/// Whether a command may change the memory that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// Whether a command lends the memory to the host, or takes it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    Map,
    Unmap,
}

/// One allocation's part in a command.
#[derive(Clone, Copy)]
pub(crate) struct Touch<'a> {
    pub(crate) usage: &'a Usage,
    pub(crate) access: Access,
    pub(crate) role: Role,
    /// Whether another thread may hold `&mut` to a part of the same allocation, or a [`Claim`] on it.
    pub(crate) shared: bool,
    /// The bytes of the allocation that `flow` is about.
    pub(crate) extent: Span,
    pub(crate) flow: Flow,
}

impl<'a> Touch<'a> {
    /// A read of `extent`, or a write that replaces all of it.
    #[inline]
    pub(crate) fn new(usage: &'a Usage, access: Access, shared: bool, extent: Span) -> Self {
        Self {
            usage,
            access,
            role: Role::Plain,
            shared: shared || usage.claims.load(Ordering::Acquire) > 0,
            extent,
            flow: match access {
                Access::Read => Flow::In,
                Access::Write => Flow::Out,
            },
        }
    }

    #[inline]
    pub(crate) fn with_flow(self, flow: Flow) -> Self {
        Self { flow, ..self }
    }

    #[inline]
    pub(crate) fn with_extent(self, extent: Span) -> Self {
        Self { extent, ..self }
    }

    /// The same for a kernel, which may read what it writes and need not write all of it.
    #[inline]
    pub(crate) fn by_kernel(self) -> Self {
        match self.access {
            Access::Read => self,
            Access::Write => self.with_flow(Flow::InOut),
        }
    }

    /// Whether `lane` is already recorded for this access, with nothing to wait for. If it is
    /// `shared`, that stays so only under [`Domain::shared`].
    #[inline]
    pub(super) fn is_ready(&self, lane: &Lane) -> bool {
        let ticket = u64::from(lane.ticket);
        let bit = if self.access == Access::Write {
            ticket << 32
        } else {
            ticket
        };
        self.usage.ready.load(Ordering::Acquire) & bit != 0
            && self.usage.belongs_to(&lane.domain)
            && self.role == Role::Plain
            && !lane.untracked.is_held()
    }
}

/// Who has used an allocation, and may not have finished.
pub(crate) struct Usage {
    domain: Arc<Domain>,
    /// The tickets of queues that may read (low half) or write (high half) without looking further.
    /// A ticket is here only while `history` holds its queue, so it cannot pass to another.
    ready: AtomicU64,
    history: Mutex<History>,
    permissions: Permissions,
    poison: Poison,
    /// How many [`Claim`]s there are on it.
    claims: AtomicUsize,
    /// See [`lend`](Self::lend).
    is_lent: AtomicBool,
}

/// The right to submit commands on an allocation without borrowing it.
///
/// It is made under a borrow, so each command that starts later sees it and takes [`Domain::shared`].
/// One that started earlier and is still being submitted is a read, and then this borrow is a `&`.
pub(crate) struct Claim(Arc<Usage>);

impl Claim {
    /// The caller must hold a borrow of the memory, by `&mut` if it will write it.
    pub(crate) fn new(usage: &Arc<Usage>) -> Self {
        usage.claims.fetch_add(1, Ordering::AcqRel);
        usage.is_lent.store(false, Ordering::Release);
        Self(Arc::clone(usage))
    }
}

/// Equal for claims on one allocation.
impl PartialEq for Claim {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.claims.fetch_sub(1, Ordering::AcqRel);
    }
}

#[derive(Default)]
struct History {
    writer: Option<User>,
    readers: Vec<User>,
    /// How many readers there were when finished ones were last removed.
    pruned_to: usize,
    /// How many more commands are recorded by their events, on any queue.
    exact: u8,
    /// The most bytes that the memory is known to have.
    bytes: usize,
    maps: usize,
    mapped_for_writing: bool,
}

#[derive(Clone)]
enum User {
    /// Any command so far on this in-order queue that was not recorded by its event.
    Lane(Arc<Lane>),
    Command(Event),
}

impl User {
    fn is(&self, lane: &Arc<Lane>) -> bool {
        matches!(self, Self::Lane(ours) if Arc::ptr_eq(ours, lane))
    }

    /// Whether a new command on `lane` comes after this use anyway.
    fn precedes(&self, lane: &Arc<Lane>) -> bool {
        match self {
            Self::Lane(_) => self.is(lane),
            Self::Command(event) => !lane.out_of_order && event.is_on(lane),
        }
    }

    /// An event that completes after this use, and that its queue has been told to reach. `None` if
    /// the use is known to be over.
    fn event(&self) -> Result<Option<Event>> {
        let event = match self {
            Self::Lane(lane) => lane.end_of_untracked()?,
            Self::Command(event) => Some(event.clone()),
        };
        event.iter().try_for_each(Event::flush)?;
        Ok(event)
    }

    fn lane(&self) -> Option<&Arc<Lane>> {
        match self {
            Self::Lane(lane) => Some(lane),
            Self::Command(event) => event.lane(),
        }
    }

    fn is_finished(&self) -> bool {
        match self {
            Self::Lane(lane) => lane.untracked.is_finished(),
            Self::Command(event) => is_finished(event),
        }
    }
}

fn is_finished(event: &Event) -> bool {
    // Seeing the status does not synchronise memory; waiting does.
    event.poll_for_end().unwrap_or(false) && event.wait_for_end().is_ok()
}

impl Usage {
    pub(crate) fn new(domain: &Arc<Domain>) -> Self {
        Self::with_permissions(domain, Permissions::default())
    }

    pub(crate) fn with_permissions(domain: &Arc<Domain>, permissions: Permissions) -> Self {
        Self {
            domain: Arc::clone(domain),
            ready: AtomicU64::new(0),
            history: Mutex::default(),
            permissions,
            poison: Poison::default(),
            claims: AtomicUsize::new(0),
            is_lent: AtomicBool::new(false),
        }
    }

    /// Notes, while a command on it is being submitted, that the memory is lent out after that, with no
    /// guard to tell when the loan ends. Only a new [`Claim`] shows that it has.
    pub(crate) fn lend(&self) {
        self.is_lent.store(true, Ordering::Release);
    }

    #[inline]
    pub(crate) fn is_lent(&self) -> bool {
        self.is_lent.load(Ordering::Acquire)
    }

    pub(crate) fn devices(&self) -> &[Device] {
        self.domain.devices()
    }

    #[inline]
    pub(crate) fn permissions(&self) -> Permissions {
        self.permissions
    }

    #[inline]
    pub(crate) fn poison(&self) -> &Poison {
        &self.poison
    }

    #[inline]
    pub(crate) fn belongs_to(&self, domain: &Arc<Domain>) -> bool {
        Arc::ptr_eq(&self.domain, domain)
    }

    /// Whether all that may still use the memory is earlier on `queue`, which is in order.
    pub(crate) fn is_only_used_by(&self, queue: &Queue) -> bool {
        self.ready.load(Ordering::Acquire) & u64::from(queue.lane.ticket) << 32 != 0
    }

    /// Counts `bytes` of memory that the program has dropped against the queues that use it.
    pub(crate) fn charge_queues(&self, bytes: usize) {
        let mut history = lock(&self.history);
        history.bytes = bytes;
        history.charge_queues();
    }

    pub(crate) fn is_mapped(&self) -> bool {
        lock(&self.history).maps > 0
    }

    /// Whether every use so far is over. Only for memory that no command is being submitted on.
    pub(crate) fn is_finished(&self) -> bool {
        self.close().is_ok_and(|ends| ends.iter().all(is_finished))
    }

    /// Waits for every use so far, unless a user event could make that forever. Only for memory
    /// that no command is being submitted on.
    pub(crate) fn wait_unless_held(&self) {
        // In this order, a user event that is made later cannot hold back the markers.
        if let Ok(ends) = self.close()
            && !self.domain.context.may_hold()
        {
            // A use that failed is over too.
            ends.iter().for_each(|end| drop(end.wait_for_end()));
        }
    }

    /// Keeps every command whose [`Touch`] is `shared` from being enqueued.
    pub(crate) fn lock_shared(&self) -> std::sync::MutexGuard<'_, ()> {
        lock(&self.domain.shared)
    }

    /// Replaces each queue among the users with a marker, which leaves out its later commands.
    /// Returns the events after which all uses are over.
    pub(crate) fn close(&self) -> Result<Vec<Event>> {
        let history = &mut *lock(&self.history);
        self.ready.store(0, Ordering::Release);
        let mut ends = Vec::new();
        for user in history.writer.iter_mut().chain(&mut history.readers) {
            if let Some(event) = user.event()? {
                *user = User::Command(event.clone());
                ends.push(event);
            }
        }
        Ok(ends)
    }

    /// Adds to `waits` what a command on `lane` must wait for. Returns whether the memory wants it
    /// recorded by its event.
    pub(super) fn gather(
        &self,
        touch: Touch<'_>,
        lane: &Arc<Lane>,
        waits: &mut Vec<Event>,
    ) -> Result<bool> {
        if !self.belongs_to(&lane.domain) {
            refuse!(
                WrongContext,
                "the memory belongs to another context than the queue; download it and upload it there"
            );
        }
        let mut history = lock(&self.history);
        if touch.role != Role::Unmap
            && history.maps > 0
            && (history.mapped_for_writing || touch.access == Access::Write)
        {
            refuse!(
                Mapped,
                "the memory, or another part of the same allocation, is still mapped; drop its guard first"
            );
        }
        let earlier_waits = waits.len();
        // A reader has waited for the writer already.
        let recent = history.readers.iter().rev().take(RECENT_READERS);
        let follows_writer = (history.writer.iter().chain(recent)).any(|user| user.precedes(lane));
        if let Some(writer) = history.writer.clone().filter(|_| !follows_writer) {
            let event = writer.event()?;
            if let User::Lane(_) = writer {
                // The marker stands for the write from now on, so later readers do not wait for
                // that queue's later work. The queue may go on reading, but no longer writing.
                self.ready.fetch_and(u64::from(u32::MAX), Ordering::AcqRel);
                history.writer = event.clone().map(User::Command);
                history.readers.push(writer);
            }
            match event.iter().try_for_each(Event::check_not_failed) {
                Ok(()) => waits.extend(event),
                // New contents replace those that never came.
                Err(error)
                    if error.kind() == ErrorKind::CommandFailed
                        && touch.access == Access::Write => {}
                Err(error) => {
                    return Err(error.about("the last write to this memory did not happen"));
                }
            }
        }
        if touch.access == Access::Write {
            for reader in history.readers.iter().filter(|user| !user.precedes(lane)) {
                let Some(event) = reader.event()? else {
                    continue;
                };
                match event.check_not_failed() {
                    Ok(()) => waits.push(event),
                    Err(error) if error.kind() == ErrorKind::CommandFailed => {}
                    Err(error) => return Err(error),
                }
            }
        }
        if waits.len() > earlier_waits {
            history.exact = EXACT_COMMANDS;
        }
        Ok(history.exact > 0)
    }

    /// Notes a command that was enqueued after [`gather`](Self::gather). `event` comes after it, if
    /// that asked for one or `lane` [records events](Lane::records_events).
    pub(super) fn record(&self, touch: Touch<'_>, lane: &Arc<Lane>, event: Option<&Event>) {
        let user = event.map_or_else(
            || User::Lane(Arc::clone(lane)),
            |event| User::Command(event.clone()),
        );
        let ticket = u64::from(if event.is_none() { lane.ticket } else { 0 });
        let mut history = lock(&self.history);
        history.exact = history.exact.saturating_sub(1);
        history.bytes = history.bytes.max(touch.extent.size.iter().product());
        match touch.role {
            Role::Plain => {}
            Role::Map => history.maps += 1,
            Role::Unmap => history.maps = history.maps.saturating_sub(1),
        }
        if touch.role == Role::Map {
            history.mapped_for_writing = touch.access == Access::Write;
        }
        let ready = match touch.access {
            Access::Write => ticket << 32 | ticket,
            Access::Read => self.ready.load(Ordering::Acquire) | ticket,
        };
        self.ready
            .store(if history.maps > 0 { 0 } else { ready }, Ordering::Release);
        match touch.access {
            Access::Write => {
                history.writer = Some(user);
                history.readers.clear();
                history.pruned_to = 0;
            }
            Access::Read => history.add_reader(user, &self.ready),
        }
    }
}

impl Drop for History {
    /// The driver keeps dropped memory until its commands end.
    fn drop(&mut self) {
        self.charge_queues();
    }
}

impl History {
    /// Counts the memory against each queue that may still use it.
    fn charge_queues(&mut self) {
        let mut lanes: Vec<_> = self.users().filter_map(User::lane).collect();
        lanes.sort_unstable_by_key(|lane| Arc::as_ptr(lane));
        lanes.dedup_by_key(|lane| Arc::as_ptr(lane));
        lanes.iter().for_each(|lane| lane.backlog.add(self.bytes));
        self.bytes = 0;
    }

    fn users(&self) -> impl Iterator<Item = &User> {
        self.writer.iter().chain(&self.readers)
    }

    fn add_reader(&mut self, reader: User, ready: &AtomicU64) {
        if let User::Lane(lane) = &reader
            && self.users().any(|user| user.is(lane))
        {
            return;
        }
        // Looking only when the list has doubled keeps the cost per read constant.
        if self.readers.len() > 2 * self.pruned_to + 16 {
            for reader in self.readers.extract_if(.., |reader| reader.is_finished()) {
                if let User::Lane(lane) = reader {
                    // Before the queue goes, and its ticket can pass to another.
                    ready.fetch_and(!u64::from(lane.ticket), Ordering::AcqRel);
                }
            }
            self.pruned_to = self.readers.len();
        }
        self.readers.push(reader);
    }
}

/// A number that no other memory object has, before or after. A handle's address gets reused.
pub(crate) fn memory_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
