//! Gives a text plain line ends and continuations (C99 5.1.1.2, phase 1).
//!
//! The driver is given the same text, so it cannot read a line end or a trigraph differently.
//! Invariant: every line keeps its number, and every literal its value.

/// What editors leave between words, and compilers do not all take for a space.
pub(crate) const ODD_SPACES: [char; 2] = ['\u{a0}', '\u{feff}'];

const LINE_ENDS: &[(&str, &str)] = &[("\r\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n")];

const TRIGRAPHS: &[(&str, &str)] = &[
    ("??=", "#"),
    ("??/", "\\"),
    ("??'", "^"),
    ("??(", "["),
    ("??)", "]"),
    ("??!", "|"),
    ("??<", "{"),
    ("??>", "}"),
    ("??-", "~"),
];

/// `text` with plain line ends and continuations, and without a C++ raw string around it.
pub fn clean(text: &str) -> String {
    // DOS editors end a file with Ctrl-Z.
    let text = text
        .trim_start_matches('\u{feff}')
        .trim_end_matches(['\0', '\u{1a}']);
    let mut text = replace(text.to_owned(), LINE_ENDS);
    unwrap_raw_strings(&mut text);
    if text.contains("??") {
        text = replace(text, TRIGRAPHS);
    }

    let mut cleaned = String::with_capacity(text.len() + 1);
    let mut pieces = text.split('\\');
    cleaned.push_str(pieces.next().unwrap_or_default());
    for piece in pieces {
        let trimmed = piece.trim_start_matches(is_blank);
        cleaned.push('\\');
        cleaned.push_str(if trimmed.starts_with('\n') {
            trimmed
        } else {
            piece
        });
    }
    if !cleaned.ends_with('\n') {
        cleaned.truncate(cleaned.trim_end_matches(is_blank).len());
        cleaned.push('\n');
    }
    cleaned
}

fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\x0b' | '\x0c' | '\0') || ODD_SPACES.contains(&c)
}

fn replace(mut text: String, pairs: &[(&str, &str)]) -> String {
    for (from, to) in pairs {
        if text.contains(from) {
            text = text.replace(from, to);
        }
    }
    text
}

/// Blanks the C++ around a source that is written as `R"( .. )"`, in one piece or several.
fn unwrap_raw_strings(text: &mut String) {
    let mut wrappers = Vec::new();
    let mut at = 0;
    while let Some((start, open)) = next_raw_string(text, at) {
        let Some(length) = text[open..].bytes().take(17).position(|byte| byte == b'(') else {
            break;
        };
        let close = format!("){}\"", &text[open..open + length]);
        let body = open + length + 1;
        let Some(end) = text[body..].find(&close).map(|length| body + length) else {
            break;
        };
        let rest = text[end + close.len()..].trim_start();
        at = if rest.starts_with([';', ',']) {
            text.len() - rest.len() + 1
        } else {
            end + close.len()
        };
        wrappers.extend([start..body, end..at]);
    }
    for range in wrappers {
        let blank: String = text[range.clone()]
            .bytes()
            .map(|byte| if byte == b'\n' { '\n' } else { ' ' })
            .collect();
        text.replace_range(range, &blank);
    }
}

/// If the next code from `at` is `R"` or `const char *name = R"`: its start, and the quote's end.
fn next_raw_string(text: &str, at: usize) -> Option<(usize, usize)> {
    let mut rest = text[at..].trim_start();
    loop {
        rest = match rest.as_bytes() {
            [b'/', b'/', ..] | [b'#', ..] => rest.split_once('\n')?.1.trim_start(),
            [b'/', b'*', ..] => rest[2..].split_once("*/")?.1.trim_start(),
            _ => break,
        };
    }
    let in_declaration =
        |c: char| c.is_ascii_alphanumeric() || c.is_whitespace() || "_:*[]=".contains(c);
    let quote = rest
        .find(|c| !in_declaration(c))
        .filter(|&at| rest[at..].starts_with('"'))?;
    let declaration = rest[..quote].strip_suffix('R')?.trim_end();
    let start = text.len() - rest.len();
    (declaration.is_empty() || declaration.ends_with('=')).then_some((start, start + quote + 1))
}
