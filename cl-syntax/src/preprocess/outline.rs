//! What a file's directives show without being obeyed.

use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Punct, Token, TokenKind};
use crate::source::Span;

/// How a file protects itself from being read twice, and whether it can be inlined.
pub(super) struct Outline {
    pub(super) guard: Option<Guard>,
    /// How many groups enclose its outermost `#pragma once`.
    pub(super) once_depth: Option<i32>,
    /// Whether it closes each group that it opens, and no other.
    pub(super) is_balanced: bool,
}

/// An `#ifndef` and `#define` around all of a file.
#[derive(Clone, Copy)]
pub(super) struct Guard {
    pub(super) name: Symbol,
    /// The `#` of its test.
    pub(super) hash: Span,
}

impl Outline {
    pub(super) fn of(tokens: &[Token]) -> Outline {
        let mut outline = Outline {
            guard: guard(tokens),
            once_depth: None,
            is_balanced: true,
        };
        let (mut rest, mut depth) = (tokens, 0);
        while let [first, tail @ ..] = rest {
            rest = tail;
            if first.flags & Token::LINE_START == 0 || !first.is(Punct::Hash) {
                continue;
            }
            match rest[0].text {
                kw::IF | kw::IFDEF | kw::IFNDEF => depth += 1,
                kw::ELSE | kw::ELIF | kw::ELIFDEF | kw::ELIFNDEF if depth <= 1 => {
                    outline.guard = None;
                    outline.is_balanced &= depth == 1;
                }
                kw::ENDIF => {
                    depth -= 1;
                    outline.is_balanced &= depth >= 0;
                    outline.guard.take_if(|_| depth == 0 && rest.len() > 2);
                }
                kw::PRAGMA if rest[1].is_word(kw::ONCE) => {
                    outline.once_depth =
                        Some(outline.once_depth.map_or(depth, |own| own.min(depth)));
                }
                _ => {}
            }
        }
        outline.is_balanced &= depth == 0;
        outline
    }
}

/// The guard that `tokens` start with, after any `#pragma once`.
fn guard(tokens: &[Token]) -> Option<Guard> {
    let lines = tokens.split(|token| token.kind == TokenKind::End);
    let is_once = |line: &&[Token]| matches!(line, [hash, pragma, once] if hash.is(Punct::Hash) && pragma.is_word(kw::PRAGMA) && once.is_word(kw::ONCE));
    let mut lines = lines.skip_while(is_once);
    let ([hash, test @ ..], [second_hash, define, name, value @ ..]) =
        (lines.next()?, lines.next()?)
    else {
        return None;
    };
    let is_negated = |words: [&Token; 3]| {
        words[0].is_word(kw::IF) && words[1].is(Punct::Bang) && words[2].is_word(kw::DEFINED)
    };
    let tested = match test {
        [ifndef, tested] if ifndef.is_word(kw::IFNDEF) => tested,
        [a, b, c, tested] if is_negated([a, b, c]) => tested,
        [a, b, c, open, tested, _] if is_negated([a, b, c]) && open.is(Punct::LParen) => tested,
        _ => return None,
    };
    let defines =
        second_hash.is(Punct::Hash) && define.is_word(kw::DEFINE) && name.is_word(tested.text);
    // With another value it is a default, which the driver may well have a value for.
    let is_flag = matches!(value, [] | [Token { text: kw::ONE, .. }]);
    (hash.is(Punct::Hash) && defines && is_flag).then_some(Guard {
        name: name.text,
        hash: hash.span,
    })
}
