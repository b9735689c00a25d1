//! Each driver gets the workarounds for its own faults, and options that exist.

use std::sync::Mutex;

use cl_runtime::{ErrorKind, Image1dBuffer, Image2d, ImageFormat, Program, Version, kernels};
use cl_tests::{assert_refused, queue, require};
use opencl_sys as sys;

use crate::harness::{answer, arguments_of, faked};

const FORMAT: ImageFormat = ImageFormat::RGBA_UINT8;

#[test]
fn only_an_old_pocl_reaches_an_image_through_its_buffer() {
    faked(|driver| {
        let queue = queue();
        require!(queue.device().has_images(), "images");
        let mut image = Image1dBuffer::zeros(queue.context(), FORMAT, 4).unwrap();
        let mut buffer = queue.zeros::<u32>(4).unwrap();
        let calls = driver.record(|| {
            queue
                .fill_image(&mut image.view_mut(1, 2).unwrap(), [1; 4])
                .unwrap();
            queue.copy_image_to_buffer(&mut buffer, &image).unwrap();
        });
        let version = queue.context().platform().version_text();
        let is_old = (1..7).any(|release| version.contains(&format!("PoCL {release}.")));
        assert_eq!(
            !arguments_of(&calls, "clEnqueueCopyBuffer").is_empty(),
            is_old
        );
        assert_eq!(
            queue.download(&buffer).unwrap(),
            [0, 0x0101_0101, 0x0101_0101, 0]
        );
    });
}

#[test]
fn rusticl_copies_an_image_only_to_the_start_of_a_buffer() {
    faked(|driver| {
        // SAFETY: a platform can have any name. The scaled offset stays within the buffer below.
        unsafe {
            answer(
                driver,
                "clGetPlatformInfo",
                sys::CL_PLATFORM_NAME,
                b"rusticl\0",
            );
            driver.on("clEnqueueCopyImageToBuffer", |call| {
                Some(call.forward_with(&[(5, 4 * call.args[5])]))
            });
        }
        let context = cl_runtime::Context::new().unwrap();
        require!(context.device().has_images(), "images");
        let queue = cl_runtime::Queue::new(&context).unwrap();
        let image = Image2d::upload(&context, FORMAT, [1, 2], &[5_u32, 6]).unwrap();
        let mut buffer = queue.zeros::<u32>(6).unwrap();
        queue
            .copy_image_to_buffer(&mut buffer.view_mut(1..3).unwrap(), &image)
            .unwrap();
        assert_eq!(queue.download(&buffer).unwrap(), [0, 5, 6, 0, 0, 0]);
    });
}

#[kernels(std = "CL1.0")]
mod oldest {
    pub const SOURCE: &str =
        "kernel void version(global int *out) { *out = __OPENCL_C_VERSION__; }";
}

#[test]
fn a_language_version_is_one_that_drivers_can_be_asked_for() {
    static OPTIONS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    faked(|driver| {
        // SAFETY: this argument is the options.
        unsafe {
            driver.on("clBuildProgram", |call| {
                OPTIONS.lock().unwrap().push(call.text(3));
                None
            });
        }
        let queue = queue();
        let program = oldest::build(queue.context()).unwrap();
        let builder = Program::builder(queue.context()).source(oldest::SOURCE);
        builder
            .clone()
            .language(Version::new(1, 0))
            .build()
            .unwrap();
        let options = std::mem::take(&mut *OPTIONS.lock().unwrap());
        assert!(
            options.len() == 2 && options.iter().all(|each| each.contains("-cl-std=CL1.1")),
            "{options:?}"
        );

        let mut out = queue.zeros(1).unwrap();
        program.version(&mut out).launch(&queue, 1).unwrap();
        assert_eq!(queue.download(&out).unwrap(), [110]);
        assert_refused(
            builder.language(Version::new(2, 1)).build(),
            ErrorKind::InvalidInput,
            &["no OpenCL C 2.1"],
        );
    });
}

#[test]
fn nvidia_fills_nothing_past_a_gibibyte() {
    faked(|driver| {
        const GIB: usize = 1 << 30;
        // SAFETY: a platform can have any name.
        unsafe {
            answer(
                driver,
                "clGetPlatformInfo",
                sys::CL_PLATFORM_NAME,
                b"NVIDIA CUDA\0",
            )
        };
        let queue = cl_runtime::Queue::new(&cl_runtime::Context::new().unwrap()).unwrap();
        let has_room = queue.device().max_allocation() > GIB as u64;
        require!(has_room, "a buffer of over 1 GiB");
        let calls = driver.record(|| {
            let mut bytes = queue.zeros::<u8>(GIB + 3).unwrap();
            queue
                .fill(&mut bytes.view_mut(GIB + 1..).unwrap(), 7)
                .unwrap();
            assert_eq!(
                queue.download(&bytes.view(GIB - 1..).unwrap()).unwrap(),
                [0, 0, 7, 7]
            );
        });
        assert_eq!(arguments_of(&calls, "clEnqueueFillBuffer").len(), 0);
    });
}

#[test]
fn link_options_reach_a_driver_that_is_not_known_to_reject_them() {
    static GIVEN: Mutex<Vec<String>> = Mutex::new(Vec::new());
    faked(|driver| {
        // SAFETY: a platform can have any name, and a link needs no options.
        unsafe {
            answer(
                driver,
                "clGetPlatformInfo",
                sys::CL_PLATFORM_NAME,
                b"Other\0",
            );
            driver.on("clLinkProgram", |call| {
                GIVEN.lock().unwrap().push(call.text(3));
                Some(call.forward_with(&[(3, 0)]))
            });
        }
        let builder = Program::builder(&cl_runtime::Context::new().unwrap());
        let part = builder.source("kernel void k(int a) {}").compile().unwrap();
        let options = cl_runtime::BuildOptions::new()
            .no_signed_zeros()
            .finite_math();
        Program::link_with(&[&part], &options).unwrap();
        assert_eq!(*GIVEN.lock().unwrap(), ["-cl-finite-math-only"]);
    });
}
