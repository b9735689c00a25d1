//! Writes the constants for `#define`s and enumerators.

use cl_syntax::{Number, Scalar};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::spelling::Spelling;
use super::{Output, docs};
use crate::model::ShapeKind;
use crate::names::bare;
use crate::number::primitive;

pub fn expand(spelling: &Spelling, output: &mut Output) {
    let inner = &spelling.module.names.inner;
    for constant in &spelling.module.constants {
        let name = &constant.name;
        let owner = constant
            .owner
            .map(|index| &spelling.module.definitions[index]);
        let (ty, value) = match owner.map(|owner| (&owner.name, &owner.shape.kind)) {
            Some((owner, ShapeKind::Enum(values))) => {
                let value = literal(constant.value, values.repr);
                (quote!(#owner), quote!(#owner(#value)))
            }
            _ if constant.ty == Scalar::Half => {
                let value = literal(constant.value, Scalar::Double);
                (
                    quote!(#inner::rt::f16),
                    quote!(#inner::rt::f16::from_f64_const(#value)),
                )
            }
            _ => (
                primitive_type(constant.ty),
                literal(constant.value, constant.ty),
            ),
        };
        let docs = docs::with_comment(&format!("OpenCL C's `{}`.", bare(name)), &constant.comment);
        // A kernel's own digits of pi are not the user's mistake.
        let allow = constant
            .ty
            .is_float()
            .then(|| quote!(#[allow(clippy::approx_constant)]));
        output.outer.extend(quote! {
            #[doc = #docs]
            #allow
            pub const #name: #ty = #value;
        });
    }
}

/// The absolute path of the Rust type for a value that is not a `half`.
pub fn primitive_type(ty: Scalar) -> TokenStream {
    let name = format_ident!("{}", primitive(ty));
    quote!(::core::primitive::#name)
}

/// `value` as an expression of the Rust type for `ty`.
pub fn literal(value: Number, ty: Scalar) -> TokenStream {
    match value {
        Number::Int(value) if ty == Scalar::Bool => (value != 0).into_token_stream(),
        Number::Int(value) => Literal::i128_unsuffixed(value).into_token_stream(),
        Number::Float(value) => {
            let single = ty == Scalar::Float;
            let path = primitive_type(ty);
            match if single {
                f64::from(value as f32)
            } else {
                value
            } {
                value if value.is_nan() => quote!(#path::NAN),
                f64::INFINITY => quote!(#path::INFINITY),
                f64::NEG_INFINITY => quote!(#path::NEG_INFINITY),
                value if single => Literal::f32_suffixed(value as f32).into_token_stream(),
                value => Literal::f64_suffixed(value).into_token_stream(),
            }
        }
    }
}
