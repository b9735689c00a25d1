//! Mip levels, against a stand-in that keeps them as the layers of an array. A 2D image has its level
//! where such an array has its layer, so the real driver moves the pixels.

use cl_fake_driver::Driver;
use cl_runtime::{
    Context, ErrorKind, Image1dBuffer, Image2d, Image2dArray, ImageFormat, Program, Queue,
};
use cl_tests::{assert_refused, context, device, require};
use opencl_sys as sys;

use crate::harness::{add_extensions, fail_each_call, faked};

const FORMAT: ImageFormat = ImageFormat::RGBA_UINT8;

fn with_mip_levels(driver: Driver) -> Context {
    add_extensions(driver, "cl_khr_mipmap_image");
    // SAFETY: the hook reads the runtime's own description, and passes on a valid one.
    unsafe {
        driver.on("clCreateImage", |call| {
            let asked = call.list::<sys::cl_image_desc>(3, 1)[0];
            (asked.num_mip_levels > 1).then(|| {
                assert_eq!(call.args[4], 0, "such an image takes no host pointer");
                let layers = sys::cl_image_desc {
                    image_type: sys::CL_MEM_OBJECT_IMAGE2D_ARRAY,
                    image_array_size: asked.num_mip_levels as usize,
                    num_mip_levels: 0,
                    ..asked
                };
                call.forward_with(&[(3, (&raw const layers).expose_provenance())])
            })
        });
    }
    context()
}

#[test]
fn each_level_has_its_own_pixels() {
    faked(|driver| {
        require!(device().has_images(), "images");
        let context = with_mip_levels(driver);
        let (queue, first) = (Queue::new(&context).unwrap(), Vec::from_iter(1..=10u32));
        let builder = Image2d::builder(&context, FORMAT, [5, 2]).mip_levels(3);
        let mut image = builder.upload(&first).unwrap();
        let level = |image: &Image2d, level| {
            queue
                .download_image::<u32>(&image.level(level).unwrap())
                .unwrap()
        };
        assert_eq!((image.mip_levels(), level(&image, 1)), (3, vec![0, 0]));

        queue
            .write_image(&mut image.level_mut(1).unwrap(), &[20u32, 21])
            .unwrap();
        queue
            .fill_image(&mut image.level_mut(2).unwrap(), [30u32, 0, 0, 0])
            .unwrap();
        let levels = [0, 1, 2].map(|index| level(&image, index));
        assert_eq!(levels, [first, vec![20, 21], vec![30u32.to_le()]]);
        assert_refused(image.level(3), ErrorKind::OutOfBounds, &["no mip level 3"]);
        fail_each_call(driver, &[], || builder.zeros().map(drop));
    });
}

#[test]
fn levels_that_cannot_be_are_refused() {
    faked(|driver| {
        require!(device().has_images(), "images");
        let square = |context| Image2d::builder(context, FORMAT, [4, 4]).mip_levels(2);
        let without = context();
        if !without.device().has_extension("cl_khr_mipmap_image") {
            assert_refused(
                square(&without).zeros(),
                ErrorKind::Unsupported,
                &["cl_khr_mipmap_image"],
            );
        }
        let context = with_mip_levels(driver);
        // Layers are not halved.
        let layers = Image2dArray::builder(&context, FORMAT, [4, 7, 100]);
        for count in [0, 4] {
            let refused = layers.clone().mip_levels(count).zeros();
            assert_refused(refused, ErrorKind::InvalidInput, &["1 to 3 mip levels"]);
        }
        let row = Image1dBuffer::builder(&context, FORMAT, 4).mip_levels(2);
        assert_refused(
            row.zeros(),
            ErrorKind::InvalidInput,
            &["cannot have mip levels"],
        );
        let in_host = square(&context).in_host_memory(vec![0u32; 16]);
        assert_refused(in_host, ErrorKind::InvalidInput, &["host memory"]);
    });
}

#[test]
fn a_fault_poisons_every_level_until_each_is_overwritten() {
    faked(|driver| {
        require!(device().has_images(), "images");
        let context = with_mip_levels(driver);
        let queue = Queue::new(&context).unwrap();
        let source = "kernel void bad(write_only image2d_t image, global int *x) { x[x[0]] = 1; }
            kernel void look(read_only image2d_t image, global int *x) { x[0] = 7; }";
        let program = Program::builder(&context).source(source).build().unwrap();
        let builder = Image2d::builder(&context, FORMAT, [4, 4]).mip_levels(3);
        let mut image = builder.zeros().unwrap();
        let run = |name, image: &mut Image2d| {
            let (mut kernel, mut x) = (program.kernel(name)?, queue.upload(&[100])?);
            kernel
                .set_arg(0, image)?
                .set_arg(1, &mut x)?
                .launch(&queue, 1)?;
            queue.download(&x)
        };
        let takes_it = run("look", &mut image).is_ok();
        require!(takes_it, "a driver that takes an array for a 2D image");
        assert!(run("bad", &mut image).unwrap_err().fault().is_some());
        assert!(
            queue
                .download_image::<u32>(&image.level_view(1, [1, 1], [1, 1]).unwrap())
                .is_err()
        );
        for level in 0..3 {
            queue
                .fill_image(&mut image.level_mut(level).unwrap(), [1u32; 4])
                .unwrap();
        }
        assert_eq!(run("look", &mut image).unwrap(), [7]);

        assert!(run("bad", &mut image).unwrap_err().fault().is_some());
        image.clear_fault();
        assert_eq!(run("look", &mut image).unwrap(), [7]);
    });
}
