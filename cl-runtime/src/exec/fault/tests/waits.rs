//! Which waits return a fault, and which leave it alone.

use std::slice;
use std::sync::mpsc;
use std::time::Duration;

use super::{Rig, SOUND, block_on, line};
use crate::error::Result;
use crate::exec::context::Context;
use crate::exec::event::Event;
use crate::exec::event::user::UserEvent;
use crate::exec::queue::Queue;
use crate::profile::Profiler;
use crate::program::Program;
use crate::tune::Tuner;

#[test]
fn every_way_to_wait_for_a_launch_returns_its_fault() {
    let waits: [fn(Event) -> Result<()>; 5] = [
        |event| event.wait(),
        |event| Event::wait_all(&[event]),
        block_on,
        |event| loop {
            if event.is_complete()? {
                return Ok(());
            }
        },
        |event| {
            let (sender, receiver) = mpsc::channel();
            event.on_complete(move |outcome| sender.send(outcome).unwrap())?;
            receiver.recv().unwrap()
        },
    ];
    let rig = Rig::new();
    for queue in rig.queues() {
        for wait in waits {
            for expected in [7, SOUND] {
                let event = rig.bump_with_event(&queue, &mut rig.zeros(8), expected);
                assert_eq!(line(wait(event.clone())), expected);
                assert_eq!(line(event.wait()), expected);
            }
        }
    }
}

#[test]
fn a_marker_returns_the_faults_that_it_comes_after() {
    let rig = Rig::new();
    for queue in rig.queues() {
        let before = queue.marker().unwrap();
        let mut x = rig.zeros(8);
        rig.bump(&queue, &mut x, 7);
        let after = queue.marker().unwrap();
        let dependent = rig.bump_with_event(&queue, &mut x, SOUND);
        let unrelated = rig.bump_with_event(&queue, &mut rig.zeros(8), SOUND);
        let list = slice::from_ref(&after);
        let elsewhere = rig.queue.marker_after(list).unwrap();
        rig.queue.wait_for(list).unwrap();
        let behind = rig.queue.marker().unwrap();
        let events = [before, after, dependent, unrelated, elsewhere, behind];
        assert_eq!(
            events.map(|event| line(event.wait())),
            [SOUND, 7, 7, SOUND, 7, 7]
        );

        assert_eq!((line(rig.queue.finish()), line(queue.finish())), (SOUND, 7));
        for queue in [&queue, &rig.queue] {
            assert_eq!(line(queue.marker().unwrap().wait()), SOUND);
        }
    }
}

#[test]
fn finish_returns_a_fault_once_and_the_queue_works_on() {
    let rig = Rig::new();
    for queue in rig.queues() {
        let mut x = rig.zeros(8);
        for expected in [7, SOUND, 9] {
            rig.bump(&queue, &mut x, expected);
            assert_eq!(line(queue.finish()), expected);
            assert_eq!(line(queue.finish()), SOUND);
            assert_eq!(line(queue.download(&x)), 7);
        }
        x.clear_fault();
        assert_eq!(queue.download(&x).unwrap(), [3, 3, 3, 3, 3, 3, 3, 1]);
    }
}

#[test]
fn the_runtimes_own_waits_leave_a_fault_alone() {
    let profiler = Profiler::new();
    let rig = Rig::of(Context::builder().profiler(&profiler).build().unwrap());
    for (runs, queue) in (1..).zip(rig.queues()) {
        let mut x = rig.zeros(8);
        let event = rig.bump_with_event(&queue, &mut x, 7);
        assert_eq!(line(event.timestamps()), 7);
        let report = profiler.report().unwrap();
        let row = report.rows().iter().find(|row| row.name() == "bump");
        assert_eq!(row.unwrap().calls(), runs);
        let usage = x.region().unwrap().root().usage();
        usage.wait_unless_held();
        assert!(usage.is_finished());

        // A dropped transfer frees its host memory.
        let (sender, receiver) = mpsc::channel();
        drop(queue.read_async(&x, Host([0; 8], sender)).unwrap());
        receiver.recv_timeout(Duration::from_secs(60)).unwrap();

        queue.upload(&vec![1u8; 1 << 20]).unwrap();
        queue
            .write_async(&mut rig.zeros(0), [])
            .unwrap()
            .wait()
            .unwrap();
        assert_eq!(line(queue.finish()), 7);
    }
}

/// Host memory that tells when it is dropped.
struct Host([u32; 8], mpsc::Sender<()>);

impl AsMut<[u32]> for Host {
    fn as_mut(&mut self) -> &mut [u32] {
        &mut self.0
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.1.send(());
    }
}

#[test]
fn a_verdict_does_not_wait_for_what_holds_the_queue_back_later() {
    let rig = Rig::new();
    if rig.is_oclgrind() {
        // It runs nothing while a user event is unset.
        return;
    }
    for queue in rig.queues() {
        let (mut x, mut y) = (rig.zeros(8), rig.zeros(8));
        rig.bump(&queue, &mut x, 7);
        let gate = UserEvent::new(&rig.context).unwrap();
        queue.wait_for(&[gate.event()]).unwrap();
        let held = rig.bump_with_event(&queue, &mut y, 9);
        assert_eq!(line(rig.queue.download(&x)), 7);
        assert!(!held.is_complete().unwrap());
        gate.complete().unwrap();
        assert_eq!(line(rig.queue.download(&y)), 9);
    }
}

#[test]
fn a_read_of_other_memory_asks_for_no_record() {
    let rig = Rig::new();
    let (x, other) = (rig.poisoned(8, 7), rig.zeros(8));
    let is_pending = || rig.queue.lane().ledger().covered().is_pending();
    rig.queue.download(&other).unwrap();
    assert!(is_pending());
    assert_eq!(line(rig.queue.download(&x)), 7);
    assert!(!is_pending());
}

#[test]
fn the_tuner_skips_a_candidate_that_faults() {
    struct Built(Program);
    impl AsRef<Program> for Built {
        fn as_ref(&self) -> &Program {
            &self.0
        }
    }
    let rig = Rig::new();
    rig.context.set_cache_folder(None);
    let x = rig.zeros(8);
    let tune = |queue: &Queue| {
        let tuner = Tuner::new(queue, "faults").params([7, SOUND, 9]);
        let build = |_: &u32| Ok(Built(rig.program.clone()));
        let best = tuner.run(build, |_, trial| {
            rig.bump(queue, &mut trial.copy(&x)?, *trial.param());
            trial.untimed(|| Ok(()))
        });
        let best = best.unwrap();
        assert_eq!(*best.param(), SOUND);
        let times = best
            .measurements()
            .iter()
            .map(|measurement| measurement.time());
        let lines = times.map(|time| line(time.map_err(|error| error.clone())));
        assert_eq!(lines.collect::<Vec<_>>(), [7, SOUND, 9]);
    };
    tune(&rig.queue);
    assert_eq!(line(rig.queue.finish()), SOUND);
    rig.poisoned(8, 11);
    tune(&rig.queue);
    assert_eq!(line(rig.queue.finish()), 11);
}
