use cl_runtime::{DeviceQueue, ErrorKind, EventStatus, Partition, Queue, UserEvent};
use cl_tests::{assert_refused, context, device, queue, require};

#[test]
fn a_profiling_queue_times_its_commands() {
    let queue = Queue::builder(&context()).profiling(true).build().unwrap();
    assert!(queue.is_profiling() && !queue.is_out_of_order());
    let first = queue.marker().unwrap();
    let _filled = queue.zeros::<u8>(1 << 16).unwrap();
    let (first, second) = (
        first.timestamps().unwrap(),
        queue.marker().unwrap().timestamps().unwrap(),
    );
    assert!(second.queued <= second.end && second.start <= second.end && first.end < second.end);
    assert_eq!(second.duration(), second.end - second.start);
}

#[test]
fn another_queue_says_how_to_get_timestamps() {
    assert_refused(
        queue().marker().unwrap().timestamps(),
        ErrorKind::Unsupported,
        &["profiling(true)"],
    );
}

#[test]
fn a_queue_needs_one_of_its_contexts_devices() {
    require!(device().max_sub_devices() >= 2, "sub-devices");
    let part = device().partition(Partition::Equally(1)).unwrap().remove(0);
    assert_refused(
        Queue::builder(&context()).device(&part).build(),
        ErrorKind::WrongContext,
        &[part.name()],
    );
}

#[test]
fn a_wait_list_holds_commands_back() {
    let queue = queue();
    let other = Queue::new(queue.context()).unwrap();
    let gate = UserEvent::new(queue.context()).unwrap();
    queue.wait_for(&[gate.event()]).unwrap();
    queue.barrier().unwrap();
    let held = queue.marker().unwrap();
    let follower = other.marker_after(std::slice::from_ref(&held)).unwrap();
    assert!(!held.is_complete().unwrap() && !follower.is_complete().unwrap());
    gate.complete().unwrap();
    follower.wait().unwrap();
    assert_eq!(held.status().unwrap(), EventStatus::Complete);
}

#[test]
fn an_event_of_another_context_is_refused() {
    let foreign = [queue().marker().unwrap()];
    assert_refused(
        queue().wait_for(&foreign),
        ErrorKind::WrongContext,
        &["event"],
    );
    assert_refused(
        queue().marker_after(&foreign),
        ErrorKind::WrongContext,
        &["event"],
    );
}

#[test]
fn on_device_queues_have_a_size_and_a_default() {
    let (queue, device) = (queue(), device());
    require!(device.max_device_queue_size() > 0, "on-device queues");
    let context = queue.context();
    assert_eq!(queue.default_device_queue().unwrap(), None);
    let default = DeviceQueue::new_default(context, &device, None).unwrap();
    assert_eq!(
        queue.default_device_queue().unwrap().as_ref(),
        Some(&default)
    );
    let sized = DeviceQueue::new(context, &device, Some(32 << 10)).unwrap();
    assert_eq!((sized.size().unwrap(), sized.device()), (32 << 10, &device));
    let timed = DeviceQueue::builder(context, &device).profiling(true);
    assert!(timed.build().unwrap().is_profiling().unwrap() && !sized.is_profiling().unwrap());
    sized.make_default().unwrap();
    assert_eq!(queue.default_device_queue().unwrap().as_ref(), Some(&sized));
    assert_refused(
        DeviceQueue::new(context, &device, Some(0)),
        ErrorKind::InvalidInput,
        &["not 0"],
    );
    // SAFETY: both queues are live.
    unsafe {
        assert_refused(
            Queue::from_raw(sized.as_raw()),
            ErrorKind::InvalidInput,
            &["DeviceQueue::from_raw"],
        );
        assert_refused(
            DeviceQueue::from_raw(queue.as_raw()),
            ErrorKind::InvalidInput,
            &["Queue::from_raw"],
        );
    }
}

#[test]
fn a_device_without_on_device_queues_says_so() {
    let queue = queue();
    require!(
        queue.device().max_device_queue_size() == 0,
        "a device without on-device queues"
    );
    assert_refused(
        DeviceQueue::new(queue.context(), queue.device(), None),
        ErrorKind::Unsupported,
        &["on-device"],
    );
    assert_eq!(queue.default_device_queue().unwrap(), None);
}
