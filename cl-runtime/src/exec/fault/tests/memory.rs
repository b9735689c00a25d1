//! What is poisoned, and until when.

use super::{Rig, SOUND, block_on, entry, line};
use crate::device::Device;
use crate::device::partition::Partition;
use crate::error::Result;
use crate::exec::context::Context;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::launch::arg::Arg;
use crate::memory::buffer::Buffer;
use crate::memory::grid::Grid;
use crate::memory::image::Image2d;
use crate::memory::image::format::ImageFormat;
use crate::memory::svm::{Svm, SvmKind};
use crate::transfer::pinned::PinnedBuffer;

#[test]
fn every_way_to_read_returns_the_fault_on_any_queue() {
    type Read = fn(&Queue, Buffer<u32>) -> Result<()>;
    let reads: [Read; 8] = [
        |queue, x| queue.download(&x).map(drop),
        |queue, x| queue.download(&x.view(2..3)?).map(drop),
        |queue, x| queue.download_async(&x)?.wait().map(drop),
        |queue, x| block_on(queue.download_async(&x)?).map(drop),
        |queue, x| queue.read_rect(&x, Grid::new(4), &mut [0; 4], Grid::new(2), [2, 2]),
        |queue, x| queue.map(&x).map(drop),
        |queue, mut x| queue.map_mut(&mut x).map(drop),
        |queue, x| PinnedBuffer::from_buffer(queue, x).map(drop),
    ];
    let rig = Rig::new();
    let queues = rig.queues();
    for (index, read) in reads.into_iter().enumerate() {
        for launcher in &queues {
            for reader in queues.iter().chain([&rig.queue]) {
                for expected in [7, SOUND] {
                    let mut x = rig.zeros(8);
                    rig.bump(launcher, &mut x, expected);
                    assert_eq!(
                        line(read(reader, x)),
                        expected,
                        "{index} {launcher:?} {reader:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_staged_read_returns_the_fault_and_a_staged_write_clears_it() {
    let rig = Rig::new();
    rig.context.set_transfer_threads(2);
    let data = vec![5; 2 << 20];
    let mut x = rig.queue.upload(&data).unwrap();
    rig.bump(&rig.queue, &mut x.view_mut(..8).unwrap(), 7);
    assert_eq!(line(rig.queue.download(&x)), 7);
    rig.queue.write(&mut x, &data).unwrap();
    assert!(rig.queue.download(&x).unwrap() == data);
}

#[test]
fn poison_spreads_to_what_is_computed_or_copied_and_nowhere_else() {
    let rig = Rig::new();
    for queue in rig.queues().iter().chain([&rig.queue]) {
        let [mut sum, mut copy, mut rectangle, mut bystander] = [(); 4].map(|()| rig.zeros(8));
        let (x, mut input) = (rig.poisoned(8, 7), rig.zeros(8));
        rig.bump(&rig.queue, &mut input, SOUND);
        rig.add(queue, &mut sum, &x);
        rig.add(queue, &mut sum, &input);
        rig.add(queue, &mut bystander, &input);
        queue.copy(&mut copy, &sum).unwrap();
        let grid = Grid::new(4);
        queue
            .copy_rect(&mut rectangle, grid, &copy, grid, [2, 2])
            .unwrap();
        for derived in [&rectangle, &copy, &sum, &x] {
            assert_eq!(line(queue.download(derived)), 7);
        }
        assert_eq!(line(queue.download(&rectangle.view(2..4).unwrap())), SOUND);
        assert_eq!(queue.download(&input).unwrap(), [1; 8]);
        assert_eq!(queue.download(&bystander).unwrap(), [1; 8]);
    }
}

#[test]
fn the_earliest_fault_is_the_one_reported() {
    let rig = Rig::new();
    let (first, mut second) = (rig.poisoned(8, 7), rig.poisoned(8, 9));
    assert_eq!(line(rig.queue.download(&second)), 9);
    rig.add(&rig.queue, &mut second, &first);
    rig.bump(&rig.queue, &mut second, 11);
    assert_eq!(line(rig.queue.download(&second)), 7);
}

#[test]
fn poison_lasts_until_all_is_overwritten_or_cleared() {
    type Change = fn(&Queue, &mut Buffer<u32>) -> Result<()>;
    let changes: [(u32, Change); 11] = [
        (SOUND, |queue, x| queue.write(x, &[1; 12])),
        (SOUND, |queue, x| {
            queue.write_async(x, [1; 12])?.wait().map(drop)
        }),
        (SOUND, |queue, x| queue.fill(x, 1)),
        (SOUND, |queue, x| {
            queue.fill(&mut *x.cast_mut()?, [1u32, 2, 3])
        }),
        (SOUND, |queue, x| queue.copy(x, &*queue.zeros(12)?)),
        (SOUND, |queue, x| queue.map_zeroed(x).map(drop)),
        (SOUND, |_, x| {
            x.clear_fault();
            Ok(())
        }),
        (7, |queue, x| queue.fill(&mut *x.view_mut(1..)?, 1)),
        (7, |queue, x| {
            queue.write_rect(x, Grid::new(4), &[1; 9], Grid::new(3), [3, 3])
        }),
        (7, |queue, x| queue.migrate(x)),
        (7, |queue, x| {
            assert_eq!(line(queue.map_mut(x)), 7);
            Ok(())
        }),
    ];
    let rig = Rig::new();
    for (index, (expected, change)) in changes.into_iter().enumerate() {
        for is_known in [false, true] {
            let mut x = rig.poisoned(12, 7);
            if is_known {
                assert_eq!(line(rig.queue.download(&x)), 7);
            }
            change(&rig.queue, &mut x).unwrap();
            assert_eq!(line(rig.queue.download(&x)), expected, "{index}");
        }
    }
}

#[test]
fn each_element_has_its_own_poison() {
    let rig = Rig::new();
    let (queue, mut random) = (&rig.queue, fastrand::Rng::with_seed(10));
    let (bad, mut x) = (rig.poisoned(24, 7), rig.zeros(24));
    let mut model = [false; 24];
    for _ in 0..600 {
        let start = random.usize(..24);
        let range = start..random.usize(start + 1..=24);
        let mut part = x.view_mut(range.clone()).unwrap();
        match random.u8(..4) {
            0 => {
                queue
                    .copy(&mut part, &bad.view(range.clone()).unwrap())
                    .unwrap();
                model[range].fill(true);
            }
            1 => {
                queue.fill(&mut part, 1).unwrap();
                model[range].fill(false);
            }
            _ => assert_eq!(queue.download(&part).is_err(), model[range].contains(&true)),
        }
    }
}

#[test]
fn memory_from_the_pool_is_clean() {
    let rig = Rig::new();
    let mut x = rig.queue.zeros(8).unwrap();
    rig.bump(&rig.queue, &mut x, 7);
    drop(x);
    assert_eq!(rig.context.pooled_bytes(), 32);
    let y = rig.queue.zeros::<u32>(8).unwrap();
    assert_eq!(rig.context.pooled_bytes(), 0);
    assert_eq!(rig.queue.download(&y).unwrap(), [0; 8]);
}

#[test]
fn poison_outlives_its_queue() {
    let rig = Rig::new();
    for queue in rig.queues() {
        let (mut x, mut y) = (rig.zeros(8), rig.zeros(8));
        rig.bump(&queue, &mut x, 7);
        rig.bump(&queue, &mut y, SOUND);
        let lane = std::sync::Arc::downgrade(queue.lane());
        drop(queue);
        assert_eq!(line(rig.queue.download(&x)), 7);
        assert_eq!(rig.queue.download(&y).unwrap(), [1; 8]);
        drop((x, y));
        assert_eq!(lane.strong_count(), 0);
    }
}

#[test]
fn poison_passes_between_devices() {
    let parts = Device::preferred()
        .unwrap()
        .partition(Partition::Equally(1));
    let Ok([first, second, ..]) = parts.as_deref() else {
        return;
    };
    let rig = Rig::of(Context::from_devices(&[first.clone(), second.clone()]).unwrap());
    let other = Queue::builder(&rig.context).device(second).build().unwrap();
    for expected in [7, SOUND] {
        let (x, mut y) = (rig.poisoned(8, expected), rig.zeros(8));
        rig.bump(&other, &mut y, SOUND);
        rig.add(&other, &mut y, &x);
        assert_eq!(line(other.download(&y)), expected);
    }
}

#[test]
fn images_are_poisoned_like_buffers() {
    let rig = Rig::new();
    let (queue, paint) = (&rig.queue, entry(&rig.program, "paint", 3));
    let new = || Image2d::zeros(&rig.context, ImageFormat::RGBA_UNORM8, [4, 2]).unwrap();
    let (mut image, mut copy, mut buffer) = (new(), new(), rig.zeros(8));
    rig.guarded(
        (queue, &paint),
        (Arg::image_write(&image), 4),
        7,
        Completion::Detached,
    );
    queue.copy_image(&mut copy, &image).unwrap();
    queue.copy_image_to_buffer(&mut buffer, &copy).unwrap();
    assert_eq!(line(queue.download(&buffer)), 7);
    assert_eq!(line(queue.download_image::<u32>(&image)), 7);
    assert_eq!(line(queue.map_image::<u32>(&image)), 7);
    assert_eq!(
        line(queue.read_image_async(&image, [0u32; 8]).unwrap().wait()),
        7
    );

    for (x, expected) in [(0, 7), (2, SOUND)] {
        let mut half = image.view_mut([x, 0], [2, 2]).unwrap();
        queue.fill_image(&mut half, [0.0f32; 4]).unwrap();
        assert_eq!(line(queue.download_image::<u32>(&image)), expected);
    }
    copy.clear_fault();
    assert_eq!(line(queue.download_image::<u32>(&copy)), SOUND);
    queue.copy_buffer_to_image(&mut copy, &buffer).unwrap();
    assert_eq!(line(queue.download_image::<u32>(&copy)), 7);
    queue.write_image(&mut copy, &[0u32; 8]).unwrap();
    assert_eq!(line(queue.download_image::<u32>(&copy)), SOUND);
}

#[test]
fn shared_virtual_memory_is_poisoned_like_a_buffer() {
    let rig = Rig::new();
    if !(rig.context.svm_capabilities()).contains(SvmKind::Coarse.capabilities()) {
        return;
    }
    let mut x = Svm::zeros(&rig.queue, SvmKind::Coarse, 8).unwrap();
    rig.bump(&rig.queue, &mut x, 7);
    assert_eq!(line(rig.queue.map(&x)), 7);
    x.clear_fault();
    assert_eq!(*rig.queue.map(&x).unwrap(), [1, 1, 1, 1, 1, 1, 1, 0]);
}
