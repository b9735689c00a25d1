//! Runs a command's kernels in child processes, since a driver may crash or hang.
//!
//! A child is this program again, with the arguments `child DONE SCRATCH` before the command's. It
//! skips the kernels that are done, may keep files in the scratch folder, and may stop after any kernel.

use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, thread};

/// How long a child may stay silent.
const PATIENCE: Duration = Duration::from_secs(120);

/// Starts the line in which a child names the kernel that it turns to.
pub const KERNEL: &str = "kernel ";

/// What a child did about a kernel.
pub enum News<'a> {
    /// It turned to it.
    Started,
    /// It printed this.
    Line(&'a str),
    /// It crashed, or was ended for its silence.
    Died(ExitStatus),
}

/// Has children work through these `kernels` of `arguments`, and tells `hear` of each by name.
pub fn run(arguments: &[&str], kernels: Range<usize>, mut hear: impl FnMut(&str, News<'_>)) {
    let mut done = kernels.start;
    let scratch = env::temp_dir().join(format!("cl-soundness-{}-{done}", process::id()));
    fs::create_dir_all(&scratch).unwrap();
    while done < kernels.end {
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
        let mut kernel = None;
        loop {
            let line = match lines.recv_timeout(PATIENCE) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => break child.kill().unwrap(),
                Err(RecvTimeoutError::Disconnected) => break,
            };
            if let Some(name) = line.strip_prefix(KERNEL) {
                (kernel, done) = (Some(name.to_owned()), done + 1);
                hear(name, News::Started);
            } else if let Some(kernel) = &kernel {
                hear(kernel, News::Line(&line));
            }
        }
        let status = child.wait().unwrap();
        let kernel = kernel.expect("a child could not start");
        if !status.success() {
            hear(&kernel, News::Died(status));
        }
    }
    let _ = fs::remove_dir_all(scratch);
}
