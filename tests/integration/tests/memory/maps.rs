use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{mem, thread};

use bytemuck::{Pod, Zeroable};
use cl_runtime::{ErrorKind, Queue, Result};
use cl_tests::{assert_refused, is_oclgrind, queue, require};

use crate::support::{counting, double};

#[test]
fn guards_read_and_write_at_any_offset() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.upload(&counting(6))?;
    double(&queue, &mut buffer)?;
    queue.map_mut(&mut buffer.view_mut(1..4)?)?.reverse();
    double(&queue, &mut buffer)?;
    assert_eq!(*queue.map(&buffer)?, [0, 12, 8, 4, 16, 20]);

    let mut tail = buffer.view_mut(3..)?;
    let mut fresh = queue.map_zeroed(&mut tail)?;
    fresh[1] = 9;
    assert_eq!(format!("{fresh:?}"), "[0, 9, 0]");
    fresh.unmap()?;
    assert_eq!(queue.download(&buffer)?, [0, 12, 8, 0, 9, 0]);
    assert!(queue.map_mut(&mut buffer.view_mut(..0)?)?.is_empty());
    Ok(())
}

#[test]
fn maps_are_ordered_with_other_queues() -> Result<()> {
    let first = queue();
    let unordered = first.device().has_out_of_order_queues();
    let second = Queue::builder(first.context())
        .out_of_order(unordered)
        .build()?;
    let mut buffer = first.zeros::<u32>(50_000)?;
    for round in 1..6 {
        first.fill(&mut buffer, round)?;
        second
            .map_mut(&mut buffer)?
            .iter_mut()
            .for_each(|value| *value += 10);
        assert!(*first.map(&buffer)? == [round + 10; 50_000]);
    }
    Ok(())
}

#[test]
fn readers_share_a_mapped_buffer() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.upload(&[1, 2, 3])?;
    let mut copy = queue.zeros(3)?;
    let (one, two) = (queue.map(&buffer)?, queue.map(&buffer)?);
    queue.copy(&mut copy, &buffer)?;
    drop(one);
    assert_eq!(*two, queue.download(&copy)?);
    drop(two);
    queue.fill(&mut buffer, 4)?;
    assert_eq!(*queue.map(&buffer)?, [4; 3]);
    Ok(())
}

#[test]
fn aliases_and_halves_cannot_get_round_a_guard() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.upload(&[1u32; 4])?;
    let [mut one, mut other] = buffer.aliases();
    let reading = queue.map(&one)?;
    assert_refused(
        queue.fill(&mut other, 2),
        ErrorKind::Mapped,
        &["drop its guard"],
    );
    assert_refused(queue.map_mut(&mut other), ErrorKind::Mapped, &[]);
    assert_refused(double(&queue, &mut other), ErrorKind::Mapped, &["`twice`"]);
    drop(reading);
    let writing = queue.map_mut(&mut one)?;
    assert_refused(queue.map(&other), ErrorKind::Mapped, &[]);
    assert_refused(queue.download(&other), ErrorKind::Mapped, &[]);
    drop(writing);

    let (mut left, mut right) = buffer.split_at_mut(2)?;
    let writing = queue.map_mut(&mut left)?;
    assert_refused(
        queue.write(&mut right, &[2; 2]),
        ErrorKind::Mapped,
        &["another part"],
    );
    drop(writing);
    queue.write(&mut right, &[2; 2])?;
    assert_eq!(queue.download(&buffer)?, [1, 1, 2, 2]);
    Ok(())
}

#[test]
fn a_forgotten_guard_keeps_conflicting_commands_away() -> Result<()> {
    let queue = queue();
    let (mut read, mut written) = (queue.zeros::<u32>(64)?, queue.zeros::<u32>(64)?);
    mem::forget(queue.map(&read)?);
    mem::forget(queue.map_mut(&mut written)?);
    assert_eq!(queue.download(&read)?, [0; 64]);
    assert_refused(queue.fill(&mut read, 1), ErrorKind::Mapped, &[]);
    assert_refused(queue.download(&written), ErrorKind::Mapped, &[]);
    assert_refused(queue.map(&written), ErrorKind::Mapped, &[]);
    drop((read, written));
    let mut next = queue.zeros(64)?;
    double(&queue, &mut next)?;
    assert_eq!(queue.download(&next)?, [0; 64]);
    Ok(())
}

#[test]
fn a_panic_unmaps() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.upload(&[1, 2])?;
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let mut mapped = queue.map_mut(&mut buffer).unwrap();
        mapped[0] = 5;
        std::panic::resume_unwind(Box::new(()));
    }));
    assert!(outcome.is_err());
    assert_eq!(queue.download(&buffer)?, [5, 2]);
    Ok(())
}

#[test]
fn a_map_is_aligned_for_its_elements_or_refused() -> Result<()> {
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    #[repr(C, align(64))]
    struct Line([u8; 64]);

    let queue = queue();
    let mut buffer = queue.upload(&[3u8; 256])?;
    let mut refusals = 0;
    for offset in [0, 1, 16, 64] {
        match queue.map_mut(&mut buffer.view_mut(offset..offset + 128)?.cast_mut::<Line>()?) {
            Ok(lines) => assert!(lines.as_ptr().is_aligned() && lines[1].0 == [3; 64]),
            refused => {
                assert_refused(refused, ErrorKind::InvalidInput, &["64 bytes", "Line"]);
                refusals += 1;
            }
        }
    }
    assert_eq!(queue.download(&buffer)?, [3; 256]);
    cl_tests::require!(!cl_tests::is_rusticl(), "maps that are not copies", Ok(()));
    assert!(refusals >= 2 || !queue.device().shares_host_memory());
    Ok(())
}

#[test]
fn threads_with_aliases_never_hold_two_writing_guards() -> Result<()> {
    require!(!is_oclgrind(), "a thread-safe driver", Ok(()));
    let queue = queue();
    let mut counter = queue.zeros::<u32>(1)?;
    thread::scope(|scope| {
        for mut alias in counter.aliases::<3>() {
            let queue = Queue::new(queue.context()).unwrap();
            scope.spawn(move || {
                let mut done = 0;
                while done < 50 {
                    match queue.map_mut(&mut alias) {
                        Ok(mut counter) => {
                            let before = counter[0];
                            thread::yield_now();
                            (counter[0], done) = (before + 1, done + 1);
                        }
                        refused => {
                            assert_refused(refused, ErrorKind::Mapped, &[]);
                            thread::yield_now();
                        }
                    }
                }
            });
        }
    });
    assert_eq!(queue.download(&counter)?, [150]);
    Ok(())
}
