//! Declarators: the pointers, arrays and parameters around a declared name (C99 6.7.5).

use super::{Parser, Specifiers, Stumble};
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Punct, Token, TokenKind, TokenRange};
use crate::model::expr::{Binding, ExprId, ExprKind, Number};
use crate::model::types::{Extent, Param, Qualifiers, Signature, Type, TypeKind, Typedef};
use crate::model::unit::Attribute;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::{Span, limits};

/// One name of a declaration.
#[derive(Clone, Debug)]
pub(crate) struct Declarator {
    /// [`kw::EMPTY`] if it is abstract.
    pub(crate) name: Symbol,
    pub(crate) span: Span,
    pub(crate) ty: Type,
    /// Its own attributes and the specifiers'.
    pub(crate) attributes: Vec<Attribute>,
}

/// A way to make a type from another.
enum Derivation {
    Pointer(Qualifiers),
    /// The qualifiers are those in the brackets of a parameter.
    Array(Option<Extent>, Qualifiers),
    Function(Vec<Param>, bool),
}

/// The parts of a declarator.
#[derive(Default)]
struct Shape {
    name: Option<Token>,
    /// From the name outwards.
    derivations: Vec<Derivation>,
    attributes: Vec<Attribute>,
}

impl Parser<'_> {
    /// A declarator with a name.
    pub(crate) fn declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator> {
        self.any_declarator(specifiers, true, false)
    }

    /// type-name = specifiers abstract-declarator
    pub(crate) fn type_name(&mut self) -> Result<Type> {
        let specifiers = self.specifiers()?;
        let declarator = self.any_declarator(&specifiers, false, false)?;
        if declarator.name != kw::EMPTY {
            self.stumble.set(Some(Stumble::Grammar));
            return Err(Diagnostic::new("expected only a type")
                .label(declarator.span, "remove this name")
                .into());
        }
        Ok(declarator.ty)
    }

    /// Makes the declarator's name stand for its type.
    pub(crate) fn define_typedef(&mut self, declarator: &Declarator) -> Result<()> {
        let (name, mut ty) = (declarator.name, declarator.ty);
        if let Some(align) = self.alignment(&declarator.attributes)? {
            ty.align = Some(align.value as u32);
        }
        if self.at_program_scope() {
            match ty.kind {
                TypeKind::Record(id) => drop(self.unit.types[id].typedef_name.get_or_insert(name)),
                TypeKind::Enum(id) => drop(self.unit.types[id].typedef_name.get_or_insert(name)),
                _ => {}
            }
        }
        let id = self.unit.types.add(Typedef {
            name,
            ty,
            span: declarator.span,
        });
        self.declare(name, Binding::Typedef(id));
        Ok(())
    }

    fn any_declarator(
        &mut self,
        specifiers: &Specifiers,
        needs_name: bool,
        is_parameter: bool,
    ) -> Result<Declarator> {
        let start = self.pos;
        let mut shape = Shape {
            attributes: specifiers.attributes.clone(),
            ..Shape::default()
        };
        self.shape(&mut shape, needs_name)?;
        shape.attributes.extend(self.attributes()?);
        let span = shape.name.map_or_else(
            || self.span_from(start.saturating_sub(1)),
            |name| name.place(),
        );

        if shape.attributes.len() > limits::ATTRIBUTES {
            let message = format!(
                "this has more than the limit of {} attributes",
                limits::ATTRIBUTES
            );
            return Err(Diagnostic::new(message).label(span, "remove some").into());
        }

        let mut ty = self.apply_type_attributes(specifiers.ty, &shape.attributes)?;
        let mut in_brackets = Qualifiers::NONE;
        while let Some(derivation) = shape.derivations.pop() {
            in_brackets = if let Derivation::Array(_, qualifiers) = derivation {
                qualifiers
            } else {
                Qualifiers::NONE
            };
            ty = self.derive(ty, derivation, span)?;
        }
        if is_parameter && let TypeKind::Array(element, _) = ty.kind {
            ty = Type {
                qualifiers: in_brackets,
                typedef: ty.typedef,
                ..TypeKind::Pointer(element).into()
            };
        }
        Ok(Declarator {
            name: shape.name.map_or(kw::EMPTY, |name| name.text),
            span,
            ty,
            attributes: shape.attributes,
        })
    }

    /// declarator = ("*" qualifier*)* (name | "(" declarator ")")? ("[" .. "]" | "(" parameters ")")*
    fn shape(&mut self, shape: &mut Shape, needs_name: bool) -> Result<()> {
        let mut pointers = Vec::new();
        shape.attributes.extend(self.attributes()?);
        while self.eat(Punct::Star) {
            let mut qualifiers = Qualifiers::NONE;
            loop {
                shape.attributes.extend(self.attributes()?);
                if !self.qualifier(&mut qualifiers)? {
                    break;
                }
            }
            pointers.push(Derivation::Pointer(qualifiers));
        }

        let next = self.peek_at(1);
        let is_attribute = matches!(next.text, kw::ATTRIBUTE_ | kw::ATTRIBUTE__);
        let opens_parameters =
            !needs_name && !is_attribute && (next.is(Punct::RParen) || self.starts_type(&next));
        if !opens_parameters && self.eat(Punct::LParen) {
            self.nested(|parser| parser.shape(shape, needs_name))?;
            self.expect(Punct::RParen)?;
        } else if needs_name || self.at_name() {
            shape.name = Some(self.name()?);
        }

        loop {
            shape.derivations.push(if self.eat(Punct::LBracket) {
                self.nested(Self::dimension)?
            } else if self.eat(Punct::LParen) {
                self.push_scope();
                let parameters = self.nested(Self::parameters);
                self.pop_scope();
                parameters?
            } else {
                break;
            });
        }
        shape.derivations.extend(pointers.into_iter().rev());
        Ok(())
    }

    /// dimension = ("static" | qualifier)* constant? "]"
    fn dimension(&mut self) -> Result<Derivation> {
        let mut qualifiers = Qualifiers::NONE;
        while self.eat_word(kw::STATIC) || self.qualifier(&mut qualifiers)? {}
        let length = if self.at(Punct::RBracket) {
            None
        } else {
            Some(self.extent("the length of an array")?)
        };
        self.expect(Punct::RBracket)?;
        Ok(Derivation::Array(length, qualifiers))
    }

    /// A constant expression that counts something.
    pub(super) fn extent(&mut self, what: &'static str) -> Result<Extent> {
        let expression = self.conditional()?;
        let value = (self.unit.evaluate(expression)).inspect_err(|_| {
            self.stumble
                .set(Some(Stumble::NotConstant(expression, what)))
        })?;
        match value.number {
            Number::Int(count @ 0..) => Ok(Extent {
                value: count as u64,
                varying: value.varies.then_some(expression),
            }),
            number => {
                let error = Diagnostic::new(format!(
                    "{what} must be a whole number that is not negative"
                ));
                Err(error
                    .label(self.unit[expression].span, format!("this is {number}"))
                    .into())
            }
        }
    }

    /// parameters = ("void" | parameter ("," parameter)* ("," "...")?)? ")"
    fn parameters(&mut self) -> Result<Derivation> {
        let mut params: Vec<Param> = Vec::new();
        if self.eat(Punct::RParen) {
            return Ok(Derivation::Function(params, false));
        }
        loop {
            if self.eat(Punct::Ellipsis) {
                self.expect(Punct::RParen)?;
                return Ok(Derivation::Function(params, true));
            }
            if !params.is_empty() && (self.at(Punct::Comma) || self.at(Punct::RParen)) {
                let error =
                    Diagnostic::new(format!("expected a parameter, found {}", self.found()));
                return Err(error
                    .at(&self.unit.tokens[self.pos - 1], "remove this comma")
                    .into());
            }
            let start = self.pos;
            let specifiers = self.specifiers()?;
            let Declarator { name, span, ty, .. } =
                self.any_declarator(&specifiers, false, true)?;
            if params.is_empty()
                && name == kw::EMPTY
                && ty.kind == TypeKind::Void
                && self.eat(Punct::RParen)
            {
                return Ok(Derivation::Function(params, false));
            }
            if name != kw::EMPTY {
                self.declare(name, Binding::Local(u32::MAX, ty));
            }
            params.push(Param {
                name,
                ty,
                span,
                tokens: TokenRange {
                    start,
                    end: self.pos,
                },
            });
            if self.eat(Punct::RParen) {
                return Ok(Derivation::Function(params, false));
            }
            if self.at(Punct::Semi) && self.starts_type(&self.peek_at(1)) {
                return Err(self.unexpected("`,`"));
            }
            if !self.eat(Punct::Comma) {
                let is_last = !matches!(self.peek().kind, TokenKind::Ident);
                return Err(self.missing(
                    "`,` or `)`",
                    if is_last { Punct::RParen } else { Punct::Comma },
                ));
            }
        }
    }

    fn derive(&mut self, base: Type, derivation: Derivation, span: Span) -> Result<Type> {
        let refuse =
            |message: &str, fix: &str| Err(Diagnostic::new(message).label(span, fix).into());
        if self.unit.types.depth(base) >= limits::NESTING {
            return Err(limits::too_deep("types", span));
        }
        if matches!(base.kind, TypeKind::Function(_)) {
            return refuse(
                "OpenCL C has no pointers to functions",
                "call the function by its name",
            );
        }
        Ok(match derivation {
            Derivation::Pointer(qualifiers) => Type {
                qualifiers,
                ..TypeKind::Pointer(self.unit.types.add(base)).into()
            },
            Derivation::Array(length, _) => {
                let size = match self.unit.types.layout(base) {
                    Some(layout) => layout.size,
                    None if matches!(base.kind, TypeKind::Event | TypeKind::Opaque(_)) => 1,
                    None => return Err(self.unit.incomplete(base, "an array's element", span)),
                };
                if length.is_some_and(|length| {
                    length.value.saturating_mul(size.max(1)) > limits::TYPE_BYTES
                }) {
                    return Err(limits::too_large(span));
                }
                Type {
                    qualifiers: base.qualifiers,
                    ..TypeKind::Array(self.unit.types.add(base), length).into()
                }
            }
            Derivation::Function(params, variadic) => {
                TypeKind::Function(self.unit.types.add(Signature {
                    result: base,
                    params,
                    variadic,
                }))
                .into()
            }
        })
    }

    /// `ty` with the length that `init` gives it, if it is an array without one and that is plain.
    pub(crate) fn complete_array(&self, ty: Type, init: ExprId) -> Type {
        let TypeKind::Array(element, None) = ty.kind else {
            return ty;
        };
        let length = self.initialized_length(self.unit.types[element], init);
        Type {
            kind: TypeKind::Array(
                element,
                length.map(|value| Extent {
                    value,
                    varying: None,
                }),
            ),
            ..ty
        }
    }

    fn initialized_length(&self, element: Type, init: ExprId) -> Option<u64> {
        let is_char = |ty: Type| matches!(ty.kind, TypeKind::Scalar(scalar) if scalar.size() == 1);
        let items = match &self.unit[init].kind {
            ExprKind::String(bytes) => return Some(bytes.len() as u64 + 1),
            ExprKind::List(items) => items,
            _ => return None,
        };
        let (mut next, mut length) = (0_u64, 0);
        for item in items {
            // Where braces are left out, one element takes several items.
            let is_whole = match (&self.unit[item.value].kind, element.kind) {
                (ExprKind::String(bytes), _) if is_char(element) => {
                    return Some(bytes.len() as u64 + 1);
                }
                (ExprKind::String(_), TypeKind::Array(inner, _)) => is_char(self.unit.types[inner]),
                (ExprKind::List(_), _)
                | (_, TypeKind::Scalar(_) | TypeKind::Enum(_) | TypeKind::Pointer(_)) => true,
                _ => self
                    .unit
                    .type_of(item.value)
                    .is_ok_and(|ty| ty.kind == element.kind),
            };
            match item.designators.as_slice() {
                [] if is_whole => {}
                [crate::Designator::Index(index)] if is_whole => match self
                    .unit
                    .evaluate(*index)
                    .ok()
                    .filter(|index| !index.varies)?
                    .number
                {
                    Number::Int(index) => next = u32::try_from(index).ok()?.into(),
                    Number::Float(_) => return None,
                },
                _ => return None,
            }
            next += 1;
            length = length.max(next);
        }
        Some(length)
    }
}
