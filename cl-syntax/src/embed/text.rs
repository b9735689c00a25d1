//! Joins the source and its headers into one text, and maps its lines back.
//!
//! The text is the user's own, with macros unexpanded and conditionals live. The map is ours
//! because NVIDIA's compiler and Oclgrind ignore `#line`.

use std::collections::BTreeSet;

use super::checks::Checks;
use super::{LineRun, Piece, all_taken, marker};
use crate::model::unit::Unit;
use crate::source::Span;

/// Writes the source, with the markers and saved macros that `checks` need.
pub(super) fn write(unit: &Unit, checks: &Checks) -> Writer {
    let mut markers = checks.markers.clone();
    let mut with_arm = BTreeSet::new();
    for piece in &unit.plan.pieces {
        match piece {
            Piece::Require(conditionals, _) => markers.extend(conditionals),
            Piece::Arm(index) => drop(with_arm.insert(*index)),
            _ => {}
        }
    }

    let mut writer = Writer::default();
    let mut pieces = unit.plan.pieces.iter();
    if pieces.any(|piece| matches!(piece, Piece::Position(_))) {
        writer.directive("#pragma clang diagnostic ignored \"-Wbuiltin-macro-redefined\"");
    }
    // With no arm of ours to hold the marker, the assumption decides.
    for &index in markers.difference(&with_arm) {
        writer.directive(&format!(
            "#if {}\n#define {}\n#endif",
            unit.conditionals[index].assumption,
            marker(index)
        ));
    }
    for &name in &checks.restored {
        writer.directive(&format!("#pragma push_macro(\"{}\")", &unit[name]));
    }
    for &guard in &unit.plan.guards {
        writer.directive(&format!("#undef {}", &unit[guard]));
    }
    for piece in &unit.plan.pieces {
        match piece {
            Piece::Text(span) => writer.source(unit, *span),
            Piece::Line(line) => writer.directive(line),
            Piece::Position(span) => {
                let (line, file) = (unit.sources.line(*span), &unit.sources.file(*span).name);
                writer.directive(&format!(
                    "#undef __LINE__\n#define __LINE__ {line}\n#undef __FILE__\n#define __FILE__ {file:?}"
                ));
            }
            Piece::Digit(found) => writer.push(if *found { " 1 " } else { " 0 " }),
            Piece::Arm(index) if markers.contains(index) => {
                writer.directive(&format!("#define {}", marker(*index)))
            }
            Piece::Arm(_) => {}
            Piece::Require(conditionals, message) => {
                let condition = if conditionals.is_empty() {
                    "0".into()
                } else {
                    all_taken(conditionals).join(" && ")
                };
                writer.directive(&format!("#if !({condition})\n#error {message:?}\n#endif"));
            }
        }
    }
    writer
}

#[derive(Default)]
pub(super) struct Writer {
    pub(super) text: String,
    pub(super) runs: Vec<LineRun>,
    newlines: u32,
}

impl Writer {
    /// The line that is being written.
    pub(super) fn line(&self) -> u32 {
        self.newlines + 1
    }

    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.newlines += text.matches('\n').count() as u32;
    }

    /// Adds lines of ours. Only white space or a comment can be left on the current line.
    fn directive(&mut self, lines: &str) {
        if self.text.ends_with("\\\n") {
            self.push("\n");
        }
        self.push(lines);
        self.push("\n");
    }

    fn source(&mut self, unit: &Unit, span: Span) {
        let (file, line, start) = (
            unit.sources.file(span),
            unit.sources.line(span),
            self.line(),
        );
        let column_offset = if span.start == file.base {
            file.origin.1.saturating_sub(1)
        } else {
            0
        };
        let continues = |run: &LineRun| {
            run.file == file.name && run.line.checked_add(start - run.start) == Some(line)
        };
        if column_offset > 0 || !self.runs.last().is_some_and(continues) {
            self.runs.pop_if(|run| run.start == start);
            self.runs.push(LineRun {
                start,
                file: file.name.clone(),
                line,
                column_offset,
            });
        }
        self.push(unit.sources.text(span));
    }
}
