#[cl_runtime::kernels]
mod m {
    const SOURCE: &str = r#"
        typedef struct { size_t length; } Span;
        kernel void fill(Span span) {}
    "#;
}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let program = m::build(context)?;
    let _ = program.fill(1);
    Ok(())
}

fn main() {}
