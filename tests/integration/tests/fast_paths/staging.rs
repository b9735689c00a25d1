//! Staging is turned on by hand, so that devices which share the host's memory run it too.

use std::time::{Duration, Instant};
use std::{fs, thread};

use cl_runtime::{Buffer, Context, ErrorKind, HostAccess, Queue, Result, UserEvent};
use cl_tests::{assert_refused, is_oclgrind, is_rerun, require, rerun};

use crate::{queues, random_bytes};

const MIB: usize = 1 << 20;

fn context(threads: usize) -> Context {
    let context = cl_tests::context();
    context.set_transfer_threads(threads);
    context
}

#[test]
fn every_byte_arrives_and_no_other_changes() -> Result<()> {
    let data = random_bytes(1, 27 * MIB);
    for threads in [1, 3, 12] {
        let context = context(threads);
        for queue in queues(&context) {
            let mut buffer = queue.zeros::<u8>(data.len())?;
            for (start, len) in [
                (0, 8 * MIB - 1),
                (0, 8 * MIB),
                (3, 10 * MIB + 1),
                (MIB, 25 * MIB + 7),
            ] {
                let (range, data) = (start..start + len, &data[5..5 + len]);
                queue.fill(&mut buffer, 1)?;
                queue.write(&mut buffer.view_mut(range.clone())?, data)?;
                let mut expected = vec![1; buffer.len()];
                expected[range.clone()].copy_from_slice(data);
                assert!(
                    *queue.map(&buffer)? == expected,
                    "{threads} threads, {range:?}"
                );

                let mut out = vec![2; len + 2];
                queue.read(&buffer.view(range.clone())?, &mut out[1..=len])?;
                assert!(
                    out == [&[2], data, &[2]].concat(),
                    "{threads} threads, {range:?}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn transfers_keep_program_order_across_queues() -> Result<()> {
    let (context, len) = (context(4), 9 * MIB);
    let (queues, data) = (
        [queues(&context), queues(&context)].concat(),
        random_bytes(2, len),
    );
    for (first, second) in queues.iter().zip(queues.iter().rev()) {
        let (mut buffer, mut copy) = (first.zeros::<u8>(len)?, first.zeros::<u8>(len)?);
        first.fill(&mut buffer, 5)?;
        first.copy(&mut copy, &buffer)?;
        second.write(&mut buffer, &data)?;
        assert!(second.download(&copy)? == vec![5; len]);
        first.copy(&mut copy, &buffer)?;
        assert!(second.download(&copy)? == data);
    }
    Ok(())
}

#[test]
fn threads_can_transfer_at_once() {
    require!(!is_oclgrind(), "a thread-safe driver");
    let context = &context(3);
    thread::scope(|scope| {
        for seed in 0..4 {
            scope.spawn(move || {
                let (queue, data) = (Queue::new(context).unwrap(), random_bytes(seed, 9 * MIB));
                for _ in 0..3 {
                    assert!(queue.download(&queue.upload(&data).unwrap()).unwrap() == data);
                }
            });
        }
    });
}

#[test]
fn a_transfer_that_waits_holds_up_no_other() -> Result<()> {
    require!(!is_oclgrind(), "a thread-safe driver", Ok(()));
    let (context, data) = (context(2), random_bytes(3, 9 * MIB));
    let (held, free) = (Queue::new(&context)?, Queue::new(&context)?);
    let (first, second) = (held.upload(&data)?, free.upload(&data)?);
    let gate = UserEvent::new(&context)?;
    held.wait_for(&[gate.event()])?;
    thread::scope(|scope| {
        let waiting = scope.spawn(|| held.download(&first));
        thread::sleep(Duration::from_millis(50));
        assert!(free.download(&second)? == data);
        gate.complete()?;
        assert!(waiting.join().unwrap()? == data);
        Ok(())
    })
}

#[test]
fn what_a_small_transfer_refuses_a_large_one_does() -> Result<()> {
    let (context, data) = (context(2), vec![0_u8; 9 * MIB]);
    let queue = Queue::new(&context)?;
    let mut foreign = cl_tests::queue().upload(&data)?;
    assert_refused(
        queue.write(&mut foreign, &data),
        ErrorKind::WrongContext,
        &[],
    );
    let sealed = Buffer::builder(&context)
        .host_access(HostAccess::NoAccess)
        .upload(&data)?;
    assert!(queue.download(&sealed).is_err());
    Ok(())
}

#[test]
fn threads_start_on_first_need_and_end_with_the_context() -> Result<()> {
    require!(
        cfg!(target_os = "linux") && !is_oclgrind(),
        "a list of threads",
        Ok(())
    );
    if !is_rerun() {
        rerun(&[]);
        return Ok(());
    }
    let helpers = || {
        let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
        let names = tasks.filter_map(|task| fs::read_to_string(task.path().join("comm")).ok());
        names.filter(|name| name.trim() == "cl-transfer").count()
    };
    let queue = Queue::new(&context(3))?;
    queue.upload(&vec![0_u8; MIB])?;
    assert_eq!(helpers(), 0);
    for _ in 0..3 {
        queue.upload(&vec![0_u8; 20 * MIB])?;
        assert_eq!(helpers(), 2);
    }
    drop(queue);
    // A thread stays listed for a moment after it is joined.
    let start = Instant::now();
    while helpers() > 0 {
        assert!(start.elapsed() < Duration::from_secs(10));
        thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}
