//! Adds up what the children of a command count.

use std::collections::BTreeMap;
use std::process::ExitCode;

use cl_soundness::children::{self, News};

/// What a child's line starts with: it starts to run a form of its kernel, or counts.
pub const STAGE: &str = "stage ";
pub const COUNT: &str = "count ";
/// What the counts that fail the command start with.
pub const FAILED: &str = "FAILED: ";

/// Has children work through the `total` kernels of `arguments`, and prints what they counted.
pub fn run(arguments: &[&str], total: usize) -> ExitCode {
    let (mut counts, mut stage) = (
        BTreeMap::from([("kernels".to_owned(), total)]),
        String::new(),
    );
    children::run(arguments, 0..total, |kernel, news| match news {
        News::Started => stage = "build".into(),
        News::Line(line) => {
            if let Some(form) = line.strip_prefix(STAGE) {
                stage = form.into();
            } else if let Some(what) = line.strip_prefix(COUNT) {
                *counts.entry(what.into()).or_default() += 1;
            }
        }
        News::Died(status) => {
            eprintln!("{kernel}: {status} at the stage `{stage}`");
            let what = match stage == "Original" && status.code().is_none() {
                true => "kernels whose original crashes Oclgrind".into(),
                false => format!("{FAILED}a crash or a hang"),
            };
            *counts.entry(what).or_default() += 1;
        }
    });
    for (what, count) in &counts {
        println!("{count:7} {what}");
    }
    ExitCode::from(u8::from(counts.keys().any(|what| what.starts_with(FAILED))))
}
