//! Finds the constructs that clang accepts, but that a driver which goes through SPIR-V may not survive.
//!
//! A function that cannot be typed is passed over, so finding nothing proves nothing.

use std::collections::HashSet;

use super::{Bodies, RECURSION, builtin};
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::TokenRange;
use crate::model::expr::{Binding, ExprId, ExprKind};
use crate::model::types::{Type, TypeKind};
use crate::model::unit::{FunctionId, Unit};
use crate::source::Span;
use crate::source::diagnostic::Diagnostic;

const TABLE: &str = "a constant table cannot hold addresses; \
    store indices, or text as an array of `char` arrays";

impl Bodies {
    /// The first such construct, with what to write instead.
    pub fn hazard(&mut self, unit: &mut Unit) -> Option<Diagnostic> {
        long_long(unit)
            .or_else(|| overloaded_built_in(unit))
            .or_else(|| table_at_program_scope(unit))
            .or_else(|| self.hazard_in_bodies(unit))
    }

    fn hazard_in_bodies(&mut self, unit: &mut Unit) -> Option<Diagnostic> {
        if !unit.errors.is_empty() {
            return None;
        }
        for id in (0..unit.functions.len()).map(FunctionId) {
            // The compiler drops such a function unless another one calls it.
            let head = unit[id].body.map(|body| TokenRange {
                start: unit[id].tokens.start,
                end: body.start,
            });
            if head.is_none_or(|head| mentions(unit, head, &[kw::STATIC, kw::INLINE])) {
                continue;
            }
            match self.reach(unit, id) {
                Ok(functions) => {
                    if let Some(span) = functions.iter().find_map(|it| it.habits.address_table) {
                        return Some(at(span, TABLE));
                    }
                }
                // Recursion that no kernel reaches does no harm.
                Err(error) if error.message == RECURSION && unit[id].is_kernel => {
                    return Some(*error);
                }
                Err(_) => {}
            }
        }
        None
    }
}

fn at(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(message).label(span, "")
}

fn mentions(unit: &Unit, range: TokenRange, words: &[Symbol]) -> bool {
    (unit.tokens[range.start..range.end].iter()).any(|token| words.contains(&token.text))
}

fn long_long(unit: &Unit) -> Option<Diagnostic> {
    let mut pairs = unit.tokens.windows(2);
    let pair = pairs.find(|pair| pair.iter().all(|token| token.text == kw::LONG))?;
    let message = "`long long` is reserved in OpenCL C; use `long`, which has 64 bits";
    Some(at(pair[0].site, message))
}

/// The translator to SPIR-V takes a call of such a function for a call of the built-in.
fn overloaded_built_in(unit: &Unit) -> Option<Diagnostic> {
    let bodies = unit.functions.iter().filter_map(|function| function.body);
    let used: HashSet<_> = bodies
        .flat_map(|body| &unit.tokens[body.start..body.end])
        .map(|token| token.text)
        .collect();
    let overload = unit.functions.iter().find(|function| {
        function.body.is_some()
            && (function.attributes.iter()).any(|it| &unit[it.name] == "overloadable")
            && builtin::family(&unit[function.name]).is_some()
            && used.contains(&function.name)
    })?;
    let name = &unit[overload.name];
    let message = format!("the built-in `{name}` cannot be overloaded; rename this function");
    Some(at(overload.span, message))
}

/// A `static` one is left to the functions that use it, since the compiler drops it if none does.
fn table_at_program_scope(unit: &Unit) -> Option<Diagnostic> {
    let table = unit.variables.iter().find(|variable| {
        holds_pointer(unit, variable.ty)
            && variable.init.is_some_and(|init| has_address(unit, init))
            && !mentions(unit, variable.tokens, &[kw::STATIC])
    })?;
    Some(at(table.span, TABLE))
}

fn holds_pointer(unit: &Unit, ty: Type) -> bool {
    let (mut pending, mut seen) = (vec![ty], HashSet::new());
    while let Some(ty) = pending.pop() {
        match ty.kind {
            TypeKind::Pointer(_) => return true,
            TypeKind::Array(element, _) => pending.push(unit.types[element]),
            TypeKind::Record(id) if seen.insert(id) => {
                pending.extend(unit.types[id].fields.iter().map(|field| field.ty));
            }
            _ => {}
        }
    }
    false
}

fn has_address(unit: &Unit, init: ExprId) -> bool {
    let mut pending = vec![init];
    while let Some(id) = pending.pop() {
        match &unit[id].kind {
            ExprKind::String(_) | ExprKind::Name(_, Some(Binding::Variable(_))) => return true,
            kind => kind.for_each_operand(|operand| pending.push(operand)),
        }
    }
    false
}
