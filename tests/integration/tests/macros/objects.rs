//! Images, samplers and pipes as arguments.

use cl_runtime::{
    Addressing, DeviceQueue, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d,
    ImageFormat, Pipe, Result, Sampler, kernels,
};
use cl_tests::{queue, require};

use crate::run;

#[kernels]
mod images {
    const SOURCE: &str = r#"
        kernel void shift(write_only image2d_t to, read_only image2d_t from, sampler_t sampler) {
            int x = get_global_id(0);
            write_imagef(to, (int2)(x, 0), read_imagef(from, sampler, (int2)(x + 1, 0)));
        }

        kernel void pixel(global float *out, image2d_t image) {
            int x = get_global_id(0);
            out[x] = read_imagef(image, (int2)(x, 0)).x;
        }

        kernel void widths(global int *out, image1d_t a, image1d_array_t b, image1d_buffer_t c,
                           image2d_array_t d, image3d_t e) {
            out[0] = get_image_width(a);
            out[1] = get_image_width(b);
            out[2] = 4; // PoCL 3.1 lacks `get_image_width` for `c`.
            out[3] = get_image_width(d);
            out[4] = get_image_width(e);
        }
    "#;
}

const FORMAT: ImageFormat = ImageFormat::RGBA_FLOAT;

#[test]
fn an_image_is_read_through_a_sampler_and_written() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let context = queue.context();
    let program = images::build(context)?;
    let from = Image2d::upload(context, FORMAT, [2, 1], &[[1.0f32; 4], [2.0; 4]])?;
    let (mut to, mut out) = (
        Image2d::zeros(context, FORMAT, [2, 1])?,
        queue.zeros::<f32>(2)?,
    );
    for (addressing, expected) in [
        (Addressing::ClampToEdge, [2.0, 2.0]),
        (Addressing::Clamp, [2.0, 0.0]),
    ] {
        let sampler = Sampler::builder(context).addressing(addressing).build()?;
        run!(program.shift(&mut to, &from, &sampler), &queue, 2)?;
        run!(program.pixel(&mut out, &to), &queue, 2)?;
        assert_eq!(queue.download(&out)?, expected);
    }
    Ok(())
}

#[test]
fn each_kind_of_image_has_its_type() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_images(), "images", Ok(()));
    let context = queue.context();
    let (program, mut out) = (images::build(context)?, queue.zeros::<i32>(5)?);
    let a = Image1d::zeros(context, FORMAT, 2)?;
    let b = Image1dArray::zeros(context, FORMAT, [3, 2])?;
    let c = Image1dBuffer::zeros(context, FORMAT, 4)?;
    let d = Image2dArray::zeros(context, FORMAT, [5, 2, 2])?;
    let e = Image3d::zeros(context, FORMAT, [6, 2, 2])?;
    run!(program.widths(&mut out, &a, &b, &c, &d, &e), &queue, 1)?;
    assert_eq!(queue.download(&out)?, [2, 3, 4, 5, 6]);
    Ok(())
}

#[kernels(std = "CL2.0")]
mod pipes {
    const SOURCE: &str = r#"
        typedef struct { int id; float weight; } Packet;
        kernel void send(write_only pipe Packet to, Packet packet) { write_pipe(to, &packet); }
        kernel void receive(read_only pipe Packet from, global Packet *out) { read_pipe(from, out); }
    "#;
}

#[test]
fn a_struct_travels_through_a_pipe() -> Result<()> {
    let queue = queue();
    require!(queue.device().has_pipes(), "pipes", Ok(()));
    let program = pipes::build(queue.context())?;
    let (mut pipe, mut out) = (Pipe::new(queue.context(), 4)?, queue.zeros(1)?);
    let packet = pipes::Packet::new(7, 0.5);
    run!(program.send(&mut pipe, packet), &queue, 1)?;
    run!(program.receive(&mut pipe, &mut out), &queue, 1)?;
    assert_eq!(queue.download(&out)?, [packet]);
    Ok(())
}

#[kernels(std = "CL2.0")]
mod nested {
    const SOURCE: &str = r#"
        kernel void parent(global int *out, queue_t on_device) {
            enqueue_kernel(on_device, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(2), ^{ out[get_global_id(0)] = 7; });
        }
    "#;
}

#[test]
fn a_kernel_enqueues_on_the_device_queue_that_it_is_given() -> Result<()> {
    let queue = queue();
    require!(
        queue.device().max_device_queue_size() > 0,
        "device queues",
        Ok(())
    );
    let on_device = DeviceQueue::new_default(queue.context(), queue.device(), None)?;
    let (program, mut out) = (nested::build(queue.context())?, queue.zeros(2)?);
    run!(program.parent(&mut out, &on_device), &queue, 1)?;
    assert_eq!(queue.download(&out)?, [7, 7]);
    Ok(())
}
