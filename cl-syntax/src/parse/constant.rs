//! Finds the macros that are constant numbers.

use super::Parser;
use super::portable::Survey;
use crate::lex::literal;
use crate::lex::symbol::{Symbol, Symbols, kw};
use crate::lex::token::{Punct, Token, TokenKind, TokenRange};
use crate::model::constant::{Constant, Portability};
use crate::model::expr::Value;
use crate::model::types::Scalar;
use crate::preprocess::Expansion;
use crate::source::Span;

impl Parser<'_> {
    /// Adds the macro to the unit's constants, if its expansion is one.
    pub(super) fn macro_constant(&mut self, expansion: Expansion, survey: &Survey) {
        if expansion.tokens.iter().any(|token| token.is(Punct::LBrace)) {
            return;
        }
        let start = self.unit.tokens.len();
        self.unit.tokens.extend(&expansion.tokens);
        self.push_scope();
        let parsed = self.within(
            TokenRange {
                start,
                end: self.unit.tokens.len(),
            },
            Parser::conditional,
        );
        self.pop_scope();
        let unit = &mut *self.unit;
        unit.tokens.truncate(start);
        if let Ok(value) = parsed.and_then(|expression| unit.evaluate(expression)) {
            let (name, span) = (expansion.name.text, expansion.name.span);
            let (tokens, symbols) = (&expansion.tokens, &mut unit.symbols);
            let value = Value {
                varies: value.varies
                    || expansion.varies
                    || survey.mentioned(tokens) != Portability::Fixed
                    || tokens.iter().any(|token| is_long_double(token, symbols))
                    || shows_long_long(tokens, symbols),
                ..value
            };
            let needs = needs(tokens, symbols);
            let line = Span {
                start: span.start - unit.sources.file(span).before(span).len() as u32,
                ..span
            };
            let doc = unit.comment_near(line, span);
            unit.constants.push(Constant {
                name,
                span,
                value,
                doc,
                needs,
            });
        }
    }
}

/// The type of `token` if it is a number.
fn literal_type(token: &Token, symbols: &Symbols) -> Option<Scalar> {
    let number = (token.kind == TokenKind::Number).then(|| literal::number(&symbols[token.text]));
    Some(number??.1)
}

/// OpenCL C reserves `long double`, so each compiler has its own.
fn is_long_double(token: &Token, symbols: &Symbols) -> bool {
    symbols[token.text].ends_with(['l', 'L'])
        && literal_type(token, symbols) == Some(Scalar::Double)
}

/// Whether the value could show that a compiler computes `long long`, which OpenCL C reserves, in
/// more than 64 bits. Sums, products and masks have the same low bits either way.
fn shows_long_long(tokens: &[Token], symbols: &Symbols) -> bool {
    let is_long_long = |token: &Token| {
        let text = symbols[token.text].to_ascii_lowercase();
        let is_huge = text
            .parse::<u64>()
            .is_ok_and(|value| value > i64::MAX as u64);
        token.kind == TokenKind::Number && (text.contains("ll") || is_huge)
    };
    let keeps_low_bits = |token: &Token| match token.kind {
        TokenKind::Punct(punct) => {
            ["(", ")", "+", "-", "*", "~", "&", "|", "^", "<<"].contains(&punct.spelling())
        }
        TokenKind::Number => !matches!(
            literal_type(token, symbols),
            Some(Scalar::Half | Scalar::Float | Scalar::Double)
        ),
        _ => !["sizeof", "half", "float", "double", "bool"].contains(&&symbols[token.text]),
    };
    tokens.iter().any(is_long_long) && !tokens.iter().all(keeps_low_bits)
}

/// The macros without which a driver cannot evaluate `tokens`.
fn needs(tokens: &[Token], symbols: &mut Symbols) -> Vec<Symbol> {
    let mut needs = Vec::new();
    for token in tokens {
        let word = symbols[token.text].trim_end_matches(|c: char| c.is_ascii_digit());
        let extension = match (literal_type(token, symbols), word) {
            (Some(Scalar::Double), _) | (_, "double") => Some("cl_khr_fp64"),
            (Some(Scalar::Half), _) | (_, "half") => Some("cl_khr_fp16"),
            _ => None,
        };
        needs.extend(extension.map(|name| symbols.intern(name)));
        if token.stands_for != kw::EMPTY {
            needs.push(token.stands_for);
        }
    }
    needs.sort_unstable();
    needs.dedup();
    needs
}
