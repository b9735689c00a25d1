#[cl_runtime::kernels]
mod m {
    const SOURCE: &str = r#"
        void clear(global const int *p) { p[0] = 0; }
        kernel void k(global int *p) { p[0] = 1; }
    "#;
}

fn main() {}
