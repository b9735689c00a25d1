#[cl_runtime::kernels(define(TILE = 8), param(TILE: u32 = 16))]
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
