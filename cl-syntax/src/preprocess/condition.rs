//! Follows `#if` groups (C99 6.10.1).
//!
//! An arm is *taken* if we read it, and *live* if we or some driver might. A live arm that we skip
//! is still searched for the macros that it defines and the headers that it needs.

use super::assumptions::Test;
use super::predefined::{is_defined_by_driver, is_query};
use super::{Preprocessor, arithmetic};
use crate::embed::Piece;
use crate::lex::symbol::kw;
use crate::lex::token::{Origin, Punct, Token, TokenKind};
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::{Span, limits};

/// An `#if` whose `#endif` is still to come.
pub(super) struct Group {
    /// Its first directive.
    pub(super) span: Span,
    state: Arm,
    is_live: bool,
    seen_else: bool,
    /// Whether it guards a whole header against being read twice.
    pub(super) is_guard: bool,
    /// Its index among the unit's conditionals, once the outcome of one of its tests is assumed.
    pub(super) record: Option<usize>,
    /// The terms of the assumption so far.
    pub(super) terms: Vec<String>,
    /// The counts of code tokens and of inlined headers when it opened.
    code: usize,
    inlined: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Arm {
    Taken,
    /// No arm has been taken yet.
    Seeking,
    /// An earlier arm was taken.
    Done,
    /// The whole group is in an arm that we skip.
    Skipped,
}

impl Preprocessor<'_> {
    pub(super) fn is_skipping(&self) -> bool {
        !matches!(
            self.state.groups.as_slice(),
            [] | [
                ..,
                Group {
                    state: Arm::Taken,
                    ..
                }
            ]
        )
    }

    pub(super) fn is_live(&self) -> bool {
        self.state.groups.last().is_none_or(|group| group.is_live)
    }

    /// Obeys `#if`, `#elif`, `#else`, `#endif` or one of their kin.
    pub(super) fn conditional(&mut self, line: &[Token]) -> Result<()> {
        let (name, end) = (&line[1], line[line.len() - 1].span);
        let span = line[0].span.to(line[line.len() - 2].span);
        if matches!(name.text, kw::IF | kw::IFDEF | kw::IFNDEF) {
            let is_guard = self.pin_guard(line);
            self.open_group(span, is_guard)?;
        } else {
            let base = self.state.frames.last().map_or(0, |frame| frame.groups);
            let (problem, fix) = match self.state.groups[base..].last() {
                None => ("has no `#if` in its file", "remove it, or add the `#if`"),
                Some(group) if group.seen_else && name.text != kw::ENDIF => {
                    ("comes after `#else`", "`#else` must be the last arm")
                }
                Some(_) => ("", ""),
            };
            if !problem.is_empty() {
                return Err(
                    Diagnostic::new(format!("`#{}` {problem}", self.spelling(name)))
                        .label(span, fix)
                        .into(),
                );
            }
            if name.text == kw::ENDIF {
                self.close_group();
                return Ok(());
            }
            self.end_arm();
            self.group().seen_else = name.text == kw::ELSE;
        }

        let tokens = self.resolve_has_include(&line[2..]);
        if self.group().state != Arm::Seeking {
            return Ok(());
        }
        let outer = std::mem::take(&mut self.state.consulted);
        let test = match name.text {
            kw::ELSE => Test {
                holds: true,
                ..Test::default()
            },
            kw::IF | kw::ELIF => self.test_expression(&tokens, name)?,
            _ => self.test_defined(
                &self.macro_name(&tokens)?,
                matches!(name.text, kw::IFDEF | kw::ELIFDEF),
            )?,
        };
        self.copy_to(end.end);
        self.begin_arm(test, span);
        self.state.consulted = outer;
        Ok(())
    }

    /// Opens the `#ifndef` that stands in for a header's `#pragma once`.
    pub(super) fn open_once(&mut self, name: &Token) -> Result<()> {
        self.slot(name.text).decided = true;
        self.open_group(name.span, true)?;
        if self.group().state == Arm::Seeking {
            let outer = std::mem::take(&mut self.state.consulted);
            let test = self.test_defined(name, false)?;
            self.begin_arm(test, name.span);
            self.state.consulted = outer;
        }
        Ok(())
    }

    fn open_group(&mut self, span: Span, is_guard: bool) -> Result<()> {
        if self.state.groups.len() == limits::NESTING {
            return Err(limits::too_deep("conditionals", span));
        }
        self.state.groups.push(Group {
            span,
            state: if self.is_skipping() {
                Arm::Skipped
            } else {
                Arm::Seeking
            },
            is_live: self.is_live(),
            seen_else: false,
            is_guard,
            record: None,
            terms: Vec::new(),
            code: self.state.code,
            inlined: self.state.inlined.len(),
        });
        Ok(())
    }

    fn group(&mut self) -> &mut Group {
        let last = self.state.groups.len() - 1;
        &mut self.state.groups[last]
    }

    fn begin_arm(&mut self, test: Test, span: Span) {
        let holds = test.holds;
        let is_assumed = self.assume_outcome(test, span);
        let group = self.group();
        group.is_live = holds || is_assumed;
        if holds {
            group.state = Arm::Taken;
            if let Some(index) = group.record {
                self.emit(Piece::Arm(index));
            }
        }
    }

    fn end_arm(&mut self) {
        let group = self.group();
        if group.state == Arm::Taken {
            group.state = Arm::Done;
            group.is_live = group.record.is_some();
        }
        if !group.is_guard {
            let inlined = group.inlined;
            self.state.inlined.truncate(inlined);
        }
    }

    pub(super) fn close_group(&mut self) {
        self.end_arm();
        let Some(group) = self.state.groups.pop() else {
            return;
        };
        if let Some(index) = group.record {
            self.close_conditional(index, &group.terms, self.state.code > group.code);
        }
    }

    /// Tests whether `name` being defined is as `wanted`.
    fn test_defined(&mut self, name: &Token, wanted: bool) -> Result<Test> {
        let mut test = Test::default();
        test.text.push_str(if wanted { "" } else { "!" });
        test.holds = self.is_defined(name, &mut test)? == wanted;
        Ok(test)
    }

    fn is_defined(&mut self, name: &Token, test: &mut Test) -> Result<bool> {
        self.consult(name)?;
        let slot = self.slot(name.text);
        let (mut defined, decided) = (slot.definition.is_some(), slot.decided);
        if decided {
            test.text.push_str(if defined { "1" } else { "0" });
        } else {
            defined |= is_defined_by_driver(self.spelling(name));
            test.text += &format!("defined({})", self.spelling(name));
            self.depend(test, name.text, Origin::Device, defined);
        }
        Ok(defined)
    }

    /// Evaluates the rest of an `#if` line, and rewrites it without the source's macros.
    fn test_expression(&mut self, line: &[Token], directive: &Token) -> Result<Test> {
        let (mut test, mut tokens) = (Test::default(), Vec::new());
        let end = line[line.len() - 1];
        self.isolate(&line[..line.len() - 1], end.span);
        self.state.depth += 1;
        loop {
            let token = self.next()?;
            if token.kind == TokenKind::End {
                break;
            }
            if !tokens.is_empty() {
                test.text.push(' ');
            }
            tokens.push(if token.kind == TokenKind::Ident {
                let holds = self.test_word(&token, &mut test)?;
                Token {
                    kind: TokenKind::Number,
                    text: if holds { kw::ONE } else { kw::ZERO },
                    ..token
                }
            } else {
                self.spend(self.spelling(&token).len() / 4, &token)?;
                self.quote(&token, &mut test);
                token
            });
        }
        self.state.depth -= 1;
        tokens.push(Token {
            span: if tokens.is_empty() {
                directive.span
            } else {
                end.span
            },
            ..end
        });
        test.holds = arithmetic::evaluate(&tokens, &self.unit.symbols)?;
        Ok(test)
    }

    /// The value of an identifier that is left in an `#if`, with its operand if it takes one.
    fn test_word(&mut self, word: &Token, test: &mut Test) -> Result<bool> {
        self.spend(self.spelling(word).len() / 4, word)?;
        if word.text == kw::DEFINED {
            let mut name = self.next_unexpanded()?;
            let parenthesised = name.is(Punct::LParen);
            if parenthesised {
                name = self.next_unexpanded()?;
            }
            if name.kind != TokenKind::Ident
                || (parenthesised && !self.next_unexpanded()?.is(Punct::RParen))
            {
                return Err(Diagnostic::new("`defined` takes the name of a macro")
                    .at(word, "write `defined(NAME)`")
                    .into());
            }
            return self.is_defined(&name, test);
        }
        if word.text == kw::HAS_INCLUDE {
            let error = Diagnostic::new(
                "`__has_include` must be written out in the `#if`, with a quoted name",
            );
            return Err(error
                .at(
                    word,
                    "the driver has no files to look at, so the answer is fixed here",
                )
                .into());
        }
        if matches!(word.text, kw::TRUE | kw::FALSE) || self.slot(word.text).decided {
            test.text
                .push(if word.text == kw::TRUE { '1' } else { '0' });
            return Ok(word.text == kw::TRUE);
        }

        let name = self.spelling(word);
        if self.options.is_for_launch && is_defined_by_driver(name) && !is_query(name) {
            let message = format!("an `#if` uses the value of `{name}`, which each driver chooses");
            return Err(Diagnostic::new(message).at(word, "").into());
        }
        test.text.push_str(name);
        self.depend(
            test,
            word.text,
            Origin::Device,
            is_defined_by_driver(self.spelling(word)),
        );
        if self
            .state
            .pending
            .last()
            .is_some_and(|next| next.is(Punct::LParen))
        {
            if !is_query(self.spelling(word)) {
                let message = format!(
                    "`{}` is called in an `#if`, but is not a macro",
                    self.spelling(word)
                );
                return Err(Diagnostic::new(message).at(word, "define it first").into());
            }
            while self
                .state
                .pending
                .last()
                .is_some_and(|next| next.kind != TokenKind::End)
            {
                let token = self.next_unexpanded()?;
                test.text.push_str(self.spelling(&token));
                if token.is(Punct::RParen) {
                    break;
                }
            }
        }
        Ok(false)
    }
}
