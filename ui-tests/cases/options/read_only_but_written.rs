#[cl_runtime::kernels(read_only(fill.out))]
mod m {
    const SOURCE: &str = r#"
        kernel void fill(global int *out) { out[0] = 1; }
    "#;
}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let _ = m::build(context)?;
    Ok(())
}

fn main() {}
