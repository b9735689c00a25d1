//! Parses statements (C99 6.8), typing each expression as it is read.

use super::ir::{Arm, Expr, Loop, Shape, Stmt};
use super::types::promote;
use super::{Result, Typer, refuse};
use crate::parse::Storage;
use crate::{AddressSpace, Punct, Span, TokenKind, Type, TypeKind, kw};

/// Levels of statements, where each `else if` is one.
const DEPTH: usize = 1000;

impl Typer<'_> {
    pub(super) fn statement(&mut self) -> Result<Stmt> {
        self.statement_at(0)
    }

    fn statement_at(&mut self, depth: usize) -> Result<Stmt> {
        let token = self.parser.peek();
        let (span, depth) = (token.place(), depth + 1);
        if depth > DEPTH {
            return refuse(span, format!("statements nest more than {DEPTH} deep"));
        }
        if self.parser.eat(Punct::LBrace) {
            return self.scoped(|typer| {
                let mut items = Vec::new();
                while !typer.parser.eat(Punct::RBrace) {
                    typer.item(&mut items, depth)?;
                }
                Ok(Stmt::Block(items))
            });
        }
        if token.kind != TokenKind::Ident {
            return self.expression_statement();
        }
        match token.text {
            kw::IF => self.scoped(|typer| {
                typer.parser.bump();
                let test = typer.parenthesized_test()?;
                let then = typer.branch(depth)?;
                let otherwise = match typer.parser.eat_word(kw::ELSE) {
                    true => typer.branch(depth)?,
                    false => Stmt::Block(Vec::new()),
                };
                Ok(Stmt::If(test, Box::new(then), Box::new(otherwise)))
            }),
            kw::FOR | kw::WHILE | kw::DO => self.scoped(|typer| typer.repetition(span, depth)),
            kw::SWITCH => self.scoped(|typer| typer.switch(depth)),
            kw::BREAK | kw::CONTINUE => {
                self.parser.bump();
                self.parser.expect(Punct::Semi)?;
                Ok(match token.text {
                    kw::BREAK => Stmt::Break,
                    _ => Stmt::Continue,
                })
            }
            kw::RETURN => {
                self.parser.bump();
                let value = match self.parser.at(Punct::Semi) {
                    true if self.result.kind == TypeKind::Void => None,
                    _ => Some(self.read_as(self.result)?),
                };
                self.parser.expect(Punct::Semi)?;
                Ok(Stmt::Return(value))
            }
            kw::GOTO => refuse(span, "`goto` is not understood"),
            kw::ASM | kw::ASM_ | kw::ASM__ => refuse(span, "inline assembly is not understood"),
            kw::CASE | kw::DEFAULT => refuse(span, "a label within a statement is not understood"),
            // No `goto` is accepted, so a label means nothing.
            _ if self.parser.peek_at(1).is(Punct::Colon) => {
                self.parser.pos += 2;
                self.statement_at(depth)
            }
            _ => self.expression_statement(),
        }
    }

    /// item: declaration | attributes? statement
    fn item(&mut self, items: &mut Vec<Stmt>, depth: usize) -> Result<()> {
        let start = self.parser.pos;
        if matches!(self.parser.peek().text, kw::ATTRIBUTE_ | kw::ATTRIBUTE__) {
            let attributes = self.parser.attributes()?;
            self.allow_attributes(&attributes)?;
        }
        if self.parser.at_declaration() {
            self.parser.pos = start;
            return self.declaration(items);
        }
        items.push(self.statement_at(depth)?);
        Ok(())
    }

    /// A statement within another, which is a scope even without braces.
    fn branch(&mut self, depth: usize) -> Result<Stmt> {
        self.scoped(|typer| typer.statement_at(depth))
    }

    fn scoped(&mut self, parse: impl FnOnce(&mut Self) -> Result<Stmt>) -> Result<Stmt> {
        let slots = self.slots;
        self.parser.push_scope();
        let statement = parse(self)?;
        self.parser.pop_scope();
        self.slots = slots;
        Ok(statement)
    }

    fn expression_statement(&mut self) -> Result<Stmt> {
        Ok(match self.optional_expression(Punct::Semi)? {
            Some(expr) => Stmt::Expr(expr),
            None => Stmt::Block(Vec::new()),
        })
    }

    fn optional_expression(&mut self, end: Punct) -> Result<Option<Expr>> {
        if self.parser.eat(end) {
            return Ok(None);
        }
        let id = self.parser.expression()?;
        self.parser.expect(end)?;
        Ok(Some(self.value(id)?.expr))
    }

    fn read_as(&mut self, ty: Type) -> Result<Expr> {
        let id = self.parser.expression()?;
        let value = self.value(id)?;
        Ok(self.convert(value, ty)?.expr)
    }

    fn parenthesized_test(&mut self) -> Result<Expr> {
        self.parser.expect(Punct::LParen)?;
        let id = self.parser.expression()?;
        self.parser.expect(Punct::RParen)?;
        self.test(id)
    }

    /// for (init; test; step) body | while (test) body | do body while (test);
    fn repetition(&mut self, span: Span, depth: usize) -> Result<Stmt> {
        let keyword = self.parser.bump().text;
        let (mut items, mut test, mut step, mut last_test) = (Vec::new(), None, None, None);
        if keyword == kw::FOR {
            self.parser.expect(Punct::LParen)?;
            if self.parser.at_declaration() {
                self.declaration(&mut items)?;
            } else {
                items.push(self.expression_statement()?);
            }
        }
        let first_assigned = self.assigned.len();
        if keyword == kw::FOR {
            if !self.parser.at(Punct::Semi) {
                let id = self.parser.expression()?;
                test = Some(self.test(id)?);
            }
            self.parser.expect(Punct::Semi)?;
            step = self.optional_expression(Punct::RParen)?;
        } else if keyword == kw::WHILE {
            test = Some(self.parenthesized_test()?);
        }
        let body = self.branch(depth)?;
        if keyword == kw::DO {
            if !self.parser.eat_word(kw::WHILE) {
                return Err(self.parser.unexpected("`while`"));
            }
            last_test = Some(self.parenthesized_test()?);
            self.parser.expect(Punct::Semi)?;
        }
        let mut assigned = self.assigned[first_assigned..].to_vec();
        assigned.retain(|&slot| slot < self.slots);
        assigned.sort_unstable();
        assigned.dedup();
        items.push(Stmt::Loop(Box::new(Loop {
            span,
            test,
            body,
            step,
            last_test,
            assigned,
        })));
        Ok(Stmt::Block(items))
    }

    /// switch (subject) { (case value: | default: | item)* }
    fn switch(&mut self, depth: usize) -> Result<Stmt> {
        self.parser.bump();
        self.parser.expect(Punct::LParen)?;
        let id = self.parser.expression()?;
        self.parser.expect(Punct::RParen)?;
        let subject = self.integer(id)?;
        let ty = promote(self.expect_number(&subject)?.0).into();
        let subject = self.convert(subject, ty)?.expr;

        self.parser.expect(Punct::LBrace)?;
        let mut arms: Vec<Arm> = Vec::new();
        while !self.parser.eat(Punct::RBrace) {
            let value = if self.parser.eat_word(kw::CASE) {
                let id = self.parser.conditional()?;
                let value = self.integer(id)?;
                Some(self.convert(value, ty)?.expr)
            } else if self.parser.eat_word(kw::DEFAULT) {
                None
            } else if let Some(arm) = arms.last_mut() {
                self.item(&mut arm.body, depth)?;
                continue;
            } else {
                return Err(self.parser.unexpected("`case` or `default`"));
            };
            self.parser.expect(Punct::Colon)?;
            let body = Vec::new();
            arms.push(Arm { value, body });
        }
        Ok(Stmt::Switch(subject, arms))
    }

    /// specifiers (declarator (= initializer)?),* ;
    fn declaration(&mut self, items: &mut Vec<Stmt>) -> Result<()> {
        let specifiers = self.parser.specifiers()?;
        while !self.parser.eat(Punct::Semi) {
            let declarator = self.parser.declarator(&specifiers)?;
            let (name, span, mut ty) = (declarator.name, declarator.span, declarator.ty);
            self.allow_attributes(&declarator.attributes)?;
            let is_constant =
                ty.qualifiers.space == Some(AddressSpace::Constant) || ty.qualifiers.is_const;
            match specifiers.storage {
                Some(Storage::Typedef) => self.parser.define_typedef(&declarator)?,
                Some(Storage::Extern) => return refuse(span, "`extern` is not understood here"),
                Some(Storage::Static) if !is_constant => {
                    return refuse(span, "a `static` variable is not understood");
                }
                _ => {
                    let slot = self.bind(name, ty);
                    let mut init = None;
                    if self.parser.eat(Punct::Eq) {
                        let id = *init.insert(self.parser.initializer()?);
                        ty = self.parser.complete_array(ty, id);
                        self.slots = slot;
                        self.bind(name, ty);
                        self.parser
                            .remember_constant(self.slot_of.len() as u32 - 1, ty, id);
                    }
                    let variable = self.variable(name, ty, span, init)?;
                    if variable.shape == Shape::Void {
                        return refuse(span, "a variable cannot be `void`");
                    }
                    let init = init.map(|id| self.initializer(id, ty)).transpose()?;
                    items.push(Stmt::Declare(slot, Box::new(variable), init));
                }
            }
            if !self.parser.at(Punct::Semi) && !self.parser.eat(Punct::Comma) {
                return Err(self.parser.unexpected("`;`"));
            }
        }
        Ok(())
    }
}
