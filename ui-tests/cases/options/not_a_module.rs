#[cl_runtime::kernels]
fn fill() {}

fn main() {
    fill();
}
