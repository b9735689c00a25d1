//! Fetches Debian's packages and writes a `#[kernels]` module for their kernel files.
//!
//! A package that can be had sets the `cfg` of its module's name.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The silx files that are run even without the `corpus` feature.
const CHOSEN: [&str; 3] = ["addition", "array_utils", "linalg"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(silx, darktable, ufo)");
    let corpus = env::var_os("CARGO_FEATURE_CORPUS").is_some();
    let packages = [
        ("silx", "python3-silx"),
        ("darktable", "darktable"),
        ("ufo", "ufo-filters-data"),
    ];

    let mut rust = String::new();
    for (name, package) in &packages[..if corpus { 3 } else { 1 }] {
        // A path that is missing makes cargo try again on the next build.
        println!(
            "cargo::rerun-if-changed={}",
            cl_packages::cache().join(package).display()
        );
        // Without clang, the corpus is skipped but the chosen files still run.
        let files = corpus.then(|| all_files(package)).flatten();
        if let Some(files) = files.or_else(|| (*name == "silx").then(|| chosen_files(package))?) {
            println!("cargo::rustc-cfg={name}");
            rust += &package_module(name, package, &files);
        }
    }
    fs::write(
        Path::new(&env::var_os("OUT_DIR").unwrap()).join("modules.rs"),
        rust,
    )
    .unwrap();
}

/// The files that have kernels, and that clang compiles without options.
fn all_files(package: &str) -> Option<Vec<PathBuf>> {
    let samples = cl_corpus::samples(package)?.into_iter();
    Some(
        samples
            .filter(|sample| !sample.kernels.is_empty())
            .map(|sample| sample.path)
            .collect(),
    )
}

fn chosen_files(package: &str) -> Option<Vec<PathBuf>> {
    let mut files = cl_packages::files(&cl_packages::package_or_skip(package)?, "cl").unwrap();
    files.retain(|file| CHOSEN.contains(&stem(file).as_str()));
    Some(files)
}

fn stem(file: &Path) -> String {
    file.file_stem()
        .unwrap()
        .to_string_lossy()
        .replace(['-', '.'], "_")
        .to_lowercase()
}

fn package_module(name: &str, package: &str, files: &[PathBuf]) -> String {
    let (mut modules, mut builds) = (String::new(), String::new());
    for file in files {
        let stem = stem(file);
        let _ = writeln!(
            modules,
            "/// `{stem}.cl`\n#[cl_runtime::kernels(file = {file:?})]\npub mod r#{stem} {{}}"
        );
        let _ = writeln!(
            builds,
            "({stem:?}, |context| Ok(AsRef::<cl_runtime::Program>::as_ref(&r#{stem}::build(context)?).clone())),"
        );
    }
    format!(
        "/// The kernels of Debian's `{package}`.\npub mod {name} {{\n{modules}\
         /// Each module's name, and how to build it.\n\
         pub const PROGRAMS: &[(&str, crate::Build)] = &[\n{builds}];\n}}\n"
    )
}
