//! Writes a trait for each generic, implemented by the types that are listed for it.
//!
//! A type that depends on generics is an associated type of the first one's trait. It takes the
//! other generics as parameters and defers to the next one's trait, under a name that records the
//! choice so far. So `T: ValidT, U: ValidU` is all that generic code ever has to state.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::Output;
use super::spelling::{Scope, Spelling, item};
use crate::model::{Generic, Selection};
use crate::names::bare;

/// The associated types of one generic's trait.
struct Associated {
    declarations: TokenStream,
    /// For each listed type.
    definitions: Vec<TokenStream>,
}

pub fn expand(spelling: &Spelling, output: &mut Output) {
    let module = spelling.module;
    let empty = |generic: &Generic| Associated {
        declarations: TokenStream::new(),
        definitions: vec![TokenStream::new(); generic.types.len()],
    };
    let mut associated: Vec<_> = module.generics.iter().map(empty).collect();
    for selection in &module.selections {
        expand_level(spelling, selection, 0, 0, &mut associated);
        if selection.is_alias {
            expand_alias(spelling, selection, output);
        }
    }

    let inner = &module.names.inner;
    for (
        generic,
        Associated {
            declarations,
            definitions,
        },
    ) in module.generics.iter().zip(associated)
    {
        let Generic {
            c_name,
            bound,
            types,
            ..
        } = generic;
        let listed: Vec<_> = types
            .iter()
            .map(|ty| format!("`{}`", ty.rust_name()))
            .collect();
        let listed = listed.join(", ");
        let docs = format!(
            "The types that `{c_name}` may be: {listed}.\n\n# Safety\n\nOnly `#[kernels]` may implement it."
        );
        let message = format!("`{c_name}` cannot be `{{Self}}`: it may be {listed}");
        let label = format!("to use this type, add it to `generic({c_name} = [..])`");
        output.outer.extend(quote! {
            #[doc = #docs]
            #[diagnostic::on_unimplemented(message = #message, label = #label)]
            #[allow(clippy::missing_safety_doc, reason = "clippy does not read generated docs")]
            pub unsafe trait #bound: #inner::support::Element {
                #[doc(hidden)]
                const POSITION: ::core::primitive::usize;
                #declarations
            }
        });
        for (position, (&ty, definitions)) in types.iter().zip(definitions).enumerate() {
            let ty = spelling.numeric(ty, Scope::Inner);
            output.inner.extend(quote! {
                unsafe impl super::#bound for #ty {
                    const POSITION: usize = #position;
                    #definitions
                }
            });
        }
    }
}

/// Declares and defines the associated type at one `level` of `selection`. `chosen` is the
/// row-major index of the types that the earlier generics have.
fn expand_level(
    spelling: &Spelling,
    selection: &Selection,
    level: usize,
    chosen: usize,
    all: &mut [Associated],
) {
    let module = spelling.module;
    let (generic, rest) = (
        selection.choices.generics[level],
        &selection.choices.generics[level + 1..],
    );
    let parameters = |scope| {
        let rest = rest.iter().map(|&generic| &module.generics[generic]);
        let (names, bounds): (Vec<_>, Vec<_>) = rest
            .map(|generic| (&generic.name, item(&generic.bound, scope)))
            .unzip();
        quote!(#(#names: #bounds),*)
    };
    let (name, inner) = (level_name(selection, level, chosen), &module.names.inner);
    let (declared, defined) = (parameters(Scope::Outer), parameters(Scope::Inner));
    let docs = match level {
        0 => quote!(#[doc = "A type of the kernels that depends on this one."]),
        _ => quote!(#[doc(hidden)]),
    };
    all[generic]
        .declarations
        .extend(quote!(#docs type #name<#declared>: #inner::support::Data;));

    let count = module.generics[generic].types.len();
    for position in 0..count {
        let chosen = chosen * count + position;
        let ty = if rest.is_empty() {
            spelling.data(&selection.choices.types[chosen], Scope::Inner)
        } else {
            expand_level(spelling, selection, level + 1, chosen, all);
            spelling.projection(
                &level_name(selection, level + 1, chosen),
                rest,
                Scope::Inner,
            )
        };
        all[generic].definitions[position].extend(quote!(type #name<#defined> = #ty;));
    }
}

fn level_name(selection: &Selection, level: usize, chosen: usize) -> Ident {
    match level {
        0 => selection.name.clone(),
        _ => format_ident!("__{}_{level}_{chosen}", selection.name),
    }
}

fn expand_alias(spelling: &Spelling, selection: &Selection, output: &mut Output) {
    let (name, generics) = (&selection.name, &selection.choices.generics);
    let parameters = generics
        .iter()
        .map(|&generic| &spelling.module.generics[generic].name);
    let projection = spelling.projection(name, generics, Scope::Outer);
    let docs = format!(
        "OpenCL C's `{}`, which is another type for each generic type.",
        bare(name)
    );
    output.outer.extend(quote! {
        #[doc = #docs]
        pub type #name<#(#parameters),*> = #projection;
    });
}
