//! Records where the driver might preprocess the source otherwise than we do.
//!
//! A test's outcome is assumed if it reads a name that the source did not decide, or a macro that
//! an assumed arm defines. Each becomes a [`Conditional`]. Invariant: by induction over the source,
//! a driver for which every assumption holds takes every arm that we take.

use super::{Preprocessor, predefined};
use crate::lex::literal;
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Origin, Token, TokenKind, TokenRange};
use crate::model::unit::{Conditional, Dependency, DependencyKind, Steering};
use crate::source::Span;
use crate::source::diagnostic::Result;

/// The outcome of one directive's test.
#[derive(Default)]
pub(super) struct Test {
    pub(super) holds: bool,
    /// The test with the source's macros replaced, and all other names left in.
    pub(super) text: String,
    pub(super) depends: Vec<Dependency>,
    /// Whether it reads a value, such as `__LINE__`, that the driver cannot be asked about.
    pub(super) is_unverifiable: bool,
}

impl Preprocessor<'_> {
    /// The index of the `param` called `name`.
    pub(super) fn param(&self, name: Symbol) -> Option<u16> {
        let mut params = self.options.params.iter();
        params
            .position(|param| param.0 == self.unit[name])?
            .try_into()
            .ok()
    }

    /// Notes that `test` reads a name that the source did not decide.
    pub(super) fn depend(&self, test: &mut Test, name: Symbol, origin: Origin, defined: bool) {
        let kind = match (origin, self.param(name)) {
            (Origin::Param(index), _) | (_, Some(index)) => DependencyKind::Param(index),
            _ => predefined::kind(&self.unit[name]),
        };
        test.depends.push(Dependency {
            name,
            kind,
            defined,
        });
    }

    /// Adds `token` to the text of `test`, under its macro's name if its value is not ours.
    pub(super) fn quote(&self, token: &Token, test: &mut Test) {
        // The standard fixes the value of `CL_VERSION_3_0`, but not every driver has the macro.
        let is_optional = self
            .definition(token.stands_for)
            .is_some_and(|predefined| predefined.body.len() == 1)
            && predefined::kind(&self.unit[token.stands_for]) == DependencyKind::Device;
        if token.origin == Origin::Source && !is_optional {
            test.text.push_str(self.spelling(token));
        } else if token.stands_for == kw::EMPTY {
            test.is_unverifiable = true;
        } else {
            test.text.push_str(&self.unit[token.stands_for]);
            self.depend(test, token.stands_for, token.origin, true);
        }
    }

    /// Notes that the meaning of `name` was looked up.
    pub(super) fn consult(&mut self, name: &Token) -> Result<()> {
        let Some(slot) = self.state.macros.get(name.text) else {
            return Ok(());
        };
        self.state.consulted.extend(&slot.assumptions);
        self.spend(slot.assumptions.len(), name)
    }

    /// Charges the macros consulted for the next token to their conditionals.
    pub(super) fn record_uses(&mut self) {
        let start = self.unit.tokens.len();
        for index in self.state.consulted.drain(..) {
            let uses = &mut self.unit.conditionals[index].uses;
            if uses.last().is_none_or(|last| last.start != start) {
                uses.push(TokenRange {
                    start,
                    end: start + 1,
                });
            }
        }
    }

    /// Notes that the current arm, taken or not, defines or undefines `name`.
    pub(super) fn note_definition(&mut self, name: &Token) -> Result<()> {
        let here = (!self.is_skipping()).then_some(self.unit.tokens.len());
        let first = self.unit.plan.macros.slot(name.text);
        *first = Some(first.flatten().or(here));
        let open: Vec<usize> = self
            .state
            .groups
            .iter()
            .filter_map(|group| group.record)
            .collect();
        let assumptions = &mut self
            .state
            .macros
            .slot(name.text)
            .get_or_insert_default()
            .assumptions;
        if open.is_empty() {
            assumptions.clear();
        }
        for &index in &open {
            if assumptions.last().is_none_or(|&last| last < index) {
                assumptions.push(index);
            }
            self.unit.conditionals[index].macros.push(name.text);
        }
        self.spend(open.len(), name)
    }

    /// Notes a token of code in an arm that we skip.
    pub(super) fn skip(&mut self, token: &Token) {
        if !self.is_live() {
            return;
        }
        self.state.code += 1;
        let Some(index) = self.innermost_conditional() else {
            return;
        };
        let conditional = &mut self.unit.conditionals[index];
        conditional.skipped.push(*token);
        if token.kind == TokenKind::Ident && !token.text.is_reserved() {
            conditional.skipped_names.push(token.text);
        }
    }

    /// Notes that the current arm does more than define macros: with `opaque`, anything at all.
    pub(super) fn note_effect(&mut self, opaque: bool) {
        self.state.code += 1;
        for index in self.state.groups.iter().filter_map(|group| group.record) {
            self.unit.conditionals[index].is_opaque |= opaque;
        }
    }

    fn innermost_conditional(&self) -> Option<usize> {
        self.state
            .groups
            .iter()
            .rev()
            .find_map(|group| group.record)
    }

    fn add_conditional(&mut self, span: Span) -> usize {
        let here = self.unit.tokens.len();
        let inherits = self.innermost_conditional().into_iter().collect();
        self.unit.conditionals.push(Conditional {
            span,
            tokens: TokenRange {
                start: here,
                end: here,
            },
            inherits,
            ..Conditional::default()
        });
        self.unit.conditionals.len() - 1
    }

    /// Adds `test` to the innermost group's assumption. Returns whether its outcome is assumed.
    pub(super) fn assume_outcome(&mut self, test: Test, span: Span) -> bool {
        let consulted = std::mem::take(&mut self.state.consulted);
        if test.depends.is_empty() && consulted.is_empty() && !test.is_unverifiable {
            return false;
        }
        let last = self.state.groups.len() - 1;
        let index = self.state.groups[last]
            .record
            .unwrap_or_else(|| self.add_conditional(span));
        if self.state.in_call {
            self.state.within_calls.push(index);
        }
        let group = &mut self.state.groups[last];
        group.record = Some(index);
        if test.is_unverifiable {
            group.terms.push("0".into());
        } else if !test.depends.is_empty() {
            group.terms.push(format!(
                "{}({})",
                if test.holds { "" } else { "!" },
                test.text
            ));
        }
        for other in consulted {
            if other < index {
                self.unit.conditionals[index].inherits.push(other);
            } else if other > index {
                // One that arose within this group, as from a `##` in an `#elif`.
                let later = self.unit.conditionals[other].clone();
                group
                    .terms
                    .extend(Some(later.assumption).filter(|term| !term.is_empty()));
                self.unit.conditionals[index].depends.extend(later.depends);
            }
        }
        self.unit.conditionals[index].depends.extend(test.depends);
        true
    }

    pub(super) fn close_conditional(&mut self, index: usize, terms: &[String], has_code: bool) {
        if self.state.in_call {
            self.state.within_calls.push(index);
        }
        let conditional = &mut self.unit.conditionals[index];
        conditional.tokens.end = self.unit.tokens.len();
        conditional.assumption = if terms.is_empty() {
            "1".into()
        } else {
            terms.join(" && ")
        };
        conditional.has_code = has_code;
        for names in [&mut conditional.macros, &mut conditional.skipped_names] {
            names.sort_unstable();
            names.dedup();
        }
        conditional.inherits.sort_unstable();
        conditional.inherits.dedup();
        conditional
            .depends
            .sort_by_key(|dependency| dependency.name);
        conditional.depends.dedup();
    }

    /// Notes that `#` or `##`, in the call of `name`, fixes the value of `token`.
    pub(super) fn assume_value(&mut self, token: &Token, name: &Token) -> Result<()> {
        if token.origin == Origin::Source {
            return Ok(());
        }
        let mut test = Test::default();
        self.quote(token, &mut test);
        let value = self.spelling(token);
        let is_integer = literal::integer(value.trim_start_matches('-')).is_some();
        let assumption = if is_integer && !test.is_unverifiable {
            format!("({} == {value})", test.text)
        } else {
            "0".into()
        };
        let index = self.add_conditional(name.site);
        let conditional = &mut self.unit.conditionals[index];
        (
            conditional.assumption,
            conditional.depends,
            conditional.has_code,
        ) = (assumption, test.depends, true);
        self.state.consulted.push(index);
        self.state.within_calls.push(index);
        self.spend(size_of::<Conditional>() / size_of::<Token>(), name)
    }

    /// Closes the tokens, and widens each position in a macro's call to all of its expansion.
    pub(super) fn finish_assumptions(&mut self) {
        let tokens = &mut self.unit.tokens;
        let end = tokens.last().map_or(0, |last| last.site.end);
        let span = tokens
            .last()
            .map_or(Span { start: end, end }, |last| last.site);
        tokens.push(Token::new(TokenKind::End, kw::EMPTY, span));
        if self.unit.conditionals.is_empty() {
            return;
        }
        let mut call_ends = vec![tokens.len() - 1; tokens.len()];
        for at in (0..tokens.len().saturating_sub(2)).rev() {
            let same_call = tokens[at].site.start == tokens[at + 1].site.start;
            call_ends[at] = if same_call { call_ends[at + 1] } else { at + 1 };
        }
        self.state.within_calls.sort_unstable();
        self.state.within_calls.dedup();
        for index in self.state.within_calls.drain(..) {
            let range = &mut self.unit.conditionals[index].tokens;
            range.end = call_ends[range.end];
        }
        for conditional in &mut self.unit.conditionals {
            for range in &mut conditional.uses {
                range.end = call_ends[range.start];
            }
            conditional.uses.dedup_by_key(|range| range.end);
        }
    }

    /// Works out who steers each conditional.
    pub(super) fn find_steering(&mut self) {
        for index in 0..self.unit.conditionals.len() {
            let conditional = &self.unit.conditionals[index];
            let own = conditional.depends.iter().map(|name| match name.kind {
                DependencyKind::Device | DependencyKind::Param(_) => Steering::Device,
                DependencyKind::Unknown if self.is_compilers(name.name, conditional) => {
                    Steering::Compiler
                }
                _ => Steering::Source,
            });
            let inherited = conditional.inherits.iter();
            let inherited = inherited.map(|&other| self.unit.conditionals[other].steering);
            let steering = own.chain(inherited).max().unwrap_or_default();
            self.unit.conditionals[index].steering = steering;
        }
    }

    /// Whether a name that `conditional` tests is reserved to compilers (C99 7.1.3). Guards are
    /// often spelled like one, and no C compiler may define `__cplusplus` (6.10.8).
    fn is_compilers(&self, name: Symbol, conditional: &Conditional) -> bool {
        let is_guard = conditional.macros.binary_search(&name).is_ok()
            && self.definition(name).is_some_and(|flag| {
                flag.body.len() <= 1 && flag.body.iter().all(|part| part.token.text == kw::ONE)
            });
        let text = &self.unit[name];
        matches!(text.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..])
            && !is_guard
            && text != "__cplusplus"
    }
}
