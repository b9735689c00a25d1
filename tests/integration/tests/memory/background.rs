use std::sync::Arc;
use std::{mem, thread};

use cl_runtime::{ErrorKind, Image2d, ImageFormat, PinnedBuffer, Queue, Result, UserEvent};
use cl_tests::{assert_refused, queue, require};

use crate::support::{counting, double, hold, image_queue, watched};

#[test]
fn any_owned_storage_goes_in_and_comes_back() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.zeros::<u32>(3)?;
    let data = vec![1, 2, 3];
    let address = data.as_ptr();
    let back = queue.write_async(&mut buffer, data)?.wait()?;
    assert_eq!(back.as_ptr(), address);
    assert_eq!(queue.read_async(&buffer, [0; 3])?.wait()?, [1, 2, 3]);

    let shared: Arc<[u32]> = Arc::new([4, 5]);
    let write = queue.write_async(&mut buffer.view_mut(1..)?, shared.clone())?;
    let pinned = queue
        .read_async(&buffer, PinnedBuffer::zeros(&queue, 3)?)?
        .wait()?;
    assert_eq!(*pinned, [1, 4, 5]);
    assert!(write.is_complete()?);
    drop(write);
    assert_eq!(Arc::strong_count(&shared), 1);
    assert_eq!(queue.download_async(&buffer.view(3..)?)?.wait()?, []);
    Ok(())
}

#[test]
fn transfers_are_awaited_on_another_thread() {
    let queue = queue();
    let task = async move {
        let mut buffer = queue.zeros(5000)?;
        let staging = queue.write_async(&mut buffer, counting(5000))?.await?;
        double(&queue, &mut buffer)?;
        queue.read_async(&buffer, staging)?.await
    };
    let doubled = thread::spawn(|| pollster::block_on(task))
        .join()
        .unwrap()
        .unwrap();
    assert!(doubled.into_iter().eq((0..10_000).step_by(2)));
}

#[test]
fn transfers_keep_program_order_across_queues() -> Result<()> {
    let first = queue();
    let unordered = first.device().has_out_of_order_queues();
    let second = Queue::builder(first.context())
        .out_of_order(unordered)
        .build()?;
    let mut buffer = first.zeros(100_000)?;
    let mut reads = Vec::new();
    for round in 0..8_u32 {
        drop(first.write_async(&mut buffer, vec![round; 100_000])?);
        reads.push((round, second.download_async(&buffer)?));
    }
    for (round, read) in reads {
        assert!(read.wait()? == vec![round; 100_000]);
    }
    Ok(())
}

#[test]
fn a_dropped_write_keeps_its_source_until_it_is_done() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.zeros(1000)?;
    let (source, watch) = watched(counting(1000));
    let gate = hold(&queue);
    let write = queue.write_async(&mut buffer, source)?;
    assert!(!write.is_complete()?);
    drop(write);
    assert!(watch.is_alive());
    gate.complete()?;
    assert_eq!(watch.last_contents(), counting(1000));
    assert_eq!(queue.download(&buffer)?, counting(1000));
    Ok(())
}

#[test]
fn a_dropped_read_keeps_its_target_until_it_is_done() -> Result<()> {
    let queue = queue();
    let buffer = queue.upload(&counting(1000))?;
    let (target, watch) = watched([0; 1000]);
    let gate = hold(&queue);
    drop((queue.read_async(&buffer, target)?, buffer));
    assert!(watch.is_alive());
    gate.complete()?;
    assert_eq!(watch.last_contents(), counting(1000));
    Ok(())
}

#[test]
fn a_forgotten_transfer_leaks_its_memory() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.zeros(64)?;
    let (source, watch) = watched(counting(64));
    let gate = hold(&queue);
    mem::forget(queue.write_async(&mut buffer, source)?);
    gate.complete()?;
    assert_eq!(queue.download(&buffer)?, counting(64));
    assert!(watch.is_alive());
    Ok(())
}

#[test]
fn a_cancelled_transfer_is_an_error_and_frees_its_memory() -> Result<()> {
    let queue = queue();
    // Others run the command regardless.
    let cancels = queue.device().platform().name() == "Portable Computing Language";
    require!(cancels, "a driver that cancels commands", Ok(()));
    let buffer = queue.upload(&[1u32; 4])?;
    let unordered = Queue::builder(queue.context()).build()?;
    let gate = UserEvent::new(queue.context())?;
    let (target, watch) = watched([9; 4]);
    let held = unordered.marker_after(&[gate.event()])?;
    let read = unordered.read_async(&buffer, target)?;
    let event = read.event().clone();
    // SAFETY: the events of both waiting commands are held.
    unsafe { gate.fail() }?;
    assert_refused(
        pollster::block_on(read).map(drop),
        ErrorKind::CommandFailed,
        &[],
    );
    assert_eq!(watch.last_contents(), [9; 4]);
    drop((held, event));
    Ok(())
}

#[test]
fn a_refused_transfer_frees_its_memory() {
    let (queue, other) = (queue(), queue());
    let mut buffer = queue.zeros(2).unwrap();
    assert_refused(
        queue.write_async(&mut buffer, [1; 3]),
        ErrorKind::LengthMismatch,
        &["3 elements into 2"],
    );
    assert_refused(
        queue.read_async(&buffer, [1; 1]),
        ErrorKind::LengthMismatch,
        &["2 elements into 1"],
    );
    let (source, watch) = watched([1, 2]);
    assert_refused(
        other.write_async(&mut buffer, source),
        ErrorKind::WrongContext,
        &[],
    );
    assert!(!watch.is_alive());
}

#[test]
fn images_transfer_without_blocking() {
    let queue = image_queue!();
    let mut image = Image2d::zeros(queue.context(), ImageFormat::RGBA_UINT8, [3, 2]).unwrap();
    let gate = hold(&queue);
    drop(queue.write_image_async(&mut image, counting(6)).unwrap());
    let read = queue
        .read_image_async(&image.view([1, 0], [2, 2]).unwrap(), [0u32; 4])
        .unwrap();
    assert_refused(
        queue.read_image_async(&image, [0u32; 4]),
        ErrorKind::LengthMismatch,
        &["24 bytes", "16"],
    );
    gate.complete().unwrap();
    assert_eq!(read.wait().unwrap(), [1, 2, 4, 5]);
}
