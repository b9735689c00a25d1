//! Many launches with no wait between them.

use std::sync::Arc;
use std::thread;

use super::{Rig, SOUND, line};
use crate::exec::event::user::UserEvent;
use crate::exec::queue::Queue;

/// Enough launches to use each of the queue's sheets `rounds` times.
fn launches(queue: &Queue, rounds: usize) -> usize {
    rounds * if queue.is_out_of_order() { 256 } else { 4096 }
}

#[test]
fn many_launches_use_few_pages_and_lose_no_fault() {
    let rig = Rig::new();
    for queue in rig.queues() {
        // Long enough for the host to run ahead. Oclgrind runs nothing until it is told to.
        let len = if rig.is_oclgrind() { 1 } else { 1 << 13 };
        let (count, mut sound) = (launches(&queue, 10), rig.zeros(len));
        // A driver may compile at the first launch, which would count as a stall.
        rig.bump(&queue, &mut rig.zeros(len), SOUND);
        queue.finish().unwrap();
        let (mut faulted, mut most_kept) = (Vec::new(), 0);
        for index in 0..count {
            rig.bump(&queue, &mut sound, SOUND);
            if index % 701 == 0 {
                faulted.push(rig.zeros(1));
                let number = faulted.len();
                rig.bump(&queue, &mut faulted[number - 1], number as u32);
            }
            // Each launch that is not settled holds a reference.
            most_kept = most_kept.max(Arc::strong_count(&rig.guards));
        }
        // A busy machine may stall the device for long enough to double the limit.
        let limit = launches(&queue, 1 << queue.lane().ledger().doublings());
        assert!(most_kept <= limit + 1, "{most_kept} {limit}");
        for (index, x) in faulted.iter().enumerate() {
            assert_eq!(line(rig.queue.download(x)), index as u32 + 1);
        }
        assert_eq!(queue.download(&sound).unwrap(), vec![count as u32; len]);
        assert_eq!(line(queue.finish()), 1);
        assert_eq!(Arc::strong_count(&rig.guards), 1);
    }
}

#[test]
fn a_queue_that_is_held_back_takes_any_number_of_launches() {
    let rig = Rig::new();
    for queue in rig.queues() {
        let (count, mut sound, mut x) = (launches(&queue, 3), rig.zeros(1), rig.zeros(1));
        let gate = UserEvent::new(&rig.context).unwrap();
        queue.wait_for(&[gate.event()]).unwrap();
        for index in 0..count {
            rig.bump(&queue, &mut sound, SOUND);
            if index == count / 2 {
                rig.bump(&queue, &mut x, 7);
            }
        }
        let peak = queue.lane().ledger().footprint();
        gate.complete().unwrap();
        assert_eq!(line(queue.finish()), 7);
        assert_eq!(line(queue.download(&x)), 7);
        assert_eq!(queue.download(&sound).unwrap(), [count as u32]);
        assert!(queue.lane().ledger().footprint() < peak);
    }
}

#[test]
fn threads_that_share_queues_get_their_own_faults() {
    let rig = Rig::new();
    if rig.is_oclgrind() {
        // It is not thread-safe.
        return;
    }
    let queues = [rig.queue.clone(), Queue::new(&rig.context).unwrap()];
    let work = |seed| {
        let (mut random, mut x) = (fastrand::Rng::with_seed(seed), rig.zeros(4));
        for _ in 0..300 {
            let expected = if random.bool() {
                SOUND
            } else {
                random.u32(1..1000)
            };
            let (launcher, reader) = (&queues[random.usize(..2)], &queues[random.usize(..2)]);
            rig.bump(launcher, &mut x, expected);
            (0..random.u8(..24)).for_each(|_| rig.bump(launcher, &mut x, SOUND));
            assert_eq!(line(reader.download(&x)), expected);
            x.clear_fault();
        }
    };
    thread::scope(|scope| {
        for seed in 0..4 {
            scope.spawn(move || work(seed));
        }
    });
}
