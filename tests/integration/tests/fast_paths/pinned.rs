use cl_runtime::{ErrorKind, Long16, PinnedBuffer, Result};
use cl_tests::{assert_refused, queue, require};

use crate::random_bytes;

#[test]
fn it_is_either_side_of_a_transfer() -> Result<()> {
    let (queue, data) = (queue(), random_bytes(1, 9 << 20));
    queue.context().set_transfer_threads(2);
    let buffer = queue.upload(&PinnedBuffer::from_slice(&queue, &data)?)?;
    let mut out = PinnedBuffer::<u8>::zeros(&queue, data.len())?;
    assert!(*out == vec![0; data.len()]);
    queue.read(&buffer, &mut out)?;
    assert!(*out == data);
    Ok(())
}

#[test]
fn transfers_that_do_not_block_take_it_and_give_it_back() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.zeros::<u32>(3)?;
    let mut pinned = queue
        .write_async(&mut buffer, PinnedBuffer::from_slice(&queue, &[1, 2, 3])?)?
        .wait()?;
    pinned.fill(0);
    assert_eq!(*queue.read_async(&buffer, pinned)?.wait()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn it_goes_to_the_device_and_back() -> Result<()> {
    let queue = queue();
    let mut buffer = PinnedBuffer::from_slice(&queue, &[1, 2, 3])?.into_buffer()?;
    assert_eq!(queue.download(&buffer)?, [1, 2, 3]);
    queue.fill(&mut buffer.view_mut(1..)?, 9)?;
    let pinned = PinnedBuffer::from_buffer(&queue, buffer)?;
    assert_eq!(*pinned, [1, 9, 9]);
    assert_eq!(format!("{pinned:?}"), "PinnedBuffer<i32>[3]");
    Ok(())
}

#[test]
fn a_device_that_shares_memory_works_in_place() -> Result<()> {
    let queue = queue();
    require!(queue.device().shares_host_memory(), "shared memory", Ok(()));
    require!(!cl_tests::is_rusticl(), "maps that are not copies", Ok(()));
    let pinned = PinnedBuffer::<u8>::zeros(&queue, 1 << 20)?;
    let address = pinned.as_ptr();
    assert_eq!(
        PinnedBuffer::from_buffer(&queue, pinned.into_buffer()?)?.as_ptr(),
        address
    );
    Ok(())
}

#[test]
fn it_outlives_its_queue_and_may_be_empty() -> Result<()> {
    let mut pinned = PinnedBuffer::<u8>::zeros(&queue(), 5)?;
    pinned[4] = 1;
    assert_eq!(*pinned, [0, 0, 0, 0, 1]);
    assert!(
        PinnedBuffer::<Long16>::zeros(&queue(), 0)?
            .into_buffer()?
            .is_empty()
    );
    assert_refused(
        PinnedBuffer::<u64>::zeros(&queue(), usize::MAX),
        ErrorKind::TooLarge,
        &[],
    );
    Ok(())
}
