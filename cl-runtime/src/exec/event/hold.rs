//! Tracks which user events a command stands behind, and whether one of them was dropped unset.
//!
//! Holds form a graph with a user event at each root. A queue that is told to wait gets a new hold,
//! which follows its last one and those of the events, and its later commands share that. A hold
//! that has ended refers to nothing, so the graph is only as large as what is still held.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crate::error::{Result, refuse};
use crate::sync::lock;

/// Numbers the user events that were dropped unset, in the order of their dropping. 0 is none.
type Serial = u64;

/// A user event that was dropped unset.
struct Dropped {
    serial: Serial,
    /// Whether any wait has returned it.
    is_reported: AtomicBool,
}

#[derive(Default)]
struct Node {
    /// How many of the holds that it follows have yet to end.
    pending: usize,
    /// The latest of its user events to be dropped unset.
    dropped: Option<Arc<Dropped>>,
    /// Each with the serial up to which that one is not to be told.
    followers: Vec<(Arc<Mutex<Node>>, Serial)>,
}

/// The user events that some commands wait for, by any route.
#[derive(Clone)]
pub(crate) struct Hold {
    node: Arc<Mutex<Node>>,
    /// Their queue had reported the user events up to this before they were enqueued.
    known: Serial,
}

impl Hold {
    /// A hold that lasts until [`end`](Self::end) is called.
    pub(super) fn new() -> Self {
        let node = Node {
            pending: 1,
            ..Node::default()
        };
        Self {
            node: Arc::new(Mutex::new(node)),
            known: 0,
        }
    }

    /// Ends one that [`new`](Self::new) made, unless it has ended, and those that were waiting only for it.
    pub(super) fn end(&self, was_dropped: bool) {
        static LATEST: AtomicU64 = AtomicU64::new(0);
        let dropped = was_dropped.then(|| {
            Arc::new(Dropped {
                serial: LATEST.fetch_add(1, Ordering::Relaxed) + 1,
                is_reported: AtomicBool::new(false),
            })
        });
        let mut ending = vec![(Arc::clone(&self.node), dropped)];
        while let Some((node, dropped)) = ending.pop() {
            let node = &mut *lock(&node);
            if node.pending == 0 {
                continue;
            }
            node.learn(dropped);
            node.pending -= 1;
            if node.pending == 0 {
                let followers = std::mem::take(&mut node.followers).into_iter();
                ending.extend(followers.map(|(next, known)| (next, node.news_since(known))));
            }
        }
    }

    /// One that lasts as long as any of `earlier`.
    fn after(earlier: impl Iterator<Item = Self>) -> Self {
        let hold = Self::new();
        for Self { node, known } in earlier {
            // Always the earlier node's lock first.
            let (node, own) = (&mut *lock(&node), &mut *lock(&hold.node));
            if node.pending == 0 {
                own.learn(node.news_since(known));
            } else {
                own.pending += 1;
                node.followers.push((Arc::clone(&hold.node), known));
            }
        }
        hold.end(false);
        hold
    }

    /// Whether one of its user events is still unset.
    pub(crate) fn is_active(&self) -> bool {
        lock(&self.node).pending > 0
    }

    /// Whether it neither holds anything back nor has anything to report.
    fn is_spent(&self) -> bool {
        let node = lock(&self.node);
        node.pending == 0 && node.news_since(self.known).is_none()
    }

    /// The same, less what some wait has reported. Old commands on a buffer do not taint new ones.
    pub(crate) fn unreported(&self) -> Self {
        let (mut hold, node) = (self.clone(), lock(&self.node));
        if let Some(dropped) = node.news_since(self.known)
            && node.pending == 0
            && dropped.is_reported.load(Ordering::Relaxed)
        {
            hold.known = dropped.serial;
        }
        hold
    }

    /// The error if a user event was dropped unset. The `queue` of its commands does not repeat it.
    pub(crate) fn verdict(&self, queue: Option<&QueueHold>) -> Result<()> {
        let Some(dropped) = lock(&self.node).news_since(self.known) else {
            return Ok(());
        };
        dropped.is_reported.store(true, Ordering::Relaxed);
        if let Some(queue) = queue {
            let Holds { all, barriers } = &mut *lock(&queue.holds);
            for hold in all.iter_mut().chain(barriers) {
                hold.known = hold.known.max(dropped.serial);
            }
        }
        refuse!(
            CommandFailed,
            "a `UserEvent` was dropped before it was completed, so the commands that it held back \
             ran without what they waited for; call `complete` on it once they may run"
        )
    }
}

impl Node {
    fn news_since(&self, known: Serial) -> Option<Arc<Dropped>> {
        self.dropped
            .clone()
            .filter(|dropped| dropped.serial > known)
    }

    fn learn(&mut self, dropped: Option<Arc<Dropped>>) {
        let both = self.dropped.take().into_iter().chain(dropped);
        self.dropped = both.max_by_key(|dropped| dropped.serial);
    }
}

/// Makes `own` last as long as any of `holds` too.
fn extend(own: &mut Option<Hold>, holds: impl Iterator<Item = Hold>) {
    let is_own = |hold: &Hold| (own.as_ref()).is_some_and(|own| Arc::ptr_eq(&own.node, &hold.node));
    let holds: Vec<_> = holds
        .filter(|hold| !hold.is_spent() && !is_own(hold))
        .collect();
    if !holds.is_empty() {
        *own = Some(Hold::after(holds.into_iter().chain(own.take())));
    }
}

/// The holds on a queue's commands.
#[derive(Default)]
pub(crate) struct QueueHold {
    /// Whether [`Holds::all`] is `Some`.
    is_some: AtomicBool,
    holds: Mutex<Holds>,
}

#[derive(Default)]
struct Holds {
    /// On any command so far. In order, that holds the next one too.
    all: Option<Hold>,
    /// On the barriers so far, which hold the next command even out of order.
    barriers: Option<Hold>,
}

impl QueueHold {
    /// The hold on a marker for all commands so far.
    #[inline]
    pub(crate) fn current(&self) -> Option<Hold> {
        if !self.is_some.load(Ordering::Acquire) {
            return None;
        }
        let mut holds = lock(&self.holds);
        if holds.all.take_if(|hold| hold.is_spent()).is_some() {
            holds.barriers = None;
            self.is_some.store(false, Ordering::Release);
        }
        holds.all.clone()
    }

    /// The hold on a command out of order that waits for events with these `holds`.
    pub(crate) fn out_of_order(&self, holds: impl Iterator<Item = Hold>) -> Option<Hold> {
        self.current()?;
        let mut hold = lock(&self.holds).barriers.clone();
        extend(&mut hold, holds);
        hold
    }

    /// Must come before the queue gets a command that waits for events with these holds.
    pub(crate) fn follow(&self, holds: impl Iterator<Item = Hold>) {
        let mut holds = holds.peekable();
        if holds.peek().is_some() {
            let own = &mut lock(&self.holds).all;
            extend(own, holds);
            self.is_some.store(own.is_some(), Ordering::Release);
        }
    }

    /// Must come before the queue gets a barrier that waits for `holds`, after [`follow`](Self::follow).
    pub(crate) fn add_barrier(&self, holds: impl Iterator<Item = Hold>) {
        extend(&mut lock(&self.holds).barriers, holds);
    }

    /// Runs `wait`, which must wait for the queue's commands so far, or for the last of them. Returns,
    /// once, that a user event which held them was dropped unset.
    #[inline]
    pub(crate) fn reporting<T>(&self, wait: impl FnOnce() -> Result<T>) -> Result<T> {
        let before = self.current();
        let waited = wait()?;
        // The command itself may have brought a hold along.
        for hold in before.into_iter().chain(self.current()) {
            hold.verdict(Some(self))?;
        }
        Ok(waited)
    }
}
