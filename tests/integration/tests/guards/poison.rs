//! How a fault reaches the caller: poisoned memory, events and `finish`.

use std::fmt::Debug;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use cl_runtime::{
    Buffer, ErrorKind, Event, Grid, Image2d, ImageFormat, Queue, Result, Tuner, kernels,
};
use cl_tests::{is_oclgrind, queue, require};

#[kernels(file = "tests/guards/kernels/gather.cl")]
mod m {}

const FILE: &str = "tests/guards/kernels/gather.cl";
const MESSAGE: &str = "kernel `gather` read `x[4]` (tests/guards/kernels/gather.cl:7) in work-item 2, but `x` holds 4 elements";
const X: [f32; 4] = [10.0, 11.0, 12.0, 13.0];
const REVERSED: [f32; 4] = [13.0, 12.0, 11.0, 10.0];

/// A gather from [`X`], with indices that reverse it and indices that cause [`MESSAGE`].
struct Gather {
    queue: Queue,
    program: m::Program,
    x: Buffer<f32>,
    good: Buffer<i32>,
    bad: Buffer<i32>,
}

impl Gather {
    fn new() -> Result<Self> {
        let queue = queue();
        Ok(Self {
            program: m::build(queue.context())?,
            x: queue.upload(&X)?,
            good: queue.upload(&[3, 2, 1, 0])?,
            bad: queue.upload(&[3, 0, 4, 1])?,
            queue,
        })
    }

    /// Enqueues it, and waits for nothing.
    fn run(&self, index: &Buffer<i32>) -> Result<Buffer<f32>> {
        let mut out = self.queue.zeros(4)?;
        self.program
            .gather(&mut out, &self.x, index)
            .launch(&self.queue, 4)?;
        Ok(out)
    }

    fn poisoned(&self) -> Result<Buffer<f32>> {
        self.run(&self.bad)
    }

    fn event(&self, index: &Buffer<i32>) -> Result<Event> {
        self.program
            .gather(&mut self.queue.zeros(4)?, &self.x, index)
            .launch_with_event(&self.queue, 4)
    }
}

#[track_caller]
fn assert_fault<T: Debug>(result: Result<T>) {
    let error = result.expect_err("expected the fault");
    assert_eq!(error.to_string(), MESSAGE);
    assert_eq!(error.kind(), ErrorKind::OutOfBounds);
    let fault = error.fault().unwrap();
    assert_eq!(
        (fault.kernel(), fault.file(), fault.line()),
        ("gather", FILE, 7)
    );
    assert_eq!(fault.work_item(), [2, 0, 0]);
}

#[test]
fn the_launch_succeeds_and_its_download_names_the_access() -> Result<()> {
    let g = Gather::new()?;
    let out = g.poisoned()?;
    assert_fault(g.queue.download(&out));
    Ok(())
}

#[test]
fn a_refused_launch_has_a_fault_and_poisons_nothing() -> Result<()> {
    let g = Gather::new()?;
    let mut out = g.queue.zeros(5)?;
    let error = g
        .program
        .twice(&mut out, &g.x)
        .launch(&g.queue, 5)
        .unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!(
        (fault.kernel(), fault.file(), fault.line()),
        ("twice", FILE, 11)
    );
    assert_eq!(fault.work_item(), [4, 0, 0]);
    assert_eq!(g.queue.download(&out)?, [0.0; 5]);
    g.queue.finish()
}

#[test]
fn an_error_that_no_kernel_caused_has_no_fault() -> Result<()> {
    let error = queue().upload(&X)?.view(..5).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfBounds);
    assert!(error.fault().is_none());
    Ok(())
}

#[test]
fn the_first_fault_is_kept_and_its_access_is_skipped() -> Result<()> {
    let g = Gather::new()?;
    let (mut first, mut second) = (g.queue.zeros(4)?, g.queue.zeros(4)?);
    let index = g.queue.upload(&[4, 9])?;
    g.program
        .mark_both(&mut first, &mut second, &index)
        .launch(&g.queue, 1)?;
    let error = g.queue.finish().unwrap_err();
    assert_eq!(error.fault().unwrap().line(), 15);
    assert!(error.to_string().contains("`first[4]`"), "{error}");
    for mut buffer in [first, second] {
        buffer.clear_fault();
        assert_eq!(g.queue.download(&buffer)?, [0.0; 4]);
    }
    Ok(())
}

#[test]
fn every_mutable_argument_is_poisoned() -> Result<()> {
    let g = Gather::new()?;
    let (mut first, mut second) = (g.queue.zeros(4)?, g.queue.zeros(4)?);
    let index = g.queue.upload(&[0, 4])?;
    g.program
        .mark_both(&mut first, &mut second, &index)
        .launch(&g.queue, 1)?;
    for buffer in [first, second] {
        let error = g.queue.download(&buffer).unwrap_err();
        assert_eq!(error.fault().unwrap().line(), 16);
    }
    Ok(())
}

#[test]
fn other_memory_is_not_affected() -> Result<()> {
    let g = Gather::new()?;
    let (earlier, poisoned, later) = (g.run(&g.good)?, g.poisoned()?, g.run(&g.good)?);
    assert_eq!(g.queue.download(&g.x)?, X);
    assert_eq!(g.queue.download(&g.bad)?, [3, 0, 4, 1]);
    assert_eq!(g.queue.download(&earlier)?, REVERSED);
    assert_eq!(g.queue.download(&later)?, REVERSED);
    assert_fault(g.queue.download(&poisoned));
    Ok(())
}

#[test]
fn a_new_buffer_does_not_inherit_poison_from_the_pool() -> Result<()> {
    let g = Gather::new()?;
    for _ in 0..4 {
        drop(g.poisoned()?);
        assert_eq!(g.queue.download(&g.queue.zeros::<f32>(4)?)?, [0.0; 4]);
    }
    Ok(())
}

#[test]
fn poison_passes_through_kernels_and_copies() -> Result<()> {
    let g = Gather::new()?;
    // It spreads alike whether or not the host has seen the fault yet.
    for is_known in [false, true] {
        let source = g.poisoned()?;
        if is_known {
            assert_fault(g.queue.download(&source));
        }
        let [mut doubled, mut gathered, mut copied, mut part] =
            [(); 4].map(|()| g.queue.zeros(4).unwrap());
        g.program.twice(&mut doubled, &source).launch(&g.queue, 4)?;
        g.program
            .gather(&mut gathered, &doubled, &g.good)
            .launch(&g.queue, 4)?;
        g.queue.copy(&mut copied, &gathered)?;
        g.queue.copy(&mut part.view_mut(..1)?, &copied.view(3..)?)?;
        drop(source);
        for buffer in [part, copied, gathered, doubled] {
            assert_fault(g.queue.download(&buffer));
        }
    }
    Ok(())
}

#[test]
fn poison_passes_through_an_image() -> Result<()> {
    let g = Gather::new()?;
    require!(g.queue.device().has_images(), "images", Ok(()));
    let mut image = Image2d::zeros(g.queue.context(), ImageFormat::RGBA_FLOAT, [1, 1])?;
    let mut copied = g.queue.zeros::<f32>(4)?;
    g.queue.copy_buffer_to_image(&mut image, &g.poisoned()?)?;
    g.queue.copy_image_to_buffer(&mut copied, &image)?;
    assert_fault(g.queue.download_image::<f32>(&image));
    assert_fault(g.queue.download(&copied));
    Ok(())
}

#[test]
fn every_way_to_read_returns_the_fault_every_time() -> Result<()> {
    let g = Gather::new()?;
    let queue = &g.queue;
    type Read<'a> = &'a dyn Fn(&mut Buffer<f32>) -> Result<()>;
    let ways: [Read; 8] = [
        &|out| queue.read(out, &mut [0.0; 4]),
        &|out| queue.read_rect(out, Grid::new(2), &mut [0.0; 4], Grid::new(2), [2, 2]),
        &|out| queue.download(&out.view(..1)?).map(drop),
        &|out| queue.download(&out.as_bytes()).map(drop),
        &|out| queue.map(out).map(drop),
        &|out| queue.map_mut(out).map(drop),
        &|out| queue.read_async(out, vec![0.0; 4])?.wait().map(drop),
        &|out| pollster::block_on(queue.download_async(out)?).map(drop),
    ];
    for read in ways {
        let mut out = g.poisoned()?;
        assert_fault(read(&mut out));
        assert_fault(read(&mut out));
        // A map that failed must not stay open.
        queue.fill(&mut out, 1.0)?;
        read(&mut out)?;
    }
    Ok(())
}

#[test]
fn another_queue_sees_the_poison() -> Result<()> {
    let g = Gather::new()?;
    let other = Queue::new(g.queue.context())?;
    assert_fault(other.download(&g.poisoned()?));
    assert_fault(other.map(&g.poisoned()?));
    let mut doubled = other.zeros(4)?;
    g.program
        .twice(&mut doubled, &g.poisoned()?)
        .launch(&other, 4)?;
    assert_fault(other.download(&doubled));
    Ok(())
}

#[test]
fn poison_outlives_its_queue_and_program() -> Result<()> {
    let g = Gather::new()?;
    let (other, out) = (Queue::new(g.queue.context())?, g.poisoned()?);
    drop(g);
    assert_fault(other.download(&out));
    Ok(())
}

#[test]
fn other_threads_see_the_poison() -> Result<()> {
    require!(!is_oclgrind(), "a thread-safe driver", Ok(()));
    let g = Gather::new()?;
    let (context, out) = (g.queue.context(), g.poisoned()?);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_fault(g.queue.download(&out)));
            scope.spawn(|| assert_fault(Queue::new(context).unwrap().download(&out)));
        }
    });
    Ok(())
}

#[test]
fn only_overwriting_all_of_it_clears_the_poison() -> Result<()> {
    let g = Gather::new()?;
    let (queue, ones) = (&g.queue, g.queue.upload(&[1.0; 4])?);
    type Overwrite<'a> = &'a dyn Fn(&mut Buffer<f32>, usize) -> Result<()>;
    let ways: [Overwrite; 4] = [
        &|out, len| queue.write(&mut out.view_mut(..len)?, &vec![1.0; len]),
        &|out, len| {
            queue
                .write_async(&mut out.view_mut(..len)?, vec![1.0; len])
                .map(drop)
        },
        &|out, len| queue.fill(&mut out.view_mut(..len)?, 1.0),
        &|out, len| queue.copy(&mut out.view_mut(..len)?, &ones.view(..len)?),
    ];
    for overwrite in ways {
        let mut out = g.poisoned()?;
        overwrite(&mut out, 3)?;
        assert_fault(queue.download(&out));
        overwrite(&mut out, 4)?;
        assert_eq!(queue.download(&out)?, [1.0; 4]);

        // Here the host has not seen the fault when the memory is overwritten.
        let mut out = g.poisoned()?;
        overwrite(&mut out, 4)?;
        assert_eq!(queue.download(&out)?, [1.0; 4]);
    }
    Ok(())
}

#[test]
fn a_kernel_that_succeeds_does_not_clear_the_poison() -> Result<()> {
    let g = Gather::new()?;
    let mut out = g.poisoned()?;
    g.program
        .gather(&mut out, &g.x, &g.good)
        .launch(&g.queue, 4)?;
    assert_fault(g.queue.download(&out));
    Ok(())
}

#[test]
fn clear_fault_clears_one_buffer_until_its_next_fault() -> Result<()> {
    let g = Gather::new()?;
    let (mut out, mut copied) = (g.poisoned()?, g.queue.zeros(4)?);
    g.queue.copy(&mut copied, &out)?;
    out.clear_fault();
    g.queue.download(&out)?;
    assert_fault(g.queue.download(&copied));

    g.program
        .gather(&mut out, &g.x, &g.good)
        .launch(&g.queue, 4)?;
    assert_eq!(g.queue.download(&out)?, REVERSED);
    g.program
        .gather(&mut out, &g.x, &g.bad)
        .launch(&g.queue, 4)?;
    assert_fault(g.queue.download(&out));
    Ok(())
}

#[test]
fn the_launchs_event_returns_the_fault() -> Result<()> {
    let g = Gather::new()?;
    let (good, bad) = (g.event(&g.good)?, g.event(&g.bad)?);
    assert_fault(bad.wait());
    assert_fault(bad.wait());
    good.wait()?;
    assert_fault(Event::wait_all(&[good, bad]));
    assert_fault(pollster::block_on(g.event(&g.bad)?));
    Ok(())
}

#[test]
fn a_callback_gets_the_fault() -> Result<()> {
    let g = Gather::new()?;
    let (sender, receiver) = mpsc::channel();
    g.event(&g.bad)?
        .on_complete(move |result| sender.send(result).unwrap())?;
    assert_fault(receiver.recv_timeout(Duration::from_secs(600)).unwrap());
    Ok(())
}

#[test]
fn a_marker_returns_the_fault_of_a_launch_that_it_covers() -> Result<()> {
    let g = Gather::new()?;
    let (before, _out, after) = (g.queue.marker()?, g.poisoned()?, g.queue.marker()?);
    assert_fault(after.wait());
    assert_fault(pollster::block_on(after));
    before.wait()
}

#[test]
fn finish_returns_the_fault_once_and_the_queue_works_on() -> Result<()> {
    let g = Gather::new()?;
    for _ in 0..2 {
        let out = g.poisoned()?;
        assert_fault(g.queue.finish());
        g.queue.finish()?;
        assert_eq!(g.queue.download(&g.run(&g.good)?)?, REVERSED);
        assert_fault(g.queue.download(&out));
    }
    Ok(())
}

#[test]
fn the_runtimes_own_waits_leave_the_fault_for_finish() -> Result<()> {
    let g = Gather::new()?;
    let mut clean = g.run(&g.good)?;
    drop(g.poisoned()?);
    Queue::new(g.queue.context())?.download(&clean)?;
    g.queue.write(&mut clean, &X)?;
    g.queue.map_mut(&mut clean)?[0] = 0.0;
    // This is large enough to be staged, on a device that stages.
    g.queue.download(&g.queue.upload(&vec![1u8; 16 << 20])?)?;
    assert_fault(g.queue.finish());
    Ok(())
}

#[test]
fn a_fault_survives_thousands_of_guarded_launches_and_taints_none() -> Result<()> {
    let g = Gather::new()?;
    let (poisoned, mut clean) = (g.poisoned()?, g.queue.zeros(4)?);
    for _ in 0..5000 {
        g.program
            .gather(&mut clean, &g.x, &g.good)
            .launch(&g.queue, 4)?;
    }
    assert_eq!(g.queue.download(&clean)?, REVERSED);
    assert_fault(g.queue.finish());
    assert_fault(g.queue.download(&poisoned));
    Ok(())
}

#[test]
fn the_tuner_skips_a_candidate_that_faults() -> Result<()> {
    let g = Gather::new()?;
    let out = g.queue.zeros(4)?;
    let tuner = Tuner::new(&g.queue, "gather with a fault").retune(true);
    let best = tuner.params(["bad", "good", "bad too"]).run(
        |_| Ok(g.program.clone()),
        |program, trial| {
            let index = if *trial.param() == "good" {
                &g.good
            } else {
                &g.bad
            };
            program
                .gather(&mut trial.copy(&out)?, &g.x, index)
                .launch(&g.queue, 4)
        },
    )?;
    assert_eq!(*best.param(), "good");
    for skipped in [0, 2] {
        assert_fault(best.measurements()[skipped].time().map_err(Clone::clone));
    }
    assert_eq!(g.queue.download(&out)?, [0.0; 4]);
    g.queue.finish()
}
