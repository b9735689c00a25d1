//! The tuner: what it skips, what it leaves alone and what it remembers.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, panic, process, thread};

use cl_runtime::{Buffer, BuildOptions, ErrorKind, Program, Queue, Result, Tuned, Tuner, kernels};
use cl_tests::assert_refused;

#[kernels(param(SHIFT: u32 = 0))]
mod bump {
    const SOURCE: &str = r#"
        kernel void bump(global uint *x) {
            typedef char thirteen_does_not_build[SHIFT == 13 ? -1 : 1];
            x[get_global_id(0) + SHIFT] += 1;
        }
    "#;
}

/// A queue with a cache folder of its own, and 20 sevens.
struct Bench {
    queue: Queue,
    data: Buffer<u32>,
    folder: PathBuf,
}

impl Bench {
    fn new() -> Self {
        let queue = cl_tests::queue();
        let test = thread::current().name().unwrap().replace(':', "-");
        let folder = env::temp_dir().join(format!("cl-{test}-{}", process::id()));
        queue.context().set_cache_folder(Some(folder.clone()));
        Self {
            data: queue.upload(&[7; 20]).unwrap(),
            queue,
            folder,
        }
    }

    fn tuner(&self, shifts: &[u32]) -> Tuner<u32> {
        Tuner::new(&self.queue, "bump")
            .params(shifts.to_vec())
            .groups([4])
            .runs(1)
    }

    fn build(&self, shift: u32) -> Result<bump::Program> {
        bump::build_with(
            self.queue.context(),
            &bump::BuildConfig {
                SHIFT: shift,
                ..Default::default()
            },
        )
    }

    /// Tunes over `items` work-items.
    fn run(&self, tuner: Tuner<u32>, items: usize) -> Result<Tuned<bump::Program, u32>> {
        tuner.run(
            |&shift| self.build(shift),
            |program, trial| {
                let mut copy = trial.copy(&self.data)?;
                assert_eq!(
                    self.queue.download(&copy)?,
                    [7; 20],
                    "each run starts from the user's data"
                );
                program
                    .bump(&mut copy)
                    .launch(&self.queue, trial.range(items))
            },
        )
    }

    fn searches(&self, tuner: Tuner<u32>) -> bool {
        !self.run(tuner, 16).unwrap().is_remembered()
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder).or_else(|_| fs::remove_file(&self.folder));
    }
}

#[test]
fn what_is_refused_is_skipped() {
    use ErrorKind::{Build, InvalidRange, OutOfBounds};
    let mut bench = Bench::new();
    let best = bench
        .run(bench.tuner(&[13, 4, 5]).groups([1 << 30, 4, 5]), 16)
        .unwrap();
    let kinds: Vec<_> = best
        .measurements()
        .iter()
        .map(|one| one.time().err().map(|error| error.kind()))
        .collect();
    assert_eq!(kinds[..3], [Some(Build); 3]);
    assert_eq!(kinds[3..6], [Some(InvalidRange), None, Some(InvalidRange)]);
    assert_eq!(kinds[7], Some(OutOfBounds));
    assert_eq!((*best.param(), best.group()), (4, Some(&[4][..])));
    assert_eq!(bench.queue.download(&bench.data).unwrap(), [7; 20]);

    best.program()
        .bump(&mut bench.data)
        .launch(&bench.queue, best.range(16))
        .unwrap();
    assert_eq!(bench.queue.download(&bench.data).unwrap()[3..5], [7, 8]);
}

#[test]
fn when_all_are_refused_the_error_says_why() {
    let bench = Bench::new();
    assert_refused(
        bench.run(bench.tuner(&[5, 13]).groups([4, 5]), 16),
        ErrorKind::OutOfBounds,
        &[
            "cannot tune `bump`",
            "\n  5 in groups of 4: kernel `bump`",
            "\n  5 in groups of 5: ",
            "\n  13 in groups of 4: ",
        ],
    );
    for empty in [
        bench.tuner(&[]),
        bench.tuner(&[0]).groups([0; 0]),
        bench.tuner(&[0]).runs(0),
    ] {
        assert_refused(
            bench.run(empty, 16),
            ErrorKind::InvalidInput,
            &["at least one"],
        );
    }
    assert!(!bench.folder.join("tuning").exists());
}

#[test]
fn an_error_or_a_panic_after_a_launch_leaves_the_data() {
    let (bench, stranger) = (Bench::new(), cl_tests::queue());
    let calls = Cell::new(0);
    let run = |then: &dyn Fn() -> Result<()>| {
        bench.tuner(&[0, 1]).run(
            |&shift| bench.build(shift),
            |program, trial| {
                calls.set(calls.get() + 1);
                program
                    .bump(&mut trial.copy(&bench.data)?)
                    .launch(&bench.queue, 16)?;
                then()
            },
        )
    };
    assert_refused(
        run(&|| stranger.download(&bench.data).map(drop)),
        ErrorKind::WrongContext,
        &[],
    );
    assert_eq!(calls.get(), 1, "no other candidate would mend that error");
    assert!(
        panic::catch_unwind(panic::AssertUnwindSafe(|| run(&|| panic!("on purpose")))).is_err()
    );
    assert_eq!(bench.queue.download(&bench.data).unwrap(), [7; 20]);
}

#[test]
fn the_fastest_wins_and_preparation_does_not_count() {
    let bench = Bench::new();
    let program = bench.build(0).unwrap();
    let pause =
        |on: bool, millis| thread::sleep(Duration::from_millis(if on { millis } else { 0 }));
    let best = Tuner::new(&bench.queue, "pauses")
        .params(["slow", "quick", "also slow"])
        .runs(2)
        .run(
            |_| Ok(program.clone()),
            |_, trial| {
                let quick = *trial.param() == "quick";
                pause(!quick, 100);
                trial.untimed(|| {
                    pause(quick, 150);
                    Ok(())
                })
            },
        );
    assert_eq!(*best.unwrap().param(), "quick");
}

#[test]
fn the_winner_is_remembered_for_the_same_question_only() {
    let bench = Bench::new();
    let first = bench.run(bench.tuner(&[9, 1]), 16).unwrap();
    let again = bench.run(bench.tuner(&[9, 1]), 16).unwrap();
    assert_eq!(
        (first.is_remembered(), again.is_remembered()),
        (false, true)
    );
    assert_eq!(
        (*again.param(), again.group(), again.time()),
        (1, first.group(), first.time())
    );

    assert!(bench.searches(bench.tuner(&[9, 1]).retune(true)));
    assert!(bench.searches(bench.tuner(&[9, 2])));
    assert!(bench.searches(bench.tuner(&[9, 1]).groups([4, 8])));
    assert!(
        bench.searches(
            Tuner::new(&bench.queue, "../other")
                .params([9, 1])
                .groups([4])
        )
    );
    assert!(!bench.searches(bench.tuner(&[9, 1])));
}

#[test]
fn a_winner_that_is_now_refused_is_replaced() {
    let bench = Bench::new();
    let winner = |items| {
        let best = bench.run(bench.tuner(&[0]).groups([4, 5]), items).unwrap();
        (best.group().unwrap()[0], best.is_remembered())
    };
    assert_eq!(
        [16, 15, 15].map(winner),
        [(4, false), (5, false), (5, true)]
    );
}

#[test]
fn an_edited_kernel_is_tuned_again() {
    let bench = Bench::new();
    let remembered = |source| {
        let build =
            |_: &()| Program::from_source(bench.queue.context(), source, &BuildOptions::new());
        Tuner::new(&bench.queue, "edited")
            .run(build, |_, _| Ok(()))
            .unwrap()
            .is_remembered()
    };
    let (old, new) = ("kernel void k(int a) {}", "kernel void k(int b) {}");
    assert_eq!(
        [old, old, new, new].map(remembered),
        [false, true, false, true]
    );
}

#[test]
fn a_damaged_entry_is_tuned_again_and_mended() {
    let bench = Bench::new();
    assert!(bench.searches(bench.tuner(&[0])));
    let entry = fs::read_dir(bench.folder.join("tuning"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let whole = fs::read(&entry).unwrap();
    for damaged in [&[][..], &whole[..whole.len() / 2], &vec![0xff; whole.len()]] {
        fs::write(&entry, damaged).unwrap();
        assert!(bench.searches(bench.tuner(&[0])));
        assert!(!bench.searches(bench.tuner(&[0])));
    }
}

#[test]
fn tuning_works_without_a_cache() {
    let bench = Bench::new();
    fs::write(&bench.folder, "a file in the folder's place").unwrap();
    for folder in [Some(bench.folder.clone()), None] {
        bench.queue.context().set_cache_folder(folder);
        assert!(bench.searches(bench.tuner(&[0])) && bench.searches(bench.tuner(&[0])));
    }
}
