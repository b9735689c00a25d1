//! Finds the places in a driver's build log, each of which names the source differently.

use std::ops::Range;

/// A `name:line:column` in one line of a log that refers to the source we gave the driver.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// Where it stands in the log's line.
    pub(crate) span: Range<usize>,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

/// Replaces each place in `log` with what `locate` gives for its line and column.
pub(crate) fn relocate(log: &str, locate: impl Fn(u32, u32) -> Option<String>) -> String {
    let rewrite = |text: &str| {
        let mut text = text.to_owned();
        for place in places(&text).into_iter().rev() {
            if let Some(location) = locate(place.line, place.column) {
                text.replace_range(place.span, &location);
            }
        }
        text
    };
    log.lines().map(rewrite).collect::<Vec<_>>().join("\n")
}

/// The places in one line of a log. Those in the driver's own headers are left out.
pub(crate) fn places(text: &str) -> Vec<Place> {
    let mut found = Vec::new();
    // PoCL starts a line with the severity, and follows a place in a macro with its spelling's.
    let mut start = ["error: ", "warning: ", "note: "]
        .iter()
        .find(|word| text.starts_with(**word))
        .map_or(0, |word| word.len());
    while let Some(place) = place_at(text, start) {
        let end = place.span.end;
        let name = text[place.span.clone()]
            .rsplitn(3, ':')
            .last()
            .unwrap_or_default();
        if !(name.ends_with(".h")
            || ["<built-in>", "<command line>", "<scratch space>"].contains(&name))
        {
            found.push(place);
        }
        match text[end..].strip_prefix(" <Spelling=") {
            Some(rest) => start = text.len() - rest.len(),
            None => break,
        }
    }
    found
}

/// The first `:line:column` from `start` on, with all before it as the name.
fn place_at(text: &str, start: usize) -> Option<Place> {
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
        (at > 0 && follows).then_some(Place {
            span: start..end,
            line,
            column,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::relocate;

    #[track_caller]
    fn check(log: &str, expected: &str) {
        assert_eq!(
            relocate(log, |line, column| Some(format!(
                "a.cl:{}:{column}",
                line - 1
            ))),
            expected
        );
    }

    #[test]
    fn every_drivers_name_for_the_source_is_replaced() {
        check("<kernel>:3:5: error: no", "a.cl:2:5: error: no");
        check("input.cl:3:5: error: no", "a.cl:2:5: error: no");
        check("1:3:5: error: no", "a.cl:2:5: error: no");
        check("error: /my cache/temp_x.cl:3:5: no", "error: a.cl:2:5: no");
        check(
            "error: t.cl:3:5 <Spelling=t.cl:9:1>: no",
            "error: a.cl:2:5 <Spelling=a.cl:8:1>: no",
        );
    }

    #[test]
    fn other_text_is_kept() {
        for log in [
            "opencl-c.h:30:5: note: candidate",
            "  x = a ? b ? c:1:2;",
            "1 error generated.",
        ] {
            check(log, log);
        }
    }
}
