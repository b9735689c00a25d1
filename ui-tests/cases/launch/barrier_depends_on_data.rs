use cl_runtime::{Buffer, Queue, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "
        kernel void k(global int *p) {
            if (p[get_global_id(0)] > 0) barrier(CLK_GLOBAL_MEM_FENCE);
        }
    ";
}

fn run(program: &m::Program, queue: &Queue, p: &mut Buffer<i32>) {
    let _ = program.k(p).launch(queue, 1);
}

fn main() {}
