use cl_runtime::{Buffer, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "kernel void scale(global float *y, float a, uint n) {}";
}

fn run(program: &m::Program, mut y: Buffer<f64>) {
    let _ = program.scale(&mut y, 2.0, 10);
}

fn main() {}
