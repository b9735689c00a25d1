//! Each test has a cache of its own. A miss writes its entry anew, which is how a hit is told.

#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, process, thread};

use cl_runtime::{BuildOptions, Context, Queue, kernels};
use cl_tests::{context, is_oclgrind, is_rerun, require, rerun};

#[kernels(param(VALUE: u32 = 7))]
mod answer {
    const SOURCE: &str = r#"
        kernel void get(global uint *out, uint extra) {
            extra == 1; // Draws a warning.
            out[0] = VALUE + extra;
        }
    "#;
}

#[kernels]
mod stock {
    const SOURCE: &str = r#"
        void insist(global const uint *shelves) {
            for (uint shelf = 0; shelf < 3; shelf++)
                if (shelves[shelf] == 0) { printf("%u is empty", shelf); while (1) {} }
        }
        kernel void crashes_pocl(global uint *shelves) {
            if (get_local_id(0) == 0) insist(shelves);
            barrier(CLK_GLOBAL_MEM_FENCE);
            shelves[get_global_id(0)] -= 1;
        }
        __attribute__((reqd_work_group_size(2, 1, 1)))
        kernel void count(global uint *shelves) { shelves[get_global_id(0)] += 1; }
    "#;
}

/// A folder that does not exist yet, and is removed on drop.
struct Scratch(PathBuf);

impl Scratch {
    fn new() -> Self {
        let test = thread::current().name().unwrap().replace("::", "-");
        Self(env::temp_dir().join(format!("cl-{test}-{}", process::id())))
    }

    fn context(&self) -> Context {
        let context = context();
        context.set_cache_folder(Some(self.0.clone()));
        context
    }

    fn text(&self) -> &str {
        self.0.to_str().unwrap()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Each file of the cache at `root`, with what changes when it is written anew.
fn entries(root: &Path) -> Vec<(PathBuf, u64, SystemTime)> {
    let files = fs::read_dir(root.join("programs")).into_iter().flatten();
    let describe = |file: fs::DirEntry| {
        let metadata = file.metadata().unwrap();
        (file.path(), metadata.ino(), metadata.modified().unwrap())
    };
    let mut entries: Vec<_> = files.flatten().map(describe).collect();
    entries.sort();
    entries
}

/// Builds, and checks what the kernel computes.
#[track_caller]
fn build_with(context: &Context, value: u32, options: BuildOptions) -> answer::Program {
    let program = answer::build_with(
        context,
        &answer::BuildConfig {
            VALUE: value,
            options,
        },
    )
    .unwrap();
    let queue = Queue::new(context).unwrap();
    let mut out = queue.zeros(1).unwrap();
    // SAFETY: the kernel writes one element. `launch` would run another program than this one.
    unsafe { program.get(&mut out, 100).launch_unchecked(&queue, 1) }.unwrap();
    assert_eq!(queue.download(&out).unwrap(), [value + 100]);
    program
}

#[track_caller]
fn build(context: &Context) -> answer::Program {
    build_with(context, 7, BuildOptions::new())
}

macro_rules! require_cache {
    () => {
        require!(!is_oclgrind(), "a driver whose programs are cached")
    };
}

#[test]
fn a_cached_program_answers_like_a_fresh_one() {
    require_cache!();
    let scratch = Scratch::new();
    let describe = || {
        let context = scratch.context();
        let built = build(&context);
        let program: &cl_runtime::Program = built.as_ref();
        (
            program.source().unwrap(),
            program.build_log(context.device()).unwrap(),
            program.build_flags(context.device()).unwrap(),
            program.kernel_names().unwrap(),
            program
                .kernel("get")
                .unwrap()
                .limits(context.device())
                .unwrap(),
        )
    };
    let (fresh, stored) = (describe(), entries(&scratch.0));
    // The source, and the printed kernel whose limits those are.
    assert_eq!(stored.len(), 2);
    assert_eq!(describe(), fresh);
    assert_eq!(entries(&scratch.0), stored);
}

#[test]
fn a_cached_kernel_keeps_its_attributes() {
    require_cache!();
    let scratch = Scratch::new();
    for _ in 0..2 {
        let built = stock::build(&scratch.context()).unwrap();
        let attributes = built.as_ref().kernel("count").unwrap().attributes();
        let attributes = attributes.unwrap().replace(' ', "");
        assert!(attributes.contains("size(2,1,1)"), "{attributes}");
    }
}

#[test]
fn a_program_from_run_time_source_is_cached_with_its_headers_and_parameters() {
    require_cache!();
    let scratch = Scratch::new();
    let run = |header: &str| {
        let queue = Queue::new(&scratch.context()).unwrap();
        let builder = cl_runtime::Program::builder(queue.context()).header("value.h", header);
        let source = "#include \"value.h\"\nkernel void get(global uint *out) { *out = VALUE; }";
        let mut get = builder
            .source(source)
            .build()
            .unwrap()
            .kernel("get")
            .unwrap();
        assert_eq!(get.arg_info().unwrap()[0].to_string(), "global uint* out");
        let mut out = queue.zeros::<u32>(1).unwrap();
        get.set_arg(0, &mut out).unwrap().launch(&queue, 1).unwrap();
        queue.download(&out).unwrap()[0]
    };
    assert_eq!(run("#define VALUE 3"), 3);
    let stored = entries(&scratch.0);
    assert_eq!(stored.len(), 2);
    assert_eq!(run("#define VALUE 3"), 3);
    assert_eq!(entries(&scratch.0), stored);
    assert_eq!(run("#define VALUE 4"), 4);
}

#[test]
fn a_kernel_that_is_never_launched_is_never_compiled() {
    require_cache!();
    let scratch = Scratch::new();
    let run = || {
        let queue = Queue::new(&scratch.context()).unwrap();
        let (program, mut out) = (
            stock::build(queue.context()).unwrap(),
            queue.zeros(2).unwrap(),
        );
        program
            .crashes_pocl(&mut out)
            .limits(queue.device())
            .unwrap();
        let count = program.count(&mut out);
        count.launch(&queue, 2).unwrap();
        // SAFETY: each work-item has an element.
        unsafe { count.launch_unchecked(&queue, 2) }.unwrap();
        let limits = count.limits(queue.device()).unwrap();
        assert_eq!(queue.download(&out).unwrap(), [2, 2]);
        (limits, entries(&scratch.0))
    };
    let fresh = run();
    assert_eq!(fresh.1.len(), 3);
    assert_eq!(run(), fresh);
}

#[test]
fn launch_runs_a_kernel_with_an_endless_loop_before_a_barrier() {
    let queue = cl_tests::queue();
    let (program, mut shelves) = (
        stock::build(queue.context()).unwrap(),
        queue.upload(&[5; 4]).unwrap(),
    );
    let range = cl_runtime::NdRange::new(4).local(4);
    program
        .crashes_pocl(&mut shelves)
        .launch(&queue, range)
        .unwrap();
    assert_eq!(queue.download(&shelves).unwrap(), [4; 4]);
}

#[test]
fn a_printed_kernel_has_an_entry_of_its_own() {
    require_cache!();
    let scratch = Scratch::new();
    let launch = || {
        let queue = Queue::new(&scratch.context()).unwrap();
        let (program, mut out) = (build(queue.context()), queue.zeros(1).unwrap());
        program.get(&mut out, 1).launch(&queue, 1).unwrap();
        assert_eq!(queue.download(&out).unwrap(), [8]);
        entries(&scratch.0)
    };
    let stored = launch();
    assert_eq!(stored.len(), 2);
    assert_eq!(launch(), stored);
}

#[test]
fn params_and_options_have_entries_of_their_own() {
    require_cache!();
    let scratch = Scratch::new();
    let context = scratch.context();
    for _ in 0..2 {
        build(&context);
        build_with(&context, 8, BuildOptions::new());
        build_with(&context, 7, BuildOptions::new().mad());
        assert_eq!(entries(&scratch.0).len(), 3);
    }
}

#[test]
fn options_that_a_binary_cannot_stand_for_are_not_cached() {
    let scratch = Scratch::new();
    let context = scratch.context();
    // SAFETY: the source includes nothing.
    build_with(&context, 7, unsafe { BuildOptions::new().raw("-I .") });
    assert_eq!(entries(&scratch.0), []);
}

#[test]
fn a_damaged_or_misplaced_entry_is_built_again() {
    require_cache!();
    let scratch = Scratch::new();
    let context = scratch.context();
    build_with(&context, 8, BuildOptions::new());
    let path = entries(&scratch.0).remove(0).0;
    let another_programs = fs::read(&path).unwrap();
    fs::remove_file(path).unwrap();
    build(&context);
    let path = entries(&scratch.0).remove(0).0;
    let whole = fs::read(&path).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() * 3 / 4] ^= 1;
    for damaged in [
        &[],
        &whole[..9],
        &whole[..whole.len() - 1],
        &flipped,
        &another_programs,
    ] {
        fs::write(&path, damaged).unwrap();
        build(&context);
        assert!(fs::read(&path).unwrap() != damaged);
    }
}

#[test]
fn entries_are_private_and_others_are_not_trusted() {
    require_cache!();
    let scratch = Scratch::new();
    let (context, folder) = (scratch.context(), scratch.0.join("programs"));
    build(&context);
    let (stored, mode) = (entries(&scratch.0), |path: &Path| {
        fs::metadata(path).unwrap().mode() & 0o777
    });
    let entry = &stored[0].0;
    assert_eq!((mode(&folder), mode(entry)), (0o700, 0o600));

    fs::set_permissions(entry, Permissions::from_mode(0o666)).unwrap();
    build(&context);
    assert_eq!(mode(entry), 0o600);

    fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
    build_with(&context, 8, BuildOptions::new());
    assert_eq!(entries(&scratch.0).len(), 1);
}

#[test]
fn a_folder_that_cannot_be_written_is_no_error() {
    let scratch = Scratch::new();
    fs::create_dir(&scratch.0).unwrap();
    fs::write(scratch.0.join("programs"), "in the way").unwrap();
    let context = scratch.context();
    build(&context);
    // Not even root can write here.
    context.set_cache_folder(Some("/proc/self".into()));
    build(&context);
}

#[test]
fn the_environment_moves_it_or_turns_it_off() {
    require_cache!();
    if is_rerun() {
        return drop(build(&context()));
    }
    let scratch = Scratch::new();
    let (platform, moved) = (
        scratch.0.join("cl-runtime"),
        format!("{}/moved", scratch.text()),
    );
    let run = |choice| rerun(&[("XDG_CACHE_HOME", scratch.text()), ("CL_CACHE", choice)]);
    let counts = || [&platform, Path::new(&moved)].map(|root| entries(root).len());
    run("off");
    assert_eq!(counts(), [0, 0]);
    run(&moved);
    assert_eq!(counts(), [0, 1]);
    run("");
    assert_eq!(counts(), [usize::from(!cfg!(target_os = "macos")), 1]);
}

#[test]
fn eight_racing_processes_leave_one_good_entry() {
    require_cache!();
    if is_rerun() {
        return drop(build(&context()));
    }
    let (scratch, test) = (Scratch::new(), thread::current());
    thread::scope(|scope| {
        for _ in 0..8 {
            let racer = thread::Builder::new().name(test.name().unwrap().to_owned());
            racer
                .spawn_scoped(scope, || rerun(&[("CL_CACHE", scratch.text())]))
                .unwrap();
        }
    });
    let stored = entries(&scratch.0);
    assert_eq!(stored.len(), 1);
    build(&scratch.context());
    assert_eq!(entries(&scratch.0), stored);
}
