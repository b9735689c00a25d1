#[cl_runtime::kernels(generic(T = [f32, Float4]))]
mod m {
    const SOURCE: &str = r#"
        #define PASTE(a, b) a##b
        #define PAIR(t) PASTE(t, 2)
        kernel void fill(PAIR(T) x) {}
    "#;
}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let _ = m::build::<f32>(context)?;
    Ok(())
}

fn main() {}
