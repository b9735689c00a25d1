//! Bodies that the driver may read otherwise than the macro did.

use cl_runtime::{Buffer, BuildOptions, Result, kernels};
use cl_tests::queue;

use crate::assert_exact;

#[kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void surprised(global int *p) {
        #ifdef __clang__
            p[3] = 1;
        #else
            p[0] = 1;
        #endif
        }

        kernel void standard(global int *p) {
        #if defined(M_PI_F) && !defined(NOBODY_DEFINES_THIS)
            p[5] = 1;
        #endif
        }

        #ifdef __FAST_RELAXED_MATH__
        #define LAST 9
        #else
        #define LAST 4
        #endif

        kernel void by_option(global int *p) { p[LAST] = 1; }

        kernel void by_version(global int *p) {
        #if __OPENCL_VERSION__ >= 200
            p[2] = 1;
        #else
            p[1] = 1;
        #endif
        }
    "#;
}

#[test]
fn the_driver_says_which_names_are_defined() -> Result<()> {
    let queue = queue();
    let program = m::build(queue.context())?;
    let mut p = queue.zeros(4)?;
    program.surprised(&mut p).launch(&queue, 1)?;
    assert_eq!(queue.download(&p)?, [0, 0, 0, 1]);
    assert_exact([6], |[n]| {
        program.standard(&mut queue.zeros(n)?).launch(&queue, 1)
    });
    queue.finish()
}

#[test]
fn the_arm_that_the_driver_took_is_the_one_that_is_checked() -> Result<()> {
    let queue = queue();
    let plain = m::build(queue.context())?;
    let fast = m::build_with(
        queue.context(),
        &m::BuildConfig {
            options: BuildOptions::new().fast_math(),
        },
    )?;
    // Each driver decides what it defines, so the element that was written tells which arm it took.
    let check = |launch: &dyn Fn(&mut Buffer<i32>) -> Result<()>| -> Result<usize> {
        let mut p = queue.zeros(10)?;
        launch(&mut p)?;
        let written = queue
            .download(&p)?
            .iter()
            .position(|&value| value == 1)
            .unwrap();
        assert_exact([written + 1], |[n]| launch(&mut queue.zeros(n)?));
        Ok(written)
    };
    assert_eq!(check(&|p| plain.by_option(p).launch(&queue, 1))?, 4);
    let last = check(&|p| fast.by_option(p).launch(&queue, 1))?;
    assert!(last == 9 || cl_tests::is_oclgrind());
    check(&|p| plain.by_version(p).launch(&queue, 1))?;
    queue.finish()
}
