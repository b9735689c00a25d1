//! Writes types as OpenCL C.

use crate::lex::symbol::Symbol;
use crate::model::types::{Type, TypeKind};
use crate::model::unit::Unit;
use crate::source::Span;
use crate::source::diagnostic::Diagnostic;

impl Unit {
    /// `ty` without typedefs, but for those that give a struct or enum its only name.
    pub fn type_name(&self, ty: Type) -> String {
        self.declaration(ty, "")
    }

    /// The declaration of `name` as a `ty`.
    pub(crate) fn declaration(&self, ty: Type, name: &str) -> String {
        let mut words = Vec::new();
        let qualifiers = ty.qualifiers;
        words.extend(qualifiers.space.map(|space| space.name()));
        words.extend(qualifiers.access.map(|access| access.name()));
        let flags = [
            (qualifiers.is_const, "const"),
            (qualifiers.is_volatile, "volatile"),
            (qualifiers.is_restrict, "restrict"),
        ];
        words.extend(
            flags
                .into_iter()
                .filter_map(|(is_set, word)| is_set.then_some(word)),
        );
        let join = |words: &[&str]| {
            words
                .iter()
                .copied()
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>()
                .join(" ")
        };

        let base = match ty.kind {
            TypeKind::Pointer(pointee) => {
                words.push(name);
                let is_array = matches!(self.types[pointee].kind, TypeKind::Array(..));
                let inner = if is_array {
                    format!("(*{})", join(&words))
                } else {
                    format!("*{}", join(&words))
                };
                return self.declaration(self.types[pointee], &inner);
            }
            TypeKind::Array(element, length) => {
                let length = length
                    .map(|length| length.value.to_string())
                    .unwrap_or_default();
                return self.declaration(self.types[element], &format!("{name}[{length}]"));
            }
            TypeKind::Function(signature) => {
                return self.declaration(self.types[signature].result, &format!("{name}(..)"));
            }
            TypeKind::Void => "void".into(),
            TypeKind::Scalar(_) if ty.signed_char => "signed char".into(),
            TypeKind::Scalar(scalar) => scalar.name().into(),
            TypeKind::Vector(scalar, lanes) => format!("{}{lanes}", scalar.name()),
            TypeKind::Record(id) => {
                let record = &self.types[id];
                self.tagged(
                    if record.is_union { "union" } else { "struct" },
                    record.tag,
                    record.typedef_name,
                )
            }
            TypeKind::Enum(id) => {
                self.tagged("enum", self.types[id].tag, self.types[id].typedef_name)
            }
            TypeKind::Image(image) => image.name().into(),
            TypeKind::Sampler => "sampler_t".into(),
            TypeKind::Pipe(element) => format!("pipe {}", self.type_name(self.types[element])),
            TypeKind::Atomic(scalar) => format!("atomic_{}", scalar.name()),
            TypeKind::Event => "event_t".into(),
            TypeKind::Opaque(name) => self[name].into(),
        };
        words.extend([&base, name]);
        join(&words)
    }

    fn tagged(&self, keyword: &str, tag: Option<Symbol>, typedef_name: Option<Symbol>) -> String {
        match (tag, typedef_name) {
            (Some(tag), _) => format!("{keyword} {}", &self[tag]),
            (None, Some(name)) => self[name].into(),
            (None, None) => format!("{keyword} {{ .. }}"),
        }
    }

    /// The error for `what`, at `span`, having a type without a layout: its cause, if one is known.
    pub(crate) fn incomplete(&self, ty: Type, what: &str, span: Span) -> Box<Diagnostic> {
        let (cause, fix) = match self.types.innermost(ty).kind {
            TypeKind::Record(id) => (self.types[id].error.clone(), "define it above"),
            TypeKind::Enum(id) => (self.types[id].error.clone(), "define it above"),
            _ => (None, "use a type that has one"),
        };
        let name = self.type_name(ty.kind.into());
        cause
            .unwrap_or_else(|| {
                Diagnostic::new(format!("{what} needs a size, but `{name}` has none"))
                    .label(span, fix)
            })
            .into()
    }
}
