//! Enums, and the integers that clang stores them in (C99 6.7.2.2).

use super::Parser;
use super::record::is_packed;
use crate::lex::symbol::kw;
use crate::lex::token::{Punct, TokenRange};
use crate::model::constant::{Enumerator, Portability};
use crate::model::expr::{Binding, Number};
use crate::model::types::{Enum, EnumId, Scalar, Type, TypeKind};
use crate::model::unit::Attribute;
use crate::source::diagnostic::{Diagnostic, Result};

impl Parser<'_> {
    /// enumeration = attributes tag? ("{" enumerator,* "}" attributes)?, after `enum`
    ///
    /// Its declaration begins at `start`.
    pub(super) fn enumeration(&mut self, start: usize) -> Result<Type> {
        let keyword = self.unit.tokens[self.pos - 1];
        let attributes = self.attributes()?;
        let (tag, known) = self.tag()?;
        let span = tag.unwrap_or(keyword).place();
        let id = match known {
            Some(TypeKind::Enum(id)) => id,
            Some(other) => return Err(self.wrong_tag(other, span)),
            None => {
                let id = self.unit.types.add(Enum {
                    tag: tag.map(|tag| tag.text),
                    span,
                    ..Enum::default()
                });
                tag.inspect(|tag| self.declare_tag(tag.text, TypeKind::Enum(id)));
                id
            }
        };
        if self.eat(Punct::LBrace) {
            if !self.unit.types[id].enumerators.is_empty() {
                return Err(self.defined_twice(TypeKind::Enum(id), span, self.unit.types[id].span));
            }
            (self.unit.types[id].span, self.unit.types[id].position) = (span, self.pos - 1);
            self.unit.types[id].doc = self.unit.comment_above(self.unit.tokens[start].site);
            if let Err(error) = self.enumeration_body(id, attributes) {
                self.unit.types[id].error = Some((*error).clone());
                return Err(error);
            }
        }
        Ok(TypeKind::Enum(id).into())
    }

    fn enumeration_body(&mut self, owner: EnumId, mut attributes: Vec<Attribute>) -> Result<()> {
        let (mut value, mut ty, mut varies) = (-1, Scalar::Int, false);
        let (mut least, mut most) = (0, 0);
        loop {
            let start = self.pos;
            let name = self.name()?;
            self.attributes()?;
            value += 1;
            if self.eat(Punct::Eq) {
                let expression = self.conditional()?;
                let given = self.unit.evaluate(expression)?;
                let Number::Int(number) = given.number else {
                    let error = Diagnostic::new("an enumerator's value must be an integer");
                    return Err(error
                        .label(
                            self.unit[expression].span,
                            format!("this is {}", given.number),
                        )
                        .into());
                };
                (value, ty, varies) = (number, given.ty, given.varies);
            }
            ty = [Scalar::Int, ty, Scalar::Long]
                .into_iter()
                .find(|ty| ty.wrap(value) == value)
                .unwrap_or(Scalar::Ulong);
            (least, most) = (least.min(value), most.max(value));

            let (span, doc) = (name.place(), self.unit.comment_near(name.site, name.site));
            let id = self.unit.types.add(Enumerator {
                name: name.text,
                value,
                ty,
                varies,
                owner,
                span,
                doc,
                tokens: TokenRange {
                    start,
                    end: self.pos + 1,
                },
                portability: Portability::Varying,
            });
            self.unit.types[owner].enumerators.push(id);
            self.declare(name.text, Binding::Enumerator(id));
            if !self.eat(Punct::Comma) && !self.at(Punct::RBrace) {
                return Err(self.missing("`,` or `}`", Punct::Comma));
            }
            if self.eat(Punct::RBrace) {
                break;
            }
        }

        attributes.extend(self.attributes()?);
        if let Some(aligned) = attributes
            .iter()
            .find(|attribute| attribute.name == kw::ALIGNED)
        {
            return Err(Diagnostic::new("an enum cannot be `aligned`")
                .label(aligned.span, "align the member that holds it")
                .into());
        }
        let sizes = [Scalar::Char, Scalar::Short, Scalar::Int, Scalar::Long]
            .into_iter()
            .skip(if is_packed(&attributes) { 0 } else { 2 });
        let mut candidates = sizes.map(|signed| if least < 0 { signed } else { signed.unsigned() });
        let Some(repr) =
            candidates.find(|repr| repr.wrap(least) == least && repr.wrap(most) == most)
        else {
            let error = Diagnostic::new("no integer holds all the values of this enum");
            return Err(error
                .label(self.unit.types[owner].span, "keep them within 64 bits")
                .into());
        };
        self.unit.types[owner].repr = Some(repr);
        for id in self.unit.types[owner].enumerators.clone() {
            let enumerator = &mut self.unit.types[id];
            if enumerator.ty != Scalar::Int {
                enumerator.ty = repr;
            }
            if self.at_program_scope() {
                self.unit.enumerators.push(id);
            }
        }
        Ok(())
    }
}
