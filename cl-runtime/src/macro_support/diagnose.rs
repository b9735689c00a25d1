//! Tells a failed check from a mistake in the user's own source.
//!
//! The driver gets the `param`s, the source with its headers inlined, and our checks. Only if it finds
//! no mistake in the source does a failed check count, and then its message replaces the log.

use crate::error::message::Severity;
use crate::error::{Error, ErrorKind};
use crate::program::log::{Given, Remark};
use crate::program::object::BuildFailure;

/// The checks of a module as the driver numbered their lines.
pub(super) struct Checks {
    /// The lines before the first.
    pub(super) after: u32,
    /// The line of each, from 1 after those, with what to say if it fails.
    pub(super) messages: &'static [(u32, &'static str)],
}

impl Checks {
    pub(super) fn explain(&self, failure: BuildFailure, given: &Given) -> Error {
        for (device, log) in &failure.logs {
            if let Some(message) = self.failed(log) {
                let message = format!("on {}, {message}", device.name());
                return Error::new(ErrorKind::SignatureMismatch, message)
                    .with_status(failure.error.status())
                    .with_build(Vec::new(), given.source());
            }
        }
        failure.into_error(given)
    }

    /// The message of the first check that `log` objects to, unless it also objects to the source.
    fn failed(&self, log: &str) -> Option<&'static str> {
        let errors = log.lines().filter_map(Remark::read);
        let errors = errors.filter(|remark| remark.severity == Severity::Error);
        let first = errors.filter_map(|error| error.line()).min()?;
        let line = first.checked_sub(self.after).filter(|&line| line > 0)?;
        let reached = self.messages.partition_point(|check| check.0 <= line);
        Some(self.messages.get(reached.saturating_sub(1))?.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On lines 7 and 8.
    const CHECKS: Checks = Checks {
        after: 6,
        messages: &[(1, "first"), (2, "second")],
    };

    #[test]
    fn the_earliest_failed_check_is_reported_in_either_format() {
        let clang =
            "<kernel>:3:1: warning: an error: no\n<kernel>:8:1: error: x\n<kernel>:2:1: note: here";
        assert_eq!(CHECKS.failed(clang), Some("second"));
        let pocl = "error: t.cl:8:1: x\nerror: t.cl:7:1: y";
        assert_eq!(CHECKS.failed(pocl), Some("first"));
    }

    #[test]
    fn a_mistake_in_the_source_hides_the_checks() {
        let log = "<kernel>:3:1: error: x\n  source\n<kernel>:7:1: error: y\n  check";
        assert_eq!(CHECKS.failed(log), None);
    }
}
