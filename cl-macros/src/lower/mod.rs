//! Builds the [`Module`] to generate from what the front end read.
//!
//! Each variant's types are lowered alone, into one shared table. The variants' kernels are then
//! merged, so that one generic launcher serves them all.

mod constants;
mod generics;
mod kernels;
mod layout;
mod types;

use std::collections::BTreeSet;

use proc_macro2::{Ident, Span};
use syn::spanned::Spanned;

use self::generics::Selector;
use self::types::{Entry, Table};
use crate::errors::Errors;
use crate::input::Input;
use crate::model::{Data, Definition, Generic, Module, OwnNames, Param, ShapeKind};
use crate::names::{Namespace, bare, upper_camel};
use crate::options::Options;
use crate::variants::Variant;

/// The types and modules that the impls name, which a generic parameter must not hide.
const NAMES_IN_IMPLS: &[&str] = &[
    "rt", "support", "next", "unset", "bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64",
    "usize", "f32", "f64", "Clone", "Default", "AsRef", "Then",
];

/// `varied` says for each `param` whether the `variants` differ in it.
pub fn module(
    options: &Options,
    input: &Input,
    variants: &[Variant],
    varied: &[bool],
) -> Result<Module, Errors> {
    let mut table = Table::default();
    let readings: Vec<_> = variants
        .iter()
        .map(|variant| kernels::read(&variant.unit, &mut table))
        .collect();
    if readings.iter().all(|reading| reading.kernels.is_empty()) && table.entries.is_empty() {
        check_not_empty(input, &variants[0])?;
    }

    let mut selector = Selector::new(options, variants);
    let aliases = selector.aliases(&readings, &table);
    let (kernels, built) = kernels::merge(options, variants, &readings, &table, &mut selector)?;

    // C's names come first, then the user's own items, then ours.
    let mut scope = Namespace::default();
    let mut type_names = type_names(&table, &aliases, &selector, &mut scope);
    let selections = selector.finish(&aliases, type_names.split_off(table.entries.len()));
    let definitions = definitions(options, table.entries, type_names)?;

    let mut values = Namespace::reserving(input.item_names());
    for definition in &definitions {
        if matches!(definition.shape.kind, ShapeKind::Enum(_)) {
            // An enum is a tuple struct, and `derive(PartialEq)` binds `other`.
            values.reserve(&definition.name);
            values.reserve(&Ident::new("other", Span::call_site()));
        }
    }
    let constants = constants::collect(variants, &readings, &mut values);

    for name in input.item_names() {
        scope.reserve(&Ident::new(&name, Span::call_site()));
    }
    let inner = scope.claim("__kernels");
    let mut type_parameters = Namespace::reserving(NAMES_IN_IMPLS.iter().copied());
    type_parameters.reserve(&inner);
    let generics: Vec<_> = (options.generics.iter())
        .map(|generic| {
            let c_name = bare(&generic.name);
            Generic {
                name: type_parameters.claim(&c_name),
                bound: scope.claim(&format!("Valid{}", upper_camel(&c_name))),
                types: generic.types.clone(),
                c_name,
            }
        })
        .collect();
    let mut config_fields = Namespace::default();
    let params = params(options, varied, &mut config_fields);
    let names = OwnNames {
        program: scope.claim("Program"),
        build: values.claim("build"),
        build_with: values.claim("build_with"),
        config: scope.claim("BuildConfig"),
        options: config_fields.claim("options"),
        inner,
        state: type_parameters.claim("Next"),
    };

    let files: BTreeSet<_> = variants
        .iter()
        .flat_map(|variant| variant.unit.sources.paths())
        .collect();
    Ok(Module {
        name: bare(input.name()),
        std: variants[0].unit.std,
        runtime: options.runtime.clone(),
        names,
        generics,
        params,
        kernels: kernels::name(kernels, &mut scope),
        definitions,
        selections,
        constants,
        variants: built,
        files: files
            .into_iter()
            .map(|file| input.root.join(file))
            .collect(),
    })
}

/// A module without kernels is fine for its types or constants. With none of those either, it is
/// more likely that `kernel` was forgotten.
fn check_not_empty(input: &Input, variant: &Variant) -> syn::Result<()> {
    let unit = &variant.unit;
    let is_only_functions =
        unit.constants.is_empty() && unit.enumerators.is_empty() && unit.conditionals.is_empty();
    match unit.functions.first() {
        Some(function) if is_only_functions => {
            let error =
                cl_syntax::Diagnostic::new(format!("module `{}` has no kernel", input.name()))
                    .label(function.span, "a kernel starts with `kernel void`");
            Err(syn::Error::new(Span::call_site(), variant.render(&error)))
        }
        _ => Ok(()),
    }
}

/// The names of the table's entries, followed by those of the aliases.
fn type_names(
    table: &Table,
    aliases: &[generics::Alias],
    selector: &Selector,
    scope: &mut Namespace,
) -> Vec<Ident> {
    let mut names: Vec<_> = table
        .entries
        .iter()
        .map(|entry| entry.shape.c_name.clone())
        .collect();
    let mut preferred: Vec<_> = table.entries.iter().map(|entry| entry.is_typedef).collect();
    for alias in aliases {
        for (entry, suffix) in selector.suffixes(alias) {
            names[entry] = format!("{}{suffix}", alias.c_name);
            preferred[entry] = false;
        }
        names.push(alias.c_name.clone());
        preferred.push(true);
    }
    scope.claim_ranked(&names, |index| preferred[index])
}

/// Names the entries, and applies the `types` options to them.
fn definitions(
    options: &Options,
    entries: Vec<Entry>,
    names: Vec<Ident>,
) -> Result<Vec<Definition>, Errors> {
    let mut homes: Vec<_> = (entries.iter())
        .map(|entry| options.header_types.clone().filter(|_| entry.is_in_header))
        .collect();

    let mut errors = Errors::default();
    for path in &options.shared_types {
        let mut home = path.clone();
        let name = home
            .segments
            .pop()
            .map(|last| bare(&last.ident))
            .unwrap_or_default();
        home.segments.pop_punct();
        let is_named =
            |index: &usize| entries[*index].shape.c_name == name || bare(&names[*index]) == name;
        let named: Vec<_> = (0..entries.len()).filter(is_named).collect();
        if home.segments.is_empty() {
            errors.push(
                path.span(),
                format!("name the module that has `{name}`: `other::{name}`"),
            );
        } else if named.is_empty() {
            errors.push(
                path.span(),
                format!("no kernel of this module takes a type called `{name}`"),
            );
        }
        for index in named {
            homes[index] = Some(home.clone());
        }
    }
    if let Some(path) = options
        .header_types
        .as_ref()
        .filter(|_| homes.iter().all(Option::is_none))
    {
        let message = "no kernel of this module takes a type from a header: to share a type that is \
                       declared beside the kernels, write `types(other::Name)`";
        errors.push(path.span(), message);
    }

    // A shared type brings the types of its members with it.
    for (index, entry) in entries.iter().enumerate().rev() {
        let (Some(home), ShapeKind::Record(record)) = (homes[index].clone(), &entry.shape.kind)
        else {
            continue;
        };
        let fields = record.fields.iter().map(|field| &field.data);
        for mut data in fields.chain(record.accessors.iter().map(|accessor| &accessor.data)) {
            while let Data::Array(element, _) = data {
                data = element;
            }
            if let Data::Defined(member) = data {
                homes[*member].get_or_insert_with(|| home.clone());
            }
        }
    }

    let definition = |((entry, name), home): ((Entry, Ident), Option<syn::Path>)| Definition {
        shared: home.map(|mut path| {
            let mut name = name.clone();
            name.set_span(path.span());
            path.segments.push(name.into());
            path
        }),
        name,
        shape: entry.shape,
    };
    errors.or(entries
        .into_iter()
        .zip(names)
        .zip(homes)
        .map(definition)
        .collect())
}

fn params(options: &Options, varied: &[bool], fields: &mut Namespace) -> Vec<Param> {
    let param = |(param, &has_variants): (&crate::options::Param, _)| Param {
        c_name: bare(&param.name),
        name: fields.claim(&bare(&param.name)),
        values: param.values.clone(),
        listed: param.listed,
        has_variants,
    };
    options.params.iter().zip(varied).map(param).collect()
}
