//! Each workflow with every one of its calls failed in turn.

use std::sync::mpsc;

use cl_fake_driver::Outage;
use cl_runtime::{
    AlignedBox, Buffer, Context, Device, DeviceQueue, Grid, Image1dBuffer, Image2d, ImageFormat,
    Partition, Pipe, Platform, Queue, Sampler, Svm, SvmKind, UserEvent,
};
use cl_tests::{device, require};

use crate::harness::{fail_each_call, fail_each_call_with, faked};

/// Dropping a queue finishes it, and has nobody to tell if that fails.
pub const IN_DROP: &str = "clFinish";

/// The calls that dropping an out-of-order queue makes. On Intel's runtime it waits for a marker.
pub fn in_drop_out_of_order() -> &'static [&'static str] {
    match device().platform().name().contains("Intel") {
        true => &[
            IN_DROP,
            "clEnqueueMarkerWithWaitList",
            "clFlush",
            "clGetEventInfo",
            "clWaitForEvents",
        ],
        false => &[IN_DROP],
    }
}

/// [`fail_each_call`] for a workflow on a queue of a new context.
fn on_a_queue(survivable: &[&str], workflow: impl Fn(&Queue) -> cl_runtime::Result<()>) {
    on_a_queue_with(&[Outage::Once, Outage::ForGood], survivable, workflow);
}

fn on_a_queue_with(
    outages: &[Outage],
    survivable: &[&str],
    workflow: impl Fn(&Queue) -> cl_runtime::Result<()>,
) {
    faked(|driver| {
        // PoCL shuts down with its last context, which is slow.
        let kept = cl_tests::context();
        fail_each_call_with(outages, driver, &[survivable, &[IN_DROP]].concat(), || {
            workflow(&Queue::new(&Context::from_device(kept.device())?)?)
        });
    });
}

/// Whether to skip the test. Only its own process asks, as the outer one must leave OpenCL alone.
fn lacks(capability: &str, is_present: fn(&Device) -> bool) -> bool {
    cl_tests::is_rerun() && {
        cl_fake_driver::Driver::connect();
        !cl_tests::has(is_present(&device()), capability)
    }
}

#[test]
fn listing_devices() {
    faked(|driver| {
        fail_each_call(driver, &[], || {
            let platform = Platform::all()?.remove(0);
            platform.host_timer_resolution()?;
            assert!(!platform.devices()?.is_empty());
            Ok(())
        });
    });
}

#[test]
fn partitioning_a_device() {
    faked(|driver| {
        let device = device();
        require!(device.max_sub_devices() >= 2, "sub-devices");
        fail_each_call(driver, &[], || {
            let parts = device.partition(Partition::Counts(&[1, 1]))?;
            assert_eq!(parts[1].compute_units(), 1);
            Ok(())
        });
    });
}

#[test]
fn contexts_and_adopted_handles() {
    on_a_queue(&[], |queue| {
        let context = queue.context();
        assert_eq!(context.properties()?.len(), 1);
        let (buffer, marker) = (queue.upload(&[1, 2])?, queue.marker()?);
        // SAFETY: each handle is kept alive by its owner, and the memory is only read.
        let (queue, buffer, marker, device) = unsafe {
            (
                Queue::from_raw(queue.as_raw())?,
                Buffer::<i32>::from_raw(buffer.as_raw())?,
                cl_runtime::Event::from_raw(marker.as_raw())?,
                Device::from_raw(context.device().as_raw())?,
            )
        };
        marker.wait()?;
        assert_eq!(queue.download(&buffer)?, [1, 2]);
        let watched = Context::builder()
            .devices(&[device])
            .on_error(|_| {})
            .build()?;
        if watched.device().version().major() >= 3 {
            watched.on_destroy(|| {})?;
        }
        Ok(())
    });
}

#[test]
fn queues() {
    on_a_queue(&[], |queue| {
        let context = queue.context();
        let profiled = Queue::builder(context).profiling(true).build()?;
        let marker = profiled.marker_after(&[queue.marker()?])?;
        queue.wait_for(std::slice::from_ref(&marker))?;
        queue.barrier()?;
        queue.flush()?;
        let times = marker.timestamps()?;
        assert!(times.queued <= times.end);
        if queue.device().max_device_queue_size() > 0 {
            assert!(DeviceQueue::new(context, queue.device(), None)?.size()? > 0);
        }
        Ok(())
    });
}

#[test]
fn futures_and_callbacks() {
    // Without the driver's callback an event is polled, and a poll that fails only wakes the task.
    on_a_queue(&["clSetEventCallback", "clGetEventInfo"], |queue| {
        let mut buffer = queue.zeros::<u32>(1 << 12)?;
        queue.fill(&mut buffer, 7)?;
        pollster::block_on(queue.marker()?)?;
        // Oclgrind is not thread-safe.
        if queue.device().platform().name() != "Oclgrind" {
            let (sender, receiver) = mpsc::channel();
            queue
                .marker()?
                .on_complete(move |outcome| sender.send(outcome).unwrap())?;
            receiver.recv().unwrap()?;
        }
        Ok(())
    });
}

#[test]
fn user_events() {
    // While a user event cannot be set, nothing may be released.
    // Dropped memory whose commands cannot be asked about is only kept from reuse, and a read is
    // tried again once the pool has been emptied.
    on_a_queue_with(
        &[Outage::Once],
        &["clFlush", "clEnqueueReadBuffer"],
        |queue| {
            let mut buffer = queue.upload(&[0, 0])?;
            let gate = UserEvent::new(queue.context())?;
            queue.wait_for(&[gate.event()])?;
            queue.copy(&mut buffer, &queue.upload(&[1, 2])?)?;
            gate.complete()?;
            assert_eq!(queue.download(&buffer)?, [1, 2]);
            Ok(())
        },
    );
}

#[test]
fn buffers() {
    // An allocation is tried again once the pool has been emptied.
    on_a_queue(&["clCreateBuffer"], |queue| {
        let mut target = queue.zeros::<[u32; 3]>(4)?;
        queue.fill(&mut target, [1, 2, 3])?;
        queue.copy(&mut *target.view_mut(1..2)?, &queue.upload(&[[4, 5, 6]])?)?;
        queue.write(&mut *target.view_mut(3..)?, &[[7, 8, 9]])?;
        assert_eq!(
            queue.download(&target)?,
            [[1, 2, 3], [4, 5, 6], [1, 2, 3], [7, 8, 9]]
        );
        drop(target);
        let mut reused = queue.zeros::<u32>(12)?;
        queue.write_rect(&mut reused, Grid::new(4), &[1, 2], Grid::new(1), [1, 2])?;
        assert_eq!(
            queue.download(&reused)?,
            [1, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0]
        );
        Ok(())
    });
}

#[test]
fn order_across_queues() {
    let workflow = |first: &Queue| {
        let out_of_order = first.device().has_out_of_order_queues();
        let second = Queue::builder(first.context())
            .out_of_order(out_of_order)
            .build()?;
        let (mut source, mut target) = (first.zeros::<u32>(1024)?, first.zeros::<u32>(1024)?);
        first.fill(&mut source, 1)?;
        second.copy(&mut target, &source)?;
        first.fill(&mut source, 2)?;
        assert_eq!(first.download(&target)?, [1; 1024]);
        assert_eq!(second.download(&source)?, [2; 1024]);
        Ok(())
    };
    faked(|driver| {
        let context = cl_tests::context();
        // There a read is waited for after it is enqueued, which `host_loans` tests with the driver lost.
        let outages: &[_] = match context.platform().name().contains("Intel") {
            true => &[Outage::Once, Outage::For(4)],
            false => &[Outage::Once, Outage::ForGood],
        };
        fail_each_call_with(outages, driver, in_drop_out_of_order(), || {
            workflow(&Queue::new(&Context::from_device(context.device())?)?)
        });
    });
}

#[test]
fn maps() {
    on_a_queue(&[], |queue| {
        let mut buffer = queue.upload(&[1, 2, 3])?;
        let mut mapped = queue.map_mut(&mut buffer)?;
        mapped[1] = 5;
        mapped.unmap()?;
        let mapped = queue.map(&buffer)?;
        assert_eq!(*mapped, [1, 5, 3]);
        mapped.unmap()
    });
}

#[test]
fn transfers_that_do_not_block() {
    on_a_queue(&["clSetEventCallback", "clGetEventInfo"], |queue| {
        let mut buffer = queue.zeros::<u32>(1024)?;
        let written = queue.write_async(&mut buffer, vec![3; 1024])?;
        assert_eq!(
            pollster::block_on(queue.download_async(&buffer)?)?,
            [3; 1024]
        );
        assert_eq!(written.wait()?, [3; 1024]);
        Ok(())
    });
}

#[test]
fn staged_transfers() {
    // Where pinned memory cannot be had, the driver does the transfer.
    let pinning = [
        "clCreateBuffer",
        "clEnqueueMapBuffer",
        "clWaitForEvents",
        "clGetEventInfo",
        "clEnqueueUnmapMemObject",
    ];
    let data = vec![9_u8; 4 << 20];
    // Memory that a lost device may still be using is never released.
    on_a_queue_with(&[Outage::Once], &pinning, |queue| {
        queue.context().set_transfer_threads(2);
        assert!(queue.download(&queue.upload(&data)?)? == data);
        Ok(())
    });
}

/// On other devices, a call that fails while host or shared memory is dropped leaks it on purpose.
fn is_cpu(device: &Device) -> bool {
    device.device_type() == cl_runtime::DeviceType::Cpu
}

#[test]
fn host_memory() {
    if lacks("a CPU", is_cpu) {
        return;
    }
    on_a_queue(&[], |queue| {
        let mut buffer =
            Buffer::builder(queue.context()).in_host_memory(AlignedBox::from_slice(&[1, 2])?)?;
        queue.fill(&mut *buffer.view_mut(1..)?, 7)?;
        assert_eq!(queue.download(&buffer)?, [1, 7]);
        Ok(())
    });
}

#[test]
fn shared_virtual_memory() {
    if lacks("SVM on a CPU", |device| {
        is_cpu(device) && !device.svm_capabilities().is_empty()
    }) {
        return;
    }
    // An allocation is tried again with the driver's own alignment.
    on_a_queue(&["clSVMAlloc"], |queue| {
        let mut memory = Svm::upload(queue, SvmKind::Coarse, &[1, 2])?;
        queue.fill(&mut *memory.view_mut(1..)?, 7)?;
        assert_eq!(queue.download(&memory)?, [1, 7]);
        Ok(())
    });
}

#[test]
fn images_and_samplers() {
    if lacks("images", Device::has_images) {
        return;
    }
    on_a_queue(&[], |queue| {
        let (context, format) = (queue.context(), ImageFormat::RGBA_FLOAT);
        let source = Image2d::upload(context, format, [2, 1], &[[1.0f32; 4], [2.0; 4]])?;
        let mut target = Image2d::zeros(context, format, [2, 1])?;
        queue.copy_image(&mut target, &source)?;
        queue.fill_image(&mut target.view_mut([0, 0], [1, 1])?, [3.0f32; 4])?;
        assert_eq!(
            queue.download_image::<[f32; 4]>(&target)?,
            [[3.0; 4], [2.0; 4]]
        );
        let mapped = queue.map_image::<f32>(&target)?;
        assert_eq!(mapped.row(0, 0).unwrap()[4], 2.0);
        mapped.unmap()?;
        assert_eq!(Image1dBuffer::zeros(context, format, 4)?.size(), 4);
        Sampler::new(context).map(drop)
    });
}

#[test]
fn pipes() {
    if lacks("pipes", Device::has_pipes) {
        return;
    }
    on_a_queue(&[], |queue| {
        assert_eq!(Pipe::<u32>::new(queue.context(), 8)?.capacity(), 8);
        Ok(())
    });
}

#[test]
fn image_commands_name_level_zero() {
    faked(|driver| {
        let queue = cl_tests::queue();
        require!(queue.device().has_images(), "images");
        let format = cl_runtime::ImageFormat::new(
            cl_runtime::ChannelOrder::Rgba,
            cl_runtime::ChannelType::Float,
        );
        let image = cl_runtime::Image3d::zeros(queue.context(), format, [5, 3, 2]).unwrap();
        // SAFETY: the hook only reads the origin, of which a driver reads four entries if the image has mipmaps.
        unsafe {
            driver.on("clEnqueueReadImage", |call| {
                assert_eq!(
                    std::ptr::with_exposed_provenance::<[usize; 4]>(call.args[3]).read(),
                    [0; 4]
                );
                None
            });
        }
        assert_eq!(queue.download_image::<f32>(&image).unwrap(), [0.0; 120]);
    });
}
