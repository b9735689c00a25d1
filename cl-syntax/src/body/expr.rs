//! Types the expressions that are not lvalues (C99 6.5).

use super::ir::{Expr, Int, Kind, Shape};
use super::place::Operand;
use super::types::vector;
use super::{Result, Typed, Typer, refuse};
use crate::table::{Interval, sampler};
use crate::{
    AddressSpace, BinaryOp, Binding, ExprId, ExprKind, FunctionId, Origin, Query, Scalar, Span,
    Symbol, Type, TypeKind, VariableId,
};

/// Expressions in one function, counting a constant's initialiser at each use.
const WORK: usize = 1_000_000;

impl Typer<'_> {
    /// The value of an expression.
    pub(super) fn value(&mut self, id: ExprId) -> Result<Typed> {
        self.work += 1;
        let expr = &self.parser.unit[id];
        if self.work > WORK {
            return refuse(
                expr.span,
                format!("this function has over {WORK} expressions"),
            );
        }
        if let ExprKind::Name(_, Some(Binding::Variable(variable))) = expr.kind
            && let Some(value) = self.named_constant(variable, expr.span)?
        {
            return Ok(value);
        }
        let operand = self.operand(id)?;
        self.load(operand)
    }

    /// The value of an expression that must be a scalar integer.
    pub(super) fn integer(&mut self, id: ExprId) -> Result<Typed> {
        let value = self.value(id)?;
        match self.number(value.ty) {
            Some((scalar, 1)) if !scalar.is_float() => Ok(value),
            _ => refuse(value.expr.span, "expected an integer"),
        }
    }

    /// An expression that decides a branch.
    pub(super) fn test(&mut self, id: ExprId) -> Result<Expr> {
        let value = self.value(id)?;
        self.expect_test(value)
    }

    pub(super) fn expect_test(&self, value: Typed) -> Result<Expr> {
        match value.expr.shape {
            Shape::Int(_, 1) | Shape::Float(1) | Shape::Pointer
                if value.ty.kind != TypeKind::Sampler =>
            {
                Ok(value.expr)
            }
            _ => refuse(value.expr.span, "a condition must be a scalar"),
        }
    }

    /// Types an expression that is written elsewhere, and may name itself.
    pub(super) fn constant(&mut self, f: impl FnOnce(&mut Self) -> Result<Typed>) -> Result<Typed> {
        if self.constant_depth == 16 {
            let span = self.parser.peek().place();
            return refuse(span, "constants are defined through more than 16 others");
        }
        self.constant_depth += 1;
        let value = f(self);
        self.constant_depth -= 1;
        value
    }

    /// The initialiser of a constant integer or sampler at program scope.
    fn named_constant(&mut self, id: VariableId, span: Span) -> Result<Option<Typed>> {
        let variable = &self.unit()[id];
        let (ty, qualifiers) = (variable.ty, variable.ty.qualifiers);
        let is_const = qualifiers.is_const || qualifiers.space == Some(AddressSpace::Constant);
        let is_wanted = is_const && matches!(self.shape(ty, span)?, Shape::Int(..));
        let Some(init) = variable.init.filter(|_| is_wanted) else {
            return Ok(None);
        };
        self.allow_attributes(&variable.attributes)?;
        if !matches!(self.unit()[init].kind, ExprKind::Int(..)) && self.has_long_long(id) {
            return refuse(span, "a constant computed in `long long` is not understood");
        }
        let value = self.constant(|typer| {
            let expr = typer.initializer(init, ty)?;
            Ok(Typed { expr, ty })
        });
        value.map(Some)
    }

    /// Whether a variable at program scope is declared with a literal whose width is the driver's.
    pub(super) fn has_long_long(&self, id: VariableId) -> bool {
        let (unit, range) = (self.unit(), self.unit()[id].tokens);
        let mut tokens = unit.tokens[range.start..range.end].iter();
        tokens.any(|token| crate::literal::is_long_long(&unit[token.text]))
    }

    pub(super) fn rvalue(&mut self, id: ExprId) -> Result<Typed> {
        let expr = &self.parser.unit[id];
        let span = expr.span;
        match expr.kind {
            ExprKind::Int(value, scalar, origin) => self.literal(value, scalar, origin, span),
            ExprKind::Float(_, scalar, _) => self.opaque(Vec::new(), scalar.into(), span),
            ExprKind::Name(name, binding) => self.name(name, binding, span),
            ExprKind::Unary(op, operand) => self.unary(op, operand, span),
            ExprKind::Binary(op, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                self.binary(op, a, b, span)
            }
            ExprKind::Assign(None, target, value) => {
                let (target, value) = (self.target(target)?, self.value(value)?);
                let value = Box::new(self.convert(value, target.ty)?.expr);
                self.typed(Kind::Assign(Box::new(target.place), value), target.ty, span)
            }
            ExprKind::Assign(Some(op), target, value) => {
                let value = self.value(value)?;
                self.update(op, target, value, false, span)
            }
            ExprKind::Conditional(test, yes, no) => self.conditional(test, yes, no, span),
            ExprKind::Comma(a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                self.typed(Kind::Comma(Box::new([a.expr, b.expr])), b.ty, span)
            }
            ExprKind::Call(callee, ref arguments) => self.call(callee, &arguments.clone(), span),
            ExprKind::Cast(ty, operand) => {
                let operand = self.value(operand)?;
                self.convert(operand, ty)
            }
            ExprKind::Vector(ty, ref parts) => self.vector(ty, &parts.clone(), span),
            ExprKind::Compound(ty, list) if !matches!(ty.kind, TypeKind::Array(..)) => {
                let expr = self.initializer(list, ty)?;
                Ok(Typed { expr, ty })
            }
            ExprKind::OfType(query, ty) => self.query(query, ty, span),
            ExprKind::OfExpr(query, operand) => match self.operand(operand)? {
                Operand::Place(located) if query != Query::Align => {
                    self.query(query, located.ty, span)
                }
                _ => refuse(span, "the size of this expression is not understood"),
            },
            _ => refuse(span, "this expression is not understood"),
        }
    }

    fn literal(&self, value: i128, scalar: Scalar, origin: Origin, span: Span) -> Result<Typed> {
        let kind = match (origin, Int::of(scalar)) {
            (Origin::Source, _) => Kind::Int(value),
            (Origin::Param(index), Some(int)) => {
                // C gives a constant the first type that holds its digits, without their sign.
                let (high, narrow) = (int.range().high, Int::INT.range().high);
                let same_type = match (int.bits, int.signed) {
                    (32, true) => Interval::new(-high, high),
                    (64, true) if value > narrow => Interval::new(narrow + 1, high),
                    _ => Interval::point(value),
                };
                Kind::Param(index, same_type)
            }
            _ => Kind::Opaque(Vec::new(), None),
        };
        self.typed(kind, scalar.into(), span)
    }

    fn name(&self, name: Symbol, binding: Option<Binding>, span: Span) -> Result<Typed> {
        let text = &self.unit()[name];
        let modes = match (binding, text) {
            (Some(Binding::Enumerator(id)), _) if !self.unit().types[id].varies => {
                let enumerator = &self.unit().types[id];
                return self.typed(Kind::Int(enumerator.value), enumerator.ty.into(), span);
            }
            (Some(_), _) => return refuse(span, format!("this use of `{text}` is not understood")),
            (_, "CLK_ADDRESS_NONE" | "CLK_FILTER_NEAREST" | "CLK_NORMALIZED_COORDS_FALSE") => 0,
            (_, "CLK_ADDRESS_CLAMP_TO_EDGE") => sampler::CLAMP_TO_EDGE,
            (_, "CLK_ADDRESS_CLAMP") => sampler::CLAMP,
            (_, "CLK_ADDRESS_REPEAT") => sampler::REPEAT,
            (_, "CLK_ADDRESS_MIRRORED_REPEAT") => sampler::MIRRORED_REPEAT,
            (_, "CLK_FILTER_LINEAR") => sampler::LINEAR,
            (_, "CLK_NORMALIZED_COORDS_TRUE") => sampler::NORMALIZED,
            _ if super::builtin::is_constant(text) => {
                return self.opaque(Vec::new(), Scalar::Uint.into(), span);
            }
            _ => return refuse(span, format!("`{text}` is not declared")),
        };
        self.typed(Kind::Int(modes), TypeKind::Sampler.into(), span)
    }

    fn query(&mut self, query: Query, ty: Type, span: Span) -> Result<Typed> {
        let size_t = Scalar::Ulong.into();
        let size = self.size(ty, span)?;
        let fixed = match query {
            Query::Size => size.fixed,
            Query::Align => return self.typed(Kind::Int(self.align(ty).into()), size_t, span),
            Query::VecStep => {
                let lanes = self.shape(ty, span)?.lanes().next_power_of_two();
                return self.typed(Kind::Int(lanes.into()), Scalar::Int.into(), span);
            }
        };
        let mut product = self.typed(Kind::Int(fixed.into()), size_t, span)?;
        for factor in size.factors {
            let factor = self.typed(Kind::Convert(Box::new(factor)), size_t, span)?;
            product = self.binary(BinaryOp::Mul, product, factor, span)?;
        }
        Ok(product)
    }

    fn conditional(&mut self, test: ExprId, yes: ExprId, no: ExprId, span: Span) -> Result<Typed> {
        let (test, yes, no) = (self.value(test)?, self.value(yes)?, self.value(no)?);
        let is_null = |value: &Typed| match &value.expr.kind {
            Kind::Cast { pointer, .. } => matches!(pointer.kind, Kind::Null),
            kind => matches!(kind, Kind::Int(0) | Kind::Null),
        };
        let ty = match (self.pointee(yes.ty), self.pointee(no.ty)) {
            (Some(_), _) if is_null(&no) => yes.ty,
            (_, Some(_)) if is_null(&yes) => no.ty,
            (Some(a), Some(b)) if a.kind != b.kind => {
                return refuse(span, "these pointers have different types");
            }
            (Some(a), Some(_)) if a.qualifiers.is_const => yes.ty,
            (Some(_), Some(_)) => no.ty,
            _ if self.number(yes.ty).is_none() => yes.ty,
            _ => self.common_type(&yes, &no, span)?,
        };
        let lanes = test.expr.shape.lanes();
        if lanes == 1 {
            let (yes, no) = (self.convert(yes, ty)?.expr, self.convert(no, ty)?.expr);
            let operands = Box::new([self.expect_test(test)?, yes, no]);
            return self.typed(Kind::Conditional(operands), ty, span);
        }
        let (scalar, _) = self.expect_number(&yes)?;
        let ty = match self.number(ty) {
            Some((scalar, count)) if count == lanes || scalar.is_float() => vector(scalar, lanes),
            _ if scalar == self.expect_number(&no)?.0 => vector(scalar, lanes),
            _ => return refuse(span, "the type of this selection is not understood"),
        };
        let (yes, no) = (self.convert(yes, ty)?.expr, self.convert(no, ty)?.expr);
        self.typed(Kind::Select(Box::new([no, yes, test.expr])), ty, span)
    }

    /// `(float4)(a, b)`
    pub(super) fn vector(&mut self, ty: Type, parts: &[ExprId], span: Span) -> Result<Typed> {
        let mut values = Vec::new();
        for &part in parts {
            values.push(self.value(part)?);
        }
        let Some((scalar, lanes)) = self.number(ty) else {
            return refuse(span, "this is not a vector type");
        };
        if let (1, Some(value)) = (parts.len(), values.pop_if(|_| parts.len() == 1)) {
            return self.convert(value, ty);
        }
        let (mut count, mut operands) = (0, Vec::new());
        for value in values {
            let part_lanes = self.expect_number(&value)?.1;
            count += usize::from(part_lanes);
            operands.push(self.convert(value, vector(scalar, part_lanes))?.expr);
        }
        match count == usize::from(lanes) {
            true if scalar.is_float() => self.opaque(operands, ty, span),
            true => self.typed(Kind::Vector(operands), ty, span),
            false => refuse(span, format!("this has {count} components, not {lanes}")),
        }
    }

    fn call(&mut self, callee: ExprId, arguments: &[ExprId], span: Span) -> Result<Typed> {
        let ExprKind::Name(name, binding) = self.unit()[callee].kind else {
            return refuse(span, "this call is not understood");
        };
        let text = self.unit()[name].to_owned();
        if self.bodies.doubtful.binary_search(&name).is_ok() {
            return refuse(span, format!("a declaration of `{text}` is not understood"));
        }
        let definition = match binding {
            None if self.bodies.declarations(name).is_empty() => {
                return self.builtin(name, &text, arguments, span);
            }
            Some(Binding::Function(_)) if !super::builtin::exists(&text) => self.definition(name),
            Some(Binding::Function(_)) => Err("has the name of a built-in function"),
            _ => Err("is not a function that has been declared"),
        };
        let id = match definition {
            Ok(id) => id,
            Err(problem) => return refuse(span, format!("`{text}` {problem}")),
        };
        let signature = &self.unit().types[self.unit()[id].signature];
        let (result, count) = (signature.result, signature.params.len());
        if arguments.len() != count {
            let given = arguments.len();
            return refuse(
                span,
                format!("`{text}` takes {count} arguments, not {given}"),
            );
        }
        let types: Vec<Type> = signature.params.iter().map(|param| param.ty).collect();
        let mut values = Vec::new();
        for (&argument, ty) in arguments.iter().zip(types) {
            let value = self.value(argument)?;
            values.push(self.convert(value, ty)?.expr);
        }
        self.callees.push(id);
        self.typed(Kind::Call(id, values), result, span)
    }

    /// The one function that `name` can mean.
    fn definition(&self, name: Symbol) -> std::result::Result<FunctionId, &'static str> {
        let (unit, all) = (self.unit(), self.bodies.declarations(name));
        let is_overloadable = |&id: &FunctionId| {
            let mut attributes = unit[id].attributes.iter();
            attributes.any(|attribute| &unit[attribute.name] == "overloadable")
        };
        let mut definitions = all.iter().filter(|&&id| unit[id].body.is_some());
        match (definitions.next(), definitions.next()) {
            (Some(&id), None) if all.len() == 1 || !all.iter().any(is_overloadable) => Ok(id),
            (None, _) => Err("is declared but not defined"),
            _ => Err("is overloaded, which is not understood"),
        }
    }
}
