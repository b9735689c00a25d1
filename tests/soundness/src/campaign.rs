//! Runs a command's kernels in child processes, since a driver may crash or hang, and adds up.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{self, Command, ExitCode, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, thread};

/// How long a child may stay silent.
const PATIENCE: Duration = Duration::from_secs(120);

/// What a child's line starts with: it starts a kernel, starts to run a form of it, or counts.
pub const KERNEL: &str = "kernel ";
pub const STAGE: &str = "stage ";
pub const COUNT: &str = "count ";
/// What the counts that fail the command start with.
pub const FAILED: &str = "FAILED: ";

/// Has children work through the `total` kernels of `arguments`, and prints what they counted.
pub fn run(arguments: &[&str], total: usize) -> ExitCode {
    let scratch = env::temp_dir().join(format!("cl-soundness-{}", process::id()));
    fs::create_dir_all(&scratch).unwrap();
    let (mut counts, mut done) = (BTreeMap::from([("kernels".to_owned(), total)]), 0);
    while done < total {
        let mut child = Command::new(env::current_exe().unwrap())
            .args(["child", &done.to_string(), scratch.to_str().unwrap()])
            .args(arguments)
            .env("CL_CACHE", "off")
            .env("POCL_CACHE_DIR", scratch.join("pocl"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (output, (sender, lines)) = (child.stdout.take().unwrap(), mpsc::channel());
        thread::spawn(move || {
            let mut lines = BufReader::new(output).lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        let (mut kernel, mut stage) = (None, String::new());
        loop {
            let line = match lines.recv_timeout(PATIENCE) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => break child.kill().unwrap(),
                Err(RecvTimeoutError::Disconnected) => break,
            };
            if let Some(name) = line.strip_prefix(KERNEL) {
                (kernel, stage, done) = (Some(name.to_owned()), "build".into(), done + 1);
            } else if let Some(form) = line.strip_prefix(STAGE) {
                stage = form.into();
            } else if let Some(what) = line.strip_prefix(COUNT) {
                *counts.entry(what.into()).or_default() += 1;
            }
        }
        let (status, kernel) = (
            child.wait().unwrap(),
            kernel.expect("a child could not start"),
        );
        if !status.success() {
            eprintln!("{kernel}: {status} at the stage `{stage}`");
            let what = match stage == "Original" && status.code().is_none() {
                true => "kernels whose original crashes Oclgrind".into(),
                false => format!("{FAILED}a crash or a hang"),
            };
            *counts.entry(what).or_default() += 1;
        }
    }
    let _ = fs::remove_dir_all(scratch);
    for (what, count) in &counts {
        println!("{count:7} {what}");
    }
    ExitCode::from(u8::from(counts.keys().any(|what| what.starts_with(FAILED))))
}
