//! Writes the items of a [`Module`].
//!
//! Types and constants go in the user's module, where any name may mean anything, so they use
//! absolute paths. Impls and tables go in one private module within it, where no name is the
//! user's or C's. The output is linear in the number of parameters, and holds no logic.

mod constants;
mod docs;
mod generics;
mod launcher;
mod params;
mod program;
mod records;
mod spelling;
mod states;
mod tables;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::Path;

use self::spelling::Spelling;
use crate::model::{Module, ShapeKind};
use crate::names::Namespace;

/// The two places for generated items.
#[derive(Default)]
struct Output {
    /// The user's module.
    outer: TokenStream,
    /// The private module within it.
    inner: TokenStream,
}

pub fn module(module: &Module) -> TokenStream {
    let spelling = Spelling::new(module);
    let mut output = Output::default();
    expand_imports(module, &mut output);
    for definition in &module.definitions {
        match &definition.shape.kind {
            _ if definition.shared.is_some() => records::expand_shared(definition, &mut output),
            ShapeKind::Record(record) => {
                records::expand_record(&spelling, definition, record, &mut output)
            }
            ShapeKind::Enum(values) => {
                records::expand_enum(&spelling, definition, values, &mut output)
            }
        }
    }
    constants::expand(&spelling, &mut output);
    generics::expand(&spelling, &mut output);
    program::expand(&spelling, &mut output);
    states::expand(module, &mut output);
    for (index, kernel) in module.kernels.iter().enumerate() {
        launcher::expand(&spelling, index, kernel, &mut output);
    }
    tables::expand(module, &mut output);

    let (Output { outer, inner }, name) = (output, &module.names.inner);
    quote! {
        #outer
        #[allow(clippy::all, reason = "the names and the numbers of parameters are those of C")]
        mod #name { #inner }
    }
}

/// Brings in the runtime, as `rt` and its `support` module, and the shared types.
fn expand_imports(module: &Module, output: &mut Output) {
    let inner = &module.names.inner;
    let mut imports = TokenStream::new();
    let runtime = match &module.runtime {
        Some(path) => {
            let path = from_attribute(path);
            imports.extend(quote!(pub(in super::super) use #path as __runtime;));
            quote!(self::imports::__runtime)
        }
        None => {
            let name = runtime_name();
            quote!(::#name)
        }
    };
    for (index, definition) in module.definitions.iter().enumerate() {
        if let Some(path) = &definition.shared {
            let (path, name, alias) = (
                from_attribute(path),
                &definition.name,
                format_ident!("__Shared{index}"),
            );
            imports.extend(quote!(pub use #path as #alias;));
            output
                .outer
                .extend(quote!(pub use self::#inner::imports::#alias as #name;));
        }
    }
    output.inner.extend(quote! {
        pub(super) use #runtime as rt;
        pub(super) use self::rt::__private as support;
    });
    if !imports.is_empty() {
        output.inner.extend(quote! {
            pub(super) mod imports {
                use super::super::super::*;
                #imports
            }
        });
    }
}

/// `path`, which is written beside the attribute, as `imports` sees it from three modules down.
fn from_attribute(path: &Path) -> TokenStream {
    let first = path
        .segments
        .first()
        .filter(|_| path.leading_colon.is_none());
    match first {
        Some(first) if first.ident == "super" => quote!(super::super::super::#path),
        Some(first) if first.ident == "self" => {
            let rest = path.segments.iter().skip(1);
            quote!(super::super::super #(::#rest)*)
        }
        // Any other is absolute, names a crate, or is found through the glob import.
        _ => quote!(#path),
    }
}

/// What the user's manifest calls `cl-runtime`.
fn runtime_name() -> Ident {
    let folder = std::env::var_os("CARGO_MANIFEST_DIR");
    let name = folder.and_then(|folder| crate::manifest::runtime_name(folder.as_ref()));
    Namespace::default().claim(name.as_deref().unwrap_or("cl_runtime"))
}
