//! Memory stays bounded when the host outruns the device, or user events overlap.

use std::collections::VecDeque;

use cl_runtime::{
    Buffer, Event, HostAccess, Image1dBuffer, Image2d, ImageFormat, PinnedBuffer, Queue, Result,
};
use cl_runtime::{Svm, SvmKind, UserEvent, kernels};
use cl_tests::{is_oclgrind, is_rerun, queue, require, rerun};

#[kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void spin(global uint *p, uint n) {
            uint v = p[0];
            for (uint i = 0; i < n; i++) v = v * v + i;
            p[0] = v;
        }

        kernel void peek(global uchar *to, constant uchar *from) { to[0] = from[0]; }
    "#;
}

/// The process's peak memory, in MiB.
fn peak() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    line.unwrap()
        .trim_end_matches("kB")
        .trim()
        .parse::<usize>()
        .unwrap()
        >> 10
}

/// Runs `work` in a process of its own, and asserts that it raises the peak by under 400 MiB.
#[track_caller]
fn assert_bounded(work: impl FnOnce(&Queue, &m::Program) -> Result<()>) -> Result<()> {
    require!(cfg!(target_os = "linux"), "Linux", Ok(()));
    require!(
        !is_oclgrind(),
        "a driver that runs in the background",
        Ok(())
    );
    if !is_rerun() {
        rerun(&[]);
        return Ok(());
    }
    let queue = queue();
    let program = m::build(queue.context())?;
    program.spin(&mut queue.zeros(1)?, 1).launch(&queue, 1)?;
    queue.finish()?;
    let before = peak();
    work(&queue, &program)?;
    queue.finish()?;
    assert!(peak() - before < 400, "it grew by {} MiB", peak() - before);
    Ok(())
}

fn keep_busy(queue: &Queue, program: &m::Program) -> Result<()> {
    program.spin(&mut queue.zeros(1)?, 1 << 29).launch(queue, 1)
}

#[test]
fn small_uploads_behind_a_slow_kernel() -> Result<()> {
    assert_bounded(|queue, program| {
        keep_busy(queue, program)?;
        let data = vec![1; 15_000];
        (0..12_000).try_for_each(|_| program.spin(&mut queue.upload(&data)?, 1).launch(queue, 1))
    })
}

#[test]
fn small_uploads_while_another_queue_is_held() -> Result<()> {
    assert_bounded(|queue, program| {
        let (other, gate) = (
            Queue::new(queue.context())?,
            UserEvent::new(queue.context())?,
        );
        other.wait_for(&[gate.event()])?;
        keep_busy(queue, program)?;
        let data = vec![1; 15_000];
        for _ in 0..12_000 {
            program
                .spin(&mut queue.upload(&data)?, 1)
                .launch(queue, 1)?;
        }
        gate.complete()
    })
}

#[test]
fn memory_that_another_queue_read_last() -> Result<()> {
    assert_bounded(|slow, program| {
        let (fast, data) = (Queue::new(slow.context())?, vec![1u8; 1 << 20]);
        let mut sum = slow.upload(&data)?;
        keep_busy(slow, program)?;
        for _ in 0..800 {
            let buffer = Buffer::builder(slow.context()).upload(&data)?;
            slow.copy(&mut sum, &buffer)?;
            fast.download(&*buffer.view(..1)?)?;
        }
        Ok(())
    })
}

#[test]
fn dropped_transfers_behind_a_slow_kernel() -> Result<()> {
    assert_bounded(|queue, program| {
        let mut buffer = queue.zeros::<u8>(1 << 20)?;
        keep_busy(queue, program)?;
        (0..800).try_for_each(|_| queue.write_async(&mut buffer, vec![1u8; 1 << 20]).map(drop))
    })
}

/// Enqueues more than a queue takes without waiting.
fn flood(queue: &Queue) -> Result<Buffer<u8>> {
    let mut last = queue.upload(&[0])?;
    for round in 0..6 {
        let mut large = Buffer::builder(queue.context()).upload(&vec![round; 40 << 20])?;
        queue.fill(&mut *large.view_mut(1..2)?, 0)?;
        queue.copy(&mut last, &*large.view(..1)?)?;
    }
    Ok(last)
}

#[test]
fn the_host_gives_up_waiting_behind_another_librarys_user_event() -> Result<()> {
    require!(
        !is_oclgrind(),
        "a driver that runs in the background",
        Ok(())
    );
    let queue = queue();
    let gate = UserEvent::new(queue.context())?;
    // SAFETY: the event is live, and its context knows that a command may wait for it.
    let foreign = unsafe { Event::from_raw(gate.event().as_raw()) }?;
    queue.wait_for(&[foreign])?;
    let last = flood(&queue)?;
    gate.complete()?;
    assert_eq!(queue.download(&last)?, [5]);
    Ok(())
}

#[test]
fn a_user_event_that_nothing_waits_for_keeps_nothing() -> Result<()> {
    assert_bounded(|queue, _| {
        let idle = UserEvent::new(queue.context())?;
        for round in 0..100 {
            let pixels = vec![1u8; (10 << 20) + round];
            drop(Buffer::builder(queue.context()).upload(&pixels)?);
        }
        idle.complete()
    })
}

/// Makes a buffer of `size(round)` in each round, while commands always wait for a user event.
fn overlap(queue: &Queue, program: &m::Program, size: impl Fn(usize) -> usize) -> Result<()> {
    let queues = [queue.clone(), Queue::new(queue.context())?];
    queue.context().set_pool_limit(64 << 20);
    let mut gates = VecDeque::new();
    for round in 0..100 {
        let (queue, len, value) = (&queues[round % 2], size(round), round as u8);
        let gate = UserEvent::new(queue.context())?;
        queue.wait_for(&[gate.event()])?;
        let (mut buffer, first) = match round % 3 {
            0 => (queue.zeros::<u8>(len)?, 0),
            1 => (queue.upload(&vec![value; len])?, value),
            _ => (
                Buffer::builder(queue.context())
                    .host_visible(true)
                    .upload(&vec![value; len])?,
                value,
            ),
        };
        program
            .peek(&mut queue.zeros(1)?, &buffer.view(..4)?)
            .launch(queue, 1)?;
        let small = queue.zeros::<u8>(round + 1)?;
        // SAFETY: the buffer is live, and the second handle is not used.
        let adopted = unsafe { Buffer::<u8>::from_raw(small.as_raw()) }?;
        assert_eq!(adopted.len(), round + 1);
        let read = queue.download_async(&*buffer.view(len - 1..)?)?;
        queue.fill(&mut buffer, 255)?;
        gates.push_back((gate, read, first, queue));
        if round > 0 {
            let (gate, read, first, queue) = gates.pop_front().unwrap();
            gate.complete()?;
            assert_eq!(read.wait()?, [first]);
            queue.finish()?;
        }
    }
    gates.into_iter().try_for_each(|(gate, ..)| gate.complete())
}

#[test]
fn user_events_that_overlap_reuse_memory() -> Result<()> {
    assert_bounded(|queue, program| overlap(queue, program, |_| 10 << 20))
}

#[test]
fn user_events_that_overlap_reuse_memory_of_other_sizes() -> Result<()> {
    assert_bounded(|queue, program| overlap(queue, program, |round| (8 << 20) + round * 40_001))
}

/// Has `make` make 10 MiB of the given byte in each round, and read its last, while a command of the
/// context always waits for a user event.
fn overlap_making(make: impl Fn(&Queue, u8) -> Result<u8>) -> Result<()> {
    assert_bounded(|queue, _| {
        let held = Queue::new(queue.context())?;
        let gate = cl_tests::hold(&held);
        for round in 0..100 {
            assert_eq!(make(queue, round)?, round % 2 * round);
        }
        gate.complete()
    })
}

const TEN_MIB: usize = 10 << 20;

#[test]
fn images_are_reused_under_a_user_event() -> Result<()> {
    overlap_making(|queue, round| {
        let builder = Image2d::builder(queue.context(), ImageFormat::RGBA_UINT8, [2560, 1024]);
        let image = match round % 2 {
            0 => builder.zeros()?,
            _ => (builder.host_access(HostAccess::ReadOnly)).upload(&vec![round; TEN_MIB])?,
        };
        Ok(queue.download_image(&image.view([2559, 1023], [1, 1])?)?[3])
    })
}

#[test]
fn pinned_memory_is_reused_under_a_user_event() -> Result<()> {
    overlap_making(|queue, round| {
        let pinned = match round % 2 {
            0 => PinnedBuffer::zeros(queue, TEN_MIB)?,
            _ => PinnedBuffer::from_slice(queue, &vec![round; TEN_MIB])?,
        };
        Ok(pinned[TEN_MIB - 1])
    })
}

#[test]
fn shared_memory_is_reused_under_a_user_event() -> Result<()> {
    let kind = SvmKind::Coarse;
    let has_it = (cl_tests::device().svm_capabilities()).contains(kind.capabilities());
    require!(has_it, "shared virtual memory", Ok(()));
    overlap_making(|queue, round| {
        let shared = match round % 2 {
            0 => Svm::zeros(queue, kind, TEN_MIB)?,
            _ => Svm::upload(queue, kind, &vec![round; TEN_MIB])?,
        };
        Ok(queue.download(&shared.view(TEN_MIB - 1..)?)?[0])
    })
}

#[test]
fn memory_that_the_host_may_not_write_is_reused_under_a_user_event() -> Result<()> {
    overlap_making(|queue, round| {
        let builder = Buffer::builder(queue.context()).host_access(HostAccess::ReadOnly);
        let mut buffer = builder.upload(&vec![round % 2 * round; TEN_MIB])?;
        assert!(queue.write(&mut buffer.view_mut(..1)?, &[0]).is_err());
        Ok(queue.download(&buffer.view(TEN_MIB - 1..)?)?[0])
    })
}

#[test]
fn an_image_over_a_buffer_is_reused_under_a_user_event() -> Result<()> {
    overlap_making(|queue, round| {
        let mut buffer = queue.zeros::<u8>(TEN_MIB)?;
        queue.fill(&mut buffer, round % 2 * round)?;
        let image = Image1dBuffer::from_buffer(buffer, ImageFormat::RGBA_UINT8, 16)?;
        Ok(queue.download_image(&image)?[0])
    })
}

#[test]
fn memory_that_a_kernel_lets_go_is_reused_under_a_user_event() -> Result<()> {
    assert_bounded(|queue, program| {
        let (held, mut spin) = (
            Queue::new(queue.context())?,
            program.as_ref().kernel("spin")?,
        );
        let gate = cl_tests::hold(&held);
        for _ in 0..100 {
            spin.set_arg(0, &mut queue.upload(&vec![1u32; TEN_MIB / 4])?)?;
            spin.set_arg(1, 1u32)?.launch(queue, 1)?;
            queue.finish()?;
        }
        gate.complete()
    })
}

#[test]
fn a_fill_with_a_long_element_keeps_nothing_under_a_user_event() -> Result<()> {
    overlap_making(|queue, round| {
        let mut buffer = queue.zeros(1 << 15)?;
        for _ in 0..100 {
            queue.fill(&mut buffer, [round % 2 * round, 1, 2])?;
        }
        Ok(queue.download(&buffer)?[0][0])
    })
}
