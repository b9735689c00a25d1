#[cl_runtime::kernels]
mod m {
    const SOURCE: &str = r#"
        kernel void k(global int *p) {
            int i = get_global_id(0)
            p[i] = i;
        }
    "#;
}

fn main() {}
