//! Reads `#define` and `#undef`, and keeps the table of macros.

use std::rc::Rc;

use super::Preprocessor;
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Origin, Punct, Token, TokenKind};
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::options::Setting;

/// All that is known of one name.
#[derive(Clone, Default)]
pub(super) struct Slot {
    pub(super) definition: Option<Rc<Macro>>,
    /// Whether the source or the options decided if it is defined, rather than the driver.
    pub(super) decided: bool,
    /// Whether it is being expanded, and so cannot be again.
    pub(super) busy: bool,
    /// The conditionals that may leave it defined otherwise, in ascending order.
    pub(super) assumptions: Vec<usize>,
}

pub(super) struct Macro {
    pub(super) name: Token,
    pub(super) kind: MacroKind,
    pub(super) body: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum MacroKind {
    Object,
    /// With `variadic`, the last parameter takes the remaining arguments.
    Function {
        params: usize,
        variadic: bool,
    },
    /// Like `Object`, but spelled nowhere: its tokens take the place of its name.
    Predefined(Origin),
    Line,
    File,
    Counter,
    Pragma,
}

/// An item of a macro's replacement list.
pub(super) struct Part {
    /// The token, or for an operand of `#` the operator.
    pub(super) token: Token,
    pub(super) content: Content,
    /// Whether `#` comes before it.
    pub(super) stringify: bool,
    /// Whether `##` comes before it.
    pub(super) paste: bool,
}

pub(super) enum Content {
    Token,
    Argument(usize),
    /// `__VA_OPT__(..)`
    Optional(Vec<Part>),
}

impl Part {
    pub(super) fn plain(token: Token) -> Part {
        Part {
            token,
            content: Content::Token,
            stringify: false,
            paste: false,
        }
    }
}

impl Preprocessor<'_> {
    /// `# define name [( parameters )] replacement`, given the line from `name` on.
    pub(super) fn define(&mut self, line: &[Token]) -> Result<()> {
        let name = self.macro_name(line)?;
        if self.definition(name.text).is_some() && self.is_given(name.text) {
            let text = self.spelling(&name);
            let error = Diagnostic::new(format!(
                "`{text}` is a `param`, but the source defines it too"
            ));
            return Err(error
                .at(
                    &name,
                    format!("put this between `#ifndef {text}` and `#endif`"),
                )
                .into());
        }
        let mut rest = &line[1..line.len() - 1];
        let (mut kind, mut params) = (MacroKind::Object, Vec::new());
        if rest
            .first()
            .is_some_and(|open| open.is(Punct::LParen) && !open.has(Token::SPACED))
        {
            let (variadic, length) = self.read_parameters(&line[2..], &mut params)?;
            kind = MacroKind::Function {
                params: params.len(),
                variadic,
            };
            rest = &rest[length + 1..];
        }
        let body = read_body(rest, kind, &params)?;
        let definition = Rc::new(Macro { name, kind, body });
        self.state.definitions.push(Rc::clone(&definition));
        self.set_macro(&name, Some(definition))
    }

    /// Whether `name` is a `param` that has a value. One flag may well define another.
    fn is_given(&self, name: Symbol) -> bool {
        let setting = self
            .param(name)
            .map(|index| &self.options.params[usize::from(index)].1);
        matches!(setting, Some(Setting::Number(_) | Setting::Text(_)))
    }

    /// The identifier that `line` must start with.
    pub(super) fn macro_name(&self, line: &[Token]) -> Result<Token> {
        if line[0].kind == TokenKind::Ident && line[0].text != kw::DEFINED {
            return Ok(line[0]);
        }
        Err(Diagnostic::new("expected the name of a macro")
            .at(&line[0], "write an identifier here")
            .into())
    }

    pub(super) fn definition(&self, name: Symbol) -> Option<&Rc<Macro>> {
        self.state.macros.get(name)?.definition.as_ref()
    }

    /// Defines or undefines a macro on the source's behalf.
    pub(super) fn set_macro(&mut self, name: &Token, definition: Option<Rc<Macro>>) -> Result<()> {
        let slot = self.slot(name.text);
        slot.definition = definition;
        slot.decided = true;
        self.note_definition(name)
    }

    pub(super) fn slot(&mut self, name: Symbol) -> &mut Slot {
        self.state.macros.slot(name).get_or_insert_default()
    }

    /// Reads up to the `)`. Returns whether the macro is variadic, and how many tokens it took.
    fn read_parameters(&self, tokens: &[Token], params: &mut Vec<Symbol>) -> Result<(bool, usize)> {
        let malformed = |token, fix| {
            Err(Diagnostic::new("malformed list of macro parameters")
                .at(token, fix)
                .into())
        };
        if tokens[0].is(Punct::RParen) {
            return Ok((false, 1));
        }
        let mut at = 0;
        loop {
            let token = &tokens[at];
            match token.kind {
                _ if params.len() == crate::limits::MACRO_PARAMETERS => {
                    let message = format!(
                        "a macro has more than the limit of {} parameters",
                        params.len()
                    );
                    return Err(Diagnostic::new(message)
                        .at(token, "the limit is reached here")
                        .into());
                }
                TokenKind::Ident if params.contains(&token.text) => {
                    return malformed(token, "this name is used twice");
                }
                TokenKind::Ident => {
                    params.push(token.text);
                    at += 1;
                }
                TokenKind::Punct(Punct::Ellipsis) => params.push(kw::VA_ARGS),
                _ => return malformed(token, "expected a parameter's name"),
            }
            let variadic = tokens[at].is(Punct::Ellipsis);
            at += usize::from(variadic);
            match tokens[at].kind {
                TokenKind::Punct(Punct::RParen) => return Ok((variadic, at + 1)),
                TokenKind::Punct(Punct::Comma) if !variadic => at += 1,
                _ => {
                    return malformed(
                        &tokens[at],
                        if variadic {
                            "expected `)`"
                        } else {
                            "expected `,` or `)`"
                        },
                    );
                }
            }
        }
    }
}

fn read_body(mut tokens: &[Token], kind: MacroKind, params: &[Symbol]) -> Result<Vec<Part>> {
    let mut parts = Vec::with_capacity(tokens.len());
    let mut paste = false;
    while let [first, rest @ ..] = tokens {
        tokens = rest;
        if first.is(Punct::HashHash) {
            if parts.is_empty() || tokens.is_empty() {
                return Err(Diagnostic::new("`##` needs a token on each side")
                    .at(first, "remove it")
                    .into());
            }
            paste = true;
            continue;
        }
        let stringify = kind != MacroKind::Object && first.is(Punct::Hash);
        let operand = if stringify {
            tokens.split_off_first().unwrap_or(first)
        } else {
            first
        };
        let content = match params.iter().position(|&param| operand.is_word(param)) {
            Some(index) => Content::Argument(index),
            None if operand.is_word(kw::VA_OPT)
                && matches!(kind, MacroKind::Function { variadic: true, .. }) =>
            {
                Content::Optional(read_body(
                    optional_tokens(operand, &mut tokens)?,
                    kind,
                    params,
                )?)
            }
            None if stringify => {
                let error =
                    Diagnostic::new("`#` in a macro must come before one of its parameters");
                return Err(error
                    .at(
                        first,
                        "a macro cannot hold a directive; for a pragma, use `_Pragma(\"..\")`",
                    )
                    .into());
            }
            None => Content::Token,
        };
        parts.push(Part {
            token: *first,
            content,
            stringify,
            paste,
        });
        paste = false;
    }
    Ok(parts)
}

/// Takes the parentheses after `__VA_OPT__`, and returns what is between them.
fn optional_tokens<'a>(keyword: &Token, tokens: &mut &'a [Token]) -> Result<&'a [Token]> {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate() {
        depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
        if token.is_word(kw::VA_OPT) || (at == 0 && depth != 1) {
            break;
        }
        if depth == 0 {
            let inner = &tokens[1..at];
            *tokens = &tokens[at + 1..];
            return Ok(inner);
        }
    }
    Err(Diagnostic::new("malformed `__VA_OPT__`")
        .at(keyword, "write `__VA_OPT__(..)`, with no other inside")
        .into())
}
