#[cl_runtime::kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void k(global int *p, int count) { p[0] = cuont; }
    "#;
}

fn main() {}
