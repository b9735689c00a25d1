#[cl_runtime::kernels(generic(T = [f32, f64]))]
mod m {
    const SOURCE: &str = r#"
        kernel void fill(T x) {}
    "#;
}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let _ = m::build::<i32>(context)?;
    Ok(())
}

fn main() {}
