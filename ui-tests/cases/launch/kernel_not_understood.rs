use cl_runtime::{Buffer, Queue, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "kernel void walk(global int *next) { *(global int *)(long)next[0] = 1; }";
}

fn run(program: &m::Program, queue: &Queue, next: &mut Buffer<i32>) {
    let _ = program.walk(next).launch(queue, 1);
}

fn main() {}
