//! Respells a text for Mesa, whose compiler ends the process on integers of 128 bits and on most
//! `do` loops with a hint to unroll them.
//!
//! Invariant: the text means to the front end what it meant before, and every line keeps its number.

use std::borrow::Cow;
use std::collections::HashSet;

use super::symbol::Symbols;
use super::token::{Punct, Token, TokenKind};
use super::{lex, literal};
use crate::model::types::Scalar;
use crate::source::limits::SOURCE_BYTES;

/// A hint is taken to have fewer tokens than this, which keeps the search for its end short.
const HINT_TOKENS: usize = 64;

/// Clean `text` without hints on `do` loops, and with 64 bits for the literals to which clang gives
/// 128: those that end in `LL`, and decimal numbers that no `long` holds.
pub fn respell(text: &str) -> Cow<'_, str> {
    let mut symbols = Symbols::default();
    let lexed = (text.len() <= SOURCE_BYTES).then(|| lex(text, 0, &mut symbols));
    let Some(Ok(lexed)) = lexed else {
        return text.into();
    };
    let tokens = &lexed.tokens[..];
    let is_do = |token: &Token| &symbols[token.text] == "do";
    let has_do = tokens.iter().any(is_do);
    let endings = endings_of_names(tokens, &symbols);
    let (mut respelled, mut copied, mut hint_end) = (String::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        // A hint that ends a macro, or that a directive follows, may come before any loop.
        if has_do
            && let Some(length) = hint(&tokens[at..], &symbols)
            && let Some(next) = tokens.get(at + length)
            && (is_do(next) || next.kind == TokenKind::End || next.is(Punct::Hash))
        {
            hint_end = at + length;
        }
        let old = &symbols[token.text];
        let new = match token.kind {
            TokenKind::End => None,
            _ if at < hint_end => Some(String::new()),
            TokenKind::Number => number(old),
            TokenKind::Ident if is_pasted(tokens, at) && !endings.contains(old) => {
                suffix(old).map(String::from)
            }
            _ => None,
        };
        if let Some(new) = new {
            let (start, end) = (token.span.start as usize, token.span.end as usize);
            // The padding keeps the columns, and the token may have been continued over lines.
            let continued = "\\\n".repeat(text[start..end].matches('\n').count());
            let padding = (end - start).saturating_sub(new.len() + continued.len());
            respelled.extend([&text[copied..start], &new, &" ".repeat(padding), &continued]);
            copied = end;
        }
    }
    match copied {
        0 => text.into(),
        _ => (respelled + &text[copied..]).into(),
    }
}

fn is_pasted(tokens: &[Token], at: usize) -> bool {
    at > 0 && tokens[at - 1].is(Punct::HashHash)
}

/// What may be a name, or the end of one, where it follows `##`. That is each name, which may be a
/// macro's parameter, and the last letters that make one name of another, as in `c` and `cLL`.
fn endings_of_names<'a>(tokens: &[Token], symbols: &'a Symbols) -> HashSet<&'a str> {
    let names: HashSet<&str> = (tokens.iter().enumerate())
        .filter(|&(at, token)| token.kind == TokenKind::Ident && !is_pasted(tokens, at))
        .map(|(_, token)| &symbols[token.text])
        .collect();
    let splits = names.iter().flat_map(|name| {
        [2, 3].map(|length| name.split_at_checked(name.len().checked_sub(length)?))
    });
    (splits.flatten())
        .filter(|(start, _)| start.is_empty() || names.contains(start))
        .map(|(_, ending)| ending)
        .collect()
}

/// How many of `tokens` make a hint about unrolling, if they start with one.
fn hint(tokens: &[Token], symbols: &Symbols) -> Option<usize> {
    let tokens = &tokens[..tokens.len().min(HINT_TOKENS)];
    let word = |at: usize| tokens.get(at).map_or("", |token| &symbols[token.text]);
    let is_hint = |pragma: &str| {
        (["unroll", "nounroll", "clang loop"].iter()).any(|start| pragma.starts_with(start))
    };
    if tokens[0].is(Punct::Hash) && word(1) == "pragma" && is_hint(&[word(2), word(3)].join(" ")) {
        let end = tokens.iter().position(|token| token.kind == TokenKind::End);
        return Some(end? + 1);
    }
    let is_operator = word(0) == "_Pragma" && is_hint(word(2).trim_start_matches(['"', ' ']));
    if !(is_operator || word(0) == "__attribute__" && word(3) == "opencl_unroll_hint") {
        return None;
    }
    let mut depth = 0;
    let close = tokens[1..].iter().position(|token| {
        depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
        depth == 0
    });
    Some(close? + 2)
}

/// What replaces a suffix of `long long`.
fn suffix(text: &str) -> Option<&'static str> {
    match text {
        "ll" | "LL" => Some("L"),
        "ull" | "uLL" | "Ull" | "ULL" | "llu" | "llU" | "LLu" | "LLU" => Some("UL"),
        _ => None,
    }
}

fn number(text: &str) -> Option<String> {
    let (value, ty) = literal::integer(text)?;
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let given = &text[digits.len()..];
    // Without a `U`, a number can be unsigned only if it is not decimal. A `U` may yet be pasted on.
    let outgrows_long =
        ty == Scalar::Ulong && !digits.starts_with('0') && !given.contains(['u', 'U']);
    match outgrows_long {
        true => Some(format!("{value:#X}{}", suffix(given).unwrap_or(given))),
        false => Some(format!("{digits}{}", suffix(given)?)),
    }
}

#[cfg(test)]
mod tests {
    use super::respell;

    #[test]
    fn literals_of_128_bits_get_64() {
        for (text, respelled) in [
            ("x*0x9Eull>>5LL;", "x*0x9EUL >>5L ;"),
            ("18000000000000000001;", "0xF9CCD8A1C5080001  ;"),
            ("18000000000000000001LL;", "0xF9CCD8A1C5080001L   ;"),
            ("#define U64(x) x ## ULL\n", "#define U64(x) x ## UL \n"),
            ("1U\\\nLL + 2", "1UL \\\n + 2"),
        ] {
            assert_eq!(respell(text), respelled);
        }
    }

    #[test]
    fn hints_that_may_be_for_a_do_loop_become_spaces() {
        for (before, hint, after) in [
            ("", "#pragma unroll 4", "\ndo"),
            ("#if 1\n", "#pragma clang loop unroll(full)", "\n#endif\ndo"),
            ("", "_Pragma(\"nounroll\")", " do"),
            ("", "__attribute__((opencl_unroll_hint(2)))", " do"),
            ("#define UNROLL ", "_Pragma(\"unroll\")", "\nUNROLL do"),
        ] {
            let spaces = " ".repeat(hint.len());
            let text = [before, hint, after].concat();
            assert_eq!(respell(&text), [before, &spaces, after].concat());
        }
    }

    #[test]
    fn nothing_else_changes() {
        for text in [
            "int ULL = 1UL + 0xFFFFFFFFFFFFFFFF + 9223372036854775807 + 1.0L; // 1LL\n\"1LL\"",
            "#pragma unroll\nfor (;;) do",
            "#define CAT(hh, ll) hh##ll",
            "#define LOW(p) p##LL\nint cLL = LOW(c);",
            "#define EXACT _Pragma(\"clang fp contract(off)\")\ndo",
            "#pragma OPENCL FP_CONTRACT OFF\ndo",
            "#define UNROLL _Pragma(\"unroll\")\nUNROLL for",
        ] {
            assert_eq!(respell(text), text);
        }
    }
}
