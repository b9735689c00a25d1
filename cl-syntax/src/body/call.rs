//! Types calls, and chooses among overloads.

use super::builtin;
use super::convert::is_null;
use super::expr::nothing;
use super::tree::Stmt;
use super::ty::Ty;
use super::{Typed, Typer, refuse};
use crate::model::expr::{Binding, ExprId, ExprKind};
use crate::model::types::{AddressSpace, Scalar, Type, TypeKind};
use crate::model::unit::FunctionId;
use crate::source::Span;
use crate::source::diagnostic::Result;

/// How far an argument is from a parameter's type. The overload with the least sum is chosen, which
/// is clang's choice wherever clang finds a best one.
pub(super) type Cost = u32;

/// The cost of passing a number of type `from` as one of type `to`, if that converts.
pub(super) fn number_cost(from: (Scalar, u8), to: (Scalar, u8)) -> Option<Cost> {
    let is_promotion = (from.0.promote(), to.0) == (Scalar::Int, Scalar::Int)
        || matches!(
            (from.0, to.0),
            (Scalar::Float, Scalar::Double) | (Scalar::Half, Scalar::Float)
        );
    let lane = match from.0 == to.0 {
        true => 0,
        false => 2 - Cost::from(is_promotion),
    };
    match (from.1, to.1) {
        _ if from == to => Some(0),
        (1, 1) => Some(lane),
        (1, _) => Some(3 + lane),
        _ => None,
    }
}

impl Typer<'_> {
    pub(super) fn call(
        &mut self,
        callee: ExprId,
        arguments: &[ExprId],
        span: Span,
    ) -> Result<Typed> {
        let ExprKind::Name(name, binding @ (None | Some(Binding::Function(_)))) =
            self.unit()[callee].kind
        else {
            return self.not_callable(callee, span);
        };
        let text = self.unit()[name].to_owned();
        if self.bodies.skipped_names.contains(&name) {
            return refuse(span, format!("a declaration of `{text}` is not understood"));
        }
        let mut defined = self.bodies.declarations(name).to_vec();
        let is_declared = !defined.is_empty();
        defined.retain(|&id| self.unit()[id].body.is_some());
        let family = builtin::family(&text);
        let Some(family) = family.or((!defined.is_empty()).then_some(builtin::Family::None)) else {
            return match is_declared {
                true => refuse(span, format!("`{text}` is declared but not defined")),
                false => refuse(
                    span,
                    format!("`{text}` is neither declared nor a built-in that is understood"),
                ),
            };
        };
        if defined.is_empty() && matches!(family, builtin::Family::Printf) {
            return self.printf(arguments, span);
        }
        let values = self.values(arguments)?;
        match family {
            builtin::Family::None if binding.is_some() => self.vet_call(name, &values, span),
            _ if !is_declared => self.vet_builtin(family, name, &values, span),
            _ => {}
        }
        let mut costs = Vec::new();
        for &id in &defined {
            costs.extend(self.cost(id, &values, span)?.map(|cost| (cost, id)));
        }
        let rival = || self.builtin_cost(family, &values);
        match costs.into_iter().min() {
            Some((cost, id)) if rival().is_none_or(|rival| cost <= rival) => {
                self.call_function(id, values, span)
            }
            _ if matches!(family, builtin::Family::None) => {
                refuse(span, format!("`{text}` does not take these arguments"))
            }
            _ => self.builtin(family, &text, values, span),
        }
    }

    pub(super) fn param_types(&self, id: FunctionId) -> Vec<Type> {
        let signature = &self.unit().types[self.unit()[id].signature];
        signature.params.iter().map(|param| param.ty).collect()
    }

    /// The cost of calling the function `id` with `values`, if it takes them.
    fn cost(&mut self, id: FunctionId, values: &[Typed], span: Span) -> Result<Option<Cost>> {
        let params = self.param_types(id);
        let mut sum = Some(0).filter(|_| params.len() == values.len());
        for (value, param) in values.iter().zip(params) {
            let cost = match (&value.expr.ty, self.ty(param, span)?) {
                (&Ty::Number(from, lanes), Ty::Number(to, count)) => {
                    number_cost((from, lanes), (to, count))
                }
                (_, Ty::Pointer(_)) if is_null(&value.expr) => Some(2),
                (&Ty::Pointer(from), Ty::Pointer(to))
                    if from == to || to == AddressSpace::Generic =>
                {
                    Some(Cost::from(from != to) + self.pointee_cost(value.ty, param, span)?)
                }
                (Ty::Pointer(_), Ty::Number(Scalar::Bool, 1)) | (Ty::Number(_, 1), Ty::Sampler) => {
                    Some(2)
                }
                (from, to) => (*from == to).then_some(0),
            };
            sum = sum.zip(cost).map(|(sum, cost)| sum + cost);
        }
        Ok(sum)
    }

    fn pointee_cost(&mut self, from: Type, to: Type, span: Span) -> Result<Cost> {
        let (Some(from), Some(to)) = (self.pointee(from), self.pointee(to)) else {
            return Ok(0);
        };
        let qualifiers = |ty: Type| (ty.qualifiers.is_const, ty.qualifiers.is_volatile);
        let is_incomplete = |ty| self.unit().types.layout(ty).is_none();
        let is_same = from.kind == to.kind
            || (!is_incomplete(from)
                && !is_incomplete(to)
                && self.ty(from, span)? == self.ty(to, span)?);
        Ok(Cost::from(qualifiers(from) != qualifiers(to))
            + match is_same {
                true => 0,
                false if to.kind == TypeKind::Void => 2,
                false => 8,
            })
    }

    fn call_function(&mut self, id: FunctionId, values: Vec<Typed>, span: Span) -> Result<Typed> {
        let mut arguments = Vec::new();
        for (value, ty) in values.into_iter().zip(self.param_types(id)) {
            let argument = self.convert(value, ty)?.expr;
            arguments.push(self.out.simple(argument));
        }
        let ty = self.unit().types[self.unit()[id].signature].result;
        let result = match self.ty(ty, span)? {
            Ty::Void => None,
            Ty::Image(..) | Ty::Sampler => return refuse(span, "this result is not understood"),
            lowered => Some(self.out.temporary(lowered)),
        };
        self.out.calls.push((id, span));
        self.out.push(Stmt::Call(result, id, arguments));
        Ok(result.map_or(nothing(span), |result| Typed {
            expr: self.out.read(result, span),
            ty,
        }))
    }
}
