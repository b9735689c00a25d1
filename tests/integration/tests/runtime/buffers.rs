use cl_runtime::{Buffer, ErrorKind, Pod, Queue, Slice};
use cl_tests::{assert_refused, queue};

#[test]
fn data_makes_a_round_trip() {
    let queue = queue();
    let mut buffer = queue.upload(&[1, 2, 3, 4]).unwrap();
    assert_eq!((buffer.len(), buffer.byte_len()), (4, 16));
    assert_eq!(queue.download(&buffer).unwrap(), [1, 2, 3, 4]);
    queue.write(&mut buffer, &[5, 6, 7, 8]).unwrap();
    let mut out = [0; 4];
    queue.read(&buffer, &mut out).unwrap();
    assert_eq!(out, [5, 6, 7, 8]);
    assert_eq!(format!("{buffer:?}"), "Buffer<i32>[4]");
}

#[test]
fn zeros_never_shows_a_former_buffer() {
    let queue = queue();
    for len in [1, 7, 1000, 4099] {
        drop(queue.upload(&vec![0xff_u8; len]).unwrap());
        assert_eq!(
            queue.download(&queue.zeros::<u8>(len).unwrap()).unwrap(),
            vec![0; len]
        );
    }
}

#[test]
fn empty_buffers_work_everywhere() {
    let queue = queue();
    let mut empty = queue.zeros::<f32>(0).unwrap();
    assert!(empty.is_empty() && empty.as_raw().is_null());
    queue.write(&mut empty, &[]).unwrap();
    queue.fill(&mut empty, 1.0).unwrap();
    queue.copy(&mut empty, &queue.upload(&[]).unwrap()).unwrap();
    assert!(queue.download(&empty.view(..).unwrap()).unwrap().is_empty());
    assert!(queue.download(Slice::<u8>::null()).unwrap().is_empty());
}

#[test]
fn a_transfer_of_the_wrong_length_is_refused() {
    let queue = queue();
    let mut buffer = queue.upload(&[1u8, 2, 3]).unwrap();
    assert_refused(
        queue.write(&mut buffer, &[0; 4]),
        ErrorKind::LengthMismatch,
        &["write 4 elements into 3"],
    );
    assert_refused(
        queue.read(&buffer, &mut [0; 2]),
        ErrorKind::LengthMismatch,
        &["read 3 elements into 2"],
    );
    let longer = queue.zeros(5).unwrap();
    assert_refused(
        queue.copy(&mut buffer, &longer),
        ErrorKind::LengthMismatch,
        &["copy 5 elements into 3"],
    );
    assert_eq!(queue.download(&buffer).unwrap(), [1, 2, 3]);
}

#[test]
fn a_size_that_overflows_or_exceeds_the_device_is_refused() {
    let queue = queue();
    assert_refused(
        queue.zeros::<u64>(usize::MAX / 4),
        ErrorKind::TooLarge,
        &["overflows"],
    );
    let limit = queue.device().max_allocation();
    assert_refused(
        queue.zeros::<u8>(limit as usize + 1),
        ErrorKind::TooLarge,
        &[&limit.to_string()],
    );
}

#[test]
fn a_buffer_of_another_context_is_refused() {
    let (ours, theirs) = (queue(), queue());
    let mut own = ours.upload(&[1]).unwrap();
    let mut foreign = theirs.upload(&[2]).unwrap();
    theirs.fill(&mut foreign, 3).unwrap();
    assert_refused(
        ours.download(&foreign),
        ErrorKind::WrongContext,
        &["another context"],
    );
    assert_refused(ours.fill(&mut foreign, 4), ErrorKind::WrongContext, &[]);
    assert_refused(ours.copy(&mut own, &foreign), ErrorKind::WrongContext, &[]);
}

#[test]
fn views_transfer_at_any_offset() {
    let queue = queue();
    let mut buffer = queue.zeros::<u16>(8).unwrap();
    queue
        .write(&mut buffer.view_mut(1..4).unwrap(), &[1, 2, 3])
        .unwrap();
    queue
        .fill(
            &mut buffer.view_mut(3..).unwrap().view_mut(2..=3).unwrap(),
            9,
        )
        .unwrap();
    assert_eq!(queue.download(&buffer).unwrap(), [0, 1, 2, 3, 0, 9, 9, 0]);
    assert_eq!(
        queue.download(&buffer.view(3..6).unwrap()).unwrap(),
        [3, 0, 9]
    );
    assert!(buffer.view(8..).unwrap().is_empty());
    assert_refused(
        buffer.view(4..9),
        ErrorKind::OutOfBounds,
        &["4..9", "8 elements"],
    );
    assert_refused(buffer.view(..=usize::MAX), ErrorKind::OutOfBounds, &[]);
    assert_refused(buffer.split_at_mut(9), ErrorKind::OutOfBounds, &[]);
}

#[test]
fn halves_copy_but_overlapping_parts_do_not() {
    let queue = queue();
    let mut buffer = queue.upload(&[1, 2, 3, 4]).unwrap();
    let (left, mut right) = buffer.split_at_mut(2).unwrap();
    queue.copy(&mut right, &left).unwrap();
    drop((left, right));
    let [mut to, from] = buffer.aliases();
    let overlapping = queue.copy(&mut to.view_mut(1..).unwrap(), &from.view(..3).unwrap());
    assert_refused(overlapping, ErrorKind::InvalidInput, &["overlapping"]);
    assert_eq!(queue.download(&from).unwrap(), [1, 2, 1, 2]);
}

#[test]
fn casts_keep_the_bytes() {
    let queue = queue();
    let mut buffer = queue.upload(&[1.0f32, 2.0, 3.0]).unwrap();
    assert_eq!(
        queue.download(&buffer.as_bytes()).unwrap()[4..8],
        2.0f32.to_ne_bytes()
    );
    queue
        .fill(&mut buffer.cast_mut::<u32>().unwrap(), 5.0f32.to_bits())
        .unwrap();
    assert_refused(
        buffer.cast::<u64>(),
        ErrorKind::LengthMismatch,
        &["12 bytes", "u64"],
    );
    let triples: Buffer<[f32; 3]> = buffer.into_cast().unwrap();
    assert_eq!(queue.download(&triples).unwrap(), [[5.0; 3]]);
}

/// Fills `len` elements that start at byte `offset`, and checks them and their neighbours.
fn check_fill<T: Pod>(queue: &Queue, value: T, offset: usize, len: usize) {
    let end = offset + len * size_of::<T>();
    let mut expected = vec![0xee_u8; end + 5];
    let mut buffer = queue.upload(&expected).unwrap();
    queue
        .fill(
            &mut buffer.view_mut(offset..end).unwrap().cast_mut().unwrap(),
            value,
        )
        .unwrap();
    expected[offset..end].copy_from_slice(&bytemuck::bytes_of(&value).repeat(len));
    assert!(
        queue.download(&buffer).unwrap() == expected,
        "{} bytes at {offset}, {len} times",
        size_of::<T>()
    );
}

#[test]
fn fills_take_any_element_size_at_any_offset() {
    fn counting<const N: usize>() -> [u8; N] {
        std::array::from_fn(|at| at as u8)
    }
    let queue = queue();
    for (offset, len) in [(0, 1), (0, 4096), (3, 7), (128, 5001)] {
        check_fill(&queue, 7u8, offset, len);
        check_fill(&queue, 0x0102_u16, offset, len);
        check_fill(&queue, [1.5f32; 3], offset, len);
        check_fill(&queue, counting::<3>(), offset, len);
        check_fill(&queue, counting::<48>(), offset, len);
        check_fill(&queue, counting::<128>(), offset, len);
        check_fill(&queue, counting::<256>(), offset, len);
    }
}

#[test]
fn one_element_is_read_and_written() {
    let queue = queue();
    let mut buffer = queue.upload(&[1, 2, 3, 4]).unwrap();
    queue.write_at(&mut buffer, 3, 9).unwrap();
    queue
        .write_at(&mut buffer.view_mut(1..).unwrap(), 0, 8)
        .unwrap();
    assert_eq!(queue.download(&buffer).unwrap(), [1, 8, 3, 9]);
    assert_eq!(queue.read_at(&buffer.view(2..).unwrap(), 1).unwrap(), 9);
    for index in [4, usize::MAX] {
        let said = format!("the index {index} is not within 4 elements");
        assert_refused(
            queue.read_at(&buffer, index),
            ErrorKind::OutOfBounds,
            &[&said],
        );
        assert_refused(
            queue.write_at(&mut buffer, index, 0),
            ErrorKind::OutOfBounds,
            &[&said],
        );
    }
}

#[test]
fn a_duplicate_is_a_buffer_of_its_own() {
    let queue = queue();
    let mut buffer = queue.upload(&[1, 2, 3, 4]).unwrap();
    let copy = queue.duplicate(&buffer.view(1..).unwrap()).unwrap();
    queue.fill(&mut buffer, 0).unwrap();
    assert_eq!(queue.download(&copy).unwrap(), [2, 3, 4]);
    assert!(
        queue
            .duplicate(&buffer.view(..0).unwrap())
            .unwrap()
            .is_empty()
    );
    assert_refused(
        cl_tests::queue().duplicate(&buffer),
        ErrorKind::WrongContext,
        &[],
    );

    // It takes its place among the commands that a user event holds back.
    let gate = cl_tests::hold(&queue);
    queue.fill(&mut buffer, 7).unwrap();
    let held = queue.duplicate(&buffer).unwrap();
    gate.complete().unwrap();
    assert_eq!(queue.download(&held).unwrap(), [7; 4]);
}
