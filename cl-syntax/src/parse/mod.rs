//! Parses declarations and expressions from preprocessed tokens (C99 6.5, 6.7).
//!
//! [`program`] reads the declarations at program scope and leaves each body as tokens. A
//! [`Parser`] over a body offers the same grammar to whoever reads statements. Invariant: all
//! recursion passes through [`Parser::nested`], so the stack is bounded.

mod attribute;
mod constant;
mod declarator;
mod enumeration;
mod expression;
mod portable;
mod program;
mod record;
mod scope;
mod specifiers;
pub(crate) mod valid;

pub(crate) use declarator::Declarator;
pub(crate) use program::program;
pub(crate) use scope::FileScope;
pub(crate) use specifiers::{Specifiers, Storage};

use std::cell::Cell;

use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Punct, Token, TokenKind, TokenRange};
use crate::model::expr::ExprId;
use crate::model::unit::Unit;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::{Span, limits};

/// A position in a unit's tokens, and the names that are visible there.
pub(crate) struct Parser<'a> {
    pub(crate) unit: &'a mut Unit,
    /// The index of the next token.
    pub(crate) pos: usize,
    end: usize,
    depth: usize,
    blocks: scope::Blocks,
    /// Whether this reads a function's body rather than the program.
    in_body: bool,
    /// Why it failed, if that may be a mistake rather than something that only we lack.
    pub(crate) stumble: Cell<Option<Stumble>>,
}

/// A kind of failure that other compilers may share.
#[derive(Clone, Copy)]
pub(crate) enum Stumble {
    /// The tokens do not follow C's grammar.
    Grammar,
    /// The next token is this name, where a type should be.
    UnknownType(Symbol),
    /// We cannot fold this expression, which is described by the text.
    NotConstant(ExprId, &'static str),
}

impl<'a> Parser<'a> {
    /// A parser for a body. It sees the names at program scope that are declared before it.
    pub(crate) fn new(unit: &'a mut Unit, range: TokenRange) -> Self {
        Parser {
            unit,
            pos: range.start,
            end: range.end,
            depth: 0,
            blocks: scope::Blocks::default(),
            in_body: true,
            stumble: Cell::new(None),
        }
    }

    /// The next token, which is [`TokenKind::End`] past the parser's range.
    pub(crate) fn peek(&self) -> Token {
        self.peek_at(0)
    }

    pub(crate) fn peek_at(&self, ahead: usize) -> Token {
        let tokens = self.unit.tokens.as_slice();
        if self.pos + ahead < self.end {
            return tokens[self.pos + ahead];
        }
        Token::new(
            TokenKind::End,
            kw::EMPTY,
            tokens[self.end.min(tokens.len() - 1)].place(),
        )
    }

    pub(crate) fn bump(&mut self) -> Token {
        let token = self.peek();
        if self.pos < self.end {
            self.pos += 1;
        }
        token
    }

    pub(crate) fn at(&self, punct: Punct) -> bool {
        self.pos < self.end && self.unit.tokens.as_slice()[self.pos].is(punct)
    }

    pub(crate) fn eat(&mut self, punct: Punct) -> bool {
        let found = self.at(punct);
        self.pos += found as usize;
        found
    }

    pub(crate) fn eat_word(&mut self, word: Symbol) -> bool {
        let found = self.peek().is_word(word);
        self.pos += found as usize;
        found
    }

    pub(crate) fn expect(&mut self, punct: Punct) -> Result<Token> {
        if self.at(punct) {
            Ok(self.bump())
        } else {
            Err(self.missing(&format!("`{}`", punct.spelling()), punct))
        }
    }

    /// Takes an identifier that is not a keyword.
    pub(crate) fn name(&mut self) -> Result<Token> {
        if self.at_name() {
            Ok(self.bump())
        } else {
            Err(self.unexpected("a name"))
        }
    }

    fn at_name(&self) -> bool {
        let token = self.peek();
        matches!(token.kind, TokenKind::Ident) && !token.text.is_reserved()
    }

    /// The error for a next token that is not `expected`.
    pub(crate) fn unexpected(&self, expected: &str) -> Box<Diagnostic> {
        self.stumble.set(Some(Stumble::Grammar));
        self.unsupported(expected)
    }

    /// The same, where other compilers may take the token.
    fn unsupported(&self, expected: &str) -> Box<Diagnostic> {
        let token = self.peek();
        let fix = match token.kind {
            TokenKind::Ident if token.text.is_reserved() && expected == "a name" => {
                "this is a keyword: choose another name".into()
            }
            TokenKind::End => format!("continue with {expected}"),
            _ => format!("write {expected} here"),
        };
        Diagnostic::new(format!("expected {expected}, found {}", self.found()))
            .at(&token, fix)
            .into()
    }

    /// The error for a separator that is missing. It points at the token that should have had it.
    fn missing(&self, expected: &str, likely: Punct) -> Box<Diagnostic> {
        self.stumble.set(Some(Stumble::Grammar));
        let previous = &self.unit.tokens[self.pos.saturating_sub(1)];
        let error = Diagnostic::new(format!("expected {expected}, found {}", self.found()));
        error
            .at(previous, format!("add `{}` after this", likely.spelling()))
            .into()
    }

    fn found(&self) -> String {
        match self.peek() {
            Token {
                kind: TokenKind::End,
                ..
            } => "the end of the source".into(),
            token => format!(
                "`{}`",
                token
                    .spelling(&self.unit.symbols)
                    .chars()
                    .take(60)
                    .collect::<String>()
            ),
        }
    }

    /// The text of the tokens from `start` up to here.
    pub(crate) fn span_from(&self, start: usize) -> Span {
        self.unit.span(TokenRange {
            start,
            end: self.pos,
        })
    }

    /// Runs `parse` one level deeper.
    pub(crate) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(limits::too_deep(
                "brackets and operators",
                self.peek().place(),
            ));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Runs `parse` over all of `range`, then returns to where it was.
    pub(crate) fn within<T>(
        &mut self,
        range: TokenRange,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = (self.pos, self.end);
        (self.pos, self.end) = (range.start, range.end);
        let parsed = self.nested(parse).and_then(|parsed| {
            if self.pos == self.end {
                Ok(parsed)
            } else {
                Err(self.unexpected("`)`"))
            }
        });
        (self.pos, self.end) = outer;
        parsed
    }

    /// Takes the bracket `open` and all up to its `close`, and returns what is between them.
    fn skip_brackets(&mut self, open: Punct, close: Punct) -> Result<TokenRange> {
        let opening = self.expect(open)?;
        let (start, tokens) = (self.pos, &self.unit.tokens[..self.end]);
        let (mut at, mut depth) = (start, 1_usize);
        while at < tokens.len() {
            if let TokenKind::Punct(punct) = tokens[at].kind {
                depth = depth + (punct as u8 == open as u8) as usize
                    - (punct as u8 == close as u8) as usize;
                if depth == 0 {
                    self.pos = at + 1;
                    return Ok(TokenRange { start, end: at });
                }
            }
            at += 1;
        }
        self.pos = self.end;
        let error = Diagnostic::new(format!("this `{}` is never closed", open.spelling()));
        Err(error
            .at(
                &opening,
                format!(
                    "a `{}` is missing between here and the end",
                    close.spelling()
                ),
            )
            .into())
    }
}
