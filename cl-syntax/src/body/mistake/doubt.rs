//! Works out which mistakes a driver may not see, because it reads other tokens than we do.
//!
//! A conditional is *open* if the driver may take another arm. A name *varies* if an open
//! conditional can change its declaration, or if that mentions a name which varies. All of this
//! goes by spelling, and errs towards doubt.

use std::collections::HashSet;

use super::Basis;
use super::macros::{Macros, bracketed, names};
use super::names::may_be_vendors;
use crate::body::is_in_a_body;
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Punct, Token, TokenKind, TokenRange};
use crate::model::unit::{Conditional, DependencyKind, Function, Steering, Unit};

/// What is in doubt in a unit.
pub(super) struct Doubts<'a> {
    unit: &'a Unit,
    macros: Macros,
    /// Whether the driver may read each token otherwise.
    unsettled: Vec<bool>,
    /// The open conditionals that have code in another arm, by their position.
    seams: Vec<&'a Conditional>,
    /// The position from which anything may have been declared.
    horizon: usize,
    /// The names that another arm's macros may spell, or `None` if they may spell any.
    spelled: Option<HashSet<Symbol>>,
    program: Scope,
}

/// What is in doubt at program scope, or in one function.
#[derive(Default)]
struct Scope {
    /// The names that text which we did not parse may declare.
    rivals: HashSet<Symbol>,
    varying: HashSet<Symbol>,
}

/// What is in doubt in one function.
pub(super) struct FunctionDoubts<'a> {
    all: &'a Doubts<'a>,
    tokens: TokenRange,
    own: Scope,
}

impl<'a> Doubts<'a> {
    pub fn new(unit: &'a Unit) -> Doubts<'a> {
        let open = open_conditionals(unit);
        let macros = Macros::new(unit);
        let redefined = || open.iter().flat_map(|one| &one.macros).copied();
        let used = open.iter().filter(|one| !one.uses.is_empty());
        let skipped = open.iter().flat_map(|one| &one.skipped_names);
        let mut spelled =
            macros.expansions(used.flat_map(|one| &one.macros).chain(skipped).copied());
        if let Some(spelled) = &mut spelled {
            spelled.extend(macros.arguments(redefined()).into_iter().chain(redefined()));
        }
        let opaque = open.iter().filter(|one| one.is_opaque);
        let mut doubts = Doubts {
            unit,
            macros,
            unsettled: unsettled_tokens(unit, &open),
            horizon: opaque
                .map(|one| one.tokens.start)
                .min()
                .unwrap_or(usize::MAX),
            seams: open
                .into_iter()
                .filter(|one| !one.skipped.is_empty())
                .collect(),
            spelled,
            program: Scope::default(),
        };
        doubts.seams.sort_by_key(|seam| seam.tokens.start);
        doubts.survey_program();
        doubts
    }

    fn survey_program(&mut self) {
        let unit = self.unit;
        let outside = (self.seams.iter()).filter(|seam| !is_in_a_body(unit, seam.tokens.start));
        let unparsed = (outside.map(|seam| seam.skipped.as_slice()))
            .chain(unit.skipped.iter().map(|one| self.tokens(one.tokens)));
        self.program.rivals = unparsed.flat_map(|tokens| self.declared(tokens)).collect();
        let declarations = program_declarations(unit);
        // Twice, since a typedef may name a struct that is defined after it.
        for &range in declarations.iter().chain(&declarations) {
            if self.is_unsettled(range) || self.program.varies(self.tokens(range)) {
                let declared = self.declared(self.tokens(range));
                self.program.varying.extend(declared);
            }
        }
    }

    /// The doubts in `function`, which has these declarations of its own.
    pub fn within(&self, function: &Function, declarations: &[TokenRange]) -> FunctionDoubts<'_> {
        let mut doubts = FunctionDoubts {
            all: self,
            tokens: function.tokens,
            own: Scope::default(),
        };
        for seam in self.seams_in(function.tokens) {
            doubts.own.rivals.extend(self.declared(&seam.skipped));
        }
        // Its result is declared with its name.
        if self.program.varying.contains(&function.name) {
            doubts.own.varying.insert(kw::RETURN);
        }
        for &range in declarations {
            if doubts.varies(range) {
                doubts.own.varying.extend(self.declared(self.tokens(range)));
            }
        }
        doubts
    }

    fn tokens(&self, range: TokenRange) -> &'a [Token] {
        &self.unit.tokens[range.start..range.end]
    }

    fn is_unsettled(&self, range: TokenRange) -> bool {
        self.unsettled[range.start..range.end].contains(&true)
    }

    fn seams_in(&self, range: TokenRange) -> &[&'a Conditional] {
        let before = |end| self.seams.partition_point(|seam| seam.tokens.start < end);
        &self.seams[before(range.start)..before(range.end)]
    }

    /// The names that `tokens` seem to declare, for the code that follows them.
    fn declared(&self, mut tokens: &[Token]) -> Vec<Symbol> {
        let at = |tokens: &[Token], punct| tokens.first().is_some_and(|next| next.is(punct));
        let mut declared = Vec::new();
        while let [token, rest @ ..] = tokens {
            tokens = rest;
            if token.is(Punct::Eq) {
                let ends = [Punct::Comma, Punct::Semi, Punct::RBrace];
                while !tokens.is_empty() && !ends.iter().any(|&end| at(tokens, end)) {
                    tokens = &tokens[bracketed(tokens)..];
                }
            } else if token.kind == TokenKind::Ident && !token.text.is_reserved() {
                let is_macro = self.macros.contains(token.text);
                let is_type = rest.first().is_some_and(|next| {
                    let is_name = next.kind == TokenKind::Ident
                        && !matches!(next.text, kw::ATTRIBUTE_ | kw::ATTRIBUTE__)
                        && !self.macros.contains(next.text);
                    is_name || next.is(Punct::Star)
                });
                declared.extend((!is_type).then_some(token.text));
                // A function's parameters and body have a scope of their own.
                if at(rest, Punct::LParen)
                    && !at(&rest[1..], Punct::Star)
                    && !is_macro
                    && !may_be_vendors(&self.unit[token.text])
                {
                    tokens = &rest[bracketed(rest)..];
                    if at(tokens, Punct::LBrace) {
                        tokens = &tokens[bracketed(tokens)..];
                    }
                }
            }
        }
        declared
    }
}

impl Scope {
    fn varies(&self, tokens: &[Token]) -> bool {
        let varies = |word| self.varying.contains(word) || self.rivals.contains(word);
        tokens.iter().any(|token| varies(&token.text))
    }
}

impl FunctionDoubts<'_> {
    /// Whether a driver may accept `tokens`, in which we found a mistake with this basis.
    pub fn may_cure(&self, basis: Basis, tokens: TokenRange) -> bool {
        let all = self.all;
        let is_rival = |name| all.program.rivals.contains(&name) || self.own.rivals.contains(&name);
        if tokens.end >= all.horizon {
            return true;
        }
        match basis {
            Basis::Undeclared(name) => {
                let is_unsettled =
                    |at: usize| all.unit.tokens[at].is_word(name) && all.unsettled[at];
                is_rival(name)
                    || (tokens.start..tokens.end).any(is_unsettled)
                    || (all.spelled.as_ref()).is_none_or(|spelled| spelled.contains(&name))
            }
            Basis::Grammar => {
                // The token that the parser stopped at counts too.
                let end = all.unsettled.len().min(tokens.end + 1);
                let near = TokenRange { end, ..tokens };
                all.is_unsettled(near)
                    || !all.seams_in(near).is_empty()
                    || names(all.tokens(near)).any(is_rival)
            }
            Basis::Callee(name) => {
                all.program.varying.contains(&name) || self.may_cure(Basis::Grammar, tokens)
            }
            Basis::Types => self.varies(tokens),
            Basis::Function => self.varies(self.tokens) || !all.seams_in(self.tokens).is_empty(),
        }
    }

    fn varies(&self, range: TokenRange) -> bool {
        let tokens = self.all.tokens(range);
        self.all.is_unsettled(range) || self.all.program.varies(tokens) || self.own.varies(tokens)
    }
}

/// The conditionals that a device, a compiler or a `param` decides. A switch that was not given
/// counts too, since a vendor may define it, unless the conditional gives it a default.
fn open_conditionals(unit: &Unit) -> Vec<&Conditional> {
    let mut is_open: Vec<bool> = Vec::new();
    for conditional in &unit.conditionals {
        let has_switch = conditional.depends.iter().any(|tested| {
            tested.kind == DependencyKind::Unknown
                && conditional.macros.binary_search(&tested.name).is_err()
                && &unit[tested.name] != "__cplusplus"
        });
        let inherits = conditional.inherits.iter().any(|&other| is_open[other]);
        is_open.push(conditional.steering != Steering::Source || has_switch || inherits);
    }
    let all = unit.conditionals.iter().zip(is_open);
    all.filter_map(|(conditional, is_open)| is_open.then_some(conditional))
        .collect()
}

/// Whether each token is under one of the `open` conditionals, comes from one of their macros, or
/// continues what another arm would start.
fn unsettled_tokens(unit: &Unit, open: &[&Conditional]) -> Vec<bool> {
    let ends_statement = |token: &Token| token.is(Punct::Semi) || token.is(Punct::RBrace);
    let mut ranges = Vec::new();
    for conditional in open {
        let TokenRange { start, end } = conditional.tokens;
        let runs_on = conditional
            .skipped
            .last()
            .is_some_and(|last| !ends_statement(last));
        ranges.push((start, end + usize::from(runs_on)));
        ranges.extend(conditional.uses.iter().map(|used| (used.start, used.end)));
    }
    ranges.sort_unstable();
    let (mut unsettled, mut marked) = (vec![false; unit.tokens.len()], 0);
    for (start, end) in ranges {
        let end = end.clamp(marked, unsettled.len());
        unsettled[start.clamp(marked, end)..end].fill(true);
        marked = end;
    }
    unsettled
}

/// The declarations at program scope that were understood, without the bodies of functions.
fn program_declarations(unit: &Unit) -> Vec<TokenRange> {
    let bodies = unit.functions.iter().filter_map(|function| function.body);
    let mut gaps = Vec::from_iter(bodies.chain(unit.skipped.iter().map(|one| one.tokens)));
    let last = unit.tokens.len();
    gaps.push(TokenRange {
        start: last,
        end: last,
    });
    gaps.sort_by_key(|gap| gap.start);
    let (mut declarations, mut start) = (Vec::new(), 0);
    for gap in gaps {
        let mut end = start;
        while end < gap.start {
            end += bracketed(&unit.tokens[end..gap.start]);
            if end == gap.start || unit.tokens[end - 1].is(Punct::Semi) {
                declarations.push(TokenRange { start, end });
                start = end;
            }
        }
        start = start.max(gap.end);
    }
    declarations
}
