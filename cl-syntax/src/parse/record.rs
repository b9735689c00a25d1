//! Structs and unions, laid out as clang does (C99 6.7.2.1).

use std::collections::HashSet;

use super::Parser;
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Punct, Token};
use crate::model::types::{Extent, Field, Layout, Record, RecordId, Type, TypeKind};
use crate::model::unit::Attribute;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::{Span, limits};

/// A field, before its offset is known.
struct Member {
    field: Field,
    layout: Layout,
    packed: bool,
    aligned: Option<Extent>,
}

impl Parser<'_> {
    /// record = attributes tag? ("{" member* "}" attributes)?, after `struct` or `union`
    ///
    /// Its declaration begins at `start`.
    pub(super) fn record(&mut self, is_union: bool, start: usize) -> Result<Type> {
        let keyword = self.unit.tokens[self.pos - 1];
        let attributes = self.attributes()?;
        let (tag, known) = self.tag()?;
        let span = tag.unwrap_or(keyword).place();
        let id = match known {
            Some(TypeKind::Record(id)) if self.unit.types[id].is_union == is_union => id,
            Some(other) => return Err(self.wrong_tag(other, span)),
            None => {
                let id = self.unit.types.add(Record {
                    is_union,
                    tag: tag.map(|tag| tag.text),
                    span,
                    ..Record::default()
                });
                tag.inspect(|tag| self.declare_tag(tag.text, TypeKind::Record(id)));
                id
            }
        };
        if self.at(Punct::LBrace) {
            let record = &mut self.unit.types[id];
            if record.depth > 0 {
                let first = record.span;
                return Err(self.defined_twice(TypeKind::Record(id), span, first));
            }
            (record.span, record.depth, record.position) = (span, 1, self.pos);
            self.unit.types[id].doc = self.unit.comment_above(self.unit.tokens[start].site);
            if let Err(error) = self.record_body(id, attributes) {
                self.unit.types[id].error = Some((*error).clone());
                return Err(error);
            }
        }
        Ok(TypeKind::Record(id).into())
    }

    /// The tag of a struct, union or enum, and the type that it already names.
    pub(super) fn tag(&mut self) -> Result<(Option<Token>, Option<TypeKind>)> {
        if self.at(Punct::LBrace) {
            return Ok((None, None));
        }
        let tag = self.name()?;
        let declares = self.at(Punct::LBrace) || self.at(Punct::Semi);
        Ok((Some(tag), self.lookup_tag(tag.text, declares)))
    }

    pub(super) fn wrong_tag(&self, known: TypeKind, span: Span) -> Box<Diagnostic> {
        let message = format!(
            "this name is declared as `{}`",
            self.unit.type_name(known.into())
        );
        Diagnostic::new(message)
            .label(span, "use the same keyword here")
            .into()
    }

    pub(super) fn defined_twice(&self, kind: TypeKind, span: Span, first: Span) -> Box<Diagnostic> {
        let message = format!("`{}` is defined twice", self.unit.type_name(kind.into()));
        Diagnostic::new(message)
            .label(span, "rename or remove this one")
            .label(first, "it is first defined here")
            .into()
    }

    fn record_body(&mut self, id: RecordId, mut attributes: Vec<Attribute>) -> Result<()> {
        let packs = &self.unit.packs;
        let pack = packs[..packs.partition_point(|&(from, _)| from <= self.pos)]
            .last()
            .and_then(|&(_, pack)| pack);
        self.expect(Punct::LBrace)?;
        let mut members = Vec::new();
        while !self.eat(Punct::RBrace) {
            if !self.eat(Punct::Semi) && !self.static_assertion()? {
                self.member_declaration(&mut members)?;
            }
        }
        attributes.extend(self.attributes()?);
        let aligned = self.alignment(&attributes)?;
        self.check_members(&members)?;

        let depth = 1 + members
            .iter()
            .map(|member| self.unit.types.depth(member.field.ty))
            .max()
            .unwrap_or(0);
        let record = &mut self.unit.types[id];
        if depth > limits::NESTING {
            return Err(limits::too_deep("types", record.span));
        }
        (record.depth, record.packed) = (depth, is_packed(&attributes));
        lay_out(record, members, aligned, pack)
    }

    /// member = specifiers (declarator ("," declarator)*)? ";"
    fn member_declaration(&mut self, members: &mut Vec<Member>) -> Result<()> {
        let start = self.pos;
        let specifiers = self.specifiers()?;
        if self.eat(Punct::Semi) {
            if let TypeKind::Record(id) = specifiers.ty.kind
                && self.unit.types[id].tag.is_none()
                && specifiers.ty.typedef.is_none()
            {
                members.push(self.member(
                    None,
                    specifiers.ty,
                    self.unit.types[id].span,
                    &specifiers.attributes,
                    start,
                )?);
            }
            return Ok(());
        }
        loop {
            let declarator = if self.at(Punct::Colon) {
                None
            } else {
                Some(self.declarator(&specifiers)?)
            };
            let Some(declarator) = declarator.filter(|_| !self.at(Punct::Colon)) else {
                return Err(Diagnostic::new("OpenCL C has no bit-fields")
                    .at(&self.peek(), "use a whole integer, and masks")
                    .into());
            };
            members.push(self.member(
                Some(declarator.name),
                declarator.ty,
                declarator.span,
                &declarator.attributes,
                start,
            )?);
            // clang forgives a missing `;` after the last member.
            if self.at(Punct::RBrace) {
                return Ok(());
            }
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semi).map(drop);
            }
        }
    }

    fn member(
        &mut self,
        name: Option<Symbol>,
        ty: Type,
        span: Span,
        attributes: &[Attribute],
        start: usize,
    ) -> Result<Member> {
        let types = &self.unit.types;
        let layout = match ty.kind {
            TypeKind::Array(element, None) => types
                .layout(types[element])
                .map(|layout| Layout { size: 0, ..layout }),
            _ => types.layout(ty),
        };
        let layout = layout.ok_or_else(|| self.unit.incomplete(ty, "a member", span))?;
        let doc = self.unit.comment_near(self.unit.tokens[start].site, span);
        let field = Field {
            name,
            ty,
            offset: 0,
            span,
            doc,
        };
        Ok(Member {
            field,
            layout,
            packed: is_packed(attributes),
            aligned: self.alignment(attributes)?,
        })
    }

    /// Refuses two members of one name, and an array without a length that is not last.
    fn check_members(&self, members: &[Member]) -> Result<()> {
        let is_flexible =
            |member: &&Member| matches!(member.field.ty.kind, TypeKind::Array(_, None));
        if let Some(member) = members.iter().rev().skip(1).find(is_flexible) {
            let error = Diagnostic::new("only the last member may be an array without a length");
            return Err(error.label(member.field.span, "give it a length").into());
        }
        let mut names = HashSet::new();
        let mut fields: Vec<&Field> = members.iter().rev().map(|member| &member.field).collect();
        while let Some(field) = fields.pop() {
            match (field.name, field.ty.kind) {
                (None, TypeKind::Record(inner)) => {
                    fields.extend(self.unit.types[inner].fields.iter().rev())
                }
                (Some(name), _) if !names.insert(name) => {
                    let error = Diagnostic::new(format!(
                        "there are two members called `{}`",
                        &self.unit[name]
                    ));
                    return Err(error.label(field.span, "rename this one").into());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Takes a `_Static_assert(..);`, which is the driver's to check.
    pub(crate) fn static_assertion(&mut self) -> Result<bool> {
        if !self.eat_word(kw::STATIC_ASSERT) {
            return Ok(false);
        }
        self.skip_brackets(Punct::LParen, Punct::RParen)?;
        self.expect(Punct::Semi).map(|_| true)
    }
}

pub(super) fn is_packed(attributes: &[Attribute]) -> bool {
    attributes
        .iter()
        .any(|attribute| attribute.name == kw::PACKED)
}

/// Places the members. `packed` yields to a member's own `aligned`, and both to `#pragma pack`.
fn lay_out(
    record: &mut Record,
    members: Vec<Member>,
    aligned: Option<Extent>,
    pack: Option<u64>,
) -> Result<()> {
    let varies = |aligned: Option<Extent>| aligned.is_some_and(|aligned| aligned.varying.is_some());
    let mut layout = Layout {
        size: 0,
        align: aligned.map_or(1, |aligned| aligned.value),
        varies: varies(aligned),
    };
    for mut member in members {
        let natural = if record.packed || member.packed {
            1
        } else {
            member.layout.align
        };
        let align = natural
            .max(member.aligned.map_or(1, |aligned| aligned.value))
            .min(pack.unwrap_or(u64::MAX));
        if !record.is_union {
            member.field.offset = layout.size.next_multiple_of(align);
        }
        layout.size = layout.size.max(member.field.offset + member.layout.size);
        layout.align = layout.align.max(align);
        layout.varies |= member.layout.varies || varies(member.aligned);
        if layout.size > limits::TYPE_BYTES {
            return Err(limits::too_large(record.span));
        }
        record.fields.push(member.field);
    }
    layout.size = layout.size.next_multiple_of(layout.align);
    record.layout = Some(layout);
    Ok(())
}
