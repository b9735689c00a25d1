//! Builds a small project with cargo, as a user would.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const MAIN: &str = r#"
#[opencl::kernels(file = "my kernels/a.cl", include = "headers")]
mod m {}

fn main() {
    print!("{} {} {}", m::IN_FILE, m::IN_HEADER, m::IN_NESTED_HEADER);
}
"#;

struct Project(PathBuf);

impl Project {
    /// A package that knows `cl-runtime` as `opencl`.
    fn new() -> Self {
        let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let project = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("project"));
        let runtime = workspace.join("cl-runtime");
        // The profile is the workspace's, so that what it has compiled can be used again.
        let manifest = format!(
            "[package]\nname = 'project'\nedition = '2021'\n[workspace]\n\
             [dependencies]\nopencl = {{ package = 'cl-runtime', path = {runtime:?} }}\n\
             [profile.dev]\ndebug = 'line-tables-only'\n"
        );
        project.write("Cargo.toml", &manifest);
        project.write(
            "Cargo.lock",
            &fs::read_to_string(workspace.join("Cargo.lock")).unwrap(),
        );
        project.write("src/main.rs", MAIN);
        project
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
    }

    fn run(&self) -> String {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        let output = Command::new(env!("CARGO"))
            .args(["run", "--quiet", "--offline", "--target-dir"])
            .arg(target)
            .current_dir(&self.0)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }
}

#[test]
fn editing_a_file_or_any_header_rebuilds_under_a_renamed_dependency() {
    let project = Project::new();
    let file =
        |value| format!("#include \"a.h\"\n#define IN_FILE {value}\nkernel void k(void) {{}}");
    let header = |value| format!("#include \"inner/b.h\"\n#define IN_HEADER {value}");
    let nested = |value| format!("#define IN_NESTED_HEADER {value}");

    project.write("my kernels/a.cl", &file(1));
    project.write("headers/a.h", &header(1));
    project.write("headers/inner/b.h", &nested(1));
    assert_eq!(project.run(), "1 1 1");
    project.write("my kernels/a.cl", &file(2));
    assert_eq!(project.run(), "2 1 1");
    project.write("headers/a.h", &header(2));
    assert_eq!(project.run(), "2 2 1");
    project.write("headers/inner/b.h", &nested(2));
    assert_eq!(project.run(), "2 2 2");
}
