//! Sets Oclgrind up, and sorts what it reports.

use std::collections::BTreeMap;
use std::env;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use cl_runtime::BuildOptions;

/// What a report is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// An access outside an object, an array or an image, or one that is not aligned.
    Invalid,
    Divergence,
    /// A zero divisor, or if overflow is looked for, the least integer over -1.
    Division,
    /// A float does not fit the integer that it is cast to.
    FloatCast,
    /// A built-in function may give any value.
    Unspecified,
    Race,
    /// The simulator lacks an instruction that its own compiler used.
    Unsupported,
}

/// The first report of each kind.
pub type Findings = BTreeMap<Finding, String>;

/// The simulator's log. What has been read of it was reported for earlier launches.
pub struct Log(File);

impl Log {
    /// Keeps the simulator's files in `folder`. It must come before the first use of OpenCL.
    ///
    /// # Safety
    ///
    /// This sets environment variables, so the process must have no other thread.
    pub unsafe fn start(folder: &Path) -> Self {
        let (log, header) = (folder.join("log"), folder.join("hostile.h"));
        fs::write(&log, "").unwrap();
        fs::write(&header, include_str!("hostile.h")).unwrap();
        let options = format!("-fsanitize-minimal-runtime -include {}", header.display());
        for (name, value) in [
            ("OCLGRIND_LOG", log.to_str().unwrap()),
            ("OCLGRIND_BUILD_OPTIONS", &options),
            ("OCLGRIND_DATA_RACES", "1"),
            ("OCLGRIND_MAX_ERRORS", "2000000000"),
            ("OCLGRIND_NUM_THREADS", "1"),
            ("OCLGRIND_LOCAL_MEM_SIZE", "16777216"),
            ("OCLGRIND_CONSTANT_MEM_SIZE", "67108864"),
        ] {
            // SAFETY: the caller promises that there is no other thread.
            unsafe { env::set_var(name, value) };
        }
        Self(File::open(log).unwrap())
    }

    /// What has been reported since the last call.
    pub fn take(&mut self) -> Findings {
        let (mut bytes, mut findings) = (Vec::new(), Findings::new());
        self.0.read_to_end(&mut bytes).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        // The details of a report are indented.
        let mut lines = text.lines();
        while let Some(head) = lines.find(|line| line.starts_with(char::is_alphabetic)) {
            let details = lines.clone().take_while(|line| !line.trim().is_empty());
            let report = || details.fold(head.to_owned(), |text, line| text + "\n" + line);
            findings.entry(sort(head)).or_insert_with(report);
        }
        findings
    }
}

fn sort(head: &str) -> Finding {
    match head.strip_prefix("Invalid write of size 4 at global memory address ") {
        Some("0x10") => Finding::Division,
        Some("0x40") => Finding::FloatCast,
        Some("0x50") => Finding::Unspecified,
        _ if head.contains("data race") => Finding::Race,
        _ if head.contains("divergence") => Finding::Divergence,
        _ if head.contains("FATAL ERROR") => Finding::Unsupported,
        _ => Finding::Invalid,
    }
}

/// Has the compiler call `hostile.h` where the simulator sees nothing wrong. Without the optimiser,
/// signed arithmetic wraps, as it does under `launch`. `is_strict` reports the least integer over -1.
pub fn options(optimize: bool, is_strict: bool) -> BuildOptions {
    // The simulator cannot run the checks on the other operators, which `-fwrapv` leaves out.
    let overflow = if is_strict {
        ",signed-integer-overflow -fwrapv"
    } else {
        ""
    };
    let checks = format!("integer-divide-by-zero,array-bounds,float-cast-overflow{overflow}");
    let options = match optimize {
        true => BuildOptions::new().no_warnings(),
        false => BuildOptions::new().no_warnings().no_optimization(),
    };
    // SAFETY: these add reports, and change nothing that a defined kernel computes.
    unsafe { options.raw(format!("-fsanitize={checks} -fsanitize-recover={checks}")) }
}
