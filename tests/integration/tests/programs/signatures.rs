//! What `set_arg` learns from the source itself.

use cl_runtime::{
    ErrorKind, Float3, Image1d, ImageFormat, Kernel, KernelArg, Local, Result, Sampler,
};
use cl_tests::{assert_refused, queue};

use crate::build;

const SOURCE: &str = "
    typedef float real;
    typedef struct { int a, b, c; } Three;
    typedef enum { OFF, ON } Mode;
    typedef sampler_t Lens;
    void store(global real *to) { *to = 1; }
    kernel void k(global real *out, global real *in, global Three *all, Three one, real x, Mode mode,
                  global float3 *points, local Three *scratch, global void *raw, Lens lens, image2d_t image) {
        store(out + (int)*in);
    }";

#[track_caller]
fn refuses(kernel: &mut Kernel, name: &str, argument: impl KernelArg, reason: &str) {
    assert_refused(
        kernel.set_named(name, argument),
        ErrorKind::InvalidArgument,
        &[reason],
    );
}

#[test]
fn types_are_checked_through_typedefs() -> Result<()> {
    let queue = queue();
    let k = &mut build(queue.context(), SOURCE).kernel("k")?;
    refuses(
        k,
        "out",
        &mut queue.zeros::<f64>(1)?,
        "elements of `f32`, not `f64`",
    );
    refuses(
        k,
        "out",
        &mut queue.zeros::<[i32; 2]>(1)?,
        "elements of `f32`, not `[i32; 2]`",
    );
    refuses(k, "x", 1, "`real x`, which takes `f32`, not `i32`");
    refuses(
        k,
        "one",
        [0; 2],
        "12 bytes for `Three`, but `[i32; 2]` has 8",
    );
    refuses(k, "in", &queue.zeros::<usize>(1)?, "not `usize`");
    refuses(k, "mode", 1u8, "4 bytes for `Mode`");
    refuses(
        k,
        "all",
        &queue.zeros::<i32>(3)?,
        "elements of 12 bytes for `Three`",
    );
    refuses(
        k,
        "scratch",
        Local::<[i32; 4]>::new(1),
        "elements of 12 bytes",
    );
    refuses(
        k,
        "points",
        &queue.zeros::<[f32; 3]>(4)?,
        "elements of `Float3`, not `[f32; 3]`",
    );
    refuses(k, "lens", 0u64, "takes a sampler");
    let row = Image1d::zeros(queue.context(), ImageFormat::RGBA_UINT8, 1)?;
    refuses(k, "image", &row, "an `image1d_t` was given");

    k.set_named("one", [0; 3])?
        .set_named("mode", 1u32)?
        .set_named("x", 1f32)?;
    k.set_named("all", &queue.zeros::<[i32; 3]>(1)?)?
        .set_named("all", &queue.zeros::<u8>(12)?)?;
    k.set_named("points", &queue.zeros::<Float3>(1)?)?
        .set_named("points", &queue.zeros::<f32>(4)?)?;
    k.set_named("raw", &queue.zeros::<f64>(1)?)?;
    k.set_named("lens", &Sampler::builder(queue.context()).build()?)?;
    Ok(())
}

#[test]
fn a_pointer_that_the_kernel_writes_takes_a_mutable_borrow() -> Result<()> {
    let queue = queue();
    let (k, reals) = (
        &mut build(queue.context(), SOURCE).kernel("k")?,
        queue.zeros::<f32>(1)?,
    );
    refuses(
        k,
        "out",
        &reals,
        "takes `&mut`, since the kernel writes to it (<source>:6)",
    );
    k.set_named("in", &reals).map(drop)
}

#[test]
fn an_unknown_name_lists_the_others() -> Result<()> {
    let k = &mut build(queue().context(), SOURCE).kernel("k")?;
    refuses(k, "y", 1, "no parameter `y`; it has `out`, `in`, `all`");
    Ok(())
}
