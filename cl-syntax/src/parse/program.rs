//! The declarations at program scope (C99 6.9).
//!
//! A declaration that is not understood is set aside, and fails the unit only if it is a kernel
//! or a kernel's signature needs it. The driver may well know syntax that we do not.

use std::collections::HashMap;

use super::portable::Survey;
use super::{Declarator, Parser, Specifiers, Storage, scope};
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Punct, Token, TokenKind, TokenRange};
use crate::model::expr::Binding;
use crate::model::types::{Extent, SignatureId, TypeKind};
use crate::model::unit::{Function, FunctionId, Kernel, Skipped, Unit, Variable, VariableId};
use crate::preprocess::Expansion;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::{Span, limits, suggest};

/// The longest signature that is shown on one line.
const SIGNATURE_WIDTH: usize = 88;

/// Parses the unit's tokens, then finds which of the macros' `expansions` are constants.
pub(crate) fn program(unit: &mut Unit, expansions: Vec<Expansion>) {
    scope::declare_builtin_types(unit);
    let all = TokenRange {
        start: 0,
        end: unit.tokens.len() - 1,
    };
    let mut survey = Survey::new(unit);
    let mut program = Program {
        parser: Parser {
            in_body: false,
            ..Parser::new(unit, all)
        },
        kernels: HashMap::new(),
        trusted: 0,
    };
    while program.parser.pos < all.end && !program.parser.unit.has_enough_errors() {
        let start = program.parser.pos;
        if let Err(error) = program.declaration() {
            if program.parser.unit.skipped.len() == limits::SKIPPED {
                let note = format!(
                    "more than the limit of {} declarations are not understood",
                    limits::SKIPPED
                );
                return program.parser.unit.report(error.note(note));
            }
            program.recover(start, *error);
        }
        let end = program.parser.pos;
        survey.declaration(program.parser.unit, TokenRange { start, end });
    }
    for expansion in expansions {
        program.parser.macro_constant(expansion, &survey);
    }
}

struct Program<'a> {
    parser: Parser<'a>,
    kernels: HashMap<Symbol, Declared>,
    /// How many records are known to be whole, should the current declaration fail.
    trusted: usize,
}

/// What the declarations so far say of a kernel.
#[derive(Default)]
struct Declared {
    work_group_size: Option<[Extent; 3]>,
    definition: Option<Span>,
}

impl Program<'_> {
    /// declaration = specifiers (declarator body | (declarator ("=" initializer)?),* ";")
    fn declaration(&mut self) -> Result<()> {
        let start = self.parser.pos;
        self.trusted = self.parser.unit.types.records.len();
        if self.parser.eat(Punct::Semi) || self.parser.static_assertion()? {
            return Ok(());
        }
        let specifiers = self.parser.specifiers()?;
        if self.parser.eat(Punct::Semi) {
            return Ok(());
        }
        let first = (
            self.parser.unit.functions.len(),
            self.parser.unit.variables.len(),
        );
        while self.item(&specifiers, start)? {}

        let (end, unit) = (self.parser.pos, &mut *self.parser.unit);
        unit.functions[first.0..]
            .iter_mut()
            .for_each(|function| function.tokens.end = end);
        unit.variables[first.1..]
            .iter_mut()
            .for_each(|variable| variable.tokens.end = end);
        Ok(())
    }

    /// Reads one declarator and what follows it. Returns whether another comes next.
    fn item(&mut self, specifiers: &Specifiers, start: usize) -> Result<bool> {
        let parser = &mut self.parser;
        let declarator = parser.declarator(specifiers)?;
        let is_typedef = specifiers.storage == Some(Storage::Typedef);
        let is_function = !is_typedef && matches!(declarator.ty.kind, TypeKind::Function(_));
        if specifiers.is_kernel && !is_function {
            let error = Diagnostic::new(format!(
                "kernel `{}` has no list of parameters",
                &parser.unit[declarator.name]
            ));
            return Err(error.label(declarator.span, "add `(..)` after this").into());
        }
        let continues = if is_function {
            parser.at(Punct::LBrace)
        } else {
            !is_typedef && parser.at(Punct::Eq)
        };
        if !continues && !parser.at(Punct::Comma) && !parser.at(Punct::Semi) {
            return Err(if is_function {
                parser.missing(
                    "`{` or `;`",
                    if specifiers.is_kernel {
                        Punct::LBrace
                    } else {
                        Punct::Semi
                    },
                )
            } else {
                parser.missing("`;`", Punct::Semi)
            });
        }
        self.trusted = parser.unit.types.records.len();

        match declarator.ty.kind {
            _ if is_typedef => parser.define_typedef(&declarator)?,
            TypeKind::Function(signature) => {
                self.function(declarator, signature, specifiers.is_kernel, start)?;
                if continues {
                    return Ok(false);
                }
            }
            _ => self.variable(declarator, start)?,
        }
        Ok(self.parser.eat(Punct::Comma) || self.parser.expect(Punct::Semi).map(|_| false)?)
    }

    fn variable(&mut self, declarator: Declarator, start: usize) -> Result<()> {
        let parser = &mut self.parser;
        let Declarator {
            name,
            span,
            mut ty,
            attributes,
        } = declarator;
        let init = if parser.eat(Punct::Eq) {
            Some(parser.initializer()?)
        } else {
            None
        };
        if !parser.at(Punct::Comma) && !parser.at(Punct::Semi) {
            return Err(parser.missing("`;`", Punct::Semi));
        }
        ty = init.map_or(ty, |init| parser.complete_array(ty, init));
        let value = init.and_then(|init| parser.unit.initial_value(ty, init));
        let tokens = TokenRange {
            start,
            end: parser.pos,
        };
        parser.declare(
            name,
            Binding::Variable(VariableId(parser.unit.variables.len())),
        );
        parser.unit.variables.push(Variable {
            name,
            span,
            ty,
            init,
            attributes,
            tokens,
            value,
        });
        Ok(())
    }

    fn function(
        &mut self,
        declarator: Declarator,
        signature: SignatureId,
        is_kernel: bool,
        start: usize,
    ) -> Result<()> {
        let parser = &mut self.parser;
        let Declarator {
            name,
            span,
            attributes,
            ..
        } = declarator;
        let id = FunctionId(parser.unit.functions.len());
        if !matches!(parser.lookup(name), Some(Binding::Function(_))) {
            parser.declare(name, Binding::Function(id));
        }
        let head = TokenRange {
            start,
            end: parser.pos,
        };
        let has_body = parser.at(Punct::LBrace);
        if has_body {
            parser.skip_brackets(Punct::LBrace, Punct::RBrace)?;
        }
        let body = has_body.then_some(TokenRange {
            start: head.end,
            end: parser.pos,
        });

        let is_kernel = is_kernel || self.kernels.contains_key(&name);
        if is_kernel {
            if let Some(label) = attributes
                .iter()
                .find(|attribute| attribute.name == kw::ASM)
            {
                let error = Diagnostic::new("a kernel cannot be renamed with `__asm__`");
                return Err(error
                    .label(
                        label.span,
                        "remove this: the driver finds a kernel by its name",
                    )
                    .into());
            }
            let declared = self.kernels.entry(name).or_default();
            for attribute in attributes
                .iter()
                .filter(|attribute| attribute.name == kw::REQD_WORK_GROUP_SIZE)
            {
                declared.work_group_size = Some(parser.work_group_size(attribute)?);
            }
            if has_body {
                if let Some(first) = declared.definition.replace(span) {
                    let error = Diagnostic::new(format!(
                        "kernel `{}` is defined twice",
                        &parser.unit[name]
                    ));
                    return Err(error
                        .label(span, "rename or remove this one")
                        .label(first, "it is first defined here")
                        .into());
                }
                let unit = &mut *parser.unit;
                let (params, doc) = (
                    unit.types[signature].params.clone(),
                    unit.comment_above(unit.tokens[start].site),
                );
                let signature = signature_text(unit, head, signature);
                unit.kernels.push(Kernel {
                    name,
                    span,
                    function: id,
                    params,
                    doc,
                    signature,
                    work_group_size: declared.work_group_size,
                });
            }
        }
        let tokens = TokenRange {
            start,
            end: parser.pos,
        };
        parser.unit.functions.push(Function {
            name,
            span,
            signature,
            is_kernel,
            attributes,
            tokens,
            body,
        });
        Ok(())
    }

    /// Moves past the declaration at `start`, which failed with `error`.
    fn recover(&mut self, start: usize, error: Diagnostic) {
        let (failed_at, parser) = (self.parser.pos, &mut self.parser);
        let (end, is_balanced) =
            declaration_end(&parser.unit.tokens[..parser.end], start, failed_at);
        parser.pos = end;
        let unit = &mut *parser.unit;
        for record in unit.types.records[self.trusted..]
            .iter_mut()
            .filter(|record| record.layout.is_some())
        {
            (record.layout, record.error) = (None, Some(error.clone()));
        }

        let tokens = &unit.tokens[start..end];
        let names_kernel =
            |pair: &[Token]| pair[1].is(Punct::LParen) && self.kernels.contains_key(&pair[0].text);
        let head = &tokens[..tokens
            .iter()
            .position(|token| token.is(Punct::LBrace))
            .unwrap_or(0)];
        let is_kernel = tokens.iter().any(|token| token.text.is_kernel())
            || head.windows(2).any(names_kernel)
            || is_misspelled_kernel(unit, tokens);
        if tokens
            .iter()
            .any(|token| matches!(token.text, kw::TYPEDEF | kw::ENUM))
        {
            for name in declared_names(tokens) {
                unit.scope
                    .broken
                    .slot(name)
                    .get_or_insert(unit.skipped.len());
            }
        }
        if tokens[0].is(Punct::RBrace) {
            unit.report(Diagnostic::new("this `}` closes nothing").at(
                &tokens[0],
                "remove it, or add the `{` that is missing above",
            ));
        } else if is_kernel || !is_balanced {
            unit.report(error.clone());
        }
        unit.skipped.push(Skipped {
            tokens: TokenRange { start, end },
            error,
        });
    }
}

/// The names that a typedef which could not be read seems to declare.
fn declared_names(tokens: &[Token]) -> impl Iterator<Item = Symbol> {
    // A name before another or before a `*` is a type that is used, unless it follows a body.
    let is_declared = |near: &&[Token]| {
        let is_used = near[2].kind == TokenKind::Ident || near[2].is(Punct::Star);
        near[1].kind == TokenKind::Ident
            && (near[0].is(Punct::RBrace) || near[2].text.is_kernel() || !is_used)
    };
    tokens
        .windows(3)
        .filter(is_declared)
        .map(|near| near[1].text)
}

/// Whether `tokens` start like `kernal void` or `KERNEL void`.
fn is_misspelled_kernel(unit: &Unit, tokens: &[Token]) -> bool {
    let [first, second, ..] = tokens else {
        return false;
    };
    let word = unit[first.text].to_ascii_lowercase();
    second.is_word(kw::VOID)
        && (word.contains("kernel")
            || suggest::closest(word.trim_matches('_'), ["kernel"].into_iter()).is_some())
}

/// Where the declaration at `start` ends, going by its brackets, and whether its braces match.
///
/// It ends before the next kernel after `failed_at`, so that one mistake costs one declaration.
fn declaration_end(tokens: &[Token], start: usize, failed_at: usize) -> (usize, bool) {
    let (mut braces, mut parentheses) = (0_usize, 0_usize);
    // Whether a `{` here would open a type or an initialiser, rather than a function's body.
    let (mut in_type, mut in_initializer) = (false, false);
    let mut seen_kernel = false;
    for (at, token) in tokens.iter().enumerate().skip(start) {
        let is_outermost = braces == 0 && parentheses == 0;
        match token.kind {
            TokenKind::Ident
                if token.text.is_kernel() && braces == 0 && seen_kernel && at > failed_at =>
            {
                return (at, true);
            }
            TokenKind::Ident if token.text.is_kernel() => seen_kernel = true,
            TokenKind::Ident
                if is_outermost && matches!(token.text, kw::STRUCT | kw::UNION | kw::ENUM) =>
            {
                in_type = true
            }
            TokenKind::Punct(Punct::Eq) if is_outermost => in_initializer = true,
            TokenKind::Punct(Punct::LParen) if braces == 0 => {
                in_type &= !is_outermost
                    || matches!(
                        tokens[at.saturating_sub(1)].text,
                        kw::ATTRIBUTE_ | kw::ATTRIBUTE__
                    );
                parentheses += 1;
            }
            TokenKind::Punct(Punct::RParen) if braces == 0 => {
                parentheses = parentheses.saturating_sub(1)
            }
            TokenKind::Punct(Punct::LBrace) => braces += 1,
            TokenKind::Punct(Punct::RBrace) if braces == 0 => return (at + 1, false),
            TokenKind::Punct(Punct::RBrace) => {
                braces -= 1;
                if braces == 0 && !in_type && !in_initializer && at >= failed_at.saturating_sub(1) {
                    return (at + 1, true);
                }
            }
            // A kernel that lacks its `{` goes on to its `}`.
            TokenKind::Punct(Punct::Semi) if is_outermost && !seen_kernel && at >= failed_at => {
                return (at + 1, true);
            }
            _ => {}
        }
    }
    (tokens.len(), braces == 0)
}

/// A kernel's declaration, with one parameter a line if it is long.
fn signature_text(unit: &Unit, head: TokenRange, signature: SignatureId) -> String {
    let params = &unit.types[signature].params;
    let (Some(first), Some(last)) = (params.first(), params.last()) else {
        return unit.spell(head);
    };
    if first.tokens.start < head.start {
        return unit.spell(head);
    }
    let before = unit.spell(TokenRange {
        end: first.tokens.start,
        ..head
    });
    let after = unit.spell(TokenRange {
        start: last.tokens.end,
        ..head
    });
    let params: Vec<String> = params
        .iter()
        .map(|param| unit.spell(param.tokens))
        .collect();
    let line = format!("{before}{}{after}", params.join(", "));
    if line.len() <= SIGNATURE_WIDTH {
        line
    } else {
        format!("{before}\n    {}\n{after}", params.join(",\n    "))
    }
}
