//! A thread that notices when events end.
//!
//! The driver's callback only tells it to look. It also looks at every event now and then, because
//! some drivers never call back for a command that failed. It exits when it has been idle a while.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::{Event, worker};
use crate::driver::event::Notice;
use crate::error::Result;
use crate::sync::{contain, lock};

/// The longest that a failure goes unnoticed among a few events.
const SWEEP: Duration = Duration::from_millis(25);

/// Each event puts the next sweep off by this, so that sweeps take a small share of the time.
const SWEEP_PER_EVENT: Duration = Duration::from_micros(10);

type Action = Box<dyn FnOnce(Event) + Send>;

struct Watchlist {
    events: BTreeMap<usize, (Event, Action)>,
    /// The keys that the driver has called back for.
    ended: Vec<usize>,
    next_key: usize,
    running: bool,
}

static LIST: Mutex<Watchlist> = Mutex::new(Watchlist {
    events: BTreeMap::new(),
    ended: Vec::new(),
    next_key: 0,
    running: false,
});
static CHANGED: Condvar = Condvar::new();

/// Runs `action`, which must not block, on the watcher's thread once `event` has ended.
pub(super) fn watch(event: &Event, action: impl FnOnce(Event) + Send + 'static) -> Result<()> {
    let mut list = lock(&LIST);
    if !list.running {
        worker::spawn("cl-events", run)?;
        list.running = true;
    }
    let key = list.next_key;
    list.next_key = key.wrapping_add(1);
    list.events.insert(key, (event.clone(), Box::new(action)));
    drop(list);

    let registered = event.handle().on_end::<Watchlist>(key);
    if let Err(error) = registered {
        tracing::debug!(%error, "an event will be noticed by polling");
    }
    Ok(())
}

impl Notice for Watchlist {
    fn ended(key: usize) {
        let mut list = lock(&LIST);
        if list.events.contains_key(&key) {
            list.ended.push(key);
            CHANGED.notify_one();
        }
    }
}

fn run() {
    let (mut next_sweep, mut last_busy) = (Instant::now(), Instant::now());
    loop {
        let waited = CHANGED.wait_timeout_while(lock(&LIST), SWEEP, |list| list.ended.is_empty());
        let mut list = waited.unwrap_or_else(PoisonError::into_inner).0;
        let mut ended = mem::take(&mut list.ended);
        if !list.events.is_empty() {
            last_busy = Instant::now();
        } else if last_busy.elapsed() > worker::LINGER {
            list.running = false;
            return;
        }
        let mut suspects = Vec::new();
        if Instant::now() >= next_sweep {
            suspects.extend(
                list.events
                    .iter()
                    .map(|(&key, (event, _))| (key, event.clone())),
            );
            next_sweep = Instant::now() + SWEEP + SWEEP_PER_EVENT * suspects.len() as u32;
        }
        // The driver may hold its own locks when it calls back, so it is never called under ours.
        drop(list);
        ended.extend(
            suspects
                .into_iter()
                .filter(|(_, event)| event.has_ended().unwrap_or(true))
                .map(|(key, _)| key),
        );
        for key in ended {
            let entry = lock(&LIST).events.remove(&key);
            if let Some((event, action)) = entry {
                contain(|| action(event));
            }
        }
    }
}
