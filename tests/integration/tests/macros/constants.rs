//! Generated constants have the values that the driver gives them.

use cl_runtime::{BuildOptions, ErrorKind, Result, f16, kernels};
use cl_tests::{assert_refused, context, queue};

// Every driver here is a clang. It also has `CLK_LOCAL_MEM_FENCE` as 1, which the macro takes for 0
// in an `#if`.

#[test]
fn a_constant_that_the_compiler_selects_is_left_to_the_device() -> Result<()> {
    #[kernels]
    mod m {
        const SOURCE: &str = r#"
            #ifdef __clang__
            #define WIDTH 42
            #else
            #define WIDTH 13
            #endif
            typedef enum { FIRST, WIDE = WIDTH, LAST = 99 } Kind;
            kernel void k(global Kind *out) { *out = WIDE; }
        "#;
    }
    #[allow(dead_code)]
    mod fallback {
        pub const WIDTH: &str = "left out";
        pub const WIDE: &str = "left out";
    }
    // If both had a name, it would be ambiguous.
    use {fallback::*, m::*};
    assert_eq!([WIDTH, WIDE], ["left out"; 2]);
    assert_eq!([FIRST.0, LAST.0], [0, 99]);

    let queue = queue();
    let mut out = queue.zeros(1)?;
    build(queue.context())?.k(&mut out).launch(&queue, 1)?;
    assert_eq!(queue.download(&out)?, [Kind(42)]);
    Ok(())
}

macro_rules! refuted {
    ($($test:ident: $ours:literal, $theirs:literal, $message:literal;)*) => {$(
        #[test]
        fn $test() {
            #[kernels]
            mod m {
                const SOURCE: &str = concat!(
                    "#define GOOD 1\n#if CLK_LOCAL_MEM_FENCE\n", $theirs, "\n#else\n", $ours,
                    "\n#endif\nkernel void k() {}"
                );
            }
            assert_refused(m::build(&context()), ErrorKind::SignatureMismatch, &[$message]);
        }
    )*};
}

refuted! {
    another_integer_fails_the_build: "#define W 13", "#define W 42", "constant `W`";
    another_sign_fails_the_build: "#define W -1", "#define W 0xffffffffu", "is -1 in Rust";
    another_long_fails_the_build: "#define W 1ul", "#define W 0x100000001ul", "constant `W`";
    another_float_fails_the_build: "#define W 0.5f", "#define W 0.50000006f", "is 0.5 in Rust";
    a_missing_macro_fails_the_build: "#define W 13", "", "constant `W`";
    another_enumerator_fails_the_build: "enum { A, W };", "enum { A, B, W };", "constant `W`";
    a_macro_over_an_enumerator_fails_the_build: "enum { W };", "enum { W };\n#define W 1", "constant `W`";
    another_variable_fails_the_build:
        "constant int n = 1;\n#define W n", "constant int n = 2;\n#define W n", "constant `W`";
}

#[test]
fn the_driver_confirms_every_kind_of_constant_without_a_warning() -> Result<()> {
    #[kernels(define(GIVEN = 3), param(TILE: u32 = 4))]
    mod m {
        const SOURCE: &str = r#"
            #ifndef DEFAULT
            #define DEFAULT 1 + 2
            #endif
            #define AREA (TILE * TILE)
            #define WRAPPED (INT_MAX + 1)
            #define LEAST LONG_MIN
            #define ONES (~0ULL)
            #define WORD 'abcd'
            #define YES true
            #define THIRD (1.0f / 3)
            #define TINY 1e-45f
            #define TAU (2 * M_PI)
            #define NARROWED ((float)M_PI)
            #define DIGITS DBL_DIG
            #define VERSION CL_VERSION_3_0
            #define SMALL (0.1h * 3.0h)
            #define FAR (-INFINITY)
            #define UNKNOWN NAN
            constant float scale = 1.5f;
            #define SCALED (scale * 2)
            typedef struct { char c; float3 v; } S;
            #define BYTES sizeof(S)
            enum { SAME, HIDDEN };
            #define SAME SAME
            #define HIDDEN 7
            #ifdef cl_khr_fp16
            enum { ONLY_WITH_HALF = 5 };
            #endif
            #define ulong float
            kernel void k(global float *out) { *out = scale; }
        "#;
    }

    assert_eq!((m::DEFAULT, m::ONES, m::ONLY_WITH_HALF), (3, u64::MAX, 5));
    assert_eq!(m::SMALL, f16::from_f32(0.1) * f16::from_f32(3.0));
    for options in [BuildOptions::new(), BuildOptions::new().fast_math()] {
        let options = options.warnings_as_errors();
        m::build_with(&context(), &m::BuildConfig { TILE: 8, options })?;
    }
    Ok(())
}

#[kernels]
mod wide {
    const SOURCE: &str = r#"
        #define LOW_BITS ((1ULL << 40) - 1)
        #define ALL_BITS (~0ULL)
        #define LARGEST (~0ULL >> 1)
        #define HALVED (-5ll / 2ull)
        #define WIDTH sizeof(5ll)
        #define HUGE (9223372036854775808 > -1)
        kernel void k(global int *p) { p[0] = 1; }
    "#;
}

#[test]
fn constants_that_show_the_width_of_long_long_do_not_fail_the_build() {
    assert_eq!((wide::LOW_BITS, wide::ALL_BITS), ((1 << 40) - 1, u64::MAX));
    wide::build(&cl_tests::context()).unwrap();
}
