//! Sets Oclgrind up, and sorts what it reports.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use cl_runtime::BuildOptions;
use cl_soundness::log::Reports;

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
pub struct Log(Reports);

impl Log {
    /// Keeps the simulator's files in `folder`. It must come before the first use of OpenCL.
    ///
    /// # Safety
    ///
    /// This sets environment variables, so the process must have no other thread.
    pub unsafe fn start(folder: &Path) -> Self {
        let header = folder.join("hostile.h");
        fs::write(&header, include_str!("hostile.h")).unwrap();
        let options = format!("-fsanitize-minimal-runtime -include {}", header.display());
        let settings = [
            ("OCLGRIND_BUILD_OPTIONS", &*options),
            ("OCLGRIND_DATA_RACES", "1"),
            ("OCLGRIND_LOCAL_MEM_SIZE", "16777216"),
            ("OCLGRIND_CONSTANT_MEM_SIZE", "67108864"),
        ];
        // SAFETY: the caller promises that there is no other thread.
        Self(unsafe { Reports::start(folder, &settings) })
    }

    /// What has been reported since the last call.
    pub fn take(&mut self) -> Findings {
        self.0.take(sort)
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
