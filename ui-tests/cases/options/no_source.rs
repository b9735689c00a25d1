#[cl_runtime::kernels]
mod m {}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let program = m::build(context)?;
    let _ = program.fill(1);
    Ok(())
}

fn main() {}
