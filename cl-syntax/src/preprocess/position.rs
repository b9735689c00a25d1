//! Keeps `__LINE__` and `__FILE__` true in the driver's text, whose lines are not the user's.
//!
//! They are redefined before each line that may expand them. `#line` would do it too, but only some
//! drivers obey that in their logs, which could then not be mapped back.

use super::Preprocessor;
use crate::embed::Piece;
use crate::lex::symbol::kw;
use crate::lex::token::{Punct, Token, TokenKind};

/// Whether `text` has either name. Most texts take one search.
pub(super) fn is_mentioned(text: &str) -> bool {
    text.contains("E__") && (text.contains("__LINE__") || text.contains("__FILE__"))
}

impl Preprocessor<'_> {
    /// Plans the definitions for the next token, if it starts a line that may need them.
    pub(super) fn pin_position(&mut self) {
        let Some(frame) = self.state.frames.last() else {
            return;
        };
        let tokens = &frame.header.tokens;
        // A directive would part a macro's name from a `(` after it, so that stays on its line.
        let starts_line = |at: usize| {
            let may_call = |name: &Token| name.kind == TokenKind::Ident || name.is(Punct::RParen);
            tokens[at].has(Token::LINE_START)
                && !(tokens[at].is(Punct::LParen) && tokens[..at].last().is_some_and(may_call))
        };
        let start = frame.next;
        if start == tokens.len() || !starts_line(start) || !self.is_live() {
            return;
        }
        let first = tokens[start];
        let end = (start + 1..tokens.len()).find(|&at| starts_line(at));
        let is_macro = |token: &Token| {
            token.kind == TokenKind::Ident && self.state.macros.get(token.text).is_some()
        };
        if (first.is(Punct::Hash) && !tokens[start + 1].is_word(kw::IF))
            || !tokens[start..end.unwrap_or(tokens.len())]
                .iter()
                .any(is_macro)
        {
            return;
        }
        let before = self.unit.sources.file(first.span).before(first.span);
        let indent = if before.trim().is_empty() {
            before.len()
        } else {
            0
        };
        self.copy_to(first.span.start - indent as u32);
        self.emit(Piece::Position(first.span));
    }
}
