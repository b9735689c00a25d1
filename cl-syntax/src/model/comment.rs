//! Finds the comments that document a declaration.

use crate::model::unit::Unit;
use crate::source::{Span, limits};

impl Unit {
    /// The comments on the lines just above `start`, without their marks.
    pub(crate) fn comment_above(&mut self, start: Span) -> String {
        let file = self.sources.file(start);
        let end = self
            .comments
            .partition_point(|comment| comment.end <= start.start);
        let (mut first, mut next) = (end, start.start);
        while first > 0 && self.comment_bytes < limits::FILE_BYTES {
            let comment = self.comments[first - 1];
            if comment.start < file.base {
                break;
            }
            let gap = self.sources.text(Span {
                start: comment.end,
                end: next,
            });
            let is_marked = ["/**", "/*!", "///"]
                .iter()
                .any(|mark| self.sources.text(comment).starts_with(mark));
            // A blank line parts a comment from the code, unless it is marked as documentation.
            let newlines = if is_marked && first == end { 2 } else { 1 };
            if !gap.trim_start().is_empty()
                || gap.matches('\n').count() > newlines
                || !file.before(comment).trim_start().is_empty()
            {
                break;
            }
            (first, next) = (first - 1, comment.start);
        }
        self.comment_text(first..end)
    }

    /// The comments above `start`, or else the one after `name` on its line.
    pub(crate) fn comment_near(&mut self, start: Span, name: Span) -> String {
        let above = self.comment_above(start);
        let next = self
            .comments
            .partition_point(|comment| comment.start < name.end);
        let file = self.sources.file(name);
        let is_beside =
            |comment: &Span| file.line_index(comment.start) == file.line_index(name.start);
        if above.is_empty() && self.comments.get(next).is_some_and(is_beside) {
            self.comment_text(next..next + 1)
        } else {
            above
        }
    }

    fn comment_text(&mut self, comments: std::ops::Range<usize>) -> String {
        // A macro can give one comment to any number of declarations.
        if self.comment_bytes >= limits::FILE_BYTES {
            return String::new();
        }
        let mut lines = Vec::new();
        for &comment in &self.comments[comments] {
            self.comment_bytes += self.sources.text(comment).len();
            lines.extend(unmark(self.sources.text(comment)));
        }
        let indent = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let common = lines
            .iter()
            .filter(|line| !line.is_empty())
            .map(indent)
            .min()
            .unwrap_or(0);
        let lines: Vec<&str> = lines
            .iter()
            .map(|line| line.get(common..).unwrap_or_default())
            .collect();
        lines.join("\n").trim().to_owned()
    }
}

/// The lines of one comment, without `//`, `/*`, `*/` and a margin of stars.
fn unmark(comment: &str) -> Vec<&str> {
    if let Some(line) = comment.strip_prefix("//") {
        return vec![line.trim_start_matches(['/', '!', '<']).trim_end()];
    }
    let inner = comment
        .trim_start_matches('/')
        .trim_end_matches('/')
        .trim_matches('*')
        .trim_start_matches(['!', '<']);
    let has_margin = inner
        .lines()
        .skip(1)
        .all(|line| line.trim_start().starts_with('*') || line.trim().is_empty());
    let lines = inner.lines().enumerate();
    lines
        .map(|(index, line)| {
            if has_margin && index > 0 {
                line.trim_start().trim_start_matches('*')
            } else {
                line
            }
            .trim_end()
        })
        .collect()
}
