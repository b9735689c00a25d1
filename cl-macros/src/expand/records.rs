//! Writes the Rust types for structs, unions and enums, with assertions on their layout.

use cl_syntax::Number;
use proc_macro2::{Literal, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::constants::literal;
use super::spelling::{Scope, Spelling};
use super::{Output, docs};
use crate::model::{Accessor, Definition, Enum, Field, Record, Repr, Role, Shape};
use crate::names::{Namespace, bare};

pub fn expand_record(
    spelling: &Spelling,
    definition: &Definition,
    record: &Record,
    output: &mut Output,
) {
    let Definition { name, shape, .. } = definition;
    let align = Literal::u64_unsuffixed(shape.align);
    let repr = match record.repr {
        Repr::Natural => quote!(C),
        Repr::Aligned => quote!(C, align(#align)),
        Repr::Packed => quote!(C, packed(#align)),
    };
    let keyword = if record.is_union { "union" } else { "struct" };
    let summary = format!(
        "OpenCL C's {keyword} `{}`: {} bytes, aligned to {align}.",
        shape.c_name, shape.size
    );
    let docs = docs::with_comment(&summary, &shape.comment);
    let names: Vec<_> = record.fields.iter().map(|field| &field.name).collect();
    let types = record
        .fields
        .iter()
        .map(|field| spelling.data(&field.data, Scope::Outer));
    let field_docs = record.fields.iter().map(field_docs);
    output.outer.extend(quote! {
        #[doc = #docs]
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        #[repr(#repr)]
        pub struct #name {
            #(#[doc = #field_docs] pub #names: #types,)*
        }
    });

    // A reference to a packed field could be misaligned, so those are copied.
    let read = |owner: TokenStream, field: &Field| {
        let name = &field.name;
        if record.repr == Repr::Packed {
            quote!(({ #owner.#name }))
        } else {
            quote!(#owner.#name)
        }
    };
    let compared = record
        .fields
        .iter()
        .filter(|field| field.role != Role::Padding);
    let (left, right): (Vec<_>, Vec<_>) = compared
        .map(|field| (read(quote!(self), field), read(quote!(other), field)))
        .unzip();
    let equal = if left.is_empty() {
        quote!({
            let _ = other;
            true
        })
    } else {
        quote!({ #(#left == #right)&&* })
    };

    let members = record
        .fields
        .iter()
        .filter(|field| field.role == Role::Member);
    let mut shown: Vec<_> = members
        .map(|field| (field.offset, bare(&field.name), read(quote!(self), field)))
        .collect();
    shown.extend(
        record
            .accessors
            .iter()
            .map(|Accessor { getter, offset, .. }| {
                (*offset, bare(getter), quote!(Self::#getter(self)))
            }),
    );
    shown.sort_by_key(|(offset, ..)| *offset);
    let shown = shown
        .iter()
        .map(|(_, label, value)| quote!((#label, &#value)));

    let label = bare(name);
    let offsets = record
        .fields
        .iter()
        .map(|field| Literal::u64_unsuffixed(field.offset));
    let new = expand_new(spelling, record);
    let accessors = record
        .accessors
        .iter()
        .map(|accessor| expand_accessor(spelling, accessor));
    output.inner.extend(quote! {
        const _: () = {
            #(support::assert_offset(::core::mem::offset_of!(super::#name, #names), #offsets);)*
        };

        impl super::#name {
            #new
            #(#accessors)*
        }

        impl PartialEq for super::#name {
            fn eq(&self, other: &Self) -> bool #equal
        }

        impl support::Debug for super::#name {
            fn fmt(&self, f: &mut support::Formatter<'_>) -> support::FmtResult {
                support::debug(f, #label, &[#(#shown),*])
            }
        }
    });
    expand_plain_data(definition, output);
}

fn field_docs(field: &Field) -> String {
    match field.role {
        Role::Member => docs::with_comment(&format!("At offset {}.", field.offset), &field.comment),
        Role::Storage => "The bytes of the members that have methods instead of fields.".into(),
        Role::Padding => "Padding, which `==` ignores.".into(),
    }
}

fn expand_new(spelling: &Spelling, record: &Record) -> Option<TokenStream> {
    let new = record.new.as_ref()?;
    let (members, padding): (Vec<_>, Vec<_>) = record
        .fields
        .iter()
        .partition(|field| field.role == Role::Member);
    let fields: Vec<_> = members.iter().map(|field| &field.name).collect();
    let names = Namespace::for_bindings()
        .claim_all(&fields.iter().map(|name| bare(name)).collect::<Vec<_>>());
    let types = members
        .iter()
        .map(|field| spelling.data(&field.data, Scope::Inner));
    let values = fields.iter().zip(&names).map(|(field, name)| {
        if *field == name {
            quote!(#name)
        } else {
            quote!(#field: #name)
        }
    });
    let padding = padding.iter().map(|field| &field.name);
    Some(quote! {
        /// The value with these members, in order, and zeros for padding.
        #[must_use]
        pub const fn #new(#(#names: #types),*) -> Self {
            Self { #(#values,)* #(#padding: support::zero(),)* }
        }
    })
}

fn expand_accessor(spelling: &Spelling, accessor: &Accessor) -> TokenStream {
    let Accessor {
        getter,
        setter,
        from,
        comment,
        offset,
        data,
    } = accessor;
    let (ty, member) = (spelling.data(data, Scope::Inner), bare(getter));
    let getter_docs =
        docs::with_comment(&format!("Reads `{member}`, at offset {offset}."), comment);
    let setter_docs = format!("Writes `{member}`.");
    let offset = Literal::u64_unsuffixed(*offset);
    let from = from.as_ref().map(|from| {
        let docs = format!("The value with this `{member}`, and zeros in its other bytes.");
        quote! {
            #[doc = #docs]
            #[must_use]
            pub fn #from(value: #ty) -> Self {
                let mut whole = support::zero();
                support::write_member::<Self, _>(&mut whole, #offset, value);
                whole
            }
        }
    });
    quote! {
        #[doc = #getter_docs]
        #[must_use]
        pub fn #getter(&self) -> #ty {
            support::read_member(self, #offset)
        }

        #[doc = #setter_docs]
        pub fn #setter(&mut self, value: #ty) {
            support::write_member(self, #offset, value);
        }

        #from
    }
}

pub fn expand_enum(
    spelling: &Spelling,
    definition: &Definition,
    values: &Enum,
    output: &mut Output,
) {
    let Definition { name, shape, .. } = definition;
    let summary = format!(
        "OpenCL C's enum `{}`. As in C, it can hold any value of its integer.",
        shape.c_name
    );
    let docs = docs::with_comment(&summary, &shape.comment);
    let integer = spelling.numeric(values.repr.into(), Scope::Outer);
    output.outer.extend(quote! {
        #[doc = #docs]
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::cmp::PartialEq, ::core::cmp::Eq)]
        #[repr(transparent)]
        pub struct #name(pub #integer);
    });

    let label = bare(name);
    let names = values.enumerators.iter().map(|enumerator| &enumerator.name);
    let labels = names.clone().map(bare);
    let numbers: Vec<_> = values
        .enumerators
        .iter()
        .map(|enumerator| literal(Number::Int(enumerator.value), values.repr))
        .collect();
    let docs = values.enumerators.iter().map(|enumerator| {
        docs::with_comment(
            &format!("Its value is {}.", enumerator.value),
            &enumerator.comment,
        )
    });
    output.inner.extend(quote! {
        impl super::#name {
            #(#[doc = #docs] pub const #names: Self = Self(#numbers);)*
        }

        impl From<#integer> for super::#name {
            fn from(value: #integer) -> Self {
                Self(value)
            }
        }

        impl From<super::#name> for #integer {
            fn from(value: super::#name) -> Self {
                value.0
            }
        }

        impl ::core::hash::Hash for super::#name {
            fn hash<H: ::core::hash::Hasher>(&self, state: &mut H) {
                ::core::hash::Hash::hash(&self.0, state);
            }
        }

        impl support::Debug for super::#name {
            fn fmt(&self, f: &mut support::Formatter<'_>) -> support::FmtResult {
                support::debug_enum(f, #label, self.0, &[#((#labels, #numbers)),*])
            }
        }
    });
    expand_plain_data(definition, output);
}

/// What every generated type has. The fields cover the asserted size, so there is no padding.
fn expand_plain_data(definition: &Definition, output: &mut Output) {
    let Definition {
        name,
        shape:
            Shape {
                size,
                align,
                fingerprint,
                ..
            },
        ..
    } = definition;
    let (size, align) = (
        Literal::u64_unsuffixed(*size),
        Literal::u64_unsuffixed(*align),
    );
    output.inner.extend(quote! {
        const _: () = support::assert_layout::<super::#name>(#size, #align);

        unsafe impl support::Zeroable for super::#name {}
        unsafe impl support::Pod for super::#name {}

        impl support::Generated for super::#name {
            const FINGERPRINT: u64 = #fingerprint;
        }

        impl Default for super::#name {
            fn default() -> Self {
                support::zero()
            }
        }
    });
}

/// Asserts that the type that is imported for `definition` is the one that it describes.
pub fn expand_shared(definition: &Definition, output: &mut Output) {
    let Definition {
        name,
        shape:
            Shape {
                c_name,
                size,
                align,
                fingerprint,
                ..
            },
        shared,
    } = definition;
    let (size, align) = (
        Literal::u64_unsuffixed(*size),
        Literal::u64_unsuffixed(*align),
    );
    let message = format!(
        "`{c_name}` cannot be shared: the other module's has other members or another layout"
    );
    let matches = quote!(support::is_same::<super::#name>(#size, #align, #fingerprint));
    output.inner.extend(quote_spanned! {shared.span()=>
        const _: () = ::core::assert!(#matches, #message);
    });
}
