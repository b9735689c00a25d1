//! The options that say where the source is and how to read it.

use cl_runtime::{BuildOptions, Float3, Result, kernels};
use cl_tests::{is_oclgrind, queue};

use crate::run;

#[kernels(file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/macros/kernels/my headers/particle.h"))]
mod common {}

#[kernels(file = "tests/macros/kernels/push.cl", include = "tests/macros/kernels/my headers", types = common)]
mod forces {}

#[kernels(types(self::forces::Cell), crate = reexport::opencl)]
mod motion {
    const SOURCE: &str = include_str!("kernels/move.cl");
}

mod reexport {
    pub use cl_runtime as opencl;
}

#[test]
fn modules_share_the_types_of_a_header() -> Result<()> {
    let queue = queue();
    let (forces, motion) = (
        forces::build(queue.context())?,
        motion::build(queue.context())?,
    );
    let mut cells = queue.upload(&[common::Cell::new(
        motion::Particle::default(),
        forces::HEAVY,
    )])?;
    run!(forces.push(&mut cells, Float3::splat(4.0)), &queue, 1)?;
    run!(
        motion.advance(&mut cells, motion::Step { dt: 3.0 }),
        &queue,
        1
    )?;
    let cell = queue.download(&cells)?[0];
    assert_eq!(
        (cell.first.position, cell.weight),
        (
            Float3::splat(4.0 * common::DRAG * 3.0),
            common::Weight::HEAVY
        )
    );
    Ok(())
}

#[kernels(file = "tests/macros/kernels/my headers/particle.h", define(TILE = 16, REAL = "float", FAST, SHIFT = -2, SCALE = 0.5f32))]
mod joined {
    //! The module's own docs and items stay.

    pub const HELPER: &str = "REAL helper(void) { return DRAG * TILE * SCALE; }";
    const KERNEL: &str = concat!(
        "#if FAST\n",
        "kernel void get(global REAL *out) { *out = helper() -SHIFT; }\n#endif"
    );

    pub fn tile() -> usize {
        TILE as usize
    }
}

#[test]
fn files_strings_and_defines_are_one_source() -> Result<()> {
    let queue = queue();
    let (program, mut out) = (joined::build(queue.context())?, queue.zeros::<f32>(1)?);
    run!(program.get(&mut out), &queue, 1)?;
    assert_eq!(queue.download(&out)?, [6.0]);
    assert_eq!((joined::tile(), joined::SCALE), (16, 0.5f32));
    assert!(joined::HELPER.starts_with("REAL"));
    Ok(())
}

#[kernels(std = "CL1.1")]
mod settings {
    const SOURCE: &str = r#"
        kernel void get(global int *out) {
            out[0] = __OPENCL_C_VERSION__;
        #ifdef __FAST_RELAXED_MATH__
            out[1] = 1;
        #endif
        }
    "#;
}

#[test]
fn the_version_and_the_build_options_reach_the_driver() -> Result<()> {
    let queue = queue();
    let fast = settings::BuildConfig {
        options: BuildOptions::new().fast_math(),
    };
    // Oclgrind drops the option.
    let is_fast = (!is_oclgrind()).into();
    for (config, expected) in [(Default::default(), [110, 0]), (fast, [110, is_fast])] {
        let (program, mut out) = (
            settings::build_with(queue.context(), &config)?,
            queue.zeros::<i32>(2)?,
        );
        run!(program.get(&mut out), &queue, 1)?;
        assert_eq!(queue.download(&out)?, expected);
    }
    Ok(())
}
