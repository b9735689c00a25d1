//! Splits clean text into preprocessing tokens (C99 6.4).
//!
//! A directive is a [`TokenKind::Punct`] `#` marked as the start of its line, then its tokens,
//! then a [`TokenKind::End`] at its newline. The loops here are plain on purpose: a proc macro is
//! compiled without optimisation.

pub(crate) mod literal;
pub(crate) mod respell;
pub(crate) mod symbol;
pub(crate) mod token;

use crate::lex::symbol::{Symbols, kw};
use crate::lex::token::{Origin, Punct, Token, TokenKind};
use crate::source::Span;
use crate::source::diagnostic::{Diagnostic, Result};

/// The tokens of a text, and where its comments are.
pub(crate) struct Lexed {
    pub(crate) tokens: Vec<Token>,
    pub(crate) comments: Vec<Span>,
}

/// Lexes `text`, whose first byte is at the offset `base`.
pub(crate) fn lex(text: &str, base: u32, symbols: &mut Symbols) -> Result<Lexed> {
    let (text, mut offsets) = splice(text, base);
    let bytes = text.as_bytes();
    let mut lexed = Lexed {
        tokens: Vec::with_capacity(bytes.len() / 4),
        comments: Vec::new(),
    };
    let (mut at, mut flags, mut in_directive) = (0, Token::LINE_START, false);
    while at < bytes.len() {
        let start = at;
        match bytes[at] {
            b' ' | b'\t' | 0x0b | 0x0c => {
                at += 1;
                flags |= Token::SPACED;
            }
            b'\n' => {
                at += 1;
                flags = Token::LINE_START | Token::SPACED;
                if in_directive {
                    in_directive = false;
                    lexed.tokens.push(Token::new(
                        TokenKind::End,
                        kw::EMPTY,
                        offsets.span(start, at),
                    ));
                }
            }
            b'/' if bytes[at + 1] == b'/' => {
                at += text[at..].find('\n').unwrap_or(0);
                lexed.comments.push(offsets.span(start, at));
            }
            b'/' if bytes[at + 1] == b'*' => {
                let Some(length) = text[at + 2..].find("*/") else {
                    let error = Diagnostic::new("this comment is never closed");
                    return Err(error
                        .label(offsets.span(start, start + 2), "end it with `*/`")
                        .into());
                };
                at += length + 4;
                flags |= Token::SPACED;
                lexed.comments.push(offsets.span(start, at));
            }
            0x80.. if text[at..].starts_with(char::is_whitespace) => {
                at += char_len(&text, at);
                flags |= Token::SPACED;
            }
            _ => {
                let kind;
                (kind, at) = scan(&text, start);
                let is_digraph = matches!(
                    &bytes[start..],
                    [b'<' | b'%', b':' | b'%', ..] | [b':' | b'%', b'>', ..]
                );
                let spelling = match kind {
                    TokenKind::Punct(_) if !is_digraph || at - start < 2 => kw::EMPTY,
                    _ => symbols.intern(&text[start..at]),
                };
                if flags & Token::LINE_START != 0 && matches!(kind, TokenKind::Punct(Punct::Hash)) {
                    in_directive = true;
                }
                let span = offsets.span(start, at);
                let (origin, stands_for) = (Origin::Source, kw::EMPTY);
                lexed.tokens.push(Token {
                    kind,
                    text: spelling,
                    span,
                    site: span,
                    origin,
                    stands_for,
                    flags,
                });
                flags = 0;
            }
        }
    }
    Ok(lexed)
}

/// The kind of token that `text` is, if it is exactly one.
pub(crate) fn classify(text: &str) -> Option<TokenKind> {
    let (kind, end) = scan(&format!("{text}\n"), 0);
    (end == text.len() && kind != TokenKind::Other).then_some(kind)
}

/// Maps positions in spliced text back to the file. They must be asked for in order.
struct Offsets {
    /// The positions at which a backslash and newline were removed, last first.
    splices: Vec<usize>,
    next: usize,
    shift: u32,
    limit: u32,
}

impl Offsets {
    fn span(&mut self, start: usize, end: usize) -> Span {
        while self.next <= start {
            self.pass();
        }
        let start = start as u32 + self.shift;
        while self.next < end {
            self.pass();
        }
        let end = end as u32 + self.shift;
        if end > self.limit {
            Span {
                start: self.limit,
                end: self.limit,
            }
        } else {
            Span { start, end }
        }
    }

    fn pass(&mut self) {
        self.shift += 2;
        self.next = self.splices.pop().unwrap_or(usize::MAX);
    }
}

/// Joins continued lines. The result ends with a newline, which stops every scan.
fn splice(text: &str, base: u32) -> (String, Offsets) {
    let mut spliced = String::with_capacity(text.len() + 1);
    let mut splices = Vec::new();
    let mut copied = 0;
    for (at, _) in text.match_indices('\\') {
        if text.as_bytes().get(at + 1) == Some(&b'\n') {
            spliced.push_str(&text[copied..at]);
            splices.push(spliced.len());
            copied = at + 2;
        }
    }
    spliced.push_str(&text[copied..]);
    if !spliced.ends_with('\n') {
        spliced.push('\n');
    }
    splices.reverse();
    let next = splices.pop().unwrap_or(usize::MAX);
    (
        spliced,
        Offsets {
            splices,
            next,
            shift: base,
            limit: base + text.len() as u32,
        },
    )
}

/// The kind and the end of the token at `start`.
fn scan(text: &str, start: usize) -> (TokenKind, usize) {
    let bytes = text.as_bytes();
    match &bytes[start..] {
        [b'L', b'"' | b'\'', ..] => quoted(bytes, start + 1),
        [b'"' | b'\'', ..] => quoted(bytes, start),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$', ..] => (TokenKind::Ident, word_end(text, start)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            (TokenKind::Number, number_end(bytes, start))
        }
        [0x80..=0xff, ..] => match word_end(text, start) {
            end if end > start => (TokenKind::Ident, end),
            _ => (TokenKind::Other, start + char_len(text, start)),
        },
        rest => match punctuation(rest) {
            Some((punct, length)) => (TokenKind::Punct(punct), start + length),
            None => (TokenKind::Other, start + 1),
        },
    }
}

fn char_len(text: &str, at: usize) -> usize {
    text[at..].chars().next().map_or(1, char::len_utf8)
}

fn word_end(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    loop {
        match bytes[at] {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' => at += 1,
            0x80.. if text[at..].starts_with(char::is_alphanumeric) => at += char_len(text, at),
            _ => return at,
        }
    }
}

fn number_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match bytes[at] {
            b'e' | b'E' | b'p' | b'P' if matches!(bytes[at + 1], b'+' | b'-') => at += 2,
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' => at += 1,
            _ => return at,
        }
    }
}

/// As in clang, a quote that is not closed takes the rest of its line, and is no error yet.
fn quoted(bytes: &[u8], open: usize) -> (TokenKind, usize) {
    let mut at = open + 1;
    loop {
        match bytes[at] {
            b'\n' => return (TokenKind::Other, at),
            b'\\' if bytes[at + 1] != b'\n' => at += 2,
            b'"' if bytes[open] == b'"' => return (TokenKind::String, at + 1),
            b'\'' if bytes[open] == b'\'' => return (TokenKind::Char, at + 1),
            _ => at += 1,
        }
    }
}

fn punctuation(bytes: &[u8]) -> Option<(Punct, usize)> {
    use Punct::*;
    Some(match bytes {
        [b'(', ..] => (LParen, 1),
        [b')', ..] => (RParen, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semi, 1),
        [b'[', ..] => (LBracket, 1),
        [b']', ..] => (RBracket, 1),
        [b'{', ..] => (LBrace, 1),
        [b'}', ..] => (RBrace, 1),
        [b'?', ..] => (Question, 1),
        [b'~', ..] => (Tilde, 1),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'.', ..] => (Dot, 1),
        [b':', b'>', ..] => (RBracket, 2),
        [b':', ..] => (Colon, 1),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'+', b'=', ..] => (PlusEq, 2),
        [b'+', ..] => (Plus, 1),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'-', b'=', ..] => (MinusEq, 2),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'-', ..] => (Minus, 1),
        [b'*', b'=', ..] => (StarEq, 2),
        [b'*', ..] => (Star, 1),
        [b'/', b'=', ..] => (SlashEq, 2),
        [b'/', ..] => (Slash, 1),
        [b'%', b':', b'%', b':', ..] => (HashHash, 4),
        [b'%', b':', ..] => (Hash, 2),
        [b'%', b'>', ..] => (RBrace, 2),
        [b'%', b'=', ..] => (PercentEq, 2),
        [b'%', ..] => (Percent, 1),
        [b'&', b'&', ..] => (AmpAmp, 2),
        [b'&', b'=', ..] => (AmpEq, 2),
        [b'&', ..] => (Amp, 1),
        [b'|', b'|', ..] => (PipePipe, 2),
        [b'|', b'=', ..] => (PipeEq, 2),
        [b'|', ..] => (Pipe, 1),
        [b'^', b'=', ..] => (CaretEq, 2),
        [b'^', ..] => (Caret, 1),
        [b'!', b'=', ..] => (Ne, 2),
        [b'!', ..] => (Bang, 1),
        [b'=', b'=', ..] => (EqEq, 2),
        [b'=', ..] => (Eq, 1),
        [b'<', b'<', b'=', ..] => (ShlEq, 3),
        [b'<', b'<', ..] => (Shl, 2),
        [b'<', b'=', ..] => (Le, 2),
        [b'<', b':', ..] => (LBracket, 2),
        [b'<', b'%', ..] => (LBrace, 2),
        [b'<', ..] => (Lt, 1),
        [b'>', b'>', b'=', ..] => (ShrEq, 3),
        [b'>', b'>', ..] => (Shr, 2),
        [b'>', b'=', ..] => (Ge, 2),
        [b'>', ..] => (Gt, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', ..] => (Hash, 1),
        _ => return None,
    })
}
