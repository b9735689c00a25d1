use cl_runtime::{Image3d, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "kernel void show(read_only image2d_t picture) {}";
}

fn run(program: &m::Program, volume: &Image3d) {
    let _ = program.show(volume);
}

fn main() {}
