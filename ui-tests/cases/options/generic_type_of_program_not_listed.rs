#[cl_runtime::kernels(generic(T = [f32, f64]))]
mod m {
    const SOURCE: &str = "kernel void fill(global T *x) { *x = 1; }";
}

fn run(program: &m::Program<i64>, x: &mut cl_runtime::Buffer<i64>) {
    let _ = program.fill(x);
}

fn main() {}
