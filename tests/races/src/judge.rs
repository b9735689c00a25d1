//! Gets one tool's verdict on each case of a folder.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, iter, thread};

use cl_runtime::{BuildOptions, Context, ErrorKind, Queue};
use cl_soundness::children::{self, News};
use cl_soundness::log::Reports;

use crate::case::Case;
use crate::launch;

/// How many cases one process tries. Oclgrind leaks.
const BATCH: usize = 20;
/// Starts the line in which a child gives its verdict.
const VERDICT: &str = "verdict ";

/// Who judges. Oclgrind's two checks run apart, so that a crash of one costs no verdict of the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    DataRaces,
    Uninitialized,
    Sanitizer,
}

/// What a tool made of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    Race,
    Unset,
    /// A report of another kind, such as an access out of bounds.
    Other,
    /// The tool crashed, hung, or could not run the kernel.
    Failed,
    Nothing,
}

#[derive(Clone)]
pub struct Verdict {
    pub finding: Finding,
    pub message: String,
}

/// Each case's verdict, by its name.
pub struct Verdicts(pub BTreeMap<String, Verdict>);

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::DataRaces => "data-races",
            Self::Uninitialized => "uninitialized",
            Self::Sanitizer => "sanitizer",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        let all = [Self::DataRaces, Self::Uninitialized, Self::Sanitizer];
        all.into_iter().find(|tool| tool.name() == name)
    }

    /// Runs the cases of `folder` in a child for each core, on the driver that the environment selects.
    pub fn judge(self, folder: &Path) -> Verdicts {
        let (total, next) = (Case::paths(folder).len(), AtomicUsize::new(0));
        let work = || {
            let starts = iter::repeat_with(|| next.fetch_add(BATCH, Ordering::Relaxed));
            let batches = starts.take_while(|&start| start < total);
            let judge = |start| self.judge_batch(folder, start..total.min(start + BATCH));
            Vec::from_iter(batches.flat_map(judge))
        };
        thread::scope(|scope| {
            let cores = thread::available_parallelism().map_or(1, usize::from);
            let workers = Vec::from_iter((0..cores).map(|_| scope.spawn(work)));
            let verdicts = workers.into_iter().flat_map(|own| own.join().unwrap());
            Verdicts(verdicts.collect())
        })
    }

    fn judge_batch(self, folder: &Path, cases: Range<usize>) -> BTreeMap<String, Verdict> {
        let (arguments, mut verdicts) = ([self.name(), folder.to_str().unwrap()], BTreeMap::new());
        children::run(&arguments, cases, |name, news| {
            let verdict = match news {
                News::Started => None,
                News::Line(line) => line.strip_prefix(VERDICT).and_then(Verdict::decode),
                News::Died(status) => Some(Verdict::new(Finding::Failed, status.to_string())),
            };
            verdicts.extend(verdict.map(|verdict| (name.to_owned(), verdict)));
        });
        verdicts
    }

    /// Judges the rest of a batch of the cases in `folder`, after those that are `done`.
    ///
    /// # Safety
    ///
    /// The process must have no other thread.
    pub unsafe fn work(self, folder: &Path, done: usize, scratch: &Path) {
        let check = match self {
            Self::DataRaces => Some("OCLGRIND_DATA_RACES"),
            Self::Uninitialized => Some("OCLGRIND_UNINITIALIZED"),
            Self::Sanitizer => None,
        };
        // SAFETY: the caller promises that there is no other thread.
        let mut reports = check.map(|check| unsafe { Reports::start(scratch, &[(check, "1")]) });
        let context = Context::builder()
            .sanitize(self == Self::Sanitizer)
            .build()
            .unwrap();
        let queue = Queue::new(&context).unwrap();
        let left = BATCH - done % BATCH;
        for path in Case::paths(folder).iter().skip(done).take(left) {
            let case = Case::load(path);
            println!("{}{}", children::KERNEL, case.name);
            let verdict = match &mut reports {
                Some(reports) => simulate(&queue, &case, reports),
                None => sanitize(&queue, &case),
            };
            println!("{VERDICT}{}", verdict.encode());
        }
    }
}

/// Runs the user's own text on Oclgrind. Its optimiser would drop some accesses and merge others.
fn simulate(queue: &Queue, case: &Case, reports: &mut Reports) -> Verdict {
    assert_eq!(queue.context().platform().name(), "Oclgrind");
    let options = BuildOptions::new().no_warnings().no_optimization();
    let result = launch::prepare(queue, case, &options).and_then(|(kernel, range)| {
        // SAFETY: `set_arg` has checked the types, and the host holds no reference into an argument.
        // The device is the simulator, which reports an invalid access and skips it.
        unsafe { kernel.launch_unchecked(queue, range) }?;
        queue.finish()
    });
    let found = reports.take(|head| match head {
        _ if head.contains("data race") => Finding::Race,
        _ if head.to_lowercase().contains("uninitialized") => Finding::Unset,
        _ if head.contains("FATAL ERROR") => Finding::Failed,
        _ => Finding::Other,
    });
    match (result, found.into_iter().next()) {
        (Err(error), _) => Verdict::new(Finding::Failed, error.to_string()),
        (_, Some((finding, report))) => Verdict::new(finding, report),
        (_, None) => Verdict::new(Finding::Nothing, String::new()),
    }
}

fn sanitize(queue: &Queue, case: &Case) -> Verdict {
    let options = BuildOptions::new().no_warnings();
    let result = launch::prepare(queue, case, &options).and_then(|(kernel, range)| {
        kernel.launch(queue, range)?;
        queue.finish()
    });
    let Err(error) = result else {
        return Verdict::new(Finding::Nothing, String::new());
    };
    let message = error.to_string();
    let finding = match error.kind() {
        ErrorKind::Sanitizer if message.starts_with("data race") => Finding::Race,
        ErrorKind::Sanitizer if message.contains("never set") => Finding::Unset,
        _ if error.fault().is_some() => Finding::Other,
        _ => Finding::Failed,
    };
    Verdict::new(finding, message)
}

impl Finding {
    /// Whether it is a race or an unset value.
    pub fn is_found(self) -> bool {
        matches!(self, Self::Race | Self::Unset)
    }
}

impl Verdict {
    /// It keeps the message on one line.
    fn new(finding: Finding, message: String) -> Self {
        let message = Vec::from_iter(message.split_whitespace()).join(" ");
        Self { finding, message }
    }

    fn encode(&self) -> String {
        format!("{:?}\t{}", self.finding, self.message)
    }

    fn decode(line: &str) -> Option<Self> {
        use Finding::{Failed, Nothing, Other, Race, Unset};
        let (name, message) = line.split_once('\t')?;
        let mut all = [Race, Unset, Other, Failed, Nothing].into_iter();
        let finding = all.find(|finding| format!("{finding:?}") == name)?;
        Some(Self::new(finding, message.into()))
    }
}

impl Verdicts {
    pub fn save(&self, tool: Tool, folder: &Path) {
        let mut text = String::new();
        for (name, verdict) in &self.0 {
            writeln!(text, "{name}\t{}", verdict.encode()).unwrap();
        }
        fs::write(folder.join(tool.name()).with_extension("tsv"), text).unwrap();
    }

    /// `None` unless the folder has this tool's verdicts.
    pub fn load(tool: Tool, folder: &Path) -> Option<Self> {
        let text = fs::read_to_string(folder.join(tool.name()).with_extension("tsv")).ok()?;
        let entries = text.lines().map(|line| {
            let (name, verdict) = line.split_once('\t')?;
            Some((name.to_owned(), Verdict::decode(verdict)?))
        });
        entries.collect::<Option<_>>().map(Self)
    }
}
