//! The typed conversions to and from `opencl3`. Each side's handle must outlive the other's.

use std::ptr::without_provenance_mut;

use cl_runtime::{
    Buffer, BuildOptions, Context, Device, ErrorKind, Event, Image2d, Image3d, ImageFormat, Kernel,
    Partition, Platform, Program, Queue, Result, Sampler,
};
use cl_tests::{assert_refused, device, queue, require};
use opencl3::kernel::ExecuteKernel;

const SCALE: &str = "kernel void scale(global int *x) { x[get_global_id(0)] *= FACTOR; }";

fn build(context: &Context) -> Result<Program> {
    let options = BuildOptions::new().mad();
    (Program::builder(context)
        .define("FACTOR", 3)
        .source(SCALE)
        .options(&options))
    .build()
}

#[test]
fn platforms_and_devices_come_back_as_they_were() -> Result<()> {
    let (device, platform) = (device(), *device().platform());
    assert_eq!(Platform::from_opencl3(&platform.to_opencl3())?, platform);
    assert_eq!(Device::from_opencl3(&device.to_opencl3())?, device);
    assert_eq!(device.to_opencl3().name().unwrap().trim(), device.name());
    Ok(())
}

#[test]
fn an_id_that_names_nothing_is_refused_and_not_followed() {
    let wild = without_provenance_mut(0x10);
    let platform = Platform::from_opencl3(&opencl3::platform::Platform::new(wild));
    assert_refused(platform, ErrorKind::InvalidInput, &["0x10"]);
    let device = Device::from_opencl3(&opencl3::device::Device::new(wild));
    assert_refused(device, ErrorKind::InvalidInput, &["0x10"]);
}

#[test]
fn a_sub_device_is_taken_from_its_owner() -> Result<()> {
    let parts = device().partition(Partition::Equally(1));
    require!(parts.is_ok(), "sub-devices", Ok(()));
    let theirs = opencl3::device::SubDevice::new(parts?[0].retain_raw()?);
    let refused = Device::from_opencl3(&opencl3::device::Device::new(theirs.id()));
    assert_refused(
        refused,
        ErrorKind::InvalidInput,
        &["from_opencl3_sub_device"],
    );
    let part = Device::from_opencl3_sub_device(&theirs)?;
    drop(theirs);
    assert_eq!((part.parent(), part.compute_units()), (Some(&device()), 1));
    Queue::new(&Context::from_device(&part)?)?.finish()?;
    Ok(())
}

#[test]
fn opencl3_launches_with_our_objects() -> Result<()> {
    let queue = queue();
    let (program, x) = (build(queue.context())?, queue.upload(&[1, 2])?);
    let rebuilt = opencl3::kernel::Kernel::create(&program.to_opencl3()?, "scale").unwrap();
    let kernels = [program.kernel("scale")?.to_opencl3()?, rebuilt];
    let (their_queue, their_x) = (queue.to_opencl3()?, x.to_opencl3()?);
    drop(program);
    for kernel in &kernels {
        let mut launch = ExecuteKernel::new(kernel);
        // SAFETY: each work-item scales one element, on the one queue that both libraries use.
        unsafe {
            let launch = launch.set_arg(&their_x).set_global_work_size(2);
            Event::from_opencl3(&launch.enqueue_nd_range(&their_queue).unwrap())?.wait()?;
        }
    }
    drop((their_queue, their_x));
    assert_eq!(queue.download(&x)?, [9, 18]);
    queue.marker()?.to_opencl3()?.wait().unwrap();
    assert_refused(
        queue.zeros::<i32>(0)?.to_opencl3(),
        ErrorKind::InvalidInput,
        &["empty"],
    );
    Ok(())
}

#[test]
fn a_program_without_source_is_built_from_its_binary() -> Result<()> {
    let context = cl_tests::context();
    let binary = build(&context)?.binary(context.device())?;
    // SAFETY: the driver has just made the binary.
    let loaded = unsafe {
        Program::from_binaries(
            &context,
            &[(context.device(), &binary)],
            &BuildOptions::new(),
        )
    }?;
    assert_eq!(loaded.to_opencl3()?.kernel_names(), "scale");
    Ok(())
}

#[test]
fn we_launch_with_theirs() -> Result<()> {
    let first = queue();
    let (their_context, their_queue) = (first.context().to_opencl3()?, first.to_opencl3()?);
    let their_x = first.upload(&[1, 2])?.to_opencl3()?;
    drop(first);
    let their_program = opencl3::program::Program::create_and_build_from_source(
        &their_context,
        SCALE,
        "-D FACTOR=2",
    )
    .unwrap();
    let their_kernel = opencl3::kernel::Kernel::create(&their_program, "scale").unwrap();

    let queue = Queue::from_opencl3(&their_queue)?;
    assert_eq!(*queue.context(), Context::from_opencl3(&their_context)?);
    // SAFETY: nothing else uses the buffer.
    let mut x = unsafe { Buffer::from_opencl3(&their_x) }?;
    let of_program = Program::from_opencl3(their_program)?.kernel("scale")?;
    drop((their_context, their_queue, their_x));
    for mut kernel in [Kernel::from_opencl3(their_kernel)?, of_program] {
        kernel.set_arg(0, &mut x)?;
        // SAFETY: each work-item scales one element.
        unsafe { kernel.launch_unchecked(&queue, 2) }?;
    }
    assert_eq!(queue.download(&x)?, [4, 8]);
    Ok(())
}

#[test]
fn an_image_keeps_its_kind_and_its_pixels() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let ours = Image2d::upload(
        queue.context(),
        ImageFormat::R_FLOAT,
        [2, 1],
        &[1.0f32, 2.0],
    );
    let theirs = ours?.to_opencl3()?;
    // SAFETY: nothing else uses the image.
    let (image, other) = unsafe {
        (
            Image2d::from_opencl3(&theirs)?,
            Image3d::from_opencl3(&theirs),
        )
    };
    drop(theirs);
    assert_eq!(queue.download_image::<f32>(&image)?, [1.0, 2.0]);
    assert_refused(other, ErrorKind::InvalidInput, &["image3d_t"]);

    let sampler = Sampler::builder(queue.context()).normalized(true).build()?;
    assert_eq!(
        Sampler::from_opencl3(&sampler.to_opencl3()?)?.as_raw(),
        sampler.as_raw()
    );
    Ok(())
}

#[test]
fn a_queue_of_ours_comes_back_with_its_faults() -> Result<()> {
    let queue = queue();
    let again = Queue::from_opencl3(&queue.to_opencl3()?)?;
    let source = "kernel void k(global int *x) { x[x[0]] = 1; }";
    let program = Program::builder(queue.context()).source(source).build()?;
    let mut x = queue.upload(&[100])?;
    program.kernel("k")?.set_arg(0, &mut x)?.launch(&again, 1)?;
    assert_refused(queue.finish(), ErrorKind::OutOfBounds, &["`x[100]`"]);
    Ok(())
}

#[test]
fn a_program_that_the_other_side_cannot_use_is_refused() -> Result<()> {
    let context = cl_tests::context();
    let bare = Program::builder(&context)
        .source("int f(void) { return 1; }")
        .build()?;
    assert_refused(bare.to_opencl3(), ErrorKind::Unsupported, &["no kernel"]);

    let theirs = context.to_opencl3()?;
    let mut part = opencl3::program::Program::create_from_source(&theirs, SCALE).unwrap();
    part.compile(theirs.devices(), "-D FACTOR=2", &[], &[])
        .unwrap();
    assert_refused(
        Program::from_opencl3(part),
        ErrorKind::InvalidInput,
        &["not linked"],
    );
    Ok(())
}
