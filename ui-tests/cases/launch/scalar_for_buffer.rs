use cl_runtime::{Buffer, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "kernel void copy(global float *to, global const float *from) {}";
}

fn run(program: &m::Program, to: &mut Buffer<f32>) {
    let _ = program.copy(to, 1.0);
}

fn main() {}
