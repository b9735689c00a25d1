//! Sharing with OpenGL, against a stand-in whose objects are plain buffers and images.

use std::ptr::without_provenance_mut;
use std::sync::Mutex;

use cl_fake_driver::{Call, Driver, real};
use cl_runtime::gl::{self, Shared, TextureTarget};
use cl_runtime::{
    Buffer, Context, ContextProperty, ErrorKind, Image2d, Image3d, KernelAccess, Queue,
};
use cl_tests::{assert_refused, device, require};
use opencl_sys as sys;

use crate::harness::{
    accept_context_properties, add_extensions, arguments_of, fail_each_call, faked,
};
use crate::workflows::IN_DROP;

const ANY: KernelAccess = KernelAccess::ReadWrite;
const GL_CONTEXT: ContextProperty = ContextProperty::GlContext(without_provenance_mut(0x61));

/// A change of hands: the function, its objects, and the events that it waited for.
type Handover = (&'static str, Vec<usize>, Vec<usize>);
static HANDOVERS: Mutex<Vec<Handover>> = Mutex::new(Vec::new());

/// A context that shares with an OpenGL whose buffers have 16 bytes and whose images are 4 by 2.
fn gl_context(driver: Driver) -> Context {
    add_extensions(driver, "cl_khr_gl_sharing cl_khr_gl_event cl_khr_egl_event");
    sharing_context(driver, GL_CONTEXT)
}

/// The same through any `property`, whose extension the device must list.
fn sharing_context(driver: Driver, property: ContextProperty) -> Context {
    accept_context_properties(driver);
    // SAFETY: each hook passes the runtime's own arguments to a real call of the same kind, and the
    // fake driver follows no handle of OpenGL's.
    unsafe {
        driver.on("clCreateFromGLBuffer", |call| {
            Some(real(
                "clCreateBuffer",
                &[call.args[0], call.args[1], 16, 0, call.args[3]],
            ))
        });
        for function in ["clCreateFromGLTexture", "clCreateFromGLRenderbuffer"] {
            driver.on(function, |call| Some(image(call)));
        }
        for function in ["clEnqueueAcquireGLObjects", "clEnqueueReleaseGLObjects"] {
            driver.on(function, move |call| {
                let &[queue, count, _, wait_count, waits, event] = call.args else {
                    unreachable!()
                };
                HANDOVERS.lock().unwrap().push((
                    function,
                    call.list(2, count),
                    call.list(4, wait_count),
                ));
                Some(real(
                    "clEnqueueMarkerWithWaitList",
                    &[queue, wait_count, waits, event],
                ))
            });
        }
        for function in ["clCreateEventFromGLsyncKHR", "clCreateEventFromEGLSyncKHR"] {
            driver.on(function, |call| {
                let event = real("clCreateUserEvent", &[call.args[0], 0]);
                Some(call.create(event, real("clSetUserEventStatus", &[event, 0]) as i32))
            });
        }
        Context::builder()
            .devices(&[device()])
            .property(property)
            .build()
            .unwrap()
    }
}

/// # Safety
///
/// The call's first arguments must be a context and flags.
unsafe fn image(call: &Call<'_>) -> usize {
    let format = [sys::CL_RGBA, sys::CL_FLOAT];
    let description = [sys::CL_MEM_OBJECT_IMAGE2D as usize, 4, 2, 0, 0, 0, 0, 0, 0];
    let (format, description) = (
        format.as_ptr().expose_provenance(),
        description.as_ptr().expose_provenance(),
    );
    // SAFETY: the two arrays are laid out as a `cl_image_format` and a `cl_image_desc`.
    call.create(
        unsafe {
            real(
                "clCreateImage",
                &[call.args[0], call.args[1], format, description, 0, 0],
            )
        },
        0,
    )
}

fn handovers() -> Vec<Handover> {
    std::mem::take(&mut HANDOVERS.lock().unwrap())
}

#[test]
fn a_buffer_is_used_between_acquire_and_release() {
    faked(|driver| {
        let context = gl_context(driver);
        let (queue, other) = (Queue::new(&context).unwrap(), Queue::new(&context).unwrap());
        // SAFETY: there is no OpenGL to disturb the object.
        let calls = driver.record(|| unsafe {
            let mut shared = Shared::<Buffer<u32>>::buffer(&context, 7, ANY).unwrap();
            let (raw, fence) = (
                shared.as_raw().addr(),
                gl::event_from_sync(&context, without_provenance_mut(0x51)).unwrap(),
            );
            let mut acquired = shared
                .acquire(&queue, std::slice::from_ref(&fence))
                .unwrap();
            assert_eq!(
                handovers(),
                [(
                    "clEnqueueAcquireGLObjects",
                    vec![raw],
                    vec![fence.as_raw().addr()]
                )]
            );

            other.fill(&mut acquired, 9).unwrap();
            acquired.release().unwrap().wait().unwrap();
            let [(function, objects, waits)] = &handovers()[..] else {
                panic!("expected one release")
            };
            assert_eq!(
                (*function, objects),
                ("clEnqueueReleaseGLObjects", &vec![raw])
            );
            assert!(
                !waits.is_empty(),
                "the release must wait for the other queue"
            );

            assert_eq!(
                queue
                    .download(&shared.acquire(&queue, &[]).unwrap())
                    .unwrap(),
                [9; 4]
            );
            let functions: Vec<_> = handovers().iter().map(|handover| handover.0).collect();
            assert_eq!(
                functions,
                ["clEnqueueAcquireGLObjects", "clEnqueueReleaseGLObjects"]
            );
            assert_eq!(shared.name(), 7);
        });
        assert_eq!(
            arguments_of(&calls, "clCreateFromGLBuffer")[0][..3],
            [context.as_raw().addr(), 1, 7]
        );
        assert_eq!(
            arguments_of(&calls, "clCreateEventFromGLsyncKHR")[0][..2],
            [context.as_raw().addr(), 0x51]
        );
    });
}

#[test]
fn textures_and_renderbuffers_are_images() {
    faked(|driver| {
        let context = gl_context(driver);
        require!(context.device().has_images(), "images");
        let (queue, raw) = (Queue::new(&context).unwrap(), context.as_raw().addr());
        // SAFETY: there is no OpenGL to disturb the objects.
        let calls = driver.record(|| unsafe {
            let target = TextureTarget::CubeMapNegativeY;
            let mut texture =
                Shared::<Image2d>::texture(&context, target, 8, 2, KernelAccess::ReadOnly).unwrap();
            let mut renderbuffer = Shared::renderbuffer(&context, 9, ANY).unwrap();
            let (mut from, mut to) = (
                texture.acquire(&queue, &[]).unwrap(),
                renderbuffer.acquire(&queue, &[]).unwrap(),
            );
            queue.fill_image(&mut from, [0.5f32; 4]).unwrap();
            queue.copy_image(&mut to, &from).unwrap();
            assert_eq!(
                (to.size(), queue.download_image::<f32>(&to).unwrap()),
                ([4, 2], vec![0.5; 32])
            );

            let mismatch = Shared::<Image3d>::texture(&context, target, 8, 0, ANY);
            assert_refused(
                mismatch,
                ErrorKind::InvalidInput,
                &["gives an `image2d_t`, not an `image3d_t`"],
            );
        });
        assert_eq!(
            arguments_of(&calls, "clCreateFromGLTexture")[0][..5],
            [raw, 4, 0x8518, 2, 8]
        );
        assert_eq!(
            arguments_of(&calls, "clCreateFromGLRenderbuffer")[0][..3],
            [raw, 1, 9]
        );
        assert_eq!(handovers().len(), 4);
    });
}

#[test]
fn what_cannot_be_shared_is_refused() {
    faked(|driver| {
        let context = gl_context(driver);
        // SAFETY: there is no OpenGL to disturb the objects.
        unsafe {
            assert_refused(
                Shared::<Buffer<[u8; 3]>>::buffer(&context, 7, ANY),
                ErrorKind::LengthMismatch,
                &["16 bytes"],
            );
            assert_refused(
                gl::event_from_sync(&context, std::ptr::null_mut()),
                ErrorKind::InvalidInput,
                &["null"],
            );
            let mut shared = Shared::<Buffer<u8>>::buffer(&context, 7, ANY).unwrap();
            let plain = cl_tests::queue();
            assert_refused(
                shared.acquire(&plain, &[]),
                ErrorKind::WrongContext,
                &["another context"],
            );
            assert_refused(
                Shared::<Buffer<u8>>::buffer(plain.context(), 7, ANY),
                ErrorKind::InvalidInput,
                &["GlContext"],
            );
        }
        assert_eq!(handovers(), []);
    });
}

#[test]
fn the_devices_of_an_opengl_context_are_found() {
    faked(|driver| {
        add_extensions(driver, "cl_khr_gl_sharing");
        let device = device();
        let (platform, raw) = (device.platform().as_raw().addr(), device.as_raw().addr());
        let properties = [
            GL_CONTEXT,
            ContextProperty::EglDisplay(without_provenance_mut(0x62)),
        ];
        // SAFETY: the runtime passes a list of properties, and the fake driver follows no handle in it.
        unsafe {
            driver.on("clGetGLContextInfoKHR", move |call| {
                assert_eq!(
                    call.properties(0),
                    [[0x1084, platform], [0x2008, 0x61], [0x2009, 0x62]]
                );
                Some(call.answer(&[raw]))
            });
            let calls = driver.record(|| {
                assert_eq!(
                    gl::current_device(device.platform(), &properties)
                        .unwrap()
                        .as_ref(),
                    Some(&device)
                );
                assert_eq!(
                    gl::devices(device.platform(), &properties).unwrap(),
                    std::slice::from_ref(&device)
                );
            });
            let keys: Vec<_> = arguments_of(&calls, "clGetGLContextInfoKHR")
                .iter()
                .map(|args| args[1])
                .collect();
            assert_eq!(keys, [0x2006, 0x2006, 0x2007, 0x2007]);
            driver.on("clGetGLContextInfoKHR", |call| {
                Some(call.answer(&[0_usize; 0]))
            });
            assert_eq!(
                gl::current_device(device.platform(), &properties).unwrap(),
                None
            );
        }
    });
}

#[test]
fn sharing_with_each_call_failed() {
    faked(|driver| {
        let context = gl_context(driver);
        let (sync, display) = (without_provenance_mut(0x51), without_provenance_mut(0x62));
        // SAFETY: there is no OpenGL to disturb the objects.
        let workflow = || unsafe {
            let queue = Queue::new(&context)?;
            let mut shared = Shared::<Buffer<u32>>::buffer(&context, 7, ANY)?;
            let mut acquired =
                shared.acquire(&queue, &[gl::event_from_egl_sync(&context, sync, display)?])?;
            queue.fill(&mut acquired, 9)?;
            assert_eq!(queue.download(&acquired)?, [9; 4]);
            acquired.release()?.wait()
        };
        let calls = driver.record(|| workflow().unwrap());
        assert_eq!(
            arguments_of(&calls, "clCreateEventFromEGLSyncKHR")[0][..3],
            [context.as_raw().addr(), 0x51, 0x62]
        );
        fail_each_call(driver, &[IN_DROP], workflow);
    });
}

#[test]
fn macos_shares_through_a_share_group() {
    faked(|driver| {
        add_extensions(driver, "cl_APPLE_gl_sharing");
        let (group, cgl) = (without_provenance_mut(0x71), without_provenance_mut(0x72));
        let context = sharing_context(driver, ContextProperty::AppleShareGroup(group));
        let (queue, own) = (
            Queue::new(&context).unwrap(),
            context.device().as_raw().addr(),
        );
        // SAFETY: the answers are lists of devices, and there is no OpenGL to disturb the buffer.
        unsafe {
            driver.on("clGetGLContextInfoAPPLE", move |call| {
                assert_eq!(call.args[1], 0x72);
                Some(match call.key() {
                    0x1000_0002 => call.answer(&[0x99_usize]),
                    0x1000_0003 => call.answer(&[0x99, own]),
                    other => panic!("{other:x}"),
                })
            });
            assert_eq!(gl::apple::current_device(&context, cgl).unwrap(), None);
            assert_eq!(
                gl::apple::devices(&context, cgl).unwrap(),
                context.devices()
            );

            let mut shared = Shared::<Buffer<u32>>::buffer(&context, 7, ANY).unwrap();
            let mut acquired = shared.acquire(&queue, &[]).unwrap();
            queue.fill(&mut acquired, 9).unwrap();
            assert_eq!(queue.download(&acquired).unwrap(), [9; 4]);
        }
        let properties = context.raw_info(sys::CL_CONTEXT_PROPERTIES).unwrap();
        let properties: Vec<usize> = bytemuck::pod_collect_to_vec(&properties);
        assert_eq!(properties[2..], [0x1000_0000, 0x71, 0]);
    });
}
