#[cl_runtime::kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void k(global float *p, int n) { p[0] = sqrt(n); }
    "#;
}

fn main() {}
