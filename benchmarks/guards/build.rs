//! With the `corpus` feature, fetches Debian's packages.
//!
//! A package that can be had sets a `cfg`, and a variable that names the folder of its kernels.

use std::env;

const PACKAGES: [(&str, &str, &str); 3] = [
    ("darktable", "darktable", "usr/share/darktable/kernels"),
    (
        "silx",
        "python3-silx",
        "usr/lib/python3/dist-packages/silx/resources/opencl",
    ),
    ("ufo", "ufo-filters-data", "usr/share/ufo"),
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(darktable, silx, ufo)");
    if env::var_os("CARGO_FEATURE_CORPUS").is_none() {
        return;
    }
    for (name, package, kernels) in PACKAGES {
        // A path that is missing makes cargo try again on the next build.
        let unpacked = cl_packages::cache().join(package);
        println!("cargo::rerun-if-changed={}", unpacked.display());
        if let Some(root) = cl_packages::package_or_skip(package) {
            let (variable, folder) = (name.to_uppercase(), root.join(kernels));
            println!("cargo::rustc-cfg={name}");
            println!("cargo::rustc-env={variable}_KERNELS={}", folder.display());
        }
    }
}
