//! Declaration specifiers: the storage class, qualifiers and type that start a declaration.

use super::scope::OPAQUE_TYPES;
use super::{Parser, Stumble};
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Punct, Token, TokenKind};
use crate::model::expr::Binding;
use crate::model::types::{Access, AddressSpace, Qualifiers, Scalar, Type, TypeKind};
use crate::model::unit::Attribute;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::options::Std;
use crate::source::suggest;

/// What a declaration says before its first declarator.
#[derive(Clone, Debug)]
pub(crate) struct Specifiers {
    pub(crate) ty: Type,
    pub(crate) storage: Option<Storage>,
    pub(crate) is_kernel: bool,
    pub(crate) attributes: Vec<Attribute>,
}

/// A storage class. `register` is `Auto`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    Typedef,
    Extern,
    Static,
    Auto,
}

/// The type specifiers that have been read.
#[derive(Default)]
struct Words {
    base: Option<Type>,
    /// Whether `base` is written `char` or `int`, which other words may modify.
    is_modifiable: bool,
    signed: Option<bool>,
    length: Option<Scalar>,
    is_pipe: bool,
}

impl Words {
    fn is_empty(&self) -> bool {
        self.base.is_none() && self.signed.is_none() && self.length.is_none()
    }

    /// The type that the words make together, if C allows the combination.
    fn combine(&self) -> Option<Type> {
        use Scalar::*;
        let modified = self.signed.is_some() || self.length.is_some();
        let scalar = match (self.base.map(|base| base.kind), self.length) {
            _ if !modified => return self.base,
            (Some(_), _) if !self.is_modifiable => return None,
            (Some(TypeKind::Scalar(Char)), None) => Char,
            (Some(TypeKind::Scalar(Char)), Some(_)) => return None,
            (_, length) => length.unwrap_or(Int),
        };
        let scalar = if self.signed == Some(false) {
            scalar.unsigned()
        } else {
            scalar
        };
        Some(Type {
            signed_char: scalar == Char,
            ..scalar.into()
        })
    }
}

impl Parser<'_> {
    /// Whether a declaration or a type name starts here.
    pub(crate) fn at_declaration(&self) -> bool {
        self.starts_type(&self.peek())
    }

    pub(super) fn starts_type(&self, token: &Token) -> bool {
        matches!(token.kind, TokenKind::Ident)
            && match token.text {
                word if word.0 >= kw::TYPEDEF.0 && word.0 <= kw::ATTRIBUTE__.0 => true,
                kw::GENERIC | kw::PIPE if self.unit.std >= Std::Cl20 => true,
                name => matches!(
                    self.lookup(name),
                    Some(Binding::Typedef(_) | Binding::BuiltinType(_))
                ),
            }
    }

    /// specifiers = (storage | qualifier | type-specifier | "kernel" | "inline" | attribute)+
    pub(crate) fn specifiers(&mut self) -> Result<Specifiers> {
        let start = self.pos;
        let mut specifiers = Specifiers {
            ty: TypeKind::Void.into(),
            storage: None,
            is_kernel: false,
            attributes: Vec::new(),
        };
        let (mut words, mut qualifiers) = (Words::default(), Qualifiers::NONE);
        while matches!(self.peek().kind, TokenKind::Ident) {
            if self.qualifier(&mut qualifiers)? {
                continue;
            }
            match self.peek().text {
                kw::TYPEDEF => specifiers.storage = Some(Storage::Typedef),
                kw::EXTERN => specifiers.storage = Some(Storage::Extern),
                kw::STATIC => specifiers.storage = Some(Storage::Static),
                kw::AUTO | kw::REGISTER => specifiers.storage = Some(Storage::Auto),
                kw::KERNEL | kw::KERNEL_ => specifiers.is_kernel = true,
                kw::INLINE | kw::INLINE_ | kw::INLINE__ | kw::NORETURN | kw::EXTENSION => {}
                kw::PIPE if self.unit.std >= Std::Cl20 => words.is_pipe = true,
                kw::ATTRIBUTE_ | kw::ATTRIBUTE__ | kw::ALIGNAS => {
                    specifiers.attributes.extend(self.attributes()?);
                    continue;
                }
                _ if self.type_specifier(&mut words, start)? => continue,
                _ => break,
            }
            self.pos += 1;
        }
        if words.is_empty() {
            return Err(self.missing_type());
        }
        let ty = words
            .combine()
            .ok_or_else(|| self.conflicting_types(start))?;
        if words.is_pipe && matches!(ty.kind, TypeKind::Pipe(_) | TypeKind::Function(_)) {
            return Err(self.conflicting_types(start));
        }
        specifiers.ty = if words.is_pipe {
            TypeKind::Pipe(self.unit.types.add(ty)).into()
        } else {
            ty
        };
        if qualifiers
            .space
            .zip(specifiers.ty.qualifiers.space)
            .is_some_and(|(new, old)| new != old)
        {
            return Err(self.two_address_spaces(&self.unit.tokens[start]));
        }
        specifiers.ty = self.qualify(specifiers.ty, qualifiers);
        Ok(specifiers)
    }

    /// Takes one qualifier, if that is what comes next.
    pub(super) fn qualifier(&mut self, qualifiers: &mut Qualifiers) -> Result<bool> {
        let token = self.peek();
        let before = qualifiers.space;
        match token.text {
            kw::CONST | kw::CONST_ | kw::CONST__ => qualifiers.is_const = true,
            kw::VOLATILE | kw::VOLATILE_ | kw::VOLATILE__ => qualifiers.is_volatile = true,
            kw::RESTRICT | kw::RESTRICT_ | kw::RESTRICT__ => qualifiers.is_restrict = true,
            kw::GLOBAL | kw::GLOBAL_ => qualifiers.space = Some(AddressSpace::Global),
            kw::LOCAL | kw::LOCAL_ => qualifiers.space = Some(AddressSpace::Local),
            kw::CONSTANT | kw::CONSTANT_ => qualifiers.space = Some(AddressSpace::Constant),
            kw::PRIVATE | kw::PRIVATE_ => qualifiers.space = Some(AddressSpace::Private),
            kw::GENERIC | kw::GENERIC_ if self.unit.std >= Std::Cl20 => {
                qualifiers.space = Some(AddressSpace::Generic)
            }
            kw::READ_ONLY | kw::READ_ONLY_ => qualifiers.access = Some(Access::ReadOnly),
            kw::WRITE_ONLY | kw::WRITE_ONLY_ => qualifiers.access = Some(Access::WriteOnly),
            kw::READ_WRITE | kw::READ_WRITE_ => qualifiers.access = Some(Access::ReadWrite),
            _ => return Ok(false),
        }
        if before.is_some() && before != qualifiers.space {
            return Err(self.two_address_spaces(&token));
        }
        self.pos += 1;
        Ok(true)
    }

    /// `ty` with more qualifiers. Those of an array go to its elements as well.
    pub(super) fn qualify(&mut self, mut ty: Type, more: Qualifiers) -> Type {
        if let TypeKind::Array(element, length) = ty.kind
            && more != Qualifiers::NONE
        {
            let element = self.qualify(self.unit.types[element], more);
            ty.kind = TypeKind::Array(self.unit.types.add(element), length);
        }
        let own = &mut ty.qualifiers;
        own.is_const |= more.is_const;
        own.is_volatile |= more.is_volatile;
        own.is_restrict |= more.is_restrict;
        own.space = more.space.or(own.space);
        own.access = more.access.or(own.access);
        ty
    }

    /// Takes one type specifier, if that is what comes next, in a declaration that began at `start`.
    fn type_specifier(&mut self, words: &mut Words, start: usize) -> Result<bool> {
        let token = self.peek();
        if !token.text.is_reserved() {
            let base = match self.lookup(token.text) {
                _ if !words.is_empty() => return Ok(false),
                Some(Binding::Typedef(id)) => Type {
                    typedef: Some(id),
                    ..self.unit.types[id].ty
                },
                Some(Binding::BuiltinType(kind)) => kind.into(),
                _ => return Ok(false),
            };
            self.pos += 1;
            words.base = Some(base);
            return Ok(true);
        }
        if !self.starts_type(&token) || token.text == kw::GENERIC_ {
            return Ok(false);
        }
        let is_modifier = matches!(
            token.text,
            kw::SIGNED | kw::SIGNED_ | kw::SIGNED__ | kw::UNSIGNED | kw::SHORT | kw::LONG
        );
        if !is_modifier && let Some(base) = words.base {
            let follows_definition = matches!(base.kind, TypeKind::Record(_) | TypeKind::Enum(_))
                && base.typedef.is_none();
            return Err(if follows_definition {
                self.missing_semicolon(start)
            } else {
                self.conflicting_types(start)
            });
        }
        self.pos += 1;
        match token.text {
            kw::LONG if words.length == Some(Scalar::Long) => {
                return Err(Diagnostic::new("`long long` is reserved in OpenCL C")
                    .at(&token, "`long` has 64 bits")
                    .into());
            }
            kw::SHORT | kw::LONG if words.length.is_some() => {
                return Err(self.conflicting_types(start));
            }
            kw::SHORT => words.length = Some(Scalar::Short),
            kw::LONG => words.length = Some(Scalar::Long),
            _ if is_modifier => words.signed = Some(token.text != kw::UNSIGNED),
            _ => {
                words.is_modifiable = matches!(token.text, kw::CHAR | kw::INT);
                words.base = Some(self.keyword_type(token.text, start)?);
            }
        }
        Ok(true)
    }

    /// The type that starts with the keyword just taken.
    fn keyword_type(&mut self, keyword: Symbol, start: usize) -> Result<Type> {
        Ok(match keyword {
            kw::VOID => TypeKind::Void.into(),
            kw::BOOL | kw::BOOL_ => Scalar::Bool.into(),
            kw::CHAR => Scalar::Char.into(),
            kw::INT => Scalar::Int.into(),
            kw::HALF => Scalar::Half.into(),
            kw::FLOAT => Scalar::Float.into(),
            kw::DOUBLE => Scalar::Double.into(),
            kw::STRUCT | kw::UNION => {
                self.nested(|parser| parser.record(keyword == kw::UNION, start))?
            }
            kw::ENUM => self.nested(|parser| parser.enumeration(start))?,
            kw::TYPEOF_ | kw::TYPEOF__ => self.nested(Self::type_of)?,
            _ => {
                self.pos -= 1;
                return Err(self.unsupported("a type of OpenCL C"));
            }
        })
    }

    /// type-of = "(" (type-name | expression) ")"
    fn type_of(&mut self) -> Result<Type> {
        self.expect(Punct::LParen)?;
        let ty = if self.at_declaration() {
            self.type_name()?
        } else {
            let operand = self.expression()?;
            self.unit.type_of(operand)?
        };
        self.expect(Punct::RParen)?;
        Ok(ty)
    }

    fn conflicting_types(&self, start: usize) -> Box<Diagnostic> {
        // Some compilers have `long double`, and clang only warns of `short short`.
        let mut read = self.unit.tokens[start..self.pos].iter();
        if !read.any(|token| matches!(token.text, kw::LONG | kw::SHORT)) {
            self.stumble.set(Some(Stumble::Grammar));
        }
        Diagnostic::new("these words do not make one type")
            .label(self.span_from(start), "keep one type")
            .into()
    }

    fn missing_semicolon(&self, start: usize) -> Box<Diagnostic> {
        match self.unit.tokens[start..self.pos]
            .iter()
            .rfind(|token| token.is(Punct::RBrace))
        {
            Some(brace) => Diagnostic::new("expected `;` after the definition of a type")
                .at(brace, "add `;` after this")
                .into(),
            None => self.conflicting_types(start),
        }
    }

    fn missing_type(&self) -> Box<Diagnostic> {
        let token = self.peek();
        if !self.at_name() {
            return self.unsupported("a type");
        }
        if let Some(&index) = self.unit.scope.broken.get(token.text) {
            return self.unit.skipped[index].error.clone().into();
        }
        let name = &self.unit[token.text];
        if matches!(self.peek_at(1).kind, TokenKind::Punct(Punct::LParen))
            && self.unit.tokens[self.pos.saturating_sub(1)]
                .text
                .is_kernel()
        {
            return Diagnostic::new(format!("kernel `{name}` has no result type"))
                .at(&token, "write `void` before this")
                .into();
        }
        // Without a declarator after it, older compilers read `const x = 1` as an `int`.
        let next = self.peek_at(1);
        let is_followed = next.is(Punct::Star) || next.kind == TokenKind::Ident;
        if is_followed && self.lookup(token.text).is_none() {
            self.stumble.set(Some(Stumble::UnknownType(token.text)));
        }
        Diagnostic::new(format!("unknown type `{name}`"))
            .at(&token, self.type_advice(&token))
            .into()
    }

    fn type_advice(&self, token: &Token) -> String {
        let name = &self.unit[token.text];
        if let Some(kind) = self.lookup_tag(token.text, false) {
            return format!(
                "write `{}`, or give it a `typedef`",
                self.unit.type_name(kind.into())
            );
        }
        if matches!(name, "pipe" | "generic" | "__generic")
            || name.starts_with("atomic_")
            || OPAQUE_TYPES.contains(&name)
        {
            return "this needs the option `std = \"CL2.0\"`".into();
        }
        if let Some(own) = suggest::foreign_type(name) {
            return format!("OpenCL C calls this `{own}`");
        }
        let vectors = Scalar::ELEMENTS.map(|scalar| {
            format!(
                "{}{}",
                scalar.name(),
                name.trim_start_matches(|c: char| !c.is_ascii_digit())
            )
        });
        let keywords = [
            "kernel",
            "__kernel",
            "global",
            "__global",
            "local",
            "__local",
            "constant",
            "__constant",
            "const",
            "unsigned",
            "void",
            "struct",
            "sampler_t",
            "image2d_t",
            "image3d_t",
            "read_only",
            "write_only",
        ];
        let typedefs = self
            .unit
            .types
            .typedefs
            .iter()
            .rev()
            .take(500)
            .map(|typedef| &self.unit[typedef.name]);
        let exists = |name: &&str| {
            self.unit
                .symbols
                .get(name)
                .is_some_and(|word| word.is_reserved() || self.lookup(word).is_some())
        };
        match suggest::closest(
            name,
            typedefs
                .chain(vectors.iter().map(String::as_str))
                .chain(keywords)
                .filter(exists),
        ) {
            Some(close) => format!("did you mean `{close}`?"),
            None => format!("declare it above, or set it with `define({name} = \"..\")`"),
        }
    }

    fn two_address_spaces(&self, token: &Token) -> Box<Diagnostic> {
        self.stumble.set(Some(Stumble::Grammar));
        Diagnostic::new("this type has two address spaces")
            .at(token, "keep one")
            .into()
    }
}
