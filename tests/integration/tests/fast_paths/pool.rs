use std::{mem, thread};

use cl_runtime::{Buffer, Queue, Result, UserEvent};
use cl_tests::{context, is_oclgrind, queue, require};

use crate::{queues, random_bytes};

const LEN: usize = 100_000;

#[test]
fn memory_is_reused_and_shows_nothing_of_its_past() -> Result<()> {
    let queue = queue();
    let (context, data) = (queue.context(), random_bytes(1, LEN));
    drop(queue.upload(&vec![0xff_u8; LEN])?);
    assert_eq!(context.pooled_bytes(), LEN);
    let zeros = queue.zeros::<u32>(LEN / 4)?;
    assert_eq!(context.pooled_bytes(), 0);
    assert!(queue.download(&zeros)? == vec![0; LEN / 4]);
    drop(zeros);
    let uploaded = queue.upload(&data)?;
    assert_eq!(context.pooled_bytes(), 0);
    assert!(queue.download(&uploaded)? == data);
    Ok(())
}

#[test]
fn a_buffer_for_overwriting_has_zeros_or_an_old_buffers_contents() -> Result<()> {
    let queue = queue();
    let mut first = queue.for_overwrite::<u8>(LEN)?;
    assert!(queue.download(&first)? == vec![0; LEN]);
    queue.fill(&mut first, 7)?;
    drop(first);
    assert!(queue.download(&queue.for_overwrite::<u8>(LEN)?)? == vec![7; LEN]);
    Ok(())
}

#[test]
fn memory_that_was_written_only_in_part_is_not_pooled() -> Result<()> {
    let queue = queue();
    let (context, gate) = (queue.context(), cl_tests::hold(&queue));
    // Past the limit, new memory is rounded up.
    context.set_pool_limit(0);
    drop(queue.upload(&[1u8; 1000])?);
    drop(queue.upload(&vec![1u8; 33_000])?);
    context.set_pool_limit(1 << 20);
    gate.complete()?;
    assert_eq!(context.pooled_bytes(), 1000);
    Ok(())
}

#[test]
fn the_pool_stays_within_its_limit() -> Result<()> {
    let queue = queue();
    let context = queue.context();
    context.set_pool_limit(2500);
    for (bytes, kept) in [(1000, 1000), (1001, 2001), (1002, 2003), (2501, 2003)] {
        drop(queue.zeros::<u8>(bytes)?);
        assert_eq!(context.pooled_bytes(), kept);
    }
    context.set_pool_limit(1500);
    assert_eq!(context.pooled_bytes(), 1002);
    context.empty_pool();
    assert_eq!(context.pooled_bytes(), 0);
    drop(
        (0..1000)
            .map(|_| queue.zeros::<u8>(1))
            .collect::<Result<Vec<_>>>()?,
    );
    assert_eq!(context.pooled_bytes(), 128);
    Ok(())
}

#[test]
fn memory_that_something_else_may_reach_is_not_pooled() -> Result<()> {
    let queue = queue();
    let context = queue.context();
    let new = || queue.zeros::<u8>(LEN);
    assert!(!new()?.as_raw().is_null());
    mem::forget(new()?.view(1..)?);
    mem::forget(queue.map(&new()?)?);
    drop(
        Buffer::<u8>::builder(context)
            .host_visible(true)
            .zeros(LEN)?,
    );
    assert_eq!(context.pooled_bytes(), 0);
    // The forgotten guard keeps the queue from finishing when it is dropped.
    queue.finish()
}

#[test]
fn another_queue_gets_memory_once_its_users_are_done() -> Result<()> {
    let context = context();
    let (first, second) = (Queue::new(&context)?, Queue::new(&context)?);
    drop(first.upload(&vec![0xff_u8; LEN])?);
    // The first search only asks the first queue to say when it is done.
    let mut held = vec![second.zeros::<u8>(LEN)?];
    first.finish()?;
    held.push(second.zeros(LEN)?);
    assert_eq!(context.pooled_bytes(), 0);
    for buffer in &held {
        assert!(second.download(buffer)? == vec![0; LEN]);
    }
    Ok(())
}

#[test]
fn a_held_back_queue_holds_up_no_allocation() -> Result<()> {
    require!(
        !is_oclgrind(),
        "a driver that runs one queue while another waits",
        Ok(())
    );
    let context = context();
    let (held, free) = (Queue::new(&context)?, Queue::new(&context)?);
    let mut buffer = held.zeros::<u8>(LEN)?;
    let gate = UserEvent::new(&context)?;
    held.wait_for(&[gate.event()])?;
    held.fill(&mut buffer, 9)?;
    drop(buffer);
    let uploaded = held.upload(&vec![3_u8; LEN])?;
    assert!(free.download(&free.zeros::<u8>(LEN)?)? == vec![0; LEN]);
    gate.complete()?;
    assert!(held.download(&uploaded)? == vec![3; LEN]);
    Ok(())
}

/// Drops buffers while commands on other queues still read and write them.
fn churn(queues: &[Queue], seed: u64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    for round in 1..60_u8 {
        let len = LEN << random.u32(0..2);
        let mut any = || &queues[random.usize(..queues.len())];
        let (mut source, mut copy) = (any().zeros::<u8>(len)?, any().zeros::<u8>(len)?);
        any().fill(&mut source, round)?;
        any().copy(&mut copy, &source)?;
        drop(source);
        let mut zeros = any().zeros::<u8>(len)?;
        assert!(any().download(&zeros)? == vec![0; len]);
        assert!(any().download(&copy)? == vec![round; len]);
        any().fill(&mut zeros, 0xff)?;
    }
    Ok(())
}

#[test]
fn reuse_is_safe_across_queues() -> Result<()> {
    let context = context();
    churn(&[queues(&context), queues(&context)].concat(), 1)
}

#[test]
fn reuse_is_safe_across_threads() {
    require!(!is_oclgrind(), "a thread-safe driver");
    let context = context();
    let queues = &[queues(&context), queues(&context)].concat();
    thread::scope(|scope| {
        for seed in 0..4 {
            scope.spawn(move || churn(queues, seed).unwrap());
        }
    });
}
