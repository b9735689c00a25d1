//! Commands take effect in program order, whichever queues they are on.

use std::thread;
use std::time::{Duration, Instant};

use cl_runtime::{Context, Event, Partition, Queue, UserEvent};
use cl_tests::{context, device, is_oclgrind, require};

fn in_order(context: &Context) -> Queue {
    Queue::new(context).unwrap()
}

fn out_of_order(context: &Context) -> Queue {
    Queue::builder(context).out_of_order(true).build().unwrap()
}

/// Runs `body` while `queue` is held back for a moment, so that a command that fails to wait for
/// it overtakes it.
fn while_held<R>(queue: &Queue, body: impl FnOnce() -> R) -> R {
    let gate = UserEvent::new(queue.context()).unwrap();
    queue.wait_for(&[gate.event()]).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_millis(50));
            gate.complete().unwrap();
        });
        body()
    })
}

fn check_hazards(slow: &Queue, fast: &Queue) {
    let mut buffer = slow.upload(&[0; 64]).unwrap();
    let mut copy = slow.upload(&[0; 64]).unwrap();
    let seen = while_held(slow, || {
        slow.fill(&mut buffer, 1).unwrap();
        fast.download(&buffer).unwrap()
    });
    assert_eq!(seen, [1; 64], "read after write");

    while_held(slow, || {
        slow.copy(&mut copy, &buffer).unwrap();
        fast.write(&mut buffer, &[2; 64]).unwrap();
    });
    assert_eq!(fast.download(&copy).unwrap(), [1; 64], "write after read");

    while_held(slow, || {
        slow.fill(&mut buffer, 3).unwrap();
        fast.write(&mut buffer, &[4; 64]).unwrap();
    });
    slow.finish().unwrap();
    assert_eq!(
        slow.download(&buffer).unwrap(),
        [4; 64],
        "write after write"
    );
}

#[test]
fn two_queues_keep_program_order() {
    require!(!is_oclgrind(), "a thread-safe driver");
    let context = context();
    check_hazards(&in_order(&context), &in_order(&context));
}

#[test]
fn out_of_order_queues_keep_program_order() {
    require!(
        device().has_out_of_order_queues() && !is_oclgrind(),
        "out-of-order queues"
    );
    let context = context();
    check_hazards(&out_of_order(&context), &in_order(&context));
    check_hazards(&in_order(&context), &out_of_order(&context));
    check_hazards(&out_of_order(&context), &out_of_order(&context));
}

#[test]
fn two_devices_keep_program_order() {
    require!(device().max_sub_devices() >= 2, "sub-devices");
    let context =
        Context::from_devices(&device().partition(Partition::Counts(&[1, 1])).unwrap()).unwrap();
    let on = |index: usize| {
        Queue::builder(&context)
            .device(&context.devices()[index])
            .build()
            .unwrap()
    };
    check_hazards(&on(0), &on(1));
}

#[test]
fn a_write_waits_for_thousands_of_readers() {
    require!(
        !is_oclgrind(),
        "a driver that runs one queue while another waits"
    );
    let context = context();
    let held = Queue::builder(&context).out_of_order(true).build().unwrap();
    let free = in_order(&context);
    let mut buffer = free.upload(&[1u8]).unwrap();
    let gate = UserEvent::new(&context).unwrap();
    held.wait_for(&[gate.event()]).unwrap();
    let reads = Vec::from_iter((0..5000).map(|_| held.download_async(&buffer).unwrap()));
    free.fill(&mut buffer, 2).unwrap();
    free.flush().unwrap();
    gate.complete().unwrap();
    assert!(reads.into_iter().all(|read| read.wait().unwrap() == [1]));
    assert_eq!(free.download(&buffer).unwrap(), [2]);
}

#[test]
fn order_holds_with_more_queues_than_the_fast_path_has_room_for() {
    require!(!is_oclgrind(), "a thread-safe driver");
    let context = context();
    let queues: Vec<Queue> = (0..35).map(|_| in_order(&context)).collect();
    check_hazards(&queues[33], &queues[34]);
    check_hazards(&queues[0], &queues[34]);
}

#[test]
fn readers_do_not_wait_for_each_other() {
    require!(
        !is_oclgrind(),
        "a driver that runs one queue while another waits"
    );
    let context = context();
    let (held, free) = (in_order(&context), in_order(&context));
    let source = free.upload(&[5; 8]).unwrap();
    let mut copy = held.zeros(8).unwrap();
    let gate = UserEvent::new(&context).unwrap();
    held.wait_for(&[gate.event()]).unwrap();
    held.copy(&mut copy, &source).unwrap();
    assert_eq!(free.download(&source).unwrap(), [5; 8]);
    gate.complete().unwrap();
    assert_eq!(free.download(&copy).unwrap(), [5; 8]);
}

#[test]
fn memory_that_passes_between_queues_waits_for_no_unrelated_work() {
    require!(
        !is_oclgrind(),
        "a driver that runs one queue while another waits"
    );
    let context = context();
    let (compute, copy) = (in_order(&context), in_order(&context));
    let mut buffer = copy.zeros::<u8>(8).unwrap();
    compute.fill(&mut buffer, 1).unwrap();

    // Another library's user event stands for a long kernel, since the runtime cannot see it.
    let gate = opencl3::event::create_user_event(context.as_raw()).unwrap();
    let gate = opencl3::event::Event::new(gate);
    // SAFETY: the event is live, and is completed before anything is dropped.
    let unrelated = [unsafe { Event::from_raw(gate.get()) }.unwrap()];
    compute.wait_for(&unrelated).unwrap();
    let read = copy.download_async(&buffer).unwrap();
    let start = Instant::now();
    while !read.is_complete().unwrap() && start.elapsed() < Duration::from_secs(30) {
        thread::sleep(Duration::from_millis(1));
    }
    let overtook = read.is_complete().unwrap();
    opencl3::event::set_user_event_status(gate.get(), opencl3::event::CL_COMPLETE).unwrap();
    assert!(overtook);
    assert_eq!(read.wait().unwrap(), [1; 8]);
}

#[test]
fn random_commands_on_random_queues_match_a_sequential_model() {
    const LEN: usize = 512;
    let context = context();
    let mut queues = vec![in_order(&context), in_order(&context)];
    if device().has_out_of_order_queues() {
        queues.extend([out_of_order(&context), out_of_order(&context)]);
    }
    let mut random = fastrand::Rng::with_seed(4);
    let mut model = [[0u32; LEN]; 3];
    let mut buffers = [(); 3].map(|()| queues[0].zeros::<u32>(LEN).unwrap());
    for step in 1..1500 {
        let queue = &queues[random.usize(..queues.len())];
        let (to, start) = (random.usize(..3), random.usize(..LEN));
        let (from, part) = (
            (to + random.usize(1..3)) % 3,
            start..random.usize(start..=LEN),
        );
        let [target, source] = buffers.get_disjoint_mut([to, from]).unwrap();
        let mut target = target.view_mut(part.clone()).unwrap();
        match random.u8(..20) {
            0 => assert_eq!(queue.download(source).unwrap(), model[from], "step {step}"),
            1 => {
                model[to][part.clone()].fill(step);
                queue.write(&mut target, &model[to][part]).unwrap();
            }
            2..10 => {
                model[to][part].fill(step);
                queue.fill(&mut target, step).unwrap();
            }
            _ => {
                let data = model[from];
                model[to][part.clone()].copy_from_slice(&data[part.clone()]);
                queue
                    .copy(&mut target, &source.view(part).unwrap())
                    .unwrap();
            }
        }
    }
    for (buffer, expected) in buffers.iter().zip(model) {
        assert_eq!(queues[0].download(buffer).unwrap(), expected);
    }
}

#[test]
fn threads_can_write_the_halves_of_one_buffer_on_their_own_queues() {
    require!(!is_oclgrind(), "a thread-safe driver");
    let context = context();
    let queues = [in_order(&context), in_order(&context)];
    let mut buffer = queues[0].zeros::<u32>(2048).unwrap();
    for round in 0..20 {
        let (left, right) = buffer.split_at_mut(1024).unwrap();
        thread::scope(|scope| {
            for (mut half, queue) in [left, right].into_iter().zip(&queues) {
                scope.spawn(move || {
                    (0..=10).for_each(|step| queue.fill(&mut half, round * 100 + step).unwrap())
                });
            }
        });
        assert_eq!(
            queues[round as usize % 2].download(&buffer).unwrap(),
            [round * 100 + 10; 2048]
        );
    }
}

#[test]
fn a_buffer_does_not_keep_every_queue_that_has_read_it() {
    let context = context();
    let lasting = in_order(&context);
    let mut table = lasting.zeros::<u32>(4).unwrap();
    let before = context.reference_count().unwrap();
    for _ in 0..200 {
        assert_eq!(in_order(&context).download(&table).unwrap(), [0; 4]);
    }
    // Each queue holds a reference to its context.
    let kept = context.reference_count().unwrap().saturating_sub(before);
    assert!(kept < 50, "{kept} references were kept");

    lasting.fill(&mut table, 1).unwrap();
    assert_eq!(in_order(&context).download(&table).unwrap(), [1; 4]);
}

#[test]
fn a_new_queue_does_not_inherit_the_place_of_a_dropped_one() {
    require!(!is_oclgrind(), "a thread-safe driver");
    let context = context();
    let writer = in_order(&context);
    let mut buffer = writer.upload(&[0; 4]).unwrap();
    for round in 1..4 {
        let seen = while_held(&writer, || {
            writer.fill(&mut buffer, round).unwrap();
            in_order(&context).download(&buffer).unwrap()
        });
        assert_eq!(seen, [round; 4]);
        let mut copy = writer.upload(&[0; 4]).unwrap();
        for _ in 0..40 {
            in_order(&context).download(&buffer).unwrap();
        }
        // It has the ticket of a former reader, and must still be noted as a reader itself.
        let reader = in_order(&context);
        while_held(&reader, || {
            reader.copy(&mut copy, &buffer).unwrap();
            writer.write(&mut buffer, &[0; 4]).unwrap();
        });
        assert_eq!(writer.download(&copy).unwrap(), [round; 4]);
    }
}
