//! Writes the checks by which the driver confirms each constant that Rust gets.
//!
//! Invariant: a check fails only if the driver has another value or none, even for a macro that
//! the source never uses and with warnings as errors.

use super::all_taken;
use super::checks::{Writer, enable_extensions};
use super::guards::guards;
use crate::lex::symbol::Symbol;
use crate::model::constant::{Enumerator, Portability};
use crate::model::expr::Number;
use crate::model::types::Scalar;
use crate::model::unit::Steering;
use crate::source::Span;

impl<'a> Writer<'a> {
    /// Checks the constants as the source leaves them, before any of its macros is undefined.
    pub(super) fn constants(&mut self) {
        let unit = self.unit;
        let mut macros = unit
            .constants
            .iter()
            .filter(|one| !one.value.varies)
            .peekable();
        let enumerators = self.enumerators(false);
        if macros.peek().is_none() && enumerators.is_empty() {
            return;
        }
        self.line("#pragma clang diagnostic push");
        self.line("#pragma clang diagnostic ignored \"-Weverything\"");
        let needs = |extension: &str| {
            let mut all = unit.constants.iter().flat_map(|constant| &constant.needs);
            all.any(|&name| &unit[name] == extension)
        };
        for line in enable_extensions(|_, extension| needs(extension)).lines() {
            self.line(line);
        }
        for constant in macros {
            let (name, value) = (&unit[constant.name], constant.value);
            let mut condition = equality(name, value.number, value.ty);
            let needs: Vec<&str> = constant.needs.iter().map(|&name| &unit[name]).collect();
            if needs.contains(&"cl_khr_fp64") {
                // `-cl-single-precision-constant` asks for other values.
                condition = format!("sizeof 1.0 < 8 || {condition}");
            }
            if !needs.is_empty() {
                self.line(&format!("#if defined({})", needs.join(") && defined(")));
            }
            // The built-in lets clang fold floats and `const` variables in an array's length.
            let code = |check: &str| {
                format!(
                    "typedef char {check}[__builtin_constant_p({name}) ? (({condition}) ? 1 : -1) : 1];"
                )
            };
            self.constant(constant.name, constant.span, value.number, code);
            if !needs.is_empty() {
                self.line("#endif");
            }
        }
        for enumerator in enumerators {
            self.enumerator(enumerator);
        }
        self.line("#pragma clang diagnostic pop");
    }

    /// Checks the enumerators that share a name with a macro, once that is undefined.
    pub(super) fn hidden_enumerators(&mut self) {
        for enumerator in self.enumerators(true) {
            self.declared
                .insert(enumerator.name, enumerator.tokens.start);
            self.enumerator(enumerator);
        }
    }

    fn enumerator(&mut self, enumerator: &Enumerator) {
        let (unit, &Enumerator { name, span, .. }) = (self.unit, enumerator);
        let (text, value) = (&unit[name], Number::Int(enumerator.value));
        let condition = equality(text, value, enumerator.ty);
        let code = |check: &str| format!("typedef char {check}[({condition}) ? 1 : -1];");
        if enumerator.portability == Portability::Fixed {
            return self.constant(name, span, value, code);
        }
        let mut present = guards(unit, enumerator.tokens.start);
        present.retain(|&index| unit.conditionals[index].steering != Steering::Source);
        self.line(&format!("#if {}", all_taken(&present).join(" && ")));
        self.out.markers.extend(present);
        self.constant(name, span, value, code);
        // Where our arm is not taken, the name must be free.
        self.line("#else");
        self.constant(name, span, value, |check| {
            format!("enum {{ {check}, {text} }};")
        });
        self.line("#endif");
    }

    fn constant(
        &mut self,
        name: Symbol,
        span: Span,
        value: Number,
        code: impl FnOnce(&str) -> String,
    ) {
        let (name, place) = (&self.unit[name], self.place(span));
        let message = format!(
            "constant `{name}` ({place}) is {value} in Rust, but not to this driver: fix the macros that it depends on with `define` or `#undef`"
        );
        self.add(name, None, message, code);
    }

    /// The enumerators that Rust gets, and that the source did or did not also make macros.
    fn enumerators(&self, are_hidden: bool) -> Vec<&'a Enumerator> {
        let unit = self.unit;
        let is_hidden = |name| matches!(unit.plan.macros.get(name), Some(Some(_)));
        let all = unit.enumerators.iter().map(|&id| &unit.types[id]);
        all.filter(|one| one.is_portable() && is_hidden(one.name) == are_hidden)
            .collect()
    }
}

/// An expression that holds if `name` is `value`. It names no type, which may be a macro.
fn equality(name: &str, value: Number, ty: Scalar) -> String {
    match value {
        // Clang's `long long` has 128 bits, of which Rust gets 64.
        Number::Int(value) if ty.size() == 8 => {
            format!("(({name}) & ~0ul) == {}ul", value as u64)
        }
        Number::Int(value) => format!("({name}) == {value}l"),
        Number::Float(value) if value.is_nan() => format!("({name}) != ({name})"),
        Number::Float(f64::INFINITY) => format!("({name}) == __builtin_inff()"),
        Number::Float(f64::NEG_INFINITY) => format!("({name}) == -__builtin_inff()"),
        Number::Float(value) if ty == Scalar::Double => format!("({name}) == {value:?}"),
        Number::Float(value) => format!("({name}) == {:?}f", value as f32),
    }
}
