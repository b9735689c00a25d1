//! What the driver is given for a kernel's arguments: sub-buffers, `constant` memory, shared virtual
//! memory and `read_write` images.

use std::collections::BTreeSet;
use std::sync::{Barrier, Mutex};

use cl_fake_driver::{Ledger, real};
use cl_runtime::{
    AlignedBox, ErrorKind, Image2d, ImageFormat, ImageKind, KernelAccess, Program, Queue, Slice,
    Svm, SvmKind, Version, arm, kernels,
};
use cl_tests::{assert_refused, is_oclgrind, queue, require};
use opencl_sys as sys;

use crate::harness::{add_extensions, answer, arguments_of, assert_no_leak, faked};

#[kernels]
mod parts {
    const SOURCE: &str = r#"
        kernel void bump(global uint *p) { *p += 1; }
        kernel void copy_first(global uint *to, global const uint *from) { *to = *from; }
        kernel void sum(global uint *out, constant uint *a, constant uint *b) { *out = *a + *b; }
    "#;
}

fn bump(
    program: &parts::Program,
    queue: &Queue,
    values: &mut Slice<u32>,
) -> cl_runtime::Result<()> {
    assert!(!values.is_empty());
    // SAFETY: one work-item changes the first element.
    unsafe { program.bump(values).launch_unchecked(queue, 1) }
}

/// The live sub-buffers.
static LIVE: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

fn is_pocl_7(queue: &Queue) -> bool {
    queue
        .context()
        .platform()
        .version_text()
        .contains("PoCL 7.")
}

#[test]
fn sub_buffers_stay_few_and_on_pocl_7_outlast_their_commands() {
    faked(|driver| {
        let queue = queue();
        let (program, at) = (
            parts::build(queue.context()).unwrap(),
            queue.device().view_alignment() / 4,
        );
        let (rounds, is_kept) = (if is_oclgrind() { 300 } else { 3_000 }, is_pocl_7(&queue));
        let mut buffer = queue.zeros(at * (1 + rounds)).unwrap();
        // SAFETY: the hooks pass calls on, and ask a live sub-buffer for its count.
        unsafe {
            driver.on("clCreateSubBuffer", |call| {
                let made = call.forward();
                LIVE.lock().unwrap().insert(made);
                Some(made)
            });
            driver.on("clReleaseMemObject", move |call| {
                if LIVE.lock().unwrap().remove(&call.args[0]) && is_kept {
                    let (key, mut count) = (sys::CL_MEM_REFERENCE_COUNT as usize, 0_u32);
                    real(
                        "clGetMemObjectInfo",
                        &[
                            call.args[0],
                            key,
                            4,
                            (&raw mut count).expose_provenance(),
                            0,
                        ],
                    );
                    assert_eq!(count, 1, "a sub-buffer is released under a command");
                }
                None
            });
        }
        let calls = driver.record(|| {
            for _ in 0..100 {
                bump(&program, &queue, &mut buffer.view_mut(at..).unwrap()).unwrap();
            }
        });
        assert_eq!(
            arguments_of(&calls, "clCreateSubBuffer").len(),
            if is_kept { 1 } else { 100 }
        );
        let launches = arguments_of(&calls, "clEnqueueNDRangeKernel");
        assert!(
            launches.iter().all(|launch| launch[8] == 0),
            "a launch has an event"
        );

        let mut most = 0;
        for round in 1..=rounds {
            bump(
                &program,
                &queue,
                &mut buffer.view_mut(at * round..).unwrap(),
            )
            .unwrap();
            most = most.max(LIVE.lock().unwrap().len());
            if round % 10 == 0 {
                bump(&program, &queue, &mut buffer).unwrap();
            }
        }
        // The first launch compiles, which may exhaust the runtime's patience a few times.
        assert!(most <= 1024, "{most} sub-buffers were alive at once");
        let values = queue.download(&buffer).unwrap();
        assert_eq!(
            [0, 1, rounds].map(|index| values[at * index]),
            [rounds as u32 / 10, 101, 1]
        );
        // Once the allocation is gone, no command can meet them.
        LIVE.lock().unwrap().clear();
    });
}

#[test]
fn launches_on_views_go_on_while_another_library_holds_the_queue() {
    faked(|_| {
        require!(!is_oclgrind(), "a flush that does not block");
        let queue = queue();
        let (program, at) = (
            parts::build(queue.context()).unwrap(),
            queue.device().view_alignment() / 4,
        );
        let mut buffer = queue.zeros(at * 101).unwrap();
        // SAFETY: the context and the queue are live, and the event is set before it is released.
        unsafe {
            let gate = real("clCreateUserEvent", &[queue.context().as_raw().addr(), 0]);
            let list = (&raw const gate).expose_provenance();
            real(
                "clEnqueueBarrierWithWaitList",
                &[queue.as_raw().addr(), 1, list, 0],
            );
            for round in 1..=100 {
                bump(
                    &program,
                    &queue,
                    &mut buffer.view_mut(at * round..).unwrap(),
                )
                .unwrap();
            }
            real("clSetUserEventStatus", &[gate, 0]);
            real("clReleaseEvent", &[gate]);
        }
        assert_eq!(queue.download(&buffer).unwrap()[at * 100], 1);
    });
}

#[test]
fn a_drivers_refusal_of_constant_arguments_is_explained() {
    faked(|driver| {
        let attempt = |len: usize| {
            let queue = queue();
            let program = parts::build(queue.context()).unwrap();
            let (mut out, table) = (queue.zeros(1).unwrap(), queue.zeros(len).unwrap());
            program.sum(&mut out, &table, &table).launch(&queue, 1)
        };
        // SAFETY: a device can have these limits, and can refuse a launch.
        unsafe {
            answer(
                driver,
                "clGetDeviceInfo",
                sys::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
                &[1000_u64],
            );
            driver.on("clEnqueueNDRangeKernel", |call| {
                Some(call.fail(sys::CL_OUT_OF_RESOURCES))
            });
            assert_refused(attempt(125), ErrorKind::Driver, &["CL_OUT_OF_RESOURCES"]);
            let parts = ["`sum`", "1008 bytes together", "`a` has 504", "allows 1000"];
            assert_refused(attempt(126), ErrorKind::TooLarge, &parts);
            answer(
                driver,
                "clGetDeviceInfo",
                sys::CL_DEVICE_MAX_CONSTANT_ARGS,
                &[1_u32],
            );
            assert_refused(
                attempt(1),
                ErrorKind::TooLarge,
                &["2 `constant` parameters", "allows 1"],
            );
        }
    });
}

#[test]
fn shared_memory_is_listed_for_the_pointers_in_it() {
    static LISTS: Mutex<Vec<Vec<usize>>> = Mutex::new(Vec::new());
    faked(|driver| {
        let queue = queue();
        let capabilities = queue.context().svm_capabilities();
        require!(
            capabilities.contains(SvmKind::Coarse.capabilities()),
            "coarse SVM"
        );
        // SAFETY: the call has a list of this size. NVIDIA's driver refuses an empty one too.
        unsafe {
            driver.on("clSetKernelExecInfo", |call| {
                assert_eq!(call.args[1], sys::CL_KERNEL_EXEC_INFO_SVM_PTRS as usize);
                LISTS.lock().unwrap().push(call.list(3, call.args[2] / 8));
                (call.args[2] == 0).then(|| call.fail(sys::CL_INVALID_VALUE))
            });
        }
        let lists = || std::mem::take(&mut *LISTS.lock().unwrap());
        let program = parts::build(queue.context()).unwrap();
        let svm = || Svm::<u32>::zeros(&queue, SvmKind::Coarse, 1).unwrap();
        let (mut first, second, mut plain) = (svm(), svm(), queue.zeros(1).unwrap());
        bump(&program, &queue, &mut first).unwrap();
        assert_eq!(lists(), [[first.address().addr()]]);

        let mut dynamic = program.as_ref().kernel("bump").unwrap();
        dynamic
            .set_arg(0, &mut first)
            .unwrap()
            .add_indirect(&second)
            .unwrap();
        // SAFETY: one work-item changes the first element.
        unsafe { dynamic.launch_unchecked(&queue, 1) }.unwrap();
        let mut both = [first.address().addr(), second.address().addr()];
        both.sort();
        assert_eq!(
            (lists(), queue.download(&first).unwrap()),
            (vec![both.to_vec()], vec![2])
        );

        drop((dynamic, first, second));
        bump(&program, &queue, &mut plain).unwrap();
        let [empty, spare] = &lists()[..] else {
            panic!("the list was not replaced");
        };
        assert_eq!((empty.len(), spare.len()), (0, 1));
        assert_ne!(spare[0], 0);
        bump(&program, &queue, &mut plain).unwrap();
        assert_eq!(
            (lists().len(), queue.download(&plain).unwrap()),
            (0, vec![2])
        );

        // The spare is freed only when no launch that lists it can be running.
        drop((program, plain));
        let calls = driver.record(|| {
            drop(queue);
            assert_no_leak(driver, &Ledger::default(), &[]);
        });
        let place = |wanted: &dyn Fn(&str, &[usize]) -> bool| {
            (calls.iter().position(|(name, args)| wanted(name, args))).unwrap()
        };
        let freed = place(&|name, args| name == "clSVMFree" && args[1] == spare[0]);
        assert!(place(&|name, _| name == "clReleaseCommandQueue") < freed);
    });
}

#[test]
fn a_child_that_is_forked_during_an_allocation_of_shared_memory_gets_an_error() {
    static INSIDE: Barrier = Barrier::new(2);
    faked(|driver| {
        let (queue, kind) = (queue(), SvmKind::Coarse);
        let capabilities = queue.context().svm_capabilities();
        require!(capabilities.contains(kind.capabilities()), "coarse SVM");
        // SAFETY: the call may take its time.
        unsafe {
            driver.on("clSVMAlloc", |_| {
                (0..2).for_each(|_| _ = INSIDE.wait());
                None
            })
        };
        let allocate = || Svm::<u32>::zeros(&queue, kind, 1);
        std::thread::scope(|scope| {
            scope.spawn(|| drop(allocate().unwrap()));
            INSIDE.wait();
            let mut status = -1;
            // SAFETY: this process runs no other test, and the child ends without returning.
            unsafe {
                let child = libc::fork();
                if child == 0 {
                    libc::alarm(20);
                    libc::_exit(allocate().is_ok().into());
                }
                libc::waitpid(child, &mut status, 0);
            }
            INSIDE.wait();
            assert_eq!(status, 0);
        });
    });
}

#[kernels(std = "CL2.0")]
mod in_place {
    pub const SOURCE: &str = r#"
        kernel void twice(read_write image2d_t image) {
            write_imagef(image, (int2)0, 2 * read_imagef(image, (int2)0));
        }
    "#;
}

#[test]
fn a_read_write_image_needs_a_format_for_that_access() {
    faked(|driver| {
        let queue = queue();
        let (context, device) = (queue.context(), queue.device());
        let most = device.raw_info(sys::CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS);
        let has_them = device.version().major() >= 2 && most.is_ok_and(|most| most != [0; 4]);
        let program = has_them.then(|| in_place::build(context).ok()).flatten();
        require!(program.is_some(), "read_write images");
        let program = program.unwrap();
        // SAFETY: the answer is one format, for which there is room if there is a list.
        unsafe {
            driver.on("clGetSupportedImageFormats", |call| {
                (call.args[1] as u64 == sys::CL_MEM_KERNEL_READ_AND_WRITE).then(|| {
                    call.store(4, &[sys::CL_RGBA, sys::CL_FLOAT]);
                    call.store(5, &[1_u32]);
                    0
                })
            });
        }
        let formats = context
            .read_write_image_formats(ImageKind::Image2d)
            .unwrap();
        assert_eq!(formats, [ImageFormat::RGBA_FLOAT]);

        let mut bytes = Image2d::zeros(context, ImageFormat::RGBA_UNORM8, [1, 1]).unwrap();
        let source = Program::builder(context)
            .source(in_place::SOURCE)
            .language(Version::new(2, 0));
        let mut dynamic = source.build().unwrap().kernel("twice").unwrap();
        dynamic.set_arg(0, &mut bytes).unwrap();
        // SAFETY: the image has the pixel.
        let unchecked = unsafe {
            [
                program.twice(&mut bytes).launch_unchecked(&queue, 1),
                dynamic.launch_unchecked(&queue, 1),
            ]
        };
        for launched in unchecked
            .into_iter()
            .chain([program.twice(&mut bytes).launch(&queue, 1)])
        {
            let parts = [
                "`image`",
                "`read_write image2d_t`",
                "Rgba Unorm8",
                "Rgba (Float)",
            ];
            assert_refused(launched, ErrorKind::Unsupported, &parts);
        }

        let floats = Image2d::builder(context, ImageFormat::RGBA_FLOAT, [1, 1]);
        let mut image = floats.upload(&[1.5f32; 4]).unwrap();
        program.twice(&mut image).launch(&queue, 1).unwrap();
        let calls = driver.record(|| program.twice(&mut image).launch(&queue, 1).unwrap());
        assert_eq!(arguments_of(&calls, "clGetSupportedImageFormats").len(), 0);
        assert_eq!(queue.download_image::<f32>(&image).unwrap(), [6.0; 4]);

        let mut image = floats
            .kernel_access(KernelAccess::WriteOnly)
            .zeros()
            .unwrap();
        assert_refused(
            program.twice(&mut image).launch(&queue, 1),
            ErrorKind::InvalidArgument,
            &["WriteOnly"],
        );
    });
}

#[test]
fn imported_memory_gets_only_the_sub_buffers_that_it_allows() {
    faked(|driver| {
        add_extensions(driver, "cl_arm_import_memory cl_arm_import_memory_host");
        // SAFETY: the runtime passes memory that outlasts the buffer.
        unsafe {
            driver.on("clImportMemoryARM", |call| {
                let &[context, flags, _, memory, size, status] = call.args else {
                    unreachable!()
                };
                let flags = flags | sys::CL_MEM_USE_HOST_PTR as usize;
                Some(real(
                    "clCreateBuffer",
                    &[context, flags, size, memory, status],
                ))
            });
        }
        let queue = queue();
        let (program, at) = (
            parts::build(queue.context()).unwrap(),
            queue.device().view_alignment() / 4,
        );
        let memory = AlignedBox::<u32>::zeros(3 * at).unwrap();
        let mut memory =
            arm::HostMemory::import(queue.context(), memory, KernelAccess::ReadWrite).unwrap();
        bump(&program, &queue, &mut memory.view_mut(at..).unwrap()).unwrap();

        // SAFETY: older drivers refuse every sub-buffer.
        unsafe {
            driver.on("clCreateSubBuffer", |call| {
                Some(call.fail(sys::CL_INVALID_OPERATION))
            })
        };
        let refused = bump(&program, &queue, &mut memory.view_mut(2 * at..).unwrap());
        assert_refused(
            refused,
            ErrorKind::Unsupported,
            &["`p`", "no sub-buffer of imported memory"],
        );

        let (mut to, from) = memory.split_at_mut(at).unwrap();
        // SAFETY: both views have an element.
        let unchecked = unsafe {
            program
                .copy_first(&mut to, &from)
                .launch_unchecked(&queue, 1)
        };
        for refused in [
            unchecked,
            program.sum(&mut to, &from, &from).launch(&queue, 1),
        ] {
            assert_refused(
                refused,
                ErrorKind::Unsupported,
                &["separate sub-buffers of imported memory"],
            );
        }
        program
            .copy_first(&mut to, &from)
            .launch(&queue, 1)
            .unwrap();
        let (mut out, start) = (queue.zeros(1).unwrap(), memory.view(..1).unwrap());
        program
            .sum(&mut out, &start, &start)
            .launch(&queue, 1)
            .unwrap();
        assert_eq!(queue.download(&out).unwrap(), [2]);
    });
}
