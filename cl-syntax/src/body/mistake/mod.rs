//! Finds what every compiler must reject in a body.
//!
//! The typer calls the `vet_*` rules as it goes. They only take notes, so they never change what a
//! kernel means or whether it has a `launch`. A note holds for the tokens that we read, and
//! [`doubt`] drops it if a driver may read others. Invariant: what some compiler accepts, if only
//! with a warning, is never noted.

mod calls;
mod doubt;
mod macros;
mod names;
mod operands;
mod statements;

use std::collections::HashSet;

use super::Typer;
use crate::lex::symbol::Symbol;
use crate::lex::token::{TokenKind, TokenRange};
use crate::model::unit::Unit;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::{Span, limits};
use doubt::Doubts;
pub(super) use operands::Conversion;

/// The most notes, and failed attempts, in one function. It is more than are reported, since some
/// will be in doubt.
const NOTES: usize = 5 * limits::ERRORS;

/// What a mistake rests on, and so which other reading of the source could cure it.
#[derive(Clone, Copy)]
pub(super) enum Basis {
    /// Nothing declares this name.
    Undeclared(Symbol),
    /// The order of the statement's tokens.
    Grammar,
    /// The statement's tokens, and the declarations of the function with this name.
    Callee(Symbol),
    /// The statement's tokens, and the declarations of its names.
    Types,
    /// All of the function, as when a label is missing.
    Function,
}

/// A mistake in the tokens that we read.
struct Note {
    error: Diagnostic,
    basis: Basis,
    /// The statement, as far as it had been parsed.
    tokens: TokenRange,
}

/// What has been found in one function.
#[derive(Default)]
pub(super) struct Findings {
    notes: Vec<Note>,
    /// Its parameters and the declarations in its body, in order.
    pub declarations: Vec<TokenRange>,
    /// Names that a statement which is not understood may have declared.
    excused: HashSet<Symbol>,
    /// The first token of the statement that is being typed.
    pub statement: usize,
    /// How many attempts have failed.
    failures: usize,
    /// The first reason why the function cannot be typed.
    pub refusal: Option<Box<Diagnostic>>,
}

/// The mistakes among the findings of each of the unit's functions, with each told once.
pub(super) fn certain(unit: &Unit, findings: &[Findings]) -> Vec<Diagnostic> {
    if findings.iter().all(|found| found.notes.is_empty()) {
        return Vec::new();
    }
    let doubts = Doubts::new(unit);
    let (mut mistakes, mut told) = (Vec::new(), HashSet::new());
    for (function, found) in unit.functions.iter().zip(findings) {
        if found.notes.is_empty() {
            continue;
        }
        let doubts = doubts.within(function, &found.declarations);
        for note in &found.notes {
            if !doubts.may_cure(note.basis, note.tokens)
                && told.insert((&note.error.message, note.spelled_at(unit)))
            {
                mistakes.push(note.error.clone());
            }
            if mistakes.len() == limits::ERRORS {
                return mistakes;
            }
        }
    }
    mistakes
}

impl Note {
    /// A place that the repeats of one mistake share. Those in a macro's calls share its definition,
    /// and a name that lacks a declaration lacks it everywhere.
    fn spelled_at(&self, unit: &Unit) -> Option<Span> {
        if let Basis::Undeclared(_) = self.basis {
            return None;
        }
        let span = self.error.labels.first()?.span;
        let mut tokens = unit.tokens[self.tokens.start..self.tokens.end].iter();
        let in_macro =
            tokens.find(|token| token.site.contains(span) && !token.site.contains(token.span));
        Some(in_macro.map_or(span, |token| token.span))
    }
}

impl Typer<'_> {
    /// The statement that is being typed, as far as it has been parsed.
    pub(super) fn statement_tokens(&self) -> TokenRange {
        TokenRange {
            start: self.findings.statement.min(self.parser.pos),
            end: self.parser.pos,
        }
    }

    /// Notes a mistake, unless it may only follow from an earlier one in its statement.
    pub(super) fn note(&mut self, basis: Basis, error: Diagnostic) {
        let (tokens, notes) = (self.statement_tokens(), &mut self.findings.notes);
        if notes.len() < NOTES && notes.last().is_none_or(|last| last.tokens != tokens) {
            notes.push(Note {
                error,
                basis,
                tokens,
            });
        }
    }

    /// Notes a mistake of types at `span`, with its fix.
    pub(super) fn mistake(
        &mut self,
        span: Span,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        self.note(Basis::Types, Diagnostic::new(message).label(span, fix));
    }

    /// The error for a mistake that leaves nothing to type, which is noted as well.
    pub(super) fn reject<T>(
        &mut self,
        basis: Basis,
        span: Span,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Result<T> {
        let error = Diagnostic::new(message).label(span, fix);
        self.note(basis, error.clone());
        Err(error.into())
    }

    /// Types what has just been parsed. If that fails the function is refused, but the search for
    /// mistakes goes on with `None`.
    pub(super) fn attempt<T>(
        &mut self,
        build: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let tokens = self.statement_tokens();
        let error = match build(self) {
            Ok(built) => return Ok(Some(built)),
            // It failed within a `({ .. })`, whose scopes are still open.
            Err(error) if self.parser.pos != tokens.end => return Err(error),
            Err(error) if self.findings.failures == NOTES => return Err(error),
            Err(error) => error,
        };
        self.findings.failures += 1;
        self.findings.refusal.get_or_insert(error);
        // `VENDOR *p = 0;` and `VENDOR(p);` are parsed as expressions.
        let tokens = &self.parser.unit.tokens[tokens.start..tokens.end];
        if tokens.first().is_some_and(|first| self.is_unknown(first)) {
            let names = tokens.iter().filter(|token| token.kind == TokenKind::Ident);
            self.findings.excused.extend(names.map(|token| token.text));
        }
        Ok(None)
    }

    /// Runs `build` on a declaration at program scope, which its mistakes then rest on.
    pub(super) fn on_behalf_of<T>(
        &mut self,
        declaration: TokenRange,
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (earlier, own) = (self.findings.notes.len(), self.statement_tokens());
        let built = build(self);
        let notes = self.findings.notes[earlier..].iter_mut();
        for note in notes.filter(|note| note.tokens == own) {
            note.tokens = declaration;
        }
        built
    }
}
