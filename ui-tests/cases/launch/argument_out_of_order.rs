use cl_runtime::{Buffer, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "kernel void scale(global float *y, float a, uint n) {}";
}

fn run(program: &m::Program, y: &mut Buffer<f32>) {
    let _ = m::Scale::new(program).set_y(y).set_n(10).set_a(2.0);
}

fn main() {}
