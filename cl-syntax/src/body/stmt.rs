//! Parses statements (C99 6.8), typing each expression as it is read.

use std::collections::{HashMap, HashSet};

use super::builder::int;
use super::expr::nothing;
use super::mistake::{Basis, Conversion};
use super::tree::{Arm, Expr, Jump, LabelId, Loop, Stmt, VarId};
use super::ty::Ty;
use super::{Typed, Typer, refuse};
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Punct, TokenKind, TokenRange};
use crate::model::expr::{ExprId, Number};
use crate::model::unit::Attribute;
use crate::model::unit::Hint;
use crate::source::Span;
use crate::source::diagnostic::Result;

/// Levels of statements, where each `else if` is one.
const DEPTH: usize = 1000;

/// Where the typer is in a function's control flow.
#[derive(Default)]
pub(super) struct Control {
    depth: usize,
    /// Each label, with the first jump to it while it is not yet defined.
    labels: HashMap<Symbol, (LabelId, Option<Span>)>,
    label_count: u32,
    /// The innermost `switch`: the type of its subject, and the cases within other statements.
    pub switch: Option<(Ty, Vec<Arm>)>,
    /// The values that the innermost `switch` has cases for, whatever the `param`s.
    pub cases: HashSet<Option<i128>>,
    /// How many `({ .. })` are open. Compilers differ on the jumps that those may hold.
    in_expression: usize,
    pub may_break: bool,
    may_continue: bool,
    /// The `const` variables whose value is a constant integer.
    pub constants: HashMap<VarId, Expr>,
}

impl Control {
    fn new_label(&mut self) -> LabelId {
        self.label_count += 1;
        LabelId(self.label_count - 1)
    }

    fn label(&mut self, name: Symbol, span: Span) -> &mut (LabelId, Option<Span>) {
        let fresh = self.new_label();
        self.labels.entry(name).or_insert((fresh, Some(span)))
    }

    /// The first jump to a label that is not defined.
    fn missing_label(&self) -> Option<(Span, Symbol)> {
        let missing = self
            .labels
            .iter()
            .filter_map(|(&name, label)| Some((label.1?, name)));
        missing.min()
    }
}

impl Typer<'_> {
    /// Runs `parse` one level deeper.
    pub(super) fn deeper<T>(
        &mut self,
        span: Span,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.control.depth == DEPTH {
            return refuse(span, format!("this nests deeper than the limit of {DEPTH}"));
        }
        self.control.depth += 1;
        let result = parse(self);
        self.control.depth -= 1;
        result
    }

    /// A function's braces, which share a scope with its parameters.
    pub(super) fn body(&mut self) -> Result<()> {
        self.parser.expect(Punct::LBrace)?;
        self.gathered(Self::items)
            .map(|statements| self.add_block(statements))?;
        let Some((span, name)) = self.control.missing_label() else {
            return Ok(());
        };
        let message = format!("there is no label `{}`", &self.unit()[name]);
        self.misplaced(span, message, "add it to this function")
    }

    /// item* }
    fn items(&mut self) -> Result<()> {
        while !self.parser.eat(Punct::RBrace) {
            self.item()?;
        }
        Ok(())
    }

    /// The error for a jump or a label that does not fit the rest of the function.
    pub(super) fn misplaced<T>(
        &mut self,
        span: Span,
        message: impl Into<String>,
        fix: &str,
    ) -> Result<T> {
        match self.control.in_expression {
            0 => self.reject(Basis::Function, span, message, fix),
            _ => refuse(span, message),
        }
    }

    fn statement(&mut self) -> Result<()> {
        self.findings.statement = self.parser.pos;
        let span = self.parser.peek().place();
        self.deeper(span, |typer| typer.any_statement(span))
    }

    fn any_statement(&mut self, span: Span) -> Result<()> {
        let unroll = self.unroll_hint()?;
        let token = self.parser.peek();
        if self.parser.eat(Punct::LBrace) {
            return self.block(Self::items);
        }
        match token.text {
            _ if token.kind != TokenKind::Ident => self.expression_statement(Punct::Semi),
            kw::IF => self.block(Self::choice),
            kw::FOR | kw::WHILE | kw::DO => self.block(|typer| typer.repetition(unroll)),
            kw::SWITCH => self.block(Self::switch),
            kw::BREAK | kw::CONTINUE | kw::GOTO => self.jump(span),
            kw::RETURN => self.step(|typer| typer.return_statement(span)),
            kw::ASM | kw::ASM_ | kw::ASM__ => self.assembly(span),
            kw::CASE | kw::DEFAULT => {
                let (values, label) = (self.case_label()?, self.control.new_label());
                let body = vec![Stmt::Jump(Jump::Goto(label), span)];
                if let Some((_, inner_cases)) = &mut self.control.switch {
                    inner_cases.extend(values.into_iter().map(|value| Arm {
                        value,
                        body: body.clone(),
                    }));
                }
                self.labelled(label)
            }
            _ if self.parser.peek_at(1).is(Punct::Colon) => {
                self.parser.pos += 2;
                let is_new = !self.control.labels.contains_key(&token.text);
                let (label, pending) = self.control.label(token.text, span);
                match (*label, pending.take().is_some() || is_new) {
                    (label, true) => self.labelled(label),
                    _ => self.misplaced(span, "this label is defined twice", "rename it"),
                }
            }
            _ => self.expression_statement(Punct::Semi),
        }
    }

    /// Refuses the function, and moves past the statement.
    fn assembly(&mut self, span: Span) -> Result<()> {
        self.attempt(|_| refuse::<()>(span, "inline assembly cannot be checked"))?;
        while !self.parser.eat(Punct::Semi) {
            if self.parser.bump().kind == TokenKind::End {
                return refuse(span, "this assembly has no end");
            }
        }
        Ok(())
    }

    fn labelled(&mut self, label: LabelId) -> Result<()> {
        self.out.habits.has_labels = true;
        self.out.push(Stmt::Label(label));
        match self.parser.at(Punct::RBrace) {
            true => Ok(()),
            false => self.item(),
        }
    }

    /// Takes the attributes before a statement, and tells what they or a pragma say of unrolling.
    fn unroll_hint(&mut self) -> Result<Option<Option<u32>>> {
        let (position, hints) = (self.parser.pos, &self.parser.unit.hints);
        let here = &hints[hints.partition_point(|hint| hint.0 < position)..];
        let mut unroll = here
            .iter()
            .take_while(|hint| hint.0 == position)
            .find_map(|hint| match hint.1 {
                Hint::Unroll(count) => Some(count),
                Hint::Contract(_) => None,
            });
        for attribute in self.attributes()? {
            if &self.unit()[attribute.name] != "opencl_unroll_hint" {
                continue;
            }
            unroll = Some(None);
            if attribute.arguments.start < attribute.arguments.end {
                let count = self
                    .parser
                    .within(attribute.arguments, |p| p.conditional())?;
                if let Number::Int(count) = self.unit().evaluate(count)?.number {
                    unroll = Some(u32::try_from(count.max(1)).ok());
                }
            }
        }
        Ok(unroll)
    }

    fn attributes(&mut self) -> Result<Vec<Attribute>> {
        match self.parser.peek().text {
            kw::ATTRIBUTE_ | kw::ATTRIBUTE__ => self.parser.attributes(),
            _ => Ok(Vec::new()),
        }
    }

    /// Whether a declaration comes next.
    fn at_declaration(&mut self) -> Result<bool> {
        let start = self.parser.pos;
        self.attributes()?;
        let found = (self.parser.at_declaration() && !self.parser.peek_at(1).is(Punct::Colon))
            || self.at_unknown_type();
        self.parser.pos = start;
        Ok(found)
    }

    /// item: static-assertion | declaration | statement
    pub(super) fn item(&mut self) -> Result<()> {
        self.findings.statement = self.parser.pos;
        if self.parser.static_assertion()? {
            Ok(())
        } else if self.at_declaration()? {
            self.declaration()
        } else {
            self.statement()
        }
    }

    /// The statements that `parse` adds in a scope of their own.
    fn scoped(&mut self, parse: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<Stmt>> {
        self.parser.push_scope();
        let statements = self.gathered(parse)?;
        self.parser.pop_scope();
        Ok(statements)
    }

    /// The statements that `parse` adds, with the unnamed objects that they make.
    fn gathered(&mut self, parse: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<Stmt>> {
        let literals = self.out.literals;
        let (mut statements, ()) = self.aside(parse)?;
        self.out.literals = literals;
        if let [Stmt::Block(inner)] = &mut statements[..] {
            return Ok(std::mem::take(inner));
        }
        Ok(statements)
    }

    fn block(&mut self, parse: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.scoped(parse)
            .map(|statements| self.add_block(statements))
    }

    fn add_block(&mut self, statements: Vec<Stmt>) {
        match statements[..] {
            [] | [Stmt::If(..) | Stmt::Loop(_) | Stmt::Switch(..)] => {
                self.out.statements.extend(statements)
            }
            _ => self.out.push(Stmt::Block(statements)),
        }
    }

    fn expression_statement(&mut self, end: Punct) -> Result<()> {
        if self.parser.eat(end) {
            return Ok(());
        }
        let id = self.parser.expression()?;
        self.parser.expect(end)?;
        self.attempt(|typer| typer.step(|typer| typer.discard(id)))
            .map(drop)
    }

    /// The condition of a statement. If it is refused, any other serves to read on.
    fn condition(&mut self, id: ExprId) -> Result<Expr> {
        let test = self.attempt(|typer| typer.test(id))?;
        Ok(test.unwrap_or(int(0, self.unit()[id].span)))
    }

    /// `({ .. })`, whose value is that of its last statement.
    pub(super) fn statement_expression(&mut self, block: TokenRange, span: Span) -> Result<Typed> {
        let (resume, mut result) = (self.parser.pos, nothing(span));
        let statement = self.findings.statement;
        self.parser.pos = block.start + 1;
        self.control.in_expression += 1;
        self.parser.push_scope();
        self.deeper(span, |typer| {
            while !typer.parser.at(Punct::RBrace) {
                let token = typer.parser.peek();
                let is_keyword = token.text.index() <= kw::GOTO.index() && token.text.is_reserved();
                let is_expression = !is_keyword
                    && !matches!(
                        token.text,
                        kw::ASM | kw::ASM_ | kw::ASM__ | kw::STATIC_ASSERT
                    )
                    && !token.is(Punct::LBrace)
                    && !token.is(Punct::Semi)
                    && !typer.parser.peek_at(1).is(Punct::Colon)
                    && !typer.parser.at_declaration();
                result = nothing(span);
                if !is_expression {
                    typer.item()?;
                    continue;
                }
                let id = typer.parser.expression()?;
                typer.parser.expect(Punct::Semi)?;
                match typer.parser.at(Punct::RBrace) {
                    true => result = typer.value(id)?,
                    false => typer.step(|typer| typer.discard(id))?,
                }
            }
            Ok(())
        })?;
        self.parser.pop_scope();
        self.control.in_expression -= 1;
        (self.parser.pos, self.findings.statement) = (resume, statement);
        Ok(result)
    }

    fn jump(&mut self, span: Span) -> Result<()> {
        let jump = match self.parser.bump().text {
            kw::BREAK if self.control.may_break => Jump::Break,
            kw::CONTINUE if self.control.may_continue => Jump::Continue,
            kw::GOTO => {
                let name = self.parser.name()?.text;
                Jump::Goto(self.control.label(name, span).0)
            }
            _ => return self.misplaced(span, "this is not in the body of a loop", "use `return`"),
        };
        self.out.push(Stmt::Jump(jump, span));
        self.parser.expect(Punct::Semi).map(drop)
    }

    fn return_statement(&mut self, span: Span) -> Result<()> {
        self.parser.bump();
        let mut value = None;
        if !self.parser.at(Punct::Semi) {
            let id = self.parser.expression()?;
            value = self.attempt(|typer| {
                let returned = typer.value(id)?;
                if returned.expr.ty != Ty::Void {
                    typer.vet_return(true, span);
                }
                typer.vet_conversion(&returned, typer.result, Conversion::Implicit);
                Ok(typer.convert(returned, typer.result)?.expr)
            })?;
        } else {
            self.vet_return(false, span);
        }
        let value = value.filter(|value| value.ty != Ty::Void);
        self.out.push(Stmt::Return(value, span));
        self.parser.expect(Punct::Semi).map(drop)
    }

    pub(super) fn parenthesized(&mut self) -> Result<ExprId> {
        self.parser.expect(Punct::LParen)?;
        let id = self.parser.expression()?;
        self.parser.expect(Punct::RParen)?;
        Ok(id)
    }

    /// if (test) statement (else statement)?
    fn choice(&mut self) -> Result<()> {
        self.parser.bump();
        let id = self.parenthesized()?;
        let test = self.condition(id)?;
        let then = self.scoped(Self::statement)?;
        let otherwise = match self.parser.eat_word(kw::ELSE) {
            true => self.scoped(Self::statement)?,
            false => Vec::new(),
        };
        self.out.push(Stmt::If(test, then, otherwise));
        Ok(())
    }

    /// for (init; test; step) body | while (test) body | do body while (test);
    fn repetition(&mut self, unroll: Option<Option<u32>>) -> Result<()> {
        let keyword = self.parser.bump().text;
        let outer = (self.control.may_break, self.control.may_continue);
        (self.control.may_break, self.control.may_continue) = (false, false);
        let (mut test, mut step) = (None, Vec::new());
        if keyword == kw::FOR {
            self.parser.expect(Punct::LParen)?;
            match self.at_declaration()? {
                true => self.declaration()?,
                false => self.expression_statement(Punct::Semi)?,
            }
            if !self.parser.at(Punct::Semi) {
                test = Some(self.parser.expression()?);
            }
            self.parser.expect(Punct::Semi)?;
        } else if keyword == kw::WHILE {
            test = Some(self.parenthesized()?);
        }
        let (prelude, test) = self.aside(|typer| test.map(|id| typer.condition(id)).transpose())?;
        if keyword == kw::FOR {
            step = self.scoped(|typer| typer.expression_statement(Punct::RParen))?;
        }
        (self.control.may_break, self.control.may_continue) = (true, true);
        let body = self.scoped(Self::statement)?;
        (self.control.may_break, self.control.may_continue) = (false, false);
        if keyword == kw::DO {
            step = self.scoped(Self::last_test)?;
        }
        (self.control.may_break, self.control.may_continue) = outer;
        let each = Loop {
            prelude,
            test: test.filter(|test| test.as_int().is_none_or(|value| value == 0)),
            body,
            step,
            unroll,
            site: self.site(),
        };
        self.out.push(Stmt::Loop(Box::new(each)));
        Ok(())
    }

    /// while (test);
    fn last_test(&mut self) -> Result<()> {
        self.findings.statement = self.parser.pos;
        if !self.parser.eat_word(kw::WHILE) {
            return Err(self.parser.unexpected("`while`"));
        }
        let id = self.parenthesized()?;
        let test = self.condition(id)?;
        let leave = vec![Stmt::Jump(Jump::Break, test.span)];
        self.out.push(Stmt::If(test, Vec::new(), leave));
        self.parser.expect(Punct::Semi).map(drop)
    }
}
