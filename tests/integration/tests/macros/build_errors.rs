//! What `build` says when the driver rejects the source, or reads it differently.

use cl_runtime::{ErrorKind, kernels};
use cl_tests::{assert_refused, context};

#[test]
fn a_mistake_is_shown_in_its_file_and_header() {
    #[kernels(file = "tests/macros/kernels/broken.cl", define(A, B), param(TILE: u32 = 4))]
    mod m {}

    let places = [
        "kernels/broken.h:3:27",
        "kernels/broken.cl:4:12",
        "UNDECLARED_IN_FILE",
        "module `m` with TILE = 4",
    ];
    assert_refused(m::build(&context()), ErrorKind::Build, &places);
}

#[test]
#[rustfmt::skip]
fn a_mistake_in_a_string_is_shown_in_the_rust_file() {
    #[kernels]
    mod m {
        const SOURCE: &str = r#"kernel void fill(global int *out) { *out = FIRST;
            *out = SECOND;
        }"#;
    }

    let line = line!() - 5;
    let places = [format!("build_errors.rs:{line}:76"), format!("build_errors.rs:{}:20", line + 1)];
    assert_refused(m::build(&context()), ErrorKind::Build, &[&places[0], &places[1]]);
}

// Every driver here is a clang, which the macro does not assume.

#[test]
fn a_parameter_that_the_driver_reads_differently_is_named() {
    #[kernels]
    mod m {
        const SOURCE: &str = r#"
            #ifdef __clang_major__
            typedef long count;
            #else
            typedef int count;
            #endif
            kernel void same(global int *out) {}
            kernel void fill(global int *out, count n, float x) {}
        "#;
    }

    let error = m::build(&context()).unwrap_err();
    assert!(!error.to_string().contains("error:"), "{error}");
    assert_refused::<()>(Err(error), ErrorKind::SignatureMismatch, &["`fill`", "`n`"]);
}

#[test]
fn a_layout_that_the_driver_reads_differently_is_named() {
    #[kernels]
    mod m {
        const SOURCE: &str = r#"
            typedef struct {
            #ifdef __clang_major__
                int b, a;
            #else
                int a, b;
            #endif
            } Pair;
            kernel void swap(global Pair *pairs) {}
        "#;
    }

    assert_refused(
        m::build(&context()),
        ErrorKind::SignatureMismatch,
        &["`swap`", "`pairs`", "Pair"],
    );
}
