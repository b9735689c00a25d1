#[cl_runtime::kernels]
mod m {
    const SOURCE: &str = r#"
        typedef struct { global float *data; } Span;
        kernel void fill(global Span *spans) {}
    "#;
}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let _ = m::build(context)?;
    let _ = m::Span::default();
    Ok(())
}

fn main() {}
