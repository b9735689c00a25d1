//! The errors that the README shows are the ones that are printed.

use cl_runtime::kernels;

const README: &str = include_str!("../../../../README.md");

#[kernels(file = "kernels/blas.cl")]
mod blas {}

#[test]
fn the_launch_error_is_real() -> cl_runtime::Result<()> {
    let queue = cl_tests::queue();
    let program = blas::build(queue.context())?;
    let (mut y, x) = (queue.zeros(1000)?, queue.zeros(512)?);
    let error = program
        .saxpy(&mut y, &x, 2.0, 1000)
        .launch(&queue, 1000)
        .unwrap_err();
    assert!(README.contains(&format!("\n{error}\n")), "{error}");
    Ok(())
}

#[test]
fn the_compile_error_is_real() {
    let printed = include_str!("../../../../ui-tests/cases/source/size_t_parameter.stderr");
    let (message, _attribute) = printed.split_once("\n --> ").unwrap();
    assert!(README.contains(message), "{message}");
}
