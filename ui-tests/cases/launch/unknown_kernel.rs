use cl_runtime::{Buffer, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "kernel void scale(global float *y, float a, uint n) {}";
}

fn run(program: &m::Program, y: &mut Buffer<f32>) {
    let _ = program.scales(y, 2.0, 10);
}

fn main() {}
