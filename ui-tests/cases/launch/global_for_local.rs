use cl_runtime::{Buffer, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "kernel void sum(local float *tile) {}";
}

fn run(program: &m::Program, mut x: Buffer<f32>) {
    let _ = program.sum(&mut x);
}

fn main() {}
