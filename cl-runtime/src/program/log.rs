//! Reads a driver's build log, and gives its places in the user's own texts.
//!
//! Every driver names the source differently. Most write `place: error: text`, and then the line.
//! PoCL writes `error: place: text`, and follows a place in a macro's call with that of its spelling.

use std::fmt::Write;
use std::ops::Range;

use super::listing::Listing;
use crate::error::message::{BuildMessage, Place, Severity};

const SEVERITIES: [(&str, Severity); 4] = [
    ("error: ", Severity::Error),
    ("fatal error: ", Severity::Error),
    ("warning: ", Severity::Warning),
    ("note: ", Severity::Note),
];

/// How many bytes of a long line are shown on each side of a caret.
const CONTEXT: usize = 100;

/// How many lines of source are added to one log, each of which has to be searched for.
const EXCERPTS: usize = 20;

/// A line of a log that has a severity.
pub(crate) struct Remark<'a> {
    pub(crate) severity: Severity,
    /// Its place, then those where a macro spells it.
    places: Vec<Mention<'a>>,
    text: &'a str,
}

/// A `name:line:column` in one line of a log.
struct Mention<'a> {
    span: Range<usize>,
    name: &'a str,
    line: u32,
    column: u32,
}

impl<'a> Remark<'a> {
    pub(crate) fn read(line: &'a str) -> Option<Self> {
        let severity_at = |at: usize| {
            let is_here = |(word, _): &&(&str, _)| line[at..].starts_with(word);
            let &(word, severity) = SEVERITIES.iter().find(is_here)?;
            Some((severity, at + word.len()))
        };
        let leading = severity_at(0);
        let (mut places, mut at) = (Vec::new(), leading.map_or(0, |(_, end)| end));
        while let Some(place) = Mention::at(line, at) {
            let rest = &line[place.span.end..];
            let spelling = rest.strip_prefix(" <Spelling=");
            let after = spelling.unwrap_or_else(|| rest.trim_start_matches(['>', ':', ' ']));
            at = line.len() - after.len();
            places.push(place);
            if spelling.is_none() {
                break;
            }
        }
        let (severity, end) = match leading {
            Some((severity, _)) => (severity, at),
            None => severity_at(at)?,
        };
        Some(Self {
            severity,
            places,
            text: &line[end..],
        })
    }

    /// Its line in the text that the driver was given, if it is about that.
    pub(crate) fn line(&self) -> Option<u32> {
        let place = self.places.first().filter(|place| place.is_in_source())?;
        Some(place.line)
    }
}

impl<'a> Mention<'a> {
    /// The first `:line:column` from `start` on, with all before it as the name.
    fn at(text: &'a str, start: usize) -> Option<Self> {
        let number = |from: usize| {
            let digits = text.get(from..)?.strip_prefix(':')?;
            let length = digits.bytes().take_while(u8::is_ascii_digit).count();
            Some((digits[..length].parse().ok()?, from + 1 + length))
        };
        text[start..].match_indices(':').find_map(|(at, _)| {
            let (line, next) = number(start + at)?;
            let (column, end) = number(next)?;
            // An echoed line of source, such as `a ? b:1:2;`, does not go on like a diagnostic.
            let follows = [": ", " <Spelling=", ">: "]
                .iter()
                .any(|next| text[end..].starts_with(next));
            (at > 0 && follows).then(|| Self {
                span: start..end,
                name: &text[start..start + at],
                line,
                column,
            })
        })
    }

    /// Whether it is not in the driver's own headers.
    fn is_in_source(&self) -> bool {
        !(self.name.ends_with(".h")
            || ["<built-in>", "<command line>", "<scratch space>"].contains(&self.name))
    }
}

/// What a driver's compiler was given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Given {
    /// Empty if it was no text of ours.
    pub(crate) listing: Listing,
    /// The names of the headers that it got apart from the text.
    pub(crate) headers: Vec<String>,
}

/// A log with its places in the user's texts.
#[derive(Default)]
pub(crate) struct Log {
    pub(crate) text: String,
    pub(crate) messages: Vec<BuildMessage>,
}

impl Given {
    pub(crate) fn of(listing: Listing) -> Self {
        let headers = Vec::new();
        Self { listing, headers }
    }

    pub(crate) fn source(&self) -> Option<&str> {
        Some(self.listing.text()).filter(|text| !text.is_empty())
    }

    /// Reads what a driver wrote. What that says of our own lines is left out, unless no other error
    /// is left: a mistake in the source can upset them.
    pub(crate) fn read(&self, log: &str) -> Log {
        let placed = log
            .lines()
            .map(|line| self.place_unresolved(line).unwrap_or_else(|| line.into()));
        let log = &Vec::from_iter(placed).join("\n");
        let is_error =
            |line: &&str| Remark::read(line).is_some_and(|it| it.severity == Severity::Error);
        let mut lines = self.without_ours(log);
        if !lines.iter().any(is_error) && log.lines().any(|line| is_error(&line)) {
            lines = log.lines().collect();
        }
        let mut read = Log::default();
        for (index, &line) in lines.iter().enumerate() {
            let Some(remark) = Remark::read(line) else {
                let _ = writeln!(read.text, "{line}");
                continue;
            };
            let mut relocated = line.to_owned();
            for mention in remark.places.iter().rev() {
                relocated.replace_range(mention.span.clone(), &self.locate(mention).to_string());
            }
            let _ = writeln!(read.text, "{relocated}");
            let caret = lines.get(index + 2);
            let is_echoed =
                caret.is_some_and(|line| line.trim_start_matches([' ', '~', '|']).starts_with('^'));
            if !is_echoed && read.messages.len() < EXCERPTS {
                read.text.extend(self.excerpt(&remark));
            }
            read.messages.extend(self.messages(&remark));
        }
        read.text.truncate(read.text.trim_end().len());
        read
    }

    /// A line with a place for NVIDIA's complaint about an unknown function, which has none.
    fn place_unresolved(&self, line: &str) -> Option<String> {
        let name = line
            .split_once("Unresolved extern function '")?
            .1
            .strip_suffix('\'')?;
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut lines = self.listing.text().lines().zip(1..);
        lines.find_map(|(text, number): (&str, u32)| {
            let is_call = |&at: &usize| {
                !text[..at].ends_with(is_word)
                    && text[at + name.len()..].trim_start().starts_with('(')
            };
            let column = text.match_indices(name).map(|(at, _)| at).find(is_call)? + 1;
            Some(format!(
                "<kernel>:{number}:{column}: error: unknown function '{name}'"
            ))
        })
    }

    fn without_ours<'a>(&self, log: &'a str) -> Vec<&'a str> {
        let mut keep = true;
        let kept = log.lines().filter(|line| {
            // A note belongs to the remark before it, wherever it points.
            if let Some(remark) = Remark::read(line).filter(|it| it.severity != Severity::Note) {
                let place = remark.places.first().filter(|it| self.is_in_listing(it));
                keep = !place.is_some_and(|place| self.listing.is_ours(place.line));
            }
            keep
        });
        kept.collect()
    }

    fn header(&self, mention: &Mention<'_>) -> Option<&String> {
        let is_named = |name: &&String| {
            let folder = mention.name.strip_suffix(name.as_str());
            folder.is_some_and(|folder| folder.is_empty() || folder.ends_with(['/', '\\']))
        };
        self.headers
            .iter()
            .filter(is_named)
            .max_by_key(|name| name.len())
    }

    fn is_in_listing(&self, mention: &Mention<'_>) -> bool {
        self.source().is_some() && mention.is_in_source() && self.header(mention).is_none()
    }

    fn locate(&self, mention: &Mention<'_>) -> Place {
        let &Mention { line, column, .. } = mention;
        if self.is_in_listing(mention) {
            return self.listing.locate(line, column);
        }
        let file = self
            .header(mention)
            .map_or(mention.name, |name| name)
            .into();
        Place { file, line, column }
    }

    fn messages(&self, remark: &Remark<'_>) -> impl Iterator<Item = BuildMessage> {
        let mut places = remark.places.iter().map(|mention| self.locate(mention));
        let own = BuildMessage {
            severity: remark.severity,
            place: places.next(),
            text: remark.text.into(),
        };
        let spellings = places.map(|place| BuildMessage {
            severity: Severity::Note,
            place: Some(place),
            text: "expanded from this macro".into(),
        });
        [own].into_iter().chain(spellings)
    }

    /// The line where `remark` is spelled, with a caret.
    fn excerpt(&self, remark: &Remark<'_>) -> Option<String> {
        let place = remark.places.iter().rfind(|it| self.is_in_listing(it))?;
        let (line, at) = self.listing.excerpt(place.line, place.column)?;
        let (before, after) = line.split_at_checked(at)?;
        let hidden = before.chars().count().saturating_sub(CONTEXT);
        let plain = |c: char| if c.is_control() { ' ' } else { c };
        let before: String = before.chars().skip(hidden).map(plain).collect();
        let after: String = after.chars().take(CONTEXT).map(plain).collect();
        let indent = " ".repeat(before.chars().count());
        Some(format!("{before}{after}\n{indent}^\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A macro, the two lines of `a.cl`, and one of ours.
    fn read(log: &str) -> Log {
        let mut listing = Listing::default();
        listing.define("OP", "a + c");
        listing.add_file("a.cl".into(), "int a;\nint b = OP; // elf(), f (1)\n");
        listing.add_ours("check\n");
        let headers = vec!["util/b.inc".into()];
        Given { listing, headers }.read(log)
    }

    #[track_caller]
    fn check(log: &str, expected: &[&str]) {
        let messages: Vec<_> = read(log).messages.iter().map(ToString::to_string).collect();
        assert_eq!(messages, expected);
    }

    #[test]
    fn every_drivers_name_for_the_source_is_replaced() {
        for log in [
            "<kernel>:3:5: error: no",
            "input.cl:3:5: fatal error: no",
            "1:3:5: error: no",
            "error: /my cache/temp_x.cl:3:5: no",
        ] {
            check(log, &["a.cl:2:5: error: no"]);
        }
    }

    #[test]
    fn a_mistake_in_a_macro_is_shown_there() {
        let log = "error: t.cl:3:9 <Spelling=t.cl:1:16>: no";
        let note = "<define OP>:1:5: note: expanded from this macro";
        check(log, &["a.cl:2:9: error: no", note]);
        let text = "error: a.cl:2:9 <Spelling=<define OP>:1:5>: no\na + c\n    ^";
        assert_eq!(read(log).text, text);
    }

    #[test]
    fn an_unresolved_function_is_given_the_place_of_its_call() {
        let log = "ptxas fatal   : Unresolved extern function 'f'";
        check(log, &["a.cl:2:23: error: unknown function 'f'"]);
    }

    #[test]
    fn other_places_and_text_are_kept() {
        check(
            "opencl-c.h:30:5: note: one",
            &["opencl-c.h:30:5: note: one"],
        );
        check(
            "warning: /tmp/util/b.inc:4:1: two",
            &["util/b.inc:4:1: warning: two"],
        );
        check("error: cannot link", &["error: cannot link"]);
        let log = "  x = a ? b ? c:1:2;\n1 error generated.";
        check(log, &[]);
        assert_eq!(read(log).text, log);
    }

    #[test]
    fn a_mistake_in_the_source_hides_those_in_our_lines() {
        let ours = "<kernel>:4:1: error: y\ncheck\n^\n<kernel>:2:1: note: z";
        let log = format!("<kernel>:2:1: error: x\nint a;\n^\n{ours}");
        assert_eq!(read(&log).text, "a.cl:1:1: error: x\nint a;\n^");
        assert_eq!(read(ours).messages.len(), 2);
        check("<kernel>:4:1: warning: y", &[]);
    }
}
