#[cl_runtime::kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void fill(float *out) {}
    "#;
}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let program = m::build(context)?;
    let _ = program.fill(1);
    Ok(())
}

fn main() {}
