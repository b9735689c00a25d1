#[cl_runtime::kernels(include = "nowhere")]
mod m {
    const SOURCE: &str = r#"
        kernel void fill(int n) {}
    "#;
}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let program = m::build(context)?;
    let _ = program.fill(1);
    Ok(())
}

fn main() {}
