//! Mistakes in the calls of the source's own functions.

use std::ops::RangeInclusive;

use super::{Basis, Conversion};
use crate::body::{Typed, Typer, builtin, refuse};
use crate::lex::symbol::{Symbol, kw};
use crate::model::expr::{ExprId, ExprKind};
use crate::model::unit::FunctionId;
use crate::source::Span;
use crate::source::diagnostic::{Diagnostic, Result};

impl Typer<'_> {
    /// A call is a mistake if no declaration of `name` takes its arguments.
    pub(in crate::body) fn vet_call(&mut self, name: Symbol, values: &[Typed], span: Span) {
        let mut first = None;
        for id in self.bodies.declarations(name).to_vec() {
            let Some(error) = self.objection(id, values, span) else {
                return;
            };
            first.get_or_insert(error.label(self.unit()[id].span, "it is declared here"));
        }
        if let Some(error) = first {
            let count = |&id: &FunctionId| self.param_types(id).len();
            let mut counts = self.bodies.declarations(name).iter().map(count);
            let basis = match counts.any(|count| count == values.len()) {
                true => Basis::Types,
                false => Basis::Callee(name),
            };
            self.note(basis, error);
        }
    }

    /// The error for a call of something that is not a function.
    pub(in crate::body) fn not_callable<T>(&mut self, callee: ExprId, span: Span) -> Result<T> {
        let message = "only a function can be called";
        // A variable does not hide a built-in that is a macro, or a function declared in its block.
        if let ExprKind::Name(name, _) = self.unit()[callee].kind
            && (builtin::family(&self.unit()[name]).is_some()
                || !self.bodies.declarations(name).is_empty())
        {
            return refuse(span, message);
        }
        // This fails on a vendor's type, with which the call would be a cast.
        self.operand(callee)?;
        self.reject(
            Basis::Types,
            span,
            message,
            "an operator may be missing before the `(`",
        )
    }

    /// Why the function `id` does not take `values`, if it does not.
    fn objection(&mut self, id: FunctionId, values: &[Typed], span: Span) -> Option<Diagnostic> {
        let (unit, function) = (self.unit(), &self.unit()[id]);
        let (name, signature) = (function.name, &unit.types[function.signature]);
        let count = signature.params.len();
        if count != values.len() {
            // To older compilers, `f()` says nothing of the parameters.
            let end = function.body.map_or(function.tokens.end, |body| body.start);
            let mut head = unit.tokens[function.tokens.start..end].iter();
            let is_void =
                head.any(|token| token.is_word(name)) && head.any(|token| token.is_word(kw::VOID));
            let is_known = !signature.variadic && (count > 0 || is_void);
            return is_known
                .then(|| Self::miscount(&unit[name], count..=count, values.len(), span));
        }
        for (position, (value, ty)) in (1..).zip(values.iter().zip(self.param_types(id))) {
            if let Some(fix) = self.conversion_fix(value, ty, Conversion::Implicit) {
                let message = format!(
                    "argument {position} of `{}` must be `{}`, but is `{}`",
                    &self.unit()[name],
                    self.shown(ty),
                    self.shown(value.ty)
                );
                return Some(Diagnostic::new(message).label(value.expr.span, fix));
            }
        }
        None
    }

    /// The error for a call with `given` arguments, which is not among the `counts`.
    pub(in crate::body) fn miscount(
        name: &str,
        counts: RangeInclusive<usize>,
        given: usize,
        span: Span,
    ) -> Diagnostic {
        let (least, most) = counts.into_inner();
        let takes = match least == most {
            true if least == 1 => "1 argument".into(),
            true => format!("{least} arguments"),
            false => format!("{least} to {most} arguments"),
        };
        let fix = match given < least {
            true => format!("add {}", least - given),
            false => format!("remove {}", given - most),
        };
        Diagnostic::new(format!("`{name}` takes {takes}, but is given {given}")).label(span, fix)
    }
}
