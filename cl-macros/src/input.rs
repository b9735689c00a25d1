//! The module that `#[kernels]` is on: its inline source, and the names that its items take.

use std::path::{Path, PathBuf};

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{AttrStyle, Attribute, Error, Expr, Ident, Item, ItemMod, LitStr, Result, Type, UseTree};

use crate::text::{Text, calls};

pub struct Input {
    module: ItemMod,
    /// The package's folder.
    pub root: PathBuf,
}

/// A `const NAME: &str = ..;` or the `static` like it.
struct StringConstant<'a> {
    attributes: &'a [Attribute],
    name: &'a Ident,
    value: &'a Expr,
}

impl Input {
    pub fn parse(item: TokenStream, root: PathBuf) -> Result<Self> {
        match syn::parse2::<ItemMod>(item) {
            Ok(module) if module.content.is_some() => Ok(Self { module, root }),
            _ => Err(Error::new(
                Span::call_site(),
                "`#[kernels]` goes on a module with braces, such as `mod blas {}`",
            )),
        }
    }

    pub fn name(&self) -> &Ident {
        &self.module.ident
    }

    /// The module as the user wrote it, with `generated` at its end.
    pub fn extended(&self, generated: TokenStream) -> TokenStream {
        let ItemMod {
            attrs,
            vis,
            mod_token,
            ident,
            content,
            ..
        } = &self.module;
        let (outer, inner): (Vec<_>, Vec<_>) = attrs
            .iter()
            .partition(|attribute| matches!(attribute.style, AttrStyle::Outer));
        // The macro has used the strings, but rustc's `dead_code` lint cannot know that. To
        // older compilers, a use in `const _` alone does not count.
        let strings = self.strings().filter(|string| !string.is_conditional());
        let strings = strings.map(|string| string.name);
        let mut tokens = quote!(#(#outer)* #vis #mod_token #ident);
        if let Some((braces, items)) = content {
            braces.surround(&mut tokens, |tokens| {
                tokens.extend(quote! {
                    #(#inner)*
                    #(#items)*
                    #(const _: () = { #[used] static __LENGTH: ::core::primitive::usize = #strings.len(); };)*
                    #generated
                });
            });
        }
        tokens
    }

    /// The OpenCL C in the module's string constants, in order.
    pub fn sources(&self) -> Result<Vec<cl_syntax::Input>> {
        self.strings()
            .map(|string| string.source(&self.root))
            .collect()
    }

    /// The names that the user's own items declare or import.
    pub fn item_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for item in self.items() {
            match item {
                Item::Const(item) => names.push(&item.ident),
                Item::Enum(item) => names.push(&item.ident),
                Item::Fn(item) => names.push(&item.sig.ident),
                Item::Mod(item) => names.push(&item.ident),
                Item::Static(item) => names.push(&item.ident),
                Item::Struct(item) => names.push(&item.ident),
                Item::Trait(item) => names.push(&item.ident),
                Item::Type(item) => names.push(&item.ident),
                Item::Union(item) => names.push(&item.ident),
                Item::Use(item) => imported_names(&item.tree, &mut names),
                _ => {}
            }
        }
        names.into_iter().map(crate::names::bare).collect()
    }

    fn items(&self) -> impl Iterator<Item = &Item> {
        self.module.content.iter().flat_map(|(_, items)| items)
    }

    fn strings(&self) -> impl Iterator<Item = StringConstant<'_>> {
        self.items().filter_map(|item| {
            let (attributes, name, ty, value) = match item {
                Item::Const(item) => (&item.attrs, &item.ident, &item.ty, &item.expr),
                Item::Static(item) => (&item.attrs, &item.ident, &item.ty, &item.expr),
                _ => return None,
            };
            let Type::Reference(reference) = &**ty else {
                return None;
            };
            let is_str = matches!(&*reference.elem, Type::Path(ty) if ty.path.is_ident("str"));
            is_str.then_some(StringConstant {
                attributes,
                name,
                value,
            })
        })
    }
}

impl StringConstant<'_> {
    /// Whether it cannot be named, or only in some builds.
    fn is_conditional(&self) -> bool {
        self.name == "_" || self.cfg().is_some()
    }

    fn cfg(&self) -> Option<&Attribute> {
        self.attributes
            .iter()
            .find(|attribute| attribute.path().is_ident("cfg"))
    }

    fn source(&self, root: &Path) -> Result<cl_syntax::Input> {
        if let Some(cfg) = self.cfg() {
            let message = "`#[kernels]` runs before `#[cfg]` inside its module: put the `#[cfg]` on \
                           the module, or choose a `define` with `#[cfg_attr]` and test it with `#if`";
            return Err(Error::new_spanned(cfg, message));
        }
        let mut value = self.value;
        // A `macro_rules` fragment arrives in invisible parentheses.
        while let Expr::Group(group) = value {
            value = &group.expr;
        }
        if let Expr::Macro(call) = value
            && calls(&call.mac, "include_str")
        {
            let path: Text = call.mac.parse_body()?;
            let folder = folder_of(path.literal.span()).unwrap_or_else(|| root.join("src"));
            return Ok(cl_syntax::Input::File(folder.join(path.value)));
        }
        let text: Text = syn::parse2(value.to_token_stream()).map_err(|error| {
            let message = format!(
                "`{}` is read as OpenCL C before Rust evaluates it: {error}",
                self.name
            );
            Error::new(error.span(), message)
        })?;
        Ok(inline(&text.literal, text.value))
    }
}

/// `text`, placed at the first character inside `literal`.
fn inline(literal: &LitStr, text: String) -> cl_syntax::Input {
    if !proc_macro::is_available() {
        return cl_syntax::Input::text("inline", &text);
    }
    let span = literal.span().unwrap();
    let opening = literal
        .to_token_stream()
        .to_string()
        .find('"')
        .map_or(0, |quote| quote + 1);
    cl_syntax::Input::Inline {
        file: span.file(),
        line: span.line() as u32,
        column: (span.column() + opening) as u32,
        text,
    }
}

/// The folder of the Rust file that holds `span`. An editor may not know it.
fn folder_of(span: Span) -> Option<PathBuf> {
    let file = proc_macro::is_available().then(|| span.unwrap().local_file())??;
    Some(std::path::absolute(file).ok()?.parent()?.into())
}

fn imported_names<'a>(tree: &'a UseTree, names: &mut Vec<&'a Ident>) {
    match tree {
        UseTree::Path(path) => imported_names(&path.tree, names),
        UseTree::Name(name) => names.push(&name.ident),
        UseTree::Rename(rename) => names.push(&rename.rename),
        UseTree::Group(group) => group
            .items
            .iter()
            .for_each(|tree| imported_names(tree, names)),
        UseTree::Glob(_) => {}
    }
}
