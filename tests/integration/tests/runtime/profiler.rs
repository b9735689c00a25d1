use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cl_runtime::{ActivityKind, Context, ErrorKind, Profiler, Queue, UserEvent, kernels};
use cl_tests::{assert_refused, device, is_oclgrind, is_rerun, queue, require, rerun};
use serde_json::Value;

#[kernels]
mod counting {
    const SOURCE: &str = "kernel void bump(global int *p) { p[get_global_id(0)] += 1; }";
}

/// A prime, so that the launch is split.
const LEN: usize = 20_011;

fn profiled(profiler: &Profiler) -> Context {
    Context::builder()
        .devices(&[device()])
        .profiler(profiler)
        .build()
        .unwrap()
}

/// Builds once, and on each of two queues writes once, launches three times and reads once.
fn work(context: &Context) {
    let program = counting::build(context).unwrap();
    for _ in 0..2 {
        let queue = Queue::new(context).unwrap();
        let mut buffer = queue.upload(&[1; LEN]).unwrap();
        for _ in 0..3 {
            // SAFETY: the buffer is as long as the range.
            unsafe { program.bump(&mut buffer).launch_unchecked(&queue, LEN) }.unwrap();
        }
        assert_eq!(queue.download(&buffer).unwrap(), [4; LEN]);
    }
}

fn scratch(name: &str) -> PathBuf {
    std::env::temp_dir().join(format!("cl-{name}-{}.json", std::process::id()))
}

/// The spans of a trace by the title of their track. It removes the file.
fn tracks(path: &Path) -> BTreeMap<String, Vec<Value>> {
    let trace: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    std::fs::remove_file(path).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let mut tracks = BTreeMap::<_, Vec<_>>::new();
    for span in events.iter().filter(|event| event["ph"] == "X") {
        let title = events
            .iter()
            .find(|event| event["name"] == "thread_name" && event["tid"] == span["tid"])
            .unwrap();
        tracks
            .entry(title["args"]["name"].as_str().unwrap().to_owned())
            .or_default()
            .push(span.clone());
    }
    tracks
}

#[test]
fn a_report_has_a_row_per_kernel_and_kind_of_transfer() {
    let profiler = Profiler::new();
    work(&profiled(&profiler));
    let report = profiler.report().unwrap();
    let bump = report.row(ActivityKind::Kernel, "bump").unwrap();
    assert_eq!((bump.calls(), bump.bandwidth()), (6, None));
    assert!(bump.total() > Duration::ZERO && bump.mean() == bump.total() / 6);
    for name in ["write", "read"] {
        let row = report.row(ActivityKind::Transfer, name).unwrap();
        assert_eq!(
            (row.calls(), row.bytes()),
            (2, 2 * 4 * LEN as u64),
            "{name}"
        );
    }
    assert_eq!(
        report.row(ActivityKind::Build, "counting").unwrap().calls(),
        1
    );
    assert_eq!((report.rows().len(), report.untimed()), (4, 0), "{report}");

    profiler.reset();
    assert_eq!(profiler.report().unwrap().rows(), []);
}

#[test]
fn one_variable_traces_an_unchanged_program() {
    if is_rerun() {
        return work(&cl_tests::context());
    }
    let path = scratch("variable");
    rerun(&[("CL_TRACE", path.to_str().unwrap())]);
    let tracks = tracks(&path);
    assert_eq!(tracks.len(), 3, "{tracks:?}");
    let time = |span: &Value, key: &str| span[key].as_f64().unwrap();
    let build = &tracks["host"][0];
    assert_eq!(
        (&build["name"], &build["cat"]),
        (&"counting".into(), &"build".into())
    );
    let mut clock = time(build, "ts");
    for number in 1..=2 {
        let spans = &tracks[&format!("queue {number} on {}", device().name())];
        let names: Vec<_> = spans
            .iter()
            .map(|span| span["name"].as_str().unwrap())
            .collect();
        assert_eq!(names, ["write", "bump", "bump", "bump", "read"]);
        assert_eq!(spans[0]["args"]["bytes"], 4 * LEN);
        for span in spans {
            assert!(time(span, "ts") >= clock, "{tracks:?}");
            clock = time(span, "ts");
        }
    }
}

#[test]
fn a_trace_is_whole_though_its_queue_is_never_dropped() {
    let path = scratch("undropped");
    let queue = Queue::new(&profiled(&Profiler::with_trace(&path).unwrap())).unwrap();
    let _zeros = queue.zeros::<u8>(100).unwrap();
    queue.finish().unwrap();
    let spans: Vec<_> = tracks(&path).into_values().flatten().collect();
    assert_eq!((spans.len(), &spans[0]["name"]), (1, &"fill".into()));
}

#[test]
fn a_trace_that_cannot_be_written_is_an_error() {
    if !is_rerun() {
        return drop(rerun(&[("CL_TRACE", "no such folder/%p.json")]));
    }
    let name = format!("no such folder/{}.json", std::process::id());
    assert_refused(
        Context::from_device(&device()),
        ErrorKind::Io,
        &["CL_TRACE", &name],
    );
}

#[test]
fn more_commands_than_are_kept_pending_are_all_counted() {
    let profiler = Profiler::new();
    let queue = Queue::new(&profiled(&profiler)).unwrap();
    let mut buffer = queue.zeros::<u32>(1).unwrap();
    (1..10_000).for_each(|value| queue.fill(&mut buffer, value).unwrap());
    assert_eq!(
        profiler
            .report()
            .unwrap()
            .row(ActivityKind::Transfer, "fill")
            .unwrap()
            .calls(),
        10_000
    );
}

#[test]
fn commands_behind_a_user_event_never_block_the_profiler() {
    require!(!is_oclgrind(), "a driver that is not a simulator");
    let profiler = Profiler::new();
    let queue = Queue::new(&profiled(&profiler)).unwrap();
    let mut buffer = queue.upload(&[0u32]).unwrap();
    let gate = UserEvent::new(queue.context()).unwrap();
    queue.wait_for(&[gate.event()]).unwrap();
    (0..4100).for_each(|value| queue.fill(&mut buffer, value).unwrap());
    gate.complete().unwrap();
    let report = profiler.report().unwrap();
    assert_eq!(
        (
            report.row(ActivityKind::Transfer, "fill").unwrap().calls(),
            report.untimed()
        ),
        (4096, 4)
    );
}

#[test]
fn with_no_profiler_a_queue_does_not_profile() {
    assert!(!queue().is_profiling());
}
