//! Turns the driver's log of a failed build into an error about the user's own source.
//!
//! The text that the driver saw is the `param`s, the source with its headers inlined, and our
//! checks. A mistake in the source is shown at its place in the user's files. Only if there is
//! none does a failed check count, and then its message replaces the log.

use super::table::{LineRun, VariantTable};
use crate::error::{Error, ErrorKind};
use crate::program::log;
use crate::program::object::BuildFailure;

/// `prefix` is the number of lines that were put before the variant's text.
pub(super) fn explain(failure: BuildFailure, variant: &VariantTable, prefix: u32) -> Error {
    let view = View { variant, prefix };
    for (device, log) in &failure.logs {
        if let Some(message) = view.failed_check(log) {
            let message = format!("on {}, {message}", device.name());
            return Error::new(ErrorKind::SignatureMismatch, message)
                .with_status(failure.error.status());
        }
    }
    failure.into_error(|log| {
        log::relocate(&view.without_checks(log), |line, column| {
            view.locate(line, column)
        })
    })
}

/// A variant as the driver numbered its lines.
struct View<'a> {
    variant: &'a VariantTable,
    prefix: u32,
}

impl View<'_> {
    fn is_check(&self, line: u32) -> bool {
        line > self.prefix + self.variant.source_lines
    }

    /// The message of the first check that `log` objects to, unless it also objects to the source.
    fn failed_check(&self, log: &str) -> Option<&'static str> {
        let errors = log.lines().filter(|text| is_error(text));
        let first = errors
            .filter_map(|text| log::places(text).first().map(|place| place.line))
            .min()?;
        let checks = self.variant.checks;
        let reached = checks.partition_point(|(line, _)| line + self.prefix <= first);
        self.is_check(first)
            .then(|| checks.get(reached.saturating_sub(1)))?
            .map(|(_, message)| *message)
    }

    /// `log` without what it says of the checks, which a mistake in the source can upset.
    fn without_checks(&self, log: &str) -> String {
        let mut keep = true;
        let kept = log.lines().filter(|text| {
            if let Some(place) = log::places(text).first() {
                // A note belongs to the diagnostic before it, wherever it points.
                keep = !self.is_check(place.line) && (keep || !text.contains("note: "));
            }
            keep
        });
        let kept = kept.collect::<Vec<_>>().join("\n");
        if kept.lines().any(is_error) {
            kept
        } else {
            log.into()
        }
    }

    fn locate(&self, line: u32, column: u32) -> Option<String> {
        if self.is_check(line) {
            return Some("<end of the source>".into());
        }
        let Some(line) = line.checked_sub(self.prefix).filter(|&line| line > 0) else {
            return Some("<param>".into());
        };
        let &LineRun(start, file, first, column_offset) =
            self.variant.lines.iter().rfind(|run| run.0 <= line)?;
        let column = if line == start {
            column.saturating_add(column_offset)
        } else {
            column
        };
        Some(format!("{file}:{}:{column}", first + (line - start)))
    }
}

fn is_error(text: &str) -> bool {
    let after_place = log::places(text)
        .last()
        .map_or(text, |place| &text[place.span.end..]);
    let severity = after_place.trim_start_matches(['>', ':', ' ']);
    [text, severity]
        .iter()
        .any(|text| text.starts_with("error") || text.starts_with("fatal error"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After one `param`: lines 2-4 are `a.cl`, 5-6 are a string in `main.rs`, and 7-8 are checks.
    const VIEW: View = View {
        variant: &VariantTable {
            text: "",
            source_lines: 5,
            lines: &[LineRun(1, "a.cl", 1, 0), LineRun(4, "main.rs", 20, 30)],
            checks: &[(6, "first"), (7, "second")],
            refusal: None,
            tested: &[],
            signatures: &[],
        },
        prefix: 1,
    };

    #[test]
    fn the_earliest_failed_check_is_reported_in_either_format() {
        let clang =
            "<kernel>:3:1: warning: an error: no\n<kernel>:8:1: error: x\n<kernel>:2:1: note: here";
        assert_eq!(VIEW.failed_check(clang), Some("second"));
        assert_eq!(
            VIEW.failed_check("error: t.cl:8:1: x\nerror: t.cl:7:1: y"),
            Some("first")
        );
    }

    #[test]
    fn a_mistake_in_the_source_hides_the_checks() {
        let log = "<kernel>:3:1: error: x\n  source\n<kernel>:7:1: error: y\n  check\n<kernel>:2:1: note: z";
        assert_eq!(VIEW.failed_check(log), None);
        assert_eq!(VIEW.without_checks(log), "<kernel>:3:1: error: x\n  source");
    }

    #[test]
    fn places_are_in_the_users_files() {
        let places = [(1, 9), (3, 9), (5, 9), (6, 9)]
            .map(|(line, column)| VIEW.locate(line, column).unwrap());
        assert_eq!(
            places,
            ["<param>", "a.cl:2:9", "main.rs:20:39", "main.rs:21:9"]
        );
    }
}
