//! A user event that is dropped unset lets its commands run, and is reported.

use cl_runtime::{Context, ErrorKind, Partition, Queue, Result, UserEvent};
use cl_tests::{assert_refused, hold, is_oclgrind, queue, require};

#[track_caller]
fn assert_reported<T: std::fmt::Debug>(waited: Result<T>) {
    assert_refused(
        waited,
        ErrorKind::CommandFailed,
        &["`UserEvent` was dropped"],
    );
}

#[test]
fn the_next_wait_of_any_kind_reports_it_once() -> Result<()> {
    for out_of_order in [false, true] {
        let builder = Queue::builder(queue().context());
        let queue = builder.out_of_order(out_of_order).build()?;
        let mut buffer = queue.zeros::<u8>(4)?;
        for kind in 0..7 {
            let gate = hold(&queue);
            queue.fill(&mut buffer, kind)?;
            drop(gate);
            assert_reported(match kind {
                0 => queue.finish(),
                1 => queue.download(&buffer).map(drop),
                2 => queue.write(&mut buffer, &[kind; 4]),
                3 => queue.map(&buffer).map(drop),
                4 => queue.marker()?.wait(),
                5 => queue.download_async(&buffer)?.wait().map(drop),
                _ => pollster::block_on(queue.marker()?),
            });
            assert_eq!(queue.download(&buffer)?, [kind; 4]);
            queue.finish()?;
        }
    }
    Ok(())
}

#[test]
fn each_queue_that_it_held_reports_it() -> Result<()> {
    require!(
        !is_oclgrind(),
        "a driver that runs one queue while another waits",
        Ok(())
    );
    let first = queue();
    let [direct, by_memory, by_event, free] =
        [(); 4].map(|()| Queue::new(first.context()).unwrap());
    let (mut earlier, mut buffer) = (first.zeros::<u8>(4)?, first.zeros::<u8>(4)?);
    let before = first.marker()?;
    let gate = hold(&first);
    direct.wait_for(&[gate.event()])?;
    first.fill(&mut buffer, 1)?;
    by_memory.fill(&mut buffer, 2)?;
    by_event.wait_for(&[by_memory.marker()?])?;
    free.fill(&mut earlier, 3)?;
    drop(gate);

    before.wait()?;
    free.finish()?;
    for held in [first, direct, by_memory, by_event] {
        assert_reported(held.finish());
        assert_eq!(held.download(&buffer)?, [2; 4]);
    }
    Ok(())
}

#[test]
fn one_among_several_is_not_lost() -> Result<()> {
    let queue = queue();
    for dropped in 0..3 {
        let gates = [hold(&queue), hold(&queue), hold(&queue)];
        for (index, gate) in gates.into_iter().enumerate().rev() {
            if index != dropped {
                gate.complete()?;
            }
        }
        assert_reported(queue.finish());
        queue.finish()?;
    }
    Ok(())
}

#[test]
fn waiting_for_one_that_is_already_dropped_is_reported() -> Result<()> {
    let queue = queue();
    let event = UserEvent::new(queue.context())?.event();
    queue.finish()?;
    assert_reported(event.wait());
    queue.wait_for(&[event])?;
    assert_reported(queue.finish());
    queue.finish()
}

#[test]
fn one_that_was_set_through_its_handle_is_no_error() -> Result<()> {
    let queue = queue();
    let gate = hold(&queue);
    opencl3::event::set_user_event_status(gate.event().as_raw(), opencl_sys::CL_COMPLETE).unwrap();
    drop(gate);
    queue.finish()
}

#[test]
fn a_report_in_another_context_does_not_hide_it() -> Result<()> {
    let (first, apart) = (queue(), queue());
    let mut buffer = first.zeros::<u8>(4)?;
    let gate = hold(&first);
    first.fill(&mut buffer, 7)?;
    drop(gate);
    drop(hold(&apart));
    assert_reported(apart.finish());
    assert_reported(Queue::new(first.context())?.download(&buffer));
    Ok(())
}

#[test]
fn out_of_order_only_the_commands_that_it_held_report_it() -> Result<()> {
    require!(
        !is_oclgrind(),
        "a driver that runs one queue while another waits",
        Ok(())
    );
    let held = queue();
    let queue = Queue::builder(held.context()).out_of_order(true).build()?;
    let (mut buffer, unrelated) = (held.upload(&[0u8])?, held.upload(&[1u8])?);
    let gate = hold(&held);
    held.fill(&mut buffer, 2)?;
    queue.fill(&mut buffer, 3)?;
    let read = queue.download_async(&unrelated)?;
    drop(gate);
    assert_eq!(read.wait()?, [1]);
    assert_reported(queue.finish());
    Ok(())
}

#[test]
fn a_map_on_a_second_device_reports_it_once() -> Result<()> {
    let device = cl_tests::device();
    require!(device.max_sub_devices() >= 2, "sub-devices", Ok(()));
    let parts = device.partition(Partition::Equally(1))?;
    let queue = Queue::builder(&Context::from_devices(&parts[..2])?)
        .device(&parts[1])
        .build()?;
    let buffer = queue.upload(&[1u8])?;
    drop(hold(&queue));
    assert_reported(queue.map(&buffer));
    assert_eq!(*queue.map(&buffer)?, [1]);
    queue.finish()
}
