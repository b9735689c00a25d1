use cl_runtime::kernels;

#[kernels]
mod a {
    const SOURCE: &str = "typedef struct { float x, y; } Point; kernel void k(Point p) {}";
}

#[kernels(types(a::Point))]
mod b {
    const SOURCE: &str = "typedef struct { float y, x; } Point; kernel void k(Point p) {}";
}

fn main() {}
