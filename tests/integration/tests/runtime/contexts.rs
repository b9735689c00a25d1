use std::ptr;
use std::sync::mpsc;
use std::time::Duration;

use cl_runtime::{
    Buffer, Context, ContextProperty, Device, DeviceType, ErrorKind, Event, MemoryInitialization,
    Partition, Platform, Queue, Version,
};
use cl_tests::{assert_refused, context, device, require};

#[test]
fn a_context_describes_itself() {
    let (device, context) = (device(), context());
    assert_eq!(context.devices(), std::slice::from_ref(&device));
    assert_eq!(
        (context.device(), context.platform()),
        (&device, device.platform())
    );
    assert_eq!(
        context.properties().unwrap(),
        [ContextProperty::Platform(*device.platform())]
    );
    assert_eq!(context.svm_capabilities(), device.svm_capabilities());
    assert_eq!(context.reference_count().unwrap(), 1);
    assert_eq!(
        context
            .raw_info(opencl3::context::context::CL_CONTEXT_NUM_DEVICES)
            .unwrap(),
        1u32.to_ne_bytes()
    );
    assert!(format!("{context:?}").contains(device.name()));
    assert!(context == context.clone() && context != cl_tests::context());
}

#[test]
fn devices_are_chosen_by_type_or_platform() {
    let device = device();
    assert!(
        Context::from_type(device.device_type())
            .unwrap()
            .devices()
            .iter()
            .all(|ours| ours.device_type() == device.device_type())
    );
    assert_eq!(
        Context::builder()
            .platform(device.platform())
            .build()
            .unwrap()
            .devices(),
        device.platform().devices().unwrap()
    );
    assert_eq!(
        Context::from_devices(&[device.clone(), device.clone()])
            .unwrap()
            .devices()
            .len(),
        1
    );
    assert_refused(
        Context::from_type(DeviceType::Custom),
        ErrorKind::NoDevice,
        &["custom", device.name()],
    );
    let none = Context::builder()
        .platform(device.platform())
        .device_type(DeviceType::Custom)
        .build();
    assert_refused(none, ErrorKind::NoDevice, &[device.name()]);
    assert_refused(
        Context::from_devices(&[]),
        ErrorKind::NoDevice,
        &["at least one"],
    );
}

#[test]
fn a_context_keeps_its_sub_devices_alive() {
    require!(device().max_sub_devices() >= 2, "sub-devices");
    let context =
        Context::from_devices(&device().partition(Partition::Counts(&[1, 1])).unwrap()).unwrap();
    assert_eq!(context.devices().len(), 2);
    let queue = Queue::builder(&context)
        .device(&context.devices()[1])
        .build()
        .unwrap();
    drop(context);
    assert_eq!(queue.device(), &queue.context().devices()[1]);
    assert_eq!(
        queue.download(&queue.zeros::<u8>(2).unwrap()).unwrap(),
        [0, 0]
    );
}

#[test]
fn user_sync_is_a_property() {
    require!(
        !cl_tests::is_nvidia(),
        "a driver that takes the user sync property"
    );
    let context = Context::builder()
        .devices(&[device()])
        .user_sync(false)
        .user_sync(true)
        .build()
        .unwrap();
    assert_eq!(
        context.properties().unwrap()[1..],
        [ContextProperty::UserSync(true)]
    );
}

#[test]
fn a_property_names_the_extension_that_it_lacks() {
    let start = || Context::builder().devices(&[device()]);
    let builders = [
        (
            "cl_khr_initialize_memory",
            start().initialize_memory(MemoryInitialization::LOCAL),
        ),
        ("cl_khr_terminate_context", start().terminable(true)),
        // SAFETY: the builder is used only where the extension is missing, so no driver sees the handle.
        ("cl_khr_gl_sharing", unsafe {
            start().property(ContextProperty::GlContext(ptr::null_mut()))
        }),
        // SAFETY: as above.
        ("cl_khr_d3d11_sharing", unsafe {
            start().property(ContextProperty::D3d11Device(ptr::null_mut()))
        }),
    ];
    for (extension, builder) in builders
        .into_iter()
        .filter(|(extension, _)| !device().has_extension(extension))
    {
        assert_refused(builder.build(), ErrorKind::Unsupported, &[extension]);
    }
}

#[test]
fn the_error_callback_gets_the_drivers_message() {
    let platform = *device().platform();
    require!(
        platform.name() == "Oclgrind",
        "a driver that reports errors by callback"
    );
    let (sender, messages) = mpsc::channel();
    let context = Context::builder()
        .devices(&[device()])
        .on_error(move |message| drop(sender.send(message.to_owned())))
        .build()
        .unwrap();
    let program =
        cl_runtime::Program::from_source(&context, "kernel void k() {}", &Default::default())
            .unwrap();
    let queue = Queue::new(&context).unwrap();
    let kernel = opencl3::kernel::Kernel::new(
        opencl3::kernel::create_kernel(program.as_raw(), c"k").unwrap(),
    );
    // SAFETY: the handles are live, and the kernel does nothing. Its group is too large on purpose.
    let launched = unsafe {
        let size = [1 << 20];
        opencl3::command_queue::enqueue_nd_range_kernel(
            queue.as_raw(),
            kernel.get(),
            1,
            ptr::null(),
            size.as_ptr(),
            size.as_ptr(),
            0,
            ptr::null(),
        )
    };
    assert!(launched.is_err());
    assert!(
        messages
            .recv_timeout(Duration::from_secs(30))
            .unwrap()
            .contains("CL_INVALID_WORK")
    );
}

#[test]
fn the_destructor_callback_runs_after_the_last_child_is_gone() {
    require!(device().version() >= Version::new(3, 0), "OpenCL 3.0");
    let (sender, destroyed) = mpsc::channel();
    let context = context();
    context
        .on_destroy(move || sender.send(()).unwrap())
        .unwrap();
    let queue = Queue::new(&context).unwrap();
    let buffer = queue.zeros::<u8>(100).unwrap();
    drop((context, queue));
    assert!(destroyed.try_recv().is_err());
    assert_eq!(
        Queue::new(buffer.context())
            .unwrap()
            .download(&buffer)
            .unwrap(),
        [0; 100]
    );
    drop(buffer);
    destroyed.recv_timeout(Duration::from_secs(30)).unwrap();
}

#[test]
fn an_old_driver_refuses_a_destructor_callback() {
    require!(
        device().version() < Version::new(3, 0),
        "a driver older than OpenCL 3.0"
    );
    assert_refused(
        context().on_destroy(|| ()),
        ErrorKind::Unsupported,
        &["needs OpenCL 3.0"],
    );
}

#[test]
fn our_own_handles_can_be_adopted() {
    let queue = cl_tests::queue();
    let buffer = queue.upload(&[1u32, 2]).unwrap();
    let marker = queue.marker().unwrap();
    // SAFETY: each handle is live, and only one in-order queue uses the buffer.
    unsafe {
        assert_eq!(
            &Platform::from_raw(queue.context().platform().as_raw()).unwrap(),
            queue.context().platform()
        );
        assert_eq!(
            &Context::from_raw(queue.context().as_raw()).unwrap(),
            queue.context()
        );
        Event::from_raw(marker.as_raw()).unwrap().wait().unwrap();
        let same_queue = Queue::from_raw(queue.as_raw()).unwrap();
        let same_buffer = Buffer::<u32>::from_raw(buffer.as_raw()).unwrap();
        assert_refused(
            Buffer::<[u8; 3]>::from_raw(buffer.as_raw()),
            ErrorKind::LengthMismatch,
            &["8 bytes"],
        );
        assert_eq!(same_queue, queue);
        drop((queue, buffer));
        assert_eq!(same_queue.download(&same_buffer).unwrap(), [1, 2]);
    }
}

#[test]
fn null_handles_are_refused() {
    let null = ptr::null_mut();
    // SAFETY: each function accepts null.
    let results = unsafe {
        [
            Platform::from_raw(null).map(drop),
            Device::from_raw(null).map(drop),
            Context::from_raw(null).map(drop),
            Queue::from_raw(null).map(drop),
            Event::from_raw(null).map(drop),
            Buffer::<u8>::from_raw(null).map(drop),
        ]
    };
    for result in results {
        assert_refused(result, ErrorKind::InvalidInput, &["null"]);
    }
}

#[test]
fn handles_are_send_and_sync() {
    fn shareable<T: Send + Sync + ?Sized>() {}
    shareable::<(
        Platform,
        Device,
        Context,
        Queue,
        Event,
        cl_runtime::UserEvent,
        cl_runtime::DeviceQueue,
    )>();
    shareable::<(
        Buffer<f32>,
        cl_runtime::ViewMut<'_, f32>,
        cl_runtime::Program,
        cl_runtime::Error,
    )>();
    shareable::<cl_runtime::Slice<f32>>();
}
