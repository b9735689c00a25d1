//! Finds the conditionals that decide whether a declaration exists, and what it says.

use crate::{Conditional, Kernel, Origin, Param, Token, TokenRange, Unit};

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

/// The parameters whose tokens the driver might read otherwise.
pub(super) fn suspects<'a>(unit: &Unit, kernel: &'a Kernel) -> Vec<&'a Param> {
    let arms: Vec<TokenRange> = within(unit, kernel)
        .into_iter()
        .map(|index| unit.conditionals[index].tokens)
        .collect();
    let is_suspect = |param: &&Param| {
        let TokenRange { start, end } = param.tokens;
        arms.iter().any(|arm| arm.start < end && start < arm.end)
            || unit.tokens[start..end]
                .iter()
                .any(|token| token.has(Token::UNSETTLED) || token.origin != Origin::Source)
    };
    kernel.params.iter().filter(is_suspect).collect()
}
