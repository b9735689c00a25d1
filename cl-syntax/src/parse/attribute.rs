//! `__attribute__((..))`, and the attributes that change a type.

use super::Parser;
use crate::lex::symbol::kw;
use crate::lex::token::{Punct, TokenKind, TokenRange};
use crate::model::types::{Extent, Scalar, Type, TypeKind};
use crate::model::unit::Attribute;
use crate::source::diagnostic::{Diagnostic, Result};

/// What `aligned` means without a number, in clang.
const DEFAULT_ALIGNMENT: u64 = 16;

/// The largest alignment that Rust can express.
const MAX_ALIGNMENT: u64 = 1 << 29;

impl Parser<'_> {
    /// attributes = ("__attribute__" "((" attribute,* "))" | "_Alignas" "(" .. ")" | "__asm__" "(" .. ")")*
    pub(crate) fn attributes(&mut self) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        loop {
            let keyword = self.peek();
            let name = match keyword.text {
                kw::ATTRIBUTE_ | kw::ATTRIBUTE__ => None,
                kw::ALIGNAS => Some(kw::ALIGNED),
                kw::ASM_ | kw::ASM__ => Some(kw::ASM),
                _ => return Ok(attributes),
            };
            self.pos += 1;
            match name {
                Some(name) => {
                    let arguments = self.skip_brackets(Punct::LParen, Punct::RParen)?;
                    attributes.push(Attribute {
                        name,
                        span: keyword.place(),
                        arguments,
                    });
                }
                None => self.attribute_list(&mut attributes)?,
            }
        }
    }

    fn attribute_list(&mut self, attributes: &mut Vec<Attribute>) -> Result<()> {
        self.expect(Punct::LParen)?;
        self.expect(Punct::LParen)?;
        loop {
            if self.peek().kind == TokenKind::Ident {
                let word = self.bump();
                let name = self.unit[word.text].trim_matches('_').to_owned();
                let mut arguments = TokenRange {
                    start: self.pos,
                    end: self.pos,
                };
                if self.at(Punct::LParen) {
                    arguments = self.skip_brackets(Punct::LParen, Punct::RParen)?;
                }
                attributes.push(Attribute {
                    name: self.unit.symbols.intern(&name),
                    span: word.place(),
                    arguments,
                });
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::RParen)?;
        self.expect(Punct::RParen).map(drop)
    }

    /// The strictest alignment that `attributes` ask for.
    pub(crate) fn alignment(&mut self, attributes: &[Attribute]) -> Result<Option<Extent>> {
        let mut strictest: Option<Extent> = None;
        for attribute in attributes
            .iter()
            .filter(|attribute| attribute.name == kw::ALIGNED)
        {
            let align = self.within(attribute.arguments, |parser| {
                let value = if parser.at_declaration() {
                    let ty = parser.type_name()?;
                    parser
                        .unit
                        .types
                        .layout(ty)
                        .map_or(0, |layout| layout.align)
                } else if parser.peek().kind == TokenKind::End {
                    DEFAULT_ALIGNMENT
                } else {
                    return parser.extent("an alignment");
                };
                Ok(Extent {
                    value,
                    varying: None,
                })
            })?;
            if !align.value.is_power_of_two() || align.value > MAX_ALIGNMENT {
                let error = Diagnostic::new(format!(
                    "an alignment must be a power of two up to 2^29, not {}",
                    align.value
                ));
                return Err(error
                    .label(attribute.span, "use 4, 8, 16 or the like")
                    .into());
            }
            strictest = strictest
                .filter(|own| own.value >= align.value)
                .or(Some(align));
        }
        Ok(strictest)
    }

    /// `reqd_work_group_size(x, y, z)`
    pub(crate) fn work_group_size(&mut self, attribute: &Attribute) -> Result<[Extent; 3]> {
        let sides = self.within(attribute.arguments, |parser| {
            let mut sides = Vec::new();
            while parser.peek().kind != TokenKind::End
                && (sides.is_empty() || parser.eat(Punct::Comma))
            {
                sides.push(parser.extent("the size of a work-group")?);
            }
            Ok(sides)
        })?;
        let sides = <[Extent; 3]>::try_from(sides)
            .ok()
            .filter(|sides| sides.iter().all(|side| side.value > 0));
        let error = Diagnostic::new("`reqd_work_group_size` takes three sizes above zero");
        sides.ok_or_else(|| {
            error
                .label(attribute.span, "write 1 for a dimension that is not used")
                .into()
        })
    }

    /// `ty` as the attributes change it. One whose change we cannot follow is an error.
    pub(super) fn apply_type_attributes(
        &mut self,
        mut ty: Type,
        attributes: &[Attribute],
    ) -> Result<Type> {
        for attribute in attributes {
            let name = &self.unit[attribute.name];
            if name == "ext_vector_type" {
                let lanes = self.within(attribute.arguments, |parser| {
                    parser.extent("the length of a vector")
                })?;
                if let (TypeKind::Scalar(scalar), 2 | 3 | 4 | 8 | 16, None) =
                    (ty.kind, lanes.value, lanes.varying)
                    && Scalar::ELEMENTS.contains(&scalar)
                {
                    ty = Type {
                        qualifiers: ty.qualifiers,
                        ..TypeKind::Vector(scalar, lanes.value as u8).into()
                    };
                    continue;
                }
            } else if !matches!(
                name,
                "vector_size" | "mode" | "address_space" | "matrix_type"
            ) && !name.starts_with("opencl_")
                || name == "opencl_unroll_hint"
            {
                continue;
            }
            let error = Diagnostic::new(format!(
                "`{}` makes a type that OpenCL C does not have",
                &self.unit[attribute.name]
            ));
            return Err(error
                .label(attribute.span, "use one of the language's own types")
                .into());
        }
        Ok(ty)
    }
}
