//! Checks that the host can pass every parameter of every kernel (OpenCL C 6.9).
//!
//! Some of these the language forbids. The rest have a layout that depends on the device, which
//! no one Rust type could match.

use std::collections::{HashMap, HashSet};

use crate::lex::symbol::kw;
use crate::lex::token::{Token, TokenKind, TokenRange};
use crate::model::types::{Access, AddressSpace, Field, Param, RecordId, Scalar, Type, TypeKind};
use crate::model::unit::{Kernel, Unit};
use crate::source::Span;
use crate::source::diagnostic::{Diagnostic, Result};

/// Adds the mistakes in the kernels' signatures to the unit's errors, or if it `is_lenient`, to those kernels.
pub(crate) fn check_kernels(unit: &mut Unit, is_lenient: bool) {
    let (mut errors, mut refused) = (Vec::new(), HashMap::new());
    let mut passed = HashSet::new();
    for kernel in &unit.kernels {
        errors.extend(check_head(unit, kernel).err());
        let mut names = HashSet::new();
        for param in &kernel.params {
            let mut check = Check {
                unit,
                kernel,
                param,
                passed: &mut passed,
            };
            errors.extend(
                check
                    .name(!names.insert(param.name))
                    .and_then(|()| check.parameter())
                    .err(),
            );
        }
        if is_lenient && let Some(first) = errors.drain(..).next() {
            refused.insert(kernel.function, *first);
            // A record with a mistake must be looked at again for the next kernel.
            passed.clear();
        }
        if errors.len() > 1000 {
            break;
        }
    }
    unit.refused = refused;
    errors.into_iter().for_each(|error| unit.report(*error));
}

fn check_head(unit: &Unit, kernel: &Kernel) -> Result<()> {
    let (name, signature) = (
        &unit[kernel.name],
        &unit.types[unit[kernel.function].signature],
    );
    let (message, fix) = if signature.result.kind != TypeKind::Void {
        (
            format!("kernel `{name}` must return `void`"),
            "write results through a `global` pointer",
        )
    } else if signature.variadic {
        (
            format!("kernel `{name}` cannot take `...`"),
            "list every parameter",
        )
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(message).label(kernel.span, fix).into())
}

struct Check<'a> {
    unit: &'a Unit,
    kernel: &'a Kernel,
    param: &'a Param,
    /// The records that have been looked at, by value or not.
    passed: &'a mut HashSet<(RecordId, bool)>,
}

impl Check<'_> {
    fn name(&self, is_repeated: bool) -> Result<()> {
        if self.param.name == kw::EMPTY {
            let last = &self.unit.tokens[self.param.tokens.end - 1];
            if (kw::KERNEL..=kw::READ_WRITE_).contains(&last.text) {
                let message = format!(
                    "a parameter cannot be called `{}`, which is a keyword",
                    &self.unit[last.text]
                );
                return Err(Diagnostic::new(message)
                    .at(last, "choose another name")
                    .into());
            }
            let error = Diagnostic::new(format!(
                "a parameter of kernel `{}` has no name",
                &self.unit[self.kernel.name]
            ));
            return Err(error
                .label(self.unit.span(self.param.tokens), "add one after the type")
                .into());
        }
        if is_repeated {
            self.refuse("is declared twice", self.param.span, "rename this one")
        } else {
            Ok(())
        }
    }

    fn parameter(&mut self) -> Result<()> {
        let (ty, place) = (self.param.ty, self.type_span());
        let name = self.unit.type_name(ty.kind.into());
        if let Some(space) = ty
            .qualifiers
            .space
            .filter(|&space| space != AddressSpace::Private)
            && !matches!(ty.kind, TypeKind::Image(_))
        {
            let fix = if matches!(ty.kind, TypeKind::Pointer(_)) {
                "move the address space before the `*`"
            } else {
                "add `*` for a buffer, or remove the address space"
            };
            return self.refuse(
                &format!("is passed by value, so it cannot be `{}`", space.name()),
                place,
                fix,
            );
        }
        match ty.kind {
            TypeKind::Pointer(pointee) => self.pointee(self.unit.types[pointee]),
            TypeKind::Pipe(_) if ty.qualifiers.access == Some(Access::ReadWrite) => self.refuse(
                "cannot be a `read_write` pipe",
                place,
                "use `read_only` or `write_only`",
            ),
            TypeKind::Pipe(element) => self.data(self.unit.types[element], "cannot carry", false),
            TypeKind::Image(_) | TypeKind::Sampler => Ok(()),
            TypeKind::Opaque(_) if name == "queue_t" => Ok(()),
            TypeKind::Atomic(_) => self.refuse(
                &format!("cannot be `{name}` by value"),
                place,
                "pass a `global` pointer to it",
            ),
            _ => self.data(ty, "cannot be", true),
        }
    }

    fn pointee(&mut self, pointee: Type) -> Result<()> {
        let (place, fix) = (
            self.type_span(),
            "write `global`, `constant` or `local` before the type",
        );
        match pointee.qualifiers.space {
            _ if matches!(pointee.kind, TypeKind::Pointer(_)) => {
                self.data(pointee, "cannot point to", false)
            }
            None => self.refuse("is a pointer without an address space", place, fix),
            Some(space @ (AddressSpace::Private | AddressSpace::Generic)) => self.refuse(
                &format!("cannot point to `{}` memory", space.name()),
                place,
                "use `global`, `constant` or `local`",
            ),
            _ if pointee.kind == TypeKind::Void => Ok(()),
            _ => self.data(pointee, "cannot point to", false),
        }
    }

    /// Checks a type whose bytes the host supplies.
    fn data(&mut self, ty: Type, verb: &str, by_value: bool) -> Result<()> {
        let (unit, inner) = (self.unit, self.unit.types.innermost(ty));
        if let Some((reason, fix)) = unportable(unit, inner, by_value) {
            return self.refuse(&format!("{verb} {reason}"), self.type_span(), fix);
        }
        if unit.types.layout(ty).is_none() {
            let what = format!(
                "parameter `{}` of kernel `{}`",
                &unit[self.param.name], &unit[self.kernel.name]
            );
            return Err(unit.incomplete(ty, &what, self.type_span()));
        }
        let (name, span) = match inner.kind {
            TypeKind::Record(id) => (
                unit.types[id].tag.or(unit.types[id].typedef_name),
                unit.types[id].span,
            ),
            TypeKind::Enum(id) => (
                unit.types[id].tag.or(unit.types[id].typedef_name),
                unit.types[id].span,
            ),
            _ => return Ok(()),
        };
        if name.is_none()
            || unit.tokens[self.param.tokens.start..self.param.tokens.end]
                .iter()
                .any(|token| token.is(crate::Punct::LBrace))
        {
            return self.refuse(
                "has a type that the rest of the source cannot name",
                span,
                "declare it above the kernel, with a name",
            );
        }
        if let TypeKind::Record(id) = inner.kind {
            self.members(id, id, by_value)
        } else {
            Ok(())
        }
    }

    /// Checks the members of `record`, which is or lies in the named record `owner`.
    fn members(&mut self, record: RecordId, owner: RecordId, by_value: bool) -> Result<()> {
        if !self.passed.insert((record, by_value)) {
            return Ok(());
        }
        let types = &self.unit.types;
        for field in &types[record].fields {
            let inner = types.innermost(field.ty);
            if let Some((reason, fix)) = unportable(self.unit, inner, by_value) {
                return Err(self.refuse_member(field, owner, &reason, fix));
            }
            if let TypeKind::Record(id) = inner.kind {
                self.members(
                    id,
                    if types[id].tag.or(types[id].typedef_name).is_some() {
                        id
                    } else {
                        owner
                    },
                    by_value,
                )?;
            }
        }
        Ok(())
    }

    fn refuse_member(
        &self,
        field: &Field,
        owner: RecordId,
        reason: &str,
        fix: &str,
    ) -> Box<Diagnostic> {
        let unit = self.unit;
        let owner = unit.types[owner]
            .typedef_name
            .or(unit.types[owner].tag)
            .unwrap_or(kw::EMPTY);
        let message = format!(
            "field `{}` of `{}` cannot be {reason}",
            &unit[field.name.unwrap_or(kw::EMPTY)],
            &unit[owner]
        );
        let reached = format!("kernel `{}` takes it here", &unit[self.kernel.name]);
        Diagnostic::new(message)
            .label(field.span, fix)
            .label(self.param.span, reached)
            .into()
    }

    fn refuse(&self, problem: &str, span: Span, fix: &str) -> Result<()> {
        let message = format!(
            "parameter `{}` of kernel `{}` {problem}",
            &self.unit[self.param.name], &self.unit[self.kernel.name]
        );
        let (error, first) = (
            Diagnostic::new(message).label(span, fix),
            &self.unit.tokens[self.param.tokens.start],
        );
        if first.site.contains(first.span) {
            Err(error.into())
        } else {
            Err(error.label(first.span, "the macro spells it here").into())
        }
    }

    /// The parameter's text before its name.
    fn type_span(&self) -> Span {
        let range = self.param.tokens;
        let is_name =
            |token: &Token| token.kind == TokenKind::Ident && token.text == self.param.name;
        let length = self.unit.tokens[range.start..range.end]
            .iter()
            .rposition(is_name);
        self.unit.span(TokenRange {
            end: length.map_or(range.end, |length| range.start + length),
            ..range
        })
    }
}

/// Why the host cannot supply a `ty`, and what to use instead.
fn unportable(unit: &Unit, ty: Type, by_value: bool) -> Option<(String, &'static str)> {
    let name = || unit.type_name(ty.kind.into());
    Some(match ty.kind {
        TypeKind::Scalar(Scalar::Bool) if by_value => (
            "`bool`, which OpenCL cannot pass by value".into(),
            "use `uchar` or `int`",
        ),
        TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) if scalar.is_address_sized() => {
            let fix = if scalar.is_signed() {
                "use `int` or `long`"
            } else {
                "use `uint` or `ulong`"
            };
            (
                format!("`{}`, whose width depends on the device", name()),
                fix,
            )
        }
        TypeKind::Pointer(_) => (
            "a pointer, whose width and meaning depend on the device".into(),
            "use an index into a buffer",
        ),
        TypeKind::Scalar(_)
        | TypeKind::Vector(..)
        | TypeKind::Atomic(_)
        | TypeKind::Record(_)
        | TypeKind::Enum(_) => return None,
        _ => (
            format!("`{}`, which the host cannot supply", name()),
            "remove it, or use a number, vector or struct",
        ),
    })
}
