use cl_runtime::{AlignedBox, Buffer, ErrorKind, Image1dBuffer, Image2d, ImageFormat, Result};
use cl_tests::{assert_refused, queue, require};

use crate::support::{counting, double, hold, kernel_address, watched};

#[test]
fn host_memory_is_current_through_a_map() -> Result<()> {
    let queue = queue();
    let memory = AlignedBox::from_slice(&[1u32, 2, 3])?;
    let address = memory.as_ptr();
    let mut buffer = Buffer::builder(queue.context()).in_host_memory(memory)?;
    double(&queue, &mut buffer)?;
    queue.map_mut(&mut buffer)?[0] += 1;
    double(&queue, &mut buffer)?;
    let mapped = queue.map(&buffer)?;
    assert_eq!((mapped.as_ptr(), &*mapped), (address, &[6, 8, 12][..]));
    Ok(())
}

#[test]
fn misaligned_host_memory_is_moved_to_where_kernels_can_use_it() -> Result<()> {
    struct Tail(AlignedBox<u32>);

    impl AsMut<[u32]> for Tail {
        fn as_mut(&mut self) -> &mut [u32] {
            &mut self.0[1..]
        }
    }

    let queue = queue();
    let builder = Buffer::builder(queue.context());
    let mut buffer = builder.in_host_memory(Tail(AlignedBox::from_slice(&counting(4))?))?;
    double(&queue, &mut buffer)?;
    assert_eq!(queue.download(&buffer)?, [2, 4, 6]);
    assert_eq!(
        kernel_address(&queue, &buffer) % queue.device().view_alignment(),
        0
    );
    assert_eq!(
        queue.download(&builder.in_host_memory(counting(7))?)?,
        counting(7)
    );
    assert!(builder.in_host_memory(Vec::new())?.is_empty());
    Ok(())
}

#[test]
fn host_memory_outlasts_the_commands_on_it() -> Result<()> {
    let queue = queue();
    let (memory, watch) = watched(AlignedBox::from_slice(&counting(256))?);
    let buffer = Buffer::builder(queue.context()).in_host_memory(memory)?;
    let mut copy = queue.zeros(256)?;
    let gate = hold(&queue);
    queue.copy(&mut copy, &buffer)?;
    drop(buffer);
    assert!(watch.is_alive());
    gate.complete()?;
    assert_eq!(queue.download(&copy)?, counting(256));
    assert_eq!(watch.last_contents(), counting(256));
    Ok(())
}

#[test]
fn host_memory_outlasts_another_reference_to_its_buffer() -> Result<()> {
    let queue = queue();
    let (memory, watch) = watched(AlignedBox::from_slice(&[7; 4])?);
    let buffer = Buffer::builder(queue.context()).in_host_memory(memory)?;
    // SAFETY: the buffer is live, and only the second handle is used from here on.
    let second = unsafe { Buffer::<u32>::from_raw(buffer.as_raw()) }?;
    drop(buffer);
    assert_eq!(queue.download(&second)?, [7; 4]);
    assert!(watch.is_alive());
    drop(second);
    assert_eq!(watch.last_contents(), [7; 4]);
    Ok(())
}

#[test]
fn kernels_and_maps_use_host_memory_in_place() -> Result<()> {
    let queue = queue();
    let in_place = queue.device().shares_host_memory() && !cl_tests::is_oclgrind();
    require!(in_place, "memory shared with the host", Ok(()));
    let memory = AlignedBox::<u32>::zeros(1024)?;
    let address = memory.as_ptr().addr();
    let buffer = Buffer::builder(queue.context()).in_host_memory(memory)?;
    assert_eq!(kernel_address(&queue, &buffer), address);

    require!(!cl_tests::is_rusticl(), "maps that are not copies", Ok(()));
    let plain = queue.zeros::<u32>(1 << 20)?;
    let mapped = queue.map(&plain)?.as_ptr().addr();
    assert_eq!(kernel_address(&queue, &plain), mapped);
    Ok(())
}

#[test]
fn an_image_lies_in_host_memory_that_outlasts_its_commands() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let builder = Image2d::builder(queue.context(), ImageFormat::RGBA_UINT8, [16, 4]);
    let memory = AlignedBox::from_slice(&counting(64))?;
    let address = memory.as_ptr();
    let (memory, watch) = watched(memory);
    let mut image = builder.in_host_memory(memory)?;
    queue.write_image(&mut image.view_mut([0, 0], [1, 1])?, &[7u32])?;
    let first = queue
        .map_image::<u32>(&image)?
        .row(0, 0)
        .map(|row| (row.as_ptr(), row[0]));
    assert_eq!(first, Some((address, 7)));

    let mut copy = builder.clone().host_visible(true).zeros()?;
    let gate = hold(&queue);
    queue.copy_image(&mut copy, &image)?;
    drop(image);
    assert!(watch.is_alive());
    gate.complete()?;
    assert_eq!(queue.download_image::<u32>(&copy)?[1..], counting(64)[1..]);
    assert_eq!(watch.last_contents()[0], 7);

    let row = Image1dBuffer::builder(queue.context(), ImageFormat::RGBA_UINT8, 5);
    assert_eq!(
        queue.download_image::<u32>(&row.in_host_memory(counting(5))?)?,
        counting(5)
    );
    assert_refused(
        row.in_host_memory(counting(6)),
        ErrorKind::LengthMismatch,
        &["20 bytes"],
    );
    assert_refused(
        builder.in_host_memory(counting(63)),
        ErrorKind::LengthMismatch,
        &["256 bytes"],
    );
    Ok(())
}
