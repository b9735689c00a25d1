use cl_runtime::{Local, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "kernel void scale(global float *y, float a, uint n) {}";
}

fn run(program: &m::Program) {
    let _ = program.scale(Local::<f32>::new(64), 2.0, 10);
}

fn main() {}
