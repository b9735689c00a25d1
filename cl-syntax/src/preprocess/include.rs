//! Finds and opens headers (C99 6.10.2), and plans how the driver's text inlines them.

use std::path::PathBuf;
use std::rc::Rc;

use super::load::{Header, too_much_source};
use super::outline::Guard;
use super::{Preprocessor, predefined};
use crate::embed::Piece;
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Punct, Token, TokenKind, spell};
use crate::model::unit::DependencyKind;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::{Span, limits};

/// A file that is being read.
pub(super) struct Frame {
    pub(super) header: Rc<Header>,
    pub(super) next: usize,
    /// How many groups were open when it was entered.
    pub(super) groups: usize,
    /// The offset up to which the plan has its text.
    copied: u32,
}

impl Preprocessor<'_> {
    /// Obeys `#include`, given the line after that word. The driver never sees the directive.
    pub(super) fn include(&mut self, directive: &Token, line: &[Token], whole: Span) -> Result<()> {
        self.cut(whole);
        if !self.is_live() {
            return Ok(());
        }
        if self.is_skipping() {
            return self.include_skipped(directive, line);
        }
        let (name, span, assumptions) = self.header_name(directive, line)?;
        let header = self
            .find(&name, directive, span)?
            .ok_or_else(|| self.missing(&name, span))?;
        if !assumptions.is_empty() {
            let place = self.unit.sources.locate(span);
            let message = format!(
                "{place}: this device or param selects another header than {name}, which alone is embedded"
            );
            self.emit(Piece::Require(assumptions, message));
        }
        let is_settled = |name: Symbol| {
            self.state
                .macros
                .get(name)
                .is_some_and(|slot| slot.definition.is_some() && slot.assumptions.is_empty())
        };
        if header.guard.is_some_and(|guard| is_settled(guard.name))
            || header.once.is_some_and(is_settled)
        {
            return Ok(());
        }
        self.enter(header, span)
    }

    /// Inlines a header in an arm that only the driver may take. Trouble is then the driver's to report.
    fn include_skipped(&mut self, directive: &Token, line: &[Token]) -> Result<()> {
        let (pending, depth) = (self.state.pending.len(), self.state.depth);
        let found = match self.header_name(directive, line) {
            Ok((name, span, assumptions)) if assumptions.is_empty() => {
                self.find(&name, directive, span)
            }
            _ => Ok(None),
        };
        let (found, cause) = match found {
            Ok(found) => (found, String::new()),
            Err(error) => (None, format!(": {}", error.message)),
        };
        self.state.pending.truncate(pending);
        self.state.depth = depth;
        // A cycle ends by itself only if it passes through a guarded header.
        let frames = self.state.frames.iter().rev();
        let unguarded = frames.take_while(|frame| !frame.header.is_idempotent);
        let is_cycle = found.as_ref().is_some_and(|header| {
            unguarded
                .map(|frame| frame.header.file)
                .any(|file| file == header.file)
        });
        match found {
            Some(header) if self.state.inlined.contains(&header.file) => Ok(()),
            Some(header) if header.is_balanced && !is_cycle => self.enter(header, directive.span),
            _ => {
                let name = spell(&line[..line.len() - 1], &self.unit.symbols);
                let place = self.unit.sources.locate(directive.span);
                self.emit(Piece::Require(
                    Vec::new(),
                    format!("{place}: header {name} could not be embedded at compile time{cause}"),
                ));
                self.note_effect(true);
                Ok(())
            }
        }
    }

    /// The name that `line` gives, its place, and the conditionals that might make it another.
    fn header_name(
        &mut self,
        directive: &Token,
        line: &[Token],
    ) -> Result<(String, Span, Vec<usize>)> {
        let written = &line[..line.len() - 1];
        let span = written
            .first()
            .zip(written.last())
            .map_or(directive.span, |(first, last)| first.span.to(last.span));
        if let Some((name, _)) = self.literal_name(written) {
            return Ok((name, span, Vec::new()));
        }
        let outer = std::mem::take(&mut self.state.consulted);
        let expanded = self.expand_all(written, directive);
        let assumptions = std::mem::replace(&mut self.state.consulted, outer);
        let Some((name, _)) = self.literal_name(&expanded?) else {
            return Err(Diagnostic::new("`#include` needs the name of a file")
                .label(span, "write `\"name.h\"`")
                .into());
        };
        for &index in &assumptions {
            self.unit.conditionals[index].is_opaque = true;
        }
        Ok((name, span, assumptions))
    }

    /// The `"name"` or `<name>` that `tokens` start with, and how many tokens it has.
    fn literal_name(&self, tokens: &[Token]) -> Option<(String, usize)> {
        let first = tokens.first()?;
        if first.kind == TokenKind::String {
            return Some((self.spelling(first).trim_matches('"').to_owned(), 1));
        }
        let close = first.is(Punct::Lt).then(|| {
            tokens
                .iter()
                .take(limits::NESTING)
                .position(|token| token.is(Punct::Gt))
        })??;
        Some((spell(&tokens[1..close], &self.unit.symbols), close + 1))
    }

    /// Answers each `__has_include("name")` of a condition, for us and in the driver's text.
    pub(super) fn resolve_has_include(&mut self, mut line: &[Token]) -> Vec<Token> {
        let mut resolved = Vec::with_capacity(line.len());
        while let [first, rest @ ..] = line {
            line = rest;
            if first.is_word(kw::HAS_INCLUDE)
                && rest[0].is(Punct::LParen)
                && let Some((name, length)) = self.literal_name(&rest[1..])
                && rest[length + 1].is(Punct::RParen)
            {
                let found = !matches!(self.find(&name, first, first.span), Ok(None));
                self.copy_to(first.span.start);
                self.emit(Piece::Digit(found));
                self.skip_to(rest[length + 1].span.end);
                resolved.push(Token {
                    kind: TokenKind::Number,
                    text: if found { kw::ONE } else { kw::ZERO },
                    ..*first
                });
                line = &rest[length + 2..];
            } else {
                resolved.push(*first);
            }
        }
        resolved
    }

    fn search_path(&self) -> Vec<PathBuf> {
        let own = self
            .state
            .frames
            .last()
            .into_iter()
            .flat_map(|frame| frame.header.folders.iter().cloned());
        own.chain(
            self.options
                .include_dirs
                .iter()
                .map(|folder| self.options.root.join(folder)),
        )
        .collect()
    }

    fn find(&mut self, name: &str, directive: &Token, span: Span) -> Result<Option<Rc<Header>>> {
        self.state.included += 1;
        if self.state.included > limits::INCLUDES {
            let message = format!(
                "the source has more than the limit of {} includes",
                limits::INCLUDES
            );
            return Err(Diagnostic::new(message)
                .label(span, "guard the headers with `#pragma once`")
                .into());
        }
        // Sources from Windows write `folder\name.h`.
        let name = name.replace('\\', "/");
        for folder in self.search_path() {
            let Some(header) = self.load(&folder.join(&name), Some(span))? else {
                continue;
            };
            let is_open = self
                .state
                .frames
                .iter()
                .any(|frame| frame.header.file == header.file);
            if !(is_open && directive.text == kw::INCLUDE_NEXT) {
                return Ok(Some(header));
            }
        }
        Ok(None)
    }

    fn missing(&self, name: &str, span: Span) -> Diagnostic {
        let mut folders: Vec<String> = self
            .search_path()
            .iter()
            .map(|folder| format!("`{}`", self.display(folder)))
            .collect();
        folders.dedup();
        Diagnostic::new(format!("cannot find the header `{name}`"))
            .label(
                span,
                "correct the name, or add its folder with `include = \"..\"`",
            )
            .note(format!("looked in {}", folders.join(", ")))
    }

    pub(super) fn enter(&mut self, header: Rc<Header>, at: Span) -> Result<()> {
        if self.state.frames.len() > limits::INCLUDE_DEPTH {
            let message = format!(
                "includes are nested deeper than the limit of {}",
                limits::INCLUDE_DEPTH
            );
            return Err(Diagnostic::new(message)
                .label(
                    at,
                    "if a header includes itself, start it with `#pragma once`",
                )
                .into());
        }
        let file = &self.unit.sources.files[header.file];
        let copied = file.base;
        self.state.source_bytes += file.text.len();
        if self.state.source_bytes > limits::SOURCE_BYTES {
            return Err(too_much_source(Some(at)));
        }
        if header.is_idempotent {
            self.state.inlined.push(header.file);
        }
        if let Some(once) = header.once {
            self.emit(Piece::Line(format!("#ifndef {}", &self.unit[once])));
            self.open_once(&Token::new(TokenKind::Ident, once, at))?;
        }
        self.state.frames.push(Frame {
            header,
            next: 0,
            groups: self.state.groups.len(),
            copied,
        });
        Ok(())
    }

    /// Closes the file that has been read to its end.
    pub(super) fn leave(&mut self) -> Result<()> {
        let Some(frame) = self.state.frames.last() else {
            return Ok(());
        };
        if let Some(group) = self.state.groups[frame.groups..].last() {
            return Err(Diagnostic::new("this conditional is never closed")
                .label(group.span, "add its `#endif`")
                .into());
        }
        let (file, has_once) = (
            &self.unit.sources.files[frame.header.file],
            frame.header.once.is_some(),
        );
        self.copy_to(file.base + file.text.len() as u32);
        self.state.frames.pop();
        if has_once {
            self.close_group();
        }
        self.emit(Piece::Line(if has_once { "#endif" } else { "#" }.into()));
        Ok(())
    }

    /// Whether `line` opens the current header's guard. If so, the driver is made to agree that
    /// the guard starts undefined, so that not all of the header rests on an assumption.
    pub(super) fn pin_guard(&mut self, line: &[Token]) -> bool {
        let Some(header) = self.state.frames.last().map(|frame| &frame.header) else {
            return false;
        };
        let Some(Guard { name: guard, .. }) =
            header.guard.filter(|guard| guard.hash == line[0].span)
        else {
            return false;
        };
        let is_tested = |conditional: &crate::Conditional| {
            conditional.depends.iter().any(|name| name.name == guard)
        };
        if predefined::kind(&self.unit[guard]) == DependencyKind::Unknown
            && !self
                .state
                .macros
                .get(guard)
                .is_some_and(|slot| slot.decided)
            && !self.unit.conditionals.iter().any(is_tested)
        {
            self.slot(guard).decided = true;
            self.unit.plan.guards.push(guard);
        }
        true
    }

    /// Adds the current file's text, up to `offset`, to the plan.
    pub(super) fn copy_to(&mut self, offset: u32) {
        let start = self.skip_to(offset);
        if start < offset {
            self.emit(Piece::Text(Span { start, end: offset }));
        }
    }

    fn skip_to(&mut self, offset: u32) -> u32 {
        self.state
            .frames
            .last_mut()
            .map_or(offset, |frame| std::mem::replace(&mut frame.copied, offset))
    }

    /// Replaces a directive, in the driver's text, with the null directive. That still parts a
    /// macro's name from a `(` after it.
    pub(super) fn cut(&mut self, directive: Span) {
        self.copy_to(directive.start);
        self.skip_to(directive.end);
        self.emit(Piece::Line("#".into()));
    }
}
