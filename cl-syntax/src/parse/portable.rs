//! Works out which names mean the same with every compiler, device and `param`.
//!
//! A declaration varies if a conditional that one of those steers can change its tokens, or if it
//! mentions a name that varies. This errs towards varying, and the driver confirms the rest.

use std::collections::HashSet;

use crate::lex::symbol::{Symbol, SymbolMap};
use crate::lex::token::{Origin, Punct, Token, TokenKind, TokenRange};
use crate::model::constant::Portability;
use crate::model::unit::{Steering, Unit};

/// What is known of the declarations so far.
#[derive(Default)]
pub(super) struct Survey {
    /// For each token, and none if no conditional is steered.
    tokens: Vec<Portability>,
    /// The positions, in order, at which the driver may read more tokens or fewer.
    seams: Vec<usize>,
    /// The names that an arm which we skipped may declare.
    rivals: HashSet<Symbol>,
    /// The names that some arm defines or undefines as macros.
    macros: HashSet<Symbol>,
    names: SymbolMap<Portability>,
    /// How many of the unit's enumerators, typedefs and variables have been seen.
    seen: [usize; 3],
}

impl Survey {
    pub(super) fn new(unit: &Unit) -> Survey {
        let mut survey = Survey::default();
        let (mut optional, mut varying) = (Vec::new(), Vec::new());
        for conditional in &unit.conditionals {
            match conditional.steering {
                Steering::Source => continue,
                Steering::Device => optional.push(conditional.tokens),
                Steering::Compiler => varying.push(conditional.tokens),
            }
            varying.extend(&conditional.uses);
            if conditional.has_code {
                let TokenRange { start, end } = conditional.tokens;
                survey.seams.extend([start, end]);
            }
            survey.rivals.extend(&conditional.skipped_names);
            survey.macros.extend(&conditional.macros);
        }
        survey.seams.sort_unstable();
        for (mut ranges, mark) in [
            (optional, Portability::Optional),
            (varying, Portability::Varying),
        ] {
            ranges.sort_unstable_by_key(|range| range.start);
            let mut marked = 0;
            for TokenRange { start, end } in ranges {
                survey.tokens.resize(unit.tokens.len(), Portability::Fixed);
                if end > marked {
                    survey.tokens[start.max(marked)..end].fill(mark);
                    marked = end;
                }
            }
        }
        survey
    }

    /// Judges the names that the declaration in `range`, which has just been read, declares.
    pub(super) fn declaration(&mut self, unit: &mut Unit, range: TokenRange) {
        let now = [
            unit.enumerators.len(),
            unit.types.typedefs.len(),
            unit.variables.len(),
        ];
        let [enumerators, typedefs, variables] = std::mem::replace(&mut self.seen, now);

        let mut previous = None;
        for index in enumerators..now[0] {
            let id = unit.enumerators[index];
            let enumerator = &unit.types[id];
            let (own, name) = (enumerator.tokens, enumerator.name);
            let is_counted = !(unit.tokens[own.start..own.end].iter()).any(|t| t.is(Punct::Eq));
            let follows_varying = previous == Some((enumerator.owner, Portability::Varying));
            let mut portability = self.judge(unit, own);
            if enumerator.varies
                || self.macros.contains(&name)
                || (is_counted && (follows_varying || self.has_seam(own.start, own.start + 1)))
            {
                portability = Portability::Varying;
            }
            portability = self.declare(name, portability);
            previous = Some((enumerator.owner, portability));
            unit.types[id].portability = portability;
        }

        let is_function = |function: &crate::Function| function.tokens.start == range.start;
        let range = match unit.functions.last().filter(|last| is_function(last)) {
            Some(function) => TokenRange {
                end: function.body.map_or(range.end, |body| body.start),
                ..range
            },
            None => range,
        };
        let portability = self.judge(unit, range);
        if portability == Portability::Fixed {
            return;
        }
        let typedefs = unit.types.typedefs[typedefs..].iter().map(|one| one.name);
        let variables = unit.variables[variables..].iter().map(|one| one.name);
        // A tag is the last name before the `{` of its definition.
        let tags = unit.tokens[range.start..range.end]
            .windows(2)
            .filter(|pair| pair[1].is(Punct::LBrace) && pair[0].kind == TokenKind::Ident)
            .map(|pair| pair[0].text)
            .filter(|tag| !tag.is_reserved());
        for name in typedefs.chain(variables).chain(tags) {
            self.declare(name, portability);
        }
    }

    /// The least portable of the names that `tokens` mention.
    pub(super) fn mentioned(&self, tokens: &[Token]) -> Portability {
        let mut worst = Portability::Fixed;
        for token in tokens {
            if !matches!(token.origin, Origin::Source) {
                return Portability::Varying;
            }
            if let Some(&name) = self.names.get(token.text) {
                worst = worst.max(name);
            }
        }
        worst
    }

    fn judge(&self, unit: &Unit, TokenRange { start, end }: TokenRange) -> Portability {
        if self.has_seam(start + 1, end)
            || self.mentioned(&unit.tokens[start..end]) == Portability::Varying
        {
            return Portability::Varying;
        }
        // An optional name that it mentions exists wherever this does.
        match self.tokens.get(start..end) {
            Some([first, rest @ ..]) if rest.iter().all(|mark| mark == first) => *first,
            Some([_, ..]) => Portability::Varying,
            _ => Portability::Fixed,
        }
    }

    fn has_seam(&self, start: usize, end: usize) -> bool {
        let next = self.seams.partition_point(|&seam| seam < start);
        self.seams.get(next).is_some_and(|&seam| seam < end)
    }

    fn declare(&mut self, name: Symbol, mut portability: Portability) -> Portability {
        if portability == Portability::Optional && self.rivals.contains(&name) {
            portability = Portability::Varying;
        }
        if portability != Portability::Fixed {
            let known = self.names.slot(name);
            *known = (*known).max(Some(portability));
        }
        portability
    }
}
