//! Runs clang, and keeps its answers under the target directory.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::metadata;

const PROGRAM: &str = "clang-15";
const LANGUAGE: [&str; 5] = ["-x", "cl", "-cl-std=CL1.2", "-target", "spir64"];

/// The judge. Each method gives clang's output, or its diagnostics if it fails.
#[derive(Debug)]
pub struct Clang {
    version: Vec<u8>,
}

impl Clang {
    /// The installed clang, or `None` after saying that what needs it is skipped.
    pub fn find() -> Option<Clang> {
        let output = Command::new(PROGRAM).arg("--version").output();
        let skip = |error| cl_packages::skip(&format!("cannot run `{PROGRAM}`: {error}"));
        output
            .map(|output| Clang {
                version: output.stdout,
            })
            .map_err(skip)
            .ok()
    }

    /// A description of each kernel in a file, sorted. The file's headers must never change.
    pub fn kernels(&self, path: &Path, options: &[&str]) -> Result<Vec<String>, String> {
        let name = path.to_str().expect("the path is UTF-8");
        let flags = [
            "-cl-kernel-arg-info",
            "-O0",
            "-g",
            "-emit-llvm",
            "-S",
            "-o",
            "-",
            name,
        ];
        let arguments = [options, &flags].concat();
        let module = self.cached((&arguments, fs::read(path).ok()), || {
            run(&arguments, "").map(|module| metadata::essentials(&module))
        })?;
        Ok(metadata::kernels(&module))
    }

    /// Checks that `source` compiles.
    pub fn check(&self, source: &str, options: &[&str]) -> Result<(), String> {
        let arguments = [options, &["-fsyntax-only", "-"]].concat();
        self.cached((&arguments, source), || run(&arguments, source))
            .map(drop)
    }

    /// `source` after preprocessing.
    pub fn preprocess(&self, source: &str, options: &[&str]) -> Result<String, String> {
        run(
            &[options, &["-cl-no-stdinc", "-w", "-E", "-P", "-"]].concat(),
            source,
        )
    }

    fn cached(
        &self,
        question: impl Hash,
        ask: impl FnOnce() -> Result<String, String>,
    ) -> Result<String, String> {
        let mut hasher = DefaultHasher::new();
        (&self.version, LANGUAGE, question).hash(&mut hasher);
        let folder = cl_packages::cache().join("clang");
        let path = folder.join(format!("{:016x}", hasher.finish()));
        match fs::read_to_string(&path)
            .unwrap_or_default()
            .split_once('\n')
        {
            Some(("accepted", output)) => return Ok(output.into()),
            Some(("rejected", log)) => return Err(log.into()),
            _ => {}
        }
        let answer = ask();
        let entry = answer.as_ref().map_or_else(
            |log| format!("rejected\n{log}"),
            |output| format!("accepted\n{output}"),
        );
        // An answer that cannot be kept is asked for again.
        let partial = path.with_extension(format!(
            "{}-{:?}",
            std::process::id(),
            std::thread::current().id()
        ));
        let _ = fs::create_dir_all(folder)
            .and_then(|()| fs::write(&partial, entry))
            .and_then(|()| fs::rename(&partial, path));
        answer
    }
}

fn run(arguments: &[&str], input: &str) -> Result<String, String> {
    let mut command = Command::new(PROGRAM);
    command
        .args(LANGUAGE)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().expect("clang starts");
    // clang reads all its input before it writes.
    child
        .stdin
        .take()
        .expect("stdin is piped")
        .write_all(input.as_bytes())
        .expect("clang reads its input");
    let output = child.wait_with_output().expect("clang ends");
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    match output.status.code() {
        Some(0) => Ok(text(&output.stdout)),
        Some(_) => Err(text(&output.stderr)),
        None => panic!("clang was killed: {}", output.status),
    }
}
