#[cl_runtime::kernels(generic(T = [i32, f32]))]
mod m {
    const SOURCE: &str = r#"
        kernel void k(global T *p) { p[0] = p[0] % 2; }
    "#;
}

fn main() {}
