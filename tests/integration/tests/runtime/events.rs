use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use cl_runtime::{ErrorKind, Event, EventStatus, Queue, UserEvent};
use cl_tests::{assert_refused, queue, require};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// An event that waits for a user event.
fn gated(queue: &Queue) -> (UserEvent, Event) {
    let gate = UserEvent::new(queue.context()).unwrap();
    let event = queue.marker_after(&[gate.event()]).unwrap();
    (gate, event)
}

fn fail(gate: UserEvent) {
    // SAFETY: each test holds the events of the commands that wait, or leaves out PoCL 3.
    unsafe { gate.fail() }.unwrap();
}

/// Whether a command fails when an event that it waits for does.
fn cancels_commands() -> bool {
    !cl_tests::device().platform().name().contains("Intel")
}

/// Polls `event`, which must be pending, and returns the channel on which its task is woken.
fn poll_pending(event: &mut Event) -> mpsc::Receiver<()> {
    struct Signal(mpsc::Sender<()>);
    impl Wake for Signal {
        fn wake(self: Arc<Self>) {
            self.0.send(()).unwrap();
        }
    }
    let (sender, woken) = mpsc::channel();
    let waker = Waker::from(Arc::new(Signal(sender)));
    assert!(matches!(
        Pin::new(event).poll(&mut Context::from_waker(&waker)),
        Poll::Pending
    ));
    woken
}

#[test]
fn a_future_completes_though_nobody_flushed() {
    let queue = queue();
    let _filled = queue.zeros::<u8>(1 << 16).unwrap();
    let event = queue.marker().unwrap();
    pollster::block_on(event.clone()).unwrap();
    assert_eq!(event.status().unwrap(), EventStatus::Complete);
}

#[test]
fn every_task_that_awaits_an_event_is_woken() {
    let queue = queue();
    let (gate, mut event) = gated(&queue);
    let tasks = [poll_pending(&mut event.clone()), poll_pending(&mut event)];
    gate.complete().unwrap();
    for woken in tasks {
        woken.recv_timeout(PATIENCE).unwrap();
    }
    pollster::block_on(event).unwrap();
}

#[test]
fn a_future_wakes_when_its_command_fails() {
    require!(cancels_commands(), "a driver that cancels commands");
    let queue = queue();
    let (gate, mut event) = gated(&queue);
    let woken = poll_pending(&mut event);
    fail(gate);
    woken.recv_timeout(PATIENCE).unwrap();
    assert!(
        matches!(event.status().unwrap(), EventStatus::Failed(_)),
        "{event:?}"
    );
    assert_refused(
        pollster::block_on(event),
        ErrorKind::CommandFailed,
        &["failed with"],
    );
}

#[test]
fn waiting_for_an_event_that_has_already_failed_ends() {
    let queue = queue();
    let gate = UserEvent::new(queue.context()).unwrap();
    let failed = gate.event();
    fail(gate);
    assert_refused(
        queue.marker_after(std::slice::from_ref(&failed)),
        ErrorKind::CommandFailed,
        &[],
    );
    assert_refused(queue.wait_for(&[failed]), ErrorKind::CommandFailed, &[]);
    queue.finish().unwrap();
}

#[test]
fn a_cancelled_write_is_an_error_until_it_is_redone() {
    let queue = queue();
    let fragile = queue.device().driver_version().starts_with("3.") || cl_tests::is_oclgrind();
    require!(
        cancels_commands() && !fragile && queue.device().has_out_of_order_queues(),
        "a driver that cancels commands"
    );
    let gated = Queue::builder(queue.context())
        .out_of_order(true)
        .build()
        .unwrap();
    let mut buffer = queue.upload(&[1, 1]).unwrap();
    let gate = UserEvent::new(queue.context()).unwrap();
    gated.wait_for(&[gate.event()]).unwrap();
    gated.fill(&mut buffer, 2).unwrap();
    fail(gate);
    assert_refused(queue.download(&buffer), ErrorKind::CommandFailed, &[]);
    require!(
        !cl_tests::is_rusticl(),
        "queues that outlive a cancelled command"
    );
    queue.write(&mut buffer, &[3, 3]).unwrap();
    assert_eq!(queue.download(&buffer).unwrap(), [3, 3]);
}

#[test]
fn wait_all_spans_contexts() {
    let queues = [queue(), queue()];
    let events = queues.each_ref().map(|queue| queue.marker().unwrap());
    Event::wait_all(&events).unwrap();
    assert!(
        events
            .iter()
            .all(|event| event.status().unwrap() == EventStatus::Complete)
    );
}

#[test]
fn a_callback_may_panic_or_use_opencl() {
    let queue = queue();
    let buffer = queue.upload(&[7]).unwrap();
    let (gate, event) = gated(&queue);
    let (sender, results) = mpsc::channel();
    event.on_complete(|_| panic!("on purpose")).unwrap();
    let inner = queue.clone();
    event
        .on_complete(move |outcome| {
            pollster::block_on(inner.marker().unwrap()).unwrap();
            let result = outcome.and(inner.download(&buffer));
            drop((inner, buffer));
            sender.send(result).unwrap();
        })
        .unwrap();
    assert!(results.try_recv().is_err());
    gate.complete().unwrap();
    assert_eq!(results.recv_timeout(PATIENCE).unwrap().unwrap(), [7]);
}

#[test]
fn a_callback_hears_of_failure() {
    let gate = UserEvent::new(&cl_tests::context()).unwrap();
    let event = gate.event();
    let (sender, results) = mpsc::channel();
    event
        .on_complete(move |outcome| sender.send(outcome).unwrap())
        .unwrap();
    fail(gate);
    assert_refused(
        results.recv_timeout(PATIENCE).unwrap(),
        ErrorKind::CommandFailed,
        &[],
    );
}

#[test]
fn nothing_is_released_while_a_user_event_is_unset() {
    use opencl3::memory::{CL_MEM_REFERENCE_COUNT, get_mem_object_info, release_mem_object};
    let queue = queue();
    let buffer = queue.upload(&[1]).unwrap();
    queue.finish().unwrap();
    let raw = buffer.retain_raw().unwrap();
    let count = || {
        get_mem_object_info(raw, CL_MEM_REFERENCE_COUNT)
            .unwrap()
            .to_uint()
    };
    let (before, (gate, event)) = (count(), gated(&queue));
    drop((buffer, queue));
    assert_eq!(count(), before);
    gate.complete().unwrap();
    event.wait().unwrap();
    assert_eq!(count(), before - 1);
    // SAFETY: this is the reference from `retain_raw`.
    unsafe { release_mem_object(raw) }.unwrap();
}
