//! Turns C names into Rust names, and keeps them apart.
//!
//! Whoever claims a name first has it, and later claims take trailing underscores. So callers
//! claim C's names before ours.

use std::collections::HashSet;

use proc_macro2::{Ident, Span};

/// The keywords of every edition, which `r#` makes usable.
const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// The names in use in one scope.
#[derive(Clone, Default)]
pub struct Namespace(HashSet<String>);

impl Namespace {
    pub fn reserving<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Self {
        Self(names.into_iter().map(Into::into).collect())
    }

    /// The scope of a function's parameters, which cannot be named for the prelude's variants or
    /// for the one static that we generate.
    pub fn for_bindings() -> Self {
        Self::reserving(["Some", "None", "Ok", "Err", "__TABLE"])
    }

    pub fn reserve(&mut self, name: &Ident) {
        self.0.insert(bare(name));
    }

    /// The first free name of `name`, `name_`, `name__` and so on.
    pub fn claim(&mut self, name: &str) -> Ident {
        let mut name = legal(name);
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        ident(&name)
    }

    /// Claims a name for each of `names`. Those that need no change go first, so that `self_`
    /// keeps its name when there is a `self` before it.
    pub fn claim_all<S: AsRef<str>>(&mut self, names: &[S]) -> Vec<Ident> {
        self.claim_ranked(names, |_| true)
    }

    /// Like [`claim_all`](Self::claim_all), but only the `preferred` indices may go first.
    pub fn claim_ranked<S: AsRef<str>>(
        &mut self,
        names: &[S],
        preferred: impl Fn(usize) -> bool,
    ) -> Vec<Ident> {
        let names = || names.iter().map(AsRef::as_ref);
        let unchanged = |(index, name): (usize, &str)| {
            (preferred(index) && legal(name) == name && self.0.insert(name.into()))
                .then(|| ident(name))
        };
        let first: Vec<_> = names().enumerate().map(unchanged).collect();
        names()
            .zip(first)
            .map(|(name, ident)| ident.unwrap_or_else(|| self.claim(name)))
            .collect()
    }
}

/// `kern_gradient2D` is `KernGradient2D`.
pub fn upper_camel(name: &str) -> String {
    let mut camel = String::new();
    for word in name.split('_') {
        let mut letters = word.chars();
        camel.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        camel.extend(letters);
    }
    camel
}

/// A name without its `r#`.
pub fn bare(name: &Ident) -> String {
    let name = name.to_string();
    name.strip_prefix("r#").map(str::to_owned).unwrap_or(name)
}

/// `name` with `_` for what Rust does not allow, such as the `$` of C.
fn legal(name: &str) -> String {
    let allowed =
        |c: char| c.is_ascii_alphanumeric() || (!c.is_ascii() && unicode_ident::is_xid_continue(c));
    let mut name: String = name
        .chars()
        .map(|c| if allowed(c) { c } else { '_' })
        .collect();
    if !name.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) {
        name.insert(0, '_');
    }
    if matches!(name.as_str(), "self" | "Self" | "super" | "crate" | "_") {
        name.push('_');
    }
    name
}

/// The span is the macro's, so that lints on naming style pass over C's names.
fn ident(name: &str) -> Ident {
    if KEYWORDS.binary_search(&name).is_ok() {
        Ident::new_raw(name, Span::call_site())
    } else {
        Ident::new(name, Span::call_site())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_c_name_gets_its_own_rust_name() {
        assert!(KEYWORDS.is_sorted());
        let names = [
            "in", "self", "self_", "a$b", "a_b", "_", "2d", "", "größe", "x", "x",
        ];
        let claimed: Vec<_> = Namespace::default()
            .claim_all(&names)
            .iter()
            .map(Ident::to_string)
            .collect();
        let expected = [
            "r#in", "self__", "self_", "a_b_", "a_b", "__", "_2d", "___", "größe", "x", "x_",
        ];
        assert_eq!(claimed, expected);
    }
}
