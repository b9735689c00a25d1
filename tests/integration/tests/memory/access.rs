use cl_runtime::{Buffer, ErrorKind, Grid, HostAccess, Image2d, ImageFormat, KernelAccess};
use cl_tests::{assert_refused, queue};

use crate::support::{double, image_queue, kernel};

#[test]
fn kernel_access_is_enforced_at_launch() {
    let queue = queue();
    let with = |access| {
        Buffer::builder(queue.context())
            .kernel_access(access)
            .upload(&[1u32, 2])
            .unwrap()
    };
    let (mut input, mut output) = (with(KernelAccess::ReadOnly), with(KernelAccess::WriteOnly));
    assert_eq!(
        input.view(1..).unwrap().kernel_access(),
        KernelAccess::ReadOnly
    );
    assert_refused(
        double(&queue, &mut input),
        ErrorKind::InvalidArgument,
        &["`values`", "`twice`", "writing", "ReadOnly"],
    );

    let source =
        "kernel void next(global uint *to, global const uint *from) { to[1] = from[1] + 1; }";
    let mut next = kernel(queue.context(), source);
    next.set_arg(0, &mut output)
        .unwrap()
        .set_arg(1, &input)
        .unwrap();
    // SAFETY: both buffers have two elements.
    unsafe { next.launch_unchecked(&queue, 1) }.unwrap();
    assert_eq!(queue.download(&output).unwrap(), [1, 3]);

    next.set_arg(0, &mut with(KernelAccess::ReadWrite))
        .unwrap()
        .set_arg(1, &output)
        .unwrap();
    // SAFETY: as above.
    let launched = unsafe { next.launch_unchecked(&queue, 1) };
    assert_refused(
        launched,
        ErrorKind::InvalidArgument,
        &["`from`", "reading", "WriteOnly"],
    );

    queue.fill(&mut input, 7).unwrap();
    assert_eq!(queue.download(&input).unwrap(), [7, 7]);
}

#[test]
fn host_access_is_enforced_by_every_transfer_and_map() {
    let queue = queue();
    for (access, reads, writes) in [
        (HostAccess::ReadWrite, true, true),
        (HostAccess::ReadOnly, true, false),
        (HostAccess::WriteOnly, false, true),
        (HostAccess::NoAccess, false, false),
    ] {
        let mut buffer = Buffer::builder(queue.context())
            .host_access(access)
            .upload(&[5u32; 2])
            .unwrap();
        let grid = Grid::new(2);
        for (allowed, outcome) in [
            (reads, queue.download(&buffer).map(drop)),
            (reads, queue.map(&buffer).map(drop)),
            (reads, queue.read_rect(&buffer, grid, &mut [0; 2], grid, 2)),
            (reads, queue.download_async(&buffer).map(drop)),
            (reads && writes, queue.map_mut(&mut buffer).map(drop)),
            (writes, queue.map_zeroed(&mut buffer).map(drop)),
            (
                writes,
                queue.write_rect(&mut buffer, grid, &[1; 2], grid, 2),
            ),
            (writes, queue.write_async(&mut buffer, [2; 2]).map(drop)),
            (writes, queue.write(&mut buffer, &[3; 2])),
        ] {
            if allowed {
                outcome.unwrap();
            } else {
                assert_refused(
                    outcome,
                    ErrorKind::InvalidInput,
                    &[&format!("HostAccess::{access:?}")],
                );
            }
        }
        let mut copy = queue.zeros(2).unwrap();
        queue.copy(&mut copy, &buffer).unwrap();
        assert_eq!(
            queue.download(&copy).unwrap(),
            [if writes { 3 } else { 5 }; 2]
        );
    }
}

#[test]
fn adopted_memory_keeps_its_flags() {
    let queue = image_queue!();
    let flags = (KernelAccess::ReadOnly, HostAccess::WriteOnly);
    let buffer = Buffer::<u32>::builder(queue.context())
        .kernel_access(flags.0)
        .host_access(flags.1)
        .zeros(4)
        .unwrap();
    // SAFETY: the buffer is live, and no command uses it.
    let adopted = unsafe { Buffer::<u32>::from_raw(buffer.as_raw()) }.unwrap();
    assert_eq!((adopted.kernel_access(), adopted.host_access()), flags);

    let builder = Image2d::builder(queue.context(), ImageFormat::RGBA_UINT8, [2, 2]);
    let image = builder
        .kernel_access(flags.0)
        .host_access(flags.1)
        .zeros()
        .unwrap();
    // SAFETY: as above.
    let mut adopted = unsafe { Image2d::from_raw(image.as_raw()) }.unwrap();
    assert_eq!((adopted.kernel_access(), adopted.host_access()), flags);
    assert_refused(
        queue.download_image::<u8>(&adopted),
        ErrorKind::InvalidInput,
        &["cannot read"],
    );
    assert_refused(
        queue.map_image::<u8>(&adopted),
        ErrorKind::InvalidInput,
        &["cannot read"],
    );

    let source =
        "kernel void dot_(write_only image2d_t to) { write_imageui(to, (int2)0, (uint4)1); }";
    let mut paint = kernel(queue.context(), source);
    paint.set_arg(0, &mut adopted).unwrap();
    // SAFETY: the image has the pixel, and an integer format.
    let launched = unsafe { paint.launch_unchecked(&queue, 1) };
    assert_refused(launched, ErrorKind::InvalidArgument, &["`to`", "ReadOnly"]);
}

#[test]
fn built_buffers_can_be_empty_but_not_too_large() {
    let queue = queue();
    let builder = Buffer::<u64>::builder(queue.context()).host_visible(true);
    assert!(builder.zeros(0).unwrap().is_empty());
    assert_eq!(*queue.map(&builder.zeros(999).unwrap()).unwrap(), [0; 999]);
    assert_refused(
        builder.zeros(usize::MAX),
        ErrorKind::TooLarge,
        &["overflows"],
    );
    assert_refused(builder.zeros(1 << 50), ErrorKind::TooLarge, &["allows"]);
}

#[test]
fn migration_keeps_the_contents() {
    let queue = queue();
    let mut buffer = queue.upload(&[1, 2, 3]).unwrap();
    queue.migrate(&mut buffer).unwrap();
    double(&queue, &mut buffer).unwrap();
    queue.migrate_to_host(&mut buffer).unwrap();
    assert_eq!(queue.download(&buffer).unwrap(), [2, 4, 6]);
    assert_refused(
        cl_tests::queue().migrate(&mut buffer),
        ErrorKind::WrongContext,
        &[],
    );
}
