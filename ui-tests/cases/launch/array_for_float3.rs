use cl_runtime::kernels;

#[kernels]
mod m {
    const SOURCE: &str = "kernel void push(float3 force) {}";
}

fn run(program: &m::Program, force: [f32; 3]) {
    let _ = program.push(force);
}

fn main() {}
