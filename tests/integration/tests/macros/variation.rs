//! Generics, `param`s, and kernels that depend on the device.

use cl_runtime::{ErrorKind, Float2, Int2, Queue, Result, kernels};
use cl_tests::{assert_refused, context, is_oclgrind, queue, require};

use crate::run;

#[kernels(generic(T = [f32, i32], Index = [u8, u64]))]
mod generic {
    const SOURCE: &str = r#"
        #define PASTE(a, b) a##b
        #define PAIR(t) PASTE(t, 2)
        #define WIDTH sizeof(Index)
        typedef struct { Index at; T value; } Entry;
        typedef struct { char tag; T low, high; } Range;

        kernel void fill(global T *out, T value, float plain) { out[get_global_id(0)] = value + plain; }
        kernel void scatter(global T (*out)[2], Entry entry, Range range, PAIR(T) pair) {
            out[entry.at][1] = clamp(entry.value, range.low, range.high) + pair.y;
        }
    "#;
}

fn filled<T: generic::ValidT>(queue: &Queue, value: T) -> Result<Vec<T>> {
    let program: generic::Program<T, u8> = generic::build(queue.context())?;
    let mut out = queue.zeros::<T>(2)?;
    run!(
        generic::Fill::new(&program)
            .set_out(&mut out)
            .set_arg(value)
            .set_plain(1.0),
        queue,
        2
    )?;
    queue.download(&out)
}

#[test]
fn rust_code_can_be_generic_too() -> Result<()> {
    let queue = queue();
    assert_eq!(filled(&queue, 0.5f32)?, [1.5; 2]);
    assert_eq!(filled(&queue, -4)?, [-3; 2]);
    Ok(())
}

#[test]
fn structs_and_vectors_follow_the_generics() -> Result<()> {
    let queue = queue();
    let (program, mut out) = (
        generic::build::<f32, u64>(queue.context())?,
        queue.zeros(2)?,
    );
    let entry = generic::Entry::<f32, u64> {
        at: 1,
        value: 9.0,
        ..Default::default()
    };
    run!(
        program.scatter(
            &mut out,
            entry,
            generic::Range::<f32>::new(0, 0.0, 2.5),
            Float2::splat(1.0)
        ),
        &queue,
        1
    )?;
    assert_eq!(queue.download(&out)?, [[0.0, 0.0], [0.0, 3.5]]);

    let (program, mut out) = (generic::build::<i32, u8>(queue.context())?, queue.zeros(1)?);
    let (entry, range) = (
        generic::Entry_i32_u8::new(0, -9),
        generic::Range_i32::new(0, -2, 2),
    );
    run!(
        program.scatter(&mut out, entry, range, Int2::splat(1)),
        &queue,
        1
    )?;
    assert_eq!(queue.download(&out)?, [[0, -1]]);
    Ok(())
}

#[kernels(param(TILE: u32 = 2, MODE: i32 = [0, -1, 2], GAIN: f32 = 1.0))]
mod tuned {
    const SOURCE: &str = r#"
        __attribute__((reqd_work_group_size(TILE, 1, 1)))
        kernel void rotate(global float *out) {
            local float tile[TILE];
            int l = get_local_id(0);
            tile[l] = min(l, TILE);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = GAIN * tile[(l + 1) % TILE] -MODE;
        }

        #if MODE < 0
        kernel void extra(void) {}
        #endif

        #if MODE == 2
        typedef long count;
        #else
        typedef int count;
        #endif
        #if TILE > 8
        typedef float2 real;
        #else
        typedef float real;
        #endif
        kernel void sizes(count n, real x) {}
    "#;
}

#[test]
fn params_are_chosen_at_run_time() -> Result<()> {
    let queue = queue();
    let mut out = queue.zeros::<f32>(4)?;
    let program = tuned::build(queue.context())?;
    run!(program.rotate(&mut out), &queue, 4)?;
    assert_eq!(queue.download(&out)?, [1.0, 0.0, 1.0, 0.0]);
    assert_refused(
        run!(program.extra(), &queue, 1),
        ErrorKind::Unsupported,
        &["`extra`", "`MODE`", "MODE = 0"],
    );

    let config = tuned::BuildConfig {
        TILE: 4,
        MODE: -1,
        GAIN: -0.5,
        ..Default::default()
    };
    let program = tuned::build_with(queue.context(), &config)?;
    run!(program.rotate(&mut out), &queue, 4)?;
    assert_eq!(queue.download(&out)?, [0.5, 0.0, -0.5, 1.0]);
    run!(program.extra(), &queue, 1)
}

#[test]
fn values_that_are_unlisted_or_change_a_signature_fail_the_build() {
    let context = context();
    let build = |tile, mode| {
        tuned::build_with(
            &context,
            &tuned::BuildConfig {
                TILE: tile,
                MODE: mode,
                ..Default::default()
            },
        )
    };
    assert_refused(
        build(2, 7),
        ErrorKind::InvalidInput,
        &["MODE = 7", "one of 0, (-1), 2"],
    );
    assert_refused(
        build(2, 2),
        ErrorKind::SignatureMismatch,
        &["`sizes`", "`n`", "MODE = 2"],
    );
    assert_refused(
        build(16, 0),
        ErrorKind::SignatureMismatch,
        &["`sizes`", "`x`", "TILE = 16"],
    );
}

#[test]
fn a_value_that_changes_a_layout_fails_the_build() {
    #[kernels(param(TAPS: u32 = 3))]
    mod m {
        const SOURCE: &str =
            "typedef struct { float taps[TAPS]; } Filter; kernel void apply(Filter filter) {}";
    }

    let config = m::BuildConfig {
        TAPS: 4,
        ..Default::default()
    };
    assert_refused(
        m::build_with(&context(), &config),
        ErrorKind::SignatureMismatch,
        &["`apply`", "`filter`"],
    );
}

#[test]
fn a_kernel_that_the_device_lacks_leaves_the_others_usable() -> Result<()> {
    #[kernels]
    mod m {
        const SOURCE: &str = r#"
            kernel void always(global float *out) { *out = 1; }
            #ifdef cl_khr_fp64
            kernel void wide(global double *out) { *out = 2; }
            #endif
            #ifndef __clang_major__
            kernel void elsewhere(global float *out) {}
            #endif
        "#;
    }

    let queue = queue();
    let (program, mut narrow, mut wide) =
        (m::build(queue.context())?, queue.zeros(1)?, queue.zeros(1)?);
    assert_refused(
        run!(program.elsewhere(&mut narrow), &queue, 1),
        ErrorKind::Unsupported,
        &["`elsewhere`", "`#if`"],
    );
    run!(program.always(&mut narrow), &queue, 1)?;
    assert_eq!(queue.download(&narrow)?, [1.0]);

    let launched = run!(program.wide(&mut wide), &queue, 1);
    if queue.device().has_extension("cl_khr_fp64") {
        launched?;
        assert_eq!(queue.download(&wide)?, [2.0]);
    } else {
        assert_refused(launched, ErrorKind::Unsupported, &["`wide`", "cl_khr_fp64"]);
    }
    Ok(())
}

/// `cl_khr_fp16` stands in for `cl_khr_fp64`, which every driver that we test on has.
#[test]
fn a_typedef_and_a_kernel_follow_an_extension() -> Result<()> {
    #[kernels]
    mod switched {
        const SOURCE: &str = r#"
            #ifdef cl_khr_fp16
            #pragma OPENCL EXTENSION cl_khr_fp16 : enable
            typedef half real;
            #else
            typedef float real;
            #endif
            kernel void one(global real *out) { *out = 1; }
        "#;
    }
    #[kernels]
    mod optional {
        const SOURCE: &str = r#"
            #ifdef cl_khr_fp16
            #pragma OPENCL EXTENSION cl_khr_fp16 : enable
            typedef struct { half value; } Cell;
            kernel void two(global Cell *out) { out->value = 2; }
            #endif
            kernel void always(void) {}
        "#;
    }

    // Oclgrind's compiler defines the macro although its device lacks the extension.
    require!(
        !is_oclgrind(),
        "extension macros that match the device",
        Ok(())
    );
    let queue = queue();
    let (switched, optional) = (
        switched::build(queue.context()),
        optional::build(queue.context())?,
    );
    let (mut real, mut cell) = (
        queue.zeros::<cl_runtime::f16>(1)?,
        queue.zeros::<optional::Cell>(1)?,
    );
    let two = run!(optional.two(&mut cell), &queue, 1);
    if queue.device().has_f16() {
        two?;
        run!(switched?.one(&mut real), &queue, 1)?;
        assert_eq!(
            (
                queue.download(&real)?[0].to_f32(),
                queue.download(&cell)?[0].value.to_f32()
            ),
            (1.0, 2.0)
        );
    } else {
        assert_refused(switched, ErrorKind::SignatureMismatch, &["`one`", "`out`"]);
        assert_refused(two, ErrorKind::Unsupported, &["`two`", "`cl_khr_fp16`"]);
    }
    Ok(())
}
