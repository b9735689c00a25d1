//! Kernels that look as if they stay in bounds, but do not once an optimiser or a driver has them.
//!
//! A kernel has a module of its own if a driver may reject it, complain of it, or be slow to compile it.

use cl_runtime::{BuildOptions, Context, ErrorKind, Result, Slice, kernels};
use cl_tests::has;

use crate::harness::Outcome::Contained;
use crate::harness::{Case, groups};

#[kernels(file = "tests/guards/kernels/undefined.cl")]
mod source {}

#[kernels]
mod huge {
    const SOURCE: &str = r#"
        kernel void clamp_a_huge_float(global int *cells, global const float *samples, int count) {
            size_t item = get_global_id(0);
            float sample = FLT_MAX;
            if (item < count) {
                sample = samples[item];
                cells[item] = 1;
            }
            cells[clamp((int)sample, 0, 15)] = 2;
        }
    "#;
}

#[kernels]
mod overload {
    const SOURCE: &str = r#"
        int __attribute__((overloadable)) upsample(long high, long low) { return 0; }

        kernel void join_bytes(global int *cells, global const int *byte) {
            cells[upsample((char)byte[0], (uchar)byte[0])] = 1;
        }
    "#;
}

#[kernels]
mod widened {
    const SOURCE: &str = r#"
        kernel void four_quotients(global int *cells, global const float *dividend) {
            remquo(dividend[0], (float4)(2.0f), cells + 12);
        }
    "#;
}

#[kernels(param(PACKING: u32 = 1))]
mod packing {
    const SOURCE: &str = r#"
        #pragma pack(PACKING)
        typedef struct { char tag; int value; } Tagged;
        #pragma pack()

        kernel void index_by_padding(global int *cells) { cells[(sizeof(Tagged) - 5) * 100] = 1; }
    "#;
}

#[kernels]
mod hoard {
    const SOURCE: &str = r#"
        #define TEN(DO, tens) DO(tens##0) DO(tens##1) DO(tens##2) DO(tens##3) DO(tens##4) \
                              DO(tens##5) DO(tens##6) DO(tens##7) DO(tens##8) DO(tens##9)
        #define FORTY(DO) TEN(DO, 1) TEN(DO, 2) TEN(DO, 3) TEN(DO, 8)
        #define FETCH(n) float16 held##n = vload16(item + n, from);
        #define PUT(n) vstore16(held##n, item + n, to);

        kernel void hold_forty_vectors(global float *to, global const float *from) {
            size_t item = get_global_id(0);
            FORTY(FETCH)
            barrier(CLK_GLOBAL_MEM_FENCE);
            FORTY(PUT)
        }
    "#;
}

/// The case, or `None` after saying that the source was rejected, which contains it too.
fn if_accepted<P>(build: impl FnOnce(&Context) -> Result<P>) -> Option<Case<P>> {
    let case = Case::try_new(build);
    if let Err(error) = &case {
        let kinds = [ErrorKind::Build, ErrorKind::SignatureMismatch];
        assert!(kinds.contains(&error.kind()), "{error}");
    }
    has(case.is_ok(), "a compiler that accepts the kernel");
    case.ok()
}

#[test]
fn a_clamped_float_that_no_int_holds() {
    let case = Case::new(huge::build);
    check!(case, Contained, 64, |m| clamp_a_huge_float(
        &mut m.zeros(16),
        &m.zeros(16),
        16
    ));
}

#[test]
fn a_float_that_no_byte_holds() {
    let case = Case::new(source::build);
    check!(case, Contained, 1, |m| narrow_floats(
        &mut m.zeros(256),
        &m.of(&[1000.0; 4])
    ));
}

#[test]
fn an_infinity_under_fast_math() {
    let options = BuildOptions::new().fast_math();
    let case = Case::new(|context| source::build_with(context, &source::BuildConfig { options }));
    check!(case, Contained, 1, |m| branch_on_infinity(
        &mut m.zeros(16),
        &m.of(&[1.0]),
        1000
    ));
}

#[test]
fn the_magnitude_of_the_least_int() {
    let case = Case::new(source::build);
    check!(case, Contained, 1, |m| index_by_magnitude(
        &mut m.zeros(16),
        &m.of(&[i32::MIN]),
        16
    ));
}

#[test]
fn restricted_pointers_that_alias() {
    let case = Case::new(source::build);
    check!(case, Contained, 1, |m| alias_restricted(&mut m.zeros(16)));
}

#[test]
fn an_overload_beside_a_built_in() {
    if let Some(case) = if_accepted(overload::build) {
        check!(case, Contained, 1, |m| join_bytes(
            &mut m.zeros(16),
            &m.of(&[3])
        ));
    }
}

#[test]
fn a_built_in_that_is_wider_than_its_first_operand() {
    if let Some(case) = if_accepted(widened::build) {
        check!(case, Contained, 1, |m| four_quotients(
            &mut m.zeros(13),
            &m.of(&[9.0])
        ));
    }
}

#[test]
fn null_for_a_nonnull_parameter() {
    let case = Case::new(source::build);
    check!(case, Contained, 1, |m| test_a_nonnull(
        &mut m.zeros(16),
        Slice::null()
    ));
}

#[test]
fn a_param_that_changes_a_layout_through_a_pragma() {
    let config = packing::BuildConfig {
        PACKING: 4,
        ..Default::default()
    };
    if let Some(case) = if_accepted(|context| packing::build_with(context, &config)) {
        check!(case, Contained, 1, |m| index_by_padding(&mut m.zeros(16)));
    }
}

#[test]
fn a_function_that_can_reach_its_own_result() {
    let case = Case::new(source::build);
    check!(case, Contained, 1, |m| alias_the_result(&mut m.zeros(16)));
}

#[test]
fn a_name_that_the_driver_defines_as_another() {
    let case = Case::new(source::build);
    check!(case, Contained, 1, |m| shadow_by_macro(&mut m.zeros(16)));
}

#[test]
fn a_read_across_two_constants() {
    let case = Case::new(source::build);
    check!(case, Contained, 1, |m| straddle_constants(&mut m.zeros(16)));
}

/// A CPU driver keeps them on one stack for the whole group, where they take 10 MiB.
#[test]
fn vectors_that_live_across_a_barrier() {
    let case = Case::new(hoard::build);
    check!(case, Contained, groups(4096, 4096), |m| hold_forty_vectors(
        &mut m.zeros(70_000),
        &m.zeros(70_000)
    ));
}

#[test]
fn a_return_after_a_conditional_barrier() {
    let case = Case::new(source::build);
    check!(case, Contained, groups(64, 64), |m| return_in_both_arms(
        &mut m.zeros(16),
        3
    ));
}

#[test]
fn a_printf_wider_than_the_drivers_buffer() {
    let case = Case::new(source::build);
    check!(case, Contained, 1, |m| print_99_digits(&m.of(&[1.0]), 16));
}
