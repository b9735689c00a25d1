//! Writes each `param` and `flag`: its field of `BuildConfig`, and its entry in the table.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::constants::{literal, primitive_type};
use crate::model::Param;
use crate::names::upper_camel;
use crate::number::primitive;
use crate::options::Value;

/// Its field, with the docs.
pub fn field(param: &Param) -> TokenStream {
    let Param {
        c_name,
        name,
        values,
        ..
    } = param;
    let (ty, what) = match values[0] {
        Value::Number(_, ty) => (primitive_type(ty), "value"),
        Value::Text(_) => (quote!(::std::string::String), "text"),
        Value::Flag(_) => {
            let docs = format!("Whether the macro `{c_name}` is defined. By default it is not.");
            return quote!(#[doc = #docs] pub #name: ::core::primitive::bool);
        }
    };
    let values: Vec<_> = values
        .iter()
        .map(|value| code(&value.to_string()))
        .collect();
    let choices = match param.listed {
        true => format!(": one of {}", values.join(", ")),
        false => String::new(),
    };
    let docs = format!(
        "The {what} of the macro `{c_name}`{choices}. The default is {}.",
        values[0]
    );
    quote!(#[doc = #docs] pub #name: #ty)
}

/// One line of `text` as inline code in Markdown.
fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    format!("{fence}{text}{fence}")
}

/// The default of its field.
pub fn default(param: &Param) -> TokenStream {
    match &param.values[0] {
        &Value::Number(value, ty) => literal(value, ty),
        Value::Text(text) => quote!(#text.into()),
        Value::Flag(is_set) => quote!(#is_set),
    }
}

/// The `ParamValue` for its field of `config`.
pub fn value(Param { name, values, .. }: &Param) -> TokenStream {
    match values[0] {
        Value::Number(..) => quote!(config.#name.into()),
        Value::Text(_) => quote!(Clone::clone(&config.#name).into()),
        Value::Flag(_) => quote!(support::ParamValue::Flag(config.#name)),
    }
}

pub fn table(param: &Param) -> TokenStream {
    let Param {
        c_name,
        listed,
        has_variants,
        ..
    } = param;
    let values = param.values.iter().map(|value| match value {
        &Value::Number(value, ty) => {
            let (kind, value) = (
                format_ident!("{}", upper_camel(primitive(ty))),
                literal(value, ty),
            );
            quote!(#kind(#value))
        }
        Value::Text(text) => quote!(Text(::std::borrow::Cow::Borrowed(#text))),
        Value::Flag(is_set) => quote!(Flag(#is_set)),
    });
    quote! {
        support::ParamTable {
            name: #c_name,
            values: &[#(support::ParamValue::#values),*],
            listed: #listed,
            has_variants: #has_variants,
        }
    }
}
