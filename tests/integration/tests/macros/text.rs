//! What the source says of its own text is the same in both kinds of launch.

use cl_runtime::{BuildOptions, ErrorKind, Result, kernels};
use cl_tests::{assert_refused, context, queue};

use crate::run;

#[test]
fn a_string_reaches_the_device_with_its_bytes() -> Result<()> {
    #[kernels]
    mod m {
        const SOURCE: &str = "constant\u{a0}char text[] = \"a\u{a0}é\u{feff}表\u{fffd}\";
            kernel void k(global uchar *out) { out[get_global_id(0)] = text[get_global_id(0)]; }";
    }

    let (queue, expected) = (queue(), "a\u{a0}é\u{feff}表\u{fffd}\0".as_bytes());
    let (program, len) = (m::build(queue.context())?, expected.len());
    let (mut printed, mut written) = (queue.zeros(len)?, queue.zeros(len)?);
    program.k(&mut printed).launch(&queue, len)?;
    run!(program.k(&mut written), &queue, len)?;
    assert_eq!(queue.download(&printed)?, expected);
    assert_eq!(queue.download(&written)?, expected);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn line_and_file_are_the_users() -> Result<()> {
    #[kernels(define(A, B), param(TILE: u32 = 4))]
    mod m {
        const SOURCE: &str = r#"
            #define HERE() __LINE__
            kernel void k(global uint *out) {
                out[0] = __LINE__;
            #ifdef __clang__
                /* Only the driver takes this arm. */ out[1] = HERE
                    ();
            #endif
                out[2] = sizeof __FILE__;
            }
        "#;
    }

    let (queue, line) = (queue(), line!() - 10);
    let options = BuildOptions::new().warnings_as_errors();
    let program = m::build_with(queue.context(), &m::BuildConfig { TILE: 4, options })?;
    let (mut printed, mut written) = (queue.zeros(3)?, queue.zeros(3)?);
    program.k(&mut printed).launch(&queue, 1)?;
    run!(program.k(&mut written), &queue, 1)?;
    for out in [printed, written] {
        assert_eq!(queue.download(&out)?, [line, line + 2, file!().len() as u32 + 1]);
    }
    Ok(())
}

#[test]
#[rustfmt::skip]
fn a_mistake_beside_line_keeps_its_place() {
    #[kernels]
    mod m {
        const SOURCE: &str = r#"kernel void k(global int *out) {
            *out = __LINE__ + MISSING;
        }"#;
    }

    let place = format!("text.rs:{}:31", line!() - 4);
    assert_refused(m::build(&context()), ErrorKind::Build, &[&place]);
}
