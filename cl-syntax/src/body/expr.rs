//! Types the expressions that are not lvalues (C99 6.5).

use super::builder::{int, read};
use super::convert::{common_type, is_null, literal, number_of};
use super::mistake::{Basis, Conversion};
use super::place::Operand;
use super::tree::{Comparison, Expr, Kind, Stmt};
use super::ty::{Ty, integer};
use super::types::{plain, vector};
use super::{Typed, Typer, refuse};
use crate::model::expr::{BinaryOp, Binding, ExprId, ExprKind, Number, Query, UnaryOp};
use crate::model::types::{AddressSpace, Scalar, Type, TypeKind};
use crate::source::Span;
use crate::source::diagnostic::Result;

/// The result of an expression of type `void`.
pub(super) fn nothing(span: Span) -> Typed {
    plain(Expr::new(Kind::Zero, Ty::Void, span))
}

impl Typer<'_> {
    /// The value of an expression.
    pub(super) fn value(&mut self, id: ExprId) -> Result<Typed> {
        let operand = self.operand(id)?;
        self.load(operand)
    }

    /// An expression that decides a branch.
    pub(super) fn test(&mut self, id: ExprId) -> Result<Expr> {
        let value = self.value(id)?;
        self.vet_condition(&value);
        self.truth(value.expr)
    }

    /// Evaluates an expression for its effects.
    pub(super) fn discard(&mut self, id: ExprId) -> Result<()> {
        match self.unit()[id].kind {
            ExprKind::Comma(a, b) => self.discard(a).and_then(|()| self.discard(b)),
            ExprKind::Cast(ty, operand) if ty.kind == TypeKind::Void => self.discard(operand),
            ExprKind::Assign(..)
            | ExprKind::Unary(
                UnaryOp::PreIncrement
                | UnaryOp::PreDecrement
                | UnaryOp::PostIncrement
                | UnaryOp::PostDecrement,
                _,
            ) => self.assignment(id, false).map(drop),
            _ => self.value(id).map(drop),
        }
    }

    pub(super) fn rvalue(&mut self, id: ExprId) -> Result<Typed> {
        let expr = &self.parser.unit[id];
        let span = expr.span;
        match expr.kind {
            ExprKind::Int(value, scalar, _) => Ok(plain(literal(Number::Int(value), scalar, span))),
            ExprKind::Float(value, scalar, _) => {
                Ok(plain(literal(Number::Float(value), scalar, span)))
            }
            ExprKind::Name(_, Some(Binding::Enumerator(id))) => {
                let enumerator = &self.unit().types[id];
                self.typed(Kind::Int(enumerator.value), enumerator.ty.into(), span)
            }
            ExprKind::Name(name, binding) => {
                let text = &self.unit()[name];
                match (binding, super::builtin::constant::named(text, span)) {
                    (None, Some(constant)) => Ok(plain(constant)),
                    (None, None) => self.undeclared(name, span),
                    _ => {
                        let message = format!("`{text}` is not a value");
                        self.reject(Basis::Types, span, message, "call it, with `(..)`")
                    }
                }
            }
            ExprKind::Unary(UnaryOp::AddressOf, operand) => match self.operand(operand)? {
                Operand::Place(located) => self.address(located),
                // A name here is a constant pointer or a sampler, which has no place in the tree.
                Operand::Value(_)
                    if matches!(self.unit()[operand].kind, ExprKind::Name(..))
                        || self.is_in_vector_literal(operand) =>
                {
                    refuse(span, "this has no address")
                }
                Operand::Value(_) => {
                    let fix = "store it in a variable first";
                    self.reject(Basis::Types, span, "this has no address", fix)
                }
            },
            ExprKind::Unary(
                op @ (UnaryOp::Plus | UnaryOp::Neg | UnaryOp::Not | UnaryOp::BitNot),
                operand,
            ) => {
                let operand = self.value(operand)?;
                self.vet_unary(op, &operand, span);
                self.unary(op, operand.expr, span).map(plain)
            }
            ExprKind::Unary(..) | ExprKind::Assign(..) => self.assignment(id, true),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
                self.logical(op, a, b, span).map(plain)
            }
            ExprKind::Binary(op, a, b) => {
                let mut a = self.value(a)?;
                let mark = self.out.mark();
                let b = self.value(b)?;
                self.out.protect(&mut a.expr, mark);
                self.vet_binary(op, &a, &b, span);
                self.binary(op, a, b, span)
            }
            ExprKind::Conditional(test, yes, no) => self.conditional(test, [yes, no], span),
            ExprKind::OrElse(first, second) => self.or_else(first, second, span),
            ExprKind::Comma(a, b) => self.discard(a).and_then(|()| self.value(b)),
            ExprKind::Call(callee, ref arguments) => self.call(callee, &arguments.clone(), span),
            ExprKind::Cast(ty, operand) => {
                let operand = self.value(operand)?;
                self.vet_conversion(&operand, ty, Conversion::Cast);
                self.convert(operand, ty)
            }
            ExprKind::Vector(ty, ref parts) => {
                let parts = self.values(&parts.clone())?;
                self.vet_vector(ty, &parts, span);
                let (parts, lowered) =
                    (parts.into_iter().map(|part| part.expr), self.ty(ty, span)?);
                self.vector(lowered, parts.collect(), span).map(plain)
            }
            ExprKind::Statements(block) => self.statement_expression(block, span),
            ExprKind::OfType(query, ty) => self.query(query, ty, span),
            ExprKind::OfExpr(query, operand) => {
                let calls = self.out.calls.len();
                let ty = match self.aside(|typer| typer.operand(operand))?.1 {
                    Operand::Place(located) => located.ty,
                    Operand::Value(value) => value.ty,
                };
                self.out.calls.truncate(calls);
                self.query(query, ty, span)
            }
            ExprKind::OffsetOf(..) => {
                let size_t = self.address_sized(false);
                Ok(plain(literal(
                    self.unit().evaluate(id)?.number,
                    size_t,
                    span,
                )))
            }
            _ => refuse(span, "this expression is not understood"),
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: Expr, span: Span) -> Result<Expr> {
        if op == UnaryOp::Not && operand.ty.lanes() == 1 {
            let test = self.truth(operand)?;
            return Ok(self.not(test));
        }
        match (op, number_of(&operand)?) {
            (UnaryOp::Not, _) => self.compare(Comparison::Eq, operand, int(0, span), span),
            (UnaryOp::Plus, (scalar, 1)) => self.cast(operand, Ty::scalar(scalar.promote())),
            (UnaryOp::Plus, _) => Ok(operand),
            (UnaryOp::Neg, (scalar, _)) if scalar.is_float() => Ok(match operand.kind {
                Kind::Float(value) => literal(Number::Float(-value), scalar, span),
                _ => {
                    let ty = operand.ty.clone();
                    self.node(Kind::Negate(Box::new(operand)), ty, span)
                }
            }),
            (UnaryOp::Neg, _) => self.operate(BinaryOp::Sub, int(0, span), operand, span),
            (_, (scalar, _)) if scalar.is_float() => refuse(span, "`~` takes an integer"),
            _ => self.operate(BinaryOp::Sub, int(-1, span), operand, span),
        }
    }

    fn query(&mut self, query: Query, ty: Type, span: Span) -> Result<Typed> {
        let size_t = self.address_sized(false);
        let answer = match (query, self.ty(ty, span)?) {
            (Query::Size, Ty::Pointer(_)) => size_t.size(),
            (Query::Size, Ty::Void) => 1,
            (Query::Size, Ty::Image(..) | Ty::Sampler) => {
                return refuse(span, "the size of this type is the driver's");
            }
            (Query::Size, ty) => ty.size(),
            (Query::Align, _) => self.align(ty),
            (Query::VecStep, ty) => ty.lanes().next_power_of_two().into(),
        };
        self.typed(Kind::Int(answer.into()), size_t.into(), span)
    }

    /// `a && b` or `a || b`. Only scalars cut the evaluation short.
    fn logical(&mut self, op: BinaryOp, a: ExprId, b: ExprId, span: Span) -> Result<Expr> {
        let (a, mark) = (self.value(a)?, self.out.mark());
        let (needed, b) = self.aside(|typer| {
            let b = typer.value(b)?;
            typer.vet_binary(op, &a, &b, span);
            match a.expr.ty.lanes() == 1 && b.expr.ty.lanes() == 1 {
                true => typer.truth(b.expr),
                false => Ok(b.expr),
            }
        })?;
        let mut a = a.expr;
        if a.ty.lanes() > 1 || b.ty.lanes() > 1 {
            self.out.statements.extend(needed);
            self.out.protect(&mut a, mark);
            return self.operate(op, a, b, span);
        }
        let (a, is_and) = (self.truth(a)?, op == BinaryOp::And);
        if needed.is_empty() {
            return Ok(self.connect(is_and, [a, b], span));
        }
        let (more, b) = self.aside(|typer| typer.is_non_zero(b))?;
        let mut arms = [
            (needed.into_iter().chain(more).collect(), b),
            (Vec::new(), int((!is_and).into(), span)),
        ];
        if !is_and {
            arms.reverse();
        }
        Ok(self.choose(a, arms, span))
    }

    /// The value of the first arm if `test` holds, or else of the second, each after its statements.
    fn choose(&mut self, test: Expr, arms: [(Vec<Stmt>, Expr); 2], span: Span) -> Expr {
        let [(mut then, yes), (mut otherwise, no)] = arms;
        let ty = yes.ty.clone();
        if let Some(value) = test.as_int() {
            let (statements, value) = if value != 0 {
                (then, yes)
            } else {
                (otherwise, no)
            };
            self.out.statements.extend(statements);
            return value;
        } else if ty == Ty::Void {
            self.out.push(Stmt::If(test, then, otherwise));
            return yes;
        } else if then.is_empty() && otherwise.is_empty() && !ty.is_aggregate() {
            return self.node(Kind::Conditional(Box::new([test, yes, no])), ty, span);
        }
        let result = self.out.zeroed(ty, span);
        then.push(Stmt::Store(result.clone(), yes));
        otherwise.push(Stmt::Store(result.clone(), no));
        self.out.push(Stmt::If(test, then, otherwise));
        read(result)
    }

    fn conditional(&mut self, test: ExprId, [yes, no]: [ExprId; 2], span: Span) -> Result<Typed> {
        let test = self.value(test)?;
        self.vet_selector(&test);
        let test = test.expr;
        if test.ty.lanes() > 1 {
            let test = self.out.save(test);
            let arms = self.values(&[no, yes])?;
            let [no, yes] = [0, 1].map(|arm| arms[arm].expr.clone());
            return self.select(no, yes, test, span).map(plain);
        }
        let test = self.truth(test)?;
        let yes = self.aside(|typer| typer.value(yes))?;
        self.either(test, yes, no, span)
    }

    fn or_else(&mut self, first: ExprId, second: ExprId, span: Span) -> Result<Typed> {
        let mut first = self.value(first)?;
        first.expr = self.out.save(first.expr);
        let test = self.truth(first.expr.clone())?;
        self.either(test, (Vec::new(), first), second, span)
    }

    /// `yes`, after its statements, if `test` holds, or else `no`.
    fn either(
        &mut self,
        test: Expr,
        yes: (Vec<Stmt>, Typed),
        no: ExprId,
        span: Span,
    ) -> Result<Typed> {
        let no = self.aside(|typer| typer.value(no))?;
        self.vet_arms(&yes.1, &no.1, span);
        let ty = self.arms_type(&yes.1, &no.1, span)?;
        let mut convert = |(mut statements, value): (Vec<Stmt>, Typed)| -> Result<_> {
            let (more, value) = self.aside(|typer| match typer.ty(ty, span)? {
                number @ Ty::Number(..) => typer.cast(value.expr, number),
                _ => Ok(typer.convert(value, ty)?.expr),
            })?;
            statements.extend(more);
            Ok((statements, value))
        };
        let arms = [convert(yes)?, convert(no)?];
        let expr = self.choose(test, arms, span);
        Ok(Typed { expr, ty })
    }

    fn arms_type(&self, yes: &Typed, no: &Typed, span: Span) -> Result<Type> {
        let is_general = |value: &Typed| {
            let pointee = self.pointee(value.ty);
            pointee.is_some_and(|pointee| pointee.kind == TypeKind::Void)
                || value.expr.ty == Ty::Pointer(AddressSpace::Generic)
        };
        Ok(match (&yes.expr.ty, &no.expr.ty) {
            (Ty::Image(..) | Ty::Sampler, _) => {
                return refuse(
                    span,
                    "a choice between images or samplers is not understood",
                );
            }
            (Ty::Number(..), Ty::Number(..)) => {
                let number = common_type(&yes.expr, &no.expr, span)?.number();
                number.map_or(yes.ty, |(scalar, lanes)| vector(scalar, lanes))
            }
            (_, Ty::Void) => no.ty,
            (_, Ty::Pointer(_)) if is_null(&yes.expr) || (is_general(no) && !is_null(&no.expr)) => {
                no.ty
            }
            _ => yes.ty,
        })
    }

    /// In each lane, `yes` if the highest bit of `test` is set, or else `no`.
    pub(super) fn select(&mut self, no: Expr, yes: Expr, test: Expr, span: Span) -> Result<Expr> {
        let Ty::Number(mask, lanes) = test.ty else {
            return refuse(span, "expected a vector of integers");
        };
        let scalar = match (number_of(&no)?, number_of(&yes)?) {
            (a, b) if a == b => a.0,
            _ => common_type(&no, &yes, span)?
                .number()
                .map_or(mask, |number| number.0),
        };
        let test = self.cast(test, Ty::Number(integer(mask.size(), true), lanes))?;
        let test = match mask.size() > scalar.size() {
            true => self.compare(Comparison::Lt, test, int(0, span), span)?,
            false => test,
        };
        let test = self.cast(test, Ty::Number(integer(scalar.size(), true), lanes))?;
        let ty = Ty::Number(scalar, lanes);
        let operands = [
            self.cast(no, ty.clone())?,
            self.cast(yes, ty.clone())?,
            test,
        ];
        Ok(self.node(Kind::Select(Box::new(operands)), ty, span))
    }

    /// `(float4)(a, b)`
    pub(super) fn vector(&mut self, ty: Ty, mut parts: Vec<Expr>, span: Span) -> Result<Expr> {
        let (scalar, lanes) = ty.number().unwrap_or((Scalar::Int, 0));
        if let (1, Some(only)) = (parts.len(), parts.first()) {
            return self.cast(only.clone(), ty);
        }
        let count: usize = parts.iter().map(|part| usize::from(part.ty.lanes())).sum();
        if count != usize::from(lanes) {
            return refuse(span, format!("this has {count} components, not {lanes}"));
        }
        for part in &mut parts {
            *part = self.cast(part.clone(), Ty::Number(scalar, part.ty.lanes()))?;
        }
        Ok(self.node(Kind::Vector(parts), ty, span))
    }
}
