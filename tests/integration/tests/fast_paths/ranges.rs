use std::sync::{Arc, Mutex};
use std::time::Duration;

use cl_runtime::{EventStatus, NdRange, Result, UserEvent, kernels};
use cl_tests::{context, is_oclgrind, queue, require};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};

use crate::queues;

#[kernels]
mod items {
    const SOURCE: &str = r#"
        kernel void count(global uint *counts, uint w, uint h) {
            atomic_inc(&counts[(get_global_id(2) * h + get_global_id(1)) * w + get_global_id(0)]);
        }

        kernel void add(global uint *to, global const uint *from) {
            to[get_global_id(0)] += from[get_global_id(0)];
        }

        kernel void slow_at(global uint *out, uint chosen, uint steps) {
            uint value = get_global_id(0);
            if (value == chosen) {
                for (uint step = 0; step < steps; step++) value = value * value + step;
            }
            out[get_global_id(0)] = value;
        }

        size_t total(void) { return get_global_size(0); }

        kernel void sizes(global uint *out) { out[get_global_id(0)] = total(); }

        kernel void offsets(global uint *out) { out[get_global_id(0)] = get_global_offset(0); }

        kernel void hidden(global uint *out) {
        #ifdef cl_khr_byte_addressable_store
            out[get_global_id(0)] = get_global_size(0);
        #else
            out[get_global_id(0)] = 0;
        #endif
        }
    "#;
}

/// A prime that is large enough to be split on the device under test.
fn prime() -> usize {
    if is_oclgrind() { 10_007 } else { 300_007 }
}

#[test]
fn each_item_runs_exactly_once() -> Result<()> {
    let context = context();
    let (program, queues) = (items::build(&context)?, queues(&context));
    let mut random = fastrand::Rng::with_seed(6);
    for case in 0..if is_oclgrind() { 12 } else { 90 } {
        let (queue, dimensions) = (&queues[case % queues.len()], case / 2 % 3 + 1);
        let (mut size, mut offset) = ([1; 3], [0; 3]);
        let mut room = prime() >> random.u32(0..4);
        for axis in 0..dimensions {
            let most = if axis + 1 < dimensions {
                room >> random.u32(0..14)
            } else {
                room
            };
            size[axis] = random.usize(most / 2..=most).max(1);
            offset[axis] = random.usize(0..3);
            room /= size[axis];
        }
        let range = match dimensions {
            1 => NdRange::new(size[0]).offset(offset[0]),
            2 => NdRange::new([size[0], size[1]]).offset([offset[0], offset[1]]),
            _ => NdRange::new(size).offset(offset),
        };
        // A border shows items that run outside the range.
        let [w, h, d] =
            [0, 1, 2].map(|axis| offset[axis] + size[axis] + usize::from(axis < dimensions));
        let mut counts = queue.zeros(w * h * d)?;
        program
            .count(&mut counts, w as u32, h as u32)
            .launch(queue, range)?;
        for (index, count) in queue.download(&counts)?.into_iter().enumerate() {
            let id = [index % w, index / w % h, index / (w * h)];
            let inside = |axis: usize| id[axis].wrapping_sub(offset[axis]) < size[axis];
            assert_eq!(count, u32::from((0..3).all(inside)), "{id:?} of {range:?}");
        }
    }
    Ok(())
}

#[test]
fn a_kernel_that_can_tell_is_not_split() -> Result<()> {
    let (queue, n) = (queue(), prime());
    let (program, mut out) = (items::build(queue.context())?, queue.zeros(n)?);
    program.sizes(&mut out).launch(&queue, n)?;
    assert!(queue.download(&out)? == vec![n as u32; n]);
    program.offsets(&mut out).launch(&queue, n)?;
    assert!(queue.download(&out)? == vec![0; n]);
    program.hidden(&mut out).launch(&queue, n)?;
    assert!(queue.download(&out)? == vec![n as u32; n]);
    Ok(())
}

#[test]
fn all_pieces_keep_program_order_across_queues() -> Result<()> {
    let (context, n) = (context(), prime());
    let (program, queues) = (items::build(&context)?, queues(&context));
    let (mut a, mut b) = (queues[0].upload(&vec![1; n])?, queues[0].zeros(n)?);
    let mut expected = (1, 0);
    for step in 0..12 {
        program
            .add(&mut b, &a)
            .launch(&queues[step / 2 % queues.len()], n)?;
        (a, b, expected) = (b, a, (expected.0 + expected.1, expected.0));
    }
    assert!(queues[0].download(&a)? == vec![expected.0; n]);
    Ok(())
}

#[test]
fn the_event_spans_all_pieces() -> Result<()> {
    require!(
        !is_oclgrind(),
        "a device that runs a long loop quickly",
        Ok(())
    );
    let (context, n) = (context(), prime());
    let program = items::build(&context)?;
    for queue in queues(&context) {
        let mut out = queue.zeros(n)?;
        // The first item is in the main part and the last in the remainder. No device runs this
        // many dependent multiplications in ten milliseconds.
        for chosen in [0, n as u32 - 1] {
            let launcher = program.slow_at(&mut out, chosen, 30_000_000);
            let times = launcher.launch_with_event(&queue, n)?.timestamps()?;
            assert!(times.queued <= times.start, "{times:?}");
            assert!(times.duration() > Duration::from_millis(10), "{times:?}");
        }
    }
    Ok(())
}

#[test]
fn no_piece_starts_before_what_the_launch_waits_for() -> Result<()> {
    let (context, n) = (context(), prime());
    let (program, writer) = (items::build(&context)?, queues(&context).remove(0));
    for queue in queues(&context) {
        let (mut to, mut from) = (queue.zeros(n)?, queue.zeros(n)?);
        let gate = UserEvent::new(&context)?;
        writer.wait_for(&[gate.event()])?;
        writer.fill(&mut from, 7)?;
        let event = program.add(&mut to, &from).launch_with_event(&queue, n)?;
        assert!(matches!(
            event.status()?,
            EventStatus::Queued | EventStatus::Submitted
        ));
        gate.complete()?;
        event.wait()?;
        assert!(queue.download(&to)? == vec![7; n]);
    }
    Ok(())
}

#[test]
fn a_slow_range_that_cannot_be_split_is_reported_once() -> Result<()> {
    // Another test that reaches the warning meanwhile, with no subscriber, can turn it off.
    if !cl_tests::is_rerun() {
        cl_tests::rerun(&[]);
        return Ok(());
    }
    let (queue, n, warnings) = (queue(), prime(), Warnings::default());
    let (program, mut out) = (items::build(queue.context())?, queue.zeros(n)?);
    let ones = queue.upload(&vec![1; n])?;
    let seen = Arc::clone(&warnings.0);
    tracing::subscriber::with_default(warnings, || {
        program.sizes(&mut out).launch(&queue, 10_000)?;
        program.sizes(&mut out).launch(&queue, 997)?;
        program.add(&mut out, &ones).launch(&queue, n)?;
        assert_eq!(*seen.lock().unwrap(), [""; 0]);
        program.sizes(&mut out).launch(&queue, n)?;
        program.sizes(&mut out).launch(&queue, n)
    })?;
    let seen = seen.lock().unwrap();
    assert_eq!(seen.len(), 1);
    for part in ["`sizes`", &n.to_string(), "NdRange::round_up"] {
        assert!(seen[0].contains(part), "{}", seen[0]);
    }
    Ok(())
}

#[test]
fn a_new_buffer_is_bound_even_if_it_gets_the_old_ones_handle() -> Result<()> {
    let queue = queue();
    queue.context().set_pool_limit(0);
    let (program, mut sum) = (items::build(queue.context())?, queue.zeros(4)?);
    for value in 1..=20 {
        program
            .add(&mut sum, &queue.upload(&[value; 4])?)
            .launch(&queue, 4)?;
        queue.finish()?;
    }
    assert_eq!(queue.download(&sum)?, [210; 4]);
    Ok(())
}

#[test]
fn a_view_and_its_buffer_are_different_arguments() -> Result<()> {
    let queue = queue();
    let (program, step) = (
        items::build(queue.context())?,
        queue.device().view_alignment() / 4,
    );
    let (mut to, ones) = (queue.zeros(2 * step)?, queue.upload(&[1])?);
    for start in [0, step, 0, step, step] {
        program
            .add(&mut to.view_mut(start..)?, &ones)
            .launch(&queue, 1)?;
    }
    let found = queue.download(&to)?;
    assert_eq!((found[0], found[step]), (2, 3));
    Ok(())
}

/// Collects the text of warnings.
#[derive(Default)]
struct Warnings(Arc<Mutex<Vec<String>>>);

impl tracing::Subscriber for Warnings {
    fn enabled(&self, metadata: &tracing::Metadata<'_>) -> bool {
        *metadata.level() == tracing::Level::WARN
    }

    fn event(&self, event: &tracing::Event<'_>) {
        event.record(&mut |_: &Field, text: &dyn std::fmt::Debug| {
            self.0.lock().unwrap().push(format!("{text:?}"));
        });
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
