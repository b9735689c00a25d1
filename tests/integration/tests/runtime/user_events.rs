//! What the rest of a context does during and after a user event.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use cl_runtime::{Queue, UserEvent};
use cl_tests::{hold, is_oclgrind, queue, require};

/// Large enough for an upload to use the pool.
const BYTES: usize = 1 << 17;

#[test]
fn memory_is_reused_again_once_the_event_is_set() {
    let queue = queue();
    let context = queue.context();
    let old = queue.upload(&vec![7u8; BYTES]).unwrap();
    let gate = hold(&queue);
    drop(old);
    gate.complete().unwrap();
    queue.finish().unwrap();
    assert_eq!(context.pooled_bytes(), BYTES);

    let new = queue.zeros::<u8>(BYTES).unwrap();
    assert_eq!(context.pooled_bytes(), 0);
    assert_eq!(queue.download(&new).unwrap(), vec![0; BYTES]);
}

#[test]
fn a_new_buffer_does_not_depend_on_a_queue_that_is_held() {
    require!(
        !is_oclgrind(),
        "a driver that runs one queue while another waits"
    );
    let held = queue();
    let free = Queue::new(held.context()).unwrap();
    drop(held.upload(&vec![7u8; BYTES]).unwrap());
    let _gate = hold(&held);
    let zeros = held.zeros::<u8>(BYTES).unwrap();
    let ones = held.upload(&vec![1u8; BYTES]).unwrap();
    assert_eq!(free.download(&zeros).unwrap(), vec![0; BYTES]);
    assert_eq!(free.download(&ones).unwrap(), vec![1; BYTES]);
}

#[test]
fn old_memory_is_not_reused_after_a_failure() {
    let queue = queue();
    drop(queue.upload(&vec![7u8; BYTES]).unwrap());
    // SAFETY: no command waits for it.
    unsafe { UserEvent::new(queue.context()).unwrap().fail() }.unwrap();
    let new = queue.zeros::<u8>(BYTES).unwrap();
    assert_eq!(queue.context().pooled_bytes(), BYTES);
    assert_eq!(queue.download(&new).unwrap(), vec![0; BYTES]);
}

#[test]
fn a_thread_that_waits_for_a_split_view_holds_up_no_other() {
    require!(!is_oclgrind(), "a thread-safe driver");
    // The second length is one that would be staged.
    for len in [64, 32 << 20] {
        let held = queue();
        held.context().set_transfer_threads(2);
        let free = Queue::new(held.context()).unwrap();
        let mut first = held.upload(&vec![1u8; len + 1]).unwrap();
        let mut second = free.zeros::<u8>(2).unwrap();
        assert_eq!(held.download(&first).unwrap()[0], 1);
        let (mut waited_for, _) = first.split_at_mut(len).unwrap();
        let (mut unrelated, _) = second.split_at_mut(1).unwrap();

        let gate = hold(&held);
        held.fill(&mut waited_for, 2).unwrap();
        let (done, finished) = mpsc::channel();
        thread::scope(|scope| {
            let reader = scope.spawn(|| held.download(&waited_for).unwrap());
            scope.spawn(|| {
                thread::sleep(Duration::from_millis(100));
                free.write(&mut unrelated, &[3]).unwrap();
                done.send(()).unwrap();
            });
            let outcome = finished.recv_timeout(Duration::from_secs(30));
            gate.complete().unwrap();
            outcome.unwrap();
            assert!(reader.join().unwrap() == vec![2; len]);
        });
    }
}

#[test]
fn a_queue_that_is_held_does_not_hold_back_what_it_did_before() {
    require!(
        !is_oclgrind(),
        "a driver that runs one queue while another waits"
    );
    let held = queue();
    let [follower, free] = [(); 2].map(|()| Queue::new(held.context()).unwrap());
    let [mut written, mut read, mut by_follower, mut late] =
        [(); 4].map(|()| free.zeros::<u8>(4).unwrap());
    for round in 1..4 {
        held.fill(&mut written, round).unwrap();
        held.download(&read).unwrap();
        follower.fill(&mut by_follower, round).unwrap();

        let gate = hold(&held);
        held.fill(&mut late, 0).unwrap();
        follower.fill(&mut late, round).unwrap();
        let (done, finished) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(|| {
                assert_eq!(free.download(&written).unwrap(), [round; 4]);
                assert_eq!(free.download(&by_follower).unwrap(), [round; 4]);
                free.write(&mut read, &[round; 4]).unwrap();
                done.send(()).unwrap();
            });
            let outcome = finished.recv_timeout(Duration::from_secs(30));
            gate.complete().unwrap();
            outcome.unwrap();
        });
        assert_eq!(free.download(&late).unwrap(), [round; 4]);
    }
}

#[test]
fn order_holds_while_another_thread_keeps_holding_the_queue() {
    require!(!is_oclgrind(), "a thread-safe driver");
    let shared = queue();
    let reader = Queue::new(shared.context()).unwrap();
    let mut buffer = shared.zeros::<u32>(4).unwrap();
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for step in 0..500 {
                shared.fill(&mut buffer, 0).unwrap();
                shared.fill(&mut buffer, step).unwrap();
                assert_eq!(reader.download(&buffer).unwrap(), [step; 4]);
            }
        });
        while !writer.is_finished() {
            let gate = hold(&shared);
            thread::sleep(Duration::from_micros(100));
            gate.complete().unwrap();
            thread::sleep(Duration::from_micros(100));
        }
    });
}

#[test]
fn a_queue_that_was_held_is_released() {
    let context = cl_tests::context();
    let before = context.reference_count().unwrap();
    for _ in 0..100 {
        let queue = Queue::new(&context).unwrap();
        queue.zeros::<u8>(1).unwrap();
        hold(&queue).complete().unwrap();
    }
    // Each queue holds a reference to its context.
    let kept = context.reference_count().unwrap().saturating_sub(before);
    assert!(kept < 50, "{kept} references were kept");
}
