//! Mistakes in the grammar of a body, and in its declarations and statements (C99 6.7, 6.8).

use super::Basis;
use super::names::may_be_vendors;
use crate::body::Typer;
use crate::body::builtin::{Family, family};
use crate::lex::symbol::kw;
use crate::lex::token::{Punct, Token, TokenKind};
use crate::model::expr::{BinaryOp, Binding, ExprId, ExprKind, UnaryOp};
use crate::model::types::{AddressSpace, TypeKind};
use crate::parse::{Declarator, Stumble};
use crate::source::Span;
use crate::source::diagnostic::Diagnostic;

impl Typer<'_> {
    /// Judges `error`, which has ended the reading of a function, if it is the parser's.
    pub(in crate::body) fn vet_stumble(&mut self, error: &Diagnostic) {
        match self.parser.stumble.take() {
            Some(Stumble::Grammar) if !self.may_be_extension() => {
                self.note(Basis::Grammar, error.clone());
            }
            Some(Stumble::UnknownType(name)) if !self.may_be_extension() => {
                // The name is part of what the mistake rests on.
                self.parser.bump();
                self.note_undeclared(name, error.clone());
            }
            Some(Stumble::NotConstant(id, what)) => self.vet_constant(id, what),
            _ => {}
        }
    }

    /// Whether the statement at which the parser stopped may have syntax that only we lack.
    fn may_be_extension(&self) -> bool {
        use Punct::*;
        let (unit, read) = (self.unit(), self.statement_tokens());
        let is_foreign = |pair: &[Token]| {
            let (token, next, text) = (&pair[0], &pair[1], &unit[pair[0].text]);
            match (token.kind, next.kind) {
                // A call may be that of a macro, which can take and give anything.
                _ if self.is_unknown(token) => {
                    may_be_vendors(text)
                        || next.is(LParen)
                        || self.findings.excused.contains(&token.text)
                        || matches!(next.kind, TokenKind::String | TokenKind::Char)
                }
                (TokenKind::Ident, _) => {
                    let is_qualifier = (kw::GLOBAL..=kw::READ_WRITE_).contains(&token.text);
                    text.starts_with('_') && token.text.is_reserved() && !is_qualifier
                }
                // `[[attribute]]`, `goto *address` and characters that are not C99's.
                (TokenKind::Punct(LBracket), TokenKind::Punct(LBracket)) => true,
                _ => token.kind == TokenKind::Other,
            }
        };
        let near = &unit.tokens[read.start..unit.tokens.len().min(read.end + 2)];
        let (before, next) = (&unit.tokens[read.start..read.end], self.parser.peek());
        near.windows(2).any(is_foreign)
            // Blocks, ranges and the addresses of labels.
            || [Caret, Ellipsis, AmpAmp].into_iter().any(|punct| next.is(punct))
            || before.last().is_some_and(|last| last.is_word(kw::GOTO))
            // GNU C has more designators, and lets a struct's last member go without its `;`.
            || (before.iter().any(|token| token.is(LBrace))
                && (next.is(Colon)
                    || next.is(RBrace)
                    || before.last().is_some_and(|last| last.is(RBracket))))
    }

    /// Whether a declaration with an unknown type comes next, as in `flaot x`.
    pub(in crate::body) fn at_unknown_type(&self) -> bool {
        let name = self.parser.peek_at(1);
        name.kind == TokenKind::Ident
            && !name.text.is_reserved()
            && !self.parser.peek().is_word(kw::ASM)
            && self.is_unknown(&self.parser.peek())
    }

    /// An expression that must be constant. clang folds more than we do, so only arithmetic on a
    /// variable or on a work-item function is a mistake.
    pub(in crate::body) fn vet_constant(&mut self, id: ExprId, what: &str) {
        let span = self.unit()[id].span;
        match self.unit()[id].kind {
            ExprKind::Name(_, Some(Binding::Local(_, ty)))
                if !ty.qualifiers.is_read_only() && self.number(ty).is_some() =>
            {
                self.not_constant(what, span);
            }
            ExprKind::Call(callee, _) => {
                if let ExprKind::Name(name, None) = self.unit()[callee].kind
                    && let Some(Family::WorkItem(_)) = family(&self.unit()[name])
                {
                    self.not_constant(what, span);
                }
            }
            ExprKind::Name(name, None) => {
                let token = Token::new(TokenKind::Ident, name, span);
                if self.is_unknown(&token) {
                    self.note_undeclared(name, self.lacks_declaration(name, span));
                }
            }
            ExprKind::Binary(op, a, b) if !matches!(op, BinaryOp::And | BinaryOp::Or) => {
                self.vet_constant(a, what);
                self.vet_constant(b, what);
            }
            ExprKind::Unary(UnaryOp::Plus | UnaryOp::Neg | UnaryOp::BitNot, operand) => {
                self.vet_constant(operand, what);
            }
            _ => {}
        }
    }

    fn not_constant(&mut self, what: &str, span: Span) {
        let fix = "this is not known when compiling: use a number, a macro or a `param`";
        self.mistake(span, format!("{what} must be a constant"), fix);
    }

    /// A variable in a block, before its name is in scope.
    pub(in crate::body) fn vet_variable(&mut self, declarator: &Declarator, is_static: bool) {
        let (ty, has_value) = (declarator.ty, self.parser.at(Punct::Eq));
        let (problem, fix) = match ty.qualifiers.space {
            _ if self.parser.is_variable_of_block(declarator.name) => {
                ("is declared twice", "rename it, or assign to the first")
            }
            _ if ty.kind == TypeKind::Void => ("cannot be `void`", "give it a type with values"),
            _ if matches!(ty.kind, TypeKind::Array(_, None)) && !has_value => {
                ("has no length", "write it between the brackets")
            }
            Some(AddressSpace::Global) if !is_static => (
                "cannot be `global` within a function",
                "make it a pointer, or remove `global`",
            ),
            Some(AddressSpace::Local) if has_value => (
                "is `local`, and cannot have an initialiser",
                "assign to it in a statement",
            ),
            Some(AddressSpace::Local) if !self.is_kernel => {
                let error = Diagnostic::new("only a kernel can declare a `local` variable");
                let fix = "declare it in the kernel, and pass a pointer";
                return self.note(Basis::Function, error.label(declarator.span, fix));
            }
            Some(AddressSpace::Constant) if !has_value => {
                ("is `constant`, and needs an initialiser", "add `= ..`")
            }
            _ => return,
        };
        let message = format!("`{}` {problem}", &self.unit()[declarator.name]);
        self.mistake(declarator.span, message, fix);
    }

    /// A `return` without a value, or with one that is not `void`.
    pub(in crate::body) fn vet_return(&mut self, has_value: bool, span: Span) {
        let fix = match (self.result.kind == TypeKind::Void, has_value) {
            (true, true) => "remove the value",
            (false, false) => "add a value",
            _ => return,
        };
        let message = format!("this function returns `{}`", self.shown(self.result));
        self.mistake(span, message, fix);
    }
}
