//! Replaces macros (C99 6.10.3).
//!
//! A replacement goes back on a stack of pending tokens, and its macro is busy until the stack
//! has shrunk past it. That costs nothing per token, and settles the cases that the standard
//! leaves open as clang does.

use std::rc::Rc;

use super::define::{Content, Macro, MacroKind, Part};
use super::{Expansion, Preprocessor};
use crate::lex;
use crate::lex::symbol::kw;
use crate::lex::token::{Origin, Punct, Token, TokenKind};
use crate::model::unit::Steering;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::{Span, limits};

/// The most that finding one constant may expand. A macro that needs more is not offered as one.
const CONSTANT_TOKENS: usize = 20_000;

/// The arguments of one call.
struct Call {
    name: Token,
    written: Vec<Vec<Token>>,
    /// Each argument after expansion, once that has been needed.
    expanded: Vec<Option<Vec<Token>>>,
    variadic: bool,
    /// Whether the variable arguments are left out, comma and all.
    is_rest_omitted: bool,
}

impl Preprocessor<'_> {
    /// The next token after macro replacement.
    pub(super) fn next(&mut self) -> Result<Token> {
        loop {
            let mut token = self.next_unexpanded()?;
            if matches!(token.kind, TokenKind::Ident)
                && let Some(slot) = self.state.macros.get(token.text)
            {
                let definition = if token.has(Token::PAINTED) {
                    None
                } else {
                    slot.definition.clone()
                };
                if !slot.assumptions.is_empty() {
                    token.flags |= Token::UNSETTLED;
                    self.consult(&token)?;
                }
                if let Some(definition) = definition
                    && self.replace(token, &definition)?
                {
                    continue;
                }
            }
            return Ok(token);
        }
    }

    pub(super) fn next_unexpanded(&mut self) -> Result<Token> {
        while let [.., (name, floor)] = *self.state.active.as_slice()
            && floor >= self.state.pending.len()
        {
            self.state.active.pop();
            self.slot(name).busy = false;
        }
        let mut token = match self.state.pending.pop() {
            Some(mut token) => {
                if matches!(token.kind, TokenKind::Ident)
                    && matches!(self.state.macros.get(token.text), Some(slot) if slot.busy)
                {
                    token.flags |= Token::PAINTED;
                }
                token
            }
            None => self.read()?,
        };
        token.flags |= self.state.carried;
        self.state.carried = 0;
        Ok(token)
    }

    /// Makes `tokens` the next to be read, followed by an end that nothing reads past.
    pub(super) fn isolate(&mut self, tokens: &[Token], end: Span) {
        self.state
            .pending
            .push(Token::new(TokenKind::End, kw::EMPTY, end));
        self.state.pending.extend(tokens.iter().rev());
    }

    /// Replaces the macros in `tokens`, as if nothing followed them.
    pub(super) fn expand_all(&mut self, tokens: &[Token], at: &Token) -> Result<Vec<Token>> {
        if self.state.depth == limits::NESTING {
            return Err(limits::too_deep("macro calls", at.place()));
        }
        self.state.depth += 1;
        self.isolate(tokens, at.span);
        let mut expanded = Vec::with_capacity(tokens.len());
        loop {
            let token = self.next()?;
            if matches!(token.kind, TokenKind::End) {
                self.state.depth -= 1;
                return Ok(expanded);
            }
            expanded.push(token);
        }
    }

    /// Expands every macro of the source that has no parameters, leaving out those that fail.
    pub(super) fn expand_constants(&mut self) -> Vec<Expansion> {
        let known = self.unit.conditionals.len();
        let mut allowance = limits::EXPANDED_TOKENS;
        let mut expansions = Vec::new();
        for definition in std::mem::take(&mut self.state.definitions) {
            let name = definition.name;
            let is_current = self
                .definition(name.text)
                .is_some_and(|current| Rc::ptr_eq(current, &definition));
            if !is_current || definition.kind != MacroKind::Object || definition.body.is_empty() {
                continue;
            }
            let before = limits::EXPANDED_TOKENS - CONSTANT_TOKENS.min(allowance);
            self.state.spent = before;
            let tokens = self.expand_all(&[name], &name);
            allowance = allowance.saturating_sub(self.state.spent - before);
            let varies = self.state.consulted.drain(..).any(|index| {
                index >= known || self.unit.conditionals[index].steering != Steering::Source
            });
            self.unit.conditionals.truncate(known);
            self.state.pending.clear();
            self.state.depth = 0;
            expansions.extend(tokens.ok().map(|tokens| Expansion {
                name,
                tokens,
                varies,
            }));
        }
        expansions
    }

    /// Replaces the macro `name`, unless it needs arguments and has none.
    fn replace(&mut self, name: Token, definition: &Macro) -> Result<bool> {
        let mut call = Call {
            name,
            written: Vec::new(),
            expanded: Vec::new(),
            variadic: false,
            is_rest_omitted: false,
        };
        let mut tokens = Vec::with_capacity(definition.body.len());
        match definition.kind {
            MacroKind::Function { .. } | MacroKind::Pragma if !self.is_at_parenthesis() => {
                return Ok(false);
            }
            // In an argument it waits for the rescan, since the argument may be dropped.
            MacroKind::Pragma if self.state.depth > 0 => return Ok(false),
            MacroKind::Pragma => {
                self.read_arguments(&mut call, 1, false)?;
                self.pragma_operator(&call.name, &call.written[0])?;
            }
            MacroKind::Function { params, variadic } => {
                self.read_arguments(&mut call, params, variadic)?;
                self.substitute(&definition.body, &mut call, &mut tokens)?;
            }
            MacroKind::Object => self.substitute(&definition.body, &mut call, &mut tokens)?,
            _ => self.replace_predefined(&name, definition, &mut tokens),
        }
        self.spend(tokens.len() + 1, &call.name)?;

        match tokens.first_mut() {
            Some(first) => first.flags = first.flags & !Token::SPACED | name.flags & Token::SPACED,
            None => self.state.carried |= name.flags & (Token::SPACED | Token::UNSETTLED),
        }
        self.slot(name.text).busy = true;
        self.state
            .active
            .push((name.text, self.state.pending.len()));
        while let Some(mut token) = tokens.pop() {
            token.site = call.name.site;
            token.flags |= name.flags & Token::UNSETTLED;
            self.state.pending.push(token);
        }
        Ok(true)
    }

    fn is_at_parenthesis(&self) -> bool {
        let in_file = || {
            self.state
                .frames
                .last()
                .and_then(|frame| frame.header.tokens.get(frame.next))
        };
        self.state
            .pending
            .last()
            .or_else(in_file)
            .is_some_and(|token| token.is(Punct::LParen))
    }

    /// Reads `( arguments )`, and widens the call's site to hold them.
    fn read_arguments(&mut self, call: &mut Call, params: usize, variadic: bool) -> Result<()> {
        let was_in_call = std::mem::replace(&mut self.state.in_call, true);
        self.next_unexpanded()?;
        let (mut argument, mut depth, mut count) = (Vec::new(), 0_usize, 0);
        let close = loop {
            let token = self.next_unexpanded()?;
            count += 1;
            match token.kind {
                TokenKind::End => return Err(self.unclosed_call(&call.name)),
                TokenKind::Punct(Punct::RParen) if depth == 0 => break token,
                TokenKind::Punct(Punct::RParen) => depth -= 1,
                TokenKind::Punct(Punct::LParen) => depth += 1,
                TokenKind::Punct(Punct::Comma)
                    if depth == 0 && !(variadic && call.written.len() + 1 == params) =>
                {
                    call.written.push(std::mem::take(&mut argument));
                    continue;
                }
                _ => {}
            }
            argument.push(token);
        };
        self.state.in_call = was_in_call;
        call.name.site = call.name.site.to(close.site);
        call.variadic = variadic;
        if params > 0 || !argument.is_empty() || !call.written.is_empty() {
            call.written.push(argument);
        }
        if variadic && call.written.len() + 1 == params {
            call.written.push(Vec::new());
            call.is_rest_omitted = true;
        }
        if call.written.len() != params {
            return Err(self.wrong_count(call, params));
        }
        call.expanded.resize(params, None);
        self.spend(count, &call.name)
    }

    fn unclosed_call(&self, name: &Token) -> Box<Diagnostic> {
        let message = format!(
            "the call of macro `{}` is never closed",
            self.spelling(name)
        );
        Diagnostic::new(message)
            .label(name.place(), "end its arguments with `)`")
            .into()
    }

    fn wrong_count(&self, call: &Call, params: usize) -> Box<Diagnostic> {
        let (least, needed) = if call.variadic {
            ("at least ", params - 1)
        } else {
            ("", params)
        };
        let (name, plural) = (
            self.spelling(&call.name),
            if needed == 1 { "" } else { "s" },
        );
        let message = format!(
            "macro `{name}` takes {least}{needed} argument{plural}, but is given {}",
            call.written.len()
        );
        let error = Diagnostic::new(message).at(&call.name, format!("pass {least}{needed}"));
        match self
            .definition(call.name.text)
            .filter(|definition| definition.kind != MacroKind::Pragma)
        {
            Some(definition) => error
                .label(definition.name.span, "it is defined here")
                .into(),
            None => error.into(),
        }
    }

    /// Appends `parts` to `out` with the arguments in place, and `#` and `##` applied.
    fn substitute(&mut self, parts: &[Part], call: &mut Call, out: &mut Vec<Token>) -> Result<()> {
        // Where the operand to the left of a `##` starts. If nothing is there, it was empty.
        let mut left = out.len();
        let mut spaced = 0;
        for (index, part) in parts.iter().enumerate() {
            let start = out.len();
            let mut paste = part.paste && left < start;
            if !part.paste {
                left = start;
                spaced |= part.token.flags & Token::SPACED;
            }
            match &part.content {
                Content::Token => out.push(part.token),
                Content::Argument(argument) => {
                    let is_rest = call.variadic && argument + 1 == call.written.len();
                    let follows_comma = out.last().is_some_and(|last| last.is(Punct::Comma));
                    if part.paste && is_rest && !part.stringify && follows_comma {
                        // GNU's `, ## __VA_ARGS__`, which strict C99 keeps from a lone `...`.
                        if call.is_rest_omitted && *argument > 0 {
                            out.pop();
                        }
                        paste = false;
                    }
                    let is_operand = part.stringify
                        || part.paste
                        || parts.get(index + 1).is_some_and(|next| next.paste);
                    let tokens = if is_operand {
                        &call.written[*argument]
                    } else {
                        self.expanded(call, *argument)?
                    };
                    out.extend_from_slice(tokens);
                    self.spend(tokens.len(), &call.name)?;
                }
                Content::Optional(inner) => {
                    if !self.expanded(call, call.written.len() - 1)?.is_empty() {
                        self.substitute(inner, call, out)?;
                    }
                }
            }
            if part.stringify {
                let string = self.stringify(&out[start..], &part.token, &call.name)?;
                out.truncate(start);
                out.push(string);
            }
            if out.len() > start && paste {
                let right = out.remove(start);
                out[start - 1] = self.paste(&out[start - 1], &right, &call.name)?;
            } else if out.len() > start && left == start {
                out[start].flags = out[start].flags & !Token::SPACED | std::mem::take(&mut spaced);
            }
        }
        Ok(())
    }

    fn expanded<'c>(&mut self, call: &'c mut Call, argument: usize) -> Result<&'c Vec<Token>> {
        if call.expanded[argument].is_none() {
            call.expanded[argument] = Some(self.expand_all(&call.written[argument], &call.name)?);
        }
        Ok(call.expanded[argument].get_or_insert_default())
    }

    fn stringify(&mut self, tokens: &[Token], operator: &Token, name: &Token) -> Result<Token> {
        let mut text = String::from('"');
        for (index, token) in tokens.iter().enumerate() {
            self.assume_value(token, name)?;
            self.spend(self.spelling(token).len(), name)?;
            if index > 0 && token.has(Token::SPACED) {
                text.push(' ');
            }
            for c in self.spelling(token).chars() {
                if matches!(c, '"' | '\\')
                    && matches!(token.kind, TokenKind::String | TokenKind::Char)
                {
                    text.push('\\');
                }
                text.push(c);
            }
        }
        text.push('"');
        Ok(Token::new(
            TokenKind::String,
            self.unit.symbols.intern(&text),
            operator.span,
        ))
    }

    fn paste(&mut self, left: &Token, right: &Token, name: &Token) -> Result<Token> {
        let text = [self.spelling(left), self.spelling(right)].concat();
        self.spend(text.len() / 4, name)?;
        // A negative `param` is one token only to us.
        let Some(kind) = lex::classify(
            text.strip_prefix('-')
                .filter(|_| left.kind == TokenKind::Number)
                .unwrap_or(&text),
        ) else {
            let message = format!(
                "`##` cannot join `{}` and `{}` into one token",
                self.spelling(left),
                self.spelling(right)
            );
            return Err(Diagnostic::new(message)
                .at(
                    &Token {
                        site: name.site,
                        ..*left
                    },
                    "remove the `##`",
                )
                .into());
        };
        self.assume_value(left, name)?;
        self.assume_value(right, name)?;
        let mut token = Token::new(kind, self.unit.symbols.intern(&text), left.span);
        token.flags = left.flags & Token::SPACED | (left.flags | right.flags) & Token::UNSETTLED;
        if left.origin != Origin::Source || right.origin != Origin::Source {
            token.flags |= Token::UNSETTLED;
        }
        Ok(token)
    }
}
