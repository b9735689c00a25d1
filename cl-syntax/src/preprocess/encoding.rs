//! Turns bytes into text without guessing: UTF-8, or UTF-16 after a byte order mark.
//!
//! Invariant: a byte that cannot be decoded is an error wherever it could change the program.

use crate::lex;
use crate::lex::symbol::Symbols;
use crate::lex::token::TokenKind;
use crate::source::clean::{ODD_SPACES, clean};
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::{File, Span};

/// A clean text, which may still hold NUL.
pub(super) struct Decoded {
    pub(super) text: String,
    /// The encoding, if some bytes were not valid in it. Those have become U+FFFD.
    violated: Option<&'static str>,
}

impl Decoded {
    pub(super) fn of_bytes(bytes: &[u8]) -> Decoded {
        let (encoding, decoded) = match bytes {
            [0xff, 0xfe, rest @ ..] => ("UTF-16LE", utf16(rest, u16::from_le_bytes)),
            [0xfe, 0xff, rest @ ..] => ("UTF-16BE", utf16(rest, u16::from_be_bytes)),
            [0xef, 0xbb, 0xbf, rest @ ..] | rest => ("UTF-8", utf8(rest)),
        };
        let (Ok(text) | Err(text)) = &decoded;
        Decoded {
            violated: decoded.is_err().then_some(encoding),
            ..Decoded::of_text(text)
        }
    }

    pub(super) fn of_text(text: &str) -> Decoded {
        Decoded {
            text: with_plain_spaces(clean(text)),
            violated: None,
        }
    }

    /// Refuses what is not text, unless it stays within one of the `comments` of `file`.
    pub(super) fn check(&self, file: &File, comments: &[Span]) -> Result<()> {
        let span = |at: usize, length: usize| Span {
            start: file.base + at as u32,
            end: file.base + (at + length) as u32,
        };
        let comment_at = |span: Span| {
            let index = comments.partition_point(|comment| comment.end <= span.start);
            comments.get(index).filter(|comment| comment.contains(span))
        };
        let in_code = |c: char| {
            let mut spans = (self.text.match_indices(c)).map(|(at, c)| span(at, c.len()));
            spans.find(|&span| comment_at(span).is_none())
        };
        let refuse = |problem: &str, span, label| {
            Err(Diagnostic::new(format!("`{}` {problem}", file.name))
                .label(span, label)
                .note("save the file in the encoding UTF-8")
                .into())
        };

        if let Some(span) = in_code('\0') {
            let problem = "has a NUL character, as does UTF-16 without a byte order mark";
            return refuse(problem, span, "only a comment may hold one");
        }
        let Some(encoding) = self.violated else {
            return Ok(());
        };
        let problem = format!("is not valid {encoding}");
        if let Some(span) = in_code(char::REPLACEMENT_CHARACTER) {
            let label = "only a comment may hold bytes of another encoding";
            return refuse(&problem, span, label);
        }
        // In Shift-JIS, GBK and Big5, a character may end in the byte of `\`. The bytes before it
        // can be valid UTF-8 by chance, so any that are not ASCII count.
        let bytes = self.text.as_bytes();
        for (at, _) in self.text.match_indices("\\\n") {
            let is_block =
                |comment: &Span| bytes[(comment.start - file.base) as usize..].starts_with(b"/*");
            if !bytes[at.saturating_sub(1)].is_ascii()
                && !comment_at(span(at, 1)).is_some_and(is_block)
            {
                let label = "this joins the next line to this one, but may be half of a character";
                return refuse(&problem, span(at, 1), label);
            }
        }
        Ok(())
    }
}

/// The text, or as the error the text with U+FFFD for what is not valid.
type Lossy = std::result::Result<String, String>;

fn utf8(bytes: &[u8]) -> Lossy {
    String::from_utf8(bytes.to_vec()).map_err(|_| String::from_utf8_lossy(bytes).into_owned())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Lossy {
    let (pairs, odd) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
    if odd.is_empty() {
        String::from_utf16(&units).map_err(|_| String::from_utf16_lossy(&units))
    } else {
        Err(String::from_utf16_lossy(&units) + "\u{fffd}")
    }
}

/// `text` with a space for each of the [`ODD_SPACES`] outside its literals.
fn with_plain_spaces(text: String) -> String {
    let mut spaces: Vec<_> = ODD_SPACES
        .iter()
        .flat_map(|&c| text.match_indices(c))
        .collect();
    if spaces.is_empty() {
        return text;
    }
    spaces.sort_unstable();
    // Lexing twice is slow, and most are in comments that have no quote.
    let mut scanned = 0;
    let may_be_quoted = |&(at, _): &(usize, &str)| {
        let since = &text[std::mem::replace(&mut scanned, at)..at];
        let (earlier, line) = since.rsplit_once('\n').unwrap_or(("", since));
        earlier.ends_with('\\') || line.contains(['"', '\''])
    };
    if spaces.iter().any(may_be_quoted)
        && let Ok(lexed) = lex::lex(&text, 0, &mut Symbols::default())
    {
        spaces.retain(|&(at, _)| {
            let next = (lexed.tokens).partition_point(|token| token.span.end as usize <= at);
            !lexed.tokens.get(next).is_some_and(|token| {
                matches!(token.kind, TokenKind::String | TokenKind::Char)
                    && token.span.start as usize <= at
            })
        });
    }
    let (mut plain, mut copied) = (String::with_capacity(text.len()), 0);
    for (at, space) in spaces {
        plain.extend([&text[copied..at], " "]);
        copied = at + space.len();
    }
    plain + &text[copied..]
}
