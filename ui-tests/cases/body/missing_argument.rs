#[cl_runtime::kernels]
mod m {
    const SOURCE: &str = r#"
        float scale(float x, float factor) { return x * factor; }
        kernel void k(global float *p) { p[0] = scale(p[0]); }
    "#;
}

fn main() {}
