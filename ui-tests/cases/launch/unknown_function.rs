use cl_runtime::{Buffer, Queue, kernels};

#[kernels]
mod m {
    const SOURCE: &str = "
        kernel void k(global int *p) {
            size_t index = get_glboal_id(0);
            p[index] = 1;
        }
    ";
}

fn run(program: &m::Program, queue: &Queue, p: &mut Buffer<i32>) {
    let _ = program.k(p).launch(queue, 1);
}

fn main() {}
