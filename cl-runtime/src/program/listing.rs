//! A text that is put together from macros, files and lines of ours, and where each line came from.

use std::borrow::Cow;

use crate::error::message::Place;

/// What a place in our own lines is called.
const OURS: &str = "<end of the source>";

/// Lines of OpenCL C, each of which ends with `\n` alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    text: String,
    lines: u32,
    runs: Vec<Run>,
}

/// Consecutive lines of a listing that are consecutive in one file. It lasts until the next run.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    /// Its first line in the listing, from 1.
    pub(crate) start: u32,
    pub(crate) file: Cow<'static, str>,
    /// Its first line in the file.
    pub(crate) line: u32,
    /// What to add to a column on that line.
    pub(crate) shift: i64,
}

impl Run {
    /// A file from its start.
    fn whole(file: impl Into<Cow<'static, str>>, shift: i64) -> Self {
        Self {
            start: 1,
            file: file.into(),
            line: 1,
            shift,
        }
    }
}

impl Listing {
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn line_count(&self) -> u32 {
        self.lines
    }

    /// Adds a macro, whose `value` must keep to its line. It is a `#define`, because quoting for `-D`
    /// is unspecified.
    pub(crate) fn define(&mut self, name: &str, value: &str) {
        let head = format!("#define {name} ");
        let run = Run::whole(format!("<define {name}>"), -(head.len() as i64));
        self.add(&format!("{head}{value}\n"), [run]);
    }

    pub(crate) fn add_file(&mut self, name: String, text: &str) {
        self.add(text, [Run::whole(name, 0)]);
    }

    /// Adds lines that the user did not write.
    pub(crate) fn add_ours(&mut self, text: &str) {
        self.add(text, [Run::whole(OURS, 0)]);
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.add(&other.text, other.runs.iter().cloned());
    }

    /// Adds `text`, from whose first line `runs` count.
    pub(crate) fn add(&mut self, text: &str, runs: impl IntoIterator<Item = Run>) {
        let before = self.lines;
        self.runs.extend(runs.into_iter().map(|run| Run {
            start: before + run.start,
            ..run
        }));
        self.text += text;
        self.lines += text.matches('\n').count() as u32;
    }

    /// Where the lines came from that are this listing's from `line` on, for another listing that has
    /// up to `count` of them from `start` on.
    pub(crate) fn runs_from(&self, line: u32, count: u32, start: u32) -> impl Iterator<Item = Run> {
        let first = self.runs.partition_point(|run| run.start <= line);
        let runs = self.runs[first.saturating_sub(1)..].iter();
        let reached = runs.take_while(move |run| run.start.saturating_sub(line) < count);
        reached.map(move |run| match line.checked_sub(run.start) {
            Some(skipped @ 1..) => Run {
                start,
                line: run.line + skipped,
                shift: 0,
                file: run.file.clone(),
            },
            _ => Run {
                start: start + (run.start - line),
                ..run.clone()
            },
        })
    }

    /// The place of a `line` and a `column` of the listing.
    pub(crate) fn locate(&self, line: u32, column: u32) -> Place {
        let run = self.runs_from(line, 1, 1).last();
        let run = run.unwrap_or_else(|| Run::whole(OURS, 0));
        Place {
            file: run.file.into(),
            line: run.line,
            column: (i64::from(column) + run.shift).clamp(1, u32::MAX.into()) as u32,
        }
    }

    /// Whether the user did not write this line.
    pub(crate) fn is_ours(&self, line: u32) -> bool {
        self.locate(line, 1).file == OURS
    }

    /// What the user wrote of this line, and the byte in it that `column` stands for.
    pub(crate) fn excerpt(&self, line: u32, column: u32) -> Option<(&str, usize)> {
        let text = self.text.lines().nth((line as usize).checked_sub(1)?)?;
        let ours = (-self.runs_from(line, 1, 1).last()?.shift).max(0) as usize;
        Some((
            text.get(ours..)?,
            (column as usize).saturating_sub(1 + ours),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_in_the_users_texts() {
        let mut listing = Listing::default();
        listing.define("OP", "a + b");
        listing.add_file("a.cl".into(), "one\ntwo\n");
        let inline = Run {
            start: 1,
            file: "main.rs".into(),
            line: 20,
            shift: 30,
        };
        listing.add("three\nfour\n", [inline]);
        listing.add_ours("check\n");
        let places = [1, 3, 4, 5].map(|line| listing.locate(line, 16).to_string());
        assert_eq!(
            places,
            [
                "<define OP>:1:5",
                "a.cl:2:16",
                "main.rs:20:46",
                "main.rs:21:16"
            ]
        );
        assert_eq!(listing.excerpt(1, 16), Some(("a + b", 4)));
        assert_eq!([5, 6].map(|line| listing.is_ours(line)), [false, true]);
    }
}
