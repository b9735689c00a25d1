//! Mistakes in names: those that nothing declares, and members that a type lacks.

use super::Basis;
use crate::body::Typer;
use crate::body::builtin;
use crate::lex::symbol::Symbol;
use crate::lex::token::{Token, TokenKind};
use crate::model::types::{Type, TypeKind};
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::{Span, suggest};

/// How many of the latest declarations are searched for a name that was meant.
const CANDIDATES: usize = 500;

/// How the names of the standard and of its extensions start.
const PREFIXES: &str = "_ cl_ cles_ clk_ CLK_ CL_ memory_order memory_scope atomic_ intel_ amd_ \
    arm_ img_ qcom_ nv_";

/// Words that some compilers or versions have as keywords.
const KEYWORDS: &str = "asm typeof typeof_unqual generic pipe nullptr alignas alignof constexpr \
    static_assert uniform complex imaginary";

/// Whether a driver may know `name` although we do not: it is in capitals, or reserved.
pub(super) fn may_be_vendors(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_lowercase())
        || name.ends_with("_t")
        || PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
        || KEYWORDS.split(' ').any(|keyword| keyword == name)
}

impl Typer<'_> {
    /// Whether `token` is a name that is neither declared nor built in.
    pub(in crate::body) fn is_unknown(&self, token: &Token) -> bool {
        if token.kind != TokenKind::Ident
            || token.text.is_reserved()
            || self.parser.lookup(token.text).is_some()
        {
            return false;
        }
        let name = &self.unit()[token.text];
        builtin::family(name).is_none() && builtin::constant::named(name, token.span).is_none()
    }

    /// Notes `error`, which says that `name` is not declared, unless a driver may declare it.
    pub(super) fn note_undeclared(&mut self, name: Symbol, error: Diagnostic) {
        if !may_be_vendors(&self.unit()[name]) && !self.findings.excused.contains(&name) {
            self.note(Basis::Undeclared(name), error);
        }
    }

    /// The error for a name that is used as a value, but is not declared.
    pub(in crate::body) fn undeclared<T>(&mut self, name: Symbol, span: Span) -> Result<T> {
        let error = self.lacks_declaration(name, span);
        self.note_undeclared(name, error.clone());
        Err(error.into())
    }

    pub(super) fn lacks_declaration(&self, name: Symbol, span: Span) -> Diagnostic {
        let (unit, text) = (self.unit(), &self.unit()[name]);
        let variables = unit.variables.iter().rev().map(|variable| variable.name);
        let enumerators = unit.enumerators.iter().rev().map(|&id| unit.types[id].name);
        let visible = (self.parser.block_names().take(CANDIDATES))
            .chain(variables.take(CANDIDATES))
            .chain(enumerators.take(CANDIDATES))
            .filter(|&other| self.parser.lookup(other).is_some());
        let fix = match suggest::closest(text, visible.map(|other| &unit[other])) {
            Some(close) => format!("did you mean `{close}`?"),
            None => format!("declare it above, or set it with `define({text} = ..)`"),
        };
        Diagnostic::new(format!("`{text}` is not declared")).label(span, fix)
    }

    /// The error for a member or a swizzle that `ty` does not have.
    pub(in crate::body) fn no_member<T>(
        &mut self,
        ty: Type,
        name: Symbol,
        span: Span,
    ) -> Result<T> {
        let (unit, text) = (self.unit(), &self.unit()[name]);
        let fix = match ty.kind {
            TypeKind::Pointer(_) | TypeKind::Array(..) => {
                format!("write `->{text}` or `[i].{text}`")
            }
            TypeKind::Vector(_, lanes @ ..=4) => {
                let letters = &"xyzw"[..lanes.into()];
                format!("use the letters `{letters}`, or `s0` to `s{}`", lanes - 1)
            }
            TypeKind::Vector(_, lanes) => format!("use `s0` to `s{:x}`", lanes - 1),
            TypeKind::Record(id) => {
                let members = unit.types[id].fields.iter().filter_map(|field| field.name);
                match suggest::closest(text, members.take(CANDIDATES).map(|name| &unit[name])) {
                    Some(close) => format!("did you mean `{close}`?"),
                    None => "add it to the type, or name another".into(),
                }
            }
            _ => "only structs, unions and vectors have members".into(),
        };
        let message = format!("`{}` has no member `{text}`", self.shown(ty));
        self.reject(Basis::Types, span, message, fix)
    }

    /// `ty` as a message shows it: without the qualifiers of the object that has it.
    pub(in crate::body) fn shown(&self, ty: Type) -> String {
        self.unit().type_name(ty.kind.into())
    }
}
