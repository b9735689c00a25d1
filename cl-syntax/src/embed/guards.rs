//! Finds the conditionals that decide whether a declaration exists, and what it says.

use crate::lex::symbol::Symbol;
use crate::lex::token::{Origin, Punct, Token, TokenKind, TokenRange};
use crate::model::unit::{Conditional, Kernel, Unit};

/// The conditionals whose arm holds the token at `position`, or whose macros produced it.
pub(super) fn guards(unit: &Unit, position: usize) -> Vec<usize> {
    let holds = |range: &TokenRange| (range.start..range.end).contains(&position);
    let bears = |conditional: &Conditional| {
        let uses = &conditional.uses;
        holds(&conditional.tokens)
            || uses
                .get(uses.partition_point(|range| range.end <= position))
                .is_some_and(holds)
    };
    (0..unit.conditionals.len())
        .filter(|&index| bears(&unit.conditionals[index]))
        .collect()
}

/// The index of the token that names `kernel`.
pub(super) fn name_position(unit: &Unit, kernel: &Kernel) -> usize {
    let start = unit[kernel.function].tokens.start;
    start
        + unit.tokens[start..]
            .iter()
            .position(|token| token.is_word(kernel.name))
            .unwrap_or(0)
}

/// The conditionals that start in the list of a kernel's parameters.
pub(super) fn within(unit: &Unit, kernel: &Kernel) -> Vec<usize> {
    let list =
        name_position(unit, kernel) + 1..unit[kernel.function].body.map_or(0, |body| body.start);
    (0..unit.conditionals.len())
        .filter(|&index| list.contains(&unit.conditionals[index].tokens.start))
        .collect()
}

/// The parameters that the driver might read otherwise, or that only it might have.
pub(super) fn suspects(unit: &Unit, kernel: &Kernel) -> Vec<Symbol> {
    let inner: Vec<&Conditional> = within(unit, kernel)
        .into_iter()
        .map(|index| &unit.conditionals[index])
        .collect();
    let outer = guards(unit, name_position(unit, kernel));
    let twins: Vec<_> = outer
        .iter()
        .filter_map(|&index| twin(&unit.conditionals[index].skipped, kernel.name))
        .collect();

    let mut suspects = Vec::new();
    for (index, param) in kernel.params.iter().enumerate() {
        let TokenRange { start, end } = param.tokens;
        let tokens = &unit.tokens[start..end];
        let is_alike = |other: &&[Token]| {
            other
                .iter()
                .map(|token| (token.kind, token.text))
                .eq(tokens.iter().map(|token| (token.kind, token.text)))
        };
        if inner
            .iter()
            .any(|arm| arm.tokens.start < end && start < arm.tokens.end)
            || tokens
                .iter()
                .any(|token| token.has(Token::UNSETTLED) || token.origin != Origin::Source)
            || twins
                .iter()
                .any(|twin| !twin.get(index).is_some_and(is_alike))
        {
            suspects.push(param.name);
        }
    }
    let in_skipped_arms = inner
        .iter()
        .flat_map(|conditional| parameters(&conditional.skipped));
    let in_twins = twins
        .iter()
        .flat_map(|twin| twin.iter().copied().skip(kernel.params.len()));
    for tokens in in_skipped_arms.chain(in_twins) {
        let name = tokens
            .iter()
            .rfind(|token| token.kind == TokenKind::Ident)
            .map(|token| token.text);
        suspects.extend(name.filter(|name| !name.is_reserved() && !suspects.contains(name)));
    }
    suspects
}

/// The parameters of the function called `name` that `skipped` declares.
fn twin(skipped: &[Token], name: Symbol) -> Option<Vec<&[Token]>> {
    let start = skipped
        .windows(2)
        .position(|pair| pair[0].is_word(name) && pair[1].is(Punct::LParen))?;
    Some(parameters(&skipped[start + 2..]))
}

/// Splits `tokens` at their outermost commas, as far as a `)` that closes the list.
fn parameters(tokens: &[Token]) -> Vec<&[Token]> {
    let (mut pieces, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
        if depth < 0 || (depth == 0 && token.is(Punct::Comma)) {
            pieces.push(&tokens[start..at]);
            start = at + 1;
        }
        if depth < 0 {
            return pieces;
        }
    }
    pieces.push(&tokens[start..]);
    pieces
}
