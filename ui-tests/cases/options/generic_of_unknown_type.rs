#[cl_runtime::kernels(generic(T = [f32, usize]))]
mod m {
    const SOURCE: &str = r#"
        kernel void fill(T x) {}
    "#;
}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let _ = m::build::<f32>(context)?;
    Ok(())
}

fn main() {}
