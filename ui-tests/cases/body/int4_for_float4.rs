#[cl_runtime::kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void k(global float4 *p, int4 v) { p[0] = v; }
    "#;
}

fn main() {}
