//! Launch functions and launchers.

use std::thread;

use cl_runtime::{
    Char3, Double2, Float3, Local, NdRange, Queue, Result, Slice, Ulong16, f16, kernels,
};
use cl_tests::{is_oclgrind, queue, require};

use crate::run;

#[kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void saxpy(global float *y, global const float *x, float a, uint n) {
            size_t i = get_global_id(0);
            if (i < n) y[i] += a * x[i];
        }

        kernel void nothing(void) {}

        kernel void numbers(global long *out, char a, uchar b, short c, ushort d, int e, uint f,
                            long g, ulong h, float i, char3 j, float3 k, ulong16 l) {
            long all[] = {a, b, c, d, e, f, g, h, i, j.z, k.z, l.sf};
            for (int n = 0; n < 12; n++) out[n] = all[n];
        }

        __attribute__((reqd_work_group_size(4, 1, 1)))
        kernel void reverse(global int *data, constant int bias[], local int *tile) {
            local int own[100];
            size_t l = get_local_id(0), g = get_global_id(0);
            tile[l] = data[g];
            own[data[g] % 100] = bias[0];
            barrier(CLK_LOCAL_MEM_FENCE);
            data[g] = tile[3 - l] + own[tile[l] % 100];
        }

        kernel void pointers(global float (*rows)[4], global const void *bytes, global half *halves) {
            rows[1][2] = ((global const uchar *)bytes)[1];
            vstore_half(1.5f, 1, halves);
        }

        kernel void add(global int *sum, global const int *a, global const int *optional) {
            size_t i = get_global_id(0);
            sum[i] = a[i] + (optional ? optional[i] : 100);
        }
    "#;
}

#[test]
fn the_launch_function_and_the_launcher_agree() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let x = queue.upload(&[1.0f32; 1000])?;
    let mut y = queue.zeros::<f32>(1000)?;
    run!(program.saxpy(&mut y, &x, 2.0, 1000), &queue, 1000)?;
    run!(
        m::Saxpy::new(&program)
            .set_arg(&mut y)
            .set_arg(&x)
            .set_a(3.0)
            .set_n(1000),
        &queue,
        1000
    )?;
    assert_eq!(queue.download(&y)?, [5.0; 1000]);
    run!(m::Nothing::new(&program), &queue, 1)
}

#[test]
fn a_complete_launcher_replaces_arguments_by_name() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let (ones, tens) = (queue.upload(&[1.0f32; 4])?, queue.upload(&[10.0f32; 4])?);
    let mut y = queue.zeros::<f32>(4)?;
    let mut launcher: m::Saxpy<'_> = program.saxpy(&mut y, &ones, 1.0, 4);
    for a in [1.0, 2.0] {
        launcher = launcher.set_a(a);
        run!(launcher, &queue, 4)?;
    }
    let launcher = launcher.set_n(2).set_x(&tens);
    // SAFETY: both buffers hold more than `n` elements.
    unsafe { launcher.launch_unchecked_with_event(&queue, 4) }?.wait()?;
    assert_eq!(queue.download(&y)?, [23.0, 23.0, 3.0, 3.0]);
    Ok(())
}

#[test]
fn every_kind_of_number_arrives() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let mut out = queue.zeros::<i64>(12)?;
    let (j, k, l) = (
        Char3::new(0, 0, -10),
        Float3::from([0.0, 0.0, 11.0]),
        Ulong16::splat(12),
    );
    run!(
        program.numbers(
            &mut out,
            -1,
            200,
            -3,
            60_000,
            -5,
            u32::MAX,
            i64::MIN,
            1 << 40,
            9.0,
            j,
            k,
            l
        ),
        &queue,
        1
    )?;
    assert_eq!(
        queue.download(&out)?,
        [
            -1,
            200,
            -3,
            60_000,
            -5,
            u32::MAX.into(),
            i64::MIN,
            1 << 40,
            9,
            -10,
            11,
            12
        ]
    );
    Ok(())
}

#[test]
fn doubles_arrive() -> Result<()> {
    #[kernels]
    mod doubles {
        const SOURCE: &str =
            "kernel void put(global double *out, double a, double2 b) { *out = a + b.y; }";
    }
    let queue = queue();
    require!(
        queue.device().has_extension("cl_khr_fp64"),
        "double",
        Ok(())
    );
    let (program, mut out) = (doubles::build(queue.context())?, queue.zeros(1)?);
    run!(
        program.put(&mut out, 1e300, Double2::new(0.0, 1e300)),
        &queue,
        1
    )?;
    assert_eq!(queue.download(&out)?, [2e300]);
    Ok(())
}

#[test]
fn halves_arrive() -> Result<()> {
    #[kernels]
    mod halves {
        const SOURCE: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void put(global half *out, half a) { *out = a + a; }";
    }
    let queue = queue();
    require!(queue.device().has_f16(), "half", Ok(()));
    let (program, mut out) = (halves::build(queue.context())?, queue.zeros(1)?);
    run!(program.put(&mut out, f16::ONE), &queue, 1)?;
    assert_eq!(queue.download(&out)?, [f16::from_f32(2.0)]);
    Ok(())
}

#[test]
fn the_required_group_size_is_used_and_reported() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let (mut data, bias) = (
        queue.upload(&[0, 1, 2, 3, 4, 5, 6, 7])?,
        queue.upload(&[10])?,
    );
    run!(program.reverse(&mut data, &bias, Local::new(4)), &queue, 8)?;
    assert_eq!(queue.download(&data)?, [13, 12, 11, 10, 17, 16, 15, 14]);

    let limits = m::Reverse::new(&program).limits(queue.device())?;
    assert_eq!(limits.required_group_size, Some([4, 1, 1]));
    assert!(limits.local_memory >= 400, "{limits:?}");
    Ok(())
}

#[test]
fn pointers_to_arrays_void_and_half_have_types() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let (mut rows, mut halves) = (queue.zeros::<[f32; 4]>(2)?, queue.zeros::<f16>(2)?);
    run!(
        program.pointers(&mut rows, &queue.upload(&[0u8, 7])?, &mut halves),
        &queue,
        1
    )?;
    assert_eq!(queue.download(&rows)?[1], [0.0, 0.0, 7.0, 0.0]);
    assert_eq!(queue.download(&halves)?, [f16::ZERO, f16::from_f32(1.5)]);
    Ok(())
}

#[test]
fn null_aliases_and_views_are_arguments() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let start = queue.device().view_alignment() / 4;
    let mut buffer = queue.upload(&vec![1; start + 2])?;
    {
        let mut tail = buffer.view_mut(start..)?;
        let [mut sum, a] = tail.aliases();
        run!(
            program.add(&mut sum, &a, Slice::null()),
            &queue,
            NdRange::new(1).offset(1)
        )?;
    }
    assert_eq!(queue.download(&buffer)?[start - 1..], [1, 1, 101]);

    let [mut sum, a] = buffer.aliases();
    let shifted = run!(
        program.add(&mut sum, &a.view(start..)?, Slice::null()),
        &queue,
        1
    );
    cl_tests::assert_refused(
        shifted,
        cl_runtime::ErrorKind::InvalidArgument,
        &["overlap", "`add`"],
    );
    Ok(())
}

#[test]
fn empty_buffers_and_ranges_work() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let (mut empty, x) = (queue.zeros::<f32>(0)?, queue.upload(&[1.0f32])?);
    run!(program.saxpy(&mut empty, &x, 1.0, 0), &queue, 4)?;
    let mut y = queue.zeros::<f32>(1)?;
    run!(program.saxpy(&mut y, &x, 1.0, 1), &queue, [1, 0])?;
    assert_eq!(queue.download(&y)?, [0.0]);
    Ok(())
}

#[test]
fn eight_threads_share_one_program_and_one_queue() -> Result<()> {
    require!(!is_oclgrind(), "a thread-safe driver", Ok(()));
    let queue = queue();
    let program = m::build(queue.context())?;
    let x = queue.upload(&[1.0f32; 64])?;
    let work = |queue: &Queue, a: f32| {
        let mut y = queue.zeros::<f32>(64)?;
        for _ in 0..200 {
            run!(program.saxpy(&mut y, &x, a, 64), queue, 64)?;
        }
        queue.download(&y)
    };
    thread::scope(|scope| {
        let (work, queue) = (&work, &queue);
        let threads = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]
            .map(|a| (a, scope.spawn(move || work(queue, a))));
        for (a, thread) in threads {
            assert_eq!(thread.join().unwrap()?, [200.0 * a; 64]);
        }
        Ok(())
    })
}

#[test]
fn a_launcher_can_move_to_another_thread() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let (mut y, x) = (queue.zeros::<f32>(1)?, queue.upload(&[2.0f32])?);
    let (launcher, shared) = (program.saxpy(&mut y, &x, 3.0, 1), &queue);
    thread::scope(|scope| {
        scope
            .spawn(move || run!(launcher, shared, 1))
            .join()
            .unwrap()
    })?;
    assert_eq!(queue.download(&y)?, [6.0]);
    Ok(())
}
