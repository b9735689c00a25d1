//! The ways in which kernels stay in bounds, each exact to one element.

use cl_runtime::{ErrorKind, Int2, Local, NdRange, Result, Slice, kernels};
use cl_tests::{assert_refused, queue};

use crate::assert_exact;

#[kernels(read_only(blur.from))]
mod m {
    const SOURCE: &str = r#"
        kernel void saxpy(global float *y, global const float *x, float a, uint n) {
            size_t i = get_global_id(0);
            if (i < n) y[i] += a * x[i];
        }

        kernel void flip(global int *to, global const int *from, int2 size) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            if (at.x >= size.x || at.y >= size.y) return;
            to[mad24(size.y - 1 - at.y, size.x, at.x)] = from[at.y * size.x + at.x];
        }

        typedef struct { float scale; short radius; int width; } Window;

        float nearest(global float *row, int x, int width) { return row[clamp(x, 0, width - 1)]; }

        kernel void blur(global float *to, global float *from, constant float *weights, Window window) {
            int x = get_global_id(0), y = get_global_id(1), tap = 0;
            float sum = 0;
            for (int dx = -window.radius; dx <= window.radius; dx++)
                sum += weights[tap++] * nearest(from + y * window.width, x + dx, window.width);
            to[y * get_global_size(0) + x] = window.scale * sum;
        }

        kernel void total(global uint *sums, global const uint *x, local uint *part, ulong n) {
            uint own = get_local_id(0);
            part[own] = 0;
            for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) part[own] += x[i];
            for (uint half_size = get_local_size(0) >> 1; half_size; half_size >>= 1) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (own < half_size) part[own] += part[own + half_size];
            }
            if (!own) sums[get_group_id(0)] = part[0];
        }

        kernel void count(global uint *bytes, global uint *classes, global const uchar *x, uint kinds) {
            uchar value = x[get_global_id(0)];
            atomic_inc(bytes + value);
            atomic_inc(&classes[value % kinds]);
        }

        kernel void triples(global float4 *to, global const float *from, int skip) {
            size_t i = get_global_id(0);
            to[i] = (float4)(vload3(i, from + skip), 0);
        }

        kernel void masked(global int *out, global const int *mask, global const int *bias, int biased) {
            int i = get_global_id(0);
            out[i] = mask ? mask[i] : -1;
            if (biased) out[i] |= bias[i];
        }
    "#;
}

#[test]
fn the_error_names_the_access_and_nothing_runs() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let (mut y, x) = (queue.zeros::<f32>(1000)?, queue.upload(&[1.0f32; 512])?);
    let error = program
        .saxpy(&mut y, &x, 2.0, 1000)
        .launch(&queue, 1000)
        .unwrap_err();
    let place = format!("{}:13", file!());
    assert_eq!(
        error.to_string(),
        format!(
            "kernel `saxpy` can read `x[999]` ({place}), but `x` holds 512 elements\nrange 1000, n = 1000"
        )
    );
    assert_eq!(queue.download(&y)?, [0.0; 1000]);

    program.saxpy(&mut y, &x, 2.0, 512).launch(&queue, 1000)?;
    assert_eq!(queue.download(&y)?[511..513], [2.0, 0.0]);
    Ok(())
}

#[test]
fn guards_offsets_and_views() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let (mut y, x) = (queue.zeros::<f32>(100)?, queue.zeros::<f32>(100)?);
    let range = NdRange::new(31).offset(20);
    assert_exact([51, 51], |[a, b]| {
        program
            .saxpy(&mut queue.zeros(a)?, &queue.zeros(b)?, 1.0, 99)
            .launch(&queue, range)
    });
    // A view is judged by its own length, not its buffer's.
    let refused = program
        .saxpy(&mut y, &x.view(..50)?, 1.0, 99)
        .launch(&queue, range);
    assert_refused(
        refused,
        ErrorKind::OutOfBounds,
        &["`x[50]`", "range 31 at offset 20"],
    );
    // The check sees the range as it is rounded up.
    let rounded = NdRange::new(100).local(16).round_up();
    assert_refused(
        program.saxpy(&mut y, &x, 1.0, 101).launch(&queue, rounded),
        ErrorKind::OutOfBounds,
        &["range 112"],
    );
    program
        .saxpy(Slice::null(), Slice::null(), 1.0, 0)
        .launch(&queue, 8)?;
    queue.finish()
}

#[test]
fn vector_guards_and_products() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let size = Int2::from([5, 3]);
    assert_exact([15, 15], |[a, b]| {
        program
            .flip(&mut queue.zeros(a)?, &queue.zeros(b)?, size)
            .launch(&queue, [8, 8])
    });
    let refused = program
        .flip(Slice::null(), Slice::null(), size)
        .launch(&queue, [8, 8]);
    assert_refused(
        refused,
        ErrorKind::OutOfBounds,
        &["range [8, 8], size.x = 5, size.y = 3"],
    );
    queue.finish()
}

#[test]
fn helpers_counters_and_members_of_an_argument() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let window = m::Window {
        scale: 1.0,
        radius: 2,
        width: 7,
        ..Default::default()
    };
    assert_exact([21, 21, 5], |[a, b, c]| {
        program
            .blur(
                &mut queue.zeros(a)?,
                &queue.zeros(b)?,
                &queue.zeros(c)?,
                window,
            )
            .launch(&queue, [7, 3])
    });
    queue.finish()
}

#[test]
fn strided_and_halving_loops_with_local_memory() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    assert_exact([2, 101, 8], |[sums, x, part]| {
        let (mut sums, x) = (queue.zeros(sums)?, queue.upload(&vec![1; x])?);
        program
            .total(&mut sums, &x, Local::new(part), 101)
            .launch(&queue, NdRange::new(16).local(8))?;
        assert_eq!(queue.download(&sums)?, [53, 48]);
        Ok(())
    });
    Ok(())
}

#[test]
fn indices_bounded_by_type_and_remainder() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    assert_exact([256, 7, 9], |[a, b, c]| {
        program
            .count(
                &mut queue.zeros(a)?,
                &mut queue.zeros(b)?,
                &queue.upload(&[255, 6].repeat(5)[..c])?,
                7,
            )
            .launch(&queue, 9)?;
        // The data decides, so a short table is a fault.
        queue.finish()
    });
    Ok(())
}

#[test]
fn vector_loads_from_an_offset_pointer() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    assert_exact([4, 14], |[a, b]| {
        program
            .triples(&mut queue.zeros(a)?, &queue.zeros(b)?, 2)
            .launch(&queue, 4)
    });
    let refused = program
        .triples(&mut queue.zeros(4)?, &queue.zeros(99)?, -1)
        .launch(&queue, 4);
    assert_refused(refused, ErrorKind::OutOfBounds, &["`from[-1]`"]);
    queue.finish()
}

#[test]
fn a_buffer_that_is_switched_off_may_be_null_or_short() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let mut out = queue.zeros(4)?;
    program
        .masked(&mut out, Slice::null(), &queue.zeros(1)?, 0)
        .launch(&queue, 4)?;
    assert_eq!(queue.download(&out)?, [-1; 4]);
    assert_exact([4, 4, 4], |[a, b, c]| {
        program
            .masked(&mut queue.zeros(a)?, &queue.zeros(b)?, &queue.zeros(c)?, 1)
            .launch(&queue, 4)
    });
    queue.finish()
}
