//! Shows where the time goes: a table in code, and a trace file.
//!
//! A context without a profiler has no [`Recorder`](track::Recorder) and its queues no [`Track`], so all that a
//! command then pays is one test for `None`.

pub(crate) mod report;
pub(crate) mod timed;
mod trace;
pub(crate) mod track;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use report::{ActivityKind, Report, ReportRow};
use trace::TraceFile;
use track::{Span, Track};

use crate::error::Result;
use crate::sync::lock;

const VARIABLE: &str = "CL_TRACE";

/// Further names share one row of a report, so that its memory is bounded.
const MOST_ROWS: usize = 4096;

/// What a command does, as a profile shows it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Activity<'a> {
    kind: ActivityKind,
    name: &'a str,
    bytes: usize,
}

impl<'a> Activity<'a> {
    #[inline]
    pub(crate) fn kernel(name: &'a str) -> Self {
        Self {
            kind: ActivityKind::Kernel,
            name,
            bytes: 0,
        }
    }

    #[inline]
    pub(crate) fn transfer(name: &'a str, bytes: usize) -> Self {
        Self {
            kind: ActivityKind::Transfer,
            name,
            bytes,
        }
    }

    pub(crate) fn build(name: &'a str) -> Self {
        Self {
            kind: ActivityKind::Build,
            name,
            bytes: 0,
        }
    }

    pub(crate) fn other(name: &'a str) -> Self {
        Self {
            kind: ActivityKind::Other,
            name,
            bytes: 0,
        }
    }
}

/// Times the kernels, transfers and builds of the contexts that it is
/// [given to](crate::ContextBuilder::profiler). Clones are the same profiler.
///
/// To trace a program without changing it, set the environment variable `CL_TRACE` to a file name.
///
/// ```
/// use cl_runtime::{Context, Profiler, Queue};
///
/// let profiler = Profiler::new();
/// let context = Context::builder().profiler(&profiler).build()?;
/// let queue = Queue::new(&context)?;
/// queue.download(&queue.zeros::<f32>(1 << 20)?)?;
/// println!("{}", profiler.report()?);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Profiler(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    rows: BTreeMap<ActivityKind, BTreeMap<String, ReportRow>>,
    untimed: u64,
    tracks: Vec<Weak<Track>>,
    trace: Option<TraceFile>,
}

impl Profiler {
    /// A profiler that keeps totals.
    pub fn new() -> Self {
        Self::default()
    }

    /// A profiler that also writes each command to a file that Perfetto and `chrome://tracing` open.
    ///
    /// The file is complete whenever the queues have been finished or dropped, and after a
    /// [`report`](Self::report).
    pub fn with_trace(path: impl AsRef<Path>) -> Result<Self> {
        let trace = Some(TraceFile::create(path.as_ref())?);
        Ok(Self(Arc::new(Mutex::new(State {
            trace,
            ..State::default()
        }))))
    }

    /// The profiler that `CL_TRACE` asks for, which all contexts of the process share.
    fn from_environment() -> Result<Option<Self>> {
        static SHARED: Mutex<Option<Profiler>> = Mutex::new(None);
        let Some(path) = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) else {
            return Ok(None);
        };
        let mut shared = lock(&SHARED);
        if shared.is_none() {
            let path: PathBuf = match path.to_str() {
                Some(text) => text.replace("%p", &std::process::id().to_string()).into(),
                None => path.into(),
            };
            *shared = Some(Self::with_trace(path).map_err(|error| error.about(VARIABLE))?);
        }
        Ok(shared.clone())
    }

    /// Waits for the commands so far, and sums them up. It fails if the trace could not be written.
    pub fn report(&self) -> Result<Report> {
        self.settle();
        let state = lock(&self.0);
        state.trace.as_ref().map_or(Ok(()), TraceFile::check)?;
        Ok(Report::new(
            state
                .rows
                .values()
                .flat_map(BTreeMap::values)
                .cloned()
                .collect(),
            state.untimed,
        ))
    }

    /// Waits for the commands so far, and forgets their totals, as after warming up. The trace keeps them.
    pub fn reset(&self) {
        self.settle();
        let mut state = lock(&self.0);
        state.rows.clear();
        state.untimed = 0;
    }

    fn settle(&self) {
        let tracks: Vec<_> = lock(&self.0)
            .tracks
            .iter()
            .filter_map(Weak::upgrade)
            .collect();
        tracks.iter().for_each(|track| track.collect_all());
    }

    fn adopt(&self, track: &Arc<Track>) {
        let tracks = &mut lock(&self.0).tracks;
        tracks.retain(|track| track.strong_count() > 0);
        tracks.push(Arc::downgrade(track));
    }

    fn add(&self, spans: &[Span], untimed: u64) {
        let state = &mut *lock(&self.0);
        state.untimed += untimed;
        for span in spans {
            let rows = state.rows.entry(span.kind).or_default();
            let name = if rows.len() < MOST_ROWS || rows.contains_key(&span.name) {
                &span.name
            } else {
                "(others)"
            };
            let row = rows
                .entry(name.to_owned())
                .or_insert_with(|| ReportRow::new(span.kind, name));
            row.add(span.duration, span.bytes);
        }
        if let Some(trace) = &mut state.trace {
            trace.append(spans);
        }
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profiler").finish_non_exhaustive()
    }
}
