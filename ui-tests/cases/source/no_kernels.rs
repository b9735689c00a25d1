#[cl_runtime::kernels]
mod m {
    const SOURCE: &str = r#"
        void fill(int n) {}
    "#;
}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let program = m::build(context)?;
    let _ = program.fill(1);
    Ok(())
}

fn main() {}
