//! Writes `Program`, `BuildConfig` and the functions that build one from the other.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::spelling::Spelling;
use super::{Output, params};
use crate::model::OwnNames;

pub fn expand(spelling: &Spelling, output: &mut Output) {
    let Spelling {
        module,
        generics,
        bounded_generics,
    } = spelling;
    let OwnNames {
        program,
        build,
        build_with,
        config,
        options,
        inner,
        ..
    } = &module.names;
    let names: Vec<_> = module.params.iter().map(|param| &param.name).collect();
    let fields = module.params.iter().map(params::field);
    let defaults = module.params.iter().map(params::default);
    let values = module.params.iter().map(params::value);
    let program_docs = format!(
        "The kernels of `{}`, built for a context by [`{build}()`]. Each has a launch function here.",
        module.name
    );
    let config_docs = format!("What [`{build_with}()`] lets you choose.");

    output.outer.extend(quote! {
        pub use self::#inner::{build as #build, build_with as #build_with};

        #[doc = #program_docs]
        pub struct #program<#generics> {
            built: #inner::support::Built<self::#program<#generics>, (#generics)>,
        }

        #[doc = #config_docs]
        pub struct #config {
            #(#fields,)*
            /// The options for the driver's compiler.
            pub #options: #inner::rt::BuildOptions,
        }
    });

    let position = position(spelling);
    let config_name = config.to_string();
    let labels = module.params.iter().map(|param| &param.c_name);
    output.inner.extend(quote! {
        /// Builds the kernels for every device of `context`.
        ///
        /// # Errors
        ///
        /// If the driver rejects the source, or reads a signature or a layout differently.
        pub fn build<#bounded_generics>(context: &rt::Context) -> rt::Result<super::#program<#generics>> {
            build_with(context, &Default::default())
        }

        /// Builds the kernels for every device of `context`, with chosen `param`s and options.
        ///
        /// # Errors
        ///
        /// If a value is not listed or changes a signature or a layout, or the driver rejects the
        /// source.
        pub fn build_with<#bounded_generics>(
            context: &rt::Context,
            config: &super::#config,
        ) -> rt::Result<super::#program<#generics>> {
            let built = support::Built::new(context, &[#(#values),*], &config.#options)?;
            Ok(super::#program { built })
        }

        unsafe impl<#bounded_generics> support::Module for super::#program<#generics> {
            const TABLE: &'static support::ModuleTable = &__TABLE;
            const POSITION: usize = #position;
        }

        impl<#generics> Clone for super::#program<#generics> {
            fn clone(&self) -> Self {
                Self { built: Clone::clone(&self.built) }
            }
        }

        impl<#generics> support::Debug for super::#program<#generics> {
            fn fmt(&self, f: &mut support::Formatter<'_>) -> support::FmtResult {
                support::Debug::fmt(&self.built, f)
            }
        }

        impl<#generics> AsRef<rt::Program> for super::#program<#generics> {
            fn as_ref(&self) -> &rt::Program {
                self.built.program()
            }
        }

        impl Default for super::#config {
            fn default() -> Self {
                Self { #(#names: #defaults,)* #options: Default::default() }
            }
        }

        impl Clone for super::#config {
            fn clone(&self) -> Self {
                Self { #(#names: Clone::clone(&self.#names),)* #options: Clone::clone(&self.#options) }
            }
        }

        impl support::Debug for super::#config {
            fn fmt(&self, f: &mut support::Formatter<'_>) -> support::FmtResult {
                support::debug(f, #config_name, &[#((#labels, &self.#names),)* ("options", &self.#options)])
            }
        }
    });
}

/// The row-major index of a program's generic types.
fn position(spelling: &Spelling) -> TokenStream {
    let mut position = None;
    for generic in &spelling.module.generics {
        let (name, bound, count) = (
            &generic.name,
            &generic.bound,
            Literal::usize_unsuffixed(generic.types.len()),
        );
        let earlier = position.map(|earlier| quote!((#earlier) * #count +));
        position = Some(quote!(#earlier <#name as super::#bound>::POSITION));
    }
    position.unwrap_or_else(|| quote!(0))
}
