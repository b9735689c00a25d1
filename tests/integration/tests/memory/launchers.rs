//! Each kind of memory as an argument of generated launchers.

use cl_runtime::{
    Buffer, ChannelOrder, ChannelType, ErrorKind, Filter, Image1d, Image1dArray, Image1dBuffer,
    Image2d, Image2dArray, Image3d, ImageFormat, ImageKind, KernelAccess, Pipe, Queue, Result,
    Sampler, Svm, SvmKind, kernels,
};
use cl_tests::{assert_refused, queue, require};

use crate::support::counting;

#[kernels]
mod pictures {
    const SOURCE: &str = r#"
        kernel void halve(write_only image2d_t to, read_only image2d_t from, sampler_t sampler) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(to, at, read_imagef(from, sampler, convert_float2(2 * at + 1)));
        }

        kernel void gather(global uint *out, image1d_t a, image1d_buffer_t b, image1d_array_t c,
                           image2d_array_t d, image3d_t e) {
            out[0] = read_imageui(a, 3).x;
            out[1] = read_imageui(b, 4).x;
            out[2] = read_imageui(c, (int2)(1, 2)).x;
            out[3] = read_imageui(d, (int4)(0, 1, 1, 0)).x;
            out[4] = read_imageui(e, (int4)(1, 1, 1, 0)).x;
        }
    "#;
}

#[kernels]
mod linear {
    const SOURCE: &str = r#"
        kernel void add(global uint *to, global const uint *from) {
            to[get_global_id(0)] += from[get_global_id(0)];
        }
    "#;
}

#[kernels(std = "CL2.0")]
mod newer {
    const SOURCE: &str = r#"
        typedef struct { int key; float value; } Packet;

        kernel void produce(write_only pipe Packet out, int count) {
            for (int i = 0; i < count; i++) {
                Packet packet = { i, 0.5f * i };
                write_pipe(out, &packet);
            }
        }

        kernel void consume(global float *values, read_only pipe Packet in) {
            Packet packet;
            while (read_pipe(in, &packet) == 0) values[packet.key] += packet.value;
        }

        kernel void deepen(read_write image2d_t image, read_only image2d_depth_t depth) {
            int2 at = (int2)(get_global_id(0), 0);
            write_imagef(image, at, read_imagef(image, at) + read_imagef(depth, at));
        }
    "#;
}

#[test]
fn images_and_samplers() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let (context, format) = (queue.context(), ImageFormat::RGBA_FLOAT);
    let program = pictures::build(context)?;
    let pixels = [1.0f32, 3.0, 10.0, 20.0, 5.0, 7.0, 30.0, 40.0].map(|value| [value; 4]);
    let mut large = Image2d::builder(context, format, [4, 2])
        .kernel_access(KernelAccess::ReadOnly)
        .upload(&pixels)?;
    let mut small = Image2d::zeros(context, format, [2, 1])?;
    let blend = Sampler::builder(context).filter(Filter::Linear).build()?;
    // SAFETY: the range is the target's size, and the sampler clamps.
    unsafe {
        program
            .halve(&mut small, &large, &blend)
            .launch_unchecked(&queue, [2, 1])
    }?;
    assert_eq!(
        Queue::new(context)?.download_image::<[f32; 4]>(&small)?,
        [[4.0; 4], [25.0; 4]]
    );

    let foreign = Sampler::new(&cl_tests::context())?;
    // SAFETY: as above.
    unsafe {
        let read_only = program
            .halve(&mut large, &small, &blend)
            .launch_unchecked(&queue, [2, 1]);
        assert_refused(
            read_only,
            ErrorKind::InvalidArgument,
            &["`to`", "`halve`", "ReadOnly"],
        );
        let elsewhere = program
            .halve(&mut small, &large, &foreign)
            .launch_unchecked(&queue, [2, 1]);
        assert_refused(elsewhere, ErrorKind::WrongContext, &["`sampler`"]);
    }
    Ok(())
}

#[test]
fn the_other_kinds_of_image() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let (context, format) = (queue.context(), ImageFormat::RGBA_UINT8);
    let pixels: Vec<[u8; 4]> = (0..8).map(|value| [value; 4]).collect();
    let a = Image1d::upload(context, format, 8, &pixels)?;
    let b = Image1dBuffer::upload(context, format, 8, &pixels)?;
    let c = Image1dArray::upload(context, format, [2, 4], &pixels)?;
    let d = Image2dArray::upload(context, format, [2, 2, 2], &pixels)?;
    let e = Image3d::upload(context, format, [2, 2, 2], &pixels)?;
    let (program, mut out) = (pictures::build(context)?, queue.zeros(5)?);
    // SAFETY: `out` has five elements, and each pixel is within its image.
    unsafe {
        program
            .gather(&mut out, &a, &b, &c, &d, &e)
            .launch_unchecked(&queue, 1)
    }?;
    assert_eq!(queue.download(&out)?, [3, 4, 5, 6, 7]);
    Ok(())
}

#[test]
fn depth_and_read_write_images() -> Result<()> {
    let queue = queue();
    let (context, depth) = (
        queue.context(),
        ImageFormat::new(ChannelOrder::Depth, ChannelType::Float),
    );
    let has_depth = context
        .image_formats(ImageKind::Image2d, KernelAccess::ReadWrite)?
        .contains(&depth);
    require!(
        has_depth && queue.device().has_pipes(),
        "depth images and pipes",
        Ok(())
    );
    let mut image = Image2d::upload(context, ImageFormat::R_FLOAT, [2, 1], &[1.0f32, 2.0])?;
    let depth = Image2d::upload(context, depth, [2, 1], &[0.25f32, 0.5])?;
    // SAFETY: both images have two pixels of floats.
    unsafe {
        newer::build(context)?
            .deepen(&mut image, &depth)
            .launch_unchecked(&queue, 2)
    }?;
    assert_eq!(queue.download_image::<f32>(&image)?, [1.25, 2.5]);
    Ok(())
}

#[test]
fn a_pipe_carries_structs_between_queues() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_pipes(), "pipes", Ok(()));
    let (program, other) = (newer::build(queue.context())?, Queue::new(queue.context())?);
    let (mut pipe, mut values) = (Pipe::new(queue.context(), 8)?, queue.zeros(5)?);
    // SAFETY: every key is below five.
    unsafe {
        program.produce(&mut pipe, 5).launch_unchecked(&queue, 1)?;
        program
            .consume(&mut values, &mut pipe)
            .launch_unchecked(&other, 1)?;
        program
            .consume(&mut values, &mut pipe)
            .launch_unchecked(&queue, 1)?;
    }
    drop(pipe);
    assert_eq!(queue.download(&values)?, [0.0, 0.5, 1.0, 1.5, 2.0]);
    Ok(())
}

#[test]
fn shared_and_host_memory() -> Result<()> {
    let queue = queue();
    let has_svm = queue
        .context()
        .svm_capabilities()
        .contains(SvmKind::Coarse.capabilities());
    require!(has_svm, "coarse SVM", Ok(()));
    let program = linear::build(queue.context())?;
    let mut shared = Svm::upload(&queue, SvmKind::Coarse, &[10; 4])?;
    let mut host = Buffer::builder(queue.context()).in_host_memory(counting(4))?;
    // SAFETY: no range is longer than its arguments.
    unsafe {
        program
            .add(&mut shared, &host)
            .launch_unchecked(&queue, 4)?;
        program
            .add(&mut host, &shared)
            .launch_unchecked(&queue, 4)?;
        let misaligned = program
            .add(&mut host, &shared.view(1..)?)
            .launch_unchecked(&queue, 3);
        let multiple = format!("multiple of {}", queue.device().view_alignment());
        assert_refused(
            misaligned,
            ErrorKind::InvalidArgument,
            &["`from`", "byte 4", &multiple],
        );
    }
    assert_eq!(*queue.map(&host)?, [10, 12, 14, 16]);
    Ok(())
}
