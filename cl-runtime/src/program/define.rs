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
    if !cl_syntax::stays_on_its_line(value) {
        refuse!(
            InvalidInput,
            "the value of macro `{name}` must end on its own line, but it is {value:?}"
        );
    }
    Ok(())
}
