//! Spells types for the two modules that generated code lives in.

use cl_syntax::ImageKind;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

use crate::model::{Data, Module, Parameter, Passing};
use crate::number::Numeric;

/// Where a type is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// In the user's module.
    Outer,
    /// In the private module within it.
    Inner,
}

pub struct Spelling<'a> {
    pub module: &'a Module,
    /// `T, U,`
    pub generics: TokenStream,
    /// `T: super::ValidT, U: super::ValidU,`
    pub bounded_generics: TokenStream,
}

impl<'a> Spelling<'a> {
    pub fn new(module: &'a Module) -> Self {
        let names: Vec<_> = module
            .generics
            .iter()
            .map(|generic| &generic.name)
            .collect();
        let bounds = module.generics.iter().map(|generic| &generic.bound);
        Self {
            module,
            generics: quote!(#(#names,)*),
            bounded_generics: quote!(#(#names: super::#bounds,)*),
        }
    }

    pub fn numeric(&self, numeric: Numeric, scope: Scope) -> TokenStream {
        let (name, inner) = (
            Ident::new(&numeric.rust_name(), Span::call_site()),
            &self.module.names.inner,
        );
        match (numeric.is_primitive(), scope) {
            (true, Scope::Outer) => quote!(::core::primitive::#name),
            (true, Scope::Inner) => quote!(#name),
            (false, Scope::Outer) => quote!(#inner::rt::#name),
            (false, Scope::Inner) => quote!(rt::#name),
        }
    }

    pub fn data(&self, data: &Data, scope: Scope) -> TokenStream {
        match data {
            Data::Numeric(numeric) => self.numeric(*numeric, scope),
            Data::Array(element, length) => {
                let (element, length) =
                    (self.data(element, scope), Literal::u64_unsuffixed(*length));
                quote!([#element; #length])
            }
            Data::Defined(index) => item(&self.module.definitions[*index].name, scope),
            Data::Generic(index) => {
                let name = &self.module.generics[*index].name;
                quote!(#name)
            }
            Data::Selected(index) => {
                let selection = &self.module.selections[*index];
                let generics = &selection.choices.generics;
                if selection.is_alias {
                    let alias = item(&selection.name, scope);
                    let names = generics
                        .iter()
                        .map(|&generic| &self.module.generics[generic].name);
                    quote!(#alias<#(#names),*>)
                } else {
                    self.projection(&selection.name, generics, scope)
                }
            }
        }
    }

    /// `<T as ValidT>::name<U, V>`, for `generics` of `T`, `U` and `V`.
    pub fn projection(&self, name: &Ident, generics: &[usize], scope: Scope) -> TokenStream {
        let first = &self.module.generics[generics[0]];
        let (subject, bound) = (&first.name, item(&first.bound, scope));
        let rest = generics[1..]
            .iter()
            .map(|&generic| &self.module.generics[generic].name);
        quote!(<#subject as #bound>::#name<#(#rest),*>)
    }

    /// The type of the argument for `parameter`, in the inner module, borrowed for `'a`.
    pub fn argument(&self, parameter: &Parameter) -> TokenStream {
        let data = parameter
            .data
            .as_ref()
            .map(|data| self.data(data, Scope::Inner));
        match parameter.passing {
            Passing::Value => quote!(#data),
            Passing::Read => quote!(&'a rt::Slice<#data>),
            Passing::Write => quote!(&'a mut rt::Slice<#data>),
            Passing::Local => quote!(rt::Local<#data>),
            Passing::Image { kind, written } => {
                let (image, mutable) = (
                    format_ident!("{}", image(kind)),
                    written.then(|| quote!(mut)),
                );
                quote!(&'a #mutable rt::#image)
            }
            Passing::Sampler => quote!(&'a rt::Sampler),
            Passing::Pipe => quote!(&'a mut rt::Pipe<#data>),
            Passing::Queue => quote!(&'a rt::DeviceQueue),
        }
    }
}

/// The path of an item of the user's module. A generic parameter may hide its bare name.
pub fn item(name: &Ident, scope: Scope) -> TokenStream {
    match scope {
        Scope::Outer => quote!(self::#name),
        Scope::Inner => quote!(super::#name),
    }
}

/// Depth and multisampling belong to an image's format, which is a run-time value.
fn image(kind: ImageKind) -> &'static str {
    use ImageKind::*;
    match kind {
        Image1d => "Image1d",
        Image1dArray => "Image1dArray",
        Image1dBuffer => "Image1dBuffer",
        Image2d | Image2dDepth | Image2dMsaa | Image2dMsaaDepth => "Image2d",
        Image2dArray | Image2dArrayDepth | Image2dArrayMsaa | Image2dArrayMsaaDepth => {
            "Image2dArray"
        }
        Image3d => "Image3d",
    }
}
