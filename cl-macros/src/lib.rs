//! The `#[kernels]` macro. Use it through `cl-runtime`, which documents it.
//!
//! The phases run in order, and each reports all of its mistakes before the next one starts:
//! `options` and `input` parse the Rust, `variants` has `cl-syntax` read the OpenCL C, `lower`
//! builds the `model` of what to generate, and `expand`, which cannot fail, writes it.

#![forbid(unsafe_code)]

mod analysis;
mod errors;
mod expand;
mod influence;
mod input;
mod lower;
mod manifest;
mod model;
mod names;
mod number;
mod options;
#[cfg(test)]
mod tests;
mod text;
mod variants;

use std::path::PathBuf;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use crate::errors::Errors;
use crate::input::Input;
use crate::options::Options;

#[allow(
    missing_docs,
    reason = "rustdoc would append this to the text on the re-export"
)]
#[proc_macro_attribute]
pub fn kernels(
    options: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let root = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    generate(options.into(), item.into(), root.unwrap_or_default()).into()
}

fn generate(options: TokenStream, item: TokenStream, root: PathBuf) -> TokenStream {
    let input = match Input::parse(item.clone(), root) {
        Ok(input) => input,
        Err(error) => {
            let error = error.into_compile_error();
            return quote!(#error #item);
        }
    };
    // Errors go inside the module, where rustc takes them to explain every name that is missing
    // from it. So one mistake gives one error.
    input.extended(contents(options, &input).unwrap_or_else(ToTokens::into_token_stream))
}

fn contents(options: TokenStream, input: &Input) -> Result<TokenStream, Errors> {
    let options = Options::parse(options)?;
    let (variants, varied) = variants::read(&options, input)?;
    let module = lower::module(&options, input, &variants, &varied)?;
    let paths = options
        .files
        .iter()
        .chain(&options.includes)
        .map(|path| &path.tokens);
    let items = expand::module(&module);
    Ok(quote!(#(const _: &::core::primitive::str = #paths;)* #items))
}
