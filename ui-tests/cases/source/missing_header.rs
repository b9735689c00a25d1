#[cl_runtime::kernels]
mod m {
    const SOURCE: &str = r#"
        #include "nowhere.h"
        kernel void fill(real x) {}
    "#;
}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let program = m::build(context)?;
    let _ = program.fill(1);
    Ok(())
}

fn main() {}
