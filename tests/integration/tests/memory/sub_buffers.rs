//! Launches that give a kernel a view through a sub-buffer.

use cl_runtime::{Buffer, Queue, Result, Slice, kernels};
use cl_tests::{is_oclgrind, queue, require};
use opencl_sys as sys;

use crate::support::{counting, hold, kernel};

#[kernels]
mod steps {
    const SOURCE: &str = r#"
        kernel void bump(global uint *p) { p[get_global_id(0)] += 1; }
        kernel void add(global uint *p, constant uint *step) { p[get_global_id(0)] += *step; }
    "#;
}

/// The simulator takes a millisecond for a launch.
fn rounds() -> usize {
    if is_oclgrind() { 300 } else { 10_000 }
}

/// The elements from one place where a sub-buffer can start to the next.
fn stride(queue: &Queue) -> usize {
    queue.device().view_alignment() / 4
}

fn bump(program: &steps::Program, queue: &Queue, values: &mut Slice<u32>) -> Result<()> {
    assert!(!values.is_empty());
    // SAFETY: one work-item changes the first element.
    unsafe { program.bump(values).launch_unchecked(queue, 1) }
}

#[test]
fn one_view_is_launched_on_again_and_again() -> Result<()> {
    let queue = queue();
    let (program, at) = (steps::build(queue.context())?, stride(&queue));
    let mut dynamic = program.as_ref().kernel("bump")?;
    let (mut buffer, ones) = (queue.zeros::<u32>(3 * at)?, queue.upload(&vec![1; 2 * at])?);
    for _ in 0..rounds() {
        bump(&program, &queue, &mut buffer.view_mut(at..2 * at)?)?;
        (program.add(&mut buffer.view_mut(at..)?, &ones.view(at..)?)).launch(&queue, 1)?;
        dynamic.set_arg(0, &mut buffer.view_mut(at..)?)?;
        // SAFETY: one work-item changes the first element.
        unsafe { dynamic.launch_unchecked(&queue, 1) }?;
    }
    assert_eq!(queue.download(&buffer)?[at] as usize, 3 * rounds());
    Ok(())
}

/// Bumps views that start and end anywhere, with commands on the whole buffer in between.
fn bump_at_random(queues: &[Queue], rounds: usize, done: impl FnOnce()) -> Result<()> {
    let (program, stride) = (steps::build(queues[0].context())?, stride(&queues[0]));
    let mut model = vec![0; 200 * stride];
    let (mut buffer, mut random) = (queues[0].zeros(model.len())?, fastrand::Rng::with_seed(7));
    for _ in 0..rounds {
        let (queue, start) = (
            &queues[random.usize(..queues.len())],
            random.usize(..200) * stride,
        );
        let mut view = buffer.view_mut(start..random.usize(start + 1..=model.len()))?;
        match random.u8(..8) {
            0 => program.bump(&mut view).launch(queue, 1)?,
            _ => bump(&program, queue, &mut view)?,
        }
        model[start] += 1;
    }
    done();
    assert!(queues[0].download(&buffer)? == model);
    Ok(())
}

#[test]
fn ever_different_views_are_launched_on() -> Result<()> {
    bump_at_random(&[queue()], rounds(), || ())
}

#[test]
fn views_pass_between_queues() -> Result<()> {
    let queue = queue();
    let other =
        Queue::builder(queue.context()).out_of_order(queue.device().has_out_of_order_queues());
    bump_at_random(&[other.build()?, queue], rounds() / 4, || ())
}

#[test]
fn views_are_launched_on_behind_a_user_event() -> Result<()> {
    let queue = queue();
    let gate = hold(&queue);
    bump_at_random(&[queue], 300, || gate.complete().unwrap())
}

#[test]
fn threads_launch_on_views_of_one_buffer() -> Result<()> {
    require!(!is_oclgrind(), "a thread-safe driver", Ok(()));
    let queue = queue();
    let (program, stride) = (steps::build(queue.context())?, stride(&queue));
    let (table, rounds) = (queue.upload(&counting(200 * stride))?, rounds() / 4);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let own = Queue::new(queue.context()).unwrap();
                let (mut sum, starts) =
                    (own.zeros(1).unwrap(), (0..rounds).map(|n| n % 200 * stride));
                let mut scratch = own.zeros(1).unwrap();
                for start in starts.clone() {
                    let step = table.view(start..=start).unwrap();
                    program.add(&mut sum, &step).launch(&own, 1).unwrap();
                    own.copy(&mut scratch, &step).unwrap();
                }
                assert_eq!(own.download(&sum).unwrap(), [starts.sum::<usize>() as u32]);
            });
        }
    });
    Ok(())
}

#[test]
fn a_buffer_is_dropped_under_a_launch_on_its_view() -> Result<()> {
    let queue = queue();
    queue.context().set_pool_limit(0);
    let (program, at) = (steps::build(queue.context())?, stride(&queue));
    let (mut sum, rounds) = (queue.zeros(1)?, rounds() / 4);
    for _ in 0..rounds {
        let twos = Buffer::builder(queue.context()).upload(&vec![2; at + 1])?;
        program.add(&mut sum, &twos.view(at..)?).launch(&queue, 1)?;
    }
    assert_eq!(queue.download(&sum)?, [2 * rounds as u32]);
    Ok(())
}

#[test]
fn an_adopted_sub_buffer_has_views_too() -> Result<()> {
    use opencl3::memory::{create_sub_buffer, release_mem_object};

    let queue = queue();
    let stride = stride(&queue);
    let parent = Buffer::<u32>::builder(queue.context()).zeros(4 * stride)?;
    let source = "kernel void bump(global uint *p) { *p += 1; }";
    let mut bump = kernel(queue.context(), source);
    let region = sys::cl_buffer_region {
        origin: 4 * stride,
        size: 8 * stride,
    };
    for _ in 0..100 {
        // SAFETY: the parent holds the region, one in-order queue orders both handles, and one
        // work-item changes the first element of each argument.
        unsafe {
            let kind = sys::CL_BUFFER_CREATE_TYPE_REGION;
            let raw =
                create_sub_buffer(parent.as_raw(), 0, kind, (&raw const region).cast()).unwrap();
            let mut part = Buffer::<u32>::from_raw(raw)?;
            release_mem_object(raw).unwrap();
            bump.set_arg(0, &mut part.view_mut(stride..)?)?
                .launch_unchecked(&queue, 1)?;
        }
    }
    let mut expected = vec![0; 4 * stride];
    expected[2 * stride] = 100;
    assert_eq!(queue.download(&parent)?, expected);
    Ok(())
}
