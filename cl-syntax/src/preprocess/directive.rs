//! Dispatches directives, and obeys the small ones: `#error` and pragmas.

use super::Preprocessor;
use crate::embed::Piece;
use crate::lex;
use crate::lex::literal;
use crate::lex::symbol::kw;
use crate::lex::token::spell;
use crate::lex::token::{Punct, Token, TokenKind};
use crate::model::unit::DependencyKind;
use crate::model::unit::Hint;
use crate::source::Span;
use crate::source::diagnostic::{Diagnostic, Result};

impl Preprocessor<'_> {
    /// Obeys one directive, given from its `#` to its [`TokenKind::End`].
    pub(super) fn directive(&mut self, line: &[Token]) -> Result<()> {
        let [hash, name, rest @ ..] = line else {
            return Ok(());
        };
        let whole = hash.span.to(line[line.len() - 1].span);
        let skipping = self.is_skipping();
        match name.text {
            kw::IF
            | kw::IFDEF
            | kw::IFNDEF
            | kw::ELIF
            | kw::ELIFDEF
            | kw::ELIFNDEF
            | kw::ELSE
            | kw::ENDIF => self.conditional(line),
            kw::INCLUDE | kw::INCLUDE_NEXT => self.include(name, rest, whole),
            // The driver's log must keep the embedded text's numbers. `# 7 "file"` is `#line` too.
            _ if name.text == kw::LINE || name.kind == TokenKind::Number => {
                self.cut(whole);
                Ok(())
            }
            kw::PRAGMA if rest[0].is_word(kw::ONCE) => self.pragma_once(&rest[0], whole),
            _ if !self.is_live() => Ok(()),
            kw::DEFINE | kw::UNDEF if skipping && rest[0].kind == TokenKind::Ident => {
                self.note_definition(&rest[0])
            }
            kw::PRAGMA => self.pragma(&rest[..rest.len() - 1]),
            _ if skipping || name.kind == TokenKind::End => Ok(()),
            kw::DEFINE => self.define(rest),
            kw::UNDEF => self.set_macro(&self.macro_name(rest)?, None),
            kw::ERROR => Err(self.error_directive(line)),
            kw::WARNING | kw::IDENT => Ok(()),
            _ => {
                let known = [
                    "define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif",
                    "pragma", "error",
                ];
                let fix = crate::source::suggest::closest(self.spelling(name), known.into_iter())
                    .map_or("remove this line".into(), |close| {
                        format!("did you mean `#{close}`?")
                    });
                Err(
                    Diagnostic::new(format!("unknown directive `#{}`", self.spelling(name)))
                        .at(name, fix)
                        .into(),
                )
            }
        }
    }

    fn error_directive(&self, line: &[Token]) -> Box<Diagnostic> {
        let text = spell(&line[2..line.len() - 1], &self.unit.symbols);
        let error = Diagnostic::new(format!("#error {text}").trim_end());
        let span = line[0].span.to(line[line.len() - 2].span);
        let Some(group) = self.state.groups.iter().rfind(|group| !group.is_guard) else {
            return error.label(span, "the source stops here").into();
        };
        let depends = group
            .record
            .iter()
            .flat_map(|&index| &self.unit.conditionals[index].depends);
        let mut missing =
            depends.filter(|name| !name.defined && name.kind == DependencyKind::Unknown);
        let cause = match missing.next().map(|name| &self.unit[name.name]) {
            Some(name) => format!("`{name}` is not defined: set it with `define({name} = ..)`"),
            None => "because of this condition".into(),
        };
        error
            .label(span, "the source stops here")
            .label(group.span, cause)
            .into()
    }

    /// `_Pragma ( string )`
    pub(super) fn pragma_operator(&mut self, name: &Token, argument: &[Token]) -> Result<()> {
        let argument = self.expand_all(argument, name)?;
        let [
            string @ Token {
                kind: TokenKind::String,
                ..
            },
        ] = argument.as_slice()
        else {
            return Err(Diagnostic::new("`_Pragma` takes one string")
                .at(name, "write `_Pragma(\"..\")`")
                .into());
        };
        let quoted = self.spelling(string).trim_start_matches('L');
        let text = quoted[1..quoted.len() - 1]
            .replace("\\\"", "\"")
            .replace("\\\\", "\\");
        self.spend(text.len(), name)?;
        let mut tokens =
            lex::lex(&text, 0, &mut self.unit.symbols).map_or(Vec::new(), |lexed| lexed.tokens);
        tokens.retain(|token| token.kind != TokenKind::End);
        for token in &mut tokens {
            (token.span, token.site) = (name.span, name.site);
        }
        self.pragma(&tokens)
    }

    fn pragma_once(&mut self, at: &Token, whole: Span) -> Result<()> {
        self.cut(whole);
        let Some(once) = self.state.frames.last().and_then(|frame| frame.header.once) else {
            return Ok(());
        };
        self.emit(Piece::Line(format!("#define {}", &self.unit[once])));
        let name = Token { text: once, ..*at };
        match (self.is_skipping(), self.is_live()) {
            (false, _) => self.define(&[
                name,
                Token {
                    kind: TokenKind::End,
                    ..name
                },
            ]),
            (true, true) => self.note_definition(&name),
            (true, false) => Ok(()),
        }
    }

    /// Obeys the pragmas that change macros or layouts. The others are for the driver alone.
    fn pragma(&mut self, tokens: &[Token]) -> Result<()> {
        let [first, rest @ ..] = tokens else {
            return Ok(());
        };
        let is_harmless = matches!(
            self.spelling(first),
            "OPENCL" | "STDC" | "unroll" | "nounroll" | "message"
        );
        let changes_macros = matches!(first.text, kw::PUSH_MACRO | kw::POP_MACRO);
        if !is_harmless {
            self.note_effect(changes_macros);
        }
        match rest {
            _ if self.is_skipping() => Ok(()),
            [_, string, _] if changes_macros && string.kind == TokenKind::String => {
                let name = self.spelling(string).trim_matches('"').to_owned();
                let name = Token {
                    kind: TokenKind::Ident,
                    text: self.unit.symbols.intern(&name),
                    ..*string
                };
                self.save_or_restore(&name, first.text == kw::PUSH_MACRO)
            }
            _ if self.spelling(first) == "pack" => self.pragma_pack(first, rest),
            _ => {
                let hint = self.hint(first, rest)?;
                let position = self.unit.tokens.len();
                self.unit.hints.extend(hint.map(|hint| (position, hint)));
                Ok(())
            }
        }
    }

    /// `unroll [count]`, `nounroll` or `OPENCL FP_CONTRACT switch`. A count that is not a plain
    /// number leaves the choice to the driver.
    fn hint(&mut self, name: &Token, rest: &[Token]) -> Result<Option<Hint>> {
        Ok(match (self.spelling(name), rest) {
            ("nounroll", _) => Some(Hint::Unroll(Some(1))),
            ("unroll", []) => Some(Hint::Unroll(None)),
            ("unroll", _) => {
                let mut count = self.expand_all(rest, name)?;
                count.retain(|token| !token.is(Punct::LParen) && !token.is(Punct::RParen));
                let count = match &count[..] {
                    [count] => literal::integer(self.spelling(count)),
                    _ => None,
                };
                let count = count.and_then(|(count, _)| u32::try_from(count).ok());
                count.map(|count| Hint::Unroll(Some(count.max(1))))
            }
            ("OPENCL" | "STDC", [subject, switch]) if self.spelling(subject) == "FP_CONTRACT" => {
                Some(Hint::Contract(self.spelling(switch) != "OFF"))
            }
            _ => None,
        })
    }

    fn save_or_restore(&mut self, name: &Token, save: bool) -> Result<()> {
        if save {
            let slot = self.slot(name.text).clone();
            self.spend(slot.assumptions.len(), name)?;
            self.state.saved.entry(name.text).or_default().push(slot);
        } else if let Some(saved) = self.state.saved.get_mut(&name.text).and_then(Vec::pop) {
            self.set_macro(name, saved.definition)?;
            let slot = self.slot(name.text);
            slot.decided = saved.decided;
            slot.assumptions.extend(saved.assumptions);
            slot.assumptions.sort_unstable();
            slot.assumptions.dedup();
        }
        Ok(())
    }

    /// `pack ( [push | pop] [,] [alignment] )`
    fn pragma_pack(&mut self, name: &Token, rest: &[Token]) -> Result<()> {
        let mut pack = self.unit.packs.last().and_then(|&(_, pack)| pack);
        let tokens = self.expand_all(rest, name)?;
        if tokens.len() == 2 && tokens[1].is(Punct::RParen) {
            pack = None;
        }
        for token in &tokens {
            match self.spelling(token) {
                "push" => self.state.packs.push(pack),
                "pop" => pack = self.state.packs.pop().unwrap_or(pack),
                text => match literal::integer(text) {
                    Some((0, _)) => pack = None,
                    Some((value @ (1 | 2 | 4 | 8 | 16), _)) => pack = Some(value as u64),
                    _ => {}
                },
            }
        }
        self.unit.packs.push((self.unit.tokens.len(), pack));
        Ok(())
    }
}
