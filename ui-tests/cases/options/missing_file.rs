#[cl_runtime::kernels(file = "nowhere.cl")]
mod m {}

fn run(context: &cl_runtime::Context) -> cl_runtime::Result<()> {
    let program = m::build(context)?;
    let _ = program.fill(1);
    Ok(())
}

fn main() {}
