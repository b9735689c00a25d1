//! Semaphores, on a driver that has them and on a stand-in made of markers.

use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};
use std::sync::{Barrier, Mutex};

use cl_fake_driver::{Driver, real};
use cl_runtime::{Context, ErrorKind, Partition, Queue, Semaphore, SemaphoreHandleType, UserEvent};
use cl_tests::{assert_refused, context, has, is_oclgrind, is_rerun, require};
use opencl_sys as sys;

use crate::harness::{add_extensions, answer, arguments_of, fail_each_call, faked};
use crate::workflows::in_drop_out_of_order;

const SEMAPHORE: usize = 0x5e;

/// The stand-in's one semaphore.
struct State {
    references: u32,
    /// The event of the signal that no wait has taken yet.
    signal: Option<usize>,
    properties: Vec<usize>,
}

static STATE: Mutex<State> = Mutex::new(State {
    references: 0,
    signal: None,
    properties: Vec::new(),
});

fn add_semaphores(driver: Driver) {
    add_extensions(
        driver,
        "cl_khr_semaphore cl_khr_external_semaphore cl_khr_external_semaphore_opaque_fd",
    );
    let state = || STATE.lock().unwrap();
    // SAFETY: the hooks read and write as the extension has them do, and pass live handles on.
    unsafe {
        driver.on("clCreateSemaphoreWithPropertiesKHR", move |call| {
            *state() = State {
                references: 1,
                signal: None,
                properties: call.properties(1).concat(),
            };
            Some(call.create(SEMAPHORE, 0))
        });
        for (function, change) in [("clRetainSemaphoreKHR", 1), ("clReleaseSemaphoreKHR", -1)] {
            driver.on(function, move |_| {
                let mut state = state();
                state.references = state.references.checked_add_signed(change).unwrap();
                Some(0)
            });
        }
        driver.on("clEnqueueSignalSemaphoresKHR", move |call| {
            let &[queue, 1, _, 0, wait_count, waits, event] = call.args else {
                panic!("{:?}", call.args)
            };
            assert_eq!((call.list(2, 1), state().signal), (vec![SEMAPHORE], None));
            real(
                "clEnqueueMarkerWithWaitList",
                &[queue, wait_count, waits, event],
            );
            state().signal = Some(call.list(6, 1)[0]);
            Some(real("clRetainEvent", &call.list(6, 1)))
        });
        driver.on("clEnqueueWaitSemaphoresKHR", move |call| {
            let &[queue, 1, _, 0, 0, 0, event] = call.args else {
                panic!("{:?}", call.args)
            };
            assert_eq!(call.list::<usize>(2, 1), [SEMAPHORE]);
            let signal = state().signal.take().unwrap();
            real(
                "clEnqueueMarkerWithWaitList",
                &[queue, 1, (&raw const signal).expose_provenance(), event],
            );
            Some(real("clReleaseEvent", &[signal]))
        });
        driver.on("clGetSemaphoreInfoKHR", move |call| match call.key() {
            sys::CL_SEMAPHORE_PAYLOAD_KHR => {
                Some(call.answer(&[u64::from(state().signal.is_some())]))
            }
            sys::CL_SEMAPHORE_REFERENCE_COUNT_KHR => Some(call.answer(&[state().references])),
            key => panic!("{key:#x}"),
        });
    }
}

/// Runs `test` on the real driver if it has semaphores, and on the stand-in.
fn with_semaphores(test: impl Fn(&Context)) {
    // First, since a child of a process that has used OpenCL may not see every driver.
    faked(|driver| {
        add_semaphores(driver);
        has(true, "semaphores");
        test(&context());
    });
    if !is_rerun()
        && has(
            cl_tests::device().has_extension("cl_khr_semaphore"),
            "semaphores",
        )
    {
        test(&context());
    }
}

#[test]
fn a_semaphore_orders_two_queues() {
    with_semaphores(|context| {
        let (writer, reader) = (Queue::new(context).unwrap(), Queue::new(context).unwrap());
        let semaphore = Semaphore::new(context).unwrap();
        let mut buffer = writer.zeros::<u32>(1 << 16).unwrap();
        writer.finish().unwrap();
        // SAFETY: the semaphore orders this handle's reads against the other's writes.
        let untracked = unsafe { cl_runtime::Buffer::<u32>::from_raw(buffer.as_raw()) }.unwrap();
        for round in 1..=5 {
            writer.fill(&mut buffer, round).unwrap();
            semaphore.signal(&writer).unwrap();
            semaphore.wait(&reader).unwrap();
            assert!(reader.download(&untracked).unwrap() == vec![round; 1 << 16]);
        }
    });
}

#[test]
fn signals_and_waits_take_turns() {
    with_semaphores(|context| {
        let (queue, semaphore) = (
            Queue::new(context).unwrap(),
            Semaphore::new(context).unwrap(),
        );
        assert_refused(
            semaphore.wait(&queue),
            ErrorKind::InvalidInput,
            &["signal it first"],
        );
        assert!(!semaphore.is_signaled().unwrap());
        semaphore.signal(&queue).unwrap().wait().unwrap();
        assert!(semaphore.is_signaled().unwrap());
        assert_refused(
            semaphore.signal(&queue),
            ErrorKind::InvalidInput,
            &["wait for it first"],
        );
        assert_refused(
            semaphore.wait(&cl_tests::queue()),
            ErrorKind::WrongContext,
            &["semaphore"],
        );
        semaphore.wait(&queue).unwrap().wait().unwrap();
        assert!(!semaphore.is_signaled().unwrap());

        // SAFETY: the semaphore is live, and the second handle enqueues nothing.
        let adopted =
            unsafe { Semaphore::from_raw(context, context.device(), semaphore.as_raw()) }.unwrap();
        assert_eq!(adopted.reference_count().unwrap(), 2);
    });
}

#[test]
fn descriptors_change_hands() {
    const OPAQUE: SemaphoreHandleType = SemaphoreHandleType::OpaqueFd;
    faked(|driver| {
        add_semaphores(driver);
        let context = context();
        let (device, properties) = (context.device(), || {
            STATE.lock().unwrap().properties.clone()
        });
        let refused = Semaphore::new(&context).unwrap().export_fd(OPAQUE);
        assert_refused(refused, ErrorKind::InvalidInput, &["Semaphore::exportable"]);
        assert_eq!(properties(), [0x203D, 1]);
        // SAFETY: the hook gives a new descriptor, which the fake driver only remembers when it
        // comes back. Nothing is signalled.
        unsafe {
            driver.on("clGetSemaphoreHandleForTypeKHR", |call| {
                call.store(4, &[File::open("/dev/null").unwrap().into_raw_fd()]);
                Some(0)
            });
            let (exporter, mut exported) = (
                Semaphore::exportable(&context, device, OPAQUE).unwrap(),
                None,
            );
            assert_eq!(properties(), [0x203D, 1, 0x203F, 0x2055]);
            let calls = driver.record(|| exported = Some(exporter.export_fd(OPAQUE).unwrap()));
            let export = &arguments_of(&calls, "clGetSemaphoreHandleForTypeKHR")[0];
            assert_eq!(export[..4], [SEMAPHORE, device.as_raw().addr(), 0x2055, 4]);
            assert_refused(
                exporter.export_fd(SemaphoreHandleType::SyncFd),
                ErrorKind::Unsupported,
                &["sync_fd"],
            );
            assert_refused(
                exporter.export_fd(SemaphoreHandleType::OpaqueWin32),
                ErrorKind::InvalidInput,
                &["descriptor"],
            );
            drop(exporter);

            let descriptor = exported.as_ref().unwrap().as_raw_fd();
            drop(Semaphore::import_fd(&context, device, OPAQUE, exported.unwrap()).unwrap());
            assert_eq!(properties(), [0x203D, 1, 0x2055, descriptor as usize]);
            // It is the driver's now, and still open.
            File::from(OwnedFd::from_raw_fd(descriptor))
                .metadata()
                .unwrap();
        }
    });
}

#[test]
fn signalling_with_each_call_failed() {
    faked(|driver| {
        add_semaphores(driver);
        let context = context();
        let out_of_order = context.device().has_out_of_order_queues();
        fail_each_call(driver, in_drop_out_of_order(), || {
            let queue = Queue::builder(&context)
                .out_of_order(out_of_order)
                .build()?;
            let semaphore = Semaphore::new(&context)?;
            for _ in 0..2 {
                semaphore.signal(&queue)?;
                semaphore.wait(&queue)?.wait()?;
            }
            assert!(!semaphore.is_signaled()?);
            Ok(())
        });
    });
}

#[test]
fn a_sync_file_of_minus_one_is_a_signalled_semaphore() {
    const SYNC: SemaphoreHandleType = SemaphoreHandleType::SyncFd;
    faked(|driver| {
        add_semaphores(driver);
        add_extensions(
            driver,
            "cl_khr_semaphore cl_khr_external_semaphore cl_khr_external_semaphore_opaque_fd \
             cl_khr_external_semaphore_sync_fd",
        );
        let context = context();
        // SAFETY: a driver may export -1. Nothing is signalled or waited for.
        unsafe {
            driver.on("clGetSemaphoreHandleForTypeKHR", |call| {
                call.store(4, &[-1_i32]);
                Some(0)
            });
            let exporter = Semaphore::exportable(&context, context.device(), SYNC).unwrap();
            let exported = exporter.export_sync_fd().unwrap();
            assert!(exported.is_none());
            assert_refused(
                exporter.export_fd(SYNC),
                ErrorKind::InvalidInput,
                &["export_sync_fd"],
            );
            let opaque = exporter.export_fd(SemaphoreHandleType::OpaqueFd);
            assert_refused(opaque, ErrorKind::Driver, &["-1"]);
            drop(exporter);
            drop(Semaphore::import_sync_fd(&context, context.device(), exported).unwrap());
        }
        assert_eq!(
            STATE.lock().unwrap().properties,
            [0x203D, 1, 0x2058, usize::MAX]
        );
    });
}

#[test]
fn the_key_of_the_device_list_follows_the_version() {
    faked(|driver| {
        add_semaphores(driver);
        for (version, key) in [
            (9_u32 << 12, 0x2051),
            (9 << 12 | 1, 0x2053),
            (1 << 22, 0x2053),
        ] {
            let mut entry = [&version.to_ne_bytes()[..], b"cl_khr_semaphore"].concat();
            entry.resize(size_of::<sys::cl_name_version>(), 0);
            // SAFETY: the answer is one `cl_name_version`.
            unsafe {
                answer(
                    driver,
                    "clGetDeviceInfo",
                    sys::CL_DEVICE_EXTENSIONS_WITH_VERSION,
                    &entry,
                )
            };
            let parts = cl_tests::device()
                .partition(Partition::Equally(1))
                .unwrap_or_default();
            require!(
                parts.len() >= 2 && parts[0].version().major() >= 3,
                "sub-devices of OpenCL 3.0"
            );
            let context = Context::from_devices(&parts[..2]).unwrap();
            drop(Semaphore::on_device(&context, &parts[1]).unwrap());
            assert_eq!(
                STATE.lock().unwrap().properties,
                [0x203D, 1, key, parts[1].as_raw().addr()]
            );
        }
    });
}

#[test]
fn a_wait_that_blocks_lets_another_thread_signal() {
    static MEETING: Barrier = Barrier::new(2);
    faked(|driver| {
        add_semaphores(driver);
        require!(!is_oclgrind(), "a thread-safe driver");
        let context = context();
        let (waiter, signaller) = (Queue::new(&context).unwrap(), Queue::new(&context).unwrap());
        // SAFETY: a wait may block until there is a signal. There is one of each.
        let semaphore = unsafe {
            driver.on("clEnqueueWaitSemaphoresKHR", |_| {
                MEETING.wait();
                MEETING.wait();
                None
            });
            Semaphore::exportable(&context, context.device(), SemaphoreHandleType::OpaqueFd)
                .unwrap()
        };
        std::thread::scope(|scope| {
            scope.spawn(|| semaphore.wait(&waiter).unwrap().wait().unwrap());
            MEETING.wait();
            semaphore.signal(&signaller).unwrap();
            assert!(STATE.lock().unwrap().signal.is_some());
            MEETING.wait();
        });
        match context.platform().name() {
            "NVIDIA CUDA" => {
                assert_refused(semaphore.is_signaled(), ErrorKind::Unsupported, &["NVIDIA"])
            }
            _ => assert!(!semaphore.is_signaled().unwrap()),
        }
    });
}

#[test]
fn a_user_event_blocks_neither_a_signal_nor_a_wait() {
    with_semaphores(|context| {
        if is_rerun() {
            for function in ["clEnqueueSignalSemaphoresKHR", "clEnqueueWaitSemaphoresKHR"] {
                // SAFETY: either call may block until the commands before it have run.
                unsafe {
                    Driver::connect().on(function, |call| {
                        real("clFinish", &call.args[..1]);
                        None
                    });
                }
            }
        }
        let (writer, reader) = (Queue::new(context).unwrap(), Queue::new(context).unwrap());
        let semaphore = Semaphore::new(context).unwrap();
        let (mut buffer, mut copy) = (writer.zeros::<u32>(64).unwrap(), reader.zeros(64).unwrap());
        // SAFETY: the semaphore orders this handle's reads against the other's writes.
        let untracked = unsafe { cl_runtime::Buffer::<u32>::from_raw(buffer.as_raw()) }.unwrap();
        for round in 1..=4 {
            let hold = |queue: &Queue| {
                let gate = UserEvent::new(context).unwrap();
                queue.wait_for(&[gate.event()]).unwrap();
                gate
            };
            let early = (round % 2 == 0).then(|| hold(&writer));
            writer.fill(&mut buffer, round).unwrap();
            semaphore.signal(&writer).unwrap();
            assert!(early.is_none() || !semaphore.is_signaled().unwrap());
            let gate = early.unwrap_or_else(|| hold(&reader));
            let waited = semaphore.wait(&reader).unwrap();
            reader.copy(&mut copy, &untracked).unwrap();
            assert!(!waited.is_complete().unwrap());
            gate.complete().unwrap();
            assert_eq!(reader.download(&copy).unwrap(), [round; 64]);
        }
    });
}
