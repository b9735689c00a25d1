//! Puts the user's text into rustdoc as text, so that it makes no doctest, link or HTML.

use std::fmt::Write;

use crate::model::Interface;

/// `text` as a code block that nothing in it can close.
pub fn block(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", printable(text).trim_end())
}

/// `text` as inline code.
pub fn code(text: &str) -> String {
    let text = printable(text).replace('\n', " ");
    match longest_backticks(&text) {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

/// `summary`, then a comment from the C source, if there is one.
pub fn with_comment(summary: &str, comment: &str) -> String {
    if comment.trim().is_empty() {
        summary.into()
    } else {
        format!("{summary}\n\n{}", block("text", comment))
    }
}

/// What the launcher and the launch function both say of a kernel.
pub fn kernel(summary: &str, kernel: &Interface) -> String {
    let mut docs = format!(
        "{}\n\n{}\n\n",
        with_comment(summary, &kernel.comment),
        block("c", &kernel.signature)
    );
    if !kernel.depends_on.is_empty() {
        let names = code(&kernel.depends_on.join(", "));
        let _ = write!(
            docs,
            "Whether a build has this kernel depends on {names}.\n\n"
        );
    }
    match &kernel.unchecked_because {
        None => docs + "It has the safe `launch`.",
        Some(reason) => docs + "It has only `launch_unchecked`:\n\n" + &block("text", reason),
    }
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Markdown takes a lone carriage return for a line's end, and rustc denies the characters that
/// reverse the direction of text.
fn printable(text: &str) -> String {
    let is_hidden = |c: char| {
        (c.is_control() && c != '\n')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace('\t', "    ").replace(is_hidden, " ")
}
