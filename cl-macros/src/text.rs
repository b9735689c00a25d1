//! Evaluates the Rust expressions that can stand for a path or for source: a string literal, and
//! `concat!` and `env!` of such.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, LitStr, Macro, Result, Token};

pub struct Text {
    pub value: String,
    /// The first literal in it, which places it in the Rust file.
    pub literal: LitStr,
    /// The expression, for rustc to evaluate too: cargo then rebuilds if a variable changes.
    pub tokens: TokenStream,
}

impl Parse for Text {
    fn parse(input: ParseStream) -> Result<Self> {
        if input.peek(LitStr) {
            let literal: LitStr = input.parse()?;
            return Ok(Self {
                value: literal.value(),
                tokens: literal.to_token_stream(),
                literal,
            });
        }
        let expected = input.error("expected a string literal, or `concat!` or `env!` of literals");
        let call: Macro = input.parse().map_err(|_| expected.clone())?;
        let is_env = calls(&call, "env");
        if !is_env && !calls(&call, "concat") {
            return Err(expected);
        }
        let parts = call.parse_body_with(Punctuated::<Self, Token![,]>::parse_terminated)?;
        let Self {
            value: first,
            literal,
            ..
        } = parts.first().ok_or(expected)?;
        let value = if is_env {
            let missing =
                |_| Error::new(literal.span(), format!("the variable `{first}` is not set"));
            std::env::var(first).map_err(missing)?
        } else {
            parts.iter().map(|part| part.value.as_str()).collect()
        };
        Ok(Self {
            value,
            literal: literal.clone(),
            tokens: call.to_token_stream(),
        })
    }
}

pub fn calls(call: &Macro, name: &str) -> bool {
    call.path
        .segments
        .last()
        .is_some_and(|segment| segment.ident == name)
}
