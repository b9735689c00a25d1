use cl_runtime::{Buffer, Queue, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "kernel void scale(global float *y, float a, uint n) {}";
}

fn run(program: &m::Program, queue: &Queue, y: &mut Buffer<f32>) {
    let launcher = m::Scale::new(program).set_y(y).set_a(2.0);
    let _ = launcher.launch(queue, 10);
}

fn main() {}
