//! Keeps a macro that is chosen at run time from becoming more than one macro.

use crate::error::{Result, refuse};

/// Refuses a definition that would reach past its own line.
pub(crate) fn check_define(name: &str, value: &str) -> Result<()> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (word, parameters) = match name.strip_suffix(')').and_then(|name| name.split_once('(')) {
        Some(parts) => parts,
        None => (name, ""),
    };
    if !word.starts_with(|c: char| !c.is_ascii_digit())
        || !word.chars().all(is_word)
        || !parameters.chars().all(|c| is_word(c) || " ,.".contains(c))
    {
        refuse!(
            InvalidInput,
            "{name:?} is not a name for a macro, such as `TILE` or `SQUARE(x)`"
        );
    }
    let end = value.trim_end_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    if value.contains(['\n', '\r', '\0'])
        || end.ends_with('\\')
        || end.ends_with("??/")
        || leaves_comment_open(value)
    {
        refuse!(
            InvalidInput,
            "the value of macro `{name}` must end on its own line, but it is {value:?}"
        );
    }
    Ok(())
}

fn leaves_comment_open(line: &str) -> bool {
    let (mut rest, mut quote) = (line.as_bytes(), None);
    loop {
        rest = match (rest, quote) {
            ([], _) | ([b'/', b'/', ..], None) => return false,
            ([b'/', b'*', comment @ ..], None) => {
                match comment.windows(2).position(|pair| pair == b"*/") {
                    Some(end) => &comment[end + 2..],
                    None => return true,
                }
            }
            ([b'\\', _, rest @ ..] | [b'?', b'?', b'/', _, rest @ ..], Some(_)) => rest,
            ([mark @ (b'"' | b'\''), rest @ ..], _) if quote.is_none_or(|open| open == *mark) => {
                quote = quote.xor(Some(*mark));
                rest
            }
            ([_, rest @ ..], _) => rest,
        };
    }
}
