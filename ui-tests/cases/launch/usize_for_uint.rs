use cl_runtime::{Buffer, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "kernel void scale(global float *y, float a, uint n) {}";
}

fn run(program: &m::Program, y: &mut Buffer<f32>) {
    let n = y.len();
    let _ = m::Scale::new(program).set_arg(y).set_arg(2.0).set_arg(n);
}

fn main() {}
