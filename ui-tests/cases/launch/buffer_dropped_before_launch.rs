use cl_runtime::{Buffer, Queue, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "kernel void scale(global float *y, float a, uint n) {}";
}

fn run(program: &m::Program, queue: &Queue, mut y: Buffer<f32>) {
    let launcher = program.scale(&mut y, 2.0, 10);
    drop(y);
    let _ = unsafe { launcher.launch_unchecked(queue, 10) };
}

fn main() {}
