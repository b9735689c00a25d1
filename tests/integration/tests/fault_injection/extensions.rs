//! Finding extensions, and stand-ins for terminating, ARM's imports and Intel's format queries.

use std::fs::File;
use std::os::fd::{AsFd, AsRawFd};
use std::ptr::without_provenance_mut;

use cl_fake_driver::real;
use cl_runtime::{
    AlignedBox, Buffer, Context, ErrorKind, HostAccess, ImageKind, KernelAccess, Queue, Semaphore,
    arm, gl, intel,
};
use cl_tests::{assert_refused, context, require};
use opencl_sys as sys;

use crate::harness::{
    accept_context_properties, add_extensions, answer, arguments_of, fail_each_call, faked,
};
use crate::workflows::IN_DROP;

const ANY: KernelAccess = KernelAccess::ReadWrite;

#[test]
fn a_missing_extension_is_named_and_its_functions_are_left_alone() {
    #[track_caller]
    fn lacks<T: std::fmt::Debug>(result: cl_runtime::Result<T>, extension: &str) {
        assert_refused(result, ErrorKind::Unsupported, &[&format!("`{extension}`")]);
    }
    faked(|driver| {
        // SAFETY: a device need have no extension.
        unsafe { answer(driver, "clGetDeviceInfo", sys::CL_DEVICE_EXTENSIONS, b"\0") };
        let (context, handle) = (context(), without_provenance_mut(1));
        // SAFETY: each is refused before the driver sees it.
        let calls = driver.record(|| unsafe {
            lacks(
                gl::Shared::<Buffer<u8>>::buffer(&context, 1, ANY),
                "cl_khr_gl_sharing",
            );
            lacks(
                gl::Shared::renderbuffer(&context, 1, ANY),
                "cl_khr_gl_sharing",
            );
            lacks(gl::event_from_sync(&context, handle), "cl_khr_gl_event");
            lacks(
                gl::event_from_egl_sync(&context, handle, handle),
                "cl_khr_egl_event",
            );
            lacks(Semaphore::new(&context), "cl_khr_semaphore");
            lacks(context.terminate(), "cl_khr_terminate_context");
            lacks(
                arm::import_hardware_buffer::<u8>(&context, handle, 1, ANY),
                "cl_arm_import_memory",
            );
            lacks(
                intel::dx9_formats(&context, ImageKind::Image2d, ANY, 0),
                "cl_khr_dx9_media_sharing",
            );
            lacks(
                intel::d3d10_formats(&context, ImageKind::Image2d, ANY),
                "cl_khr_d3d10_sharing",
            );
            lacks(
                intel::d3d11_formats(&context, ImageKind::Image2d, ANY, 0),
                "cl_khr_d3d11_sharing",
            );
        });
        assert_eq!(calls, []);
        // SAFETY: as above.
        lacks(
            unsafe { gl::devices(context.platform(), &[]) },
            "cl_khr_gl_sharing",
        );

        add_extensions(driver, "cl_khr_d3d10_sharing cl_khr_semaphore");
        // SAFETY: a platform may lack a function.
        unsafe { driver.on("clGetExtensionFunctionAddressForPlatform", |_| Some(0)) };
        let context = cl_tests::context();
        lacks(
            intel::d3d10_formats(&context, ImageKind::Image2d, ANY),
            "cl_intel_sharing_format_query",
        );
        lacks(Semaphore::new(&context), "clReleaseSemaphoreKHR");
    });
}

#[test]
fn an_extension_of_another_version_is_refused() {
    faked(|driver| {
        add_extensions(driver, "cl_khr_semaphore");
        require!(cl_tests::device().version().major() >= 3, "OpenCL 3.0");
        for (version, shown) in [(8_u32 << 12, "version 0.8"), (2 << 22, "version 2.0")] {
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
            assert_refused(
                Semaphore::new(&context()),
                ErrorKind::Unsupported,
                &[shown, "from 0.9"],
            );
        }
    });
}

#[test]
fn a_terminable_context_is_terminated() {
    faked(|driver| {
        add_extensions(driver, "cl_khr_terminate_context");
        accept_context_properties(driver);
        // SAFETY: the hook only reports success.
        unsafe { driver.on("clTerminateContextKHR", |_| Some(0)) };
        // SAFETY: nothing is mapped.
        let terminate = |context: &Context| unsafe { context.terminate() };
        assert_refused(
            terminate(&context()),
            ErrorKind::InvalidInput,
            &["terminable(true)"],
        );

        let context = Context::builder().terminable(true).build().unwrap();
        let calls = driver.record(|| terminate(&context).unwrap());
        let search = &arguments_of(&calls, "clGetExtensionFunctionAddressForPlatform")[0];
        assert_eq!(search[0], context.platform().as_raw().addr());
        assert_eq!(
            arguments_of(&calls, "clTerminateContextKHR"),
            [[context.as_raw().addr()]]
        );
        fail_each_call(driver, &[], || terminate(&context));
    });
}

#[test]
fn host_memory_is_imported_where_it_lies() {
    faked(|driver| {
        add_extensions(driver, "cl_arm_import_memory cl_arm_import_memory_host");
        // SAFETY: the runtime passes a list of properties, and memory that outlasts the buffer.
        unsafe {
            driver.on("clImportMemoryARM", |call| {
                let &[context, flags, _, memory, size, status] = call.args else {
                    unreachable!()
                };
                assert_eq!(
                    (flags, call.properties(2), memory % 4096, size),
                    (1, vec![[0x40B2, 0x40B3]], 0, 12)
                );
                Some(real(
                    "clCreateBuffer",
                    &[
                        context,
                        flags | sys::CL_MEM_USE_HOST_PTR as usize,
                        size,
                        memory,
                        status,
                    ],
                ))
            });
        }
        let context = context();
        require!(
            context.device().shares_host_memory() || cl_tests::is_oclgrind(),
            "a device that works in host memory"
        );
        fail_each_call(driver, &[IN_DROP], || {
            let (queue, data) = (Queue::new(&context)?, AlignedBox::from_slice(&[1, 2, 3])?);
            let start = data.as_ptr();
            let mut memory = arm::HostMemory::import(&context, data, ANY)?;
            queue.fill(&mut *memory.view_mut(1..)?, 7)?;
            let host = memory.host(&queue)?;
            assert_eq!((host.as_ptr(), &*host), (start, &[1, 7, 7][..]));
            Ok(())
        });

        // A kernel that has it as an argument cannot write under the host's reference.
        let (queue, data) = (
            Queue::new(&context).unwrap(),
            AlignedBox::from_slice(&[1, 0, 0]).unwrap(),
        );
        let mut memory = arm::HostMemory::import(&context, data, ANY).unwrap();
        let program =
            cl_runtime::Program::builder(&context).source("kernel void k(global int *p) { ++*p; }");
        let mut kernel = program.build().unwrap().kernel("k").unwrap();
        kernel.set_arg(0, &mut memory).unwrap();
        let host = memory.host(&queue).unwrap();
        assert_refused(
            kernel.launch(&queue, 1),
            ErrorKind::Mapped,
            &["`p` has been lent"],
        );
        assert_eq!(host[0], 1);
        kernel
            .set_arg(0, &mut memory)
            .unwrap()
            .launch(&queue, 1)
            .unwrap();
        assert_eq!(memory.host(&queue).unwrap()[0], 2);
    });
}

#[test]
fn a_dma_buf_and_a_hardware_buffer_are_imported() {
    faked(|driver| {
        add_extensions(
            driver,
            "cl_arm_import_memory cl_arm_import_memory_dma_buf cl_arm_import_memory_android_hardware_buffer",
        );
        let (context, file) = (context(), File::open("/dev/null").unwrap());
        let descriptor = file.as_raw_fd();
        // SAFETY: the hook returns a new buffer of the size asked for, and follows only the descriptor.
        unsafe {
            driver.on("clImportMemoryARM", move |call| {
                match call.properties(2)[..] {
                    [[0x40B2, 0x40B4]] => {
                        assert_eq!((call.args[1], call.list(3, 1)), (4, vec![descriptor]))
                    }
                    [[0x40B2, 0x41E2]] => assert_eq!((call.args[1], call.args[3]), (1, 0x77)),
                    ref other => panic!("{other:x?}"),
                }
                Some(real(
                    "clCreateBuffer",
                    &[call.args[0], call.args[1], call.args[4], 0, call.args[5]],
                ))
            });
            fail_each_call(driver, &[], || {
                let dma_buf =
                    arm::import_dma_buf::<u32>(&context, file.as_fd(), 5, KernelAccess::ReadOnly)?;
                assert_eq!(
                    (dma_buf.byte_len(), dma_buf.kernel_access()),
                    (20, KernelAccess::ReadOnly)
                );
                assert_eq!(
                    arm::import_hardware_buffer::<u16>(
                        &context,
                        without_provenance_mut(0x77),
                        3,
                        ANY
                    )?
                    .len(),
                    3
                );
                Ok(())
            });
        }
        let host = arm::HostMemory::import(&context, AlignedBox::<u8>::zeros(1).unwrap(), ANY);
        assert_refused(host, ErrorKind::Unsupported, &["cl_arm_import_memory_host"]);
    });
}

#[test]
fn direct3d_formats_are_listed() {
    faked(|driver| {
        add_extensions(
            driver,
            "cl_intel_sharing_format_query cl_intel_dx9_media_sharing cl_khr_d3d10_sharing cl_khr_d3d11_sharing",
        );
        let context = context();
        let raw = context.as_raw().addr();
        let queries: [(_, _, &[u32]); 3] = [
            (
                "clGetSupportedDX9MediaSurfaceFormatsINTEL",
                vec![raw, 4, 0x10F1, 1],
                &[21, 22, 50],
            ),
            (
                "clGetSupportedD3D10TextureFormatsINTEL",
                vec![raw, 2, 0x10F2],
                &[],
            ),
            (
                "clGetSupportedD3D11TextureFormatsINTEL",
                vec![raw, 1, 0x10F1, 2],
                &[28],
            ),
        ];
        for (function, question, formats) in queries {
            // SAFETY: the formats are stored only where there is room for them.
            unsafe {
                driver.on(function, move |call| {
                    let room = question.len();
                    assert_eq!(call.args[..room], question);
                    call.store(room + 1, &formats[..call.args[room]]);
                    call.store(room + 2, &[formats.len() as u32]);
                    Some(0)
                });
            }
        }
        fail_each_call(driver, &[], || {
            assert_eq!(
                intel::dx9_formats(&context, ImageKind::Image2d, KernelAccess::ReadOnly, 1)?,
                [21, 22, 50]
            );
            assert_eq!(
                intel::d3d10_formats(&context, ImageKind::Image3d, KernelAccess::WriteOnly)?,
                []
            );
            assert_eq!(
                intel::d3d11_formats(&context, ImageKind::Image2d, ANY, 2)?,
                [28]
            );
            Ok(())
        });
    });
}

#[test]
fn an_import_passes_its_properties() {
    faked(|driver| {
        add_extensions(
            driver,
            "cl_arm_import_memory cl_arm_import_memory_dma_buf cl_arm_import_memory_android_hardware_buffer",
        );
        let (file, handle) = (
            File::open("/dev/null").unwrap(),
            without_provenance_mut(0x77),
        );
        let options = arm::ImportOptions::new(ANY);
        // SAFETY: the hook returns a new buffer of the size asked for, and follows no handle.
        unsafe {
            driver.on("clImportMemoryARM", |call| {
                match call.properties(2)[..] {
                    [[0x40B2, 0x40B4], [0x40B5, 1], [0x41E3, 1]] => {}
                    [[0x40B2, 0x41E2], [0x41EF, 2], [0x41F0, 0]] => {}
                    ref other => panic!("{other:x?}"),
                }
                let [context, flags, _, _, bytes, status] = call.args[..] else {
                    unreachable!()
                };
                Some(real("clCreateBuffer", &[context, flags, bytes, 0, status]))
            });
            let dma_buf = |options| arm::import_dma_buf::<u8>(&context(), file.as_fd(), 1, options);
            let hardware =
                |options| arm::import_hardware_buffer::<u8>(&context(), handle, 1, options);
            hardware(options.plane(2).layer(0)).unwrap();
            assert_refused(
                dma_buf(options.plane(2)),
                ErrorKind::InvalidInput,
                &["planes"],
            );
            let consistent = options.consistent_with_host(true);
            assert_refused(
                hardware(consistent),
                ErrorKind::InvalidInput,
                &["`dma_buf`"],
            );

            let protected = consistent.protected(true);
            assert_refused(dma_buf(protected), ErrorKind::Unsupported, &["_protected"]);
            add_extensions(
                driver,
                "cl_arm_import_memory cl_arm_import_memory_dma_buf cl_arm_import_memory_protected",
            );
            assert_eq!(
                dma_buf(protected).unwrap().host_access(),
                HostAccess::NoAccess
            );
        }
    });
}

#[test]
fn a_context_says_whether_it_prefers_shared_direct3d_resources() {
    faked(|driver| {
        let refused = context().prefers_shared_d3d11_resources();
        assert_refused(refused, ErrorKind::Unsupported, &["cl_khr_d3d11_sharing"]);
        add_extensions(driver, "cl_khr_d3d10_sharing cl_khr_d3d11_sharing");
        // SAFETY: each answer is a `cl_bool`.
        unsafe {
            answer(driver, "clGetContextInfo", 0x402C, &[0u32]);
            answer(driver, "clGetContextInfo", 0x402D, &[1u32]);
        }
        let context = context();
        assert!(!context.prefers_shared_d3d10_resources().unwrap());
        assert!(context.prefers_shared_d3d11_resources().unwrap());
    });
}
