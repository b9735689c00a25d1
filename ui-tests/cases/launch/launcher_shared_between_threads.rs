use cl_runtime::{Buffer, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "kernel void scale(global float *y, float a, uint n) {}";
}

fn run(program: &m::Program, y: &mut Buffer<f32>) {
    let launcher = program.scale(y, 2.0, 10);
    std::thread::scope(|scope| {
        scope.spawn(|| format!("{launcher:?}"));
    });
}

fn main() {}
