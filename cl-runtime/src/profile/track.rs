//! Collects the times of a queue's commands once they have ended.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::report::ActivityKind;
use super::timed::Timed;
use super::{Activity, Profiler};
use crate::device::Device;
use crate::error::Result;
use crate::sync::lock;

/// A queue with this many commands whose times are not yet known waits for the older half.
const MOST_PENDING: usize = 4096;

/// Commands that overlap are spread over up to this many rows of a trace, since viewers would
/// take them for nested.
const MOST_LINES: usize = 16;

/// The time since the first profiler of the process began.
fn now() -> Duration {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed()
}

/// Something that happened, on the host's clock.
pub(super) struct Span {
    pub(super) kind: ActivityKind,
    pub(super) name: String,
    pub(super) bytes: usize,
    pub(super) start: Duration,
    pub(super) duration: Duration,
    /// Its row in a trace.
    pub(super) line: u64,
    /// The row's title, if this is its first span.
    pub(super) title: Option<String>,
}

impl Span {
    fn new(activity: Activity<'_>, start: Duration) -> Self {
        let Activity { kind, name, bytes } = activity;
        Self {
            kind,
            name: name.to_owned(),
            bytes,
            start,
            duration: Duration::ZERO,
            line: 0,
            title: None,
        }
    }
}

/// The profilers of one context.
pub(crate) struct Recorder {
    profilers: Vec<Profiler>,
    /// For each device, one moment on its clock and on the host's.
    clocks: Vec<Arc<OnceLock<(Duration, Duration)>>>,
    host: Arc<Track>,
}

impl Recorder {
    /// `None` unless `profiler` is given or the environment asks for one.
    pub(crate) fn new(profiler: Option<Profiler>, devices: &[Device]) -> Result<Option<Self>> {
        let profilers: Vec<_> = profiler
            .into_iter()
            .chain(Profiler::from_environment()?)
            .collect();
        Ok((!profilers.is_empty()).then(|| Self {
            host: Track::new(&profilers, Arc::default(), "host".to_owned()),
            clocks: devices.iter().map(|_| Arc::default()).collect(),
            profilers,
        }))
    }

    /// A track for a new queue on the context's device number `index`.
    pub(crate) fn track(&self, index: usize, device: &Device) -> Arc<Track> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let title = format!(
            "queue {} on {}",
            NEXT.fetch_add(1, Ordering::Relaxed),
            device.name()
        );
        Track::new(&self.profilers, Arc::clone(&self.clocks[index]), title)
    }

    /// Times `work`, which the host does itself.
    pub(crate) fn time<R>(&self, activity: Activity<'_>, work: impl FnOnce() -> R) -> R {
        let mut span = Span::new(activity, now());
        let result = work();
        span.duration = now().saturating_sub(span.start);
        self.host.publish(vec![span], 0);
        result
    }
}

/// The commands of one queue, or the work of the host.
pub(crate) struct Track {
    number: u64,
    title: String,
    profilers: Vec<Profiler>,
    clock: Arc<OnceLock<(Duration, Duration)>>,
    /// Each span starts, for now, when its command was enqueued.
    pending: Mutex<VecDeque<(Span, Arc<dyn Timed>)>>,
    /// Held from taking commands out of `pending` until they are published, so that a report misses none.
    collecting: Mutex<()>,
    /// When the last span of each row ends.
    line_ends: Mutex<Vec<Duration>>,
}

/// A command that is about to be enqueued.
pub(crate) struct Started<'a>(&'a Track, Span);

impl Track {
    fn new(
        profilers: &[Profiler],
        clock: Arc<OnceLock<(Duration, Duration)>>,
        title: String,
    ) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let track = Arc::new(Self {
            number: NEXT.fetch_add(1, Ordering::Relaxed),
            title,
            profilers: profilers.to_vec(),
            clock,
            pending: Mutex::default(),
            collecting: Mutex::default(),
            line_ends: Mutex::default(),
        });
        profilers.iter().for_each(|profiler| profiler.adopt(&track));
        track
    }

    pub(crate) fn start(&self, activity: Activity<'_>) -> Started<'_> {
        Started(self, Span::new(activity, now()))
    }

    /// Publishes the commands that have ended, up to the first that has not.
    pub(crate) fn collect_ended(&self) {
        let _collecting = lock(&self.collecting);
        let ended: Vec<_> = {
            let mut pending = lock(&self.pending);
            let count = pending
                .iter()
                .take_while(|(_, event)| event.has_ended())
                .count();
            pending.drain(..count).collect()
        };
        let count = ended.len();
        let spans: Vec<_> = ended
            .into_iter()
            .filter_map(|(span, event)| self.timed(span, &*event))
            .collect();
        let untimed = count - spans.len();
        self.publish(spans, untimed as u64);
    }

    /// Waits for every command so far, and publishes it.
    pub(super) fn collect_all(&self) {
        self.collect_oldest(usize::MAX);
    }

    fn collect_oldest(&self, count: usize) {
        let events: Vec<_> = lock(&self.pending)
            .iter()
            .take(count)
            .map(|(_, event)| event.clone())
            .collect();
        for event in events.iter().rev() {
            // A command that failed is counted as untimed.
            event.wait();
        }
        self.collect_ended();
    }

    fn timed(&self, span: Span, event: &dyn Timed) -> Option<Span> {
        let times = event.times()?;
        let (on_device, on_host) = *self.clock.get_or_init(|| (times.queued, span.start));
        let start = (on_host + times.start).saturating_sub(on_device);
        Some(Span {
            start,
            duration: times.duration(),
            ..span
        })
    }

    fn publish(&self, mut spans: Vec<Span>, untimed: u64) {
        let mut ends = lock(&self.line_ends);
        for span in &mut spans {
            let line = ends
                .iter()
                .position(|&end| end <= span.start)
                .unwrap_or(ends.len().min(MOST_LINES - 1));
            if line == ends.len() {
                ends.push(Duration::ZERO);
                span.title = Some(if line == 0 {
                    self.title.clone()
                } else {
                    format!("{}, overlapping", self.title)
                });
            }
            ends[line] = span.start + span.duration;
            span.line = self.number * MOST_LINES as u64 + line as u64;
        }
        self.profilers
            .iter()
            .for_each(|profiler| profiler.add(&spans, untimed));
    }
}

impl Started<'_> {
    /// Notes the command's event. Unless `may_wait`, a command that finds no room goes untimed.
    pub(crate) fn enqueued(self, event: Arc<dyn Timed>, may_wait: bool) {
        let Self(track, span) = self;
        if lock(&track.pending).len() >= MOST_PENDING {
            track.collect_oldest(if may_wait { MOST_PENDING / 2 } else { 0 });
        }
        let mut pending = lock(&track.pending);
        if may_wait || pending.len() < MOST_PENDING {
            return pending.push_back((span, event));
        }
        drop(pending);
        track.publish(Vec::new(), 1);
    }
}
