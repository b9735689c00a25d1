//! Programs and kernels that are chosen at run time.

mod kernels;

use cl_runtime::{BuildOptions, Context, Program};

fn build(context: &Context, source: &str) -> Program {
    Program::from_source(context, source, &BuildOptions::new()).unwrap()
}
