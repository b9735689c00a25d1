#[cl_runtime::kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void fill(size_t n) {}
    "#;
}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let program = m::build(context)?;
    let _ = m::Fill::new(&program).set_n(1);
    Ok(())
}

fn main() {}
